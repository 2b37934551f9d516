"""Tell a slip of the fingers from a different word, without a dictionary.

Most short words are one letter from another, so the shorter the word, the fewer slips count.
"""

import re

_VOWELS = frozenset("aeiouy")
_SOUND_ALIKE = ("cs", "ck", "sz", "gj")
_KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
# From these lengths a word may have a letter wrong, missing or extra, and then two.
_ONE_SLIP_FROM, _ANY_SLIP_FROM = 6, 8


def looks_like_typo(typed: str, word: str) -> bool:
    """Whether `typed`, which no file has, was probably meant as `word`, which is close to it."""
    from rapidfuzz.distance import OSA, Levenshtein

    edits = OSA.distance(typed, word)
    if edits == 1 and sorted(typed) == sorted(word):
        return True
    if len(typed) > 4 and _without_doubles(typed) == _without_doubles(word):
        return True
    # People seldom get the first letter wrong.
    if typed[0] != word[0] or max(len(typed), len(word)) < _ONE_SLIP_FROM:
        return False
    if edits == 1 and len(typed) >= _ANY_SLIP_FROM:
        return True
    replaced = [
        (typed[edit.src_pos], word[edit.dest_pos])
        for edit in Levenshtein.editops(typed, word)
        if edit.tag == "replace"
    ]
    return sorted(typed) == sorted(word) or all(_are_confused(*pair) for pair in replaced)


def _without_doubles(word: str) -> str:
    return re.sub(r"(.)\1+", r"\1", word)


def _are_confused(one: str, other: str) -> bool:
    """Two vowels, letters that sound alike or keys side by side. Other scripts are not judged."""
    pair = one + other
    if not pair.isascii() or {one, other} <= _VOWELS:
        return True
    return any(pair in each or pair[::-1] in each for each in (*_SOUND_ALIKE, *_KEYBOARD))
