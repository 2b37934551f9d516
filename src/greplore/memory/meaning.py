"""Notes and turns as the hybrid ranker sees them. An exact identifier stays ahead of any model."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from greplore.backend import Document
from greplore.memory.kinds import CONVERSATION
from greplore.memory.ranking import MemoryRanker
from greplore.memory.record import Record, Turn
from greplore.memory.scoring import Candidate, ordered, set_relevance
from greplore.models.embeddings import Array, Vectors
from greplore.semantic import chunk_spans, embedded_form, erase_vectors, fuse
from greplore.semantic.fusion import FUSION_DEPTH
from greplore.semantic.hybrid import ChunkTable, KeyedText

# A turn is embedded by its opening. Replies are most of a chat, and open with their subject.
_TURN_CHARS = 1000
_REPLY_CHARS = 200
# With the floor on, what the words did not find needs this cosine, and this share of the best.
_MIN_COSINE = 0.25
_FLOOR = 0.6
# As with words, evidence in a conversation is spread more thinly.
_FLOOR_OF_TURN = 0.3
# The query's vector moves this far towards the mean of the best few turns.
_FEEDBACK = 0.5
_FEEDBACK_TURNS = 5
_RERANKED_CHARS = 2000


def erase_vectors_of(place: Path, record: Record | None) -> None:
    """Those of a memory's text as it stood, and of all its earlier wording."""
    erase_vectors([chunk.text for chunk in _chunks(record)] if record else [], _owner(place))


class MemoryItems:
    """One recall as `Rankable`. A chunk's key is its turn, and whether that is a reply."""

    def __init__(self, ranker: MemoryRanker, folder: Path) -> None:
        self._ranker, self._folder = ranker, folder
        self.view = ranker.view

    def chunks_of(self, document: Document) -> Iterable[KeyedText]:
        return _chunks(self._ranker.snapshot.record(document.path))

    def owner_of(self, path: str) -> str:
        return _owner(self._folder / path)

    def fused(
        self, lexical: Iterable[Candidate], table: ChunkTable, vector: Vectors, share: float
    ) -> list[Candidate]:
        ranker, all_paths = self._ranker, self.view.paths
        by_words = {(each.path, each.index): each for each in lexical if share < 1}
        plain = table.cosines(vector)
        similarity = table.cosines(self._with_feedback(vector, table, plain, by_words))
        best_rows = np.argsort(-similarity, kind="stable")
        nearest = list(dict.fromkeys(table.file_numbers[best_rows].tolist()))[: ranker.depth]
        files = list(dict.fromkeys([*(table.positions[path] for path, _ in by_words), *nearest]))
        rows = best_rows[np.isin(table.file_numbers[best_rows], files)][::-1]  # the best comes last
        row_of = dict(zip(self._turns(table, rows), rows.tolist(), strict=True))

        found = ranker.turns_of(all_paths[file] for file in files)
        places = [row_of.get((each.path, each.index)) for each in found]
        set_relevance(found, [0.0 if n is None else max(float(similarity[n]), 0) for n in places])
        cosines = [0.0 if at is None else float(plain[at]) for at in places]
        twins = [by_words.get((each.path, each.index)) for each in found]
        scores = fuse(
            np.array([twin.relevance if twin else 0.0 for twin in twins]),
            np.array([each.relevance for each in found]),
            vector_share=share,
        )
        best, kept = max(cosines, default=0.0), []
        for each, cosine, score, twin in zip(found, cosines, scores.tolist(), twins, strict=True):
            each.relevance, each.other_parts["cosine"] = score, cosine
            each.words, each.context = (twin.words, twin.context) if twin else (0.0, 0.0)
            if share == 1:
                each.identifiers = 0
            if twin or (_clears_floor(each, cosine, best) if ranker.has_floor else cosine > 0):
                kept.append(each)
        return ordered(kept)

    def text_of(self, candidate: Candidate) -> str:
        return candidate.turn.text[:_RERANKED_CHARS]

    def reranked(
        self, scored: Sequence[tuple[Candidate, float]], rest: Iterable[Candidate], least: float
    ) -> list[Candidate]:
        step = scored[0][1] - least + 1
        pairs = [*scored, *((each, least) for each in rest)]
        for each, score in pairs:
            each.other_parts |= {"reranker": score, "identifier": each.identifiers * step}
            each.score = score + each.identifiers * step
        return sorted((each for each, _ in pairs), key=lambda each: -each.score)

    def _turns(self, table: ChunkTable, rows: Array) -> list[tuple[str, int]]:
        paths = map(self.view.paths.__getitem__, table.file_numbers[rows].tolist())
        return list(zip(paths, table.keys[rows, 0].tolist(), strict=True))

    def _with_feedback(
        self,
        vector: Vectors,
        table: ChunkTable,
        similarity: Array,
        by_words: dict[tuple[str, int], Candidate],
    ) -> Vectors:
        """Rocchio's feedback, for a question whose best match is in a conversation."""
        rows = np.argsort(-similarity, kind="stable")[:FUSION_DEPTH]
        is_wanted = self._ranker.query.wants_reply | (table.keys[rows, 1] == 0)
        rows = rows[(similarity[rows] > 0) & is_wanted]
        turns = self._turns(table, rows)
        words = np.array([by_words[turn].relevance if turn in by_words else 0 for turn in turns])
        best = np.argsort(-fuse(words, similarity[rows]), kind="stable")[:_FEEDBACK_TURNS]
        if not len(best) or turns[best[0]][0] not in self._ranker.snapshot.of_kind(CONVERSATION):
            return vector
        moved = vector + _FEEDBACK * np.mean([table.vector(row) for row in rows[best]], axis=0)
        return np.asarray(moved / np.linalg.norm(moved), np.float32)


def _owner(place: Path) -> str:
    return os.path.realpath(place)


def _chunks(record: Record) -> list[KeyedText]:
    def pieces(turn: Turn) -> list[str]:
        if not record.is_conversation:
            return [turn.text[start:end] for start, end in chunk_spans(turn.text)]
        return [turn.text.strip()[: _REPLY_CHARS if turn.is_reply else _TURN_CHARS]]

    return [
        KeyedText((index, turn.is_reply), text)
        for index, turn in enumerate(record.turns)
        for text in map(embedded_form, pieces(turn))
        if text
    ]


def _clears_floor(candidate: Candidate, cosine: float, best: float) -> bool:
    if candidate.record.is_conversation:
        return best >= _MIN_COSINE and cosine >= _FLOOR_OF_TURN * best
    return cosine >= max(_MIN_COSINE, _FLOOR * best)
