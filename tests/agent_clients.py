"""Run a real agent client against a scripted model, in a network that has only loopback.

The model calls greplore's search, misquotes what it found, and quotes rightly once it is sent back.
As a program, this file is what runs inside that network: the model's server, and the client.
"""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOOL, ARGUMENTS = "knowledge_search", {"query": "ginger"}
FALSE = 'The book says "Ginger cools the stomach and stops vomiting." [herbs.md:3]'
MENDED = 'Mended: "Ginger warms the stomach and stops vomiting." [herbs.md:3]'
QUESTION = "What of ginger?"

# The network is the test's own, so any port is free.
PORT = 18080
URL = f"http://127.0.0.1:{PORT}"
ISOLATED = ["unshare", "--map-root-user", "--net"]
ENVIRONMENT = {
    "LANG": "C.UTF-8",
    "ANTHROPIC_BASE_URL": URL,
    "ANTHROPIC_API_KEY": "dummy-key",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CODEX_API_KEY": "dummy-key",
    "GOOGLE_GEMINI_BASE_URL": URL,
    "GEMINI_API_KEY": "dummy-key",
    "GEMINI_CLI_TRUST_WORKSPACE": "true",
}
COMMANDS = {
    "claude": ["claude", "-p", QUESTION],
    # The flag is Codex's way, with nobody at the keyboard, to take the step of /hooks.
    "codex": ["codex", "exec", "--dangerously-bypass-hook-trust", QUESTION],
    "gemini": ["gemini", "--model", "gemini-3-flash-preview", "-p", QUESTION],
}
CODEX_SETTINGS = """\
model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "CODEX_API_KEY"
wire_api = "responses"

[projects.{project}]
trust_level = "trusted"
"""
GEMINI_SETTINGS = """\
{
  // Gemini CLI allows comments.
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}
}
"""


def what_is_lacking():
    if not os.environ.get("GREPLORE_TEST_CLIENTS"):
        return "set GREPLORE_TEST_CLIENTS to a folder that holds claude, codex and gemini"
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"]).returncode:
        return "the real clients run only in a network namespace, which needs Linux's unshare"
    return None


def sign_in(home, project):
    """Give a new home what a user's would have before greplore: a model, and a trusted project."""
    codex = CODEX_SETTINGS.format(url=URL, project=json.dumps(str(project)))
    for name, text in {
        ".codex/config.toml": codex,
        ".gemini/settings.json": GEMINI_SETTINGS,
    }.items():
        (home / name).parent.mkdir(parents=True)
        (home / name).write_text(text)
    subprocess.run(["git", "init", "-q", project], check=True)


def converse(client, home, project):
    """What the client printed, and the bodies of its requests to the model, as JSON texts."""
    node = os.path.dirname(shutil.which("node"))
    path = [os.environ["GREPLORE_TEST_CLIENTS"], node, "/usr/bin", "/bin", "/usr/sbin", "/sbin"]
    log = home / "requests.jsonl"
    log.write_text("")
    done = subprocess.run(
        [*ISOLATED, sys.executable, __file__, log, *COMMANDS[client]],
        env={**ENVIRONMENT, "HOME": str(home), "PATH": os.pathsep.join(path)},
        cwd=project,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout, log.read_text().splitlines()


def _answer(history):
    return MENDED if "Ginger cools" in json.dumps(history) else FALSE


def _ours(tools):
    return next((tool for tool in tools if tool.get("name", "").endswith(TOOL)), None)


def _anthropic_events(request):
    tool = _ours(request.get("tools", []))
    if tool and "toolu_search" not in json.dumps(request["messages"]):
        block = {"type": "tool_use", "id": "toolu_search", "name": tool["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(ARGUMENTS)}
    else:
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": _answer(request["messages"])}
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {"id": f"msg_{os.urandom(4).hex()}", "type": "message", "role": "assistant"}
    message |= {"model": request["model"], "content": [], "usage": usage}
    stop = {"stop_reason": "end_turn" if block["type"] == "text" else "tool_use"}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def _codex_events(request):
    """Codex shows the tools of a server, in a namespace, once the model has searched for them."""
    offered = [tool for part in (request, *request["input"]) for tool in part.get("tools", [])]
    space = next((each for each in offered if _ours(each.get("tools", []))), None)
    kinds = [item.get("type") for item in request["input"]]
    searches = kinds.count("tool_search_output")
    if space and "function_call_output" not in kinds:
        item = {"type": "function_call", "call_id": "c1", "arguments": json.dumps(ARGUMENTS)}
        item |= {"namespace": space["name"], "name": _ours(space["tools"])["name"]}
    elif not space and searches < 20:
        # Codex does not wait for a server in the user's settings, and this model answers at once.
        time.sleep(min(searches, 1))
        item = {"type": "tool_search_call", "call_id": f"s{searches}", "execution": "client"}
        item["arguments"] = {"query": TOOL}
    else:
        item = {"type": "message", "role": "assistant", "id": f"m{os.urandom(4).hex()}"}
        item["content"] = [{"type": "output_text", "text": _answer(request["input"])}]
    return [
        {"type": "response.created", "response": {"id": "r"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r"}},
    ]


def _gemini_events(request):
    groups = request.get("tools", [])
    tool = _ours(each for group in groups for each in group.get("functionDeclarations", []))
    part = {"text": _answer(request["contents"])}
    if tool and '"functionResponse"' not in json.dumps(request["contents"]):
        part = {"functionCall": {"name": tool["name"], "args": ARGUMENTS}}
    return [
        {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
    ]


class _ScriptedModel(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if "count" in self.path:
            return self._send("application/json", '{"input_tokens": 10, "totalTokens": 10}')
        with open(self.server.log, "a") as log:
            print(json.dumps(request), file=log)
        script = _gemini_events if "contents" in request else _anthropic_events
        events = (_codex_events if "input" in request else script)(request)
        if ":generateContent" in self.path:
            return self._send("application/json", json.dumps(events[0]))
        names = [f"event: {event['type']}\n" if "type" in event else "" for event in events]
        frames = [f"{n}data: {json.dumps(e)}\n\n" for n, e in zip(names, events, strict=True)]
        return self._send("text/event-stream", "".join(frames))

    def _send(self, kind, body):
        self.send_response(200)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())


if __name__ == "__main__":
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    server = ThreadingHTTPServer(("127.0.0.1", PORT), _ScriptedModel)
    server.log = sys.argv[1]
    threading.Thread(target=server.serve_forever, daemon=True).start()
    sys.exit(subprocess.run(sys.argv[2:], timeout=240).returncode)
