"""Do a run's trials in parallel, passing over those that its journal already holds."""

import json
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import asdict, dataclass, field, replace
from threading import Event
from typing import Any, NamedTuple

from greplore.errors import GreploreError
from greplore.evals.journal import Journal
from greplore.search.request import check_range

MAX_JOBS = 256

# Called with the trials done, and their total if it is known.
TrialProgress = Callable[[int, int | None], None]


@dataclass(frozen=True, slots=True, kw_only=True)
class Trial:
    """One question put to one arm of the grid. A failed one has an `error`, and scores 0."""

    id: str
    arm: dict[str, str]
    repeat: int = 0
    type: str
    question: str
    expected: str
    metrics: dict[str, float] = field(default_factory=dict)  # each from 0 to 1
    costs: dict[str, float] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    error: str | None = None

    @property
    def key(self) -> str:
        return json.dumps([self.id, self.arm, self.repeat], sort_keys=True)


class PendingTrial(NamedTuple):
    """A trial that is still to be run, and the function that runs it."""

    trial: Trial  # with every metric at 0
    work: Callable[[Trial], Trial]


class OutOfTokensError(Exception):
    """The run's cap is reached. The trial is unfinished, not failed."""


def run_trials(
    pending_trials: Iterable[PendingTrial],
    journal: Journal,
    *,
    total: int | None = None,
    jobs: int = 1,
    retry_failed: bool = False,
    progress: TrialProgress | None = None,
    cancel: Event | None = None,
) -> tuple[list[Trial], int]:
    """The finished trials in the order of `pending_trials`, and the number left unfinished."""
    check_range("jobs", jobs, 1, MAX_JOBS)
    cancel = cancel or Event()
    is_spent = Event()
    keys: list[str] = []
    running: set[Future[None]] = set()

    def do(job: PendingTrial) -> None:
        try:
            trial = job.work(job.trial)
        except OutOfTokensError:
            is_spent.set()
            return
        except GreploreError as error:
            trial = replace(job.trial, error=str(error))
        if not (cancel.is_set() and trial.error):
            journal.results.add(trial.key, asdict(trial))

    def wait_until(most: int) -> None:
        while len(running) > most:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                running.remove(future)
                future.result()
            if progress:
                progress(len(keys) - len(running), total)

    with ThreadPoolExecutor(jobs) as pool:
        try:
            for job in pending_trials:
                keys.append(job.trial.key)
                earlier = journal.results.entries.get(keys[-1])
                is_due = earlier is None or (retry_failed and earlier["error"])
                if is_due and not is_spent.is_set():
                    running.add(pool.submit(do, job))
                    wait_until(jobs - 1)
            wait_until(0)
        except BaseException:
            cancel.set()
            raise
    done = journal.results.entries
    trials = [Trial(**done[key]) for key in keys if key in done]
    return trials, len(keys) - len(trials)
