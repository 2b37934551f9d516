"""The hosted providers: where each one is, which variables hold its key, and its usual window."""

import os
from typing import NamedTuple

from greplore.models.chat import MissingKeyError
from greplore.models.transport import Endpoint, api_key

# No protocol tells a server's window. Most open models take at least this.
OPEN_MODEL_WINDOW = 32_768


class Provider(NamedTuple):
    """A hosted API: its address, its models' window, and the variables for address and key."""

    url: str
    context_window: int
    url_variable: str
    key_variables: tuple[str, ...]


PROVIDERS = {
    "openai": Provider(
        "https://api.openai.com/v1", 128_000, "OPENAI_BASE_URL", ("OPENAI_API_KEY",)
    ),
    "anthropic": Provider(
        "https://api.anthropic.com",
        200_000,
        "ANTHROPIC_BASE_URL",
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    ),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com",
        1_000_000,
        "GOOGLE_GEMINI_BASE_URL",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    ),
    "openrouter": Provider(
        "https://openrouter.ai/api/v1", 128_000, "OPENROUTER_BASE_URL", ("OPENROUTER_API_KEY",)
    ),
}
PROVIDERS["openai-responses"] = PROVIDERS["openai"]


def hosted_endpoint(provider: str, model: str, timeout: float, retries: int) -> Endpoint:
    """The provider's own server, which needs a key, or the one that the environment names."""
    home, window, url_variable, key_variables = PROVIDERS[provider]
    name, url = f"{provider}:{model}", os.environ.get(url_variable, "").strip().rstrip("/")
    key = next(filter(None, map(api_key, key_variables)), None)
    if not (url or key):
        message = f"{name} needs {key_variables[0]}, or {url_variable} for a server of your own."
        raise MissingKeyError(message, window)
    hint = f"Check the network and {url_variable}, and that the server is running."
    return Endpoint(name, url or home, key, timeout, retries, hint)


def default_window(provider: str, model: str, host: str) -> int:
    """Other servers that speak OpenAI's or Anthropic's protocol mostly run open models."""
    is_hosted = host.endswith((".openai.com", ".azure.com", ".anthropic.com"))
    if provider == "anthropic":
        is_hosted = is_hosted or "claude" in model
    is_known = is_hosted or provider in ("gemini", "openrouter")
    return PROVIDERS[provider].context_window if is_known else OPEN_MODEL_WINDOW
