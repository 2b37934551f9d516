"""The hosted providers: where each one is, which variables hold its key, and its usual window."""

import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from greplore.models.chat import MissingKeyError
from greplore.models.transport import KEY_VARIABLES, Endpoint, api_key

# No protocol tells a server's window. Most open models take at least this.
OPEN_MODEL_WINDOW = 32_768


@dataclass(frozen=True, slots=True)
class Provider:
    """A hosted API: its address, the variable that overrides that, and its models' window."""

    url: str
    url_variable: str
    context_window: int


_OPENAI = Provider("https://api.openai.com/v1", "OPENAI_BASE_URL", 128_000)
PROVIDERS = {
    "openai": _OPENAI,
    "openai-responses": _OPENAI,
    "anthropic": Provider("https://api.anthropic.com", "ANTHROPIC_BASE_URL", 200_000),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com", "GOOGLE_GEMINI_BASE_URL", 1_000_000
    ),
    "openrouter": Provider("https://openrouter.ai/api/v1", "OPENROUTER_BASE_URL", 128_000),
}


def hosted_endpoint(provider: str, model: str, timeout: float, retries: int) -> Endpoint:
    """The provider's own server, which needs a key, or the one that the environment names."""
    known, variables = PROVIDERS[provider], KEY_VARIABLES[provider.partition("-")[0]]
    url = os.environ.get(known.url_variable, "").strip().rstrip("/")
    key = next(filter(None, map(api_key, variables)), None)
    if not (url or key):
        raise MissingKeyError(
            f"{provider}:{model} needs {variables[0]}, "
            f"or {known.url_variable} for a server of your own.",
            known.context_window,
        )
    hint = f"Check the network and {known.url_variable}, and that the server is running."
    return Endpoint(f"{provider}:{model}", url or known.url, key, timeout, retries, hint)


def default_window(provider: str, model: str, url: str) -> int:
    """Other servers that speak OpenAI's or Anthropic's protocol mostly run open models."""
    host = urlsplit(url).hostname or ""
    if provider == "anthropic":
        is_open = host != "api.anthropic.com" and "claude" not in model
    else:
        is_open = provider.startswith("openai") and not host.endswith((".openai.com", ".azure.com"))
    return OPEN_MODEL_WINDOW if is_open else PROVIDERS[provider].context_window
