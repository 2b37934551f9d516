"""One file of the corpus, as it was read."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from greplore.backend.document import Document as Base
from greplore.index.paged import PagedText
from greplore.index.segment import Segment
from greplore.sources.store import Entry, Store
from greplore.structure.headings import Heading


@dataclass(frozen=True)
class Document(Base):
    """Cheap to make. Give each thread its own."""

    path: str
    entry: Entry
    location: str | None  # its place on this machine, if it has one
    segment: Segment
    number: int
    store: Store

    @cached_property
    def body(self) -> PagedText:
        """The text that is searched, cited and verified."""
        return self._paged(self.details["text"])

    @cached_property
    def markup(self) -> PagedText | None:
        """For HTML, the file as written. It has the same lines as `body`."""
        return self._paged(self.details["markup"]) if "markup" in self.details else None

    @property
    def is_mostly_cjk(self) -> bool:
        return int(self.segment.sizes[self.number]) > 2 * self.body.length

    @property
    def is_stored(self) -> bool:
        """Whether the cache holds the text itself, as it does for extracted and remote files."""
        return len(self.details["text"]) > 3

    def read_bytes(self) -> bytes:
        return self.store.read(self.segment.paths[self.number])

    def indexed_headings(self) -> list[Heading]:
        first, end = self.details["headings"]
        segment = self.segment
        offsets, levels = segment.heading_offsets, segment.array("heading_levels")
        titles = segment.heading_titles.between(first, end)
        return list(map(Heading, offsets[first:end], levels[first:end].tolist(), titles))

    def indexed_section(self, offset: int) -> tuple[int, int, str | None]:
        first, end = self.details["headings"]
        offsets = self.segment.heading_offsets
        at = bisect_right(offsets, offset, first, end)
        return (
            offsets[at - 1] if at > first else 0,
            offsets[at] if at < end else self.body.length,
            self.segment.heading_titles[at - 1] if at > first else None,
        )

    def block_range(self, first_block: int, end_block: int) -> tuple[int, int]:
        """The range of the text that some of its segment's blocks were folded from."""
        first, end = self.segment.first_blocks[self.number : self.number + 2].tolist()
        origins = self.segment.block_origins
        # The first block is the separator, and the second starts with the text.
        start = int(origins[first_block]) if first_block > first + 1 else 0
        return start, int(origins[end_block]) if end_block < end else self.body.length

    @cached_property
    def details(self) -> dict[str, Any]:
        return self.segment.details(self.number)

    def _paged(self, where: list[Any]) -> PagedText:
        codec, first_page, end_page, *stored = where
        source = self.segment.array("stored").data[slice(*stored)] if stored else self.location
        assert source is not None
        return PagedText(self.path, source, codec, self.segment.pages[first_page:end_page])
