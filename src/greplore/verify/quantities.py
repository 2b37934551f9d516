"""A number with all that belongs to it: its sign, bound, range, scale and unit."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from greplore.verify.lexicons import entries
from greplore.verify.lexicons.english import ENGLISH

HAN_NUMERALS = "〇零一二两兩三四五六七八九十百千万萬亿億廿卅"
CURRENCY_SIGNS = "$€£¥₹₩₽￥"
# The symbols of units, whose case matters: mW is not MW, and Mb is not MB.
UNIT_SYMBOL = r"""(?i: [kmgt]i?(?:b|bit|bps) | [pnuµμmcdkgt]?(?:wh?|v|ah|j|hz|mol|ev|sv|gy|bq|ω)
    | [nuµμmcdk]?[glm] | [nuµμm]?s | [uµμmk][an] | [hkmg]?pa | [pnuµμm]f | m?iu | meq | mmhg | db
    | ppm | ppb | rpm | psi | bpm | fps | dpi )"""
_NOT_LETTER = r"(?-i:(?![A-Za-zÀ-ɏА-я]))"
_NOT_AFTER_LETTER = r"(?-i:(?<![A-Za-zÀ-ɏА-я]))"
# Emphasis marks may stand wherever a space may.
_SPACE = r"[\s*_`]{0,12}+"
_REACH = 90
_AND = re.compile(r"\s+and\s+")
_WORD = re.compile(r"[^\W\d_]+[²³]?")
_CASED_UNIT = re.compile(
    rf"(?x)\d{_SPACE}-?({UNIT_SYMBOL}(?:[²³]?\s?[/·]\s?\d*{UNIT_SYMBOL})*){_NOT_LETTER}"
)


def alternatives(names: Iterable[str]) -> str:
    """A regex for any of a lexicon's entries, the longest first. It works in verbose mode."""
    spaced: list[str] = []
    unspaced: list[str] = []
    for name in sorted(set(names), key=lambda name: (-len(name), name)):
        pattern = re.escape(name).replace("_", r"[\s-]+").replace(r"\*", r"[^\W\d]*")
        (spaced if name[-1] < "\u2e80" and name[-1] not in "%°" else unspaced).append(pattern)
    # One test of the word's end for all: one for each name would take a second to compile.
    words = f"(?:{'|'.join(spaced)}){_NOT_LETTER}"
    return f"(?:{'|'.join([words, *unspaced])})"


def unit_pattern() -> str:
    """A regex for the name or symbol of a unit, in verbose mode and with case ignored."""
    names = alternatives(word for pair in named("units") for word in pair if word != "A")
    # A lone capital before a word is an article or an initial.
    capital = r"(?-i:[AN](?!\ [a-z]|\.\ ?[A-Z]))"
    return rf"(?:{names} | (?:{UNIT_SYMBOL} | {capital}) {_NOT_LETTER} | [‰％℃℉])"


def named(field: str) -> list[tuple[str, str]]:
    """Each name in a list of `key=name,name` entries, with its key."""
    pairs = (entry.split("=") for entry in entries(field))
    return [(name, key) for key, names in pairs for name in names.split(",")]


