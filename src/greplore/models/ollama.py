"""Ollama's native route, the only one on which it refuses a long prompt instead of cutting it."""

import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from greplore.models.adapter import Adapter, ChatRequest, arguments_to_echo, as_text
from greplore.models.chat import Message, ModelError, Reply, ToolCall, Usage
from greplore.models.transport import Endpoint, api_key

# Memory grows with the window, and this much fits beside an 8B model on a laptop.
DEFAULT_CONTEXT_WINDOW = 16_384
DEFAULT_PORT = 11434
# Describing a model loads nothing, so a working server answers at once.
SHOW_SECONDS = 3.0


def ollama_endpoint(model: str, timeout: float, retries: int) -> Endpoint:
    return Endpoint(
        f"ollama:{model}",
        _address(),
        api_key("OLLAMA_API_KEY"),
        timeout,
        retries,
        if_unreachable="Start it with `ollama serve`, or set OLLAMA_HOST.",
        if_unknown=f"Get the model with `ollama pull {model}`.",
    )


class OllamaModel(Adapter):
    """A model at an Ollama server."""

    def __init__(self, endpoint: Endpoint, context_window: int | None, reply_cap: int) -> None:
        super().__init__(endpoint, context_window or DEFAULT_CONTEXT_WINDOW, reply_cap)
        self._description: dict[str, Any] | None = None

    @property
    def context_window(self) -> int:
        """Ollama gives a model no more than it was trained for, whatever we ask."""
        info = self._describe().get("model_info")
        trained = isinstance(info, dict) and info.get(
            f"{info.get('general.architecture')}.context_length"
        )
        if isinstance(trained, int) and trained > 0:
            return min(trained, self._context_window)
        return self._context_window

    @property
    def notice(self) -> str | None:
        if self._model.endswith((":cloud", "-cloud")) or self._describe().get("remote_host"):
            return f"{self.name} is a cloud model: the text sent to it leaves this machine."
        return None

    def _describe(self) -> dict[str, Any]:
        async def show() -> list[dict[str, Any]]:
            events = self._endpoint.post("/api/show", {"model": self._model})
            return [event async for event in events]

        if self._description is None:
            seconds = min(SHOW_SECONDS, self._endpoint.timeout)
            try:
                [self._description] = replace(self._endpoint, timeout=seconds, retries=0).call(show)
            except (ModelError, ValueError):
                self._description = {}  # the first chat says what is wrong
        return self._description

    async def _send(self, request: ChatRequest) -> tuple[Reply, str | None]:
        body = {
            "model": self._model,
            "messages": _messages(request.messages, self.name),
            "stream": request.on_text is not None,
            "truncate": False,
            "shift": False,
            "options": {"num_ctx": self.context_window, "num_predict": request.max_tokens},
        }
        if request.tools:
            specs = (asdict(replace(t, parameters=dict(t.parameters))) for t in request.tools)
            body["tools"] = [{"type": "function", "function": spec} for spec in specs]
        text, thinking, last = "", "", {}
        calls: list[ToolCall] = []
        async for last in self._endpoint.post("/api/chat", body):
            message = last.get("message") or {}
            text += (piece := message.get("content") or "")
            thinking += message.get("thinking") or ""
            for call in message.get("tool_calls") or ():
                name, arguments = call["function"]["name"], call["function"].get("arguments")
                calls.append(ToolCall(call.get("id") or "", name, as_text(arguments or {})))
            if piece and request.on_text:
                request.on_text(piece)
        is_done = last.get("done", not request.on_text)
        ending = (last.get("done_reason") or "stop") if is_done else None
        usage = Usage(int(last.get("prompt_eval_count") or 0), int(last.get("eval_count") or 0))
        data = {self.name: thinking} if thinking else {}
        return Reply(text, tuple(calls), usage, self.name, data), ending


def _messages(messages: Sequence[Message], model: str) -> list[dict[str, Any]]:
    names = {call.id: call.name for message in messages for call in message.tool_calls}
    turns = []
    for message in messages:
        turn: dict[str, Any] = {"role": message.role, "content": message.content}
        if thinking := message.provider_data.get(model):
            turn["thinking"] = thinking
        if message.tool_calls:
            turn["tool_calls"] = [
                {"id": c.id, "function": {"name": c.name, "arguments": arguments_to_echo(c)}}
                for c in message.tool_calls
            ]
        if message.role == "tool":
            turn["tool_call_id"] = message.tool_call_id
            turn["tool_name"] = names.get(message.tool_call_id or "", "")
        turns.append(turn)
    return turns


def _address() -> str:
    """OLLAMA_HOST is often a bare host or port, and OLLAMA_URL may end in a route."""
    value = (os.environ.get("OLLAMA_HOST") or os.environ.get("OLLAMA_URL") or "").strip(" \"'")
    scheme, _, rest = value.rpartition("://")
    host, _, path = rest.partition("/")
    if host in ("::", "::1"):
        host = "[::1]"
    # A server that listens on every address is reached on loopback.
    if host.partition(":")[0] in ("", "0.0.0.0"):
        host = "127.0.0.1" + host.removeprefix("0.0.0.0")
    if not scheme and ":" not in host.rpartition("]")[2]:
        host += f":{DEFAULT_PORT}"
    path = f"/{path}".rstrip("/")
    for route in ("/api/generate", "/api/chat", "/api", "/v1"):
        path = path.removesuffix(route)
    return f"{scheme or 'http'}://{host}{path}"
