"""Find folded text in a segment, reading only the blocks that its filter admits."""

from functools import cached_property

import numpy as np

from greplore.index.segment import MAX_WORD_CHARS, Segment
from greplore.index.view import Part
from greplore.text.arrays import distinct, merged
from greplore.text.chars import CJK, WORD, Array
from greplore.text.words import is_word_char, runs

# Scanning this many blocks costs less than narrowing them further.
_FEW_BLOCKS = 48
# And this many less than searching the vocabulary for the words that end with a piece.
_FEW_BESIDE_VOCABULARY = 250
# Sorting a list costs about this much less for each entry than scanning costs for each block.
_SORT_ADVANTAGE = 25
_MAX_LISTS = 4
# A shorter end of a word is in too many words to narrow anything.
_MIN_OPEN_PIECE = 3
_MAX_PIECES = 24
_NOWHERE = np.zeros(0, np.int64)
_ASCII_WORD = np.array([chr(code).isalnum() for code in range(128)] + [False])


class Needle:
    """Folded text to look for. With `whole`, it must start and end at the edges of words."""

    def __init__(self, text: str, *, whole: bool = False) -> None:
        self.text = text
        self.whole = whole
        self._runs = list(runs(text))

    def blocks(self, part: Part) -> Array:
        """A block for each occurrence, in no order."""
        segment = part.segment
        listed = self._listed(segment)
        if listed is None:
            places = self.places(part)
            return segment.block_starts.searchsorted(places, "right") - 1 if len(places) else places
        if self.whole or not len(segment.unlisted):
            return part.visible(listed)
        is_unlisted = np.zeros(segment.block_count, bool)
        is_unlisted[segment.unlisted] = True
        places = self._scan(part, part.visible(is_unlisted.nonzero()[0]))
        scanned = segment.block_starts.searchsorted(places, "right") - 1
        listed = part.visible(listed[~is_unlisted.take(listed)])
        return np.concatenate([listed, scanned[is_unlisted[scanned]].astype(listed.dtype)])

    def places(self, part: Part) -> Array:
        """The byte offsets of the non-overlapping occurrences in the segment's folded text."""
        return self._scan(part, self.candidates(part))

    def _scan(self, part: Part, candidates: Array) -> Array:
        segment = part.segment
        if not len(candidates):
            return _NOWHERE
        needle = self.text.encode(segment.codec, "surrogatepass")
        size, odd = len(needle), int(segment.codec != "utf-8")
        edges = segment.block_starts
        starts, ends = edges.take(candidates), edges[1:].take(candidates)
        if len(candidates) > _FEW_BLOCKS:
            starts, ends = merged(starts, ends)
        find = segment.scanner.find
        found, free = [], 0
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
            at = start - size if start - size > free else free
            while (at := find(needle, at, end + size)) >= 0:
                if at & odd:  # astride two UTF-16 characters
                    at += 1
                else:
                    found.append(at)
                    at = free = at + size
        if not found:
            return _NOWHERE
        places = np.array(found, np.int64)
        if part.visible_blocks is not None:
            places = places[part.visible_blocks[edges.searchsorted(places, "right") - 1]]
        return self._at_edges(segment, places, size) if self.whole else places

    def candidates(self, part: Part) -> Array:
        """In order, blocks of which every occurrence touches at least one."""
        segment = part.segment
        lists = sorted(self._lists(segment), key=len)[:_MAX_LISTS]
        if not lists:
            return part.visible(np.arange(segment.block_count))
        candidates = _with_unlisted(segment, lists[0])
        if not len(candidates):
            return _NOWHERE
        candidates = part.visible(distinct(candidates))
        for other in lists[1:]:
            if len(candidates) <= _FEW_BLOCKS or len(other) > _SORT_ADVANTAGE * len(candidates):
                break
            firsts, ends = self.reach(segment, candidates)
            other = np.sort(_with_unlisted(segment, other), kind="stable")
            nearest = other.take(other.searchsorted(firsts.astype(other.dtype)), mode="clip")
            candidates = candidates[(nearest >= firsts) & (nearest < ends)]
        return candidates.astype(np.int64)

    def reach(self, segment: Segment, blocks: Array) -> tuple[Array, Array]:
        """For each block, the range of blocks that an occurrence touching it may lie in."""
        edges, size = segment.block_starts, self._max_bytes
        blocks = blocks.astype(np.int64, copy=False)
        firsts, ends = np.maximum(blocks - 1, 0), np.minimum(blocks + 2, segment.block_count)
        starts, stops = edges.take(blocks) - size, edges.take(blocks + 1) + size
        short = ((edges.take(firsts) > starts) | (edges.take(ends) < stops)).nonzero()[0]
        if len(short):
            firsts[short] = np.maximum(edges.searchsorted(starts[short]) - 1, 0)
            ends[short] = np.minimum(edges.searchsorted(stops[short]), segment.block_count)
        return firsts, ends

    @cached_property
    def _max_bytes(self) -> int:
        return max(len(self.text.encode("utf-8", "surrogatepass")), 2 * len(self.text))

    def _listed(self, segment: Segment) -> Array | None:
        """The filter alone counts what lies within one word, or is one or two CJK characters."""
        if len(self._runs) != 1:
            return None
        kind, text = self._runs[0]
        if kind == WORD:
            return segment.words.exact(text) if self.whole else segment.words.holding(text)
        if kind != CJK or len(text) > 2 or max(text) > "\uffff":
            return None
        # The list would count 哈哈 twice in 哈哈哈, which matters only to an exact count.
        return segment.pairs.blocks(text) if self.whole or text[:1] != text[1:] else None

    def _lists(self, segment: Segment) -> list[Array]:
        """For pieces of the needle, the blocks that hold them. Cheap look-ups come first."""
        words = segment.words
        closed, opening, closing = self._pieces
        lists = []
        for piece in closed:
            blocks = words.exact(piece) if is_word_char(piece[0]) else segment.pairs.blocks(piece)
            if len(blocks) <= _FEW_BLOCKS:
                return [blocks]
            lists.append(blocks)
        if closing and len(self._runs) == 1:
            return [words.holding(closing)]
        if closing and (len(closing) >= _MIN_OPEN_PIECE or not closed):
            lists.append(words.blocks(*words.starting(closing)))
        are_long = all(len(blocks) > _FEW_BESIDE_VOCABULARY for blocks in lists)
        if opening and are_long and (len(opening) >= _MIN_OPEN_PIECE or not lists):
            lists.append(words.holding(opening, at_end=True))
        return lists

    @cached_property
    def _pieces(self) -> tuple[list[str], str, str]:
        """Whole words and CJK pairs, and the words at the two ends, which may be parts of words."""
        closed, opening, closing = [], "", ""
        for at, (kind, run) in enumerate(self._runs):
            if kind == CJK:
                closed += [run[i : i + 2] for i in range(max(len(run) - 1, 1))]
            elif kind == WORD and len(run) <= MAX_WORD_CHARS:
                if not self.whole and at == len(self._runs) - 1:
                    closing = run
                elif not self.whole and at == 0:
                    opening = run
                else:
                    closed.append(run)
        return sorted(dict.fromkeys(closed), key=len, reverse=True)[:_MAX_PIECES], opening, closing

    def _at_edges(self, segment: Segment, places: Array, size: int) -> Array:
        """Judged by ASCII neighbours: beside an identifier, others are punctuation or CJK."""
        units = np.frombuffer(segment.folded, "u1" if segment.codec == "utf-8" else "<u2")
        for char, offset in ((self.text[0], -1), (self.text[-1], size)):
            if is_word_char(char):
                beside = (places + offset) // units.itemsize
                inside = _ASCII_WORD.take(units.take(beside, mode="clip"), mode="clip")
                places = places[~inside | (beside >= len(units))]
        return places


def _with_unlisted(segment: Segment, blocks: Array) -> Array:
    if not len(segment.unlisted):
        return blocks
    # The narrow type of the lists is what makes them quick to sort.
    return np.concatenate([blocks, segment.unlisted], dtype=blocks.dtype, casting="unsafe")
