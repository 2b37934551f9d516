"""Split what a person or an agent typed into weighted terms."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from unicodedata import category

from greplore.structure.names import HUMP
from greplore.text.chars import CJK, WORD, kind_of
from greplore.text.fold import fold, fold_letters
from greplore.text.forms import languages_with_letters
from greplore.text.languages.unspaced import function_marks, korean_noun
from greplore.text.words import BY_NAME, STOP_WORDS, function_word_counts, is_word_char, runs

# Weights beside a plain word's 1. Rarity multiplies them later.
_FUNCTION_WORD = 0.1
_CJK_CHARACTER = 0.35  # most words have two characters, so one alone is weaker evidence
_PART_OF_IDENTIFIER = 0.6
_HYPHENATED_WHOLE = 0.2
_OTHER_STYLE = 0.8  # email for e-mail, and maxSize for max_size

_QUOTED = (
    r'(?<![A-Za-z0-9])["＂“„]([^"＂“”„]+)["＂”“](?![A-Za-z0-9])'
    r"|“([^“”]+)”|「([^「」]+)」|『([^『』]+)』|«\s*([^«»]+?)\s*»"
)
_SEPARATORS = r"[\s，。、；：！？（）《》〈〉【】“”„＂「」『』…—]+"
# Words split at an apostrophe, and the "doesn" of "doesn't" would pass for a rare word.
_CONTRACTED = r"\b([a-z]+n)['’]t\b|(?<=[a-z])['’](ll|ve|re|d|m)\b|\b(cannot)\b"
_BRACKETS = {")": "(", "]": "[", "}": "{", ">": "<"}


@dataclass(slots=True, eq=False)
class Term:
    """One thing that the query asks for, in any of its forms. Forms map to their weights."""

    label: str  # as it was typed
    text: str  # folded
    weight: float
    words: dict[str, float] = field(default_factory=dict)
    needles: dict[str, float] = field(default_factory=dict)  # other folded text, between word edges
    is_minor: bool = False  # finds no passage alone, but helps to order them
    whole: "Term | None" = None  # the identifier, compound or date that it is part of
    derived: set[str] = field(default_factory=set)  # those of `words` that a language's rules gave
    in_compounds: str = ""  # its letters that also count inside longer words
    parts: tuple[str, ...] = ()  # of a compound, as the files have them apart
    # For CJK characters: which of the query's runs they are in, and where.
    place: tuple[int, int] | None = None


@dataclass(slots=True)
class Query:
    """What was typed, as weighted terms and the quoted phrases that are `required`."""

    text: str
    terms: list[Term] = field(default_factory=list)
    sequence: list[Term] = field(default_factory=list)  # words and CJK pairs, as they stand
    required: list[str] = field(default_factory=list)
    cjk_runs: list[str] = field(default_factory=list)  # as they are shown
    folded_runs: list[str] = field(default_factory=list)  # the same, as terms have them
    languages: Sequence[str] = ()
    guessed_languages: Sequence[str] = ()  # tried for the words that are otherwise lacking
    shows_language: bool = False  # by its function words
    by_text: dict[str, Term] = field(default_factory=dict)

    def add(self, term: Term, *, in_sequence: bool = False) -> Term:
        same = self.by_text.setdefault(term.text, term)
        if same is term:
            self.terms.append(term)
        elif term.weight > same.weight:
            same.weight, same.is_minor, same.whole = term.weight, term.is_minor, term.whole
        if in_sequence:
            self.sequence.append(same)
        return same


def parse_query(text: str, languages: Sequence[str] = ()) -> Query:
    """`languages` are those of the files, for a query that does not show its own."""
    query = Query(text)
    quoted = ("".join(groups) for groups in re.findall(_QUOTED, text))
    query.required = list(dict.fromkeys(phrase for phrase in quoted if phrase.strip()))
    for chunk in re.split(_SEPARATORS, text):
        for piece, is_cjk in _by_script(chunk):
            if is_cjk:
                _add_cjk(query, piece)
            else:
                _add_chunk(query, _trimmed(piece))
    _mark_function_words(query, languages)
    if all(term.is_minor for term in query.terms):
        for term in query.terms:
            term.is_minor, term.weight = False, term.weight / _FUNCTION_WORD
    return query


def _by_script(chunk: str) -> list[tuple[str, bool]]:
    if chunk.isascii():
        return [(chunk, False)]
    pieces: list[tuple[str, bool]] = []
    for char in chunk:
        folded = fold_letters(char)
        is_cjk = bool(kind_of(folded[0]) & CJK) if folded else bool(pieces and pieces[-1][1])
        if pieces and pieces[-1][1] == is_cjk:
            pieces[-1] = pieces[-1][0] + char, is_cjk
        else:
            pieces.append((char, is_cjk))
    return pieces


def _trimmed(chunk: str) -> str:
    """Without the punctuation of the sentence around it."""
    before = None
    while chunk != before:
        before = chunk
        chunk = chunk.lstrip("\"'‘’«»„¿¡`*,;:").rstrip("\"'‘’«»`*.,;:!?")
        chunk = chunk.removesuffix("()")  # a function is written so, and called with arguments
        for closer, opener in _BRACKETS.items():
            if chunk[:1] == opener != "<" and chunk.find(closer) in (-1, len(chunk) - 1):
                chunk = chunk[1:].removesuffix(closer)
            elif chunk[-1:] == closer and opener not in chunk:
                chunk = chunk[:-1]
    return chunk


def _add_chunk(query: Query, chunk: str) -> None:
    folded = chunk.lower() if chunk.isascii() and chunk.isalnum() else fold(chunk).text
    words = [run for kind, run in runs(folded) if kind == WORD]
    if not words:
        # An operator or an emoji is meant; a lone mark of punctuation is not.
        if len(folded.strip(".?!")) > 1 or any(category(char) == "So" for char in folded):
            query.add(Term(chunk, folded, 1.0, needles={folded: 1.0}))
        return
    labels = [chunk] if [folded] == words and "_" not in chunk else re.findall(r"[^\W_]+", chunk)
    labels = labels if len(labels) == len(words) else words if len(words) > 1 else [chunk]
    whole, weight = None, 1.0
    if not all(is_word_char(char) or char == "'" for char in folded):
        is_prose = all(word.isalpha() for word in words) and folded == "-".join(words)
        whole = Term(chunk, folded, _HYPHENATED_WHOLE if is_prose else 1.0, needles={folded: 1.0})
        is_number = re.fullmatch(r"\d{1,3}(,\d{3})+", folded)
        if is_prose or is_number or folded == "_".join(words):
            whole.words["".join(words)] = _OTHER_STYLE
        if re.fullmatch(r"v?\d+(\.\d+)+", folded):
            whole.needles[folded[1:] if folded[0] == "v" else f"v{folded}"] = 1.0
        whole, weight = query.add(whole), 1.0 if is_prose else _PART_OF_IDENTIFIER
    for label, word in zip(labels, words, strict=True):
        term = query.add(Term(label, word, weight, {word: 1.0}, whole=whole), in_sequence=True)
        if amount := re.fullmatch(r"(\d+)([a-z]+)", word):
            term.needles.setdefault(" ".join(amount.groups()), _OTHER_STYLE)
        if re.fullmatch(r"[1-9]\d{3,14}", word, re.ASCII):
            term.needles.setdefault(f"{int(word):,}", _OTHER_STYLE)
        if len(parts := HUMP.split(label)) > 1:
            term.needles.setdefault(fold_letters("_".join(parts)), _OTHER_STYLE)
            for part in (each for each in parts if len(each) > 1):  # any word may hold a letter
                text = fold_letters(part)
                query.add(Term(part, text, _PART_OF_IDENTIFIER / 2, {text: 1.0}, whole=term))


def _add_cjk(query: Query, piece: str) -> None:
    """Without a dictionary, any two neighbours may be a word, and so may any one."""
    run = fold(piece).text
    query.cjk_runs.append(piece if len(piece) == len(run) else run)
    query.folded_runs.append(run)
    is_function = function_marks(run, piece)
    is_one_syllable = len(korean_noun(run)) == 1
    for length in (2, 1):
        for at in range(len(run) - length + 1):
            text, marks = run[at : at + length], is_function[at : at + length]
            weight = 1.0 if length == 2 or (is_one_syllable and not at) else _CJK_CHARACTER
            # A particle is also a syllable of real words, as in 目的 and 和平.
            is_minor = all(marks) or max(marks) > 1
            weight *= _FUNCTION_WORD if is_minor else 0.5 if any(marks) else 1.0
            label = query.cjk_runs[-1][at : at + length]
            term = Term(label, text, weight, needles={text: 1.0}, is_minor=is_minor)
            term.place = len(query.cjk_runs) - 1, at
            query.add(term, in_sequence=length == 2 or len(run) == 1)


def _mark_function_words(query: Query, languages: Sequence[str]) -> None:
    counts = function_word_counts(query.by_text)
    # "war" and "die" are German function words, but only in German company.
    shown = (
        name for name, n in counts.items() if n >= (3 if BY_NAME[name].script == "LATIN" else 1)
    )
    # Many languages have "de", and the query's accented letters may tell which is meant.
    fitting = [] if counts["english"] else languages_with_letters(query.text)
    likely = [*languages, "english", *shown, *fitting]
    language = max(likely, key=lambda name: (counts[name], name in fitting))
    query.shows_language = bool(counts[language])
    query.languages = [language] if counts[language] else list(languages) or ["english"]
    is_shouted = query.text.isupper()
    contracted = {"".join(groups) for groups in re.findall(_CONTRACTED, query.text.lower())}
    for term in query.terms:
        is_acronym = len(term.label) > 1 and term.label.isupper() and not is_shouted
        if (term.text in STOP_WORDS[language] or term.text in contracted) and not is_acronym:
            term.is_minor, term.weight = True, term.weight * _FUNCTION_WORD
