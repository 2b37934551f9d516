"""The outline of Markdown and MDX, from a CommonMark parser."""

import re
from typing import Any

import pyromark

from greplore.structure.front_matter import front_matter_end
from greplore.structure.headings import Heading
from greplore.structure.reading import heading_title
from greplore.structure.sections import (
    Block,
    BlockKind,
    Outline,
    Table,
    header_title,
    sections_under,
)
from greplore.structure.syntax import as_ascii

_KINDS: dict[str, BlockKind] = {
    "Heading": "heading",
    "CodeBlock": "code",
    "List": "list",
    "Table": "table",
    "BlockQuote": "quote",
}
_OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_FOOTNOTES
# Sites wrap Markdown in tags and components, and CommonMark would take what follows for HTML.
_WRAPPER = re.compile(
    r"(?m)^[ \t]{0,40}+(?:</?(?:[A-Z]\w*+|div|details|section)\b[^<>\n]{0,500}+>"
    r"|\{%[^\n]{0,500}%\})[ \t]*+$"
)
_HTML_HEADING = re.compile(r"(?im)^[ ]{0,3}<h([1-6])\b[^<>]{0,500}+>(.{1,500}?)</h\1>")


def markdown_outline(text: str, path: str) -> Outline:
    body = front_matter_end(text)
    source = "\n" * body + _WRAPPER.sub(lambda tag: " " * len(tag[0]), as_ascii(text[body:]))
    blocks = [Block(0, _whole_lines(text, 0, body)[1], "front_matter")] if body else []
    headings: list[Heading] = []
    tables: list[Table] = []
    depth = 0
    event: Any
    for event, place in pyromark.events_with_range(source, options=_OPTIONS):
        if isinstance(event, str):
            continue
        if "End" in event:
            depth -= 1
        if not (tag := event.get("Start")):
            continue
        depth += 1
        name = tag if isinstance(tag, str) else next(iter(tag))
        if depth > 1 and name != "Table":
            continue
        start, end = _whole_lines(source, place["start"], place["end"], body)
        if name == "Table":
            rows = source.find("\n", start) + 1
            tables.append(Table(rows, end, heading_title(header_title(text[start:rows]), path)))
        if depth > 1:
            continue
        kind = _KINDS.get(name, "paragraph")
        if name == "Heading":
            if title := _title(text[start:end], path):
                headings.append(Heading(start, int(tag[name]["level"][1]), title))
            else:
                kind = "paragraph"
        elif name == "HtmlBlock":
            for found in _HTML_HEADING.finditer(text, start, end):
                if title := heading_title(found[2], path):
                    headings.append(Heading(found.start(), int(found[1]), title))
        start = max(start, blocks[-1].end if blocks else 0)
        if start < end:
            blocks.append(Block(start, end, kind))
    return Outline(sections_under(headings, len(text)), blocks, tables)


def _whole_lines(text: str, start: int, end: int, floor: int = 0) -> tuple[int, int]:
    last = start + len(text[start:end].rstrip())
    return max(text.rfind("\n", 0, start) + 1, floor), text.find("\n", last) + 1 or len(text)


def _title(heading: str, path: str) -> str:
    lines = heading.strip().split("\n")
    if len(lines) == 1:
        return heading_title(re.sub(r"^#+|\s#+$", "", lines[0]), path)
    # A rule typed straight under a whole paragraph does not make its writer's heading.
    return heading_title(lines[0], path) if len(lines) == 2 else ""
