"""Narrow a view by name, by date and by front matter."""

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from functools import lru_cache

from greplore.errors import InputError
from greplore.index.document import Document
from greplore.index.view import View
from greplore.structure.front_matter import Fields
from greplore.text.fold import fold_letters
from greplore.text.globs import compile_globs

When = str | date | datetime
Where = str | Sequence[str] | Mapping[str, object]

_CONDITION = r"(?s)\s*([^=<>!]+?)\s*(>=|<=|!=|==|=|>|<)(?![<>=])\s*(.*?)\s*"
_ORDERS = {"=": (0,), "==": (0,), "!=": (0,), ">": (1,), ">=": (0, 1), "<": (-1,), "<=": (-1, 0)}
_DATE_FIELDS = ("date", "published", "created", "updated")
_DATE = r"(\d{4})(?:[-/.年](\d\d?)(?:[-/.月](\d\d?)日?|月)?|年)?"
_WRITTEN_DATES = ("%B %d, %Y", "%b %d, %Y", "%d %B %Y", "%d %b %Y", "%Y-%m-%d %H:%M:%S %z")
_AGO_UNITS = {"h": 1 / 24, "d": 1, "w": 7, "m": 30, "y": 365}


def filtered(
    view: View,
    *,
    glob: str | Sequence[str] | None = None,
    since: When | None = None,
    until: When | None = None,
    where: Where | None = None,
) -> View:
    if glob:
        globs = (glob,) if isinstance(glob, str) else tuple(glob)
        named = view
        view = view.remembered(("glob", globs), lambda: named.where_path(glob_matcher(globs)))
    if where:
        tests = _conditions(where)
        view = view.where(lambda document: all(test(document.fields) for test in tests))
    if since or until:
        first = bound(since, is_end=False).timestamp() if since else float("-inf")
        last = bound(until, is_end=True).timestamp() if until else float("inf")
        view = view.where(lambda document: first <= date_of(document) <= last)
    return view


def glob_matcher(globs: Sequence[str]) -> Callable[[str], bool]:
    """Globs as ripgrep takes them: `*.md` at any depth, `*.{md,txt}`, and `!` to leave out."""
    patterns = [each.removeprefix("./") for glob in globs for each in _expand_braces(glob)]
    matches = compile_globs(patterns)
    otherwise = all(pattern.startswith("!") for pattern in patterns)
    return lambda path: otherwise if (verdict := matches(path)) is None else verdict


def _expand_braces(glob: str) -> list[str]:
    globs = [glob]
    while group := re.search(r"\{([^{}]*,[^{}]*)\}", globs[0]):
        globs = [g.replace(group[0], choice, 1) for g in globs for choice in group[1].split(",")]
        if len(globs) > 256:
            raise InputError(f'The glob "{glob}" has over 256 alternatives. Use fewer.')
    return globs


def date_of(document: Document) -> float:
    """A timestamp: from its front matter, else its last change."""
    fields = {name.lower(): value for name, value in document.fields.items()}
    for name in _DATE_FIELDS:
        if isinstance(value := fields.get(name), str) and (span := _span(value)):
            return span[0].timestamp()
    return document.entry.modified


def bound(when: When, *, is_end: bool) -> datetime:
    """The first or last moment of a day, month or year. A time with no zone is local."""
    text = when.isoformat() if isinstance(when, date) else str(when).strip()
    if ago := re.fullmatch(r"(\d{1,3}) ?([hdwmy])", text):
        return datetime.now().astimezone() - timedelta(days=int(ago[1]) * _AGO_UNITS[ago[2]])
    if span := _span(text):
        return span[is_end]
    raise InputError(
        f'"{when}" is not a date. Write it as 2026-03-01, 2026-03, or 7d for a week ago.'
    )


def _span(text: str) -> tuple[datetime, datetime] | None:
    text = text.strip()
    try:
        if parts := re.fullmatch(_DATE, text):
            year, month, day = (int(part) if part else None for part in parts.groups())
            assert year is not None
            first = date(year, 1 if month is None else month, 1 if day is None else day)
            after = (first + timedelta(days=31)).replace(day=1) if month else date(year + 1, 1, 1)
            last = first if day else after - timedelta(days=1)
            span = datetime.combine(first, time.min), datetime.combine(last, time.max)
            return span[0].astimezone(), span[1].astimezone()
        moment = datetime.fromisoformat(text).astimezone()
        return moment, moment
    except (ValueError, OverflowError, OSError):
        pass
    for form in _WRITTEN_DATES:
        try:
            moment = datetime.strptime(text, form).astimezone()
        except (ValueError, OverflowError, OSError):
            continue
        return moment, moment if "%H" in form else moment + timedelta(days=1, microseconds=-1)
    return None


def _conditions(where: Where) -> list[Callable[[Fields], bool]]:
    if isinstance(where, Mapping):
        choices = {n: v if isinstance(v, list | tuple | set) else [v] for n, v in where.items()}
        return [_condition(name, "=", [*map(str, each)]) for name, each in choices.items()]
    if isinstance(where, str):
        where = re.split(r"(?:,\s*|\s+(?:and|AND)\s+)(?=[\w.-]+\s*[=<>!])", where)
    tests = []
    for text in where:
        if not (parts := re.fullmatch(_CONDITION, text)):
            raise InputError(
                f'Cannot read the condition "{text}". Write it as category=chairs or rating>=4.'
            )
        tests.append(_condition(parts[1], parts[2], [parts[3].strip("\"'")]))
    return tests


def _condition(name: str, sign: str, choices: list[str]) -> Callable[[Fields], bool]:
    accepted = _ORDERS[sign]

    def test(fields: Fields) -> bool:
        found = [value for key, value in fields.items() if key.lower() == name.lower()]
        values = [v for each in found for v in ([each] if isinstance(each, str) else each)]
        holds = any(_order(value, wanted) in accepted for value in values for wanted in choices)
        return holds != (sign == "!=")

    return test


@lru_cache(maxsize=4096)
def _order(value: str, wanted: str) -> int | None:
    """-1, 0 or 1 as numbers, else as dates, else as folded text. None if they are not alike."""
    numbers = _number(value), _number(wanted)
    if numbers[0] is not None and numbers[1] is not None:
        return (numbers[0] > numbers[1]) - (numbers[0] < numbers[1])
    spans = [_span(text) if any(map(str.isdigit, text)) else None for text in (value, wanted)]
    if spans[0] and spans[1]:  # every day of a month equals that month
        return (spans[0][0] > spans[1][1]) - (spans[0][0] < spans[1][0])
    if any(spans) or numbers != (None, None):
        return None
    value, wanted = fold_letters(value.strip()), fold_letters(wanted.strip())
    return (value > wanted) - (value < wanted)


def _number(text: str) -> float | None:
    is_number = re.fullmatch(r"\s*[-+]?(?=\.?\d)(\d{1,15}|\d{1,3}(,\d{3}){1,4})?(\.\d+)?\s*", text)
    return float(text.replace(",", "")) if is_number else None
