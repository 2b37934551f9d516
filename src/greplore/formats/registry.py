"""Which extractor reads which file. Asked about every file of a corpus, so it stays light."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from greplore.errors import InputError
from greplore.formats.options import DEFAULT_OPTIONS, ReadOptions

if TYPE_CHECKING:
    from pathlib import Path

    from greplore.formats.custom import Custom

TIME_LIMIT_VARIABLE = "GREPLORE_EXTRACT_TIMEOUT"
# Enough for a PDF of many thousand pages.
DEFAULT_TIME_LIMIT = 60.0


class Format(NamedTuple):
    """A module of this package with `extract(data)`. Raise `version` when its output changes."""

    module: str
    version: int
    library: str | None = None


HTML = Format("html", 1)
JSON = Format("json_text", 1)
NOTEBOOK = Format("notebook", 1)
COMPRESSED = Format("compressed", 1)
FORMATS = {
    ".pdf": Format("pdf", 1, "pypdfium2"),
    ".epub": Format("epub", 1),
    ".ipynb": NOTEBOOK,
    **dict.fromkeys((".docx", ".docm", ".dotx"), Format("docx", 1)),
    **dict.fromkeys((".pptx", ".pptm", ".ppsx"), Format("pptx", 1)),
    **dict.fromkeys((".xlsx", ".xlsm"), Format("xlsx", 1, "openpyxl")),
    **dict.fromkeys((".html", ".htm", ".xhtml"), HTML),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), JSON),
    **dict.fromkeys((".gz", ".bz2", ".xz"), COMPRESSED),
}
_registered: dict[str, "Custom"] = {}


def register_extractor(
    extension: str, extractor: "Callable[[Path], str] | str | Sequence[str] | None"
) -> None:
    """Read the files that end in `extension` with a function or a command, in this process.

    A function takes the file's path and returns its text. A command prints the text; the path
    replaces `{}`, or comes last. A form feed in the text starts a page. None undoes this.
    """
    from greplore.formats.custom import Custom

    suffix = "." + extension.lower().lstrip("*").lstrip(".")
    if suffix.endswith(".") or any(c.isspace() or c in "/\\*," for c in suffix):
        raise InputError(f'"{extension}" is not a file extension. Give one such as ".tiff".')
    if extractor is None:
        _registered.pop(suffix, None)
    else:
        _registered[suffix] = Custom.of(extractor)


def extractor_signature(path: str, options: ReadOptions = DEFAULT_OPTIONS) -> str | None:
    """None for a plain file; otherwise a string that changes when its extractor does."""
    if _registered and (custom := custom_for(path)):
        signature = custom.signature
    elif found := format_of(path):
        signature = _signature(found)
        if found is COMPRESSED and (inner := format_of(path.rpartition(".")[0])):
            signature += "+" + _signature(inner)
    else:
        return None
    # A file that ran out of time deserves another try under another limit.
    return signature + os.environ.get(TIME_LIMIT_VARIABLE, "")


def registry_state() -> tuple[str, ...]:
    """Equal from one call to the next unless some file's signature may have changed."""
    signatures = (suffix + custom.signature for suffix, custom in _registered.items())
    return (os.environ.get(TIME_LIMIT_VARIABLE, ""), *signatures)


def format_of(path: str) -> Format | None:
    return FORMATS.get(path[path.rfind(".") :].lower())


def custom_for(path: str) -> "Custom | None":
    endings = [suffix for suffix in _registered if path.lower().endswith(suffix)]
    return _registered[max(endings, key=len)] if endings else None


def time_limit() -> float:
    setting = os.environ.get(TIME_LIMIT_VARIABLE) or DEFAULT_TIME_LIMIT
    try:
        seconds = float(setting)
    except ValueError:
        seconds = 0
    if not 0 < seconds <= 86_400:
        raise InputError(f'{TIME_LIMIT_VARIABLE} is "{setting}". Set it to 1 to 86400 seconds.')
    return seconds


def file_stamp(path: str | None) -> str:
    try:
        status = os.stat(path or "")
    except (OSError, ValueError):
        return "absent"
    return f"{status.st_size}.{status.st_mtime_ns}"


@cache
def library_stamp(library: str) -> str:
    """Changes with each install. Asking for the version would take longer than a search."""
    from importlib.util import find_spec

    try:
        spec = find_spec(library)
    except (ImportError, ValueError):
        spec = None
    return file_stamp(spec.origin if spec else None)


@cache
def _signature(found: Format) -> str:
    return f"{found.module}:{found.version}:{found.library and library_stamp(found.library)}:"
