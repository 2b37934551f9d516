"""Hybrid search: cached vectors, their fusion with the lexical ranking, and reranking."""

from greplore.semantic.chunks import chunk_spans, embedded_form
from greplore.semantic.fusion import RETRIEVALS, check_retrieval, fuse
from greplore.semantic.store import erase_vectors
from greplore.semantic.vectors import CachedEmbedder

__all__ = [
    "RETRIEVALS",
    "CachedEmbedder",
    "check_retrieval",
    "chunk_spans",
    "embedded_form",
    "erase_vectors",
    "fuse",
]
