"""Find a run of words in a source, allowing only the differences that `normalized` allows.

Both texts are folded, and their soft characters (white space, dashes, emphasis) are set aside.
Where the remaining letters agree, what stood between them is compared in the originals.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import compress
from typing import Any

from greplore.text.chars import HYPHENS, WIDE, WORD, fold_char, kind_of
from greplore.text.fold import fold
from greplore.text.scripts import HALF_SPACE, TATWEEL
from greplore.text.spelling import keeps_spelling
from greplore.verify.edges import VOICING_MARKS

_LINE_END_HYPHEN = re.compile(rf"[{HYPHENS}][ \t]*[\r\n][\s>]*")
# This unseen control shows what follows it backwards, so that 45 reads 54.
_REVERSES = "\u202e"
_NUMBER_MARKS = ".,:/"
_SOFT_CHARS = " -*_`"
_IS_HARD = bytes(chr(code) not in _SOFT_CHARS for code in range(256))


class Letters:
    """A text's hard characters, folded for verification."""

    def __init__(self, original: str) -> None:
        self.original = original
        # The mark in front keeps a leading ">" from being taken for a block quotation's.
        self._folded = fold(f"*{original}", "verify")
        self.text = self._folded.text
        for char in _SOFT_CHARS:
            self.text = self.text.replace(char, "")

    @cached_property
    def origins(self) -> list[int]:
        """Each letter's offset in the original. Most texts hold no match, and never need it."""
        is_hard = self._folded.text.encode("ascii", "replace").translate(_IS_HARD)
        return [at - 1 for at in compress(self._folded.origins.tolist(), is_hard)]

    def find(self, wanted: "Letters") -> Iterator[int]:
        at = -1
        while wanted.text and (at := self.text.find(wanted.text, at + 1)) >= 0:
            yield at

    def span(self, at: int, length: int) -> tuple[int, int]:
        start, end = self.origins[at], self.origins[at + length - 1] + 1
        limit = self.origins[at + length] if at + length < len(self.text) else len(self.original)
        while end < limit and _is_mark(self.original[end]):
            end += 1
        return start, end

    def agrees(self, at: int, wanted: "Letters") -> bool:
        """Whether the same letters, which stand here, also make the same words."""
        length = len(wanted.text)
        origins = self.origins[at : at + length]
        # Half of a ligature is no edge.
        beside = [n for n in (at - 1, at + length) if 0 <= n < len(self.text)]
        if any(self.origins[n] in (origins[0], origins[-1]) and self._is_word(n) for n in beside):
            return False
        if _REVERSES in wanted.original and _REVERSES not in self.original:
            return False
        if not keeps_spelling(self.original, *self.span(at, length), wanted.original):
            return False
        if self.original.startswith(wanted.original, origins[0]):
            return True
        for n in range(length - 1):
            if self._between(at + n) != wanted._between(n) and self._readings(at + n).isdisjoint(
                wanted._readings(n)
            ):
                return False
        ours = map(self.original.__getitem__, origins)
        theirs = map(wanted.original.__getitem__, wanted.origins)
        return wanted.text.isascii() or all(
            a == b or min(a, b) < "\u3400" or _are_one_character(a, b)
            for a, b in zip(ours, theirs, strict=True)
        )

    def _is_word(self, n: int) -> bool:
        return bool(kind_of(self.text[n]) & WORD)

    def _is_wide(self, n: int) -> bool:
        """Whether white space beside it means nothing, as beside Chinese and its punctuation."""
        if kind := kind_of(self.text[n]):
            return bool(kind & WIDE)
        char = self.original[self.origins[n]]
        is_wide = unicodedata.east_asian_width(char) in "WF" or char == "∶"
        return is_wide and unicodedata.category(char)[0] in "PS" and char < "\U0001f000"

    def _between(self, n: int) -> str:
        return self.original[self.origins[n] + 1 : self.origins[n + 1]]

    def _readings(self, n: int) -> set[str]:
        """What the soft characters after a letter may stand for."""
        raw, left, right = self._between(n), self.text[n], self.text[n + 1]
        run = "".join(map(fold_char, raw))
        in_word = self._is_word(n) and self._is_word(n + 1)
        if in_word and _LINE_END_HYPHEN.fullmatch(raw):
            return {"-"} if left.isdigit() or right.isdigit() else {"", "-"}
        if "-" in run:
            return self._dash_readings(raw, run, left, right)
        marks = re.sub("[^*_`]", "", run)
        if marks and left.isdigit() and right.isdigit() and run.strip() == marks:
            is_sum = run.startswith(" ") == run.endswith(" ")  # 2*3 or 2 * 3, but not *2* 3
            if is_sum:
                return {marks}
        if HALF_SPACE in raw and not run and "\u0620" <= left <= "\u06d3":
            return {" ", ""}
        if " " not in run:
            if marks and in_word:
                return {marks, ""} if self._has_mate(n, marks) else {marks}
            return {""}
        if _is_hangul(left) and _is_hangul(right):
            return {" ", ""} if "\n" in raw or "\r" in raw else {" "}
        if self._is_wide(n) or self._is_wide(n + 1):
            return {" ", ""}
        return {" "} if in_word or self._splits_number(n) else {" ", ""}

    def _dash_readings(self, raw: str, run: str, left: str, right: str) -> set[str]:
        """A dash may have spaces or none, but "to -5" is neither "to - 5" nor "to—5"."""
        is_sign = re.search(r" [*_`]*-$", run) and raw[-1] not in "—―"
        if right.isdigit() and is_sign:
            return {"minus", "-"} if not left.isascii() and not left.islower() else {"minus"}
        return {"-"}

    def _has_mate(self, n: int, marks: str) -> bool:
        """Whether marks inside a word are emphasis, as in _any_thing, and not as in snake_case."""
        start, end = self.origins[n] + 1, self.origins[n + 1]
        before, after = self.original[max(0, start - 40) : start], self.original[end : end + 40]
        edge, mark = r"\W" if "_" in marks else ".", re.escape(marks)
        if self.text[n + 1].isdigit() or self.text[n].isdigit():
            return False
        return bool(
            re.search(rf"(?s)(?:^|{edge}){mark}[^\W_][^*_`]*$", before)
            or re.match(rf"(?s)[^*_`]*[^\s*_`]{mark}(?:$|{edge})", after)
        )

    def _splits_number(self, n: int) -> bool:
        """Whether a space after character `n` splits a number, as the one in "1, 200" does."""
        text = self.text
        if text[n] in _NUMBER_MARKS and text[n + 1].isdigit():
            return text[n] == "." or text[n - 1 : n].isdigit()
        return text[n + 1] == "." and text[n + 2 : n + 3].isdigit() and text[n].isdigit()


def _is_mark(char: str) -> bool:
    return unicodedata.category(char)[0] == "M" or char in VOICING_MARKS + TATWEEL


def _is_hangul(char: str) -> bool:
    return "\uac00" <= char <= "\ud7a3"


@cache
def _standardisers() -> tuple[Any, ...]:
    from opencc import OpenCC

    return OpenCC("tw2t"), OpenCC("hk2t")


def _are_one_character(ours: str, theirs: str) -> bool:
    """髮 and 發 are both 发, and still two words. 裡 and 裏 are one."""
    pair = [unicodedata.normalize("NFKC", char) for char in (ours, theirs)]
    if pair[0] == pair[1] or not pair[0].isalpha() or fold_char(ours, "verify") in pair:
        return True
    if not all(unicodedata.name(char[0], "").startswith("CJK") for char in pair):
        return True
    first, second = ({char, *(each.convert(char) for each in _standardisers())} for char in pair)
    return not first.isdisjoint(second)
