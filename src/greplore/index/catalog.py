"""Every file of a corpus at one moment, numbered, across all its roots and segments.

Files are numbered in the order of their paths, so that no tie depends on the cache's layout.
Extents and blocks are numbered through the segments, one after another.
"""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import compress
from typing import NamedTuple

from greplore.arrays import zeros
from greplore.index.document import FileLayout, IndexedDocument
from greplore.index.indexer import StoreSnapshot
from greplore.index.segment import Segment
from greplore.index.totals import add_sizes, file_numbers
from greplore.sources.store import Entry, Skip


class PlacedSegment(NamedTuple):
    """A segment, with the corpus-wide numbers of its first extent and its first block."""

    segment: Segment
    first_extent: int
    first_block: int
    root: StoreSnapshot


class Catalog:
    """The outdated extents that segments still hold have numbers too, and are not `live`."""

    def __init__(self, roots: Mapping[str, StoreSnapshot]) -> None:
        """`roots` is keyed by each root's path prefix: empty, or a name and a slash."""
        self.roots = roots
        self.placed: list[PlacedSegment] = []
        self.skipped: list[Skip] = []
        self.warnings: list[str] = []
        self.same_files: list[list[str]] = []  # the names of each file that has several
        self.block_count = 0
        paths: list[str] = []
        live = bytearray()
        chains: dict[str, list[int]] = {}
        for prefix, root in roots.items():
            self.skipped += [Skip(prefix + skip.path, skip.reason) for skip in root.skipped]
            self.warnings += root.listing.warnings
            self.same_files += [[prefix + p for p in names] for names in root.listing.same_files]
            firsts = {}
            for segment, is_live in root.holdings.live.items():
                firsts[segment] = len(paths)
                self.placed.append(PlacedSegment(segment, len(paths), self.block_count, root))
                paths += [prefix + path for path in segment.paths] if prefix else segment.paths
                live += is_live
                self.block_count += segment.block_count
            for path, extents in root.holdings.chains.items():
                chains[prefix + path] = [firsts[segment] + extent for segment, extent in extents]
        self.skipped.sort(key=lambda skip: skip.path)
        self.live = bytes(live)
        self._first_extents = [placed.first_extent for placed in self.placed]

        for extents_of_file in chains.values():
            for extent in extents_of_file[1:]:
                live[extent] = False
        self._openings = sorted(compress(range(len(paths)), live), key=paths.__getitem__)
        self.paths = list(map(paths.__getitem__, self._openings))
        # The extents of each file that has several.
        self.chains = {bisect_left(self.paths, path): each for path, each in chains.items()}
        self._layouts: dict[int, FileLayout] = {}
        self.files = file_numbers(self._openings, len(paths))  # for each extent
        for file, extents_of_file in self.chains.items():
            for extent in extents_of_file:
                self.files[extent] = file

    def number_of(self, path: str) -> int | None:
        at = bisect_left(self.paths, path)
        return at if at < len(self.paths) and self.paths[at] == path else None

    def under(self, place: str) -> range:
        """The numbers of a file, or of a folder's files."""
        if not place:
            return range(len(self.paths))
        if (number := self.number_of(place)) is not None:
            return range(number, number + 1)
        first = bisect_left(self.paths, place + "/")
        return range(first, bisect_left(self.paths, place + "0", first))

    def extents_of(self, file: int) -> list[int]:
        return self.chains.get(file) or [self._openings[file]]

    def mask(self, files: Iterable[int]) -> bytearray:
        """For each extent, whether it is part of one of these files."""
        mask = bytearray(len(self.live))
        for file in files:
            for extent in self.extents_of(file):
                mask[extent] = True
        return mask

    def place_of(self, extent: int) -> int:
        """The place in `placed` of an extent's segment."""
        return bisect_right(self._first_extents, extent) - 1

    def entry(self, extent: int) -> Entry:
        segment, first, _, root = self.placed[self.place_of(extent)]
        return root.listing.entries[segment.paths[extent - first]]

    def document(self, file: int) -> IndexedDocument:
        segment, first, _, root = self.placed[self.place_of(self._openings[file])]
        extent = self._openings[file] - first
        path = segment.paths[extent]
        layout = self._layout(file) if file in self.chains else FileLayout([(segment, extent)])
        return IndexedDocument(self.paths[file], root.listing.entries[path], root.store, layout)

    @cached_property
    def sizes(self) -> "array[int]":
        """Each file's folded size, about its bytes as UTF-8."""
        sizes = zeros(len(self.paths))
        for segment, first, _, _ in self.placed:
            add_sizes(sizes, memoryview(self.files)[first:], self.live[first:], segment.sizes)
        return sizes

    def _layout(self, file: int) -> FileLayout:
        if file not in self._layouts:
            places = [(self.placed[self.place_of(each)], each) for each in self.chains[file]]
            extents = [(placed.segment, each - placed.first_extent) for placed, each in places]
            self._layouts[file] = FileLayout(extents)
        return self._layouts[file]
