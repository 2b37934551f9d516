"""One run: take each source in turn, and write its companions whole or not at all."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Event, Lock

from greplore.companions.stamp import stamped, text_hash
from greplore.compile.checkpoint import Checkpoint
from greplore.compile.drafting import Drafting, ModelPool
from greplore.compile.notes import render
from greplore.compile.results import Progress, Report
from greplore.compile.sources import SourceSet
from greplore.errors import GreploreError
from greplore.models import Model, StoppedError, UnavailableError

# After this many sources in a row find no model, the rest would only wait for the same answer.
MOST_OUTAGES = 3


class CompileRun:
    """One run of the compiler over a list of sources."""

    def __init__(
        self,
        sources: SourceSet,
        languages: Sequence[str],
        *,
        force: bool,
        progress: Callable[[Progress], None] | None,
    ) -> None:
        self._sources, self._languages, self._force = sources, languages, force
        self._progress = progress
        self._report = Report()
        self._lock = Lock()
        self._done = self._total = 0
        self._outages: list[UnavailableError] = []

    def compile(self, paths: list[str], model: Model, jobs: int, deadline: float | None) -> Report:
        self._total = len(paths)
        # Sources share one pool of calls, so that one long book and many short ones both fill it.
        with ThreadPoolExecutor(jobs) as calls, ThreadPoolExecutor(jobs) as turns:
            caller = ModelPool(model, calls, deadline, Event())
            try:
                list(turns.map(lambda path: self._try(path, caller), paths))
            finally:
                caller.cancel.set()  # so that Ctrl-C does not wait for a reply
        report = self._report
        report.calls, report.usage = caller.calls, caller.usage
        report.failed = sorted(report.errors)
        report.warnings = list(dict.fromkeys(report.warnings))
        report.written.sort()
        report.files.sort()
        return report

    def _try(self, path: str, caller: ModelPool) -> None:
        report, checkpoint = self._report, self._sources.checkpoint(path)
        if len(self._outages) >= MOST_OUTAGES:
            report.errors[path] = str(self._outages[-1])
            return
        try:
            caller.check_time()
            with checkpoint.claim() as is_ours:
                if is_ours:
                    self._compile(path, caller, checkpoint)
                else:
                    report.remaining.append(path)
                    report.warnings.append(f"{path} is being compiled by another run.")
        except StoppedError:
            report.remaining.append(path)
        except UnavailableError as error:
            report.errors[path] = str(error)
            self._outages.append(error)
            checkpoint.mark_failed(time.time())
        except (GreploreError, OSError) as error:
            report.errors[path] = str(error)
            checkpoint.mark_failed(time.time())
        if checkpoint.problem:
            report.warnings.append(checkpoint.problem)
        with self._lock:
            self._done += 1
        self._tell(path, 0, 0)

    def _compile(self, path: str, caller: ModelPool, checkpoint: Checkpoint) -> None:
        # Look again: hours may have passed, and another run may have done the work.
        source = self._sources.source(path)
        standing = self._sources.standing(source, self._languages)
        slots = standing.to_write(force=self._force)
        if not slots:
            return
        folder = self._sources.folder(path)
        for slot in slots:
            folder.check_writable(slot.path)  # before the calls are paid for
        languages = self._languages or standing.languages
        kinds = [slot.kind for slot in slots]
        drafting = Drafting(caller, source, checkpoint, languages, kinds, force=self._force)
        notes = drafting.notes(lambda done, total: self._tell(path, done, total))
        self._outages.clear()

        # And once more, since someone may have edited a companion while the model wrote.
        now = self._sources.standing(source, self._languages)
        slots = [slot for slot in now.to_write(force=self._force) if slot.kind in kinds]
        for slot in slots:
            text = stamped(
                render(slot.kind, folder.inner(path), notes),
                source=path.rpartition("/")[2],
                source_hash=text_hash(source.text),
                model=", ".join(sorted(drafting.models)),
                languages=languages,
            )
            folder.write(slot.path, text.encode("utf-8", "replace"))
            self._report.files.append(slot.path)
        checkpoint.clear()
        with self._lock:
            self._report.written += [path] if slots else []
            self._report.quotations_mended += drafting.mended
            self._report.quotations_dropped += drafting.dropped
            self._report.warnings += [
                f"{path}:{gap.start_line}-{gap.end_line} has no entries: the model found no real "
                "quotation there in several runs."
                for gap in drafting.gaps
            ]

    def _tell(self, path: str, sections_done: int, sections: int) -> None:
        if self._progress:
            with self._lock:
                self._progress(Progress(path, self._done, self._total, sections_done, sections))
