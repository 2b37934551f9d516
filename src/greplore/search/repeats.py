"""Let copies of a paragraph give way: versions of a manual must not fill the budget with one."""

import re
from collections import deque
from collections.abc import Iterable, Iterator

from greplore.backend import Spot
from greplore.text.edges import size_of

# A copy keeps this share of its score, so it still comes before a clearly worse match.
_COPY_SHARE = 0.7
# Shorter paragraphs, such as lines of code, repeat without being copies.
_MIN_BYTES = 150
_REACH_CHARS = 300
_OPENING_CHARS = 120
# A licence may stand in every file, and finding what comes after it must not read them all.
_MAX_WAITING = 60
_BLANK_LINE = re.compile(r"(?:\r\n|\r(?!\n)|\n)[ \t]*[\r\n]")


def with_copies_later(spots: Iterable[Spot]) -> Iterator[Spot]:
    """Takes and gives spots best first. None is dropped."""
    originals = _Originals()
    waiting: deque[Spot] = deque()
    for spot in spots:
        while waiting and waiting[0].score >= spot.score:
            yield waiting.popleft()
        if not originals.is_copy(spot):
            yield spot
            continue
        waiting.append(spot.scaled(_COPY_SHARE, "copy"))
        if len(waiting) > _MAX_WAITING:
            yield waiting.popleft()._replace(score=spot.score)
    yield from waiting


class _Originals:
    """The paragraphs found so far. Only those that open alike are compared in full."""

    def __init__(self) -> None:
        self._unread: dict[str, Spot | None] = {}
        self._first_holders: dict[str, str] = {}

    def is_copy(self, spot: Spot) -> bool:
        pages = spot.document.body.pages_over(spot.start, spot.start + _OPENING_CHARS)
        at = spot.start - pages.offset
        following = _BLANK_LINE.split(pages.text[at : at + _OPENING_CHARS], 1)[0]
        opening = "".join(following.split())[: _OPENING_CHARS // 4]
        if (earlier := self._unread.setdefault(opening, spot)) is spot:
            return False
        if earlier:
            self._first_holders.setdefault(_wording(earlier), earlier.document.path)
            self._unread[opening] = None
        path, wording = spot.document.path, _wording(spot)
        return (
            size_of(wording) >= _MIN_BYTES and self._first_holders.setdefault(wording, path) != path
        )


def _wording(spot: Spot) -> str:
    """The part of its paragraph that is near a spot, however its lines are wrapped."""
    reach = 2 * _REACH_CHARS  # white space may take up much of it
    around = spot.document.body.read(spot.start - reach, spot.start + reach)
    at = spot.start - around.offset
    before = _BLANK_LINE.split(around.text[:at])[-1]
    after = _BLANK_LINE.split(around.text[at:], 1)[0]
    return "".join(before.split())[-_REACH_CHARS:] + "".join(after.split())[:_REACH_CHARS]
