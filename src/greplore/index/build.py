"""Read files into new segments, on all cores when there is enough to read."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import NamedTuple

from greplore.deadline import Deadline
from greplore.disk import cannot_read, read_regular
from greplore.errors import GreploreError
from greplore.formats import (
    Extracted,
    ReadOptions,
    Unreadable,
    extract_all,
    extractor_signature,
    why_binary,
)
from greplore.index.cache import CacheFolder
from greplore.index.segment import BLOCK_BYTES
from greplore.index.writer import SegmentWriter
from greplore.sources.store import Entry, Store
from greplore.text.decode import HEAD_BYTES, is_binary

# Block numbers then fit in 16 bits, and a worker needs a few hundred megabytes at most.
_SEGMENT_BLOCKS = 1 << 16
_BATCH_BYTES = 36_000_000
# A file costs about as much as this much text, whatever its size.
_FILE_COST_BYTES = 800
# Below this, starting workers takes longer than they save.
_PARALLEL_FROM_BYTES = 8_000_000
# Several times what a worker takes for one batch.
_WORKER_SECONDS = 20
_FETCH_THREADS = 16

Content = str | bytes | Extracted | Unreadable  # a `str` is a place on this machine


class Job(NamedTuple):
    path: str
    stamp: str
    content: Content
    cost: int
    encoding: str | None


class Built(NamedTuple):
    segments: list[str | bytes]  # the name of a cache file, or what could not be saved
    failures: dict[str, str]


def cost_of(entry: Entry) -> int:
    return entry.size + _FILE_COST_BYTES


class Build:
    """One reading of some of a store's files."""

    def __init__(
        self, store: Store, folder: CacheFolder | None, deadline: Deadline, options: ReadOptions
    ) -> None:
        self._options = options
        self._store = store
        self._folder = folder
        self._deadline = deadline
        self._failures: dict[str, str] = {}

    def run(
        self,
        stamps: Mapping[str, str],
        entries: Mapping[str, Entry],
        known: Mapping[str, Callable[[], Content]],
        progress: Callable[[int, int], None],
    ) -> Iterator[Built]:
        """`known` has the text of files that need no second extraction or download."""
        total = sum(cost_of(entries[path]) for path in stamps)
        done = 0

        def jobs() -> Iterator[Job]:
            nonlocal done
            for path, content in self._contents(sorted(stamps), known):
                cost = cost_of(entries[path])
                if not isinstance(content, str):  # getting the text was the slow part
                    done += cost
                    progress(done, total)
                    cost = len(content.text) * 2 if isinstance(content, Extracted) else cost
                yield Job(path, stamps[path], content, cost, self._options.encoding_for(path))

        progress(0, total)
        for batch, built in self._build(jobs(), total):
            done += sum(job.cost for job in batch if isinstance(job.content, str))
            progress(done, total)
            yield built
        progress(total, total)
        yield Built([], self._failures)

    def _contents(
        self, paths: list[str], known: Mapping[str, Callable[[], Content]]
    ) -> Iterator[tuple[str, Content]]:
        fresh = [path for path in paths if path not in known]
        yield from ((path, known[path]()) for path in paths if path in known)
        yield from self._fetch(
            [path for path in fresh if extractor_signature(path, self._options) is None]
        )
        if formatted := [
            path for path in fresh if extractor_signature(path, self._options) is not None
        ]:
            for path, outcome in extract_all(self._fetch(formatted), self._options):
                if isinstance(outcome, Unreadable) and outcome.transient:
                    self._failures[path] = outcome.reason
                else:
                    yield path, outcome
                if self._deadline.passed():
                    return

    def _fetch(self, paths: list[str]) -> Iterator[tuple[str, str | bytes]]:
        places = {path: self._store.locate(path) for path in paths}
        yield from ((path, place) for path, place in places.items() if place is not None)
        remote = (path for path, place in places.items() if place is None)
        while some := list(islice(remote, 4 * _FETCH_THREADS)):
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(_FETCH_THREADS) as pool:
                for path, data in zip(some, pool.map(self._download, some), strict=True):
                    if data is not None:
                        yield path, data
            if self._deadline.passed():
                return

    def _download(self, path: str) -> bytes | None:
        try:
            return self._store.read(path)
        except OSError as error:
            self._failures[path] = cannot_read(error)
            return None

    def _build(self, jobs: Iterator[Job], total: int) -> Iterator[tuple[list[Job], Built]]:
        # A worker cannot be stopped at a deadline without losing what it has read.
        if total < _PARALLEL_FROM_BYTES or self._deadline.remaining < _WORKER_SECONDS:
            yield from self._build_here(_batches(jobs, _BATCH_BYTES))
            return
        from greplore.formats.workers import MAX_WORKERS, WorkerFailure, run_isolated, usable_cores

        workers = min(usable_cores(), MAX_WORKERS)
        rounds = math.ceil(total / _BATCH_BYTES / workers)
        batches = _batches(jobs, total // (rounds * workers) + 1)
        handed_out: dict[str, list[Job]] = {}

        def orders() -> Iterator[tuple[list[Job], CacheFolder | None]]:
            for batch in batches:
                handed_out[batch[0].path] = batch
                yield batch, self._folder

        try:
            for (batch, _), built in run_isolated(build_batch, orders()):
                if not isinstance(built, WorkerFailure):
                    yield handed_out.pop(batch[0].path), built
                if self._deadline.remaining < _WORKER_SECONDS / 2:
                    break
        except GreploreError:
            if not handed_out:
                raise
        # Where workers die, cannot start or have too little time left, this process goes on.
        yield from self._build_here(chain(handed_out.values(), batches))

    def _build_here(self, batches: Iterable[list[Job]]) -> Iterator[tuple[list[Job], Built]]:
        for batch in batches:
            yield batch, build_batch((batch, self._folder), self._deadline)
            if self._deadline.passed():
                return


def _batches(jobs: Iterable[Job], size: int) -> Iterator[list[Job]]:
    batch: list[Job] = []
    cost = 0
    for job in jobs:
        batch.append(job)
        cost += job.cost
        if cost >= size:
            yield batch
            batch, cost = [], 0
    if batch:
        yield batch


def build_batch(
    order: tuple[list[Job], CacheFolder | None], deadline: Deadline | None = None
) -> Built:
    jobs, folder = order
    built = Built([], {})
    writer = SegmentWriter()

    def flush() -> None:
        nonlocal writer
        if len(writer):
            packed, writer = writer.finish(), SegmentWriter()
            built.segments.append((folder and folder.save(packed)) or bytes(packed))

    for job in jobs:
        # Chinese grows by half from its legacy encodings.
        if writer.block_count + 1.5 * job.cost / BLOCK_BYTES > _SEGMENT_BLOCKS:
            flush()
        try:
            _add(writer, job)
        except OSError as error:
            built.failures[job.path] = cannot_read(error)
        # Checked after a file, so that even the shortest time-out makes progress.
        if deadline and job is not jobs[-1] and deadline.passed():
            break
    flush()
    return built


def _add(writer: SegmentWriter, job: Job) -> None:
    path, stamp, content, cost, encoding = job
    if isinstance(content, Unreadable):
        return writer.add_refusal(path, stamp, content.reason)
    if isinstance(content, Extracted):
        return writer.add_extracted(path, stamp, content)
    if isinstance(content, bytes):
        data = content
    elif cost < 16 * HEAD_BYTES or not is_binary(
        data := read_regular(content, HEAD_BYTES), encoding
    ):
        data = read_regular(content)
    if is_binary(data, encoding):
        return writer.add_refusal(path, stamp, why_binary(path, data))
    return writer.add_bytes(path, stamp, data, encoding, store=isinstance(content, bytes))
