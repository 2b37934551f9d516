"""Show a cell's value as Excel does under a number format such as `$#,##0.00` or `d mmm yyyy`.

The point, the comma and the names of months are those of English: a workbook does not record the
reader's own.
"""

import datetime
import operator
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

Moment = datetime.date | datetime.time | datetime.timedelta

_TOKEN = re.compile(
    r'"[^"]*"?|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+|.', re.I | re.DOTALL
)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d+(?:\.\d+)?)\]")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_PLACES = ("0", "#", "?")
_EMPTY_PLACE = {"0": "0", "#": "", "?": " "}
_LONGEST_CODE = 255
_EXACT = Context(prec=1200, rounding=ROUND_HALF_UP)
_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_ELAPSED_SECONDS = {"h": 3600, "m": 60, "s": 1}


class _Section(NamedTuple):
    """One of the parts between semicolons: for positive numbers, negative ones, zero and text."""

    tokens: tuple[str, ...]
    condition: tuple[str, float] | None


def general(value: float) -> str:
    """Excel keeps 15 digits, which hides the noise of binary fractions."""
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def format_number(value: float, code: str) -> str:
    if code in ("General", "@", "") or not abs(value) < 1e300:
        return general(value)
    tokens, has_sign = _choose(_sections(code), value)
    number = abs(Decimal(general(value))).scaleb(2 * tokens.count("%"))
    if not any(token in _PLACES for token in tokens):
        is_general = [token.lower() in ("general", "@") for token in tokens]
        pieces = zip(tokens, is_general, strict=True)
        text = "".join(general(abs(value)) if shown else _literal(t) for t, shown in pieces)
    elif "/" in tokens and (fraction := _fraction(number, tokens)):
        text = fraction
    elif marks := [at for at, token in enumerate(tokens) if token.lower() in ("e+", "e-")]:
        text = _scientific(number, tokens, marks[0])
    else:
        text = _decimal(number, tokens)
    is_negative = value < 0 and has_sign and re.search("[1-9]", text)
    return "-" * bool(is_negative) + " ".join(text.split())


