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
    names = ("id", "kind", "at", "author", "scope", "tags", "supersedes", "source", "path", "text")
    return {name: as_json(getattr(record, name)) for name in names}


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
    explanation: dict[str, float] | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Recalled(SearchResult):
    passages: list[MemoryPassage] = field(default_factory=list)  # type: ignore[assignment]

    def to_dict(self) -> dict[str, Any]:
        return dict(as_json(asdict(self)))


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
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
    events: list[Event]
    truncated: bool
    skipped: list[Skip]

    def to_dict(self) -> dict[str, Any]:
        return dict(as_json(asdict(self)))


@dataclass(frozen=True, slots=True)
class Records:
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
    ids: list[str]
    skipped: list[Skip]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)
