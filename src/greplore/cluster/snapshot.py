"""A corpus at one version of its catalog, and the requests that read it."""

import time
from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

from greplore.backend import StaleViewError
from greplore.cluster.catalog import NOTICE_SECONDS, ClusterCatalog, Head
from greplore.cluster.client import (
    REQUEST_SECONDS,
    ClusterClient,
    ClusterError,
    Json,
    OutageError,
    as_lines,
    reason_of,
    with_patience,
)
from greplore.cluster.memo import Memo
from greplore.cluster.records import ExtentRecord, FileRecord
from greplore.cluster.schema import ROUTING_KEYS, Indexes, routing_of
from greplore.sources.store import Skip

T = TypeVar("T")

# A reader waits this long for a cluster that says it is busy.
_BUSY_SECONDS = 3
_SEARCHES_PER_REQUEST = 256
# About 40 MB.
_MEMO_ITEMS = 1_000_000

# An index, and the body of a search in it.
Search = tuple[str, Json]


class ShardError(StaleViewError):
    """A shard did not answer. A new view leaves its files out, and says so."""


class ClusterSnapshot:
    """Threads may share one.

    `files` is keyed by the paths that readers see. `lost` holds the routing keys of the shards
    that are missing, whose files are left out.
    """

    def __init__(
        self,
        client: ClusterClient,
        head: Head,
        files: Mapping[str, FileRecord],
        lost: frozenset[str],
    ) -> None:
        self.indexes = Indexes.of(client.address.name)
        self._client, self._head = client, head
        self._routing = {"routing": ",".join(_ALL_KEYS - lost)} if lost else {}
        self.confirmed_at = -NOTICE_SECONDS  # when the head last said that nothing was deleted
        self.has_failed = False
        # Answers that hold for this version, for later queries.
        self.memo: Memo[Hashable, Any] = Memo(_MEMO_ITEMS)
        self.files: dict[str, FileRecord] = {}
        self.skipped: list[Skip] = []
        self.out_of_reach: list[str] = []
        self.extents: dict[int, tuple[str, FileRecord, ExtentRecord]] = {}
        for path in sorted(files):
            file = files[path]
            if file.reason:
                self.skipped.append(Skip(path, file.reason))
            if lost and any(routing_of(each.id) in lost for each in file.extents):
                self.out_of_reach.append(path)
            elif file.body:
                self.files[path] = file
                for extent in file.body.extents:
                    self.extents[extent.id] = path, file, extent
        self.paths = list(self.files)

    def search(self, searches: Sequence[Search], timeout: float = REQUEST_SECONDS) -> list[Json]:
        """All in one request. Each reply is from every shard, or this raises."""
        replies: list[Json] = []
        for first in range(0, len(searches), _SEARCHES_PER_REQUEST):
            some = searches[first : first + _SEARCHES_PER_REQUEST]
            lines = (e for index, body in some for e in ({"index": index, **self._routing}, body))
            attempt = partial(self._search, as_lines(lines), timeout)
            replies += _when_not_busy(attempt, min(timeout, _BUSY_SECONDS))
        self._confirm()
        return replies

    def pages(self, keys: Sequence[tuple[int, str]]) -> list[Json]:
        """Each by its extent and its id."""
        body = {"docs": [{"_id": name, "routing": routing_of(extent)} for extent, name in keys]}
        shown = "docs.found,docs.error,docs._source.page"
        path = f"/{self.indexes.text}/_mget"
        request = partial(self._client.request, "POST", path, body, filter_path=shown)
        found = _when_not_busy(request, _BUSY_SECONDS)["docs"]
        for each in found:
            if "error" in each:
                raise self._failure(each["error"])
            if not each["found"]:
                self._confirm()
                raise ClusterError(
                    f"{self._client.address} lacks text that its catalog lists. "
                    f'Delete the index "{self.indexes.catalog}", and sync again.'
                )
        return [each["_source"]["page"] for each in found]

    def _search(self, lines: bytes, timeout: float) -> list[Json]:
        reply = self._client.request("POST", "/_msearch", lines, timeout=timeout)
        replies: list[Json] = reply["responses"]
        for each in replies:
            if "error" in each:
                refusal = self._client.refusal(each["status"], each["error"])
                is_lost = each["status"] >= 500 or (each["status"] == 404 and not refusal.kind)
                raise self._failure(each["error"]) if is_lost else refusal
            shards = each["_shards"]
            if shards["successful"] < shards["total"] or each["timed_out"]:
                raise self._failure(shards.get("failures", [{}])[0].get("reason"))
        return replies

    def _failure(self, error: Json | None) -> Exception:
        kind = error.get("type", "") if error else ""
        if kind == "index_not_found_exception":
            return self._client.refusal(404, error)
        if "rejected" in kind or "circuit_breaking" in kind:
            return self._client.refusal(429, error)
        self.has_failed = True
        cause = reason_of(error) or "it is missing, or ran out of time"
        return ShardError(
            f"A shard of {self._client.address} did not answer ({cause}). "
            "Check the cluster's health, and try again."
        )

    def _confirm(self) -> None:
        """Check that what was just read could not have lacked an extent of this version."""
        if (now := time.monotonic()) - self.confirmed_at < NOTICE_SECONDS:
            return
        head = ClusterCatalog(self._client).read_head()[0]
        if head.identity != self._head.identity or head.purged > self._head.version:
            raise StaleViewError("A sync replaced files while they were being read. Try again.")
        self.confirmed_at = now


_ALL_KEYS = frozenset(map(routing_of, range(ROUTING_KEYS)))


def lost_keys(client: ClusterClient, timeout: float) -> frozenset[str]:
    """The routing keys whose shard has no copy that answers. Raises if that is all of them."""
    lost: set[str] = set()
    for index in Indexes.of(client.address.name)[:2]:
        nothing: Json = {"query": {"match_none": {}}}
        shards = client.request("POST", f"/{index}/_count", nothing, timeout=timeout)["_shards"]
        if shards["successful"] < shards["total"]:
            probes = {"docs": [{"_id": "none", "routing": key} for key in _ALL_KEYS]}
            found = client.request("POST", f"/{index}/_mget", probes, timeout=timeout)["docs"]
            lost.update(key for key, each in zip(_ALL_KEYS, found, strict=True) if "error" in each)
    if lost == _ALL_KEYS:
        raise OutageError(f"No shard of {client.address} answers. Check the cluster's health.")
    return frozenset(lost)


def _when_not_busy(attempt: "partial[T]", seconds: float) -> T:
    return with_patience(seconds, attempt, only_busy=True)
