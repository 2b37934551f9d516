"""A scope, applied to the embedded index: for each extent, whether a query may see it."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress

from greplore.backend import Document, FieldFilter, Scope, Searcher, View
from greplore.backend.scope import keyword
from greplore.backend.traits import SECOND_NAME
from greplore.deadline import Deadline
from greplore.index.catalog import Catalog
from greplore.index.searcher import IndexSearcher
from greplore.index.segment import FIELD_SEPARATOR, encode
from greplore.index.selection import ExtentSelection
from greplore.sources.store import ROLES, Skip, Store
from greplore.text.globs import glob_matcher

_INVERTED = bytes([1, 0]).ljust(256)


class IndexView(View):
    """The embedded back end's view."""

    def __init__(self, catalog: Catalog, scope: Scope) -> None:
        super().__init__(scope)
        self._catalog = catalog

    @cached_property
    def paths(self) -> list[str]:
        catalog, mask = self._catalog, self._selection.mask
        if mask == catalog.live:
            return catalog.paths
        return list(compress(catalog.paths, self._selection.has_file)) if 1 in mask else []

    @property
    def stores(self) -> Mapping[str, Store]:
        return {prefix: root.store for prefix, root in self._catalog.roots.items()}

    def __contains__(self, path: str) -> bool:
        return self._number_of(path) is not None

    def find_document(self, path: str) -> Document | None:
        file = self._number_of(path)
        return None if file is None else self._catalog.document(file)

    def field_values(self, name: str) -> dict[str, list[str]]:
        return self.remembered(("field values", name), lambda: self._field_values(name))

    def files_with(self, name: str, values: Iterable[str]) -> list[str]:
        catalog, mask = self._catalog, self._selection.mask
        extents = self._extents_with(name, map(keyword, values))
        return [catalog.paths[n] for n in sorted({catalog.files[n] for n in extents if mask[n]})]

    def searcher(self, deadline: Deadline) -> Searcher:
        return IndexSearcher(self._selection, deadline)

    def _in_scope(self, scope: Scope) -> View:
        return IndexView(self._catalog, scope)

    def _all_skips(self) -> Sequence[Skip]:
        if second_names := self._selection.second_names:
            skips = [*self._catalog.skipped, *(Skip(path, SECOND_NAME) for path in second_names)]
            return sorted(skips, key=lambda skip: skip.path)
        return self._catalog.skipped

    def _backend_warnings(self) -> Sequence[str]:
        return self._catalog.warnings

    def _number_of(self, path: str) -> int | None:
        file = self._catalog.number_of(path)
        return file if file is not None and self._selection.has_file[file] else None

    def _field_values(self, name: str) -> dict[str, list[str]]:
        catalog, mask = self._catalog, self._selection.mask
        prefix = name + FIELD_SEPARATOR
        files: dict[str, list[int]] = defaultdict(list)
        for segment, base, _, _ in catalog.placed:
            first, end = segment.fields.starting(encode(prefix))
            for term, text in enumerate(segment.fields.words(first, end), first):
                extents = segment.postings(segment.fields, term, term + 1)
                if found := [catalog.files[base + n] for n in extents if mask[base + n]]:
                    files[text.removeprefix(prefix)] += found
        return {
            value: [catalog.paths[file] for file in sorted(set(files[value]))]
            for value in sorted(files)
        }

    @cached_property
    def _selection(self) -> ExtentSelection:
        catalog, scope = self._catalog, self.scope
        mask = catalog.live
        if scope.roles is not None:
            table = bytes(role in scope.roles for role in ROLES).ljust(256)
            roles = b"".join(placed.segment.roles for placed in catalog.placed)
            mask = _both(mask, roles.translate(table))
        for places in scope.within:
            mask = _both(mask, catalog.mask(n for place in places for n in catalog.under(place)))
        if scope.without:
            mask = _both(mask, self._mask_of(scope.without).translate(_INVERTED))
        for matches in map(glob_matcher, scope.globs):
            files = set(compress(catalog.files, mask))
            mask = _both(mask, catalog.mask(n for n in files if matches(catalog.paths[n])))
        for field in scope.fields:
            mask = _both(mask, self._with_field(field))
        if scope.since is not None or scope.until is not None:
            mask = self._dated(mask)
        # Of the names that one file has in this view, only the first is searched.
        second_names = []
        for names in catalog.same_files:
            numbers = [file for file in map(catalog.number_of, names) if file is not None]
            seen = [file for file in numbers if any(mask[n] for n in catalog.extents_of(file))]
            second_names += [catalog.paths[file] for file in sorted(seen)[1:]]
        if second_names:
            mask = _both(mask, self._mask_of(second_names).translate(_INVERTED))
        return ExtentSelection(catalog, mask, second_names)

    def _mask_of(self, paths: Iterable[str]) -> bytearray:
        numbers = map(self._catalog.number_of, paths)
        return self._catalog.mask(file for file in numbers if file is not None)

    def _with_field(self, field: FieldFilter) -> bytearray:
        mask = bytearray(len(self._catalog.live))
        for extent in self._extents_with(field.name, field.values):
            mask[extent] = True
        return mask.translate(_INVERTED) if field.negated else mask

    def _extents_with(self, name: str, values: Iterable[str]) -> Iterator[int]:
        """Also those that are out of view."""
        terms = [encode(f"{name}{FIELD_SEPARATOR}{value}\0") for value in values]
        for segment, base, _, _ in self._catalog.placed:
            for first, end in map(segment.fields.starting, terms):
                if first < end:
                    yield from map(base.__add__, segment.postings(segment.fields, first, end))

    def _dated(self, mask: bytes) -> bytes:
        catalog, kept = self._catalog, bytearray(len(mask))
        since = -math.inf if self.scope.since is None else self.scope.since
        until = math.inf if self.scope.until is None else self.scope.until
        for segment, base, _, _ in catalog.placed:
            for extent, date in enumerate(array("d", bytes(segment.read("dates"))), base):
                if mask[extent]:
                    date = catalog.entry(extent).modified if math.isnan(date) else date
                    kept[extent] = since <= date <= until
        return bytes(kept)


def _both(mask: bytes, other: bytes | bytearray) -> bytes:
    return (int.from_bytes(mask) & int.from_bytes(other)).to_bytes(len(mask))
