# cython: wraparound=True, cdivision=False
"""Which paragraphs belong in one passage, in prose and in code.

Only the text near the match is looked at, so a passage costs the same in a file of any size.
"""

import re
from bisect import bisect_left, bisect_right

import cython

from greplore.text.edges import Sizes
from greplore.text.lazy_regex import lazy_regex

if not cython.compiled:
    from greplore.text.edges import APART, FREE, LOOSE, TIGHT, Surroundings

_FENCE = lazy_regex(r"^[ \t]*(`{3,}|~{3,}|-{4}(?!-))([^\n`]*)$", re.MULTILINE)
# The first line of a code block, a table or a list, in Markdown, reStructuredText and AsciiDoc.
_BLOCK = lazy_regex(
    r"""(?x)
        (?P<code>```|~~~|\.\.\ (?:code|sourcecode|tab|literalinclude|\w+-table)|\[source
            |>>>\ |\$\ |\||\+[-=]{2}|==+\ +==|<pre|<table)
      | (?P<item>(?:[-*+•]|\d{1,3}[.)]|\#\.)[ \t])
      | (?P<component><[A-Z/]|:::|\{%|\.\.\ [\w-]+::)
    """
)
# A paragraph that only announces what follows: a heading, a label, or front matter.
_HEADING = lazy_regex(
    r"""(?x)(?:
        (?:\#{1,6}|={1,6})\ [^\n]+
      | (?:[^\w\s]{3,}\n)?[^\n]+\n(?:={3,}|-{3,}|~{3,}|\^{3,}|\*{3,}|\#{3,}|"{3,}|\+{3,}|'{3,})[ ]*
      | \.\.\ _[^\n]+:
      | (?:---|\+\+\+)\n(?s:.*)\n(?:---|\+\+\+)
    )\Z"""
)
_CLOSER = lazy_regex(r"[ \t]*(?:[})\]]|end\b|else\b|elif\b|except\b|finally\b|\*)")


class ProseSurroundings(Surroundings):
    """Keeps a heading with its body, and a lead-in with its code block, list or table."""

    def _split(self) -> None:
        Surroundings._split(self)
        text = self._text
        if _has(text, "```") or _has(text, "~~~"):
            self._join_fenced()

    def _join_fenced(self) -> None:
        """Blank lines in a code block end no paragraph."""
        text, opener, mark = self._text, -1, ""
        for number, fence in enumerate(_FENCE.finditer(text)):
            start, has_language = fence.start(), bool(fence[2].strip())
            above = text[max(start - 2, 0) : start]
            if opener >= 0 and not has_language and fence[1].startswith(mark):
                self._join(opener, start)
                opener = -1
            elif opener >= 0 and not (has_language and fence[1] == mark):
                continue
            elif has_language or above in ("", "\n\n", ":\n") or (number and fence[1][0] == "`"):
                opener, mark = start, fence[1]
            elif fence[1][0] == "`":  # it closes a block that opened above the text
                self._join(0, start)
        if opener >= 0 and mark[0] == "`":
            self._join(opener, len(text))

    def _join(self, start: int, end: int) -> None:
        first = bisect_right(self._starts, start) or 1
        last = bisect_left(self._starts, end + 1)
        del self._starts[first:last], self._ends[first - 1 : max(last - 1, 0)]

    def _bond(self, above: int) -> int:
        text, start, end = self._text, self._starts[above], self._ends[above]
        if _is_heading(text[start:end]):
            return TIGHT
        if (plain := Surroundings._bond(self, above)) == APART:
            return plain
        if text.endswith((":", "：", ":**"), start, end):
            return TIGHT
        upper, lower, depth = self._block(above), self._block(above + 1), self._depth(above + 1)
        if lower == "code" or depth >= self._depth(above) + 2:
            return LOOSE if upper == "code" else TIGHT
        if lower or upper == "component":
            return LOOSE
        return LOOSE if depth and above and self._is_in_block(above) else plain

    def _block(self, number: int) -> str | None:
        """The name of the group of `_BLOCK` that a paragraph opens with."""
        start = self._indent_end(number)
        first = self._text[start : start + 1]
        if first.isalpha() or first in "\u3000\"'“‘「":  # prose, which needs no pattern
            return None
        block = _BLOCK.match(self._text, start)
        return block.lastgroup if block else None

    def _with_neighbours(self, first: int, last: int, sizes: Sizes) -> tuple[int, int]:
        """A manual explains and then gives the command, so a passage runs on to one nearby."""
        starts = self._starts
        for number in range(first, len(starts) if self._may_have_code() else 0):
            if self._size(starts[first], self._ends[number]) > sizes.most:
                break
            if self._is_code(number):
                last = max(last, number)
                break
        return Surroundings._with_neighbours(self, first, last, sizes)

    def _may_have_code(self) -> bool:
        text = self._text
        return (
            "`" in text or "|" in text or _has(text, "::") or _has(text, "$ ") or _has(text, "~~~")
        )

    def _is_code(self, number: int) -> bool:
        is_literal = number > 0 and self._text.endswith("::", 0, self._ends[number - 1])
        return is_literal or self._block(number) == "code"

    def _is_in_block(self, number: int) -> bool:
        """Whether every line is indented, and not only the first, as in a novel."""
        second_line = self._text.find("\n", self._starts[number], self._ends[number]) + 1
        return not second_line or self._text[second_line] in " \t"


class CodeSurroundings(Surroundings):
    """Keeps a short function whole, with its signature and comment, going by indentation."""

    def _with_neighbours(self, first: int, last: int, sizes: Sizes) -> tuple[int, int]:
        starts, ends = self._starts, self._ends
        head = first
        # Each step out takes the block that encloses the last: a loop, a function, a class.
        while head >= 0:
            tail = self._end_of_block(head, last)
            if self._size(starts[head], ends[tail]) > sizes.most or self._is_cut_off(tail):
                break
            first, last, depth = head, tail, self._depth(head)
            while head >= 0 and self._depth(head) >= depth:
                head -= 1
        return Surroundings._with_neighbours(self, first, last, sizes)

    def _end_of_block(self, head: int, last: int) -> int:
        depth = self._depth(head)
        while last + 1 < len(self._starts) and self._continues(last + 1, depth):
            last += 1
        return last

    def _is_cut_off(self, last: int) -> bool:
        return last + 1 == len(self._ends) and self._bottom < len(self._text) - 1

    def _continues(self, number: int, depth: int) -> bool:
        own = self._depth(number)
        return own > depth or (
            own == depth and bool(_CLOSER.match(self._text, self._starts[number]))
        )

    def _bond(self, above: int) -> int:
        if Surroundings._bond(self, above) == APART:
            return APART
        # The steps of one long function follow from each other. The next function does not.
        deeper = self._depth(above + 1) - self._depth(above)
        return LOOSE if deeper > 0 else FREE

    def _takes_start(self, bond: int, size: int, sizes: Sizes) -> bool:
        return bond == LOOSE and size < sizes.least


def _is_heading(paragraph: str) -> bool:
    """Most paragraphs neither open with a mark nor end in a rule, and need no pattern."""
    ending = paragraph.rstrip(" ")[-2:]
    may_be = paragraph[:1] in "#=.-+" or ending[:1] == ending[1:]
    return may_be and bool(_HEADING.match(paragraph))


def _has(text: str, marks: str) -> bool:
    """One character is sought many times as fast as several, and mostly settles it."""
    return marks[0] in text and marks in text
