"""A file of the embedded index. What is shown of a local file is read from the file itself."""

import os
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from stringzilla import hash as fast_hash

from greplore.backend import Document, Excerpt, FileChangedError, PagedText
from greplore.disk import OPEN_FLAGS
from greplore.index.segment import IS_WIDE, NOT_STORED, Segment
from greplore.sources.store import Entry, Store, bytes_of
from greplore.structure.headings import Heading

# The cache keeps no copy of a local file. For each page of it, the cache keeps a row of these
# numbers. An extent's last row is for its end, and has its last line in place of a checksum.
PAGE_COLUMNS = 4
_BYTE, _CHAR, _LINE, _CHECKSUM = range(PAGE_COLUMNS)
_NOTHING = Excerpt("", 0, 1)


def page_checksum(data: bytes | memoryview) -> int:
    return int(fast_hash(data)) & 0x7FFFFFFF


class FileLayout:
    """A file's extents in order, each as a segment and its number there."""

    __slots__ = "extents", "first_headings", "starts", "with_headings"

    def __init__(self, extents: Sequence[tuple[Segment, int]]) -> None:
        self.extents = extents
        self.starts: list[int] = []
        # For each extent that has headings: its segment with the range of their numbers there,
        self.with_headings: list[tuple[Segment, int, int]] = []
        # and the offset of the first.
        self.first_headings: list[int] = []
        for segment, extent in extents:
            self.starts.append(segment.ranges[2 * extent])
            first, end = segment.first_headings[extent], segment.first_headings[extent + 1]
            if first < end:
                self.with_headings.append((segment, first, end))
                self.first_headings.append(segment.heading_offsets[first])


class _Pages:
    """The pages of one extent."""

    __slots__ = "chars", "codec", "rows", "segment", "stored_at"

    def __init__(self, segment: Segment, where: Sequence[int]) -> None:
        """`where` is as `Segment.text_of` gives it."""
        codec, first, end, self.stored_at = where
        self.segment, self.codec = segment, segment.codecs[codec]
        self.rows = segment.numbers("pages", PAGE_COLUMNS * first, PAGE_COLUMNS * end)
        self.chars = self.rows[_CHAR::PAGE_COLUMNS]

    @property
    def lines(self) -> memoryview:
        return self.rows[_LINE::PAGE_COLUMNS]


class IndexedText(PagedText):
    """Every page that is read from a file is checked against what was indexed."""

    def __init__(self, path: str, location: str | None, layout: FileLayout, first: _Pages) -> None:
        self._path = path
        self._location = location
        self._layout = layout
        self._pages = {0: first}
        self._descriptor: int | None = None
        self._last_read = _NOTHING
        last = self._pages_of(len(layout.extents) - 1)
        self.length = last.chars[-1]
        self.line_count = last.rows[-1]

    def pages_over(self, start: int, end: int) -> Excerpt:
        text, offset, _ = last_read = self._last_read
        if offset <= max(start, 0) < min(end, self.length) <= offset + len(text):
            return last_read
        starts = self._layout.starts
        first = max(bisect_right(starts, start) - 1, 0)
        excerpt = self._read(self._pages_of(first), start, end)
        if later := range(first + 1, bisect_left(starts, end)):
            texts = [self._read(self._pages_of(at), start, end).text for at in later]
            excerpt = excerpt._replace(text="".join([excerpt.text, *texts]))
        # A passage is read twice: to find the match in it, and to cut it.
        self._last_read = excerpt if len(excerpt.text) <= 1 << 14 else _NOTHING
        return excerpt

    def page_before_line(self, line: int) -> tuple[int, int]:
        numbers = range(len(self._layout.extents))
        at = bisect_left(numbers, line, key=lambda at: self._pages_of(at).lines[0]) - 1
        pages = self._pages_of(at)
        page = bisect_left(pages.lines, line, 0, len(pages.lines) - 1) - 1
        return pages.chars[page], pages.chars[page + 1]

    @contextmanager
    def kept_open(self) -> Iterator[None]:
        if self._descriptor is not None or self._pages[0].stored_at != NOT_STORED:
            yield
            return
        self._descriptor = self._open()
        try:
            yield
        finally:
            os.close(self._descriptor)
            self._descriptor = None

    def _pages_of(self, at: int) -> _Pages:
        if at not in self._pages:
            segment, extent = self._layout.extents[at]
            self._pages[at] = _Pages(segment, segment.text_of(extent))
        return self._pages[at]

    def _read(self, pages: _Pages, start: int, end: int) -> Excerpt:
        first = max(bisect_right(pages.chars, start) - 1, 0)
        last = min(max(bisect_left(pages.chars, end), first + 1), len(pages.chars) - 1)
        rows = pages.rows[PAGE_COLUMNS * first : PAGE_COLUMNS * (last + 1)].tolist()
        low, high = rows[_BYTE], rows[_BYTE - PAGE_COLUMNS]
        if pages.stored_at != NOT_STORED:
            stored = pages.segment.read("stored", pages.stored_at + low, pages.stored_at + high)
            return Excerpt(str(stored, "utf-8"), rows[_CHAR], rows[_LINE])
        data, pieces = self._read_bytes(low, high), []
        for row in range(0, len(rows) - PAGE_COLUMNS, PAGE_COLUMNS):
            piece = data[rows[row + _BYTE] - low : rows[row + PAGE_COLUMNS + _BYTE] - low]
            if page_checksum(piece) != rows[row + _CHECKSUM]:
                raise FileChangedError(self._path)
            pieces.append(piece.decode(pages.codec, "replace"))
        return Excerpt("".join(pieces), rows[_CHAR], rows[_LINE])

    def _open(self) -> int:
        try:
            return os.open(self._location or "", OPEN_FLAGS)  # a pipe in its place cannot seek
        except OSError:
            raise FileChangedError(self._path) from None

    def _read_bytes(self, start: int, end: int) -> bytes:
        descriptor = self._open() if self._descriptor is None else self._descriptor
        try:
            os.lseek(descriptor, start, os.SEEK_SET)
            return os.read(descriptor, end - start)
        except OSError:
            raise FileChangedError(self._path) from None
        finally:
            if self._descriptor is None:
                os.close(descriptor)


