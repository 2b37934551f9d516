"""Cut a file into extents, so that a large one is read in bounded memory.

Where an extent ends follows from the bytes up to there. So a file that has only grown, or that was
read in part before a time-out, keeps the extents that it has, and is cut as a new one would be.
"""

import codecs
import io
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, BinaryIO, NamedTuple

from stringzilla import hash as fast_hash

from greplore.disk import open_regular
from greplore.formats import Extracted, Unreadable, why_binary
from greplore.index.document import PAGE_COLUMNS, page_checksum
from greplore.index.segment import CONTINUES, ENDS_IN_LINE, Segment, encode
from greplore.sources.store import FieldedText
from greplore.structure.front_matter import Fields, front_matter
from greplore.structure.headings import find_headings
from greplore.structure.kinds import HEAD_CHARS, kind_of_file
from greplore.text.binary import is_binary
from greplore.text.chars import HYPHENS
from greplore.text.decode import HEAD_BYTES, Encoding, detect_encoding
from greplore.text.lines import count_line_ends

# The first extent holds nearly any book whole. Later ones are small, so that adding a line to a
# log costs little more than checking the rest.
FIRST_EXTENT_BYTES = 4 << 20
EXTENT_BYTES = 1 << 18
PAGE_BYTES = 4096
_LOOK_BACK_CHARS = 32

# Extents that need not be read again, by their digests.
KnownExtents = Mapping[int, tuple[Segment, int]]


class Position(NamedTuple):
    """A place in a file. Lines count from 1."""

    byte: int = 0
    char: int = 0
    line: int = 1


@dataclass(slots=True)
class Extent:
    """A file, or a part of one, ready to be written. A last extent has a stamp, others a digest."""

    path: str
    text: str
    codec: str
    pages: "array[int]"
    kind: int
    fields: Fields
    headings: Sequence[tuple[int, int, str]]  # with offsets in the whole file
    flags: int = 0
    is_named: bool = True  # whether its name and title are listed
    stored: bytes | None = None  # the text itself, where no local file has it
    markup: str | None = None
    guessed_encoding: str | None = None
    details: dict[str, Any] = field(default_factory=dict)
    omission: str | None = None
    stamp: str = ""
    digest: int | None = None
    chain: Sequence[int] = ()  # the digests of the extents before a last one

    @property
    def start(self) -> int:
        return self.pages[1]


def paginate(data: bytes, codec: str, start: Position) -> tuple[str, "array[int]"]:
    """Decode, and give the rows of the pages, which `document` describes."""
    decoder = codecs.getincrementaldecoder(codec)("replace")
    view = memoryview(data)
    rows, pieces = array("i"), []
    done, char, line = 0, start.char, start.line
    ends_in_return = False
    for at in range(0, len(data), PAGE_BYTES):
        end = min(at + PAGE_BYTES, len(data))
        piece = decoder.decode(data[at:end], end == len(data))
        end -= len(decoder.getstate()[0]) if end < len(data) else 0
        is_split = ends_in_return and piece.startswith("\n")  # a CRLF that lies over two pages
        line -= is_split
        rows.extend((start.byte + done, char, line, page_checksum(view[done:end])))
        pieces.append(piece)
        done, char = end, char + len(piece)
        line += count_line_ends(piece, 0, len(piece)) if "\r" in piece else piece.count("\n")
        ends_in_return = piece.endswith("\r")
    text = "".join(pieces)
    rows.extend((start.byte + done, char, line, line - (text[-1:] in ("", "\r", "\n"))))
    return text, rows


def read_file(
    path: str, stamp: str, place: str, declared: str | None, known: KnownExtents
) -> Iterator[Extent | Unreadable]:
    """The extents of a plain file on this machine, but for the known ones. Raises OSError."""
    with open(open_regular(place), "rb", buffering=0) as file:
        head = file.read(HEAD_BYTES)
        if is_binary(head, declared):
            yield Unreadable(why_binary(path, head))
            return
        data = head + _read_up_to(file, FIRST_EXTENT_BYTES + 1 - len(head))
        encoding = detect_encoding(data, declared)
        if encoding.stateful:
            text = encoding.decode(data + file.read())
            yield from read_extracted(path, stamp, Extracted(text), known)
            return
        digest = int(fast_hash(encode(f"{path}\0{declared}") + encoding.mark))
        position, chain, first = Position(len(encoding.mark)), list[int](), None
        is_ascii = encoding == Encoding("utf-8") and not declared
        for piece, flags in _pieces(file, data[len(encoding.mark) :], encoding.codec):
            # While all is ASCII, any encoding is still possible.
            if is_ascii and not (is_ascii := piece.isascii()) and chain:
                later = detect_encoding(piece)
                encoding = encoding if later.stateful or later.mark else later
            if flags:
                # Bytes after the piece may have decided its encoding.
                digest = int(fast_hash(piece, seed=digest ^ fast_hash(repr(encoding))))
                if digest in known:
                    first = first or _described(*known[digest])
                    position = _end_of(*known[digest])
                    chain.append(digest)
                    continue
            text, pages = paginate(piece, encoding.codec, position)
            first = first or (kind_of_file(path, text[:HEAD_CHARS]), front_matter(text))
            headings = [
                (at + position.char, n, title) for at, n, title in find_headings(text, path)
            ]
            extent = Extent(path, text, encoding.codec, pages, *first, headings, flags)
            extent.guessed_encoding = encoding.codec if encoding.unsure else None
            if not chain and extent.fields:
                extent.details["fields"] = extent.fields
            yield _linked(extent, stamp, digest, chain)
            position = Position(*pages[-PAGE_COLUMNS:-1])


