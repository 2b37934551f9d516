"""Put a page's pieces in reading order, and join them into paragraphs.

Nearly all programs draw text in the order in which it is read, and know that order better than
geometry can tell. So it is changed only where columns of prose were plainly drawn otherwise.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median

from greplore.formats.pdf_page import TextBox

# A line of prose is at least this many times as wide as it is high; a table's cell seldom is.
_PROSE_WIDTH = 6
_MAX_COLUMNS = 6
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_NOTE_MARK = re.compile(r"[\d*∗†‡§¹²³⁰-⁹]")
_SENTENCE_ENDS = (".", "!", "?", "。", "！", "？")


def in_reading_order(pieces: list[TextBox], depth: int = 0) -> list[TextBox]:
    if depth >= _MAX_COLUMNS:
        return pieces
    for gutter in _gutters(pieces):
        for band in _bands(pieces, gutter):
            inside = set(map(id, band))
            drawn = [piece for piece in pieces if id(piece) in inside]
            if columns := _untangled(drawn, gutter):
                at = next(n for n, piece in enumerate(pieces) if id(piece) in inside)
                rest = [piece for piece in pieces[at:] if id(piece) not in inside]
                ordered = [p for column in columns for p in in_reading_order(column, depth + 1)]
                pieces = pieces[:at] + ordered + rest
    return pieces


def _gutters(pieces: list[TextBox]) -> list[float]:
    """Places just left of where several lines of prose begin, with other prose further left."""
    prose = [p for p in pieces if p.right - p.left > _PROSE_WIDTH * (p.bottom - p.top)]
    if len(prose) < 4:
        return []
    first_end = min(piece.right for piece in prose)
    starts = Counter(round(piece.left) for piece in prose if piece.left > first_end)
    return sorted(left - 2 for left, count in starts.most_common(_MAX_COLUMNS) if count > 1)


def _bands(pieces: list[TextBox], gutter: float) -> Iterator[list[TextBox]]:
    """The stretches of the page between titles and other lines that cross the gutter."""
    downwards = sorted(pieces, key=lambda piece: piece.top)
    for crosses, band in groupby(downwards, lambda piece: piece.left < gutter < piece.right):
        if not crosses:
            yield list(band)


def _untangled(band: list[TextBox], gutter: float) -> list[list[TextBox]] | None:
    """The two sides in reading order, if they are prose and were not drawn in that order."""
    sides = [[p for p in band if p.left < gutter], [p for p in band if p.left >= gutter]]
    shorter = min(map(len, sides))
    if shorter < 2:
        return None
    if sum(bool(_RIGHT_TO_LEFT.search(piece.text)) for piece in band) > len(band) / 2:
        sides.reverse()
    switches = sum((a.left < gutter) != (b.left < gutter) for a, b in pairwise(band))
    # A table with wrapped cells also switches sides, but less often than at every line.
    row_by_row = switches > 1 and switches >= min(len(list(rows(side))) for side in sides)
    backwards = (
        switches == 1 and band[0] is sides[1][0] and any(map(band[0].is_level_with, sides[0]))
    )
    return sides if (row_by_row or backwards) and all(map(_is_prose, sides)) else None


def _is_prose(side: list[TextBox]) -> bool:
    """Whether most lines are about as long as each other, and run on from the one before."""
    widths = sorted(piece.right - piece.left for piece in side)
    least = max(0.6 * widths[len(widths) * 3 // 4], _PROSE_WIDTH * median(p.height for p in side))
    full = sum(width >= least for width in widths)
    fresh = sum(piece.text[0].isupper() or piece.text[0].isdigit() for piece in side)
    return full >= 0.6 * len(side) and (fresh <= 0.7 * len(side) or full == len(side) > 5)


def with_fields(pieces: list[TextBox], fields: list[TextBox]) -> list[TextBox]:
    """Put each value of a form after its label: the text to its left, or else that above it."""
    pieces = list(pieces)
    for value in sorted(fields, key=lambda box: (round(box.top), box.left)):
        row = [at for at, piece in enumerate(pieces) if piece.is_level_with(value)]
        if left := [at for at in row if pieces[at].left < value.left]:
            place = max(left, key=lambda at: pieces[at].left) + 1
            beside = pieces[place - 1]
        elif row:  # A check box stands before its label.
            place = min(row, key=lambda at: pieces[at].left)
            beside = pieces[place]
        else:
            above = [at for at, piece in enumerate(pieces) if piece.top < value.top]
            over = [
                at
                for at in above
                if pieces[at].left < value.right and value.left < pieces[at].right
            ]
            place = max(over or above, key=lambda at: pieces[at].top, default=-1) + 1
            beside = value
        # The box is far larger than its text, and would seem to touch its neighbours.
        left_edge = max(value.left, beside.right + beside.height) if left else value.left
        pieces.insert(place, TextBox(value.text, left_edge, left_edge, beside.top, beside.bottom))
    return pieces


def rows(pieces: list[TextBox]) -> Iterator[list[TextBox]]:
    """Gather the pieces that follow each other on one printed line."""
    row: list[TextBox] = []
    for piece in pieces:
        if row and not (piece.left > row[-1].left and piece.is_level_with(row[-1])):
            yield row
            row = []
        row.append(piece)
    if row:
        yield row


def joined(row: list[TextBox]) -> TextBox:
    if len(row) == 1:
        return row[0]
    text = row[0].text
    for before, piece in pairwise(row):
        touches = piece.left - before.right < 0.12 * max(piece.height, before.height)
        # A raised digit is a footnote's mark or an exponent, and no part of the number before it.
        touches &= not (text[-1].isdigit() and piece.text[0].isdigit())
        text += piece.text if touches else " " + piece.text
    main = max(row, key=lambda piece: len(piece.text))
    return TextBox(text, row[0].left, row[-1].right, main.top, main.bottom)


def paragraphs(pieces: list[TextBox]) -> list[str]:
    lines = list(map(joined, rows(pieces)))
    if not lines:
        return []
    steps = [b.bottom - a.bottom for a, b in pairwise(lines) if b.bottom > a.bottom]
    pitch = sorted(steps)[(len(steps) - 1) // 2] if steps else 0
    blocks = [[lines[0]]]
    for before, line in pairwise(lines):
        apart = line.bottom - before.bottom > 1.35 * pitch
        indented = 0.7 < (line.left - before.left) / (line.height or 1) < 4
        smaller_above = line.top < before.top and before.height < 0.9 * line.height
        if smaller_above or (
            not before.text.endswith("-")
            and (apart or (indented and before.text.endswith(_SENTENCE_ENDS)))
        ):
            blocks.append([])
        blocks[-1].append(line)
    return ["\n".join(line.text for line in block) for block in _around_footnotes(blocks, lines)]


def _around_footnotes(blocks: list[list[TextBox]], lines: list[TextBox]) -> list[list[TextBox]]:
    """Move footnotes up, before a paragraph that goes on in the next column or on the next page."""
    height = median(line.height for line in lines)
    placed: list[list[TextBox]] = []
    moved = False
    for block in blocks:
        small = median(line.height for line in block) < 0.92 * height
        is_note = small and _NOTE_MARK.match(block[0].text) and len(block[0].text) > 12
        if is_note and placed and _runs_on(placed[-1]):
            placed.insert(-1, block)
            moved = True
        elif moved and block[0].top < placed[-1][-1].top:
            placed[-1] = placed[-1] + block
            moved = False
        else:
            placed.append(block)
            moved = False
    return placed


def _runs_on(block: list[TextBox]) -> bool:
    last = block[-1]
    is_full = last.right >= max(line.right for line in block) - 3 * last.height
    return len(block) > 1 and is_full and (last.text[-1].isalpha() or last.text[-1] in ",;-，、")
