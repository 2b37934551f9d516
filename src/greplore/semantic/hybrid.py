"""The one hybrid ranker: embed what is new, fuse with the lexical ranking, and rerank the best.

A corpus and a memory rank different things, so each describes its own as a `Rankable`.
"""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from greplore.backend import Document, Progress, View
from greplore.deadline import Deadline
from greplore.models.chat import ModelError
from greplore.models.embeddings import Array, Embedder, Vectors
from greplore.models.rerank import Reranker, load_reranker
from greplore.semantic.fusion import check_retrieval
from greplore.semantic.vectors import CachedEmbedder, cosines

T = TypeVar("T")

# A cross-encoder reads each text with the query, at tens of milliseconds a text.
RERANK_DEPTH = 30
_VECTOR_SHARES = {"fused": 0.5, "vector": 1.0}


class KeyedText(NamedTuple):
    """A text to embed, with two numbers by which its `Rankable` finds it in its file."""

    key: tuple[int, int]
    text: str


class EmbeddedFile(NamedTuple):
    """One version of a file, with a row of `keys` and of `vectors` for each chunk."""

    stamp: str
    keys: Array
    vectors: Vectors


class ChunkTable:
    """Every chunk of a view, numbered in the order of its paths."""

    def __init__(self, paths: Sequence[str], files: list[EmbeddedFile]) -> None:
        sizes = [len(file.keys) for file in files]
        self.files = files
        self.positions = {path: number for number, path in enumerate(paths)}
        self.first_chunks = np.cumsum([0, *sizes])
        self.file_numbers = np.repeat(np.arange(len(files)), sizes)
        self.keys = np.concatenate([file.keys for file in files])

    def cosines(self, vector: Vectors) -> Vectors:
        return cosines([file.vectors for file in self.files], vector)

    def vector(self, chunk: int) -> Vectors:
        file = self.file_numbers[chunk]
        row: Vectors = self.files[file].vectors[chunk - self.first_chunks[file]]
        return row


class Rankable(Protocol[T]):
    """The items of one query, such as a corpus's spots or a memory's turns."""

    view: View

    def chunks_of(self, document: Document) -> Iterable[KeyedText]: ...

    def owner_of(self, path: str) -> str | None:
        """A name under which all of a file's vectors can later be erased, if that is wanted."""

    def fused(
        self, lexical: Iterable[T], table: ChunkTable, vector: Vectors, share: float
    ) -> Iterable[T]:
        """Best first, by `fuse`. `share` is that of the vectors, from 0 to 1."""

    def text_of(self, item: T, /) -> str:
        """What a reranker reads."""

    def reranked(
        self, scored: Sequence[tuple[T, float]], rest: Iterable[T], least: float
    ) -> Iterable[T]:
        """The items with a reranker's scores, and then the rest with the score `least`."""


class HybridRanker:
    """An embedder and a reranker, either of which may be absent. Threads may share one."""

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
        self._known: dict[str, EmbeddedFile] = {}

    def checked(self, retrieval: str | None) -> str:
        """The retrieval to use. None means the best that is switched on."""
        return check_retrieval(retrieval, semantic=self._embedder is not None)

    def drop(self, path: str) -> None:
        """Let go of a file's vectors in this process."""
        self._known = {other: file for other, file in self._known.items() if other != path}

    def rank(
        self,
        query: str,
        lexical: Iterable[T],
        items: Rankable[T],
        retrieval: str,
        deadline: Deadline,
        warnings: list[str],
    ) -> Iterable[T]:
        """A lexical ranking in a better order. A model that is down only adds to `warnings`."""
        if not len(items.view):
            return lexical
        ranking = lexical
        if self._embedder and retrieval != "lexical":
            try:
                vector = self._embedder.query(query)
                table = self._table(self._embedder, items, len(vector), deadline)
            except ModelError as error:
                warnings.append(f"Embeddings were not used, so the ranking is lexical. {error}")
            else:
                ranking = items.fused(lexical, table, vector, _VECTOR_SHARES[retrieval])
        if not self._reranker:
            return ranking
        rest = iter(ranking)
        if not (top := list(islice(rest, RERANK_DEPTH))):
            return top
        try:
            scores = self._reranker(query, [items.text_of(item) for item in top])
        except ModelError as error:
            warnings.append(f"The reranker was not used. {error}")
            return chain(top, rest)
        scored = sorted(zip(top, scores, strict=True), key=lambda pair: -pair[1])
        return items.reranked(scored, rest, min(0.0, scored[-1][1]))

    def _table(
        self, embedder: CachedEmbedder, items: Rankable[T], dimension: int, deadline: Deadline
    ) -> ChunkTable:
        """Only files that changed since the last query are read."""
        view = items.view

        def build() -> ChunkTable:
            everything = view.unrestricted()
            known = {
                path: file
                for path, file in self._known.items()
                if path in everything and file.vectors.shape[1] == dimension
            }
            new = [
                document
                for document in view.documents()
                if document.path not in known or known[document.path].stamp != document.entry.stamp
            ]
            chunks = {document.path: list(items.chunks_of(document)) for document in new}
            texts = {path: [chunk.text for chunk in own] for path, own in chunks.items()}
            owners = {owner: own for path, own in texts.items() if (owner := items.owner_of(path))}
            embedder.store.note_owners(owners)
            vectors, at = embedder.vectors(list(chain(*texts.values())), dimension, deadline), 0
            for document in new:
                keys = np.array([c.key for c in chunks[document.path]], np.int64).reshape(-1, 2)
                rows = vectors[at : at + len(keys)]
                known[document.path] = EmbeddedFile(document.entry.stamp, keys, rows)
                at += len(keys)
            self._known = known
            return ChunkTable(view.paths, [known[path] for path in view.paths])

        return view.remembered((self, dimension), build)
