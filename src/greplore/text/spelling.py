"""Which differences of spelling leave a quotation's words the same as its source's.

A quotation may leave out a mark that ordinary writing leaves out. It may not add or change one,
since that chooses a reading: قتل is both "killed" and "was killed" until it has its vowels.
"""

import re
import unicodedata

from greplore.text.fold import fold
from greplore.text.scripts import HALF_SPACE, STRESS_MARKS, TATWEEL, is_optional_mark
from greplore.text.words import language_of, split_words

# Cyrillic, Hebrew, Arabic and the scripts of India, with their presentation forms.
_SCRIPTS = "\u0400-\u052f\u0590-\u06ff\u0750-\u077f\u0870-\u0d7f\ufb1d-\ufdff\ufe70-\ufefc"
_IN_SCRIPTS = re.compile(f"[{_SCRIPTS}]")
_DIAERESIS, _NUKTA, _MADDA, _HAMZAS = "\u0308", "\u093c", "\u0653", "\u0654\u0655"
# How much of the source on each side of a quotation is read to tell its language.
_CONTEXT_CHARS = 200

# The letters that another keyboard gives for one. ي and ى are not the same: علي is not على.
_SAME_LETTERS = ("كک", "هہ", "ةۃ", "اٱ")
# Letters and words that Persian or Urdu has and Arabic lacks.
_PERSIAN_SIGNS = re.compile(rf"[پچژگٹڈڑںےہ{HALF_SPACE}]|\b(?:است|از|را|در)\b")
# Common Arabic words that are one word with a last ي and another with ى, without that letter.
_BEFORE_EITHER_YEH = re.compile("[وف]?(?:عل|ال|لد)")
# Hamza is commonly left off an alef that starts a word. Further in, it tells سأل from سال.
_ARTICLE = re.compile("(?:[وف]?(?:[بك]?ال|لل))?")
_SHORT_PREFIX = re.compile("[وف]|[وف]?[بل]")
# The roots whose first letter looks like a prefix, and whose second is a hamza.
_HAMZA_ROOTS = ("بار", "باس", "فاد", "فار", "فاس", "فال", "لال", "لام", "واد")
# The nukta is optional on the sounds of loan words, and not on ड़ and ढ़.
_LOAN_LETTERS = "कखगजफ"
# Without its mark, each of these is another everyday word.
_NEED_THEIR_MARKS = frozenset(
    unicodedata.normalize(
        "NFD",
        """всё всём нёбо нёба нёбе осёл мёл сёл слёз берёт шлём чём нём лёт падёж жёны сёстры
        узнаём узнаёт узнаёте узнаёшь признаём признаёт признаёте признаёшь передохнём
        совершённый совершённая совершённое совершённые ѝ сѐ нѐ
        राज़ ज़रा सज़ा फ़न ख़ुदा ज़ंग गज़ ख़ाना ज़माना ज़लील ज़ीना बाग़ी ख़ैर ख़ोल क़मर""",
    ).split()
)
_LIGATURES = str.maketrans({"װ": "וו", "ױ": "וי", "ײ": "יי", TATWEEL: ""})

# In decomposed text: i, I, ı or İ, but not î or í.
_LETTER_I = re.compile("[iI]\u0307|[iIı](?![\u0300-\u036f])")
_DOTTED_I = {"i", "I\u0307", "i\u0307"}
# A Turkish letter in a word that is not written as a name, or a word that only Turkish has often.
_TURKISH_SIGNS = re.compile(
    r"\b[a-zçöü]*[ığş]|[A-ZÇÖÜ][İĞŞ]|[İĞŞ][A-ZÇÖÜ]|(?<!\S)(?i:bir|bu|ve|çok|daha|olarak)\s"
)
# German may write ss for ß, but "in Maßen" is in moderation, and "in Massen" is in masses.
_NEED_THEIR_SHARP_S = re.compile(r"\b(?:[Mm]a|[Bb]u)(ß|ss)en?\b")


