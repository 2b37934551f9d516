"""Pages held in memory, such as the rows of a database, served as files and folders."""

import codecs
import hashlib
import time
from collections.abc import Mapping

from greplore.errors import InputError
from greplore.sources.store import Entry, Listing


class MappingStore:
    """Follows the mapping as it changes. Every page is searched: none is hidden or ignored."""

    key = None

    def __init__(self, documents: Mapping[str, str | bytes]) -> None:
        if not isinstance(documents, Mapping):
            raise InputError('Give the documents as a mapping, such as {"guide/intro.md": text}.')
        self._documents = documents
        self._seen: dict[str, str | bytes] = {}
        self._pages: dict[str, str | bytes] = {}
        self._listing = Listing({})
        self.scan()

    def scan(self, *, thorough: bool = False) -> Listing:
        current = dict(self._documents)
        if current == self._seen:
            return self._listing
        pages: dict[str, str | bytes] = {}
        entries = {}
        for name, page in current.items():
            path = _path_of(name)
            if path in pages:
                raise InputError(f'Two documents have the path "{path}". Rename one.')
            if not isinstance(page, str | bytes):
                raise InputError(f'The document "{path}" is {type(page).__name__}. Give its text.')
            pages[path] = page
            if self._pages.get(path) == page:
                entries[path] = self._listing.entries[path]
            else:
                data = _as_file(page)
                entries[path] = Entry(hashlib.sha256(data).hexdigest(), len(data), time.time())
        self._seen, self._pages, self._listing = current, pages, Listing(entries)
        return self._listing

    def read(self, path: str) -> bytes:
        if path not in self._pages:
            raise FileNotFoundError(0, "no longer among the documents", path)
        return _as_file(self._pages[path])

    def locate(self, path: str) -> None:
        return None


def _as_file(page: str | bytes) -> bytes:
    if isinstance(page, bytes):
        return page
    # The mark settles the encoding, whatever the page declares or looks like.
    return codecs.BOM_UTF8 + page.removeprefix("\ufeff").encode("utf-8", "replace")


def _path_of(name: object) -> str:
    """A site's paths often begin with a slash, which is dropped."""
    path = name.removeprefix("./").removeprefix("/") if isinstance(name, str) else ""
    if not is_plain_path(path):
        raise InputError(
            f"{name!r} cannot be a document's path. "
            'Use names joined by "/", such as "guide/intro.md", with no "..".'
        )
    return path


def is_plain_path(path: str) -> bool:
    """Whether a path is relative, and spells the way to its file in the one direct manner."""
    return "\0" not in path and not {"", ".", ".."}.intersection(path.split("/"))
