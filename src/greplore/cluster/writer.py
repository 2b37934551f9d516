"""One sync's turn at the catalog: reserve numbers for extents, commit files, and clean up."""

import secrets
import time
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, Self, TypeVar

from pyroaring import BitMap

from greplore.cluster.catalog import NOTICE_SECONDS, ClusterCatalog, Head
from greplore.cluster.client import ClusterClient, ClusterError, Json, with_patience
from greplore.cluster.records import Change, pack_changes
from greplore.cluster.schema import (
    Indexes,
    create_index,
    missing_indexes,
    of_extents,
    set_replicas,
    shard_count,
)
from greplore.errors import InputError

T = TypeVar("T")

DEFAULT_SHARDS, DEFAULT_REPLICAS = 3, 1
_RESERVED_EXTENTS = 1024
_CHANGES_PER_ENTRY = 20_000
# A log with this many entries more than it needs is written anew.
_SPARE_ENTRIES = 64
_DELETE_SECONDS = 3600


class SyncPart(NamedTuple):
    """One of several shares of a corpus's files, counted from 1."""

    number: int = 1
    total: int = 1

    @classmethod
    def parse(cls, text: str) -> Self:
        number, _, total = text.partition("/")
        is_short = len(text) < 10
        if not (
            is_short and number.isdecimal() and total.isdecimal() and 0 < int(number) <= int(total)
        ):
            raise InputError(f'Cannot use the part "{text}". For the second of eight, write 2/8.')
        return cls(int(number), int(total))

    def __str__(self) -> str:
        return f"{self.number}/{self.total}"

    def has(self, path: str) -> bool:
        return zlib.crc32(path.encode("utf-8", "surrogatepass")) % self.total == self.number - 1

    def overlaps(self, other: "SyncPart") -> bool:
        return self.total != other.total or self.number == other.number


class TakenOverError(ClusterError):
    """A later sync of the same files has begun."""


