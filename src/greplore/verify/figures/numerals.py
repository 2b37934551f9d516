"""Find the numbers in a text, whether in digits or in words."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from greplore.verify.quantities import HAN_NUMERALS, named

_VULGAR = "¼½¾⅓⅔⅛⅜⅝⅞"
_DIGITS = re.compile(
    rf"""(?x) (?: (?P<whole>\d{{1,3}}) [\ -] )?
      (?<![\d/.]) (?P<top>\d) [/⁄] (?P<bottom>[2-8]|16) (?![\d/])
    | (?P<before>\d{{0,3}}) \ ? (?P<vulgar>[{_VULGAR}])
    | \d{{1,3}} (?: [\ \xa0\u2009\u202f_'’] \d{{3}} (?!\d) ){{1,5}} (?:[.,]\d{{1,9}})?
    | (?: (?<![\w.]) \. )? \d++ (?: [.,] \d++ )*+"""
)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:(?:,\d\d)*(?:,\d{3})+)(?:\.\d+)?")
_HAN_NUMBER = re.compile(f"[{HAN_NUMERALS}]{{1,16}}")
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*|\S")
# A longer run of digits is an identifier, and would lose its last digits as a float.
_MAX_DIGITS = 15


class Numeral(NamedTuple):
    """A number as it is written. Its first value is the likeliest."""

    start: int
    end: int
    values: tuple[float, ...]
    step: float = 1  # the worth of its last digit
    is_word: bool = False
    is_name: bool = False  # an ordinal or a version


def digits_in(text: str, *, decimal_comma: bool, in_lists: bool) -> Iterator[Numeral]:
    """With `in_lists`, as in a CSV file, 100,200 may also be two numbers."""
    for found in _DIGITS.finditer(text):
        start, end = found.span()
        if found["top"]:
            whole, top, bottom = (int(found[name] or 0) for name in ("whole", "top", "bottom"))
            yield Numeral(start, end, (whole + top / bottom, top / bottom, top, bottom), 0.01)
            continue
        if found["vulgar"]:
            value = int(found["before"] or 0) + unicodedata.numeric(found["vulgar"])
            yield Numeral(start + found[0].startswith(" "), end, (value,), 0.01)
            continue
        pieces = [float(piece[:_MAX_DIGITS]) for piece in re.findall(r"\d+", found[0])]
        written = re.sub(r"[^\d.,]", "", found[0])
        is_spaced = " " in found[0]
        if decimal_comma:
            written = written.translate(str.maketrans(".,", ",."))
        if _GROUPED.fullmatch(written):
            written = written.replace(",", "")
        elif written.count(",") == 1 and "." not in written:
            written = written.replace(",", ".")
        if "," in written or written.count(".") > 1 or len(written) > _MAX_DIGITS:
            firsts = [float(n[:_MAX_DIGITS]) for n in re.findall(r"\d+\.\d+", found[0])]
            yield Numeral(start, end, (*pieces, *firsts), is_name=True)
            continue
        step = 10 ** -len(written.partition(".")[2])
        is_list = is_spaced or (in_lists and "," in found[0])
        yield Numeral(start, end, (float(written), *(pieces if is_list else ())), step)


class _Token:
    """A word as text2num takes it."""

    __slots__ = ("found",)

    def __init__(self, found: re.Match[str]) -> None:
        self.found = found

    def text(self) -> str:
        # All punctuation parts two numbers alike, and a stray byte must not reach the library.
        return self.found[0] if self.found[0][0].isalpha() else ","

    def nt_separated(self, previous: object) -> bool:
        return False

    def not_a_number_part(self) -> bool:
        return False


def words_in(text: str, languages: Iterable[str]) -> Iterator[Numeral]:
    """Numbers that are spelt out in Chinese or in some languages, given by their codes."""
    from text_to_num import find_numbers

    tokens = [_Token(found) for found in _WORD.finditer(text)]
    for language in languages:
        for number in find_numbers(tokens, language, 0):
            start, end = tokens[number.start].found.start(), tokens[number.end - 1].found.end()
            yield Numeral(start, end, (number.value,), is_word=True, is_name=number.is_ordinal)
    values = {name: float(value) for name, value in named("amounts")}
    for token in tokens:
        if amount := values.get(token.found[0].lower()):
            yield Numeral(*token.found.span(), (amount,), 0.01, is_word=True, is_name=True)
    for found in _HAN_NUMBER.finditer(text) if not text.isascii() else ():
        if (value := han_number(found[0])) is not None:
            yield Numeral(*found.span(), (value,), is_word=True)


def han_number(written: str) -> float | None:
    """The value of Chinese numerals or of digits, or None if they make no number."""
    if written.isdecimal():
        return float(written)
    # The library takes a third of a second to load, and most Chinese text has only a lone 一.
    if len(written) == 1:
        return None if written in "百千万萬亿億" else unicodedata.numeric(written, 2)  # 2 is for 两
    from cn2an import cn2an

    try:
        return float(cn2an(written.translate(str.maketrans("兩萬億", "两万亿")), "smart"))
    except (ValueError, KeyError, IndexError):
        return None
