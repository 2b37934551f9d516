"""Use the index to pick the few stretches of the corpus that may hold a quotation."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from greplore.backend import Document, Excerpt, Forms, RankedQuery, View, WeightedTerm
from greplore.backend.matches import MARKUP_CHARS
from greplore.deadline import Deadline
from greplore.structure.reading import has_markup
from greplore.text.chars import CJK, HYPHENS
from greplore.text.edges import size_of
from greplore.text.fold import fold
from greplore.text.languages.persian import gaps, spacings
from greplore.text.phrase import Phrase
from greplore.text.words import MAX_WORD_CHARS, index_terms, is_word_char, runs, unit_spans
from greplore.verify.wording import Part, Wording

_MAX_TERMS = 48
_MAX_LISTS = 8
# Bounds the work on common words, however large the corpus.
_MAX_POSTINGS = 400_000
# Past its few rarest words, a quotation's others add little and cost the most.
_SURE_VOTERS = 4
_MAX_VOTES = 60_000
_SHORTLIST = 200
# The more words a quotation has, the better the votes, and the shorter its list can be.
_MAX_PAIR_TESTS = 2400
_MAX_ALIKE = 3
# Room for a word's edge, and for indentation that folding has taken out.
_MARGIN_CHARS = 200
# The index may hold such a word whole or in pieces, depending on how the source spells it.
_UNSURE_WORD = re.compile(rf"(?<!\w)\w++(?:(?:[{HYPHENS}]\s*+|[*`ʼ]++)\w++)+")


class Place(NamedTuple):
    """A part of a file that may hold a quotation."""

    document: Document
    excerpt: Excerpt


def place_around(document: Document, start: int, end: int, wording: Wording) -> Place:
    """With room for a quotation that only touches the range."""
    margin = _margin(wording) + MARKUP_CHARS * has_markup(document.path)
    return Place(document, document.body.read(start - margin, end + margin))


def _margin(wording: Wording) -> int:
    return 2 * wording.reach + _MARGIN_CHARS


class Places:
    """Where one view may hold one quotation. Once the deadline passes, places may be missing."""

    def __init__(self, view: View, wording: Wording, deadline: Deadline) -> None:
        self._view = view
        self._searcher = view.searcher(deadline)
        self._wording = wording
        self._size = size_of(wording.text) + 3 * (wording.reach - len(wording.text))

    def holding_all(
        self, start: int = 0, end: int | None = None, *, beside: Forms | None = None
    ) -> Iterator[Place]:
        """Where its words stand close together, by path and then by offset.

        For a view of one file, `start` and `end` give a range that the place must touch.
        `beside` is one more term that it must hold.
        """
        if stretches := [text for part in self._wording.parts for text in _stretches(part)]:
            counts = self._counts([term for text in stretches for term in index_terms(text)])
            terms = list(counts)[:_MAX_LISTS]
            longest = sorted(stretches, key=len, reverse=True)[:2]
            terms += [Forms(phrase=Phrase(t)) for t in longest if len(index_terms(t)) > 1]
        else:
            whole = max((part.text for part in self._wording.parts), key=len)
            texts = {fold(text).text for text in spacings(whole)}
            texts |= {text.replace("-", "") for text in texts}
            terms = [Forms(substrings=tuple(sorted(texts - {""})))]
        terms += [beside] if beside else []
        margin = _margin(self._wording)
        for path, low, high in self._searcher.regions_with_all(terms, self._size):
            if end is None or (low - margin < end and start < high + margin):
                yield place_around(self._view.document(path), low, high, self._wording)

    def most_alike(self) -> Iterator[Place]:
        """Where most of its rarer words stand together, and most nearly in its order."""
        folded = [fold(part.text).text for part in self._wording.parts]
        blocks = self._searcher.statistics().block_count
        voters: list[WeightedTerm] = []
        spent = 0
        for forms, count in self._counts([t for text in folded for t in index_terms(text)]).items():
            spent += count
            if voters and spent > (_MAX_POSTINGS if len(voters) < _SURE_VOTERS else _MAX_VOTES):
                break
            voters += [WeightedTerm(forms, math.log(2 + blocks / count))] if count else []
        pairs = [pair for text in folded for pair in _neighbours(text)][:_MAX_TERMS]
        shortlist = min(_SHORTLIST, _MAX_PAIR_TESTS // max(len(pairs), 1))
        query = RankedQuery(voters, batch_size=shortlist)
        windows = next(self._searcher.best_windows(query), [])
        windows.sort(key=lambda window: -sum(map(window.text.__contains__, pairs)))
        for path, start, end in list(dict.fromkeys((w.path, w.start, w.end) for w in windows))[
            :_MAX_ALIKE
        ]:
            yield place_around(self._view.document(path), start, end, self._wording)

    def _counts(self, terms: list[str]) -> dict[Forms, int]:
        """The rarest first."""
        terms = list(dict.fromkeys(terms))
        if len(terms) > _MAX_TERMS:
            terms = [terms[n * len(terms) // _MAX_TERMS] for n in range(_MAX_TERMS)]
        forms = [Forms(words=(t,)) if is_word_char(t[0]) else Forms(texts=(t,)) for t in terms]
        counts = [count.occurrences for count in self._searcher.count(forms)]
        return dict(sorted(zip(forms, counts, strict=True), key=lambda pair: pair[1]))


def _stretches(part: Part) -> list[str]:
    """Runs of words that any source which holds the part has just so in its folded text."""
    text = _without_half_spaced(part.text)
    text = _UNSURE_WORD.sub(lambda word: word[0] if _has_cjk(word[0]) else ",", text)
    if part.open_start:
        text = re.sub(r"^\w+", "", text)
    if part.open_end:
        text = re.sub(r"\b\w+$", "", text)
    kept = (
        run if run == " " or kind == CJK or (kind and len(run) <= MAX_WORD_CHARS) else ","
        for kind, run in runs(fold(text).text)
    )
    return [stretch.strip() for stretch in "".join(kept).split(",") if stretch.strip()]


def _without_half_spaced(text: str) -> str:
    """A comma for each Persian word that a source may join to its neighbour, or part in two."""
    if not (places := gaps(text)):
        return text
    return re.sub(
        r"\S+",
        lambda word: "," if any(word.start() - 1 <= at <= word.end() for at in places) else word[0],
        text,
    )


def _has_cjk(text: str) -> bool:
    return any(kind == CJK for kind, _ in runs(text))


def _neighbours(folded: str) -> list[str]:
    """Each word or CJK character with the next."""
    starts, ends = unit_spans(folded)
    return [folded[start:end] for start, end in zip(starts, ends[1:], strict=False)]