def format_moment(value: Moment, code: str) -> str:
    """A date, a time of day or a duration."""
    tokens = _sections(code)[0].tokens
    epoch = datetime.datetime(1899, 12, 30)
    if isinstance(value, datetime.timedelta):
        moment = epoch + abs(value)
    elif isinstance(value, datetime.time):
        moment = datetime.datetime.combine(epoch, value)
    else:
        moment = datetime.datetime.fromisoformat(value.isoformat())
    # Seconds are rounded to the places shown. Larger units are cut off.
    step = 10 ** max(0, 6 - tokens.count("0"))
    if moment.year < datetime.MAXYEAR:
        moment += datetime.timedelta(microseconds=step // 2)
    kinds = [token.lower() for token in tokens]
    units = [(at, kind.strip("[")[0]) for at, kind in enumerate(kinds) if _is_unit(kind)]
    # An m means minutes after hours or beside seconds, and else the month.
    letters = "".join(unit for _, unit in units)
    minutes = {units[found.start()][0] for found in re.finditer("(?<=h)m|m(?=s)|(?<=^s)m", letters)}
    is_twelve_hour = "am/pm" in kinds or "a/p" in kinds
    fraction = iter(f"{moment.microsecond:06}")
    text = ""
    for at, kind in enumerate(kinds):
        if kind in ("am/pm", "a/p"):
            text += (tokens[at] if kind == "a/p" else "AM/PM").split("/")[moment.hour >= 12]
        elif kind == "0":
            text += next(fraction, "0")
        elif not _is_unit(kind):
            text += _literal(tokens[at])
        elif kind[0] == "[":
            count = int((moment - epoch).total_seconds()) // _ELAPSED_SECONDS[kind[1]]
            text += str(count).zfill(len(kind) - 2)
        elif at in minutes and len(kind) <= 2:
            text += str(moment.minute).zfill(len(kind))
        else:
            text += _unit(moment, kind, is_twelve_hour)
    is_negative = isinstance(value, datetime.timedelta) and value.days < 0
    return "-" * is_negative + " ".join(text.split())


@lru_cache(1024)
def _sections(code: str) -> tuple[_Section, ...]:
    sections = [_Section((), None)]
    for token in _TOKEN.findall(code[:_LONGEST_CODE]):
        if token == ";":
            sections.append(_Section((), None))
        elif found := _CONDITION.fullmatch(token):
            sections[-1] = _Section(sections[-1].tokens, (found[1], float(found[2])))
        else:
            sections[-1] = _Section((*sections[-1].tokens, token), sections[-1].condition)
    return tuple(sections)


def _choose(sections: tuple[_Section, ...], value: float) -> tuple[tuple[str, ...], bool]:
    """The section for a value, and whether a minus sign goes before it."""
    sections = tuple(s for s in sections[:3] if "@" not in s.tokens) or sections[:1]
    if any(section.condition for section in sections):
        for tokens, condition in sections:
            if condition is None or _COMPARISONS[condition[0]](value, condition[1]):
                # Beside other sections, one for negative numbers alone writes its own sign.
                is_negative = condition and condition[0] in ("<", "<=") and condition[1] <= 0
                return tokens, not (is_negative and len(sections) > 1)
        return ("General",), True
    index = 1 if value < 0 else 2 if value == 0 else 0
    return (sections[index].tokens, False) if index < len(sections) else (sections[0].tokens, True)


def _literal(token: str) -> str:
    if token[0] == '"':
        return token.strip('"')
    if token[0] == "[":  # a currency with its locale, or else a colour
        return token[2:-1].partition("-")[0] if token.startswith("[$") else ""
    if len(token) == 2 and token[0] in "\\_*":  # as written, as padding, or as filling
        return {"\\": token[1], "_": " ", "*": ""}[token[0]]
    return token


def _rounded(number: Decimal, places: int) -> Decimal:
    return number.quantize(Decimal(1).scaleb(-places), context=_EXACT)


def _decimal(number: Decimal, tokens: tuple[str, ...]) -> str:
    kept: list[str] = []
    is_grouped = False
    for at, token in enumerate(tokens):
        if token != "," or not (kept and kept[-1] in (*_PLACES, ".")):
            kept.append(token)
        elif next((t for t in tokens[at:] if t != ","), "") in _PLACES:
            is_grouped = True
        else:  # After the last digit, each comma stands for a thousand.
            number = number.scaleb(-3)
    point = kept.index(".") if "." in kept else len(kept)
    before, after = kept[:point], kept[point + 1 :]
    places = [token for token in after if token in _PLACES]
    whole, _, decimals = f"{_rounded(number, len(places)):f}".partition(".")
    digits = iter(decimals.rstrip("0"))
    tail = "".join(next(digits, _EMPTY_PLACE[t]) if t in _PLACES else _literal(t) for t in after)
    return _whole(whole.lstrip("0"), before, is_grouped) + "." * (point < len(kept)) + tail


def _whole(digits: str, tokens: list[str], is_grouped: bool = False) -> str:
    """Fill the places from the right. The first place takes all the digits that are left."""
    places = [at for at, token in enumerate(tokens) if token in _PLACES]
    pieces = list(map(_literal, tokens))
    if not places:
        return "".join(pieces) + digits
    written = 0
    for at in reversed(places):
        cut = 0 if at == places[0] else max(0, len(digits) - 1)
        taken, digits, pieces[at] = digits[cut:] or _EMPTY_PLACE[tokens[at]], digits[:cut], ""
        for digit in reversed(taken):
            comma = is_grouped and digit != " " and written and written % 3 == 0
            pieces[at], written = digit + "," * bool(comma) + pieces[at], written + 1
    return "".join(pieces)


def _scientific(number: Decimal, tokens: tuple[str, ...], mark: int) -> str:
    before = tokens[:mark]
    point = before.index(".") if "." in before else mark
    step = max(1, sum(token in _PLACES for token in before[:point]))
    places = sum(token in _PLACES for token in before[point:])
    exponent = number.adjusted() // step * step if number else 0
    if _rounded(number.scaleb(-exponent), places) >= 10**step:
        exponent += step
    sign = "-" if exponent < 0 else "+" * (tokens[mark][1] == "+")
    power = _whole(str(abs(exponent)), list(tokens[mark + 1 :]))
    return _decimal(number.scaleb(-exponent), before) + tokens[mark][0] + sign + power


def _fraction(number: Decimal, tokens: tuple[str, ...]) -> str | None:
    shape = "".join(token if len(token) == 1 else " " for token in tokens)
    if not (found := re.search(r"([#0?][#0?,]* +)?[#0?]+ */ *([1-9]\d*|[#0?]+)", shape)):
        return None
    whole = int(number) if found[1] else 0
    if found[2][0] in _PLACES:
        nearest = Fraction(number - whole).limit_denominator(10 ** len(found[2]) - 1)
        above, below = nearest.as_integer_ratio()
    else:
        below = int(found[2])
        above = int(_rounded((number - whole) * below, 0))
    if found[1] and above in (0, below):
        text = str(whole + above // below)
    else:
        text = f"{whole or ''} {above}/{below}".lstrip()
    before, after = tokens[: found.start()], tokens[found.end() :]
    return "".join([*map(_literal, before), text, *map(_literal, after)])


def _is_unit(kind: str) -> bool:
    return bool(re.fullmatch(r"[ymdhs]+|\[(?:h+|m+|s+)\]", kind))


def _unit(moment: datetime.datetime, kind: str, is_twelve_hour: bool) -> str:
    if kind[0] == "y":
        return f"{moment.year:04}"[-2 if len(kind) <= 2 else 0 :]
    if kind[0] in "md" and len(kind) > 2:
        name = (
            _MONTHS.split()[moment.month - 1] if kind[0] == "m" else _DAYS.split()[moment.weekday()]
        )
        return name[:3] if len(kind) == 3 else name[0] if kind == "mmmmm" else name
    hour = (moment.hour % 12 or 12) if is_twelve_hour else moment.hour
    number = {"m": moment.month, "d": moment.day, "h": hour, "s": moment.second}[kind[0]]
    return str(number).zfill(min(2, len(kind)))
