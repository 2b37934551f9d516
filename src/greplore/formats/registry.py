"""Which extractor reads which file. Asked about every file of a corpus, so it stays light."""

import os
import re
import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from greplore.disk import file_stamp
from greplore.errors import InputError
from greplore.formats.options import DEFAULT_OPTIONS, ReadOptions

if TYPE_CHECKING:
    from pathlib import Path

    from greplore.formats.custom import CustomExtractor

TIME_LIMIT_VARIABLE = "GREPLORE_EXTRACT_TIMEOUT"
# Enough for a PDF of many thousand pages.
DEFAULT_TIME_LIMIT = 60.0
# OCR takes a second or more for each page.
OCR_TIME_LIMIT = 1800.0
# A mailbox is given time to be read at this rate, which is slower than it is read.
MAILBOX_BYTES_A_SECOND = 1_000_000


class Format(NamedTuple):
    """A module of this package with `extract(data, context)`, and the libraries that it needs."""

    module: str
    libraries: tuple[str, ...] = ()


# Raise this when any extractor's output changes, so that cached text is extracted again.
_REVISION = 2
HTML = Format("html")
JSON = Format("json_text")
NOTEBOOK = Format("notebook")
COMPRESSED = Format("compressed")
MAIL = Format("mail")
MAILBOX = Format("mailbox")
PICTURE = Format("picture")
# The formats of the first version of the text. Any other file was then read as plain text.
_FIRST_FORMATS = {
    ".pdf": Format("pdf", ("pypdfium2",)),
    ".epub": Format("epub"),
    ".ipynb": NOTEBOOK,
    **dict.fromkeys((".docx", ".docm", ".dotx"), Format("docx")),
    **dict.fromkeys((".pptx", ".pptm", ".ppsx"), Format("pptx")),
    **dict.fromkeys((".xlsx", ".xlsm"), Format("xlsx", ("openpyxl",))),
    **dict.fromkeys((".html", ".htm", ".xhtml"), HTML),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), JSON),
    **dict.fromkeys((".gz", ".bz2", ".xz"), COMPRESSED),
}
FORMATS = {
    **_FIRST_FORMATS,
    ".dotm": _FIRST_FORMATS[".docx"],
    **dict.fromkeys((".potx", ".ppsm"), _FIRST_FORMATS[".pptx"]),
    **dict.fromkeys((".xltx", ".xltm"), _FIRST_FORMATS[".xlsx"]),
    ".doc": Format("doc", ("olefile",)),
    ".xls": Format("xls", ("olefile", "xlrd")),
    **dict.fromkeys((".ppt", ".pps"), Format("ppt", ("olefile",))),
    ".msg": Format("outlook", ("olefile", "compressed_rtf")),
    ".rtf": Format("rtf"),
    **dict.fromkeys((".odt", ".ods", ".odp", ".odg", ".ott", ".ots", ".otp"), Format("odf")),
    **dict.fromkeys((".fodt", ".fods", ".fodp"), Format("odf")),
    **dict.fromkeys((".eml", ".emlx", ".mht", ".mhtml"), MAIL),
    **dict.fromkeys((".mbox", ".mbx", ".mbox/mbox"), MAILBOX),  # the last is Apple Mail's export
    ".zip": Format("archive"),
}
PICTURE_EXTENSIONS = frozenset((".png", ".jpg", ".jpeg", ".tif", ".tiff", ".gif", ".bmp", ".webp"))
# Patterns are compiled on first use, since most searches need neither.
_HEADER_BLOCK = rb"(From .*\n)?((?:[!-9;-~]+:.*\n(?:[ \t].*\n)*+)+)"
_TRANSPORT_HEADER = rb"(?im)^(?:Message-ID|MIME-Version|Received|Return-Path|X-Mozilla-Status):"
# Enough for the headers that servers put before the sender's own.
MAIL_HEAD_BYTES = 16384
_registered: dict[str, "CustomExtractor"] = {}


def register_extractor(
    extension: str, extractor: "Callable[[Path], str] | str | Sequence[str] | None"
) -> None:
    """Read the files that end in `extension` with a function or a command, in this process.

    Args:
        extension: The end of the files' names, such as ".tiff".
        extractor: A function that takes a file's path and returns its text, or a command that
            prints the text; the path replaces `{}`, or comes last. A form feed in the text starts
            a page. None removes the extractor.
    """
    from greplore.formats.custom import CustomExtractor

    suffix = "." + extension.lower().lstrip("*").lstrip(".")
    if suffix.endswith(".") or any(c.isspace() or c in "/\\*," for c in suffix):
        raise InputError(f'"{extension}" is not a file extension. Give one such as ".tiff".')
    if extractor is None:
        _registered.pop(suffix, None)
    else:
        _registered[suffix] = CustomExtractor.of(extractor)


