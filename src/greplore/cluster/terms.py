"""Split folded text into the terms that the cluster lists, as the embedded index does."""

import re
from bisect import bisect_left
from functools import cache

from greplore.text.chars import CJK, WORD, kind_of
from greplore.text.fold import Folded
from greplore.text.words import MAX_WORD_CHARS

# A longer run of letters and digits is a hash, and has no parts.
_MAX_MIXED_CHARS = 16
# And a longer one in mixed case is encoded data.
_MAX_NAME_CHARS = 80
_PAIR = re.compile(r"(?=([^ ]{2}))")
_TOO_LONG = re.compile(rf"(?<![^ ])[^ ]{{{MAX_WORD_CHARS + 1},}}")
_TURN = re.compile(r"[0-9](?=[^ 0-9])|[0-9](?<=[^ 0-9].)")
_COLOUR_CODE = re.compile(r"\x1b\[[0-9:;]*+.")


class _Keeping(dict[int, int]):
    """A table for `str.translate` that turns all but one kind of character into spaces."""

    def __init__(self, kind: int) -> None:
        self._kind = kind

    def __missing__(self, code: int) -> int:
        self[code] = code if kind_of(chr(code)) & self._kind else 0x20
        return self[code]


_ONLY_WORDS, _ONLY_CJK = _Keeping(WORD), _Keeping(CJK)


class SpacedText:
    """A folded text twice over, at its own length: only its `words`, and only its CJK `letters`.

    `unlisted` holds the ranges of the words that were too long to keep.
    """

    def __init__(self, folded: str) -> None:
        words = folded.translate(_ONLY_WORDS)
        self.unlisted = [each.span() for each in _TOO_LONG.finditer(words)]
        if self.unlisted:
            words = _TOO_LONG.sub(lambda word: " " * len(word[0]), words)
        self.words = words
        letters = "" if folded.isascii() else folded.translate(_ONLY_CJK)
        self.letters = "" if letters.isspace() else letters

    def terms(self, start: int, end: int) -> list[str]:
        """The words, CJK characters and pairs of them that start in a range."""
        terms = self.words[start:end].split()
        if self.letters:
            terms += self.letters[start:end].replace(" ", "")
            terms += _PAIR.findall(self.letters, start, end + 1)
        return terms

    def edge_before(self, at: int) -> int:
        """The nearest place that is not inside a word."""
        if at <= 0 or at >= len(self.words) or self.words[at] == " ":
            return min(max(at, 0), len(self.words))
        return self.words.rfind(" ", 0, at) + 1

    def edge_after(self, at: int) -> int:
        if at <= 0 or at >= len(self.words) or self.words[at - 1] == " ":
            return min(max(at, 0), len(self.words))
        return end if (end := self.words.find(" ", at)) >= 0 else len(self.words)

    def has_unlisted(self, start: int, end: int) -> bool:
        at = bisect_left(self.unlisted, start, key=lambda span: span[1])
        return at < len(self.unlisted) and self.unlisted[at][0] <= end


def identifier_parts(folded: Folded, spaced: SpacedText) -> list[tuple[int, str]]:
    """In order and with their offsets: `validate` and `Token` of `validateToken`, `HTTP` of
    `HTTPServer`, `mg` of `5mg`, and what lies on each side of a line-end hyphen.
    """
    words, original, origins = spaced.words, folded.original, folded.origins
    # Each place where a word may part, and the longest word that parts there.
    breaks: dict[int, int] = {}
    for digit in _TURN.finditer(words):
        for at in digit.span():
            if 0 < at < len(words) and (words[at - 1] <= "9") != (words[at] <= "9"):
                breaks[at] = _MAX_MIXED_CHARS
    for capital in _inner_capital().finditer(original):
        at = bisect_left(origins, capital.start())
        is_in_word = at + 1 < len(words) and words[at + 1] != " "
        if is_in_word and not original[origins[at + 1]].isupper():
            breaks[at] = _MAX_NAME_CHARS
    colours = (code.end() for code in _COLOUR_CODE.finditer(folded.text))
    breaks.update((at, MAX_WORD_CHARS) for at in (*folded.joins, *colours))

    cuts: dict[tuple[int, int], list[int]] = {}
    for at, longest in sorted(breaks.items()):
        start, end = spaced.edge_before(at), spaced.edge_after(at)
        if start < at < end and end - start <= longest:
            cuts.setdefault((start, end), []).append(at)
    return [
        (low, words[low:high])
        for (start, end), inner in cuts.items()
        for low, high in zip([start, *inner], [*inner, end], strict=True)
    ]


@cache
def _inner_capital() -> re.Pattern[str]:
    capitals = "".join(filter(str.isupper, map(chr, range(0x2200))))
    return re.compile(rf"[{capitals}](?<=\w.)")
