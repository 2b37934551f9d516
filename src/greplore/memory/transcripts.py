"""Read rows of JSON as messages: plain ones, and those of Claude Code, Codex and Gemini CLI.

Most of a transcript is machinery, some of it in the user's name. Only speech is kept.
"""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from greplore.errors import InputError
from greplore.memory.checks import checked_name, text_of
from greplore.memory.record import moment
from greplore.memory.secrets import masked

Row = Mapping[str, Any]

_ID_KEYS = ("conversation_id", "session_id", "sessionId", "conversation", "session")
_TIME_KEYS = ("at", "timestamp", "created_at", "time", "date")
# A count of seconds since 1970 reaches this in the year 5138, so a larger one counts milliseconds.
_MILLISECONDS_FROM = 1e11
_CLAUDE_FLAGS = ("isMeta", "isCompactSummary", "isApiErrorMessage", "isVisibleInTranscriptOnly")
# Clients wrap what they add to a message in these.
_MACHINERY = re.compile(
    r"(?s)<(system-reminder|command-(?:name|message|args)|local-command-\w+|task-notification"
    r"|bash-(?:input|stdout|stderr)|ide_\w+|user-prompt-submit-hook|environment_context|skill"
    r"|user_instructions|user_shell_command|turn_aborted|subagent_notification|hook_prompt"
    r"|hook_context|session_context|state_snapshot)(?: [^<>]{0,1000})?>.*?(?:</\1>|\Z)"
    r"|\A(?:# AGENTS\.md instructions|\[Request interrupted by user|System: Please continue).*"
    r"|--- Content from referenced files ---.*"
    # Gemini CLI stores a hook's feedback as the user's own words, so ours is known by its first.
    r"|\A\d+ of \d+ quotations? verified\..*"
)


class Utterance(NamedTuple):
    """One message as a file gives it. `at` is None if the file gives no time."""

    role: str
    text: str
    at: datetime | None


class MessageReader:
    """Collects the conversations in one file's rows, by their ids."""

    def __init__(self, default_id: str) -> None:
        self.conversations: dict[str, dict[object, Utterance]] = {}
        self.masked = 0
        self.unread_times = 0
        self._id = default_id

    def take(self, row: object, number: int) -> None:
        """Raises InputError for a row that should be a message and is none."""
        if not isinstance(row, Mapping):
            raise InputError("not an object")
        given = checked_name("id", _first(row, _ID_KEYS))
        kind = row.get("type")
        if "projectHash" in row:  # opens Gemini CLI's lines, or is its whole file
            self._id = given or self._id
            for message in _rows(row.get("messages")):
                self._take_gemini(message)
        elif isinstance(update := row.get("$set"), Mapping):
            for message in _rows(update.get("messages")):
                self._take_gemini(message)
        elif isinstance(messages := row.get("messages"), list) and not (
            kind and "sessionId" in row
        ):
            own_id = given or checked_name("id", row.get("id")) or f"{self._id}-{number}"
            for message in messages:
                self._take_plain(own_id, message, row)
        elif isinstance(payload := row.get("payload"), Mapping):
            self._take_codex(row, payload)
        elif isinstance(row.get("message"), Mapping):
            self._take_claude(row, row["message"], given)
        elif "role" not in row and kind in ("user", "gemini"):
            self._take_gemini(row)
        elif "role" in row or not (kind or any(key.startswith("$") for key in row)):
            self._take_plain(given or self._id, row, row)

    def _take_plain(self, memory_id: str, message: object, row: Row) -> None:
        if not isinstance(message, Mapping) or not {"role", "content"} <= message.keys():
            raise InputError('a message needs a "role" and a "content"')
        if (text := text_of(message["content"])).strip():
            role = checked_name("role", message["role"]) or ""
            at = self._time_of(message if _first(message, _TIME_KEYS) is not None else row)
            self.conversations.setdefault(memory_id, {})[object()] = Utterance(role, text, at)

    def _take_claude(self, row: Row, message: Row, given: str | None) -> None:
        is_speech = row.get("type", message.get("role")) in ("user", "assistant")
        if (
            not is_speech
            or any(map(row.get, _CLAUDE_FLAGS))
            or message.get("model") == "<synthetic>"
        ):
            return
        # A subagent's transcript carries its parent's session, and must not be mixed into it.
        if given and row.get("isSidechain"):
            given = f"{given}-{checked_name('id', row.get('agentId')) or 'sidechain'}"
        role = str(message.get("role") or row["type"])
        self._take_speech(given or self._id, row.get("uuid"), role, message.get("content"), row)

    def _take_codex(self, row: Row, payload: Row) -> None:
        if row.get("type") == "session_meta":
            self._id = checked_name("id", payload.get("id")) or self._id
        # Rows of the type event_msg say the same again.
        elif row.get("type") == "response_item" and payload.get("role") in ("user", "assistant"):
            self._take_speech(self._id, None, payload["role"], payload.get("content"), row)

    def _take_gemini(self, row: Row) -> None:
        """A message is written again whenever it grows, and its last row counts."""
        if row.get("type") in ("user", "gemini"):
            role = "user" if row["type"] == "user" else "assistant"
            content = row.get("displayContent") or row.get("content")
            self._take_speech(self._id, row.get("id"), role, content, row)

    def _take_speech(
        self, memory_id: str, key: object, role: str, content: object, row: Row
    ) -> None:
        blocks = content if isinstance(content, list) else [content]
        texts = (text_of([b]) for b in blocks if not (isinstance(b, Mapping) and b.get("thought")))
        if role == "user":
            texts = (_MACHINERY.sub("", text) for text in texts)
        if text := "\n\n".join(filter(None, map(str.strip, texts))):
            text, count = masked(text)
            self.masked += count
            said = Utterance(role, text, self._time_of(row))
            self.conversations.setdefault(memory_id, {})[str(key) if key else object()] = said

    def _time_of(self, row: Row) -> datetime | None:
        """A time that cannot be read is counted, and does not cost its message."""
        if (when := _first(row, _TIME_KEYS)) is None:
            return None
        try:
            return _read_time(when)
        except (InputError, ValueError, OverflowError, OSError):
            self.unread_times += 1
            return None


def _read_time(when: Any) -> datetime:
    if isinstance(when, int | float) or re.fullmatch(r"\d{9,}(\.\d+)?", str(when)):
        count = float(when)
        return datetime.fromtimestamp(count / 1000 if count > _MILLISECONDS_FROM else count, UTC)
    try:
        return moment(when)
    except InputError:
        if not isinstance(when, str) or not re.search(r"\d{4}", when):
            raise
    from dateutil.parser import parse

    return moment(parse(re.sub(r"\([A-Za-z ]+\)", "", when)))


def _first(row: Row, keys: tuple[str, ...]) -> Any:
    return next((row[key] for key in keys if row.get(key) not in (None, "")), None)


def _rows(value: object) -> list[Row]:
    return [each for each in value if isinstance(each, Mapping)] if isinstance(value, list) else []
