"""The URL of a corpus in a cluster."""

import os
import re
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import unquote

from greplore.errors import InputError

_DEFAULT_PORT = 9200
_HOST = r"(\[[0-9a-fA-F:.]+\]|[\w.-]+)(?::(\d{1,5}))?"
_FORM = "Write it as opensearch://HOST:PORT/NAME, or opensearch+https://USER@HOST:PORT/NAME."


@dataclass(frozen=True, slots=True)
class Address:
    """`place` is a folder or a file inside the corpus, or empty for all of it."""

    nodes: tuple[tuple[str, int], ...]
    uses_tls: bool
    name: str
    place: str = ""
    login: tuple[str, str] | None = field(default=None, repr=False)

    @classmethod
    def parse(cls, url: str) -> Self:
        """No error repeats any of the URL, since a mistyped one may have its password anywhere."""
        scheme, _, rest = url.partition("://")
        if scheme.lower() not in ("opensearch", "opensearch+http", "opensearch+https"):
            raise InputError(f"That is not the URL of a cluster. {_FORM}")
        authority, _, path = rest.partition("/")
        login, _, hosts = authority.rpartition("@")
        found = [re.fullmatch(_HOST, host) for host in hosts.split(",")]
        nodes = tuple((each[1], int(each[2] or _DEFAULT_PORT)) for each in found if each)
        if len(nodes) < len(found) or not all(0 < port < 65536 for _, port in nodes):
            raise InputError(
                f"The cluster's URL has no valid host and port. {_FORM} "
                "In a password, write / as %2F."
            )
        name, _, place = path.partition("/")
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,99}", name):
            raise InputError(
                "The cluster's URL needs a NAME of up to 100 small letters, digits, - and _. "
                + _FORM
            )
        user, _, password = map(unquote, login.partition(":"))
        user = user or os.environ.get("GREPLORE_OPENSEARCH_USER", "")
        password = password or os.environ.get("GREPLORE_OPENSEARCH_PASSWORD", "")
        uses_tls = scheme.lower().endswith("https")
        return cls(nodes, uses_tls, name, place.strip("/"), (user, password) if user else None)

    def __str__(self) -> str:
        """Without the user and the password."""
        hosts = ",".join(f"{host}:{port}" for host, port in self.nodes)
        return f"opensearch{'+https' * self.uses_tls}://{hosts}/{self.name}"
