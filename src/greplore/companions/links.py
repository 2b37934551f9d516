"""In a view of the corpus: each companion's source, and whether that has changed or gone."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable

from greplore.backend import Document, View
from greplore.companions.freshness import SourceHashes
from greplore.companions.names import Siblings, split_companion
from greplore.companions.stamp import read_stamp

ORPHAN = "a companion whose source is gone or skipped"


class Links:
    """Each companion's source. It holds until any file of the corpus changes."""

    def __init__(self, whole: View) -> None:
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

    def is_stale(self, companion: Document, view: View) -> bool:
        stamp, path = read_stamp(companion.fields), self.sources.get(companion.path)
        if stamp is None or path is None or not (source := view.unrestricted().find_document(path)):
            return False
        if path not in self._hashes:
            document = source
            self._hashes[path] = SourceHashes(path, document.body.text(), document.read_bytes)
        return not self._hashes[path].match(stamp)


def links_of(view: View) -> Links:
    whole = view.unrestricted()
    return whole.remembered(Links, lambda: Links(whole))


def without_orphans(view: View) -> View:
    """Leave out the companions of deleted sources, and list them as skipped."""
    return view.skipping(links_of(view).orphans, ORPHAN)


def siblings_by_folder(paths: Iterable[str]) -> dict[str, Siblings]:
    names = defaultdict(list)
    for path in paths:
        folder, _, name = path.rpartition("/")
        names[folder].append(name)
    return {folder: Siblings(found) for folder, found in names.items()}


def _owner(companion: Document, key: str, siblings: Siblings) -> str | None:
    stamp = read_stamp(companion.fields)
    return siblings.owner(key, stamp.source if stamp else None, lambda: companion.body.text())
