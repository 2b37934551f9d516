"""Keep one store's segments in step with its files, redoing only what changed."""

import math
import os
import sys
import threading
import time
import weakref
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from itertools import compress
from typing import NamedTuple

from greplore.arrays import IS_COMPILED
from greplore.backend import Progress
from greplore.backend.traits import TOO_LARGE
from greplore.deadline import Deadline
from greplore.formats import Extracted, ReadOptions, Unreadable, registry_state
from greplore.index.cache import CacheFolder
from greplore.index.checksums import DamagedError
from greplore.index.document import FileLayout, IndexedDocument
from greplore.index.holdings import Extents, Holdings, HoldingsFinder
from greplore.index.merging import segments_to_merge
from greplore.index.segment import NOT_STORED, Segment
from greplore.sources.store import NOT_READ_YET, Entry, Listing, Skip, Store

# Past this it is quicker to wait for another process's reading than to repeat it,
_SHARED_BUILD_BYTES = 16_000_000
# unless that process seems to have stopped.
_PATIENCE_SECONDS = 60
_RETRY_SECONDS = 2
# A query with less time than this leaves merging to a later one.
_MERGE_SECONDS = 5
# Uncompiled, reading this much takes several seconds.
_SLOW_BYTES = 2_000_000


class StoreSnapshot(NamedTuple):
    """A store's files at one moment."""

    store: Store
    listing: Listing
    holdings: Holdings
    skipped: list[Skip]


class Indexer:
    """Threads may share one, and any number of processes may share its cache folder."""

    def __init__(self, store: Store, *, cache: bool, options: ReadOptions) -> None:
        self.store = store
        self._use_cache = cache
        self._options = options
        self._lock = threading.Lock()
        self._key: str | None = None
        self._folder: CacheFolder | None = None
        self._segments: list[Segment] = []
        self._versions: dict[str, tuple[int, ...]] = {}
        self.last_scan: Listing | None = None  # may be ahead of what has been read
        self._snapshot: StoreSnapshot | None = None
        self._finder = HoldingsFinder(options)
        self._extractors: object = None
        self._retry_at = math.inf
        _INDEXERS.add(self)

    def refresh(
        self, deadline: Deadline, progress: Progress | None, distrust: Collection[str] = ()
    ) -> StoreSnapshot:
        """`distrust` names files that turned out to differ from what was read."""
        if not deadline.acquire(self._lock):
            warning = "The time-out passed while another query was reading the files. Try again."
            return StoreSnapshot(self.store, Listing({}, (), [warning]), Holdings({}, {}, {}), [])
        try:
            listing = self.last_scan = self.store.scan(thorough=bool(distrust))
            if self.store.key != self._key:
                self._key = key = self.store.key
                is_cached = key and self._use_cache
                self._folder = CacheFolder(f"{key}{self._options.cache_key}") if is_cached else None
                self._snapshot = None
            if any(segment.buffer.is_damaged for segment in self._segments):
                self._discard_damaged()
            versions = self._folder.versions() if self._folder else {}
            extractors, snapshot = registry_state(), self._snapshot
            is_same = snapshot and snapshot.listing is listing and versions == self._versions
            is_same = is_same and extractors == self._extractors and not distrust
            if snapshot and is_same and time.monotonic() < self._retry_at:
                return snapshot
            if not snapshot or extractors != self._extractors:
                self._finder = HoldingsFinder(self._options)
            self._snapshot = None
            self._snapshot = self._update(listing, deadline, progress, distrust)
            self._extractors = extractors
            return self._snapshot
        finally:
            self._lock.release()

    def after_fork(self) -> None:
        """In a forked child, a thread that was reading is gone, and its lock still held."""
        if self._lock.locked():
            self._lock = threading.Lock()
            self._snapshot = None

    def _update(
        self,
        listing: Listing,
        deadline: Deadline,
        progress: Progress | None,
        distrust: Collection[str],
    ) -> StoreSnapshot:
        entries = listing.entries
        self._open_cached()
        holdings = self._finder.find(entries, self._segments, distrust)
        wanted, missing = self._finder.stamps, holdings.missing
        failures: dict[str, str] = {}
        with ExitStack() as stack:
            if sum(entries[path].size for path in missing) > _SHARED_BUILD_BYTES:
                stack.enter_context(self._turn(deadline))
                self._open_cached()
                holdings = self._finder.find(entries, self._segments, distrust)
                missing = holdings.missing
            needed = _with_reusable(holdings.live, self._segments, missing)
            has_time = deadline.remaining > _MERGE_SECONDS
            merged = segments_to_merge(needed) if has_time else []
            stored = {}
            for segment in merged:
                for extent in compress(range(len(segment.paths)), holdings.live[segment]):
                    path = segment.paths[extent]
                    missing[path] = wanted[path]
                    extents = holdings.chains.get(path, [(segment, extent)])
                    if extent in segment.refusals or segment.text_of(extent)[3] != NOT_STORED:
                        stored[path] = partial(_stored_content, self.store, entries[path], extents)
            if missing:
                kept = [segment for segment in self._segments if segment not in merged]
                new = self._read(missing, entries, stored, kept, deadline, progress, failures)
                # Merged segments stay until their files are safe elsewhere.
                self._segments = [*merged, *kept, *new]
                holdings = self._finder.find(entries, self._segments)
                missing = holdings.missing
                if self._folder:
                    self._folder.tidy()
        self._discard_outdated(holdings, missing)

        too_large = entries.keys() - wanted if len(wanted) < len(entries) else ()
        skipped = [*listing.skipped, *(Skip(path, TOO_LARGE) for path in too_large)]
        skipped += [Skip(path, failures.get(path, NOT_READ_YET)) for path in missing]
        wait = _RETRY_SECONDS if len(failures) >= len(missing) else 0
        self._retry_at = time.monotonic() + wait if missing else math.inf
        for segment, is_live in holdings.live.items():
            for extent, reason in (*segment.omissions.items(), *segment.refusals.items()):
                if is_live[extent]:
                    skipped.append(Skip(segment.paths[extent], reason))
                    is_live[extent] = extent not in segment.refusals
        return StoreSnapshot(self.store, listing, holdings, skipped)

    def _open_cached(self) -> None:
        """Take up other processes' segments, and let go of any that were touched or removed."""
        versions = self._folder.versions() if self._folder else {}
        opened = {s.name: s for s in self._segments if s.name in versions}
        on_disk = []
        for name in sorted(versions):
            if name in opened and self._versions.get(name) == versions[name]:
                on_disk.append(opened[name])
            elif self._folder and (segment := self._folder.open(name)):
                on_disk.append(segment)
        self._segments = on_disk + [each for each in self._segments if each.name is None]
        self._versions = versions
        if self._folder and on_disk:
            self._folder.mark_used()

    def _read(
        self,
        stamps: dict[str, str],
        entries: Mapping[str, Entry],
        stored: Mapping[str, Callable[[], Extracted | Unreadable]],
        kept: Sequence[Segment],
        deadline: Deadline,
        progress: Progress | None,
        failures: dict[str, str],
    ) -> list[Segment]:
        from greplore.index.build import Build

        if not IS_COMPILED and sum(entries[path].size for path in stamps) > _SLOW_BYTES:
            _warn_of_slowness()
        folder = self._folder if self._folder and self._folder.create() else None
        known = {
            digest: (segment, extent)
            for segment in kept
            for extent, digest in segment.digests.items()
        }
        # Files that were never read go first, or one that keeps changing would keep them waiting.
        seen = {
            path
            for segment in (kept if len(stamps) > 1 else ())
            for path in filter(stamps.__contains__, compress(segment.paths, segment.stamps))
        }
        order = {p: stamps[p] for p in sorted(stamps, key=lambda path: (path in seen, path))}
        build = Build(self.store, folder, self._options, order, stored, known)
        build.run(entries, deadline, progress or (lambda *_: None))
        new = build.segments
        failures |= build.failures
        if folder:
            names = {segment.name for segment in new}
            self._versions |= {n: v for n, v in folder.versions().items() if n in names}
        return new

    def _discard_outdated(self, holdings: Holdings, missing: Collection[str]) -> None:
        """A file that is not read yet keeps what it has, which the next try may build on."""
        self._discard(
            [
                segment
                for segment in self._segments
                if segment not in holdings.live
                and not any(path in missing for path in segment.paths)
            ]
        )

    def _discard_damaged(self) -> None:
        """Where one segment is damaged, others may be too."""
        for segment in self._segments:
            with suppress(DamagedError):
                segment.buffer.check_all()
        self._discard([segment for segment in self._segments if segment.buffer.is_damaged])
        self._snapshot = None

    def _discard(self, segments: list[Segment]) -> None:
        self._segments = [segment for segment in self._segments if segment not in segments]
        for segment in segments:
            if segment.name and self._folder and self._folder.remove(segment.name):
                self._versions.pop(segment.name, None)

    @contextmanager
    def _turn(self, deadline: Deadline) -> Iterator[None]:
        """Wait for any other process's large reading. The lock only saves work."""
        from filelock import FileLock, Timeout

        with ExitStack() as stack:
            if self._folder and self._folder.create():
                lock = FileLock(self._folder.path / "lock", mode=0o600)
                end = time.monotonic() + _PATIENCE_SECONDS
                with suppress(OSError, NotImplementedError):
                    while not lock.is_locked and deadline.remaining and time.monotonic() < end:
                        with suppress(Timeout):
                            stack.enter_context(lock.acquire(min(deadline.remaining, 0.1)))
            yield


