"""POSIX's character classes in a UTF-8 locale, as the members of an RE2 class."""

import unicodedata
from functools import cache

from greplore.errors import InputError

# A no-break space is not among the spaces.
_BLANK = r"\t \x{1680}\x{2000}-\x{2006}\x{2008}-\x{200a}\x{205f}\x{3000}"
_NO_BREAK = r"\x{a0}\x{2007}\x{202f}"
_GRAPH = rf"\pL\pM\pN\pP\pS\p{{Cf}}\p{{Co}}{_NO_BREAK}"
_CLASSES = {
    "blank": _BLANK,
    "cntrl": r"\p{Cc}\x{2028}\x{2029}",
    "digit": "0-9",
    "graph": _GRAPH,
    "lower": r"\p{Ll}\x{aa}\x{ba}",
    "print": rf"{_GRAPH}\p{{Zs}}",
    "punct": rf"\pP\pS\p{{No}}\p{{Cf}}\x{{300}}-\x{{344}}{_NO_BREAK}",
    "space": rf"{_BLANK}\v\f\r\x{{2028}}\x{{2029}}",
    "upper": r"\p{Lu}\p{Lt}",
    "xdigit": "0-9A-Fa-f",
}


def members_of(name: str, *, ignore_case: bool = False) -> str:
    if name == "alpha" or (ignore_case and name in ("upper", "lower")):
        return _letters()
    if name == "alnum":
        return f"0-9{_letters()}"
    if name not in _CLASSES:
        names = ", ".join(sorted([*_CLASSES, "alnum", "alpha"]))
        raise InputError(f"Bad pattern: there is no class [:{name}:]. The classes are: {names}.")
    return _CLASSES[name]


def word_members() -> str:
    return f"_{members_of('alnum')}"


def is_word_char(char: str) -> bool:
    """Whether a character is part of a word, as `word_members` defines it."""
    category = unicodedata.category(char)
    return char == "_" or category[0] == "L" or category in ("Nd", "Nl", "Mc") or _is_vowel(char)


def _is_vowel(char: str) -> bool:
    """The vowel signs of Hebrew, Arabic and Indic scripts are letters, though accents are not."""
    place = unicodedata.combining(char)
    is_mark = "\u0590" <= char < "\u2000" and unicodedata.category(char) == "Mn"
    return is_mark and (place == 0 or 10 <= place < 200)


@cache
def _letters() -> str:
    """To the C library, the digits of other scripts are letters too."""
    chars = map(chr, range(0x590, 0x2000))
    more = "".join(char for char in chars if char.isdecimal() or _is_vowel(char))
    return rf"\pL\p{{Nl}}\p{{Mc}}{more}\x{{ff10}}-\x{{ff19}}"
