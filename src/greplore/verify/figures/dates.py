"""Find the dates and the times of day in a text."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache

from greplore.verify.figures.figure import Date, Figure
from greplore.verify.figures.numerals import han_number
from greplore.verify.lexicons import LEXICONS
from greplore.verify.quantities import alternatives

_DAY = r"(?:3[01]|[12]\d|0?[1-9])(?!\d|[.,:]\d)(?:st|nd|rd|th|er|º)?"
_YEAR = r"[12]\d{3}(?!\d)"
_HAN = "〇零一二三四五六七八九十"
_MERIDIEM = r"[ap]\.?\ ?m(?:\.(?=\ ?[^\s\w]|\ [a-z])|\b)"
_TIME = re.compile(
    rf"""(?xi) (?<![\d:.,$]) (?P<hour>2[0-4]|[01]?\d)
      (?: : (?P<minute>[0-5]?\d) (?::[0-5]\d(?:\.\d+)?)? (?!\d) (?:\s?(?P<half>{_MERIDIEM}))?
        | (?:\.(?P<dotted>[0-5]\d))? \s? (?P<bare>{_MERIDIEM})
        | \s? (?: o['’]clock | Uhr\b | [点點](?![\d一-十]) )
        | (?= \s?(?:[-–]|to|and|until)\s? \d\d?(?::\d\d)? \s? {_MERIDIEM} ) )
    | \b (?P<named>noon|midday|midnight) \b"""
)
_NOON = 12 * 60


@cache
def month_numbers() -> dict[str, int]:
    """The number of each month by its names, in every language."""
    months = (enumerate(lexicon.months.split(), 1) for lexicon in LEXICONS)
    return {name: n for each in months for n, names in each for name in names.split(",")}


@cache
def _date() -> re.Pattern[str]:
    month = rf"{alternatives(month_numbers())}"
    other_day = rf"(?:\s?(?:[-–&]|to|and)\s?{_DAY})?"
    year = rf"(?:\.?,?\s+(?:of\s+|de\s+)?{_YEAR})"
    return re.compile(
        rf"""(?xi) (?<![A-Za-z\d]) (?:
          (?P<spelt> (?<![.,:]) {_DAY} {other_day} \.?[\s-]+ (?:of\s+|de\s+)?
              {month} (?:{year}|-{_YEAR})?
            | {month} (?: \.?\s+ (?:the\s+)? {_DAY} {other_day} {year}? | {year} ) )
        | (?<![./-]) (?P<numeric> {_YEAR} (?P<a>[-/.]) \d\d? (?P=a) \d\d?
            | \d\d? (?P<b>[-/.]) \d\d? (?P=b) {_YEAR} | \d\d? / \d\d? / \d\d ) (?! \d | [./]\d ) )
        | (?: (?P<y>\d{{4}}|[{_HAN}]{{4}}) \s?[年년]\s? )? (?P<m>\d\d?|[{_HAN}]{{1,2}}) \s?[月월]
            (?: \s? (?P<d>\d\d?|[{_HAN}]{{1,3}}) \s?[日号號일] )?"""
    )


def dates_in(text: str) -> Iterator[Figure]:
    for found in _date().finditer(text):
        if found["spelt"]:
            dates = _spelt(found["spelt"])
        elif found["numeric"]:
            dates = _numeric(found["numeric"])
        elif found["y"] or found["d"]:
            year, month, day = (int(han_number(found[part] or "0") or 0) for part in "ymd")
            dates = ((year, month, day),)
        else:
            continue
        if dates:
            yield Figure("date", *found.span(), dates=dates)


def _spelt(text: str) -> tuple[Date, ...]:
    """A span of days, as in 14–16 March, gives its first and its last."""
    months = month_numbers()
    name = next((word for word in re.findall(r"[^\W\d]+", text) if word.lower() in months), "")
    numbers = [int(digits) for digits in re.findall(r"\d+", text)]
    year = numbers.pop() if numbers[-1] > 31 else 0
    if not name or (name in ("may", "march", "mar") and not year):  # "all 3 may go"
        return ()
    return tuple((year, months[name.lower()], day) for day in numbers or [0])


@lru_cache(maxsize=1024)
def _numeric(text: str) -> tuple[Date, ...]:
    """The dates that digits may mean: 03/04/2026 is read both ways."""
    from dateutil.parser import parse

    dates: dict[Date, None] = {}
    for day_first in (False,) if text[:4].isdigit() else (False, True):
        with suppress(ValueError, OverflowError):
            date = parse(text.replace(".", "/"), dayfirst=day_first)
            dates[date.year, date.month, date.day] = None
    return tuple(dates)


def times_in(text: str) -> Iterator[Figure]:
    for found in _TIME.finditer(text):
        if found["named"]:
            values = [0 if found["named"].lower() == "midnight" else _NOON]
        else:
            hour = int(found["hour"])
            minutes = hour % 24 * 60 + int(found["minute"] or found["dotted"] or 0)
            half = (found["half"] or found["bare"] or "").lower()
            if half and hour <= 12:
                values = [minutes % _NOON + _NOON * half.startswith("p")]
            elif hour <= 12 and not found["hour"].startswith("0"):
                values = [minutes % _NOON, minutes % _NOON + _NOON]
            else:
                values = [minutes]
        yield Figure("time", *found.span(), values=tuple(values), is_name=bool(found["named"]))
