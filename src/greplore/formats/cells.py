"""A spreadsheet's row as one line: the cells as shown, then the values behind those that differ."""

import datetime
import re
from collections.abc import Iterable

from greplore.formats.builder import TextBuilder
from greplore.formats.number_format import format_moment, format_number, general

# Excel shows these in the reader's own order of day and month, which the file does not record.
_LOCAL_DATES = ("mm-dd-yy", "m/d/yy", "m/d/yy h:mm", "General")
# One stray cell in the last column would add 16,000 tabs to its row.
_LONG_GAP = re.compile(r"\t{33,}")


def stored_text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return general(value)
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return " ".join(str(value).replace("_x000D_", " ").split())


def cell_texts(value: object, code: str | None) -> tuple[str, str]:
    """A value as its number format shows it, and as it is stored."""
    stored = stored_text(value)
    if isinstance(value, bool) or not code or code in _LOCAL_DATES:
        return stored, stored
    if isinstance(value, int | float):
        return format_number(value, code), stored
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return format_moment(value, code), stored
    return stored, stored


def row_text(cells: Iterable[tuple[str, str]]) -> str:
    """The stored values come last, so that the row can be quoted as it is shown."""
    shown, behind = [], []
    for text, stored in cells:
        shown.append(text or stored)
        if text and stored not in (text, "", text.strip("$€£¥ ")):
            behind.append(stored)
    return "\t".join(shown).rstrip() + (f"\t[stored: {'; '.join(behind)}]" if behind else "")


def add_sheet(builder: TextBuilder, title: str, rows: Iterable[str], notes: Iterable[str]) -> None:
    """`notes` is the text outside the cells, such as comments and the titles of charts."""
    table = _LONG_GAP.sub("\t", "\n".join(filter(None, rows)))
    if paragraphs := [text for text in (table, *notes) if text.strip()]:
        builder.add(title, level=1, end="\n")
        for text in paragraphs:
            builder.add(text)


def column_name(index: int) -> str:
    """A for 0, and AA for 26."""
    return (column_name(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def header_text(codes: str) -> str:
    """A sheet's printed header or footer, without its codes for fonts, places and page numbers."""
    pattern = r'&(?:(&)|"[^"]*"|\d+|K[\dA-Fa-f+-]{6}|([LCR])|[A-Za-z])'
    return " ".join(re.sub(pattern, lambda code: code[1] or " " * bool(code[2]), codes).split())
