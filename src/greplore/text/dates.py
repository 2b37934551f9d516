"""Find the dates in a folded text, and write a date in its other forms."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from functools import cache
from typing import NamedTuple

from greplore.text.fold import fold
from greplore.text.words import BY_NAME

_YEAR = r"(?P<y>[12]\d{3})"
_DAY = r"(?P<d>\d\d?)"
_NAME = r"(?P<name>[^\s\d.,/'-]{3,})"
_ORDINAL = r"(?:\.|st|nd|rd|th|er|º)?"
_FORMS = (
    rf"{_YEAR}(?P<mark>[-/.])(?P<m>\d\d?)(?P=mark){_DAY}",
    rf"{_YEAR}[年년](?P<m>\d\d?)[月월]{_DAY}[日号일]",
    rf"{_DAY}(?P<mark>[-/]|\. ?)(?P<m>\d\d?)(?P=mark){_YEAR}",
    rf"{_DAY}{_ORDINAL}[ -](?:de |of |d')?{_NAME}\.?,?[ -](?:del? )?{_YEAR}",
    rf"{_NAME}\.? {_DAY}{_ORDINAL},? {_YEAR}",
    rf"{_YEAR}\.? (?:m\. |թ\. )?{_NAME}\.? {_DAY}",
)


class WrittenDate(NamedTuple):
    """A date in a text. `03/04/2024` has two readings."""

    text: str
    readings: list[date]
    language: str  # of its month's name, if it has one


def dates_in(folded: str, languages: Sequence[str]) -> Iterator[WrittenDate]:
    """`languages` settle a month's name that several have."""
    for form in _FORMS:
        for found in re.finditer(rf"(?<![0-9a-z])(?<!\d[./-]){form}(?!\d|[./-]\d)", folded):
            parts = found.groupdict()
            year, day, language = int(parts["y"]), int(parts["d"]), ""
            if "name" in parts:
                months = _months_named().get(parts["name"], {})
                language = next((n for n in (*languages, *months) if n in months), "")
                pairs = [(months[language], day)] if language else []
            else:
                pairs = [(int(parts["m"]), day)]
                if found.start("d") < found.start("y") and parts["mark"] in "/-":
                    pairs.append((day, int(parts["m"])))
            readings = [each for pair in dict.fromkeys(pairs) if (each := _date(year, *pair))]
            if readings:
                yield WrittenDate(found[0], readings, language)


def date_forms(day: date, languages: Sequence[str]) -> dict[str, bool]:
    """The ways to write a date, folded, each with whether it can mean no other day."""
    y, m, d = day.year, day.month, day.day
    sure = [f"{y}年{m}月{d}日", f"{y}年{m:02}月{d:02}日", f"{y}년{m}월{d}일"]
    # In a timestamp the day and the hour make one word.
    sure += [f"{day}t{hour:02}" for hour in range(24)]
    unsure: list[str] = []
    for mm, dd in ((f"{m:02}", f"{d:02}"), (str(m), str(d))):
        sure += [f"{y}{mark}{mm}{mark}{dd}" for mark in "-/."]
        sure += [f"{dd}.{mm}.{y}", f"{dd}. {mm}. {y}"]
        for mark in "/-":
            either = f"{dd}{mark}{mm}{mark}{y}", f"{mm}{mark}{dd}{mark}{y}"
            (sure if d > 12 or d == m else unsure).extend(either)
    nth = f"{d}{'th' if 3 < d < 21 else {1: 'st', 2: 'nd', 3: 'rd'}.get(d % 10, 'th')}"
    for name in dict.fromkeys(["english", *languages]):
        language = BY_NAME[name]
        for month in language.months.split()[m - 1].split(",") if language.months else ():
            month = month.replace("_", " ")
            for dd in (str(d), f"{d:02}"):
                sure += [language.date.format(d=dd, month=month, y=y), f"{dd} {month} {y}"]
            if name == "english":
                sure += [f"{month} {d} {y}", f"{month}. {d}, {y}", f"{month} {nth}, {y}"]
                sure += [f"{nth} {month} {y}", f"{nth} of {month} {y}", f"{d} {month}, {y}"]
                sure += [f"{d:02}-{month}-{y}", f"{d:02}/{month}/{y}"]
            elif name == "french" and d == 1:
                sure.append(f"1er {month} {y}")
    return {fold(text).text: text not in unsure for text in (*sure, *unsure)}


def _date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None


@cache
def _months_named() -> dict[str, dict[str, int]]:
    """For each name, its month in each language that has it."""
    months: dict[str, dict[str, int]] = {}
    for language in BY_NAME.values():
        # Hebrew writes "in" onto the name.
        prefix = language.date.partition("{month}")[0].rpartition(" ")[2]
        for number, names in enumerate(language.months.split(), 1):
            for name in names.split(","):
                for written in (name, prefix + name):
                    months.setdefault(written, {})[language.name] = number
    return months
