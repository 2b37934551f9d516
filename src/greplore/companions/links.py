"""In a view of the corpus: each companion's source, and whether that has changed or gone."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable
from weakref import WeakKeyDictionary

from greplore.backend import Document, View
from greplore.companions.freshness import SourceHashes
from greplore.companions.names import Siblings, split_companion
from greplore.companions.stamp import read_stamp
from greplore.index.catalog import Catalog
from greplore.sources.store import Skip

ORPHAN = "a companion whose source is gone or skipped"


class Links:
    """Each companion's source. It holds until any file of the corpus changes."""

    def __init__(self, catalog: Catalog) -> None:
        whole = View(catalog, catalog.current, ())
        siblings = siblings_by_folder(whole.with_roles("source").paths)
        self.sources: dict[str, str] = {}
        self.orphans: list[str] = []
        self._hashes: dict[str, SourceHashes] = {}
        for document in whole.with_roles("companion").documents():
            if (parts := split_companion(document.path)) is None:
                continue
            folder, key, _ = parts
            if name := _owner(document, key, siblings.get(folder, Siblings(()))):
                self.sources[document.path] = posixpath.join(folder, name)
            else:
                self.orphans.append(document.path)

    def is_stale(self, companion: Document, catalog: Catalog) -> bool:
        stamp, path = read_stamp(companion.fields), self.sources.get(companion.path)
        if stamp is None or path is None or (number := catalog.number_of(path)) is None:
            return False
        if path not in self._hashes:
            document = catalog.document(number)
            self._hashes[path] = SourceHashes(path, document.body.text(), document.read_bytes)
        return not self._hashes[path].match(stamp)


_LINKS: WeakKeyDictionary[Catalog, Links] = WeakKeyDictionary()


def links_of(view: View) -> Links:
    links = _LINKS.get(view.catalog)
    if links is None:
        links = _LINKS[view.catalog] = Links(view.catalog)
    return links


def without_orphans(view: View) -> View:
    """Leave out the companions of deleted sources, and list them as skipped."""

    def narrow() -> View:
        skips = [*view.skipped, *(Skip(path, ORPHAN) for path in orphans)]
        return View(view.catalog, view.without(orphans).mask, sorted(skips, key=lambda s: s.path))

    orphans = [path for path in links_of(view).orphans if path in view]
    return view.remembered(ORPHAN, narrow) if orphans else view


def siblings_by_folder(paths: Iterable[str]) -> dict[str, Siblings]:
    names = defaultdict(list)
    for path in paths:
        folder, _, name = path.rpartition("/")
        names[folder].append(name)
    return {folder: Siblings(found) for folder, found in names.items()}


def _owner(companion: Document, key: str, siblings: Siblings) -> str | None:
    stamp = read_stamp(companion.fields)
    return siblings.owner(key, stamp.source if stamp else None, lambda: companion.body.text())
