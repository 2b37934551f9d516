"""The cache on disk: a private folder of segment files for each corpus."""

import mmap
import os
import sys
import time
import unicodedata
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from typing import NamedTuple

import stringzilla

from greplore.disk import TEMPORARY_SUFFIX, cache_root, write_atomically
from greplore.errors import InputError
from greplore.index.pack import DamagedError, Pack, checksum, encode
from greplore.index.segment import Segment

# Raise this whenever decoding, folding, headings or a segment's layout changes.
_FORMAT = 9
DEFAULT_LIMIT_MB = 20_000
_PREFIX = "corpus-"
_SUFFIX = ".segment"
_ORIGIN = "origin"
_DAY_NS = 86_400 * 10**9
_UNUSED_DAYS = 60
# Up to this size a checksum costs under a millisecond.
_ALWAYS_VERIFY_BYTES = 4 << 20
_SEAL_SLACK_NS = 20_000_000


class CachedCorpus(NamedTuple):
    folder: Path
    origin: str
    size: int
    last_used: float


def cache_limit() -> int:
    value = os.environ.get("GREPLORE_CACHE_LIMIT_MB") or str(DEFAULT_LIMIT_MB)
    if not value.isdecimal():
        raise InputError(f'GREPLORE_CACHE_LIMIT_MB is "{value}". Set it to a whole number.')
    return int(value) * 1_000_000


@cache
def _versions() -> str:
    """Everything that a segment's content depends on, found without importing it."""
    versions = [str(_FORMAT), unicodedata.unidata_version, stringzilla.__version__, sys.byteorder]
    spec = PathFinder.find_spec("opencc")
    with suppress(OSError):
        installed = os.listdir(Path(spec.origin).parent.parent) if spec and spec.origin else []
        versions += sorted(
            n.lower() for n in installed if n.lower().startswith(("opencc-", "chardet-"))
        )
    return " ".join(versions)


class CacheFolder:
    """One corpus's segments. Any failure here only means that a segment is built again."""

    def __init__(self, key: str) -> None:
        self._key = key
        self.path = cache_root() / f"{_PREFIX}{checksum(encode(_versions() + key)):016x}"

    def create(self) -> bool:
        """Whether segments can be kept here."""
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.mkdir(mode=0o700, exist_ok=True)
            if self._is_ours() and not (self.path / _ORIGIN).exists():
                origin = os.fsencode(self._key.partition("\0")[0])
                write_atomically(self.path / _ORIGIN, origin, mode=0o600, durable=False)
                _make_room(self.path)
        except OSError:
            return False
        return self._is_ours()

    def mark_used(self) -> None:
        with suppress(OSError):
            os.utime(self.path)

    def versions(self) -> dict[str, tuple[int, ...]]:
        """Each segment's name, with what would change if anything touched it."""
        found: dict[str, tuple[int, ...]] = {}
        with suppress(OSError), os.scandir(self.path) as children:
            for child in children:
                if child.name.endswith(_SUFFIX):
                    with suppress(OSError):
                        status = child.stat()
                        found[child.name] = (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        return found if found and self._is_ours() else {}

    def save(self, packed: bytearray) -> str | None:
        # Names sort by age, so that all processes prefer the same copy of a file.
        name = f"{time.time_ns():016x}-{os.urandom(4).hex()}{_SUFFIX}"
        is_large = len(packed) > _ALWAYS_VERIFY_BYTES
        try:
            if _folder_size(self.path) + len(packed) > cache_limit():
                return None
            write_atomically(self.path / name, packed, mode=0o600, durable=is_large)
            _seal(self.path / name)
        except OSError:
            return None
        return name

    def open(self, name: str) -> Segment | None:
        try:
            return _open_segment(self.path / name)
        except (DamagedError, ValueError):
            self.remove(name)
        except OSError:
            pass
        return None

    def remove(self, name: str) -> bool:
        try:
            (self.path / name).unlink(missing_ok=True)
        except OSError:  # Windows keeps a file while any process maps it
            return False
        return True

    def tidy(self) -> None:
        """Delete what killed writers left, and keep the whole cache within its limit."""
        with suppress(OSError):
            for leftover in self.path.glob(f".*{TEMPORARY_SUFFIX}"):
                if leftover.stat().st_mtime < time.time() - 600:
                    leftover.unlink()
        _make_room(self.path)

    def _is_ours(self) -> bool:
        """Another user's folder could hold planted text."""
        try:
            return sys.platform == "win32" or self.path.stat().st_uid == os.getuid()
        except OSError:
            return False


def _seal(path: Path) -> None:
    """Set the modification time a day before the change time, where no write would leave it.

    A large segment that is still sealed has not been touched, and needs no checksum.
    """
    # Setting it moves the change time to now, except on Windows, where that is the creation time.
    sealed = (path.stat().st_ctime_ns if sys.platform == "win32" else time.time_ns()) - _DAY_NS
    os.utime(path, ns=(sealed, sealed))


def _open_segment(path: Path) -> Segment:
    with path.open("rb") as file:
        status = os.fstat(file.fileno())
        buffer = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    is_sealed = abs(status.st_ctime_ns - status.st_mtime_ns - _DAY_NS) < _SEAL_SLACK_NS
    is_small = status.st_size <= _ALWAYS_VERIFY_BYTES
    return Segment(Pack(buffer, verify=is_small or not is_sealed), path.name)


def _folder_size(folder: Path) -> int:
    size = 0
    with suppress(OSError), os.scandir(folder) as children:
        for child in children:
            with suppress(OSError):
                size += child.stat().st_size
    return size


def cached_corpora() -> list[CachedCorpus]:
    """Most recently used first."""
    found = []
    with suppress(OSError):
        for folder in cache_root().glob(f"{_PREFIX}{'[0-9a-f]' * 16}"):
            origin = ""
            with suppress(OSError, ValueError):
                origin = os.fsdecode((folder / _ORIGIN).read_bytes())
            with suppress(OSError):
                used = folder.stat().st_mtime
                found.append(CachedCorpus(folder, origin, _folder_size(folder), used))
    return sorted(found, key=lambda corpus: -corpus.last_used)


def remove_folder(folder: Path) -> None:
    import shutil

    shutil.rmtree(folder, ignore_errors=True)


def _make_room(keep: Path) -> None:
    """Drop the caches of corpora that are gone, long unused, or over the limit."""
    total = _folder_size(keep)
    for corpus in cached_corpora():
        if corpus.folder == keep:
            continue
        is_gone = os.path.isabs(corpus.origin) and not os.path.exists(corpus.origin)
        is_old = corpus.last_used < time.time() - _UNUSED_DAYS * 86_400
        if is_gone or is_old or total + corpus.size > cache_limit():
            remove_folder(corpus.folder)
        else:
            total += corpus.size


def erase_from_cache(place: str | os.PathLike[str]) -> None:
    """Delete every segment, of any corpus, that holds any version of this local file."""
    place = os.path.realpath(place)
    for corpus in cached_corpora():
        root = os.path.join(corpus.origin, "")
        if not corpus.origin or not place.startswith(root):
            continue
        path = place.removeprefix(root).replace(os.sep, "/")
        for file in list(corpus.folder.iterdir()):
            if file.suffix not in (_SUFFIX, TEMPORARY_SUFFIX):
                continue
            with suppress(OSError, ValueError, DamagedError):
                if file.suffix == _SUFFIX and path not in _open_segment(file).paths:
                    continue
            file.unlink(missing_ok=True)
