"""The fields at the top of a file: YAML between `---` lines, or TOML between `+++` lines."""

import re
from typing import Any

from greplore.text.lines import split_lines, with_lf

Fields = dict[str, str | list[str]]

# Far above any real header; a parser's time on hostile input grows faster than its size.
MAX_FRONT_MATTER_CHARS = 32_768
_MAX_TITLE_CHARS = 250
_MAX_NESTING = 4
_MAX_BRACKETS = 200
_BLOCK = r"(?s)(---|\+\+\+)[ \t]*[\r\n](.*?[\r\n])(?:\1|\.\.\.)[ \t]*(?=[\r\n]|\Z)"


def _match(text: str) -> re.Match[str] | None:
    if not text.startswith(("---", "+++")):
        return None
    return re.match(_BLOCK, text[:MAX_FRONT_MATTER_CHARS])


def front_matter_end(text: str) -> int:
    """The offset just past the closing mark, or 0."""
    return match.end() if (match := _match(text)) else 0


def front_matter(text: str) -> Fields:
    """Values stay text as written, and nested keys are joined with dots.

    People write headers that no parser takes, such as a title with a colon in it. Each entry is
    then read by itself, so a slip costs no other field.
    """
    if not (match := _match(text)):
        return {}
    block = with_lf(match[2])
    fields: Fields = {}
    _flatten(_toml(block) if match[1] == "+++" else _yaml(block), "", fields, 0)
    return fields


def fields_of(values: dict[str, Any]) -> Fields:
    """Values that a program gives, as the text that front matter would hold. None is left out."""

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: plain(each) for name, each in value.items() if each is not None}
        if isinstance(value, list | tuple | set):
            return list(map(plain, value))
        return str(value).lower() if isinstance(value, bool) else value

    fields: Fields = {}
    _flatten(plain(values), "", fields, 0)
    return fields


def _load(block: str, *, is_toml: bool = False) -> dict[Any, Any] | None:
    """None if the parser refuses it, or it is no table of fields."""
    if len(re.findall(r"[\[{]|[-?:][ \t]++(?=[-?:]\s)", block)) > _MAX_BRACKETS:
        return None
    if is_toml:
        import tomllib

        try:
            return tomllib.loads(block)
        except (ValueError, RecursionError):
            return None
    import yaml

    try:
        loaded = yaml.load(block, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except (yaml.YAMLError, ValueError, RecursionError):
        return None
    return loaded if isinstance(loaded, dict) else None


def _yaml(block: str, depth: int = 0) -> dict[Any, Any]:
    # YAML takes the list in `tags: #draft #news` for a comment.
    block = re.sub(r"(?mi)^(tags?:[ \t]++)(#\w[^\n']*+)$", r"\1'\2'", block)
    if (whole := _load(block)) is not None:
        return whole
    fields: dict[Any, Any] = {}
    for entry in re.split(r"\n(?=[^\s#\]}-])", block.expandtabs(2)):
        head, _, below = entry.partition("\n")
        key, colon, value = head.partition(":")
        if (loaded := _load(entry)) is not None:
            fields |= loaded
        elif colon and not key.startswith("#"):
            fields[_unquoted(key)] = _loose_value(value.strip(), below, depth)
    return fields


def _loose_value(value: str, below: str, depth: int) -> Any:
    lines = [line for line in split_lines(below) if line.strip()[:1] not in ("", "#")]
    if not value and lines and lines[0].lstrip().startswith("-"):
        return [_unquoted(line.lstrip()[1:]) for line in lines if line.lstrip().startswith("-")]
    if not value and lines and ":" in lines[0] and depth < _MAX_NESTING:
        margin = len(lines[0]) - len(lines[0].lstrip())
        return _yaml("\n".join(line.removeprefix(" " * margin) for line in lines), depth + 1)
    value = " ".join([value, *map(str.strip, lines)]).strip()
    # A list may lack its closing bracket. A title such as "[Draft] Chairs" is no list.
    if value.startswith("[") and (value.endswith("]") or "]" not in value):
        return [item for each in value.split(",") if (item := _unquoted(each.strip(" []")))]
    return _unquoted(value)


def _toml(block: str) -> dict[Any, Any]:
    if (whole := _load(block, is_toml=True)) is not None:
        return whole
    fields: dict[Any, Any] = {}
    table = fields
    for entry in re.split(r"\n(?=[ \t]*+[\w.-]++[ \t]*+=|\[\w)", block):
        key, sign, value = entry.partition("=")
        if heading := re.match(r"\[([\w.-]++)\]", entry):
            table = fields[heading[1]] = {}
        elif (loaded := _load(entry, is_toml=True)) is not None:
            table |= loaded
        elif sign:
            table[_unquoted(key)] = _loose_value(" ".join(value.split()), "", 0)
    return fields


def _unquoted(text: str) -> str:
    return text.strip().strip("\"'")


def _flatten(value: Any, prefix: str, fields: Fields, depth: int) -> None:
    # The count of fields bounds what YAML's aliases can multiply.
    if not isinstance(value, dict) or depth > _MAX_NESTING or len(fields) > 1000:
        return
    for key, item in value.items():
        name = f"{prefix}{key}"
        if isinstance(item, dict):
            fields[name] = ""
            _flatten(item, f"{name}.", fields, depth + 1)
        elif isinstance(item, list):
            fields[name] = [*filter(None, map(_item, item))]
        else:
            fields[name] = str(item)


def _item(item: Any) -> str | None:
    """YAML takes the link `[[Note]]` for a list in a list, and `- Chairs: a guide` for a table."""
    for _ in range(2):
        item = item[0] if isinstance(item, list) and len(item) == 1 else item
    if isinstance(item, dict) and len(item) == 1:
        [(key, value)] = item.items()
        return f"{key}: {value}" if isinstance(value, str) else None
    return None if isinstance(item, dict | list) else str(item)


def stated_title(fields: Fields) -> str | None:
    """The `title` field, on one line."""
    title = fields.get("title") or fields.get("Title")
    return (" ".join(title.split())[:_MAX_TITLE_CHARS] or None) if isinstance(title, str) else None
