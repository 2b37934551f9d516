"""Pair the quotation marks in prose, and tell them from apostrophes and inch marks."""

import re
from bisect import bisect_right
from typing import NamedTuple

from greplore.errors import InputError
from greplore.text.words import is_word_char
from greplore.verify.markdown import CITED, LIST_MARK, PARAGRAPH_BREAK

MAX_MARKS = 20_000
# How many marks one quotation may hold. It bounds the search for a mark that is never closed.
_MAX_INNER_MARKS = 200
# For each opening mark, the marks that close it: the proper one, then those that people mix in.
_CLOSERS = {
    '"': '"”',
    "“": '”"“',
    "„": '“”"',
    "‟": "”",
    "”": "”“",
    "＂": "＂",
    "'": "'’",
    "‘": "’'",
    "‚": "‘’'",
    "«": "»",
    "»": "«»",
    "‹": "›",
    "›": "‹",
    "「": "」",
    "『": "』",
    "｢": "｣",
    "﹁": "﹂",
    "﹃": "﹄",
    "〝": "〞〟",
    "❝": "❞",
}
MARKS = "".join(sorted({*_CLOSERS, *"".join(_CLOSERS.values())}))
_SINGLE = "'‘’‚"
# These usually close, so they open only where they look it and are closed in turn.
_REVERSED = "”»›"
_MARK = re.compile(f"[{MARKS}]")
_ELISION = re.compile(
    r"(?i)(?:\d\ds?|t(?:is|was|were|will|would|il|ill)?|em|n|cause|bout|round|ere|neath|gainst"
    r"|tween|twixt|s|d|ll|re|ve|m)\b"
)
# As in Bros.' and the U.S.', where the full stop ends no sentence.
_SHORTENED_NAME = re.compile(r"\b(?:[A-Z][a-z]{0,3}s|Inc|Co|Corp|Ltd|[JS]r|(?:[A-Z]\.)+[A-Z])\.\Z")
# The mark stands before an abbreviation's last letter, which an ending may follow. After a
# one-letter prefix and before a whole word, it opens a quotation.
_HEBREW_ABBREVIATION = re.compile(
    r"[א-ת].[א-ת](?:ים|ות|ית|י)?(?![א-ת])|(?<=[א-ת]{2})(?![בהוכלמש])[א-ת].[א-ת]"
)
_BLOCK_END = re.compile(rf"\n[ \t]*+(?:\n|{LIST_MARK}|#+ |\|)")
# A mark without a mate reaches neither out of its block nor past a citation.
_WALL = re.compile(rf"{_BLOCK_END.pattern}|{CITED}+")
_LEAD = re.compile(rf"^\s*(?:{LIST_MARK}\s*)?")


class Marked(NamedTuple):
    """The range of a quotation with its marks, and without."""

    start: int
    end: int
    inner_start: int
    inner_end: int


