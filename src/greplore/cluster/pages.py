"""A file's text, fetched from the cluster a page at a time."""

import json
import threading
import weakref
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from greplore.backend import Document, Excerpt, PagedText
from greplore.cluster.client import Json
from greplore.cluster.extents import page_id
from greplore.cluster.memo import Memo
from greplore.cluster.records import FileRecord, TextRecord
from greplore.cluster.snapshot import ClusterSnapshot
from greplore.sources.store import Entry
from greplore.structure.headings import Heading
from greplore.structure.outline import has_outline

_KEPT_CHARS = 32_000_000
_PAGES_PER_REQUEST = 1024
_FIRST_READ_AHEAD = 32
# A passage is cut from about this much to each side of a match.
_PASSAGE_CHARS, _WIDE_PASSAGE_CHARS = 1800, 600
_MAX_OUTLINE_PAGES = 32
_FEW_PAGES = 3

# An extent, and a page's number or name: see `page_id`.
PageKey = tuple[int, int | str]


class PageCache:
    """The pages that were read last. A page never changes, so all versions of a corpus share it."""

    def __init__(self) -> None:
        self._pages: Memo[PageKey, Json] = Memo(_KEPT_CHARS)
        self._thread = threading.local()

    def get(self, snapshot: ClusterSnapshot, keys: Sequence[PageKey]) -> list[Json]:
        found = {key: page for key in keys if (page := self._pages.get(key))}
        if lacking := [key for key in keys if key not in found]:
            lacking = list(dict.fromkeys([*lacking, *self._expected_after(snapshot, lacking)]))
            for first in range(0, len(lacking), _PAGES_PER_REQUEST):
                some = lacking[first : first + _PAGES_PER_REQUEST]
                for key, page in zip(
                    some, snapshot.pages([(e, page_id(e, n)) for e, n in some]), strict=True
                ):
                    found[key] = page
                    self._pages.put(key, page, _size_of(page))
        return [found[key] for key in keys]

    def expect(self, snapshot: ClusterSnapshot, keys: Iterable[PageKey]) -> None:
        """Say which pages this thread may read, in order. Reading one then fetches the next too."""
        self._thread.unread, self._thread.ahead = keys, _FIRST_READ_AHEAD
        self._thread.snapshot = weakref.ref(snapshot)

    def _expected_after(self, snapshot: ClusterSnapshot, keys: Sequence[PageKey]) -> list[PageKey]:
        # The pages that were expected of another version may be deleted, or on a lost shard.
        if not hasattr(self._thread, "snapshot") or self._thread.snapshot() is not snapshot:
            return []
        if (unread := vars(self._thread).pop("unread", None)) is not None:
            self._thread.order = list(dict.fromkeys(unread))
            self._thread.places = {key: at for at, key in enumerate(self._thread.order)}
        order: list[PageKey] = getattr(self._thread, "order", [])
        places: dict[PageKey, int] = getattr(self._thread, "places", {})
        if (at := next((places[key] for key in keys if key in places), None)) is None:
            return []
        count = self._thread.ahead
        self._thread.ahead = min(4 * count, _PAGES_PER_REQUEST)
        return [key for key in order[at : at + count] if key not in self._pages]


