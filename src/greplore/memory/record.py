"""One memory or conversation, and the Markdown file that holds it.

Text is never escaped, so that every passage is a slice of the file. A conversation picks a turn
marker that starts none of its lines instead.
"""

import hashlib
import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from itertools import count
from typing import NamedTuple, TypedDict

from greplore.backend.filters import When, bound
from greplore.errors import InputError
from greplore.memory.header import FORMAT_FIELD, KNOWN_FIELDS, quoted, read_header
from greplore.memory.kinds import CONVERSATION, KIND_NAME
from greplore.structure.front_matter import MAX_FRONT_MATTER_CHARS, Fields
from greplore.text.binary import is_binary
from greplore.text.decode import decode
from greplore.text.lines import LINE_END, count_line_ends

FORMAT = "1"
# A recall reads the whole of each file that it shows.
MAX_BYTES = 32 << 20
# A longer text is a document on many subjects.
_MAX_STATEMENT_CHARS = 2000
# Starts the flaw of a file whose header had to be repaired.
SLIP = "a slip in its header"
_UNDATED = 'no "at" in its header: searched as {}, by its last change'
_MARKER = "## @"
_REPLYING_ROLES = {"assistant", "ai", "bot", "model", "system", "tool", "function"}
_ASKING_ROLES = {"user", "human"}
_COMMON_ROLES = _REPLYING_ROLES | _ASKING_ROLES
# A speaker of any other name is taken for an assistant if its turns are this long, on average,
# and this many times as long as another speaker's.
_REPLY_CHARS = 500
_REPLY_RATIO = 2
_PLAIN_ID = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9][a-z0-9_-]{0,99}")
_ORDERED_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{19}")
_TURN_LABEL = re.compile(r"(.*?)(?: \((\d{4}-\d\d-\d\d[^()]{0,40})\))?")
_GENERATED = re.compile(r"(?s)(\d{4}-\d\d-\d\d) turn (\d{1,9}) (.+)")


class Turn(NamedTuple):
    """One message of a conversation. A note is a single turn with no role."""

    role: str | None
    text: str
    at: datetime
    offset: int = 0  # of the text in its file
    line: int = 1
    is_reply: bool = False  # whether a program seems to have written it

    @property
    def speaker(self) -> str | None:
        """Its role, if that tells one speaker from those of other conversations."""
        return None if not self.role or self.role.lower() in _COMMON_ROLES else self.role


class GeneratedEvent(NamedTuple):
    """An event that a model found in a turn."""

    day: date
    turn: int
    text: str


class Labels(TypedDict):
    """What a writer says of a memory, beside its text."""

    author: str | None
    scope: str | None
    tags: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    """One memory in full: a note or a conversation. `path` is its file, within the folder."""

    id: str
    kind: str
    at: datetime
    turns: tuple[Turn, ...]
    path: str
    author: str | None = None
    scope: str | None = None
    tags: tuple[str, ...] = ()
    supersedes: tuple[str, ...] = ()
    pinned: bool = False  # whether every brief starts with it
    source: str | None = None  # the file that it was imported from
    source_digests: tuple[str, ...] = field(default=(), repr=False)  # of each such file's place
    # Fields that someone added by hand. They are written back as they were read.
    other_fields: tuple[tuple[str, str | tuple[str, ...]], ...] = field(default=(), repr=False)
    generated: tuple[GeneratedEvent, ...] = ()
    generated_by: str | None = None
    flaw: str | None = field(default=None, repr=False)  # what had to be guessed to read it

    @property
    def is_conversation(self) -> bool:
        return self.kind == CONVERSATION

    @property
    def is_statement(self) -> bool:
        """Whether it is on one subject, as a conversation or a long document is not."""
        return not self.is_conversation and len(self.turns[0].text) <= _MAX_STATEMENT_CHARS

    @property
    def text(self) -> str:
        return "\n\n".join(f"{t.role}: {t.text}" if t.role else t.text for t in self.turns)


def moment(when: When, *, is_end: bool = False) -> datetime:
    """A time with its zone. One that has none is local."""
    if isinstance(when, str):
        if ":" in when:
            try:
                when = datetime.fromisoformat(when.strip().replace("/", "-"))
            except ValueError:
                return bound(when, is_end=is_end)
    elif not isinstance(when, date):
        raise InputError(f"{when!r} is not a time. Give a datetime, or text such as 2026-03-01.")
    if not isinstance(when, datetime):
        return bound(when, is_end=is_end)
    if when.utcoffset() is not None:
        return when
    try:
        return when.astimezone()
    except (ValueError, OverflowError, OSError):  # outside the years that the system knows
        return when.replace(tzinfo=UTC)


