"""Tell which words are forms of one, by a language's rules. Words are folded unless "typed"."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache

from greplore.text.fold import fold_letters
from greplore.text.languages.language import Language
from greplore.text.words import BY_NAME, script_of, stems

_MIN_ROOT = 3
_MIN_START = 2
# Hebrew writes five letters differently at the end of a word.
_FINAL_LETTERS = str.maketrans("ךםןףץ", "כמנפצ")
# Shorter parts of compounds are in too many other words by chance.
_MIN_PART, _MIN_PART_INSIDE = 4, 5


class WordForms:
    """One word's forms in one language: under its prefixes, and with other endings.

    Each of `starts` is a prefix and the letters that follow it in some of the forms. Where the
    language is only a guess, a short stem is more likely chance, and does not count.
    """

    def __init__(self, word: str, language: Language, *, is_guess: bool = False) -> None:
        self._language = language
        least = _MIN_ROOT + is_guess
        roots = set(stems([word], language.name))
        if language.name == "english":
            [stem] = roots
            # A stem's last letter may be no letter of the word: "marry" has the stem "marri".
            starts = {stem[:-1] if len(stem) > 4 or stem[-1:] in "eiy" else stem}
            self._with_endings: set[str] = set()
        else:
            roots = {word, *(root for _, root in self._roots_of([word]) if len(root) >= least)}
            endings = ["", *language.endings.split()]
            bare = {word.removesuffix(ending).translate(_FINAL_LETTERS) for ending in endings}
            bare = {root for root in bare if len(root) >= least}
            self._with_endings = {
                (root + ending).translate(_FINAL_LETTERS) for root in bare for ending in endings
            }
            # A stemmer may respell a word, so the word's own first letters are tried too.
            starts = {_start(text) for root in roots | bare for text in (root, word[: len(root)])}
            starts = {s for s in starts if not any(s != o and s.startswith(o) for o in starts)}
        self._roots = roots
        self.starts = [
            (prefix, start)
            for prefix in ("", *language.prefixes.split())
            for start in sorted(starts)
            if len(start) >= _MIN_START
        ]

    def among(self, words: Sequence[str], prefix: str = "") -> list[str]:
        """Those of some words, which all start with the prefix, that are its forms."""
        bases = [word[len(prefix) :] for word in words] if prefix else words
        found = {at for at, root in self._roots_of(bases) if root in self._roots}
        if known := self._with_endings:
            found.update(n for n, w in enumerate(bases) if w.translate(_FINAL_LETTERS) in known)
        return [words[at] for at in sorted(found)]

    def _roots_of(self, words: Sequence[str]) -> Iterator[tuple[int, str]]:
        """Each word's place with its stem, once for each way in which it may be spelt."""
        language = self._language
        if language.name == "english":
            return enumerate(stems(words, "english"))
        places, spellings = list(range(len(words))), list(words)
        for at, word in enumerate(words):
            for spelling in _with_accents(word, language):
                places.append(at)
                spellings.append(spelling)
        return zip(places, map(fold_letters, stems(spellings, language.name)), strict=True)


def _start(root: str) -> str:
    """Endings change a root's last letter, as in kitap and kitabı, or its double vowel."""
    start = root[:-1] if len(root) > _MIN_ROOT else root
    return re.sub(r"(?<=.([aeou]))\1.?$", "", start)


def _with_accents(word: str, language: Language) -> list[str]:
    if language.respell:
        return language.respell(word)
    endings = _accented_endings(language.accented_endings)
    return [word[: -len(plain)] + accented for plain, accented in endings if word.endswith(plain)]


@cache
def _accented_endings(endings: str) -> list[tuple[str, str]]:
    return [(fold_letters(ending), ending) for ending in endings.split()]


def languages_for(word: str, likely: Sequence[str]) -> list[Language]:
    """The likely languages that have a word's script. If none has, a script but Latin tells."""
    script = script_of(word)
    found = [BY_NAME[name] for name in likely if BY_NAME[name].script == script]
    if found or script == "LATIN":
        return found
    return [language for language in BY_NAME.values() if language.script == script]


def languages_with_letters(typed: str) -> list[str]:
    """The languages that have all of a text's accented Latin letters. Empty if it has none."""
    if typed.isascii() or not re.search("[\u00c0-\u036f]", typed):
        return []
    letters = {char for char in unicodedata.normalize("NFC", typed).lower() if char.isalpha()}
    if not (letters := {char for char in letters if not char.isascii()}):
        return []
    return [name for name, language in BY_NAME.items() if letters.issubset(language.letters)]


def without_prefixes(word: str, language: Language) -> Iterator[tuple[str, bool]]:
    """What is left without each prefix that a word may have, and whether that is nearly sure."""
    for prefix in language.prefixes.split():
        least = _MIN_ROOT if len(prefix) > 1 and not prefix.isascii() else language.shortest_base
        if word.startswith(prefix) and len(word) - len(prefix) >= least:
            yield word[len(prefix) :], prefix.endswith(language.articles)


def with_digraphs(typed: str) -> list[str]:
    """Tür as tuer, in each language that may write its accented letters so."""
    word = unicodedata.normalize("NFC", typed).lower()
    found = []
    for name in languages_with_letters(typed):
        pairs = {ord(pair[0]): pair[1:] for pair in BY_NAME[name].digraphs.split()}
        found.append(fold_letters(word.translate(pairs)))
    return [spelling for spelling in dict.fromkeys(found) if spelling != fold_letters(word)]


def without_digraphs(word: str, language: Language) -> str:
    """Tuer as Tür folds. The ue of Quelle and of Bauer stands for no ü."""
    for pair in language.digraphs.split():
        word = re.sub(f"(?<![aeq]){pair[1:]}", fold_letters(pair[0]), word)
    return word


def part_in_compounds(word: str, language: Language) -> str:
    """The letters of a word that a compound has, wherever it stands. Empty if they are too few."""
    if not language.links or len(word) < _MIN_PART_INSIDE:
        return ""
    # Only an inflection comes off. The stem of Versicherung would also find versichert.
    bare = re.sub("(?:e[nrs]?|s)$", "", word)
    return bare if len(bare) > _MIN_PART_INSIDE else word


def compound_splits(
    word: str, language: Language, shortest: int = _MIN_PART
) -> Iterator[tuple[str, str]]:
    """Each way to read a word as two, without the letters that link them."""
    for at in range(shortest, len(word) - shortest + 1):
        for link in ("", *language.links.split()):
            head = word[:at].removesuffix(link)
            if len(head) == at - len(link) >= shortest:
                yield head, word[at:]
