"""Models that say what a test tells them to. They prove a protocol, never an answer's quality.

A script is a list of steps, one for each call; the last one repeats. A step is a text, a `Say`,
a `call(...)` or a list of them, a `Fail`, or a function from the `Heard` request to a step.
"""

import itertools
import json
import os
import re
import select
import threading
import time
import zlib
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support import lacking

from greplore.models import (
    CancelledError,
    DeadlineError,
    IncompleteReplyError,
    Message,
    ModelError,
    PromptTooLongError,
    Reply,
    ToolCall,
    Usage,
    estimate_prompt,
    estimate_tokens,
)

ROUTES = ("ollama", "openai", "anthropic")
_ids = itertools.count(1)


def call(tool, raw=None, /, **arguments):
    """A tool call. Give `raw` text for broken arguments."""
    return ToolCall(f"call_{next(_ids)}", tool, json.dumps(arguments) if raw is None else raw)


@dataclass
class Say:
    text: str = ""
    calls: tuple = ()
    cut: bool = False
    delay: float = 0
    prompt_tokens: int | None = None  # 0 reports no usage


@dataclass
class Fail:
    status: int = 500
    message: str = "scripted failure"
    headers: dict = field(default_factory=dict)
    delay: float = 0


@dataclass
class Raw:
    """For the server only: send this body with status 200."""

    body: str
    content_type: str = "application/json"
    delay: float = 0


@dataclass
class Heard:
    """One request, in the same form on every route."""

    messages: list
    tools: list  # their names
    model: str = ""
    body: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)

    @property
    def text(self):
        return "\n".join(message.content for message in self.messages)


class _Script:
    def __init__(self, steps):
        self._lock = threading.Lock()
        self.heard = []
        self.script(*steps)

    def script(self, *steps):
        """Replace what is left of the script."""
        self._steps = list(steps) or ["OK"]

    def _next(self, heard):
        with self._lock:
            self.heard.append(heard)
            step = self._steps.pop(0) if len(self._steps) > 1 else self._steps[0]
        while callable(step):
            step = step(heard)
        if isinstance(step, ToolCall):
            step = [step]
        if isinstance(step, list | tuple):
            return Say(calls=tuple(step))
        return Say(step) if isinstance(step, str) else step


class ScriptedModel(_Script):
    """A Model in this process. A step may also be an exception, which is raised."""

    def __init__(self, *steps, name="scripted", context_window=32_768):
        super().__init__(steps)
        self.name, self.context_window = name, context_window

    def chat(
        self, messages, *, tools=(), max_tokens=None, on_text=None, deadline=None, cancel=None
    ):
        size = estimate_prompt(messages, tools)
        if size > self.context_window:
            raise PromptTooLongError(f"{size} tokens do not fit {self.context_window}.")
        step = self._next(Heard(list(messages), [tool.name for tool in tools], self.name))
        if isinstance(step, BaseException):
            raise step
        ready = time.monotonic() + step.delay
        while True:
            if cancel is not None and cancel.is_set():
                raise CancelledError("The call was cancelled.")
            if deadline is not None and time.monotonic() >= deadline:
                raise DeadlineError("The time limit passed.")
            if time.monotonic() >= ready:
                break
            time.sleep(0.01)
        if isinstance(step, Fail):
            raise ModelError(f"{self.name} answered HTTP {step.status}: {step.message}.")
        usage = Usage(size, estimate_tokens(step.text) + 10 * len(step.calls))
        if step.cut or not (step.text.strip() or step.calls):
            raise IncompleteReplyError(f"The reply of {self.name} was cut off.", usage=usage)
        for piece in _pieces(step.text) if on_text else ():
            on_text(piece)
        return Reply(step.text, tuple(step.calls), usage, self.name)


def hashed_vector(text, dimension=64):
    """A bag of words, so that texts which share words are close."""
    vector = [0.0] * dimension
    for word in re.findall(r"\w+", text.lower()):
        vector[zlib.crc32(word.encode()) % dimension] += 1
    return vector


