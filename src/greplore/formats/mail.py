"""One e-mail, or a web page saved as one: its headers, its body and its attachments."""

import re
from collections.abc import Mapping
from contextlib import suppress
from email import message_from_bytes
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.policy import Compat32
from email.utils import getaddresses, parsedate_to_datetime
from functools import partial
from mimetypes import guess_extension

from greplore.formats.builder import TextBuilder, whole
from greplore.formats.context import Context
from greplore.formats.extracted import Extracted, Refusal, brief
from greplore.formats.html import add_paragraphs, declared_codec
from greplore.structure.front_matter import Fields
from greplore.text.binary import is_binary
from greplore.text.decode import codec_named, decode, detect_encoding
from greplore.text.lines import with_lf

HEADERS = ("Subject", "From", "To", "Cc", "Bcc", "Reply-To", "Date", "Message-ID")
_BODY_TYPES = ("text/plain", "text/html")
_SIGNATURE_TYPES = ("pkcs7-signature", "x-pkcs7-signature", "pgp-signature")
_ENCODED_WORDS = re.compile(r"(?:=\?[^?\s]+\?[bBqQ]\?[^?]*\?=(?:\s+(?==\?))?)+")
# Apple Mail writes the message's length before it, and its own records after it.
_APPLE_LENGTH = re.compile(rb"(\d{1,10}) *\r?\n")


