"""The filter: for each word and each pair of CJK characters, the blocks in which it occurs.

A block is listed once for every occurrence, so the lists also give counts without a scan.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
from stringzilla import Str

from greplore.index.pack import Pack, Strings, encode, string_sections
from greplore.index.vocabulary import Vocabulary
from greplore.text.arrays import ranges, run_starts
from greplore.text.chars import Array, to_codes

_LAST_CHAR = "\U0010ffff"
# So few words take less time to put in a dictionary than a long query takes to bisect.
_SMALL_VOCABULARY = 400


def short_codes(codes: Array) -> Array:
    """Code points in 16 bits. The rare ones beyond share the unused surrogate range."""
    if codes.max(initial=0) <= 0xFFFF:
        return codes
    return np.where(codes > 0xFFFF, 0xD800 | codes & 0x7FF, codes)


def letter_masks(codes: Array, starts: Array) -> Array:
    """For each word, a bit for each letter that it holds. One edit changes two bits at most."""
    return np.bitwise_or.reduceat(np.uint32(1) << (codes & 31), starts)


@lru_cache(maxsize=1024)  # every segment asks for the same few
def _head(word: str) -> int:
    """A number that sorts as the word's first eight bytes do."""
    return int.from_bytes(encode(word)[:8].ljust(8, b"\0"))


def _inverted(name: str, pairs: Array, block_count: int) -> dict[str, Array]:
    """`pairs` has a key in the upper half of each number, and a block in the lower."""
    pairs.sort()
    blocks, keys = pairs.view("<u4").reshape(-1, 2).T
    firsts = run_starts(keys)
    return {
        f"{name}.keys": keys[firsts],
        f"{name}.firsts": np.append(firsts, len(pairs)).astype(np.uint32),
        f"{name}.blocks": blocks.astype(np.uint16 if block_count <= 1 << 16 else np.uint32),
    }


def _paired(pieces: list[tuple[Array, Array]], renumber: Array | None = None) -> Array:
    """Empties `pieces` as it goes, to keep one copy in memory."""
    at = sum(len(keys) for keys, _ in pieces)
    pairs = np.empty(at, "<u8")
    halves = pairs.view("<u4").reshape(-1, 2)
    while pieces:
        keys, blocks = pieces.pop()
        at -= len(keys)
        halves[at : at + len(keys), 0] = blocks
        halves[at : at + len(keys), 1] = keys if renumber is None else renumber.take(keys)
    return pairs


class WordWriter:
    def __init__(self) -> None:
        self._vocabulary = Vocabulary()
        self._pieces: list[tuple[Array, Array]] = []

    def add(self, words: list[str], blocks: Array) -> None:
        self._pieces.append((self._vocabulary.number(words), blocks))

    def add_spans(self, text: str, starts: Array, ends: Array, blocks: Array) -> None:
        self._pieces.append((self._vocabulary.number_spans(text, starts, ends), blocks))

    def sections(self, name: str, block_count: int) -> dict[str, Array | bytes]:
        numbers = self._vocabulary.numbers
        words = sorted(numbers)
        places = np.empty(len(words), np.uint32)
        places[[numbers[word] for word in words]] = np.arange(len(words))
        inverted = _inverted(name, _paired(self._pieces, places), block_count)
        del inverted[f"{name}.keys"]  # a word's key is its place in the list
        lengths = np.fromiter(map(len, words), np.int64, len(words))
        heads = np.array([word.encode() for word in words], "S8").view(">u8")
        return {
            **inverted,
            **string_sections(name, words),
            f"{name}.heads": heads.astype(np.uint64),
            f"{name}.lengths": lengths.clip(max=255).astype(np.uint8),
            f"{name}.masks": letter_masks(to_codes("".join(words)), lengths.cumsum() - lengths),
        }


class PairWriter:
    def __init__(self) -> None:
        self._pieces: list[tuple[Array, Array]] = []

    def add(self, codes: Array, is_cjk: Array, blocks: Array) -> None:
        """Key each CJK character with the one after it, or with 0 where none follows."""
        letters = short_codes(codes) * is_cjk
        keys = letters << 16
        keys[:-1] |= letters[1:]
        places = is_cjk.nonzero()[0]
        self._pieces.append((keys.take(places), blocks.take(places)))

    def sections(self, name: str, block_count: int) -> dict[str, Array]:
        return _inverted(name, _paired(self._pieces), block_count)


