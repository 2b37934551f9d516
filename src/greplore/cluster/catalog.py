"""The catalog: a log of changes to the list of files, and a head that names the log's entries.

A sync writes a file's new extents, then a log entry, and then replaces the head, unless another
sync has replaced it since. Only that last step changes what readers see.
"""

from dataclasses import asdict, dataclass, field
from itertools import islice

from greplore.cluster.client import REQUEST_SECONDS, ClusterClient, ClusterError, Json, OutageError
from greplore.cluster.records import FileRecord, unpack_changes
from greplore.cluster.schema import FORMAT, Indexes, other_format

# Outdated extents are deleted no sooner than this after the head has announced it.
NOTICE_SECONDS = 0.5
_ENTRIES_PER_REQUEST = 32
_ATTEMPTS = 5


@dataclass(slots=True)
class Head:
    """The state of a corpus."""

    identity: str  # changes when the corpus is made anew
    format: int = FORMAT
    version: int = 0  # grows with each change to the files
    log: list[str] = field(default_factory=list)
    next_extent: int = 0
    next_sync: int = 0
    # The syncs that have not ended, by their numbers: `part`, `began`, `is_busy`, and `reserved`,
    # the ranges of the extents that they may still commit.
    syncs: dict[str, Json] = field(default_factory=dict)
    synced: dict[str, float] = field(default_factory=dict)  # by part, when its files were listed
    # How often extents were left without a file, and how many of those times are cleaned up.
    outdated: int = 0
    cleaned: int = 0
    purged: int = 0  # readers of an earlier version may miss extents


class ClusterCatalog:
    """A copy of a corpus's list of files. `files` is replaced, and never changed in place."""

    def __init__(self, client: ClusterClient) -> None:
        self._client = client
        self.index = Indexes.of(client.address.name).catalog
        self.files: dict[str, FileRecord] = {}
        self.logged = 0  # changes in the log, outdated ones too
        self._log: list[str] = []

    def read_head(self, timeout: float = REQUEST_SECONDS) -> tuple[Head, Json]:
        """With the parameters that make a write fail if the head has changed since."""
        found = self._client.request("GET", f"/{self.index}/_doc/head", timeout=timeout)
        if not found.get("found") or "identity" not in found.get("_source", ()):
            raise self._client.refusal(404, {"type": "index_not_found_exception"})
        if (version := found["_source"].get("format")) != FORMAT:
            raise other_format(self._client, version)
        guard = {"if_seq_no": found["_seq_no"], "if_primary_term": found["_primary_term"]}
        return Head(**found["_source"]), guard

    def write_head(self, head: Head, guard: Json) -> bool:
        """False if another sync was first."""
        try:
            self._client.request("PUT", f"/{self.index}/_doc/head", asdict(head), **guard)
        except ClusterError as error:
            if error.status != 409:
                raise
            return False
        return True

    def follow(self, head: Head) -> Head:
        """Bring `files` up to a head, or to a later one, which it then gives."""
        for _ in range(_ATTEMPTS):
            if head.log == self._log or self._read_log(head.log):
                return head
            head = self.read_head()[0]  # a sync has rewritten the log
        raise ClusterError(
            f"The catalog of {self._client.address} is damaged. "
            f'Delete the index "{self.index}", and sync again.'
        )

    def _read_log(self, log: list[str]) -> bool:
        goes_on = log[: len(self._log)] == self._log
        files, logged = (dict(self.files), self.logged) if goes_on else ({}, 0)
        unread = iter(log[len(self._log) * goes_on :])
        while some := list(islice(unread, _ENTRIES_PER_REQUEST)):
            for entry in self._client.request("POST", f"/{self.index}/_mget", {"ids": some})[
                "docs"
            ]:
                if "error" in entry:
                    raise OutageError(str(self._client.refusal(503, entry["error"])))
                if not entry["found"]:
                    return False
                for change in unpack_changes(entry["_source"]["changes"]):
                    logged += 1
                    if isinstance(change, str):
                        files.pop(change, None)
                    else:
                        files[change.path] = change
        self.files, self.logged, self._log = files, logged, list(log)
        return True