def read_extracted(
    path: str, stamp: str, extracted: Extracted, known: KnownExtents
) -> Iterator[Extent]:
    """The extents of a text that the cache must hold itself. Each of its parts starts one."""
    whole = extracted.text
    headings = sorted(extracted.headings) or find_headings(whole, path)
    own_fields = front_matter(whole)
    parts = list(extracted.parts)
    if len(parts) == 1 and not parts[0][0]:
        own_fields = {**own_fields, **parts.pop()[1]}
    details: dict[str, Any] = {"fields": own_fields, "page_starts": extracted.pages, "parts": parts}
    details |= {"ocr": extracted.ocr, "guessed_encoding": extracted.guessed_encoding}
    fields_from = {0: own_fields, **{at: each for at, each in parts if at < len(whole)}}
    starts = sorted(fields_from)
    kind = kind_of_file(path, whole[:HEAD_CHARS])
    position, chain = Position(), list[int]()
    for start, end in zip(starts, [*starts[1:], len(whole)], strict=True):
        file = io.BytesIO(whole[start:end].encode("utf-8", "replace"))
        for piece, flags in _pieces(file, file.read(FIRST_EXTENT_BYTES + 1), "utf-8"):
            flags |= CONTINUES * (end < len(whole))
            text, pages = paginate(piece, "utf-8", position._replace(byte=0))
            position = Position(*pages[-PAGE_COLUMNS:-1])
            digest = (
                int(fast_hash(encode(f"{path}\0{stamp}\0{position}\0") + piece)) if flags else 0
            )
            if flags and digest in known:
                chain.append(digest)
                continue
            low = bisect_left(headings, (pages[1],))
            high = bisect_left(headings, (position.char,)) if flags else len(headings)
            fields = fields_from[start]
            extent = Extent(path, text, "utf-8", pages, kind, fields, headings[low:high], flags)
            extent.stored, extent.guessed_encoding = piece, extracted.guessed_encoding
            if not chain:
                extent.details = {name: value for name, value in details.items() if value}
                extent.markup = extracted.markup
            extent.omission = None if flags else extracted.omission
            yield _linked(extent, stamp, digest, chain)


def bare_extent(path: str, stamp: str, content: FieldedText) -> Extent | None:
    """A short cut past `read_extracted`, for a bare text that fits one extent."""
    data, fields, is_bare = content
    if not is_bare or len(data) > EXTENT_BYTES:
        return None
    text, pages = paginate(data, "utf-8", Position())
    extent = Extent(path, text, "utf-8", pages, kind_of_file(path, text[:HEAD_CHARS]), fields, ())
    extent.stored, extent.details, extent.stamp = data, {"fields": fields}, stamp
    extent.is_named = False
    return extent


def _linked(extent: Extent, stamp: str, digest: int, chain: list[int]) -> Extent:
    if extent.flags:
        extent.digest = digest
        chain.append(digest)
    else:
        extent.stamp, extent.chain = stamp, chain
    return extent


def _described(segment: Segment, extent: int) -> tuple[int, Fields]:
    """The kind and the fields that a file's first extent found, which hold for the others."""
    return segment.kinds[extent], segment.details(extent).get("fields", {})


def _end_of(segment: Segment, extent: int) -> Position:
    end = PAGE_COLUMNS * segment.text_of(extent)[2]
    return Position(*segment.numbers("pages", end - PAGE_COLUMNS, end - 1))


def _read_up_to(file: BinaryIO, size: int) -> bytes:
    """Asks for little at first, since most files are small and a large buffer is slow to make."""
    pieces: list[bytes] = []
    while size > 0 and (piece := file.read(size if pieces else min(size, 1 << 16))):
        pieces.append(piece)
        size -= len(piece)
    return b"".join(pieces)


def _pieces(file: BinaryIO, data: bytes, codec: str) -> Iterator[tuple[bytes, int]]:
    """The bytes of each extent, with its flags. `data` is what has been read already."""
    size = FIRST_EXTENT_BYTES - 4  # a byte-order mark may have been taken off
    while len(data) > size:
        end, flags = _cut(data[:size], codec)
        yield data[:end], flags
        size = EXTENT_BYTES
        data = data[end:]
        data += _read_up_to(file, size + 1 - len(data))
    yield data, 0


def _cut(data: bytes, codec: str) -> tuple[int, int]:
    """Where to end an extent, within its last stretch: after a paragraph, a line or a word."""
    unit = len("\n".encode(codec))
    low = len(data) - EXTENT_BYTES // 2
    for mark in ("\n\n", "\n\r\n", "\n", " ", "\t", ","):
        ending, at = mark.encode(codec), len(data)
        while (at := data.rfind(ending, low, at)) >= 0:
            # After a hyphen, the word may go on in a later line.
            before = data[at - _LOOK_BACK_CHARS * unit : at].decode(codec, "ignore").rstrip()
            if not at % unit and not before.endswith(tuple(HYPHENS)):
                return at + len(ending), CONTINUES | ENDS_IN_LINE * ("\n" not in mark)
    end = len(data) - EXTENT_BYTES // 4
    decoder = codecs.getincrementaldecoder(codec)("replace")
    if decoder.decode(data[:end]).endswith("\r"):
        decoder.decode(data[end : end + unit])
        end += unit
    return end - len(decoder.getstate()[0]), CONTINUES | ENDS_IN_LINE
