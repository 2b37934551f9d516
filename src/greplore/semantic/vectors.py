"""Embed texts once, with progress, and keep what is done if the work is cut short."""

import logging
import time
from collections.abc import Iterator, Sequence

import numpy as np

from greplore.backend import Progress
from greplore.deadline import Deadline
from greplore.models.chat import DeadlineError, ModelError
from greplore.models.embeddings import Embedder, Vectors, load_embedder
from greplore.semantic.store import VectorStore, digest_of

# A few seconds of a local model's work: an interruption loses no more than this.
_BATCH_CHARS = 64_000
_BATCH_TEXTS = 256
# Work that takes longer is announced.
_LONG_SECONDS = 10


class CachedEmbedder:
    """An embedder with a cache. Threads may share one. Raises ModelError if the model is down."""

    def __init__(
        self,
        embedder: str | Embedder | None = None,
        *,
        cache: bool = True,
        progress: Progress | None = None,
    ) -> None:
        self._embedder = load_embedder(embedder)
        self.name = self._embedder.name
        self.store = VectorStore(self.name, cache=cache)
        self._progress = progress

    def query(self, text: str) -> Vectors:
        """Never cached, so that it shows the dimension that the model has now."""
        vector: Vectors = self._embedder.embed([text])[0]
        return vector

    def vectors(
        self, texts: Sequence[str], dimension: int, deadline: Deadline | None = None
    ) -> Vectors:
        """A unit row for each text. `dimension` is the length of the query's vector."""
        digests = [digest_of(text) for text in texts]
        rows = self.store.get(list(dict.fromkeys(digests)), dimension)
        lacking = {d: text for d, text in zip(digests, texts, strict=True) if d not in rows}
        for batch in self._paced(lacking, deadline or Deadline()):
            made = self._embedder.embed([lacking[digest] for digest in batch])
            if made.shape[1] != dimension:
                raise ModelError(
                    f"{self.name} gave vectors of dimension {made.shape[1]}, not {dimension}."
                )
            new = {d: row.astype("<f4").tobytes() for d, row in zip(batch, made, strict=True)}
            self.store.put(new)
            rows.update(new)
        matrix = np.frombuffer(b"".join(rows[digest] for digest in digests), "<f4")
        return matrix.reshape(len(texts), dimension)

    def _paced(self, texts: dict[bytes, str], deadline: Deadline) -> Iterator[list[bytes]]:
        """Batches, with progress between them and an estimate once the first is done."""
        total, done = sum(map(len, texts.values())), 0
        report = self._progress if self._progress and total else lambda done, total: None
        started = time.monotonic()
        report(0, total)
        try:
            for number, batch in enumerate(_batches(texts)):
                if number and not deadline.remaining:
                    raise DeadlineError(
                        f"The time-out came with {done / total:.0%} of the new text embedded. "
                        "That is kept, so search again."
                    )
                yield batch
                done += sum(len(texts[digest]) for digest in batch)
                left = (time.monotonic() - started) * (total - done) / max(done, 1)
                if not number and left > _LONG_SECONDS:
                    logging.getLogger("greplore").warning(
                        f"Embedding {len(texts):,} passages with {self.name} will take about "
                        f"{_duration(left)}. If you stop it, what is done is kept."
                    )
                report(done, total)
        finally:
            if done < total:
                report(total, total)


def cosines(matrices: Sequence[Vectors], vector: Vectors) -> Vectors:
    """Rounded, since a model's last digits depend on which texts shared a batch."""
    return np.round(np.concatenate([matrix @ vector for matrix in matrices]), 4)


def _batches(texts: dict[bytes, str]) -> Iterator[list[bytes]]:
    batch, size = [], 0
    for digest, text in texts.items():
        batch.append(digest)
        size += len(text)
        if size >= _BATCH_CHARS or len(batch) == _BATCH_TEXTS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