_INDEXERS: "weakref.WeakSet[Indexer]" = weakref.WeakSet()


def _after_fork() -> None:
    for indexer in _INDEXERS:
        indexer.after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


@cache
def _warn_of_slowness() -> None:
    """Once in a process."""
    print(
        "greplore: reading is slow, because greplore was installed without its compiled core. "
        "Install a C compiler, and then install greplore again.",
        file=sys.stderr,
    )


def _with_reusable(
    live: Mapping[Segment, bytearray], segments: Sequence[Segment], changed: Collection[str]
) -> dict[Segment, bytearray]:
    """`live`, and the extents that the changed files last had. One that has grown keeps them."""
    latest: dict[str, list[int]] = {}
    for segment in segments:
        for path in latest.keys() & compress(segment.paths, segment.stamps) if latest else ():
            del latest[path]
        latest |= {segment.paths[extent]: chain for extent, chain in segment.chains.items()}
    reusable = {digest for path, chain in latest.items() if path in changed for digest in chain}
    needed = {segment: is_live.copy() for segment, is_live in live.items()}
    for segment, is_needed in needed.items():
        for extent, digest in segment.digests.items():
            is_needed[extent] |= digest in reusable
    return needed


def _stored_content(store: Store, entry: Entry, extents: Extents) -> Extracted | Unreadable:
    segment, last = extents[-1]
    if reason := segment.refusals.get(last):
        return Unreadable(reason)
    document = IndexedDocument(segment.paths[last], entry, store, FileLayout(extents))
    details = document.details
    parts = [(offset, fields) for offset, fields in details.get("parts", ())]
    return Extracted(
        document.body.text(),
        document.page_starts,
        document.indexed_headings(),
        document.markup.text() if document.markup else None,
        segment.omissions.get(last),
        parts=parts or [(0, document.fields)],
        ocr=details.get("ocr", ()),
        guessed_encoding=details.get("guessed_encoding"),
    )
