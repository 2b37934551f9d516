"""Fuzzy mode: words and phrases within an edit similarity."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from greplore.backend import Forms, Matches, Searcher, View
from greplore.backend.matches import find_near
from greplore.deadline import Deadline
from greplore.text.edges import size_of
from greplore.text.fold import fold
from greplore.text.fuzzy import Fuzzy
from greplore.text.phrase import Span
from greplore.text.words import is_word_char


def fuzzy_matches(view: View, queries: Sequence[Fuzzy], deadline: Deadline) -> Matches:
    searcher = view.searcher(deadline)
    if not all(fuzzy.is_word and not fuzzy.case_sensitive for fuzzy in queries):
        return _compared(view, searcher, queries, deadline)
    qualities: dict[str, float] = {}
    for fuzzy in queries:
        for word, (similarity, _) in searcher.near_words(fuzzy.text, fuzzy.similarity).items():
            qualities[word] = max(similarity, qualities.get(word, 0))
    return searcher.find_words(
        qualities, lambda text, _: sorted(span for fuzzy in queries for span in fuzzy.find(text))
    )


def _compared(
    view: View, searcher: Searcher, queries: Sequence[Fuzzy], deadline: Deadline
) -> Matches:
    """Compare each query with the text of every region that has enough of its words."""
    found: dict[str, dict[tuple[int, int], Span]] = defaultdict(dict)
    for fuzzy in queries:
        units = [fold(anchor).text for anchor in fuzzy.anchors()]
        weights = [(_near_forms(searcher, unit, fuzzy.similarity), len(unit)) for unit in units]
        document, reach = None, 2 * len(fuzzy.text)
        for path, start, end in searcher.regions_with_most(
            weights, fuzzy.letters_needed, size_of(fuzzy.text)
        ):
            if deadline.passed():
                break
            document = document if document and document.path == path else view.document(path)
            for span in find_near(document, partial(_find, fuzzy), start, end, reach):
                if span.start >= start:
                    found[path][span[:2]] = max(span, found[path].get(span[:2], span))
    return Matches.of_spans({path: sorted(spans.values()) for path, spans in found.items()})


def _near_forms(searcher: Searcher, unit: str, similarity: float) -> Forms:
    if is_word_char(unit[0]):
        return Forms(words=tuple(searcher.near_words(unit, similarity)))
    return Forms(texts=(unit,))


def _find(fuzzy: Fuzzy, text: str, path: str) -> list[Span]:
    return fuzzy.find(text)
