"""One pass over folded text: store it, cut it into blocks, and list its terms."""

from array import array
from collections.abc import MutableSequence, Sequence

import cython

from greplore import backend
from greplore.text import chars, words
from greplore.text.fold import char_table

if not cython.compiled:
    from greplore.arrays import IntList
    from greplore.index.vocabulary import PairCollector, WordCollector, short_code
    from greplore.text.folding import Folder

CODE, WORD, CJK, UPPER = chars.CODE, chars.WORD, chars.CJK, chars.UPPER
MAX_WORD_CHARS, BLOCK_BYTES = words.MAX_WORD_CHARS, backend.BLOCK_BYTES
# A longer run of letters and digits is a hash, and has no parts.
_MAX_MIXED_CHARS = 16
_ESCAPE = 0x1B


class Inverter:
    """Takes one extent after another, and gives the sections of a segment that search reads."""

    def __init__(self) -> None:
        self._folder = Folder(char_table("search", False), 0)
        self.words = WordCollector()
        self.parts = WordCollector()
        self.names = WordCollector()
        self._pairs = PairCollector()
        self.block_starts = IntList()  # in the stored text
        self._block_origins = IntList()  # in the file's own text
        self._heading_places = IntList()  # in the stored text
        # The blocks with a word too long to list, with a word that was joined over a line's end,
        # and with a word that a character reference may go on with.
        self._unlisted = IntList()
        self._joined = IntList()
        self._references = IntList()
        self._texts: list[bytes] = []
        self._text_size = 0
        self._buffer = bytearray(1)
        self._out: MutableSequence[int] = self._buffer
        self._written = 0

    def fold(self, text: str) -> int:
        """Take up a text for `add`, and give the most blocks that it will make."""
        self._folder.fold(text)
        entries, size = self._folder.entries.items, self._folder.entries.size
        with cython.nogil:
            for at in range(self._folder.entries.size):
                size += 2 if entries[at] & CJK else 0
        return size // BLOCK_BYTES + 1

    def add(self, offset: int, is_wide: bool, headings: Sequence[int]) -> tuple[int, bytes]:
        """Add the text, which starts at `offset` in its file. Gives its size and its folded form.

        A wide text is stored in UTF-16. `headings` holds offsets in the text, and then its length.
        """
        if len(self._buffer) < 4 * self._folder.entries.size:
            self._buffer = bytearray(4 * self._folder.entries.size)
            self._out = self._buffer
        self._written = 0
        with cython.nogil:
            size = self._split(offset, is_wide, headings)
        stored = bytes(memoryview(self._buffer)[: self._written])
        self._texts.append(stored)
        self._text_size += self._written
        return size, stored

    def sections(self) -> dict[str, "bytes | array[int] | list[bytes]"]:
        self.block_starts.append(self._text_size)
        return {
            "text": self._texts,
            "block_starts": self.block_starts.to_array(),
            "block_origins": self._block_origins.to_array(),
            "heading_places": self._heading_places.to_array(),
            "unlisted": self._unlisted.to_array(),
            "joined": self._joined.to_array(),
            "references": self._references.to_array(),
            **self.words.sections("words"),
            **self.parts.sections("parts"),
            **self.names.sections("names"),
            **self._pairs.sections("pairs"),
        }

    def _split(self, offset: int, is_wide: bool, headings: Sequence[int]) -> int:
        entries, origins = self._folder.entries.items, self._folder.origins.items
        count = self._folder.entries.size
        # A rest of under half a block joins the block before it.
        last_cut = count - BLOCK_BYTES // (6 if is_wide else 2)
        block = self._start_block(offset)
        at = size = cut = heading = join = split = 0
        while at < count:
            if size - cut >= BLOCK_BYTES and at <= last_cut:
                block, cut = self._start_block(offset + origins[at]), size
            while origins[at] >= headings[heading]:
                self._heading_places.append(self._text_size + self._written)
                heading += 1
            entry, end = entries[at], at + 1
            if entry & WORD:
                inner, has_digit = 0, entry & CODE <= 0x39
                while end < count and entries[end] & WORD and end - at <= MAX_WORD_CHARS:
                    inner |= entries[end]
                    has_digit |= entries[end] & CODE <= 0x39
                    end += 1
                while join < self._folder.joins.size and self._folder.joins.items[join] < end:
                    split = self._folder.joins.items[join]
                    join += 1
                    _note(self._joined, block)
                if end - at > MAX_WORD_CHARS or (at and entries[at - 1] & WORD):
                    _note(self._unlisted, block)
                else:
                    self.words.add(entries, at, end, block)
                    if inner & UPPER or has_digit or split > at:
                        self._add_parts(entries, at, end, split, block)
            elif entry & CJK:
                self._pairs.letters.append(short_code(entry & CODE))
                if end == count or not entries[end] & CJK:
                    self._pairs.letters.append(0)
                size += 2
            elif entry & CODE == 0x26 and at and entries[at - 1] & WORD:  # &
                _note(self._references, block)
            elif entry & CODE == _ESCAPE:
                split = _after_colour_code(entries, end, count)
            self._write(entries, at, end, is_wide)
            size += end - at
            at = end
        for _ in range(heading, len(headings) - 1):
            self._heading_places.append(self._text_size + self._written)
        return size

    def _start_block(self, origin: int) -> int:
        self.block_starts.append(self._text_size + self._written)
        self._block_origins.append(origin)
        self._pairs.block_starts.append(self._pairs.letters.size)
        return self.block_starts.size - 1

    def _add_parts(
        self, entries: Sequence[int], start: int, end: int, split: int, block: int
    ) -> int:
        """List `validate` and `Token` of `validateToken`, `HTTP` of `HTTPServer`, `mg` of `5mg`,
        and what lies on each side of `split`, such as a line-end hyphen.
        """
        part = start
        for at in range(start + 1, end):
            is_hump = entries[at] & UPPER != 0 and at + 1 < end and not entries[at + 1] & UPPER
            is_turn = (entries[at] & CODE <= 0x39) != (entries[at - 1] & CODE <= 0x39)
            if is_hump or at == split or (is_turn and end - start <= _MAX_MIXED_CHARS):
                self.parts.add(entries, part, at, block)
                part = at
        if part > start:
            self.parts.add(entries, part, end, block)
        return 0

    def _write(self, entries: Sequence[int], start: int, end: int, is_wide: bool) -> int:
        """Store code points in UTF-8 or in UTF-16, with the low byte first."""
        size = self._written
        for at in range(start, end):
            code = entries[at] & CODE
            if is_wide:
                if code > 0xFFFF:
                    high = 0xD7C0 + (code >> 10)
                    self._out[size], self._out[size + 1] = high & 0xFF, high >> 8
                    size += 2
                    code = 0xDC00 | code & 0x3FF
                self._out[size], self._out[size + 1] = code & 0xFF, code >> 8
                size += 2
            elif code < 0x80:
                self._out[size] = code
                size += 1
            else:
                following = 1 + (code >= 0x800) + (code >= 0x10000)
                self._out[size] = (0xFF80 >> following | code >> 6 * following) & 0xFF
                for step in range(1, following + 1):
                    self._out[size + step] = 0x80 | code >> 6 * (following - step) & 0x3F
                size += following + 1
        self._written = size
        return 0


def _note(blocks: IntList, block: int) -> int:
    if not blocks.size or blocks.items[blocks.size - 1] != block:
        blocks.append(block)
    return 0


def _after_colour_code(entries: Sequence[int], at: int, count: int) -> int:
    """In a saved log, a terminal's code such as ESC `[1;31m` runs into the word after it."""
    if at == count or entries[at] & CODE != 0x5B:  # [
        return 0
    at += 1
    while at < count and 0x30 <= entries[at] & CODE <= 0x3B:  # digits, : and ;
        at += 1
    return at + 1
