"""The one interface to a language model: what goes in, what comes out and how it fails."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from threading import Event
from typing import Any, Literal, Protocol

from greplore.errors import GreploreError, InputError


@dataclass(frozen=True, slots=True)
class ToolSpec:
    """A tool on offer. `parameters` is a JSON Schema of type object."""

    name: str
    description: str
    parameters: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A call as the model wrote it: the name may be unknown and the JSON broken."""

    id: str
    name: str
    arguments: str

    def parse(self) -> dict[str, Any]:
        """The arguments, or an InputError whose message is fit to send back to the model."""
        try:
            value = json.loads(self.arguments.strip() or "{}", strict=False)
        except (ValueError, RecursionError) as error:
            raise InputError(f"The arguments are not valid JSON: {error}.") from None
        if not isinstance(value, dict):
            raise InputError("The arguments must be one JSON object of names and values.")
        return value


@dataclass(frozen=True, slots=True)
class Message:
    """One turn. A `tool` message answers the call named by `tool_call_id`."""

    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    # The turn as its provider sent it, with the reasoning that it wants back, by the model's name.
    provider_data: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)


@dataclass(frozen=True, slots=True)
class Usage:
    """Tokens spent. They are `estimated` if a server reported none."""

    input_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.estimated or other.estimated,
        )


@dataclass(frozen=True, slots=True)
class Reply:
    """A finished reply. `model` names the one that wrote it, which in a chain may vary."""

    text: str
    tool_calls: tuple[ToolCall, ...] = ()
    usage: Usage = Usage()
    model: str = ""
    provider_data: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)

    @property
    def message(self) -> Message:
        """This reply as the conversation's next turn."""
        return Message("assistant", self.text, self.tool_calls, None, self.provider_data)


class Model(Protocol):
    """Any object with these three members serves as a model. Threads may share one."""

    @property
    def name(self) -> str: ...

    @property
    def context_window(self) -> int:
        """How many tokens a prompt and its reply may hold together."""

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
        """Return a finished reply, or raise a ModelError.

        Args:
            messages: The conversation so far.
            tools: What the model may call.
            max_tokens: The most that the reply may take, with its reasoning.
            on_text: Turns streaming on, and is called with each piece of text. It hears failed
                tries too, so use it only to show progress.
            deadline: When to give up, as a reading of `time.monotonic()`.
            cancel: Setting it closes the connection.
        """


class MissingKeyError(InputError):
    """A hosted model has no key. Its `context_window` still serves to plan a run."""

    def __init__(self, message: str, context_window: int) -> None:
        super().__init__(message)
        self.context_window = context_window


class ModelError(GreploreError):
    """A call gave no finished reply. `usage` is what it cost all the same."""

    def __init__(self, message: str, *, usage: Usage | None = None) -> None:
        super().__init__(message)
        self.usage = usage or Usage()


class UnavailableError(ModelError):
    """No prompt would do better: the server is down, or refuses the key or the model's name."""


class PromptTooLongError(ModelError):
    """The prompt does not fit the context window, or the server cut it."""


class IncompleteReplyError(ModelError):
    """The reply was empty, cut off or refused."""


class RefusedError(IncompleteReplyError):
    """The model, or its provider's filter, declined to answer."""


class StoppedError(ModelError):
    """The caller ended the call, so no retry or fallback follows."""


class CancelledError(StoppedError):
    """The `cancel` event was set."""


class DeadlineError(StoppedError):
    """The `deadline` passed."""


def without_thinking(text: str) -> str:
    """Drop the reasoning that some models write before their answer."""
    for tag in ("think", "thinking"):
        before, closed, after = text.partition(f"</{tag}>")
        opens = before.lstrip().startswith(f"<{tag}>")
        # Some chat templates write the opening tag themselves, so only its end arrives.
        if opens or (closed and f"<{tag}>" not in before and after[:1] in ("\n", "\r")):
            text = after
    return text.strip()
