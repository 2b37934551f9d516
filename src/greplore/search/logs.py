"""Let the lines of a log that differ only in their times and numbers give way to other lines.

A message that stands ten thousand times fills every window that the index offers, so the one
different line is sought in the log itself.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from heapq import heappop, heappush
from itertools import accumulate, count

from greplore.backend import Document, Spot
from greplore.text.lines import line_end, line_start, split_lines

# A repeated message keeps this share of its score.
_REPEAT_SHARE = 0.4
_MAX_WAITING = 60
# Different lines are sought in this much of a log's end, where its newest lines are.
_SCANNED_CHARS = 2_000_000
_MAX_MESSAGES = 2_000
_LINE_CHARS = 400
_LOG_NAME = (
    r"\.(?:log|out|err|jsonl|ndjson)\b[.\w-]*$|(?:^|/)(?:logs?/|syslog|messages$)|logs?\.txt$"
)
_TIME = r"\d\d:\d\d:\d\d|\b1\d{9}"
# Any word with a digit, such as a time, an address or an id.
_VARIABLE = r"\b[a-fA-F]*\d\w*|\b[a-f]{4}(?=-)|\d+"

# Gives the score of each line, and 0 for a line that does not answer the query.
LineScorer = Callable[[Sequence[str]], Sequence[float]]


def with_different_lines_first(spots: Iterable[Spot], score: LineScorer) -> Iterator[Spot]:
    """Takes and gives spots best first. None is dropped."""
    seen: set[str] = set()
    scanned: set[str] = set()
    waiting: list[tuple[float, int, Spot]] = []
    serial = count()
    for spot in spots:
        while waiting and waiting[0][2].score >= spot.score:
            yield heappop(waiting)[2]
        line = _log_line(spot)
        if line is None or (message := _message(line)) not in seen:
            seen.update([message] if line else [])
            yield spot
            continue
        later = [spot.scaled(_REPEAT_SHARE, "repeat")]
        if spot.document.path not in scanned:
            scanned.add(spot.document.path)
            later += _other_messages(spot, line, seen, score)
        for each in later:
            heappush(waiting, (-each.score, next(serial), each))
        while len(waiting) > _MAX_WAITING:
            yield heappop(waiting)[2]._replace(score=spot.score)
    while waiting:
        yield heappop(waiting)[2]


@lru_cache(maxsize=1024)
def _is_log(path: str) -> bool:
    return bool(re.search(_LOG_NAME, path))


def _log_line(spot: Spot) -> str | None:
    """The line of a spot, if it has a time and its file is named like a log."""
    if not _is_log(spot.document.path):
        return None
    around = spot.document.body.read(spot.start - _LINE_CHARS, spot.start + _LINE_CHARS)
    text, at = around.text, spot.start - around.offset
    line = text[line_start(text, at) : line_end(text, at)]
    return line if re.search(_TIME, line) else None


def _message(line: str) -> str:
    return re.sub(_VARIABLE, "", line[:_LINE_CHARS]).strip()


def _other_messages(spot: Spot, line: str, seen: set[str], score: LineScorer) -> list[Spot]:
    """The first line of each message that is not in `seen`, scored in proportion to `line`."""
    found = [each for each in _first_lines(spot.document) if each[0] not in seen]
    own, *scores = score([line, *(text for _, text, _ in found)])
    spots = []
    for (message, text, start), its in zip(found, scores, strict=True):
        if its and own:
            seen.add(message)
            other = spot._replace(start=start, end=start + len(text))
            spots.append(other.scaled(min(its / own, 1.0), "words"))
    return spots


def _first_lines(document: Document) -> list[tuple[str, str, int]]:
    """Each message, its first line and where that starts."""
    tail = document.body.read(document.body.length - _SCANNED_CHARS, document.body.length)
    lines = split_lines(tail.text, keep_ends=True)
    starts = list(accumulate(map(len, lines), initial=tail.offset))
    # Dropping the digits is quick, and leaves few lines for the pattern.
    rough = split_lines(tail.text.translate(dict.fromkeys(range(48, 58), "0")))
    firsts = dict(zip(reversed(rough), reversed(range(len(rough))), strict=True))
    messages: dict[str, tuple[str, str, int]] = {}
    for at in sorted(firsts.values())[bool(tail.offset) :]:
        message = _message(lines[at])
        messages.setdefault(message, (message, lines[at][:_LINE_CHARS].rstrip(), starts[at]))
        if len(messages) == _MAX_MESSAGES:
            break
    return list(messages.values())
