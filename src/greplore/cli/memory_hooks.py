"""`memory brief --hook` and `memory capture`, as Claude Code, Codex and Gemini CLI run them."""

import argparse
import json
import sys
from collections.abc import Callable
from typing import Any

from greplore.cli.hook_reply import print_reply
from greplore.errors import InputError
from greplore.memory import Memory


def run_hook(args: argparse.Namespace, open_memory: Callable[[], Memory]) -> int:
    act = _capture if args.action == "capture" else _brief
    return print_reply(lambda: act(open_memory(), args), f"greplore memory {args.action} failed")


def _brief(memory: Memory, args: argparse.Namespace) -> dict[str, Any]:
    brief = memory.brief(args.budget, scope=args.scope, author=args.author, tags=args.tags)
    context = {"hookEventName": "SessionStart", "additionalContext": brief.text}
    return _telling(brief.warnings) | ({"hookSpecificOutput": context} if brief.text else {})


def _capture(memory: Memory, args: argparse.Namespace) -> dict[str, Any]:
    try:
        event = json.loads(b"" if sys.stdin.isatty() else sys.stdin.buffer.read())
    except (ValueError, RecursionError):
        event = None
    if not isinstance(event, dict) or not isinstance(event.get("transcript_path"), str):
        raise InputError(
            "The input is no hook event with a transcript_path. For a file, use import."
        )
    reply = event.get("last_assistant_message")
    done = memory.capture(
        event.get("session_id", ""),
        event["transcript_path"],
        reply if isinstance(reply, str) else None,
        author=args.author,
        scope=args.scope,
        tags=args.tags,
    )
    return _telling([*done.notices, *(f"Not read: {skip.reason}." for skip in done.skipped[:1])])


def _telling(messages: list[str]) -> dict[str, Any]:
    return {"systemMessage": f"greplore memory: {' '.join(messages)}"} if messages else {}
