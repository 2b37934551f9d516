"""What each character folds to, and what kind of character that is."""

import codecs
import re
import sys
import unicodedata
from functools import cache, lru_cache
from typing import Any, Literal

from greplore.text.scripts import STRESS_MARKS, plain_letter

# "verify" keeps Latin and Greek accents, and takes single and double quotation marks as one.
Strength = Literal["search", "verify"]

# A table entry is the folded code point, with these flags above it.
CODE = (1 << 21) - 1
WORD = 1 << 21  # a letter or digit of a script that spaces its words
CJK = 1 << 22  # a letter of a script that does not: Chinese, Japanese, Thai, and also Korean
WIDE = 1 << 23  # white space beside it means nothing
SPACE = 1 << 24
NEWLINE = 1 << 25
DASH = 1 << 26
EMPHASIS = 1 << 27
UPPER = 1 << 28
RESIZES = 1 << 29  # folds to nothing, or to several characters
COMBINES = 1 << 30  # may merge with the character before it
SOFT = SPACE | DASH | EMPHASIS

# This machine's byte order, so that the encoded text can be read as numbers.
UTF32 = "utf-32-le" if sys.byteorder == "little" else "utf-32-be"
_encode_utf32 = codecs.getencoder(UTF32)

HYPHENS = "-\u2010\u2011\u00ad\uff0d"
_SHAPES = {
    **dict.fromkeys("‘’‚‛‹›′ʼ´『』﹃﹄", "'"),
    **dict.fromkeys("“”„‟«»″「」｢｣〝〞〟﹁﹂", '"'),
    **dict.fromkeys("‐‑‒–—―−⸺⸻", "-"),
    "∶": ":",
    "⋯": "...",
    "æ": "ae",
    "œ": "oe",
    "Æ": "AE",
    "Œ": "OE",
}
_STROKED = str.maketrans("øłđħØŁĐĦ", "oldhOLDH")
# U+2E80 to U+2EF3, which NFKC leaves alone, after Unicode's Equivalent_Unified_Ideograph.
_RADICALS = (
    "⺀厂乛乚乙亻冂𠘨刀刂卜㔾小小兀尣尢𡯂巳幺彑𫜹忄心扌攵\u2e9a旡日月歺母"
    "民氵氺灬爫爫丬牛犭王𤴔目示礻𥫗糹纟罓罒㓁㓁𦉫羊𦍌𦍋耂肀聿肉𦥑艹艹"
    "艹虎衤覀西见角𧢲讠贝𧾷车辶辶辶邑钅長镸长门𨸏阝雨青韦页风飞食𩙿飠"
    "饣𩠐马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙龜亀龟"
)
# Flattening these would change a meaning: 10² is not 102.
_MEANINGFUL_FORMS = ("<super>", "<sub>", "<fraction>", "<circle>")
_IDEOGRAPHS = ((0x3400, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x3FFFF))
_UNSPACED = (
    *_IDEOGRAPHS,
    *((0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1100, 0x11FF), (0x1780, 0x17FF)),
    *((0x3005, 0x31FF), (0xAC00, 0xD7FF)),
)
_ACCENT = re.compile("[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff]")


def _within(char: str, ranges: tuple[tuple[int, int], ...]) -> bool:
    code = ord(char)
    return any(low <= code <= high for low, high in ranges)


def _loses_accents(char: str) -> bool:
    return unicodedata.name(char, "").startswith(("LATIN", "GREEK"))


@cache
def _converters() -> tuple[Any, ...]:
    from opencc import OpenCC

    return OpenCC("tw2s"), OpenCC("hk2s")


def simplified(chars: str) -> str:
    """Each ideograph by itself: whole words would convert differently inside and outside a text."""
    simpler = "\n".join(chars)
    for converter in _converters():
        # 么 is simplified in its own right, though Taiwan also writes it for 幺.
        simpler = "么".join(map(converter.convert, simpler.split("么")))
    simpler = simpler.replace("\n", "")
    return chars if simpler == chars else simplified(simpler)


def _plain_form(char: str) -> str:
    if 0x2E80 <= ord(char) <= 0x2EF3:
        return _RADICALS[ord(char) - 0x2E80]
    if char in _SHAPES or unicodedata.decomposition(char).startswith(_MEANINGFUL_FORMS):
        return char
    plain = unicodedata.normalize("NFKC", char)
    if unicodedata.name(char, "").startswith("ARABIC") and plain.startswith(" "):
        return plain[1:]  # a vowel mark in its isolated form
    return char if " " in plain else plain


@lru_cache(maxsize=1 << 14)
def fold_char(char: str, strength: Strength = "search", keep_case: bool = False) -> str:
    if char.isspace() or char == "\0":
        return " "
    if not char.isascii():
        if unicodedata.category(char) == "Cf" or "\ufe00" <= char <= "\ufe0f":
            return ""
        char = "".join(map(plain_letter, _plain_form(char)))
        if strength == "search" and char and _loses_accents(char[0]):
            char = _ACCENT.sub("", unicodedata.normalize("NFD", char)).translate(_STROKED)
    if not keep_case:
        char = char.casefold()
    if not char.isascii():
        char = "".join(
            simplified(part) if _within(part, _IDEOGRAPHS) else _SHAPES.get(part, part)
            for part in unicodedata.normalize("NFC", char)
        )
    return char.replace('"', "'") if strength == "verify" else char


def combine(base: str, mark: str, strength: Strength) -> str:
    """The one character that the two make, or nothing."""
    form: Literal["NFC", "NFKC"] = "NFKC" if max(base, mark) >= "\uff00" else "NFC"
    if len(combined := unicodedata.normalize(form, base + mark)) == 1:
        return combined
    if mark in STRESS_MARKS and "\u0400" <= base <= "\u04ff":
        return base
    if base + mark == "i\u0307":  # what İ becomes in lower case, outside Turkish
        return base
    return base if strength == "search" and _ACCENT.match(mark) and _loses_accents(base) else ""


@lru_cache(maxsize=1 << 14)
def kind_of(char: str) -> int:
    """The flags of a character that is already folded."""
    if soft := {" ": SPACE, "-": DASH, "*": EMPHASIS, "_": EMPHASIS, "`": EMPHASIS}.get(char):
        return soft
    category = unicodedata.category(char)
    if category[0] in "LM" or category in ("Nd", "Nl"):
        return CJK | WIDE if char > "\u0dff" and _within(char, _UNSPACED) else WORD
    return 0


def folded_entries(char: str, strength: Strength, keep_case: bool) -> tuple[list[int], int]:
    """The entries of what a character folds to, and the flags that belong to it as typed."""
    folded = fold_char(char, strength, keep_case)
    parts = [ord(part) | kind_of(part) for part in folded]
    flags = NEWLINE * (char in "\r\n") | UPPER * char.isupper()
    if folded and not char.isascii():
        is_wide = unicodedata.east_asian_width(char) in "WF" or char == "∶"
        if is_wide and unicodedata.category(char)[0] in "PS" and char < "\U0001f000":
            flags |= WIDE * (not parts[0] & (WORD | SOFT))
        if unicodedata.category(folded[0])[0] == "M" or "\u1161" <= char <= "\u11c2":
            flags |= COMBINES
    return parts, flags


def to_codes(text: str) -> memoryview:
    """A text's code points."""
    return memoryview(_encode_utf32(text, "surrogatepass")[0]).cast("i")