class ScriptedServer(_Script):
    """Speaks all three chat protocols, and embeddings, on loopback. Use it in a `with`.

    Inside, the environment points every route at it, for this process and its children.
    `embed` maps a list of texts to vectors or a `Fail`; `hang_ups` counts clients that left.
    """

    def __init__(self, *steps):
        super().__init__(steps)
        self.embed = lambda texts: [hashed_vector(text) for text in texts]
        self.embedded = []
        self.description = {}
        self.hang_ups = 0
        self._closing = threading.Event()

    def __enter__(self):
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self._http.request_queue_size = 128
        self._http.server_bind()
        self._http.server_activate()
        self._http.owner = self
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        self.env = environment_for(self.url)
        self._saved = {name: os.environ.get(name) for name in self.env}
        os.environ.update(self.env)
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()
        for name, value in self._saved.items():
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value


def environment_for(url):
    return {
        "OLLAMA_HOST": url,
        "OPENAI_BASE_URL": f"{url}/v1",
        "ANTHROPIC_BASE_URL": url,
        "OLLAMA_API_KEY": "",
        "OPENAI_API_KEY": "sk-test-openai-key",
        "ANTHROPIC_API_KEY": "sk-test-anthropic-key",
    }


def real_ollama(monkeypatch):
    """Point every route at the Ollama of .ci/services/ollama.sh, and return its model's name."""
    if not os.environ.get("GREPLORE_TEST_OLLAMA"):
        lacking("set GREPLORE_TEST_OLLAMA to a local Ollama; see .ci/services/ollama.sh")
    for name, value in environment_for(os.environ["GREPLORE_TEST_OLLAMA"]).items():
        monkeypatch.setenv(name, value)
    return "smol"


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        try:
            self._answer(self.server.owner, self.rfile.read(int(self.headers["Content-Length"])))
        except ConnectionError:
            self.server.owner.hang_ups += 1

    def _answer(self, owner, content):
        if len(content) < int(self.headers["Content-Length"]):
            raise ConnectionError
        body, path = json.loads(content), self.path.partition("?")[0]
        if path == "/api/show":
            return self._send(json.dumps(owner.description))
        if path == "/v1/embeddings":
            owner.embedded.append(body["input"])
            rows = owner.embed(body["input"])
            if isinstance(rows, Fail):
                return self._fail(rows)
            data = [{"index": index, "embedding": row} for index, row in enumerate(rows)]
            return self._send(json.dumps({"data": data[::-1]}))
        if path not in _WRITERS:
            return self._fail(Fail(404, "no such route"))
        tools = [tool.get("function", tool)["name"] for tool in body.get("tools", ())]
        headers = {name.lower(): value for name, value in self.headers.items()}
        heard = Heard(list(_messages(body)), tools, body["model"], body, headers)
        step = owner._next(heard)
        ready = time.monotonic() + step.delay
        while time.monotonic() < ready and not owner._closing.is_set():
            if select.select([self.connection], [], [], 0.01)[0]:
                raise ConnectionError
        if isinstance(step, Fail):
            return self._fail(step)
        if isinstance(step, Raw):
            return self._send(step.body, step.content_type)
        read = estimate_prompt(heard.messages) if step.prompt_tokens is None else step.prompt_tokens
        written = read and estimate_tokens(step.text) + 10 * len(step.calls)
        whole, parts = _WRITERS[path](step, read, written)
        if not body.get("stream"):
            return self._send(json.dumps(whole))
        if path == "/api/chat":
            return self._send("".join(f"{json.dumps(p)}\n" for p in parts), "application/x-ndjson")
        lines = [
            f"event: {p.get('type')}\n" * ("type" in p) + f"data: {json.dumps(p)}" for p in parts
        ]
        lines += ["data: [DONE]"] * (path == "/v1/chat/completions")
        return self._send("\n\n".join(lines) + "\n\n", "text/event-stream")

    def _fail(self, step):
        body = json.dumps({"error": {"message": step.message}})
        self._send(body, status=step.status, headers=step.headers)

    def _send(self, body, content_type="application/json", status=200, headers=None):
        self.send_response(status)
        own = {"Content-Type": content_type, "Content-Length": len(body.encode())}
        for name, value in {**own, **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body.encode())


