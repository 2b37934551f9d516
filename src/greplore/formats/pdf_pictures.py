"""A PDF page, or the pictures on it, as grey bitmaps for OCR."""

import math
from collections.abc import Iterator
from typing import Any

# Tesseract reads best at about 300 dots an inch. A poster is drawn smaller.
_SCALE = 300 / 72
_MAX_PIXELS = 36_000_000
# A smaller picture is an icon or a rule.
_MIN_WIDTH, _MIN_HEIGHT = 100, 20
# A scan with more text than a stamp over it was read by OCR before.
_STAMP_CHARACTERS = 100


def whole_page(page: Any) -> bytes:
    width, height = page.get_size()
    scale = min(_SCALE, math.sqrt(_MAX_PIXELS / max(1, width * height)))
    return _as_pgm(page.render(scale=scale, grayscale=True, may_draw_forms=False))


def pictures_without_text(pdfium: Any, page: Any) -> Iterator[bytes]:
    text_page = page.get_textpage()
    for picture in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]):
        try:
            width, height = picture.get_px_size()
            if width < _MIN_WIDTH or height < _MIN_HEIGHT or width * height > _MAX_PIXELS:
                continue
            if len(text_page.get_text_bounded(*picture.get_bounds())) < _STAMP_CHARACTERS:
                yield _as_pgm(picture.get_bitmap())
        except pdfium.PdfiumError:
            yield b""  # OCR refuses it, and the page is named


def _as_pgm(bitmap: Any) -> bytes:
    """Of a coloured bitmap, green is kept, which is nearest to its brightness."""
    data, step = bytes(bitmap.buffer), bitmap.n_channels
    starts = range(step > 1, bitmap.height * bitmap.stride, bitmap.stride)
    rows = (data[start : start + bitmap.width * step : step][: bitmap.width] for start in starts)
    return b"P5\n%d %d\n255\n" % (bitmap.width, bitmap.height) + b"".join(rows)
