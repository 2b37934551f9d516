"""HTTP for every adapter: time-outs, bounded retries, cancellation and errors without keys.

Requests run as tasks on one background event loop, behind a blocking call. Cancelling a task
closes its connection at once, which makes a server stop generating. Other connections are reused.
"""

import asyncio
import json
import os
import random
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import wait
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from threading import Event, Lock, Thread
from typing import Any, TypeVar

import httpx2

from greplore.errors import GreploreError, InputError
from greplore.models.chat import (
    CancelledError,
    DeadlineError,
    ModelError,
    PromptTooLongError,
    UnavailableError,
)

T = TypeVar("T")

CONNECT_SECONDS = 10.0
FIRST_PAUSE_SECONDS = 0.5
# Rate limits reset by the minute. A server that asks for more has run out of quota.
LONGEST_PAUSE_SECONDS = 60.0
# How soon a call notices `cancel`.
POLL_SECONDS = 0.05

_TOO_LONG = re.compile(
    r"context.(length|window|size)|prompt is too long|input (length|token)", re.I
)
_CREDENTIALS_IN_URL = re.compile(r"(?<=://)[^/\s]*@|(?<=\?)[^\s\"']*key=[^\s\"']*", re.I)
_starting = Lock()


@dataclass(frozen=True, slots=True)
class Endpoint:
    """One model at one server, and how patient to be with it."""

    name: str
    url: str
    key: str | None = field(repr=False)
    timeout: float
    retries: int
    if_unreachable: str
    if_unknown: str = "Check the model's name and the server's address."

    def __post_init__(self) -> None:
        with suppress(httpx2.InvalidURL):
            url = httpx2.URL(self.url)
            if url.scheme in ("http", "https") and url.host and (url.port or 0) < 2**16:
                return
        raise InputError(
            redact(f'{self.name}: "{self.url}" is not an address like http://127.0.0.1:8000.')
        )

    @property
    def host(self) -> str:
        return httpx2.URL(self.url).host

    @property
    def client(self) -> httpx2.AsyncClient:
        """This process's pool of connections, to local servers or to the others."""
        is_local = re.fullmatch(r"localhost|127(\.\d+){3}|0\.0\.0\.0|::1?", self.host)
        return _client(os.getpid(), bool(is_local))

    def call(
        self,
        request: Callable[[], Awaitable[T]],
        deadline: float | None = None,
        cancel: Event | None = None,
    ) -> T:
        """Run the request until it works, fails for good or is stopped."""

        def check() -> None:
            if cancel is not None and cancel.is_set():
                raise CancelledError(f"The call to {self.name} was cancelled.")
            if deadline is not None and time.monotonic() >= deadline:
                raise DeadlineError(f"The time limit passed before {self.name} replied.")

        check()
        with _starting:
            future = asyncio.run_coroutine_threadsafe(self._retry(request), _loop(os.getpid()))
        try:
            while wait([future], POLL_SECONDS).not_done:
                check()
            return future.result()
        finally:
            future.cancel()

    async def post(self, route: str, body: Any) -> AsyncIterator[dict[str, Any]]:
        """Send JSON, and yield the reply's object, or each object of a stream of JSON Lines."""
        headers = {"Content-Type": "application/json"}
        headers |= {"Authorization": f"Bearer {self.key}"} if self.key else {}
        url, content = self.url + route, json.dumps(body)
        async with self.client.stream("POST", url, content=content, headers=headers) as reply:
            if not reply.is_success:
                await reply.aread()
                reply.raise_for_status()
            pending = b""
            async for chunk in reply.aiter_bytes():
                pending += chunk
                if body.get("stream"):
                    # The library's line reader also splits at U+2028, which JSON may hold raw.
                    *lines, pending = pending.split(b"\n")
                    for line in filter(bytes.strip, lines):
                        yield _event(line)
            if pending.strip():
                yield _event(pending)

    async def _retry(self, request: Callable[[], Awaitable[T]]) -> T:
        tries = 0
        while True:
            tries += 1
            try:
                async with asyncio.timeout(self.timeout):
                    return await request()
            except GreploreError:
                raise
            except Exception as error:
                failure, pause = self._judge(error)
            if pause is None or pause > LONGEST_PAUSE_SECONDS or tries > self.retries:
                # Raised out here, so that no traceback holds the request and its key.
                raise failure
            backoff = min(FIRST_PAUSE_SECONDS * 2 ** (tries - 1), LONGEST_PAUSE_SECONDS)
            await asyncio.sleep(max(pause, backoff * random.uniform(0.75, 1.25)))

    def _judge(self, error: BaseException) -> tuple[ModelError, float | None]:
        """What to tell the user, and the least pause before a retry, if one could help."""
        # The libraries wrap each other's errors. The innermost HTTP error says most.
        causes = [error]
        while causes[-1].__cause__ and not isinstance(causes[-1], httpx2.HTTPError):
            causes.append(causes[-1].__cause__)
        for cause in causes:
            response = getattr(cause, "response", None)
            if isinstance(response, httpx2.Response) and not response.is_success:
                return self._judge_status(response)
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            text = f"{self.name}: cannot reach {self.url} ({cause}). {self.if_unreachable}"
            return UnavailableError(redact(text)), 0
        if any(isinstance(cause, TimeoutError | httpx2.TimeoutException) for cause in causes):
            text = f"{self.name} timed out after {self.timeout:g} s. Raise --timeout."
            return ModelError(text), 0
        if isinstance(cause, httpx2.HTTPError) or hasattr(error, "in_stream"):
            detail = _message_of(getattr(error, "body", None) or str(error))
            return ModelError(redact(f"{self.name} failed in mid-reply: {detail}")[:500]), 0
        text = f"{self.name}: cannot read the reply from {self.url} ({redact(str(error))[:300]})."
        return ModelError(redact(f"{text} Check that the server speaks this protocol.")), None

    def _judge_status(self, response: httpx2.Response) -> tuple[ModelError, float | None]:
        status, said = response.status_code, _message_of(response.text) or response.reason_phrase
        # Keys go before the text is cut, or half of one could stay.
        detail = " ".join(redact(said).split())[:500].rstrip(".")
        text = f"{self.name} answered HTTP {status}: {detail}."
        if status in (401, 403) or (status == 400 and "API key" in detail):
            return UnavailableError(f"{text} Check the API key."), None
        if status == 404 or response.is_redirect:
            return UnavailableError(f"{text} {self.if_unknown}"), None
        if status == 413 or (status == 400 and _TOO_LONG.search(detail)):
            return PromptTooLongError(f"{text} Lower --context-window."), None
        if status not in (408, 409, 429) and status < 500:
            return ModelError(text), None
        asked = response.headers.get("retry-after", "")
        pause = float(asked) if re.fullmatch(r"\d+(\.\d+)?", asked) else 0
        return ModelError(f"{text} Try again later, or name a --fallback."), pause