def moment_or_now(when: When | None) -> datetime:
    return datetime.now(UTC).astimezone() if when is None else moment(when)


def new_id(at: datetime, *, is_now: bool) -> str:
    """Several notes may be given one time, so their ids then sort as they were written."""
    unique = (
        os.urandom(5).hex() if is_now else f"{time.time_ns() // 1000:013x}{os.urandom(3).hex()}"
    )
    return f"{at.year:04}{at:%m%d-%H%M%S}-{unique}"


def sorts_as_written(memory_id: str) -> bool:
    return bool(_ORDERED_ID.fullmatch(memory_id))


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).hexdigest()


def text_digest(text: str) -> str:
    """The same for texts that differ only in white space."""
    return digest(" ".join(text.split()))


def file_name(memory_id: str) -> str:
    """Any id gets a name of its own, which is valid on every system and stays in the folder."""
    if _PLAIN_ID.fullmatch(memory_id):
        return f"{memory_id}.md"
    readable = "-".join(re.findall("[a-z0-9]+", memory_id.lower()))[:60]
    return f"{readable or 'id'}+{digest(memory_id)}.md"


def encode(record: Record) -> bytes:
    marker = _free_marker(record) if record.is_conversation else None
    fields = {
        FORMAT_FIELD: FORMAT,
        "id": record.id,
        "kind": record.kind,
        "at": record.at.isoformat(),
        "author": record.author,
        "scope": record.scope,
        "tags": record.tags,
        "supersedes": record.supersedes,
        "pinned": "true" if record.pinned else None,
        "source": record.source,
        "source-digests": record.source_digests,
        "turn-marker": marker,
        "generated-by": record.generated_by if record.generated else None,
        "generated-events": tuple(f"{g.day} turn {g.turn} {g.text}" for g in record.generated),
        **{quoted(name): value for name, value in record.other_fields},
    }
    header = "---\n"
    for name, value in fields.items():
        if value and isinstance(value, str):
            header += f"{name}: {quoted(value)}\n"
        elif value:
            header += f"{name}:\n" + "".join(f"  - {quoted(each)}\n" for each in value)
    header += "---\n"
    if len(header) > MAX_FRONT_MATTER_CHARS:
        raise InputError(
            f"The tags and other fields take over {MAX_FRONT_MATTER_CHARS:,} characters. Use fewer."
        )
    if marker is None:
        body = f"{record.turns[0].text}\n"
    else:
        body = "".join(
            f"{marker}{quoted(turn.role or '')}"
            f"{f' ({turn.at.isoformat()})' * (turn.at != record.at)}\n{turn.text}\n\n"
            for turn in record.turns
        )
    # Half of a surrogate pair is no character, and UTF-8 cannot hold it.
    data = (header + body).encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()
    if len(data) > MAX_BYTES:
        raise InputError(f"This is over the limit of {MAX_BYTES >> 20} MiB. Add it in parts.")
    return data


def parse(path: str, data: bytes, modified: float) -> Record:
    """Raises InputError with the reason if the file is no memory."""
    text = _decoded(data)
    fields, start, slip = read_header(text)
    if not start and text.startswith("---"):
        raise InputError("its header has no closing --- line")
    if (version := fields.get(FORMAT_FIELD, FORMAT)) != FORMAT:
        raise InputError(f"its format is {version}, and this greplore reads {FORMAT}")
    kind = _one(fields, "kind") or "manual"
    if not KIND_NAME.fullmatch(kind):
        raise InputError(f'its kind "{kind[:70]}" is not a name')
    written = _one(fields, "at")
    at = moment(written) if written else datetime.fromtimestamp(int(modified), UTC)
    line_end = found[0] if (found := LINE_END.search(text, start)) else "\n"
    start = min(start + len(line_end), len(text)) if start else 0
    if kind == CONVERSATION:
        turns = _with_replies_marked(
            list(_turns(text, start, _one(fields, "turn-marker") or _MARKER, at, line_end))
        )
    else:
        line = 1 + count_line_ends(text, 0, start)
        turns = (Turn(None, text[start:].removesuffix(line_end), at, start, line),)
        if not turns[0].text.strip():
            raise InputError("it has no text")
    return Record(
        id=_one(fields, "id") or path.removesuffix(".md"),
        kind=kind,
        at=at,
        turns=turns,
        path=path,
        author=_one(fields, "author"),
        scope=_one(fields, "scope"),
        tags=_many(fields, "tags"),
        supersedes=_many(fields, "supersedes"),
        pinned=(_one(fields, "pinned") or "").lower() in ("true", "yes", "on", "1"),
        source=_one(fields, "source"),
        source_digests=_many(fields, "source-digests"),
        other_fields=tuple(
            (name, value if isinstance(value, str) else tuple(value))
            for name, value in fields.items()
            if name not in KNOWN_FIELDS
        ),
        generated=_generated(fields, len(turns)),
        generated_by=_one(fields, "generated-by"),
        flaw=f"{SLIP}: {slip}" if slip else None if written else _UNDATED.format(kind),
    )


