"""Requests to a cluster through the official client, with errors fit to show."""

import json
import os
import random
import time
from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from greplore.cluster.address import Address
from greplore.errors import GreploreError, InputError, require
from greplore.formats.extracted import brief

T = TypeVar("T")
Json = dict[str, Any]

REQUEST_SECONDS = 60.0
# The cluster is busy, or a shard is passing to another node.
PASSING_STATUSES = frozenset({429, 502, 503, 504})
_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 0.1, 10.0
_CONNECTIONS = 32


class ClusterError(GreploreError):
    """A cluster did not do what it was asked. `status` is the HTTP status, if it answered."""

    def __init__(self, message: str, status: int | None = None, kind: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.kind = kind  # OpenSearch's name for the error


class OutageError(ClusterError):
    """The same request may work a little later."""


class NoAnswerError(OutageError):
    """The time for a request ran out."""


class ClusterClient:
    """Threads may share one. `options` go to `opensearchpy.OpenSearch`."""

    def __init__(self, address: Address, options: Mapping[str, Any] | None = None) -> None:
        self.address = address
        self._library = require("opensearchpy", "cluster")
        settings: Json = {"use_ssl": address.uses_tls, "pool_maxsize": _CONNECTIONS}
        settings["max_retries"] = len(address.nodes) - 1
        if address.login:  # the client would send it as Latin-1, and the server reads UTF-8
            login = b64encode(":".join(address.login).encode("utf-8", "replace")).decode()
            settings["headers"] = {"authorization": f"Basic {login}"}
        if address.uses_tls and (authority := os.environ.get("GREPLORE_OPENSEARCH_CA")):
            if not os.path.isfile(authority):
                raise InputError(f'$GREPLORE_OPENSEARCH_CA is "{authority}". Name a PEM file.')
            settings["ca_certs"] = authority
        nodes = [{"host": host.strip("[]"), "port": port} for host, port in address.nodes]
        self._transport = self._library.OpenSearch(
            nodes, **settings | dict(options or {})
        ).transport

    def request(
        self,
        method: str,
        path: str,
        body: Json | bytes | None = None,
        *,
        timeout: float = REQUEST_SECONDS,
        **params: str | int,
    ) -> Json:
        """`body` is one object, or lines of them. A document that is not found is no error."""
        errors, where = self._library.exceptions, self.address
        kind = "application/x-ndjson" if isinstance(body, bytes) else "application/json"
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        try:
            reply = self._transport.perform_request(
                method, path, params, data, timeout=timeout, headers={"content-type": kind}
            )
        except errors.SSLError as error:
            raise ClusterError(
                f"No safe connection to {where}: {_cause(error)}. Check that it speaks TLS, and "
                "name its certificate authority's file in $GREPLORE_OPENSEARCH_CA."
            ) from None
        except errors.ConnectionTimeout:
            raise NoAnswerError(
                f"{where} gave no answer in {timeout:.0f} s. Check the cluster's health."
            ) from None
        except errors.ConnectionError as error:
            hint = "" if where.uses_tls else " If it uses TLS, write opensearch+https://."
            raise OutageError(
                f"Cannot reach {where}: {_cause(error)}. Check that it is running.{hint}"
            ) from None
        except errors.TransportError as error:
            details = error.info if isinstance(error.info, dict) else {}
            if details.get("found") is False:
                return details
            raise self.refusal(error.status_code, details.get("error")) from None
        except errors.SerializationError:
            reply = None
        if not reply or not isinstance(reply, dict):
            raise ClusterError(f"{where} does not answer as OpenSearch does. Check the port.")
        return reply

    def refusal(self, status: int, error: object) -> ClusterError:
        """From the status and the `error` of a reply, or of one item in it."""
        where, kind = self.address, error.get("type", "") if isinstance(error, dict) else ""
        if status == 401:
            return ClusterError(
                f"{where} did not accept the user and password. Give them in the URL, or as "
                "$GREPLORE_OPENSEARCH_USER and $GREPLORE_OPENSEARCH_PASSWORD.",
                status,
            )
        if kind == "index_not_found_exception":
            return ClusterError(
                f"There is no corpus at {where}. Check its name, or make it with `greplore sync`.",
                status,
                kind,
            )
        cause = reason_of(error)
        if where.login and where.login[1]:
            cause = cause.replace(where.login[1], "***")
        step = "Check the user's rights." if status == 403 else "Check the cluster's health."
        step = step if error or status > 404 else "Check the address and the user's rights."
        is_passing = status in PASSING_STATUSES or kind in _NODE_LEFT
        return (OutageError if is_passing else ClusterError)(
            f"{where} answered {status}{cause and f' ({cause})'}. {step}", status, kind
        )


_NODE_LEFT = frozenset(
    f"{name}_exception"
    for name in ("node_closed", "node_disconnected", "node_not_connected", "connect_transport")
)


def reason_of(error: object) -> str:
    """The deepest cause in one of OpenSearch's errors."""
    if not isinstance(error, dict):
        return brief(str(error or ""))
    if inner := error.get("caused_by") or (error.get("root_cause") or [None])[0]:
        return reason_of(inner)
    return brief(error.get("reason") or error.get("type") or "")


def as_lines(objects: Iterable[Json]) -> bytes:
    return "".join(json.dumps(each) + "\n" for each in objects).encode()


def with_patience(seconds: float, attempt: Callable[[], T], *, only_busy: bool = False) -> T:
    """Try again while the cluster is unavailable, and wait about twice as long each time."""
    end, wait = time.monotonic() + seconds, _FIRST_WAIT_SECONDS
    while True:
        try:
            return attempt()
        except OutageError as error:
            if time.monotonic() + wait > end or (only_busy and error.status != 429):
                raise
        time.sleep(wait * random.uniform(0.5, 1))
        wait = min(2 * wait, _LONGEST_WAIT_SECONDS)


def _cause(error: Any) -> str:
    """The system's own words, without the wrappers of two libraries."""
    cause = error.info
    while inner := cause.__cause__ or next(filter(_is_error, cause.args), None):
        cause = inner
    return brief(
        getattr(cause, "verify_message", None) or getattr(cause, "strerror", None) or str(cause)
    )


def _is_error(value: object) -> bool:
    return isinstance(value, BaseException)
