"""Any store that fsspec can list: a bucket, an archive, a server's folder."""

import hashlib
import math
import os
import re
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

from greplore.disk import MAX_UNPACKED_BYTES
from greplore.errors import GreploreError, InputError, MissingExtraError, NotFoundError, require
from greplore.sources.remote_listing import Details, admit, entry_of, files_under
from greplore.sources.rules import Rules
from greplore.sources.store import Listing

# A listing costs a request for each thousand objects, and an agent searches many times a minute.
DEFAULT_REFRESH = 30.0
# Listing these costs no request, so it is done for every query.
_ON_THIS_MACHINE = {"file", "local", "memory", "zip", "dir"}
_ARCHIVES = {"zip", "tar", "libarchive"}
# With its own settings, the client tries for minutes before it admits an outage.
_S3_PATIENCE = {"connect_timeout": 5, "read_timeout": 15, "retries": {"max_attempts": 1}}
_S3_SETTINGS = ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "FSSPEC_S3_ENDPOINT_URL", "AWS_PROFILE")
_SECRET_OPTION = re.compile(r"key|secret|token|pass|credential|auth|connection_string|header", re.I)
_URL_SECRET = re.compile(r"(?<=://)[^/\s]*@|\?[\w.%-]+=[^\s\"']*")
# After this many failed downloads in a row, the rest wait for the next query.
_MAX_FAILURES = 8


