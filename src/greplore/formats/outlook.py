"""Outlook's .msg: a message whose properties are the streams of an OLE container ([MS-OXMSG]).

python-oxmsg fails on some real messages, and extract-msg is under the GPL.
"""

import struct
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime, quote
from functools import partial
from typing import Any

from greplore.errors import require
from greplore.formats import rtf
from greplore.formats.builder import TextBuilder
from greplore.formats.context import Context
from greplore.formats.extracted import Extracted, Refusal, brief
from greplore.formats.html import add_paragraphs, declared_codec
from greplore.formats.mail import add_headers
from greplore.formats.ole import open_container, read_stream
from greplore.text.decode import codec_named, decode, detect_encoding
from greplore.text.lines import with_lf

_SUBJECT, _MESSAGE_ID, _SENT, _DELIVERED = 0x0037, 0x1035, 0x0039, 0x0E06
_BODY, _RTF_BODY, _HTML_BODY = 0x1000, 0x1009, 0x1013
_CODE_PAGE, _INTERNET_CODE_PAGE = 0x3FFD, 0x3FDE
# Each is a name, an Internet address, and an address that may be Exchange's own.
_SENDER, _RECIPIENT = (0x0C1A, 0x5D01, 0x0C1F), (0x3001, 0x39FE, 0x3003)
_RECIPIENT_KIND, _KINDS = 0x0C15, {1: "To", 2: "Cc", 3: "Bcc"}
_ATTACHED_DATA, _FILE_NAMES, _CONTENT_ID = 0x3701, (0x3707, 0x3704, 0x3001), 0x3712
_ATTACHED_MESSAGE = "__substg1.0_3701000D"
# The bytes before the list of properties, by what the storage holds.
_TOP_HEADER, _INNER_HEADER, _CHILD_HEADER = 32, 24, 8


class _Storage:
    """A message, a recipient or an attachment."""

    def __init__(self, container: Any, entry: Any, path: tuple[str, ...], header: int) -> None:
        self._container, self._path = container, path
        self.children = {child.name: child for child in entry.kids}
        listed = self._stream("__properties_version1.0")[header:]
        rows = struct.iter_unpack("<HHIQ", listed[: len(listed) // 16 * 16])
        # Type 3 is a number of 32 bits, and the rest of its field is undefined.
        self.numbers = {key: n & 0xFFFFFFFF if kind == 3 else n for kind, key, _, n in rows}
        self.codec = codec_named(f"cp{self.numbers.get(_CODE_PAGE)}")

    def child(self, name: str, header: int = _CHILD_HEADER) -> "_Storage":
        child = _Storage(self._container, self.children[name], (*self._path, name), header)
        child.codec = child.codec or self.codec
        return child

    def all_of(self, prefix: str) -> list["_Storage"]:
        return [self.child(name) for name in sorted(self.children) if name.startswith(prefix)]

    def data(self, key: int, kind: str = "0102") -> bytes:
        return self._stream(f"__substg1.0_{key:04X}{kind}")

    def text(self, key: int) -> str:
        wide = self.data(key, "001F").decode("utf-16-le", "replace").rstrip("\0")
        return wide or decode(self.data(key, "001E").rstrip(b"\0"), self.codec)

    def person(self, keys: tuple[int, int, int]) -> str:
        name, *addresses = map(self.text, keys)
        address = next((each for each in addresses if "@" in each), "")
        return (
            f'"{quote(name)}" <{address}>'
            if address and name not in ("", address)
            else name or address
        )

    def _stream(self, name: str) -> bytes:
        return read_stream(self._container, *self._path, name)


def extract(data: bytes, context: Context) -> Extracted:
    container = open_container(data)
    message = _Storage(container, container.root, (), _TOP_HEADER)
    message.codec = context.options.encoding_for(context.path) or message.codec
    # A name or a subject alone is too short to tell its encoding.
    texts = b"\n".join(message.data(key, "001E").rstrip(b"\0") for key in (_SUBJECT, _BODY))
    if message.codec or texts.isascii():
        return _message(message, context)
    message.codec, _, is_unsure = detect_encoding(texts)
    result = _message(message, context)
    return replace(result, guessed_encoding=message.codec) if is_unsure else result


def _message(message: _Storage, context: Context) -> Extracted:
    builder = TextBuilder()
    add_headers(builder, _headers(message))
    if (body := message.text(_BODY)).strip():
        builder.add(with_lf(body))
    elif page := message.data(_HTML_BODY):
        codec = declared_codec(page) or codec_named(f"cp{message.numbers.get(_INTERNET_CODE_PAGE)}")
        add_paragraphs(builder, decode(page, codec))
    elif markup := message.text(_HTML_BODY):
        add_paragraphs(builder, markup)
    elif packed := message.data(_RTF_BODY):
        rtf.add_document(builder, require("compressed_rtf", "formats").decompress(packed), context)
    for attachment in message.all_of("__attach_version1.0_"):
        name = next(filter(None, map(attachment.text, _FILE_NAMES)), "attachment")
        if _ATTACHED_MESSAGE in attachment.children:
            inner = attachment.child(_ATTACHED_MESSAGE, _INNER_HEADER)
            try:
                if not inner.numbers:
                    raise Refusal("an embedded object: save it as a file of its own")
                builder.include(_message(inner, context.inside(name)))
            except Refusal as refusal:
                builder.omit(f"{brief(name)}: {refusal}")
        elif attachment.text(_CONTENT_ID) and name.lower().endswith((".png", ".jpg", ".gif")):
            context.add_pictures(builder, [attachment.data(_ATTACHED_DATA)])
        else:
            context.add_file(builder, name, partial(attachment.data, _ATTACHED_DATA))
    return builder.finish()


def _headers(message: _Storage) -> dict[str, str]:
    headers = {
        "Subject": message.text(_SUBJECT),
        "From": message.person(_SENDER),
        "Message-ID": message.text(_MESSAGE_ID),
    }
    for recipient in message.all_of("__recip_version1.0_"):
        kind = _KINDS.get(recipient.numbers.get(_RECIPIENT_KIND, 1) & 3, "To")
        headers[kind] = ", ".join(filter(None, [headers.get(kind), recipient.person(_RECIPIENT)]))
    ticks = message.numbers.get(_SENT) or message.numbers.get(_DELIVERED) or 0
    if 0 < ticks < 1 << 61:  # tenths of a microsecond since 1601
        sent = datetime(1601, 1, 1, tzinfo=UTC) + timedelta(microseconds=ticks // 10)
        headers["Date"] = format_datetime(sent)
    return headers
