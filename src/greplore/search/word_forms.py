"""Give a query's terms the forms that their languages have: see `text.languages`.

Each function makes at most one call to the back end, however many terms there are.
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from greplore.backend import Forms, Searcher
from greplore.search.query import Query, Term
from greplore.text import forms
from greplore.text.fold import fold
from greplore.text.languages.language import Language
from greplore.text.languages.persian import spacings
from greplore.text.phrase import Phrase
from greplore.text.words import BY_NAME, STOP_WORDS, runs

# The weights of other forms, beside the typed one's 1.
_OTHER_ENDING = 0.85
_OTHER_SPELLING = 0.95
_MAYBE_PREFIXED = 0.7  # the letter that was taken off may belong to the word
_UNSURE_DATE = 0.6
_FOUND_DATE = 2.0
# Each part of a compound counts for more where no file has the whole.
_PART, _PART_OF_LACKING = 0.2, 0.5
_MIN_LETTERS = 3
# Fewer letters are too often a form of some word in some language.
_MIN_GUESSED_LETTERS = 5
_MAX_GUESSED_TERMS = 12
_COMPOUND_LETTERS = range(7, 41)
_MAX_COMPOUNDS = 8
_MAX_DATES = 4


def add_forms(
    terms: Sequence[Term],
    languages: Sequence[str],
    words_starting: Callable[[Sequence[str]], list[list[str]]],
    guessed: Sequence[str] = (),
) -> None:
    """Add each word's other spellings, endings and prefixes, and seek it inside compounds."""
    wanted: list[tuple[Term, float, forms.WordForms, str, str]] = []
    for term in terms:
        if term.text in term.words and not term.label.isascii():
            for spelling in forms.with_digraphs(term.label):
                term.words.setdefault(spelling, _OTHER_SPELLING)
        # Forms of forms would drift ever further from the word.
        for word, weight in [each for each in term.words.items() if each[0] not in term.derived]:
            if len(word) < _MIN_LETTERS or not _is_word(word):
                continue
            for language in forms.languages_for(word, [*languages, *guessed]):
                for base, share in _bases(word, language):
                    found = forms.WordForms(base, language, is_guess=language.name in guessed)
                    wanted += [(term, weight * share, found, *each) for each in found.starts]
                part = forms.part_in_compounds(word, language) if word == term.text else ""
                if part and not term.whole:
                    term.in_compounds = part
                    _derive(term, part, _OTHER_ENDING)
    starts = list(dict.fromkeys(prefix + start for *_, prefix, start in wanted))
    words = dict(zip(starts, words_starting(starts), strict=True)) if starts else {}
    for term, weight, found, prefix, start in wanted:
        if candidates := words[prefix + start]:
            for word in found.among(candidates, prefix):
                _derive(term, word, weight * _OTHER_ENDING)


def forms_among(terms: Sequence[Term], languages: Sequence[str], words: set[str]) -> set[str]:
    """Those of a text's words that are forms of the terms."""
    copies = [Term(term.label, term.text, 1.0, {term.text: 1.0}) for term in terms]
    add_forms(copies, languages, lambda ss: [[w for w in words if w.startswith(s)] for s in ss])
    parts = [term.in_compounds for term in copies if term.in_compounds]
    found = words.intersection(word for term in copies for word in term.words)
    return found | {word for part in parts for word in words if part in word}


def _derive(term: Term, word: str, weight: float) -> None:
    if word not in term.words or (word in term.derived and term.words[word] < weight):
        term.words[word] = weight
        term.derived.add(word)


def _is_word(word: str) -> bool:
    """The vowel signs of Indian scripts are no letters to `isalpha`."""
    return word.isalpha() or not (word.isascii() or any(map(str.isdigit, word)))


def _bases(word: str, language: Language) -> Iterator[tuple[str, float]]:
    yield word, 1.0
    if language.digraphs and (plain := forms.without_digraphs(word, language)) != word:
        yield plain, 1.0
    for base, is_sure in forms.without_prefixes(word, language):
        yield base, 1.0 if is_sure else _MAYBE_PREFIXED


def add_languages_by_letters(query: Query, in_files: Sequence[str]) -> None:
    """Keywords with no function word may show their language by their letters, as ç and õ do."""
    if not query.shows_language:
        fitting = [name for name in forms.languages_with_letters(query.text) if name in in_files]
        query.languages = list(dict.fromkeys([*query.languages, *fitting]))


def guess_languages(
    query: Query, lacking: Sequence[Term], in_files: Sequence[str]
) -> tuple[list[Term], list[str]]:
    """The terms to look up again, and the further languages to try them in.

    A query that shows no language may be in that of a few of the files. Files too short to show
    theirs may be in any.
    """
    terms = [term for term in lacking if term.text in term.words and _is_word(term.text)]
    if query.shows_language or not terms:
        return [], []
    # Prefixes would make a form of almost any word, so they need some sign of their language.
    any_language = [name for name, language in BY_NAME.items() if not language.prefixes]
    names = [name for name in in_files or any_language if name not in query.languages]
    terms = [t for t in terms if len(t.text) >= _MIN_GUESSED_LETTERS or not t.label.isascii()]
    terms = [term for term in terms if forms.languages_for(term.text, names)]
    return terms[:_MAX_GUESSED_TERMS], names


