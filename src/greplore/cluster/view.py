"""The cluster back end's view."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

from greplore.backend import Document, Scope, Searcher, View
from greplore.backend.traits import SECOND_NAME
from greplore.cluster.pages import ClusterDocument, PageCache
from greplore.cluster.searcher import ClusterSearcher
from greplore.cluster.selection import Selection, Traits, paths_in_scope
from greplore.cluster.snapshot import ClusterSnapshot
from greplore.deadline import Deadline
from greplore.disk import CANNOT_READ
from greplore.sources.store import Skip, Store

_OUT_OF_REACH = f"{CANNOT_READ}: it is on a shard of the cluster that is missing"


class ClusterView(View):
    """A snapshot within a scope. `warnings` are those that hold for every scope."""

    def __init__(
        self,
        snapshot: ClusterSnapshot,
        cache: PageCache,
        warnings: Sequence[str],
        scope: Scope,
        traits: dict[int, Traits],
    ) -> None:
        super().__init__(scope)
        self._snapshot, self._cache, self._traits = snapshot, cache, traits
        self._shared_warnings = warnings

    @property
    def paths(self) -> list[str]:
        return self._paths

    @property
    def stores(self) -> Mapping[str, Store]:
        return {}

    @property
    def is_partial(self) -> bool:
        return bool(
            self._shared_warnings or paths_in_scope(self._snapshot.out_of_reach, self.scope)
        )

    def __contains__(self, path: str) -> bool:
        return path in self._selection.files

    def find_document(self, path: str) -> Document | None:
        return ClusterDocument(self._snapshot, self._cache, path) if path in self else None

    def field_values(self, name: str) -> dict[str, list[str]]:
        return self._fields.get(name, {})

    def searcher(self, deadline: Deadline) -> Searcher:
        return ClusterSearcher(self._selection, self._cache, deadline)

    def _in_scope(self, scope: Scope) -> View:
        return ClusterView(self._snapshot, self._cache, self._shared_warnings, scope, self._traits)

    def _all_skips(self) -> Sequence[Skip]:
        skips = [Skip(path, SECOND_NAME) for path in self._selection.second_names]
        skips += [Skip(path, _OUT_OF_REACH) for path in self._snapshot.out_of_reach]
        return sorted([*self._snapshot.skipped, *skips], key=lambda skip: skip.path)

    def _backend_warnings(self) -> Sequence[str]:
        return self._shared_warnings

    @cached_property
    def _selection(self) -> Selection:
        return Selection(self._snapshot, self.scope, self._traits)

    @cached_property
    def _paths(self) -> list[str]:
        return list(self._selection.files)

    @cached_property
    def _fields(self) -> dict[str, dict[str, list[str]]]:
        fields: dict[str, dict[str, list[str]]] = defaultdict(dict)
        for name, value, path in sorted(self._selection.keywords()):
            fields[name].setdefault(value, []).append(path)
        return fields
