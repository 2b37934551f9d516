"""The memories at one moment: which of them pass a filter, and their records on demand."""

import heapq
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime
from itertools import chain
from pathlib import Path

from greplore.backend import FileChangedError, View
from greplore.errors import InputError
from greplore.memory import mirror
from greplore.memory.events import events_in
from greplore.memory.record import Record
from greplore.memory.results import Event
from greplore.sources.store import Skip

# Fields hold each memory's own calendar day, and zones are up to 26 hours apart.
_ZONE_DAYS = 2
DAMAGED = "damaged"
_MAX_KEPT_BYTES = 64 << 20
_RECORD_OVERHEAD_BYTES = 1000


@dataclass(frozen=True, slots=True, kw_only=True)
class Filters:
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


class Reader:
    """Keeps the records it has parsed for as long as their files stay the same."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = threading.Lock()
        self._kept: dict[str, tuple[str, Record]] = {}
        self._size = 0

    def read(self, path: str, stamp: str, size: int) -> Record:
        if (kept := self._kept.get(path)) and kept[0] == stamp:
            return kept[1]
        record = mirror.read_record(self.folder, path)
        with self._lock:
            if self._size > _MAX_KEPT_BYTES:
                self._kept, self._size = {}, 0
            self._kept[path] = stamp, record
            self._size += size + _RECORD_OVERHEAD_BYTES
        return record


class Snapshot:
    """Files go by their paths."""

    def __init__(self, view: View, reader: Reader, *, events: bool) -> None:
        self._uses_events = events
        self.everything = view
        self._reader = reader

    def record(self, path: str) -> Record:
        entry = self.everything.document(path).entry
        try:
            return self._reader.read(path, entry.stamp, entry.size)
        except (OSError, InputError):
            raise FileChangedError(path) from None

    def events(self, record: Record, turn: int) -> list[Event]:
        return events_in(record, turn) if self._uses_events else []

    def searched_text(self, record: Record, turn: int) -> str:
        """Who spoke, and what a model wrote of a turn, lead to that turn."""
        generated = [g.text for g in record.generated if g.turn == turn and self._uses_events]
        said = record.turns[turn]
        return "\n".join(filter(None, [said.speaker, said.text, *generated]))

    def select(self, filters: Filters, *, by_events: bool = False) -> View:
        """Times are only roughly applied: check each with `filters.admits`."""
        view = self.everything.with_field(mirror.KIND, filters.kinds or self._values(mirror.KIND))
        wanted = [(mirror.AUTHOR, filters.author), (mirror.SCOPE, filters.scope)]
        for name, value in [*wanted, *((mirror.TAG, tag) for tag in filters.tags)]:
            if value is not None:
                view = view.with_field(name, [value])
        if not filters.history:
            view = view.without(self.superseded)
        if not filters.has_dates:
            return view
        paths = self.said_in(*filters.days)
        return view.within(paths | self.with_events_in(*filters.days) if by_events else paths)

    def said_in(self, first: date, last: date, slack: int = _ZONE_DAYS) -> set[str]:
        low, high = first.toordinal() - slack, last.toordinal() + slack
        days = self._values(mirror.SAID).items()
        return {path for day, paths in days if low <= int(day) <= high for path in paths}

    def with_events_in(self, first: date, last: date) -> set[str]:
        low, high = first.toordinal(), last.toordinal()
        found: set[str] = set()
        for span, paths in self._values(mirror.EVENT).items():
            start, end = map(int, span.split())
            found.update(paths if start <= high and end >= low else ())
        return found

    @property
    def kinds(self) -> dict[str, str]:
        """Each file's kind."""

        def gather() -> dict[str, str]:
            return {p: kind for kind, paths in self._values(mirror.KIND).items() for p in paths}

        return self.everything.remembered("kinds", gather)

    @property
    def superseded(self) -> frozenset[str]:
        def find() -> frozenset[str]:
            replaced = self._values(mirror.SUPERSEDES)
            return frozenset(self.everything.with_field(mirror.ID, replaced).paths)

        return self.everything.remembered("superseded", find)

    @property
    def days(self) -> dict[str, int]:
        """The ordinal of each file's own date."""
        return self.everything.remembered("days", lambda: self._first_days(mirror.DAY))

    @property
    def earliest_days(self) -> dict[str, int]:
        """The ordinal of the first day on which each file has a turn or an event."""
        names = mirror.SAID, mirror.EVENT
        return self.everything.remembered("earliest days", lambda: self._first_days(*names))

    @property
    def skipped(self) -> list[Skip]:
        def explain() -> list[Skip]:
            skips = [skip for skip in self.everything.skipped if skip.reason != "hidden"]
            for path in chain(*self._values(mirror.FLAWED).values()):
                try:
                    reason = mirror.read_record(self._reader.folder, path).flaw
                except (OSError, InputError) as error:
                    reason = f"{DAMAGED}: {error}" if path.endswith(".md") else "not a memory"
                skips += [Skip(path, reason)] if reason else []
            return sorted(skips, key=lambda skip: skip.path)

        return list(self.everything.remembered("flaws", explain))

    @property
    def warnings(self) -> list[str]:
        warnings = list(self.everything.warnings)
        if damaged := [skip for skip in self.skipped if skip.reason.startswith(DAMAGED)]:
            more = f" and {len(damaged) - 1} more" if len(damaged) > 1 else ""
            reason = damaged[0].reason.rstrip(".")
            warnings.append(f'"{damaged[0].path}"{more}: {reason}. Mend or delete the file.')
        return warnings

    def newest_first(self, paths: Iterable[str]) -> Iterator[Record]:
        """Reads only a few days ahead of what is taken."""
        days = self.days
        waiting: list[tuple[float, str, Record]] = []
        for path in sorted(paths, key=days.__getitem__, reverse=True):
            latest = (days[path] + _ZONE_DAYS - date(1970, 1, 1).toordinal()) * 86_400
            while waiting and -waiting[0][0] > latest:
                yield heapq.heappop(waiting)[2]
            record = self.record(path)
            heapq.heappush(waiting, (-record.at.timestamp(), path, record))
        yield from (each[2] for each in sorted(waiting))

    def _values(self, name: str) -> dict[str, list[str]]:
        return self.everything.with_roles("source", "companion", "persona").field_values(name)

    def _first_days(self, *names: str) -> dict[str, int]:
        found = [(int(v.split()[0]), paths) for n in names for v, paths in self._values(n).items()]
        return {path: day for day, paths in sorted(found, reverse=True) for path in paths}
