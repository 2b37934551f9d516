"""One query's searches: within its scope, and within its time."""

from collections.abc import Sequence

from greplore.cluster.client import REQUEST_SECONDS, Json, NoAnswerError
from greplore.cluster.pages import ClusterDocument, PageCache, PageKey
from greplore.cluster.selection import Selection
from greplore.cluster.snapshot import Search
from greplore.deadline import Deadline

# A query that is out of time still gets this long for a request, so that it can show something.
_LEAST_SECONDS = 0.25
_LONGEST_SECONDS = 10 * REQUEST_SECONDS


class Requests:
    """What the steps of one query share."""

    def __init__(self, selection: Selection, cache: PageCache, deadline: Deadline) -> None:
        self.selection, self.cache, self.deadline = selection, cache, deadline
        self.snapshot = selection.snapshot
        self.indexes = selection.snapshot.indexes
        self._has_given_up = False

    def search(self, searches: Sequence[Search]) -> list[Json] | None:
        """None if no file is in view, or if the time ran out, which the deadline then says."""
        if not self.selection.files or self._has_given_up:
            return None
        if not searches:
            return []
        seconds = min(max(self.deadline.remaining, _LEAST_SECONDS), _LONGEST_SECONDS)
        try:
            return self.snapshot.search(searches, seconds)
        except NoAnswerError:
            if not self.deadline.passed():
                raise
            self._has_given_up = True
            return None

    def fetch(self, keys: Sequence[PageKey]) -> None:
        self.cache.get(self.snapshot, keys)

    def document(self, path: str) -> ClusterDocument:
        return ClusterDocument(self.snapshot, self.cache, path)

    def path_of(self, extent: int) -> str:
        return self.snapshot.extents[extent][0]
