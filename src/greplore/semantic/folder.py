"""Vector and fused retrieval over a view, as a change to the order of the ranker's spots."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice, pairwise
from typing import NamedTuple

import numpy as np

from greplore.backend import Document, Progress, Spot, View
from greplore.deadline import Deadline
from greplore.errors import InputError
from greplore.models.chat import ModelError
from greplore.models.embeddings import Array, Embedder, Vectors
from greplore.models.rerank import Reranker, load_reranker
from greplore.search.engine import Follow, search
from greplore.search.glossary import Glossary
from greplore.search.query import parse_query
from greplore.search.request import Request
from greplore.search.result import SearchResult
from greplore.semantic.chunks import chunk_spans, embedded_form
from greplore.semantic.fusion import FUSION_DEPTH, RERANK_DEPTH, check_retrieval, fuse, rerank
from greplore.semantic.vectors import CachedEmbedder, cosines, stayed_lexical
from greplore.structure.front_matter import front_matter_end

# What a reranker reads around a spot that is only a few words.
_RERANKED_CHARS = 1_200


class _Embedded(NamedTuple):
    spans: Array
    vectors: Vectors


class _Table(NamedTuple):
    """Every chunk of a view, in the order of paths and offsets."""

    files: list[_Embedded]
    first_chunks: Array
    positions: dict[str, int]


class HybridRanker:
    """A corpus's embedder and reranker, either of which may be absent."""

    def __init__(
        self,
        *,
        semantic: bool,
        embedder: str | Embedder | None,
        reranker: str | Reranker | None,
        cache: bool,
        progress: Progress | None,
    ) -> None:
        self._embedder = None
        if semantic or embedder is not None:
            self._embedder = CachedEmbedder(embedder, cache=cache, progress=progress)
        self._reranker = None if reranker is None else load_reranker(reranker)
        self._known: dict[str, tuple[str, _Embedded]] = {}  # by path, with the stamp

    def search(
        self,
        view: View,
        request: Request,
        deadline: Deadline,
        glossary: Glossary | None,
        retrieval: str | None,
        *,
        follow: Follow = iter,
    ) -> SearchResult:
        """The engine's search, with a question's spots put in a new order."""
        chosen = check_retrieval(retrieval, semantic=self._embedder is not None)
        if not request.is_ranked or request.files_with_matches:
            if retrieval not in (None, "lexical"):
                raise InputError(f"{chosen} retrieval ranks passages, so it needs auto mode.")
            return search(view, request, deadline, glossary, follow=follow)
        warnings: list[str] = []

        def reordered(spots: Iterable[Spot]) -> Iterable[Spot]:
            return follow(self._reorder(spots, view, request, chosen, deadline, warnings))

        result = search(view, request, deadline, glossary, follow=reordered)
        if warnings:
            return replace(result, warnings=[*result.warnings, *warnings], complete=False)
        return result

    def _reorder(
        self,
        spots: Iterable[Spot],
        view: View,
        request: Request,
        retrieval: str,
        deadline: Deadline,
        warnings: list[str],
    ) -> Iterable[Spot]:
        if not len(view):
            return spots
        [query] = request.queries
        if self._embedder and retrieval != "lexical":
            try:
                vector = self._embedder.query(query)
                table = self._table(self._embedder, view, len(vector), deadline)
            except ModelError as error:
                warnings.append(stayed_lexical(error))
            else:
                # What the user demanded of the words holds for every passage.
                is_strict = request.case_sensitive or bool(parse_query(query).required)
                share = 1.0 if retrieval == "vector" else 0.5
                lexical = iter(spots if is_strict or retrieval == "fused" else ())
                spots = _fused(lexical, view, table, vector, share, is_strict)
        return _reranked(self._reranker, query, iter(spots), warnings) if self._reranker else spots

    def _table(
        self, embedder: CachedEmbedder, view: View, dimension: int, deadline: Deadline
    ) -> _Table:
        def build() -> _Table:
            documents = list(view.documents())
            known = {p: each for p, each in self._known.items() if p in view.unrestricted()}
            new = [d for d in documents if known.get(d.path, ("",))[0] != d.entry.stamp]
            chunks = [list(_chunks(document)) for document in new]
            texts = [text for each in chunks for _, _, text in each]
            vectors, at = embedder.vectors(texts, dimension, deadline), 0
            for document, each in zip(new, chunks, strict=True):
                spans = np.array([chunk[:2] for chunk in each], np.int64).reshape(-1, 2)
                embedded = _Embedded(spans, vectors[at : at + len(each)])
                known[document.path] = document.entry.stamp, embedded
                at += len(each)
            self._known = known
            files = [known[document.path][1] for document in documents]
            first_chunks = np.cumsum([0, *(len(file.spans) for file in files)])
            return _Table(files, first_chunks, {path: n for n, path in enumerate(view.paths)})

        return view.remembered(self, build)


def _chunks(document: Document) -> Iterator[tuple[int, int, str]]:
    """No chunk crosses a heading, and each is embedded with the title above it."""
    text = document.body.text()
    body = front_matter_end(text)
    edges = [body, *(h.offset for h in document.headings() if h.offset > body), len(text)]
    for first, last in pairwise(edges):
        title = document.section_at(first)
        for number, (start, end) in enumerate(chunk_spans(text[first:last])):
            chunk = text[first + start : first + end]
            titled = f"{title}: {chunk}" if title and number else chunk
            yield first + start, first + end, embedded_form(titled)


def _fused(
    lexical: Iterator[Spot], view: View, table: _Table, vector: Vectors, share: float, strict: bool
) -> Iterator[Spot]:
    similarity = np.concatenate([cosines(file.vectors, vector) for file in table.files])
    top = list(islice(lexical, FUSION_DEPTH))
    held: dict[int, list[Spot]] = {}
    unplaced = []
    for spot in top:
        position = table.positions[spot.document.path]
        if len(ends := table.files[position].spans[:, 1]):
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
        position = int(table.first_chunks.searchsorted(chunk, "right")) - 1
        start, end = table.files[position].spans[chunk - table.first_chunks[position]].tolist()
        yield Spot(view.document(view.paths[position]), start, end, score)
    yield from (spot._replace(score=0.0) for spot in chain(unplaced, lexical))


def _reranked(
    reranker: Reranker, query: str, spots: Iterator[Spot], warnings: list[str]
) -> Iterable[Spot]:
    def text_of(spot: Spot) -> str:
        margin = max(_RERANKED_CHARS - (spot.end - spot.start), 0) // 2
        return embedded_form(spot.document.body.read(spot.start - margin, spot.end + margin).text)

    top = list(islice(spots, RERANK_DEPTH))
    try:
        scored = [s._replace(score=score) for s, score in rerank(reranker, query, top, text_of)]
    except ModelError as error:
        warnings.append(f"The reranker was not used. {error}")
        return chain(top, spots)
    least = min([0.0, *(spot.score for spot in scored)])
    return chain(scored, (spot._replace(score=least) for spot in spots))
