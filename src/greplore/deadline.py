"""The moment at which a query stops and returns what it has."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from greplore.errors import InputError

_CANCEL: ContextVar[threading.Event | None] = ContextVar("cancel", default=None)
_CANCEL_POLL_SECONDS = 0.05


@contextmanager
def cancelled_by(event: threading.Event) -> Iterator[None]:
    """Every query that this thread starts inside the block stops once `event` is set."""
    token = _CANCEL.set(event)
    try:
        yield
    finally:
        _CANCEL.reset(token)


class Deadline:
    """A time limit in seconds, or none. A query that is cancelled has reached it too."""

    def __init__(self, seconds: float | None = None) -> None:
        if seconds is not None and not (isinstance(seconds, int | float) and seconds >= 0):
            raise InputError(f"timeout is {seconds!r}. Give a number of seconds, 0 or more.")
        self.seconds = seconds
        self._end = math.inf if seconds is None else time.monotonic() + seconds
        self._cancel = _CANCEL.get()
        self.cut_work_short = False
        self.cause: str | None = None  # why work was cut short, if not for lack of time

    @property
    def is_cancelled(self) -> bool:
        return self._cancel is not None and self._cancel.is_set()

    @property
    def remaining(self) -> float:
        return 0.0 if self.is_cancelled else max(0.0, self._end - time.monotonic())

    def share(self, fraction: float) -> "Deadline":
        """An earlier deadline, for a first step that must leave time for the next."""
        return Deadline(None if self.seconds is None else self.remaining * fraction)

    def passed(self) -> bool:
        """Ask only where True makes you leave work undone."""
        if time.monotonic() >= self._end or (self._cancel is not None and self._cancel.is_set()):
            self.cut_work_short = True
        return self.cut_work_short

    def stop(self, cause: str) -> None:
        """End the query as a time-out would, for a cause that its result then states."""
        self.cut_work_short, self.cause = True, cause

    def acquire(self, lock: threading.Lock) -> bool:
        """Wait for a lock. False if the deadline came first."""
        while not lock.acquire(timeout=min(self.remaining, _CANCEL_POLL_SECONDS)):
            if not self.remaining:
                return False
        return True
