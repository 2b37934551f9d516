"""Choose the built-in extractor for a file, and run it."""

import io
import re
import threading
import time
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import BinaryIO

from greplore.errors import MissingExtraError, install_hint
from greplore.formats import registry
from greplore.formats.context import Context
from greplore.formats.extracted import ENCRYPTED, Extracted, Refusal, brief
from greplore.formats.ole import OLE_SIGNATURE, open_container
from greplore.formats.options import ReadOptions
from greplore.formats.registry import Format
from greplore.text.binary import is_binary

NEEDS_EXTRA = f'needs the "formats" extra. {install_hint("formats")}'
# The rest of the time limit is for handing back what was read until then.
_READING_SHARE = 0.8
# PDFium must not be called from two threads at once.
_ONE_AT_A_TIME = threading.Lock()
# The part or stream by which each Office format is known, whatever the file is called.
_BY_CONTENT = {
    "word/document.xml": ".docx",
    "xl/workbook.xml": ".xlsx",
    "ppt/presentation.xml": ".pptx",
    "content.xml": ".odt",
    "worddocument": ".doc",
    "workbook": ".xls",
    "book": ".xls",
    "powerpoint document": ".ppt",
    "__properties_version1.0": ".msg",
}
_OFFICE = {registry.FORMATS[extension] for extension in (*_BY_CONTENT.values(), ".rtf")}
# These extensions are also given to plain text and to web pages.
SHARED_WITH_TEXT = {registry.FORMATS[extension] for extension in (".doc", ".xls", ".msg", ".rtf")}
_WEB_PAGE = re.compile(rb"<(?:!doctype html|html|table|body)\b", re.IGNORECASE)
_MAIL = re.compile(
    rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*)*?(?:MIME-Version|Received|From):", re.IGNORECASE
)


def extract_file(path: str, file: BinaryIO, options: ReadOptions) -> Extracted:
    """Raises Refusal."""
    is_mailbox = _format_of(path, file.read(registry.MAIL_HEAD_BYTES), options) is registry.MAILBOX
    seconds = registry.time_limit(options, file.seek(0, io.SEEK_END) if is_mailbox else 0)
    context = Context(path, options, _read, time.monotonic() + _READING_SHARE * seconds)
    file.seek(0)
    if not is_mailbox:
        return _read(file.read(), context)
    from greplore.formats import mailbox

    with _as_refusal():  # A mailbox may be larger than memory.
        return mailbox.extract_stream(file, context)


def first_version_text(path: str, data: bytes) -> str | None:
    """Version 1 of the text of a file that is in the index. None if it has no such text.

    This runs in the caller's process, since a worker takes longer to start than most files do to
    read, and one has already read this file without harm.
    """
    if registry.custom_for(path):
        return None
    with _ONE_AT_A_TIME, warnings.catch_warnings(action="ignore"), suppress(Refusal):
        return extract_file(path, io.BytesIO(data), ReadOptions(text_version=1)).text
    return None


def lacks_library(found: Format) -> bool:
    return any(registry.library_stamp(library) == "absent" for library in found.libraries)


def _read(data: bytes, context: Context) -> Extracted:
    with _as_refusal():
        found = _format_of(context.path, data, context.options)
        if found in _OFFICE:
            found = _true_format(data, found)
        if found is None:
            return context.plain_text(data)
        extracted: Extracted = import_module(f"{__package__}.{found.module}").extract(data, context)
        return extracted


def _format_of(path: str, head: bytes, options: ReadOptions) -> Format | None:
    named = registry.format_of(path, options)
    return named or (registry.mail_format(path, head) if options.text_version > 1 else None)


def _true_format(data: bytes, named: Format) -> Format | None:
    """Programs save RTF, HTML and newer formats as .doc or .xls, and Office opens them all."""
    names: list[str] = []
    if data[:64].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{\\rt"):
        return registry.FORMATS[".rtf"]
    if data.startswith(OLE_SIGNATURE):
        # The newer formats use this container only to hold an encrypted file.
        if "olefile" not in named.libraries and "EncryptedPackage".encode("utf-16-le") in data:
            raise Refusal(ENCRYPTED)
        names = [entry.name.lower() for entry in open_container(data).root.kids]
        if "encryptedpackage" in names:
            raise Refusal(ENCRYPTED)
    elif data.startswith(b"PK\x03\x04") and zipfile.is_zipfile(io.BytesIO(data)):
        names = zipfile.ZipFile(io.BytesIO(data)).namelist()
    elif named in SHARED_WITH_TEXT and not is_binary(data):
        if _MAIL.match(data, 0, 4096):
            return registry.MAIL
        return registry.HTML if _WEB_PAGE.search(data, 0, 4096) else None
    found = [registry.FORMATS[ending] for name, ending in _BY_CONTENT.items() if name in names]
    return named if named in found or not found else found[0]


@contextmanager
def _as_refusal() -> Iterator[None]:
    try:
        yield
    except Refusal:
        raise
    except MissingExtraError as error:
        raise Refusal(NEEDS_EXTRA) from error
    except RecursionError:
        raise Refusal("damaged: nested too deeply") from None
    except MemoryError:
        raise Refusal("too large for this machine's memory") from None
    except Exception as error:  # Parsers raise every kind of error at a damaged file.
        raise Refusal(f"damaged: {brief(str(error)) or type(error).__name__}") from error
