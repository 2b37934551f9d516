"""Files on this machine: safe reads, atomic writes, the cache's folder, and its cores."""

import errno
import os
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from greplore.errors import InputError

if TYPE_CHECKING:
    from pathlib import Path

DEFAULT_LIMIT_MB = 20_000
TEMPORARY_SUFFIX = ".partial"
# A skip for this reason makes a result incomplete, since the file should have been read.
CANNOT_READ = "cannot be read"
# Some hundred long books. A few kilobytes of archive can unpack to more than any memory.
MAX_UNPACKED_BYTES = 256 << 20
TOO_LARGE = f"too large: unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 20} MB"
# For reading, without following a link or waiting on a pipe.
OPEN_FLAGS = os.O_RDONLY | sum(
    getattr(os, name, 0) for name in ("O_NONBLOCK", "O_NOFOLLOW", "O_BINARY")
)


def file_stamp(path: str | None) -> str:
    """A string that changes when the file does."""
    try:
        status = os.stat(path or "")
    except (OSError, ValueError):
        return "absent"
    return f"{status.st_size}.{status.st_mtime_ns}"


def cannot_read(error: OSError) -> str:
    return f"{CANNOT_READ}: {error.strerror or error}"


def open_regular(place: str) -> int:
    """Open a file without following a link, or waiting on a pipe, that took its place."""
    descriptor = os.open(place, OPEN_FLAGS)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(0, "not a regular file")
    return descriptor


def read_regular(place: str, limit: int = -1) -> bytes:
    with open(open_regular(place), "rb") as file:
        return file.read(limit)


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def cache_place() -> str:
    """The cache's folder, as text: importing pathlib would add a twentieth to a search."""
    if folder := os.environ.get("GREPLORE_CACHE_DIR"):
        return os.path.abspath(os.path.expanduser(folder))
    if sys.platform == "linux":  # spares the command's start an import
        base = os.environ.get("XDG_CACHE_HOME", "")
        return os.path.join(
            base if os.path.isabs(base) else os.path.expanduser("~/.cache"), "greplore"
        )
    from platformdirs import user_cache_dir

    return user_cache_dir("greplore", appauthor=False)


def cache_root() -> "Path":
    from pathlib import Path

    return Path(cache_place())


def cache_limit() -> int:
    value = os.environ.get("GREPLORE_CACHE_LIMIT_MB") or str(DEFAULT_LIMIT_MB)
    if not value.isdecimal():
        raise InputError(f'GREPLORE_CACHE_LIMIT_MB is "{value}". Set it to a whole number.')
    return int(value) * 1_000_000


def remove_folder(folder: str | os.PathLike[str]) -> None:
    import shutil

    shutil.rmtree(folder, ignore_errors=True)


def sync_folder(folder: str | os.PathLike[str]) -> None:
    """Make a new or removed name survive a power cut. Syncing the file alone does not."""
    if sys.platform == "win32":  # it cannot open a folder, and journals names itself
        return
    with suppress(PermissionError):  # a folder may be writable and not readable
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some file systems cannot
                raise
        finally:
            os.close(descriptor)


def write_atomically(
    path: str | os.PathLike[str],
    data: bytes | Iterable[bytes | memoryview],
    *,
    mode: int = 0o666,
    durable: bool = True,
) -> None:
    """Write so that a reader, or a kill, sees all of the new content or none of it.

    A file that exists keeps its permissions. `durable` also guards against a power cut.
    """
    path = os.path.realpath(path)
    # Hidden, so that no search lists it.
    temporary = os.path.join(os.path.dirname(path), f".{os.urandom(8).hex()}{TEMPORARY_SUFFIX}")
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            os.chmod(temporary, os.stat(path).st_mode & 0o7777)
        os.replace(temporary, path)
        if durable:
            sync_folder(os.path.dirname(path))
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise
