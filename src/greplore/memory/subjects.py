"""Judge from their words alone whether two notes are on one subject, and how they differ."""

import re
from functools import cached_property, lru_cache
from typing import Literal

from greplore.text.chars import CJK, WORD
from greplore.text.fold import fold_letters
from greplore.text.languages.unspaced import CJK_STOP_WORDS
from greplore.text.words import STOP_WORDS, language_of, runs, split_words, stems

# The share of the shorter note's terms that both must have, and if the later tells of a change.
_SHARED = 1 / 2
SHARED_WITH_CHANGE = 1 / 3
# The longer note must not be nearly all about something else.
_SHARED_OF_LONGER = 0.15
_MAX_RETIRED_WORDS = 3
# What an order forbids is a verb and its object.
_FORBIDDEN_WORDS = 2
# Notes of up to so many terms are on one subject if they share a single one.
_TINY_NOTE_TERMS = 2
# With more words than these, a note has too many terms for that, or for that and a change.
_TINY_NOTE_WORDS, _SHORT_NOTE_WORDS = 8, 18

_CHANGE_WORDS = (
    "now switch switched switching moved migrated changed replaced replaces instead longer "
    "anymore renamed raised lowered increased decreased reduced bumped upgraded downgraded updated "
    "reverted dropped removed stopped deprecated retired correction actually"
)
# Notes on any subject have these, so sharing one says nothing.
_GENERAL_WORDS = frozenset(
    _CHANGE_WORDS.split()
    + re.split(
        r"\s+",
        "use uses used using prefer prefers preferred like likes want wants need needs always "
        "never please must should decided note remember user project team today yesterday also "
        "just only still currently rather again away don doesn t s pr",
    )
)
_CHANGE = re.compile(
    rf"\b(?:{'|'.join(_CHANGE_WORDS.split())})\b|不再|现在|今后|迁移|弃用|升级"
    r"|[改换][用为成到回]|(?:调整|提高|增加|延长|降低|减少|缩短)[为成到]"
)
_NEGATION = re.compile(r"\b(?:not|no|never|cannot|without)\b|n['’]t\b|[不没别]")
# What follows one of these, or stands before one of those, is no longer so. A bare "not" mostly
# denies something else, so it counts only as in "uv, not pip" and "do not use pip".
_RETIRED = re.compile(
    r"(?:\b(?:never|no longer|no more|(?<=, )not|(?:not|don['’]t)(?= us(?:e|ing)\b)"
    r"|instead of|rather than|stop(?:ped)?|(?:dropped|removed|replace[sd])(?! (?:from|by|with)\b)"
    r"|(?:switch|mov|migrat|chang)\w*(?: \w+){0,4} (?:from|off))\b"
    r"|(?:不再|不要|别|弃|停)使?用|不再)\s*(?=([^,;:!?()\n，。；]{1,60}))"
    r"|([\w.-]++) (?:is|are|was|has been) (?:now )?"
    r"(?:deprecated|retired|gone|replaced|removed|dropped|no longer)\b"
)
# An order such as "Never push to main" forbids the whole action, and does not give up "push".
_FORBIDS = re.compile(r"(?:^|(?<=[.!] )|(?<=\n))(?:never|stop) (?!use\b|\w+ing\b)")
_GIVES_UP_A_TOOL = re.compile(r"(?:never|not|n['’]t|stop) us(?:e|ing)\b|rather than|[不别停]\w?用")
# A text that `_RETIRED` matches has one of these. They are found in a tenth of the time.
_RETIRING_CUES = (
    *("never", "no longer", "no more", ", not", "not us", "t use", "t using", "instead of"),
    *("rather than", "stop", "dropped", "removed", "replace", "switch", "mov", "migrat", "chang"),
    *("deprecated", "retired", " gone", "不再", "用"),
)
_TICKET = re.compile(r"[#!]\d+|\b[A-Z]{2,}-\d+")
_CJK_FUNCTION = re.compile("|".join(CJK_STOP_WORDS))


