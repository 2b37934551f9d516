"""The memories at one moment: which of them pass a filter, and their records on demand."""

import heapq
import threading
from collections.abc import Container, Iterator
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from itertools import chain
from pathlib import Path

from greplore.backend import FileChangedError, View
from greplore.errors import InputError
from greplore.memory import indexing
from greplore.memory.events import events_in
from greplore.memory.record import SLIP, Record, file_name
from greplore.memory.results import Event
from greplore.sources.store import Skip

# Fields hold each memory's own calendar day, and zones are up to 26 hours apart.
ZONE_DAYS = 2
_EPOCH_DAY = date(1970, 1, 1).toordinal()
DAMAGED = "damaged"
_MAX_KEPT_BYTES = 64 << 20
_RECORD_OVERHEAD_BYTES = 1000


@dataclass(frozen=True, slots=True, kw_only=True)
class MemoryFilters:
    """Which memories a reading may see."""

    kinds: tuple[str, ...] = ()  # any of them
    tags: tuple[str, ...] = ()  # all of them
    author: str | None = None
    scope: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    history: bool = False

    def admits(self, at: datetime) -> bool:
        return (self.since or at) <= at <= (self.until or at)

    @property
    def has_dates(self) -> bool:
        return bool(self.since or self.until)

    @property
    def days(self) -> tuple[date, date]:
        return (self.since or datetime.min).date(), (self.until or datetime.max).date()


