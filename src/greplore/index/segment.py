"""A segment: some files' folded text and its filter, in one buffer that never changes."""

import json
from bisect import bisect_left
from functools import cached_property
from typing import Any

import numpy as np
from stringzilla import Str

from greplore.index.pack import Pack, Strings
from greplore.index.paged import PAGE_COLUMNS
from greplore.index.postings import Pairs, Words
from greplore.sources.store import Role, role_of
from greplore.text.chars import Array

# About a short paragraph: the unit that the filter skips and the ranker counts in.
BLOCK_BYTES = 600
# Longer runs of letters are hashes or encoded data. Their blocks are "unlisted": always scanned.
MAX_WORD_CHARS = 128


class Segment:
    """Arrays are taken from the buffer on first use, so that opening one costs little."""

    def __init__(self, source: Pack, name: str | None = None) -> None:
        self._pack = source
        self.name = name  # of its cache file, if it has one
        self.size = len(source.buffer)
        about = json.loads(bytes(source.view("about")))
        self.codec: str = about["codec"]
        self.refusals: dict[int, str] = {int(n): why for n, why in about["refusals"].items()}
        self.omissions = {int(n): part for n, part in about.get("omissions", {}).items()}
        self.paths = Strings(source, "paths").all()
        self.first_blocks = source.array("first_blocks")
        self.sizes = source.array("sizes")
        self.block_count = int(self.first_blocks[-1])

    def array(self, name: str) -> Array:
        return self._pack.array(name)

    def details(self, number: int) -> dict[str, Any]:
        return dict(json.loads(self._details[number]))

    def folded_between(self, first_block: int, end_block: int) -> str:
        starts = self.block_starts
        return str(
            self.folded[starts[first_block] : starts[end_block]], self.codec, "surrogatepass"
        )

    def headings_between(self, first_block: int, end_block: int) -> list[tuple[int, int, str]]:
        """The heading above these blocks and those in them: block, folded offset in it, title."""
        places, titles = self._heading_places, self.heading_titles
        first = bisect_left(places, first_block << 32)
        file_start = int(self.first_blocks[self.block_files[first_block]])
        first -= first > 0 and places[first - 1] >> 32 > file_start
        numbers = range(first, bisect_left(places, end_block << 32, first))
        return [(places[n] >> 32, places[n] & 0xFFFFFFFF, titles[n]) for n in numbers]

    @cached_property
    def _heading_places(self) -> memoryview:
        return self._pack.view("heading_places")

    @cached_property
    def stamps(self) -> list[str]:
        return Strings(self._pack, "stamps").all()

    @cached_property
    def roles(self) -> dict[int, Role]:
        """By their numbers, the files that are not sources."""
        suspects = (n for n, path in enumerate(self.paths) if "_" in path or ".soul" in path)
        return {n: role for n in suspects if (role := role_of(self.paths[n])) != "source"}

    @cached_property
    def _details(self) -> Strings:
        return Strings(self._pack, "details")

    @cached_property
    def folded(self) -> memoryview:
        return self._pack.view("folded")

    @cached_property
    def scanner(self) -> Str:
        return Str(self.folded)

    @cached_property
    def block_starts(self) -> Array:
        """Byte offsets in `folded`, and its end."""
        return self.array("block_starts").astype(np.int64)

    @cached_property
    def block_origins(self) -> Array:
        """The character offset in its file at which each block starts."""
        return self.array("block_origins")

    @cached_property
    def block_files(self) -> Array:
        """The number of each block's file."""
        return np.arange(len(self.paths), dtype=np.int32).repeat(np.diff(self.first_blocks))

    @cached_property
    def unlisted(self) -> Array:
        return self.array("unlisted")

    @cached_property
    def joined(self) -> Array:
        """The blocks that hold a word joined over a line-end hyphen."""
        return self.array("joined")

    @cached_property
    def pages(self) -> Array:
        return np.reshape(self.array("pages"), (-1, PAGE_COLUMNS))

    @cached_property
    def heading_offsets(self) -> memoryview:
        return self._pack.view("heading_offsets")

    @cached_property
    def heading_titles(self) -> Strings:
        return Strings(self._pack, "heading_titles")

    @cached_property
    def words(self) -> Words:
        return Words(self._pack, "words")

    @cached_property
    def parts(self) -> Words:
        """The words inside camelCase identifiers, and the halves of hyphenated ones."""
        return Words(self._pack, "parts")

    @cached_property
    def names(self) -> Words:
        """The terms of the files' names and titles, each listed under its file's first block."""
        return Words(self._pack, "names")

    @cached_property
    def pairs(self) -> Pairs:
        return Pairs(self._pack, "pairs")