def extractor_signature(path: str, options: ReadOptions = DEFAULT_OPTIONS) -> str | None:
    """None for a plain file; otherwise a string that changes when its extractor does."""
    if _registered and (custom := custom_for(path)):
        signature = custom.signature
    elif found := format_of(path, options):
        signature = _signature(found)
    else:
        return None
    # A file that ran out of time deserves another try under another limit.
    return signature + os.environ.get(TIME_LIMIT_VARIABLE, "")


def cache_signatures(paths: Iterable[str], options: ReadOptions) -> list[tuple[str, str]]:
    """The files that have an `extractor_signature`, or that may turn out to be mail, with it."""
    signatures = []
    plain: set[str] = set()  # a large folder has few extensions
    for path in paths:
        if (ending := path[path.rfind(".") :]) in plain:
            continue
        # A quicker form of `may_be_mail`. In a Maildir's `cur`, a name ends with ":2," and flags.
        is_mail = len(ending) < 2 or "/" in ending or ":2," in ending
        if signature := extractor_signature(path, options) or (
            is_mail and extractor_signature(".mbox")
        ):
            signatures.append((path, signature))
        elif not (ending.lower() in FORMATS or _registered or options.ocr):
            plain.add(ending)
    return signatures


def may_be_mail(path: str) -> bool:
    """Whether a file is named as mail programs name theirs: with no extension, or in a Maildir."""
    folder, _, name = path.rpartition("/")
    return "." not in name[:-1] or (name[0].isdigit() and folder[-3:] in ("cur", "new"))


def mail_format(path: str, head: bytes) -> Format | None:
    """MAILBOX or MAIL, for a file without an extension that opens with a sent message's headers."""
    found = may_be_mail(path) and re.match(_HEADER_BLOCK, head[:MAIL_HEAD_BYTES])
    if not found or not re.search(_TRANSPORT_HEADER, found[2]):
        return None
    # A web server's reply has such headers too, but no sender.
    if not re.search(rb"(?im)^(?:From|Received):", found[2]):
        return None
    return MAILBOX if found[1] else MAIL


def registry_state() -> tuple[str, ...]:
    """Equal from one call to the next unless some file's signature may have changed."""
    signatures = (suffix + custom.signature for suffix, custom in _registered.items())
    return (os.environ.get(TIME_LIMIT_VARIABLE, ""), *signatures)


def format_of(path: str, options: ReadOptions) -> Format | None:
    extension = path[path.rfind(".") :].lower()
    if options.ocr and extension in PICTURE_EXTENSIONS:
        return PICTURE
    return (FORMATS if options.text_version > 1 else _FIRST_FORMATS).get(extension)


def custom_for(path: str) -> "CustomExtractor | None":
    endings = [suffix for suffix in _registered if path.lower().endswith(suffix)]
    return _registered[max(endings, key=len)] if endings else None


def time_limit(options: ReadOptions, mailbox_bytes: int = 0) -> float:
    """The seconds that a file may take. Unless the user sets them, a mailbox's size adds some."""
    setting = os.environ.get(TIME_LIMIT_VARIABLE) or (
        (OCR_TIME_LIMIT if options.ocr else DEFAULT_TIME_LIMIT)
        + mailbox_bytes / MAILBOX_BYTES_A_SECOND
    )
    try:
        seconds = float(setting)
    except ValueError:
        seconds = 0
    if not 0 < seconds <= 86_400:
        raise InputError(f'{TIME_LIMIT_VARIABLE} is "{setting}". Set it to 1 to 86400 seconds.')
    return seconds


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
    """Most formats can hold files of any other, so they depend on every library."""
    held = () if found in (HTML, JSON, NOTEBOOK, PICTURE) else FORMATS.values()
    libraries = sorted({library for each in held for library in each.libraries})
    stamps = " ".join(map(library_stamp, libraries))
    return f"{found.module}:{_REVISION}:{zlib.crc32(stamps.encode()):x}:"
