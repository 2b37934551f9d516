"""A scope, applied to the catalog: the extents that a query may see."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from greplore.backend import BM25_B, BM25_K1, CODE_KINDS, Scope, Statistics, code_length
from greplore.backend.scope import is_inside
from greplore.backend.traits import date_and_keywords
from greplore.cluster.client import Json
from greplore.cluster.records import ExtentRecord, FileRecord
from greplore.cluster.schema import of_extents
from greplore.cluster.snapshot import ClusterSnapshot
from greplore.sources.store import role_of
from greplore.text.globs import glob_matcher
from greplore.text.words import LANGUAGES

Traits = tuple[float | None, list[tuple[str, str]]]


class Selection:
    """`files` has, in the order of their paths, the files in view and their extents in view.

    `traits` keeps what `date_and_keywords` gave for each extent, for all scopes of a snapshot.
    """

    def __init__(self, snapshot: ClusterSnapshot, scope: Scope, traits: dict[int, Traits]) -> None:
        self.snapshot, self._scope, self._traits = snapshot, scope, traits
        self.files: dict[str, list[ExtentRecord]] = {}
        self.second_names: list[str] = []
        self.identity = object()  # a key for it, which does not keep it alive
        self._norms: dict[float, dict[str, float]] = {}
        tests_extents = scope.fields or scope.since is not None or scope.until is not None
        linked: set[str] = set()
        for path in paths_in_scope(snapshot.paths, scope):
            file = snapshot.files[path]
            extents = list(file.body.extents) if file.body else []
            if tests_extents and not (extents := [e for e in extents if self._passes(file, e)]):
                continue
            # Of the names that one file has in this view, only the first is searched.
            if file.same_as in linked:
                self.second_names.append(path)
                continue
            if file.same_as:
                linked.add(file.same_as)
            self.files[path] = extents

    @cached_property
    def extents(self) -> list[int]:
        """In the order of their paths and offsets."""
        return [extent.id for extents in self.files.values() for extent in extents]

    @cached_property
    def query(self) -> Json:
        return of_extents(self.extents)

    @cached_property
    def statistics(self) -> Statistics:
        sizes: Counter[str] = Counter()
        blocks = 0
        for extents in self.files.values():
            for extent in extents:
                sizes[extent.language] += extent.size
                blocks += extent.blocks
        known = sizes.total() - sizes[""]
        shares = {name: sizes[name] / known for name in LANGUAGES if name and sizes[name]}
        mean_size = max(1.0, sizes.total() / max(len(self.files), 1))
        kinds = frozenset(self.snapshot.files[path].kind for path in self.files)
        return Statistics(len(self.files), blocks, mean_size, shares, kinds)

    def norms(self, usual_size: float) -> dict[str, float]:
        """For each file, what BM25 adds to a term's count for the file's length."""
        if (norms := self._norms.get(usual_size)) is None:
            norms = {}
            for path in self.files:
                file = self.snapshot.files[path]
                size = sum(extent.size for extent in file.extents)
                size = code_length(size, usual_size) if file.kind in CODE_KINDS else size
                norms[path] = BM25_K1 * (1 - BM25_B + BM25_B * size / usual_size)
            self._norms = {usual_size: norms}
        return norms

    def keywords(self) -> Iterator[tuple[str, str, str]]:
        """Each field's name and value, with a file that has it."""
        for path, extents in self.files.items():
            file = self.snapshot.files[path]
            if file.fields or file.has_details or file.guessed_encoding or file.markup:
                found = {each for extent in extents for each in self._traits_of(file, extent)[1]}
                yield from ((name, value, path) for name, value in found)

    def _passes(self, file: FileRecord, extent: ExtentRecord) -> bool:
        scope, (date, keywords) = self._scope, self._traits_of(file, extent)
        for name, values, negated in scope.fields:
            if negated == any(each == name and value in values for each, value in keywords):
                return False
        since = -math.inf if scope.since is None else scope.since
        until = math.inf if scope.until is None else scope.until
        return since <= (file.modified if date is None else date) <= until

    def _traits_of(self, file: FileRecord, extent: ExtentRecord) -> Traits:
        if extent.id not in self._traits:
            fields = file.fields if extent.fields is None else extent.fields
            self._traits[extent.id] = date_and_keywords(
                fields, file.guessed_encoding, has_written_form=file.markup is not None
            )
        return self._traits[extent.id]


def paths_in_scope(paths: list[str], scope: Scope) -> list[str]:
    """Those of some sorted paths that a scope takes, as far as a path alone can say."""
    if scope.within:
        narrowest = min(scope.within, key=lambda places: ("" in places, len(places)))
        paths = sorted({path for place in narrowest for path in _under(paths, place)})
        for places in filter(narrowest.__ne__, scope.within):
            paths = [path for path in paths if is_inside(path, places)]
    if scope.without:
        paths = [path for path in paths if path not in scope.without]
    if scope.roles is not None:
        paths = [path for path in paths if role_of(path) in scope.roles]
    for matches in map(glob_matcher, scope.globs):
        paths = list(filter(matches, paths))
    return paths


def _under(paths: list[str], place: str) -> list[str]:
    if not place:
        return paths
    if paths[(at := bisect_left(paths, place)) : at + 1] == [place]:
        return [place]
    return paths[bisect_left(paths, place + "/") : bisect_left(paths, place + "0")]
