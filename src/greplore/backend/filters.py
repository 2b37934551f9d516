"""Narrow a view by name, by date and by front matter."""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime, timedelta
from functools import lru_cache

from greplore.backend.dates import date_span
from greplore.backend.scope import UNREAD_DATE
from greplore.backend.view import View
from greplore.errors import InputError
from greplore.text.fold import fold_letters

When = str | date | datetime
Where = str | Sequence[str] | Mapping[str, object]

_SIGN = r"(>=|<=|!=|==|=|>|<)"
_ORDERS = {"=": (0,), "==": (0,), "!=": (0,), ">": (1,), ">=": (0, 1), "<": (-1,), "<=": (-1, 0)}
# People list these with commas as often as with brackets.
_LIST_FIELDS = frozenset({"tags", "tag", "categories", "keywords", "aliases", "topics", "labels"})
_MAX_WHERE_CHARS = 10_000
_AGO_UNITS = {"h": 1 / 24, "d": 1, "w": 7, "m": 30, "y": 365}


def filtered(
    view: View,
    *,
    glob: str | Sequence[str] | None = None,
    since: When | None = None,
    until: When | None = None,
    where: Where | None = None,
    warn: Callable[[str], None] | None = None,
) -> View:
    """The files that pass every filter. `warn` is told of dates that could not be read."""
    if glob:
        view = view.matching((glob,) if isinstance(glob, str) else glob)
    for name, sign, choices in _conditions(where) if where else ():
        values = (v for v in view.field_values(name) if _holds(name, v, _ORDERS[sign], choices))
        view = view.with_field(name, values, negated=sign == "!=")
    if since or until:
        if warn and (unread := view.field_values(UNREAD_DATE)):
            warn(_unread_dates_warning({p: text for text, paths in unread.items() for p in paths}))
        first = bound(since, is_end=False).timestamp() if since else None
        view = view.dated(first, bound(until, is_end=True).timestamp() if until else None)
    return view


def _unread_dates_warning(unread: dict[str, str]) -> str:
    path, text = min(unread.items())
    more = f" and {len(unread) - 1} more" if len(unread) > 1 else ""
    return (
        f'"{path}"{more}: the date "{text[:80]}" cannot be read, or can be read in two ways, so '
        "the file's last change was used. Write it as 2026-03-01."
    )


def bound(when: When, *, is_end: bool) -> datetime:
    """The first or last moment of a day, month or year. A time with no zone is local."""
    text = when.isoformat() if isinstance(when, date) else str(when).strip()
    if ago := re.fullmatch(r"(\d{1,3}) ?([hdwmy])", text):
        return datetime.now().astimezone() - timedelta(days=int(ago[1]) * _AGO_UNITS[ago[2]])
    if span := date_span(text):
        return span[is_end]
    raise InputError(
        f'"{when}" is not a date. Write it as 2026-03-01, 2026-03, or 7d for a week ago.'
    )


def _conditions(where: Where) -> list[tuple[str, str, list[str]]]:
    """Each as a field's name, a sign, and values of which any may satisfy it."""
    if isinstance(where, Mapping):
        choices = {n: v if isinstance(v, list | tuple | set) else [v] for n, v in where.items()}
        return [(name.lower(), "=", [*map(str, each)]) for name, each in choices.items()]
    texts = [where] if isinstance(where, str) else where
    if sum(map(len, texts)) > _MAX_WHERE_CHARS:
        raise InputError(f"The conditions have over {_MAX_WHERE_CHARS:,} characters. Use fewer.")
    if isinstance(where, str):
        texts = re.split(r"(?:,\s*+|(?<!\s)\s++(?:and|AND)\s++)(?=[\w.-]++\s*+[=<>!])", where)
    tests = []
    for text in texts:
        parts = re.match(rf"([^=<>!]++){_SIGN}(?![<>=])", text)
        if not parts or not parts[1].strip():
            raise InputError(
                f'Cannot read the condition "{text.strip()[:200]}". '
                "Write it as category=chairs or rating>=4."
            )
        wanted = text[parts.end() :].strip().strip("\"'")
        tests.append((parts[1].strip().lower(), parts[2], [wanted]))
    return tests


def _holds(name: str, value: str, accepted: Sequence[int], choices: list[str]) -> bool:
    values = [value]
    if name in _LIST_FIELDS:
        values += value.split(",")
        values += [tag for v in values if v.lstrip().startswith("#") for tag in v.split("#")[1:]]
    return any(_order(each, wanted) in accepted for each in values for wanted in choices)


@lru_cache(maxsize=4096)
def _order(value: str, wanted: str) -> int | None:
    """-1, 0 or 1 as numbers, else as dates, else as folded text. None if they are not alike."""
    numbers = _number(value), _number(wanted)
    if numbers[0] is not None and numbers[1] is not None:
        return (numbers[0] > numbers[1]) - (numbers[0] < numbers[1])
    spans = date_span(value), date_span(wanted)
    if spans[0] and spans[1]:  # every day of a month equals that month
        return (spans[0][0] > spans[1][1]) - (spans[0][0] < spans[1][0])
    if any(spans) or numbers != (None, None):
        return None
    value, wanted = fold_letters(value.strip()), fold_letters(wanted.strip())
    return (value > wanted) - (value < wanted)


def _number(text: str) -> float | None:
    is_number = re.fullmatch(
        r"[-+]?(?=\.?\d)(\d{1,15}|\d{1,3}(,\d{3}){1,4})?(\.\d+)?", text.strip()
    )
    return float(text.replace(",", "")) if is_number else None
