"""Send documents in bulk, a few requests at a time, and wait while the cluster is busy."""

import json
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

from greplore.cluster.client import ClusterClient, Json, OutageError, reason_of, with_patience
from greplore.cluster.schema import Indexes, routing_of

_BULK_BYTES = 3_000_000
_REQUESTS_AT_ONCE = 3
_BULK_SECONDS = 180

# A document's extent, and its two lines of a bulk request.
_Item = tuple[int, bytes]


class Uploader:
    """`refused` has the cause for each extent of which the cluster turned a document down.

    `patience` is how many seconds it goes on trying while the cluster takes nothing.
    """

    def __init__(self, client: ClusterClient, patience: float) -> None:
        self._client, self._patience = client, patience
        self._indexes = Indexes.of(client.address.name)
        self._pool = ThreadPoolExecutor(_REQUESTS_AT_ONCE)
        self._running: deque[Future[None]] = deque()
        self._items: list[_Item] = []
        self._size = 0
        self._is_closed = False
        self.refused: dict[int, str] = {}

    def send(self, extent: int, name: str | None, document: Json) -> None:
        """An `extents.Send`. Every document has an id, so sending it twice does no harm."""
        index = self._indexes.text if name else self._indexes.terms
        action = {"_index": index, "_id": name or str(extent), "routing": routing_of(extent)}
        fields = json.dumps(document | {"extent": extent}, ensure_ascii=False)
        lines = f'{{"index":{json.dumps(action)}}}\n{fields}\n'.encode("utf-8", "replace")
        self._items.append((extent, lines))
        self._size += len(lines)
        if self._size >= _BULK_BYTES:
            self._start_request()

    def finish(self) -> None:
        """Wait until all that was sent can be searched."""
        self._start_request()
        while self._running:
            self._running.popleft().result()
        with_patience(self._patience, self._refresh)

    def close(self) -> None:
        self._is_closed = True
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _start_request(self) -> None:
        if len(self._running) >= _REQUESTS_AT_ONCE:
            self._running.popleft().result()
        if self._items:
            self._running.append(self._pool.submit(self._send_all, self._items))
        self._items, self._size = [], 0

    def _send_all(self, items: list[_Item]) -> None:
        while items and not self._is_closed:
            items = with_patience(self._patience, lambda: self._send_some(items))  # noqa: B023

    def _send_some(self, items: list[_Item]) -> list[_Item]:
        """Gives the items to send again. Raises if that is all of them."""
        if self._is_closed:
            return []
        body = b"".join(lines for _, lines in items)
        shown = "errors,items.*.status,items.*.error"
        reply = self._client.request(
            "POST", "/_bulk", body, timeout=_BULK_SECONDS, filter_path=shown
        )
        again: list[_Item] = []
        for item, outcome in zip(items, reply["items"], strict=True) if reply["errors"] else ():
            if error := outcome["index"].get("error"):
                refusal = self._client.refusal(outcome["index"]["status"], error)
                if refusal.status == 400:
                    self.refused[item[0]] = reason_of(error)
                elif isinstance(refusal, OutageError) and len(again) + 1 < len(items):
                    again.append(item)
                else:
                    raise refusal
        return again

    def _refresh(self) -> None:
        names = f"{self._indexes.text},{self._indexes.terms}"
        shards = self._client.request("POST", f"/{names}/_refresh", timeout=_BULK_SECONDS)[
            "_shards"
        ]
        if shards["failed"]:
            raise self._client.refusal(503, shards["failures"][0]["reason"])
