"""Where a quotation may start and end: never inside a word or a number."""

import re
import unicodedata
from functools import lru_cache

from greplore.text.chars import CJK, HYPHENS, WORD, kind_of

CONTEXT_CHARS = 24
# Those of half-width kana, which Unicode calls letters.
VOICING_MARKS = "\uff9e\uff9f"
_TENS = "(?:twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety)"
_NEGATING = r"\b(?:non|un|anti|not|no|never)"
# `|` is the place in question, and the other signs are those of `_shape`.
_INSIDE = re.compile(
    rf"""(?x) \w[=*]*\|\w | \w\|=+\w
    | [\d^]\|\^ | \b\w\w?\|\^
    | \d\|[.,:/'⁄]\d | \d[.,:/'⁄]\|\d | \d\|~\d{{3}} | \d~\|\d{{3}} | (?<![\w.)\#])\.\|\d
    | \w\|'\w | (?<!\b[cdjlmst])(?<!qu)(?<!ll)(?<=\w)'\|\w
    | [^\W\d]\|-\ *\n[\s>]*[^\W\d] | [^\W\d]-\ *\n[\s>]*\|[^\W\d]
    | {_NEGATING}-\|\w | \w\|-(?:less|free)\b | {_TENS}(?:\|-|-\|)\w
    """
)
_HANGUL_PAIR = re.compile("[\uac00-\ud7a3\u1100-\u11ff]{2}")
_MINUS = re.compile(r"(?<![\w\-–)%])[-–](?:[$€£¥]?\||\|[$€£¥])\.?\d")


def is_inside_word(text: str, at: int) -> bool:
    if 0 < at < len(text) and text[at - 1 : at + 1].isascii() and text[at - 1 : at + 1].isalnum():
        return True
    # Most edges are at a plain space, and need no closer look.
    if text[at : at + 1] == " " or (at > 1 and text[at - 1] == " " and text[at - 2].isalnum()):
        return False
    left, right = text[at - 1 : at], text[at : at + 1]
    if "一" <= left <= "鿿" or "一" <= right <= "鿿" or (left.isalpha() and right in ",.;:!?"):
        return False
    return bool(_INSIDE.search(_around(text, at)))


def starts_inside_word(text: str, at: int) -> bool:
    """Korean spaces its words. A quotation may leave off a particle, but not a word's start."""
    return is_inside_word(text, at) or bool(at and _HANGUL_PAIR.match(text, at - 1))


def has_minus(text: str, at: int) -> bool:
    """Whether a number starts here, with a minus sign before it."""
    return not text[at : at + 1].isalpha() and bool(_MINUS.search(_around(text, at)))


def widened(text: str, start: int, end: int) -> tuple[int, int]:
    """The nearest range around this one that cuts no word or number."""
    while start and (starts_inside_word(text, start) or not _starts_unit(text, start)):
        start -= 1
    while end < len(text) and (is_inside_word(text, end) or not _ends_unit(text, end)):
        end += 1
    if has_minus(text, start):
        start -= 1 if _shape(text[start - 1]) in "-–" else 2
    return start, end


def _starts_unit(text: str, at: int) -> bool:
    return (
        text[at].isalnum()
        or text[at] == "\ufffd"
        or (text[at] == "." and text[at + 1 : at + 2].isdigit())
    )


def _ends_unit(text: str, at: int) -> bool:
    return unicodedata.category(text[at - 1])[0] in "LMN" or text[at - 1] == "\ufffd"


def _around(text: str, at: int) -> str:
    near = text[max(0, at - CONTEXT_CHARS) : at], text[at : at + CONTEXT_CHARS]
    sides = (re.sub("\xad(?![\r\n])", "", side) for side in near)
    return "|".join("".join(map(_shape, side)) for side in sides)


@lru_cache(maxsize=1 << 14)
def _shape(char: str) -> str:
    """`^` is a raised digit or a fraction, and `#` anything that is always an edge."""
    for chars, shape in (
        (f"{HYPHENS}−", "-"),
        ("’ʼ´", "'"),
        ("．٫", "."),
        ("\r", "\n"),
        ("\xa0\u2009\u202f", "~"),  # these group the digits of one number
        ("_", "="),
        ("\ufffd", "x"),  # a character that could not be read may be a sign or a letter
        (f"|^~={VOICING_MARKS}", "#"),
    ):
        if char in chars:
            return shape
    category = unicodedata.category(char)
    if category in ("Cf", "No"):
        return "" if category == "Cf" else "^"
    if kind_of(char) & CJK:
        return "#"
    return "x" if category[0] == "M" and kind_of(char) == WORD else char.lower()