class IndexedDocument(Document):
    """A file as its segments describe it."""

    def __init__(self, path: str, entry: Entry, store: Store, layout: FileLayout) -> None:
        segment, extent = layout.extents[0]
        self._store, self._path_in_store = store, segment.paths[extent]
        self.path, self.entry, self.location = path, entry, store.locate(self._path_in_store)
        self._layout = layout
        self._details: dict[str, Any] | None = None
        self._body: PagedText | None = None
        self._markup: PagedText | None = None
        self._section: tuple[int, int, str | None] = (0, 0, None)

    @property
    def details(self) -> dict[str, Any]:
        if self._details is None:
            segment, extent = self._layout.extents[0]
            self._details = segment.details(extent)
        return self._details

    @property
    def body(self) -> PagedText:
        if self._body is None:
            segment, extent = self._layout.extents[0]
            pages = _Pages(segment, segment.text_of(extent))
            self._body = IndexedText(self.path, self.location, self._layout, pages)
        return self._body

    @property
    def markup(self) -> PagedText | None:
        if self._markup is None and "markup" in self.details:
            layout = FileLayout(self._layout.extents[:1])
            pages = _Pages(layout.extents[0][0], self.details["markup"])
            self._markup = IndexedText(self.path, self.location, layout, pages)
        return self._markup

    @property
    def is_mostly_cjk(self) -> bool:
        segment, extent = self._layout.extents[0]
        return bool(segment.flags[extent] & IS_WIDE)

    def read_bytes(self) -> bytes:
        return bytes_of(self._store.read(self._path_in_store))

    def indexed_headings(self) -> list[Heading]:
        headings = []
        for segment, first, end in self._layout.with_headings:
            levels = segment.read("heading_levels", first, end)
            for number, level in enumerate(levels, first):
                title = segment.string("heading_titles", number)
                headings.append(Heading(segment.heading_offsets[number], level, title))
        return headings

    def indexed_section(self, offset: int) -> tuple[int, int, str | None]:
        if self._section[0] <= offset < self._section[1]:  # a passage asks several times
            return self._section
        firsts = self._layout.first_headings
        after = bisect_right(firsts, offset)
        stop = firsts[after] if after < len(firsts) else self.body.length
        if not after:
            return 0, stop, None
        segment, first, end = self._layout.with_headings[after - 1]
        offsets = segment.heading_offsets
        at = bisect_right(offsets, offset, first, end)
        title = segment.string("heading_titles", at - 1)
        self._section = offsets[at - 1], offsets[at] if at < end else stop, title
        return self._section
