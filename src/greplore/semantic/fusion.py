"""Join the lexical and the vector ranking."""

import numpy as np

from greplore.errors import InputError
from greplore.models.embeddings import Array

RETRIEVALS = ("lexical", "vector", "fused")
# Past this rank, a cosine is taken for noise.
FUSION_DEPTH = 200


def check_retrieval(retrieval: str | None, *, semantic: bool) -> str:
    """The retrieval to use. None means the best that is switched on."""
    if retrieval is None:
        return "fused" if semantic else "lexical"
    if retrieval not in RETRIEVALS:
        raise InputError(f'No retrieval "{retrieval}". Use one of: {", ".join(RETRIEVALS)}.')
    if retrieval != "lexical" and not semantic:
        raise InputError(f"{retrieval} retrieval needs embeddings. Open with semantic=True.")
    return retrieval


def fuse(lexical: Array, cosines: Array, *, vector_share: float = 0.5) -> Array:
    """Two scores of the same items (lexical 0 for no match) as one, from 0 to 1.

    Scores are scaled and added. Adding reciprocal ranks would forget how far ahead an exact
    identifier is, and let any item that is second on both lists pass it.
    """
    if not len(cosines):
        return np.zeros(0)
    depth = min(FUSION_DEPTH, len(cosines))
    # Among a few items the worst may still be a good match, so it cannot stand for noise.
    floor = float(np.partition(cosines, -depth)[-depth]) * depth / FUSION_DEPTH
    by_meaning = np.clip(cosines.astype(float) - floor, 0, None)
    by_words = np.clip(lexical.astype(float), 0, None)
    fused: Array = (1 - vector_share) * _scaled(by_words) + vector_share * _scaled(by_meaning)
    return fused.round(6)


def _scaled(scores: Array) -> Array:
    return scores / (scores.max() or 1)
