"""Pick the few files whose turns are worth scoring, from the cache alone."""

from collections.abc import Iterator, Mapping
from itertools import islice

import numpy as np

from greplore.backend import View
from greplore.memory.kinds import Kind
from greplore.memory.question import Question
from greplore.memory.snapshot import Filters, Snapshot
from greplore.search.rank import Ranker
from greplore.text.chars import Array

# What a memory of the days that a question names gains,
IN_SPAN = 0.6
# and its share of the best score if the question is about those days themselves.
IN_SPAN_ALONE = 0.4
# So that a flood of one kind cannot crowd out another before the texts are compared.
_PER_KIND = 6
# Past this much text, only as many files are read as there are results wanted.
_AFFORDABLE_BYTES = 4_000_000
# The cache takes v1.2.3.4 to hold v1.2.3. This many files are read to tell them apart.
_MAX_IDENTIFIER_CHECKS = 5000


def candidates(
    snapshot: Snapshot,
    view: View,
    ranker: Ranker,
    question: Question,
    filters: Filters,
    kinds: Mapping[str, Kind],
    *,
    depth: int,
    wanted: int,
) -> list[int]:
    catalog = view.catalog
    scores = _timed(snapshot, view, question, ranker.file_scores.copy())
    if ranker.query.required:
        scores = (scores + 1e-6) * (ranker.file_counts() > 0)
    numbers = scores.nonzero()[0]
    ages = (question.now.toordinal() - snapshot.days[numbers]).astype(float)
    members = [snapshot.of_kind(name)[numbers].nonzero()[0] for name in kinds]
    for kind, some in zip(kinds.values(), members, strict=True):
        scores[numbers[some]] *= kind.boost(ages[some])

    def admitted(among: Array, by: Array) -> Iterator[int]:
        for number in best_first(among, by, view):
            turns = snapshot.record(number).turns if filters.has_dates else None
            if turns is None or any(filters.admits(turn.at) for turn in turns):
                yield number

    chosen: list[int] = []
    if question.identifiers:
        held = np.zeros(len(scores))
        for text in question.identifiers:
            if found := ranker.expansion.found.get(ranker.query.by_text[text]):
                held += catalog.mask(catalog.block_files.take(found.blocks))
        holders = admitted(held.nonzero()[0], scores + held * (scores.max(initial=0) + 1))
        exact = (
            number
            for number in islice(holders, _MAX_IDENTIFIER_CHECKS)
            if any(question.identifiers_in(turn.text) for turn in snapshot.record(number).turns)
        )
        chosen += islice(exact, depth)
    chosen += islice(admitted(numbers, scores), depth)
    chosen = list(dict.fromkeys(chosen))
    affordable = int((catalog.sizes[chosen].cumsum() <= _AFFORDABLE_BYTES).sum())
    chosen = chosen[: max(affordable, wanted)]
    for some in members:
        chosen += islice(admitted(numbers[some], scores), _PER_KIND)
    return list(dict.fromkeys(chosen))


def best_first(numbers: Array, scores: Array, view: View) -> Iterator[int]:
    """Sorts only as far as is taken. Of equals the later path comes first: ids sort by time."""
    count = 64
    while len(numbers):
        values, count = scores[numbers].round(9), min(count, len(numbers))
        is_best = values >= np.partition(values, -count)[-count]
        best = numbers[is_best]
        yield from best[np.lexsort((-view.catalog.path_ranks[best], -values[is_best]))].tolist()
        numbers, count = numbers[~is_best], count * 4


def _timed(snapshot: Snapshot, view: View, question: Question, scores: Array) -> Array:
    if not question.spans:
        return scores
    fit = np.zeros(len(scores))
    for span in question.spans:
        # A day beside the span may be in it, in the asker's zone.
        fit = np.maximum(fit, 0.5 * snapshot.said_in(*span))
        fit[snapshot.said_in(*span, slack=0) | snapshot.with_events_in(*span)] = 1
    fit *= view.mask
    if question.is_about_time:
        scores += IN_SPAN_ALONE * (scores.max(initial=0) or 1.0) * fit
    timed: Array = scores * (1 + IN_SPAN * fit)
    return timed
