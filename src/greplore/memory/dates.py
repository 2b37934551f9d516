"""Find the dates that a text mentions, and resolve them against the day it was written.

Patterns pick the expressions, since a parser that searches free text takes "may" and "second"
for dates. dateutil reads written dates and does the calendar arithmetic.
"""

import re
from collections.abc import Callable, Iterator
from datetime import date, datetime, timedelta
from functools import cache
from typing import NamedTuple

from dateutil.parser import parse
from dateutil.relativedelta import MO, SA, relativedelta, weekday

from greplore.text.pattern import Pattern

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NUMBER_WORDS = "one two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {word: n for n, word in enumerate(_NUMBER_WORDS.split(), 1)}
_NUMBERS |= {"a": 1, "an": 1, "couple": 2, "few": 3, "several": 4, "两": 2, "几": 3}
_NUMBERS |= {char: n for n, char in enumerate("一二三四五六七八九十", 1)}
_UNITS = {"天": "day", "周": "week", "星期": "week", "月": "month", "年": "year"}
_STEPS = {"last": -1, "previous": -1, "past": -1, "this": 0, "next": 1, "coming": 1}
_STEPS |= {"上": -1, "去": -1, "这": 0, "本": 0, "今": 0, "下": 1, "明": 1}
_NAMED_DAYS = {
    **dict.fromkeys(("day before yesterday", "前天"), -2),
    **dict.fromkeys(("day after tomorrow", "后天"), 2),
    **dict.fromkeys(("yesterday", "last night", "昨天", "昨晚"), -1),
    **dict.fromkeys(("today", "tonight", "this morning", "this afternoon", "this evening"), 0),
    **dict.fromkeys(("今天", "今晚"), 0),
    **dict.fromkeys(("tomorrow", "明天"), 1),
}
# How many days "two weeks ago" and the like may be out by.
_SLACK = {"day": 1, "week": 3, "month": 12, "year": 120}
# A date with no year is taken to be past, unless it is as near as this or the tense says so.
_NEAR_FUTURE_DAYS = 60
_FUTURE = re.compile(r"(?i)\b(will|going to|plan(s|ning)?|upcoming|due|scheduled)\b|['’]ll\b")
_SENTENCE_END = re.compile(r"[.!?](?=\s)|[\r\n。！？]")
_SENTENCE_REACH = 240
_IN_A_NAME = re.compile(r"^[/\\$@#]|\(\)|[./][a-z]$")  # as in today.txt and date.today()

_WEEKDAY = f"({'|'.join(_WEEKDAYS)})"
_MONTHS = "january|february|march|april|may|june|july|august|september|october|november|december"
_MONTH = rf"(?:{_MONTHS}|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\.?)"
_COUNT = rf"(?:a )?(\d{{1,3}}|an?|couple|few|several|{_NUMBER_WORDS.replace(' ', '|')})(?: of)?"
_UNIT = "(day|week|month|year)s?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_YEAR = r"(?:19|20)\d\d"

Days = tuple[date, date]


class DateExpression(NamedTuple):
    """Words of a text that name some days, and those days."""

    start: date
    end: date  # the last day
    expression: str
    offset: int
    slack: int  # days of vagueness on each side
    is_relative: bool


class _Context(NamedTuple):
    """The day against which a date in words is read, and whether it speaks of a plan."""

    today: date
    is_future: bool


def mentions(text: str, today: date) -> Iterator[DateExpression]:
    finder, rules = _compiled()
    for start, end, *_ in finder.find(text):
        expression = text[start:end]
        if expression.isalpha() and _IN_A_NAME.search(text[max(start - 1, 0) : end + 2]):
            continue
        first, last = sentence_around(text, start, end)
        context = _Context(today, bool(_FUTURE.search(text, first, last)))
        for pattern, resolve in rules:
            if not (parts := pattern.fullmatch(expression.lower())):
                continue
            try:
                days = resolve(context, *parts.groups(""))
            except (ValueError, OverflowError):  # such as 31 February
                break
            slack = _SLACK[_UNITS.get(parts[2], parts[2])] if resolve in (_ago, _ahead) else 0
            is_relative = resolve not in (_written, _numeric, _month, _year)
            yield DateExpression(*days, expression, start, slack, is_relative)
            break


def sentence_around(text: str, start: int, end: int) -> tuple[int, int]:
    first, limit = max(start - _SENTENCE_REACH, 0), min(end + _SENTENCE_REACH, len(text))
    for found in _SENTENCE_END.finditer(text, first, start):
        first = found.end()
    after = _SENTENCE_END.search(text, end, limit)
    return first, after.end() if after else limit


def _shift(count: str, unit: str) -> relativedelta:
    number = int(count) if count.isdecimal() else _NUMBERS[count]
    unit = _UNITS.get(unit, unit)
    if unit in ("day", "week"):
        return relativedelta(days=number * (7 if unit == "week" else 1))
    return relativedelta(months=number * (12 if unit == "year" else 1))


def _ago(context: _Context, count: str, unit: str) -> Days:
    day = context.today - _shift(count, unit)
    return day, day


def _ahead(context: _Context, count: str, unit: str) -> Days:
    day = context.today + _shift(count, unit)
    return day, day


def _stretch(context: _Context, count: str, unit: str) -> Days:
    return context.today - _shift(count or "1", unit), context.today


def _named_day(context: _Context, name: str) -> Days:
    day = context.today + timedelta(_NAMED_DAYS[name])
    return day, day


