"""Phrase mode: every occurrence of any of some phrases."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from greplore.deadline import Deadline
from greplore.index.view import Part, View
from greplore.search.matches import BlockTally, Matches, block_runs
from greplore.search.phrase import PART_OF_WORD, Phrase, find_any
from greplore.search.scan import Needle
from greplore.text.arrays import distinct, joined, ranges
from greplore.text.chars import Array
from greplore.text.words import is_word_char

# About 100 KB of text is folded at a time.
_RUN_BLOCKS = 160


class PhraseSearch:
    def __init__(self, view: View, phrases: Sequence[Phrase], deadline: Deadline) -> None:
        self._view = view
        self._phrases = phrases
        self._deadline = deadline
        self._needles = [Needle(phrase.needle) for phrase in phrases]
        self._is_plain = not any(p.needs_original or len(p.hyphenated) > 1 for p in phrases)
        reach = max(4 * len(phrase.text) for phrase in phrases)
        self._tally = BlockTally(view, partial(find_any, phrases), reach)

    def matches(self) -> Matches:
        [first, *others] = self._phrases
        is_word = not others and not first.needs_original and all(map(is_word_char, first.needle))
        for part in self._view.parts:
            if self._deadline.passed():
                break
            self._tally.add(part, self.blocks(part), PART_OF_WORD if is_word else 1.0)
            if is_word:
                whole = part.visible(part.segment.words.exact(first.needle))
                self._tally.add(part, whole, 1.0, counted=False)
        return self._tally.matches()

    def occurs(self) -> bool:
        return any(len(self.blocks(part)) for part in self._view.parts)

    def blocks(self, part: Part) -> Array:
        """A block for each occurrence."""
        found = self._needles[0].blocks(part) if len(self._needles) == 1 else self._of_any(part)
        if self._is_plain:
            return found
        doubtful = [found] if any(phrase.needs_original for phrase in self._phrases) else []
        for phrase, needle in zip(self._phrases, self._needles, strict=True):
            if len(phrase.hyphenated) > 1 and len(part.segment.joined):
                doubtful.append(_near_joins(part, phrase, needle))
        if not any(map(len, doubtful)):
            return found
        # Folded text cannot settle these blocks, so they are counted in the original.
        again = distinct(joined(doubtful))
        is_settled = np.ones(part.segment.block_count, bool)
        is_settled[again] = False
        return joined([found[is_settled[found]], *self._recount(part, again)])

    def _of_any(self, part: Part) -> Array:
        segment = part.segment
        places = [needle.places(part) for needle in self._needles]
        sizes = [len(n.text.encode(segment.codec, "surrogatepass")) for n in self._needles]
        starts = joined(places)
        ends = joined([each + size for each, size in zip(places, sizes, strict=True)])
        order = np.lexsort((-ends, starts))
        starts, ends = starts[order], ends[order]
        if (starts[1:] < ends[:-1]).any():
            kept, free = [], 0
            for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
                if start >= free:
                    kept.append(start)
                    free = end
            starts = np.array(kept, np.int64)
        return segment.block_starts.searchsorted(starts, "right") - 1

    def _recount(self, part: Part, blocks: Array) -> list[Array]:
        counted = []
        document = None
        for number, first, end in block_runs(part, blocks, _RUN_BLOCKS):
            if self._deadline.passed():
                break
            if document is None or document.number != number - part.first_file:
                document = self._view.catalog.document(number)
            spans = self._tally.find_in(document, first, end)
            # An occurrence belongs to the block of its first hard character, as in folded text.
            starts = np.array([span.start + span.lead for span in spans], np.int64)
            low, high = document.block_range(first, end)
            starts = starts[(starts >= low) & (starts < high)]
            origins = part.segment.block_origins[first + 1 : end]
            counted.append(first + origins.searchsorted(starts, "right"))
        return counted


def _near_joins(part: Part, phrase: Phrase, needle: Needle) -> Array:
    """The blocks in which the phrase might start, were one of its hyphens at a line's end."""
    segment = part.segment
    near = np.zeros(segment.block_count, bool)
    near[ranges(*needle.reach(segment, part.visible(segment.joined)))] = True
    found = []
    for before, after in zip(phrase.hyphenated, phrase.hyphenated[1:], strict=False):
        holders = distinct(Needle(before + after).blocks(part))
        if len(holders):
            blocks = ranges(*needle.reach(segment, holders))
            found.append(blocks[near[blocks]])
    return part.visible(joined(found))
