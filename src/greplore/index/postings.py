"""Where a term occurs, in all the segments that a query sees."""

from array import array
from collections.abc import MutableSequence, Sequence
from typing import TYPE_CHECKING

import cython

from greplore.arrays import zeros

if not cython.compiled:
    from greplore.arrays import IntList
    from greplore.index.dictionary import Dictionary

if TYPE_CHECKING:
    from greplore.index.checksums import CheckedBuffer
    from greplore.index.segment import Segment


class SegmentView:
    """A segment as one query sees it.

    `first_block` is the corpus-wide number of its first block. For each of its extents, `files`
    has the number of the extent's file, and `visible` whether the query may see it.
    """

    def __init__(
        self, segment: "Segment", first_block: int, files: Sequence[int], visible: bytes
    ) -> None:
        self.segment = segment
        self.buffer: CheckedBuffer = segment.buffer
        self.first_block = first_block
        self.block_count: int = segment.block_count
        self.block_extents: Sequence[int] = segment.block_extents
        self.first_blocks: Sequence[int] = segment.first_blocks
        self.files = files
        self.visible: Sequence[int] = visible
        self.is_all_visible = 0 not in visible

    def first_from(self, low: int, high: int, block: int) -> int:
        """The first place in a range of a postings list that holds `block` or a later one.

        It looks near `low` first, and then twice as far each time.
        """
        step = 1
        while low + step <= high and self.buffer.shorts[low + step - 1] < block:
            low += step
            step *= 2
        high = min(high, low + step - 1)
        while low < high:
            middle = (low + high) >> 1
            if self.buffer.shorts[middle] < block:
                low = middle + 1
            else:
                high = middle
        return low


class Tally:
    """The different blocks that hold a term, in order, and how often each holds it.

    Blocks have their corpus-wide numbers. Segment n's are those from `starts[n]` to the next.
    """

    def __init__(self, capacity: int) -> None:
        self.blocks = IntList(capacity)
        self.counts = IntList(capacity)
        self.starts = IntList()


