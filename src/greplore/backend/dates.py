"""Read dates as people write them, in front matter and in filters."""

import re
from datetime import date, datetime, time, timedelta

from greplore.structure.front_matter import Fields

# The first and last moments of a year, a month or a day. A time is both.
Span = tuple[datetime, datetime]

_DATE_FIELDS = ("date", "published", "pubdate", "publishdate", "created", "updated")
_MAX_DATE_CHARS = 80
_NUMERIC = (
    r"(\d{4})(?:(?:[-/.]|[年년] ?)(\d\d?)(?:(?:[-/.]|[月월] ?)(\d\d?)[日일]?|[月월])?|[年년])?"
)
# Hours from UTC. An abbreviation that is not here, or names two zones, is read as local time.
_ZONES = {
    "EST": -5,
    "EDT": -4,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "WET": 0,
    "WEST": 1,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "MSK": 3,
    "HKT": 8,
    "SGT": 8,
    "JST": 9,
    "KST": 9,
    "AEST": 10,
    "AEDT": 11,
    "NZST": 12,
    "NZDT": 13,
}


def stated_date(fields: Fields) -> tuple[float | None, str | None]:
    """The timestamp that front matter gives, or else the text of a date that cannot be read."""
    lowered = {name.lower(): value for name, value in fields.items()}
    unread = None
    for name in _DATE_FIELDS:
        if not (value := lowered.get(name)):
            continue
        text = (value if isinstance(value, str) else ", ".join(value)).strip().strip("[]")
        if re.fullmatch(r"[0-9]{10}(?:[0-9]{3})?", text):  # Unix time, maybe in milliseconds
            return float(text[:10]), None
        if span := date_span(text):
            return span[0].timestamp(), None
        # `published: true` says something else.
        if text and (name == "date" or any(map(str.isdigit, text))):
            unread = unread or text
    return None, unread


def date_span(text: str) -> Span | None:
    """None unless the text is a date with a year that can be read in only one way.

    A time with no zone is local.
    """
    text = text.strip()
    if len(text) > _MAX_DATE_CHARS or not re.search(r"\d{4}", text):
        return None
    try:
        if parts := re.fullmatch(_NUMERIC, text):
            return _days(
                int(parts[1]), *(int(part) if part else None for part in parts.groups()[1:])
            )
        try:
            moment = datetime.fromisoformat(text).astimezone()
        except ValueError:
            span = _written(text)
            return span and (span[0].astimezone(), span[1].astimezone())
        return moment, moment
    except (ValueError, OverflowError, OSError):
        return None


def _days(year: int, month: int | None = None, day: int | None = None) -> Span:
    first = date(year, 1 if month is None else month, 1 if day is None else day)
    after = (first + timedelta(days=31)).replace(day=1) if month else date(year + 1, 1, 1)
    last = first if day else after - timedelta(days=1)
    return datetime.combine(first, time.min).astimezone(), datetime.combine(
        last, time.max
    ).astimezone()


def _written(text: str) -> Span | None:
    from dateutil import parser

    # dateutil takes GMT+2 to be behind UTC, as POSIX does and nobody else.
    text = re.sub(r"(?:GMT|UTC)(?=[-+]\d)| \([A-Za-z ]+\)$", "", text)

    def read(default: datetime, is_day_first: bool) -> datetime:
        return parser.parse(text, default=default, dayfirst=is_day_first, tzinfos=_zone)

    # What the text leaves out, or leaves in doubt, differs between the two readings.
    one = read(datetime(2000, 1, 1, 0), False)
    other = read(datetime(2004, 3, 2, 1), not re.match(r"\d{4}", text))
    if (one.year, one.month) != (other.year, other.month) or f"{one.year}" not in text:
        return None
    if one.hour != other.hour:
        return _days(one.year, one.month, one.day if one.day == other.day else None)
    return (one, one) if one.day == other.day else None


def _zone(name: str | None, offset: int | None) -> int | None:
    if offset is None and name and name in _ZONES:
        return _ZONES[name] * 3600
    return offset
