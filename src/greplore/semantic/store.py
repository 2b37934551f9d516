"""Vectors by model, dimension and text. A text itself is never stored, only its digest."""

import hashlib
import os
import sqlite3
import sys
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar
from weakref import WeakSet

from greplore.disk import cache_limit, cache_root, remove_folder
from greplore.errors import GreploreError

T = TypeVar("T")

# The number is the format's version.
_FILE_NAME = "vectors-1.sqlite"
_SCHEMA = """CREATE TABLE IF NOT EXISTS vectors (
    digest BLOB, model TEXT, dimension INTEGER, vector BLOB, checksum INTEGER,
    UNIQUE (digest, model, dimension))"""
# Which memory each vector was made for, so that `forget` also finds those of earlier wording.
_OWNERS_SCHEMA = """CREATE TABLE IF NOT EXISTS owners (
    owner BLOB, digest BLOB, PRIMARY KEY (owner, digest)) WITHOUT ROWID"""
# A writer holds the lock for one batch, which takes milliseconds.
_LOCK_WAIT_SECONDS = 10
# Under the 999 variables that old SQLite builds allow.
_KEYS_PER_QUERY = 900
_NOT_DAMAGE = ("BUSY", "LOCKED", "READONLY", "FULL", "CANTOPEN", "IOERR", "PERM", "NOMEM")

_open_stores: "WeakSet[VectorStore]" = WeakSet()


def digest_of(text: str) -> bytes:
    return hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=16).digest()


def vectors_folder() -> Path:
    return cache_root() / "vectors"


def vectors_size() -> int:
    try:
        return sum(file.stat().st_size for file in vectors_folder().iterdir())
    except OSError:
        return 0


class VectorStore:
    """One model's vectors. What the disk will not take is kept in memory."""

    def __init__(self, model: str, *, cache: bool) -> None:
        self._model = model.encode("utf-8", "replace").decode()
        self._folder = vectors_folder() if cache else None
        self._held: dict[bytes, bytes] = {}
        self._owned: dict[bytes, set[bytes]] = {}
        _open_stores.add(self)

    def note_owners(self, texts: Mapping[str, Iterable[str]]) -> None:
        """Record whose texts these are, before their vectors are stored."""
        rows = [(digest_of(owner), digest_of(t)) for owner, own in texts.items() for t in own]
        for owner, digest in rows:
            self._owned.setdefault(owner, set()).add(digest)

        def write(database: sqlite3.Connection) -> None:
            database.executemany("INSERT OR IGNORE INTO owners VALUES (?, ?)", rows)

        if rows:
            self._try(write)

    def get(self, digests: Sequence[bytes], dimension: int) -> dict[bytes, bytes]:
        size = 4 * dimension
        found = {d: row for d in digests if len(row := self._held.get(d, b"")) == size}

        def read(database: sqlite3.Connection) -> None:
            for start in range(0, len(digests), _KEYS_PER_QUERY):
                some = digests[start : start + _KEYS_PER_QUERY]
                rows = database.execute(
                    "SELECT digest, vector, checksum FROM vectors WHERE model = ? AND "
                    f"dimension = ? AND digest IN ({','.join('?' * len(some))})",
                    (self._model, dimension, *some),
                )
                for digest, row, checksum in rows:
                    is_whole = isinstance(row, bytes) and len(row) == size
                    if is_whole and checksum == self._checksum(digest, row):
                        found[digest] = row

        self._try(read)
        return found

    def put(self, rows: Mapping[bytes, bytes]) -> None:
        def write(database: sqlite3.Connection) -> None:
            database.executemany(
                "INSERT OR REPLACE INTO vectors VALUES (?, ?, ?, ?, ?)",
                [
                    (digest, self._model, len(row) // 4, row, self._checksum(digest, row))
                    for digest, row in rows.items()
                ],
            )
            _keep_within_limit(database)

        if not self._try(write):
            self._held.update(rows)

    def _checksum(self, digest: bytes, row: bytes) -> int:
        return zlib.crc32(row, zlib.crc32(digest + self._model.encode()))

    def _try(self, work: Callable[[sqlite3.Connection], None]) -> bool:
        if self._folder is None:
            return False
        try:
            _transact(self._folder, work)
        except OSError:
            return False
        except (sqlite3.Error, ValueError) as error:
            if _is_damage(error):
                remove_folder(self._folder)
            return False
        return True


def erase_vectors(texts: Iterable[str], owner: str | None = None) -> None:
    """Remove the vectors of these texts, and of all that `owner` ever had, for every model.

    The place where they stood is overwritten.
    """
    digests, key = list(map(digest_of, texts)), digest_of(owner or "")
    for store in list(_open_stores):
        for digest in (*digests, *store._owned.pop(key, ())):
            store._held.pop(digest, None)

    def erase(database: sqlite3.Connection) -> None:
        owned = database.execute("SELECT digest FROM owners WHERE owner = ?", (key,)).fetchall()
        database.executemany("DELETE FROM vectors WHERE digest = ?", [*owned, *zip(digests)])
        database.execute("DELETE FROM owners WHERE owner = ?", (key,))

    folder = vectors_folder()
    if not (folder / _FILE_NAME).exists():
        return
    try:
        _transact(folder, erase)
    except (OSError, sqlite3.Error, ValueError):
        remove_folder(folder)
        if (folder / _FILE_NAME).exists():
            raise GreploreError(f"Cannot erase vectors from {folder}. Delete it.") from None


def _transact(folder: Path, work: Callable[[sqlite3.Connection], T]) -> T:
    """Connecting each time lets threads share a store, and anyone delete the file."""
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    if sys.platform != "win32" and folder.stat().st_uid != os.getuid():
        raise PermissionError(f"{folder} belongs to another user")
    path = folder / _FILE_NAME
    # Closing any descriptor of a file drops the whole process's locks on it, so only a new one.
    with suppress(FileExistsError):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    with closing(sqlite3.connect(path, timeout=_LOCK_WAIT_SECONDS)) as database, database:
        database.execute("PRAGMA secure_delete = ON")
        database.execute("PRAGMA synchronous = OFF")  # each row has a checksum
        database.execute(_SCHEMA)
        database.execute(_OWNERS_SCHEMA)
        return work(database)


def _keep_within_limit(database: sqlite3.Connection) -> None:
    pages, free, page_size = (
        database.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    if (pages - free) * page_size > cache_limit():
        database.execute(
            "DELETE FROM vectors WHERE rowid IN (SELECT rowid FROM vectors ORDER BY rowid "
            "LIMIT (SELECT count(*) / 4 + 1 FROM vectors))"
        )


def _is_damage(error: Exception) -> bool:
    name = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_")
    return not name.startswith(_NOT_DAMAGE)
