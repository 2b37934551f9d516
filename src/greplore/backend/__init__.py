"""The interface to an index, in the terms of a query."""

from greplore.index.document import Document
from greplore.index.paged import Excerpt, FileChangedError, PagedText
from greplore.index.shelf import Progress
from greplore.index.view import View, summarise_skips

__all__ = [
    "Document",
    "Excerpt",
    "FileChangedError",
    "PagedText",
    "Progress",
    "View",
    "summarise_skips",
]
