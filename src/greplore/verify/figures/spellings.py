"""The ways in which a source may spell a figure, as words to look up in the index."""

import re
from collections.abc import Iterator

from greplore.backend import Forms
from greplore.text.fold import fold
from greplore.text.words import is_word_char
from greplore.verify.figures.figure import Figure
from greplore.verify.lexicons import LEXICONS
from greplore.verify.lexicons.english import ENGLISH
from greplore.verify.quantities import alternatives, named

_OTHER_SIGNS = {"%": ["％", "百分之"], "¥": ["￥"], "°C": ["℃", "°"], "°F": ["℉", "°"]}
_SMALL_NUMBERS = dict(zip([*range(20), *range(20, 100, 10)], ENGLISH.numbers.split(), strict=False))


def spellings(figure: Figure, written: str) -> list[list[str]]:
    """Each is a few words that stand close together. The answer's own spelling comes first."""
    texts = [written, *(_of_date(figure) if figure.dates else _of_number(figure))]
    # Digits that a unit is joined to are one word with it, as in 5kg.
    lists = (tuple(re.findall(r"[^\W_]+", text.lower())) for text in texts)
    return [list(words) for words in dict.fromkeys(lists) if words]


def unit_names(figure: Figure) -> list[str]:
    """The ways to write a small measure's unit. A large number is telling alone, and has none."""
    if not figure.unit or abs(figure.values[0]) >= 1000:
        return []
    symbol = figure.unit.partition("/")[0]
    names = [symbol, *(name for name, each in named("units") if each == symbol)]
    return names + _OTHER_SIGNS.get(symbol, [])


def unit_term(names: list[str]) -> Forms:
    """A term of the index that occurs wherever one of a unit's names does."""
    words: list[str] = []
    substrings: list[str] = []
    for name in names:
        longest = max(fold(name.replace("_", " ").rstrip("*")).text.split(), key=len)
        is_whole = longest.isalpha() and is_word_char(longest[0]) and not name.endswith("*")
        (words if is_whole else substrings).append(longest)
    return Forms(words=tuple(words), substrings=tuple(substrings))


def written_as(words: list[str], units: list[str], *, in_order: bool) -> re.Pattern[str]:
    """A regex for the places where a spelling may stand, with one of any `units` beside it."""
    spelt = r"[\W_]{0,4}".join(map(re.escape, words if in_order else words[:1]))
    number = rf"(?<!\d){spelt}(?!\d)"
    if not units:
        return re.compile(rf"(?i){number}")
    unit = rf"(?<![a-z]){alternatives(units)}"
    # A sign may come first, and the rest of a range may lie between a number and its unit.
    return re.compile(rf"(?xis) {number} (?=.{{0,24}}?{unit}) | {unit} [\d\W]{{0,12}}? {number}")


def _of_date(figure: Figure) -> Iterator[str]:
    for year, month, day in figure.dates:
        in_year = str(year or "")
        names = (each.months.split()[month - 1] for each in LEXICONS if each.months and month <= 12)
        ordinal = f"{day}{ {1: 'st', 2: 'nd', 3: 'rd'}.get(day % 10 * (day // 10 != 1), 'th') }"
        yield f"{in_year} {month:02} {f'{day:02}' if day else ''}"
        for name in dict.fromkeys(name for each in names for name in each.split(",")):
            yield f"{name} {day or ''}" if day else f"{name} {in_year}"
            if day and name in ENGLISH.months:
                yield f"{name} {ordinal}"
        yield f"{in_year} {month} {day or ''}"


def _of_number(figure: Figure) -> Iterator[str]:
    for value in map(abs, figure.values):
        if figure.kind == "time":
            hour, minute = divmod(int(value), 60)
            half, short = "pm" if hour >= 12 else "am", hour % 12 or 12
            yield from (f"{hour:02} {minute:02}", f"{hour} {minute:02}", f"{short} {minute:02}")
            if minute:
                yield f"{short} {minute:02}{half}"
            else:
                yield from (f"{short}{half}", f"{short} {half}", f"{short} {half[0]} m")
            continue
        plain, grouped = (f"{value:{comma}f}".rstrip("0").rstrip(".") for comma in ("", ","))
        yield from (grouped, plain)
        if figure.unit.isalpha():
            yield plain + figure.unit
        if value in _SMALL_NUMBERS:
            yield _SMALL_NUMBERS[int(value)]
        elif value in range(21, 100):
            yield f"{_SMALL_NUMBERS[int(value) // 10 * 10]} {_SMALL_NUMBERS[int(value) % 10]}"
        for size, name, short_name in (
            (1e3, "thousand", "k"),
            (1e6, "million", "m"),
            (1e9, "billion", "bn"),
        ):
            if size <= value < 1000 * size and value % (size / 100) == 0:
                yield from (f"{value / size:g} {name}", f"{value / size:g}{short_name}")
