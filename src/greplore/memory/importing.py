"""Read JSON Lines of messages, Claude Code transcripts and Markdown files as memories."""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from greplore.disk import cannot_read
from greplore.errors import InputError, NotFoundError
from greplore.memory.checks import checked_name, text_of
from greplore.memory.kinds import CONVERSATION
from greplore.memory.record import Record, Turn, digest, file_name, moment
from greplore.memory.results import Imported
from greplore.sources.local import LocalStore
from greplore.sources.rules import Rules
from greplore.sources.store import Skip
from greplore.structure.front_matter import front_matter
from greplore.text.decode import decode, is_binary
from greplore.text.lines import split_lines

_MARKDOWN = (".md", ".markdown")
_MESSAGES = (".jsonl", ".ndjson", ".json")
_ID_KEYS = ("conversation_id", "session_id", "sessionId", "conversation", "session")
_TIME_KEYS = ("at", "timestamp", "created_at", "time", "date")
# A transcript with its tool output may be many times the size of what is kept of it.
_MAX_FILE_BYTES = 512 << 20
# A count of seconds since 1970 reaches this in the year 5138, so a larger one counts milliseconds.
_MILLISECONDS_FROM = 1e11
_MAX_REPORTED_LINES = 20


def import_path(source: Path, folder: Path, write: Callable[[Record], str]) -> Imported:
    """Ids come from the source, so importing it again updates what it gave before."""
    files = LocalStore(str(source), Rules())
    listing = files.scan()
    ids, skipped = [], [skip for skip in listing.skipped if skip.reason != "hidden"]
    store = os.path.join(os.path.realpath(folder), "")
    for path, entry in sorted(listing.entries.items()):
        place = files.locate(path)
        modified = datetime.fromtimestamp(int(entry.modified), UTC)
        try:
            if place.startswith(store) and path.lower().endswith(_MARKDOWN):
                raise InputError("it is in the memory folder already")
            if not path.lower().endswith(_MARKDOWN + _MESSAGES) and source.is_dir():
                raise InputError("neither Markdown nor JSON Lines")
            if entry.size > _MAX_FILE_BYTES:
                raise InputError(f"larger than the limit of {_MAX_FILE_BYTES >> 20} MiB")
            if is_binary(data := files.read(path)):
                raise InputError("binary")
            if path.lower().endswith(_MARKDOWN):
                ids.append(write(_document(decode(data), path, place, modified)))
                continue
            chats = _Chats(path, place, modified)
            chats.read(decode(data))
            skipped += chats.skipped
            for record in chats.records():
                ids.append(write(record))
        except InputError as error:
            skipped.append(Skip(path, str(error)))
        except OSError as error:
            skipped.append(Skip(path, cannot_read(error)))
    if not ids and not skipped:
        raise NotFoundError(f'"{source}" holds no file to import. Name Markdown or JSON Lines.')
    return Imported(list(dict.fromkeys(ids)), skipped)


def _id_of(place: str) -> str:
    """Files of one name in different folders must not replace each other."""
    return f"{Path(place).stem[:60]}-{digest(place)[:8]}"


def _document(text: str, path: str, place: str, at: datetime) -> Record:
    if not text.strip():
        raise InputError("empty")
    if isinstance(dated := front_matter(text).get("date"), str):
        with suppress(InputError):
            at = moment(dated)
    memory_id = checked_name("id", _id_of(place)) or ""
    return Record(
        id=memory_id,
        kind="file_index",
        at=at,
        turns=(Turn(None, text, at),),
        path=file_name(memory_id),
        source=path,
    )


class _Chats:
    """The conversations of one file."""

    def __init__(self, path: str, place: str, modified: datetime) -> None:
        self._path, self._own_id, self._modified = path, _id_of(place), modified
        self._turns: dict[str, list[tuple[str, str, datetime | None]]] = defaultdict(list)
        self.skipped: list[Skip] = []

    def read(self, text: str) -> None:
        failures = []
        for number, line in enumerate(_lines(text), 1):
            try:
                if line.strip():
                    self._take(json.loads(line), number)
            except (ValueError, RecursionError, OverflowError, OSError) as error:
                cause = str(error) if isinstance(error, InputError) else "not JSON, or a bad time"
                failures.append(Skip(self._path, f"line {number}: {cause}"))
        self.skipped = failures[:_MAX_REPORTED_LINES]
        if more := len(failures) - len(self.skipped):
            self.skipped.append(Skip(self._path, f"{more} more lines"))
        if not self._turns and not failures:
            raise InputError("no messages")

    def records(self) -> Iterator[Record]:
        for memory_id, messages in self._turns.items():
            at = next((when for _, _, when in messages if when), self._modified)
            turns: list[Turn] = []
            for role, text, when in messages:
                turns.append(Turn(role, text, when or (turns[-1].at if turns else at)))
            yield Record(
                id=memory_id,
                kind=CONVERSATION,
                at=at,
                turns=tuple(turns),
                path=file_name(memory_id),
                source=self._path,
            )

    def _take(self, row: object, number: int) -> None:
        if not isinstance(row, Mapping):
            raise InputError("not an object")
        given = checked_name("id", _first(row, _ID_KEYS))
        if isinstance(messages := row.get("messages"), list):
            memory_id = given or checked_name("id", row.get("id")) or f"{self._own_id}-{number}"
            for message in messages:
                self._add(memory_id, message, _time_of(row))
        elif isinstance(row.get("message"), Mapping):  # Claude Code
            # A subagent's transcript carries its parent's session, and must not replace it.
            if given and row.get("isSidechain"):
                given = f"{given}-{checked_name('id', row.get('agentId')) or 'sidechain'}"
            if not row.get("isMeta"):
                self._add(given or self._own_id, row["message"], _time_of(row))
        elif "role" in row or "type" not in row:  # a transcript has rows of bookkeeping too
            self._add(given or self._own_id, row, None)

    def _add(self, memory_id: str, message: object, at: datetime | None) -> None:
        if not isinstance(message, Mapping) or not {"role", "content"} <= message.keys():
            raise InputError('a message needs a "role" and a "content"')
        if (text := text_of(message["content"])).strip():
            turn = checked_name("role", message["role"]) or "", text, _time_of(message) or at
            self._turns[memory_id].append(turn)


def _lines(text: str) -> list[str]:
    """People also save the messages as one JSON value."""
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError):
        return split_lines(text)
    return [json.dumps(row) for row in (whole if isinstance(whole, list) else [whole])]


def _first(row: Mapping[str, Any], keys: tuple[str, ...]) -> Any:
    return next((row[key] for key in keys if row.get(key) not in (None, "")), None)


def _time_of(row: Mapping[str, Any]) -> datetime | None:
    when = _first(row, _TIME_KEYS)
    if isinstance(when, int | float):
        return datetime.fromtimestamp(when / 1000 if when > _MILLISECONDS_FROM else when, UTC)
    return None if when is None else moment(when)
