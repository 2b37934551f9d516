"""Keep generated text to a fifth of a result. It leads to evidence, and is none itself."""

from collections.abc import Sequence
from dataclasses import replace

from greplore.search.result import Passage
from greplore.text.lines import count_line_ends

# The source passages for each companion passage, and their characters for each of its own.
SOURCES_PER_COMPANION = 4


def within_share(passages: Sequence[Passage], budget: int) -> list[Passage]:
    """Cut the companions' passages down. None is dropped, since that would upset paging.

    Where nothing led to a source, they may take a fifth of the `budget`.
    """
    evidence = sum(len(p.text) for p in passages if p.origin == "source")
    room = evidence // SOURCES_PER_COMPANION if evidence else budget // (SOURCES_PER_COMPANION + 1)
    result = list(passages)
    generated = [at for at, passage in enumerate(result) if passage.origin == "companion"]
    # The shortest go first, and leave what they do not need to the others.
    for done, at in enumerate(sorted(generated, key=lambda at: len(result[at].text))):
        result[at] = _cut(result[at], max(room // (len(generated) - done), 1))
        room -= len(result[at].text)
    return result


def _cut(passage: Passage, length: int) -> Passage:
    """The part that holds the match, from the start of its line and to a word's end if it can."""
    text, (first, last) = passage.text, passage.match
    if len(text) <= length:
        return passage
    start = max(text.rfind("\n", 0, first), text.rfind("\r", 0, first)) + 1
    start = start if last - start <= length else min(first, len(text) - 1)
    end = min(start + length, len(text))
    if end < len(text) and (edge := max(text.rfind(c, last, end + 1) for c in " \n")) > start:
        end = edge
    part = text[start:end].rstrip() or text[start:end]
    start_line = passage.start_line + count_line_ends(text, 0, start)
    return replace(
        passage,
        text=part,
        offset=passage.offset + start,
        start_line=start_line,
        end_line=start_line + count_line_ends(part, 0, len(part) - 1),
        match=(min(first - start, len(part)), min(last - start, len(part))),
    )
