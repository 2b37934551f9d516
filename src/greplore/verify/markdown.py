"""Hide the parts of an answer that are not prose. Every offset stays as it was."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from greplore.text.lines import split_lines
from greplore.verify.citations import Citation, citations_in

CITED = "\ufffc"  # stands for each character of a citation
CODE = "\u01bb"  # for each one of inline code: a letter with no case
UNVERIFIED = "**[unverified]**"  # what `fix` sets after a thing that it cannot mend
LIST_MARK = r"(?:[-*+•]|\d{1,3}[.)])[ \t]"

_FENCE = re.compile(rf"[ \t>]*+(?:{LIST_MARK}\s*)?(`{{3,}}+(?![^`]*`)|~{{3,}}+)(.*)")
_LIST_ITEM = re.compile(rf"\s*{LIST_MARK}")
_INDENTED = re.compile(rf"(?: {{4}}|\t)\s*+(?![>\"'“‘„«「『]|{LIST_MARK})")
_MARKUP = re.compile(
    r"""</?[A-Za-z][\w:-]*+(?:\s++[\w:@.-]++(?:=(?:"[^"\n]*+"|'[^'\n]*+'|[\w-]++))?)*+\s*/?>
    | (?<=\])\([^\s()]++(?:\ "[^"\n]*+")?\)""",
    re.VERBOSE,
)
PARAGRAPH_BREAK = re.compile(r"\n[ \t]*+\n")
# Inline code also ends with its list item, heading or table row.
_BLOCK_BREAK = re.compile(rf"(?m)\n[ \t]*+(?:$|{LIST_MARK}|\|)|^[ \t]*+#+ .*")


class CodeBlock(NamedTuple):
    """A fenced or indented block of an answer. Its range includes the fences."""

    start: int
    end: int
    info: str  # what follows the opening fence
    code: str


class Prose(NamedTuple):
    """An answer with LF for line ends and its code and citations masked, and what was masked."""

    text: str
    citations: list[Citation]
    blocks: list[CodeBlock]
    code_spans: list[tuple[int, int]]  # inline code, with its backticks


def prose_of(answer: str) -> Prose:
    text = answer.replace("\r\n", " \n").replace("\r", "\n").replace(CITED, " ")
    text = text.replace("\ufeff", " ").replace(UNVERIFIED, " " * len(UNVERIFIED))
    blocks = list(_code_blocks(text))
    pieces, at = [], 0
    for block in blocks:
        pieces += [text[at : block.start], re.sub(".", " ", text[block.start : block.end])]
        at = block.end
    text = "".join([*pieces, text[at:]])

    cited = citations_in(text)
    places = sorted({(citation.start, citation.end) for citation in cited})
    code, wrapped = [], []
    for start, end in _code_spans(text):
        at = bisect_right(places, (start, len(text))) - 1
        if (start + 1, end - 1) in places[at + 1 : at + 2]:
            wrapped.append((start, end))  # models often set a citation, and nothing else, as code
        elif at < 0 or places[at][1] < end:
            code.append((start, end))
    text = _masked(text, code, CODE)
    cited = [citation for citation in cited if text[citation.start] != CODE]
    # A bare citation may be a part of a quotation's words, so it stays.
    text = _masked(text, sorted({(c.start, c.end) for c in cited if not c.is_bare}), CITED)
    text = _masked(text, wrapped, CITED)
    return Prose(_MARKUP.sub(lambda found: re.sub(".", " ", found[0]), text), cited, blocks, code)


def _code_blocks(text: str) -> Iterator[CodeBlock]:
    fence, may_indent, in_list = "", False, False
    start = end = at = 0
    info, depth = "", 0
    held: list[str] | None = None  # the lines of the block that is open
    for line in split_lines(text, keep_ends=True):
        found = _FENCE.match(line)
        is_code = bool(fence or found or (may_indent and not in_list and _INDENTED.match(line)))
        if held is not None and not fence and (found or (line.strip() and not is_code)):
            yield CodeBlock(start, end, info, "".join(held))
            held = None
        if is_code and held is None:
            start, info, held = at, found[2].strip() if found else "", []
            depth = line[: found.start(1)].count(">") if found else 0
        at += len(line)
        if is_code:
            end = at - line.endswith("\n")
        if found and not fence:
            fence = found[1]
        elif found and found[1].startswith(fence) and not found[2].strip():
            yield CodeBlock(start, end, info, "".join(held or ()))
            fence, held = "", None
        elif held is not None:
            held.append(re.sub(rf"^(?:[ \t]*>){{0,{depth}}}", "", line))
        if line.strip() and not is_code:
            in_list = bool(_LIST_ITEM.match(line)) or (in_list and line[0] in " \t")
        may_indent = is_code or not line.strip()
    if held is not None:
        yield CodeBlock(start, end, info, "".join(held))


def _code_spans(text: str) -> Iterator[tuple[int, int]]:
    """A run of backticks is closed by the next of its length in the same block."""
    runs = [found.span() for found in re.finditer(r"(?<!\\)`+", text)]
    breaks = [at for found in _BLOCK_BREAK.finditer(text) for at in found.span()] if runs else []
    starts = defaultdict(list)
    for start, end in runs:
        starts[end - start].append(start)
    free = 0
    for start, end in runs:
        alike = starts[end - start]
        at = bisect_right(alike, start)
        if start < free or at == len(alike):
            continue
        if bisect_right(breaks, start) == bisect_right(breaks, alike[at]):
            free = alike[at] + end - start
            yield start, free


def _masked(text: str, spans: Iterable[tuple[int, int]], mask: str) -> str:
    pieces, at = [], 0
    for start, end in spans:
        pieces += [text[at:start], mask * (end - start)]
        at = end
    return "".join([*pieces, text[at:]])
