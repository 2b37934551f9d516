"""Embeddings and a reranker, as a second opinion on the lexical ranking."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from greplore.memory.kinds import CONVERSATION
from greplore.memory.record import Record, Turn
from greplore.memory.scoring import Hit, Scoring
from greplore.models.chat import ModelError
from greplore.models.embeddings import Array, Vectors
from greplore.models.rerank import Reranker
from greplore.semantic import (
    CachedEmbedder,
    chunk_spans,
    embedded_form,
    fuse,
    rerank,
    stayed_lexical,
)
from greplore.semantic.vectors import cosines

# A turn is embedded by its opening. Replies are most of a chat, and open with their subject.
_TURN_CHARS = 1000
_REPLY_CHARS = 200
_VECTOR_SHARE = 0.5
# With the floor on, what the words did not find needs this cosine, and this share of the best.
_MIN_COSINE = 0.25
_FLOOR = 0.6
# As with words, evidence in a conversation is spread more thinly.
_FLOOR_OF_TURN = 0.3
# The query's vector moves this far towards the mean of the best few turns, chosen among so many.
_FEEDBACK = 0.5
_FEEDBACK_TURNS = 5
_FEEDBACK_POOL = 200
_RERANKED_CHARS = 2000


class _Table(NamedTuple):
    """A row for each embedded piece of text."""

    files: Array  # of paths
    turns: Array
    is_reply: Array
    vectors: Vectors

    def keys(self, rows: Array) -> list[tuple[str, int]]:
        return list(zip(self.files[rows].tolist(), self.turns[rows].tolist(), strict=True))


def embedded_texts(record: Record) -> list[tuple[int, str]]:
    """Each with its turn."""

    def pieces(turn: Turn) -> list[str]:
        if not record.is_conversation:
            return [turn.text[start:end] for start, end in chunk_spans(turn.text)]
        return [turn.text.strip()[: _REPLY_CHARS if turn.is_reply else _TURN_CHARS]]

    found = ((n, embedded_form(p)) for n, turn in enumerate(record.turns) for p in pieces(turn))
    return [(index, text) for index, text in found if text]


@dataclass(frozen=True, slots=True)
class Opinion:
    """Of one recall. An exact identifier stays ahead, whatever the models think."""

    embedder: CachedEmbedder | None
    reranker: Reranker | None
    retrieval: str

    def __call__(self, scoring: Scoring, hits: list[Hit]) -> tuple[list[Hit], list[str]]:
        warnings = []
        if self.embedder and self.retrieval != "lexical" and len(scoring.view):
            try:
                hits = self._fused(self.embedder, scoring, hits)
            except ModelError as error:
                warnings.append(stayed_lexical(error))
        if self.reranker and hits:
            try:
                hits = _reranked(self.reranker, scoring.question.text, hits)
            except ModelError as error:
                warnings.append(f"The reranker was not used. {error}")
        return hits, warnings

    def _fused(self, embedder: CachedEmbedder, scoring: Scoring, lexical: list[Hit]) -> list[Hit]:
        vector = embedder.query(scoring.question.text)
        table = scoring.view.remembered(
            (embedder, len(vector)), lambda: _table(embedder, scoring, len(vector))
        )
        by_words = {(hit.path, hit.index): hit for hit in lexical if self.retrieval == "fused"}
        plain = cosines(table.vectors, vector)
        similarity = cosines(table.vectors, _with_feedback(vector, table, plain, by_words, scoring))
        best_rows = np.argsort(-similarity, kind="stable")
        nearest = list(dict.fromkeys(table.files[best_rows].tolist()))[: scoring.depth]
        paths = list(dict.fromkeys([*(path for path, _ in by_words), *nearest]))
        rows = best_rows[np.isin(table.files[best_rows], paths)][::-1]  # the best comes last
        row_of = dict(zip(table.keys(rows), rows.tolist(), strict=True))

        hits = scoring.hits_in(paths)
        places = [row_of.get((hit.path, hit.index)) for hit in hits]
        scoring.add_context(
            hits, [0.0 if at is None else max(float(similarity[at]), 0) for at in places]
        )
        own = [0.0 if at is None else float(plain[at]) for at in places]
        found = [by_words.get((hit.path, hit.index)) for hit in hits]
        scores = fuse(
            np.array([each.relevance if each else 0.0 for each in found]),
            np.array([hit.relevance for hit in hits]),
            vector_share=_VECTOR_SHARE if self.retrieval == "fused" else 1.0,
        )
        best, kept = max(own, default=0.0), []
        for hit, cosine, score, same in zip(hits, own, scores.tolist(), found, strict=True):
            hit.relevance, hit.parts["cosine"] = score, cosine
            hit.words, hit.context = (same.words, same.context) if same else (0.0, 0.0)
            if self.retrieval == "vector":
                hit.identifiers = 0
            if same or (_clears_floor(hit, cosine, best) if scoring.has_floor else cosine > 0):
                kept.append(hit)
        return scoring.ordered(kept)


def _clears_floor(hit: Hit, cosine: float, best: float) -> bool:
    if hit.record.is_conversation:
        return best >= _MIN_COSINE and cosine >= _FLOOR_OF_TURN * best
    return cosine >= max(_MIN_COSINE, _FLOOR * best)


def _table(embedder: CachedEmbedder, scoring: Scoring, dimension: int) -> _Table:
    places, texts = [], []
    for number, path in enumerate(scoring.view.paths):
        record = scoring.snapshot.record(path)
        for index, text in embedded_texts(record):
            places.append((number, index, record.turns[index].is_reply))
            texts.append(text)
    files, turns, is_reply = np.array(places, np.int64).reshape(-1, 3).T
    return _Table(
        np.array(scoring.view.paths)[files], turns, is_reply > 0, embedder.vectors(texts, dimension)
    )


def _with_feedback(
    vector: Vectors,
    table: _Table,
    similarity: Array,
    by_words: dict[tuple[str, int], Hit],
    scoring: Scoring,
) -> Vectors:
    """Rocchio's feedback, for a question whose best match is in a conversation."""
    rows = np.argsort(-similarity, kind="stable")[:_FEEDBACK_POOL]
    rows = rows[(similarity[rows] > 0) & (scoring.question.wants_reply | ~table.is_reply[rows])]
    words = np.array(
        [by_words[key].relevance if key in by_words else 0 for key in table.keys(rows)]
    )
    best = rows[np.argsort(-fuse(words, similarity[rows]), kind="stable")[:_FEEDBACK_TURNS]]
    if not len(best) or scoring.snapshot.kinds[table.files[best[0]]] != CONVERSATION:
        return vector
    moved = vector + _FEEDBACK * table.vectors[best].mean(axis=0)
    return np.asarray(moved / np.linalg.norm(moved), np.float32)


def _reranked(reranker: Reranker, query: str, hits: list[Hit]) -> list[Hit]:
    scored = rerank(reranker, query, hits, lambda hit: hit.turn.text[:_RERANKED_CHARS])
    least = min(0.0, scored[-1][1])
    step = scored[0][1] - least + 1
    rest = [(hit, least) for hit in hits[len(scored) :]]
    for hit, score in (*scored, *rest):
        hit.parts |= {"reranker": score, "identifier": hit.identifiers * step}
        hit.score = score + hit.identifiers * step
    return sorted((hit for hit, _ in (*scored, *rest)), key=lambda hit: -hit.score)
