"""Which differences of spelling leave a quotation's words the same as its source's.

A quotation may leave out a mark that ordinary writing leaves out. It may not add or change one,
since that chooses a reading: قتل is both "killed" and "was killed" until it has its vowels.
"""

import re
import unicodedata

from greplore.text.scripts import STRESS_MARKS, TATWEEL, is_optional_mark

# Cyrillic, Hebrew, Arabic and the scripts of India, with their presentation forms.
_SCRIPTS = "\u0400-\u052f\u0590-\u06ff\u0750-\u077f\u0870-\u0d7f\ufb1d-\ufdff\ufe70-\ufefc"
_VARIES = re.compile(f"[{_SCRIPTS}ıİ\u0307]")
_IN_SCRIPTS = re.compile(f"[{_SCRIPTS}]")
_DIAERESIS, _NUKTA, _HAMZAS = "\u0308", "\u093c", "\u0653\u0654\u0655"
# The letters that another keyboard gives for one. ي and ى are not the same: علي is not على.
_SAME_LETTERS = ("يی", "ىی", "كک", "هہ", "هە", "ةۃ", "اٱ")
# Hamza is commonly left off an alef that starts a word. Further in, it tells سأل from سال.
_BEFORE_FIRST_LETTER = re.compile("[وف]?(?:[بك]?ال|لل|[بل])?")
# The nukta is optional on the sounds of loan words, and not on ड़ and ढ़.
_LOAN_LETTERS = "कखगजफ"
# Without its mark, each of these is another everyday word.
_NEED_THEIR_MARKS = frozenset(
    unicodedata.normalize(
        "NFD",
        """всё всём нёбо нёба нёбе осёл мёл сёл слёз берёт шлём чём нём лёт падёж жёны сёстры
        узнаём узнаёт узнаёте узнаёшь признаём признаёт признаёте признаёшь передохнём
        совершённый совершённая совершённое совершённые
        राज़ ज़रा सज़ा फ़न ख़ुदा ज़ंग गज़ ख़ाना ज़माना ज़लील ज़ीना बाग़ी ख़ैर ख़ोल क़मर""",
    ).split()
)
_TURKISH_I = re.compile("[iI]\u0307?|ı")
_SAME_I = ({"i", "I"}, {"ı", "I"}, {"i", "I\u0307", "i\u0307"})
_LIGATURES = str.maketrans({"װ": "וו", "ױ": "וי", "ײ": "יי", TATWEEL: ""})


def keeps_spelling(source: str, quoted: str) -> bool:
    """Whether two texts that fold to the same letters also spell the same words."""
    if source == quoted or not _VARIES.search(source + quoted):
        return True
    source, quoted = (unicodedata.normalize("NFKD", text) for text in (source, quoted))
    for pair in zip(_TURKISH_I.findall(source), _TURKISH_I.findall(quoted), strict=False):
        if not any(same.issuperset(pair) for same in _SAME_I):
            return False
    theirs = [letter for word in _words(quoted) for letter in word]
    words = _words(source)
    ours = [(word, at) for word in words for at in range(len(word))]
    return len(ours) == len(theirs) and all(
        _keeps_letter(word, at, letter) for (word, at), letter in zip(ours, theirs, strict=True)
    )


def _words(decomposed: str) -> list[list[str]]:
    """The words of the scripts that vary, each as its letters with their marks."""
    words: list[list[str]] = [[]]
    for char in decomposed.casefold().translate(_LIGATURES):
        category = unicodedata.category(char)
        if category[0] == "M" and words[-1]:
            words[-1][-1] += char
        elif category[0] == "L" and _IN_SCRIPTS.match(char):
            words[-1].append(char)
        elif category != "Cf" and words[-1]:
            words.append([])
    return words


def _keeps_letter(word: list[str], at: int, quoted: str) -> bool:
    base, marks = word[at][0], set(word[at][1:])
    if base != quoted[0] and not any({base, quoted[0]} == set(same) for same in _SAME_LETTERS):
        return False
    return marks.issuperset(quoted[1:]) and all(
        _may_leave_out(mark, word, at) for mark in marks.difference(quoted[1:])
    )


def _may_leave_out(mark: str, word: list[str], at: int) -> bool:
    base = word[at][0]
    if mark in _HAMZAS:
        before = "".join(letter[0] for letter in word[:at])
        return base in "هە" or (base == "ا" and bool(_BEFORE_FIRST_LETTER.fullmatch(before)))
    if mark in (_DIAERESIS, _NUKTA):
        unstressed = re.sub(f"[{STRESS_MARKS}]", "", "".join(word))
        return base in f"е{_LOAN_LETTERS}" and unstressed not in _NEED_THEIR_MARKS
    return mark in STRESS_MARKS or (is_optional_mark(mark) and mark < "\u0900")