def keys_over(file: FileRecord, text: TextRecord | None, start: int, end: int) -> list[PageKey]:
    """The pages that cover a range, as far as it lies inside the text. There is always one."""
    assert text
    size, (extent, *others) = file.page_chars, text.extents[:2]
    if not others and 0 <= start < end <= extent.end:  # the usual case, which a query meets often
        return [(extent.id, n) for n in range(start // size, (end - 1) // size + 1)]
    start = min(max(start, 0), max(text.length - 1, 0))
    end = max(min(end, text.length), start + 1)
    keys: list[PageKey] = []
    at = bisect_right(text.extents, start, key=lambda extent: extent.start) - 1
    while at < len(text.extents) and (extent := text.extents[at]).start < end:
        low, high = max(start - extent.start, 0), min(end, extent.end) - extent.start
        numbers = range(low // size, max(high - 1, low) // size + 1)
        keys += [(extent.id, number) for number in numbers]
        at += 1
    return keys


def keys_for_passage(file: FileRecord, start: int, end: int) -> Iterator[PageKey]:
    """All that showing a passage around a range is likely to read."""
    assert file.body
    length, margin = file.body.length, _WIDE_PASSAGE_CHARS if file.is_wide else _PASSAGE_CHARS
    yield from keys_over(file, file.body, start - margin, end + margin)
    if length <= _MAX_OUTLINE_PAGES * file.page_chars and has_outline(file.path, length):
        yield from keys_over(file, file.body, 0, length)
    if file.has_details:
        yield file.body.extents[0].id, "details"


class ClusterText(PagedText):
    """A file's text or its markup."""

    def __init__(
        self, snapshot: ClusterSnapshot, cache: PageCache, file: FileRecord, text: TextRecord
    ) -> None:
        self._snapshot, self._cache, self._file, self._text = snapshot, cache, file, text
        self.length, self.line_count = text.length, text.line_count
        self._last_read = Excerpt("", 0, 1)

    def pages(self, start: int, end: int) -> list[Json]:
        return self._cache.get(self._snapshot, keys_over(self._file, self._text, start, end))

    def pages_over(self, start: int, end: int) -> Excerpt:
        last_read = self._last_read  # a passage is read several times
        if last_read.offset <= max(start, 0) < min(end, self.length) <= last_read.end:
            return last_read
        pages = self.pages(start, end)
        text = "".join([page["text"] for page in pages])
        excerpt = Excerpt(text, pages[0]["start"], pages[0]["line"])
        self._last_read = excerpt if len(pages) <= _FEW_PAGES else last_read
        return excerpt

    def page_before_line(self, line: int) -> tuple[int, int]:
        extents, size = self._text.extents, self._file.page_chars
        extent = extents[bisect_left(extents, line, key=lambda each: each.line) - 1]
        number = 0
        if extent.end - extent.start > size:
            [found] = self._cache.get(self._snapshot, [(extent.id, "map")])
            number = bisect_left(found["lines"], line) - 1
        start = extent.start + number * size
        return start, min(start + size, extent.end)

    def headings(self) -> list[Heading]:
        size, extents = self._file.page_chars, self._text.extents
        keys = [(each.id, "map" if each.end - each.start > size else 0) for each in extents]
        return [
            Heading(*heading)
            for extent, page in zip(extents, self._cache.get(self._snapshot, keys), strict=True)
            for heading in page["headings"]
            if heading[0] >= extent.start
        ]


class ClusterDocument(Document):
    """A file as the cluster holds it."""

    def __init__(self, snapshot: ClusterSnapshot, cache: PageCache, path: str) -> None:
        self._snapshot, self._cache = snapshot, cache
        self._file = file = snapshot.files[path]
        assert file.body
        # The digests stand for the text, so the stamp outlives a copy or a `touch` of the file.
        stamp = " ".join(extent.digest for extent in file.extents)
        self.path, self.entry, self.location = path, Entry(stamp, file.size, file.modified), None
        self._first_extent = file.body.extents[0]
        self._body = ClusterText(snapshot, cache, file, file.body)

    @property
    def body(self) -> ClusterText:
        return self._body

    @property
    def markup(self) -> PagedText | None:
        file = self._file
        return ClusterText(self._snapshot, self._cache, file, file.markup) if file.markup else None

    @property
    def is_mostly_cjk(self) -> bool:
        return self._file.is_wide

    @property
    def fields(self) -> dict[str, Any]:
        return dict(self._file.fields)

    @property
    def details(self) -> Mapping[str, Any]:
        return self._details

    @cached_property
    def _details(self) -> Mapping[str, Any]:
        details = {"fields": self._file.fields}
        if self._file.has_details:
            [found] = self._cache.get(self._snapshot, [(self._first_extent.id, "details")])
            details |= json.loads(found["json"])
        return details

    def read_bytes(self) -> bytes:
        raise OSError(0, "a cluster holds only a file's text", self.path)

    def indexed_headings(self) -> list[Heading]:
        return self._body.headings()

    def indexed_section(self, offset: int) -> tuple[int, int, str | None]:
        if offset < self._file.opening[1]:
            return self._file.opening
        [page] = self._body.pages(offset, offset + 1)
        headings = page["headings"]
        at = bisect_right(headings, offset, key=lambda heading: heading[0])
        end = headings[at][0] if at < len(headings) else page["next"] or self._body.length
        return (headings[at - 1][0], end, headings[at - 1][2]) if at else (0, end, None)


def _size_of(page: Json) -> int:
    """In characters, with what its fields and headings cost."""
    return len(page.get("text") or page.get("json", "")) + 200 * (3 + len(page.get("headings", ())))
