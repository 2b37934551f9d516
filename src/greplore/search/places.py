"""Scored places in windows, and the order in which they are shown."""

import heapq
import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import NamedTuple

from greplore.backend import Document, Spot, View, Window
from greplore.search.priors import Factors
from greplore.text.fold import Folded, fold

# Then the next batch of windows is read, in case it holds better places than those left.
_PLACES_PER_BATCH = 36
# Places this close end up in one passage, so they count as one of their file's.
_ONE_PASSAGE_CHARS = 350
# Past this many, a file's further places are lowered no more.
_MAX_SPREAD_STEPS = 12
# This much is read to each side of a place, so that its passage needs no second read.
_READ_AHEAD_CHARS = 1800


class ScoredPlace(NamedTuple):
    """A range of a window's text. Its score is `words`, `heading` and `file`, times `factors`."""

    score: float
    window: Window
    start: int
    end: int
    words: float
    heading: float
    file: float  # by the file's whole text and its name
    factors: Factors = ()

    def parts(self) -> tuple[tuple[str, float], ...]:
        """The score as a sum, with each factor as what it adds or takes away."""
        name = min(self.window.name_score, self.file)
        parts = [("words", self.words), ("heading", self.heading), ("file", self.file - name)]
        parts.append(("name", name))
        total = self.words + self.heading + self.file
        for rule, factor in self.factors:
            parts.append((rule, total * (factor - 1)))
            total *= factor
        return tuple(parts)


def best_first(
    batches: Iterator[Iterable[ScoredPlace]], spread: Callable[[Window], float]
) -> Iterator[ScoredPlace]:
    """`spread` gives the share that a place keeps for each better one of its file."""
    heap: list[tuple[float, str, int, int, int, ScoredPlace]] = []
    given: dict[str, list[int]] = defaultdict(list)
    ceiling, serial = math.inf, count()
    while (batch := next(batches, None)) is not None or heap:
        for place in batch or ():
            window = place.window
            lead = window.lead + place.start
            heap.append((-place.score, window.path, window.start, lead, next(serial), place))
        heapq.heapify(heap)
        left = _PLACES_PER_BATCH
        while heap and left:
            negated, path, start, lead, number, place = heapq.heappop(heap)
            others, share = given[path], 1.0
            if others:
                share = spread(place.window) ** len(others)
            score = round(place.score * share, 4)
            if score < -negated:
                heapq.heappush(heap, (-score, path, start, lead, number, place))
                continue
            offset = start + lead
            if len(others) < _MAX_SPREAD_STEPS and all(
                abs(offset - other) > _ONE_PASSAGE_CHARS for other in others
            ):
                others.append(offset)
            if share != 1:
                place = place._replace(factors=(*place.factors, ("same file", share)))
            ceiling = min(ceiling, score)  # a later batch may hold a slightly better one
            left -= 1
            yield place if ceiling == place.score else place._replace(score=ceiling)


class Locator:
    """Maps places in folded text back to their files' own text."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._documents: dict[str, Document] = {}
        self._folded: dict[tuple[str, int, int], Folded] = {}

    def spot_of(self, place: ScoredPlace) -> Spot:
        window = place.window
        if not (document := self._documents.get(window.path)):
            document = self._documents[window.path] = self._view.document(window.path)
        if place.start == place.end:
            return Spot(document, 0, 0, place.score, parts=place.parts())
        first = max(window.start - 1, 0)  # a neighbour on each side decides how white space folds
        key = window.path, window.start, window.end
        if (folded := self._folded.get(key)) is None:
            near = window.start + window.lead + place.start
            reach = _READ_AHEAD_CHARS // (3 if document.is_mostly_cjk else 1)
            low, high = min(first, near - reach), max(window.end + 1, near + reach)
            pages = document.body.pages_over(max(low, 0), min(high, document.body.length))
            if len(self._folded) > _PLACES_PER_BATCH:
                self._folded.clear()
            text = pages.text[first - pages.offset : window.end + 1 - pages.offset]
            folded = self._folded[key] = fold(text)
        shift = bisect_left(folded.origins, window.start - first) + window.lead
        total = len(folded.origins)
        low, high = folded.span(min(place.start + shift, total - 1), min(place.end + shift, total))
        return Spot(document, first + low, first + high, place.score, parts=place.parts())
