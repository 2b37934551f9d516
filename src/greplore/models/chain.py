"""From a name to a model, and from one model to the next when it fails."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import methodcaller
from threading import Event

from greplore.errors import InputError, did_you_mean, require
from greplore.models.chat import (
    IncompleteReplyError,
    Message,
    Model,
    ModelError,
    Reply,
    StoppedError,
    ToolSpec,
    Usage,
)
from greplore.models.tokens import DEFAULT_MAX_TOKENS, SHORTEST_REPLY

# A model on a laptop's CPU can take minutes to read a full window.
DEFAULT_TIMEOUT = 600.0
DEFAULT_RETRIES = 2
MOST_RETRIES = 10
# Less leaves no room for instructions, text and a reply.
SMALLEST_CONTEXT_WINDOW = 512
PREFIXES = ("ollama", "openai", "openai-responses", "anthropic", "gemini", "openrouter")
NO_MODEL = (
    "No model is set. For one on this machine, install Ollama (https://ollama.com), run "
    "`ollama pull qwen3:8b` and pass --model ollama:qwen3:8b. For a hosted one, set its API key "
    "and pass --model openai:NAME, anthropic:NAME, gemini:NAME or openrouter:NAME. "
    "$GREPLORE_MODEL sets the default."
)


class Chain:
    """Models to try in order. The next is asked after an error, or an empty or cut reply."""

    def __init__(self, models: Sequence[Model]) -> None:
        self.models: tuple[Model, ...] = tuple(m for model in models for m in members(model))
        if not self.models:
            raise InputError(NO_MODEL)
        self.name = ", then ".join(model.name for model in self.models)

    @property
    def context_window(self) -> int:
        """The smallest, so that a prompt made for the chain fits whichever model gets it."""
        return min(model.context_window for model in self.models)

    def chat(
        self,
        messages: Sequence[Message],
        *,
        tools: Sequence[ToolSpec] = (),
        max_tokens: int | None = None,
        on_text: Callable[[str], None] | None = None,
        deadline: float | None = None,
        cancel: Event | None = None,
    ) -> Reply:
        limits = {"max_tokens": max_tokens, "deadline": deadline, "cancel": cancel}
        ask = methodcaller("chat", messages, tools=tools, on_text=on_text, **limits)
        return first_reply(self.models, ask)


def first_reply(models: Sequence[Model], ask: Callable[[Model], Reply]) -> Reply:
    """Ask each model in turn. What the failures cost is added to the reply's usage."""
    failures: list[ModelError] = []
    spent = Usage()
    for model in models:
        try:
            reply = ask(model)
            if reply.text.strip() or reply.tool_calls:
                return replace(reply, usage=spent + reply.usage, model=reply.model or model.name)
            raise IncompleteReplyError(f"The reply of {model.name} was empty.", usage=reply.usage)
        except StoppedError as error:
            error.usage += spent
            raise
        except ModelError as error:
            failures.append(error)
            spent += error.usage
    kinds = {type(failure) for failure in failures}
    kind = kinds.pop() if len(kinds) == 1 else ModelError
    raise kind(" Then: ".join(map(str, failures)), usage=spent)


def load_model(
    spec: str | Model | None = None,
    *,
    fallback: str | Model | Sequence[str | Model] | None = None,
    context_window: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    retries: int = DEFAULT_RETRIES,
    max_reply_tokens: int = DEFAULT_MAX_TOKENS,
) -> Model:
    """The model that `spec` or $GREPLORE_MODEL names. A Model object is used as it is.

    `fallback` is asked after an error. `context_window` is how many tokens a prompt and its
    reply may take, and `max_reply_tokens` the reply alone, with its reasoning. `timeout` is the
    seconds for one try, and `retries` the number of further tries.
    """
    if max_reply_tokens < SHORTEST_REPLY:
        raise InputError(f"A reply must be allowed {SHORTEST_REPLY} tokens or more.")
    if context_window is not None and context_window < SMALLEST_CONTEXT_WINDOW:
        raise InputError(f"The context window must be {SMALLEST_CONTEXT_WINDOW} tokens or more.")
    if not 0 < timeout < math.inf:
        raise InputError("The time-out must be a number of seconds above 0.")
    if not 0 <= retries <= MOST_RETRIES:
        raise InputError(f"Retries must be from 0 to {MOST_RETRIES}.")
    if spec is None or spec == "":
        spec = os.environ.get("GREPLORE_MODEL", "").strip()
        if not spec:
            raise InputError(NO_MODEL)
    if isinstance(fallback, str) or not isinstance(fallback, Sequence):
        fallback = [fallback] if fallback else []
    limits = context_window, max_reply_tokens, timeout, retries
    models = [_load(one, *limits) for one in (spec, *fallback)]
    return models[0] if len(models) == 1 else Chain(models)


def members(model: Model) -> tuple[Model, ...]:
    """The models of a chain, or the one model."""
    return model.models if isinstance(model, Chain) else (model,)


def reply_cap(model: Model) -> int:
    """The most tokens that a reply takes when the caller sets no limit."""
    return max(getattr(one, "max_reply_tokens", DEFAULT_MAX_TOKENS) for one in members(model))


def notices(model: Model) -> list[str]:
    """What a user must hear before any text is sent, such as that a model is in the cloud."""
    return [notice for one in members(model) if (notice := getattr(one, "notice", None))]


def _load(spec: str | Model, window: int | None, cap: int, timeout: float, retries: int) -> Model:
    if not isinstance(spec, str):
        # Asking the type first leaves a lazy property unread.
        needed = ("name", "context_window", "chat")
        if not all(hasattr(type(spec), name) or hasattr(spec, name) for name in needed):
            raise InputError("A model is a name, or an object with name, context_window and chat.")
        return spec
    provider, _, name = map(str.strip, spec.partition(":"))
    if provider not in PREFIXES or not name:
        hint = did_you_mean(f"{provider}:{name}", (f"{p}:{name}" for p in PREFIXES)) if name else ""
        forms = ", ".join(f"{prefix}:NAME" for prefix in PREFIXES)
        raise InputError(f'"{spec}" does not name a model. Write one of {forms}.{hint}')
    # Imported late: a program that only uses the types should not load an HTTP client.
    from greplore.models import ollama, providers

    if provider == "ollama":
        return ollama.OllamaModel(ollama.ollama_endpoint(name, timeout, retries), window, cap)
    endpoint = providers.hosted_endpoint(provider, name, timeout, retries)
    model: Model = require("greplore.models.hosted", "models").HostedModel(endpoint, window, cap)
    return model
