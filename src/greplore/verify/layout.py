"""What the layout of a source says: struck-out text, headings, table rows and list items."""

import re
from collections.abc import Callable, Iterator, Sequence

from greplore.backend import Document, Excerpt
from greplore.structure.reading import as_read
from greplore.structure.syntax import is_prose, syntax_of
from greplore.text.lines import line_end, line_start

Range = tuple[int, int]
# Given where two lines start, the fault of running them together, if there is one.
Parting = Callable[[int, int], str | None]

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
_BREAK = re.compile(r"[\r\n]\s*")
_ROW_TAGS = re.compile(r"(?i)</(?:tr|li)>\s*[\r\n]|[\r\n]\s*<(?:tr|li)\b")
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
    text: str, start: int, end: int, path: str, parting: Parting | None
) -> Iterator[tuple[int, str]]:
    """Each line break in a range that parts two rows or sections, with the fault of ignoring it."""
    is_marked_up = not path or syntax_of(path) in _MARKED_UP
    is_table = path.lower().endswith((".csv", ".tsv"))
    for found in _BREAK.finditer(text, start, end):
        above, below = line_start(text, found.start()), line_start(text, found.end())
        lines = text[above : found.start()], text[below : line_end(text, below)]
        if is_marked_up and any(_HEADING.match(s) or _UNDERLINE.fullmatch(s) for s in lines):
            yield found.start(), JOINS_SECTIONS
        elif fault := parting and parting(above, below):
            yield found.start(), fault
        elif is_table:
            # A line break between a cell's quotation marks is inside the cell.
            if lines[0].count('"') % 2 == 0 and lines[1].count('"') % 2 == 0:
                yield found.start(), JOINS_ROWS
        elif all(map(_ROW.match, lines)) or (is_marked_up and _ITEM.match(lines[1])):
            yield found.start(), JOINS_ROWS


def parting_in(document: Document, excerpt: Excerpt) -> Parting:
    """What a file's headings and its HTML tell of two lines of an excerpt."""

    def parting(above: int, below: int) -> str | None:
        above, below = excerpt.offset + above, excerpt.offset + below
        # In code, a section is a definition, and starts in the middle of what may be quoted.
        if document.markup or is_prose(syntax_of(document.path)):
            starts = (at for at in (above, below) if document.section_range(at)[0] == at)
            if any(heading.offset == at for at in starts for heading in document.headings()):
                return JOINS_SECTIONS
        if document.markup:
            tags = document.markup.lines(excerpt.line_at(above), excerpt.line_at(below)).text
            if _ROW_TAGS.search(tags):
                return JOINS_ROWS
        return None

    return parting


def keeps_apart(quoted: str, before: str, path: str, fault: str) -> bool:
    """Whether a quotation has a line break or a mark after the words that end a source's line."""
    reading = as_read(before, path)
    last = re.findall(r"[^\W_]+", reading.text if reading else before)[-1:]
    # A heading's underline folds to a dash, which does not show that a heading ends.
    marks = r"[^\w\s*`-]" if fault == JOINS_SECTIONS else r"[^\w\s*`]"
    return not last or bool(re.search(rf"(?i){last[0][-20:]}[ \t*_`]*(?:\n|{marks})", quoted))