def _weekday(context: _Context, step: str, name: str) -> Days:
    way = _STEPS.get(step, 0)
    number = _WEEKDAYS.index(name)
    if step == "this":
        day = context.today + timedelta(number - context.today.weekday())
        if day >= context.today or not context.is_future:
            return day, day
    direction = way or (1 if context.is_future else -1)
    day = context.today + relativedelta(days=way, weekday=weekday(number, direction))
    return day, day


def _weekday_in_week(context: _Context, step: str, name: str) -> Days:
    number = _WEEKDAYS.index(name) if name.isascii() else min("一二三四五六日天".index(name), 6)
    day = _period(context, step, "week")[0] + timedelta(number)
    return day, day


def _period(context: _Context, step: str, unit: str) -> Days:
    unit, way = _UNITS.get(unit, unit), _STEPS[step]
    if unit in ("weekend", "周末"):
        monday = context.today + relativedelta(weeks=way, weekday=MO(-1))
        first = monday + relativedelta(weekday=SA)
        return first, first + timedelta(1)
    to_first = {
        "week": relativedelta(weekday=MO(-1)),
        "month": relativedelta(day=1),
        "year": relativedelta(month=1, day=1),
    }
    length = _shift("1", unit)
    first = context.today + to_first[unit] + length * way
    return first, first + length - timedelta(1)


def _in_likely_year(context: _Context, text: str) -> date:
    # A leap year, so that 29 February parses.
    read = parse(text, default=datetime(2000, 1, 1)).date()
    if re.search(r"\d{4}|/.*/", text):
        return read
    day = read + relativedelta(year=context.today.year + 1)
    reach = 365 - _NEAR_FUTURE_DAYS if context.is_future else _NEAR_FUTURE_DAYS
    while (day - context.today).days > reach:
        day = read + relativedelta(year=day.year - 1)
    return day


def _written(context: _Context, *forms: str) -> Days:
    day = _in_likely_year(context, "".join(forms))
    return day, day


def _numeric(context: _Context, year: str, month: str, day: str) -> Days:
    return _written(context, f"{year}-{month}-{day}" if year else f"{month}/{day}")


def _month(context: _Context, *forms: str) -> Days:
    first = _in_likely_year(context, "".join(forms))
    return first, first + relativedelta(day=31)


def _stepped_month(context: _Context, step: str, name: str) -> Days:
    month, way, today = parse(f"1 {name} 2000").month, _STEPS[step], context.today
    first = date(today.year + way * ((month - today.month) * way <= 0), month, 1)
    return first, first + relativedelta(day=31)


def _year(context: _Context, year: str) -> Days:
    return date(int(year), 1, 1), date(int(year), 12, 31)


def _word(pattern: str) -> str:
    return rf"\b(?:{pattern})\b"


# Where two could start at one place, the longer comes first.
_RULES: list[tuple[str, Callable[..., Days]]] = [
    (rf"\b({_YEAR})[-/](\d\d?)[-/](\d\d?)", _numeric),
    (rf"(?:({_YEAR})年)?(\d\d?)月(\d\d?)[日号]", _numeric),
    (_word(rf"({_MONTH} {_DAY}(?:,? {_YEAR})?)"), _written),
    (_word(rf"({_DAY} (?:of )?{_MONTH}(?:,? {_YEAR})?)"), _written),
    (_word(rf"(\d\d?/\d\d?/{_YEAR})|on (\d\d?/\d\d?(?:/(?:\d\d)?\d\d)?)"), _written),
    (_word(rf"(?:in |during )?({_MONTH} (?:of )?{_YEAR})"), _month),
    (_word(rf"(?:in|during) ({_MONTHS})"), _month),
    (_word(rf"(last|next) ({_MONTHS})"), _stepped_month),
    (_word(rf"in ({_YEAR})"), _year),
    (_word(rf"{_COUNT} {_UNIT} (?:ago|back)"), _ago),
    (_word(rf"in {_COUNT} {_UNIT}"), _ahead),
    (_word(rf"{_COUNT} {_UNIT} from (?:now|today)"), _ahead),
    (_word(rf"(last|this|next) week,? (?:on )?{_WEEKDAY}"), _weekday_in_week),
    (_word(rf"(?:this )?(last|past|this|next|coming|on) {_WEEKDAY}"), _weekday),
    (_word(r"(?:this |the )?(last|past|this|next|coming) (weekend)"), _period),
    (_word(rf"(?:last|past) {_COUNT} {_UNIT}"), _stretch),
    (_word(rf"(?:the last|past) (){_UNIT}"), _stretch),
    (_word(r"(last|this|next) (week|month|year)"), _period),
    (_word(f"({'|'.join(name for name in _NAMED_DAYS if name.isascii())})"), _named_day),
    (f"({'|'.join(name for name in _NAMED_DAYS if not name.isascii())})", _named_day),
    (r"(\d{1,3}|[一二两三四五六七八九十几])个?(天|周|星期|月|年)[以之]?前", _ago),
    (r"(\d{1,3}|[一二两三四五六七八九十几])个?(天|周|星期|月|年)[以之]?后", _ahead),
    (r"([上这本下])个?(?:周|星期)([一二三四五六日天])", _weekday_in_week),
    (r"([上这本下])个?(周末|周|星期|月)", _period),
    (r"([去今明])(年)", _period),
]


@cache
def _compiled() -> tuple[Pattern, list[tuple[re.Pattern[str], Callable[..., Days]]]]:
    """RE2 scans for all the rules at once, many times as fast as `re` would."""
    finder = Pattern("|".join(f"(?:{pattern})" for pattern, _ in _RULES))
    return finder, [(re.compile(pattern), resolve) for pattern, resolve in _RULES]
