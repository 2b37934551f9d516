"""A loopback server that holds a client to each provider's published rules.

It signs the reasoning in every reply, and answers 400 where the provider is said to: to a turn
that it never wrote, to one that comes back without its reasoning, and to a stale signature.
It is written from the providers' documentation. No hosted API was compared with it.
"""

import base64
import hashlib
import json
import os
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from scripted import Fail, Heard, Say, _joined, _Script

SPECS = (
    "openai-responses:gpt-6",
    "anthropic:claude-opus-5-5",
    "gemini:gemini-3-pro-preview",
    "openrouter:anthropic/claude-opus-5.5",
    "openrouter:google/gemini-3-pro-preview",
    "openai:deepseek-reasoner",
    "ollama:qwen3",
)


@dataclass
class Refuse:
    """The model declines, in its provider's way."""

    text: str = "I cannot help with that."


class BrokenRule(Exception):
    pass


def demand(condition, rule):
    if not condition:
        raise BrokenRule(rule)


class StrictServer(_Script):
    """Use it in a `with`. `broken` lists the rules that were broken, and `connections` counts."""

    def __init__(self, *steps):
        super().__init__(steps)
        self.broken, self.connections, self.thoughts = [], 0, {}

    def __enter__(self):
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        self.url = url = f"http://127.0.0.1:{self._http.server_port}"
        env = {"OLLAMA_HOST": url, "ANTHROPIC_BASE_URL": url, "GOOGLE_GEMINI_BASE_URL": url}
        env |= {"OPENAI_BASE_URL": f"{url}/v1", "OPENROUTER_BASE_URL": f"{url}/router"}
        for name in ("OLLAMA", "OPENAI", "ANTHROPIC", "GEMINI", "OPENROUTER"):
            env[f"{name}_API_KEY"] = f"test-key-of-{name}"
        self._saved = {name: os.environ.get(name) for name in env}
        os.environ.update(env)
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()
        for name, value in self._saved.items():
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value

    def sign(self, say):
        """A signature that stands for this reply and no other."""
        signature = base64.b64encode(f"signature{len(self.thoughts):03}".encode()).decode()
        self.thoughts[signature] = (say.text, [call.name for call in say.calls])
        return signature

    def check(self, signature, text, names):
        demand(signature, "an assistant turn came without its reasoning")
        demand(self.thoughts.get(signature) == (text or "", names), "an assistant turn was changed")

    def check_written(self, text, names):
        demand((text or "", names) in self.thoughts.values(), "an assistant turn was invented")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def setup(self):
        super().setup()
        self.server.owner.connections += 1

    def do_POST(self):
        owner, path = self.server.owner, self.path.partition("?")[0]
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if path == "/api/show":
            return self._send({})
        route = _Gemini if "enerateContent" in path else _ROUTES[path]
        try:
            demand("test-key-of" in str(self.headers), "no key was sent")
            route.check(owner, body)
        except BrokenRule as rule:
            owner.broken.append(str(rule))
            return self._send({"error": {"message": str(rule), "code": 400}}, 400)
        step = owner._next(Heard([], [], body.get("model", ""), body))
        if isinstance(step, Fail):
            return self._send(route.error(step), step.status)
        if isinstance(step, Refuse):
            return self._send(route.refusal(step.text))
        reply = route.reply(step, owner.sign(step), body)
        if "streamGenerate" in path or (body.get("stream") and route is not _Ollama):
            events = route.stream(reply)
            return self._send("".join(f"data: {json.dumps(e)}\n\n" for e in events))
        return self._send(reply)

    def _send(self, body, status=200):
        is_stream = isinstance(body, str)
        data = (body if is_stream else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if is_stream else "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


def _size(body):
    return len(json.dumps(body)) // 4


def _digest(*parts):
    """Of a conversation's content, wherever its cache breakpoints are and however text is put."""

    def bare(value):
        if isinstance(value, list) and [set(bare(each)) for each in value] == [{"type", "text"}]:
            return value[0]["text"]
        if isinstance(value, list):
            return [bare(each) for each in value]
        if isinstance(value, dict):
            return {name: bare(each) for name, each in value.items() if name != "cache_control"}
        return value

    text = json.dumps([bare(part) for part in parts], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


class _Route:
    @staticmethod
    def error(fail):
        return {"error": {"message": fail.message, "code": fail.status}}


class _Responses(_Route):
    """OpenAI: every message and call follows its reasoning item, which nothing stores."""

    @staticmethod
    def check(owner, body):
        demand("temperature" not in body, "a reasoning model takes no temperature")
        demand(body.get("store") is False, "the conversation would be stored")
        demand("reasoning.encrypted_content" in body.get("include", ()), "no reasoning asked for")
        turns, called = [], []
        for item in body["input"]:
            kind = item.get("type", "message")
            if kind == "reasoning":
                turns.append([item.get("encrypted_content"), "", []])
            elif kind == "function_call" or item.get("role") == "assistant":
                demand(turns and turns[-1], "an item came without its required reasoning item")
                if kind == "function_call":
                    turns[-1][2].append(item["name"])
                    called.append(item["call_id"])
                else:
                    content = item["content"]
                    turns[-1][1] += content if isinstance(content, str) else content[0]["text"]
            else:
                turns.append(None)
        results = [i["call_id"] for i in body["input"] if i.get("type") == "function_call_output"]
        demand(called == results, "a call has no output")
        for turn in filter(None, turns):
            owner.check(*turn)

    @staticmethod
    def _whole(output, tokens=20, cut=False):
        usage = {"input_tokens": tokens, "output_tokens": 9, "total_tokens": tokens + 9}
        usage |= {"input_tokens_details": {"cached_tokens": 0}}
        usage |= {"output_tokens_details": {"reasoning_tokens": 3}}
        return {
            "id": "resp_1",
            "object": "response",
            "created_at": 1,
            "model": "gpt-6",
            "status": "incomplete" if cut else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if cut else None,
            "output": output,
            "usage": usage,
        }

    @classmethod
    def reply(cls, say, signature, body):
        thought = {"id": f"rs_{signature}", "summary": [], "encrypted_content": signature}
        output = [{"type": "reasoning", **thought}]
        if say.text:
            text = {"type": "output_text", "text": say.text, "annotations": []}
            head = {"type": "message", "id": f"msg_{signature}", "role": "assistant"}
            output.append({**head, "status": "completed", "content": [text]})
        for call in say.calls:
            head = {"type": "function_call", "id": f"fc_{call.id}", "call_id": call.id}
            output.append({**head, "name": call.name, "arguments": call.arguments})
        return cls._whole(output, _size(body), say.cut)

    @classmethod
    def refusal(cls, text):
        head = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed"}
        return cls._whole([{**head, "content": [{"type": "refusal", "refusal": text}]}])

    @staticmethod
    def stream(whole):
        yield {"type": "response.created", "response": {**whole, "status": "in_progress"}}
        for index, item in enumerate(whole["output"]):
            place = {"output_index": index, "item_id": item["id"], "content_index": 0}
            opened = {**item, "content": []} if item["type"] == "message" else item
            yield {"type": "response.output_item.added", **place, "item": opened}
            for part in item.get("content", ()):
                yield {"type": "response.output_text.delta", **place, "delta": part["text"]}
            yield {"type": "response.output_item.done", **place, "item": item}
        yield {"type": "response.completed", "response": whole}


class _Anthropic(_Route):
    """A thinking block is bound to all that came before it, and may go only after an edit."""

    @staticmethod
    def check(owner, body):
        demand("temperature" not in body and "max_tokens" in body, "bad sampling settings")
        turns = body["messages"]
        demand(all(t["role"] == ("user", "assistant")[n % 2] for n, t in enumerate(turns)), "roles")
        for at, turn in list(enumerate(turns))[1::2]:
            blocks = {kind: [b for b in turn["content"] if b["type"] == kind] for kind in _BLOCKS}
            text = "".join(block["text"] for block in blocks["text"])
            names = [block["name"] for block in blocks["tool_use"]]
            prefix = _digest(body.get("tools"), body.get("system"), turns[:at])
            _check_bound(owner, next(iter(blocks["thinking"]), {}), prefix, text, names)
            answered = [b["tool_use_id"] for b in turns[at + 1]["content"] if "tool_use_id" in b]
            demand(answered == [b["id"] for b in blocks["tool_use"]], "a tool_use has no result")

    @staticmethod
    def _whole(content, reason, tokens=20):
        head = {"id": "msg_1", "type": "message", "role": "assistant", "model": "claude"}
        usage = {"input_tokens": 5, "cache_read_input_tokens": tokens - 5, "output_tokens": 9}
        return {**head, "content": content, "stop_reason": reason, "usage": usage}

    @classmethod
    def reply(cls, say, signature, body):
        prefix = _digest(body.get("tools"), body.get("system"), body["messages"])
        _PREFIXES[signature] = prefix
        content = [{"type": "thinking", "thinking": "Hm.", "signature": signature}]
        content += [{"type": "text", "text": say.text}] if say.text else []
        content += [
            {"type": "tool_use", "id": c.id, "name": c.name, "input": c.parse()} for c in say.calls
        ]
        reason = "max_tokens" if say.cut else "tool_use" if say.calls else "end_turn"
        return cls._whole(content, reason, _size(body))

    @classmethod
    def refusal(cls, text):
        return cls._whole([], "refusal")


_BLOCKS = ("thinking", "text", "tool_use")
# What came before each of Claude's signatures.
_PREFIXES = {}


def _check_bound(owner, thinking, prefix, text, names):
    if signature := thinking.get("signature"):
        owner.check(signature, text, names)
        demand(_PREFIXES[signature] == prefix, "a thinking block is bound to another conversation")
    else:
        owner.check_written(text, names)
        intact = [each for each in owner.thoughts if _PREFIXES.get(each) == prefix]
        demand(all(owner.thoughts[s] != (text or "", names) for s in intact), "thinking was lost")


class _Gemini(_Route):
    """The first part of each model turn carries a thought signature."""

    @staticmethod
    def check(owner, body):
        for turn in body["contents"]:
            if turn["role"] == "model":
                parts = turn["parts"]
                names = [part["functionCall"]["name"] for part in parts if "functionCall" in part]
                text = "".join(part.get("text", "") for part in parts)
                owner.check(parts[0].get("thoughtSignature"), text, names)

    @staticmethod
    def _whole(parts, reason, tokens=20):
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": reason}
        usage = {"promptTokenCount": tokens, "candidatesTokenCount": 9}
        return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": "gemini"}

    @classmethod
    def reply(cls, say, signature, body):
        parts = [{"text": say.text}] if say.text else []
        parts += [{"functionCall": {"name": c.name, "args": c.parse()}} for c in say.calls]
        parts[0]["thoughtSignature"] = signature
        return cls._whole(parts, "MAX_TOKENS" if say.cut else "STOP", _size(body))

    @classmethod
    def refusal(cls, text):
        return cls._whole([], "SAFETY")

    @staticmethod
    def stream(whole):
        return [whole]


class _DeepSeek(_Route):
    """Chat Completions, where `reasoning_content` must come back on every assistant turn."""

    @classmethod
    def check(cls, owner, body):
        for at, turn in enumerate(body["messages"]):
            if turn["role"] == "assistant":
                names = [call["function"]["name"] for call in turn.get("tool_calls") or ()]
                cls.check_turn(owner, body, at, turn, names)

    @staticmethod
    def check_turn(owner, body, at, turn, names):
        owner.check(turn.get("reasoning_content"), turn.get("content"), names)

    @staticmethod
    def reasoning(signature, body):
        return {"reasoning_content": signature}

    @staticmethod
    def _whole(message, reason, tokens=20):
        choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": reason}
        usage = {"prompt_tokens": tokens, "completion_tokens": 9, "total_tokens": tokens + 9}
        head = {"id": "1", "object": "chat.completion", "created": 1, "model": "m", "provider": "P"}
        return {**head, "choices": [choice], "usage": usage}

    @classmethod
    def reply(cls, say, signature, body):
        calls = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            for c in say.calls
        ]
        message = {"content": say.text or None, "tool_calls": calls or None}
        reason = "length" if say.cut else "tool_calls" if calls else "stop"
        return cls._whole(message | cls.reasoning(signature, body), reason, _size(body))

    @classmethod
    def refusal(cls, text):
        return cls._whole({"content": None, "refusal": text}, "stop")

    @staticmethod
    def stream(whole):
        [choice] = whole["choices"]
        delta = choice.pop("message")
        for index, call in enumerate(delta["tool_calls"] or ()):
            call["index"] = index
        chunk = {"object": "chat.completion.chunk", "choices": [{**choice, "delta": delta}]}
        return [whole | chunk]


class _OpenRouter(_DeepSeek):
    """`reasoning_details` come back, under the rules of the model behind the router."""

    @staticmethod
    def check_turn(owner, body, at, turn, names):
        detail = next(iter(turn.get("reasoning_details") or ()), {})
        text = _joined(turn.get("content") or "")
        if "claude" not in body["model"]:
            return owner.check(detail.get("signature"), text, names)
        prefix = _digest(body.get("tools"), body["messages"][:at])
        return _check_bound(owner, detail, prefix, text, names)

    @staticmethod
    def reasoning(signature, body):
        _PREFIXES[signature] = _digest(body.get("tools"), body["messages"])
        detail = {"type": "reasoning.text", "text": "Hm.", "signature": signature, "index": 0}
        return {"reasoning_details": [{**detail, "format": "anthropic-claude-v1"}]}

    @staticmethod
    def error(fail):
        metadata = {"raw": json.dumps({"error": {"message": fail.message}})}
        wrapper = {"message": "Provider returned error", "code": fail.status}
        return {"error": {**wrapper, "metadata": metadata}}


class _Ollama(_DeepSeek):
    @staticmethod
    def check_turn(owner, body, at, turn, names):
        owner.check(turn.get("thinking"), turn.get("content"), names)

    @staticmethod
    def reply(say: Say, signature, body):
        calls = [{"function": {"name": c.name, "arguments": c.parse()}} for c in say.calls]
        message = {"content": say.text, "thinking": signature, "tool_calls": calls}
        counts = {"prompt_eval_count": _size(body), "eval_count": 9}
        end = {"done": True, "done_reason": "length" if say.cut else "stop"}
        return {"message": message, **end, **counts}


_ROUTES = {
    "/v1/responses": _Responses,
    "/v1/messages": _Anthropic,
    "/v1/chat/completions": _DeepSeek,
    "/router/chat/completions": _OpenRouter,
    "/api/chat": _Ollama,
}
