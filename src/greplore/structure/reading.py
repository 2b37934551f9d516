"""Text as it is read: without its markup, and with a map back to the text as written."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache

from greplore.structure.headings import MAX_TITLE_CHARS
from greplore.structure.markup import RULES, VOICE, Rule
from greplore.structure.syntax import syntax_of

# A range of the text as written, and what the reader sees in its place.
_Edit = tuple[int, int, str]


class Reading:
    """What a reader sees of a text.

    It is made of pieces, each either copied from the text as written or standing for some markup.
    """

    def __init__(self, text: str, starts: list[int], sources: list[tuple[int, int, bool]]) -> None:
        self.text = text
        self._starts = starts  # of each piece in `text`
        self._sources = sources  # its range as written, and whether it is a copy

    def span(self, start: int, end: int) -> tuple[int, int]:
        """The range of the text as written that a range of `text` came from."""
        if not self._starts:
            return 0, 0
        at = bisect_right(self._starts, start) - 1
        low, high, is_copy = self._sources[at]
        first = low + start - self._starts[at] if is_copy else low
        if end <= start:
            return first, first
        at = bisect_right(self._starts, end - 1) - 1
        low, high, is_copy = self._sources[at]
        return first, low + end - self._starts[at] if is_copy else high

    def offset_of(self, written: int) -> int:
        """Where `text` has, or goes on after, an offset of the text as written."""
        at = bisect_right(self._sources, written, key=lambda source: source[1])
        if at == len(self._sources):
            return len(self.text)
        low, _, is_copy = self._sources[at]
        return self._starts[at] + max(written - low, 0) * is_copy

    def edits(self) -> list[int]:
        """In order, the offsets in `text` at which markup was taken out or replaced."""
        edits: list[int] = []
        for start, end, (*_, is_copy) in zip(
            self._starts, [*self._starts[1:], len(self.text)], self._sources, strict=False
        ):
            edits += [start] if is_copy else range(start, end)
        return edits


def has_markup(path: str) -> bool:
    """Whether a file of this name can read differently from how it is written."""
    return syntax_of(path) in RULES


def as_read(text: str, path: str) -> Reading | None:
    """What a reader sees of a file or of any slice of it, or None if that is the text itself.

    Emphasis marks and backticks stay, since `fold` sees through them. Markup that the slice cuts
    in two stays as written.
    """
    syntax = syntax_of(path)
    if syntax not in RULES:
        return None
    # Rules find the start of a line by the LF before it.
    scanned = "\n" + (re.sub(r"\r(?!\n)", "\n", text) if "\r" in text else text)
    edits = list(_edits(syntax, scanned, 0, len(scanned)))
    if syntax == "subtitles":
        edits = sorted([*edits, *_speakers(scanned)])
    pieces: list[str] = []
    starts: list[int] = []
    sources: list[tuple[int, int, bool]] = []
    done = length = 0
    for start, end, shown in [*edits, (len(scanned), len(scanned), "")]:
        if shown == "\n" == scanned[start]:  # the line break before a comment mark stays itself
            start, shown = start + 1, ""
        start, end = max(start - 1, 0), end - 1
        if start < done:
            continue
        for piece, source in (text[done:start], (done, start, True)), (shown, (start, end, False)):
            if piece:
                pieces.append(piece)
                starts.append(length)
                sources.append(source)
                length += len(piece)
        done = end
    read = "".join(pieces)
    return Reading(read, starts, sources) if read != text else None


def heading_title(written: str, path: str) -> str:
    """A title as it is read, on one line."""
    written = written[: 5 * MAX_TITLE_CHARS]
    if re.search(r"[\[<{&\\]|`:|:`", written):
        written = reading.text if (reading := as_read(written, path)) else written
    return " ".join(written.split())[:MAX_TITLE_CHARS]


@cache
def _scanner(syntax: str) -> tuple[re.Pattern[str], dict[int | None, tuple[Rule, bool]]]:
    """One pattern for all rules. An empty group ends each, and its number tells which matched."""
    rules: dict[int | None, tuple[Rule, bool]] = {}
    groups = 0
    for rule in RULES[syntax]:
        has_group = bool(re.compile(rule.pattern, re.VERBOSE).groups)
        groups += 1 + has_group
        rules[groups] = rule, has_group
    pattern = re.compile("|".join(f"{rule.pattern}()" for rule in RULES[syntax]), re.VERBOSE)
    return pattern, rules


def _edits(syntax: str, text: str, start: int, end: int) -> Iterator[_Edit]:
    pattern, rules = _scanner(syntax)
    for match in pattern.finditer(text, start, end):
        rule, has_group = rules[match.lastindex]
        if rule.shown:
            if (shown := rule.shown(match[0])) != match[0]:
                yield match.start(), match.end(), shown
        elif has_group:
            first, last = match.span((match.lastindex or 0) - 1)
            yield match.start(), first, ""
            if not rule.is_literal:
                yield from _edits(syntax, text, first, last)
            yield last, match.end(), ""
        else:
            yield match.start(), match.end(), ""


def _speakers(text: str) -> Iterator[_Edit]:
    """Name a voice of WebVTT where it changes, so that two speakers never make one sentence."""
    speaker = None
    for match in re.finditer(VOICE, text):
        yield match.start(), match.end(), "" if match[1] == speaker else f"{match[1]}: "
        speaker = match[1]
