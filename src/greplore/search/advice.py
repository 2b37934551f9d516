"""What to tell a user whose search found nothing, or lacked some words."""

import re
from collections.abc import Callable
from dataclasses import replace

from greplore.backend import Searcher
from greplore.search.expand import Expansion, expand, languages_of
from greplore.search.glossary import Glossary
from greplore.search.query import Query, parse_query
from greplore.search.request import Request
from greplore.search.result import SearchResult

_IN_ANY_CASE = "Try again without matching case."


def advise_exact(
    result: SearchResult, searcher: Searcher, request: Request, occurs: Callable[[Request], bool]
) -> SearchResult:
    """For one phrase or pattern that matched nothing, or for several of which some may not."""
    queries = request.queries
    if request.mode == "regex":
        advice = (
            "A regex sees one line at a time, with its accents and marks, and \\b knows only "
            "ASCII letters. Try phrase or auto mode."
        )
        return result if result.total_matches else replace(result, suggestions=[advice])
    if len(queries) > 1:
        missing = [text for text in queries if not occurs(replace(request, query=[text]))]
        advice = "Try auto mode for the phrases that were not found."
        return replace(result, missing_terms=missing, suggestions=[advice] * bool(missing))
    if not any(map(str.isalnum, queries[0])):
        return replace(result, missing_terms=queries, suggestions=["Try words in its place."])
    query = parse_query(queries[0], languages_of(searcher.statistics()))
    expansion = expand(query, searcher, Glossary())
    suggestions = _respellings(queries[0], expansion) + [_IN_ANY_CASE] * request.case_sensitive
    suggestions.append("Try auto mode, which finds the words in any order and form.")
    return replace(result, missing_terms=expansion.missing, suggestions=suggestions)


def advise_ranked(
    result: SearchResult, request: Request, query: Query, expansion: Expansion
) -> SearchResult:
    suggestions = _respellings(query.text, expansion)
    is_empty = not result.passages and not result.files and not request.offset
    if any(phrase in expansion.missing for phrase in query.required):
        suggestions.append("Remove the quotation marks, so that the words may stand apart.")
    elif len(query.required) > 1 and is_empty:
        suggestions.append("No passage has all the quoted phrases. Quote fewer.")
    if any(term not in expansion.respelt for term in expansion.missing):
        suggestions.append("Try other words for what is missing, in the language of the files.")
    if is_empty and request.case_sensitive:
        suggestions.append(_IN_ANY_CASE)
    elif is_empty and not suggestions:
        suggestions.append("Try other words, or phrase mode to look inside longer ones.")
    return replace(
        result,
        missing_terms=expansion.missing,
        expansions=expansion.others,
        suggestions=suggestions,
    )


def _respellings(text: str, expansion: Expansion) -> list[str]:
    for typed, spelling in expansion.respelt.items():
        text = re.sub(rf"(?<![A-Za-z]){re.escape(typed)}(?![A-Za-z])", spelling, text)
    return [f'Did you mean "{text}"?'] if expansion.respelt else []
