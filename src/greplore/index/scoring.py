"""Score files and windows from the postings lists alone, and pick the best."""

from collections.abc import MutableSequence, Sequence

import cython

from greplore import backend
from greplore.arrays import float_zeros, zeros

if not cython.compiled:
    from greplore.arrays import IntList, TopScores
    from greplore.index.postings import SegmentView, Tally

K1, B = backend.BM25_K1, backend.BM25_B
WINDOW_K1, LOCAL_TOPIC = backend.WINDOW_K1, backend.LOCAL_TOPIC

# The low bits of a picked window say whether its first and its second block hold a term.
FIRST_HOLDS, SECOND_HOLDS = 1, 2


def count_nonzero(counts: Sequence[int]) -> int:
    found = 0
    for at in range(len(counts)):
        found += counts[at] != 0
    return found


def by_path(values: Sequence[float], paths: list[str]) -> dict[str, float]:
    """The files whose value is not 0."""
    return {paths[file]: values[file] for file in range(len(paths)) if values[file]}


def add_bm25(
    scores: MutableSequence[float],
    counts: Sequence[int],
    sizes: Sequence[int],
    weight: float,
    usual_size: float,
) -> None:
    for file in range(len(counts)):
        if counts[file]:
            norm = K1 * (1 - B + B * sizes[file] / usual_size)
            scores[file] += weight * counts[file] * (K1 + 1) / (counts[file] + norm)


def add_where_counted(scores: MutableSequence[float], counts: Sequence[int], weight: float) -> None:
    for file in range(len(counts)):
        if counts[file]:
            scores[file] += weight


def raise_where_counted(
    scores: MutableSequence[float], counts: Sequence[int], least: float
) -> None:
    for file in range(len(counts)):
        if counts[file] and scores[file] < least:
            scores[file] = least


def best_files(counts: Sequence[int], qualities: Sequence[float], limit: int) -> list[int]:
    """In the order of `backend.FileMatches.score`, and then of paths."""
    top = TopScores(limit)
    for file in range(len(counts)):
        if counts[file]:
            score = qualities[file] * (1 + counts[file] / (counts[file] + 4.0))
            if score >= top.floor:
                top.offer(score, file, file)
    return [item for _, _, item in top.best_first()]


def keep_near(blocks: IntList, others: Tally, reach: int, exempt: Sequence[int]) -> None:
    """Keep the sorted blocks that are within `reach` of one of `others`, or of `exempt`."""
    size = other = spared = 0
    for at in range(blocks.size):
        block = blocks.items[at]
        while other < others.blocks.size and others.blocks.items[other] < block - reach:
            other += 1
        while spared < len(exempt) and exempt[spared] < block - reach:
            spared += 1
        if (other < others.blocks.size and others.blocks.items[other] <= block + reach) or (
            spared < len(exempt) and exempt[spared] <= block + reach
        ):
            blocks.items[size] = block
            size += 1
    blocks.size = size


def with_votes(
    tallies: list[Tally], weights: list[float], reach: int, least: float, block_count: int
) -> IntList:
    """The blocks for which the terms in them, or within `reach` after them, weigh `least`."""
    votes = float_zeros(block_count)
    for term in range(len(tallies)):
        tally, weight, free = tallies[term], weights[term], 0
        for at in range(tally.blocks.size):
            for block in range(
                max(tally.blocks.items[at] - reach, free), tally.blocks.items[at] + 1
            ):
                votes[block] += weight
            free = tally.blocks.items[at] + 1
    blocks = IntList()
    for block in range(block_count):
        if votes[block] and votes[block] >= least:
            blocks.append(block)
    return blocks


class WindowPicker:
    """Finds the best windows, one segment at a time. A window is a block and the next."""

    def __init__(
        self,
        limit: int,
        block_count: int,
        file_scores: Sequence[float],
        kind_weights: Sequence[float],
    ) -> None:
        self.top = TopScores(limit)
        self._file_scores = file_scores
        self._kind_weights = kind_weights
        # For each window of the segment: its score, and how many required terms it has.
        self._scores: MutableSequence[float] = float_zeros(block_count)
        self._met: MutableSequence[int] = zeros(block_count, "H")
        self._holds: MutableSequence[int] = zeros(block_count + 1, "B")  # for each block
        self._scored = IntList(block_count + 1)
        self._required = 0

    def add(self, view: SegmentView, segment: int, tally: Tally, weight: float) -> None:
        blocks, counts, extents = tally.blocks.items, tally.counts.items, view.block_extents
        start, end = tally.starts.items[segment], tally.starts.items[segment + 1]
        if start == end:
            return
        weight *= 1 + WINDOW_K1
        with cython.nogil:
            for at in range(start, end):
                block, count = blocks[at] - view.first_block, counts[at]
                self._holds[block] = True
                follows = at > start and blocks[at - 1] + 1 == blocks[at]
                if block and not follows and extents[block - 1] == extents[block]:
                    self._gain(block - 1, weight * count / (count + WINDOW_K1))
                is_followed = at + 1 < end and blocks[at + 1] == blocks[at] + 1
                if is_followed and extents[block + 1] == extents[block]:
                    count += counts[at + 1]
                self._gain(block, weight * count / (count + WINDOW_K1))

    def require(self, view: SegmentView, segment: int, tally: Tally) -> None:
        """Call this after every `add` for the segment."""
        for at in range(tally.starts.items[segment], tally.starts.items[segment + 1]):
            last = tally.blocks.items[at] - view.first_block
            for block in range(max(last - 1, 0), last + 1):
                if self._scores[block] and view.block_extents[block] == view.block_extents[last]:
                    self._met[block] += self._met[block] == self._required
        self._required += 1

    def end_segment(self, view: SegmentView) -> None:
        if self._scored.size:
            origins, kinds = view.segment.block_origins, view.segment.kinds
            with cython.nogil:
                self._offer(view, origins, kinds)
        self._scored.size = self._required = 0

    def _gain(self, block: int, score: float) -> int:
        self._scored.items[self._scored.size] = block
        self._scored.size += self._scores[block] == 0
        self._scores[block] += score
        return 0

    def _offer(self, view: SegmentView, origins: Sequence[int], kinds: Sequence[int]) -> int:
        for at in range(self._scored.size):
            block = self._scored.items[at]
            extent = view.block_extents[block]
            score = self._scores[block]
            score += max(self._file_scores[view.files[extent]], LOCAL_TOPIC * score)
            score *= self._kind_weights[kinds[extent]]
            if score >= self.top.floor and self._met[block] == self._required:
                order = view.files[extent]
                item = view.first_block + block
                holds = self._holds[block] | self._holds[block + 1] << 1
                self.top.offer(score, order << 32 | origins[block], item << 2 | holds)
        for at in range(self._scored.size):
            block = self._scored.items[at]
            self._scores[block] = self._met[block] = self._holds[block] = 0
        return 0