# Both are cached by process id, because a forked child has neither the thread nor the sockets.
@cache
def _client(_process: int, is_local: bool) -> httpx2.AsyncClient:
    # A proxy from the environment would carry a local model's text off the machine.
    timeout = httpx2.Timeout(None, connect=CONNECT_SECONDS)
    # The default of 5 s would drop the connection during a slow tool call.
    limits = httpx2.Limits(keepalive_expiry=60)
    return httpx2.AsyncClient(trust_env=not is_local, timeout=timeout, limits=limits)


@cache
def _loop(_process: int) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    Thread(target=loop.run_forever, name="greplore-models", daemon=True).start()
    return loop


def api_key(variable: str) -> str | None:
    """A key from the environment, without the line end that pasting leaves on it."""
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"${variable} holds a character that no key has. Set it again.")
    return key or None


def redact(text: str) -> str:
    """Servers echo keys in their errors, and addresses may carry passwords."""
    for variable, key in os.environ.items():
        # A shorter value is a stand-in such as "x" or "ollama", which is also a common word.
        if variable.endswith(("_API_KEY", "_AUTH_TOKEN")) and len(key.strip()) >= 8:
            text = text.replace(key.strip(), "[key]")
    return _CREDENTIALS_IN_URL.sub("", text)


def _event(line: bytes) -> dict[str, Any]:
    event: dict[str, Any] = json.loads(line)
    if event.get("error"):
        raise httpx2.HTTPError(_message_of(event))
    return event


def _message_of(error: Any) -> str:
    """The provider's own words. A router wraps those of the provider behind it in `metadata`."""
    if isinstance(error, str):
        with suppress(ValueError, RecursionError):
            error = json.loads(error)
    if not isinstance(error, dict):
        return str(error)
    raw = error["metadata"].get("raw") if isinstance(error.get("metadata"), dict) else None
    inner = raw or error.get("error") or error.get("message") or error.get("detail")
    return _message_of(inner) if inner else str(error)
