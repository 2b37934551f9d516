"""Pick the few files whose turns are worth scoring, from the cache alone."""

import heapq
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import chain, islice

from greplore.backend import View
from greplore.memory.kinds import Kind
from greplore.memory.query import RecallQuery
from greplore.memory.scoring import IN_SPAN, IN_SPAN_ALONE
from greplore.memory.snapshot import MemoryFilters, Snapshot
from greplore.search.rank import Ranker
from greplore.search.request import Request

# The fewest files that a recall reads.
MIN_FILES = 40
# About the size of a header, which takes none of the budget.
_HEADER_BYTES = 110
_USUAL_TURN_BYTES = 500
# More is read than fits the page, since the texts are then ranked anew.
_SPARE = 1.25
# Files are taken by their words so many at a time, and then ordered by kind and age too.
_REORDERED = 100
# So that a flood of one kind cannot crowd out another before the texts are compared.
_PER_KIND = 6
# Past this much text, only as many files are read as it takes to fill the page.
_AFFORDABLE_BYTES = 4_000_000
# The cache takes v1.2.3.4 to hold v1.2.3. This many files are read to tell them apart.
_MAX_IDENTIFIER_CHECKS = 5000


def candidate_files(
    snapshot: Snapshot,
    view: View,
    ranker: Ranker,
    query: RecallQuery,
    filters: MemoryFilters,
    kinds: Mapping[str, Kind],
    request: Request,
) -> list[str]:
    """The best files by their words, their kind and the days asked for."""
    scores = _timed(snapshot, view, query, ranker.file_scores)
    if ranker.query.required:
        scores = {path: scores.get(path, 0) + 1e-6 for path in ranker.file_counts()}
    today, day_and_kind = query.now.toordinal(), cache(snapshot.day_and_kind)

    def boosted(path: str) -> float:
        day, kind = day_and_kind(path)
        return scores.get(path, 0) * (kinds[kind].boost(today - day) if kind in kinds else 1.0)

    def in_order(among: Mapping[str, float]) -> Iterator[str]:
        """Kind and age change a score by little, so they only reorder files that are close."""
        ranked = best_first(among)
        while close := list(islice(ranked, _REORDERED)):
            yield from sorted(close, key=boosted, reverse=True)

    def is_admitted(path: str) -> bool:
        turns = snapshot.record(path).turns if filters.has_dates else None
        return turns is None or any(filters.admits(turn.at) for turn in turns)

    chosen: list[str] = []
    if query.identifiers:
        terms = (ranker.query.by_text[text] for text in query.identifiers)
        forms = [ranker.expansion.forms[term] for term in terms if term in ranker.expansion.forms]
        held = Counter(path for counts in ranker.searcher.file_counts(forms) for path in counts)
        holders = (
            path
            for count in sorted(set(held.values()), reverse=True)
            for path in in_order({p: scores.get(p, 0) for p, n in held.items() if n == count})
            if is_admitted(path)
        )
        exact = (
            path
            for path in islice(holders, _MAX_IDENTIFIER_CHECKS)
            if any(query.identifiers_in(turn.text) for turn in snapshot.record(path).turns)
        )
        chosen += _enough(exact, snapshot, request)
    ranked = filter(is_admitted, in_order(scores))
    best = list(islice(ranked, MIN_FILES if filters.has_dates else _REORDERED))
    chosen += _enough(chain(best, ranked), snapshot, request)
    for name in kinds:
        of_kind = [path for path in best if day_and_kind(path)[1] == name]
        if len(of_kind) < _PER_KIND and len(best) < len(scores):
            others = {path: scores[path] for path in snapshot.of_kind(name).intersection(scores)}
            of_kind = list(islice(filter(is_admitted, best_first(others)), _PER_KIND))
        chosen += of_kind[:_PER_KIND]
    return list(dict.fromkeys(chosen))


def _enough(paths: Iterator[str], snapshot: Snapshot, request: Request) -> Iterator[str]:
    """At least MIN_FILES if that is affordable, and always more than the page can show."""
    read = on_page = 0
    for count, path in enumerate(paths, -request.offset):
        is_page_full = count > request.limit or (on_page > _SPARE * request.budget and count > 1)
        if is_page_full and (count + request.offset >= MIN_FILES or read > _AFFORDABLE_BYTES):
            return
        size = snapshot.document(path).entry.size
        read += size
        # A conversation may give one short turn, and a note gives all of its text.
        on_page += min(max(size - _HEADER_BYTES, 1), _USUAL_TURN_BYTES) * (count >= 0)
        yield path


def best_first(scores: Mapping[str, float]) -> Iterator[str]:
    """Sorts only as far as is taken. Of equals the later path comes first: ids sort by time."""
    given, count = 0, _REORDERED
    while given < len(scores):
        least = heapq.nlargest(count, scores.values())[-1]
        best = sorted([(s, path) for path, s in scores.items() if s >= least], reverse=True)
        yield from (path for _, path in best[given:])
        given, count = len(best), 8 * len(best)


def _timed(
    snapshot: Snapshot, view: View, query: RecallQuery, scores: dict[str, float]
) -> dict[str, float]:
    if not query.spans:
        return scores
    scores = dict(scores)
    fits: dict[str, float] = {}
    for span in query.spans:
        # A day beside the span may be in it, in the asker's zone.
        fits = dict.fromkeys(snapshot.said_in(*span), 0.5) | fits
        fits |= dict.fromkeys(snapshot.said_in(*span, slack=0) | snapshot.with_events_in(*span), 1)
    alone = IN_SPAN_ALONE * max(scores.values(), default=1.0) * query.is_about_time
    for path, fit in fits.items():
        if path in scores or (alone and path in view):
            scores[path] = (scores.get(path, 0) + alone * fit) * (1 + IN_SPAN * fit)
    return scores
