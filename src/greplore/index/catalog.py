"""Every file of a corpus at one moment, numbered, across all its roots and segments."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from greplore.index.document import Document
from greplore.index.segment import Segment
from greplore.index.shelf import Holdings
from greplore.sources.store import Entry, Role, Skip
from greplore.text.arrays import joined
from greplore.text.chars import Array


class Placed(NamedTuple):
    """A segment, with the corpus-wide numbers of its first file and its first block."""

    segment: Segment
    first_file: int
    first_block: int
    holdings: Holdings


class Catalog:
    """Outdated files that segments still hold have numbers too, and are not `current`."""

    def __init__(self, roots: Mapping[str, Holdings]) -> None:
        """`roots` is keyed by each root's path prefix: empty, or a name and a slash."""
        self.roots = roots
        self.placed: list[Placed] = []
        self.paths: list[str] = []
        self.skipped: list[Skip] = []
        self.warnings: list[str] = []
        numbers, blocks = [], 0
        for prefix, holdings in roots.items():
            self.skipped += [Skip(prefix + skip.path, skip.reason) for skip in holdings.skipped]
            self.warnings += holdings.warnings
            for segment, current in holdings.current.items():
                self.placed.append(Placed(segment, len(self.paths), blocks, holdings))
                numbers.append(np.array(current, np.int64) + len(self.paths))
                self.paths += [prefix + p for p in segment.paths] if prefix else segment.paths
                blocks += segment.block_count
        self.skipped.sort(key=lambda skip: skip.path)
        self.block_count = blocks
        self._first_files = [placed.first_file for placed in self.placed]
        self._first_blocks = [placed.first_block for placed in self.placed]
        self.by_path = np.array(sorted(joined(numbers).tolist(), key=self.paths.__getitem__), int)
        self._sorted_paths = list(map(self.paths.__getitem__, self.by_path.tolist()))
        self.current = self.mask(self.by_path)
        # Ties break by this, so that no order depends on the cache's layout.
        self.path_ranks = np.zeros(len(self.paths), np.int64)
        self.path_ranks[self.by_path] = np.arange(len(self.by_path))

    def mask(self, numbers: Array | list[int]) -> Array:
        mask = np.zeros(len(self.paths), bool)
        mask[numbers] = True
        return mask

    def number_of(self, path: str) -> int | None:
        at = bisect_left(self._sorted_paths, path)
        return int(self.by_path[at]) if self._sorted_paths[at : at + 1] == [path] else None

    def under(self, path: str) -> Array:
        """The numbers of a file, or of a folder's files."""
        if not path:
            return self.by_path
        if (number := self.number_of(path)) is not None:
            return np.array([number])
        first = bisect_left(self._sorted_paths, path + "/")
        return self.by_path[first : bisect_left(self._sorted_paths, path + "0", first)]

    def place_of(self, number: int) -> Placed:
        return self.placed[bisect_right(self._first_files, number) - 1]

    def place_of_block(self, block: int) -> Placed:
        return self.placed[bisect_right(self._first_blocks, block) - 1]

    def entry(self, number: int) -> Entry:
        segment, first_file, _, holdings = self.place_of(number)
        return holdings.entries[segment.paths[number - first_file]]

    def document(self, number: int) -> Document:
        segment, first_file, _, holdings = self.place_of(number)
        inner = segment.paths[number - first_file]
        entry, location = holdings.entries[inner], holdings.store.locate(inner)
        return Document(
            self.paths[number], entry, location, segment, number - first_file, holdings.store
        )

    @cached_property
    def roles(self) -> dict[Role, Array]:
        special: dict[Role, list[int]] = {"companion": [], "persona": [], "glossary": []}
        for segment, first_file, _, _ in self.placed:
            for number, role in segment.roles.items():
                special[role].append(first_file + number)
        roles = {role: self.mask(numbers) for role, numbers in special.items()}
        return {**roles, "source": ~np.logical_or.reduce(list(roles.values()))}

    @cached_property
    def first_blocks(self) -> Array:
        """For each file, and one more for the end."""
        firsts = [p.segment.first_blocks[:-1].astype(np.int64) + p.first_block for p in self.placed]
        return np.append(joined(firsts), self.block_count)

    @cached_property
    def block_files(self) -> Array:
        return np.arange(len(self.paths), dtype=np.int32).repeat(np.diff(self.first_blocks))

    @cached_property
    def sizes(self) -> Array:
        """Each file's folded size, about its bytes as UTF-8."""
        return joined([placed.segment.sizes for placed in self.placed])

    @cached_property
    def languages(self) -> Array:
        return joined([placed.segment.array("languages") for placed in self.placed])
