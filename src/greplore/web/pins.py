"""Find a passage again in a file that may have been edited since.

A pin is a short text for a link. It holds a range's offset, length and checksum, and a few of its
words. The checksum says whether the range is intact, and the words say where else to look.
"""

import heapq
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from greplore.backend import Document
from greplore.backend.text import PagedText
from greplore.errors import InputError
from greplore.text.lines import line_end, line_start

# Of a longer range, only the start is pinned.
MAX_PINNED_CHARS = 20_000
_WORDS_CHARS = 40
# Fewer characters than this could be part of any other sentence.
_TELLING_CHARS = 12
_WINDOW_CHARS = 4_000_000
_MAX_OCCURRENCES = 100_000
_MAX_COMPARED = 200
_PIN = re.compile(r"(\d{1,12})\.(\d{1,6})\.([0-9a-f]{1,8})\.(\d{1,6})\.(.*)", re.DOTALL | re.ASCII)


@dataclass(frozen=True, slots=True)
class Located:
    """What became of a pinned range.

    Attributes:
        state: `same` if it is intact, `moved` if it is intact elsewhere, `edited` if only its few
            words were found, and else `gone`. `markup` is an intact range of HTML as written.
        shift: How many characters further on it is now.
        span: The range that was found.
        lines: The first and last line of that range.
    """

    state: Literal["same", "moved", "edited", "gone", "markup"]
    shift: int = 0
    span: tuple[int, int] | None = None
    lines: tuple[int, int] | None = None


def pin_of(text: str, offset: int, focus: int = 0) -> str:
    """The pin of `text`, which starts at `offset` in its file. Its words lie around `focus`."""
    text = text[:MAX_PINNED_CHARS]
    focus = min(focus, len(text))
    focus += len(text) - focus - len(text[focus:].lstrip())
    end = min(line_end(text, focus), focus + _WORDS_CHARS)
    start = max(line_start(text, focus), end - _WORDS_CHARS)
    words = text[start:end].strip()
    return f"{offset}.{len(text)}.{_checksum(text)}.{text.index(words, start)}.{words}"


def locate(document: Document, pin: str) -> Located:
    """Of several copies of the pinned text, the nearest to its old place is taken."""
    if not (parts := _PIN.fullmatch(pin)):
        raise InputError("That is not a pin. Send one as a search or a verification gave it.")
    offset, length, lead = int(parts[1]), int(parts[2]), int(parts[4])
    body, checksum, words = document.body, parts[3], parts[5]

    def is_at(start: int, text: PagedText = body) -> bool:
        return start >= 0 and _checksum(text.read(start, start + length).text) == checksum

    def lines(start: int, end: int) -> tuple[int, int]:
        excerpt = body.read(start, end)
        return excerpt.line, excerpt.line_at(excerpt.offset + len(excerpt.text.rstrip("\r\n")))

    with body.kept_open():
        if is_at(offset):
            return Located("same", 0, (offset, offset + length), lines(offset, offset + length))
        if document.markup and is_at(offset, document.markup):
            return Located("markup")
        starts = [at - lead for at in islice(_occurrences(body, words), _MAX_OCCURRENCES)]
        for start in heapq.nsmallest(_MAX_COMPARED, starts, key=lambda at: abs(at - offset)):
            if is_at(start):
                span = start, start + length
                return Located("moved", start - offset, span, lines(*span))
        if len(starts) == 1 and len(words) >= _TELLING_CHARS:
            span = starts[0] + lead, starts[0] + lead + len(words)
            return Located("edited", starts[0] - offset, span, lines(*span))
    return Located("gone")


def _occurrences(body: PagedText, words: str) -> Iterator[int]:
    for start in range(0, body.length if words else 0, _WINDOW_CHARS):
        window = body.read(start, start + _WINDOW_CHARS + len(words) - 1).text
        at = -1
        while (at := window.find(words, at + 1)) >= 0:
            yield start + at


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode('utf-8', 'replace')):x}"
