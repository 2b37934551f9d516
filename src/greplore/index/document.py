"""One file of the corpus, as it was read."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from greplore.index.paged import PagedText
from greplore.index.segment import Segment
from greplore.sources.store import Entry, Role, role_of
from greplore.structure.front_matter import Fields
from greplore.structure.headings import Heading


@dataclass(frozen=True)
class Document:
    """Cheap to make. Give each thread its own."""

    path: str
    entry: Entry
    location: str | None  # its place on this machine, if it has one
    segment: Segment
    number: int

    @property
    def role(self) -> Role:
        return role_of(self.path)

    @property
    def fields(self) -> Fields:
        """Its front matter."""
        return dict(self._details.get("fields", {}))

    @cached_property
    def body(self) -> PagedText:
        """The text that is searched, cited and verified."""
        return self._paged(self._details["text"])

    @cached_property
    def markup(self) -> PagedText | None:
        """For HTML, the file as written. It has the same lines as `body`."""
        return self._paged(self._details["markup"]) if "markup" in self._details else None

    @property
    def is_mostly_cjk(self) -> bool:
        return int(self.segment.sizes[self.number]) > 2 * self.body.length

    @property
    def is_stored(self) -> bool:
        """Whether the cache holds the text itself, as it does for extracted and remote files."""
        return len(self._details["text"]) > 3

    @property
    def page_starts(self) -> list[int]:
        return list(self._details.get("page_starts", ()))

    def fields_at(self, offset: int) -> Fields:
        """The fields of the message that holds an offset, or else the file's own."""
        parts = [fields for start, fields in self._details.get("parts", ()) if start <= offset]
        return dict(parts[-1]) if parts else self.fields

    def is_ocr(self, start: int, end: int) -> bool:
        """Whether any of a range was read from a picture."""
        return any(low < end and start < high for low, high in self._details.get("ocr", ()))

    def page_at(self, offset: int) -> int | None:
        starts = self._details.get("page_starts")
        return max(1, bisect_right(starts, offset)) if starts else None

    def headings(self) -> list[Heading]:
        first, end = self._details["headings"]
        segment = self.segment
        offsets, levels = segment.heading_offsets, segment.array("heading_levels")
        titles = segment.heading_titles.between(first, end)
        return list(map(Heading, offsets[first:end], levels[first:end].tolist(), titles))

    def section_at(self, offset: int) -> str | None:
        """The title of the nearest heading at or above an offset."""
        first, end = self._details["headings"]
        at = bisect_right(self.segment.heading_offsets, offset, first, end)
        return self.segment.heading_titles[at - 1] if at > first else None

    def section_range(self, offset: int) -> tuple[int, int]:
        first, end = self._details["headings"]
        offsets = self.segment.heading_offsets
        at = bisect_right(offsets, offset, first, end)
        return offsets[at - 1] if at > first else 0, offsets[at] if at < end else self.body.length

    def block_range(self, first_block: int, end_block: int) -> tuple[int, int]:
        """The range of the text that some of its segment's blocks were folded from."""
        first, end = self.segment.first_blocks[self.number : self.number + 2].tolist()
        origins = self.segment.block_origins
        # The first block is the separator, and the second starts with the text.
        start = int(origins[first_block]) if first_block > first + 1 else 0
        return start, int(origins[end_block]) if end_block < end else self.body.length

    @cached_property
    def _details(self) -> dict[str, Any]:
        return self.segment.details(self.number)

    def _paged(self, where: list[Any]) -> PagedText:
        codec, first_page, end_page, *stored = where
        source = self.segment.array("stored").data[slice(*stored)] if stored else self.location
        assert source is not None
        return PagedText(self.path, source, codec, self.segment.pages[first_page:end_page])
