"""The header of a memory's file: quick to read as it is written here, and forgiving if edited."""

import json
import re
from typing import NamedTuple

from greplore.structure.front_matter import Fields, front_matter, front_matter_end
from greplore.text.lines import split_lines

FORMAT_FIELD = "greplore-memory"
_LIST_FIELDS = ("tags", "supersedes", "source-digests", "generated-events")
KNOWN_FIELDS = frozenset(
    [FORMAT_FIELD, "id", "kind", "at", "author", "scope", "pinned", "source", *_LIST_FIELDS]
) | {"turn-marker", "generated-by"}

_PLAIN = r"[^\W_][\w./+-]*+(?:[ :][\w./+-]++)*+"
_PLAIN_VALUE = re.compile(_PLAIN)
# A header of unquoted values, as nearly all are. It is read without a YAML parser.
_PLAIN_HEADER = re.compile(
    rf"---\n((?:[a-z-]++:(?: {_PLAIN}\n|\n(?:  - {_PLAIN}\n)++))++)---(?=\n)"
)
_ENTRY = re.compile(r"(\s*)([A-Za-z][\w-]*)([ \t]*[:=;：]?[ \t]*)(.*)")
_ITEM = re.compile(r"\s*[-*][ \t]*(.*)")
# A name this much like a known one is taken for a misspelling of it.
_MISSPELT = 0.8


class Header(NamedTuple):
    """A header's fields, the offset past its closing mark (or 0), and any slip found in it."""

    fields: Fields
    end: int
    slip: str | None = None


def quoted(value: str) -> str:
    """A value as the header holds it."""
    if _PLAIN_VALUE.fullmatch(value):
        return value
    # YAML refuses or folds some characters, and the header's reader gives up on many brackets.
    return re.sub(
        "[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff[{]|-(?= - )",
        lambda found: f"\\u{ord(found[0]):04x}",
        json.dumps(value, ensure_ascii=False),
    )


def read_header(text: str) -> Header:
    """A slip in a known field is repaired if its meaning is plain, and is always reported."""
    if (plain := _PLAIN_HEADER.match(text)) and (fields := _plain_fields(plain[1])):
        return Header(fields, plain.end())
    if not (end := front_matter_end(text)) or not text.startswith("---"):
        return Header(front_matter(text), end)
    lines = split_lines(text[:end])[1:-1]
    as_written = front_matter(text)
    fields = {name: value for name, value in as_written.items() if not _known_name(name)}
    known, slip = _known_fields(lines)
    for name, value in known.items():
        if not slip and value != as_written.get(name, "") and (value or as_written.get(name)):
            slip = f'"{name}" is not written as YAML, and was read as {json.dumps(value)[:200]}'
    return Header(fields | known, end, slip)


def superseded_ids(text: str) -> list[str]:
    """What a file supersedes, as far as that can be read from a damaged header."""
    lines = split_lines(text[:4000].lstrip("\ufeff \r\n"))
    if not lines or not lines[0].startswith("--"):
        return []
    end = next((n for n, line in enumerate(lines) if n and line.startswith("--")), len(lines))
    value = _known_fields(lines[1:end])[0].get("supersedes", [])
    return [each.strip() for each in value.split(",")] if isinstance(value, str) else value


def _plain_fields(block: str) -> Fields | None:
    """None if a name is unknown or given twice, which may be a slip."""
    fields: Fields = {}
    items: list[str] = []
    for line in block[:-1].split("\n"):
        if line[0] == " ":
            items.append(line[4:])
            continue
        name, _, value = line.partition(":")
        if name not in KNOWN_FIELDS or name in fields:
            return None
        fields[name] = value[1:] if value else (items := [])
    return fields


def _known_fields(lines: list[str]) -> tuple[Fields, str | None]:
    """Reads each known field by itself, after putting its name and list marks right."""
    entries: list[tuple[str, list[str]]] = []
    is_in_known, slip = True, None
    for number, line in enumerate(lines, 2):
        if line.strip()[:1] in ("", "#"):
            continue
        entry = _ENTRY.fullmatch(line)
        is_indented = line[0].isspace()
        if entry and (is_in_known or not is_indented) and (name := _known_name(entry[2])):
            entries.append((name, [f"{name}: {entry[4]}"]))
            is_in_known = True
        elif not is_indented and not _ITEM.fullmatch(line) and ":" in line:
            is_in_known = False
        elif is_in_known and entries and (is_indented or _ITEM.fullmatch(line)):
            name, own = entries[-1]
            item = _ITEM.fullmatch(line)
            if name in _LIST_FIELDS and (first := own[0].partition(": ")[2].strip())[:1] != "[":
                if first[:1] not in ("", "#"):  # a value beside the name, and more below it
                    own[:1] = [f"{name}: ", f"  - {first}"]
                own.append(f"  - {item[1] if item else line.strip()}")
            else:
                own.append(line)
        elif not is_indented and not _ITEM.fullmatch(line):
            slip = slip or f"line {number} is no field, and was not read"
    fields: Fields = {}
    for name, own in entries:
        value = front_matter("\n".join(["---", *own, "---"])).get(name, "")
        if name in _LIST_FIELDS and name in fields:
            value = [*_as_list(fields[name]), *_as_list(value)]
        fields[name] = value
    return fields, slip


def _known_name(name: str) -> str | None:
    if (name := name.lower()) in KNOWN_FIELDS:
        return name
    from difflib import get_close_matches

    # Short names are too like other words, but for their letters in another order.
    swapped = [each for each in ("tags", "kind", "scope") if sorted(each) == sorted(name)]
    near = get_close_matches(name, ["tags", "supersedes", "author", "pinned"], 1, _MISSPELT)
    is_other_field = name in ("authors", "superseded-by", "superseded_by", "supersededby")
    return None if is_other_field else next(iter(swapped or near), None)


def _as_list(value: str | list[str]) -> list[str]:
    return [each.strip() for each in value.split(",")] if isinstance(value, str) else value
