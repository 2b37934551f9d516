"""Cut a source into sections that fit a model's window and together cover all of it."""

import re
from dataclasses import dataclass

from greplore.models import estimate_tokens
from greplore.text.lines import count_line_ends

# From the best place to cut to the worst: a paragraph's end, a sentence's, a line's, a word's.
_EDGES = [re.compile(edge) for edge in (r"\n[ \t]*\n", r"[.!?]\s|[。！？]", r"\n", r"\s")]
# A section gives up at most this share of its room to end at a good edge.
_SLACK = 0.2


@dataclass(frozen=True, slots=True)
class Chunk:
    """As much of a source as one call to the model reads."""

    text: str
    start_line: int
    end_line: int


def split_sections(text: str, tokens: int) -> list[Chunk]:
    """`text` has LF line ends. Each cut depends only on the text before it."""
    sections = []
    start, line = 0, 1
    while start < len(text):
        end = start + _fitting_length(text, start, tokens)
        if end < len(text):
            end = _last_edge(text, end - int((end - start) * _SLACK), end)
        if not text[start:end].isspace():
            last = line + count_line_ends(text, start, end - 1)
            sections.append(Chunk(text[start:end], line, last))
        line += count_line_ends(text, start, end)
        start = end
    return sections


def _fitting_length(text: str, start: int, tokens: int) -> int:
    piece = text[start : start + 4 * tokens]
    while (size := estimate_tokens(piece)) > tokens:
        piece = piece[: len(piece) * tokens // size]
    return max(len(piece), 1)


def _last_edge(text: str, earliest: int, latest: int) -> int:
    for edge in _EDGES:
        if ends := [found.end() for found in edge.finditer(text, earliest, latest)]:
            return ends[-1]
    return latest
