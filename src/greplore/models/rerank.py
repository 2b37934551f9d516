"""Score texts against a query, with an ONNX cross-encoder or any function."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from greplore.errors import InputError
from greplore.models.chat import ModelError
from greplore.models.onnx import OnnxModel

# The most that a BERT-sized cross-encoder reads of a query and a text together.
MAX_TOKENS = 512

# Takes a query and texts, and gives a score for each text. Higher is more relevant.
Reranker = Callable[[str, Sequence[str]], Sequence[float]]


def load_reranker(spec: str | Reranker) -> Reranker:
    """A reranker whose scores are checked. `spec` is a function, a folder or OWNER/MODEL."""
    if not isinstance(spec, str) and not callable(spec):
        raise InputError("A reranker is a name, or a function of a query and a list of texts.")
    score = _cross_encoder(OnnxModel(spec, MAX_TOKENS)) if isinstance(spec, str) else spec

    def rerank(query: str, texts: Sequence[str]) -> list[float]:
        if not texts:
            return []
        given = score(query, texts)
        try:
            scores = [float(value) for value in given]
        except (TypeError, ValueError):
            scores = []
        if len(scores) != len(texts) or not all(map(math.isfinite, scores)):
            raise ModelError(f"The reranker must give {len(texts)} finite scores, one a text.")
        return scores

    return rerank


def _cross_encoder(model: OnnxModel) -> Reranker:
    def score(query: str, texts: Sequence[str]) -> list[float]:
        scores = np.zeros(len(texts))
        for positions, logits, _ in model.run([(query, text) for text in texts]):
            if logits.shape[1:] not in ((), (1,), (2,)):
                raise ModelError(f"{model.source} is not a cross-encoder: it gives no one score.")
            logits = logits.reshape(len(positions), -1)
            # With two classes, the second is "relevant".
            margin = logits[:, -1] - (logits[:, 0] if logits.shape[1] == 2 else 0)
            # The logistic function, so that a threshold can be read as a probability.
            scores[positions] = (1 + np.tanh(margin.astype(np.float64) / 2)) / 2
        return [float(value) for value in scores]

    return score
