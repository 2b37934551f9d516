"""Change one value in a TOML text, and leave every other line as it was."""

import json
import re
import tomllib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

_PART = r"""(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')"""
_START = re.compile(rf"[ \t]*(\[*)[ \t]*({_PART}(?:[ \t]*\.[ \t]*{_PART})*)")


class _Statement(NamedTuple):
    """A table's header, or a key with its value: its whole lines, and its keys from the top."""

    path: tuple[str, ...]
    table: tuple[str, ...]  # equals `path` in a header
    start: int
    end: int


def with_value(text: str, path: Sequence[str], value: Any) -> str:
    """Set a value, making its table at the end of the text if there is none."""
    path = tuple(path)
    statements = list(_statements(text))
    line_end = "\r\n" if "\r\n" in text else "\n"
    if holder := _holder(statements, path):
        return _rewritten(text, holder, path, value)
    siblings = [each for each in statements if each.path[: len(path) - 1] == path[:-1]]
    if last := next((each for each in reversed(siblings) if len(each.table) < len(path)), None):
        head, tail = text[: last.end], text[last.end :]
        added = _pair(path[len(last.table) :], value)
    else:
        head, tail = text, ""
        added = f"{line_end * bool(text)}[{_key(path[:-1])}]{line_end}{_pair(path[-1:], value)}"
    return head + line_end * (head[-1:] not in ("", "\n")) + added + line_end + tail


def without_value(text: str, path: Sequence[str]) -> str:
    """Remove a value or a table, if it is there."""
    path = tuple(path)
    statements = list(_statements(text))
    if (holder := _holder(statements, path)) and holder.path != path:
        return _rewritten(text, holder, path, None)
    for each in reversed(statements):
        if each.path[: len(path)] == path:
            head = text[: each.start]
            if each.path == each.table:  # the blank line above a header goes with it
                head = re.sub(r"(?<=\n)\r?\n\Z", "", head)
            text = head + text[each.end :]
    return text


def _statements(text: str) -> Iterator[_Statement]:
    """A statement ends at the first line after which it parses."""
    table: tuple[str, ...] = ()
    start = 0
    for line in re.finditer(r".*\n|.+", text):
        try:
            tomllib.loads(text[start : line.end()])
        except tomllib.TOMLDecodeError:
            continue
        if opening := _START.match(text, start):
            parts = re.findall(_PART, opening[2])
            keys = tuple(next(iter(tomllib.loads(f"{part} = 0"))) for part in parts)
            table = keys if opening[1] else table
            yield _Statement(keys if opening[1] else table + keys, table, start, line.end())
        start = line.end()


def _holder(statements: list[_Statement], path: tuple[str, ...]) -> _Statement | None:
    """The key whose value is the one at `path`, or an inline table around it."""
    pairs = (each for each in statements if each.path != each.table)
    return next((each for each in pairs if path[: len(each.path)] == each.path), None)


def _rewritten(text: str, holder: _Statement, path: tuple[str, ...], value: Any) -> str:
    """The text with this value set, or removed if it is None."""
    written, keys = text[holder.start : holder.end], holder.path[len(holder.table) :]
    whole = table = tomllib.loads(written)
    for key in path[len(holder.table) : -1]:
        table = table.setdefault(key, {})
    if table.get(path[-1]) == value:
        return text
    table[path[-1]] = value
    for key in keys:
        whole = whole[key]
    line_end = written[len(written.rstrip("\r\n")) :]
    return text[: holder.start] + _pair(keys, whole) + line_end + text[holder.end :]


def _key(keys: Sequence[str]) -> str:
    return ".".join(key if re.fullmatch(r"[\w-]+", key, re.ASCII) else _value(key) for key in keys)


def _pair(keys: Sequence[str], value: Any) -> str:
    return f"{_key(keys)} = {_value(value)}"


def _value(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (_pair([key], each) for key, each in value.items() if each is not None)
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str | bool) else str(value)
