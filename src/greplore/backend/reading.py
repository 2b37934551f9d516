"""Open a citation: a range of a file's lines, as search and verify count them."""

from dataclasses import dataclass

from greplore.backend import Document
from greplore.errors import InputError


@dataclass(frozen=True, slots=True, kw_only=True)
class Lines:
    """`page` and `section` are those of the first line."""

    path: str
    start_line: int
    end_line: int
    total_lines: int
    page: int | None
    section: str | None
    text: str
    url: str | None = None


def read_lines(document: Document, start: int, end: int | None, *, markup: bool) -> Lines:
    """A range that runs past the last line stops there."""
    body = document.body
    if start < 1 or (end is not None and end < start):
        raise InputError("Lines count from 1, and a range runs forwards, as in 12-14.")
    if start > max(body.line_count, 1):
        raise InputError(f'"{document.path}" ends at line {body.line_count}, before line {start}.')
    end = min(end or body.line_count, body.line_count)
    offset = body.line_offset(start)
    return Lines(
        path=document.path,
        start_line=start,
        end_line=end,
        total_lines=body.line_count,
        page=document.page_at(offset),
        section=document.section_at(offset),
        text=(document.markup if markup and document.markup else body).lines(start, end).text,
    )
