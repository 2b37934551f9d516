"""The loop that folds a text, and the table of characters that it reads. See `fold`."""

import threading
from collections.abc import MutableSequence, Sequence

import cython

from greplore.arrays import lazy_zeros, zeros
from greplore.text import chars

if not cython.compiled:
    from greplore.arrays import IntList
    from greplore.text.chars import (
        CJK,
        CODE,
        COMBINES,
        DASH,
        NEWLINE,
        RESIZES,
        SOFT,
        SPACE,
        WIDE,
        WORD,
    )

_CODE_POINTS = 0x110000
# Several times what all of Unicode needs for the characters that fold to another length.
_SPELLING_ROOM = 0x20000
_COMBINATION_SLOTS = 4093
# Real text stacks at most a few marks on a letter, or quotes a quotation a few deep.
_MAX_STACKED_MARKS = 6
_MAX_QUOTE_PREFIX = 16
# Other threads may run while a text this long is folded. Below it, switching costs more.
_LONG_TEXT = 20_000
_SOFT_HYPHEN = 0xAD


class CharTable:
    """Each character's entry: see `chars`. It is worked out on first sight, to start at once.

    An entry with RESIZES holds, in place of a code point, the place in this table of its
    spelling: a length, and then that many entries.
    """

    def __init__(self, strength: chars.Strength, keep_case: bool) -> None:
        self._strength = strength
        self._keep_case = keep_case
        self._lock = threading.Lock()
        self.entries = lazy_zeros(_CODE_POINTS + _SPELLING_ROOM, is_dense=False)
        self._free = _CODE_POINTS
        self._combinations: MutableSequence[int] = zeros(_COMBINATION_SLOTS, "q")

    def runs(self, folded: str) -> list[tuple[int, str]]:
        codes = self.known_codes(folded)
        found = []
        start = 0
        for at in range(len(codes)):
            kind = self.entries[codes[at]] & (WORD | CJK)
            if at + 1 == len(codes) or self.entries[codes[at + 1]] & (WORD | CJK) != kind:
                found.append((kind, folded[start : at + 1]))
                start = at + 1
        return found

    def words(self, folded: str) -> list[str]:
        return [run for kind, run in self.runs(folded) if kind == WORD]

    def unit_spans(self, folded: str) -> tuple[list[int], list[int]]:
        codes = self.known_codes(folded)
        starts: list[int] = []
        ends: list[int] = []
        at = 0
        while at < len(codes):
            entry = self.entries[codes[at]]
            at += 1
            if entry & (WORD | CJK):
                starts.append(at - 1)
                while entry & WORD and at < len(codes) and self.entries[codes[at]] & WORD:
                    at += 1
                ends.append(at)
        return starts, ends

    def known_codes(self, text: str) -> Sequence[int]:
        """A text's code points, each of which now has its entry."""
        codes = chars.to_codes(text)
        if len(codes) < _LONG_TEXT:
            at = self._next_unknown(codes, 0)
        else:
            with cython.nogil:
                at = self._next_unknown(codes, 0)
        unknown = set()
        while at < len(codes):
            unknown.add(codes[at])
            at = self._next_unknown(codes, at + 1)
        if unknown:
            self._learn(unknown)
        return codes

    def _next_unknown(self, codes: Sequence[int], at: int) -> int:
        while at < len(codes) and self.entries[codes[at]]:
            at += 1
        return at

    def combined(self, base: int, mark: int) -> int:
        """The one character that the two make, or 0."""
        pair = base
        pair = pair << 21 | mark
        # The pair and its result share one number, so that no thread reads half of a slot.
        slot = self._combinations[pair % _COMBINATION_SLOTS]
        if slot >> 21 != pair:
            with cython.gil:
                made = chars.combine(chr(base), chr(mark), self._strength)
                self.known_codes(made)
                slot = pair << 21 | ord(made or "\0")
            self._combinations[pair % _COMBINATION_SLOTS] = slot
        return slot & CODE

    def _learn(self, codes: set[int]) -> None:
        # Converting the common ideographs together is many times as fast as one by one.
        common = [code for code in codes if 0x4E00 <= code <= 0x9FFF]
        simplified = chars.simplified("".join(map(chr, common))) if common else ""
        for code, char in zip(common, simplified, strict=True):
            self.entries[code] = ord(char) | CJK | WIDE
        for code in codes.difference(common):
            parts, flags = chars.folded_entries(chr(code), self._strength, self._keep_case)
            if len(parts) == 1:
                self.entries[code] = parts[0] | flags
                continue
            with self._lock:
                # Another thread may have been first. There is room for each spelling only once.
                if self.entries[code]:
                    continue
                place = self._free
                self._free += len(parts) + 1
                for at, value in enumerate([len(parts), *parts], place):
                    self.entries[at] = value
                self.entries[code] = place | RESIZES | flags


