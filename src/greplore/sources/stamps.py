"""Stamps: what would change about a file if anything wrote to it.

Taking them is most of a command's time in a large folder, so the usual file has a compiled path.
"""

import os
import threading
from array import array
from collections.abc import Sequence

import cython

from greplore.arrays import zeros
from greplore.disk import usable_cores
from greplore.sources.store import Entry

_FILES_PER_THREAD = 5000
_MAX_THREADS = 8

if not cython.compiled:

    def plain_file_status(place: Sequence[int], numbers: memoryview) -> bool:
        """`lstat`, which the .pxd file gives. Uncompiled, every file takes the slow way."""
        return False


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_size:x}:{status.st_mtime_ns:x}:{status.st_ctime_ns:x}:{status.st_ino:x}"


def add_settled_files(
    root: str, paths: list[str], settled_ns: int, entries: dict[str, Entry]
) -> list[str]:
    """Add the regular files that have one name and have not changed since `settled_ns`.

    Gives the other paths, which need a closer look.
    """
    numbers = _statuses(root, paths)
    others = []
    for file in range(len(paths)):
        size, modified = numbers[4 * file], numbers[4 * file + 1]
        changed, inode = numbers[4 * file + 2], numbers[4 * file + 3]
        if size < 0 or inode < 0 or changed >= settled_ns:
            others.append(paths[file])
        else:
            stamp = f"{size:x}:{modified:x}:{changed:x}:{inode:x}"
            seconds = modified // 1_000_000_000 + modified % 1_000_000_000 * 1e-9
            entries[paths[file]] = tuple.__new__(Entry, (stamp, size, seconds))
    return others


def _statuses(root: str, paths: list[str]) -> "array[int]":
    """Four numbers for each file, taken on all cores."""
    numbers = zeros(4 * len(paths), "q")
    share = max(len(paths) // min(usable_cores(), _MAX_THREADS) + 1, _FILES_PER_THREAD)
    threads = []
    for first in reversed(range(0, len(paths), share)):
        some = paths[first : first + share]
        places = memoryview(os.fsencode(root + f"\0{root}".join(some) + "\0"))
        part = memoryview(numbers)[4 * first : 4 * (first + share)]
        if first:
            threads.append(thread := threading.Thread(target=_fill, args=(places, part)))
            thread.start()
        else:
            _fill(places, part)
    for thread in threads:
        thread.join()
    return numbers


def _fill(places: Sequence[int], numbers: memoryview) -> None:
    """`places` has a NUL after each file's path. A file that is not plain gets the size -1."""
    at = 0
    with cython.nogil:
        for file in range(len(numbers) // 4):
            if not plain_file_status(places[at:], numbers[4 * file : 4 * file + 4]):
                numbers[4 * file] = -1
            while places[at]:
                at += 1
            at += 1
