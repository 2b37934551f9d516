"""The outlines of reStructuredText and AsciiDoc.

Their blocks show in the first characters of a line. Their own parsers are no help here: docutils
gives no offsets and needs Sphinx for most directives, and Asciidoctor is Ruby.
"""

import re

from greplore.structure.front_matter import front_matter_end
from greplore.structure.headings import ASCIIDOC_FENCE, Heading, find_headings
from greplore.structure.reading import heading_title
from greplore.structure.sections import (
    Block,
    BlockKind,
    Outline,
    Table,
    header_title,
    sections_under,
)

_LINES = re.compile(r"(?m)(?:^[ \t]*+\S[^\n]*+\n?)++")  # between blank lines
_ITEM = re.compile(r"[ \t]*+(?:[-+•]|\*++|\.++|(?:\d{1,3}|#)[.)])[ \t]")
_RST_CODE = re.compile(
    r"[ \t]*+(?:>>> |\.\. (?:code|code-block|sourcecode|literalinclude|parsed-literal|doctest"
    r"|testcode|math)::)"
)
_RST_TABLE = re.compile(r"[ \t]*+(?:\+[-=]++\+|=++ ++=|\.\. (?:list-|csv-)?table::)")
_RST_HEADER = re.compile(
    r"(?m)^[ \t]*+(?:\+[-+]++|=++ [ =]++)[ ]*+\n([^\n]++)\n[ \t]*+\+?=[+= ]++\n"
    r"|^[ \t]*+:header-rows: 1\s*?\n(?:[ \t]*+(?::[^\n]*+)?\n){0,9}"
    r"([ \t]++\* - [^\n]*+\n(?:[ \t]++- [^\n]*+\n)*+)"
)
_ASCIIDOC_KINDS: dict[str, BlockKind] = {"|": "table", "_": "quote", "/": "paragraph"}
_ASCIIDOC_FENCE = re.compile(rf"(?m)^({ASCIIDOC_FENCE})[ \t]*+$")


def rst_outline(text: str, path: str) -> Outline:
    headings = _headings(text, path)
    titled = {heading.offset for heading in headings}
    blocks: list[Block] = []
    margin = 0  # lines that are indented further belong to the last block
    is_announced = False  # the last paragraph ended in "::"
    for found in _LINES.finditer(text):
        lines, (start, end) = found[0], found.span()
        indent = len(lines) - len(lines.lstrip(" \t"))
        last = blocks[-1].kind if blocks else None
        kind: BlockKind = "paragraph"
        if start in titled:
            kind = "heading"
        elif last in ("code", "table", "list") and indent > margin:
            blocks[-1] = blocks[-1]._replace(end=end)
            continue
        elif is_announced and indent > margin:
            kind, indent = "code", margin
        elif _RST_CODE.match(lines):
            kind = "code"
        elif _RST_TABLE.match(lines):
            kind = "table"
        elif _ITEM.match(lines) and not lines.lstrip().startswith(".."):
            kind = "list"
        is_announced = lines.rstrip().endswith("::") and not lines.lstrip().startswith("..")
        margin = indent
        _add(blocks, Block(start, end, kind))
    tables = []
    for block in blocks:
        if block.kind == "table" and (row := _RST_HEADER.search(text, block.start, block.end)):
            cells = row[1] or " | ".join(re.findall(r"- (.*)", row[2]))
            tables.append(Table(row.end(), block.end, header_title(cells)))
    return Outline(sections_under(headings, len(text)), _with_front_matter(text, blocks), tables)


def asciidoc_outline(text: str, path: str) -> Outline:
    headings = _headings(text, path)
    titled = {heading.offset for heading in headings}
    blocks: list[Block] = []
    tables = []
    at = 0
    while found := _LINES.search(text, at):
        start, end = found.span()
        kind: BlockKind = "list" if _ITEM.match(found[0]) else "paragraph"
        # A fence may follow its attributes and title, and holds blank lines.
        if fence := _ASCIIDOC_FENCE.search(text, start, end):
            closing = text.find(f"\n{fence[1]}", fence.end())
            end = (text.find("\n", closing + 1) + 1 if closing >= 0 else 0) or len(text)
            kind = _ASCIIDOC_KINDS.get(fence[1][0], "code")
            first_row = text.find("\n", fence.end() + 1, end) + 1
            if kind == "table" and (header := header_title(text[fence.end() : first_row])):
                tables.append(Table(first_row, end, header))
        elif start in titled or (found[0][0] == "[" and start + found[0].find("\n") + 1 in titled):
            kind = "heading"
        elif found[0][0] in " \t" and kind != "list":
            kind = "code"
        _add(blocks, Block(start, end, kind))
        at = end
    return Outline(sections_under(headings, len(text)), _with_front_matter(text, blocks), tables)


def _headings(text: str, path: str) -> list[Heading]:
    return [h._replace(title=heading_title(h.title, path)) for h in find_headings(text, path)]


def _add(blocks: list[Block], block: Block) -> None:
    """Items with blank lines between them are one list."""
    if blocks and block.kind == blocks[-1].kind == "list":
        blocks[-1] = blocks[-1]._replace(end=block.end)
    else:
        blocks.append(block)


def _with_front_matter(text: str, blocks: list[Block]) -> list[Block]:
    if not (mark := front_matter_end(text)):
        return blocks
    body = text.find("\n", mark) + 1 or len(text)
    rest = [block._replace(start=max(block.start, body)) for block in blocks if block.end > body]
    return [Block(0, body, "front_matter"), *rest]
