"""An end-of-turn hook for Claude Code, Codex and Gemini CLI: send a false answer back."""

import argparse
import json
import sys
from typing import Any, NoReturn

from greplore.cli.hook_reply import print_reply
from greplore.cli.options import (
    add_cited_only_arguments,
    add_collection_argument,
    add_corpus_arguments,
    corpus_from,
)
from greplore.errors import InputError
from greplore.integrations import cursor
from greplore.text.decode import decode
from greplore.verify.answer import may_fail

# The event also carries the prompt, and JSON may spell a character in twelve bytes.
_MAX_EVENT_BYTES = 32 << 20
_ANSWER_FIELDS = ("last_assistant_message", "prompt_response")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpus_arguments(parser)
    add_collection_argument(parser, "the quotations must be in this folder")
    add_cited_only_arguments(parser, default=True)
    parser.add_argument(
        "--strict", action="store_true", help="also check citations, cited code and figures"
    )
    parser.add_argument(
        "--timeout", type=float, metavar="SECONDS", help="then let the turn end, and say so"
    )

    # To these agents, exit status 2 means "go on working": a mistyped flag would be a loop.
    def refuse(message: str) -> NoReturn:
        parser.exit(1, f"{parser.prog}: {message}\n")

    parser.error = refuse  # type: ignore[method-assign]


def run(args: argparse.Namespace) -> int:
    def make_reply() -> dict[str, Any] | None:
        event = _read_event()
        if event.get("hook_event_name") in cursor.EVENTS:
            return cursor.reply_to(event, lambda kept: _reply(args, kept))
        return _reply(args, event)

    return print_reply(make_reply, "greplore checked no quotations")


def _read_event() -> dict[str, Any]:
    data = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(_MAX_EVENT_BYTES + 1)
    if len(data) > _MAX_EVENT_BYTES:
        raise InputError(f"The event is over {_MAX_EVENT_BYTES:,} bytes. Use `greplore verify`.")
    try:
        event = json.loads(decode(data))
    except (ValueError, RecursionError):
        event = None
    if not isinstance(event, dict):
        raise InputError("The input is not a hook's JSON event. For text, use `greplore verify -`.")
    return event


def _reply(args: argparse.Namespace, event: dict[str, Any]) -> dict[str, str] | None:
    if event.get("stop_hook_active"):
        return None
    if not any(name in event for name in _ANSWER_FIELDS):
        raise InputError("The event holds no answer. Run the hook on Stop or AfterAgent.")
    answer = next((event[name] for name in _ANSWER_FIELDS if event.get(name)), "")
    # Most turns quote nothing, and need not wait for the corpus.
    if not may_fail(answer, cited_only=args.cited_only, strict=args.strict):
        return None
    result = corpus_from(args).verify(
        answer,
        collection=args.collection,
        cited_only=args.cited_only,
        strict=args.strict,
        timeout=args.timeout,
    )
    if result.verified:
        return None
    statuses = {quote.status for quote in result.failed}
    if statuses.union(c.status for c in result.failed_claims if args.strict) == {"unchecked"}:
        # The agent cannot mend a lack of time.
        return {"systemMessage": f"greplore did not check it all: {' '.join(result.warnings)}"}
    return {"decision": "block", "reason": result.feedback()}
