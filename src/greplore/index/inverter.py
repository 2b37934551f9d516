"""One pass over folded text: store it, cut it into blocks, and list its terms."""

from array import array
from collections.abc import Sequence

import cython

from greplore import backend
from greplore.arrays import lazy_zeros
from greplore.text import words as text_words
from greplore.text.fold import char_table

if not cython.compiled:
    from greplore.arrays import IntList
    from greplore.index.vocabulary import PairCollector, WordCollector, short_code
    from greplore.text.chars import CJK, CODE, SPACE, UPPER, WORD
    from greplore.text.folding import TextFolder

MAX_WORD_CHARS, BLOCK_BYTES = text_words.MAX_WORD_CHARS, backend.BLOCK_BYTES
# A longer run of letters and digits is a hash, and has no parts.
_MAX_MIXED_CHARS = 16
# And a longer one in mixed case is encoded data.
_MAX_NAME_CHARS = 80
_ESCAPE = 0x1B


class Inverter:
    """Takes one extent after another, and gives the sections of a segment that search reads."""

    def __init__(self) -> None:
        self._folder = TextFolder(char_table("search", False), 0)
        self._entries, self._joins = self._folder.entries, self._folder.joins
        self._join = 0  # the next of `_joins`
        self._break = 0  # the last place at which a word is known to have two parts
        self.words = WordCollector(self._entries)
        self.parts = WordCollector(self._entries)
        self._names = WordCollector(IntList())
        self._fields = WordCollector(IntList())
        self._pairs = PairCollector()
        self.block_starts = IntList()  # in the stored text
        self._block_origins = IntList()  # in the file's own text
        self._heading_places = IntList()  # in the stored text
        # The blocks with a word too long to list, with a word that was joined over a line's end,
        # and with a character reference, or a tag inside a word.
        self._unlisted = IntList()
        self._joined = IntList()
        self._references = IntList()
        self._texts: list[bytes] = []
        self._text_size = 0
        self._buffer = memoryview(bytearray(1))
        self._out = self._buffer
        self._is_ascii = True
        self._written = 0

    def fold(self, text: str) -> int:
        """Take up a text for `add`, and give the most blocks that it will make."""
        self._folder.fold(text)
        self._is_ascii = text.isascii()
        entries, size = self._folder.entries.items, self._folder.entries.size
        with cython.nogil:
            for at in range(self._folder.entries.size):
                size += 2 if entries[at] & CJK else 0
        self._pairs.reserve(size - self._entries.size)  # two for each CJK character
        return size // BLOCK_BYTES + 1

    def add(self, offset: int, is_wide: bool, headings: Sequence[int]) -> tuple[int, bytes]:
        """Add the text, which starts at `offset` in its file. Gives its size and its folded form.

        A wide text is stored in UTF-16. `headings` holds offsets in the text, and then its length.
        """
        room = self._entries.size * (1 if self._is_ascii and not is_wide else 4)
        if len(self._buffer) < room:
            self._buffer = lazy_zeros(room // 4 + 1).cast("B")
            self._out = self._buffer
        self._written = 0
        with cython.nogil:
            size = self._split(offset, is_wide, headings)
        stored = bytes(self._buffer[: self._written])
        self._texts.append(stored)
        self._text_size += self._written
        return size, stored

    def add_name(self, term: str, block: int) -> None:
        _add_term(self._names, term, block)

    def add_field(self, term: str, extent: int) -> None:
        _add_term(self._fields, term, extent)

    def sections(self) -> dict[str, "bytes | array[int] | memoryview | list[bytes]"]:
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
            **self._names.sections("names"),
            **self._fields.sections("fields"),
            **self._pairs.sections("pairs"),
        }

    def _split(self, offset: int, is_wide: bool, headings: Sequence[int]) -> int:
        entries, origins = self._folder.entries.items, self._folder.origins.items
        count = self._folder.entries.size
        # A rest of under half a block joins the block before it.
        last_cut = count - BLOCK_BYTES // (6 if is_wide else 2)
        block = self._start_block(offset)
        at = written = extra = heading = 0  # `extra` counts CJK characters' further UTF-8 bytes
        cut = BLOCK_BYTES
        self._join = self._break = 0
        while at < count:
            if origins[at] >= headings[heading] or (at + extra >= cut and at <= last_cut):
                written = self._write(written, at, is_wide)
                if origins[at] >= headings[heading]:
                    self._heading_places.append(self._text_size + self._written)
                    heading += 1
                else:
                    block, cut = self._start_block(offset + origins[at]), at + extra + BLOCK_BYTES
                continue
            entry = entries[at]
            if entry & WORD:
                at = self._add_word(at, block)
                at += at < count and entries[at] & SPACE != 0
                continue
            at += 1
            if entry & CJK:
                self._pairs.letters[self._pairs.size] = short_code(entry & CODE)
                # The next place holds 0, which is passed over at the end of a run.
                self._pairs.size += 1 + (at == count or entries[at] & CJK == 0)
                extra += 2
            elif entry & CODE == 0x26:  # &
                if _is_reference(entries, at, count):
                    _note(self._references, block)
            elif entry & CODE == 0x3C and at > 1 and entries[at - 2] & WORD:  # <
                if _is_tag_in_word(entries, at, count):
                    _note(self._references, block)
            elif entry & CODE == _ESCAPE:
                self._break = _after_colour_code(entries, at, count)
        self._write(written, count, is_wide)
        for _ in range(heading, len(headings) - 1):
            self._heading_places.append(self._text_size + self._written)
        return count + extra

    def _add_word(self, start: int, block: int) -> int:
        """List the word that starts here, and give its end."""
        limit = min(self._entries.size, start + MAX_WORD_CHARS + 1)
        entry = self._entries.items[start]
        key, inner, has_digit = _extend_key(0, entry & CODE), 0, entry & CODE <= 0x39
        end = start + 1
        while end < limit and (entry := self._entries.items[end]) & WORD:
            key = _extend_key(key, entry & CODE)
            inner |= entry
            has_digit |= entry & CODE <= 0x39
            end += 1
        while self._join < self._joins.size and self._joins.items[self._join] < end:
            self._break = self._joins.items[self._join]
            self._join += 1
            _note(self._joined, block)
        if end - start > MAX_WORD_CHARS or (start and self._entries.items[start - 1] & WORD):
            _note(self._unlisted, block)
        else:
            self.words.add(key, start, end, block)
            if self._break > start or (
                (inner & UPPER or has_digit) and end - start <= _MAX_NAME_CHARS
            ):
                self._add_parts(start, end, block)
        return end

    def _start_block(self, origin: int) -> int:
        self.block_starts.append(self._text_size + self._written)
        self._block_origins.append(origin)
        self._pairs.block_starts.append(self._pairs.size)
        return self.block_starts.size - 1

    def _add_parts(self, start: int, end: int, block: int) -> int:
        """List `validate` and `Token` of `validateToken`, `HTTP` of `HTTPServer`, `mg` of `5mg`,
        and what lies on each side of a line-end hyphen.
        """
        part = start
        for at in range(start + 1, end):
            before, entry = self._entries.items[at - 1], self._entries.items[at]
            is_hump = (
                entry & UPPER != 0 and at + 1 < end and not self._entries.items[at + 1] & UPPER
            )
            is_turn = (entry & CODE <= 0x39) != (before & CODE <= 0x39)
            if is_hump or at == self._break or (is_turn and end - start <= _MAX_MIXED_CHARS):
                _add_range(self.parts, part, at, block)
                part = at
        if part > start:
            _add_range(self.parts, part, end, block)
        return 0

    def _write(self, start: int, end: int, is_wide: bool) -> int:
        """Store code points in UTF-8 or in UTF-16, with the low byte first. Gives `end`."""
        entries, out, size = self._entries.items, self._out, self._written
        for at in range(start, end):
            code = entries[at] & CODE
            if is_wide:
                if code > 0xFFFF:
                    high = 0xD7C0 + (code >> 10)
                    out[size], out[size + 1] = high & 0xFF, high >> 8
                    size += 2
                    code = 0xDC00 | code & 0x3FF
                out[size], out[size + 1] = code & 0xFF, code >> 8
                size += 2
            elif code < 0x80:
                out[size] = code
                size += 1
            else:
                following = 1 + (code >= 0x800) + (code >= 0x10000)
                out[size] = (0xFF80 >> following | code >> 6 * following) & 0xFF
                for step in range(1, following + 1):
                    out[size + step] = 0x80 | code >> 6 * (following - step) & 0x3F
                size += following + 1
        self._written = size
        return end


