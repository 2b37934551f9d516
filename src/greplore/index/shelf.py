"""Keep one store's segments in step with its files, redoing only what changed."""

import math
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import NamedTuple

from greplore.deadline import Deadline
from greplore.formats import Extracted, ReadOptions, Unreadable, registry_state
from greplore.index.cache import CacheFolder
from greplore.index.document import Document
from greplore.index.ledger import Ledger, stamps_of
from greplore.index.pack import Pack
from greplore.index.segment import Segment
from greplore.sources.store import MAX_FILE_BYTES, NOT_READ_YET, Entry, Listing, Skip, Store

Progress = Callable[[int, int], None]

# A segment is rebuilt once this share of its text is outdated,
_MAX_DEAD_SHARE = 0.25
# and small ones are merged once this many are of about one size.
_MERGE_COUNT = 8
_MERGE_BELOW_BYTES = 8_000_000
# Past this it is quicker to wait for another process's reading than to repeat it,
_SHARED_BUILD_BYTES = 8_000_000
# unless that process seems to have stopped.
_PATIENCE_SECONDS = 60
_RETRY_SECONDS = 2
_TOO_LARGE = f"larger than the limit of {MAX_FILE_BYTES >> 30} GiB"
# A query with less time than this leaves worn segments to a later one.
_TIDY_SECONDS = 5


class Holdings(NamedTuple):
    """A store's files at one moment: in each segment, the numbers of those that are current."""

    store: Store
    entries: Mapping[str, Entry]
    current: Mapping[Segment, list[int]]
    skipped: list[Skip]
    warnings: list[str]


