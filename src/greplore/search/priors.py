"""What counts beside the words: the kind, name and language of a file, and what it defines.

Each rule gives a factor. For a plain text file and a query of plain words, all are 1.
"""

import re
from collections.abc import Mapping
from functools import cached_property
from heapq import nlargest, nsmallest
from itertools import chain
from typing import TYPE_CHECKING

from greplore.backend import CODE_KINDS, Document, Forms, Searcher, View, Window
from greplore.search.file_names import NameMatcher
from greplore.search.intent import intent_of
from greplore.search.query import Query
from greplore.search.translations import in_other_languages, language_codes, translated_pages
from greplore.structure.kinds import FileKind, kind_of_file
from greplore.structure.names import HUMP
from greplore.structure.syntax import syntax_of
from greplore.text.fold import fold

if TYPE_CHECKING:
    from greplore.search.definitions import DefiningLine

# What each further place of a file keeps. A reader who has seen one place in a source file
# would rather learn of another file. A long document may well answer in several places.
_SPREAD_IN_CODE, _SPREAD_IN_DOCS, _SPREAD_IN_TEXT = 0.75, 0.92, 1.0
_TRANSLATION = 0.5
# A page's name is part of its words' score already, so it gains this share of what code's does.
_NAME_OF_PAGE = 0.5
# What a definition, a section and a page gain if their name is the whole query.
_NAME_OF_DEFINITION, _NAME_OF_SECTION = 0.3, 0.4
_TITLE = 0.6
# Without the identifier that was typed, a place is about something else, and surely so if it has
# the same identifier with another number.
_LACKS_IDENTIFIER, _OTHER_IDENTIFIER = 0.8, 0.25
_DEFINES_IDENTIFIER = 1.2
_NEAR_CHARS = 400
# A table of contents has the words of every question, and the answer to none.
_LIST_OF_LINKS, _LINK_CHARS = 0.6, 150
_NEXT_LINK = re.compile(r"\) ?(?:[-+*]|\d+\.)? ?\[")
_MARKDOWN = ("markdown", "mdx")
_MAX_LOOK_UP_WORDS = 8
# A name's definition is sought in this many of the files that hold it, and this many are shown.
_MAX_FILES, _MAX_DEFINITIONS = 100, 3
_MAX_WEIGHED_FILES = 2_000
_KEYWORDS = "class def define enum fn fun func function interface struct trait type const"

# The rules that change a score, each by its name.
Factors = tuple[tuple[str, float], ...]