class RemoteStore:
    """`source` is a URL or an fsspec file system. `refresh` is how many seconds a listing lasts."""

    parallel_reads = 16

    def __init__(
        self,
        source: Any,
        *,
        rules: Rules,
        refresh: float | None = None,
        storage_options: Mapping[str, Any] | None = None,
    ) -> None:
        self._fsspec = require("fsspec", "remote")
        self._rules = rules
        self._options = dict(storage_options or {})
        self._url = source if isinstance(source, str) else None
        self.filesystem: Any = None
        self.root = ""
        if self._url:
            links = self._url.split("::")
            self.protocols = [
                link.partition("://")[0] if "://" in link else "file" for link in links
            ]
            self._name = _URL_SECRET.sub("", self._url)
            if self.protocols[-1] == "file" and "://" not in links[-1]:
                self._url = "::".join([*links[:-1], os.path.abspath(os.path.expanduser(links[-1]))])
        else:
            self.filesystem, self.root = source, source.root_marker
            self.protocols = [_protocol_of(source)]
            if inner := getattr(source, "fs", None):
                self.protocols.append(_protocol_of(inner))
            self._name = f"the {self.protocols[0]} file system"
        if refresh is None:
            refresh = 0 if _ON_THIS_MACHINE.issuperset(self.protocols) else DEFAULT_REFRESH
        if not isinstance(refresh, int | float) or not refresh >= 0:
            raise InputError(f"refresh is {refresh!r}. Give a number of seconds, 0 or more.")
        self._refresh = refresh
        self.notice: str | None = None  # Set while scans are answered from an earlier listing.
        self._checked = -math.inf
        self._listed_at = ""
        self._listing: Listing | None = None
        self._served = Listing({})
        self._names: dict[str, str] = {}
        self._ignore_files: dict[str, tuple[str, bytes]] = {}
        self._failures: list[str] = []
        self._one_reader = threading.Lock()

    @property
    def key(self) -> str | None:
        if "memory" in self.protocols:
            return None
        if self._url:
            identity: list[Any] = [_URL_SECRET.sub("", self._url), _without_secrets(self._options)]
        else:
            settings = [self.filesystem.storage_args, self.filesystem.storage_options]
            identity = [self.protocols, _without_secrets(settings)]
        identity += [self._rules, [os.environ.get(name) for name in _S3_SETTINGS]]
        if " at 0x" in repr(identity):
            return None  # Made from an object that no other process can name.
        return f"{self._name}\0{hashlib.sha256(ascii(identity).encode()).hexdigest()}"

    @property
    def is_one_file(self) -> bool:
        return self.root.strip("/") in (name.strip("/") for name in self._names.values())

    @contextmanager
    def connection(self, failure: str) -> Iterator[Any]:
        """The file system of the last listing. An error in it begins with `failure`."""
        with self._one_reader:
            try:
                yield self.filesystem
            except InputError:
                raise
            except Exception as error:  # Each store's client has errors of its own.
                raise InputError(
                    f"{failure}: {self._cause(error)}. "
                    "Check the credentials and the connection, or use a local copy."
                ) from None

    def locate(self, path: str) -> None:
        return None

    def read(self, path: str) -> bytes:
        if path not in self._names:
            raise FileNotFoundError(0, "no longer in the store", path)
        if len(self._failures) >= _MAX_FAILURES:
            raise OSError(0, self._failures[-1])
        return self._fetch(self._names[path])

    def scan(self, *, thorough: bool = False) -> Listing:
        self._failures = []
        if self._listing and not thorough and time.monotonic() - self._checked < self._refresh:
            self.notice = (
                f"Changes to a remote store since {self._listed_at} are not seen yet: "
                f"it is listed every {self._refresh:g} s. Lower `refresh` to see them sooner."
            )
            return self._served
        self.notice = None
        try:
            listing = self._list()
        except GreploreError:
            raise
        except Exception as error:  # Each store's client has errors of its own.
            cause = self._cause(error)
            if isinstance(error, FileNotFoundError):
                raise NotFoundError(f"Cannot find {self._name}: {cause}. Check its name.") from None
            # A withdrawn permission is no outage: what was copied must not be served.
            if not self._listing or isinstance(error, PermissionError):
                self._checked = -math.inf
                raise InputError(
                    f"Cannot list {self._name}: {cause}. "
                    "Check the address, the credentials and the connection."
                ) from None
            # No name and no cause: a view may hide the root or the folder that they would show.
            warning = (
                f"A remote store cannot be reached ({type(error).__name__}). "
                f"Using the cached copy from {self._listed_at}."
            )
            listing = self._listing._replace(warnings=[warning])
        else:
            self._listing, self._listed_at = listing, time.strftime("%Y-%m-%d %H:%M:%S %Z")
        self._checked = time.monotonic()
        if listing != self._served:
            self._served = listing
        return self._served

    def _connect(self) -> Any:
        # An open archive goes on showing the file as it was.
        if self._url and (not self.filesystem or _ARCHIVES.intersection(self.protocols)):
            options = {"skip_instance_cache": True, **self._options}
            if self.protocols == ["s3"]:
                options["config_kwargs"] = {**_S3_PATIENCE, **options.get("config_kwargs", {})}
            if self.protocols[0] == "tar" and self._url.endswith(".tgz"):
                options.setdefault("tar", {"compression": "gzip"})
            for protocol in self.protocols:
                try:
                    self._fsspec.get_filesystem_class(protocol)
                except ImportError as error:
                    raise MissingExtraError(f"Cannot open {self._name}: {error}") from None
                except ValueError:
                    raise InputError(
                        f'No store is known as "{protocol}://". Try s3://, gs://, sftp:// or zip://.'
                    ) from None
            self.filesystem, self.root = self._fsspec.url_to_fs(self._url, **options)
            if self.protocols == ["s3"]:
                self.filesystem.retries = 2
        return self.filesystem

    def _list(self) -> Listing:
        filesystem = self._connect()
        filesystem.invalidate_cache()
        root = self.root.rstrip("/")
        files = {}
        for details in files_under(filesystem, self.root):
            name = details["name"]
            if root and name.strip("/") == root.strip("/"):
                path = _URL_SECRET.sub("", root).rpartition("/")[2]
                self._names = {path: name}
                return Listing({path: entry_of(filesystem, details)})
            files[
                name.lstrip("/").removeprefix(root.lstrip("/")).removeprefix("/").removeprefix("./")
            ] = details
        if not files and root:
            filesystem.ls(self.root)  # Tells an empty folder from one that is not there.
        packed = bool(_ARCHIVES.intersection(self.protocols))
        listing = admit(
            files, self._rules, partial(entry_of, filesystem), self._ignore_file, packed=packed
        )
        self._names = {path: files[path]["name"] for path in listing.entries}
        return listing

    def _ignore_file(self, details: Details) -> bytes:
        name, entry = details["name"], entry_of(self.filesystem, details)
        if self._ignore_files.get(name, ("",))[0] != entry.stamp:
            self._ignore_files[name] = entry.stamp, self._fetch(name)
        return self._ignore_files[name][1]

    def _fetch(self, name: str) -> bytes:
        filesystem = self.filesystem
        try:
            # Only asynchronous stores are safe to read from several threads.
            with nullcontext() if filesystem.async_impl else self._one_reader:
                if _ARCHIVES.intersection(self.protocols):
                    with filesystem.open(name) as member:  # It may hold more than it declares.
                        return bytes(member.read(MAX_UNPACKED_BYTES))
                data = bytes(filesystem.cat_file(name))
        except Exception as error:
            cause = self._cause(error)
            if filesystem.async_impl and not isinstance(error, FileNotFoundError | PermissionError):
                self._failures.append(cause)
            raise OSError(0, cause) from None
        self._failures = []
        return data

    def _cause(self, error: Exception) -> str:
        cause = _URL_SECRET.sub("", getattr(error, "strerror", None) or str(error))
        secrets = re.findall(r"://[^/\s:]*:([^/\s]+)@", self._url or "")
        secrets += [
            str(value) for name, value in self._options.items() if _SECRET_OPTION.search(name)
        ]
        for secret in secrets:
            cause = cause.replace(secret, "…") if len(secret) > 3 else cause
        return " ".join(cause.split())[:300].rstrip(".") or type(error).__name__


def _protocol_of(filesystem: Any) -> str:
    protocol = filesystem.protocol
    return str(protocol if isinstance(protocol, str) else protocol[0])


def _without_secrets(value: Any) -> Any:
    if isinstance(value, Mapping):
        kept = (name for name in sorted(value, key=str) if not _SECRET_OPTION.search(str(name)))
        return {name: _without_secrets(value[name]) for name in kept}
    if isinstance(value, list | tuple):
        return [_without_secrets(item) for item in value]
    if hasattr(value, "storage_options"):
        return [_protocol_of(value), _without_secrets([value.storage_args, value.storage_options])]
    return value
