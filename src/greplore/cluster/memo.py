"""Keep the answers that were used last."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

# An entry costs about as much as this many items in it.
_ENTRY_SIZE = 10


class Memo(Generic[K, V]):
    """Holds values of up to `room` items in all. Threads may share one."""

    def __init__(self, room: int) -> None:
        self._room, self._used = room, 0
        self._entries: OrderedDict[K, tuple[V, int]] = OrderedDict()
        self._lock = threading.Lock()

    def __contains__(self, key: K) -> bool:
        return key in self._entries

    def get(self, key: K) -> V | None:
        with self._lock:
            if (entry := self._entries.get(key)) is None:
                return None
            self._entries.move_to_end(key)
            return entry[0]

    def put(self, key: K, value: V, size: int) -> None:
        size += _ENTRY_SIZE
        with self._lock:
            if size <= self._room // 4:
                self._used += size - self._entries.pop(key, (value, 0))[1]
                self._entries[key] = value, size
            while self._used > self._room:
                self._used -= self._entries.popitem(last=False)[1][1]
