"""Give each term the forms that the corpus has for it, and learn which terms it lacks."""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise

from greplore.backend import Forms, Searcher, Statistics, TermCount
from greplore.search import word_forms
from greplore.search.glossary import Glossary
from greplore.search.query import Query, Term
from greplore.text.fold import fold
from greplore.text.words import is_word_char

# The weights of other forms, beside the typed one's 1.
_GLOSSARY_TERM = 0.9
_RUN_TOGETHER = 0.8
_RESPELT = 0.6
# A language with a smaller share of the text is not stemmed for, unless the query is in it.
_MIN_LANGUAGE_SHARE = 0.1
_MIN_RESPELT_LETTERS = 4
_MAX_RESPELT_WORDS = 12
_TWO_EDITS_FROM_LETTERS = 8
_PARTED_LETTERS = range(4, 21)
_MAX_PARTED_TERMS = 30
_SHORT_QUERY_TERMS, _RARE_OCCURRENCES = 3, 200


@dataclass(slots=True)
class Expansion:
    """What the corpus has of each term. Minor terms are never looked up."""

    forms: dict[Term, Forms] = field(default_factory=dict)
    counts: dict[Term, TermCount] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    respelt: dict[str, str] = field(default_factory=dict)
    others: dict[str, list[str]] = field(default_factory=dict)

    def has(self, term: Term) -> bool:
        return any(self.counts[term])


def languages_of(statistics: Statistics) -> list[str]:
    """The languages to stem a query for if it does not show its own, the commonest first."""
    shares = statistics.languages
    common = [language for language, share in shares.items() if share > _MIN_LANGUAGE_SHARE]
    return sorted(common, key=lambda language: -shares[language])


def expand(
    query: Query, searcher: Searcher, glossary: Glossary, *, by_name: bool = True
) -> Expansion:
    expansion = Expansion()
    _add_run_together(query)
    glossed = _add_glossary_terms(query, glossary, expansion)
    in_files = list(searcher.statistics().languages)
    word_forms.add_languages_by_letters(query, in_files)
    dates = word_forms.add_dates(query, in_files)
    word_forms.add_spacings(query, searcher)
    terms = [term for term in query.terms if not term.is_minor]
    _look_up(terms, query, searcher, expansion, by_name)
    _look_further(terms, query, searcher, expansion, by_name, in_files)
    for date in filter(expansion.has, dates):
        word_forms.prefer_whole_date(query, date)
    if parted := _add_hyphenated(terms, searcher, expansion):
        _look_up(parted, query, searcher, expansion, by_name)
    lacking = [term for term in terms if not expansion.has(term)]
    known = [term.text for term in glossed if expansion.has(term)]
    expansion.missing = _missing_words(lacking, known, expansion)
    expansion.missing += _missing_cjk(query, known, expansion)
    typos = [term for term in lacking if term.text.isalpha() and term.text in term.words]
    respelt = []
    for term in [term for term in typos if term.label in expansion.missing][:_MAX_RESPELT_WORDS]:
        if spelling := closest_spelling(term.text, searcher):
            expansion.respelt[term.label] = spelling
            expansion.others.setdefault(term.label, []).append(spelling)
            term.words[spelling] = 1.0
            term.weight *= _RESPELT
            respelt.append(term)
    if respelt:
        _look_up(respelt, query, searcher, expansion, by_name)
    return expansion


def closest_spelling(word: str, searcher: Searcher) -> str | None:
    """The commonest word that `word` may be a typo for: one edit away, or two for a long word."""
    if len(word) < _MIN_RESPELT_LETTERS:
        return None
    from rapidfuzz.distance.OSA import distance

    from greplore.search.spelling import looks_like_typo

    edits = 2 if len(word) >= _TWO_EDITS_FROM_LETTERS else 1
    counts = {w: n for w, (_, n) in searcher.near_words(word, 1 - edits / len(word)).items()}
    swaps = [word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1)]
    for swapped, found in zip(swaps, searcher.count([Forms((w,)) for w in swaps]), strict=True):
        if found.occurrences:
            counts[swapped] = found.occurrences
    close = [(distance(word, other), -count, other) for other, count in counts.items()]
    likely = (other for n, _, other in sorted(close) if n <= edits and looks_like_typo(word, other))
    return next(likely, None)


def _add_hyphenated(terms: list[Term], searcher: Searcher, expansion: Expansion) -> list[Term]:
    """`wifi` may be written `Wi-Fi`, and `maxsize` `max_size`. Gives the terms that gain a form.

    Each place in a word costs a look-up, so a long query tries only the words that it lacks.
    """
    most = _RARE_OCCURRENCES if len(terms) <= _SHORT_QUERY_TERMS else 0
    splits = [
        (term, (term.text[:at], term.text[at:]))
        for term in terms[:_MAX_PARTED_TERMS]
        if term.text in term.words and term.text.isalpha() and len(term.text) in _PARTED_LETTERS
        if expansion.counts[term].occurrences <= most
        for at in range(1, len(term.text) - 1)
    ]
    for half in (1, 0):
        counts = searcher.count([Forms((halves[half],)) for _, halves in splits]) if splits else []
        splits = [each for each, found in zip(splits, counts, strict=True) if found.occurrences]
    forms = [(term, mark.join(halves)) for term, halves in splits for mark in "-_"]
    counts = searcher.count([Forms(texts=(text,)) for _, text in forms]) if forms else []
    present = [each for each, found in zip(forms, counts, strict=True) if found.occurrences]
    for term, text in present:
        term.needles.setdefault(text, _RUN_TOGETHER)
    return list(dict.fromkeys(term for term, _ in present))


