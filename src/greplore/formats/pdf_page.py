"""One PDF page as pieces of text with their places, in the order in which they are drawn.

PDFium is called directly, and a few times a line: a call for each character would take
several times as long as the parsing.
"""

import ctypes
import math
import re
from bisect import bisect_left
from dataclasses import dataclass, field
from typing import Any

from greplore.formats.pdf_annotations import Annotations, read_annotations
from greplore.formats.pdf_glyphs import REMOVED, mended

# PDFium puts U+FFFE for a hyphen at the end of a line, and no line break after it.
_LINE = re.compile(r"[^\s\ufffe](?:[^\r\n\ufffe]*[^\s\ufffe])?(?: *\ufffe)?")
# Wider than a space between words, in heights of the line.
WIDE_GAP = 0.9
# A running header or a page number is all the text that a scanner adds to a picture.
_FEW_PIECES = 6


@dataclass(slots=True)
class TextBox:
    """A line, or its part between wide gaps. `top` is less than `bottom`."""

    text: str
    left: float
    right: float
    top: float
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def is_level_with(self, other: "TextBox") -> bool:
        shared = min(self.bottom, other.bottom) - max(self.top, other.top)
        return shared > 0.4 * min(self.bottom - self.top, other.bottom - other.top)


@dataclass(slots=True)
class PdfPage:
    """A page's printed text, and apart from that its filled form fields and its notes."""

    pieces: list[TextBox] = field(default_factory=list)
    top: float = 0
    bottom: float = 0
    has_picture: bool = False
    damaged: bool = False
    fields: list[TextBox] = field(default_factory=list)
    annotations: Annotations = field(default_factory=Annotations)


def read_page(raw: Any, document: Any, form: Any, index: int, *, reads_all: bool) -> PdfPage:
    """`raw` is the module of PDFium's own functions. `reads_all` is as in `Context`."""
    handle = raw.FPDF_LoadPage(document, index)
    if not handle:
        return PdfPage(damaged=True)
    text_page = raw.FPDFText_LoadPage(handle)
    try:
        if not text_page:
            return PdfPage(damaged=True)
        reader = _Reader(raw, text_page)
        if reader.turns and (reader.turns + raw.FPDFPage_GetRotation(handle)) % 4:
            # PDFium sorts text as the page is shown, and would reverse lines that lie sideways.
            raw.FPDFPage_SetRotation(handle, -reader.turns % 4)
            raw.FPDFText_ClosePage(text_page)
            text_page = raw.FPDFText_LoadPage(handle)
            reader = _Reader(raw, text_page)
        box = raw.FS_RECTF()
        raw.FPDF_GetPageBoundingBox(handle, box)
        _, _, top, bottom = reader.upright(box.left, box.right, box.top, box.bottom)
        if reads_all:
            reader.mend()
        page = PdfPage(reader.pieces(), top, bottom)
        if reads_all:
            page.annotations = read_annotations(raw, form, handle)
            page.fields = [
                TextBox(text, *reader.upright(*at)) for text, at in page.annotations.fields
            ]
        if len(page.pieces) <= _FEW_PIECES:
            objects = (
                raw.FPDFPage_GetObject(handle, n) for n in range(raw.FPDFPage_CountObjects(handle))
            )
            page.has_picture = any(_is_picture(raw, item) for item in objects)
        return page
    finally:
        raw.FPDFText_ClosePage(text_page)
        raw.FPDF_ClosePage(handle)


def _is_picture(raw: Any, item: Any) -> bool:
    kind = raw.FPDFPageObj_GetType(item)
    if kind != raw.FPDF_PAGEOBJ_FORM:
        return bool(kind == raw.FPDF_PAGEOBJ_IMAGE)
    parts = range(raw.FPDFFormObj_CountObjects(item))
    return any(_is_picture(raw, raw.FPDFFormObj_GetObject(item, n)) for n in parts)


