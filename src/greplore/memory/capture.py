"""Store what a client's transcript has gained since the last turn.

A cursor says how far the transcript has been read, and a long conversation is stored in parts.
So a turn costs what it added, however long the conversation has become.
"""

import json
import os
from contextlib import suppress
from dataclasses import asdict, astuple, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from greplore.disk import cannot_read, write_atomically
from greplore.errors import InputError
from greplore.memory.files import MemoryFiles
from greplore.memory.kinds import CONVERSATION
from greplore.memory.record import Labels, Record, Turn, digest, file_name, text_digest
from greplore.memory.results import Imported
from greplore.memory.secrets import MASK, masked
from greplore.memory.transcripts import MessageReader
from greplore.sources.store import Skip

# Hidden, so that it is no memory. It is not in the cache, or clearing that would bring back
# conversations that were forgotten.
_CURSORS = ".capture"
# A part that has reached this size is not written again.
_PART_CHARS = 50_000
# So many of the bytes before the cursor show whether the transcript is still the same file.
_CHECKED_BYTES = 256


@dataclass(slots=True)
class _Cursor:
    """How far a transcript has been read, and which part is being filled."""

    offset: int = 0
    check: str = ""
    part: int = 1
    latest: float = 0.0  # the time of the last message read
    early_reply: str = ""  # the digest of a reply that was stored before the transcript had it


def is_captured(folder: Path, conversation_id: str) -> bool:
    return _cursor_file(folder, conversation_id).exists()


def masking_notice(count: int) -> list[str]:
    return [f"What looked like a key or a token is stored as {MASK}: {count}."] * bool(count)


def capture(
    files: MemoryFiles,
    conversation_id: str,
    transcript: Path,
    reply: str | None,
    labels: Labels,
) -> Imported:
    """`reply` is the turn's last message, which a client may not have written down yet."""
    place = _cursor_file(files.path, conversation_id)
    cursor = _read_cursor(place)
    reader = MessageReader(conversation_id)
    try:
        skipped, is_rewritten = _read_new_rows(transcript, cursor, reader)
    except OSError as error:
        raise InputError(f'The transcript "{transcript}" {cannot_read(error)}.') from None
    now, turns, earlier = datetime.now(UTC), [], cursor.latest
    for said in (each for messages in reader.conversations.values() for each in messages.values()):
        at = said.at or now
        if text_digest(said.text) == cursor.early_reply:
            cursor.early_reply = ""
        elif not is_rewritten or at.timestamp() > earlier:
            turns.append(Turn(said.role, said.text, at))
        cursor.latest = max(cursor.latest, at.timestamp())
    reply, count = masked((reply or "").strip())
    last = turns or (stored.turns if (stored := _part(files, conversation_id, cursor)) else ())
    if reply and (turns or last) and not (last[-1].role == "assistant" and last[-1].text in reply):
        turns.append(Turn("assistant", reply, now))
        cursor.early_reply = text_digest(reply)
        reader.masked += count
    ids = _append(files, conversation_id, cursor, turns, transcript.name, labels)
    place.parent.mkdir(exist_ok=True)
    write_atomically(place, json.dumps(asdict(cursor)).encode())
    return Imported(ids, skipped, masking_notice(reader.masked) if ids else [])


def _cursor_file(folder: Path, conversation_id: str) -> Path:
    return folder / _CURSORS / f"{digest(conversation_id)}.json"


def _read_cursor(place: Path) -> _Cursor:
    """One that is missing or damaged stands at the transcript's start."""
    start = _Cursor()
    with suppress(OSError, ValueError, TypeError):
        cursor = _Cursor(**json.loads(place.read_bytes()))
        pairs = zip(astuple(cursor), astuple(start), strict=True)
        if all(type(read) is type(default) for read, default in pairs) and cursor.offset >= 0:
            return cursor
    return start


def _read_new_rows(
    transcript: Path, cursor: _Cursor, reader: MessageReader
) -> tuple[list[Skip], bool]:
    """Also says whether the file was rewritten, and so had to be read from its start."""
    if not transcript.is_file():
        raise OSError(0, "it is not a file")
    with transcript.open("rb") as file:

        def check() -> str:
            start = file.seek(max(cursor.offset - _CHECKED_BYTES, 0), os.SEEK_SET)
            return digest(file.read(cursor.offset - start).hex())

        if transcript.suffix == ".json":  # one value, written anew each time
            try:
                reader.take(json.load(file), 1)
            except (ValueError, RecursionError):
                return [Skip(transcript.name, "not JSON")], True
            return [], True
        if is_rewritten := bool(cursor.offset and check() != cursor.check):
            cursor.offset = file.seek(0)
        skipped = []
        for line in file:
            try:
                if line.strip():
                    reader.take(json.loads(line), 1)
            except (ValueError, RecursionError):
                if not line.endswith(b"\n"):  # the client is still writing it
                    break
                skipped.append(Skip(transcript.name, f"the row at byte {cursor.offset}"))
            cursor.offset += len(line)
        cursor.check = check()
    return skipped, is_rewritten


def _part_id(conversation_id: str, cursor: _Cursor) -> str:
    return f"{conversation_id}-part-{cursor.part}"


def _part(files: MemoryFiles, conversation_id: str, cursor: _Cursor) -> Record | None:
    return files.at_own_path(_part_id(conversation_id, cursor))


def _append(
    files: MemoryFiles,
    conversation_id: str,
    cursor: _Cursor,
    turns: list[Turn],
    source: str,
    labels: Labels,
) -> list[str]:
    ids = []
    while turns:
        name, old = _part_id(conversation_id, cursor), _part(files, conversation_id, cursor)
        if old is None and (files.path / file_name(name)).exists():  # damaged, and left as it is
            cursor.part += 1
            continue
        kept = list(old.turns) if old else []
        # A capture that was killed before it moved the cursor has stored these already.
        known = {(turn.role, turn.text, turn.at) for turn in kept}
        turns = [turn for turn in turns if (turn.role, turn.text, turn.at) not in known]
        size, count = sum(len(turn.text) for turn in kept), 0
        while count < len(turns) and size < _PART_CHARS:
            size += len(turns[count].text)
            count += 1
        if count:
            old = old or Record(
                id=name,
                kind=CONVERSATION,
                at=turns[0].at,
                turns=(),
                path=file_name(name),
                source=source,
                **labels,
            )
            ids.append(files.write(replace(old, turns=(*kept, *turns[:count]))))
        turns = turns[count:]
        cursor.part += bool(turns)
    return ids
