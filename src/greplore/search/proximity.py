"""Score every place in some folded texts by the query's terms that stand near it."""

from collections.abc import MutableSequence, Sequence
from typing import NamedTuple

import cython

from greplore.arrays import float_zeros, zeros
from greplore.text.fold import char_table

if not cython.compiled:
    from greplore.arrays import IntList
    from greplore.text.chars import CJK, WORD

# Places are cells of this many UTF-8 bytes, which hold about as much meaning in any language.
_CELL_BYTES = 24
# Terms are counted within about a sentence and within about a paragraph, in cells to each side.
_SENTENCE, _PARAGRAPH = 4, 16
_SENTENCE_SHARE = 0.25
# BM25's k1. Low, since in a passage a second term says much more than a repeated one.
_SATURATION = 0.7
# A form counts by this percentage inside a longer word.
_IN_IDENTIFIER = 70
_PEAK_SPACING = 10
_BUCKETS = 1024
# Adding this to a score drops its digits past about the seventh decimal.
_ROUNDER = 1e9

# The numbers of one form, of one pair of neighbours, and of one hit, in their lists.
_TERM, _WEIGHT, _START, _END, _IS_WORD, _NEXT = range(6)
_SECOND, _SLACK, _ROW, _NEXT_PAIR = range(4)
_CELL, _TEXT, _HIT = 4, 5, 6


class Peak(NamedTuple):
    """A good place: its score, and the range that its nearest hits span."""

    score: float
    text: int  # which one
    start: int
    end: int


