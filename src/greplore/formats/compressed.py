"""One compressed file: plain text, or a format of its own, as in page.html.gz."""

import bz2
import gzip
import io
import lzma
from dataclasses import replace

from greplore.formats.context import Context
from greplore.formats.extracted import Extracted, Refusal
from greplore.formats.registry import COMPRESSED, format_of, mail_format
from greplore.formats.unsupported import why_binary
from greplore.text.binary import is_binary
from greplore.text.decode import HEAD_BYTES


def extract(data: bytes, context: Context) -> Extracted:
    path = context.path.rpartition(".")[0]
    inner = format_of(path, context.options)
    declared = context.options.encoding_for(context.path)
    with _unpacked(data) as stream:
        head = stream.read(HEAD_BYTES)
        if context.reads_all:
            inner = inner or mail_format(path, head)
        if head[257:262] == b"ustar":
            raise Refusal("an archive of several files: unpack it, or search it as tar://::FILE")
        if inner is COMPRESSED or (not inner and is_binary(head, declared)):
            raise Refusal(why_binary(path, head))
        rest = stream.read(max(0, context.budget.left + 1 - len(head)))
    context.budget.spend(len(head) + len(rest))
    if not inner:
        return context.plain_text(head + rest, context.options.encoding_for(path))
    return context.read(head + rest, replace(context, path=path))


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
