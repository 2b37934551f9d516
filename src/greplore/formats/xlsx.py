"""Excel: a heading for each sheet and a line for each row, then its comments, boxes and charts."""

import html
import io
import re
from collections.abc import Iterator
from typing import Any

from greplore.errors import require
from greplore.formats.builder import TextBuilder
from greplore.formats.cells import add_sheet, cell_texts, header_text, row_text, stored_text
from greplore.formats.context import Context
from greplore.formats.drawings import add_embedded, drawing_texts
from greplore.formats.extracted import Extracted, brief
from greplore.formats.package import Package, attribute

_PERCENT = re.compile(r"0(?:\.(0+))?%")
# A formula that no spreadsheet program has calculated. One that gave an empty string has t="str".
_UNCALCULATED = re.compile(
    rb'<c (?![^<>]*t="str")[^<>]*><f[^<>]*>[^<>]*</f>(?:<v ?/>|<v></v>)?</c>'
)
_PAGE_HEADER = re.compile(rb"<(?:odd|even|first)(?:Header|Footer)\b[^<>]*>([^<>]+)<")


def extract(data: bytes, context: Context) -> Extracted:
    package = Package(data, context.budget)
    for name in package.parts:
        if "/media/" not in name and "/embeddings/" not in name:
            package.admit(name)
    book = require("openpyxl", "formats").load_workbook(
        io.BytesIO(data), read_only=True, data_only=True, keep_links=False
    )
    builder = TextBuilder()
    if not context.reads_all:
        for sheet in book.worksheets:
            rows = ("\t".join(map(_first_version, row)).rstrip() for row in _rows(sheet))
            add_sheet(builder, sheet.title, rows, ())
        return package.finish(builder)
    main = package.main_part("xl/workbook.xml")
    parts = {link: part for link, _, part in package.relations(main)}
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    for listed in package.xml(main).iterfind("sheets/sheet"):
        title, part = listed.get("name", ""), parts.get(attribute(listed, "id") or "", "")
        rows = (row_text(map(_texts, row)) for row in _rows(sheets.get(title)))
        if not part:  # a module of macros
            continue
        if part not in package:
            builder.omit(f"sheet {brief(title)}: damaged")
            continue
        markup = package.read(part)
        headers = (
            html.unescape(text.decode(errors="replace")) for text in _PAGE_HEADER.findall(markup)
        )
        notes = [*_comments(package, part), *drawing_texts(package, part, with_data=False)]
        add_sheet(builder, title, rows, [*notes, *dict.fromkeys(map(header_text, headers))])
        if b"</f>" in markup and _UNCALCULATED.search(markup):
            builder.omit(f"sheet {brief(title)}: formulas with no saved value; save it in Excel")
        add_embedded(builder, package, part, context)
    return package.finish(builder)


def _rows(sheet: Any) -> Iterator[Any]:
    if sheet is not None:  # A sheet that is one chart has no cells.
        sheet.reset_dimensions()  # Some programs declare a size of one cell, or of all.
        yield from sheet.iter_rows()


def _texts(cell: Any) -> tuple[str, str]:
    value = cell.value
    return cell_texts(
        value, None if value is None or isinstance(value, str) else cell.number_format
    )


def _first_version(cell: Any) -> str:
    """Version 1 of the text applied no number format but the percentage."""
    if type(cell.value) in (int, float) and (percent := _PERCENT.fullmatch(cell.number_format)):
        return f"{cell.value:.{len(percent[1] or '')}%}"
    return stored_text(cell.value)


def _comments(package: Package, sheet: str) -> Iterator[str]:
    """A threaded comment is also stored as a plain one, inside a notice for older programs."""
    found: dict[str, dict[str, list[str]]] = {"comments": {}, "threadedComment": {}}
    for _, kind, part in package.relations(sheet):
        if kind in found and part in package:
            for comment in package.side_xml(part).iter(kind.removesuffix("s")):
                runs = (comment.findall(path) for path in ("text", "text/t", "text/r/t"))
                text = "".join(run.text or "" for each in runs for run in each)
                found[kind].setdefault(comment.get("ref", ""), []).append(stored_text(text))
    for cell, texts in (found["comments"] | found["threadedComment"]).items():
        yield from (f"[Comment on {cell}] {text}" for text in texts if text)
