"""One search from end to end: filters, the glossary, embeddings and companions around the engine.

Each optional step is imported only by a search that needs it, to keep the command's start quick.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from greplore.backend import View
from greplore.backend.scope import GUESSED_ENCODING
from greplore.deadline import Deadline
from greplore.formats import unsure_encoding_warning
from greplore.search.engine import search
from greplore.search.glossary import Glossary
from greplore.search.request import Request
from greplore.search.result import SearchResult

if TYPE_CHECKING:
    from greplore.backend.filters import When, Where
    from greplore.semantic.hybrid import HybridRanker


def search_view(
    everything: View,
    request: Request,
    deadline: Deadline,
    *,
    collection: str | Sequence[str] | None,
    glob: str | Sequence[str] | None,
    since: "When | None",
    until: "When | None",
    where: "Where | None",
    ranker: "HybridRanker | None",
    retrieval: str | None,
) -> SearchResult:
    """Search the files that pass the filters. `Corpus.search` describes the arguments."""
    doubts: set[str] = set()
    view = everything.in_collection(collection).with_roles("source", "companion")
    if glob or since or until or where:
        from greplore.backend.filters import filtered

        view = filtered(view, glob=glob, since=since, until=until, where=where, warn=doubts.add)
    if guesses := view.field_values(GUESSED_ENCODING):
        files = sorted((path, codec) for codec, paths in guesses.items() for path in paths)
        doubts.add(unsure_encoding_warning(files))

    glossary = Glossary.of(everything, collection) if request.is_ranked else None
    engine: Callable[..., SearchResult] = search
    if ranker:
        from greplore.semantic.folder import hybrid_search

        engine = partial(hybrid_search, ranker, retrieval=retrieval)
    if len(view.with_roles("companion")):
        from greplore.companions.bridge import search_through_companions

        engine = partial(search_through_companions, engine)
    result = engine(view, request, deadline, glossary)
    return replace(result, warnings=[*result.warnings, *sorted(doubts)]) if doubts else result
