"""Read files into new segments, on all cores when there is enough to read."""

import math
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

from greplore.backend import Progress
from greplore.deadline import Deadline
from greplore.disk import CANNOT_READ, cannot_read, read_regular, usable_cores
from greplore.formats import (
    MAIL_HEAD_BYTES,
    Extracted,
    ReadOptions,
    Unreadable,
    extract_all,
    extractor_signature,
    mail_format,
    may_be_mail,
    why_binary,
)
from greplore.index.cache import CacheFolder
from greplore.index.extents import Extent, KnownExtents, read_extracted, read_file
from greplore.index.segment import Segment
from greplore.index.writer import SegmentWriter
from greplore.sources.store import Entry, FieldedText, Store, bytes_of
from greplore.text.decode import detect_encoding, is_binary

# About one full segment. A thread then needs a few hundred megabytes at most.
_BATCH_BYTES = 36_000_000
_MAX_THREADS = 8
# A file costs about as much as this much text, whatever its size.
_FILE_COST_BYTES = 800
# With less to read, or with smaller files, threads only wait for one another.
_PARALLEL_FROM_BYTES = 16_000_000
_PARALLEL_FROM_FILE_BYTES = 16_000
_OUT_OF_MEMORY = f"{CANNOT_READ}: there is not enough memory"

# A `str` is a place on this machine.
Content = str | bytes | FieldedText | Extracted | Unreadable


