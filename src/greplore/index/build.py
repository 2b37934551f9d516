"""Read files into new segments, on all cores when there is enough to read.

Workers are processes. The compiled loops release the GIL, but decoding and finding headings hold
it for nearly half of the time, so threads would never use much more than two cores.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, compress

from greplore.backend import Progress
from greplore.backend.contents import Content, ContentReader
from greplore.deadline import Deadline
from greplore.disk import usable_cores
from greplore.errors import GreploreError
from greplore.formats import (
    Extracted,
    ReadOptions,
)
from greplore.index.batch import BatchWriter, Job, Order, Unread, Written, write_order
from greplore.index.cache import CacheFolder
from greplore.index.extents import KnownExtents
from greplore.index.segment import Segment
from greplore.sources.store import Entry, Store

# About one full segment. A worker then needs a few hundred megabytes at most.
_BATCH_BYTES = 36_000_000
# A batch of files that the worker reads itself holds no text, so it may be this many times that.
_UNREAD_BATCHES = 3
_MAX_WORKERS = 8
# A file costs about as much as this much text, whatever its size.
_FILE_COST_BYTES = 3000
# With less to read, or less time, starting workers takes longer than they save.
_PARALLEL_FROM_BYTES = 16_000_000
_WORKER_SECONDS = 2


class Build:
    """One reading of some of a store's files.

    `stamps` names the files, in the order in which to read them. `stored` has the text of those
    that need no second extraction or download. The results are `segments` and `failures`.
    """

    def __init__(
        self,
        store: Store,
        folder: CacheFolder | None,
        options: ReadOptions,
        stamps: Mapping[str, str],
        stored: Mapping[str, Callable[[], Content]],
        known: KnownExtents,
    ) -> None:
        self._reader = ContentReader(store, options)
        self._unread = Unread(store) if getattr(store, "reads_in_workers", False) else None
        self._folder = folder
        self._options = options
        self._stamps = stamps
        self._stored = stored
        self._known = known
        self.segments: list[Segment] = []
        self.failures = self._reader.failures

    def run(self, entries: Mapping[str, Entry], deadline: Deadline, progress: Progress) -> None:
        costs = {path: entries[path].size + _FILE_COST_BYTES for path in self._stamps}
        total = sum(costs.values())

        done = 0

        def report(job: Job) -> None:
            nonlocal done
            if isinstance(job.content, str | Unread):
                done += job.cost
                progress(done, total)

        def jobs() -> Iterator[Job]:
            nonlocal done
            for path, content in self._contents(deadline):
                cost = costs[path]
                if not isinstance(content, str | Unread):  # getting the text was the slow part
                    done += cost
                    progress(done, total)
                    cost = 2 * len(content.text) if isinstance(content, Extracted) else cost
                yield Job(path, self._stamps[path], content, cost, self._options.encoding_for(path))

        progress(0, total)
        left, workers = jobs(), min(usable_cores(), _MAX_WORKERS, len(costs))
        if workers > 1 and total >= _PARALLEL_FROM_BYTES and deadline.remaining > _WORKER_SECONDS:
            size = _BATCH_BYTES * (_UNREAD_BATCHES if self._unread else 1)
            rounds = math.ceil(total / size / workers)
            batches = _batches(left, total // (rounds * workers) + 1)
            left = self._write_in_workers(batches, deadline, report)
        self._take(BatchWriter(self._folder, self._known).write(left, deadline, report))
        progress(total, total)

    def _contents(self, deadline: Deadline) -> Iterator[tuple[str, Content | Unread]]:
        for path in filter(self._stored.__contains__, self._stamps):
            yield path, self._stored[path]()
        others = (path for path in self._stamps if path not in self._stored)
        if self._unread:
            yield from ((path, self._unread) for path in others)
        else:
            yield from self._reader.contents(others, deadline)

    def _write_in_workers(
        self, batches: Iterator[list[Job]], deadline: Deadline, report: Callable[[Job], None]
    ) -> Iterator[Job]:
        """Gives the jobs that are left for this process, such as those of a worker that died."""
        from greplore.formats.workers import WorkerFailure, run_isolated

        handed_out: dict[str, list[Job]] = {}
        left: list[Job] = []
        # Only this process has the extents that a file keeps, and can stop inside a huge one.
        resumed = {segment.paths[extent] for segment, extent in self._known.values()}

        def orders() -> Iterator[Order]:
            for batch in batches:
                is_own = [job.path in resumed or job.cost > 2 * _BATCH_BYTES for job in batch]
                left.extend(compress(batch, is_own))
                if batch := [job for job, own in zip(batch, is_own, strict=True) if not own]:
                    handed_out[batch[0].path] = batch
                    yield Order(batch, self._folder, time.time() + deadline.remaining)
                if deadline.passed():
                    return

        try:
            for order, written in run_isolated(write_order, orders()):
                if not isinstance(written, WorkerFailure) and self._take(written):
                    for job in handed_out.pop(order.jobs[0].path):
                        report(job)
                if deadline.is_cancelled:
                    return
        except GreploreError:  # no worker can start
            if not handed_out:
                raise
        if not (self.segments and deadline.passed()):
            yield from chain(*handed_out.values(), left, chain.from_iterable(batches))

    def _take(self, written: Written) -> bool:
        """False if another process removed one of its segments the moment it was saved."""
        segments = []
        for each in written.segments:
            if isinstance(each, str):
                segment = self._folder.open(each) if self._folder else None
            else:
                segment = each if isinstance(each, Segment) else Segment(memoryview(each))
            if segment is None:
                return False
            segments.append(segment)
        self.segments += segments
        self.failures |= written.failures
        return True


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
