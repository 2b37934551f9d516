"""How fully a query names a file.

A programmer or an editor names a file for its one subject. So `json_reader.py` is the place for
"JSON reader", even where both words are too common in the project to count for much.
"""

import re
from collections.abc import Sequence

from greplore.search.query import Term
from greplore.structure.names import HUMP
from greplore.text.fold import fold_letters
from greplore.text.words import STOP_WORDS

# What a place gains, as a share of its score, if the query spells out all of the name.
_OWN_NAME = 0.4
_FOLDER_NAME = 0.1
# A name that is the whole query gains this too.
_WHOLE_QUERY = 0.6
# `auth` for "authentication" is a weaker match than the word.
_ABBREVIATION = 0.8
_MIN_ABBREVIATION = 3
_FUNCTION_WORDS = STOP_WORDS["english"]
# Such a file stands for its folder.
_INDEX_NAMES = frozenset(["index", "_index", "__init__", "init", "mod", "readme"])


class NameMatcher:
    """Gives each path the factor by which its name raises the places in it."""

    def __init__(self, terms: Sequence[Term]) -> None:
        self._terms = [term for term in terms if not term.is_minor and term.words]
        self._forms = {form: term.whole or term for term in self._terms for form in term.words}
        self._count = len(set(self._forms.values()))
        self._matches: dict[str, tuple[float, int]] = {}

    def factor(self, path: str) -> float:
        *folders, name = path.split("/")
        name = name.rpartition(".")[0] or name
        if name.lower() in _INDEX_NAMES and folders:
            name = folders.pop()
        covered, terms = self._match(name)
        factor = 1 + covered * (_OWN_NAME * covered + _WHOLE_QUERY * terms / max(self._count, 1))
        return factor + _FOLDER_NAME * self._match(folders[-1])[0] if folders else factor

    def share(self, name: str) -> float:
        """From 0 to 1: how much of a name the query has, times how much of the query that is."""
        covered, terms = self._match(name)
        return covered * terms / max(self._count, 1)

    def _match(self, name: str) -> tuple[float, int]:
        """The share of a name's words that the query has, and how many of its terms they are."""
        if name not in self._matches:
            words = re.findall(r"[^\W\d_]+", fold_letters(HUMP.sub(" ", name)))
            words = [word for word in words if word not in _FUNCTION_WORDS or word in self._forms]
            found: set[Term] = set()
            covered = sum(self._cover(word, found) for word in words)
            self._matches[name] = covered / max(len(words), 1), len(found)
        return self._matches[name]

    def _cover(self, word: str, found: set[Term]) -> float:
        if term := self._forms.get(word):
            found.add(term)
            return 1.0
        if len(word) < _MIN_ABBREVIATION:
            return 0.0
        short = word.removesuffix("s") if len(word) > _MIN_ABBREVIATION + 1 else word
        for form, term in self._forms.items():
            if form.startswith(short):
                found.add(term)
                return _ABBREVIATION
            if word.startswith(form) and (other := self._forms.get(word[len(form) :])):
                found.update((term, other))  # run together, as in `routergroup`
                return 1.0
        return 0.0