class Shelf:
    def __init__(self, store: Store, *, cache: bool, options: ReadOptions) -> None:
        self._options = options
        self.store = store
        self._use_cache = cache
        self._lock = threading.Lock()
        self._key: str | None = None
        self._folder: CacheFolder | None = None
        self._on_disk: dict[str, Segment] = {}
        self._versions: dict[str, tuple[int, ...]] = {}
        self._in_memory: list[Segment] = []
        self.last_scan: Listing | None = None  # may be ahead of what has been read
        self._listing: Listing | None = None
        self._extractors: object = None
        self._holdings: Holdings | None = None
        self._last: Ledger | None = None
        self._retry_at = math.inf

    def refresh(
        self, deadline: Deadline, progress: Progress | None, distrust: Collection[str] = ()
    ) -> Holdings:
        """`distrust` names files that turned out to differ from what was read."""
        if not self._lock.acquire(timeout=min(deadline.remaining, threading.TIMEOUT_MAX)):
            warning = "The time-out passed while another query was reading the files. Try again."
            return Holdings(self.store, {}, {}, [], [warning])
        try:
            listing = self.last_scan = self.store.scan(thorough=bool(distrust))
            if self.store.key != self._key:
                self._key = key = self.store.key
                self._folder = (
                    CacheFolder(key + self._options.cache_key) if key and self._use_cache else None
                )
                self._holdings = None
            versions = self._folder.versions() if self._folder else {}
            extractors = registry_state()
            if extractors != self._extractors:
                self._last = None
            is_same = listing is self._listing and versions == self._versions
            is_same = is_same and extractors == self._extractors and not distrust
            if not (is_same and self._holdings and time.monotonic() < self._retry_at):
                self._holdings = None
                self._holdings = self._update(listing, deadline, progress, distrust)
                self._listing, self._extractors = listing, extractors
            return self._holdings
        finally:
            self._lock.release()

    def _update(
        self,
        listing: Listing,
        deadline: Deadline,
        progress: Progress | None,
        distrust: Collection[str],
    ) -> Holdings:
        self._open_cached()
        last, self._last = self._last, None
        if last and not distrust and last.current.keys() == self._segments():
            wanted, current, missing = last.carried_over(listing.entries, self._options)
        else:
            wanted = stamps_of(listing.entries, self._options)
            current, missing = self._match(wanted, distrust)
        failures: dict[str, str] = {}
        unread = sum(listing.entries[path].size for path in missing)
        with ExitStack() as stack:
            if unread > _SHARED_BUILD_BYTES:
                stack.enter_context(self._turn(deadline))
                self._open_cached()
                current, missing = self._match(wanted, distrust)
            known = {}
            for segment in _worn(current) if deadline.remaining > _TIDY_SECONDS else ():
                for number in current.pop(segment):
                    path = segment.paths[number]
                    missing[path] = wanted[path]
                    document = Document(
                        path, listing.entries[path], None, segment, number, self.store
                    )
                    if number in segment.refusals or document.is_stored:
                        known[path] = partial(_stored_content, document)
            if missing:
                older = self._segments()
                failures = self._read(missing, listing, known, deadline, progress)
                added, missing = self._match(missing, (), older)
                current |= added
                if self._folder:
                    self._folder.tidy()
        self._discard_all_but(current)
        self._last = Ledger(listing.entries, wanted, current, missing)

        too_large = listing.entries.keys() - wanted if len(wanted) < len(listing.entries) else ()
        skipped = [*listing.skipped, *(Skip(path, _TOO_LARGE) for path in too_large)]
        skipped += [Skip(path, failures.get(path, NOT_READ_YET)) for path in missing]
        wait = _RETRY_SECONDS if len(failures) >= len(missing) else 0
        self._retry_at = time.monotonic() + wait if missing else math.inf
        readable = dict(current)
        for segment, numbers in current.items():
            if omissions := segment.omissions:
                skipped += [Skip(segment.paths[n], omissions[n]) for n in numbers if n in omissions]
            if refusals := segment.refusals:
                skipped += [Skip(segment.paths[n], refusals[n]) for n in numbers if n in refusals]
                readable[segment] = [number for number in numbers if number not in refusals]
        return Holdings(self.store, listing.entries, readable, skipped, list(listing.warnings))

    def _segments(self) -> set[Segment]:
        return {*self._on_disk.values(), *self._in_memory}

    def _open_cached(self) -> None:
        """Take up other processes' segments, and let go of any that were touched or removed."""
        versions = self._folder.versions() if self._folder else {}
        opened = {}
        for name, version in versions.items():
            if name in self._on_disk and self._versions.get(name) == version:
                opened[name] = self._on_disk[name]
            elif self._folder and (segment := self._folder.open(name)):
                opened[name] = segment
        self._on_disk, self._versions = opened, versions
        if self._folder and opened:
            self._folder.mark_used()

    def _match(
        self, wanted: dict[str, str], distrust: Collection[str], but: Collection[Segment] = ()
    ) -> tuple[dict[Segment, list[int]], dict[str, str]]:
        """Find each file in the newest segment that has it as it is now."""
        missing = {**wanted, **{path: "" for path in distrust if path in wanted}}
        current = {}
        on_disk = [self._on_disk[name] for name in sorted(self._on_disk)]
        for segment in (each for each in reversed(on_disk + self._in_memory) if each not in but):
            paths = segment.paths
            stamps = zip(map(missing.get, paths), segment.stamps, strict=True)
            if numbers := [number for number, (a, b) in enumerate(stamps) if a == b]:
                current[segment] = numbers
                for number in numbers:
                    del missing[paths[number]]
        return current, {path: wanted[path] for path in missing}

    def _read(
        self,
        stamps: dict[str, str],
        listing: Listing,
        known: Mapping[str, Callable[[], Extracted | Unreadable]],
        deadline: Deadline,
        progress: Progress | None,
    ) -> dict[str, str]:
        from greplore.index.build import Build

        failures: dict[str, str] = {}
        folder = self._folder if self._folder and self._folder.create() else None
        older = self._segments()
        is_lost = False
        build = Build(self.store, folder, deadline, self._options)
        for built in build.run(stamps, listing.entries, known, progress or (lambda *_: None)):
            failures |= built.failures
            for made in built.segments:
                if isinstance(made, bytes):
                    self._in_memory.append(Segment(Pack(made, verify=False)))
                elif folder and (segment := folder.open(made)):
                    self._on_disk[made] = segment
                else:
                    is_lost = True
        if folder:
            self._versions |= {n: v for n, v in folder.versions().items() if n in self._on_disk}
        if is_lost:  # another process cleared or replaced a segment the moment it was saved
            _, missing = self._match(stamps, (), older)
            for built in Build(self.store, None, deadline, self._options).run(
                missing, listing.entries, known, lambda *_: None
            ):
                packs = [made for made in built.segments if isinstance(made, bytes)]
                self._in_memory += [Segment(Pack(made, verify=False)) for made in packs]
        return failures

    def _discard_all_but(self, current: Mapping[Segment, list[int]]) -> None:
        self._in_memory = [segment for segment in self._in_memory if segment in current]
        for name in [name for name, segment in self._on_disk.items() if segment not in current]:
            del self._on_disk[name]
            if self._folder and self._folder.remove(name):
                self._versions.pop(name, None)

    @contextmanager
    def _turn(self, deadline: Deadline) -> Iterator[None]:
        """Wait for any other process's large reading. The lock only saves work."""
        from filelock import FileLock

        with ExitStack() as stack:
            if self._folder and self._folder.create():
                with suppress(OSError, NotImplementedError):  # a time-out is an OSError too
                    lock = FileLock(self._folder.path / "lock", mode=0o600)
                    stack.enter_context(lock.acquire(min(deadline.remaining, _PATIENCE_SECONDS)))
            yield


def _worn(current: Mapping[Segment, list[int]]) -> list[Segment]:
    """The segments whose files are due to be written anew."""
    worn = []
    tiers = defaultdict(list)
    for segment, numbers in current.items():
        weights = segment.sizes + 100  # so that empty files count too
        if weights[numbers].sum() < (1 - _MAX_DEAD_SHARE) * weights.sum():
            worn.append(segment)
        elif segment.size < _MERGE_BELOW_BYTES:
            tiers[int(math.log(segment.size, _MERGE_COUNT))].append(segment)
    return worn + [each for tier in tiers.values() if len(tier) >= _MERGE_COUNT for each in tier]


def _stored_content(document: Document) -> Extracted | Unreadable:
    if reason := document.segment.refusals.get(document.number):
        return Unreadable(reason)
    markup = document.markup.text() if document.markup else None
    omission = document.segment.omissions.get(document.number)
    text = document.body.text()
    return Extracted(text, document.page_starts, document.headings(), markup, omission)
