"""The interface to an index, in the terms of a query.

A `Backend` gives a `View`: the files as they are now. A view is narrowed by a `Scope`, which is
plain data. It lists files and opens them as `Document`s, and its `Searcher` answers the steps of a
query. A query makes a handful of such calls, so they may cross a network.
"""

from greplore.backend.document import Document
from greplore.backend.matches import FileMatches, Matches, Spot
from greplore.backend.scope import FieldFilter, Scope
from greplore.backend.searcher import (
    BLOCK_BYTES,
    BM25_B,
    BM25_K1,
    CODE_KINDS,
    LOCAL_TOPIC,
    WINDOW_K1,
    Forms,
    Frequency,
    RankedQuery,
    Region,
    Searcher,
    Statistics,
    TermCount,
    WeightedTerm,
    Window,
    code_length,
)
from greplore.backend.text import Excerpt, FileChangedError, PagedText, StaleViewError
from greplore.backend.view import Backend, Progress, View, summarise_skips

__all__ = [
    "BLOCK_BYTES",
    "BM25_B",
    "BM25_K1",
    "CODE_KINDS",
    "LOCAL_TOPIC",
    "WINDOW_K1",
    "Backend",
    "Document",
    "Excerpt",
    "FieldFilter",
    "FileChangedError",
    "FileMatches",
    "Forms",
    "Frequency",
    "Matches",
    "PagedText",
    "Progress",
    "RankedQuery",
    "Region",
    "Scope",
    "Searcher",
    "Spot",
    "StaleViewError",
    "Statistics",
    "TermCount",
    "View",
    "WeightedTerm",
    "Window",
    "code_length",
    "summarise_skips",
]