class _Grammar:
    """Small patterns that are tried in turn, since one for a whole quantity is slow to compile."""

    def __init__(self) -> None:
        def any_of(field: str) -> str:
            return alternatives(entries(field))

        scale = alternatives(name for name, _ in named("scales"))
        spelt = alternatives(ENGLISH.numbers.split()[: ENGLISH.numbers.split().index("hundred")])
        self.number = re.compile(
            rf"""(?xi) (?P<digits> [{CURRENCY_SIGNS}]? \.? \d++ (?:[.,:]\d++)*+
                (?:\ ?[½¼¾] | \ \d/\d)? (?:\ ?[×x]\ ?10[\^⁻⁰¹²³⁴-⁹][-\d⁰¹²³⁴-⁹]*)?
                (?:{_SPACE} {scale})* )
            | {_NOT_AFTER_LETTER} {spelt} (?:[\s-]+ {scale} (?:\s+ (?:and\s+)? {spelt})?)*
            | (?P<han> [{HAN_NUMERALS}]++ )"""
        )
        self.unit = re.compile(rf"(?xi) {_SPACE} -? {unit_pattern()} [²³]?")
        self.per = re.compile(
            rf"(?xi) (?: (?P<sign>[/·]) | \s[/·]\s | \s+{any_of('per')}\s+(?P<word>)) [\d,]*\ ?"
        )
        self.to = re.compile(
            rf"(?xi) [-–—−~～±] | \ [-–±]\  | {_SPACE} {any_of('range_words')} {_SPACE}"
        )
        self.bound_before = re.compile(
            rf"""(?xi) (?: {_NOT_AFTER_LETTER} (?:(?P<between>between)|{any_of("bounds_before")})
                {_SPACE} | [≤≥±≈]\ ? | [<>]= | (?<![~\w])[~+] | <\ ? | (?<=[\w(:,]\ )>\ ?
                | (?<=[(\w])> ) \Z"""
        )
        self.bound_after = re.compile(rf"(?xi) \+(?!\w) | {_SPACE} {any_of('bounds_after')}")

    def quantities(self, text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
        """The range of each quantity in a stretch of text."""
        while number := self.number.search(text, start, end):
            bound = self.bound_before.search(text, max(0, number.start() - 24), number.start())
            is_between = bool(bound and bound["between"])
            start = self._unit_end(text, number)
            to = (_AND if is_between else self.to).match(text, start)
            if other := to and self.number.match(text, to.end()):
                start = self._unit_end(text, other)
            if after := self.bound_after.match(text, start):
                start = after.end()
            yield (bound if bound and (other or not is_between) else number).start(), start

    def _unit_end(self, text: str, number: re.Match[str]) -> int:
        """A spelt number takes no unit, or "one day" could not be quoted apart."""
        at = number.end()
        if number["han"]:
            # One character after it is read as a noun, unless a bound or a range goes on.
            if (unit := self.unit.match(text, at)) and len(unit[0]) > 1:
                return unit.end()
            to = self.to.match(text, at + 1)
            is_range = to and (other := self.number.match(text, to.end())) and other["han"]
            goes_on = is_range or self.bound_after.match(text, at + 1)
            return at + bool(goes_on and text[at].isalpha())
        if not number["digits"]:
            return at
        at = unit.end() if (unit := self.unit.match(text, at)) else at
        for _ in range(3):
            per = self.per.match(text, at)
            is_tight = per and (per["sign"] or per["word"] is not None)
            below = per and (
                self.unit.match(text, per.end()) or (is_tight and _WORD.match(text, per.end()))
            )
            if not below:
                break
            at = below.end()
        return at


_grammar = cache(_Grammar)


@cache
def _any_number() -> re.Pattern[str]:
    words = ENGLISH.numbers.split()
    return re.compile(rf"(?i)[\d{HAN_NUMERALS}]|\b(?:{'|'.join(words[: words.index('dozen')])})\b")


def whole_quantities(text: str, start: int, end: int) -> tuple[int, int]:
    """A range of a text, widened so that each number in it has all that belongs to it."""
    low, high = start, end
    # A lone character is a mention of it, and no amount.
    if end - start == 1 and text[start] in HAN_NUMERALS:
        return low, high
    for edge in (start, end):
        floor, ceiling = max(0, edge - _REACH), edge + _REACH
        if not _any_number().search(text, max(start, edge - 40), min(end, edge + 40)):
            continue
        for first, last in _grammar().quantities(text, floor, ceiling):
            # Where two Chinese numerals meet, `_joins_numerals` decides.
            is_between = all(char in HAN_NUMERALS for char in text[edge - 1 : edge + 1])
            if (
                first < edge < last
                and not is_between
                and _any_number().search(text, max(first, start), min(last, end))
            ):
                low, high = min(low, first), max(high, last)
    while end - start > 1 and low and _joins_numerals(text, low):
        low -= 1
    while end - start > 1 and high < len(text) and _joins_numerals(text, high):
        high += 1
    return low, high


def _joins_numerals(text: str, at: int) -> bool:
    """As in 三|十. After a numeral, 两 is a weight, and two digits in a row are two numbers."""
    pair = text[at - 1 : at + 1]
    is_number = all(char in HAN_NUMERALS for char in pair) and pair[1] not in "两兩"
    return (
        is_number and pair[0] not in "两兩" and any(char in "十百千万萬亿億廿卅" for char in pair)
    )


def changes_unit_case(quoted: str, real: str) -> bool:
    """Whether two texts with the same letters write the symbol of a unit in different cases."""
    ours, theirs = (
        ["".join(unit.split()).replace("µ", "μ") for unit in _CASED_UNIT.findall(text)]
        for text in (quoted, real)
    )
    pairs = zip(ours, theirs, strict=False)
    # A litre is written both ways.
    return any(
        a.replace("L", "l") != b.replace("L", "l") and a.lower() == b.lower() for a, b in pairs
    )
