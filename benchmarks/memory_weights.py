"""Cross-validate the constants of memory's scoring formula on LongMemEval.

    python -m benchmarks.memory_weights DATA

Each question's candidates are measured once, and then scored with each set of weights. For each
fold, weights are chosen on the other folds, starting from a formula with every rule switched off.
The words for feedback come from the shipped weights, and are the same for all.
"""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarks.timing import print_table
from greplore import Memory
from greplore.evals.longmemeval import ABSTENTION, ALL, read_cases
from greplore.memory import Record, Turn
from greplore.memory.kinds import BUILT_IN, CONVERSATION
from greplore.memory.query import RecallQuery
from greplore.memory.ranking import MemoryRanker
from greplore.memory.record import encode, moment
from greplore.memory.scoring import WEIGHTS, Candidate, Weights, rank
from greplore.memory.snapshot import MemoryFilters
from greplore.search.request import DEFAULT_BUDGET, MAX_LIMIT, Request
from greplore.text.edges import size_of

FOLDS = 5
# The first value of each switches its rule off. The rules for named speakers never apply here.
CHOICES = {
    "reply": (1.0, 0.5, 0.25),
    "best_turn": (0.0, 0.5, 1.0),
    "feedback_in_file": (0.0, 0.35, 0.7),
    "feedback_in_turn": (0.0, 0.2),
    "length_exponent": (0.0, 0.2, 0.4),
    "repeat": (1.0, 0.85, 0.7),
    "undated": (1.0, 0.85),
    "neighbour": (0.0, 0.2),
}


class Measured(NamedTuple):
    """One question's candidates, and the labels that only `outcome` sees."""

    candidates: list[Candidate]
    is_about_time: bool
    gold: set[str]
    gold_turns: set[tuple[str, str]]


def measure(file: Path) -> Iterator[Measured]:
    for case in read_cases(file):
        if case.type == ABSTENTION or not case.gold:
            continue
        sample = {f"c{n:04}": each for n, each in enumerate(case.sample(ALL, 0), 1)}
        query = RecallQuery(case.question, moment(case.asked))
        with tempfile.TemporaryDirectory() as scratch:
            for name, each in sample.items():
                at, path = moment(each.conversation.at), f"{name}.md"
                turns = tuple(Turn(role, text, at) for role, text in each.conversation.turns)
                record = Record(id=name, kind=CONVERSATION, at=at, turns=turns, path=path)
                Path(scratch, path).write_bytes(encode(record))
            candidates = candidates_of(Memory(scratch, cache=False), query)
        gold = {name for name, each in sample.items() if each.id in case.gold}
        gold_turns = {(name, turn) for name in gold for turn in sample[name].gold_turns}
        yield Measured(candidates, query.is_about_time, gold, gold_turns)


def candidates_of(memory: Memory, query: RecallQuery) -> list[Candidate]:
    request = Request(query=query.text, limit=MAX_LIMIT)
    return memory._files.with_snapshot(
        lambda s: MemoryRanker(
            s, query, MemoryFilters(), BUILT_IN, request, floor=True
        ).candidates()
    )


def outcome(question: Measured, weights: Weights) -> tuple[bool, bool]:
    """At the default budget: all gold conversations in the top five, and all gold turns shown."""
    ranking = rank(
        question.candidates, is_about_time=question.is_about_time, floor=True, weights=weights
    )
    shown, room = [], DEFAULT_BUDGET
    for each in ranking:
        if (room := room - size_of(each.turn.text)) < 0:
            break
        shown.append((each.record.id, each.turn.text))
    top = list(dict.fromkeys(name for name, _ in shown))[:5]
    return question.gold <= set(top), question.gold_turns <= set(shown)


def report(questions: Sequence[Measured]) -> None:
    @cache
    def outcomes(weights: Weights) -> list[tuple[bool, bool]]:
        return [outcome(question, weights) for question in questions]

    def fit(numbers: list[int], without: str | None) -> Weights:
        """Coordinate ascent. Of equals the first is taken, so a rule must earn its place."""
        best = replace(WEIGHTS, **{name: values[0] for name, values in CHOICES.items()})
        for name, values in CHOICES.items():
            tried = [replace(best, **{name: value}) for value in values] * (name != without)
            best = max(tried or [best], key=lambda w: sum(sum(outcomes(w)[n]) for n in numbers))
        return best

    def means(results: Sequence[tuple[bool, bool]]) -> list[str]:
        return [f"{fmean(column):.3f}" for column in zip(*results, strict=True)]

    def cross_validate(without: str | None = None) -> tuple[list[Weights], list[str]]:
        numbers = range(len(questions))
        fitted = [fit([n for n in numbers if n % FOLDS != k], without) for k in range(FOLDS)]
        return fitted, means([outcomes(fitted[n % FOLDS])[n] for n in numbers])

    fitted, held_out = cross_validate()
    rows = [["shipped", *means(outcomes(WEIGHTS)), ""], ["held out", *held_out, ""]]
    for name, (off, *_) in CHOICES.items():
        kept = sum(asdict(each)[name] != off for each in fitted)
        rows.append([f"held out, without {name}", *cross_validate(name)[1], f"{kept} of {FOLDS}"])
    print_table(["weights", "conversations", "turns", "folds that chose the rule"], rows)


def run(data: Path) -> None:
    [file] = (data / "longmemeval").glob("longmemeval_s*.json")
    report(list(measure(file)))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    run(Path(sys.argv[1]))