class Words:
    """A sorted vocabulary with its block lists."""

    def __init__(self, source: Pack, name: str) -> None:
        self.list = Strings(source, name)
        self._count = len(self.list)
        self._text = Str(self.list.data)
        self._heads = source.view(f"{name}.heads")
        self._firsts = source.array(f"{name}.firsts")
        self._blocks = source.array(f"{name}.blocks")
        self._lengths = source.array(f"{name}.lengths")
        self._masks = source.array(f"{name}.masks")

    def blocks(self, first: int, end: int) -> Array:
        return self._blocks[self._firsts[first] : self._firsts[end]]

    def exact(self, word: str) -> Array:
        at = self._place(word)
        return self.blocks(at, at + (at < self._count and self.list[at] == word))

    def each(self, words: Sequence[str]) -> list[Array]:
        """The blocks of those of the words that are here."""
        if self._places is not None:
            places = [self._places[word] for word in words if word in self._places]
        else:
            found = ((word, self._place(word)) for word in words)
            places = [at for word, at in found if at < self._count and self.list[at] == word]
        return [self.blocks(at, at + 1) for at in places]

    def starting(self, prefix: str) -> tuple[int, int]:
        first = self._place(prefix)
        if first == self._count or not self.list[first].startswith(prefix):
            return first, first
        return first, self._place(prefix + _LAST_CHAR)

    def holding(self, piece: str, *, at_end: bool = False) -> Array:
        """A block for each occurrence of `piece` inside any word."""
        places = _find_all(self._text, encode(piece) + b"\0" * at_end)
        if not places:
            return self._blocks[:0]
        words = self.list.starts.searchsorted(np.array(places, np.uint32), "right") - 1
        return self._blocks[ranges(self._firsts[words], self._firsts[words + 1])]

    @cached_property
    def _places(self) -> dict[str, int] | None:
        small = self._count <= _SMALL_VOCABULARY
        return dict(zip(self.list.all(), range(self._count), strict=True)) if small else None

    def _place(self, word: str) -> int:
        """Bisect the heads, which is native work, and then the few words that share one."""
        head = _head(word)
        low = bisect_left(self._heads, head)
        if head & 0xFF == 0:  # the whole word is in its head
            return low
        return bisect_left(self.list, word, low, bisect_right(self._heads, head, low))

    def maybe_near(self, word: str, similarity: float) -> list[int]:
        """The words whose length and letters do not rule out this edit similarity."""
        lengths = self._lengths
        slack = 1 - similarity + 1e-9
        longest = min(255, int(len(word) / max(similarity, 0.01) + 1e-9))
        mask = letter_masks(to_codes(word), np.zeros(1, np.int64))[0]
        lacking = np.bitwise_count(mask & ~self._masks)
        places = (lacking <= int(longest * slack)).nonzero()[0]
        length = lengths[places].astype(np.int64)
        edits = np.maximum(
            lacking[places] + (length - len(word)).clip(min=0),
            np.bitwise_count(self._masks[places] & ~mask) + (len(word) - length).clip(min=0),
        )
        return list(places[edits <= np.maximum(length, len(word)) * slack].tolist())


class Pairs:
    def __init__(self, source: Pack, name: str) -> None:
        self._keys = source.view(f"{name}.keys")
        self._firsts = source.view(f"{name}.firsts")
        self._blocks = source.array(f"{name}.blocks")

    def blocks(self, chars: str) -> Array:
        """For one character or two. Exact unless one lies beyond 16 bits."""
        low, high = _key_range(chars)
        first = bisect_left(self._keys, low)
        end = bisect_left(self._keys, high, first)
        return self._blocks[self._firsts[first] : self._firsts[end]]


@lru_cache(maxsize=1024)
def _key_range(chars: str) -> tuple[int, int]:
    codes = short_codes(to_codes(chars)).tolist()
    low = codes[0] << 16 | sum(codes[1:])
    return low, low + (1 if len(codes) == 2 else 1 << 16)


def _find_all(text: Str, needle: bytes) -> list[int]:
    """Every non-overlapping occurrence."""
    find, size = text.find, len(needle)
    places, start = [], 0
    while (start := find(needle, start)) >= 0:
        places.append(start)
        start += size
    return places
