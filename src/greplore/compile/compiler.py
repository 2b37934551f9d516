"""`Compiler`, the front door to writing companions."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from greplore.compile import prompts
from greplore.compile.checkpoint import section_key
from greplore.compile.drafting import sections_of
from greplore.compile.results import Plan, Progress, Report, Status
from greplore.compile.run import CompileRun
from greplore.compile.sources import SourceSet, Survey
from greplore.corpus import Corpus
from greplore.errors import GreploreError, InputError
from greplore.models import Model, estimate_prompt, load_model, notices
from greplore.sources.roots import Root

# More calls at once than this meet any provider's rate limit.
MOST_JOBS = 64
# For a dry run: one section's thesis, in one language.
USUAL_THESIS_TOKENS = 80


class Compiler:
    """Writes the companions of a corpus's sources, and says which are missing or stale.

    Args:
        corpus: A `Corpus`, or anything that opens as one.
        domain: Only the sources in this collection, or in any of these.
        author: One more collection that a source must be in.
        languages: The readers' languages, as in "zh,en". By default a companion keeps the
            languages that it had, and a new one takes its source's.
    """

    def __init__(
        self,
        corpus: Corpus | Root | None = None,
        *,
        domain: str | Sequence[str] | None = None,
        author: str | None = None,
        languages: str | Sequence[str] | None = None,
    ) -> None:
        corpus = corpus if isinstance(corpus, Corpus) else Corpus(corpus)
        self._sources = SourceSet(corpus, [domain, author])
        self.languages = prompts.parse_languages(languages)

    def status(self) -> Status:
        """Count the sources that are compiled, stale and missing."""
        survey = self._sources.survey(self.languages)
        states = {path: standing.state for path, standing in survey.standings.items()}
        counts = [[*states.values()].count(state) for state in ("compiled", "stale", "missing")]
        compiled, stale, missing = counts
        warnings = survey.warnings + _kept(survey)
        return Status(len(states), compiled, stale, missing, states, warnings)

    def list_needed(self, *, limit: int | None = None, force: bool = False) -> list[str]:
        """The sources that `run` would take with this `limit` and `force`, in its order."""
        _check_limit(limit)
        return self._queue(self._sources.survey(self.languages), force)[:limit]

    def dry_run(
        self, *, context_window: int, limit: int | None = None, force: bool = False
    ) -> Plan:
        """Count the calls and tokens of a run, without calling a model or writing a file.

        `context_window` is the model's, in tokens. `limit` and `force` are as for `run`.
        """
        _check_limit(limit)
        survey = self._sources.survey(self.languages)
        paths = self._queue(survey, force)[:limit]
        calls = read = written = 0
        for path in paths:
            name, checkpoint = path.rpartition("/")[2], self._sources.checkpoint(path)
            standing = survey.standings[path]
            languages = self.languages or standing.languages
            kinds = [slot.kind for slot in standing.to_write(force=force)]
            times = max(len(languages), 1)
            sections = sections_of(name, self._sources.source(path).text, context_window, languages)
            for section in sections:
                if not checkpoint.drafts(section_key(section.text, languages)):
                    prompt = prompts.section_prompt(
                        name, section.text, languages, is_whole=len(sections) == 1, kinds=kinds
                    )
                    calls += 1
                    read += estimate_prompt(prompt)
                    usual = prompts.usual_reply_tokens(prompts.entry_count(section.text), languages)
                    room = prompts.reply_tokens(context_window)
                    written += min(usual, room)
            if len(sections) > 1 and "concepts" in kinds:
                calls += 1
                read += min(len(sections) * USUAL_THESIS_TOKENS * times, context_window // 2)
                written += USUAL_THESIS_TOKENS * times
        return Plan(paths, calls, read, written, context_window)

    def run(
        self,
        model: str | Model | None = None,
        *,
        limit: int | None = None,
        max_minutes: float | None = None,
        force: bool = False,
        jobs: int = 1,
        progress: Callable[[Progress], None] | None = None,
    ) -> Report:
        """Write what is missing or stale. A source that fails is reported, and the run goes on.

        Args:
            model: By its name or as an object. By default $GREPLORE_MODEL.
            limit: Take at most this many sources.
            max_minutes: Start no call after this time.
            force: Rewrite every companion, also those that a person has edited.
            jobs: How many calls run at once.
            progress: Called with a `Progress` as the sections of each source are read.
        """
        check_limits(limit=limit, max_minutes=max_minutes, jobs=jobs)
        deadline = None if max_minutes is None else time.monotonic() + max_minutes * 60
        model = load_model(model)
        prompts.section_tokens(model.context_window, "", self.languages)
        survey = self._sources.survey(self.languages)
        queue = self._queue(survey, force)
        self.check_writable(queue)
        moved = self._rename_shared_stems(survey)
        run = CompileRun(self._sources, self.languages, force=force, progress=progress)
        report = run.compile(queue[:limit], model, jobs, deadline)
        with suppress(GreploreError):  # what was written must still be reported
            self._sources.list_again([*moved, *report.files])
        report.remaining += queue[len(queue[:limit]) :]
        report.warnings += notices(model) + survey.warnings + ([] if force else _kept(survey))
        return report

    def check_writable(self, paths: Sequence[str]) -> None:
        """Raise if one of these `paths` is in a store that takes no files, such as an archive."""
        if path := next((p for p in paths if not self._sources.folder(p).is_writable), None):
            several = ", or choose another root with -c" * bool(self._sources.folder(path).prefix)
            raise InputError(
                f'Companions are written beside their sources, and "{path}" is in a store that '
                "cannot be written, such as an archive or a web site. "
                f"Compile a copy in a folder{several}."
            )

    def _queue(self, survey: Survey, force: bool) -> list[str]:
        """Sources that failed go last, the latest failure last of all."""
        paths = [path for path, found in survey.standings.items() if found.to_write(force=force)]
        return sorted(paths, key=lambda path: (self._sources.checkpoint(path).failed_at, path))

    def _rename_shared_stems(self, survey: Survey) -> list[str]:
        moved = []
        for slot in (slot for found in survey.standings.values() for slot in found.slots):
            if slot.moves_to and (folder := self._sources.folder(slot.path)).is_writable:
                # If it cannot be moved, its stamp still says whose it is.
                with suppress(OSError, InputError):
                    folder.move(slot.path, slot.moves_to)
                    moved.append(slot.moves_to)
        return moved


def check_limits(*, limit: int | None, max_minutes: float | None, jobs: int) -> None:
    _check_limit(limit)
    if max_minutes is not None and not 0 <= max_minutes < math.inf:
        raise InputError("--max-minutes must be a number, 0 or more.")
    if not 1 <= jobs <= MOST_JOBS:
        raise InputError(f"--jobs must be from 1 to {MOST_JOBS}.")


def _check_limit(limit: int | None) -> None:
    if limit is not None and limit < 0:
        raise InputError("--limit must be 0 or more.")


def _kept(survey: Survey) -> list[str]:
    return [
        f"{slot.path} is out of date, but {slot.protected}. Only --force overwrites it."
        for standing in survey.standings.values()
        for slot in standing.slots
        if slot.protected and slot.state != "compiled"
    ]
