"""Find running headers, footers and page numbers, which would part a sentence between pages."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from greplore.formats.pdf_layout import joined
from greplore.formats.pdf_page import PdfPage, TextBox

# The share of a page's height, at each end, in which a running line may stand.
_MARGIN = 0.2
_MAX_ROWS = 3
_LONGEST_LINE = 250
# Left and right pages often have different headers.
_NEIGHBOURS = (-2, -1, 1, 2)
# Front matter shifts printed numbers a little. Further off, one inside a line is data.
_MAX_SHIFT = 50
_NUMBER = re.compile(r"(?<![\w.,/-])\d{1,5}(?![.,]?\w)|(?<=第)\d{1,5}|(?<=^-)\d{1,5}(?=-$)")
# What tells a page number from the number in a title such as "Lesson 3".
_LABEL = re.compile(r"(?:\b(?:page|p\.|seite|página|pagina)|第|[|·•–—]| -) ?$", re.IGNORECASE)
_SEPARATOR = re.compile(r" ?[|·•]")
_ROMAN = re.compile(r"(?=.)l?x{0,3}(?:ix|iv|v?i{0,3})")
_ONLY_NUMBER = re.compile(r"\W*(?:page|p\.|第)?\W*#\W*(?:(?:of|/)?\s*\d+\W*|页|頁)?", re.IGNORECASE)


class _Row(NamedTuple):
    """`marks` are what it would share with a running line on a page nearby."""

    pieces: list[TextBox]
    line: TextBox
    marks: dict[tuple[str, int], str]
    set_apart: bool


def lift_margins(pages: list[PdfPage]) -> dict[str, list[int]]:
    """Take the running lines out of the pages. Returns their words, with the pages of each."""
    lifted: dict[str, list[int]] = {}
    if len(pages) < 2:
        return lifted
    heights = Counter[int]()
    for page in pages[:50]:
        for piece in page.pieces:
            heights[round(piece.height)] += len(piece.text)
    body_height = max(heights, key=heights.__getitem__, default=0)
    edges = [
        [list(_edge(page, index, top, body_height)) for top in (True, False)]
        for index, page in enumerate(pages)
    ]
    for index, page in enumerate(pages):
        near = [index + step for step in _NEIGHBOURS if 0 <= index + step < len(pages)]
        for side, edge in enumerate(edges[index]):
            others = [row for other in near for row in edges[other][side]]
            found: list[tuple[_Row, str]] = []
            for row in edge:
                words = _running_words(row, others)
                # A slide's title may repeat too, but in larger type.
                if words is None or (words and row.line.height > 1.3 * body_height):
                    break
                found.append((row, words))
            while found and found[-1][1] and not _is_set_apart(found[-1][0], others):
                found.pop()
            gone = {id(piece) for row, _ in found for piece in row.pieces}
            kept = [piece for piece in page.pieces if id(piece) not in gone]
            if kept or page.has_picture or not any(words for _, words in found):
                page.pieces = kept
                for _, words in found:
                    if words:
                        lifted.setdefault(words, []).append(index)
    return lifted


def _is_set_apart(row: _Row, others: list[_Row]) -> bool:
    """On a full page the body may come close, so a page nearby can vouch for the line."""
    twins = (other for other in others if other.marks.keys() & row.marks.keys())
    return row.set_apart or any(twin.set_apart for twin in twins)


def _running_words(row: _Row, others: list[_Row]) -> str | None:
    """A running line's words without its page number, or None for a line of the body."""
    for mark, words in row.marks.items():
        if mark == ("", 0) and not words and row.set_apart:
            return words
        for other in others:
            if mark in other.marks and (not words or row.line.is_level_with(other.line)):
                return words
    return None


def _edge(page: PdfPage, index: int, top: bool, type_size: float) -> Iterator[_Row]:
    """The outermost rows at one end of a page, from the outside in."""
    inwards = sorted(page.pieces, key=lambda piece: piece.top if top else -piece.bottom)
    for depth in range(_MAX_ROWS):
        if not inwards:
            return
        count = next(
            (n for n, p in enumerate(inwards) if n and not p.is_level_with(inwards[0])),
            len(inwards),
        )
        pieces, inwards = sorted(inwards[:count], key=lambda piece: piece.left), inwards[count:]
        line = joined(pieces)
        distance = line.bottom - page.top if top else page.bottom - line.top
        gap = line.height
        if inwards:
            gap = inwards[0].top - line.bottom if top else line.top - inwards[0].bottom
        marks = _marks(
            pieces, line.text, index, may_be_title=top and line.height > 0.95 * type_size
        )
        if distance <= _MARGIN * (page.bottom - page.top):
            yield _Row(pieces, line, marks, gap > 0.7 * line.height)
        else:
            if not depth and marks.get(("", 0)) == "":
                yield _Row(pieces, line, {("", 0): ""}, False)
            return


def _marks(
    pieces: list[TextBox], text: str, index: int, *, may_be_title: bool
) -> dict[tuple[str, int], str]:
    """A page number shows as the same distance from the page's place in the file."""
    text = " ".join(text.split())
    marks: dict[tuple[str, int], str] = {}
    if len(text) > _LONGEST_LINE:
        return marks
    if _ROMAN.fullmatch(text):
        marks["roman", 0] = ""
    for number in _NUMBER.finditer(text):
        shift = int(number[0]) - index - 1
        before, after = text[: number.start()], text[number.end() :]
        words = " ".join((before + after).split())
        if _ONLY_NUMBER.fullmatch(f"{before}#{after}"):
            marks["", shift] = ""
        elif _ONLY_NUMBER.fullmatch(pieces[-1].text.replace(number[0], "#", 1)):
            marks["", shift] = text.removesuffix(pieces[-1].text).strip()
        elif number[0] == pieces[0].text:
            marks["", shift] = words
        elif before and not (_ONLY_NUMBER.fullmatch(f"#{after}") or _SEPARATOR.match(after)):
            continue  # In the middle of a sentence.
        elif (
            _LABEL.search(before)
            or _SEPARATOR.match(after)
            or (abs(shift) <= _MAX_SHIFT and not may_be_title)
        ):
            marks[f"{before}#{after}", shift] = words
    marks[text, -1] = text
    return marks
