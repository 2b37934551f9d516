"""Find folded text in a segment, reading only the blocks that the postings lists allow."""

from array import array
from collections.abc import MutableSequence, Sequence

import cython

from greplore.arrays import zeros
from greplore.index import segment as flags
from greplore.structure.references import may_read_as

if not cython.compiled:
    from greplore.arrays import IntList, find_bytes
    from greplore.index.postings import Postings, SegmentView

IS_WIDE, CONTINUES, ENDS_IN_LINE = flags.IS_WIDE, flags.CONTINUES, flags.ENDS_IN_LINE
HAS_MARKUP, HAS_CUES = flags.HAS_MARKUP, flags.HAS_CUES

# Markup between two words, such as a link's address, is looked past for this many characters.
_MAX_MARKUP = 600
_MAX_PROBE_CHARS = 8
_MAX_REFERENCE = 34


class Scanner:
    """Scans one segment: `require` narrows the blocks, and a `find` method then reads them.

    A text to find is given twice, in UTF-8 and in UTF-16, since each extent is in one of them.
    """

    def __init__(self, view: SegmentView) -> None:
        self._view = view
        segment = view.segment
        self._text: int = segment.text_start
        self._block_starts: Sequence[int] = segment.block_starts
        self._first_blocks: Sequence[int] = segment.first_blocks
        self._flags: Sequence[int] = segment.flags
        # For each block, how many of the requirements it has met so far.
        self._marks: MutableSequence[int] = zeros(view.block_count, "B")
        self._level: MutableSequence[int] = zeros(1, "B")
        self._blocks = IntList()
        # The extent being read: its range in the buffer, and the bytes in one of its code units.
        self._low = self._high = self._unit = 0
        self.places = IntList()  # where each match starts in the segment's text
        self.blocks = IntList()  # and in which block

    def require(self, postings: Postings, segment: int, reach: int) -> None:
        """Keep the blocks that have this term within `reach` blocks. The first must hold it."""
        level, last = self._level[0], self._view.block_count - 1
        reach = reach if level else 0
        with cython.nogil:
            postings.read(self._view, segment, self._blocks)
            for at in range(self._blocks.size):
                block = self._blocks.items[at]
                for near in range(max(block - reach, 0), min(block + reach, last) + 1):
                    self._marks[near] += self._marks[near] == level
        self._level[0] += 1

    def admit(self, blocks: Sequence[int]) -> None:
        """Read these blocks too, whatever they lack."""
        for block in blocks:
            self._marks[block] = self._level[0]

    def only(self, blocks: Sequence[int]) -> None:
        self._level[0] += 1
        self.admit(blocks)

    def find(self, narrow: Sequence[int], wide: Sequence[int], is_whole: bool) -> None:
        """Find the occurrences that do not overlap. With `is_whole`, only between word edges."""
        self.places.size = self.blocks.size = 0
        with cython.nogil:
            block = free = 0
            while (block := self._next_candidate(block, 0)) >= 0:
                needle = wide if self._unit == 2 else narrow
                end = self._end_of_run(block)
                at = max(self._text + self._block_starts[block] - len(needle), self._low, free)
                stop = min(self._text + self._block_starts[end] + len(needle), self._high)
                self._view.buffer.check(max(at - 2, self._low), min(stop + 2, self._high))
                while (at := self._search(at, stop, needle)) >= 0:
                    if not is_whole or self._is_at_edges(at, at + len(needle)):
                        block = self._add(at, block)
                    at = free = at + len(needle)
                block = end

    def find_through_markup(
        self, narrow: Sequence[int], wide: Sequence[int], head: tuple[int, int], reach: int
    ) -> "array[int]":
        """The blocks in which a text may start once markup is left out, but not as written.

        `head` is how many of its bytes, in each encoding, stand unbroken at its start.
        """
        self.places.size = self.blocks.size = 0
        narrow_head, wide_head = head
        with cython.nogil:
            block = free = 0
            while (block := self._next_candidate(block, HAS_MARKUP)) >= 0:
                needle = wide if self._unit == 2 else narrow
                has_cues = self._flags[self._view.block_extents[block]] & HAS_CUES
                probe = needle[: wide_head if self._unit == 2 else narrow_head]
                end = self._end_of_run(block)
                at = max(self._text + self._block_starts[max(block - reach, 0)], self._low, free)
                free = self._text + self._block_starts[end]
                stop = min(free + len(probe), self._high)
                self._view.buffer.check(at, min(stop + len(needle) + 4 * _MAX_MARKUP, self._high))
                while (at := self._search(at, stop, probe)) >= 0:
                    if has_cues or self._is_broken_by_markup(at, needle):
                        block = self._add(at, block)
                    at += self._unit
                block = end
        return self.blocks.to_array()

    def find_across_extents(self, narrow: Sequence[int], wide: Sequence[int]) -> "array[int]":
        """The blocks in which a text may start, to go on in the file's next extent."""
        self.places.size = self.blocks.size = 0
        data = self._view.buffer.bytes
        for extent in range(len(self._flags)):
            if not (self._flags[extent] & CONTINUES and self._view.visible[extent]):
                continue
            self._enter(extent)
            needle = wide if self._unit == 2 else narrow
            first = max(self._high - len(needle) + self._unit, self._low)
            self._view.buffer.check(first, self._high)
            for at in range(first, self._high, self._unit):
                size = self._shared(at, needle)
                splits_word = (
                    _is_word(self._code(needle, size))
                    and size > 0
                    and _is_word(self._code(data, at + size - self._unit))
                )
                if at + size == self._high and (
                    self._flags[extent] & ENDS_IN_LINE or not splits_word
                ):
                    self._add(at, self._first_blocks[extent + 1] - 1)
        return self.blocks.to_array()

    def _next_candidate(self, block: int, flag: int) -> int:
        """Enter the extent of the next block to read that has `flag`, if any is given."""
        while (block := find_bytes(self._marks, block, len(self._marks), self._level)) >= 0:
            extent = self._view.block_extents[block]
            if self._view.visible[extent] and self._flags[extent] & flag == flag:
                self._enter(extent)
                break
            block = max(self._first_blocks[extent + 1], block + 1)
        return block

    def _enter(self, extent: int) -> int:
        self._low = self._text + self._block_starts[self._first_blocks[extent]]
        self._high = self._text + self._block_starts[self._first_blocks[extent + 1]]
        self._unit = 2 if self._flags[extent] & IS_WIDE else 1
        return 0

    def _end_of_run(self, block: int) -> int:
        """Neighbouring blocks of one extent are read as one."""
        last = self._first_blocks[self._view.block_extents[block] + 1]
        block += 1
        while block < last and self._marks[block] == self._level[0]:
            block += 1
        return block

    def _search(self, at: int, stop: int, needle: Sequence[int]) -> int:
        while (at := find_bytes(self._view.buffer.bytes, at, stop, needle)) >= 0:
            if not (at - self._low) & (self._unit - 1):
                break
            at += 1  # it lay astride two UTF-16 characters
        return at

    def _add(self, at: int, block: int) -> int:
        """Note a match, and give its block. The search for that starts from `block`."""
        at -= self._text
        while self._block_starts[block] > at:
            block -= 1
        while self._block_starts[block + 1] <= at:
            block += 1
        self.places.append(at)
        self.blocks.append(block)
        return block

    def _code(self, data: Sequence[int], at: int) -> int:
        return data[at] if self._unit == 1 else data[at] | data[at + 1] << 8

    def _code_at(self, at: int) -> int:
        """A code unit of the extent, or a space beyond its ends."""
        return self._code(self._view.buffer.bytes, at) if self._low <= at < self._high else 0x20

    def _is_at_edges(self, start: int, end: int) -> int:
        """Judged by ASCII alone: beside an identifier, other characters are marks or CJK."""
        return not (
            (_is_word(self._code_at(start)) and _is_word(self._code_at(start - self._unit)))
            or (_is_word(self._code_at(end)) and _is_word(self._code_at(end - self._unit)))
        )

    def _shared(self, at: int, needle: Sequence[int]) -> int:
        """How many bytes of `needle` stand at `at`, in whole code units."""
        size, most = 0, min(len(needle), self._high - at)
        while size < most and self._view.buffer.bytes[at + size] == needle[size]:
            size += 1
        return size - (size & (self._unit - 1))

    def _is_broken_by_markup(self, at: int, needle: Sequence[int]) -> int:
        """Whether the text leaves the needle at a mark, and has its next word after a mark."""
        unit, size = self._unit, self._shared(at, needle)
        if size == len(needle):
            return False
        at += size
        gap = at + unit if self._code_at(at) == 0x20 else at
        if self._code_at(at - unit) == 0x26:  # & may start a reference to itself
            return True
        if self._code_at(gap) == 0x26 and self._may_stand_for(gap, self._code(needle, size)):
            return True
        if not _is_mark(self._code_at(gap)) and self._after_name(gap) != 0x3A:  # as in link:
            return False
        while size < len(needle) and self._code(needle, size) < 0x80:
            if _is_word(self._code(needle, size)):
                break
            size += unit
        if size == len(needle):
            return True
        end = size + unit
        while end < min(len(needle), size + _MAX_PROBE_CHARS * unit):
            if not _is_word(self._code(needle, end)):
                break
            end += unit
        stop = min(self._end_of_markup(at) + end - size, self._high)
        # In {@code int}, which may open a line of a comment, no mark stands before the word.
        while gap < stop and self._code_at(gap) in (0x20, 0x23, 0x2F):
            gap += unit
        has_doc_tag = self._code_at(gap) == 0x7B and self._code_at(gap + unit) == 0x40
        while (at := self._search(at + unit, stop, needle[size:end])) >= 0:
            before = at - unit * (1 + (self._code_at(at - unit) == 0x20))
            if _is_mark(self._code_at(before)) or has_doc_tag:
                return True
        return False

    def _may_stand_for(self, at: int, code: int) -> int:
        """Whether a character reference starts here that could go on with this code unit."""
        end = at + self._unit * (2 if self._code_at(at + self._unit) == 0x23 else 1)  # &#
        while _is_word(self._code_at(end)) and end < at + _MAX_REFERENCE * self._unit:
            end += self._unit
        if self._code_at(end) != 0x3B:  # ;
            return False
        if not _is_word(code):  # a mark may fold away, or together with its neighbours
            return True
        with cython.gil:
            reference = bytes(self._view.buffer.read(at, end)[:: self._unit]).decode("latin-1")
            return may_read_as(reference, chr(code))

    def _after_name(self, at: int) -> int:
        """The code unit after a few letters and digits."""
        limit = at + 20 * self._unit
        while _is_word(self._code_at(at)) and at < limit:
            at += self._unit
        return self._code_at(at)

    def _end_of_markup(self, at: int) -> int:
        """The furthest that markup from here may reach. Most is only a run of marks."""
        furthest = min(at + _MAX_MARKUP * self._unit, self._high)
        has_comma = False
        place = at - self._unit
        while place < furthest:
            code = self._code_at(place)
            if _hides_words(code, self._code_at(place + self._unit)):
                break
            has_comma |= code == 0x2C
            if place >= at and code != 0x20 and not _is_mark(code):
                # AsciiDoc has macros such as `link:`, and attributes such as `, window=`.
                after = self._after_name(place)
                return furthest if after == 0x3A or (after == 0x3D and has_comma) else place
            place += self._unit
        return furthest


def _hides_words(code: int, following: int) -> bool:
    """Whether these two may open markup that holds unseen words, such as a tag or an address."""
    if code == 0x5D:  # ]( and ][
        return following in (0x28, 0x5B)
    if code == 0x5B:  # [[ [^ [. [#
        return following in (0x5B, 0x5E, 0x2E, 0x23)
    if code in (0x3A, 0x26):  # a role such as :ref:, a cue's time, or a reference
        return _is_word(following) or following == 0x23
    return code in (0x3C, 0x7B) and following != 0x20  # < and {


def _is_word(code: int) -> bool:
    """For folded ASCII."""
    return 0x61 <= code <= 0x7A or 0x30 <= code <= 0x39


def _is_mark(code: int) -> bool:
    """Whether markup can start or end with it: ASCII punctuation, or a digit of a cue's time."""
    return 0x20 < code < 0x7F and not 0x61 <= code <= 0x7A
