"""Pages held in memory, such as the rows of a database, served as files and folders."""

import codecs
import copy
import hashlib
import time
from collections.abc import Mapping
from typing import Any

from greplore.errors import InputError
from greplore.sources.store import Entry, FieldedText, Listing
from greplore.structure.front_matter import Fields, fields_of, front_matter

# A page's text, a file's bytes, or a mapping that holds either as "text" beside the page's fields.
GivenPage = str | bytes | Mapping[str, Any]


class MappingStore:
    """Follows the mapping as it changes. Every page is searched: none is hidden or ignored."""

    key = None

    def __init__(self, documents: Mapping[str, GivenPage]) -> None:
        if not isinstance(documents, Mapping):
            raise InputError('Give the documents as a mapping, such as {"guide/intro.md": text}.')
        self._documents = documents
        self._seen: dict[str, GivenPage] = {}
        self._pages: dict[str, tuple[str | bytes, Fields]] = {}
        self._listing = Listing({})
        self.scan()

    def scan(self, *, thorough: bool = False) -> Listing:
        current = dict(self._documents)
        if current == self._seen:
            return self._listing
        pages: dict[str, tuple[str | bytes, Fields]] = {}
        entries = {}
        for name, page in current.items():
            path = _path_of(name)
            if path in pages:
                raise InputError(f'Two documents have the path "{path}". Rename one.')
            if isinstance(page, Mapping):  # a copy, so that a change inside it is noticed
                current[name] = copy.deepcopy(dict(page))
            text, fields = pages[path] = _text_and_fields(path, page)
            if self._pages.get(path) == pages[path]:
                entries[path] = self._listing.entries[path]
            else:
                data = _as_file(text)
                stamp = hashlib.sha256(ascii(fields).encode() + data).hexdigest()
                entries[path] = Entry(stamp, len(data), time.time())
        self._seen, self._pages, self._listing = current, pages, Listing(entries)
        return self._listing

    def read(self, path: str) -> bytes | FieldedText:
        if path not in self._pages:
            raise FileNotFoundError(0, "no longer among the documents", path)
        text, fields = self._pages[path]
        return FieldedText(_as_file(text), fields) if fields else _as_file(text)

    def locate(self, path: str) -> None:
        return None


def _text_and_fields(path: str, page: object) -> tuple[str | bytes, Fields]:
    given = dict(page) if isinstance(page, Mapping) else {"text": page}
    if not isinstance(text := given.pop("text", None), str | bytes):
        raise InputError(
            f'The document "{path}" is {type(page).__name__}. Give its text, '
            'or a mapping such as {"text": text, "author": "Ada"}.'
        )
    nested: Any = given.pop("fields") if isinstance(given.get("fields"), Mapping) else {}
    fields = fields_of(given | dict(nested))
    # The index takes given fields in place of the page's own, so those are added here.
    return text, front_matter(text) | fields if fields and isinstance(text, str) else fields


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
