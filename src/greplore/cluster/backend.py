"""The back end that reads a corpus from a cluster."""

import threading
import time
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from greplore.backend import Progress, Scope, View
from greplore.cluster.address import Address
from greplore.cluster.catalog import ClusterCatalog, Head
from greplore.cluster.client import REQUEST_SECONDS, ClusterClient
from greplore.cluster.pages import PageCache
from greplore.cluster.records import FileRecord
from greplore.cluster.snapshot import ClusterSnapshot, lost_keys
from greplore.cluster.view import ClusterView
from greplore.deadline import Deadline
from greplore.errors import InputError, NotFoundError
from greplore.sources.store import COMPANION_FOLDER, NOT_A_SOURCE

# Without the head there is no result at all, so even a short time-out waits this long for it.
_LEAST_SECONDS = 3
_NEVER_SYNCED = (
    "The first sync to the cluster has not finished, so files may be missing. "
    "Wait for it, or run `greplore sync` again (each --part of it)."
)


class _Latest(NamedTuple):
    key: tuple[object, ...]
    snapshot: ClusterSnapshot
    view: View
    lost: frozenset[str]


class ClusterBackend:
    """A `Backend`. Its paths start with `prefix`: nothing, or a root's name and a slash."""

    def __init__(self, url: str, prefix: str, options: Mapping[str, Any] | None) -> None:
        self._address, self._prefix = Address.parse(url), prefix
        if COMPANION_FOLDER in self._address.place.split("/"):
            raise InputError(NOT_A_SOURCE)
        self._client = ClusterClient(self._address, options)
        self._catalog, self._cache = ClusterCatalog(self._client), PageCache()
        self._lock = threading.Lock()
        self._head: Head | None = None
        self._latest: _Latest | None = None

    def view(
        self, deadline: Deadline, progress: Progress | None, distrust: Collection[str] = ()
    ) -> View:
        """While nothing changes and no shard is missing, this costs one small request."""
        timeout = min(max(deadline.remaining, _LEAST_SECONDS), REQUEST_SECONDS)
        asked_at, latest = time.monotonic(), self._latest
        head, lost = self._catalog.read_head(timeout)[0], frozenset[str]()
        if not latest or latest.lost or latest.snapshot.has_failed:
            lost = lost_keys(self._client, timeout)
        with self._lock:
            known = self._head
            if known and known.identity != head.identity:
                self._catalog, self._cache = ClusterCatalog(self._client), PageCache()
            elif known and known.version > head.version:  # another thread saw a later one
                head = known
            self._head = head = self._catalog.follow(head)
            is_whole = _synced_at(head) is not None
            key = head.identity, head.version, is_whole, lost
            if not (latest := self._latest) or latest.key != key:
                snapshot = ClusterSnapshot(self._client, head, self._files(), lost)
                view = ClusterView(
                    snapshot, self._cache, [_NEVER_SYNCED] * (not is_whole), Scope(), {}
                )
                latest = self._latest = _Latest(key, snapshot, view, lost)
            latest.snapshot.has_failed = False
            latest.snapshot.confirmed_at = max(latest.snapshot.confirmed_at, asked_at)
            return latest.view

    def notices(self) -> list[str]:
        """When the files were last listed."""
        if not self._head or (synced_at := _synced_at(self._head)) is None:
            return []
        notice = f"The cluster has the files as they were at its last sync, {_written(synced_at)}."
        if began := [each["began"] for each in self._head.syncs.values() if each["is_busy"]]:
            notice += f" A sync that began at {_written(min(began))} has not finished."
        return [notice]

    def listed_paths(self) -> list[str] | None:
        return self._latest.snapshot.paths if self._latest else None

    def _files(self) -> Mapping[str, FileRecord]:
        """By the paths that readers see, which start below the URL's folder."""
        files, place = self._catalog.files, self._address.place
        if place in files:
            files = {place.rpartition("/")[2]: files[place]}
        elif place:
            start = len(place) + 1
            files = {
                p[start:]: f for p, f in files.items() if p.startswith(f"{place}/") and p[start:]
            }
            if not files:
                raise NotFoundError(
                    f'{self._address} has no file or folder "{place}". Check its name.'
                )
        return {self._prefix + p: file for p, file in files.items()} if self._prefix else files


def _synced_at(head: Head) -> float | None:
    """The latest time by which every part had been synced. None if one never was."""
    parts: dict[int, list[float]] = {}
    for part, moment in head.synced.items():
        parts.setdefault(int(part.partition("/")[2]), []).append(moment)
    return max((min(each) for total, each in parts.items() if len(each) == total), default=None)


def _written(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S %Z", time.localtime(moment))
