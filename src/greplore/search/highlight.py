"""The ranges of a passage to mark for a reader."""

from collections.abc import Callable, Iterable

from greplore.search.query import parse_query
from greplore.search.request import Request
from greplore.search.result import SearchResult
from greplore.search.word_forms import add_dates, forms_among
from greplore.text.fold import fold
from greplore.text.languages.persian import spacings
from greplore.text.phrase import Phrase, Span, find_any
from greplore.text.words import LANGUAGES, language_of, unit_spans

Highlighter = Callable[[str], list[tuple[int, int]]]


def highlighter(request: Request, result: SearchResult) -> Highlighter:
    """A function from a passage's text to the ranges that match, in order and apart."""
    finders = _finders(request, result)

    def highlight(text: str) -> list[tuple[int, int]]:
        ranges: list[tuple[int, int]] = []
        for start, end, *_ in sorted(span for find in finders for span in find(text)):
            if ranges and start <= ranges[-1][1]:
                ranges[-1] = ranges[-1][0], max(end, ranges[-1][1])
            elif start < end:
                ranges.append((start, end))
        return ranges

    return highlight


def _finders(request: Request, result: SearchResult) -> list[Callable[[str], Iterable[Span]]]:
    queries, exact_case = request.queries, request.case_sensitive
    if request.mode == "regex":
        from greplore.text.pattern import Pattern

        return [Pattern(text, case_sensitive=exact_case).find for text in queries]
    if request.mode == "fuzzy":
        from greplore.text.fuzzy import Fuzzy

        fuzzy = [Fuzzy(text, request.similarity, case_sensitive=exact_case) for text in queries]
        return [each.find for each in fuzzy if each.units]

    words = []
    if request.is_ranked:
        query = parse_query(queries[0])
        dates = [text for term in add_dates(query, LANGUAGES[1:]) for text in term.needles]
        terms = [term for term in query.terms if not term.is_minor]
        # Single CJK characters are everywhere, so they are marked only where typed alone.
        others = [other for group in result.expansions.values() for other in group]
        queries = [t.label for t in terms if t.needles and (len(t.text) > 1 or t in query.sequence)]
        queries += query.required + others + dates
        words = [term for term in terms if term.text in term.words]
    queries = [spacing for text in queries for spacing in spacings(text)]
    phrases = [p for p in (Phrase(text, case_sensitive=exact_case) for text in queries) if p.needle]

    def find_phrases(text: str) -> list[Span]:
        return find_any(phrases, text, overlapping=True) if phrases else []

    def find_words(text: str) -> Iterable[Span]:
        folded = fold(text)
        starts, ends = unit_spans(folded.text)
        present = [folded.text[start:end] for start, end in zip(starts, ends, strict=True)]
        languages = [*query.languages, *filter(None, [language_of(present)])]
        wanted = forms_among(words, languages, set(present))
        for word, start, end in zip(present, starts, ends, strict=True):
            if word in wanted:
                yield Span(*folded.span(start, end))

    return [find_phrases, find_words] if words else [find_phrases]
