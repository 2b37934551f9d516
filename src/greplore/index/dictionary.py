"""Look terms up in a segment. A term's number is its place in the sorted list of terms."""

from collections.abc import Mapping, Sequence

import cython

if not cython.compiled:
    from greplore.arrays import IntList, find_bytes
    from greplore.index.checksums import CheckedBuffer
    from greplore.index.vocabulary import pair_key, short_code


class Dictionary:
    """Sorted words in UTF-8, or sorted pairs of CJK characters, with their postings lists.

    Term n's list runs from `blocks + firsts[n]` to `blocks + firsts[n + 1]`. Here `firsts` is
    a place among the buffer's 32-bit numbers, and `blocks` among its 16-bit ones.
    """

    def __init__(
        self, buffer: CheckedBuffer, sections: Mapping[str, Sequence[int]], name: str
    ) -> None:
        self._buffer = buffer
        start, end = sections[f"{name}.firsts"]
        self.firsts, self.size = start // 4, (end - start) // 4 - 1
        self.blocks = sections[f"{name}.blocks"][0] // 2
        if name == "pairs":
            self._keys = sections["pairs.keys"][0] // 4
        else:
            self._text, self._text_end = sections[f"{name}.text"]
            self._starts = sections[f"{name}.starts"][0] // 4
            self._masks = sections[f"{name}.masks"][0] // 4
            self._lengths = sections[f"{name}.lengths"][0]

    def words(self, first: int, end: int) -> list[str]:
        data = self._buffer.read(self._start_of(first), self._start_of(end))
        return str(data, "utf-8", "surrogatepass").split("\0")[: end - first]

    def starting(self, prefix: Sequence[int]) -> tuple[int, int]:
        """The range of the words that start with some bytes. A NUL after a word finds only it."""
        first = self._bisect(prefix, 0, self.size, 0)
        if first == self.size or self._compare(first, prefix):
            return first, first
        if not prefix[len(prefix) - 1]:
            return first, first + 1
        return first, self._bisect(prefix, first, self.size, 1)

    def pairs(self, chars: str) -> tuple[int, int]:
        """The range of the pairs that are these two characters, or start with this one."""
        first = short_code(ord(chars[0]))
        if len(chars) == 1:
            return self._keys_below(pair_key(first, 0)), self._keys_below(pair_key(first + 1, 0))
        key = pair_key(first, short_code(ord(chars[1])))
        return self._keys_below(key), self._keys_below(key + 1)

    def holding(self, piece: Sequence[int], numbers: IntList) -> int:
        """Add a word's number to `numbers` for each time that `piece` occurs in it."""
        self._buffer.check(self._text, self._text_end)
        at, number = self._text, 0
        while True:
            at = find_bytes(self._buffer.bytes, at, self._text_end, piece)
            if at < 0:
                return 0
            high = self.size
            while high - number > 1:
                middle = (number + high) >> 1
                if self._start_of(middle) <= at:
                    number = middle
                else:
                    high = middle
            numbers.append(number)
            at += len(piece)

    def maybe_near(self, word: str, similarity: float) -> list[int]:
        """The numbers of the words whose length and letters allow this edit similarity.

        A word's mask has a bit for each letter that it holds, and one edit adds one at most.
        """
        mask = 0
        for char in word:
            mask |= 1 << ord(char) % 31
        size, slack, numbers = len(word), 1 - similarity + 1e-9, IntList()
        most = int(min(255, size / max(similarity, 0.01)) * slack + 1e-6)
        masks, lengths = self._buffer.ints, self._buffer.bytes
        with cython.nogil:
            self._buffer.check(4 * self._masks, 4 * (self._masks + self.size))
            self._buffer.check(self._lengths, self._lengths + self.size)
            for number in range(self.size):
                other = masks[self._masks + number]
                lacking = _bit_count(mask & ~other)
                if lacking <= most:
                    length = lengths[self._lengths + number]
                    edits = max(
                        lacking + max(length - size, 0),
                        _bit_count(other & ~mask) + max(size - length, 0),
                    )
                    if edits <= max(length, size) * slack:
                        numbers.append(number)
        return numbers.to_array().tolist()

    def _start_of(self, number: int) -> int:
        return self._text + self._buffer.int_at(self._starts + number)

    def _compare(self, number: int, prefix: Sequence[int]) -> int:
        """-1, 0 or 1 as the start of a word sorts before `prefix`, is it, or sorts after it."""
        start = self._start_of(number)
        self._buffer.check(start, min(start + len(prefix), self._text_end))
        for at in range(len(prefix)):
            byte = self._buffer.bytes[start + at]
            if byte != prefix[at]:
                return -1 if byte < prefix[at] else 1
        return 0

    def _bisect(self, prefix: Sequence[int], low: int, high: int, least: int) -> int:
        """The first word that compares with `prefix` as `least` or more."""
        while low < high:
            middle = (low + high) >> 1
            if self._compare(middle, prefix) < least:
                low = middle + 1
            else:
                high = middle
        return low

    def _keys_below(self, key: int) -> int:
        low, high = 0, self.size
        while low < high:
            middle = (low + high) >> 1
            if self._buffer.int_at(self._keys + middle) < key:
                low = middle + 1
            else:
                high = middle
        return low


def _bit_count(bits: int) -> int:
    bits -= bits >> 1 & 0x55555555
    bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333)
    bits = (bits + (bits >> 4)) & 0x0F0F0F0F
    bits += bits >> 8
    return (bits + (bits >> 16)) & 0x3F
