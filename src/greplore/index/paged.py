"""Read any part of a file's text without reading the rest.

The cache keeps no copy of a local file. It keeps, for every few kilobytes, the byte offset,
character offset, line number and checksum, so that what is shown is the file's own text.
"""

import codecs
import os
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate, pairwise

import numpy as np

from greplore.backend.text import Excerpt as Excerpt
from greplore.backend.text import FileChangedError
from greplore.backend.text import PagedText as Base
from greplore.disk import open_regular
from greplore.index.pack import checksum
from greplore.text.chars import Array
from greplore.text.decode import Encoding
from greplore.text.lines import count_line_ends

PAGE_BYTES = 4096
_BYTE, _CHAR, _LINE, _CHECKSUM = range(4)
PAGE_COLUMNS = 4


def paginate(data: bytes, encoding: Encoding) -> tuple[str, Array]:
    """Decode, and give a row for the start of each page and one for the end."""
    decoder = codecs.getincrementaldecoder(encoding.codec)("replace")
    starts, pieces = [len(encoding.mark)], []
    for at in range(starts[0], len(data), PAGE_BYTES):
        end = min(at + PAGE_BYTES, len(data))
        pieces.append(decoder.decode(data[at:end], end == len(data)))
        starts.append(end - len(decoder.getstate()[0]) * (end < len(data)))
    text = "".join(pieces)
    offsets = list(accumulate(map(len, pieces), initial=0))
    if "\r" in text:
        line_ends = map(count_line_ends, [text] * len(pieces), offsets, offsets[1:])
    else:
        line_ends = map(str.count, pieces, "\n" * len(pieces))
    view = memoryview(data)
    sums = [checksum(view[a:b]) & 0xFFFFFFFF for a, b in pairwise(starts)]
    # The last row has no page to check, so it holds the number of lines there.
    lines = list(accumulate(line_ends, initial=1))
    sums.append(lines[-1] - (text[-1:] in ("", "\r", "\n")))
    return text, np.array([starts, offsets, lines, sums], np.uint32).T


class PagedText(Base):
    """Offsets count characters from 0, and lines count from 1."""

    def __init__(self, path: str, source: str | memoryview, codec: str, pages: Array) -> None:
        self._path = path
        self._source = source  # a place on this machine, or bytes kept in the cache
        self._codec = codec
        self._bytes, self._chars, self._lines, self._sums = (
            pages[:, column].data for column in (_BYTE, _CHAR, _LINE, _CHECKSUM)
        )
        self._descriptor: int | None = None
        self._last_read: Excerpt | None = None
        self.length: int = self._chars[-1]
        self.line_count: int = self._sums[-1]

    def pages_over(self, start: int, end: int) -> Excerpt:
        """Whole pages that cover a range."""
        last_read = self._last_read
        if last_read and last_read.offset <= max(start, 0) < min(end, self.length) <= last_read.end:
            return last_read
        first = max(bisect_right(self._chars, start) - 1, 0)
        last = min(max(bisect_left(self._chars, end), first + 1), len(self._chars) - 1)
        base = self._bytes[first]
        data = memoryview(self._read_bytes(base, self._bytes[last]))
        pieces = []
        for page in range(first, last):
            piece = data[self._bytes[page] - base : self._bytes[page + 1] - base]
            if checksum(piece) & 0xFFFFFFFF != self._sums[page]:
                raise FileChangedError(self._path)
            pieces.append(str(piece, self._codec, "replace"))
        excerpt = Excerpt("".join(pieces), self._chars[first], self._lines[first])
        # A passage is read twice: to find the match in it, and to cut it.
        self._last_read = excerpt if last - first <= 2 else None
        return excerpt

    def page_before_line(self, line: int) -> tuple[int, int]:
        page = bisect_left(self._lines, line) - 1
        return self._chars[page], self._chars[page + 1]

    @contextmanager
    def kept_open(self) -> Iterator[None]:
        """Spares many reads the cost of opening the file each time."""
        if self._descriptor is not None or not isinstance(self._source, str):
            yield
            return
        try:
            self._descriptor = open_regular(self._source)
        except OSError:
            raise FileChangedError(self._path) from None
        try:
            yield
        finally:
            os.close(self._descriptor)
            self._descriptor = None

    def _read_bytes(self, start: int, end: int) -> bytes | memoryview:
        if not isinstance(self._source, str):
            return self._source[start:end]
        try:
            descriptor = (
                open_regular(self._source) if self._descriptor is None else self._descriptor
            )
            try:
                os.lseek(descriptor, start, os.SEEK_SET)
                return os.read(descriptor, end - start)
            finally:
                if self._descriptor is None:
                    os.close(descriptor)
        except OSError:
            raise FileChangedError(self._path) from None
