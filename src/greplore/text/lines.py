"""The one definition of a line: it ends at LF, CRLF or a lone CR, and nowhere else."""

import re

LINE_END = re.compile(r"\r\n|\r|\n")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


def split_lines(text: str, *, keep_ends: bool = False) -> list[str]:
    if keep_ends:
        return _LINE.findall(text)
    lines = with_lf(text).split("\n")
    return lines if lines[-1] else lines[:-1]


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def count_line_ends(text: str, start: int, end: int) -> int:
    """How many lines after the character at `start` the one at `end` stands."""
    count = text.count("\n", start, end)
    if text.find("\r", start, end) >= 0:
        count += text.count("\r", start, end) - text.count("\r\n", start, end + 1)
    return count


def line_start(text: str, offset: int) -> int:
    """Where the line that holds `offset` begins."""
    if offset and text[offset - 1 : offset + 1] == "\r\n":
        offset -= 1
    after_lf = text.rfind("\n", 0, offset) + 1
    return max(after_lf, text.rfind("\r", after_lf, offset) + 1)


def line_end(text: str, offset: int) -> int:
    """Where the line that holds `offset` ends, before its line break."""
    found = LINE_END.search(text, offset)
    return found.start() if found else len(text)