class Postings:
    """A term's occurrences. They are counted at once, and read only if needed.

    Fill it one segment at a time, in order: any `add_` calls, and then `end_segment`.
    """

    def __init__(self, views: list[SegmentView]) -> None:
        self.views = views
        self.count = 0
        # Ranges of a dictionary's terms, as three numbers: its `blocks`, and two of its `firsts`.
        self._ranges = IntList()
        self._scanned = IntList()  # blocks that a scan found
        # For each segment, where its ranges and scanned blocks start, and the count before it.
        self._starts = IntList()
        self._segment = -1
        self.end_segment()

    def add_words(self, dictionary: Dictionary, words: list[bytes]) -> None:
        """Each is the start of some words or, with a NUL after it, one whole word."""
        for word in words:
            first, end = dictionary.starting(word)
            self.add_terms(dictionary, first, end)

    def add_pairs(self, dictionary: Dictionary, chars: str) -> None:
        first, end = dictionary.pairs(chars)
        self.add_terms(dictionary, first, end)

    def add_holding(self, dictionary: Dictionary, piece: Sequence[int]) -> None:
        """Add the occurrences of some bytes inside words."""
        numbers = IntList()
        with cython.nogil:
            dictionary.holding(piece, numbers)
        for at in range(numbers.size):
            self.add_terms(dictionary, numbers.items[at], numbers.items[at] + 1)

    def add_terms(self, dictionary: Dictionary, first: int, end: int) -> None:
        if first == end:
            return
        view = self.views[self._segment]
        self._ranges.append(dictionary.blocks)
        self._ranges.append(dictionary.firsts + first)
        self._ranges.append(dictionary.firsts + end)
        start = dictionary.blocks + view.buffer.int_at(dictionary.firsts + first)
        stop = dictionary.blocks + view.buffer.int_at(dictionary.firsts + end)
        if view.is_all_visible:
            self.count += stop - start
            return
        view.buffer.check(2 * start, 2 * stop)
        count = 0
        for at in range(start, stop):
            count += view.visible[view.block_extents[view.buffer.shorts[at]]]
        self.count += count

    def add_blocks(self, blocks: "array[int]") -> None:
        """Add visible blocks of the segment, one for each occurrence."""
        if blocks:
            items = blocks
            for at in range(len(items)):
                self._scanned.append(items[at])
            self.count += len(items)

    def end_segment(self) -> None:
        self._segment += 1
        self._starts.append(self._ranges.size)
        self._starts.append(self._scanned.size)
        self._starts.append(self.count)

    def count_in(self, segment: int) -> int:
        return self._starts.items[3 * segment + 5] - self._starts.items[3 * segment + 2]

    def read(self, view: SegmentView, segment: int, blocks: IntList) -> int:
        """Replace `blocks` with a visible block for each occurrence in a segment, in no order."""
        blocks.size = size = 0
        blocks.reserve(self._starts.items[3 * segment + 5] - self._starts.items[3 * segment + 2])
        shorts, items = view.buffer.shorts, blocks.items
        for at in range(self._starts.items[3 * segment], self._starts.items[3 * segment + 3], 3):
            start = self._ranges.items[at] + view.buffer.int_at(self._ranges.items[at + 1])
            stop = self._ranges.items[at] + view.buffer.int_at(self._ranges.items[at + 2])
            view.buffer.check(2 * start, 2 * stop)
            for place in range(start, stop):
                if view.is_all_visible or view.visible[view.block_extents[shorts[place]]]:
                    items[size] = shorts[place]
                    size += 1
        for at in range(self._starts.items[3 * segment + 1], self._starts.items[3 * segment + 4]):
            items[size] = self._scanned.items[at]
            size += 1
        blocks.size = size
        return 0

    def add_to_files(self, counts: MutableSequence[int]) -> None:
        """Add each file's occurrences to `counts`."""
        for segment in range(len(self.views)):
            if self.count_in(segment):
                view = self.views[segment]
                with cython.nogil:
                    self._add_segment_to_files(view, segment, counts)

    def _add_segment_to_files(
        self, view: SegmentView, segment: int, counts: MutableSequence[int]
    ) -> int:
        """A list is in order, so it is passed over one extent at a time."""
        for at in range(self._starts.items[3 * segment], self._starts.items[3 * segment + 3], 3):
            for term in range(self._ranges.items[at + 1], self._ranges.items[at + 2]):
                place = self._ranges.items[at] + view.buffer.int_at(term)
                stop = self._ranges.items[at] + view.buffer.int_at(term + 1)
                view.buffer.check(2 * place, 2 * stop)
                while place < stop:
                    extent = view.block_extents[view.buffer.shorts[place]]
                    end = view.first_from(place + 1, stop, view.first_blocks[extent + 1])
                    if view.visible[extent]:
                        counts[view.files[extent]] += end - place
                    place = end
        for at in range(self._starts.items[3 * segment + 1], self._starts.items[3 * segment + 4]):
            counts[view.files[view.block_extents[self._scanned.items[at]]]] += 1
        return 0

    def by_path(self, paths: list[str]) -> dict[str, int]:
        """The occurrences in each file that has any. Its time does not grow with `paths`."""
        blocks, files = IntList(), IntList()
        for segment in range(len(self.views)):
            if self.count_in(segment):
                view = self.views[segment]
                self.read(view, segment, blocks)
                for at in range(blocks.size):
                    files.append(view.files[view.block_extents[blocks.items[at]]])
        counts: dict[str, int] = {}
        for file in sorted(files.to_array()):
            counts[paths[file]] = counts.get(paths[file], 0) + 1
        return counts

    def next_block(self, segment: int, first: int, end: int) -> int:
        """A segment's first block from `first` on that holds the term, or else `end`."""
        view = self.views[segment]
        for at in range(self._starts.items[3 * segment], self._starts.items[3 * segment + 3], 3):
            for term in range(self._ranges.items[at + 1], self._ranges.items[at + 2]):
                low = self._ranges.items[at] + view.buffer.int_at(term)
                stop = self._ranges.items[at] + view.buffer.int_at(term + 1)
                view.buffer.check(2 * low, 2 * stop)
                low = view.first_from(low, stop, first)
                if low < stop:
                    end = min(end, view.buffer.shorts[low])
        for at in range(self._starts.items[3 * segment + 1], self._starts.items[3 * segment + 4]):
            if first <= self._scanned.items[at] < end:
                end = self._scanned.items[at]
        return end

    def tally(self) -> Tally:
        tally, blocks, spare = Tally(self.count), IntList(), IntList()
        for segment in range(len(self.views)):
            tally.starts.append(tally.blocks.size)
            if self.count_in(segment):
                view = self.views[segment]
                with cython.nogil:
                    self.read(view, segment, blocks)
                    _sort(blocks, spare)
                    size, previous = tally.blocks.size, -1
                    for at in range(blocks.size):
                        size += blocks.items[at] != previous
                        previous = blocks.items[at]
                        tally.blocks.items[size - 1] = view.first_block + previous
                        tally.counts.items[size - 1] += 1
                    tally.blocks.size = tally.counts.size = size
        tally.starts.append(tally.blocks.size)
        return tally

    def file_counts(self, file_count: int) -> "array[int]":
        counts = zeros(file_count)
        self.add_to_files(counts)
        return counts


def words_in(views: list[SegmentView], words: list[bytes], dictionary: str = "words") -> Postings:
    """See `Postings.add_words`. `dictionary` names one of a segment's."""
    postings = Postings(views)
    for view in views:
        postings.add_words(getattr(view.segment, dictionary), words)
        postings.end_segment()
    return postings


def pairs_in(views: list[SegmentView], chars: str) -> Postings:
    """The occurrences of one CJK character, or of two."""
    postings = Postings(views)
    for view in views:
        postings.add_pairs(view.segment.pairs, chars)
        postings.end_segment()
    return postings


def _sort(blocks: IntList, spare: IntList) -> int:
    """A radix sort of 16-bit numbers, by their low byte and then their high one."""
    size, at = blocks.size, 1
    while at < size and blocks.items[at - 1] <= blocks.items[at]:
        at += 1
    if at >= size:
        return 0
    spare.reserve(size + 514)
    items, other = blocks.items, spare.items
    lows, highs = size, size + 257  # two tables of counts follow the spare items
    for at in range(lows, lows + 514):
        other[at] = 0
    for at in range(size):
        other[lows + 1 + (items[at] & 0xFF)] += 1
        other[highs + 1 + (items[at] >> 8)] += 1
    for at in range(256):
        other[lows + at + 1] += other[lows + at]
        other[highs + at + 1] += other[highs + at]
    for at in range(size):
        other[other[lows + (items[at] & 0xFF)]] = items[at]
        other[lows + (items[at] & 0xFF)] += 1
    for at in range(size):
        items[other[highs + (other[at] >> 8)]] = other[at]
        other[highs + (other[at] >> 8)] += 1
    return 0
