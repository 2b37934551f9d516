"""Send each file to its extractor, in a worker process unless that is needless or impossible."""

import os
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from greplore.disk import cannot_read, read_regular
from greplore.errors import MissingExtraError, install_hint
from greplore.formats import registry
from greplore.formats.extracted import Extracted, Refusal, Unreadable
from greplore.formats.options import ReadOptions
from greplore.formats.workers import WorkerFailure, run_isolated

if TYPE_CHECKING:
    from greplore.formats.custom import Custom

# JSON this small is unescaped in less time than it takes to hand it to a worker.
_SMALL_BYTES = 1 << 18
# Results from this process wait for the next one from a worker, at most this many of them.
_BACKLOG = 256
_NEEDS_EXTRA = f'needs the "formats" extra. {install_hint("formats")}'

Outcome = Extracted | Unreadable


class _Job(NamedTuple):
    path: str
    source: str | bytes
    custom: "Custom | None"
    options: ReadOptions


def run_jobs(
    jobs: Iterable[tuple[str, str | bytes]], options: ReadOptions
) -> Iterator[tuple[str, Outcome]]:
    seconds = registry.time_limit()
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
        for sent, result in run_isolated(_extract, for_workers(job), timeout=seconds):
            yield sent.path, _failed(result.reason) if isinstance(result, WorkerFailure) else result
            while done:
                yield done.popleft()


def extract_bytes(path: str, data: bytes) -> Extracted:
    """Run the built-in extractor for `path`. Raises Refusal."""
    found = registry.format_of(path)
    assert found, path
    module = import_module(f"{__package__}.{found.module}")
    extracted: Extracted = (
        module.extract(data, path) if found is registry.COMPRESSED else module.extract(data)
    )
    return extracted


def _failed(reason: str) -> Unreadable:
    hint = f"; {registry.TIME_LIMIT_VARIABLE} sets it" if "the limit of" in reason else ""
    return Unreadable(f"the extractor {reason}{hint}")


def _extract_here(job: _Job, seconds: float) -> Outcome | None:
    """The outcome, or None for a job that belongs in a worker."""
    if job.custom:
        return None if job.custom.portable else _extract_in_thread(job, seconds)
    found = registry.format_of(job.path)
    if found and found.library and registry.library_stamp(found.library) == "absent":
        return Unreadable(_NEEDS_EXTRA)
    if found in (registry.JSON, registry.NOTEBOOK):
        try:
            size = os.path.getsize(job.source) if isinstance(job.source, str) else len(job.source)
        except OSError:
            size = 0
        return _extract(job) if size <= _SMALL_BYTES else None
    return None


def _extract_in_thread(job: _Job, seconds: float) -> Outcome:
    outcomes: list[Outcome] = []
    thread = threading.Thread(target=lambda: outcomes.append(_extract(job)), daemon=True)
    thread.start()
    thread.join(seconds)
    return outcomes[0] if outcomes else _failed(f"took longer than the limit of {seconds:g} s")


def _extract(job: _Job) -> Outcome:
    data = job.source
    try:
        if isinstance(data, str):
            data = read_regular(data, 0 if job.custom else -1)
    except OSError as error:
        return Unreadable(cannot_read(error), transient=True)
    try:
        return (
            job.custom.extract(job.path, job.source)
            if job.custom
            else extract_bytes(job.path, data)
        )
    except Refusal as refusal:
        return Unreadable(str(refusal))
    except MissingExtraError:
        return Unreadable(_NEEDS_EXTRA, transient=True)
    except RecursionError:
        return Unreadable("damaged: nested too deeply")
    except MemoryError:
        return Unreadable("too large for this machine's memory")
    except Exception as error:  # Parsers raise every kind of error at a damaged file.
        return Unreadable(f"damaged: {brief(str(error)) or type(error).__name__}")


def brief(message: str) -> str:
    """Another program's message, fit for one line of a report."""
    return "".join(filter(str.isprintable, " ".join(message[:1000].split())))[:200]
