"""Printing: colour, JSON, progress, and text from files made safe for a terminal."""

import json
import os
import re
import sys
import time
from collections.abc import Iterable
from typing import Any

_STYLES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "magenta": "35"}
# A search that is done by then needs no progress line.
_PROGRESS_DELAY_SECONDS = 0.4
_BAR_WIDTH = 24


def uses_colour() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    is_terminal = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    return is_terminal or bool(os.environ.get("FORCE_COLOR"))


def styled(text: str, *styles: str) -> str:
    """The text made printable, and in these styles if the output takes colour."""
    text = printable(text)
    if not text or not styles or not uses_colour():
        return text
    return f"\x1b[{';'.join(_STYLES[style] for style in styles)}m{text}\x1b[0m"


def printable(text: str) -> str:
    """A file's control characters must not steer the terminal."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return re.sub(
        "[\0-\x08\x0b-\x1f\x7f-\x9f]", lambda m: " " if m[0].isspace() else "\ufffd", text
    )


def marked(text: str, ranges: Iterable[tuple[int, int]], *styles: str) -> str:
    pieces, at = [], 0
    for start, end in ranges:
        pieces += [printable(text[at:start]), styled(text[start:end], *styles)]
        at = end
    return "".join([*pieces, printable(text[at:])])


def print_json(value: Any) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=2, default=str))


def print_as(is_json: bool, fields: Any, text: str) -> None:
    """Print a result as JSON, or else as its text if it has any."""
    if is_json:
        print_json(fields)
    elif text:
        print(printable(text))


def details(*parts: object) -> str:
    """What is known of a place, such as its page and section, on one line."""
    return " · ".join(str(part) for part in parts if part)


def note(message: str) -> None:
    """Print a remark about the result to standard error."""
    sys.stdout.flush()
    print(printable(message), file=sys.stderr)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


class ProgressLine:
    """Call it with (done, total). It appears only for long work, and erases itself at the end."""

    def __init__(self, label: str) -> None:
        self._label = label
        self._started = time.monotonic()
        self._width = 0

    def __call__(self, done: int, total: int) -> None:
        if not done:
            self._started = time.monotonic()
        elapsed = time.monotonic() - self._started
        line = ""
        if done < total and (elapsed > _PROGRESS_DELAY_SECONDS or total > 20_000_000):
            bar = "#" * (_BAR_WIDTH * done // total)
            left = f", about {elapsed * (total - done) / done:.0f} s left" if done else ""
            line = f"{self._label} [{bar:<{_BAR_WIDTH}}] {done / total:.0%}{left}"
        if line or self._width:
            print(f"\r{line:<{self._width}}\r", end="", file=sys.stderr, flush=True)
            self._width = len(line)


def print_explanation(score: float, parts: dict[str, float]) -> None:
    """The line that `--explain` adds under a passage."""
    listed = ", ".join(f"{name} {value:g}" for name, value in parts.items())
    print(styled(f"score {score:g}: {listed}", "dim"))
