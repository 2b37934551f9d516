"""MCP on standard input and output: one JSON-RPC message to a line.

This does not use the official SDK, whose import alone takes two seconds. A client starts the
server with each conversation, and some go on without its tools if they are not there at once.
"""

import json
import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, BinaryIO

from greplore import __version__
from greplore.mcp.messages import (
    MAX_BODY_BYTES,
    MAX_CALLS_AT_ONCE,
    SECONDS_BETWEEN_CHECKS,
    SERVER_NAME,
    Json,
    tool_list,
    tool_result,
)
from greplore.models.chat import ToolSpec
from greplore.tools import Toolbox

logger = logging.getLogger(__name__)

# These versions of the protocol begin with `initialize`. The newest is last.
HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
# These have no handshake: each request names its version in `_meta`.
PER_REQUEST_VERSIONS = ("2026-07-28",)

_META = "io.modelcontextprotocol/"
_SERVER_INFO = {"name": SERVER_NAME, "version": __version__}
_CAPABILITIES = {"tools": {"listChanged": True}}
_DO_NOT_CACHE = {"cacheScope": "private", "ttlMs": 0}
# A client that closes the input to stop the server waits only a few seconds.
_LAST_REQUESTS_SECONDS = 5

_PARSE_ERROR = -32700
_INVALID_REQUEST = -32600
_METHOD_NOT_FOUND = -32601
_INVALID_PARAMS = -32602
_INTERNAL_ERROR = -32603
_UNSUPPORTED_VERSION = -32022

RequestId = str | int


class _RpcError(Exception):
    def __init__(self, code: int, message: str, **data: object) -> None:
        self.body = {"code": code, "message": message} | ({"data": data} if data else {})


def serve_stdio(toolbox: Toolbox) -> None:
    """Serve until the input ends."""
    with _private_streams() as (source, sink):
        toolbox.start()
        connection = _Connection(toolbox, sink)
        while line := source.readline(MAX_BODY_BYTES + 1):
            if len(line) <= MAX_BODY_BYTES:
                connection.receive(line)
                continue
            while line and not line.endswith(b"\n"):
                line = source.readline(MAX_BODY_BYTES)
            cause = f"The request is over {MAX_BODY_BYTES:,} bytes. Send less."
            connection.send(id=None, error=_RpcError(_INVALID_REQUEST, cause).body)
        connection.close()


@contextmanager
def _private_streams() -> Iterator[tuple[BinaryIO, BinaryIO]]:
    """Keep the protocol's streams from other code: a stray `print` goes to standard error."""
    sys.stdout.flush()
    with open(os.dup(0), "rb") as source, open(os.dup(1), "wb") as sink:
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        try:
            yield source, sink
        finally:
            sys.stdout.flush()
            os.dup2(source.fileno(), 0)
            os.dup2(sink.fileno(), 1)