class Marks:
    """The quotation marks of a text, and the quotations that they enclose."""

    def __init__(self, prose: str) -> None:
        self._text = f" {prose}  "  # so that every mark has neighbours
        places = (found.start() for found in _MARK.finditer(self._text))
        self._places = [at for at in places if not self._is_apostrophe(at)]
        if len(self._places) > MAX_MARKS:
            raise InputError(
                f"The text holds over {MAX_MARKS:,} quotation marks. Check it in parts."
            )
        self._breaks = [found.start() for found in PARAGRAPH_BREAK.finditer(self._text)]
        self._walls = [(0, 0), *(found.span() for found in _WALL.finditer(self._text))]

    def quotations(self) -> list[Marked]:
        """The outermost ones, in order. Unbalanced marks give the longest text they may mean."""
        text = self._text
        found: list[Marked] = []
        free, idle = 0, -1  # where the last quotation ended, and the last mark that opened none
        for number, at in enumerate(self._places):
            if at < free:
                continue
            wall = self._walls[bisect_right(self._walls, at - 1, key=lambda span: span[1]) - 1][1]
            last = found[-1] if found and free >= wall else None
            later = self._places[number + 1 : number + 1 + _MAX_INNER_MARKS]
            is_misspaced = not last and text[at - 1 : at + 2] in (':" ', '," ')
            may_open = self._may_open(at) or is_misspaced
            if may_open and (close := self._closing(at, later)) is not None:
                marked = Marked(at - 1, close, at, close - 1)
            elif may_open and self._opens_alone(at) and (end := self._unclosed_end(at)):
                marked = Marked(at - 1, end - 1, at, end - 1)
                # In 说"甲"乙"丙 nothing shows which two of the marks are the pair.
                if last and text[free - 1] == text[at] == '"' and not self._looks_open(at):
                    marked = found.pop()._replace(end=end - 1, inner_end=end - 1)
            elif not self._must_close(at, last):
                idle = at
                continue
            elif idle >= max(wall, free) and text[at] in _CLOSERS.get(text[idle], ""):
                if text[idle - 1] == "=":  # key="value"
                    continue
                marked = Marked(idle - 1, at, idle, at - 1)
            elif last:  # the mark that seemed to close it was the source's: "Go!" he said"
                marked = found.pop()._replace(end=at, inner_end=at - 1)
            else:
                start = at - 1 - len(_LEAD.sub("", text[wall:at]))
                marked = Marked(start, at, start, at - 1)
            found.append(marked)
            free = marked.end + 1
        return found

    def _must_close(self, at: int, last: Marked | None) -> bool:
        """Whether a mark outside any quotation can be nothing but the end of one."""
        before, mark, after = self._around(at)
        if before.isspace() or before in "([" or is_word_char(after):
            return False
        if mark not in _SINGLE:
            return mark not in "»›" and not self._is_doubtful(at)
        inside = self._text[last.inner_start : last.end] if last else ""
        is_awaited = len(re.findall(r"\s['‘]\w", inside)) > len(re.findall(r"\S['’]\B", inside))
        is_possessive = before == "." and (
            (after == " " and self._text[at + 2].islower())
            or bool(_SHORTENED_NAME.search(self._text, max(0, at - 8), at))
        )
        return is_awaited or (before in ".,;!?。！？" and not is_possessive)

    def _around(self, at: int) -> tuple[str, str, str]:
        return self._text[at - 1], self._text[at], self._text[at + 1]

    def _is_apostrophe(self, at: int) -> bool:
        before, mark, after = self._around(at)
        if mark in '"”' and _HEBREW_ABBREVIATION.match(self._text, at - 1):
            return True
        is_and = re.search("['‘’]n['’]", self._text[max(0, at - 2) : at + 3])  # rock 'n' roll
        return mark in _SINGLE and bool(is_and or (is_word_char(before) and is_word_char(after)))

    def _looks_open(self, at: int) -> bool:
        before, mark, after = self._around(at)
        if before in ":：" or before == mark:  # as in ““Go,” he said”
            return after.isalnum()
        return (before.isspace() or before in "([{") and after not in " \t\n,;:!?)"

    def _looks_closed(self, at: int) -> bool:
        before, _, after = self._around(at)
        return not before.isspace() and not after.isalnum() and not self._looks_open(at)

    def _may_open(self, at: int) -> bool:
        before, mark, after = self._around(at)
        if mark in _SINGLE:
            return mark in _CLOSERS and not is_word_char(before) and not after.isspace()
        if mark in _REVERSED:
            return self._looks_open(at) or (
                mark == "”" and after.isalnum() and not before.isdigit()
            )
        if mark in '"＂':
            is_stray = not before.isspace() and (after.isspace() or after in f",;)。，；）{CITED}")
            is_stray |= is_word_char(before) and not after.isalnum()
            return not (is_stray or before.isdigit() or before == "=")
        return mark in _CLOSERS

    def _opens_alone(self, at: int) -> bool:
        before, mark, after = self._around(at)
        if mark in _SINGLE:
            return not _ELISION.match(self._text, at + 1) and (mark != "'" or self._looks_open(at))
        return mark not in _REVERSED and not (mark == '"' and (after.isspace() or before.isdigit()))

    def _closing(self, at: int, later: list[int]) -> int | None:
        text, opener = self._text, self._text[at]
        closes = []
        for closer in _CLOSERS[opener]:
            close = self._mate(at, closer, [p for p in later if text[p] in (opener, closer)])
            # In "the '90s and the sailors' songs", both are apostrophes.
            is_elision = opener in _SINGLE and _ELISION.match(text, at + 1)
            if close is not None and not (is_elision and self._is_doubtful(close)):
                closes.append(close)
        return min(closes, key=self._paragraph, default=None)

    def _mate(self, at: int, closer: str, places: list[int]) -> int | None:
        text, opener, depth = self._text, self._text[at], 0
        for number, place in enumerate(places):
            is_same_paragraph = self._paragraph(place) == self._paragraph(at)
            if closer == opener or closer in "\"'":
                opens = self._looks_open(place) or (text[place] != closer)
            else:
                opens = text[place] == opener
            if not is_same_paragraph and (
                opener in _SINGLE or (not opens and self._is_doubtful(place))
            ):
                return None
            if opens:
                depth += not (opener in _SINGLE and _ELISION.match(text, place + 1))
            elif self._is_no_closer(at, closer, places[number:]):
                continue
            elif depth:
                depth -= 1
            elif is_same_paragraph or closer != opener or self._looks_closed(place):
                return place
        return None

    def _is_doubtful(self, at: int) -> bool:
        """Whether it may be an inch mark or an apostrophe, as in: a 12" wick, the sailors' boat."""
        before, mark, after = self._around(at)
        if before.isdigit() or before in "¼½¾⅛⅜⅝⅞":
            return mark in "\"”'’"
        is_plural = before == "s" or self._text[at - 2 : at] == "in"
        return mark in _SINGLE and is_plural and after == " " and self._text[at + 2].isalpha()

    def _is_no_closer(self, at: int, closer: str, places: list[int]) -> bool:
        """Judge the first of the places. A doubtful mark closes unless a surer one follows."""
        before, mark, after = self._around(places[0])
        if mark in _SINGLE and (before.isspace() or is_word_char(after)):
            return True
        for place in places[1:] if self._is_doubtful(places[0]) else ():
            if self._text[place] != closer or self._paragraph(place) != self._paragraph(at):
                break
            if not self._is_doubtful(place):
                return self._looks_closed(place)
        return False

    def _paragraph(self, at: int) -> int:
        return bisect_right(self._breaks, at)

    def _unclosed_end(self, at: int) -> int | None:
        """It runs to its citation, or to the end of its block. None if no word is on the way."""
        number = bisect_right(self._walls, (at, at))
        end = self._walls[number][0] if number < len(self._walls) else len(self._text)
        words = self._text[at:end].rstrip()
        return at + len(words) if any(map(str.isalnum, words)) else None
