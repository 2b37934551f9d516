"""Pick the few files whose turns are worth scoring, from the cache alone."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import accumulate, islice

from greplore.backend import View
from greplore.memory.kinds import Kind
from greplore.memory.question import Question
from greplore.memory.snapshot import Filters, Snapshot
from greplore.search.rank import Ranker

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
) -> list[str]:
    scores = _timed(snapshot, view, question, dict(ranker.file_scores))
    if ranker.query.required:
        scores = {path: scores.get(path, 0) + 1e-6 for path in ranker.file_counts()}
    today, days, kind_of = question.now.toordinal(), snapshot.days, snapshot.kinds

    @cache
    def boost(kind: str, day: int) -> float:
        return kinds[kind].boost(today - day) if kind in kinds else 1.0

    scores = {path: score * boost(kind_of[path], days[path]) for path, score in scores.items()}

    def admitted(among: Mapping[str, float]) -> Iterator[str]:
        for path in best_first(among):
            turns = snapshot.record(path).turns if filters.has_dates else None
            if turns is None or any(filters.admits(turn.at) for turn in turns):
                yield path

    chosen: list[str] = []
    if question.identifiers:
        terms = (ranker.query.by_text[text] for text in question.identifiers)
        forms = [ranker.expansion.forms[term] for term in terms if term in ranker.expansion.forms]
        held = Counter(path for counts in ranker.searcher.file_counts(forms) for path in counts)
        step = max(scores.values(), default=0) + 1
        holders = admitted({path: scores.get(path, 0) + n * step for path, n in held.items()})
        exact = (
            path
            for path in islice(holders, _MAX_IDENTIFIER_CHECKS)
            if any(question.identifiers_in(turn.text) for turn in snapshot.record(path).turns)
        )
        chosen += islice(exact, depth)
    chosen += islice(admitted(scores), depth)
    chosen = list(dict.fromkeys(chosen))
    sizes = accumulate(view.document(path).entry.size for path in chosen)
    chosen = chosen[: max(sum(size <= _AFFORDABLE_BYTES for size in sizes), wanted)]
    by_kind: dict[str, dict[str, float]] = defaultdict(dict)
    for path, score in scores.items():
        by_kind[kind_of[path]][path] = score
    for name in kinds:
        chosen += islice(admitted(by_kind[name]), _PER_KIND)
    return list(dict.fromkeys(chosen))


def best_first(scores: Mapping[str, float]) -> Iterator[str]:
    """Sorts only as far as is taken. Of equals the later path comes first: ids sort by time."""
    given, count = 0, 64
    while given < len(scores):
        best = heapq.nlargest(count, zip(scores.values(), scores, strict=True))
        yield from (path for _, path in best[given:])
        given, count = count, count * 8


def _timed(
    snapshot: Snapshot, view: View, question: Question, scores: dict[str, float]
) -> dict[str, float]:
    fits: dict[str, float] = {}
    for span in question.spans:
        # A day beside the span may be in it, in the asker's zone.
        fits = dict.fromkeys(snapshot.said_in(*span), 0.5) | fits
        fits |= dict.fromkeys(snapshot.said_in(*span, slack=0) | snapshot.with_events_in(*span), 1)
    alone = IN_SPAN_ALONE * max(scores.values(), default=1.0) * question.is_about_time
    for path, fit in fits.items():
        if path in scores or (alone and path in view):
            scores[path] = (scores.get(path, 0) + alone * fit) * (1 + IN_SPAN * fit)
    return scores
