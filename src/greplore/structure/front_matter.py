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
    """Values stay text as written, and nested keys are joined with dots."""
    if not (match := _match(text)):
        return {}
    block = with_lf(match[2])
    fields: Fields = {}
    _flatten(_parse(block, is_toml=match[1] == "+++"), "", fields, 0)
    return fields


def _parse(block: str, *, is_toml: bool) -> Any:
    import tomllib

    import yaml

    too_deep = block.count("[") + block.count("{") + block.count("- - ") > _MAX_BRACKETS
    try:
        if not too_deep and is_toml:
            return tomllib.loads(block)
        if not too_deep:
            return yaml.load(block, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except (yaml.YAMLError, ValueError, RecursionError):
        pass
    # People write headers that no parser takes, such as a title with a colon in it.
    pairs = (line.partition("=" if is_toml else ":") for line in split_lines(block))
    return {key.strip(): value.strip().strip("\"'") for key, found, value in pairs if found}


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
            fields[name] = [str(each) for each in item if not isinstance(each, dict | list)]
        else:
            fields[name] = str(item)


def stated_title(fields: Fields) -> str | None:
    """The `title` field, on one line."""
    title = fields.get("title") or fields.get("Title")
    return (" ".join(title.split())[:_MAX_TITLE_CHARS] or None) if isinstance(title, str) else None
