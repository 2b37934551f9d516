"""Collect terms with the blocks in which they occur, and sort them into postings lists.

A term's list names a block once for each occurrence, so the lists also count without a scan.
`dictionary` reads what is written here.
"""

from array import array
from collections.abc import MutableSequence

import cython

from greplore.arrays import lazy_zeros, zeros
from greplore.text import chars

if not cython.compiled:
    from greplore.arrays import IntList
    from greplore.text.chars import CODE

Sections = dict[str, "bytes | array[int] | memoryview"]

_FIRST_SLOTS = 256
_PAIR_CODES = 1 << 16


class WordCollector:
    """A hash table of words, and their occurrences in the order of the text.

    Words are ranges of `source`, which holds code points or the entries of folded text.
    """

    def __init__(self, source: IntList) -> None:
        self.source = source
        # For each word: its count, its length, and its code points. Its place here names it.
        self.records = IntList()
        self._words = IntList()
        # Two numbers for each slot: a word's key, or 0 if it is empty, and the word.
        self._slots: MutableSequence[int] = zeros(2 * _FIRST_SLOTS, "q")
        # Words, and before the first word of each block that block's number, inverted.
        self._occurrences = IntList()
        self._block = -1
        self._count = 0

    def add(self, key: int, start: int, end: int, block: int) -> int:
        """Add a range of `source` as one word. Only with bit 61 set may two words share a key."""
        slot = self._first_slot(key)
        while self._slots[slot] and (
            self._slots[slot] != key
            or (key >> 61 and not self._is_word(self._slots[slot + 1], start, end))
        ):
            slot = (slot + 2) & (len(self._slots) - 1)
        word = self._slots[slot + 1] if self._slots[slot] else self._insert(slot, key, start, end)
        if block != self._block:
            self._block = block
            self._occurrences.append(~block)
        self._occurrences.append(word)
        self._count += 1
        return 0

    def sections(self, name: str) -> Sections:
        """Ends the collecting."""
        count = self._words.size
        spare, codes = zeros(count), zeros(self.records.size - count + 1)
        starts, firsts = zeros(count + 1), zeros(count + 1)
        masks, lengths, blocks = zeros(count), zeros(count, "B"), lazy_zeros(self._count, "H")
        self._invert(spare, codes, starts, firsts, masks, lengths, blocks)
        return {
            f"{name}.text": str(codes, chars.UTF32, "surrogatepass").encode(
                "utf-8", "surrogatepass"
            ),
            f"{name}.starts": starts,
            f"{name}.firsts": firsts,
            f"{name}.masks": masks,
            f"{name}.lengths": lengths,
            f"{name}.blocks": blocks,
        }

    def _first_slot(self, key: int) -> int:
        mixed = ((key ^ key >> 31) & 0x7FFFFFFF) * 0x61C88647
        return (mixed >> 28) & (len(self._slots) - 2)

    def _is_word(self, word: int, start: int, end: int) -> int:
        if self.records.items[word + 1] != end - start:
            return False
        for at in range(end - start):
            if self.records.items[word + 2 + at] != self.source.items[start + at] & CODE:
                return False
        return True

    def _insert(self, slot: int, key: int, start: int, end: int) -> int:
        word = self.records.size
        self._slots[slot], self._slots[slot + 1] = key, word
        self._words.append(word)
        self.records.append(0)
        self.records.append(end - start)
        for at in range(start, end):
            self.records.append(self.source.items[at] & CODE)
        if 4 * self._words.size > len(self._slots):
            with cython.gil:
                self._grow()
        return word

    def _grow(self) -> None:
        old = self._slots
        self._slots = zeros(2 * len(old), "q")
        for at in range(0, len(old), 2):
            if old[at]:
                slot = self._first_slot(old[at])
                while self._slots[slot]:
                    slot = (slot + 2) & (len(self._slots) - 1)
                self._slots[slot], self._slots[slot + 1] = old[at], old[at + 1]

    def _invert(
        self,
        spare: MutableSequence[int],
        codes: MutableSequence[int],
        starts: MutableSequence[int],
        firsts: MutableSequence[int],
        masks: MutableSequence[int],
        lengths: MutableSequence[int],
        blocks: memoryview,
    ) -> None:
        records = self.records.items
        with cython.nogil:
            self._sort(spare, 0, self._words.size)
            for at in range(self._occurrences.size):
                if self._occurrences.items[at] >= 0:
                    records[self._occurrences.items[at]] += 1
            starts[0] = size = written = 1  # a NUL stands before and after each word
            for number in range(self._words.size):
                word = self._words.items[number]
                firsts[number + 1] = firsts[number] + records[word]
                records[word] = firsts[number]  # from now on, where its next block goes
                lengths[number] = min(records[word + 1], 255)
                for at in range(word + 2, word + 2 + records[word + 1]):
                    codes[written] = code = records[at]
                    written += 1
                    size += 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
                    masks[number] |= 1 << code % 31
                written += 1
                size += 1
                starts[number + 1] = size
            block = 0
            for at in range(self._occurrences.size):
                word = self._occurrences.items[at]
                if word < 0:
                    block = ~word
                else:
                    blocks[records[word]] = block
                    records[word] += 1

    def _sort(self, spare: MutableSequence[int], start: int, end: int) -> int:
        """A merge sort of some of the words, by their code points."""
        if end - start < 2:
            return 0
        middle = (start + end) >> 1
        self._sort(spare, start, middle)
        self._sort(spare, middle, end)
        for at in range(start, middle):
            spare[at] = self._words.items[at]
        left, right = start, middle
        while left < middle:
            at = left + right - middle
            if right < end and self._precedes(self._words.items[right], spare[left]):
                self._words.items[at] = self._words.items[right]
                right += 1
            else:
                self._words.items[at] = spare[left]
                left += 1
        return 0

    def _precedes(self, word: int, other: int) -> int:
        length, other_length = self.records.items[word + 1], self.records.items[other + 1]
        for at in range(2, 2 + min(length, other_length)):
            if self.records.items[word + at] != self.records.items[other + at]:
                return self.records.items[word + at] < self.records.items[other + at]
        return length < other_length


