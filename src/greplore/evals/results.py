"""What a run found: means with intervals, by arm and by question type, and paired comparisons."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any, TypeVar

from greplore.evals.intervals import interval, paired
from greplore.evals.runner import Trial

K = TypeVar("K")


@dataclass(frozen=True, kw_only=True)
class Results:
    """A run's trials and their statistics.

    `columns` are the metrics that tables show. The first is plotted, and decides misses.
    """

    title: str
    columns: Sequence[str]
    trials: Sequence[Trial]
    settings: dict[str, Any]
    unfinished: int = 0
    left_out: int = 0
    notes: Sequence[str] = field(default_factory=list)

    @property
    def failed(self) -> int:
        return sum(trial.error is not None for trial in self.trials)

    @cached_property
    def by_arm(self) -> dict[str, list[Trial]]:
        """Each arm is named by the factors in which the arms differ."""
        factors = dict.fromkeys(factor for trial in self.trials for factor in trial.arm)
        varied = [f for f in factors if len({trial.arm[f] for trial in self.trials}) > 1]
        return _grouped(self.trials, lambda trial: name_of(trial.arm, varied or factors))

    @cached_property
    def arms(self) -> list[dict[str, Any]]:
        return [self._summary(name, trials) for name, trials in self.by_arm.items()]

    @cached_property
    def comparisons(self) -> list[dict[str, Any]]:
        """Each two arms that differ in one factor, on the questions that both finished."""
        found = []
        for (first, ours), (second, theirs) in combinations(self.by_arm.items(), 2):
            differ = {f for f, value in ours[0].arm.items() if theirs[0].arm[f] != value}
            # A harness may come with a model of its own.
            if len(differ) > 1 and differ != {"harness", "model"}:
                continue
            for metric in self.columns:
                one, other = _by_question(ours, metric), _by_question(theirs, metric)
                if differences := [one[id] - other[id] for id in one if id in other]:
                    found.append({"arms": [first, second], "metric": metric, **paired(differences)})
        return found

    @cached_property
    def misses(self) -> list[Trial]:
        return [t for t in self.trials if t.error or t.metrics.get(self.columns[0], 1) < 1]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints. The first arm's figures also stand at the top."""
        return {
            "questions": 0,
            **(self.arms[0] if self.arms else {}),
            "failed": self.failed,
            "unfinished": self.unfinished,
            "left_out": self.left_out,
            "complete": not self.unfinished,
            "notes": list(self.notes),
            "arms": self.arms,
            "comparisons": self.comparisons,
            "misses": [asdict(trial) for trial in self.misses],
            "settings": self.settings,
        }

    def _summary(self, name: str, trials: list[Trial]) -> dict[str, Any]:
        metrics = list(dict.fromkeys(metric for trial in trials for metric in trial.metrics))
        summary = {"name": name, **trials[0].arm, **_means(trials, metrics)}
        answered = [trial for trial in trials if trial.error is None]
        for cost in dict.fromkeys(cost for trial in answered for cost in trial.costs):
            middle = statistics.median if cost == "latency_ms" else statistics.fmean
            summary[cost] = round(middle([t.costs[cost] for t in answered if cost in t.costs]), 2)
        types = sorted(_grouped(trials, lambda trial: trial.type).items())
        summary["by_type"] = {type: _means(some, self.columns) for type, some in types}
        if len(repeats := _grouped(trials, lambda trial: trial.repeat)) > 1:
            headline = self.columns[0]
            means = [_means(some, [headline])[headline] for some in repeats.values()]
            summary["repeats"] = {headline: means, "deviation": round(statistics.stdev(means), 4)}
        return summary


def name_of(arm: dict[str, str], factors: Iterable[str]) -> str:
    return ", ".join(f"{arm[f]} conversations" if f == "distractors" else arm[f] for f in factors)


def _grouped(trials: Iterable[Trial], key: Callable[[Trial], K]) -> dict[K, list[Trial]]:
    groups: dict[K, list[Trial]] = defaultdict(list)
    for trial in trials:
        groups[key(trial)].append(trial)
    return dict(groups)


def _by_question(trials: Iterable[Trial], metric: str) -> dict[str, float]:
    """Repeats are averaged first, since they are not more questions."""
    groups = _grouped((trial for trial in trials if metric in trial.metrics), lambda t: t.id)
    return {id: statistics.fmean(t.metrics[metric] for t in some) for id, some in groups.items()}


def _means(trials: Sequence[Trial], metrics: Iterable[str]) -> dict[str, Any]:
    values = {m: found for m in metrics if (found := list(_by_question(trials, m).values()))}
    return {
        "questions": len({trial.id for trial in trials}),
        "failed": sum(trial.error is not None for trial in trials),
        **{metric: statistics.fmean(each) for metric, each in values.items()},
        "intervals": {metric: interval(each) for metric, each in values.items()},
    }