def _extend_key(key: int, code: int) -> int:
    """A word's key is made from 0, one character at a time.

    Up to eight ASCII characters are their own key. Other words get a hash, with bit 61 set.
    """
    if key >> 49 == 0 and code < 0x80:
        return key << 7 | code
    hashed = 1
    hashed <<= 61
    return hashed | ((key & ((hashed >> 8) - 1)) * 131 + (key >> 53) + code)


def _add_range(words: WordCollector, start: int, end: int, block: int) -> int:
    key = 0
    for at in range(start, end):
        key = _extend_key(key, words.source.items[at] & CODE)
    return words.add(key, start, end, block)


def _add_term(words: WordCollector, term: str, block: int) -> None:
    words.source.size = 0
    for char in term:
        words.source.append(ord(char))
    _add_range(words, 0, words.source.size, block)


def _note(blocks: IntList, block: int) -> int:
    if not blocks.size or blocks.items[blocks.size - 1] != block:
        blocks.append(block)
    return 0


def _is_reference(entries: Sequence[int], at: int, count: int) -> bool:
    """Whether a name or a number follows, and then a semicolon."""
    while at < count and (entries[at] & WORD or entries[at] & CODE == 0x23):
        at += 1
    return at < count and entries[at] & CODE == 0x3B


def _is_tag_in_word(entries: Sequence[int], at: int, count: int) -> bool:
    """Whether a tag's name follows, and straight after the tag more of a word: 4<sup>th."""
    at += at < count and entries[at] & CODE == 0x2F  # /
    while at < count and entries[at] & WORD:
        at += 1
    return at + 1 < count and entries[at] & CODE == 0x3E and entries[at + 1] & WORD != 0


def _after_colour_code(entries: Sequence[int], at: int, count: int) -> int:
    """In a saved log, a terminal's code such as ESC `[1;31m` runs into the word after it."""
    if at == count or entries[at] & CODE != 0x5B:  # [
        return 0
    at += 1
    while at < count and 0x30 <= entries[at] & CODE <= 0x3B:  # digits, : and ;
        at += 1
    return at + 1