class ProximityScorer:
    """Terms are known by their numbers. Add their forms and neighbours, and then score texts.

    `weights` has one for each term, and then one for each pair of neighbours to be added.
    A place is centred on a hit of a term in `centres`, and has all of `required` in reach.
    """

    def __init__(self, weights: list[float], centres: list[int], required: list[int]) -> None:
        self._table = char_table("search", True)
        self._weights: MutableSequence[float] = float_zeros(len(weights))
        self._is_centre: MutableSequence[int] = zeros(len(weights), "B")
        for term, weight in enumerate(weights):
            self._weights[term] = weight
        for term in centres:
            self._is_centre[term] = True
        self._required = required
        # Forms are chained by their first character, and pairs by their first term. 0 ends a chain.
        self._first_forms: MutableSequence[int] = zeros(_BUCKETS)
        self._first_pairs: MutableSequence[int] = zeros(len(weights))
        self._forms, self._pairs, self._codes = IntList(), IntList(), IntList()
        self._forms.append(0)
        self._pairs.append(0)
        self._in_words: MutableSequence[int] = zeros(1, "B")  # for each text and term
        self._row = 0  # where the text being scanned starts in it
        self._text_starts = IntList()
        self._scores: MutableSequence[float] = float_zeros(1)  # for each hit
        self._hits = IntList(256)
        # The hundredths of each term that the sentence and the paragraph around a place hold.
        self._near: MutableSequence[int] = zeros(len(weights))
        self._far: MutableSequence[int] = zeros(len(weights))

    def add_form(self, term: int, text: str, weight: float, is_word: bool) -> None:
        """A word counts only whole, and any other text between the edges of words."""
        codes = self._table.known_codes(text)
        bucket, start = codes[0] % _BUCKETS, self._codes.size
        for at in range(len(codes)):
            self._codes.append(codes[at])
        form = self._forms.size
        for value in (term, round(100 * weight), start, self._codes.size, is_word):
            self._forms.append(value)
        self._forms.append(self._first_forms[bucket])
        self._first_forms[bucket] = form

    def add_neighbours(self, first: int, second: int, slack: int, row: int) -> None:
        """Count `weights[row]` where `second` starts at most `slack` characters after `first`."""
        pair = self._pairs.size
        for value in (second, slack, row, self._first_pairs[first]):
            self._pairs.append(value)
        self._first_pairs[first] = pair

    def best(self, texts: list[str], in_words: list[list[int]]) -> list[float]:
        """The score of each text's best place.

        `in_words` has, for each text, the terms that also count inside its longer words.
        """
        self._find_hits(texts, in_words)
        best = [0.0] * len(texts)
        for hit_number in range(self._hits.size // _HIT):
            hit = hit_number * _HIT
            text = self._hits.items[hit + _TEXT]
            best[text] = max(best[text], self._scores[hit // _HIT])
        return best

    def peaks(self, texts: list[str], in_words: list[list[int]], each_hit: bool) -> list[Peak]:
        """The texts' best places, well apart. With `each_hit`, every hit is a place."""
        self._find_hits(texts, in_words)
        hits = self._hits.items
        places = []
        cell = -1
        for hit_number in range(self._hits.size // _HIT):
            hit = hit_number * _HIT
            is_new = hits[hit + _CELL] != cell or each_hit or len(self._required) > 1
            if is_new and self._is_centre[hits[hit + _TERM]]:
                cell = hits[hit + _CELL]
                places.append((-self._scores[hit // _HIT], hit))
        places.sort()
        peaks = []
        taken = zeros(cell + 2 * _PARAGRAPH, "B")
        for negated, hit in places:
            cell = hits[hit + _CELL]
            if (each_hit or not taken[cell]) and (core := self._core(hit, each_hit)):
                for near in range(max(cell - _PEAK_SPACING, 0), cell + _PEAK_SPACING):
                    taken[near] = True
                peaks.append(Peak(-negated, hits[hit + _TEXT], core[0], core[1]))
        return peaks

    def _find_hits(self, texts: list[str], in_words: list[list[int]]) -> None:
        codes = self._table.known_codes("".join(texts))
        width = len(self._weights)
        self._in_words = zeros(len(texts) * width, "B")
        self._text_starts.size = self._hits.size = start = 0
        for number in range(len(texts)):
            self._text_starts.append(start)
            start += len(texts[number])
            for term in in_words[number]:
                self._in_words[number * width + term] = True
        self._text_starts.append(start)
        with cython.nogil:
            cell = 0
            for number in range(self._text_starts.size - 1):
                self._row = number * width
                start, end = self._text_starts.items[number], self._text_starts.items[number + 1]
                if start < end:
                    # Empty cells keep each text out of the next one's reach.
                    cell = self._scan(codes[start:end], cell) + 2 * _PARAGRAPH + 1
            self._add_neighbour_hits()
            with cython.gil:
                self._scores = float_zeros(self._hits.size // _HIT)
            score, cell = 0.0, -1
            for number in range(self._hits.size // _HIT):
                hit = number * _HIT
                if self._hits.items[hit + _CELL] != cell:
                    score, cell = self._score(hit), self._hits.items[hit + _CELL]
                self._scores[number] = score

    def _scan(self, codes: Sequence[int], first_cell: int) -> int:
        """List each term's best form wherever one starts, in order. Gives the text's last cell."""
        table, forms, first_forms = self._table.entries, self._forms.items, self._first_forms
        looks_in_words = extra = before = 0
        for term in range(len(self._weights)):
            looks_in_words |= self._in_words[self._row + term]
        for at in range(len(codes)):
            entry = table[codes[at]]
            form = first_forms[codes[at] & (_BUCKETS - 1)]
            if (form != 0) & ((looks_in_words != 0) | (entry & before & WORD == 0)):
                first_hit = self._hits.size
                while form:
                    weight = self._weight_at(codes, at, form)
                    if weight:
                        end = at + forms[form + _END] - forms[form + _START]
                        cell = first_cell + (at + extra) // _CELL_BYTES
                        self._add_hit(first_hit, forms[form + _TERM], weight, at, end, cell)
                    form = forms[form + _NEXT]
            extra += 2 if entry & CJK else 0
            before = entry
        return first_cell + (len(codes) + extra) // _CELL_BYTES

    def _weight_at(self, codes: Sequence[int], start: int, form: int) -> int:
        """In hundredths, which add up exactly. 0 if the form is not there."""
        first = self._forms.items[form + _START]
        end = start + self._forms.items[form + _END] - first
        if end > len(codes):
            return 0
        for at in range(start, end):
            if codes[at] != self._codes.items[first + at - start]:
                return 0
        weight, is_word = self._forms.items[form + _WEIGHT], self._forms.items[form + _IS_WORD]
        if self._goes_on(codes, start, -1, is_word) or self._goes_on(codes, end - 1, 1, is_word):
            if self._in_words[self._row + self._forms.items[form + _TERM]]:
                return (weight * _IN_IDENTIFIER + 50) // 100
            return 0
        return weight

    def _goes_on(self, codes: Sequence[int], at: int, step: int, is_word: int) -> int:
        """Whether the word or number that ends at `at` goes on in this direction."""
        if not 0 <= at + step < len(codes):
            return False
        if self._table.entries[codes[at]] & self._table.entries[codes[at + step]] & WORD:
            return True
        return (  # 1.2.3 is not in 1.2.3.4
            not is_word
            and codes[at + step] == 0x2E
            and 0 <= at + 2 * step < len(codes)
            and 0x30 <= codes[at] <= 0x39
            and 0x30 <= codes[at + 2 * step] <= 0x39
        )

    def _add_hit(self, first: int, term: int, weight: int, start: int, end: int, cell: int) -> int:
        """Of the hits from `first` on, each term keeps only its best."""
        hit = first
        while hit < self._hits.size and self._hits.items[hit + _TERM] != term:
            hit += _HIT
        if hit == self._hits.size:
            self._hits.reserve(_HIT)
            self._hits.size += _HIT
        elif self._hits.items[hit + _WEIGHT] >= weight:
            return 0
        self._hits.items[hit + _TERM], self._hits.items[hit + _WEIGHT] = term, weight
        self._hits.items[hit + _START], self._hits.items[hit + _END] = start, end
        self._hits.items[hit + _CELL] = cell
        self._hits.items[hit + _TEXT] = self._row // len(self._weights)
        return 0

    def _add_neighbour_hits(self) -> int:
        """Put a hit of a pair after each hit that the pair's second term follows closely."""
        count = self._hits.size
        for hit_number in range(count // _HIT):
            hit = hit_number * _HIT
            term, text = self._hits.items[hit + _TERM], self._hits.items[hit + _TEXT]
            start, end = self._hits.items[hit + _START], self._hits.items[hit + _END]
            self._copy_hit(hit, term)
            pair = self._first_pairs[term]
            while pair:
                for later_number in range(hit // _HIT + 1, count // _HIT):
                    later = later_number * _HIT
                    place = self._hits.items[later + _START]
                    is_far = place > end + self._pairs.items[pair + _SLACK]
                    if is_far or self._hits.items[later + _TEXT] != text:
                        break
                    second = self._pairs.items[pair + _SECOND]
                    if place > start and self._hits.items[later + _TERM] == second:
                        self._copy_hit(hit, self._pairs.items[pair + _ROW])
                        break
                pair = self._pairs.items[pair + _NEXT_PAIR]
        self._hits.size -= count
        for at in range(self._hits.size):
            self._hits.items[at] = self._hits.items[count + at]
        return 0

    def _copy_hit(self, hit: int, term: int) -> int:
        for at in range(_HIT):
            self._hits.append(term if at == _TERM else self._hits.items[hit + at])
        return 0

    def _first_within(self, hit: int, reach: int) -> int:
        cell = self._hits.items[hit + _CELL]
        while hit and self._hits.items[hit - _HIT + _CELL] >= cell - reach:
            hit -= _HIT
        return hit

    def _score(self, centre: int) -> float:
        hits, cell = self._hits.items, self._hits.items[centre + _CELL]
        first = end = self._first_within(centre, _PARAGRAPH)
        while end < self._hits.size and hits[end + _CELL] <= cell + _PARAGRAPH:
            self._far[hits[end + _TERM]] += hits[end + _WEIGHT]
            if -_SENTENCE <= hits[end + _CELL] - cell <= _SENTENCE:
                self._near[hits[end + _TERM]] += hits[end + _WEIGHT]
            end += _HIT
        score, half = 0.0, 100 * _SATURATION
        for hit_number in range(first // _HIT, end // _HIT):
            hit = hit_number * _HIT
            term = hits[hit + _TERM]
            near, far = self._near[term], self._far[term]
            if far:
                gain = _SENTENCE_SHARE * near / (near + half)
                score += self._weights[term] * (gain + (1 - _SENTENCE_SHARE) * far / (far + half))
                self._near[term] = self._far[term] = 0
        # Rounded, so that the order of adding cannot decide between two equal places.
        return (score * (_SATURATION + 1) + _ROUNDER) - _ROUNDER

    def _core(self, centre: int, each_hit: bool) -> tuple[int, int] | None:
        """The span of the hits in a place's sentence, and of the nearest of each required term."""
        hits, cell = self._hits.items, self._hits.items[centre + _CELL]
        start, end = hits[centre + _START], hits[centre + _END]
        reach = 0 if self._required else _SENTENCE
        for hit_number in range(self._first_within(centre, reach) // _HIT, self._hits.size // _HIT):
            hit = hit_number * _HIT
            if each_hit or hits[hit + _CELL] > cell + reach:
                break
            if self._is_centre[hits[hit + _TERM]]:
                start, end = min(start, hits[hit + _START]), max(end, hits[hit + _END])
        for term in self._required:
            nearest, least = -1, 0
            for hit_number in range(
                self._first_within(centre, 2 * _PARAGRAPH) // _HIT, self._hits.size // _HIT
            ):
                hit = hit_number * _HIT
                if hits[hit + _CELL] > cell + 2 * _PARAGRAPH:
                    break
                distance = abs(hits[hit + _START] - hits[centre + _START])
                if hits[hit + _TERM] == term and (nearest < 0 or distance <= least):
                    nearest, least = hit, distance
            if nearest < 0:
                return None
            start, end = min(start, hits[nearest + _START]), max(end, hits[nearest + _END])
        return start, end