class TextFolder:
    """Folds one text after another into its three lists, which `Folded` describes."""

    def __init__(self, table: CharTable, capacity: int) -> None:
        self._table = table
        self.entries = IntList(capacity + 1)
        self.origins = IntList(capacity + 1)
        self.joins = IntList(1)

    def fold(self, text: str) -> None:
        codes = self._table.known_codes(text)
        if len(codes) < _LONG_TEXT:
            self._fold(codes)
        else:
            with cython.nogil:
                self._fold(codes)

    def text(self) -> str:
        folded = self.entries.to_array()
        if not folded:
            return ""
        codes = folded
        for at in range(len(codes)):
            codes[at] &= CODE
        return str(folded, chars.UTF32, "surrogatepass")

    def _fold(self, codes: Sequence[int]) -> int:
        self.entries.size = self.origins.size = self.joins.size = 0
        self._spell(codes)
        self._shrink_soft_runs(codes)
        return 0

    def _spell(self, codes: Sequence[int]) -> int:
        """Fold each character: merge marks into their letters, and spell out ligatures."""
        table = self._table.entries
        self._reserve(0, len(codes))
        entries, origins = self.entries.items, self.origins.items
        size = at = 0
        while at < len(codes):
            entry = table[codes[at]]
            while at + 1 < len(codes) and codes[at] != 0x3E:  # most characters need no thought
                following = table[codes[at + 1]]
                if (entry | following) & (RESIZES | COMBINES):
                    break
                entries[size], origins[size] = entry, at
                entry = following
                size += 1
                at += 1
            origin, code = at, codes[at]
            at += 1
            while at < len(codes) and table[codes[at]] & COMBINES:
                made = self._table.combined(code, codes[at])
                if not made or at - origin > _MAX_STACKED_MARKS:
                    break
                code = made
                at += 1
            entry = table[code]
            if code == 0x3E and self._is_quote_prefix(codes, origin):  # >
                entry = SPACE | 0x20
            elif entry & RESIZES:
                if code == _SOFT_HYPHEN and (at == len(codes) or table[codes[at]] & NEWLINE):
                    entry = DASH | 0x2D
                else:
                    place = entry & CODE
                    self._reserve(size, table[place] + len(codes) - at)
                    entries, origins = self.entries.items, self.origins.items
                    for part in range(place + 1, place + 1 + table[place]):
                        entries[size], origins[size] = table[part], origin
                        size += 1
                    continue
            entries[size], origins[size] = entry, origin
            size += 1
        self.entries.size = self.origins.size = size
        return 0

    def _reserve(self, size: int, count: int) -> int:
        self.entries.size = self.origins.size = size
        self.entries.reserve(count)
        self.origins.reserve(count)
        return 0

    def _is_quote_prefix(self, codes: Sequence[int], at: int) -> int:
        """Whether the `>` at `at` is one of those that begin a line of a quoted block."""
        for before in range(at - 1, at - 2 - _MAX_QUOTE_PREFIX, -1):
            if before < 0:
                return True
            code = codes[before]
            entry = self._table.entries[code]
            is_invisible = entry & RESIZES != 0 and not self._table.entries[entry & CODE]
            if not (code == 0x20 or code == 0x3E or code == 0x09 or is_invisible):
                return entry & NEWLINE != 0
        return False

    def _shrink_soft_runs(self, codes: Sequence[int]) -> int:
        """Shrink each run of white space, dashes and emphasis marks, in place."""
        entries, origins, count = self.entries.items, self.origins.items, self.entries.size
        size = at = 0
        left = WIDE  # white space means nothing at the ends of a text
        while at < count:
            entry = entries[at]
            right = entries[at + 1] if at + 1 < count else WIDE
            # Most runs are one space between two words, and stay. Testing for that with & and |
            # spares the processor a wrong guess at every space.
            is_plain = (entry & SPACE != 0) & ((left | right) & (SOFT | WIDE) == 0)
            if (entry & SOFT != 0) & (not is_plain):
                end = at + 1
                while end < count and entries[end] & SOFT:
                    end += 1
                right = entries[end] if end < count else WIDE
                size = self._shrink(at, end, left, right, size, codes[origins[at]])
                at = end
                continue
            entries[size] = left = entry
            origins[size] = origins[at]
            size += 1
            at += 1
        self.entries.size = self.origins.size = size
        return 0

    def _shrink(self, start: int, end: int, left: int, right: int, size: int, typed: int) -> int:
        """Write what stays of a run at `size`, and give the new size. It starts with `typed`."""
        holds = 0
        first_dash = last_dash = first_space = last_space = -1
        for at in range(start, end):
            entry = self.entries.items[at]
            holds |= entry
            if entry & DASH:
                first_dash, last_dash = at if first_dash < 0 else first_dash, at
            elif entry & SPACE:
                first_space, last_space = at if first_space < 0 else first_space, at
        in_word = left & right & WORD
        if not holds & DASH:
            if holds & SPACE and not (left | right) & WIDE:
                return self._keep(start, SPACE | 0x20, size)
            if not holds & SPACE and in_word:  # snake_case, 2*3
                for at in range(start, end):
                    size = self._keep(at, self.entries.items[at], size)
            return size
        between_letters = in_word != 0 and left & CODE > 0x39 and right & CODE > 0x39
        ends_line = last_dash == start and holds & NEWLINE != 0
        if between_letters and ends_line and _is_hyphen(typed):
            self.joins.append(size)
            return size
        # "a - b" and "a—b" are one phrase, but the space in "ls -l" stays.
        if 0 <= first_space < first_dash and last_space < last_dash and not left & WIDE:
            size = self._keep(start, SPACE | 0x20, size)
        return self._keep(first_dash, self.entries.items[first_dash], size)

    def _keep(self, at: int, entry: int, size: int) -> int:
        self.entries.items[size] = entry
        self.origins.items[size] = self.origins.items[at]
        return size + 1


def _is_hyphen(code: int) -> bool:
    """Whether it is one of `chars.HYPHENS`."""
    return code in (0x2D, 0x2010, 0x2011, 0xAD, 0xFF0D)
