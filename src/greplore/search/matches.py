"""The matches of an exact mode: counted for every file, and located only where they are shown."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from greplore.index.document import Document
from greplore.index.view import Part, View
from greplore.search.phrase import Span
from greplore.text.arrays import distinct, run_starts
from greplore.text.chars import Array

Finder = Callable[[str], list[Span]]


class Spot(NamedTuple):
    """A place worth showing."""

    document: Document
    start: int
    end: int
    score: float
    in_markup: bool = False


class Matches(NamedTuple):
    view: View
    counts: Array  # for each file of the catalog
    qualities: Array  # of each file's best match, up to 1
    # A file's matches, best first, with their qualities as scores.
    locate: Callable[[int, Document], Iterator[Spot]]

    def files(self) -> tuple[Array, Array]:
        """The numbers of the files that match, best first, and their weights."""
        numbers = self.counts.nonzero()[0]
        counts = self.counts[numbers]
        # Under 2, so that every file's first passage comes before any file's second.
        weights = 1 + counts / (counts + 4)
        ranks = self.view.catalog.path_ranks[numbers]
        order = np.lexsort((ranks, -weights * self.qualities[numbers]))
        return numbers[order], weights[order]

    def spots(self, is_shown: Callable[[Spot], bool]) -> Iterator[Spot]:
        """Spread over the files: each passage from a file lowers the score of its next."""
        catalog = self.view.catalog
        numbers, weights = self.files()
        heap: list[tuple[float, int, int, int, Iterator[Spot] | None, Spot | None]] = []

        def enqueue_file(place: int) -> None:
            if place < len(numbers):
                score = weights[place] * self.qualities[numbers[place]]
                rank = int(catalog.path_ranks[numbers[place]])
                heapq.heappush(heap, (-float(score), rank, place, 0, None, None))

        # A file waits under the best score it can have, and is read only when its turn comes.
        enqueue_file(0)
        while heap:
            bound, rank, place, shown, rest, spot = heapq.heappop(heap)
            if rest is None:
                number = int(numbers[place])
                rest = self.locate(number, catalog.document(number))
                enqueue_file(place + 1)
            if spot is None or is_shown(spot):
                spot = next((each for each in rest if not is_shown(each)), None)
                if spot is None:
                    continue
            score = min(-bound, float(weights[place]) * spot.score / (shown + 1))
            if score < -bound - 1e-9:
                heapq.heappush(heap, (-score, rank, place, shown, rest, spot))
                continue
            yield spot._replace(score=score)
            next_score = score * (shown + 1) / (shown + 2)
            heapq.heappush(heap, (-next_score, rank, place, shown + 1, rest, None))


class BlockTally:
    """Collects the blocks in which matches start."""

    def __init__(self, view: View, find: Finder, reach_bytes: int) -> None:
        self._view = view
        self._find = find
        self._reach_bytes = reach_bytes
        self._counts = np.zeros(len(view.mask), np.int64)
        self._qualities = np.zeros(len(view.mask))
        self._groups: dict[int, list[tuple[Array, float]]] = defaultdict(list)

    def add(self, part: Part, blocks: Array, quality: float, *, counted: bool = True) -> None:
        """`blocks` has an entry for each match."""
        if not len(blocks):
            return
        self._groups[part.first_file].append((blocks, quality))
        counts = np.bincount(part.segment.block_files.take(blocks))
        files = slice(part.first_file, part.first_file + len(counts))
        if counted:
            self._counts[files] += counts
        np.maximum(self._qualities[files], (counts > 0) * quality, out=self._qualities[files])

    def matches(self) -> Matches:
        return Matches(self._view, self._counts, self._qualities, self._locate)

    def find_in(self, document: Document, first_block: int, end_block: int) -> list[Span]:
        """The matches that start in these blocks, found in the file's own text."""
        start, end = document.block_range(first_block, end_block)
        edges = document.segment.block_starts
        reach = int(edges.searchsorted(edges[end_block] + self._reach_bytes))
        # The margins hold the soft ends of a match, and the rest of a word that it starts in.
        first = max(0, start - self._reach_bytes - 64)
        last = document.block_range(first_block, reach)[1] + 64
        text = document.body.pages_over(first, last)
        spans = self._find(text.text[first - text.offset : last - text.offset])
        moved = (Span(span.start + first, span.end + first, *span[2:]) for span in spans)
        return [span for span in moved if span.start < end and span.end > start]

    def _locate(self, number: int, document: Document) -> Iterator[Spot]:
        first, end = document.segment.first_blocks[document.number : document.number + 2].tolist()
        by_quality = defaultdict(list)
        for blocks, quality in self._groups[number - document.number]:
            by_quality[quality].append(blocks)
        for quality in sorted(by_quality, reverse=True):
            blocks = np.concatenate(by_quality[quality])
            for block in distinct(blocks[(blocks >= first) & (blocks < end)]).tolist():
                spans = self.find_in(document, block, block + 1)
                for span in sorted(spans, key=lambda span: -span.quality):
                    yield Spot(document, span.start, span.end, quality)


def block_runs(part: Part, blocks: Array, longest: int) -> Iterator[tuple[int, int, int]]:
    """Group blocks into runs within one file: its number in the catalog, the first and the end."""
    blocks = distinct(blocks).astype(np.int64)
    files = part.segment.block_files[blocks]
    starts = run_starts(blocks - np.arange(len(blocks)) + files).tolist()
    for at, end in zip(starts, [*starts[1:], len(blocks)], strict=False):
        first, last = int(blocks[at]), int(blocks[end - 1]) + 1
        for start in range(first, last, longest):
            yield part.first_file + int(files[at]), start, min(start + longest, last)
