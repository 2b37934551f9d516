"""Tell a text's language, and find the words of a lexicon's lists in it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache

from greplore.text.fold import fold
from greplore.text.words import unit_spans
from greplore.verify.lexicons import LEXICONS, Lexicon

# A marker among this many words is enough to tell a language.
_WORDS_PER_MARKER = 16
_CONTEXT_CHARS = 200
_STOP = re.compile(r"[.!?](?=\s)|[。！？]")
_SAME_SCRIPT = {"KATAKANA": "HIRAGANA", "HALFWIDTH": "HIRAGANA", "FULLWIDTH": "LATIN"}
# Japanese is written with Chinese characters too.
_SHARED_SCRIPTS = {"HIRAGANA": "CJK", "HANGUL": "CJK"}


def words_of(text: str) -> list[str]:
    """The folded words of a text. Each Chinese, Japanese or Korean character is one."""
    return _words(fold(text).text)


def _words(folded: str) -> list[str]:
    if folded.isascii():
        return re.findall("[a-z0-9]+", folded)
    return [folded[start:end] for start, end in zip(*unit_spans(folded), strict=True)]


class WordList:
    """One of a lexicon's lists, folded as text is."""

    def __init__(self, entries: str) -> None:
        self._whole: set[str] = set()
        stems = []
        self._longest = 0
        written = entries.split()
        # One fold for the whole list is much faster than one for each entry.
        folded = fold("|".join(written).replace("_", " ").replace("*", "")).text
        phrases: list[list[str]] = [[] for _ in written]
        number = last = 0
        for start, end in zip(*unit_spans(folded), strict=True):
            number += folded.count("|", last, start)
            phrases[number].append(folded[start:end])
            last = end
        for entry, words in zip(written, phrases, strict=True):
            self._longest = max(self._longest, len(words))
            if entry.endswith("*"):
                stems.append(" ".join(words))
            else:
                self._whole.add(" ".join(words))
        self._stems = tuple(stems)
        self._firsts = {entry.partition(" ")[0] for entry in self._whole}

    def length_at(self, words: Sequence[str], at: int) -> int:
        """How many words the longest entry that starts here has, or 0."""
        for length in range(min(self._longest, len(words) - at), 0, -1):
            if " ".join(words[at : at + length]) in self._whole:
                return length
        return int(at < len(words) and words[at].startswith(self._stems))

    def is_in(self, words: Sequence[str]) -> bool:
        starts = (at for at, word in enumerate(words) if word in self._firsts)
        has_stem = any(word.startswith(self._stems) for word in words)
        return has_stem or any(self.length_at(words, at) for at in starts)


_word_list = cache(WordList)


class LanguageGuess:
    """What is known of the language of a stretch of text.

    `lexicons` is empty if the language cannot be told, and has several if several fit.
    """

    def __init__(self, text: str) -> None:
        scripts = _scripts_of(text)
        self._of_scripts = [lexicon for lexicon in LEXICONS if lexicon.script in scripts]
        main = scripts.most_common(1)[0][0] if scripts else ""
        main = next((s for s in scripts if _SHARED_SCRIPTS.get(s) == main), main)
        candidates = [lexicon for lexicon in LEXICONS if lexicon.script == main]
        self.knows_negations = bool(candidates) or not scripts
        self.lexicons = _best_marked(candidates, text) if candidates[1:] else candidates

    def knows_qualifiers(self, text: str) -> bool:
        """Whether the lists would show a hedge, a condition or a limit in these words."""
        scripts = {lexicon.script for lexicon in self.lexicons}
        is_full = bool(self.lexicons) and all(lexicon.hedges for lexicon in self.lexicons)
        return is_full and scripts.issuperset(_scripts_of(text))

    def words(self, field: str) -> WordList:
        """One list of this language, or of every language in its script if it cannot be told."""
        lexicons = self.lexicons or self._of_scripts
        return _word_list(" ".join(getattr(lexicon, field) for lexicon in lexicons))

    def matches(self, field: str, text: str) -> bool:
        """Whether a text holds what one of this language's patterns describes."""
        folded = fold(text).text
        patterns = filter(None, (getattr(lexicon, field) for lexicon in self.lexicons))
        return any(re.search(pattern, folded) for pattern in patterns)

    def holds_negation(self, text: str) -> bool:
        scripts = _scripts_of(text)
        everywhere = [lexicon for lexicon in LEXICONS if lexicon.script in scripts]
        local = self.lexicons or everywhere
        patterns = [lexicon.negation_pattern for lexicon in everywhere]
        patterns += [lexicon.local_negation_pattern for lexicon in local]
        # Katakana folds to hiragana, but the ナイ of ナイフ is no negation.
        folded = fold(re.sub("[ァ-ヶｦ-ﾝ]", "ン", text)).text
        if any(pattern and re.search(pattern, folded) for pattern in patterns):
            return True
        words = _words(folded)
        if len(self.lexicons) == 1 and self.lexicons[0].false_negations:
            words = [word for word in words if word not in self.lexicons[0].false_negations.split()]
        lists = [lexicon.negations for lexicon in everywhere]
        lists += [lexicon.local_negations for lexicon in local]
        return _word_list(" ".join(lists)).is_in(words)


def language_around(text: str, start: int, end: int) -> LanguageGuess:
    """The language of the sentences that a range lies in, since their neighbours' may differ."""
    before = _STOP.split(text[max(0, start - _CONTEXT_CHARS) : start])[-1]
    after = _STOP.split(text[end : end + _CONTEXT_CHARS])[0]
    return LanguageGuess(f"{before}{text[start:end]}{after}")


@lru_cache(maxsize=1 << 14)
def _script_of(char: str) -> str:
    script = unicodedata.name(char, "").partition(" ")[0] if char.isalpha() else ""
    if script in ("MODIFIER", "MASCULINE", "FEMININE", "MICRO", "IDEOGRAPHIC", "KATAKANA-HIRAGANA"):
        return ""
    return _SAME_SCRIPT.get(script, script)


def _scripts_of(text: str) -> Counter[str]:
    """How many letters each script has in a text."""
    if text.isascii():
        return Counter({"LATIN": len(text)} if re.search("[A-Za-z]", text) else {})
    return Counter(filter(None, map(_script_of, text)))


@cache
def _markers(lexicon: Lexicon) -> tuple[frozenset[str], frozenset[str]]:
    return frozenset(lexicon.markers.split()), frozenset(lexicon.weak_markers.split())


def _best_marked(candidates: list[Lexicon], text: str) -> list[Lexicon]:
    """Markers are compared with their accents, which part "the" from Vietnamese "thế"."""
    words = re.findall(r"[^\W\d_]+", unicodedata.normalize("NFC", text).lower())
    counts = Counter(words)
    distinct = set(counts)
    scored = []
    for lexicon in candidates:
        strong, weak = _markers(lexicon)
        sure = 2 * sum(counts[word] for word in distinct & strong)
        score = sure + len(distinct & weak)
        if score >= max(2, 2 * len(words) / _WORDS_PER_MARKER):
            scored.append((score, sure, lexicon))
    best = max((score for score, _, _ in scored), default=0)
    # A close second may be the language of a part of the text, so its lists count as well.
    return [each for score, sure, each in scored if score == best or (sure and 2 * score > best)]
