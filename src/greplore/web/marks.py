"""What a reader's page needs to mark up a checked text."""

from dataclasses import fields
from typing import Any

from greplore.backend import View
from greplore.corpus import Corpus
from greplore.verify import Citation, Quote, find_citations, resolve_path

# As many as a text may have quotations.
_MOST_CITATIONS = 1_000


def marks_of(corpus: Corpus, text: str, quotes: list[dict[str, Any]]) -> dict[str, Any]:
    """The quotations with their differing words, and the citations with the files they open."""
    view = corpus._view().with_roles("source", "companion")
    citations = find_citations(text)[:_MOST_CITATIONS]
    return {
        "quotes": [quote | {"differences": _quote_from(quote).differences()} for quote in quotes],
        "citations": [_located(view, citation) for citation in citations],
    }


def _quote_from(quote: dict[str, Any]) -> Quote:
    return Quote(**{field.name: quote[field.name] for field in fields(Quote) if field.init})


def _located(view: View, citation: Citation) -> dict[str, Any]:
    real = (
        path
        for path in resolve_path(view, citation.path)
        if 1 <= citation.start_line <= view.document(path).body.line_count
    )
    return {
        "span": (citation.start, citation.end),
        "path": next(real, None),
        "start_line": citation.start_line,
        "end_line": citation.end_line,
    }
