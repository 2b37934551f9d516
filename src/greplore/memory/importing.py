"""Take in files of messages, agent clients' transcripts and Markdown as memories."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from greplore.disk import cannot_read
from greplore.errors import InputError, NotFoundError
from greplore.memory.capture import is_captured, masking_notice
from greplore.memory.checks import checked_name
from greplore.memory.files import MemoryFiles
from greplore.memory.kinds import CONVERSATION
from greplore.memory.record import Labels, Record, Turn, digest, file_name, moment
from greplore.memory.results import Imported
from greplore.memory.transcripts import MessageReader, Utterance
from greplore.sources.local import LocalStore
from greplore.sources.rules import Rules
from greplore.sources.store import Skip
from greplore.structure.front_matter import front_matter
from greplore.text.binary import is_binary
from greplore.text.decode import decode
from greplore.text.lines import split_lines

_MARKDOWN = (".md", ".markdown")
_MESSAGES = (".jsonl", ".ndjson", ".json")
# A transcript with its tool output may be many times the size of what is kept of it.
_MAX_FILE_BYTES = 512 << 20
_MAX_REPORTED_LINES = 20


def import_path(source: Path, memories: MemoryFiles, labels: Labels) -> Imported:
    """Ids come from the source, so importing it again updates what it gave before."""
    files = LocalStore(str(source), Rules())
    listing = files.scan()
    done = Imported([], [skip for skip in listing.skipped if skip.reason != "hidden"])
    store = os.path.join(os.path.realpath(memories.path), "")
    conversations: dict[str, list[Record]] = defaultdict(list)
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
                document = _document(decode(data), path, place, modified)
                done.ids.append(memories.update(replace(document, **labels)))
                continue
            for name, said in _read_messages(decode(data), path, place, done).items():
                record = _conversation(name, list(said.values()), path, place, modified)
                conversations[name].append(replace(record, **labels))
        except InputError as error:
            done.skipped.append(Skip(path, str(error)))
        except OSError as error:
            done.skipped.append(Skip(path, cannot_read(error)))
    for name, versions in conversations.items():
        try:
            if is_captured(memories.path, name):
                raise InputError(f'"{name}" was captured as it took place')
            done.ids.append(memories.update(_joined(versions, memories, done.notices)))
        except InputError as error:
            done.skipped.extend(Skip(each.source or "", str(error)) for each in versions)
    if not done.ids and not done.skipped:
        raise NotFoundError(f'"{source}" holds no file to import. Name Markdown or JSON Lines.')
    return done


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


def _read_messages(
    text: str, path: str, place: str, done: Imported
) -> dict[str, dict[object, Utterance]]:
    reader, failures = MessageReader(_id_of(place)), []
    for number, line in enumerate(_lines(text), 1):
        try:
            if line.strip():
                reader.take(json.loads(line), number)
        except (ValueError, RecursionError) as error:
            cause = str(error) if isinstance(error, InputError) else "not JSON"
            failures.append(Skip(path, f"line {number}: {cause}"))
    if not reader.conversations and not failures:
        raise InputError("no messages")
    done.skipped.extend(failures[:_MAX_REPORTED_LINES])
    if len(failures) > _MAX_REPORTED_LINES:
        done.skipped.append(Skip(path, f"{len(failures) - _MAX_REPORTED_LINES} more lines"))
    done.notices.extend(f"{path}: {notice}" for notice in masking_notice(reader.masked))
    if reader.unread_times:
        done.notices.append(
            f"{path}: Messages whose time cannot be read: {reader.unread_times}. "
            "Each has the time of the one before it, or else the file's."
        )
    return reader.conversations


def _conversation(
    memory_id: str, messages: Sequence[Utterance], path: str, place: str, modified: datetime
) -> Record:
    at = next((each.at for each in messages if each.at), modified)
    turns: list[Turn] = []
    for role, text, when in messages:
        turns.append(Turn(role, text, when or (turns[-1].at if turns else at)))
    return Record(
        id=memory_id,
        kind=CONVERSATION,
        at=at,
        turns=tuple(turns),
        path=file_name(memory_id),
        source=path,
        source_digests=(digest(place),),
    )


def _joined(versions: list[Record], memories: MemoryFiles, notices: list[str]) -> Record:
    """One conversation from all that have its id. Only its own sources may replace a stored one."""
    new = versions[0]
    sources = {each for version in versions for each in version.source_digests}
    if (old := memories.at_own_path(new.id)) and old.is_conversation:
        is_own = sources >= set(old.source_digests)
        if not old.source_digests:  # it was added by a program, or imported without digests
            is_own = not _lacking(old.turns, [turn for each in versions for turn in each.turns])
        if not is_own:
            versions = [old, *versions]
    if len(versions) == 1:
        return new
    turns = list(versions[0].turns)
    for version in versions[1:]:
        turns += _lacking(version.turns, turns)
    names = [f'"{each.source}"' if each is not old else "the stored one" for each in versions]
    notices.append(f'The conversation "{new.id}" joins the messages of {" and ".join(names)}.')
    return replace(
        new,
        at=min(each.at for each in versions),
        turns=tuple(sorted(turns, key=lambda turn: turn.at)),
        source_digests=tuple(sorted({d for each in versions for d in each.source_digests})),
    )


def _lacking(turns: Sequence[Turn], others: Sequence[Turn]) -> list[Turn]:
    """The turns that `others` does not have as often. Times may be only those of the files."""
    counts, lacking = Counter((turn.role, turn.text) for turn in others), []
    for turn in turns:
        counts[turn.role, turn.text] -= 1
        if counts[turn.role, turn.text] < 0:
            lacking.append(turn)
    return lacking


def _lines(text: str) -> list[str]:
    """People also save the messages as one JSON value."""
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError):
        return split_lines(text)
    return [json.dumps(row) for row in (whole if isinstance(whole, list) else [whole])]
