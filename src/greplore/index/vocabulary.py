"""Collect terms with the blocks in which they occur, and sort them into postings lists.

A term's list names a block once for each occurrence, so the lists also count without a scan.
`dictionary` reads what is written here.
"""

from array import array
from collections.abc import MutableSequence, Sequence

import cython

from greplore.arrays import zeros
from greplore.text import chars

if not cython.compiled:
    from greplore.arrays import IntList

Sections = dict[str, "bytes | array[int]"]

CODE = chars.CODE
_FIRST_SLOTS = 256
_PAIR_CODES = 1 << 16


class WordCollector:
    """A hash table of words, and their occurrences in the order of the text."""

    def __init__(self) -> None:
        # For each word: its count, its length, and its code points. Its place here names it.
        self.records = IntList()
        self.records.append(0)  # so that 0 can mark an empty slot
        self._words = IntList()
        self._slots: MutableSequence[int] = zeros(_FIRST_SLOTS)
        # Words, and before the first word of each block that block's number, inverted.
        self._occurrences = IntList()
        self._block = -1
        self._count = 0

    def add_term(self, term: str, block: int) -> None:
        codes = chars.to_codes(term)
        self.add(codes, 0, len(codes), block)

    def add(self, entries: Sequence[int], start: int, end: int, block: int) -> int:
        slot = self._find_slot(entries, start, end)
        word = self._slots[slot]
        if not word:
            word = self._slots[slot] = self.records.size
            self._words.append(word)
            self.records.append(0)
            self.records.append(end - start)
            for at in range(start, end):
                self.records.append(entries[at] & CODE)
            if 2 * self._words.size > len(self._slots):
                self._grow()
        self.records.items[word] += 1
        if block != self._block:
            self._block = block
            self._occurrences.append(~block)
        self._occurrences.append(word)
        self._count += 1
        return 0

    def sections(self, name: str) -> Sections:
        """Ends the collecting."""
        count = self._words.size
        spare, codes = zeros(count), zeros(self.records.size - count)
        starts, firsts = zeros(count + 1), zeros(count + 1)
        masks, lengths, blocks = zeros(count), zeros(count, "B"), zeros(self._count, "H")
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

    def _find_slot(self, entries: Sequence[int], start: int, end: int) -> int:
        """The slot that holds this word, or the empty one that should."""
        hashed = 0
        for at in range(start, end):
            hashed = (hashed * 131 + (entries[at] & CODE)) & 0x7FFFFFFF
        last = len(self._slots) - 1
        slot = (hashed * 0x61C88647 >> 24) & last
        while self._slots[slot]:
            at = self._slots[slot] + 1
            if self.records.items[at] == end - start:
                same = start
                while same < end and self.records.items[at + 1] == entries[same] & CODE:
                    same += 1
                    at += 1
                if same == end:
                    break
            slot = (slot + 1) & last
        return slot

    def _grow(self) -> int:
        with cython.gil:
            self._slots = zeros(4 * len(self._slots))
        for number in range(self._words.size):
            word = self._words.items[number]
            end = word + 2 + self.records.items[word + 1]
            self._slots[self._find_slot(self.records.items, word + 2, end)] = word
        return 0

    def _invert(
        self,
        spare: MutableSequence[int],
        codes: MutableSequence[int],
        starts: MutableSequence[int],
        firsts: MutableSequence[int],
        masks: MutableSequence[int],
        lengths: MutableSequence[int],
        blocks: MutableSequence[int],
    ) -> None:
        records = self.records.items
        with cython.nogil:
            self._sort(spare, 0, self._words.size)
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
        self.letters = IntList()  # in 16 bits, with a 0 after each run
        self.block_starts = IntList()  # in `letters`

    def sections(self, name: str) -> Sections:
        size = self.letters.size
        keys, firsts, blocks = IntList(), IntList(), zeros(size, "H")
        self._invert(zeros(2 * size, "H"), zeros(size, "H"), blocks, keys, firsts)
        del blocks[firsts.items[firsts.size - 1] :]
        return {
            f"{name}.keys": keys.to_array(),
            f"{name}.firsts": firsts.to_array(),
            f"{name}.blocks": blocks,
        }

    def _invert(
        self,
        by_second: MutableSequence[int],
        seconds: MutableSequence[int],
        blocks: MutableSequence[int],
        keys: IntList,
        firsts: IntList,
    ) -> None:
        letters, size = self.letters.items, self.letters.size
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