class Priors:
    """The rules for one query on one view."""

    def __init__(self, query: Query, view: View, searcher: Searcher) -> None:
        self._query, self._view, self._searcher = query, view, searcher
        self._intent = intent_of(query.text)
        self.kind_weights = self._intent.kind_weights
        self.has_code = not CODE_KINDS.isdisjoint(searcher.statistics().kinds)
        self.path_weights = self._translations()
        self.name = self._intent.name
        self._identifiers = self._intent.identifiers

    def of_file(self, path: str, kind: FileKind, *, is_named: bool = False) -> Factors:
        """`is_named` says that the index found a word of the query in its path or its title."""
        factors = [
            ("kind", self.kind_weights[kind]),
            ("translation", self.path_weights.get(path, 1)),
        ]
        if kind in CODE_KINDS:
            factors.append(("name", self._names.factor(path)))
        elif syntax_of(path) != "text":
            by_path = 1 + _NAME_OF_PAGE * (self._names.factor(path) - 1)
            factors.append(("name", max(by_path, self._by_title(path) if is_named else 1)))
        if kind == FileKind.SOURCE and path in self._definers:
            factors.append(("definition", _DEFINES_IDENTIFIER))
        return tuple(each for each in factors if each[1] != 1)

    def of_heading(self, window: Window) -> Factors:
        """A definition or a section whose whole name is in the query is likely what it asks for."""
        if not window.title or syntax_of(window.path) == "text":
            return ()
        gain = _NAME_OF_DEFINITION if window.kind in CODE_KINDS else _NAME_OF_SECTION
        name = window.title.rpartition(" ")[2] if window.kind in CODE_KINDS else window.title
        return (("heading", 1 + gain * self._names.share(name)),)

    def of_place(self, window: Window, start: int, end: int) -> Factors:
        """By the text around a place. Call it only if `reads_places` says so."""
        links = _NEXT_LINK.findall(window.text, max(start - _LINK_CHARS, 0), end + _LINK_CHARS)
        factors: Factors = ()
        if len(links) > 1 and syntax_of(window.path) in _MARKDOWN:
            factors = (("links", _LIST_OF_LINKS),)
        return factors + self._by_identifier(window, start, end) if self._identifiers else factors

    def reads_places(self, path: str) -> bool:
        """Whether `of_place` can give a factor in this file."""
        return bool(self._identifiers) or syntax_of(path) in _MARKDOWN

    def _by_identifier(self, window: Window, start: int, end: int) -> Factors:
        near = window.text[max(start - _NEAR_CHARS, 0) : end + _NEAR_CHARS]
        near = f"{near} {window.title} {window.path}".lower()
        if re.search(self._any_identifier, near):
            return ()
        if self._other_numbers and re.search(self._other_numbers, near):
            return (("identifier", _OTHER_IDENTIFIER),)
        return (("identifier", _LACKS_IDENTIFIER),) if self.has_code else ()

    def spread(self, path: str, kind: FileKind) -> float:
        """What a place keeps for each better one of its file."""
        if kind not in (FileKind.PROSE, FileKind.DATA):
            return _SPREAD_IN_CODE
        return _SPREAD_IN_TEXT if syntax_of(path) == "text" else _SPREAD_IN_DOCS

    def definitions(self) -> "list[DefiningLine]":
        """For a query that is a name, or asks where one is defined. Best first."""
        if not self.name or not self.has_code:
            return []
        from greplore.search.definitions import find_definitions

        found = find_definitions(self.name, self._likely_definers(self.name))
        return [each for each in found[:_MAX_DEFINITIONS] if each.strength > found[0].strength / 2]

    @cached_property
    def _definers(self) -> set[str]:
        """The source files that define an identifier of the query."""
        if not self._identifiers or not self.has_code:
            return set()
        from greplore.search.definitions import seems_to_define

        return {
            document.path
            for name in self._identifiers[:3]
            for document, _ in self._likely_definers(name)[: _MAX_FILES // 10]
            if seems_to_define(name, document)
        }

    def _likely_definers(self, name: str) -> list[tuple[Document, float]]:
        """The code files that hold a name, the likeliest to define it first, with their weights."""
        last = fold(re.split(r"[.:#>]", name)[-1]).text
        if not last:
            return []
        alone = Forms((last,)) if last.isalnum() else Forms(texts=(last,))
        declared = Forms(texts=tuple(f"{keyword} {last}" for keyword in _KEYWORDS.split()))
        counts, declarations = self._searcher.file_counts([alone, declared])
        ranked = []
        for path in {*declarations, *nlargest(_MAX_WEIGHED_FILES, counts, counts.__getitem__)}:
            if (kind := kind_of_file(path)) in CODE_KINDS or (
                kind == FileKind.GENERATED and path in declarations
            ):
                weight = self.kind_weights[kind] * self._names.factor(path) ** 0.3
                ranked.append((path not in declarations, -weight, -counts.get(path, 0), path))
        return [(self._view.document(each[3]), -each[1]) for each in nsmallest(_MAX_FILES, ranked)]

    def _by_title(self, path: str) -> float:
        """A page that its author calls by the very words of the query is the one that is meant."""
        fields = self._view.document(path).fields
        stated = (fields.get(key, ()) for key in ("title", "aliases", "alias"))
        titles = chain.from_iterable([each] if isinstance(each, str) else each for each in stated)
        return 1 + _TITLE * max(map(self._names.share, titles), default=0)

    @cached_property
    def _other_numbers(self) -> str:
        """`OPS-410` and `OPS-7` for `OPS-41`. Empty if no identifier ends in a number.

        In a long sentence an identifier is one word among many, so it is empty then too.
        """
        if len(self._query.text.split()) > _MAX_LOOK_UP_WORDS:
            return ""
        stems = (re.fullmatch(r"(.*?[-#_])\d+", each.lower()) for each in self._identifiers)
        return "|".join(rf"{re.escape(stem[1])}\d" for stem in stems if stem)

    @cached_property
    def _names(self) -> NameMatcher:
        return NameMatcher(self._query.terms)

    @cached_property
    def _any_identifier(self) -> str:
        """In any style: `max_size` for `maxSize`, but never `OPS-410` for `OPS-41`."""
        parts = (re.findall(r"[^\W_]+", HUMP.sub(" ", each)) for each in self._identifiers)
        return "|".join(rf"(?<!\d){'[-_# ]?'.join(each).lower()}(?!\d)" for each in parts)

    def _translations(self) -> Mapping[str, float]:
        view = self._view
        pages = view.remembered("translated pages", lambda: translated_pages(view.paths))
        if not pages:
            return {}
        codes = language_codes(self._query)
        return view.remembered(
            ("translations", codes),
            lambda: dict.fromkeys(in_other_languages(pages, codes), _TRANSLATION),
        )