class RecordCache:
    """Keeps the records it has parsed for as long as their files stay the same."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = threading.Lock()
        self._kept: dict[str, tuple[str, Record]] = {}
        self._size = 0

    def read(self, path: str, stamp: str, size: int) -> Record:
        if (kept := self._kept.get(path)) and kept[0] == stamp:
            return kept[1]
        record = indexing.read_record(self.folder, path)
        with self._lock:
            if self._size > _MAX_KEPT_BYTES:
                self._kept, self._size = {}, 0
            self._kept[path] = stamp, record
            self._size += size + _RECORD_OVERHEAD_BYTES
        return record


class Snapshot:
    """A memory folder at one moment. Memories are named by their files' paths."""

    def __init__(self, view: View, records: RecordCache, *, events: bool) -> None:
        self._uses_events = events
        self.everything = view
        self._records = records
        self.document = cache(view.document)

    @property
    def memories(self) -> View:
        """Without the glossary, the kinds and damaged files."""
        return self.everything.with_field(indexing.NO_MEMORY, ["yes"], negated=True)

    def record(self, path: str) -> Record:
        entry = self.document(path).entry
        try:
            return self._records.read(path, entry.stamp, entry.size)
        except (OSError, InputError):
            raise FileChangedError(path) from None

    def events(self, record: Record, turn: int) -> list[Event]:
        return events_in(record, turn) if self._uses_events else []

    def searched_text(self, record: Record, turn: int) -> str:
        """Who spoke, and what a model wrote of a turn, lead to that turn."""
        generated = [g.text for g in record.generated if g.turn == turn and self._uses_events]
        said = record.turns[turn]
        return "\n".join(filter(None, [said.speaker, said.text, *generated]))

    def select(self, filters: MemoryFilters, *, by_events: bool = False) -> View:
        """Times are only roughly applied: check each with `filters.admits`."""
        view = self.memories
        if filters.kinds:
            view = view.with_field(indexing.KIND, filters.kinds)
        wanted = [(indexing.AUTHOR, filters.author), (indexing.SCOPE, filters.scope)]
        for name, value in [*wanted, *((indexing.TAG, tag) for tag in filters.tags)]:
            if value is not None:
                view = view.with_field(name, [value])
        if not filters.history:
            view = view.without(self.superseded)
        if not filters.has_dates:
            return view
        paths = self.said_in(*filters.days)
        return view.within(paths | self.with_events_in(*filters.days) if by_events else paths)

    def said_in(self, first: date, last: date, slack: int = ZONE_DAYS) -> set[str]:
        low, high = first.toordinal() - slack, last.toordinal() + slack
        days = chain(*(self._values(n).items() for n in (indexing.DAY_AND_KIND, indexing.SAID)))
        return {path for day, paths in days if low <= _day_of(day) <= high for path in paths}

    def with_events_in(self, first: date, last: date) -> set[str]:
        low, high = first.toordinal(), last.toordinal()
        found: set[str] = set()
        for span, paths in self._values(indexing.EVENT).items():
            start, end = map(int, span.split())
            found.update(paths if start <= high and end >= low else ())
        return found

    def day_and_kind(self, path: str) -> tuple[int, str]:
        """A memory's own day, as an ordinal, and its kind, without reading its file."""
        value = self.document(path).fields[indexing.DAY_AND_KIND]
        day, _, kind = str(value).partition(" ")
        return int(day), kind

    def of_kind(self, kind: str) -> frozenset[str]:
        view = self.everything
        return view.remembered(
            ("kind", kind), lambda: frozenset(view.files_with(indexing.KIND, [kind]))
        )

    @property
    def kind_names(self) -> set[str]:
        return {kind for _, kind, _ in self._by_day}

    @property
    def superseded(self) -> frozenset[str]:
        def find() -> frozenset[str]:
            if not (replaced := self._values(indexing.SUPERSEDES)):
                return frozenset()
            renamed = self._values(indexing.ID)
            paths = set(map(file_name, replaced)).difference(*renamed.values())
            return frozenset(paths.union(*(renamed.get(each, ()) for each in replaced)))

        return self.everything.remembered("superseded", find)

    @property
    def earliest_days(self) -> dict[str, int]:
        """The ordinal of the first day on which each file has a turn or an event."""

        def gather() -> dict[str, int]:
            names = indexing.DAY_AND_KIND, indexing.SAID, indexing.EVENT
            found = [(_day_of(v), paths) for n in names for v, paths in self._values(n).items()]
            return {path: day for day, paths in sorted(found, reverse=True) for path in paths}

        return self.everything.remembered("earliest days", gather)

    @property
    def skipped(self) -> list[Skip]:
        def explain() -> list[Skip]:
            skips = [skip for skip in self.everything.skipped if skip.reason != "hidden"]
            for path in chain(*self._values(indexing.FLAWED).values()):
                try:
                    reason = indexing.read_record(self._records.folder, path).flaw
                except (OSError, InputError) as error:
                    reason = f"{DAMAGED}: {error}" if path.endswith(".md") else "not a memory"
                skips += [Skip(path, reason)] if reason else []
            return sorted(skips, key=lambda skip: skip.path)

        return list(self.everything.remembered("flaws", explain))

    @property
    def warnings(self) -> list[str]:
        warnings = list(self.everything.warnings)
        if damaged := [skip for skip in self.skipped if skip.reason.startswith((DAMAGED, SLIP))]:
            more = f" and {len(damaged) - 1} more" if len(damaged) > 1 else ""
            reason = damaged[0].reason.rstrip(".")
            warnings.append(f'"{damaged[0].path}"{more}: {reason}. Mend or delete the file.')
        return warnings

    def newest_first(
        self, among: Container[str], kinds: Container[str] | None = None
    ) -> Iterator[Record]:
        """Reads only a few days ahead of what is taken."""
        waiting: list[tuple[float, str, Record]] = []
        for day, kind, paths in self._by_day:
            latest = (day + ZONE_DAYS - _EPOCH_DAY) * 86_400
            while waiting and -waiting[0][0] > latest:
                yield heapq.heappop(waiting)[2]
            for path in paths if kinds is None or kind in kinds else ():
                if path in among:
                    record = self.record(path)
                    heapq.heappush(waiting, (-record.at.timestamp(), path, record))
        yield from (each[2] for each in sorted(waiting))

    @property
    def _by_day(self) -> list[tuple[int, str, list[str]]]:
        """The files of each day and kind, the latest day first."""

        def gather() -> list[tuple[int, str, list[str]]]:
            values = self._values(indexing.DAY_AND_KIND).items()
            groups = ((_day_of(value), value.partition(" ")[2], paths) for value, paths in values)
            return sorted(groups, reverse=True)

        return self.everything.remembered("by day", gather)

    def _values(self, name: str) -> dict[str, list[str]]:
        return self.everything.field_values(name)


def _day_of(value: str) -> int:
    return int(value.partition(" ")[0])
