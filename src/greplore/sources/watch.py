"""Linux's change events, drained before each query so that it need not `stat` every file.

The kernel queues an event before the write that caused it returns, so a drain never misses a
finished write. Libraries that deliver events through a thread cannot promise that.
"""

import ctypes
import os
import select
import struct
import sys
import weakref

_MODIFY, _ATTRIB, _CLOSE_WRITE, _MOVED, _CREATE, _DELETE = 0x2, 0x4, 0x8, 0xC0, 0x100, 0x200
_SELF_GONE, _ONLY_FOLDER, _IS_FOLDER = 0xC00, 0x1000000, 0x40000000
_WANTED = _MODIFY | _ATTRIB | _CLOSE_WRITE | _MOVED | _CREATE | _DELETE | _SELF_GONE
_MOUNT_TABLE = "/proc/self/mounts"
_EVENT = struct.Struct("iIII")
# Elsewhere (NFS, SMB, FUSE, a virtual machine's shared folder) others can write unseen.
_DEPENDABLE = {"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "tmpfs", "overlay"}


class Watcher:
    """Raises OSError wherever events cannot be had or trusted."""

    def __init__(self, root: str) -> None:
        if sys.platform != "linux":
            raise OSError("change events need Linux")
        self._root = root
        table = os.open(_MOUNT_TABLE, os.O_RDONLY)
        weakref.finalize(self, os.close, table)
        self._mount_changes = select.poll()
        self._mount_changes.register(table, select.POLLPRI)
        if any(kind not in _DEPENDABLE for _, kind in _mounts_over(root)):
            raise OSError("this file system does not report every change")
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._fd = _checked(self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))
        self._pid = os.getpid()
        self._folders: dict[int, str] = {}
        weakref.finalize(self, os.close, self._fd)

    def watch(self, folder: str) -> None:
        """Call this before listing the folder, so that no change falls between the two."""
        place = os.fsencode(os.path.join(self._root, folder))
        handle = self._libc.inotify_add_watch(self._fd, place, _WANTED | _ONLY_FOLDER)
        self._folders[_checked(handle)] = folder

    def drain(self) -> set[str] | None:
        """The files that changed, or None if only a walk can tell."""
        # A forked child shares the queue, and must not take its parent's events.
        if os.getpid() != self._pid or self._mount_changes.poll(0):
            return None
        changed: set[str] = set()
        while True:
            try:
                events = os.read(self._fd, 1 << 16)
            except BlockingIOError:
                return changed
            at = 0
            while at < len(events):
                handle, mask, _, length = _EVENT.unpack_from(events, at)
                at += _EVENT.size + length
                name = events[at - length : at].rstrip(b"\0")
                # An overflow of the queue has no name either.
                if mask & _IS_FOLDER or not name or handle not in self._folders:
                    return None
                changed.add(self._folders[handle] + os.fsdecode(name))


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _mounts_over(root: str) -> list[tuple[str, str]]:
    """The mount that holds the root and those below it, each with its kind."""
    root = root.rstrip("/") + "/"
    holder, below = ("", ""), []
    with open(_MOUNT_TABLE, "rb") as table:
        for line in table:
            fields = os.fsdecode(line).split(" ")
            point = fields[1].replace("\\040", " ").rstrip("/") + "/"
            if root.startswith(point) and len(point) >= len(holder[0]):
                holder = (point, fields[2])
            elif point.startswith(root):
                below.append((point, fields[2]))
    return [holder, *below]
