"""A run's folder: its settings, and each result and model call from the moment it is known."""

import hashlib
import json
import os
import platform
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from threading import Lock
from typing import Any

from filelock import FileLock, Timeout

from greplore import __version__
from greplore.disk import write_atomically
from greplore.errors import InputError

FORMAT = 1
PAGE = "report.html"
_SETTINGS, _RESULTS, _CALLS = "settings.json", "results.jsonl", "calls.jsonl"
RUN_FILES = (_SETTINGS, _RESULTS, _CALLS, PAGE)
Place = str | os.PathLike[str]
_PACKAGES = ("numpy", "stringzilla", "google-re2", "onnxruntime", "pydantic-ai-slim")


class Log:
    """Entries by key, appended to a JSON Lines file if there is one. A later entry wins."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._lock = Lock()
        self.entries: dict[str, Any] = {}
        data = path.read_bytes() if path and path.exists() else b""
        for line in data.splitlines():
            # A line that a kill cut short is work to do again.
            with suppress(ValueError, KeyError, TypeError):
                entry = json.loads(line)
                self.entries[entry.pop("key")] = entry
        self._opening = b"\n" if data and not data.endswith(b"\n") else b""

    def add(self, key: str, entry: Mapping[str, Any]) -> None:
        line = json.dumps({"key": key, **entry}).encode() + b"\n"
        with self._lock:
            self.entries[key] = entry
            if self._path:
                with self._path.open("ab") as file:
                    file.write(self._opening + line)
                self._opening = b""


class Journal:
    """A run's settings, trials and paid calls, kept in its folder so that it can resume."""

    def __init__(self, folder: Path | None, record: dict[str, Any]) -> None:
        self.record = record
        self.results = Log(folder and folder / _RESULTS)
        self.calls = Log(folder and folder / _CALLS)


@contextmanager
def open_journal(
    out: Place | None, fixed: Mapping[str, Any], free: Mapping[str, Any]
) -> Iterator[Journal]:
    """A run resumes only with the same `fixed` settings. The `free` ones choose what is run.

    A fixed setting that is None is not in use, so an arm that is added later may bring it.
    """
    fixed = json.loads(json.dumps({"format": FORMAT, "greplore": __version__, **fixed}))
    started = datetime.now(UTC).isoformat(timespec="seconds")
    record = {"fixed": fixed, **free, "started": started, "versions": _versions()}
    if out is None:
        yield Journal(None, record)
        return
    folder = Path(out)
    file = folder / _SETTINGS
    if folder.exists() and not folder.is_dir():
        raise InputError(f'"{folder}" is a file. Name a folder to keep the run in.')
    if not file.exists() and (taken := [n for n in RUN_FILES if (folder / n).exists()]):
        raise InputError(f'"{folder}" holds a {taken[0]} that is of no run. Name another folder.')
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(folder / ".lock", timeout=0))
        except Timeout:
            raise InputError(f'Another run is using "{folder}". Wait, or name another.') from None
        if file.exists():
            record["earlier"] = _earlier_records(file, fixed)
        write_atomically(file, json.dumps(record, indent=2).encode())
        yield Journal(folder, record)


def is_run(folder: Path) -> bool:
    with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
        return "greplore" in json.loads((folder / _SETTINGS).read_bytes())["fixed"]
    return False


def digest_of_files(*paths: Path) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()


def _earlier_records(file: Path, fixed: dict[str, Any]) -> list[Any]:
    """Also gives `fixed` the settings that only earlier sittings used."""
    try:
        earlier = json.loads(file.read_bytes())
        before = dict(earlier.pop("fixed"))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f'"{file}" is not the record of a run. Name another folder.') from None
    for name in sorted({*before, *fixed}):
        if fixed.get(name) is None:
            fixed[name] = before.get(name)
        elif before.get(name) not in (None, fixed[name]):
            raise InputError(
                f'The run in "{file.parent}" has {name} {before.get(name)!r}, not '
                f"{fixed.get(name)!r}. To resume it, use its settings. Otherwise name a new folder."
            )
    return [*earlier.pop("earlier", []), earlier]


def _versions() -> dict[str, str]:
    versions = {"greplore": __version__, "python": platform.python_version()}
    for name in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return {**versions, "platform": platform.platform()}
