"""Words: splitting folded text into them, their languages, and their stems."""

import threading
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from greplore.text.chars import CJK, WORD, kind_of
from greplore.text.fold import char_table
from greplore.text.languages.latin import LATIN
from greplore.text.languages.non_latin import NON_LATIN

# A longer run of letters is a hash or encoded data, and no index lists it as a word.
MAX_WORD_CHARS = 128

BY_NAME = {language.name: language for language in (*LATIN, *NON_LATIN)}
STOP_WORDS = {name: frozenset(each.function_words.split()) for name, each in BY_NAME.items()}
LANGUAGES = ("", *BY_NAME)
_ANY_STOP_WORD = frozenset().union(*STOP_WORDS.values())
_ONLY_WORDS = bytes(code if chr(code).isalnum() else 0x20 for code in range(256))
_stemmers = threading.local()  # a stemmer has state, so each thread has its own


def split_words(folded: str) -> list[str]:
    """A folded text's words, without its CJK characters."""
    if folded.isascii():
        return folded.encode().translate(_ONLY_WORDS).decode().split()
    return char_table("search", True).words(folded)


def runs(folded: str) -> list[tuple[int, str]]:
    """Split a short folded text into runs of one kind: WORD, CJK or 0 for the rest."""
    return char_table("search", True).runs(folded)


def is_word_char(char: str) -> bool:
    return char.isalnum() if char.isascii() else kind_of(char) == WORD


def function_word_counts(words: Iterable[str]) -> dict[str, int]:
    """For each language, how many of its function words are among these."""
    counts = dict.fromkeys(STOP_WORDS, 0)
    for word in _ANY_STOP_WORD.intersection(words):
        for language in _languages_with(word):
            counts[language] += 1
    return counts


@cache
def _languages_with(function_word: str) -> list[str]:
    return [language for language, stops in STOP_WORDS.items() if function_word in stops]


def language_of(words: Sequence[str]) -> str:
    """The language with the most function words here. Empty if that says too little.

    Many languages have "a" or "not", so it takes two, and one that is longer than a letter.
    """
    counts = function_word_counts(words)
    best = max(counts, key=counts.__getitem__)
    is_sure = counts[best] > 1 and any(word[1:] for word in STOP_WORDS[best].intersection(words))
    return best if is_sure else ""


def script_of(word: str) -> str:
    """The first word of the Unicode name of its first letter."""
    return "LATIN" if word.isascii() else unicodedata.name(word[0], "").partition(" ")[0]


def stems(words: Sequence[str], language: str) -> list[str]:
    """By Snowball. In a language that it does not know, each word is its own stem."""
    stemmer: Any = getattr(_stemmers, language, None)
    if stemmer is None:
        if (algorithm := BY_NAME[language].stemmer) == "":
            return list(words)
        from Stemmer import Stemmer

        stemmer = Stemmer(algorithm or language, 0)
        setattr(_stemmers, language, stemmer)
    return list(stemmer.stemWords(words))


def unit_spans(folded: str) -> tuple[list[int], list[int]]:
    """The starts and ends of a folded text's words and of its single CJK characters."""
    return char_table("search", True).unit_spans(folded)


def index_terms(folded: str) -> list[str]:
    """What an index lists of a short folded text: words, and pairs of CJK characters."""
    terms = []
    for kind, run in runs(folded):
        if kind == CJK:
            terms += [run[at : at + 2] for at in range(max(len(run) - 1, 1))]
        elif kind == WORD:
            terms.append(run)
    return terms
