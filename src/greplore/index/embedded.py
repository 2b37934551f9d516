"""The embedded back end: a corpus's roots, each with its segments."""

from collections.abc import Collection, Mapping

from greplore.backend import Progress, Scope, View
from greplore.deadline import Deadline
from greplore.formats import ReadOptions
from greplore.index.catalog import Catalog
from greplore.index.indexer import Indexer
from greplore.index.view import IndexView
from greplore.sources.store import Store

# The rest of a query's time is for searching what has been read.
_READING_SHARE = 0.75


class EmbeddedBackend:
    """A `Backend`. `stores` is keyed by each root's path prefix: empty, or a name and a slash."""

    def __init__(self, stores: Mapping[str, Store], *, cache: bool, options: ReadOptions) -> None:
        self._indexers = {
            prefix: Indexer(store, cache=cache, options=options) for prefix, store in stores.items()
        }
        self._latest: tuple[Catalog, View] | None = None

    def view(
        self, deadline: Deadline, progress: Progress | None, distrust: Collection[str] = ()
    ) -> View:
        roots = {}
        deadline = deadline.share(_READING_SHARE)
        for prefix, indexer in self._indexers.items():
            paths = [path.removeprefix(prefix) for path in distrust if path.startswith(prefix)]
            roots[prefix] = indexer.refresh(deadline, progress, paths)
        latest = self._latest
        if latest is None or any(latest[0].roots[key] is not roots[key] for key in roots):
            catalog = Catalog(roots)
            latest = self._latest = catalog, IndexView(catalog, Scope())
        return latest[1]

    def notices(self) -> list[str]:
        """Which remote stores were not listed anew for the last query."""
        notices = (getattr(indexer.store, "notice", None) for indexer in self._indexers.values())
        return list(dict.fromkeys(filter(None, notices)))

    def listed_paths(self) -> list[str] | None:
        paths = []
        for prefix, indexer in self._indexers.items():
            if (listing := indexer.last_scan) is None:
                return None
            paths += [prefix + path for path in listing.entries]
        return paths