class _Reader:
    def __init__(self, raw: Any, text_page: Any) -> None:
        self._raw, self._page = raw, text_page
        self._box = raw.FS_RECTF()
        self._edges = [ctypes.c_double() for _ in range(4)]
        count = max(0, raw.FPDFText_CountChars(text_page))
        units = (ctypes.c_ushort * (2 * count + 1))()
        length = max(0, raw.FPDFText_GetText(text_page, 0, count, units) - 1)
        self._text = bytes(units)[: 2 * length].decode("utf-16-le", "surrogatepass")
        if len(self._text) != count:
            # PDFium left characters out or made two of one, so positions would not agree.
            codes = (raw.FPDFText_GetUnicode(text_page, n) for n in range(count))
            self._text = "".join(chr(min(code, 0x10FFFF)) for code in codes).replace(
                "\x02", "\ufffe"
            )
        angles = [raw.FPDFText_GetCharAngle(text_page, count * n // 6) for n in range(1, 6)]
        self.turns = round(sorted(angles)[2] / (math.pi / 2)) % 4 if count else 0

    def upright(
        self, left: float, right: float, top: float, bottom: float
    ) -> tuple[float, float, float, float]:
        """Turn a box so that the text runs rightwards and its lines follow downwards."""
        if not self.turns:
            return left, right, -top, -bottom
        if self.turns == 1:
            return -top, -bottom, -right, -left
        if self.turns == 2:
            return -right, -left, bottom, top
        return bottom, top, left, right

    def mend(self) -> None:
        self._text = mended(self._text, self._character, self._raw, self._page)

    def pieces(self) -> list[TextBox]:
        pieces = []
        for line in _LINE.finditer(self._text):
            start, end = line.span()
            whole = self._piece(start, end)
            for cut in self._cuts(start, end, whole) or self._number_cuts(start, whole):
                if self._text[start:cut].strip():
                    pieces.append(self._piece(start, start + len(self._text[start:cut].rstrip())))
                    start = end - len(self._text[cut:end].lstrip())
            pieces.append(whole if start == line.start() else self._piece(start, end))
        for piece in pieces:
            piece.text = piece.text.replace(REMOVED, "")
        return [piece for piece in pieces if piece.text]

    def _character(self, index: int) -> tuple[float, float, float, float]:
        box = self._box
        self._raw.FPDFText_GetLooseCharBox(self._page, index, box)
        return self.upright(box.left, box.right, box.top, box.bottom)

    def _piece(self, start: int, end: int) -> TextBox:
        first, last = self._character(start), self._character(end - 1)
        # Either end may be a footnote's small mark.
        _, _, top, bottom = first if first[3] - first[2] >= last[3] - last[2] else last
        text = self._text[start:end].replace("\ufffe", "-")
        return TextBox(text, min(first[0], last[0]), max(first[1], last[1]), top, bottom)

    def _cuts(self, start: int, end: int, line: TextBox) -> list[int]:
        """Where wide gaps part a line, which may run across several columns."""
        if " " not in line.text:
            return []
        runs = self._raw.FPDFText_CountRects(self._page, start, end - start)
        if runs < 2:
            return []
        left, top, right, bottom = self._edges
        gaps, reached = [], math.inf
        for run in range(runs):
            self._raw.FPDFText_GetRect(self._page, run, left, top, right, bottom)
            begins, ends, _, _ = self.upright(left.value, right.value, top.value, bottom.value)
            if begins - reached > WIDE_GAP * line.height:
                gaps.append((begins + reached) / 2)
            reached = max(reached, ends) if run else ends
        if not gaps:
            return []
        words = [start + space.end() for space in re.finditer(" +", line.text)]
        found = {bisect_left(words, gap, key=lambda n: self._character(n)[0]) for gap in gaps}
        return [words[n] for n in sorted(found) if n < len(words)]

    def _number_cuts(self, start: int, line: TextBox) -> list[int]:
        """A header and the page number far beside it may be drawn in one stroke."""
        if not (line.text[0].isdecimal() or line.text[-1].isdecimal()):
            return []
        first, _, rest = line.text.partition(" ")
        others, _, last = line.text.rpartition(" ")
        spaces = [(len(first), len(rest.lstrip()))] if rest and first.isdecimal() else []
        spaces += [(len(others.rstrip()), len(last))] if others and last.isdecimal() else []
        cuts = []
        for before, after in spaces:
            cut = start + len(line.text) - after
            gap = self._character(cut)[0] - self._character(start + before - 1)[1]
            cuts += [cut] if gap > WIDE_GAP * line.height else []
        return cuts
