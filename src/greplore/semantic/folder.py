"""Vector and fused retrieval over a view, as a change to the order of the ranker's spots."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, pairwise

import numpy as np

from greplore.backend import Document, Spot, View
from greplore.deadline import Deadline
from greplore.errors import InputError
from greplore.models.embeddings import Vectors
from greplore.search.engine import Follow, search
from greplore.search.glossary import Glossary
from greplore.search.query import parse_query
from greplore.search.request import Request
from greplore.search.result import SearchResult
from greplore.semantic.chunks import chunk_spans, embedded_form
from greplore.semantic.fusion import FUSION_DEPTH, fuse
from greplore.semantic.hybrid import ChunkTable, HybridRanker, KeyedText
from greplore.structure.front_matter import front_matter_end

# What a reranker reads around a spot that is only a few words.
_RERANKED_CHARS = 1_200


def hybrid_search(
    ranker: HybridRanker,
    view: View,
    request: Request,
    deadline: Deadline,
    glossary: Glossary | None,
    retrieval: str | None,
    *,
    follow: Follow = iter,
) -> SearchResult:
    """The engine's search, with a question's spots put in a new order."""
    chosen = ranker.checked(retrieval)
    if not request.is_ranked or request.files_with_matches:
        if retrieval not in (None, "lexical"):
            raise InputError(f"{chosen} retrieval ranks passages, so it needs auto mode.")
        return search(view, request, deadline, glossary, follow=follow)
    warnings: list[str] = []

    def reordered(spots: Iterable[Spot]) -> Iterable[Spot]:
        items = _Spots(view, request)
        return follow(ranker.rank(request.queries[0], spots, items, chosen, deadline, warnings))

    result = search(view, request, deadline, glossary, follow=reordered)
    if warnings:
        return replace(result, warnings=[*result.warnings, *warnings], complete=False)
    return result


class _Spots:
    """A corpus as `Rankable`. A chunk's key is its range of the file."""

    def __init__(self, view: View, request: Request) -> None:
        self.view = view
        # What the user demanded of the words holds for every passage.
        self._is_strict = request.case_sensitive or bool(parse_query(request.queries[0]).required)

    def chunks_of(self, document: Document) -> Iterable[KeyedText]:
        return _chunks(document)

    def owner_of(self, path: str) -> None:
        return None

    def fused(
        self, lexical: Iterable[Spot], table: ChunkTable, vector: Vectors, share: float
    ) -> Iterable[Spot]:
        spots = iter(lexical if self._is_strict or share < 1 else ())
        return _fused(spots, self.view, table, vector, share, self._is_strict)

    def text_of(self, spot: Spot) -> str:
        margin = max(_RERANKED_CHARS - (spot.end - spot.start), 0) // 2
        return embedded_form(spot.document.body.read(spot.start - margin, spot.end + margin).text)

    def reranked(
        self, scored: Sequence[tuple[Spot, float]], rest: Iterable[Spot], least: float
    ) -> Iterable[Spot]:
        top = (spot._replace(score=score) for spot, score in scored)
        return chain(top, (spot._replace(score=least) for spot in rest))


def _chunks(document: Document) -> Iterator[KeyedText]:
    """No chunk crosses a heading, and each is embedded with the title above it."""
    text = document.body.text()
    body = front_matter_end(text)
    edges = [body, *(h.offset for h in document.headings() if h.offset > body), len(text)]
    for first, last in pairwise(edges):
        title = document.section_at(first)
        for number, (start, end) in enumerate(chunk_spans(text[first:last])):
            chunk = text[first + start : first + end]
            titled = f"{title}: {chunk}" if title and number else chunk
            yield KeyedText((first + start, first + end), embedded_form(titled))


def _fused(
    lexical: Iterator[Spot],
    view: View,
    table: ChunkTable,
    vector: Vectors,
    share: float,
    strict: bool,
) -> Iterator[Spot]:
    similarity = table.cosines(vector)
    top = list(islice(lexical, FUSION_DEPTH))
    held: dict[int, list[Spot]] = {}
    unplaced = []
    for spot in top:
        position = table.positions[spot.document.path]
        if len(ends := table.files[position].keys[:, 1]):
            at = min(int(ends.searchsorted((spot.start + spot.end) // 2, "right")), len(ends) - 1)
            held.setdefault(int(table.first_chunks[position]) + at, []).append(spot)
        else:
            unplaced.append(spot)
    by_words = np.zeros(len(similarity))
    by_words[list(held)] = [spots[0].score for spots in held.values()]
    scores = similarity if share == 1 else fuse(by_words, similarity, vector_share=share)
    is_shown = np.zeros(len(scores), bool) if strict else scores > 0
    is_shown[list(held)] = True
    shown = is_shown.nonzero()[0]
    for chunk in shown[np.argsort(-scores[shown], kind="stable")].tolist():
        score = float(scores[chunk])
        if chunk in held:
            yield from (spot._replace(score=score) for spot in held[chunk])
            continue
        start, end = table.keys[chunk].tolist()
        yield Spot(view.document(view.paths[table.file_numbers[chunk]]), start, end, score)
    yield from (spot._replace(score=0.0) for spot in chain(unplaced, lexical))
