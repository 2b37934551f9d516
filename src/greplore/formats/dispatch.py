"""Send each file to its extractor, in a worker process unless that is needless or impossible."""

import io
import os
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from greplore.disk import cannot_read, open_regular
from greplore.formats import registry
from greplore.formats.builtin import NEEDS_EXTRA, SHARED_WITH_TEXT, extract_file, lacks_library
from greplore.formats.extracted import NO_TEXT, Extracted, Refusal, Unreadable
from greplore.formats.options import ReadOptions
from greplore.formats.workers import WorkerFailure, run_isolated

if TYPE_CHECKING:
    from greplore.formats.custom import CustomExtractor

# JSON this small is unescaped in less time than it takes to hand it to a worker.
_SMALL_BYTES = 1 << 18
# Results from this process wait for the next one from a worker, at most this many of them.
_BACKLOG = 256

Outcome = Extracted | Unreadable


class _Job(NamedTuple):
    path: str
    source: str | bytes
    custom: "CustomExtractor | None"
    options: ReadOptions


def run_jobs(
    jobs: Iterable[tuple[str, str | bytes]], options: ReadOptions
) -> Iterator[tuple[str, Outcome]]:
    seconds = registry.time_limit(options)
    remaining = (_Job(path, source, registry.custom_for(path), options) for path, source in jobs)
    done: deque[tuple[str, Outcome]] = deque()

    def for_workers(first: _Job) -> Iterator[_Job]:
        yield first
        for job in remaining:
            if outcome := _extract_here(job, seconds):
                done.append((job.path, outcome))
                if len(done) >= _BACKLOG:
                    return
            else:
                yield job

    for job in remaining:
        if outcome := _extract_here(job, seconds):
            yield job.path, outcome
            continue
        for sent, result in run_isolated(_extract, for_workers(job), timeout=_time_limit):
            yield sent.path, _failed(result.reason) if isinstance(result, WorkerFailure) else result
            while done:
                yield done.popleft()


def _time_limit(job: _Job) -> float:
    # A file whose name gives no format was sent here because its content is mail.
    found = registry.format_of(job.path, job.options) or registry.MAILBOX
    is_mailbox = found is registry.MAILBOX and not job.custom
    return registry.time_limit(job.options, _size(job) if is_mailbox else 0)


def _size(job: _Job) -> int:
    try:
        return os.path.getsize(job.source) if isinstance(job.source, str) else len(job.source)
    except OSError:
        return 0


def _failed(reason: str) -> Unreadable:
    hint = f"; {registry.TIME_LIMIT_VARIABLE} sets it" if "the limit of" in reason else ""
    return Unreadable(f"the extractor {reason}{hint}")


def _extract_here(job: _Job, seconds: float) -> Outcome | None:
    """The outcome, or None for a job that belongs in a worker."""
    if job.custom:
        return None if job.custom.portable else _extract_in_thread(job, seconds)
    found = registry.format_of(job.path, job.options)
    # A .doc or .msg may turn out to be text, which needs no library.
    if found and found not in SHARED_WITH_TEXT and lacks_library(found):
        return Unreadable(NEEDS_EXTRA)
    if found in (registry.JSON, registry.NOTEBOOK):
        return _extract(job) if _size(job) <= _SMALL_BYTES else None
    return None


def _extract_in_thread(job: _Job, seconds: float) -> Outcome:
    outcomes: list[Outcome] = []
    thread = threading.Thread(target=lambda: outcomes.append(_extract(job)), daemon=True)
    thread.start()
    thread.join(seconds)
    return outcomes[0] if outcomes else _failed(f"took longer than the limit of {seconds:g} s")


def _extract(job: _Job) -> Outcome:
    source = job.source
    try:
        with (
            open(open_regular(source), "rb")
            if isinstance(source, str)
            else io.BytesIO(source) as file
        ):
            if job.custom:
                return job.custom.extract(job.path, source)
            return extract_file(job.path, file, job.options)
    except OSError as error:
        return Unreadable(cannot_read(error), transient=True)
    except MemoryError:
        return Unreadable("too large for this machine's memory")
    except Refusal as refusal:
        if str(refusal) == NO_TEXT and not job.options.ocr:
            return Unreadable(f"{NO_TEXT}; if it is made of pictures, --ocr reads them")
        # Installing a library changes the signature. Mending a broken install may not.
        is_broken = str(refusal) == NEEDS_EXTRA and not any(
            map(lacks_library, registry.FORMATS.values())
        )
        return Unreadable(str(refusal), transient=is_broken)
