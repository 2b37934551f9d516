"""Model runs: how many may go at once, their events, and their end when the client leaves."""

import asyncio
import json
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Any

import anyio
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from greplore.search.request import check_range
from greplore.web.replies import Json, describe_error

# Proxies commonly drop a connection that has been silent for a minute.
_KEEP_ALIVE_SECONDS = 15
_RETRY_AFTER_SECONDS = 5
_MOST_RUNS = 10_000

STREAM_RESPONSES: dict[int | str, dict[str, Any]] = {200: {"content": {"text/event-stream": {}}}}

Event = dict[str, Any]
Emit = Callable[[Event], None]
# Runs in a thread of its own, emits its progress, and returns its last event.
Work = Callable[[Emit, threading.Event], Event]


class Runs:
    """Counts the model runs that are going, and refuses those past the limit."""

    def __init__(self, limit: int) -> None:
        check_range("max_runs", limit, 1, _MOST_RUNS)
        self.limit = limit
        self._going = 0
        self._lock = threading.Lock()

    def take(self, count: int) -> None:
        """A debate of more speakers than the limit may run, but only alone."""
        with self._lock:
            if self._going and self._going + count > self.limit:
                raise HTTPException(
                    429,
                    f"The server is at its limit of {self.limit} model runs at once. "
                    "Try again shortly.",
                    {"Retry-After": str(_RETRY_AFTER_SECONDS)},
                )
            self._going += count

    def give_back(self, count: int) -> None:
        with self._lock:
            self._going -= count


class RunResponse(Response):
    """A run as server-sent events, or without `stream` its last event as JSON.

    The status is sent with the first event, so a failure before that is an ordinary error.
    """

    def __init__(
        self, runs: Runs, work: Work, *, stream: bool, count: int = 1, farewell: bytes = b""
    ) -> None:
        super().__init__()
        self._runs, self._work, self._count = runs, work, count
        self._stream, self._farewell = stream, farewell
        self._cancel = threading.Event()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        events = self._start()
        try:
            async with anyio.create_task_group() as group:
                group.start_soon(_cancel_on_leaving, receive, group.cancel_scope)
                if self._stream:
                    await _send_stream(events, self._farewell, scope, receive, send)
                else:
                    await _send_last(events, scope, receive, send)
                group.cancel_scope.cancel()
        finally:
            self._cancel.set()

    def _start(self) -> AsyncIterator[Event | Exception | None]:
        loop = asyncio.get_running_loop()
        queue: asyncio.Queue[tuple[Event | Exception, bool]] = asyncio.Queue()

        def put(item: Event | Exception, is_last: bool = False) -> None:
            with suppress(RuntimeError):  # the server has stopped
                loop.call_soon_threadsafe(queue.put_nowait, (item, is_last))

        def run() -> None:
            last: Event | Exception
            try:
                last = self._work(put, self._cancel)
            except Exception as error:
                last = error
            finally:
                # Before the client hears of the end, or its next request could be refused.
                self._runs.give_back(self._count)
            put(last, is_last=True)

        async def events() -> AsyncIterator[Event | Exception | None]:
            is_last = False
            while not is_last:
                item = None
                with anyio.move_on_after(_KEEP_ALIVE_SECONDS):
                    item, is_last = await queue.get()
                yield item

        self._runs.take(self._count)
        threading.Thread(target=run, name="greplore-run", daemon=True).start()
        return events()


async def _cancel_on_leaving(receive: Receive, waiting: anyio.CancelScope) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
    waiting.cancel()


def _as_json(item: Event | Exception) -> Json:
    if isinstance(item, Exception):
        status, body = describe_error(item)
        return Json(body, status)
    return Json(item)


async def _send_last(
    events: AsyncIterator[Event | Exception | None], scope: Scope, receive: Receive, send: Send
) -> None:
    *_, last = [item async for item in events if item is not None]
    await _as_json(last)(scope, receive, send)


async def _send_stream(
    events: AsyncIterator[Event | Exception | None],
    farewell: bytes,
    scope: Scope,
    receive: Receive,
    send: Send,
) -> None:
    first = await anext(events)
    if isinstance(first, Exception):
        await _as_json(first)(scope, receive, send)
        return
    # The second header keeps nginx from holding events back.
    headers = [(b"content-type", b"text/event-stream"), (b"x-accel-buffering", b"no")]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": _frame(first), "more_body": True})
    async for item in events:
        await send({"type": "http.response.body", "body": _frame(item), "more_body": True})
    await send({"type": "http.response.body", "body": farewell})


def _frame(item: Event | Exception | None) -> bytes:
    if item is None:
        return b": working\n\n"
    if isinstance(item, Exception):
        item = {"type": "error", **describe_error(item)[1]}
    # In ASCII, since some clients also end a line at U+2028 and its kin.
    return f"data: {json.dumps(item, default=str)}\n\n".encode()