class _Job(NamedTuple):
    path: str
    content: Content
    cost: int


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
        self._store = store
        self._folder = folder
        self._options = options
        self._stamps = stamps
        self._stored = stored
        self._known = known
        self._is_stopped = False
        self._done = 0
        self.segments: list[Segment] = []
        self.failures: dict[str, str] = {}
        self.has_lost_files = False  # others were in memory with a file that did not fit

    def run(self, entries: Mapping[str, Entry], deadline: Deadline, progress: Progress) -> None:
        costs = {path: entries[path].size + _FILE_COST_BYTES for path in self._stamps}
        total = sum(costs.values())

        def jobs() -> Iterator[_Job]:
            for path, content in self._contents(deadline):
                cost = costs[path]
                if not isinstance(content, str):  # getting the text was the slow part
                    self._done += cost
                    progress(self._done, total)
                    cost = 2 * len(content.text) if isinstance(content, Extracted) else cost
                yield _Job(path, content, max(cost, _FILE_COST_BYTES))

        progress(0, total)
        is_large = total >= max(_PARALLEL_FROM_BYTES, len(costs) * _PARALLEL_FROM_FILE_BYTES)
        threads = min(usable_cores(), _MAX_THREADS, len(costs)) if is_large else 1
        if threads == 1:
            self._write(jobs(), deadline, lambda: progress(self._done, total))
        else:
            rounds = math.ceil(total / _BATCH_BYTES / threads)
            batches = _batches(jobs(), total // (rounds * threads) + 1)
            for _ in self._write_in_threads(batches, threads, deadline):
                progress(min(self._done, total), total)
        progress(total, total)

    def _contents(self, deadline: Deadline) -> Iterator[tuple[str, Content]]:
        plain, formatted = [], []
        for path in self._stamps:
            if path in self._stored:
                yield path, self._stored[path]()
            elif extractor_signature(path, self._options) is None:
                plain.append(path)
            else:
                formatted.append(path)
        mail: list[tuple[str, str | bytes | FieldedText]] = []
        for path, content in self._fetch(plain, deadline):
            if _is_mail(path, content):
                mail.append((path, content))
            else:
                yield path, content
        fields = {}

        def files() -> Iterator[tuple[str, str | bytes]]:
            for path, content in chain(mail, self._fetch(formatted, deadline)):
                if isinstance(content, FieldedText):
                    fields[path] = content.fields
                yield path, content if isinstance(content, str) else bytes_of(content)

        for path, outcome in extract_all(files(), self._options) if formatted or mail else ():
            if isinstance(outcome, Unreadable) and outcome.transient:
                self.failures[path] = outcome.reason
            elif isinstance(outcome, Extracted) and path in fields:
                yield path, replace(outcome, parts=[(0, fields[path])])
            else:
                yield path, outcome
            if deadline.passed():
                return

    def _fetch(
        self, paths: list[str], deadline: Deadline
    ) -> Iterator[tuple[str, str | bytes | FieldedText]]:
        elsewhere = []
        for path in paths:
            if (place := self._store.locate(path)) is None:
                elsewhere.append(path)
            else:
                yield path, place
        threads = getattr(self._store, "parallel_reads", 1)
        remaining = iter(elsewhere)
        with ThreadPoolExecutor(threads) as pool:
            while some := list(islice(remaining, 4 * threads)):
                downloads = (map if threads == 1 else pool.map)(self._download, some)
                for path, data in zip(some, downloads, strict=True):
                    if data is not None:
                        yield path, data
                if deadline.passed():
                    return

    def _download(self, path: str) -> bytes | FieldedText | None:
        try:
            return self._store.read(path)
        except OSError as error:
            self.failures[path] = cannot_read(error)
            return None

    def _write_in_threads(
        self, batches: Iterable[Sequence[_Job]], threads: int, deadline: Deadline
    ) -> Iterator[None]:
        """Yields whenever a batch is done."""
        running: deque[Future[None]] = deque()
        with ThreadPoolExecutor(threads) as pool:
            try:
                for batch in batches:
                    try:
                        running.append(pool.submit(self._write, batch, deadline))
                    except RuntimeError:  # the system has no room for another thread
                        self._write(batch, deadline)
                    if len(running) > 2 * threads:
                        yield running.popleft().result()
                    if deadline.passed():
                        break
                while running:
                    yield running.popleft().result()
            except BaseException:
                self._is_stopped = True
                raise

    def _write(
        self, jobs: Iterable[_Job], deadline: Deadline, report: Callable[[], None] | None = None
    ) -> None:
        writer = SegmentWriter()
        written: Counter[str] = Counter()
        is_first = not self.segments
        for job in jobs:
            try:
                for extent in self._extents(job):
                    # Even the shortest time-out reads something, so that trying again gets further.
                    if self._is_stopped or (not is_first and deadline.passed()):
                        return self._save(writer, written)
                    is_first = False
                    if not self._add(writer, job, extent):
                        self._save(writer, written)
                        writer, written = SegmentWriter(), Counter()
                        self._add(writer, job, extent)
                    written[job.path] = job.cost
            except OSError as error:
                self.failures[job.path] = cannot_read(error)
            except MemoryError:
                # The writer may hold half of an extent. Its other files are read again later.
                self.failures[job.path], self.has_lost_files = _OUT_OF_MEMORY, True
                writer, written = SegmentWriter(), Counter()
            if isinstance(job.content, str):
                self._done += job.cost
                if report:
                    report()
        return self._save(writer, written)

    def _extents(self, job: _Job) -> Iterable[Extent | Unreadable]:
        path, content, _ = job
        stamp, declared = self._stamps[path], self._options.encoding_for(path)
        if isinstance(content, str):
            return read_file(path, stamp, content, declared, self._known)
        if isinstance(content, bytes):
            content = FieldedText(content, {})
        if isinstance(content, FieldedText):
            content = _decoded(path, content, declared)
        if isinstance(content, Unreadable):
            return [content]
        return read_extracted(path, stamp, content, self._known)

    def _add(self, writer: SegmentWriter, job: _Job, extent: Extent | Unreadable) -> bool:
        if isinstance(extent, Unreadable):
            return writer.add_refusal(job.path, self._stamps[job.path], extent.reason)
        return writer.add(extent)

    def _save(self, writer: SegmentWriter, sizes: Counter[str]) -> None:
        if not len(writer):
            return
        try:
            packed = writer.finish()
            saved = self._folder.save(packed) if self._folder else None
            self.segments.append(saved or packed.to_segment())
        except MemoryError:
            [(largest, _)] = sizes.most_common(1)
            self.failures[largest], self.has_lost_files = _OUT_OF_MEMORY, True


def _is_mail(path: str, content: str | bytes | FieldedText) -> bool:
    """Whether a file with no extractor for its name is a message or a mailbox."""
    if not may_be_mail(path) or isinstance(content, FieldedText):
        return False
    try:
        head = read_regular(content, MAIL_HEAD_BYTES) if isinstance(content, str) else content
    except OSError:  # reported when it is read as plain text
        return False
    return mail_format(path, head) is not None


def _decoded(path: str, content: FieldedText, declared: str | None) -> Extracted | Unreadable:
    if is_binary(content.data, declared):
        return Unreadable(why_binary(path, content.data))
    encoding = detect_encoding(content.data, declared)
    return Extracted(
        encoding.decode(content.data),
        parts=[(0, content.fields)] if content.fields else (),
        guessed_encoding=encoding.codec if encoding.unsure else None,
    )


def _batches(jobs: Iterable[_Job], size: int) -> Iterator[list[_Job]]:
    batch: list[_Job] = []
    cost = 0
    for job in jobs:
        batch.append(job)
        cost += job.cost
        if cost >= size:
            yield batch
            batch, cost = [], 0
    if batch:
        yield batch
