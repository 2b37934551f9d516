"""Cursor's end of a turn, as the one event that other clients send.

Cursor gives the answer to one hook, and lets only a later one send the agent back. So the answer
is kept in a file between the two.
"""

import hashlib
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from greplore.disk import write_atomically

EVENTS = ("afterAgentResponse", "stop")

Reply = dict[str, str] | None


def reply_to(event: Mapping[str, Any], judge: Callable[[dict[str, Any]], Reply]) -> Reply:
    """`judge` is given a Stop event as Claude Code sends it, and replies as to that."""
    file = _file_for(str(event.get("conversation_id")))
    try:
        kept = dict(json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError):
        kept = {}
    if event["hook_event_name"] == "afterAgentResponse":
        _keep(file, kept | {"last_assistant_message": event.get("text")})
        return None
    file.unlink(missing_ok=True)
    if event.get("status") != "completed" or "last_assistant_message" not in kept:
        return None
    reply = judge(kept)
    if not reply or "reason" not in reply:
        return reply
    _keep(file, {"stop_hook_active": True})
    return {"followup_message": reply["reason"]}


def _file_for(conversation: str) -> Path:
    from platformdirs import user_state_path

    name = hashlib.sha256(conversation.encode("utf-8", "replace")).hexdigest()
    return user_state_path("greplore", appauthor=False) / "cursor" / name


def _keep(file: Path, event: Mapping[str, Any]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(file, json.dumps(event).encode(), mode=0o600, durable=False)
