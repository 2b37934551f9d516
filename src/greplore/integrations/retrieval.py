"""What the frameworks' retrievers share: one search, and a passage's metadata."""

import logging
from collections.abc import Mapping
from typing import Any

from greplore.corpus import Corpus
from greplore.search.result import Passage

logger = logging.getLogger("greplore")

_METADATA = ("citation", "path", "start_line", "end_line", "page", "section", "url", "origin")


def passages_for(corpus: Corpus, query: str, options: Mapping[str, Any]) -> list[Passage]:
    """A retriever returns only a list, so the result's warnings go to the log."""
    result = corpus.search(query, **options)
    for warning in result.warnings:
        logger.warning("%s", warning)
    return list(result.passages)


def metadata_of(passage: Passage) -> dict[str, Any]:
    known = {name: value for name in _METADATA if (value := getattr(passage, name)) is not None}
    return known | ({"ocr": True} if passage.ocr else {})


def id_of(passage: Passage) -> str:
    """The same for the same passage, so that a framework can drop repeats."""
    return f"{passage.path}:{passage.offset}+{len(passage.text)}"
