"""Let a word typed with its accents beat the other words that fold to the same letters.

The index has only folded text, so each place that the ranker offers is read in its own file.
"""

import heapq
import unicodedata
from collections.abc import Iterable, Iterator, Mapping

from greplore.backend import Spot
from greplore.search.query import Term
from greplore.text.fold import fold
from greplore.text.words import script_of, unit_spans

# What a word counts for with other accents, which make another word, and in a text that has no
# accents at all, where it may still be the one meant.
_OTHER_ACCENTS, _NO_ACCENTS = 0.4, 0.7
_REACH_CHARS = 100
# Finding a rare word among common ones with the same letters must not read every file.
_MAX_WAITING = 200


def accented_terms(weights: Mapping[Term, float]) -> dict[Term, float]:
    """The terms that were typed with accents, each with its share of the query's weight."""
    major = {term: weight for term, weight in weights.items() if not term.is_minor}
    total = sum(major.values())
    return {
        term: weight / total
        for term, weight in major.items()
        if term.text in term.words
        and script_of(term.text) in ("LATIN", "GREEK", "CYRILLIC")
        and _spelling(term.label) != _spelling(term.text)
    }


def with_other_accents_later(spots: Iterable[Spot], shares: Mapping[Term, float]) -> Iterator[Spot]:
    """Takes and gives spots best first. None is dropped."""
    waiting: list[tuple[float, int, Spot]] = []
    for number, spot in enumerate(spots):
        while waiting and -waiting[0][0] >= spot.score:
            yield heapq.heappop(waiting)[-1]
        if (factor := _factor(spot, shares)) == 1:
            yield spot
            continue
        score = round(spot.score * factor, 4)
        parts = (*spot.parts, ("accents", score - spot.score))
        heapq.heappush(waiting, (-score, number, spot._replace(score=score, parts=parts)))
        if len(waiting) > _MAX_WAITING:
            yield heapq.heappop(waiting)[-1]._replace(score=spot.score)
    yield from (spot for *_, spot in sorted(waiting))


def _factor(spot: Spot, shares: Mapping[Term, float]) -> float:
    text = spot.document.body.read(spot.start - _REACH_CHARS, spot.end + _REACH_CHARS).text
    folded = fold(text)
    written: dict[str, set[str]] = {term.text: set() for term in shares}
    for start, end in zip(*unit_spans(folded.text), strict=True):
        if (spellings := written.get(folded.text[start:end])) is not None:
            spellings.add(_spelling(text[slice(*folded.span(start, end))]))
    factor = 1.0
    for term, share in shares.items():
        if (found := written[term.text]) and _spelling(term.label) not in found:
            is_bare = _spelling(text) == _spelling(folded.text)
            factor -= share * (1 - (_NO_ACCENTS if is_bare else _OTHER_ACCENTS))
    return factor


def _spelling(word: str) -> str:
    """A word with its accents, and without its case or the hyphen of a line's end."""
    chars = unicodedata.normalize("NFKD", word.replace("İ", "i").casefold())
    return "".join(char for char in chars if unicodedata.category(char)[0] in "LMN")
