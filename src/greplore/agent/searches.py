"""Notice when the model searches for what it has searched for already."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from greplore.text.chars import CJK, WORD
from greplore.text.fold import fold_letters
from greplore.text.languages.unspaced import CJK_STOP_WORDS
from greplore.text.words import STOP_WORDS, language_of, runs, stems

# The arguments that make a call a search, in our tools and by custom in a user's.
QUERY_NAMES = ("query", "pattern", "searches")
# Three terms shared out of four is the same search again; two out of three is a narrower one.
_SAME = 0.75


@dataclass(frozen=True, slots=True)
class _Search:
    call_id: str
    query: str
    terms: frozenset[str]
    scope: Mapping[str, Any]


class Searches:
    """The searches of one run."""

    def __init__(self) -> None:
        self._made: list[_Search] = []

    @property
    def queries(self) -> list[str]:
        return [search.query for search in self._made]

    def record(
        self, call_id: str, tool: str, arguments: Mapping[str, Any], evicted: Collection[str]
    ) -> str | None:
        """Give a nudge if it repeats a search whose results the model still has."""
        if (query := query_of(arguments)) is None:
            return None
        # Another page, mode or folder is another search.
        scope = {
            name: value
            for name, value in arguments.items()
            if name not in (*QUERY_NAMES, "limit") and value not in (None, "", 0, "auto")
        }
        search = _Search(call_id, query, _terms(query), {**scope, "": tool})
        earlier = [each for each in self._made if each.call_id not in evicted]
        self._made.append(search)
        for each in earlier:
            shared, either = each.terms & search.terms, each.terms | search.terms
            if each.scope == search.scope and len(shared) >= _SAME * len(either):
                return (
                    f"You already searched for {json.dumps(each.query, ensure_ascii=False)}. "
                    "Explore: try different words, another language or mode, or read around a hit."
                )
        return None


def query_of(arguments: Mapping[str, Any]) -> str | None:
    for name in QUERY_NAMES:
        if (value := arguments.get(name)) is not None:
            return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return None


def _terms(query: str) -> frozenset[str]:
    folded = fold_letters(query)
    for stop_word in CJK_STOP_WORDS:
        folded = folded.replace(stop_word, " ")
    pieces = list(runs(folded))
    words = [run for kind, run in pieces if kind == WORD]
    language = language_of(words) or "english"
    terms = stems([word for word in words if word not in STOP_WORDS[language]], language)
    terms += [char for kind, run in pieces if kind == CJK for char in run]
    return frozenset(terms or [query])
