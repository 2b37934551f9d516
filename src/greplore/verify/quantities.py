"""A number with all that belongs to it: its sign, bound, range, scale and unit."""

import re
from collections.abc import Iterable
from functools import cache

from greplore.verify.lexicons import entries
from greplore.verify.lexicons.english import ENGLISH

HAN_NUMERALS = "〇零一二两兩三四五六七八九十百千万萬亿億廿卅"
CURRENCY_SIGNS = "$€£¥₹₩₽￥"
# The symbols of units, whose case matters: mW is not MW, and Mb is not MB.
UNIT_SYMBOL = r"""(?i: [kmgt]i?(?:b|bit|bps) | [pnuµμmcdkgt]?(?:wh?|v|ah|j|hz|mol|ev|sv|gy|bq|ω)
    | [nuµμmcdk]?[glm] | [nuµμm]?s | [uµμmk][an] | [hkmg]?pa | [pnuµμm]f | m?iu | meq | mmhg | db
    | ppm | ppb | rpm | psi | bpm | fps | dpi )"""
_NOT_LETTER = r"(?![A-Za-zÀ-ɏА-я])"
_NOT_AFTER_LETTER = r"(?<![A-Za-zÀ-ɏА-я])"
# Emphasis marks may stand wherever a space may.
_SPACE = r"[\s*_`]{0,12}+"
_REACH = 90
_CASED_UNIT = re.compile(
    rf"(?x)\d{_SPACE}-?({UNIT_SYMBOL}(?:[²³]?\s?[/·]\s?\d*{UNIT_SYMBOL})*){_NOT_LETTER}"
)


def alternatives(names: Iterable[str]) -> str:
    """A regex for any of a lexicon's entries, the longest first. It works in verbose mode."""
    patterns = (
        re.escape(name).replace(r"\*", r"[^\W\d_]*").replace("_]", "\0").replace("_", r"[\s-]+")
        + (_NOT_LETTER if name[-1] < "\u2e80" and name[-1] not in "%°" else "")
        for name in sorted(set(names), key=lambda name: (-len(name), name))
    )
    return "(?:" + "|".join(patterns).replace("\0", "_]") + ")"


def named(field: str) -> list[tuple[str, str]]:
    """Each name in a list of `key=name,name` entries, with its key."""
    pairs = (entry.split("=") for entry in entries(field))
    return [(name, key) for key, names in pairs for name in names.split(",")]


@cache
def _quantity() -> re.Pattern[str]:
    def any_of(field: str) -> str:
        return alternatives(entries(field))

    scale = alternatives(name for name, _ in named("scales"))
    unit_names = alternatives(word for pair in named("units") for word in pair)
    unit = rf"(?: {unit_names} | {UNIT_SYMBOL} {_NOT_LETTER} | [%‰％℃℉] ) [²³]?"
    divisor = rf"""(?: \s?[/·]\s? (?:\d+\s?)? {unit} | [/·] [^\W\d_]+[²³]?
        | \s+ {any_of("per")} \s+ (?:[\d,]+\s*)? (?:{unit} | [^\W\d_]+) )"""
    spelt = alternatives(ENGLISH.numbers.split()[: ENGLISH.numbers.split().index("hundred")])
    amount = rf"""(?: [{CURRENCY_SIGNS}]? \.? \d++ (?:[.,:]\d++)*+ (?:\ ?[½¼¾] | \ \d/\d)?
        (?:{_SPACE} {scale})* (?: {_SPACE} -? {unit} )? {divisor}{{0,3}}
      | {_NOT_AFTER_LETTER} {spelt} (?:[\s-]+ {scale} (?:\s+ (?:and\s+)? {spelt})?)* )"""
    to = rf"(?: [-–~～±] | \ [–±]\  | {_SPACE} {any_of('range_words')} {_SPACE} )"
    bound = rf"""(?: {_NOT_AFTER_LETTER} {any_of("bounds_before")} {_SPACE} | [≤≥±≈]\ ? | [<>]=
        | (?<![~\w])[~+] | <\ ? | (?<=[\w(:,]\ )>\ ? | (?<=[(\w])> )"""
    return re.compile(
        rf"""(?xi) (?: (?P<between>between\s+) | {bound} )?
        {amount} (?: (?(between)(?:\s+and\s+)|{to}) {amount} )?
        (?: \+(?!\w) | {_SPACE} {any_of("bounds_after")} )?"""
    )


@cache
def _any_number() -> re.Pattern[str]:
    words = ENGLISH.numbers.split()
    return re.compile(rf"(?i)\d|\b(?:{'|'.join(words[: words.index('dozen')])})\b")


def whole_quantities(text: str, start: int, end: int) -> tuple[int, int]:
    """A range of a text, widened so that each number in it has all that belongs to it."""
    low, high = start, end
    for edge in (start, end):
        floor, ceiling = max(0, edge - _REACH), edge + _REACH
        if not _any_number().search(text, max(start, edge - 40), min(end, edge + 40)):
            continue
        for found in _quantity().finditer(text, floor, ceiling):
            inside = max(found.start(), start), min(found.end(), end)
            if found.start() < edge < found.end() and _any_number().search(text, *inside):
                low, high = min(low, found.start()), max(high, found.end())
    # A lone character is a mention of it, and no amount.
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
