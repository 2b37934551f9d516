"""The moment at which a query stops and returns what it has."""

import math
import time

from greplore.errors import InputError


class Deadline:
    def __init__(self, seconds: float | None = None) -> None:
        if seconds is not None and not (isinstance(seconds, int | float) and seconds >= 0):
            raise InputError(f"timeout is {seconds!r}. Give a number of seconds, 0 or more.")
        self.seconds = seconds
        self._end = math.inf if seconds is None else time.monotonic() + seconds
        self.cut_work_short = False

    @property
    def remaining(self) -> float:
        return max(0.0, self._end - time.monotonic())

    def share(self, fraction: float) -> "Deadline":
        """An earlier deadline, for a first step that must leave time for the next."""
        return Deadline(None if self.seconds is None else self.remaining * fraction)

    def passed(self) -> bool:
        """Ask only where True makes you leave work undone."""
        self.cut_work_short = self.cut_work_short or time.monotonic() >= self._end
        return self.cut_work_short
