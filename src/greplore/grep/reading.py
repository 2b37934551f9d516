"""Read a stream as chunks of whole lines in UTF-8, whatever its encoding."""

import codecs
from collections.abc import Iterable, Iterator
from io import BufferedIOBase
from itertools import chain

from greplore.text.binary import is_binary
from greplore.text.decode import HEAD_BYTES, detect_encoding

CHUNK_BYTES = 4 << 20


def chunks_of(stream: BufferedIOBase, declared: str | None = None) -> Iterator[bytes]:
    """What has arrived is handed on at once, so a pipe that stays open can be followed."""
    return whole_lines(_as_utf8(iter(lambda: stream.read1(CHUNK_BYTES), b""), declared))


def whole_lines(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Cut the pieces anew so that each ends in a line feed, the last one too."""
    unfinished: list[bytes] = []
    for piece in pieces:
        if end := piece.rfind(b"\n") + 1:
            yield b"".join([*unfinished, memoryview(piece)[:end]]) if unfinished else piece[:end]
            unfinished.clear()
        if end < len(piece):
            unfinished.append(piece[end:])
    if unfinished:
        yield b"".join([*unfinished, b"\n"])


def is_plain_utf8(place: str) -> bool:
    """Whether grep itself would take a file for text, judged by its start."""
    with open(place, "rb") as file:
        head = file.read(HEAD_BYTES)
    if b"\0" in head or head.startswith(b"%PDF-"):
        return False
    try:
        codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        return False
    return True


def _as_utf8(pieces: Iterator[bytes], declared: str | None) -> Iterator[bytes]:
    """The first piece that is not ASCII tells the encoding. UTF-8 and binary stay as they are."""
    for piece in pieces:
        # One byte is found many times faster than two.
        may_shift = b"\x1b" in piece and b"\x1b$" in piece
        if piece.isascii() and not (declared or may_shift or b"\0" in piece):
            yield piece
            continue
        is_text = b"\0" not in piece[:HEAD_BYTES] or not is_binary(piece, declared)
        if not is_text or (encoding := detect_encoding(piece, declared)).codec == "utf-8":
            yield from chain([piece], pieces)
        else:
            rest = chain([piece.removeprefix(encoding.mark)], pieces)
            for text in codecs.iterdecode(rest, encoding.codec, "replace"):
                yield text.encode("utf-8", "replace")
