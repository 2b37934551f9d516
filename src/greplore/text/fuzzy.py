"""A word or phrase, and where a text has something within an edit similarity of it."""

from itertools import accumulate

from rapidfuzz.distance.Levenshtein import normalized_similarity
from rapidfuzz.process import extract

from greplore.errors import InputError
from greplore.text.fold import fold
from greplore.text.phrase import Span
from greplore.text.words import is_word_char, unit_spans

# A match must lie within two neighbouring blocks.
MAX_FUZZY_CHARS = 200
# A phrase is compared only where near words make up this share of its letters.
_MIN_NEAR_SHARE = 0.4
_ROUNDING = 1e-6


def near(word: str, choices: list[str], similarity: float) -> list[tuple[str, float, int]]:
    """The choices within a similarity of `word`: each with its similarity and its place."""
    cutoff = max(0.0, similarity - _ROUNDING)
    return extract(word, choices, scorer=normalized_similarity, score_cutoff=cutoff, limit=None)


class Fuzzy:
    """A match starts and ends at the edges of words. Its quality is its similarity."""

    def __init__(self, text: str, similarity: float, *, case_sensitive: bool = False) -> None:
        self.similarity = similarity
        self.case_sensitive = case_sensitive
        folded = fold(text, keep_case=case_sensitive).text
        starts, ends = unit_spans(folded)
        self.units = [folded[a:b] for a, b in zip(starts, ends, strict=True)]
        self.text = folded[starts[0] : ends[-1]] if self.units else ""
        if len(self.text) > MAX_FUZZY_CHARS:
            raise InputError(
                f"A fuzzy query may have {MAX_FUZZY_CHARS} characters. Shorten it, or try auto."
            )
        is_cjk = not any(is_word_char(unit[0]) for unit in self.units)
        share = similarity - _ROUNDING if is_cjk else _MIN_NEAR_SHARE
        self.letters_needed = share * sum(map(len, self.units))
        self._slack = int(len(self.units) * (1 - similarity) / similarity) if is_cjk else 1
        self.is_word = len(self.units) == 1 and not is_cjk

    def find(self, text: str) -> list[Span]:
        folded = fold(text, keep_case=self.case_sensitive)
        return [Span(*folded.span(a, b), score) for a, b, score, _ in self.find_folded(folded.text)]

    def find_folded(self, text: str) -> list[Span]:
        starts, ends = unit_spans(text)
        units = [text[a:b] for a, b in zip(starts, ends, strict=True)]
        if self.is_word:
            found = near(self.text, units, self.similarity)
            return sorted(Span(starts[at], ends[at], score) for _, score, at in found)

        letters: dict[str, int] = {}
        vocabulary = list(set(units))
        for wanted in self.anchors():
            for unit, _, _ in near(wanted, vocabulary, self.similarity):
                letters[unit] = max(letters.get(unit, 0), len(wanted))
        totals = list(accumulate((letters.get(unit, 0) for unit in units), initial=0))
        windows: list[tuple[int, int]] = []
        count = len(self.units)
        for length in range(max(1, count - self._slack), count + self._slack + 1):
            windows += [
                (starts[at], ends[at + length - 1])
                for at in range(len(units) - length + 1)
                if totals[at + length] - totals[at] >= self.letters_needed
            ]
        found = near(self.text, [text[a:b] for a, b in windows], self.similarity)
        taken = bytearray(len(text))
        spans = []
        for _, score, at in sorted(found, key=lambda each: (-each[1], windows[each[2]])):
            start, end = windows[at]
            if taken.find(1, start, end) < 0:
                taken[start:end] = b"\1" * (end - start)
                spans.append(Span(start, end, score))
        return sorted(spans)

    def anchors(self) -> list[str]:
        """Its units and, for two words that are one elsewhere, the two together."""
        is_two_words = len(self.units) == 2 and all(is_word_char(u[0]) for u in self.units)
        return self.units + ["".join(self.units)] * is_two_words