class Subject:
    """What a note is about. Terms are stems, and pairs of CJK characters.

    A recall compares hundreds of notes, so what few comparisons need is worked out on demand.
    """

    def __init__(self, text: str) -> None:
        self._text = text
        self._folded = folded = text.lower() if text.isascii() else fold_letters(text)
        self._language = ("" if text.isascii() else language_of(split_words(folded))) or "english"
        # The terms as they are written, folded.
        self.words = tuple(dict.fromkeys(_content_words(folded, self._language)))
        self.term_of = dict(zip(self.words, stems(self.words, self._language), strict=True))
        self.terms = frozenset(self.term_of.values())

    @cached_property
    def numbers(self) -> frozenset[str]:
        return frozenset(word for word in split_words(self._folded) if word[0].isdigit())

    @cached_property
    def tickets(self) -> frozenset[str]:
        return frozenset(_TICKET.findall(self._text))

    @cached_property
    def retired(self) -> tuple[frozenset[str], ...]:
        """The terms of each thing that it says is given up."""
        if not _may_retire(self._folded):
            return ()
        return tuple(filter(None, map(self._given_up, _RETIRED.finditer(self._folded))))

    def _given_up(self, found: re.Match[str]) -> frozenset[str]:
        phrase = (found[1] or found[2]).partition(". ")[0]
        if _FORBIDS.match(self._folded, found.start()):
            phrase = " ".join(_content_words(phrase, self._language)[:_FORBIDDEN_WORDS])
        return _first_terms(phrase, self._language)

    @property
    def key_terms(self) -> frozenset[str]:
        """The terms of which an earlier note need share only one to be likely on its subject."""
        is_short = len(self.terms) * _SHARED_OF_LONGER <= 1
        if len(self.terms) <= _TINY_NOTE_TERMS or (is_short and self.tells_of_change):
            return self.terms
        # In a long note that tells of no change, "never" is mostly said in passing.
        if is_short or self.tells_of_change or _GIVES_UP_A_TOOL.search(self._folded):
            return frozenset().union(*(terms for terms in self.retired if len(terms) == 1))
        return frozenset()

    @cached_property
    def tells_of_change(self) -> bool:
        return bool(_CHANGE.search(self._folded))

    @cached_property
    def is_negated(self) -> bool:
        return bool(_NEGATION.search(self._folded))


def key_terms_of(text: str) -> frozenset[str]:
    """`Subject.key_terms`, quick for the many notes that have none."""
    lower, spaces = text.lower(), text.count(" ")
    is_short = spaces < _TINY_NOTE_WORDS or (spaces < _SHORT_NOTE_WORDS and _CHANGE.search(lower))
    if is_short or (_may_retire(lower) and _RETIRED.search(lower)):
        return Subject(text).key_terms
    return frozenset()


def likeness(earlier: Subject, later: Subject, *, needs_change: bool = False) -> float:
    """Above 0 if the later note is on the earlier's subject, and above 1 if it retires part of it.

    With `needs_change`, the later note must also tell of a change.
    """
    if not (shared := len(earlier.terms & later.terms)):
        return 0.0
    shorter, longer = sorted((len(earlier.terms), len(later.terms)))
    overlap = shared / (shorter + longer - shared)
    if any(each <= earlier.terms and each not in earlier.retired for each in later.retired):
        return 1 + overlap
    if shared < _SHARED_OF_LONGER * longer:
        return 0.0
    if later.tells_of_change:
        return overlap if shared >= SHARED_WITH_CHANGE * shorter else 0.0
    is_other_ticket = earlier.tickets and later.tickets and not earlier.tickets & later.tickets
    if needs_change or is_other_ticket or (shared == 1 and longer > _TINY_NOTE_TERMS):
        return 0.0
    return overlap if shared >= _SHARED * shorter else 0.0


def difference(earlier: Subject, later: Subject) -> Literal["rewording", "contradiction"] | None:
    """How two notes on one subject differ. None if the later seems only to add to the earlier."""
    are_numbers_at_odds = earlier.numbers - later.numbers and later.numbers - earlier.numbers
    if are_numbers_at_odds or earlier.is_negated != later.is_negated:
        return "contradiction"
    if earlier.terms == later.terms:
        return "rewording"
    is_one_word_swapped = len(earlier.terms - later.terms) == len(later.terms - earlier.terms) == 1
    if later.tells_of_change or is_one_word_swapped or likeness(earlier, later) > 1:
        return "contradiction"
    return "rewording" if likeness(earlier, later) >= 2 / 3 else None


def _may_retire(folded: str) -> bool:
    return any(map(folded.__contains__, _RETIRING_CUES))


@lru_cache
def _ignored(language: str) -> frozenset[str]:
    return frozenset(STOP_WORDS[language]) | _GENERAL_WORDS


def _content_words(folded: str, language: str) -> list[str]:
    ignored = _ignored(language)
    words = [word for word in split_words(folded) if word not in ignored and not word[0].isdigit()]
    for kind, run in () if folded.isascii() else runs(folded):
        for part in _CJK_FUNCTION.split(_CHANGE.sub("的", run)) if kind == CJK else ():
            words += [part[at : at + 2] for at in range(len(part) - 1)]
    return words


def _first_terms(phrase: str, language: str) -> frozenset[str]:
    """The first run of content words: "pip" in "use pip for this", or "commit secrets"."""
    words: list[str] = []
    for kind, run in runs(phrase):
        if kind in (WORD, CJK):
            if not (found := _content_words(run, language)) and words:
                break
            words += found
    return frozenset(stems(words[:_MAX_RETIRED_WORDS], language))
