"""The automatic numbers of clauses and lists, which a document stores as rules and not as text."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

_ROMAN = tuple(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        ("m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"),
        strict=True,
    )
)
_LATIN, _RUSSIAN = "abcdefghijklmnopqrstuvwxyz", "абвгдежзиклмнопрстуфхцчшщыэюя"
_ALPHABETS = {
    "lowerLetter": _LATIN,
    "upperLetter": _LATIN.upper(),
    "russianLower": _RUSSIAN,
    "russianUpper": _RUSSIAN.upper(),
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "ganada": "가나다라마바사아자차카타파하",
    "aiueoFullWidth": "アイウエオカキクケコサシスセソタチツテトナニヌネノ",
}
_LONGEST_TEMPLATE = 255
_HAN_DIGITS = "零一二三四五六七八九"


@dataclass(frozen=True, slots=True)
class ListLevel:
    """One level of a list. `style` is Word's name. In `template`, %2 is level two's number.

    A `legal` level shows all its numbers as digits. The level starts again after an item of any
    of the first `restart_after` levels.
    """

    style: str
    template: str
    start: int = 1
    legal: bool = False
    restart_after: int = 9


class ListCounter:
    """Counts the items of a document's lists, in the order in which they come."""

    def __init__(self) -> None:
        self._counts: dict[Hashable, dict[int, int]] = {}

    def restart(self, key: Hashable, depth: int, start: int) -> None:
        self._counts.setdefault(key, {})[depth] = start - 1

    def label(self, key: Hashable, levels: Mapping[int, ListLevel], depth: int) -> str:
        """The number of the next item of list `key`, with a space after it. A bullet has none."""
        if (level := levels.get(depth)) is None:
            return ""
        counts = self._counts.setdefault(key, {})
        counts[depth] = counts.get(depth, level.start - 1) + 1
        for other, rule in levels.items():
            if other < depth:
                counts.setdefault(other, rule.start)
            elif other > depth and depth < rule.restart_after:
                counts.pop(other, None)

        def number(place: re.Match[str]) -> str:
            if (shown := levels.get(at := int(place[1]) - 1)) is None:
                return ""
            return spelled(counts.get(at, shown.start), "decimal" if level.legal else shown.style)

        text = (
            ""
            if level.style == "bullet"
            else re.sub(r"%([1-9])", number, level.template[:_LONGEST_TEMPLATE]).strip()
        )
        return text and text + " "


def spelled(number: int, style: str) -> str:
    """A number in one of Word's styles. A style that is not known gives digits."""
    if style in ("none", "bullet"):
        return ""
    if not 0 < number < 4000:
        return str(number)
    if alphabet := _ALPHABETS.get(style):
        rounds, index = divmod(number - 1, len(alphabet))
        return alphabet[index] * (rounds + 1)
    if style.endswith("Roman"):
        text = ""
        for value, letters in _ROMAN:
            count, number = divmod(number, value)
            text += letters * count
        return text.upper() if style == "upperRoman" else text
    if "Counting" in style and style.startswith(("chinese", "taiwanese", "japanese")):
        return _han(number, is_japanese=style.startswith("japanese"))
    if style.startswith("decimalEnclosedCircle") and number <= 20:
        return chr(ord("①") + number - 1)
    if style == "ordinal":
        last = 0 if number % 100 in (11, 12, 13) else number % 10
        return str(number) + {1: "st", 2: "nd", 3: "rd"}.get(last, "th")
    return f"{number:02}" if style == "decimalZero" else str(number)


def _han(number: int, *, is_japanese: bool) -> str:
    places = zip(f"{number:04}", ("千", "百", "十", ""), strict=True)
    text = "".join(_HAN_DIGITS[int(digit)] + unit * (digit != "0") for digit, unit in places)
    text = re.sub("零+", "零", text).strip("零")
    return re.sub("零|一(?=[千百十])" if is_japanese else "^一(?=十)", "", text)
