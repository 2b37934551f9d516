"""Change one value in a JSON text, and leave the rest, comments and layout too, as it was."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

# The keys and list indexes that lead to a value.
KeyPath = Sequence[str | int]

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\r\n]*|/\*.*?\*/', re.DOTALL)
_SEPARATORS = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    """Where a member of an object or a list stands. `start` is that of its key, if it has one."""

    key: str | int
    start: int
    value_start: int
    end: int


def without_comments(text: str) -> str:
    """Comments become spaces, so offsets and line numbers stay the same."""
    return _STRING_OR_COMMENT.sub(lambda m: m[1] or re.sub(r"[^\r\n]", " ", m[0]), text)


def with_value(text: str, path: KeyPath, value: Any) -> str:
    """Set a value, making the objects that lead to it. The index past a list's end appends."""
    bare = without_comments(text)
    start = len(bare) - len(bare.lstrip())
    for depth, key in enumerate(path):
        members, closing = _members(bare, start)
        if not (member := _named(members, key)):
            for inner in reversed(path[depth + 1 :]):
                value = {inner: value} if isinstance(inner, str) else [value]
            return _appended(text, bare, (start, closing), members, key, value)
        start = member.value_start
    old, end = _DECODER.raw_decode(bare, start)
    if json.dumps(old, sort_keys=True) == json.dumps(value, sort_keys=True):
        return text
    return text[:start] + _written(value, bare, _indent_at(bare, start)) + text[end:]


def without_value(text: str, path: KeyPath) -> str:
    """Remove a value if it is there, and each object or list that this leaves empty."""
    bare = without_comments(text)
    opening = start = len(bare) - len(bare.lstrip())
    for key in path:
        opening = start
        members, closing = _members(bare, opening)
        if not (member := _named(members, key)):
            return text
        start = member.value_start
    assert member is not None
    first = len(text[: member.start].rstrip(" \t").removesuffix("\n").removesuffix("\r"))
    # A line comment just above needs its line break if anything follows the member on its line.
    if text[:first] != bare[:first] and not re.match(r",?[ \t]*[\r\n]", bare[member.end :]):
        first = member.start
    place = members.index(member)
    if member is not members[-1]:
        comma = bare.index(",", member.end)
        return text[:first] + text[member.end : comma] + text[comma + 1 :]
    if place:
        comma = bare.index(",", members[place - 1].end)
        return text[:comma] + text[comma + 1 : first] + text[member.end :]
    if (text[opening + 1 : first] + text[member.end : closing]).strip():  # a comment is left
        return text[:first] + text[member.end :]
    return without_value(text, path[:-1]) if path[1:] else text[: opening + 1] + text[closing:]


def _members(bare: str, opening: int) -> tuple[list[_Member], int]:
    """The members of the object or list that opens here, and the offset of its closing mark."""
    members: list[_Member] = []
    at = _skip(bare, opening + 1)
    while bare[at] not in "}]":
        key: str | int = len(members)
        value_start = at
        if bare[opening] == "{":
            key, key_end = _DECODER.raw_decode(bare, at)
            value_start = _skip(bare, key_end)
        end = _DECODER.raw_decode(bare, value_start)[1]
        members.append(_Member(key, at, value_start, end))
        at = _skip(bare, end)
    return members, at


def _skip(bare: str, at: int) -> int:
    return match.end() if (match := _SEPARATORS.match(bare, at)) else at


def _named(members: list[_Member], key: str | int) -> _Member | None:
    """Of two members with one key, parsers take the last."""
    return next((member for member in reversed(members) if member.key == key), None)


def _appended(
    text: str, bare: str, marks: tuple[int, int], members: list[_Member], key: str | int, value: Any
) -> str:
    opening, closing = marks
    outer = _indent_at(bare, opening)
    indent = outer + _indent_unit(bare)
    if members and "\n" in bare[opening : members[-1].start]:
        indent = _indent_at(bare, members[-1].start)
    label = f"{json.dumps(key)}: " if isinstance(key, str) else ""
    added = _line_end(bare) + indent + label + _written(value, bare, indent)
    # It goes after any comment, and the comma before it.
    after = len(text[:closing].rstrip())
    if not members:
        return text[:after] + added + _line_end(bare) + outer + text[closing:]
    last = members[-1].end
    return f"{text[:last]},{text[last:after]}{added}{text[after:]}"


def _written(value: Any, bare: str, indent: str) -> str:
    written = json.dumps(value, indent=_indent_unit(bare), ensure_ascii=False)
    return written.replace("\n", _line_end(bare) + indent)


def _indent_at(bare: str, offset: int) -> str:
    line = bare[bare.rfind("\n", 0, offset) + 1 : offset]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _indent_unit(bare: str) -> str:
    return match[1] if (match := re.search(r'\n([ \t]+)"', bare)) else "  "


def _line_end(bare: str) -> str:
    return "\r\n" if "\r\n" in bare else "\n"