def keeps_spelling(text: str, start: int, end: int, quoted: str) -> bool:
    """Whether a range of a text, which folds to a quotation's letters, also spells its words."""
    source = text[start:end]
    if source == quoted:
        return True
    sharp = zip(*map(_NEED_THEIR_SHARP_S.findall, (source, quoted)), strict=False)
    if any(a != b for a, b in sharp):
        return False
    around = f"{text[max(0, start - _CONTEXT_CHARS) : end + _CONTEXT_CHARS]} {quoted}"
    source, quoted = (unicodedata.normalize("NFKD", each) for each in (source, quoted))
    if not _keeps_each_i(source, quoted, around):
        return False
    if not _IN_SCRIPTS.search(source + quoted):
        return True
    theirs = [letter for word in _words(quoted) for letter in word]
    ours = [(word, at) for word in _words(source) for at in range(len(word))]
    return len(ours) == len(theirs) and all(
        _is_same_letter(word, at, letter[0], around) and _keeps_marks(word, at, letter[1:])
        for (word, at), letter in zip(ours, theirs, strict=True)
    )


def _language(text: str) -> str:
    return language_of(split_words(fold(text).text))


def _keeps_each_i(source: str, quoted: str, around: str) -> bool:
    """A capital I is the capital of ı in Turkish, and of i elsewhere."""
    pairs = zip(_LETTER_I.findall(source), _LETTER_I.findall(quoted), strict=False)
    changes = [{a, b} for a, b in pairs if a != b and not _DOTTED_I.issuperset((a, b))]
    if not changes:
        return True
    is_turkish = _TURKISH_SIGNS.search(around) and _language(around) in ("turkish", "")
    return all(change == {"I", "ı" if is_turkish else "i"} for change in changes)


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


def _bases(letters: list[str]) -> str:
    return "".join(letter[0] for letter in letters)


def _is_same_letter(word: list[str], at: int, quoted: str, around: str) -> bool:
    pair, is_last = {word[at][0], quoted}, at == len(word) - 1
    if pair == set("ىی"):  # Persian has one yeh, however it is typed. Arabic has two.
        return bool(_PERSIAN_SIGNS.search(around)) and _language(around) != "arabic"
    if pair == set("يی"):
        is_either = is_last and _BEFORE_EITHER_YEH.fullmatch(_bases(word[:at]))
        return not (is_either and _language(around) == "arabic")
    if pair == set("هە"):  # Inside a Kurdish word, the second is a vowel.
        return is_last
    return len(pair) == 1 or pair in map(set, _SAME_LETTERS)


def _keeps_marks(word: list[str], at: int, quoted: str) -> bool:
    marks = set(word[at][1:])
    return marks.issuperset(quoted) and all(
        _may_leave_out(mark, word, at) for mark in marks.difference(quoted)
    )


def _may_leave_out(mark: str, word: list[str], at: int) -> bool:
    base = word[at][0]
    if mark == _MADDA:  # آ is a letter. On others, it is a sign for reciting.
        return base != "ا"
    if mark in _HAMZAS:  # On heh it is the ezafe of Persian and Urdu, which is seldom written.
        return base in "هەہ" or (base == "ا" and _starts_word(_bases(word), at))
    if mark in (_DIAERESIS, _NUKTA):
        unstressed = re.sub(f"[{STRESS_MARKS}]", "", "".join(word))
        return base in f"е{_LOAN_LETTERS}" and unstressed not in _NEED_THEIR_MARKS
    if mark in STRESS_MARKS:
        return "".join(word) not in _NEED_THEIR_MARKS
    return is_optional_mark(mark) and mark < "\u0900"


def _starts_word(word: str, at: int) -> bool:
    """Whether only prefixes stand before an alef. A short word is not split: وأحد is not واحد."""
    if _SHORT_PREFIX.fullmatch(word[:at]):
        return len(word) - at >= 4 and not word.startswith(_HAMZA_ROOTS, at - 1)
    return bool(_ARTICLE.fullmatch(word[:at]))
