"""Excel: a heading for each sheet, a line for each row that holds something, tabs between cells."""

import datetime
import io
import re
from typing import Any

from greplore.errors import require
from greplore.formats.extracted import Draft, Extracted
from greplore.formats.package import Package

_PERCENT = re.compile(r"0(?:\.(0+))?%")
# One stray cell in the last column would add 16,000 tabs to its row.
_LONG_GAP = re.compile(r"\t{33,}")


def extract(data: bytes) -> Extracted:
    package = Package(data)
    for name in package.parts:
        if "/media/" not in name and "/embeddings/" not in name:
            package.admit(name)
    book = require("openpyxl", "formats").load_workbook(
        io.BytesIO(data), read_only=True, data_only=True, keep_links=False
    )
    draft = Draft()
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # Some programs declare a size of one cell, or of all.
        rows = ("\t".join(map(_shown, row)).rstrip() for row in sheet.iter_rows())
        if table := "\n".join(filter(None, rows)):
            draft.add(sheet.title, level=1, end="\n")
            draft.add(_LONG_GAP.sub("\t", table))
    return draft.finish()


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        if percent := _PERCENT.fullmatch(cell.number_format):
            return f"{value:.{len(percent[1] or '')}%}"
        # Excel shows 15 digits, which hides the noise of binary fractions.
        return f"{value:.15g}" if isinstance(value, float) else str(value)
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return " ".join(str(value).replace("_x000D_", " ").split())