def add_compound_parts(
    query: Query, occurrences: Mapping[Term, int], searcher: Searcher
) -> list[Term]:
    """`Kündigungsfrist` may be written `Frist für die Kündigung`. Gives the new terms.

    Of the ways to split a word, the one with the commonest parts in these files is taken. Parts
    that are rarer than the whole are most likely chance.
    """
    languages = [
        BY_NAME[n] for n in (*query.languages, *query.guessed_languages) if BY_NAME[n].links
    ]
    if not languages:
        return []
    splits = {
        term: _splits(term.text, languages, is_lacking=not occurrences[term])
        for term in [t for t in occurrences if _may_be_compound(t)][:_MAX_COMPOUNDS]
    }
    parts = sorted({part for ways in splits.values() for way in ways for part in way})
    asked = [Forms((part, f"{part}e", f"{part}en", f"{part}n")) for part in parts]
    found = searcher.count(asked) if asked else []
    counts = {part: each.occurrences for part, each in zip(parts, found, strict=True)}
    added = []
    for term, ways in splits.items():
        least = max(occurrences[term], 1)
        known = [way for way in ways if all(counts[part] >= least for part in way)]
        best = max(known, key=lambda w: (-len(w), math.prod(counts[p] for p in w)), default=())
        weight = term.weight * (_PART if occurrences[term] else _PART_OF_LACKING)
        for part in best:
            new = Term(part, part, weight, {part: 1.0}, whole=term)
            added += [new] if query.add(new) is new else []
        term.parts = best
    return added


def _may_be_compound(term: Term) -> bool:
    return len(term.text) in _COMPOUND_LETTERS and term.text.isalpha() and term.text in term.words


def _splits(word: str, languages: Sequence[Language], *, is_lacking: bool) -> list[tuple[str, ...]]:
    """A word that the files lack may also have a short first part, or three parts."""
    ways: list[tuple[str, ...]] = []
    for language in languages:
        found: list[tuple[str, ...]] = list(forms.compound_splits(word, language))
        if is_lacking:
            found += [(a, *rest) for a, b in found for rest in forms.compound_splits(b, language)]
            found += [way for way in forms.compound_splits(word, language, 3) if len(way[1]) > 3]
        ways += [way for way in found if STOP_WORDS[language.name].isdisjoint(way)]
    return list(dict.fromkeys(ways))


def add_dates(query: Query, in_files: Sequence[str]) -> list[Term]:
    """Make each date one term, which any way of writing that day matches. Gives those terms."""
    if not re.search(r"\d{4}", query.text) or len(re.findall(r"\d+", query.text)) < 2:
        return []
    from greplore.text.dates import date_forms, dates_in

    folded, terms = fold(query.text), []
    for written in list(dates_in(folded.text, query.languages))[:_MAX_DATES]:
        at = folded.text.index(written.text)
        label = query.text[slice(*folded.span(at, at + len(written.text)))]
        term = query.add(Term(label, written.text, 1.0, needles={written.text: 1.0}))
        languages = [*query.languages, *in_files, *filter(None, [written.language])]
        for day in written.readings:
            for text, is_sure in date_forms(day, languages).items():
                is_sure &= len(written.readings) == 1
                term.needles.setdefault(text, 1.0 if is_sure else _UNSURE_DATE)
        for _, run in runs(written.text):
            if (part := query.by_text.get(run)) and not part.whole:
                part.whole = term
        terms.append(term)
    return terms


def prefer_whole_date(query: Query, date: Term) -> None:
    """For a date that the files have. Its numbers alone are in many other dates."""
    date.weight = _FOUND_DATE
    for term in query.terms:
        if term.whole is date:
            term.weight *= _PART


def add_spacings(query: Query, searcher: Searcher) -> None:
    """Persian words may be joined or apart. A quoted phrase takes its commonest spacing."""
    if query.text.isascii():
        return
    for term in query.terms:
        for spelling in spacings(term.label)[1:] if term.text in term.words else ():
            if (text := fold(spelling).text) != term.text:
                term.needles.setdefault(text, 1.0)
    ways = [spacings(text) for text in query.required]
    if asked := [text for texts in ways if texts[1:] for text in texts]:
        found = searcher.count([Forms(phrase=Phrase(text)) for text in asked])
        counts = {text: each.occurrences for text, each in zip(asked, found, strict=True)}
        query.required = [max(texts, key=lambda text: counts.get(text, 0)) for texts in ways]