class CatalogWriter:
    """Takes over from any earlier sync of the same part, which then can commit nothing more.

    So a sync that was killed holds up no other, and two at once do no harm.
    """

    def __init__(self, client: ClusterClient, part: SyncPart, patience: float) -> None:
        self._client, self._part, self._patience = client, part, patience
        self._indexes = Indexes.of(client.address.name)
        self.catalog = ClusterCatalog(client)
        self._name = secrets.token_hex(6)
        self._number: str | None = None
        self._entries = self._commits = 0
        self._free = range(0)

    def prepare(self, shards: int | None, replicas: int | None) -> None:
        """Make whatever of the corpus's indexes is not there."""
        client = self._client
        found = self._head_if_any()
        if missing := missing_indexes(client):
            if found:  # an index was deleted, so nothing that the catalog lists can be trusted
                client.request("DELETE", f"/{self._indexes.catalog}")
                found, missing = None, [*missing, self._indexes.catalog]
            copies = DEFAULT_REPLICAS if replicas is None else replicas
            for name in missing:
                create_index(client, name, shards or DEFAULT_SHARDS, copies)
            missing_indexes(client)  # another program may have taken a name meanwhile
        if shards and shards != (count := shard_count(client)):
            raise InputError(
                f"{client.address} has {count} shards, which cannot be changed. "
                "Leave --shards out, or sync to a new name."
            )
        if replicas is not None:
            set_replicas(client, replicas)
        if not found:
            first = with_patience(self._patience, self._first_unused_extent)
            head = Head(secrets.token_hex(8), next_extent=first, outdated=int(first > 0))
            with_patience(
                self._patience, lambda: self.catalog.write_head(head, {"op_type": "create"})
            )

    def begin(self) -> None:
        def register(head: Head) -> str:
            for number, other in list(head.syncs.items()):
                if self._part.overlaps(SyncPart.parse(other["part"])):
                    del head.syncs[number]
                    head.outdated += 1
            number, head.next_sync = str(head.next_sync), head.next_sync + 1
            head.syncs[number] = {"part": str(self._part), "name": self._name, "reserved": []}
            head.syncs[number] |= {"began": time.time(), "is_busy": True}
            return number

        self._number, self._free = self._change(register), range(0)

    def catch_up(self) -> Head:
        """Bring the catalog up to date. Raises if another sync has taken over."""
        read = self.catalog.read_head
        head = with_patience(self._patience, lambda: self.catalog.follow(read()[0]))
        self._own(head)
        return head

    def new_extent(self) -> int:
        def reserve(head: Head) -> range:
            free = range(head.next_extent, head.next_extent + _RESERVED_EXTENTS)
            self._own(head)["reserved"].append([free.start, free.stop])
            head.next_extent = free.stop
            return free

        self._free = self._free or self._change(reserve)
        number, self._free = self._free[0], self._free[1:]
        return number

    def commit(self, changes: Sequence[Change], *, outdates: bool) -> None:
        """Show readers these changes, all at once. `outdates` says that extents lose their file."""
        entries = self._write_entries(changes)
        self._commits += 1

        def append(head: Head) -> None:
            own = self._own(head)
            if own.get("commits") != self._commits:  # or it was done, and the reply was lost
                own |= {"commits": self._commits, "reserved": [[self._free.start, self._free.stop]]}
                own |= {} if own["is_busy"] else {"is_busy": True, "began": time.time()}
                head.log += entries
                head.version += 1
                head.outdated += outdates

        self._change(append)

    def mark_synced(self, listed_at: float) -> None:
        """End a pass, which has sent the files as they were at that time."""

        def mark(head: Head) -> None:
            self._own(head)["is_busy"] = False
            head.synced[str(self._part)] = listed_at

        self._change(mark)

    def end(self) -> None:
        def leave(head: Head) -> None:
            if self._number in head.syncs and head.next_extent == self._free.stop:
                head.next_extent = self._free.start
            head.syncs.pop(self._number or "", None)

        self._change(leave)

    def clean_up(self) -> None:
        """Shorten the log, and delete the extents that no file has and no sync may still commit."""
        head = self.catch_up()
        files = len(self.catalog.files)
        is_long = len(head.log) > files // _CHANGES_PER_ENTRY + _SPARE_ENTRIES
        if is_long or self.catalog.logged > 2 * files:
            self._rewrite_log(head)
            head = self.catch_up()
        if head.outdated == head.cleaned:
            return
        unused = BitMap(range(head.next_extent))
        unused -= BitMap(each.id for file in self.catalog.files.values() for each in file.extents)
        for number, sync in head.syncs.items():
            for start, stop in sync["reserved"] if number != self._number else ():
                unused.remove_range(start, stop)
        others = [int(number) for number in head.syncs if number != self._number]
        spared = [{"ids": {"values": head.log}}, {"terms": {"sync": others}}]
        entries = {"filter": {"range": {"sync": {"lt": head.next_sync}}}, "must_not": spared}

        def announce(latest: Head) -> None:
            latest.purged = max(latest.purged, head.version)

        def mark_cleaned(latest: Head) -> None:
            latest.cleaned = max(latest.cleaned, head.outdated)

        self._change(announce)
        time.sleep(NOTICE_SECONDS)
        for names, query in (
            (f"{self._indexes.text},{self._indexes.terms}", of_extents(unused)),
            (self._indexes.catalog, {"bool": entries}),
        ):
            with_patience(self._patience, partial(self._delete, names, query))
        self._change(mark_cleaned)

    def _rewrite_log(self, seen: Head) -> None:
        entries = self._write_entries(list(self.catalog.files.values()))

        def replace(head: Head) -> None:
            self._own(head)
            if head.log[: len(seen.log)] == seen.log:
                head.log[: len(seen.log)] = entries
            head.outdated += 1

        self._change(replace)

    def _write_entries(self, changes: Sequence[Change]) -> list[str]:
        names = []
        for first in range(0, len(changes), _CHANGES_PER_ENTRY):
            self._entries += 1
            names.append(f"{self._name}-{self._entries}")
            packed = pack_changes(changes[first : first + _CHANGES_PER_ENTRY])
            path, entry = (
                f"/{self.catalog.index}/_doc/{names[-1]}",
                {"sync": self._number, "changes": packed},
            )
            with_patience(self._patience, partial(self._client.request, "PUT", path, entry))
        return names

    def _delete(self, names: str, query: Json) -> None:
        request = partial(self._client.request, "POST", timeout=_DELETE_SECONDS)
        request(f"/{names}/_refresh")
        reply = request(
            f"/{names}/_delete_by_query", {"query": query}, conflicts="proceed", refresh="true"
        )
        if reply["failures"]:
            raise self._client.refusal(503, reply["failures"][0])

    def _change(self, change: Callable[[Head], T]) -> T:
        def attempt() -> T:
            while True:
                head, guard = self.catalog.read_head()
                result = change(head)
                if self.catalog.write_head(head, guard):
                    return result

        return with_patience(self._patience, attempt)

    def _own(self, head: Head) -> Json:
        own = head.syncs.get(self._number or "")
        if not own or own["name"] != self._name:
            raise TakenOverError(
                f"Another sync of the same files to {self._client.address} has begun, so this one "
                "stopped. Nothing is lost. To run several at once, give each its own --part."
            )
        return own

    def _head_if_any(self) -> Head | None:
        try:
            return self.catalog.read_head()[0]
        except ClusterError as error:
            # A catalog that another part's sync has only just made has no shard to answer yet.
            if error.kind == "no_shard_available_action_exception":
                return with_patience(self._patience, self._started_head)
            if error.kind != "index_not_found_exception":
                raise
            return None

    def _started_head(self) -> Head | None:
        self._client.request("GET", f"/{self.catalog.index}/_doc/head")
        return self._head_if_any()

    def _first_unused_extent(self) -> int:
        """Where only the catalog was lost, the old extents are still there."""
        names = f"{self._indexes.text},{self._indexes.terms}"
        self._client.request("POST", f"/{names}/_refresh")
        body = {"size": 0, "aggs": {"last": {"max": {"field": "extent"}}}}
        reply = self._client.request(
            "POST", f"/{names}/_search", body, allow_partial_search_results="false"
        )
        last = reply["aggregations"]["last"]["value"]
        return 0 if last is None else int(last) + 1
