"""Searches take turns, since many threads at once are no faster than a few, and use more memory."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

# One runs Python while the other is in the compiled core or waits for the disk.
_AT_ONCE = 2
# Far above a usual search. A slower one goes on, but no longer keeps others waiting.
_TURN_SECONDS = 0.5


class Turns:
    """A queue that lets a few searches run at a time."""

    def __init__(self) -> None:
        self._free = asyncio.Semaphore(_AT_ONCE)

    @asynccontextmanager
    async def taken(self) -> AsyncIterator[None]:
        def end() -> None:
            if not timer.cancelled():
                timer.cancel()
                self._free.release()

        await self._free.acquire()
        timer = asyncio.get_running_loop().call_later(_TURN_SECONDS, end)
        try:
            yield
        finally:
            end()