def _decoded(data: bytes) -> str:
    if len(data) > MAX_BYTES:
        raise InputError(f"it is over the limit of {MAX_BYTES >> 20} MiB")
    if data.startswith(b"---\n"):  # as written here, whatever control characters follow
        with suppress(UnicodeDecodeError):
            return data.decode()
    if is_binary(data):
        raise InputError("it is not text")
    return decode(data)


def _free_marker(record: Record) -> str:
    taken = {m for t in record.turns for m in re.findall(r"(?<![^\r\n])## \d*@", t.text)}
    return next(m for n in count() if (m := f"## {n or ''}@") not in taken)


def _turns(text: str, start: int, marker: str, at: datetime, line_end: str) -> Iterator[Turn]:
    escaped = re.escape(marker)
    pattern = re.compile(rf"{escaped}(?<=[\r\n]{escaped})([^\r\n]*)(?:{line_end}|[\r\n]|\Z)")
    marks = list(pattern.finditer(text, start - 1))
    ends = [*(mark.start() for mark in marks), len(text)]
    line, counted = 1, 0
    for mark, end in zip([None, *marks], ends, strict=True):
        first = mark.end() if mark else start
        content = text[first:end].removesuffix(line_end).removesuffix(line_end)
        line, counted = line + count_line_ends(text, counted, first), first
        if mark:
            role, own_time = _role_and_time(mark[1].strip())
            yield Turn(role, content, own_time or at, first, line)
        elif content.strip():
            yield Turn(None, content, at, first, line)


def _with_replies_marked(turns: list[Turn]) -> tuple[Turn, ...]:
    lengths: dict[str, list[int]] = {}
    for turn in turns:
        lengths.setdefault((turn.role or "").lower(), []).append(len(turn.text))
    repliers = lengths.keys() & _REPLYING_ROLES
    if lengths and not repliers:
        means = {role: sum(each) / len(each) for role, each in lengths.items()}
        least = max(_REPLY_CHARS, _REPLY_RATIO * min(means.values()))
        repliers = {role for role, mean in means.items() if mean >= least} - _ASKING_ROLES
    return tuple(turn._replace(is_reply=(turn.role or "").lower() in repliers) for turn in turns)


def _role_and_time(label: str) -> tuple[str, datetime | None]:
    parts = _TURN_LABEL.fullmatch(label)
    assert parts
    role = parts[1]
    if role.startswith('"'):
        with suppress(ValueError):
            role = json.loads(role)
    return role, moment(parts[2]) if parts[2] else None


def _one(fields: Fields, name: str) -> str | None:
    if isinstance(value := fields.get(name), list):
        raise InputError(f'its "{name}" is a list')
    return value or None


def _many(fields: Fields, name: str) -> tuple[str, ...]:
    if not (value := fields.get(name)):
        return ()
    values = [each.strip() for each in value.split(",")] if isinstance(value, str) else value
    return tuple(filter(None, values))


def _generated(fields: Fields, turn_count: int) -> tuple[GeneratedEvent, ...]:
    events = []
    for line in _many(fields, "generated-events"):
        if (parts := _GENERATED.fullmatch(line)) and int(parts[2]) < turn_count:
            with suppress(ValueError):
                events.append(GeneratedEvent(date.fromisoformat(parts[1]), int(parts[2]), parts[3]))
    return tuple(events)
