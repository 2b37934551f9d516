"""Open a citation: a range of a file's lines, as search and verify count them."""

from collections.abc import Sequence
from dataclasses import dataclass

from greplore.backend.document import Document
from greplore.errors import InputError
from greplore.structure.sections import SEPARATOR, Section

_MAX_NAME_CHARS = 1_000
_MAX_LISTED = 8
_MAX_BLANK_CHARS = 1_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Lines:
    """Some lines of a file. They run from `page` to `end_page`, and begin in `section`.

    `ocr` says that OCR read any of them.
    """

    path: str
    start_line: int
    end_line: int
    total_lines: int
    page: int | None
    section: str | None
    text: str
    url: str | None = None
    ocr: bool = False
    end_page: int | None = None


def read_lines(
    document: Document, start: int, end: int | None, *, markup: bool, section: str | None = None
) -> Lines:
    """A range that runs past the last line stops there."""
    body = document.body
    if start < 1 or (end is not None and end < start):
        raise InputError("Lines count from 1, and a range runs forwards, as in 12-14.")
    if section:
        start, end = section_lines(document, section, start)
    if start > max(body.line_count, 1):
        raise InputError(f'"{document.path}" ends at line {body.line_count}, before line {start}.')
    end = min(end or body.line_count, body.line_count)
    offset, end_offset = body.line_offset(start), body.line_offset(end + 1)
    return Lines(
        path=document.path,
        start_line=start,
        end_line=end,
        total_lines=body.line_count,
        page=document.page_at(offset),
        section=document.section_at(offset),
        text=(document.markup if markup and document.markup else body).lines(start, end).text,
        ocr=document.is_ocr(offset, end_offset),
        end_page=document.last_page(offset, end_offset),
    )


def section_lines(document: Document, name: str, line: int = 1) -> tuple[int, int]:
    """The first and last lines of a whole section or definition.

    Of several with that name, a `line` past the first picks the one that holds or follows it.
    """
    from greplore.structure.lookup import sections_named

    outline, body = document.outline, document.body
    sections = (outline and outline.definitions) or document.sections()
    found = sections_named(sections, name[:_MAX_NAME_CHARS])
    if not found:
        raise InputError(_no_section(document.path, name, sections))
    if line > 1:
        offset = body.line_offset(min(line, body.line_count))
        holding = [each for each in found if each.start <= offset < each.end]
        found = holding[-1:] or [each for each in found if each.start > offset][:1] or found[-1:]
    with body.kept_open():
        if len(found) > 1:
            listed = ", ".join(
                f'"{SEPARATOR.join((*each.owners[-1:], each.name))}" '
                f"(line {body.read(each.offset, each.offset).line})"
                for each in found[:_MAX_LISTED]
            )
            raise InputError(
                f'{len(found)} sections of "{document.path}" fit "{name[:_MAX_NAME_CHARS]}": '
                f"{listed}. Give a fuller name, or also the line to start at."
            )
        start, end = found[0].start, found[0].end
        tail = body.read(max(start, end - _MAX_BLANK_CHARS), end)
        last = tail.line_at(tail.offset + max(len(tail.text.rstrip()) - 1, 0))
        return body.read(start, start).line, last


def _no_section(path: str, name: str, sections: Sequence[Section]) -> str:
    from difflib import get_close_matches

    if not sections:
        return f'"{path}" has no headings or definitions. Read it by its lines.'
    name = name[:_MAX_NAME_CHARS]
    near = get_close_matches(name, {each.name for each in sections}, 1)
    step = f'Did you mean "{near[0]}"?' if near else "Its outline lists those it has."
    return f'"{path}" has no section "{name}". {step}'
