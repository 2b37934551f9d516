"""The cache on disk: a private folder of segment files for each corpus."""

import mmap
import os
import sys
import time
import unicodedata
import weakref
from contextlib import ExitStack, suppress
from functools import cache
from importlib.machinery import PathFinder
from typing import TYPE_CHECKING, NamedTuple

import stringzilla

from greplore.disk import (
    TEMPORARY_SUFFIX,
    cache_limit,
    cache_place,
    cache_root,
    remove_folder,
    write_atomically,
)
from greplore.index.checksums import DamagedError
from greplore.index.segment import Packed, Segment, encode

if TYPE_CHECKING:
    from pathlib import Path

# Raise this whenever decoding, folding, headings or a segment's layout changes.
_FORMAT = 42
_PREFIX = "corpus-"
_SUFFIX = ".segment"
_ORIGIN = "origin"
_UNUSED_DAYS = 60
# Up to this size, checking a whole segment takes no time to speak of.
_CHECK_AT_ONCE_BYTES = 1 << 20


class CachedCorpus(NamedTuple):
    """One corpus's folder in the cache. `origin` is the path or address that it was read from."""

    folder: "Path"
    origin: str
    size: int
    last_used: float


@cache
def _versions() -> str:
    """Everything that a segment's content depends on, found without importing it."""
    versions = [str(_FORMAT), unicodedata.unidata_version, stringzilla.__version__, sys.byteorder]
    versions += [*time.tzname, str(time.timezone)]  # a date with no zone is local
    spec = PathFinder.find_spec("opencc")
    with suppress(OSError):
        package = os.path.dirname(spec.origin or "") if spec else ""
        installed = os.listdir(os.path.dirname(package)) if package else []
        versions += sorted(
            n.lower() for n in installed if n.lower().startswith(("opencc-", "chardet-"))
        )
    return " ".join(versions)


class CacheFolder:
    """One corpus's segments. Any failure here only means that a segment is built again."""

    def __init__(self, key: str) -> None:
        self._key = key
        name = f"{_PREFIX}{stringzilla.hash(encode(_versions() + key)):016x}"
        self._place = os.path.join(cache_place(), name)

    @property
    def path(self) -> "Path":
        """Reading does without it, and so without importing pathlib."""
        from pathlib import Path

        return Path(self._place)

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
            os.utime(self._place)

    def versions(self) -> dict[str, tuple[int, ...]]:
        """Each segment's name, with what would change if anything touched it."""
        found: dict[str, tuple[int, ...]] = {}
        with suppress(OSError), os.scandir(self._place) as children:
            for child in children:
                if child.name.endswith(_SUFFIX):
                    with suppress(OSError):
                        status = child.stat()
                        found[child.name] = (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        return found if found and self._is_ours() else {}

    def save(self, packed: Packed) -> Segment | None:
        """Gives the segment as mapped from its new file."""
        # Names sort by age, so that all processes prefer the same copy of a file.
        name = f"{time.time_ns():016x}-{os.urandom(4).hex()}{_SUFFIX}"
        try:
            if _folder_size(self.path) + packed.size > cache_limit():
                return None
            write_atomically(self.path / name, packed.pieces(), mode=0o600, durable=False)
        except OSError:
            return None
        return self.open(name)

    def open(self, name: str) -> Segment | None:
        try:
            return _open_segment(os.path.join(self._place, name))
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
            return sys.platform == "win32" or os.stat(self._place).st_uid == os.getuid()
        except OSError:
            return False


def _open_segment(path: str) -> Segment:
    segment = Segment(_map(path), os.path.basename(path))
    if segment.size <= _CHECK_AT_ONCE_BYTES:
        segment.buffer.check_all()
    return segment


def _map(path: str) -> memoryview:
    """A process may have only 256 files open, so a map must not hold its file's descriptor."""
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        if sys.platform == "win32" or not size:  # Windows has handles, and no such limit
            return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        if sys.version_info >= (3, 13):
            return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ, trackfd=False))
        import ctypes

        libc, address, length = ctypes.CDLL(None, use_errno=True), ctypes.c_void_p, ctypes.c_size_t
        libc.mmap.restype = ctypes.c_ssize_t
        modes = mmap.PROT_READ, mmap.MAP_SHARED, file.fileno()
        start = libc.mmap(address(), length(size), *modes, ctypes.c_int64(0))
    if start == -1:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    mapped = (ctypes.c_ubyte * size).from_address(start)
    weakref.finalize(mapped, libc.munmap, address(start), length(size)).atexit = False
    return memoryview(mapped).cast("B").toreadonly()


def _folder_size(folder: "Path") -> int:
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


def _make_room(keep: "Path") -> None:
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


def erase_cached_corpora(folder: "Path") -> None:
    """Delete the cache of every corpus that lies in a folder."""
    from pathlib import Path

    for corpus in cached_corpora():
        if Path(corpus.origin).is_relative_to(folder):
            remove_folder(corpus.folder)


def erase_cached_file(place: str | os.PathLike[str]) -> None:
    """Take every version of a local file out of the segments of every corpus."""
    from filelock import FileLock

    place = os.path.realpath(place)
    for corpus in cached_corpora():
        root = os.path.join(corpus.origin, "")
        if not corpus.origin or not place.startswith(root):
            continue
        path = place.removeprefix(root).replace(os.sep, "/")
        # Without the lock, one eraser's copy could bring back what another had just erased.
        with ExitStack() as stack:
            is_locked = False
            with suppress(OSError, NotImplementedError):
                stack.enter_context(FileLock(corpus.folder / "erasing.lock", mode=0o600))
                is_locked = True
            for file in list(corpus.folder.iterdir()):
                if file.suffix == TEMPORARY_SUFFIX or (
                    file.suffix == _SUFFIX and not _is_rid_of(file, path, may_rewrite=is_locked)
                ):
                    file.unlink(missing_ok=True)


def _is_rid_of(file: "Path", path: str, *, may_rewrite: bool) -> bool:
    """Rewrites a segment that holds a path. False if it must be deleted instead."""
    from greplore.index.erasing import without_file

    with suppress(OSError, ValueError, DamagedError):
        segment = _open_segment(str(file))
        if path not in segment.paths:
            return True
        if may_rewrite and (packed := without_file(segment, path)):
            data = packed.to_bytes()
            del segment, packed  # Windows cannot replace a file that is mapped
            write_atomically(file, [memoryview(data)], mode=0o600, durable=False)
            return True
    return False
