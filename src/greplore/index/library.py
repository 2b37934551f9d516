"""A corpus's roots, and the view of all their files as they are now."""

from collections.abc import Collection, Mapping

from greplore.deadline import Deadline
from greplore.formats import ReadOptions
from greplore.index.catalog import Catalog
from greplore.index.shelf import Progress, Shelf
from greplore.index.view import View
from greplore.sources.store import Store

# The rest of a query's time is for searching what has been read.
_READING_SHARE = 0.75


class Library:
    def __init__(self, stores: Mapping[str, Store], *, cache: bool, options: ReadOptions) -> None:
        """`stores` is keyed by each root's path prefix: empty, or a name and a slash."""
        self.stores = stores
        self._shelves = {
            prefix: Shelf(store, cache=cache, options=options) for prefix, store in stores.items()
        }
        self._view: View | None = None

    def view(
        self, deadline: Deadline, progress: Progress | None, distrust: Collection[str] = ()
    ) -> View:
        """The same object for as long as nothing changes."""
        roots = {}
        deadline = deadline.share(_READING_SHARE)
        for prefix, shelf in self._shelves.items():
            paths = [path.removeprefix(prefix) for path in distrust if path.startswith(prefix)]
            roots[prefix] = shelf.refresh(deadline, progress, paths)
        view = self._view
        if view is None or any(view.catalog.roots[key] is not roots[key] for key in roots):
            catalog = Catalog(roots)
            view = self._view = View(catalog, catalog.current, catalog.skipped)
        return view

    def listed_paths(self) -> list[str] | None:
        """What the latest scans found, read or not. None until every root has been scanned."""
        paths = []
        for prefix, shelf in self._shelves.items():
            if (listing := shelf.last_scan) is None:
                return None
            paths += [prefix + path for path in listing.entries]
        return paths
