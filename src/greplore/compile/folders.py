"""Where one root's companions are kept: on this machine, in a remote store, or nowhere.

Methods take the corpus's paths, which begin with the root's name if it has one.
"""

import os
import posixpath
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from greplore.corpus import Corpus
from greplore.disk import TEMPORARY_SUFFIX, read_regular, write_atomically
from greplore.errors import InputError
from greplore.sources.local import LocalStore
from greplore.sources.remote import RemoteStore
from greplore.sources.store import Store, bytes_of

# No write takes this long, so an older temporary file was left by a kill.
ABANDONED_SECONDS = 60
_NOT_A_FILE = b"(a link, or a file that cannot be read)"
_WEB = {"http", "https"}
_READ_ONLY = {"zip", "tar", "libarchive", *_WEB}
# These have no folders and no links, and show an object only once all of it has arrived.
_OBJECT_STORES = {"s3", "s3a", "gs", "gcs", "abfs", "az", "oss"}


class CompanionFolder:
    """A root that can only be read."""

    is_writable = False
    is_one_file = False  # whether the root is a file, whose companions it does not list

    def __init__(self, prefix: str, store: Store) -> None:
        self.prefix, self.store = prefix, store

    def inner(self, path: str) -> str:
        return path.removeprefix(self.prefix)

    def identity(self, path: str) -> str | None:
        """Names a source across processes, if anything can."""
        return self.store.key and f"{self.store.key}\0{self.inner(path)}"

    def read(self, path: str) -> bytes:
        """As it is now, even if the corpus ignores it. Empty if nothing is there."""
        try:
            return bytes_of(self.store.read(self.inner(path)))
        except FileNotFoundError:
            return b""

    def sources_beside(self, is_wanted: Callable[[str], bool]) -> list[str]:
        """For a root that is one file, the names of some sources in its folder."""
        return []

    def check_writable(self, path: str) -> None:
        raise InputError(f"{path} cannot be written. Compile a copy in a folder.")

    def write(self, path: str, data: bytes) -> None:
        self.check_writable(path)

    def move(self, path: str, new_path: str) -> None:
        self.check_writable(new_path)


class LocalFolder(CompanionFolder):
    """A root on this machine's disk."""

    is_writable = True

    def __init__(self, prefix: str, store: LocalStore) -> None:
        super().__init__(prefix, store)
        self._root = Path(store.root)
        self.is_one_file = os.path.isfile(store.locate(""))

    def identity(self, path: str) -> str:
        return str(self._place(path))

    def read(self, path: str) -> bytes:
        place = self._place(path)
        try:
            return read_regular(str(place)) if os.path.lexists(place) else b""
        except OSError:
            return _NOT_A_FILE

    def sources_beside(self, is_wanted: Callable[[str], bool]) -> list[str]:
        return [
            other.name
            for other in self._root.iterdir()
            if is_wanted(other.name) and other.is_file() and _holds_source(other)
        ]

    def check_writable(self, path: str) -> None:
        place = self._place(path)
        if Path(os.path.realpath(place)) != place:
            raise _through_link(path)
        folder = place.parent if os.path.lexists(place.parent) else place.parent.parent
        if not folder.is_dir() or not os.access(folder, os.W_OK) or place.is_dir():
            raise InputError(f"{path} cannot be written. Check its folder, or compile a copy.")

    def write(self, path: str, data: bytes) -> None:
        self.check_writable(path)
        place = self._place(path)
        place.parent.mkdir(exist_ok=True)
        for leftover in place.parent.glob(f".*{TEMPORARY_SUFFIX}"):
            with suppress(OSError):
                if leftover.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                    leftover.unlink()
        write_atomically(place, data)

    def move(self, path: str, new_path: str) -> None:
        self.check_writable(path)
        os.rename(self._place(path), self._place(new_path))

    def _place(self, path: str) -> Path:
        return self._root / self.inner(path)


class RemoteFolder(CompanionFolder):
    """A root in a remote store, written through the store's own connection."""

    store: RemoteStore

    def __init__(self, prefix: str, store: RemoteStore) -> None:
        super().__init__(prefix, store)
        self.is_writable = _READ_ONLY.isdisjoint(store.protocols)
        self.is_one_file = store.is_one_file
        self._root = posixpath.dirname(store.root) if self.is_one_file else store.root
        self._holds_objects = store.protocols[-1] in _OBJECT_STORES
        self._tried: set[str] = set()

    def read(self, path: str) -> bytes:
        with self.store.connection(f"{path} cannot be read") as filesystem:
            try:
                return bytes(filesystem.cat_file(self._place(path)))
            except (FileNotFoundError, KeyError):  # the latter is an archive's
                return b""
            except (IsADirectoryError, NotADirectoryError):
                return _NOT_A_FILE

    def sources_beside(self, is_wanted: Callable[[str], bool]) -> list[str]:
        with self.store.connection("The source's folder cannot be listed") as filesystem:
            places = [d["name"] for d in filesystem.ls(self._root, True) if d["type"] == "file"]
            names = [name for name in map(posixpath.basename, places) if is_wanted(name)]
            files = {name: filesystem.cat_file(self._place(self.prefix + name)) for name in names}
        return Corpus.from_documents(files)._view().with_roles("source").paths

    def check_writable(self, path: str) -> None:
        """Only a write can tell, so each folder gets an empty hidden file for a moment."""
        folder = posixpath.dirname(self._place(path))
        if folder in self._tried:
            return
        with self.store.connection(f"{path} cannot be written") as filesystem:
            probed = folder
            if not self._holds_objects:
                if not filesystem.exists(folder):
                    probed = posixpath.dirname(folder)
                elif filesystem.info(folder).get("islink"):
                    raise _through_link(path)
            filesystem.pipe_file(probe := _temporary_in(probed), b"")
            with suppress(OSError):  # the right to write may come without the right to delete
                filesystem.rm_file(probe)
        self._tried.add(folder)

    def write(self, path: str, data: bytes) -> None:
        place = self._place(path)
        with self.store.connection(f"{path} cannot be written") as filesystem:
            if self._holds_objects:
                filesystem.pipe_file(place, data)
                return
            filesystem.makedirs(posixpath.dirname(place), exist_ok=True)
            temporary = _temporary_in(posixpath.dirname(place))
            try:
                filesystem.pipe_file(temporary, data)
                filesystem.mv(temporary, place)
            except BaseException:
                with suppress(Exception):
                    filesystem.rm_file(temporary)
                raise

    def move(self, path: str, new_path: str) -> None:
        # The store's own move would read a name such as "notes [draft]" as a glob.
        self.check_writable(new_path)
        if (data := self.read(path)) and not self.read(new_path):  # another run may have been first
            self.write(new_path, data)
            with self.store.connection(f"{path} cannot be removed") as filesystem:
                filesystem.rm_file(self._place(path))

    def _place(self, path: str) -> str:
        return posixpath.join(self._root, self.inner(path))


def folder_of(prefix: str, store: Store) -> CompanionFolder:
    if isinstance(store, LocalStore):
        return LocalFolder(prefix, store)
    if isinstance(store, RemoteStore) and store.protocols[0] not in _WEB:
        return RemoteFolder(prefix, store)
    return CompanionFolder(prefix, store)


def _holds_source(file: Path) -> bool:
    return bool(len(Corpus(file, cache=False)._view().with_roles("source")))


def _temporary_in(folder: str) -> str:
    return posixpath.join(folder, f".{os.urandom(8).hex()}{TEMPORARY_SUFFIX}")


def _through_link(path: str) -> InputError:
    return InputError(f"{path} leads through a link. Put a real folder in its place.")
