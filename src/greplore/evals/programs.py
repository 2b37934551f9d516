"""The ready templates, and how to read what each program prints."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from greplore.models import ModelError, Reply, Usage
from greplore.text.lines import split_lines


class Program(NamedTuple):
    """How to start one agent's program, and how to read its output."""

    template: str
    provider: str  # the prefix of the models that it can run
    read: Callable[[str], Reply]


def _read_claude(output: str) -> Reply:
    result = json.loads(output)
    counts = result.get("usage") or {}
    inputs = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
    usage = Usage(sum(counts.get(name) or 0 for name in inputs), counts.get("output_tokens") or 0)
    if result.get("is_error") or result.get("subtype", "success") != "success":
        raise ModelError(str(result.get("result") or result.get("subtype")), usage=usage)
    return Reply(result["result"], usage=usage)


def _read_codex(output: str) -> Reply:
    text, problem = "", "The turn did not complete."
    for event in _json_lines(output):
        kind, item = event.get("type"), event.get("item") or {}
        if kind == "item.completed" and item.get("type") == "agent_message":
            text = item["text"]
        elif kind == "turn.completed":
            counts = event.get("usage") or {}
            usage = Usage(counts.get("input_tokens") or 0, counts.get("output_tokens") or 0)
            return Reply(text, usage=usage)
        elif kind in ("turn.failed", "error"):
            problem = str(event.get("error", event).get("message"))
    raise ModelError(problem)


def _read_gemini(output: str) -> Reply:
    result = json.loads(output[output.index("{") :])
    usage = Usage()
    for model in (result.get("stats") or {}).get("models", {}).values():
        prompt, total = (model.get("tokens", {}).get(name) or 0 for name in ("prompt", "total"))
        usage += Usage(prompt, max(total - prompt, 0))
    if error := result.get("error"):
        raise ModelError(str(error.get("message")), usage=usage)
    return Reply(result["response"], usage=usage)


def _json_lines(output: str) -> Iterator[Any]:
    for line in split_lines(output):
        with suppress(ValueError):
            yield json.loads(line)


PROGRAMS = {
    "claude": Program(
        "claude -p {prompt} --output-format json --model {model} --no-session-persistence "
        '--strict-mcp-config --tools Bash,Read,Grep --allowedTools "Bash(./search:*)"',
        "anthropic",
        _read_claude,
    ),
    "codex": Program(
        "codex exec --json --model {model} --ephemeral --skip-git-repo-check "
        "--sandbox workspace-write {prompt}",
        "openai",
        _read_codex,
    ),
    "gemini": Program(
        "gemini -p {prompt} --output-format json --model {model} "
        '--allowed-tools "run_shell_command(./search)"',
        "gemini",
        _read_gemini,
    ),
}
