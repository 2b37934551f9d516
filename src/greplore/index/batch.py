"""Write a batch of files as segments, in this process or in a worker."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from greplore.backend.contents import OUT_OF_MEMORY, Content, decoded
from greplore.deadline import Deadline
from greplore.disk import cannot_read
from greplore.formats import Unreadable
from greplore.index.cache import CacheFolder
from greplore.index.extents import Extent, KnownExtents, bare_extent, read_extracted, read_file
from greplore.index.segment import Segment
from greplore.index.writer import SegmentWriter
from greplore.sources.store import FieldedText, Store

_READ_AHEAD_BYTES = 600_000


class Unread(NamedTuple):
    """In place of a file's content: whoever writes the file reads it from this store."""

    store: Store


class Job(NamedTuple):
    """One file to write. `cost` is about its size, and `encoding` any that the user named."""

    path: str
    stamp: str
    content: Content | Unread
    cost: int
    encoding: str | None


class Order(NamedTuple):
    """A worker's batch, and the time of day at which it must stop."""

    jobs: list[Job]
    folder: CacheFolder | None
    stop_at: float


class Written(NamedTuple):
    """The new segments, and why some files failed.

    A worker gives each segment as the name of its cache file, or else as its bytes.
    """

    segments: list[Segment | str | bytearray]
    failures: dict[str, str]


def write_order(order: Order) -> Written:
    seconds = max(order.stop_at - time.time(), 0)
    deadline = Deadline(None if math.isinf(seconds) else seconds)
    return BatchWriter(order.folder, {}, is_worker=True).write(order.jobs, deadline)


class BatchWriter:
    """Starts a new segment whenever one is full. A file that fails costs only itself."""

    def __init__(
        self,
        folder: CacheFolder | None,
        known: KnownExtents,
        *,
        is_worker: bool = False,
    ) -> None:
        self._folder = folder
        self._known = known
        self._is_worker = is_worker
        self._written = Written([], {})
        self._writer = SegmentWriter()
        self._unsaved: list[Job] = []
        self._has_begun = self._is_late = False

    def write(
        self, jobs: Iterable[Job], deadline: Deadline, report: Callable[[Job], None] | None = None
    ) -> Written:
        for job, ready in _read_ahead(jobs):
            self._write_files([ready], deadline, then_save=False)
            if self._is_late:
                break
            if report:
                report(job)
        self._write_files([], deadline, then_save=True)
        return self._written

    def _write_files(self, jobs: list[Job], deadline: Deadline, *, then_save: bool) -> None:
        """If memory runs out, all that is unsaved starts again in two halves, and so on."""
        done = 0
        with suppress(MemoryError):
            for job in jobs:
                self._write_file(job, deadline)
                done += 1
            if then_save and self._unsaved:
                self._save()
            return
        # The writer may hold half of an extent.
        again = list({job.path: job for job in (*self._unsaved, *jobs[done:])}.values())
        del self._writer
        self._writer, self._unsaved = SegmentWriter(), []
        if len(again) < 2:
            self._written.failures.update((job.path, OUT_OF_MEMORY) for job in again)
            return
        self._write_files(again[: len(again) // 2], deadline, then_save=True)
        self._write_files(again[len(again) // 2 :], deadline, then_save=True)

    def _write_file(self, job: Job, deadline: Deadline) -> None:
        try:
            for extent in self._extents(job):
                # Even the shortest time-out reads something, so that trying again gets further.
                if self._has_begun and deadline.passed():
                    self._is_late = True
                    return
                self._has_begun = True
                if not self._add(job, extent):
                    self._save()
                    self._add(job, extent)  # an empty segment holds the largest extent
                if not self._unsaved or self._unsaved[-1] is not job:
                    self._unsaved.append(job)
        except OSError as error:
            self._written.failures[job.path] = cannot_read(error)

    def _extents(self, job: Job) -> Iterable[Extent | Unreadable]:
        path, stamp, content, _, declared = job
        if isinstance(content, str):
            return read_file(path, stamp, content, declared, self._known)
        if isinstance(content, Unread):
            content = content.store.read(path)
        if isinstance(content, FieldedText) and (extent := bare_extent(path, stamp, content)):
            return [extent]
        if isinstance(content, bytes | FieldedText):
            content = decoded(path, content, declared)
        if isinstance(content, Unreadable):
            return [content]
        return read_extracted(path, stamp, content, self._known)

    def _add(self, job: Job, extent: Extent | Unreadable) -> bool:
        if isinstance(extent, Unreadable):
            return self._writer.add_refusal(job.path, job.stamp, extent.reason)
        return self._writer.add(extent)

    def _save(self) -> None:
        packed = self._writer.finish()
        saved = self._folder.save(packed) if self._folder else None
        if not self._is_worker:
            self._written.segments.append(saved or Segment(memoryview(packed.to_bytes())))
        else:
            self._written.segments.append((saved and saved.name) or packed.to_bytes())
        self._writer, self._unsaved = SegmentWriter(), []


def _read_ahead(jobs: Iterable[Job]) -> Iterator[tuple[Job, Job]]:
    """Each job, and the same with its content read.

    Tiny files take a fifth less time if many are read and then written, since the code of one
    step stays in the processor's cache.
    """
    group: list[tuple[Job, Job]] = []
    cost = 0
    for job in jobs:
        ready = job
        if isinstance(job.content, Unread):
            with suppress(OSError, MemoryError):  # reported when writing tries again
                ready = Job(job.path, job.stamp, job.content.store.read(job.path), *job[3:])
        group.append((job, ready))
        cost += job.cost
        if ready is job or cost >= _READ_AHEAD_BYTES:
            yield from group
            group, cost = [], 0
    yield from group
