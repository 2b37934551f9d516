"""Notice damage to a segment in whatever part of it is read, without reading the rest.

A segment is a whole number of pages, and then a checksum for each. A page is checked the first
time that this process reads from it.
"""

from array import array
from collections.abc import MutableSequence, Sequence

import cython

from greplore.arrays import zeros
from greplore.backend import StaleViewError

PAGE_SIZE = 4096


class DamagedError(StaleViewError):
    """A cache file is not what was written."""

    def __init__(self) -> None:
        super().__init__("The cache is damaged. Try again, or run `greplore cache clear`.")


class CheckedBuffer:
    """A segment's bytes, and the same as 16-bit and 32-bit numbers."""

    def __init__(self, buffer: memoryview) -> None:
        if not len(buffer) or len(buffer) % (PAGE_SIZE + 4):
            raise DamagedError
        self._buffer = buffer
        self.bytes: Sequence[int] = buffer
        self.shorts: Sequence[int] = buffer.cast("H")
        self.ints: Sequence[int] = buffer.cast("i")
        self._pages = len(buffer) // (PAGE_SIZE + 4)
        self._is_checked: MutableSequence[int] = zeros(self._pages, "B")
        self.is_damaged = False

    def read(self, start: int, end: int) -> memoryview:
        self.check(start, end)
        return self._buffer[start:end]

    def check_all(self) -> None:
        with cython.nogil:
            self.check(0, self._pages << 12)

    def check(self, start: int, end: int) -> int:
        """Call this before reading bytes[start:end]. Raises DamagedError."""
        for page in range(start >> 12, (end + 4095) >> 12):
            if not self._is_checked[page]:
                if _checksum(self.ints, page) != self.ints[(self._pages << 10) + page]:
                    self.is_damaged = True
                    with cython.gil:
                        raise DamagedError
                self._is_checked[page] = True
        return 0

    def int_at(self, index: int) -> int:
        if not self._is_checked[index >> 10]:
            self.check(4 * index, 4 * index + 4)
        return self.ints[index]


def page_checksums(ints: Sequence[int]) -> "array[int]":
    """For a buffer of whole pages."""
    result = zeros(len(ints) >> 10)
    sums = result
    with cython.nogil:
        for page in range(len(sums)):
            sums[page] = _checksum(ints, page)
    return result


@cython.boundscheck(False)
def _checksum(ints: Sequence[int], page: int) -> int:
    """Fletcher's checksum in two lanes: any flipped bit changes it. The range is checked once."""
    if page < 0 or (page + 1) << 10 > len(ints):
        return 0
    even = odd = even_total = odd_total = 1  # so that a page of zeros does not pass
    for at in range(page << 10, (page + 1) << 10, 2):
        even += ints[at]
        odd += ints[at + 1]
        even_total += even
        odd_total += odd
    # A prime. With 0x7FFFFFFF, that common value could turn into 0 unnoticed.
    return abs(even + 3 * odd + 1031 * even_total + 2053 * odd_total) % 0x7FFFFFED
