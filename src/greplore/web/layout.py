"""How to set a part of a file on a page: what is code, and where pages and sections begin."""

from bisect import bisect_right
from dataclasses import dataclass
from typing import Literal

from greplore.backend import Document
from greplore.structure.syntax import is_prose, syntax_of

_MAX_SECTIONS = 500


@dataclass(frozen=True, slots=True)
class TextLayout:
    """Offsets count from the start of the part.

    Attributes:
        kind: `html` is the text of a web page, which has a blank line for each line of tags.
        code: The ranges of a prose file's code blocks, tables and front matter.
        pages: The offset and number of each page, from the one that the part begins on. That
            one may have begun earlier, at an offset below 0.
        sections: The offset and title of each section, from the one that it begins in.
    """

    kind: Literal["prose", "code", "html"]
    code: list[tuple[int, int]]
    pages: list[tuple[int, int]]
    sections: list[tuple[int, str | None]]


def layout_of(document: Document, start: int, length: int, *, sections: bool = True) -> TextLayout:
    end, syntax = start + length, syntax_of(document.path)
    is_code = syntax == "xml" or not is_prose(syntax)
    outline = None if is_code else document.outline
    code = [
        (max(block.start - start, 0), min(block.end, end) - start)
        for block in (outline.blocks if outline else ())
        if block.kind in ("code", "table", "front_matter")
        and start < block.end
        and block.start < end
    ]
    return TextLayout(
        "code" if is_code else "html" if document.markup else "prose",
        code,
        _pages(document, start, end),
        _sections(document, start, end) if sections else [],
    )


def _pages(document: Document, start: int, end: int) -> list[tuple[int, int]]:
    """A page with no text begins where the next does, and is left out."""
    if not (starts := document.page_starts):
        return []
    first = bisect_right(starts, start)
    later = {at - start: page for page, at in enumerate(starts[first:], first + 1) if at < end}
    return [(starts[max(first - 1, 0)] - start, max(first, 1)), *later.items()]


def _sections(document: Document, start: int, end: int) -> list[tuple[int, str | None]]:
    found: list[tuple[int, str | None]] = []
    at = start
    while at < end and len(found) < _MAX_SECTIONS:
        found.append((at - start, document.section_at(at)))
        at = max(document.section_range(at)[1], at + 1)
    return [*found, (at - start, None)] if at < end else found
