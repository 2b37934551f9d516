"""The tool that reads lines, a reply's worth at a time, however long a line is."""

from typing import Annotated

from greplore.backend import Document, PagedText
from greplore.backend.reading import section_lines
from greplore.corpus import Corpus
from greplore.errors import InputError
from greplore.search.result import name_pages
from greplore.text.lines import split_lines
from greplore.tools.paths import open_file, passage_at
from greplore.tools.render import GENERATED
from greplore.tools.reply import (
    Call,
    ReplyBuilder,
    ToolReply,
    counted,
    head_of,
    one_line,
    shortened,
    size,
)


def read_file_lines(
    corpus: Corpus,
    call: Call,
    path: str,
    startLine: int = 0,
    endLine: int = 0,
    offset: Annotated[int, "-N: the last N lines"] = 0,
    includeLineNumbers: bool = True,
    startColumn: int = 0,
    section: Annotated[str, "A heading or definition to read whole"] = "",
) -> ToolReply:
    """Read lines of a file, from 1, inclusive."""
    if startLine < 0 or startColumn < 0 or endLine < -1:
        raise InputError("Lines and columns count from 1. For the last N lines, set offset to -N.")

    def run(document: Document) -> ToolReply:
        total = document.body.line_count
        if not total:
            return ToolReply(f"{one_line(document.path)} is empty. Try another file.")
        if section:
            first, last = section_lines(document, section, startLine)
        elif offset < 0:
            first, last = max(1, total + offset + 1), total
        else:
            first, last = max(startLine, 1) + offset, endLine if endLine > 0 else total
        if first > total:
            raise InputError(
                f'"{document.path}" ends at line {total}. Give a startLine up to that, '
                "or a negative offset for its last lines."
            )
        if last < first:
            raise InputError(f"endLine {last} comes before the first line, {first}. Raise it.")
        lines = first, min(last, total)
        return _read(document, call, lines, max(startColumn, 1), includeLineNumbers)

    return corpus._with_view(lambda view: run(open_file(view, path)))


def _read(
    document: Document, call: Call, lines: tuple[int, int], column: int, is_numbered: bool
) -> ToolReply:
    body, (first, last) = document.body, lines
    start, end = body.line_offset(first) + column - 1, body.line_offset(last + 1)
    if column > 1 and start >= (line_end := _line_end(body, first)):
        width = line_end - body.line_offset(first)
        raise InputError(f"Line {first} has {width} characters. Give a lower startColumn.")
    page = ReplyBuilder(call)
    extent = [f"of {counted(body.line_count, 'line')}"]
    extent += [f"from column {column}"] * (column > 1)
    about = ["(from OCR)"] * document.is_ocr(start, end)
    about += [GENERATED] * (document.role == "companion")
    about += filter(None, [document.section_at(start)])

    def heading(through: int) -> str:
        citation = passage_at(document, "", start, (first, through)).citation
        last_page = document.last_page(start, body.line_offset(through + 1))
        pages = name_pages(document.page_at(start), last_page)
        details = " · ".join(filter(None, [*extent, pages, *about]))
        return shortened(one_line(f"{citation} {details}"), call.max_bytes // 4)

    room = whole_room = page.room - size(heading(last)) - 2
    # A CRLF is shown as one byte, so this much always overflows the room unless it is all.
    text = body.read(start, min(end, start + 2 * room + 2)).text
    rows: list[str] = []
    taken = shown_end = next_column = 0
    for number, whole in enumerate(split_lines(text, keep_ends=True), first):
        line, label = whole.rstrip("\r\n"), f"{number}: " * is_numbered
        if (needed := len(label) + size(line) + 1) > room:
            # A line is split only if no reply could hold it.
            if not rows or (needed > whole_room and room > whole_room // 2):
                line = head_of(line, room - len(label) - 1)
                rows.append(label + line)
                shown_end = taken + len(line)
                next_column = (column if number == first else 1) + len(line)
            break
        rows.append(label + line)
        room -= needed
        shown_end, taken = taken + len(line), taken + len(whole)

    through = first + len(rows) - 1
    page.add("\n".join([heading(through), *rows]))
    page.passages.append(passage_at(document, text[:shown_end], start, (first, through)))
    if through == last and not next_column:
        return page.reply()
    left = counted(last - through, "line")
    if next_column:
        rest = counted(_line_end(body, through) - start - shown_end, "character")
        left = f"{rest} of line {through}" + f" and {left}" * (through < last)
    return page.cut(
        f"{left} left.",
        startLine=through + (not next_column),
        endLine=last if last < body.line_count else None,
        startColumn=next_column or None,
        offset=None,
        section=None,
    )


def _line_end(body: PagedText, line: int) -> int:
    after = body.line_offset(line + 1)
    tail = body.read(max(after - 2, body.line_offset(line)), after)
    return tail.offset + len(tail.text.rstrip("\r\n"))