class _Connection:
    """One client. Each request that may take long is answered from a thread of its own."""

    def __init__(self, toolbox: Toolbox, sink: BinaryIO) -> None:
        self._toolbox = toolbox
        self._sink = sink
        self._writing = threading.Lock()
        self._slots = threading.Semaphore(MAX_CALLS_AT_ONCE)
        self._running: dict[threading.Thread, tuple[RequestId, threading.Event]] = {}
        self._subscriptions: set[RequestId] = set()
        self._has_shaken_hands = False
        self._listed: list[ToolSpec] | None = None
        self._was_called = threading.Event()
        threading.Thread(target=self._announce_changes, daemon=True).start()

    def receive(self, line: bytes) -> None:
        if not line.strip():
            return
        request_id = None
        try:
            message = _parsed(line)
            method, params = message.get("method"), message.get("params") or {}
            if method is None and ("result" in message or "error" in message):
                return  # a response, though this server asks nothing
            if "id" not in message and isinstance(method, str):
                if method == "notifications/cancelled" and isinstance(params, dict):
                    self._cancel(params.get("requestId"))
                return
            if type(message.get("id")) in (str, int):
                request_id = message["id"]
            if not isinstance(method, str):
                raise _RpcError(_INVALID_REQUEST, "A request names its method, as text.")
            if request_id is None:
                raise _RpcError(_INVALID_REQUEST, "A request's id is text or a whole number.")
            if not isinstance(params, dict):
                raise _RpcError(_INVALID_PARAMS, "params must be an object.")
            self._dispatch(request_id, method, params)
        except _RpcError as error:
            self.send(id=request_id, error=error.body)

    def send(self, **message: Any) -> None:
        # In ASCII, since some clients also end a line at U+2028 and its kin.
        line = json.dumps({"jsonrpc": "2.0", **message}, separators=(",", ":")) + "\n"
        with self._writing, suppress(OSError, ValueError):  # the client has left
            self._sink.write(line.encode())
            self._sink.flush()

    def close(self) -> None:
        """From a pipe the input ends at once, so the last requests get a moment to finish."""
        give_up = time.monotonic() + _LAST_REQUESTS_SECONDS
        for thread, (_, cancel) in self._running.copy().items():
            thread.join(max(0, give_up - time.monotonic()))
            cancel.set()

    def _dispatch(self, request_id: RequestId, method: str, params: Json) -> None:
        has_version = method != "initialize" and _names_its_version(params)
        respond = partial(self._respond, request_id, has_version)
        caching = _DO_NOT_CACHE if has_version else {}
        if method == "initialize":
            asked = params.get("protocolVersion")
            version = asked if asked in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
            self._has_shaken_hands = True
            respond({"protocolVersion": version, "serverInfo": _SERVER_INFO, **self._offer()})
        elif method == "server/discover" and has_version:
            respond({"supportedVersions": PER_REQUEST_VERSIONS, **self._offer(), **caching})
        elif method == "subscriptions/listen" and has_version:
            self._subscribe(request_id, params.get("notifications"))
        elif method == "ping":
            respond({})
        elif method == "tools/list":
            self._in_thread(request_id, lambda _: self._list_tools() | caching, respond)
        elif method == "tools/call":
            name, arguments = params.get("name"), params.get("arguments")
            if not isinstance(name, str):
                raise _RpcError(_INVALID_PARAMS, "tools/call needs the tool's name.")
            self._in_thread(request_id, partial(self._call_tool, name, arguments), respond)
        else:
            raise _RpcError(_METHOD_NOT_FOUND, "Method not found")

    def _offer(self) -> Json:
        instructions = self._toolbox.instructions
        return {"capabilities": _CAPABILITIES} | (
            {"instructions": instructions} if instructions else {}
        )

    def _respond(self, request_id: RequestId, has_version: bool, result: Json) -> None:
        if has_version:
            result |= {"resultType": "complete", "_meta": {f"{_META}serverInfo": _SERVER_INFO}}
        self.send(id=request_id, result=result)

    def _list_tools(self) -> Json:
        self._listed = specs = self._toolbox.specs()
        return tool_list(self._toolbox, specs)

    def _call_tool(self, name: str, arguments: Any, cancel: threading.Event) -> Json:
        with self._slots:
            reply = self._toolbox.call(name, arguments, cancel=cancel)
        self._was_called.set()
        return tool_result(reply)

    def _in_thread(
        self,
        request_id: RequestId,
        work: Callable[[threading.Event], Json],
        respond: Callable[[Json], None],
    ) -> None:
        cancel = threading.Event()

        def run() -> None:
            try:
                result = work(cancel)
                if not cancel.is_set():  # a cancelled request gets no response
                    respond(result)
            except Exception:
                logger.exception("A request failed")
                self.send(id=request_id, error=_RpcError(_INTERNAL_ERROR, "Internal error").body)
            finally:
                del self._running[thread]

        thread = threading.Thread(target=run, daemon=True)
        self._running[thread] = request_id, cancel
        thread.start()

    def _cancel(self, request_id: object) -> None:
        self._subscriptions = {each for each in self._subscriptions if each != request_id}
        for running_id, cancel in self._running.copy().values():
            if running_id == request_id:
                cancel.set()

    def _subscribe(self, request_id: RequestId, asked: object) -> None:
        wants_changes = isinstance(asked, dict) and asked.get("toolsListChanged") is True
        granted = {"toolsListChanged": True} if wants_changes else {}
        params = {"notifications": granted, "_meta": {f"{_META}subscriptionId": request_id}}
        self.send(method="notifications/subscriptions/acknowledged", params=params)
        if wants_changes:
            self._subscriptions = self._subscriptions | {request_id}

    def _announce_changes(self) -> None:
        """Look for new collections only after calls, so that an idle server does no work."""
        method = "notifications/tools/list_changed"
        while self._was_called.wait():
            time.sleep(SECONDS_BETWEEN_CHECKS)
            self._was_called.clear()
            if self._listed is None or (specs := self._toolbox.specs()) == self._listed:
                continue
            self._listed = specs
            if self._has_shaken_hands:
                self.send(method=method)
            for each in self._subscriptions:
                self.send(method=method, params={"_meta": {f"{_META}subscriptionId": each}})


def _parsed(line: bytes) -> Json:
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        raise _RpcError(_PARSE_ERROR, "Send one JSON object to a line, in UTF-8.") from None
    if not isinstance(message, dict):
        raise _RpcError(_INVALID_REQUEST, "Send one request at a time, as a JSON object.")
    return message


def _names_its_version(params: Json) -> bool:
    """Whether a request is of a version with no handshake. Raises if that version is unknown."""
    meta = params.get("_meta")
    version = meta.get(f"{_META}protocolVersion") if isinstance(meta, dict) else None
    if version is not None and version not in PER_REQUEST_VERSIONS:
        raise _RpcError(
            _UNSUPPORTED_VERSION,
            "Unsupported protocol version",
            supported=PER_REQUEST_VERSIONS,
            requested=version,
        )
    return version is not None