def _messages(body):
    if body.get("system"):
        yield Message("system", _joined(body["system"]))
    for turn in body["messages"]:
        content = turn.get("content") or ""
        blocks = [{"text": content}] if isinstance(content, str) else content
        calls = [
            ToolCall(c["id"], c["function"]["name"], _text_of(c["function"]["arguments"]))
            for c in turn.get("tool_calls", ())
        ]
        calls += [ToolCall(b["id"], b["name"], json.dumps(b["input"])) for b in blocks if "id" in b]
        for block in blocks:
            if "tool_use_id" in block:
                yield Message("tool", _joined(block["content"]), (), block["tool_use_id"])
        texts = [block["text"] for block in blocks if "text" in block]
        if texts or calls:
            yield Message(turn["role"], "\n".join(texts), tuple(calls), turn.get("tool_call_id"))


def _joined(content):
    return content if isinstance(content, str) else "".join(block["text"] for block in content)


def _text_of(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _object_of(arguments):
    try:
        return json.loads(arguments)
    except ValueError:
        return arguments


def _pieces(text):
    return [text[start : start + 8] for start in range(0, len(text), 8)]


def _ollama(say, read, written):
    calls = [
        {"function": {"name": c.name, "arguments": _object_of(c.arguments)}} for c in say.calls
    ]
    end = {"done": True, "done_reason": "length" if say.cut else "stop"}
    end |= {"prompt_eval_count": read, "eval_count": written} if read else {}
    whole = {"message": {"role": "assistant", "content": say.text, "tool_calls": calls}, **end}
    parts = [{"message": {"content": piece}, "done": False} for piece in _pieces(say.text)]
    return whole, [*parts, {"message": {"content": "", "tool_calls": calls}, "done": False}, end]


def _openai(say, read, written):
    reason = "length" if say.cut else "tool_calls" if say.calls else "stop"
    usage = {"prompt_tokens": read, "completion_tokens": written} if read else None
    calls = [
        {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
        for c in say.calls
    ]
    message = {"role": "assistant", "content": say.text or None, "tool_calls": calls or None}
    whole = {"choices": [{"index": 0, "message": message, "finish_reason": reason}], "usage": usage}
    deltas = [{"content": piece} for piece in _pieces(say.text)]
    for index, c in enumerate(say.calls):
        deltas.append({"tool_calls": [{"index": index, "id": c.id, "function": {"name": c.name}}]})
        for piece in _pieces(c.arguments):
            deltas.append({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    parts = [{"choices": [{"delta": delta, "finish_reason": None}]} for delta in deltas]
    parts.append({"choices": [{"delta": {}, "finish_reason": reason}]})
    return whole, [*parts, {"choices": [], "usage": usage}]


def _anthropic(say, read, written):
    reason = "max_tokens" if say.cut else "tool_use" if say.calls else "end_turn"
    blocks = [{"type": "text", "text": say.text}]
    streamed = [({"type": "text", "text": ""}, "text_delta", "text", say.text)]
    for c in say.calls:
        block = {"type": "tool_use", "id": c.id, "name": c.name, "input": {}}
        blocks.append({**block, "input": _object_of(c.arguments)})
        streamed.append((block, "input_json_delta", "partial_json", c.arguments))
    start = {"type": "message", "role": "assistant", "content": [], "usage": {"input_tokens": read}}
    usage = {"input_tokens": read, "output_tokens": written}
    parts = [{"type": "message_start", "message": start}]
    for index, (block, kind, name, text) in enumerate(streamed):
        parts.append({"type": "content_block_start", "index": index, "content_block": block})
        for piece in _pieces(text):
            delta = {"type": kind, name: piece}
            parts.append({"type": "content_block_delta", "index": index, "delta": delta})
        parts.append({"type": "content_block_stop", "index": index})
    end = {"delta": {"stop_reason": reason}, "usage": {"output_tokens": written}}
    parts += [{"type": "message_delta", **end}, {"type": "message_stop"}]
    return {**start, "content": blocks, "stop_reason": reason, "usage": usage}, parts


_WRITERS = {"/api/chat": _ollama, "/v1/chat/completions": _openai, "/v1/messages": _anthropic}
