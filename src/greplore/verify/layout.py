"""What the layout of a source says: struck-out text, headings, table rows and list items."""

import re
from collections.abc import Callable, Iterator, Sequence

from greplore.structure.syntax import syntax_of
from greplore.text.lines import LINE_END, line_end, line_start

Range = tuple[int, int]

STRUCK_OUT = "The source has struck these words out."
JOINS_ROWS = "It makes one sentence out of two table rows or list items."
JOINS_SECTIONS = "It makes one sentence out of two sections, or of a heading and its text."

# How far from a quotation the mark that strikes it out may be.
LAYOUT_CHARS = 3000
_STRUCK = re.compile(
    r"""(?xs) (?<![~\\]) ~~ (?![~\s]) (?: (?!\n[ \t\r]*\n) . )+? (?<![\s~]) ~~ (?!~)
    | < (del|s|strike) (?:\s[^<>]*)? > .*? </\1>
    | \\(?:sout|st)\{ [^{}]* \} | \[\.?line-through\]\# [^\#]* \#""",
    re.IGNORECASE,
)
_HEADING = re.compile(r" {0,3}#{1,6}[ \t]")
_UNDERLINE = re.compile(r"\s*([-=~^])\1{2,}\s*")
_ROW = re.compile(r"\s*\|.*\||.*\S(?:\t| \| ).*\S")
_ITEM = re.compile(r"\s*[-*+•][ \t]")
_MARKED_UP = ("markdown", "mdx", "rst", "asciidoc")


def struck_range(text: str, pieces: Sequence[Range]) -> Range | None:
    """Struck-out text that the pieces reach into, unless they hold it with its marks."""
    for found in _STRUCK.finditer(text):
        low, high = found.span()
        for start, end in pieces:
            if start < high and low < end and not (start <= low and high - 1 <= end):
                return low, high
    return None


def boundaries(
    text: str, start: int, end: int, path: str, is_heading: Callable[[int], bool]
) -> Iterator[tuple[int, str]]:
    """Each line break in a range that parts two rows or sections, with the fault of ignoring it.

    `is_heading` tells whether a line that starts at an offset is one of the file's headings.
    """
    syntax = syntax_of(path) if path else "markdown"
    is_table = path.lower().endswith((".csv", ".tsv"))
    done = start
    for found in LINE_END.finditer(text, start, end):
        if found.start() < done:
            continue
        above = line_start(text, found.start())
        done = (
            found.start() + len(text[found.start() : end]) - len(text[found.start() : end].lstrip())
        )
        below = line_start(text, done)
        lines = text[above : found.start()], text[below : line_end(text, below)]
        is_marked = syntax in _MARKED_UP and (
            any(_HEADING.match(line) or _UNDERLINE.fullmatch(line) for line in lines)
        )
        if is_marked or is_heading(above) or is_heading(below):
            yield found.start(), JOINS_SECTIONS
        elif is_table:
            # A line break between a cell's quotation marks is inside the cell.
            if lines[0].count('"') % 2 == 0 and lines[1].count('"') % 2 == 0:
                yield found.start(), JOINS_ROWS
        elif all(map(_ROW.match, lines)) or (syntax in _MARKED_UP and _ITEM.match(lines[1])):
            yield found.start(), JOINS_ROWS
