"""Excel 97 to 2003, and earlier: read as .xlsx is."""

import io
import struct
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from typing import Any

from greplore.errors import require
from greplore.formats.builder import TextBuilder
from greplore.formats.cells import (
    add_sheet,
    cell_texts,
    column_name,
    header_text,
    row_text,
    stored_text,
)
from greplore.formats.context import Context
from greplore.formats.extracted import EMBEDDED_OBJECTS, ENCRYPTED, Extracted, Refusal
from greplore.formats.ole import OLE_SIGNATURE, open_container, read_stream

# The records with text that the library passes over ([MS-XLS]).
_HEADER, _FOOTER, _TEXT_BOX, _CONTINUE, _CHART_TEXT = 0x14, 0x15, 0x1B6, 0x3C, 0x100D


def extract(data: bytes, context: Context) -> Extracted:
    xlrd = require("xlrd", "formats")
    builder = TextBuilder()
    if data.startswith(OLE_SIGNATURE):
        container = open_container(data)
        data = read_stream(container, "Workbook") or read_stream(container, "Book")
        if any(entry.name.startswith("MBD") for entry in container.root.kids):
            builder.omit(EMBEDDED_OBJECTS)
    if not data:
        raise Refusal("damaged: not an Excel workbook")
    try:
        book = xlrd.open_workbook(
            file_contents=data,
            formatting_info=True,
            ragged_rows=True,
            logfile=io.StringIO(),
            encoding_override=context.options.encoding_for(context.path),
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise Refusal(ENCRYPTED) from error
        raise
    seen = set()
    for sheet in book.sheets():
        rows = (row_text(_texts(xlrd, book, cell) for cell in row) for row in sheet.get_rows())
        notes = {place: stored_text(note.text) for place, note in sheet.cell_note_map.items()}
        comments = [
            f"[Comment on {column_name(x)}{y + 1}] {text}" for (y, x), text in notes.items()
        ]
        add_sheet(builder, sheet.name, rows, comments)
        seen |= set(notes.values())
    if book.biff_version >= 80:
        texts = dict.fromkeys(map(stored_text, _outside_cells(data)))
        builder.add_section(
            "Text boxes, charts and page headers", (t for t in texts if t not in seen)
        )
    return builder.finish()


def _texts(xlrd: Any, book: Any, cell: Any) -> tuple[str, str]:
    value, code = cell.value, None
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        value = bool(value)
    elif cell.ctype == xlrd.XL_CELL_ERROR:
        value = xlrd.error_text_from_code.get(value, "#N/A")
    elif cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
        with suppress(LookupError):
            code = book.format_map[book.xf_list[cell.xf_index].format_key].format_str
    if cell.ctype == xlrd.XL_CELL_DATE:
        try:
            moment = xlrd.xldate_as_datetime(value, book.datemode)
            is_duration = any(unit in (code or "").lower() for unit in ("[h", "[m]", "[mm", "[s"))
            value = timedelta(value) if is_duration else moment.time() if 0 <= value < 1 else moment
        except (OverflowError, ValueError):
            code = None
    return cell_texts(value, code)


def _outside_cells(stream: bytes) -> Iterator[str]:
    at, wanted, box = 0, 0, ""
    while at + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, at)
        record, at = stream[at + 4 : at + 4 + size], at + 4 + size
        if kind == _CONTINUE and len(box) < wanted:
            box += _string(record)
            if len(box.encode("utf-16-le")) >= 2 * wanted:
                yield box
                wanted = 0
        elif kind == _TEXT_BOX:
            wanted, box = int.from_bytes(record[10:12], "little"), ""
        elif kind == _CHART_TEXT:
            yield _string(record[3:])
        elif kind in (_HEADER, _FOOTER):
            yield header_text(_string(record[2:]))


def _string(data: bytes) -> str:
    """The first byte says whether a character takes one byte or two."""
    return data[1:].decode("utf-16-le" if data[:1] == b"\x01" else "latin-1", "replace")
