"""Use the block lists to pick the few stretches of the corpus that may hold a quotation."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from greplore.backend import Document, Excerpt, View
from greplore.index.segment import BLOCK_BYTES, MAX_WORD_CHARS
from greplore.search.index import Occurrences, ViewIndex
from greplore.search.scan import Needle
from greplore.text.arrays import distinct, joined, run_starts
from greplore.text.chars import CJK, HYPHENS, WORD, Array
from greplore.text.fold import fold
from greplore.text.words import runs, unit_spans
from greplore.verify.wording import Part, Wording

# Reading this many places costs less than narrowing them further.
_FEW_PLACES = 4
_MANY_PLACES = 24
_MAX_TERMS = 48
_MAX_LISTS = 8
# Bounds the work on common words, however large the corpus.
_MAX_POSTINGS = 400_000
# Past its few rarest words, a quotation's others add little and cost the most.
_SURE_VOTERS = 4
_MAX_VOTES = 60_000
_MAX_RUN_BLOCKS = 32
_SHORTLIST = 400
# The more words a quotation has, the better the votes, and the shorter its list can be.
_MAX_PAIR_TESTS = 2400
_MAX_ALIKE = 3
# Room for a word's edge, and for indentation that folding has taken out.
_MARGIN_CHARS = 200
# The index may hold such a word whole or in pieces, depending on how the source spells it.
_UNSURE_WORD = re.compile(rf"(?<!\w)\w++(?:(?:[{HYPHENS}]\s*+|[*`ʼ]++)\w++)+")


class Place(NamedTuple):
    document: Document
    excerpt: Excerpt


def place_around(document: Document, start: int, end: int, wording: Wording) -> Place:
    """With room for a quotation that only touches the range."""
    margin = _margin(wording)
    return Place(document, document.body.read(start - margin, end + margin))


def _margin(wording: Wording) -> int:
    return 2 * wording.reach + _MARGIN_CHARS


class Places:
    def __init__(self, view: View, wording: Wording) -> None:
        self._view = view
        self._index = ViewIndex(view)
        self._wording = wording
        self._listed: dict[str, Occurrences] = {}
        self._stretches = [text for part in wording.parts for text in _stretches(part)]
        size = len(wording.text.encode("utf-8", "replace")) + 3 * (
            wording.reach - len(wording.text)
        )
        self._span = size // BLOCK_BYTES + 1  # how many blocks apart its two ends may be

    def holding_all(self, start: int = 0, end: int | None = None) -> Iterator[Place]:
        """Where its words stand close together, by path and then by offset.

        For a view of one file, `start` and `end` give a range that the place must touch.
        """
        if self._stretches:
            blocks = self._narrowed()
        else:
            whole = fold(max((part.text for part in self._wording.parts), key=len)).text
            spellings = {whole, whole.replace("-", "")} - {""}
            blocks = distinct(joined([self._anywhere(spelling) for spelling in spellings]))
        files = self._index.files
        blocks = blocks[np.argsort(files.path_ranks[files.of_block[blocks]], kind="stable")]
        at = 0
        while at < len(blocks):
            run = blocks[at : at + _MAX_RUN_BLOCKS]
            is_near = (run - run[0] < _MAX_RUN_BLOCKS) & (
                files.of_block[run] == files.of_block[run[0]]
            )
            count = int(is_near.sum())
            document, low, high = self._range(int(run[0]), int(run[count - 1]) + 1)
            margin = _margin(self._wording)
            if end is None or (low - margin < end and start < high + margin):
                yield place_around(document, low, high, self._wording)
            at += count

    def most_alike(self) -> Iterator[Place]:
        """Where most of its rarer words stand together, and most nearly in its order."""
        files = self._index.files
        folded = [fold(part.text).text for part in self._wording.parts]
        blocks, scores = self._votes([term for text in folded for term in _terms(text)])
        order = np.lexsort((blocks, files.path_ranks[files.of_block[blocks]], -scores))
        pairs = [pair for text in folded for pair in _neighbours(text)][:_MAX_TERMS]
        shortlist = []
        for block in blocks[
            order[: min(_SHORTLIST, _MAX_PAIR_TESTS // max(len(pairs), 1))]
        ].tolist():
            end = min(block + self._span + 1, int(files.first_blocks[files.of_block[block] + 1]))
            text = self._index.folded(block, end)
            shortlist.append((sum(map(text.__contains__, pairs)), block, end))
        shortlist.sort(key=lambda entry: -entry[0])
        taken: list[int] = []
        for _, block, end in shortlist:
            is_new = (
                abs(block - other) > self._span or files.of_block[block] != files.of_block[other]
                for other in taken
            )
            if len(taken) < _MAX_ALIKE and all(is_new):
                taken.append(block)
                yield place_around(*self._range(block, end), self._wording)

    def _narrowed(self) -> Array:
        terms = self._by_rarity([term for text in self._stretches for term in _terms(text)])
        if not terms[0].count:
            return np.zeros(0, np.int64)
        blocks = distinct(terms[0].blocks).astype(np.int64)
        for term in terms[1:_MAX_LISTS]:
            if len(blocks) <= _FEW_PLACES or term.count > max(_MAX_POSTINGS, 4 * len(blocks)):
                break
            blocks = self._beside(blocks, term.blocks)
        for stretch in sorted(self._stretches, key=len, reverse=True)[:2]:
            if len(blocks) > _MANY_PLACES and len(_terms(stretch)) > 1:
                blocks = self._beside(blocks, self._index.needle(stretch).blocks)
        return blocks

    def _beside(self, blocks: Array, others: Array) -> Array:
        """Those of `blocks` that have one of the sorted `others` within reach in their file."""
        if not len(others):
            return blocks[:0]
        files = self._index.files
        numbers = files.of_block[blocks]
        # One more than the span, since a file's blocks are not all of full size.
        low = np.maximum(blocks - self._span - 1, files.first_blocks[numbers])
        high = np.minimum(blocks + self._span + 2, files.first_blocks[numbers + 1])
        nearest = others.take(others.searchsorted(low.astype(others.dtype)), mode="clip")
        kept: Array = blocks[(nearest >= low) & (nearest < high)]
        return kept

    def _votes(self, terms: list[str]) -> tuple[Array, Array]:
        """For each block, the weight of the terms in it and in those just after it."""
        files = self._index.files
        voters: list[Array] = []
        weights, spent = [], 0
        for term in self._by_rarity(terms):
            if not term.count:
                continue
            spent += term.count
            if voters and spent > (_MAX_POSTINGS if len(voters) < _SURE_VOTERS else _MAX_VOTES):
                break
            own = term.blocks[run_starts(term.blocks)]
            covering = [own - back for back in range(min(self._span, _MAX_LISTS) + 1)]
            floor = files.first_blocks[files.of_block[own]].astype(own.dtype) + 1
            voters.append(distinct(np.maximum(covering, floor).ravel()).astype(np.int64))
            weights.append(round(100 * math.log(2 + files.block_count / len(own))))
        if not voters:
            return np.zeros(0, np.int64), np.zeros(0, np.int64)
        # A block and a weight in one number, so that one sort groups them.
        votes = np.sort(joined([v << 16 | w for v, w in zip(voters, weights, strict=True)]))
        firsts = run_starts(votes >> 16)
        blocks, scores = votes[firsts] >> 16, np.add.reduceat(votes & 0xFFFF, firsts)
        least = np.partition(scores, -_SHORTLIST)[-_SHORTLIST] if len(scores) > _SHORTLIST else 0
        return blocks[scores >= least], scores[scores >= least]

    def _by_rarity(self, terms: list[str]) -> list[Occurrences]:
        terms = list(dict.fromkeys(terms))
        if len(terms) > _MAX_TERMS:
            terms = [terms[n * len(terms) // _MAX_TERMS] for n in range(_MAX_TERMS)]
        for term in terms:
            if term not in self._listed:
                self._listed[term] = self._look_up(term)
        return sorted((self._listed[term] for term in terms), key=lambda term: term.count)

    def _look_up(self, term: str) -> Occurrences:
        if next(iter(runs(term)))[0] == WORD:
            return self._index.words([term])
        return Occurrences(
            (part.first_block, part.visible(part.segment.pairs.blocks(term)))
            for part in self._view.parts
        )

    def _anywhere(self, folded: str) -> Array:
        needle = Needle(folded)
        return Occurrences((p.first_block, needle.blocks(p)) for p in self._view.parts).blocks

    def _range(self, first: int, end: int) -> tuple[Document, int, int]:
        number = int(self._index.files.of_block[first])
        base = self._view.catalog.place_of(number).first_block
        document = self._index.document(number)
        return document, *document.block_range(first - base, end - base)


def _stretches(part: Part) -> list[str]:
    """Runs of words that any source which holds the part has just so in its folded text."""
    text = _UNSURE_WORD.sub(lambda word: word[0] if _has_cjk(word[0]) else ",", part.text)
    if part.open_start:
        text = re.sub(r"^\w+", "", text)
    if part.open_end:
        text = re.sub(r"\b\w+$", "", text)
    kept = (
        run if run == " " or kind == CJK or (kind and len(run) <= MAX_WORD_CHARS) else ","
        for kind, run in runs(fold(text).text)
    )
    return [stretch.strip() for stretch in "".join(kept).split(",") if stretch.strip()]


def _has_cjk(text: str) -> bool:
    return any(kind == CJK for kind, _ in runs(text))


def _terms(folded: str) -> list[str]:
    """What the index lists: words, and pairs of CJK characters."""
    terms = []
    for kind, run in runs(folded):
        if kind == CJK:
            terms += [run[at : at + 2] for at in range(max(len(run) - 1, 1))]
        elif kind == WORD:
            terms.append(run)
    return terms


def _neighbours(folded: str) -> list[str]:
    """Each word or CJK character with the next."""
    starts, ends = unit_spans(folded)
    return [
        folded[start:end] for start, end in zip(starts.tolist(), ends[1:].tolist(), strict=False)
    ]
