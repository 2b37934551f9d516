"""Arrays of numbers for the compiled modules, and the byte search that they share.

A module with a `.pxd` file beside it is compiled by Cython, and that file gives its C types.
Uncompiled, the same source runs as ordinary Python. Indexes are checked either way.
"""

import mmap
from array import array
from collections.abc import MutableSequence, Sequence
from contextlib import suppress
from typing import Any, Literal

import cython

IS_COMPILED: bool = cython.compiled

# The C compiler turns a fixed loop over this many bytes into a few vector instructions.
_STRIDE = 64
# Filling more numbers than this with zeros takes longer than asking the system for fresh pages.
_LARGE = 1 << 18
_ONE_ZERO = array("i", [0])


def zeros(count: int, typecode: str = "i") -> "array[int]":
    """Never empty, since the compiled code cannot take a view of an empty array."""
    return array(typecode, [0]) * max(count, 1)


def float_zeros(count: int) -> "array[float]":
    return array("d", [0]) * max(count, 1)


def lazy_zeros(count: int, typecode: Literal["i", "H"] = "i", is_dense: bool = True) -> memoryview:
    """Zeros that take memory only where they are written. Dense ones are written in order."""
    size = max(count, 1) * (4 if typecode == "i" else 2)
    try:
        pages = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    except OSError:
        raise MemoryError from None
    if is_dense and hasattr(mmap, "MADV_HUGEPAGE"):
        with suppress(OSError):  # large pages take far fewer faults to fill
            pages.madvise(mmap.MADV_HUGEPAGE)
    return memoryview(pages).cast(typecode)


def _room_for(count: int) -> Any:
    return _ONE_ZERO * max(count, 1) if count < _LARGE else lazy_zeros(count)


class IntList:
    """A list of 32-bit numbers that can grow while other threads run."""

    def __init__(self, capacity: int = 16) -> None:
        self._array = _room_for(capacity)
        self.items: MutableSequence[int] = self._array
        self.size = 0

    def to_array(self) -> "array[int]":
        if isinstance(self._array, array):
            return self._array[: self.size]
        return array("i", self._array[: self.size].tobytes())

    def append(self, value: int) -> int:
        if self.size == len(self.items):
            self.reserve(1)
        self.items[self.size] = value
        self.size += 1
        return 0

    def reserve(self, count: int) -> int:
        """Make room for `count` more items."""
        if self.size + count > len(self.items):
            with cython.gil:
                grown = _room_for(max(2 * self.size, self.size + count))
                memoryview(grown)[: self.size] = memoryview(self._array)[: self.size]
                self._array = grown
                self.items = grown
        return 0


class TopScores:
    """Keeps the best few of many items. Of two equal scores, the lower `order` is better."""

    def __init__(self, capacity: int) -> None:
        # A binary heap with the worst item at its root.
        self._scores: MutableSequence[float] = float_zeros(capacity)
        self._orders: MutableSequence[int] = zeros(capacity, "q")
        self._items: MutableSequence[int] = zeros(capacity, "q")
        self._size = 0
        self.floor = 0.0  # a lower score would not be kept

    def best_first(self) -> list[tuple[float, int, int]]:
        """Each item as its score negated, its order and itself."""
        return sorted(
            [(-self._scores[at], self._orders[at], self._items[at]) for at in range(self._size)]
        )

    def offer(self, score: float, order: int, item: int) -> int:
        capacity = len(self._scores)
        if self._size < capacity:
            at = self._size
            self._size += 1
            while at and self._beats((at - 1) >> 1, score, order):
                at = self._move((at - 1) >> 1, at)
        elif self._beats(0, score, order):
            return 0
        else:
            at = 0
            while 2 * at + 1 < capacity:
                child = 2 * at + 1
                if child + 1 < capacity and self._beats(
                    child, self._scores[child + 1], self._orders[child + 1]
                ):
                    child += 1
                if self._beats(child, score, order):
                    break
                at = self._move(child, at)
        self._scores[at] = score
        self._orders[at] = order
        self._items[at] = item
        if self._size == capacity:
            self.floor = self._scores[0]
        return 0

    def _beats(self, at: int, score: float, order: int) -> int:
        return self._scores[at] > score or (self._scores[at] == score and self._orders[at] < order)

    def _move(self, source: int, target: int) -> int:
        self._scores[target] = self._scores[source]
        self._orders[target] = self._orders[source]
        self._items[target] = self._items[source]
        return source


@cython.boundscheck(False)
def find_bytes(data: Sequence[int], start: int, end: int, needle: Sequence[int]) -> int:
    """Where `needle` first lies within data[start:end], or -1.

    The range is checked once, so that the loops below need no checks and can be vectorised.
    """
    size = len(needle)
    if start < 0 or end > len(data) or not size:
        return -1
    middle, last = size >> 1, size - 1
    first_byte, middle_byte, last_byte = needle[0], needle[middle], needle[last]
    end -= last  # now the end of the places at which a match can start
    while start < end:
        if start + _STRIDE + last <= len(data):
            seen = 0
            for step in range(64):
                seen |= (
                    (data[start + step] == first_byte)
                    & (data[start + middle + step] == middle_byte)
                    & (data[start + last + step] == last_byte)
                )
            if not seen:
                start += _STRIDE
                continue
        for at in range(start, min(start + _STRIDE, end)):
            if (data[at] == first_byte) & (data[at + last] == last_byte):
                same = 1
                while same < size and data[at + same] == needle[same]:
                    same += 1
                if same == size:
                    return at
        start += _STRIDE
    return -1
