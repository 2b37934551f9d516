"""The container of named streams that Office used before 2007, and that Outlook still does."""

import io
import re
from collections.abc import Iterator
from typing import Any

from greplore.errors import require
from greplore.formats.extracted import Refusal

OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_PICTURE_START = re.compile(rb"\x89PNG\r\n\x1a\n|\xff\xd8\xff[\xe0\xe1]..(?:JFIF|Exif)", re.DOTALL)


def open_container(data: bytes) -> Any:
    """An `olefile.OleFileIO`."""
    olefile = require("olefile", "formats")
    try:
        container = olefile.OleFileIO(io.BytesIO(data))
    except (OSError, ValueError) as error:
        raise Refusal("damaged: cut short, or not the format that its name says") from error
    # A stream whose sectors run in a circle would be read up to any size that it declares.
    for entry in filter(None, container.direntries):
        entry.size = min(entry.size, len(data))
    return container


def stored_pictures(*streams: bytes) -> Iterator[bytes]:
    """The PNG and JPEG files in streams. Each is stored whole, and a decoder stops at its end."""
    for stream in streams:
        starts = [found.start() for found in _PICTURE_START.finditer(stream)]
        yield from (stream[a:b] for a, b in zip(starts, [*starts[1:], None], strict=False))


def read_stream(container: Any, *path: str) -> bytes:
    """A stream's content, or nothing if there is no such stream."""
    if container.get_type(list(path)) != require("olefile", "formats").STGTY_STREAM:
        return b""
    return bytes(container.openstream(list(path)).read())