class PairCollector:
    """Each CJK character with the one after it, or with 0 where none follows.

    There are too many different pairs for a hash table to stay in the processor's cache, so they
    are sorted by one character and then by the other.
    """

    def __init__(self) -> None:
        self._room = lazy_zeros(0, "H")
        self.letters = self._room  # short codes, with a 0 after each run
        self.size = 0
        self.block_starts = IntList()  # in `letters`

    def reserve(self, count: int) -> None:
        """Make room for `count` more letters."""
        if self.size + count > len(self.letters):
            grown = lazy_zeros(max(4 * self.size, self.size + count), "H")
            grown[: self.size] = self._room[: self.size]
            self._room = grown
            self.letters = grown

    def sections(self, name: str) -> Sections:
        size = self.size
        keys, firsts, blocks = IntList(), IntList(), lazy_zeros(size, "H")
        self._invert(lazy_zeros(2 * size, "H"), lazy_zeros(size, "H"), blocks, keys, firsts)
        return {
            f"{name}.keys": keys.to_array(),
            f"{name}.firsts": firsts.to_array(),
            f"{name}.blocks": blocks[: firsts.items[firsts.size - 1]],
        }

    def _invert(
        self,
        by_second: memoryview,
        seconds: memoryview,
        blocks: memoryview,
        keys: IntList,
        firsts: IntList,
    ) -> None:
        letters, size = self.letters, self.size
        code_count = _PAIR_CODES if size else 0
        next_of_first, next_of_second = zeros(code_count + 1), zeros(code_count + 1)
        self.block_starts.append(size)
        with cython.nogil:
            for at in range(size):
                if letters[at]:
                    next_of_first[letters[at] + 1] += 1
                    next_of_second[letters[at + 1] + 1] += 1
            for code in range(code_count):
                next_of_first[code + 1] += next_of_first[code]
                next_of_second[code + 1] += next_of_second[code]
            for block in range(self.block_starts.size - 1):
                for at in range(self.block_starts.items[block], self.block_starts.items[block + 1]):
                    if letters[at]:
                        place = next_of_second[letters[at + 1]]
                        next_of_second[letters[at + 1]] += 1
                        by_second[2 * place] = letters[at]
                        by_second[2 * place + 1] = block
            done = 0
            for code in range(code_count):
                for at in range(done, next_of_second[code]):
                    place = next_of_first[by_second[2 * at]]
                    next_of_first[by_second[2 * at]] += 1
                    seconds[place] = code
                    blocks[place] = by_second[2 * at + 1]
                done = next_of_second[code]
            done = 0
            for code in range(code_count):
                for at in range(done, next_of_first[code]):
                    if at == done or seconds[at] != seconds[at - 1]:
                        keys.append(pair_key(code, seconds[at]))
                        firsts.append(at)
                done = next_of_first[code]
            firsts.append(done)


def short_code(code: int) -> int:
    """A code point in 16 bits. The rare ones beyond share the unused range of surrogates."""
    return code if code <= 0xFFFF else 0xD800 | code & 0x7FF


def pair_key(first: int, second: int) -> int:
    """A signed 32-bit number that sorts as the two short codes do."""
    return (first - 0x8000) * 0x10000 + second
