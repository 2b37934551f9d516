"""What every protocol shares: the window is held, and only a finished reply gets out."""

import json
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from threading import Event
from typing import Any

from greplore.errors import InputError
from greplore.models.chat import (
    IncompleteReplyError,
    Message,
    PromptTooLongError,
    RefusedError,
    Reply,
    ToolCall,
    ToolSpec,
    Usage,
    without_thinking,
)
from greplore.models.tokens import SHORTEST_REPLY, estimate_prompt, estimate_tokens, was_cut
from greplore.models.transport import Endpoint


@dataclass(frozen=True, slots=True)
class ChatRequest:
    """One call to a model, once it is known to fit the window."""

    messages: Sequence[Message]
    tools: Sequence[ToolSpec]
    max_tokens: int
    on_text: Callable[[str], None] | None

    def digest(self, end: int | None = None) -> str:
        """A hash of the tools and of the messages before `end`, to notice when one is edited."""
        return sha256(ascii([*self.tools, *self.messages[:end]]).encode()).hexdigest()


class Adapter(ABC):
    """A Model behind one HTTP protocol."""

    def __init__(self, endpoint: Endpoint, context_window: int, max_reply_tokens: int) -> None:
        self.name = endpoint.name
        self.max_reply_tokens = max_reply_tokens
        self._model = endpoint.name.partition(":")[2]
        self._endpoint = endpoint
        self._context_window = context_window

    def __repr__(self) -> str:
        return f"<Model {self.name}>"

    @property
    def context_window(self) -> int:
        return self._context_window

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
        if not messages:
            raise InputError("There is no message to send.")
        size = estimate_prompt(messages, tools)
        room = self.context_window - size
        if room < SHORTEST_REPLY:
            raise PromptTooLongError(
                f"The prompt takes about {size:,} tokens, and {self.name} has a context window "
                f"of {self.context_window:,}. If it can take more, raise --context-window."
            )
        sendable = [replace(message, content=_encodable(message.content)) for message in messages]
        cap = min(max_tokens or self.max_reply_tokens, room)
        request = ChatRequest(sendable, tools, cap, on_text)
        raw, ending = self._endpoint.call(lambda: self._send(request), deadline, cancel)
        return self._checked(raw, ending, request, size)

    @abstractmethod
    async def _send(self, request: ChatRequest) -> tuple[Reply, str | None]:
        """The reply, unchecked, and how it ended: "stop", "refusal" or the server's own word."""

    def _checked(self, raw: Reply, ending: str | None, request: ChatRequest, size: int) -> Reply:
        calls: dict[str, ToolCall] = {}
        for call in raw.tool_calls:
            is_unique = call.id and call.id not in calls
            call_id = call.id if is_unique else f"call_{uuid.uuid4().hex[:12]}"
            calls[call_id] = ToolCall(call_id, call.name, _encodable(call.arguments))
        read, wrote = raw.usage.input_tokens, raw.usage.output_tokens
        written = raw.text + "".join(call.arguments for call in raw.tool_calls)
        usage = Usage(read or size, wrote or estimate_tokens(written), not (read and wrote))
        text = without_thinking(_encodable(raw.text))
        if ending == "refusal":
            message = f"{self.name} refused the request. Reword it, or name a --fallback."
            raise RefusedError(f"{message} {text[:300]}".strip(), usage=usage)
        if read and was_cut(request.messages, read):
            raise PromptTooLongError(
                f"{self.name} read {read:,} tokens of about {size:,}, so its server "
                "cut the prompt. Give the server a larger window, or lower --context-window.",
                usage=usage,
            )
        # Any other ending, known or not, means that the reply may be incomplete.
        if ending != "stop":
            fills_window = size + request.max_tokens >= self.context_window
            raise IncompleteReplyError(
                f'The reply of {self.name} was cut off (reason: "{ending or "none given"}"). '
                f"Raise {'--context-window' if fills_window else '--max-reply-tokens'}, "
                "or name a --fallback.",
                usage=usage,
            )
        if not text and not calls:
            message = f"The reply of {self.name} was empty. Try again, or name a --fallback."
            raise IncompleteReplyError(message, usage=usage)
        return Reply(text, tuple(calls.values()), usage, self.name, raw.provider_data)


def as_text(arguments: Any) -> str:
    """Some servers send a call's arguments as JSON text, and some as the object itself."""
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)


def arguments_to_echo(call: ToolCall) -> dict[str, Any]:
    """Servers refuse a history with broken arguments, even ones that their model wrote."""
    try:
        arguments = call.parse()
        as_text(arguments).encode()  # an escape can spell half a character, which cannot be sent
        return arguments
    except (InputError, UnicodeEncodeError):
        return {}


def _encodable(text: str) -> str:
    # File names and JSON escapes can hold lone surrogates, which UTF-8 cannot.
    return text.encode("utf-8", "replace").decode()