class _RawHeaders(Compat32):
    """Leaves headers as written. The default policy parses them all, ten times as slowly."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        return value


def extract(data: bytes, context: Context) -> Extracted:
    if length := _APPLE_LENGTH.match(data):
        data = data[length.end() : length.end() + int(length[1])]
    if data.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")):  # saved again by an editor
        data = detect_encoding(data).decode(data).encode()
    message = message_from_bytes(data.lstrip(b"\r\n"), policy=_RawHeaders())
    if not message.keys() and is_binary(data):
        raise Refusal("damaged: not a message")
    builder = TextBuilder()
    _add_message(builder, message, context)
    return builder.finish()


def add_headers(builder: TextBuilder, headers: Mapping[str, str]) -> None:
    """Start a message. `headers` has the decoded values of any of HEADERS."""
    headers = {name: " ".join(whole(value).split()) for name, value in headers.items()}
    if not any(headers.values()):
        return
    builder.start_part(_fields(headers))
    builder.add(headers.get("Subject") or "(no subject)", level=1, end="\n")
    builder.add("\n".join(f"{name}: {headers[name]}" for name in HEADERS[1:] if headers.get(name)))


def _fields(headers: Mapping[str, str]) -> Fields:
    """A person can be asked for by name, by address, or by both as the header has them."""
    fields: Fields = {"subject": headers["Subject"]} if headers.get("Subject") else {}
    for name in ("From", "To", "Cc"):
        if value := headers.get(name):
            people = [each for person in getaddresses([value]) for each in person if each]
            fields[name.lower()] = list(dict.fromkeys([*people, value]))
    with suppress(ValueError, OverflowError):
        fields["date"] = parsedate_to_datetime(headers.get("Date", "")).isoformat()
    return fields


def _add_message(builder: TextBuilder, message: Message, context: Context) -> None:
    charset = next(filter(None, map(codec_named, filter(None, message.get_charsets()))), None)
    values = {name: ", ".join(message.get_all(name, [])) for name in HEADERS}
    add_headers(builder, {name: _header_text(value, charset) for name, value in values.items()})
    attachments: list[Message] = []
    builder.include(_body(message, context, attachments))
    is_web_page = context.path.lower().endswith((".mht", ".mhtml"))
    for part in attachments:
        name = _file_name(part)
        if part.is_multipart():  # a forwarded message, or the headers of one that bounced
            for inner in _subparts(part):
                forwarded = TextBuilder()
                try:
                    _add_message(forwarded, inner, context.inside(name))
                    builder.include(forwarded.finish(may_be_empty=True))
                except Refusal as refusal:
                    builder.omit(f"{brief(name)}: {refusal}")
        elif (
            part.get_content_maintype() == "image"
            and (is_web_page or "Content-ID" in part)
            and (part.get_content_disposition() != "attachment")
        ):
            context.add_pictures(builder, map(_payload, [part]))
        elif not is_web_page:  # whose other parts are styles, scripts and fonts
            context.add_file(builder, name, partial(_attached, part))


def _body(part: Message, context: Context, attachments: list[Message]) -> Extracted:
    """The text that a mail program shows. The other parts are added to `attachments`."""
    builder = TextBuilder()
    kind = part.get_content_type()
    if kind == "multipart/encrypted":
        builder.omit("the body is encrypted: save it decrypted from a mail program")
    elif kind.startswith("multipart/") and part.is_multipart():
        bodies = [_body(each, context, attachments) for each in _subparts(part)]
        if kind == "multipart/alternative" and bodies:
            # The plain version comes first. It may be no more than "Open this in a browser".
            longest = max(len(body.text) for body in bodies)
            bodies = [next(body for body in bodies if len(body.text) >= 0.8 * longest)]
        for body in bodies:
            builder.include(body)
    elif kind == "message/delivery-status":
        builder.add("\n".join(f"{k}: {v}" for each in _subparts(part) for k, v in each.items()))
    elif part.get_content_subtype() in _SIGNATURE_TYPES:
        pass
    elif part.get_content_disposition() == "attachment" or not (
        kind in _BODY_TYPES or kind.startswith("multipart/")  # whose boundary is missing
    ):
        attachments.append(part)
    else:
        _add_text(builder, part, context)
    return builder.finish(may_be_empty=True)


def _add_text(builder: TextBuilder, part: Message, context: Context) -> None:
    data, is_html = _payload(part), part.get_content_subtype() == "html"
    try:
        body = context.plain_text(
            data, _charset(part) or (declared_codec(data) if is_html else None)
        )
    except Refusal:
        builder.omit("the body is damaged")
        return
    text = with_lf(body.text)
    if is_html:
        add_paragraphs(builder, text)
    else:
        is_flowed = str(part.get_param("delsp")).lower() == "yes"  # lines may break inside words
        builder.add(text.replace(" \n", "") if is_flowed else text)
    builder.include(Extracted("", guessed_encoding=body.guessed_encoding))


def _subparts(part: Message) -> list[Message]:
    return [each for each in part.get_payload() if isinstance(each, Message)]


def _payload(part: Message) -> bytes:
    if "Content-Transfer-Encoding" in part:  # The library does not know "base64 " for base64.
        part.replace_header("Content-Transfer-Encoding", part["Content-Transfer-Encoding"].strip())
    data = part.get_payload(decode=True)
    return data if isinstance(data, bytes) else b""


def _attached(part: Message) -> bytes:
    """An attachment's content. Text loses its charset here, so it is marked as UTF-8."""
    data = _payload(part)
    if part.get_content_maintype() == "text" and (codec := _charset(part)):
        return (
            data if is_binary(data, codec) else decode(data, codec).encode("utf-8-sig", "replace")
        )
    return data


def _charset(part: Message) -> str | None:
    """ASCII is what a mail program declares when it does not know."""
    label = part.get_content_charset("")
    return None if "ascii" in label else codec_named(label)


def _file_name(part: Message) -> str:
    name = _header_text(part.get_filename(""), None)
    extension = "" if "." in name else guess_extension(part.get_content_type()) or ""
    return (name or "attachment") + extension


def _header_text(value: str, charset: str | None) -> str:
    """Decode RFC 2047's encoded words, and the raw bytes that some programs send instead."""
    if not value.isascii():
        value = decode(value.encode("utf-8", "surrogateescape"), charset)
    return _ENCODED_WORDS.sub(_decoded_words, value)


def _decoded_words(words: re.Match[str]) -> str:
    try:
        pieces = decode_header(words[0])
    except HeaderParseError:
        return words[0]
    return "".join(
        piece if isinstance(piece, str) else decode(piece, codec_named((label or "").split("*")[0]))
        for piece, label in pieces
    )
