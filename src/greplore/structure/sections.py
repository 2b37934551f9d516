"""The parts of a file: its sections, which nest, and its blocks, which follow one another.

All offsets count characters, and every part begins at the start of a line.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from greplore.structure.headings import MAX_TITLE_CHARS, Heading
from greplore.text.lines import split_lines

SectionKind = Literal[
    "heading",
    "class",  # also a struct, an enum, an interface, a trait or a type's alias
    "extension",  # adds to a class that is defined elsewhere, as Rust's `impl` does
    "module",
    "function",
    "method",
    "declaration",  # a function's signature without a body
    "macro",
    "test",  # a block that a string names, as in `it("retries", ...)`
    "variable",  # also a constant or a property
]
BlockKind = Literal["paragraph", "heading", "code", "list", "table", "quote", "front_matter"]

SEPARATOR = " > "
_SAMPLED_ROWS = 20


class Section(NamedTuple):
    """A heading with the text under it, or a definition in code."""

    start: int  # with the comments and decorators above a definition
    end: int  # past its last line, subsections included
    offset: int  # of the line that names it
    level: int  # a heading's rank or a definition's depth, from 1
    kind: SectionKind
    name: str  # "send"
    label: str  # as an outline lists it: "def send"
    title: str  # as a passage gives it: "class Session > def send"
    owners: tuple[str, ...] = ()  # the names of the sections around it, outermost first


class Block(NamedTuple):
    """A paragraph or its like. It ends with its last line's break, before any blank line."""

    start: int
    end: int
    kind: BlockKind


class Table(NamedTuple):
    """The rows of a table, after its header row."""

    start: int
    end: int
    header: str


class Outline:
    """The sections and blocks of one file, each in the order of the text.

    `definitions` holds all that code defines. `sections` leaves out the one-line variables and
    macros among them, which would crowd an outline. Code has no `blocks`.
    """

    def __init__(
        self,
        sections: Sequence[Section],
        blocks: Sequence[Block] = (),
        tables: Sequence[Table] = (),
        definitions: Sequence[Section] = (),
    ) -> None:
        self.sections, self.blocks = sections, blocks
        self.tables, self.definitions = tables, definitions
        self._starts = [section.start for section in sections]
        self._edges = sorted({*self._starts, *(section.end for section in sections)})
        self._parents: list[int] = []
        for at, section in enumerate(sections):
            self._parents.append(self._holder(at - 1, section.start))

    def section_at(self, offset: int) -> Section | None:
        """The innermost section that holds an offset."""
        at = self._holder(bisect_right(self._starts, offset) - 1, offset)
        return self.sections[at] if at >= 0 else None

    def section_after(self, offset: int) -> Section | None:
        """The first section that starts after an offset."""
        at = bisect_right(self._starts, offset)
        return self.sections[at] if at < len(self.sections) else None

    def stretch_at(self, offset: int, length: int) -> tuple[int, int]:
        """The range around an offset in which no section starts or ends."""
        at = bisect_right(self._edges, offset)
        start = self._edges[at - 1] if at else 0
        return start, self._edges[at] if at < len(self._edges) else length

    def header_at(self, offset: int) -> str | None:
        """The header row of the table that an offset is in."""
        at = bisect_right(self.tables, offset, key=lambda table: table.start) - 1
        return self.tables[at].header if at >= 0 and offset < self.tables[at].end else None

    def _holder(self, at: int, offset: int) -> int:
        while at >= 0 and self.sections[at].end <= offset:
            at = self._parents[at]
        return at


def sections_under(headings: Iterable[Heading], length: int) -> list[Section]:
    """Each heading's section runs to the next heading of its rank or above."""
    sections: list[Section] = []
    unclosed: list[int] = []
    for offset, level, title in headings:
        while unclosed and sections[unclosed[-1]].level >= level:
            at = unclosed.pop()
            sections[at] = sections[at]._replace(end=offset)
        owners = tuple(sections[at].name for at in unclosed)
        unclosed.append(len(sections))
        sections.append(
            Section(offset, length, offset, level, "heading", title, title, title, owners)
        )
    return sections


def header_title(row: str) -> str:
    """A table's header row on one line, without its outer bars."""
    cells = row.strip().strip("|").replace("\t", " | ")
    return " ".join(cells.split())[:MAX_TITLE_CHARS]


def header_row(text: str) -> tuple[int, str] | None:
    """From the start of a table of separated values, where its header row ends, and its title.

    Titles and notes may stand above it, so it is the first row that is as full as most. A row that
    holds a number or a date is data, except that columns may be years.
    """
    import csv

    lines = split_lines(text, keep_ends=True)[:_SAMPLED_ROWS]
    separator = max("\t;,|", key=lambda mark: sum(mark in line for line in lines))
    rows = [
        [cell.strip() for cell in next(csv.reader([line.rstrip()], delimiter=separator), [])]
        for line in lines
    ]
    # A column of row names often has no name itself.
    widths = [1 + sum(map(bool, row[1:])) for row in rows]
    if not (
        usual := max((w for w in widths if w > 1), key=lambda w: (widths.count(w), w), default=0)
    ):
        return None
    at = next(at for at, width in enumerate(widths) if width >= usual)
    figures = [cell for cell in rows[at] if re.fullmatch(r"[-+$€£]?\d[\d.,:/ %TZ-]*", cell)]
    are_years = len(figures) > 1 and all(re.fullmatch(r"(?:19|20)\d\d", cell) for cell in figures)
    if figures and not are_years:
        return None
    return sum(map(len, lines[: at + 1])), header_title(lines[at])
