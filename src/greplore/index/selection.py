"""The extents that one view selects, segment by segment."""

from array import array
from bisect import bisect_right
from functools import cached_property
from itertools import compress, pairwise

from greplore.arrays import zeros
from greplore.backend import CODE_KINDS, Statistics, code_length
from greplore.index.catalog import Catalog
from greplore.index.postings import SegmentView
from greplore.index.segment import CONTINUES
from greplore.index.totals import add_by_language, files_in
from greplore.text.words import LANGUAGES


class ExtentSelection:
    """`mask` has a byte for each extent of the catalog. `second_names` are left out of it."""

    def __init__(self, catalog: Catalog, mask: bytes, second_names: list[str]) -> None:
        self.catalog = catalog
        self.mask = mask
        self.second_names = second_names
        self._placed = [
            placed
            for placed in catalog.placed
            if mask.find(1, placed.first_extent, placed.first_extent + len(placed.segment.paths))
            >= 0
        ]
        self._first_blocks = [placed.first_block for placed in self._placed]
        self._first_extents = [placed.first_extent for placed in self._placed]
        self._lengths: dict[float, array[int]] = {}

    @cached_property
    def views(self) -> list[SegmentView]:
        """One for each segment that has anything in view."""
        files, views = memoryview(self.catalog.files), []
        for segment, first, first_block, _ in self._placed:
            extents = slice(first, first + len(segment.paths))
            views.append(SegmentView(segment, first_block, files[extents], self.mask[extents]))
        return views

    @cached_property
    def has_file(self) -> bytearray:
        """For each file, whether any of it is in view."""
        return files_in(self.catalog.files, self.mask, len(self.catalog.paths))

    def block_at(self, block: int) -> tuple[int, int, int]:
        """For a corpus-wide block: its segment's place in `views`, its number there, its file."""
        at = bisect_right(self._first_blocks, block) - 1
        segment, first_extent, first_block, _ = self._placed[at]
        extent = first_extent + segment.block_extents[block - first_block]
        return at, block - first_block, self.catalog.files[extent]

    def has_block(self, block: int) -> bool:
        """Whether a corpus-wide block is in view."""
        if (at := bisect_right(self._first_blocks, block) - 1) < 0:
            return False
        segment, first_extent, first_block, _ = self._placed[at]
        block -= first_block
        return block < segment.block_count and bool(
            self.mask[first_extent + segment.block_extents[block]]
        )

    def blocks_of(self, file: int) -> list[tuple[int, int, int]]:
        """For each of a file's extents in view: its segment's place, and its range of blocks."""
        found = []
        for extent in self.catalog.extents_of(file):
            if self.mask[extent]:
                at = bisect_right(self._first_extents, extent) - 1
                segment, first, _, _ = self._placed[at]
                low, high = segment.first_blocks[extent - first : extent - first + 2]
                found.append((at, low, high))
        return found

    def lengths(self, usual_size: float) -> "array[int]":
        """Each file's length for BM25."""
        sizes = self.catalog.sizes
        if CODE_KINDS.isdisjoint(self.statistics.kinds):
            return sizes
        if (lengths := self._lengths.get(usual_size)) is None:
            lengths = sizes[:]
            for segment, first, _, _ in self._placed:
                for extent, kind in enumerate(segment.kinds, first):
                    if kind in CODE_KINDS and self.mask[extent]:
                        file = self.catalog.files[extent]
                        lengths[file] = code_length(sizes[file], usual_size)
            self._lengths = {usual_size: lengths}
        return lengths

    @cached_property
    def seams(self) -> "array[int]":
        """In order, the corpus-wide blocks at which a file passes from one extent to another."""
        blocks = array("i")
        for segment, _, base, _ in self._placed:
            if segment.any_flags & CONTINUES or segment.chains:
                for extent, flags in enumerate(segment.flags):
                    if segment.ranges[2 * extent]:
                        blocks.append(base + segment.first_blocks[extent])
                    if flags & CONTINUES:
                        blocks.append(base + segment.first_blocks[extent + 1] - 1)
        blocks.append(0x7FFFFFFF)  # so that it is never empty
        return blocks

    @cached_property
    def ends_before_gaps(self) -> list[int]:
        """The corpus-wide end of each extent whose file goes on elsewhere than right after it."""
        ends = []
        for extents in self.catalog.chains.values():
            for extent, following in pairwise(extents):
                if following != extent + 1 and self.mask[extent]:
                    segment, first, base, _ = self.catalog.placed[self.catalog.place_of(extent)]
                    ends.append(base + segment.first_blocks[extent - first + 1])
        return ends

    @cached_property
    def statistics(self) -> Statistics:
        sizes, blocks = zeros(len(LANGUAGES), "q"), 0
        kinds: set[int] = set()
        for segment, first, _, _ in self._placed:
            mask = self.mask[first : first + len(segment.paths)]
            kinds.update(compress(segment.kinds, mask))
            columns = segment.sizes, segment.languages, segment.first_blocks
            blocks += add_by_language(sizes, mask, *columns)
        files = self.has_file.count(True)
        known = sum(sizes[1:])
        shares = {
            name: size / known for name, size in zip(LANGUAGES, sizes, strict=True) if name and size
        }
        return Statistics(
            files, blocks, max(1.0, sum(sizes) / max(files, 1)), shares, frozenset(kinds)
        )
