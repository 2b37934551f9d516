"""One compressed file: plain text, or a format of its own, as in page.html.gz."""

import bz2
import gzip
import io
import lzma

from greplore.disk import MAX_UNPACKED_BYTES, TOO_LARGE
from greplore.formats.dispatch import extract_bytes
from greplore.formats.extracted import Extracted, Refusal
from greplore.formats.registry import COMPRESSED, format_of
from greplore.text.decode import HEAD_BYTES, decode, is_binary


def extract(data: bytes, path: str) -> Extracted:
    inner_path = path.rpartition(".")[0]
    inner = format_of(inner_path)
    with _unpacked(data) as stream:
        head = stream.read(HEAD_BYTES)
        if head[257:262] == b"ustar":
            raise Refusal("an archive of several files: unpack it, or search it as tar://::FILE")
        if inner is COMPRESSED or (not inner and is_binary(head)):
            raise Refusal("binary")
        rest = stream.read(MAX_UNPACKED_BYTES + 1 - len(head))
    if len(head) + len(rest) > MAX_UNPACKED_BYTES:
        raise Refusal(TOO_LARGE)
    return extract_bytes(inner_path, head + rest) if inner else Extracted(decode(head + rest))


def _unpacked(data: bytes) -> io.BufferedIOBase:
    packed = io.BytesIO(data)
    if data.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=packed)
    if data.startswith(b"BZh"):
        return bz2.BZ2File(packed)
    if data.startswith(b"\xfd7zXZ"):
        return lzma.LZMAFile(packed)
    if is_binary(data):
        raise Refusal("damaged: not a compressed file")
    return packed  # Browsers unpack a download and keep its name.
