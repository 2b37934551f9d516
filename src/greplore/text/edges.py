# cython: wraparound=True, cdivision=False
"""Natural places to cut the text around a match: paragraphs, lines, sentences and words."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

from greplore.text.lazy_regex import lazy_regex
from greplore.text.lines import LINE_END, with_lf

_SENTENCE_END = lazy_regex(r"""[.!?]["'”’)\]]*(?:\s+|$)|[。！？；]["'”’」』）]*""")
_CLAUSE_END = lazy_regex(r"\s+|[，、；：。]")
_BLANK_LINES = lazy_regex(r"\n\s*\n")
# A longer run of blank lines is not worth its bytes, and what follows it is another matter.
_MAX_GAP_LINES = 4

# A bond is how much a paragraph and the next belong together.
APART = 0  # never in one passage
FREE = 1  # one may fill out a passage that the other leaves short
LOOSE = 2  # as the items of a list
TIGHT = 3  # as a lead-in and its code


class Sizes(NamedTuple):
    """In UTF-8 bytes. A line break counts as one, so that CRLF changes no cut."""

    least: int  # a shorter paragraph gets its neighbours
    usual: int  # what is shown of a long one
    most: int  # the longest paragraph that is shown whole


def size_of(text: str) -> int:
    """UTF-8 bytes."""
    return len(text) if text.isascii() else len(text.encode("utf-8", "replace"))


class Surroundings:
    """The text around a match. Each way to cut it gives a range that holds the match.

    It knows plain paragraphs. A subclass that knows a syntax says which belong together.
    """

    def __init__(self, text: str, start: int, end: int) -> None:
        self._original = text
        if "\r" in text:
            start -= text.count("\r\n", 0, start + 1)
            end -= text.count("\r\n", 0, end + 1)
            text = with_lf(text)
        self._text, self._start, self._end = text, start, end
        self._is_ascii = text.isascii()
        # The lines of the match, and those that may be shown.
        self._first = text.rfind("\n", 0, start) + 1
        self._last = self._line_end(max(start, end - 1))
        self._top, self._bottom = 0, max(len(text) - text.endswith("\n"), self._last)
        # Where each paragraph starts and ends.
        self._starts: list[int] = []
        self._ends: list[int] = []
        self.core_size = self._size(self._first, self._last)

    def drop_first_line(self) -> None:
        """For a text that starts in the middle of a line."""
        self._top = min(self._text.find("\n") + 1, self._first)

    def drop_last_line(self) -> None:
        """For a text that ends in the middle of a line."""
        self._bottom = max(self._text.rfind("\n", 0, self._bottom), self._last)

    def paragraph(self, sizes: Sizes) -> tuple[int, int]:
        """The match's paragraph with those that belong to it, or whole lines of a long one."""
        self._split()
        starts, ends = self._starts, self._ends
        first = max(bisect_right(starts, self._first) - 1, 0)
        last = min(bisect_left(ends, self._last), len(ends) - 1)
        start, end = min(starts[first], self._first), max(ends[last], self._last)
        if self._size(start, end) <= sizes.most:
            starts[first], ends[last] = start, end
            start, end = self._with_neighbours(first, last, sizes)
            return self._in_original(start, end)
        start, end = self._lines_near_match(start, end, sizes.usual)
        is_led_in = first and start == starts[first] and self._bond(first - 1) == TIGHT
        if is_led_in and self._size(starts[first - 1], end) <= sizes.most:
            start = starts[first - 1]
        return self._in_original(start, end)

    def with_context(self, context: int, room: int, longest_line: int) -> tuple[int, int]:
        """The match's lines and `context` more on each side, while they fit."""
        start, end, size = self._first, self._last, self.core_size
        for _ in range(context):
            before = size
            if end < self._bottom:
                more = self._size(end, lower := self._line_end(end + 1))
                if size + more <= room and more <= longest_line + 1:
                    end, size = lower, size + more
            if start > self._top:
                more = self._size(higher := self._text.rfind("\n", 0, start - 1) + 1, start)
                if size + more <= room and more <= longest_line + 1:
                    start, size = higher, size + more
            if size == before:
                break
        return self._in_original(start, end)

    def window(self, size: int) -> tuple[int, int]:
        """Part of a long line, from the edge of a sentence or else of a word."""
        text, start, end = self._text, self._start, self._end
        end = self._reach(start, end, size)
        spare = size - self._size(start, end)
        before, after = text[self._first : start], text[end : self._last]
        share = max(spare // 2, spare - size_of(after))
        left = text[self._reach(start, self._first, share) : start]
        right = text[end : self._reach(end, max(self._last, end), spare - size_of(left))]
        for edges in (_SENTENCE_END, _CLAUSE_END):
            if len(left) < len(before) and (edge := edges.search(left, 0, len(left) * 2 // 3)):
                before = left = left[edge.end() :]
            if len(right) < len(after):
                stops = [edge.end() for edge in edges.finditer(right, len(right) // 3)]
                if stops:
                    after = right = right[: stops[-1]]
        return self._in_original(start - len(left.lstrip()), end + len(right.rstrip()))

    def _split(self) -> None:
        text = self._text
        top, bottom = self._top, self._bottom
        while top < self._bottom and text[top].isspace():
            top += 1
        while bottom > self._top and text[bottom - 1].isspace():
            bottom -= 1
        top, bottom = text.rfind("\n", 0, top) + 1, self._line_end(bottom)
        self._starts, self._ends = starts, ends = [min(top, self._first)], []
        for gap in _BLANK_LINES.finditer(text, top, bottom):
            ends.append(gap.start())
            starts.append(gap.end())
        ends.append(bottom)

    def _bond(self, above: int) -> int:
        """Between a paragraph and the next."""
        lines = self._text.count("\n", self._ends[above], self._starts[above + 1])
        return APART if lines > _MAX_GAP_LINES + 1 else FREE

    def _with_neighbours(self, first: int, last: int, sizes: Sizes) -> tuple[int, int]:
        """What follows is taken before what precedes, since an answer follows its question."""
        starts, ends = self._starts, self._ends
        end = ends[last]
        for is_filling in (False, True):
            while last + 1 < len(ends) and end == ends[last]:
                bond = self._bond(last)
                if not (limit := _limit(bond, self._size(starts[first], end), sizes, is_filling)):
                    break
                if self._size(starts[first], ends[last + 1]) <= limit:
                    last += 1
                    end = ends[last]
                    continue
                if self._takes_start(bond, self._size(starts[first], end), sizes):
                    end = self._start_of(last + 1, starts[first], sizes)
                break
            while first:
                limit = _limit(
                    self._bond(first - 1), self._size(starts[first], end), sizes, is_filling
                )
                if self._size(starts[first - 1], end) > limit:
                    break
                first -= 1
        return starts[first], end

    def _takes_start(self, bond: int, size: int, sizes: Sizes) -> bool:
        """A title or a lead-in alone says little, so it takes the start of a long paragraph."""
        return bond == TIGHT or size < sizes.least // 3

    def _start_of(self, number: int, start: int, sizes: Sizes) -> int:
        """Where a passage from `start` ends if it takes the first lines of a paragraph."""
        text, opening = self._text, self._starts[number]
        used = self._size(start, opening)
        room = min(max(sizes.usual - used, sizes.least), sizes.most - used)
        stop = self._reach(opening, self._ends[number], room)
        if (end := text.rfind("\n", opening, stop + 1)) < 0:
            for edge in _SENTENCE_END.finditer(text, opening, stop):
                end = edge.end()
        return start + len(text[start:end].rstrip()) if end > opening else self._ends[number - 1]

    def _lines_near_match(self, top: int, bottom: int, size: int) -> tuple[int, int]:
        """Whole lines of a long paragraph, ending where sentences end if that is near."""
        text, first, last = self._text, self._first, self._last
        spare = size - self.core_size
        share = max(spare // 2, spare - self._size(last, bottom))
        start = self._reach(first, top, share)
        if start > top:
            start = text.find("\n", start - 1) + 1
        end = self._reach(last, bottom, spare - self._size(start, first))
        if end < bottom:
            end = text.rfind("\n", last, end + 1)
        if start > top and (edge := _SENTENCE_END.search(text, start - 4, first)):
            line = text.rfind("\n", 0, edge.end()) + 1
            start = line if start < line <= (start + first) // 2 else start
        if end < bottom:
            stops = [edge.start() for edge in _SENTENCE_END.finditer(text, (last + end) // 2, end)]
            end = self._line_end(stops[-1]) if stops else end
        return start, end

    def _indent_end(self, number: int) -> int:
        end = self._starts[number]
        while end < len(self._text) and self._text[end] in " \t":
            end += 1
        return end

    def _depth(self, number: int) -> int:
        """How far a paragraph is indented."""
        return len(self._text[self._starts[number] : self._indent_end(number)].expandtabs(4))

    def _line_end(self, offset: int) -> int:
        end = self._text.find("\n", offset)
        return end if end >= 0 else len(self._text)

    def _size(self, start: int, end: int) -> int:
        if self._is_ascii:
            return end - start
        size = 0
        for char in self._text[start:end]:
            size += _width(ord(char))
        return size

    def _reach(self, start: int, limit: int, size: int) -> int:
        """How far from `start` this many bytes go, on the way up or down to `limit`."""
        step = 1 if start <= limit else -1
        if self._is_ascii:
            return start + step * min(max(size, 0), step * (limit - start))
        while start != limit:
            size -= _width(ord(self._text[start - (step < 0)]))
            if size < 0:
                break
            start += step
        return start

    def _in_original(self, start: int, end: int) -> tuple[int, int]:
        """Counts the CR of each CRLF again."""
        text = self._text
        if not (returns := len(self._original) - len(text)):
            return start, end
        above = text.count("\n", 0, start)
        inside = above + text.count("\n", start, end)
        if returns < inside + text.count("\n", end):  # line ends of several kinds
            is_long = [len(each) - 1 for each in LINE_END.findall(self._original)]
            above, inside = sum(is_long[:above]), sum(is_long[:inside])
        return start + above, end + inside


def _limit(bond: int, size: int, sizes: Sizes, is_filling: bool) -> int:
    """How large a passage of this size may grow by crossing a bond. 0 if it may not."""
    if bond == TIGHT:
        return sizes.most
    is_wanted = bond == LOOSE or (bond == FREE and is_filling and size < sizes.least)
    return sizes.usual if is_wanted else 0


def _width(code: int) -> int:
    """A character's bytes in UTF-8."""
    return 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
