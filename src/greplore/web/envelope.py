"""What every request gets, served or refused: protective headers and a line in the log."""

import logging
import time
from urllib.parse import quote

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    # The browser itself then refuses to turn any string into HTML.
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
# As nginx logs a client that left before the reply.
_CLIENT_LEFT = 499

_log = logging.getLogger("greplore.web")


class Envelope:
    """ASGI middleware that adds the protective headers, and logs the request."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), _CLIENT_LEFT

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            await self._app(scope, receive, send_with_headers)
        finally:
            # What people search for is their own business, so the query is left out.
            client, path = (scope.get("client") or "-")[0], quote(scope["path"][:200])
            took = 1000 * (time.perf_counter() - started)
            # An open page asks for the revision every few seconds.
            is_routine = status == 200 and path.endswith("/api/revision")
            level = logging.DEBUG if is_routine else logging.INFO
            _log.log(level, "%s %s %s %d %.0f ms", client, scope["method"], path, status, took)
