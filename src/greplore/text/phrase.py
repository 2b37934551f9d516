"""A phrase, and exactly where it occurs in a text."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from greplore.text.chars import HYPHENS, fold_char
from greplore.text.fold import Folded, fold, fold_letters
from greplore.text.words import is_word_char

_LINE_END_HYPHEN = rf"([{HYPHENS}])[ \t]*[\r\n][\s>]*"
_EMPHASISED = r"(\*{1,3}|`+)([^\s*`](?:[^*`]*[^\s*`])?)\1"
_OPTIONAL_HYPHEN = r"(?<=[^\W\d_])-(?=[^\W\d_])"
# A match inside a longer word is shown after the whole words.
PART_OF_WORD = 0.5


class Span(NamedTuple):
    """The range of a match in a text, and how good a match it is, up to 1."""

    start: int
    end: int
    quality: float = 1.0
    lead: int = 0  # how many soft characters it starts with


class Phrase:
    """Soft characters fold by their neighbours, and a phrase's ends have none. So only its
    `needle`, which lies between, is found in folded text; the ends are checked in the original.
    """

    def __init__(self, text: str, *, case_sensitive: bool = False) -> None:
        self.text = text
        self.case_sensitive = case_sensitive
        # Each pattern is used only if it could match, as compiling it slows the command's start.
        if "\n" in text or "\r" in text:
            text = re.sub(_LINE_END_HYPHEN, r"\1 ", text)
        core = _split_ends(text)[1]
        self.needle = fold(core).text
        exact = fold(core, keep_case=True).text if case_sensitive else self.needle
        # "well-known" is also "well-" and "known" on two lines, which folding has joined.
        self.hyphenated = _split_at_hyphens(self.needle)
        self._pieces = _split_at_hyphens(exact) if case_sensitive else self.hyphenated
        # Marks in pairs are emphasis, and optional. Others are meant: `*args`, `self._cache`.
        plain = re.sub(_EMPHASISED, r"\2", text) if "*" in text or "`" in text else text
        self._forms = [self._soft_parts(form) for form in dict.fromkeys((plain, text))]
        # A space at an end asks for the edge of a word there, as it does of grep.
        self._edges = [self.text[:1] == " ", self.text[-1:] == " "]
        self.needs_original = case_sensitive or any(self._forms[0]) or any(self._edges)

    def find(self, text: str) -> list[Span]:
        return find_any([self], text)

    def spans(self, folded: Folded) -> Iterator[Span]:
        text, joins, at = folded.text, set(folded.joins), 0
        while (start := text.find(self._pieces[0], at)) >= 0:
            at = start + 1
            if (end := self._end_of(text, start, joins)) is None:
                continue
            cuts_start = _joins_word(text, start) and start not in joins
            cuts_end = _joins_word(text, end) and end not in joins
            if (cuts_start and self._edges[0]) or (cuts_end and self._edges[1]):
                continue
            if span := self._with_ends(folded.original, *folded.span(start, end)):
                quality = PART_OF_WORD if cuts_start or cuts_end else 1.0
                yield Span(*span, quality, folded.origins[start] - span[0])
                at = end

    def _end_of(self, text: str, start: int, joins: set[int]) -> int | None:
        """Each of its hyphens must be there, or have been folded away at a line's end."""
        end = start + len(self._pieces[0])
        for piece in self._pieces[1:]:
            has_hyphen = text.startswith("-", end)
            if not ((has_hyphen or end in joins) and text.startswith(piece, end + has_hyphen)):
                return None
            end += has_hyphen + len(piece)
        return end

    def _soft_parts(self, text: str) -> tuple[str, str, str]:
        """What must stand before the needle, the marks that folding drops in it, and after it."""
        lead, core, trail = map(_squeezed, _split_ends(text))
        marks = _marks(core)
        return lead, marks if marks and len(marks) > len(_marks(self.needle)) else "", trail

    def _with_ends(self, text: str, start: int, end: int) -> tuple[int, int] | None:
        for lead, marks, trail in self._forms:
            if not (lead or marks or trail):
                return start, end
            if not marks or _marks(_squeezed(text[start:end])) == marks:
                before, after = _taken(text, start - 1, -1, lead[::-1]), _taken(text, end, 1, trail)
                if before is not None and after is not None:
                    return before + 1, after
        return None


def find_any(phrases: Sequence[Phrase], text: str, *, overlapping: bool = False) -> list[Span]:
    """The occurrences of any of the phrases. Of two that overlap, the first or longer counts."""
    folded = fold(text, keep_case=phrases[0].case_sensitive)
    if len(phrases) == 1:
        return list(phrases[0].spans(folded))
    spans: list[Span] = []
    found = (span for phrase in phrases for span in phrase.spans(folded))
    for span in sorted(found, key=lambda span: (span.start, -span.end)):
        if overlapping or not spans or span.start >= spans[-1].end:
            spans.append(span)
    return spans


def _joins_word(text: str, at: int) -> bool:
    return 0 < at < len(text) and is_word_char(text[at - 1]) and is_word_char(text[at])


def _split_at_hyphens(text: str) -> list[str]:
    return re.split(_OPTIONAL_HYPHEN, text) if "-" in text else [text]


def _split_ends(text: str) -> tuple[str, str, str]:
    start, end = 0, len(text)
    while start < end and (
        not fold_char(text[start]).strip(" -*_`>") or unicodedata.combining(text[start])
    ):
        start += 1
    while end > start and not fold_char(text[end - 1]).strip(" -*_`"):
        end -= 1
    lead = "".join(char for char in text[:start] if not unicodedata.combining(char))
    return lead, text[start:end], text[end:]


def _squeezed(text: str) -> str:
    return fold_letters(text).replace(" ", "")


def _marks(text: str) -> str:
    return "".join(filter("*_`".__contains__, text))


def _taken(text: str, at: int, step: int, wanted: str) -> int | None:
    """Read `wanted` from `at` on, passing over white space, and give the offset after it."""
    while wanted:
        if not 0 <= at < len(text):
            return None
        char = "" if unicodedata.combining(text[at]) else fold_char(text[at]).strip()
        if not wanted.startswith(char):
            return None
        wanted = wanted[len(char) :]
        at += step
    return at
