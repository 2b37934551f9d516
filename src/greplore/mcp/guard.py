"""What every HTTP request must pass: Host, Origin, the token and the limit on its size."""

import asyncio
import hmac
import ipaddress
import json
import re
import threading
from collections.abc import Awaitable, Callable, MutableMapping, Sequence
from typing import Any, NamedTuple

from greplore.errors import InputError
from greplore.mcp.messages import MAX_BODY_BYTES

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Message, Receive, Send], Awaitable[None]]

_AUTHORITY = r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::\d{1,5})?"
_CLIENT_LEFT = "greplore.client_left"


class _Refusal(NamedTuple):
    status: int
    kind: str
    message: str


_BAD_HOST = _Refusal(421, "host_not_allowed", "Address this server as localhost or 127.0.0.1.")
_BAD_ORIGIN = _Refusal(403, "origin_not_allowed", "Pages from other sites may not use this server.")
_BAD_TOKEN = _Refusal(401, "authentication_error", "Send the header Authorization: Bearer TOKEN.")


def is_loopback(host: str) -> bool:
    """Judged by its spelling alone: what a name resolves to can be changed by its owner."""
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower().removesuffix(".") == "localhost"


def check_exposure(host: str, token: str | None) -> None:
    """Refuse to serve other machines without a token."""
    if token and not re.fullmatch("[!-~]+", token):
        raise InputError("A token must be ASCII letters, digits and punctuation, with no spaces.")
    if not token and not is_loopback(host):
        raise InputError(
            f'Listening on "{host}" lets other machines read your files, so it needs a token. '
            "Set GREPLORE_TOKEN or give --token, or listen on 127.0.0.1."
        )


def client_left(scope: Message) -> threading.Event:
    """An event that is set when the request's client disconnects, to stop the work done for it."""
    event: threading.Event = scope.setdefault(_CLIENT_LEFT, threading.Event())
    return event


def route_path(scope: Message) -> str:
    """A request's path, less the prefix under which the app is mounted."""
    path: str = scope["path"]
    prefix = scope.get("root_path", "")
    return path.removeprefix(prefix) if path.startswith(f"{prefix}/") else path


def origin_of(site: str) -> str:
    """A site as a browser names it in the Origin header."""
    origin = site.strip().lower().removesuffix("/")
    if not re.fullmatch(rf"[a-z][a-z0-9+.-]*://{_AUTHORITY}", origin):
        raise InputError(
            f'Cannot allow the origin "{site}". Name one site by its scheme and host, with no '
            "path or wildcard, as in https://docs.example.com"
        )
    return origin.removesuffix({"http": ":80", "https": ":443"}.get(origin.partition(":")[0], ""))


class Guard:
    """ASGI middleware that refuses what must not reach the app.

    Args:
        app: What is guarded.
        host: The address listened on. On loopback, Host must name this machine.
        token: What clients must send as a bearer token.
        allow_origins: Other sites whose pages may call the app.
        app_authenticates: The app checks who each request is from, so it needs no token here.
        max_body_bytes: The largest request.
        is_public: Whether a path needs no token.
    """

    def __init__(
        self,
        app: App,
        *,
        host: str = "127.0.0.1",
        token: str | None = None,
        allow_origins: Sequence[str] = (),
        app_authenticates: bool = False,
        max_body_bytes: int = MAX_BODY_BYTES,
        is_public: Callable[[str], bool] = lambda path: False,
    ) -> None:
        if token or not app_authenticates:
            check_exposure(host, token)
        self._app = app
        sites = [allow_origins] if isinstance(allow_origins, str) else allow_origins
        self._origins = [origin_of(site) for site in sites]
        self._entry: App = self._admit
        if self._origins:
            from starlette.middleware.cors import CORSMiddleware

            # It answers a browser's preflight, which carries no token, and marks refusals too.
            self._entry = CORSMiddleware(
                self._admit,
                allow_origins=self._origins,
                allow_methods=["*"],
                allow_headers=["*"],
                allow_credentials=True,
                allow_private_network=True,
                expose_headers=["Retry-After"],
            )
        # Other machines may know this one by any name. There the token does the Host check's job.
        self._takes_any_host = not is_loopback(host)
        self._token = token
        self._max_body_bytes = max_body_bytes
        self._is_public = is_public
        self._too_large = _Refusal(
            413, "request_too_large", f"The request is over {max_body_bytes:,} bytes. Send less."
        )

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        await self._entry(scope, receive, send)

    async def _admit(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        elif refusal := self._judge(scope):
            await _refuse(refusal, scope, send)
        elif scope["type"] == "http":
            await self._with_body_in_limit(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    def _judge(self, scope: Message) -> _Refusal | None:
        headers: dict[str, str] = {}
        for raw_name, raw_value in scope["headers"]:
            name, value = raw_name.decode("latin-1").lower(), raw_value.decode("latin-1").strip()
            # A repeated header is joined, and so matches nothing below.
            headers[name] = f"{headers[name]},{value}" if name in headers else value

        host = headers.get("host", "").lower()
        if not self._takes_any_host and not _is_local(host):
            return _BAD_HOST
        if "origin" in headers and headers["origin"] not in self._origins:
            scheme, _, origin = headers["origin"].lower().partition("://")
            is_ours = origin == host or (not self._takes_any_host and _is_local(origin))
            if scheme not in ("http", "https") or not is_ours:
                return _BAD_ORIGIN
        if self._token and not self._is_public(route_path(scope)):
            scheme, _, given = headers.get("authorization", "").partition(" ")
            is_right = hmac.compare_digest(given.strip().encode(), self._token.encode())
            if scheme.lower() != "bearer" or not is_right:
                return _BAD_TOKEN
        length = headers.get("content-length", "")
        if length.isdecimal() and (len(length) > 18 or int(length) > self._max_body_bytes):
            return self._too_large
        return None

    async def _with_body_in_limit(self, scope: Message, receive: Receive, send: Send) -> None:
        """A chunked body states no length, so it is read here, before the app can answer."""
        body = bytearray()
        while True:
            message = await receive()
            if message["type"] != "http.request":  # the client left
                return
            body += message.get("body", b"")
            if len(body) > self._max_body_bytes:
                await _refuse(self._too_large, scope, send)
                return
            if not message.get("more_body"):
                break
        unread: list[Message] = [{"type": "http.request", "body": bytes(body), "more_body": False}]
        del body

        # All that can follow the body is the news that the client has left.
        left, leaving = client_left(scope), asyncio.ensure_future(receive())
        leaving.add_done_callback(lambda _: left.set())

        async def replay() -> Message:
            return unread.pop() if unread else await asyncio.shield(leaving)

        try:
            await self._app(scope, replay, send)
        finally:
            leaving.cancel()


def _is_local(authority: str) -> bool:
    parts = re.fullmatch(_AUTHORITY, authority)
    return parts is not None and is_loopback(parts[1] or parts[2])


async def _refuse(refusal: _Refusal, scope: Message, send: Send) -> None:
    if scope["type"] != "http":
        await send({"type": "websocket.close"})
        return
    body = json.dumps({"error": {"message": refusal.message, "type": refusal.kind}}).encode()
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    if refusal is _BAD_TOKEN:
        headers.append((b"www-authenticate", b"Bearer"))
    await send({"type": "http.response.start", "status": refusal.status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
