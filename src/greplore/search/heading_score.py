"""What the query's terms add to a place by standing in the heading above it."""

import math
import re
from collections.abc import Mapping
from functools import lru_cache

from greplore.search.query import Term
from greplore.structure.names import HUMP
from greplore.text.fold import fold_letters

# Beside the terms near a place, these count by such shares.
_HEADING = 0.25
_DEFINITION_NAME = 0.4  # in code, where a name is often all that says what a function does


class HeadingScorer:
    """Scores headings for one query, given the weight of each of its terms."""

    def __init__(self, weights: Mapping[Term, float]) -> None:
        self._weights = weights
        self._needles = [(needle, term) for term in weights for needle in term.needles]
        self._terms_of_word: dict[str, list[Term]] = {}
        for term in weights:
            for word in term.words:
                self._terms_of_word.setdefault(word, []).append(term)

    def score(self, title: str | None, is_code: bool) -> float:
        if not title:
            return 0.0
        folded, words = _folded(title, is_code)
        terms = {term for needle, term in self._needles if needle in folded}
        for word in self._terms_of_word.keys() & words:
            terms.update(self._terms_of_word[word])
        share = _DEFINITION_NAME if is_code else _HEADING
        return share * math.fsum(map(self._weights.__getitem__, terms))


@lru_cache(maxsize=4096)
def _folded(title: str, is_code: bool) -> tuple[str, tuple[str, ...]]:
    """Its folded text and its words."""
    folded = fold_letters(f"{title} {HUMP.sub(' ', title)}" if is_code else title)
    return folded, tuple(re.findall(r"[^\W_]+", folded))
