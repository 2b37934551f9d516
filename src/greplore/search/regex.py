"""Regex mode: run a pattern over the lines that hold its rarest literal, or over all lines."""

from collections.abc import Iterator, Sequence

import numpy as np

from greplore.deadline import Deadline
from greplore.index.document import Document
from greplore.index.paged import Excerpt, PagedText
from greplore.index.view import Part, View
from greplore.search.matches import Matches, Spot, block_runs
from greplore.search.pattern import Pattern
from greplore.search.phrase import Phrase
from greplore.search.scan import Needle
from greplore.text.arrays import joined
from greplore.text.chars import Array

_CHUNK_CHARS = 1 << 18
_RUN_BLOCKS = 400
_MAX_LITERALS_TRIED = 4
_MATCHES_BETWEEN_CLOCK_READS = 16
# Ranges this close are read as one.
_GAP_CHARS = 1500

Ranges = list[tuple[int, int]]


class RegexSearch:
    def __init__(self, view: View, pattern: Pattern, deadline: Deadline) -> None:
        self._view = view
        self._pattern = pattern
        self._deadline = deadline
        groups = [[Phrase(text).needle for text in g] for g in pattern.required_literals()]
        groups = sorted(filter(all, groups), key=lambda g: -min(len(n.encode()) for n in g))
        self._groups = [list(map(Needle, group)) for group in groups[:_MAX_LITERALS_TRIED]]
        self._ranges: dict[int, Ranges] = {}

    def matches(self) -> Matches:
        counts = np.zeros(len(self._view.mask), np.int64)
        for part in self._view.parts:
            for number, blocks in self._candidates(part).items():
                if self._deadline.passed():
                    break
                document = self._view.catalog.document(number)
                self._ranges[number] = ranges = _char_ranges(document, blocks)
                if document.markup:
                    counts[number] = sum(1 for _ in self._locate(number, document))
                else:
                    counts[number] = self._count(document.body, ranges)
        return Matches(self._view, counts, np.ones(len(counts)), self._locate)

    def _candidates(self, part: Part) -> dict[int, Ranges | None]:
        """The files to read, each with its runs of blocks, or None for all of it."""
        files = self._view.mask[part.first_file : part.first_file + len(part.segment.paths)]
        if not self._groups:
            return dict.fromkeys((files.nonzero()[0] + part.first_file).tolist())
        found: dict[int, Ranges] = {}
        for number, first, end in block_runs(part, self._literal_blocks(part), _RUN_BLOCKS):
            found.setdefault(number, []).append((first, end))
        # Markup is not in the filter.
        marked_up = part.segment.array("has_markup").astype(np.int64)
        return {**found, **dict.fromkeys((marked_up[files[marked_up]] + part.first_file).tolist())}

    def _literal_blocks(self, part: Part) -> Array:
        groups = self._groups
        if len(groups) > 1:
            groups = sorted(groups, key=lambda g: sum(len(each.candidates(part)) for each in g))
        return joined([needle.blocks(part) for needle in groups[0]])

    def _count(self, text: PagedText, ranges: Ranges) -> int:
        count = 0
        with text.kept_open():
            for lines in _lines(text, ranges):
                for _ in self._pattern.find_bytes(lines.text.encode("utf-8", "replace")):
                    count += 1
                    if not count % _MATCHES_BETWEEN_CLOCK_READS and self._deadline.passed():
                        return count
        return count

    def _locate(self, number: int, document: Document) -> Iterator[Spot]:
        lines_found = set()
        markup = document.markup
        for lines in _lines(document.body, self._ranges[number]):
            line, at = lines.line, 0
            for start, end, *_ in self._pattern.find(lines.text):
                if markup:
                    line, at = Excerpt(lines.text[at : start + 1], at, line).line_at(start), start
                    lines_found.add(line)
                yield Spot(document, lines.offset + start, lines.offset + end, 1.0)
        # A line whose text does not match may still match as it was written.
        for lines in _lines(markup, [(0, markup.length)]) if markup else ():
            line, at = lines.line, 0
            for start, end, *_ in self._pattern.find(lines.text):
                line, at = Excerpt(lines.text[at : start + 1], at, line).line_at(start), start
                if line not in lines_found:
                    yield Spot(document, lines.offset + start, lines.offset + end, 1.0, True)


def _char_ranges(document: Document, blocks: Ranges | None) -> Ranges:
    if blocks is None:
        return [(0, document.body.length)]
    ranges: Ranges = []
    for start, end in (document.block_range(*run) for run in blocks):
        if ranges and start - ranges[-1][1] < _GAP_CHARS:
            start = ranges.pop()[0]
        ranges.append((start, end))
    return ranges


def _lines(text: PagedText, ranges: Sequence[tuple[int, int]]) -> Iterator[Excerpt]:
    """The lines that the ranges touch, some at a time, and each once."""
    at = 0
    for start, end in ranges:
        while (start := max(start, at)) < end:
            lines = text.lines_over(start, min(end, start + _CHUNK_CHARS) - 1)
            at = lines.end
            # Without its last line break, after which a pattern would see one more line.
            bare = lines.text.removesuffix("\n").removesuffix("\r")
            yield Excerpt(bare, lines.offset, lines.line)