def _look_up(
    terms: list[Term], query: Query, searcher: Searcher, expansion: Expansion, by_name: bool
) -> None:
    word_forms.add_forms(terms, query.languages, searcher.words_starting, query.guessed_languages)
    forms = [
        Forms(
            tuple(sorted(term.words)),
            tuple(term.needles),
            (term.in_compounds,) if term.in_compounds else (),
            in_identifiers=True,
            in_names=by_name,
        )
        for term in terms
    ]
    expansion.forms.update(zip(terms, forms, strict=True))
    expansion.counts.update(zip(terms, searcher.count(forms), strict=True))


def _look_further(
    terms: list[Term],
    query: Query,
    searcher: Searcher,
    expansion: Expansion,
    by_name: bool,
    in_files: list[str],
) -> None:
    """Try what is lacking in other languages, and then seek the parts of compounds."""
    lacking = [term for term in terms if not expansion.has(term)]
    guessed, languages = word_forms.guess_languages(query, lacking, in_files)
    wider = replace(query, guessed_languages=languages) if guessed else query
    if guessed:
        _look_up(guessed, wider, searcher, expansion, by_name)
        if any(map(expansion.has, guessed)):  # then its other words are in that language too
            _look_up([t for t in terms if t not in guessed], wider, searcher, expansion, by_name)
        lacking = [term for term in lacking if not expansion.has(term)]
    counts = {term: expansion.counts[term].occurrences for term in terms}
    parts = word_forms.add_compound_parts(query, counts, searcher)
    if unsplit := [term for term in guessed if term in lacking and not term.parts]:
        parts += word_forms.add_compound_parts(wider, dict.fromkeys(unsplit, 0), searcher)
    if parts:
        _look_up(parts, wider, searcher, expansion, by_name)
    expansion.others.update((term.label, list(term.parts)) for term in lacking if term.parts)


def _add_run_together(query: Query) -> None:
    """`log in` may be written `login`, and `read me` `README`."""
    if len(query.sequence) <= 3:
        for first, second in pairwise(query.sequence):
            if first.words and second.words and not first.whole and not second.whole:
                for term in (first, second):
                    if (first.text + second.text).isalpha() and not term.is_minor:
                        term.words.setdefault(first.text + second.text, _RUN_TOGETHER)


def _add_glossary_terms(query: Query, glossary: Glossary, expansion: Expansion) -> list[Term]:
    glossed = []
    for typed, others in glossary.look_up(query.text):
        text = fold(typed).text
        if not text or not others:
            continue
        as_typed = re.search(re.escape(typed), query.text, re.IGNORECASE)
        term = query.add(Term(as_typed[0] if as_typed else typed, text, 1.0))
        for form, weight in ((text, 1.0), *((fold(o).text, _GLOSSARY_TERM) for o in others)):
            if form:
                forms = term.words if all(map(is_word_char, form)) else term.needles
                forms.setdefault(form, weight)
        expansion.others[term.label] = list(others)
        glossed.append(term)
    return glossed


def _missing_words(lacking: list[Term], known: list[str], expansion: Expansion) -> list[str]:
    """An identifier is missing as a whole or by its parts, never as both."""
    missing: list[Term] = []
    for term in lacking:
        if term.place or term.parts or any(term.text in text.split() for text in known):
            continue
        parts = [each for each in expansion.counts if each.whole is term]
        if term.whole and (term.whole in missing or expansion.has(term.whole)):
            continue
        # "well-known" is there if "well" and "known" are, but 1.2.3 is not 1, 2 and 3.
        is_prose = term.text not in term.words and re.fullmatch(
            r"[^\W\d_]+([-/ ][^\W\d_]+)+", term.text
        )
        is_label = re.fullmatch(r"[#$@€£]\w+|\w+%", term.text)
        if (is_prose or is_label) and (not parts or any(map(expansion.has, parts))):
            continue
        missing.append(term)
    return [term.label for term in missing]


def _missing_cjk(query: Query, known: list[str], expansion: Expansion) -> list[str]:
    """The stretches whose characters are in no pair that the corpus has."""
    terms = query.by_text
    missing = []
    for typed, run in zip(query.cjk_runs, query.folded_runs, strict=True):
        covered = [terms[char].is_minor for char in run]
        found = [
            pair
            for pair in (run[at : at + 2] for at in range(max(len(run) - 1, 1)))
            if not terms[pair].is_minor and expansion.has(terms[pair])
        ]
        for text in (*found, *known):
            for match in re.finditer(f"(?={re.escape(text)})", run):
                covered[match.start() : match.start() + len(text)] = [True] * len(text)
        for gap in re.finditer("0+", "".join(str(int(each)) for each in covered)):
            if len(gap[0]) > 1 or not expansion.has(terms[run[gap.start()]]):
                missing.append(typed[gap.start() : gap.end()])
    return list(dict.fromkeys(missing))
