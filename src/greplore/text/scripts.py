"""The letters and marks that writers of each script vary freely, and what they fold to.

Folding removes every such difference. `spelling` decides which of them a quotation may have.
"""

import unicodedata

TATWEEL = "\u0640"
HALF_SPACE = "\u200c"
STRESS_MARKS = "\u0300\u0301"

_LETTERS = str.maketrans(
    {
        # Arabic: hamza on its carriers, the two letters written with or without dots at a word's
        # end, and the forms that Persian and Urdu keyboards give.
        **dict.fromkeys("أإآٱ", "ا"),
        **dict.fromkeys("ئىی", "ي"),
        **dict.fromkeys("ةۀەہۂۃ", "ه"),
        "ؤ": "و",
        "ۓ": "ے",
        "ک": "ك",
        TATWEEL: "",
        "٫": ".",
        "٬": ",",
        # Hebrew: its own hyphen and abbreviation marks, and the ligatures of Yiddish.
        "־": "-",
        "׳": "'",
        "״": '"',
        "װ": "וו",
        "ױ": "וי",
        "ײ": "יי",
        # Cyrillic: й, ї and ў are letters of their own, but these are not.
        **dict(zip("ёЁѐЀѝЍ", "еЕеЕиИ", strict=True)),
        # Devanagari: the only letters with a nukta that normalisation leaves in one piece.
        **dict(zip("ऩऱऴ", "नरळ", strict=True)),
        # Turkish: which of i and ı a capital stands for depends on the language.
        "ı": "i",
        "İ": "I",
    }
)
_KATAKANA_TO_HIRAGANA = ord("ぁ") - ord("ァ")


def is_optional_mark(char: str) -> bool:
    """Whether it is an Arabic or Hebrew vowel mark, or a nukta."""
    if unicodedata.category(char) != "Mn":
        return False
    name = unicodedata.name(char, "")
    return name.startswith(("ARABIC", "HEBREW")) or name.endswith("SIGN NUKTA")


def plain_letter(char: str) -> str:
    """What one character of normalised text folds to, case and Latin accents aside."""
    if is_optional_mark(char):
        return ""
    if char.isdecimal():
        return str(int(char))
    if "ァ" <= char <= "ヶ" or char in "ヽヾ":
        return chr(ord(char) + _KATAKANA_TO_HIRAGANA)
    return char.translate(_LETTERS)
