"""Read the figures in a text: each number with its sign, scale and unit, each date and time."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from greplore.verify.figures.dates import dates_in, month_numbers, times_in
from greplore.verify.figures.figure import Figure
from greplore.verify.figures.numerals import Numeral, digits_in, words_in
from greplore.verify.language import LanguageGuess
from greplore.verify.lexicons import entries
from greplore.verify.quantities import CURRENCY_SIGNS, alternatives, named, unit_pattern

_YEARS = range(1000, 2200)
_SHORT_SCALES = {"k": 3, "m": 6, "mm": 6, "b": 9}
_SIGN_SYMBOLS = {"％": "%", "℃": "°C", "℉": "°F", "￥": "¥"}
_LANGUAGE_CHARS = 4000
# What may hold a number's sign and the word before it, read backwards.
_LEAD = re.compile(r"[^\d,;|]*")
_COUNTED = re.compile(r" (?!and\b|for\b|the\b|per\b)[a-z]{3}")
_PERIOD = re.compile(
    r"(?: ?/ ?| (?:per|an?|each|every) )(hour|hr|day|week|month|year|yr)\b(?! ago)"
)
_SPACE = r"[\s*_]{0,4}+"


class _Grammar(NamedTuple):
    before: re.Pattern[str]
    after: re.Pattern[str]
    range: re.Pattern[str]
    scales: dict[str, int]


@cache
def _grammar() -> _Grammar:
    scales = {name: int(zeros) for name, zeros in named("scales")}
    before = rf"""(?xi) (?: (?<![a-z])
        (?: (?P<rough>{alternatives(entries("approximations"))} | [~≈])
            | (?P<label>{alternatives(entries("labels"))}\.? | [\#§]) ) {_SPACE} )?
        (?P<minus> (?<![\w%).\]-]) [-−–] | minus\s )?
        (?P<currency> [{CURRENCY_SIGNS}]\ ? | \b(?:usd|eur|gbp|jpy|cny|inr)\ ? | 百分之 )? \Z"""
    after = rf"""(?xi) (?P<half> \s and\ a\ half )?
        (?: {_SPACE} (?P<scale>{alternatives(scales)}) | (?P<short>k|mm?|b)\b(?![/²³]) )? \+?
        (?: {_SPACE} -? \s? (?P<unit> (?:°\ ?[CF]\b | {unit_pattern()}) (?:/[a-zμ]+)? )
            (?![’']\w) )?"""
    to = alternatives([*entries("range_words"), "and"])
    return _Grammar(
        re.compile(before),
        re.compile(after),
        re.compile(rf"(?xi)\s?(?:[-–~]|{to})\s?"),
        scales,
    )


def figures_in(text: str, *, in_lists: bool = False, in_words: bool = True) -> list[Figure]:
    """In order. `in_lists` is for data and code, and `in_words` also reads spelt numbers."""
    figures: list[Figure] = []
    lexicons = LanguageGuess(text[:_LANGUAGE_CHARS]).lexicons
    if not text.isascii() or re.search(r"(?i)\d|noon|mid", text):
        for find in (dates_in, times_in):
            figures += (found := list(find(text)))
            text = _blanked(text, found)
    decimal_comma = bool(lexicons) and all(lexicon.decimal_comma for lexicon in lexicons)
    numerals = list(digits_in(text, decimal_comma=decimal_comma, in_lists=in_lists))
    if in_words:
        codes = [lexicon.number_parser for lexicon in lexicons if lexicon.number_parser]
        numerals += words_in(text, codes or ["en"])
    numbers: list[Figure] = []
    for numeral in sorted(numerals):
        # The scale in "5 million" and the unit in "1 second" are numbers too.
        if not numbers or numeral.start >= numbers[-1].end:
            numbers.append(_figure(text, numeral))
    return sorted([*figures, *_with_ranges(text, numbers)], key=lambda figure: figure.start)


def _blanked(text: str, figures: list[Figure]) -> str:
    pieces, at = [], 0
    for figure in figures:
        pieces += [text[at : figure.start], "|" * (figure.end - figure.start)]
        at = figure.end
    return "".join([*pieces, text[at:]])


def _figure(text: str, numeral: Numeral) -> Figure:
    grammar, (start, end, values, step, is_word, is_name) = _grammar(), numeral
    if is_word and is_name and (date := _day_of_month(text, numeral)):
        return date
    floor = start - len(_LEAD.findall(text[max(0, start - 24) : start][::-1])[0])
    before, after = grammar.before.search(text, floor, start), grammar.after.match(text, end)
    assert before and after  # every part of both is optional
    currency = (before["currency"] or "").strip().replace("百分之", "%")
    unit = _symbol(currency or after["unit"] or "")
    zeros = grammar.scales.get((after["scale"] or "").lower(), 0)
    if short := (after["short"] or "").lower():
        # 5m is five metres, and $5m is five million.
        if currency or short == "k" or (short != "mm" and after["short"].isupper()):
            zeros = _SHORT_SCALES[short]
        else:
            unit = after["short"]
    if currency:  # what follows $5 is no unit of it
        end = max(end, *(after.end(name) for name in ("half", "scale", "short")))
    else:
        end = after.end()
    sign = -1 if before["minus"] else 1
    values = tuple(sign * (value + 0.5 * bool(after["half"])) * 10**zeros for value in values)
    written = text[start : numeral.end]
    # Digits that are joined to a word are a part of a name: v2, GPT-4, 3rd, 1990s.
    is_joined = not currency and bool(
        re.search(r"[A-Za-z_][-:]?\Z|\d:\Z", text[max(0, start - 2) : start])
    )
    is_joined |= bool(re.match(r"[A-Za-z_]|['’]s|/\d", text[end : end + 2])) and not unit
    is_year = len(written) == 4 and written.isdecimal() and values[0] in _YEARS
    if unit == "s" and end == numeral.end + 1 and written.endswith("0") and is_year:
        unit, is_joined = "", True
    return Figure(
        "measure" if unit or zeros else "year" if is_year else "number",
        min(at for at in (before.start("minus"), before.start("currency"), start) if at >= 0),
        end,
        values=values,
        unit=unit,
        period=_period(text, end),
        step=step * 10**zeros,
        scale=10**zeros,
        is_rough=bool(before["rough"]),
        is_word=is_word,
        is_count=not unit and bool(_COUNTED.match(text, end)),
        is_name=is_name or is_joined or bool(before["label"] and not unit and not is_year),
    )


def _period(text: str, end: int) -> str:
    found = _PERIOD.match(text, end)
    return _symbol(found[1]) if found else ""


def _day_of_month(text: str, ordinal: Numeral) -> Figure | None:
    """As in "the fourteenth of March" and "March fourteenth"."""
    after = re.match(r"\s+of\s+([A-Z]\w+)(?:,?\s+(\d{4}))?", text[ordinal.end : ordinal.end + 30])
    before = re.search(
        r"([A-Z]\w+)\s+(?:the\s+)?\Z", text[max(0, ordinal.start - 20) : ordinal.start]
    )
    for found in (after, before):
        if found and (month := month_numbers().get(found[1].lower())):
            year = int(after[2] or 0) if after and found is after else 0
            start = ordinal.start - len(found[0]) * (found is before)
            end = ordinal.end + len(found[0]) * (found is after)
            return Figure("date", start, end, dates=((year, month, int(ordinal.values[0])),))
    return None


@cache
def _symbol(written: str) -> str:
    """One spelling for each unit. The case of a symbol matters only where it tells two apart."""
    written = _SIGN_SYMBOLS.get(written, written).replace("µ", "μ")
    units = named("units")
    symbols = {symbol for _, symbol in units}
    if not written or written in symbols:
        return written
    spelt = re.sub(r"[\s-]+", "_", written.lower())
    if "/" in written:
        return "/".join(map(_symbol, written.split("/", 1)))
    for name, symbol in sorted(units, key=lambda pair: -len(pair[0])):
        if spelt == name or (name.endswith("*") and spelt.startswith(name[:-1])):
            return symbol
    tight = written.replace(" ", "")
    alike = [symbol for symbol in symbols if symbol.lower() == tight.lower()]
    return alike[0] if len(alike) == 1 and not re.fullmatch("[KMGT]b", tight) else tight


def _with_ranges(text: str, figures: list[Figure]) -> Iterator[Figure]:
    """In "5–10 days" the first number takes the second's unit, and 2014–15 ends in a year."""
    carried = None
    for figure, following in pairwise([*figures, None]):
        assert figure
        figure, carried = carried or figure, None
        is_range = following and _grammar().range.fullmatch(text, figure.end, following.start)
        if following and is_range and figure.values and following.values:
            low, high = figure.values[0], following.values[0]
            if figure.kind == "year" and following.kind == "number" and low % 100 < high < 100:
                carried = replace(following, kind="year", values=(low - low % 100 + high, high))
            elif following.kind == "measure" and figure.kind != "year" and figure.scale == 1:
                unit = figure.unit or following.unit
                values = tuple(dict.fromkeys([low * following.scale, *figure.values]))
                figure = replace(figure, kind="measure", unit=unit, values=values)
        yield figure
