"""The memories at one moment: which of them pass a filter, and their records on demand."""

import heapq
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

import numpy as np

from greplore.backend import FileChangedError, View
from greplore.errors import InputError
from greplore.memory import mirror
from greplore.memory.events import events_in
from greplore.memory.mirror import label
from greplore.memory.record import Record
from greplore.memory.results import Event
from greplore.search.index import Occurrences, ViewIndex
from greplore.sources.store import Skip
from greplore.text.chars import Array

# Labels hold each memory's own calendar day, and zones are up to 26 hours apart.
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


class WordIndex(ViewIndex):
    def names(self, terms: Sequence[str]) -> Occurrences:
        """A file's name is an id, which says nothing of its subject."""
        return Occurrences()


class Snapshot:
    """Files go by their numbers in the catalog."""

    def __init__(self, view: View, reader: Reader, *, events: bool) -> None:
        self._uses_events = events
        self.everything = view
        self._reader = reader
        self._index = ViewIndex(view)

    def record(self, number: int) -> Record:
        catalog = self.everything.catalog
        entry = catalog.entry(number)
        try:
            return self._reader.read(catalog.paths[number], entry.stamp, entry.size)
        except (OSError, InputError):
            raise FileChangedError(catalog.paths[number]) from None

    def events(self, record: Record, turn: int) -> list[Event]:
        return events_in(record, turn) if self._uses_events else []

    def searched_text(self, record: Record, turn: int) -> str:
        """Who spoke, and what a model wrote of a turn, lead to that turn."""
        generated = [g.text for g in record.generated if g.turn == turn and self._uses_events]
        said = record.turns[turn]
        return "\n".join(filter(None, [said.speaker, said.text, *generated]))

    def having(self, labels: Iterable[str]) -> Array:
        """A mask of the files that have any of these labels."""
        return self.everything.catalog.mask(self._files_with(list(labels)))

    def select(self, filters: Filters, *, by_events: bool = False) -> View:
        """Times are only roughly applied: check each with `filters.admits`."""

        def narrow() -> View:
            mask = self.having(self._index.words_starting(mirror.KIND))
            if filters.kinds:
                mask &= self.having(label(mirror.KIND, kind) for kind in filters.kinds)
            wanted = [(mirror.AUTHOR, filters.author), (mirror.SCOPE, filters.scope)]
            for prefix, value in [*wanted, *((mirror.TAG, tag) for tag in filters.tags)]:
                if value is not None:
                    mask &= self.having([label(prefix, value)])
            if not filters.history:
                mask &= ~self.superseded
            return View(self.everything.catalog, mask, self.everything.skipped)

        key = (filters.kinds, filters.tags, filters.author, filters.scope, filters.history)
        view = self.everything.remembered(("memories", key), narrow)
        if not filters.has_dates:
            return view
        mask = self.said_in(*filters.days)
        if by_events:
            mask |= self.with_events_in(*filters.days)
        return View(view.catalog, view.mask & mask, view.skipped)

    def said_in(self, first: date, last: date, slack: int = _ZONE_DAYS) -> Array:
        low, high = first.toordinal() - slack, last.toordinal() + slack
        labels = self._numbered(mirror.SAID)
        return self.having(each for each, day in labels if low <= day <= high)

    def with_events_in(self, first: date, last: date) -> Array:
        spans = ((each, *divmod(days, 10**7)) for each, days in self._numbered(mirror.EVENT))
        low, high = first.toordinal(), last.toordinal()
        return self.having(each for each, start, end in spans if start <= high and end >= low)

    def of_kind(self, kind: str) -> Array:
        labels = [label(mirror.KIND, kind)]
        return self.everything.remembered(("kind", kind), lambda: self.having(labels))

    @property
    def superseded(self) -> Array:
        def find() -> Array:
            claims = self._index.words_starting(mirror.SUPERSEDES)
            # A claim may be left over from a file that is gone.
            live = (claim for claim in claims if self._index.words([claim]).count)
            return self.having(mirror.ID + each.removeprefix(mirror.SUPERSEDES) for each in live)

        return self.everything.remembered("superseded", find)

    @property
    def days(self) -> Array:
        """The ordinal of each file's own date."""

        def gather() -> Array:
            days = np.zeros(len(self.everything.mask), np.int64)
            for each, number in (*self._numbered(mirror.MONTH), *self._numbered(mirror.DAY)):
                days[self._files_with([each])] += number
            return days

        return self.everything.remembered("days", gather)

    @property
    def earliest_days(self) -> Array:
        """The ordinal of the first day on which each file has a turn or an event."""

        def gather() -> Array:
            days = self.days.copy()
            starts = [(each, span // 10**7) for each, span in self._numbered(mirror.EVENT)]
            for each, day in (*self._numbered(mirror.SAID), *starts):
                np.minimum.at(days, self._files_with([each]), day)
            return days

        return self.everything.remembered("earliest days", gather)

    @property
    def skipped(self) -> list[Skip]:
        def explain() -> list[Skip]:
            skips = [skip for skip in self.everything.skipped if skip.reason != "hidden"]
            for number in self._files_with([mirror.FLAWED]).tolist():
                path = self.everything.catalog.paths[number]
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

    def newest_first(self, mask: Array) -> Iterator[tuple[int, Record]]:
        """Reads only a few days ahead of what is taken."""
        numbers = mask.nonzero()[0]
        numbers = numbers[np.argsort(-self.days[numbers], kind="stable")]
        waiting: list[tuple[float, str, int, Record]] = []
        for number, day in zip(numbers.tolist(), self.days[numbers].tolist(), strict=True):
            latest = (day + _ZONE_DAYS - date(1970, 1, 1).toordinal()) * 86_400
            while waiting and -waiting[0][0] > latest:
                yield heapq.heappop(waiting)[2:]
            record = self.record(number)
            heapq.heappush(waiting, (-record.at.timestamp(), record.path, number, record))
        yield from (each[2:] for each in sorted(waiting))

    def _files_with(self, labels: Sequence[str]) -> Array:
        blocks = self._index.words(labels).blocks
        numbers: Array = self.everything.catalog.block_files.take(blocks)
        return numbers

    def _numbered(self, prefix: str) -> list[tuple[str, int]]:
        def gather() -> list[tuple[str, int]]:
            labels = ((each, each[len(prefix) :]) for each in self._index.words_starting(prefix))
            return [(each, int(n)) for each, n in labels if n.isdecimal() and len(n) <= 14]

        return self.everything.remembered(("labels", prefix), gather)
