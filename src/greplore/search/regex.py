"""Regex mode: run a pattern over the lines that hold its rarest literal, or over all lines."""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from greplore.backend import Document, Excerpt, FileMatches, Forms, Matches, PagedText, Spot, View
from greplore.backend.scope import HAS_WRITTEN_FORM
from greplore.deadline import Deadline
from greplore.text.phrase import Phrase

if TYPE_CHECKING:
    from greplore.text.pattern import Pattern

_CHUNK_CHARS = 1 << 18
_MAX_LITERALS_TRIED = 4
_MATCHES_BETWEEN_CLOCK_READS = 16
# Ranges this close are read as one.
_GAP_CHARS = 1500

Ranges = list[tuple[int, int]]


def candidate_ranges(
    view: View, literals: Sequence[Sequence[str]], deadline: Deadline
) -> dict[str, Ranges]:
    """In order, the files and ranges that may hold a line with one text of every group."""
    groups = [[Phrase(_stable_part(text)).needle for text in group] for group in literals]
    groups = sorted(filter(all, groups), key=lambda group: -min(len(n.encode()) for n in group))
    terms = [Forms(substrings=tuple(group)) for group in groups[:_MAX_LITERALS_TRIED]]
    searcher = view.searcher(deadline)
    if len(terms) > 1:
        terms = [min(zip(searcher.count(terms), terms, strict=True), key=lambda each: each[0])[1]]
    found: dict[str, Ranges] = {}
    for path, start, end in searcher.regions_with_all(terms, 0):
        ranges = found.setdefault(path, [])
        if ranges and start - ranges[-1][1] <= _GAP_CHARS * bool(terms):
            start = ranges.pop()[0]
        ranges.append((start, end))
    return found


def _stable_part(text: str) -> str:
    """The part of a literal that folds alike whatever stands around it.

    Folding joins a letter and the marks after it. A file may spell й as и and a mark, and a
    pattern that ends in и matches there.
    """
    bases = [at for at, char in enumerate(text) if not _joins_previous(char)]
    if not bases:
        return ""
    last = text[bases[-1]]
    never_joins = (last.isascii() and last not in "<=>") or "\u3400" <= last <= "\u9fff"
    return text[bases[0] : bases[-1] + never_joins]


def _joins_previous(char: str) -> bool:
    """A mark, a Hangul vowel or final consonant, or a half-width sign for a voiced kana."""
    is_jamo = "\u1160" <= char <= "\u11ff"
    return unicodedata.category(char)[0] == "M" or is_jamo or char in "\uff9e\uff9f"


class RegexSearch:
    """One pattern on one view."""

    def __init__(self, view: View, pattern: "Pattern", deadline: Deadline) -> None:
        self._view = view
        self._pattern = pattern
        self._deadline = deadline
        self._ranges = candidate_ranges(view, pattern.required_literals(), deadline)

    def matches(self) -> Matches:
        files = []
        # A file's markup is not in the index, so all of it is read.
        with_markup = self._view.field_values(HAS_WRITTEN_FORM).get("", ())
        for path in sorted({*self._ranges, *with_markup}):
            if self._deadline.passed():
                break
            document = self._view.document(path)
            if document.markup:
                count = sum(1 for _ in self._locate(document))
            else:
                count = self._count(document.body, self._ranges[path])
            files += [FileMatches(path, count)] if count else []
        return Matches.of(files, self._locate)

    def _count(self, text: PagedText, ranges: Ranges) -> int:
        count = 0
        with text.kept_open():
            for lines in _lines(text, ranges):
                for _ in self._pattern.find_bytes(lines.text.encode("utf-8", "replace")):
                    count += 1
                    if not count % _MATCHES_BETWEEN_CLOCK_READS and self._deadline.passed():
                        return count
        return count

    def _locate(self, document: Document) -> Iterator[Spot]:
        lines_found = set()
        markup = document.markup
        for lines in _lines(document.body, self._ranges.get(document.path, ())):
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


def _lines(text: PagedText, ranges: Sequence[tuple[int, int]]) -> Iterator[Excerpt]:
    """The lines that the ranges touch, some at a time, and each once."""
    at = 0
    for start, end in ranges:
        while (start := max(start, at)) < end:
            lines = text.lines_over(start, min(end, start + _CHUNK_CHARS) - 1)
            if lines.end <= start:  # only a wrong cache names a range past the text's end
                return
            at = lines.end
            # Without its last line break, after which a pattern would see one more line.
            bare = lines.text.removesuffix("\n").removesuffix("\r")
            yield Excerpt(bare, lines.offset, lines.line)
