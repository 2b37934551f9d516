"""Choose the lines that grep shows: the selected ones, and their context."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from greplore.grep.matcher import LineMatcher


class ShownLine(NamedTuple):
    """A line without its line feed. One that is not selected is context."""

    number: int
    text: bytes
    is_selected: bool


def shown_lines(
    chunks: Iterable[bytes],
    matcher: LineMatcher,
    *,
    invert: bool = False,
    before: int = 0,
    after: int = 0,
    limit: int | None = None,
) -> Iterator[ShownLine]:
    """Each chunk is whole lines. Reading stops after `limit` selected lines and their context."""
    number, owed = 1, 0
    held: deque[ShownLine] = deque(maxlen=before)

    def pass_over(data: bytes, start: int, end: int) -> Iterator[ShownLine]:
        """Show what is owed as context of some unselected lines, and hold the last of them."""
        nonlocal number, owed
        while owed and start < end:
            line_end = data.index(b"\n", start)
            yield ShownLine(number, data[start:line_end], False)
            start, number, owed = line_end + 1, number + 1, owed - 1
        count = data.count(b"\n", start, end)
        number += count
        if kept := min(before, count):
            texts = data[start : end - 1].rsplit(b"\n", kept)[-kept:]
            held.extend(ShownLine(n, text, False) for n, text in enumerate(texts, number - kept))

    for data in chunks if limit != 0 else ():
        at = 0
        lines = _others(data, matcher.lines(data)) if invert else matcher.lines(data)
        for start, end in lines if limit != 0 else ():
            if at < start:
                yield from pass_over(data, at, start)
            while held:
                yield held.popleft()
            yield ShownLine(number, data[start:end], True)
            at, number, owed = end + 1, number + 1, after
            if limit is not None and not (limit := limit - 1):
                break
        yield from pass_over(data, at, len(data))
        if limit == 0 and not owed:
            return


def _others(data: bytes, lines: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    at = 0
    for start, end in chain(lines, [(len(data), len(data))]):
        while at < start:
            line_end = data.index(b"\n", at)
            yield at, line_end
            at = line_end + 1
        at = end + 1
