"""Read any part of a file's text without reading the rest."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from greplore.errors import GreploreError
from greplore.text.lines import LINE_END, count_line_ends, line_start


class StaleViewError(GreploreError):
    """What a view describes is no longer there. The same work on a new view may succeed."""


class FileChangedError(StaleViewError):
    """A file changed between the listing and the reading."""

    def __init__(self, path: str) -> None:
        super().__init__(f'"{path}" changed while it was being read. Try again.')
        self.path = path


class Excerpt(NamedTuple):
    """A slice of a text, with the offset and the line at which it starts."""

    text: str
    offset: int
    line: int

    @property
    def end(self) -> int:
        return self.offset + len(self.text)

    def line_at(self, offset: int) -> int:
        return self.line + count_line_ends(self.text, 0, offset - self.offset)

    def slice(self, start: int, end: int) -> "Excerpt":
        text = self.text[start - self.offset : end - self.offset]
        return Excerpt(text, start, self.line_at(start))


class PagedText(ABC):
    """A file's text, fetched a few kilobytes at a time.

    Offsets count characters from 0, and lines count from 1. Any read may raise StaleViewError.
    """

    length: int
    line_count: int

    @abstractmethod
    def pages_over(self, start: int, end: int) -> Excerpt:
        """Whole pages that cover a range, as far as it lies inside the text."""

    @abstractmethod
    def page_before_line(self, line: int) -> tuple[int, int]:
        """The range of the last page that starts on an earlier line than this one."""

    @contextmanager
    def kept_open(self) -> Iterator[None]:
        """A hint that many reads are coming."""
        yield

    def text(self) -> str:
        return self.read(0, self.length).text

    def read(self, start: int, end: int) -> Excerpt:
        """Offsets beyond either end are moved inside."""
        start, end = min(max(start, 0), self.length), min(end, self.length)
        return self.pages_over(start, end).slice(start, max(start, end))

    def line_offset(self, line: int) -> int:
        """Where a line starts, or the text's length if it has no such line."""
        if line <= 1 or line > self.line_count:
            return 0 if line <= 1 else self.length
        start, end = self.page_before_line(line)
        excerpt = self.pages_over(start, end + 1)
        for number, found in enumerate(LINE_END.finditer(excerpt.text), excerpt.line + 1):
            if number == line:
                return excerpt.offset + found.end()
        return self.length

    def lines(self, first: int, last: int) -> Excerpt:
        """Whole lines, both inclusive, with their line breaks."""
        return self.read(self.line_offset(first), self.line_offset(last + 1))

    def lines_over(self, first: int, last: int) -> Excerpt:
        """The whole lines that hold these two characters and all between, with their breaks."""
        margin = 128
        while True:
            pages = self.pages_over(first - margin, last + margin)
            start = line_start(pages.text, first - pages.offset)
            found = LINE_END.search(pages.text, last - pages.offset)
            end = pages.offset + found.end() if found else pages.end
            is_whole = (start or not pages.offset) and (end < pages.end or end == self.length)
            if is_whole or margin > self.length:
                return pages.slice(pages.offset + start, end)
            margin *= 16
