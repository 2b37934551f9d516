"""What a memory's methods return."""

from dataclasses import asdict, dataclass, field
from datetime import date, datetime
from typing import Any, Literal

from greplore.memory.record import Record
from greplore.search.result import Passage, SearchResult, cite
from greplore.sources.store import Skip


def as_json(value: Any) -> Any:
    """Dates become ISO 8601 text."""
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    return value.isoformat() if isinstance(value, date) else value


def record_as_dict(record: Record) -> dict[str, Any]:
    names = ("id", "kind", "at", "author", "scope", "tags", "supersedes", "pinned", "source")
    return {name: as_json(getattr(record, name)) for name in (*names, "path", "text")}


@dataclass(frozen=True, slots=True, kw_only=True)
class MemoryPassage(Passage):
    """A note, or one turn of a conversation."""

    memory_id: str
    kind: str
    at: datetime
    role: str | None = None
    turn: int | None = None  # from 0
    author: str | None = None
    scope: str | None = None
    tags: tuple[str, ...] = ()
    events: list[str] = field(default_factory=list)
    partial: bool = False
    superseded: bool = False
    newer: str | None = None  # the id of a later note on the same subject
    older: tuple[str, ...] = ()  # the ids of earlier ones in the same result


@dataclass(frozen=True, slots=True, kw_only=True)
class Recalled(SearchResult):
    """A search result whose passages are notes and turns."""

    passages: list[MemoryPassage] = field(default_factory=list)  # type: ignore[assignment]

    def to_dict(self) -> dict[str, Any]:
        return dict(as_json(asdict(self)))


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    """Something that a memory places on the days from `start` to `end`."""

    start: date
    end: date
    text: str  # a sentence of the memory, unless it is generated
    expression: str | None  # the words that name the date
    source: Literal["mentioned", "recorded", "generated"]
    memory_id: str
    kind: str
    role: str | None
    at: datetime  # when it was said
    path: str
    line: int

    @property
    def citation(self) -> str:
        return cite(self.path, self.line, self.line)

    @property
    def days(self) -> str:
        return f"{self.start}..{self.end}" if self.end != self.start else str(self.start)

    @property
    def label(self) -> str:
        """What a passage lists, and a regex can find."""
        about = self.expression or f"{self.source}: {self.text}"
        return f"{self.days} ({' '.join(about.split())})"


@dataclass(frozen=True, slots=True)
class Timeline:
    """One page of events, oldest first."""

    events: list[Event]
    truncated: bool
    skipped: list[Skip]

    def to_dict(self) -> dict[str, Any]:
        return dict(as_json(asdict(self)))


@dataclass(frozen=True, slots=True)
class Records:
    """One page of memories, newest first. `total` counts all that pass the filters."""

    memories: list[Record]
    total: int
    truncated: bool
    skipped: list[Skip]

    def to_dict(self) -> dict[str, Any]:
        skipped = [asdict(skip) for skip in self.skipped]
        rest = {"total": self.total, "truncated": self.truncated, "skipped": skipped}
        return {"memories": [record_as_dict(each) for each in self.memories], **rest}


@dataclass(frozen=True, slots=True)
class Imported:
    """What an import stored, what it left out, and what it had to join, guess or mask."""

    ids: list[str]
    skipped: list[Skip]
    notices: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, slots=True)
class Remembered:
    """A stored note's id, whether it was known already, and the notes that it may replace."""

    id: str
    is_repeat: bool
    similar: list[Record]

    def to_dict(self) -> dict[str, Any]:
        similar = [record_as_dict(each) for each in self.similar]
        return {"id": self.id, "is_repeat": self.is_repeat, "similar": similar}


@dataclass(frozen=True, slots=True)
class Brief:
    """What an agent should know before it starts. `text` shows the memories in `ids`."""

    text: str
    ids: list[str]
    truncated: bool
    warnings: list[str]

    def __str__(self) -> str:
        return self.text

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, slots=True)
class NotePair:
    """Two notes of which one may be needless. `applied` means that `newer` now supersedes."""

    relation: Literal["repeat", "rewording", "contradiction"]
    older: Record
    newer: Record
    applied: bool = False

    def to_dict(self) -> dict[str, Any]:
        notes = {"older": record_as_dict(self.older), "newer": record_as_dict(self.newer)}
        return {"relation": self.relation, **notes, "applied": self.applied}
