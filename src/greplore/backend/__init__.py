"""The interface to an index, in the terms of a query."""

from typing import TYPE_CHECKING, Any

from greplore.backend.document import Document
from greplore.backend.text import Excerpt, FileChangedError, PagedText

if TYPE_CHECKING:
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


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    from greplore.index import shelf, view

    return getattr(shelf if name == "Progress" else view, name)
