"""What the catalog says of a file."""

import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from greplore.structure.front_matter import Fields

_PAGE_CHARS, _WIDE_PAGE_CHARS = 4096, 1536


class ExtentRecord(NamedTuple):
    """A range of a file's text. `digest` covers all that the cluster holds for it."""

    id: int
    start: int
    end: int
    line: int  # at its start
    digest: str
    size: int = 0  # of its folded text, in about UTF-8 bytes
    blocks: int = 0
    language: str = ""
    fields: Fields | None = None  # of its message, if it is one of several


class TextRecord(NamedTuple):
    """A file's text, or its markup."""

    line_count: int
    extents: Sequence[ExtentRecord]

    @property
    def length(self) -> int:
        return self.extents[-1].end


class FileRecord(NamedTuple):
    """A file, or a skipped folder. Without `body` it is not searched, and `reason` says why."""

    path: str
    stamp: str = ""
    size: int = 0
    modified: float = 0.0
    reason: str | None = None  # with a body, what was not read
    same_as: str | None = None  # its first name, if it has several
    body: TextRecord | None = None
    markup: TextRecord | None = None
    kind: int = 0
    is_wide: bool = False
    fields: Fields = {}  # noqa: RUF012
    guessed_encoding: str | None = None
    has_details: bool = False  # page starts, messages or OCR ranges, which lie beside its pages
    opening: tuple[int, int, str | None] = (0, 0, None)  # the section at its start

    @property
    def extents(self) -> list[ExtentRecord]:
        return [each for text in (self.body, self.markup) if text for each in text.extents]

    @property
    def page_chars(self) -> int:
        return _WIDE_PAGE_CHARS if self.is_wide else _PAGE_CHARS


# A file as it is now, or the path of one that is gone.
Change = FileRecord | str


def pack_changes(changes: Sequence[Change]) -> str:
    """As opaque text, so that any path and any field survives."""
    return b64encode(zlib.compress(json.dumps(changes).encode())).decode()


def unpack_changes(packed: str) -> Iterable[Change]:
    for row in json.loads(zlib.decompress(b64decode(packed))):
        if isinstance(row, str):
            yield row
        else:
            row[6:8], row[-1] = map(_text_record, row[6:8]), tuple(row[-1])
            yield FileRecord._make(row)


def _text_record(row: list[Any] | None) -> TextRecord | None:
    return TextRecord(row[0], list(map(ExtentRecord._make, row[1]))) if row else None
