"""Find a piece of code in a file, whatever its white space, with `...` for what is left out."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, islice
from typing import NamedTuple

from greplore.text.lines import line_end, line_start

_TOKEN = re.compile(r"\d[\w.]*\w|\w+|[=!<>+\-*/&|:]=+|&&|\|\||\*\*|\+\+|\S")
_COMMENT_MARK = r"(?:\#|//|--\ |/\*|<!--|\{/\*)"
_COMMENT_LINE = re.compile(r"(?m)^[ \t]*(?:#(?![a-z\[!])|//|-- |/\*|\*(?:/|[ \r\n])).*")
# A line that is an ellipsis or a comment that holds one, or else an ellipsis inside a line.
_ELLIPSIS = re.compile(
    rf"""(?mx) (?P<line> ^[ \t]* (?: \[?(?:\.\.\.|…)\]?[,;]? | {_COMMENT_MARK}\s*(?:\.\.\.|…).*
        | {_COMMENT_MARK}.*(?:\.\.\.|…)\W* ) [ \t]*$ )
    | (?:(?:\#|//|/\*)\ ?)? (?:\.\.\.(?![\w\[])|…) (?:\ ?\*/)?"""
)
_LINE_NUMBER = re.compile(r"(?m)^[ \t]*\d+(?:[:|→\t]| \||  |$)")
# What may follow the last token of a line that is shown as whole.
_LINE_REST = re.compile(rf"(?x)[\s{{}}:;,)\\]*(?:{_COMMENT_MARK}.*)?")
_MODIFIERS = re.compile(
    r"\s*(?:(?:export|default|pub|public|private|static|async|const|\}|-|\$)\s+)*"
)
_MAX_STARTS = 200


class _Piece(NamedTuple):
    """Code between two ellipses, and whether its ends are those of lines."""

    needle: str
    starts_line: bool
    ends_line: bool


class Snippet:
    """Code as an answer shows it."""

    def __init__(self, code: str, *, whole_lines: bool) -> None:
        lines = [line for line in code.split("\n") if line.strip()]
        if len(lines) > 1 and all(map(_LINE_NUMBER.match, lines)):
            code = _LINE_NUMBER.sub("", code)
        self.pieces: list[_Piece] = []
        at, starts_line = 0, whole_lines
        for gap in [*_ELLIPSIS.finditer(code), None]:
            text = code[at : gap.start() if gap else None]
            is_line = whole_lines and (not gap or bool(gap["line"]))
            if tokens := _TOKEN.findall(text):
                self.pieces.append(_Piece("\0" + "\0".join(tokens) + "\0", starts_line, is_line))
            at, starts_line = gap.end() if gap else 0, is_line


class _Tokens:
    """A text's tokens, joined so that `str.find` matches only whole ones."""

    def __init__(self, text: str) -> None:
        self._found = list(_TOKEN.finditer(text.replace("\0", " ")))
        self._joined = "\0" + "\0".join(found[0] for found in self._found) + "\0"
        self._places = list(accumulate((len(found[0]) + 1 for found in self._found), initial=0))

    def find(self, needle: str, offset: int) -> Iterator[tuple[int, int]]:
        at = self._places[bisect_left(self._found, offset, key=re.Match.start)]
        while (at := self._joined.find(needle, at)) >= 0:
            first = bisect_left(self._places, at)
            yield self._found[first].start(), self._found[first + needle.count("\0") - 2].end()
            at += 1


class CodeText:
    """A file's text, in which snippets are sought. In prose, code need not fill its lines."""

    def __init__(self, text: str, *, is_prose: bool) -> None:
        self._text, self._is_prose = text, is_prose

    @cached_property
    def _variants(self) -> list[_Tokens]:
        """An answer may leave out lines of comment with no mark."""
        bare = _COMMENT_LINE.sub(lambda found: " " * len(found[0]), self._text)
        return [_Tokens(text) for text in dict.fromkeys([self._text, bare])]

    def find(self, snippet: Snippet, offset: int = 0) -> Iterator[tuple[int, int]]:
        """Each range from an offset on that holds the snippet's pieces in order."""
        if not snippet.pieces:
            return
        first, *others = snippet.pieces
        for start, end in islice(self._places(first, offset), _MAX_STARTS):
            for piece in others:
                if not (found := next(self._places(piece, end), None)):
                    return
                end = found[1]
            yield start, end

    def _places(self, piece: _Piece, offset: int) -> Iterator[tuple[int, int]]:
        for tokens in self._variants:
            yield from (s for s in tokens.find(piece.needle, offset) if self._is_whole(piece, *s))

    def _is_whole(self, piece: _Piece, start: int, end: int) -> bool:
        """`n = 2` is not in `n = 2 * 60`, and the line `return x` is not in `if y: return x`."""
        text = self._text
        before, after = text[line_start(text, start) : start], text[end : line_end(text, end)]
        if text[end - 1].isdigit() and re.match(r" ?[*/+%-]\*? ?[\w(]| <<", after[:5]):
            return self._is_prose
        if self._is_prose:
            return True
        return bool(
            (not piece.starts_line or _MODIFIERS.fullmatch(before))
            and (not piece.ends_line or _LINE_REST.fullmatch(after))
        )
