"""RTF: the body with all changes accepted, then notes, comments, text boxes and headers.

The libraries for it (striprtf, anydoc) leave out comments and headers, and read the Symbol font's
μ as m.
"""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from greplore.formats.builder import TextBuilder, paired, raised
from greplore.formats.context import Context
from greplore.formats.extracted import EMBEDDED_OBJECTS, Extracted, Refusal
from greplore.formats.symbols import as_drawn, field_text, is_symbol_font
from greplore.text.decode import codec_named, decode, detect_encoding

_TOKEN = re.compile(
    rb"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?"  # a control word and its number
    rb"|((?:[^\\{}]++|\\'[0-9a-fA-F]{2}|\\[\\{}])++)"  # text
    rb"|(\\.|[{}])",
    re.DOTALL,
)
_ESCAPE = re.compile(rb"\\'(..)|\\(.)|[\r\n\0]")
_NOT_ASCII = re.compile(r"[^\0-\x7f]+")
_MAX_DEPTH = 2000
_CHARACTERS = {
    "tab": "\t",
    "line": "\n",
    "emdash": "—",
    "endash": "–",
    "bullet": "•",
    "cell": "\t",
    "lquote": "‘",
    "rquote": "’",
    "ldblquote": "“",
    "rdblquote": "”",
    "nestcell": " ",
    "emspace": " ",
    "enspace": " ",
    "qmspace": " ",
    "zwj": "\u200d",
    "zwnj": "\u200c",
    "\\~": "\xa0",
    "\\_": "-",
    "row": "\n",
}
_PARAGRAPH_ENDS = ("par", "sect", "page", "\\\n", "\\\r")
# Where the text of a group goes. Those with a capital follow the body, under that title.
_DESTINATIONS = {
    "footnote": "Footnotes",
    "annotation": "Comments",
    "shptxt": "Text boxes",
    "dptxbxtext": "Text boxes",
    "fonttbl": "fonts",
    "fldinst": "field",
    "pict": "picture",
    **{f"header{side}": "Page headers" for side in ("", "l", "r", "f")},
    **{f"footer{side}": "Page footers" for side in ("", "l", "r", "f")},
    **dict.fromkeys(("shpinst", "shppict", "do"), "shape"),
}
_APPENDED = ("Footnotes", "Comments", "Text boxes", "Page headers", "Page footers")
# Settings, indexes, and second copies for older readers.
_SKIPPED = {
    *("colortbl", "stylesheet", "info", "listtable", "listoverridetable", "revtbl", "filetbl"),
    *("nonshppict", "shprslt", "nonesttables", "sp", "xe", "tc", "pn", "template", "objdata"),
    *("ftnsep", "ftnsepc", "aftnsep", "aftnsepc", "NeXTGraphic", "list", "listoverride"),
}
# These are read even after \*. OpenOffice puts that before a character style in running text.
_READ_IF_OPTIONAL = ("moMath", "moMathPara", "cs")
# Windows' numbers for the character sets of fonts, and their code pages.
_CODE_PAGES = {
    0: "cp1252",
    77: "mac-roman",
    128: "cp932",
    129: "cp949",
    130: "johab",
    134: "gb18030",
    136: "cp950",
    161: "cp1253",
    162: "cp1254",
    163: "cp1258",
    177: "cp1255",
    178: "cp1256",
    186: "cp1257",
    204: "cp1251",
    222: "cp874",
    238: "cp1250",
    254: "cp437",
    255: "cp850",
}
_DOCUMENT_CODECS = {"mac": "mac-roman", "pc": "cp437", "pca": "cp850"}


@dataclass(slots=True)
class _Group:
    """The formatting inside one pair of braces. A `destination` of None is not read."""

    destination: str | None = "body"
    font: int | None = None
    fallback_length: int = 1  # of the text that follows each \u for older readers
    hidden: bool = False
    deleted: bool = False
    is_raised: bool = False
    in_table: bool = False
    level: int | None = None


@dataclass(slots=True)
class _Flow:
    """The paragraphs of one destination, each with its level if it is a heading."""

    paragraphs: list[tuple[str, int | None]] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    def end_paragraph(self, level: int | None = None) -> None:
        self.paragraphs.append((paired("".join(self.pieces)).replace("\t\n", "\n"), level))
        self.pieces = []


def extract(data: bytes, context: Context) -> Extracted:
    builder = TextBuilder()
    add_document(builder, data, context)
    return builder.finish()


def add_document(builder: TextBuilder, data: bytes, context: Context) -> None:
    if b"\\bin" not in data and detect_encoding(data, "cp1252").codec.startswith("utf"):
        # A script that fills in a template writes Unicode as it is, which RTF does not provide for.
        data = _NOT_ASCII.sub(_as_controls, decode(data, "cp1252")).encode()
    if b"{\\rt" not in data[:64]:
        raise Refusal("damaged: not an RTF document")
    reader = _Reader(context.options.encoding_for(context.path))
    is_whole = reader.read(data)
    for flow in reader.flows.values():
        flow.end_paragraph()
    for text, level in reader.flows["body"].paragraphs:
        builder.add(text, level=level)
    for title in _APPENDED:
        texts = [text for text, _ in reader.flows[title].paragraphs]
        builder.add_section(title, dict.fromkeys(texts) if title.startswith("Page") else texts)
    context.add_pictures(builder, reader.pictures())
    if reader.has_objects:
        builder.omit(EMBEDDED_OBJECTS)
    if not is_whole:
        builder.omit("damaged: cut short")


class _Reader:
    def __init__(self, codec: str | None) -> None:
        self.flows = {name: _Flow() for name in ("body", "field", *_APPENDED)}
        self.has_objects = False
        self._pictures: list[bytearray] = []
        self._group = _Group()
        self._outer: list[_Group] = []
        self._codec = codec or "cp1252"
        self._default_font: int | None = None
        self._font_names: dict[int | None, str] = {}
        self._font_codecs: dict[int | None, str] = {}
        self._to_skip = 0
        self._is_optional = False  # after \*, a group of an unknown kind is passed over
        self._field_is_written = False

    def read(self, data: bytes) -> bool:
        """Returns whether the document has its end."""
        at = data.index(b"{")
        while token := _TOKEN.match(data, at):
            at = token.end()
            word, number, text, sign = token.groups()
            if text:
                self._text(text)
            elif word == b"bin":
                at += max(0, int(number or 0))
            elif sign == b"{":
                if len(self._outer) > _MAX_DEPTH:
                    raise Refusal("damaged: nested too deeply")
                self._outer.append(self._group)
                self._group, self._to_skip = replace(self._group), 0
            elif sign == b"}":
                # Some programs close the document early, and go on writing.
                if len(self._outer) > 1:
                    self._close_group()
                elif data.find(b"\\par", at) < 0:
                    return True
            elif self._group.destination:
                self._control((word or sign).decode("latin-1"), int(number) if number else None)
        return False

    def pictures(self) -> Iterator[bytes]:
        for digits in self._pictures:
            with suppress(ValueError):
                yield bytes.fromhex(digits.decode())

    def _close_group(self) -> None:
        closed, self._group = self._group, self._outer.pop()
        self._to_skip, self._is_optional = 0, False
        if closed.destination == self._group.destination:
            return
        if closed.destination == "field":
            instruction = "".join(self.flows["field"].pieces)
            self.flows["field"].pieces.clear()
            self._field_is_written = bool(character := field_text(instruction))
            self._write(character or "")
        elif closed.destination in _APPENDED:
            self.flows[closed.destination].end_paragraph()

    def _control(self, word: str, number: int | None) -> None:
        group = self._group
        is_optional, self._is_optional = self._is_optional, word == "\\*"
        if word == "fldinst" and group.destination == "field":
            group.destination = None  # of a field inside an instruction, only the result counts
        elif word in _DESTINATIONS:
            group.destination, group.in_table, group.level = _DESTINATIONS[word], False, None
        elif word == "upr":  # holds the same text twice: first for older readers, then as \ud
            group.destination = "shape"
        elif word == "ud":
            group.destination = self._outer[-2].destination if len(self._outer) > 1 else None
        elif word in _SKIPPED or (is_optional and word not in _READ_IF_OPTIONAL):
            self.has_objects |= word == "objdata"
            group.destination = None
        elif word == "fldrslt" and self._field_is_written:
            group.destination, self._field_is_written = None, False
        elif word in ("pngblip", "jpegblip"):
            self._pictures.append(bytearray())
            group.destination = "bitmap"
        elif word == "u" and number is not None:
            self._write(as_drawn(chr(number % 0x10000), self._font_names.get(self._font)))
            self._to_skip = group.fallback_length
        elif word in _CHARACTERS:
            if self._to_skip:
                self._to_skip -= 1
            else:
                self._write(_CHARACTERS[word])
        elif word in _PARAGRAPH_ENDS:
            if group.in_table:
                self._write(" ")
            elif (flow := self.flows.get(group.destination or "")) and not group.deleted:
                flow.end_paragraph(group.level)
        else:
            self._format(word, number)

    def _format(self, word: str, number: int | None) -> None:
        group = self._group
        if word == "f":
            group.font = number
        elif word == "plain":
            group.font, group.hidden, group.deleted, group.is_raised = None, False, False, False
        elif word == "pard":
            group.in_table, group.level = False, None
        elif word == "intbl":
            group.in_table = True
        elif word == "outlinelevel":
            group.level = number + 1 if number is not None and 0 <= number < 9 else None
        elif word == "v":
            group.hidden = number != 0
        elif word == "deleted":
            group.deleted = number != 0
        elif word in ("super", "up", "sub", "nosupersub"):
            group.is_raised = word in ("super", "up") and number != 0
        elif word == "uc":
            group.fallback_length = max(0, number or 0)
        elif word == "deff":
            self._default_font = number
        elif word == "fcharset" and number in _CODE_PAGES:
            self._font_codecs[group.font] = _CODE_PAGES[number]
        elif word == "cpg" and (codec := codec_named(f"cp{number}")):
            self._font_codecs[group.font] = codec
        elif word == "ansicpg" or word in _DOCUMENT_CODECS:
            self._codec = codec_named(_DOCUMENT_CODECS.get(word, f"cp{number}")) or self._codec

    @property
    def _font(self) -> int | None:
        return self._default_font if self._group.font is None else self._group.font

    def _text(self, escaped: bytes) -> None:
        destination = self._group.destination
        if destination == "bitmap":
            self._pictures[-1] += escaped
        if destination != "fonts" and destination not in self.flows:
            return
        data = _ESCAPE.sub(_unescaped, escaped)
        data, self._to_skip = data[self._to_skip :], max(0, self._to_skip - len(data))
        font = self._font_names.get(self._font, "")
        if destination == "fonts":
            self._font_names[self._font] = font + data.decode("latin-1").partition(";")[0].strip()
        elif destination != "field" and is_symbol_font(font):
            self._write(as_drawn(data.decode("latin-1"), font))
        else:
            codec = self._font_codecs.get(self._font, self._codec)
            # A font marked as Western is also what programs write when they mean no more than ANSI.
            is_default = codec == "cp1252" and self._codec in ("utf-8", "cp1252")
            self._write(data.decode(self._codec if is_default else codec, "replace"))

    def _write(self, text: str) -> None:
        group = self._group
        flow = self.flows.get(group.destination or "")
        if text and flow and not (group.hidden or group.deleted):
            after_digit = flow.pieces and flow.pieces[-1][-1] in "0123456789⁻"
            flow.pieces.append(raised(text) if group.is_raised and after_digit else text)


def _as_controls(text: re.Match[str]) -> str:
    units = struct.iter_unpack("<h", text[0].encode("utf-16-le"))
    return "{\\uc0" + "".join(f"\\u{unit}" for (unit,) in units) + "}"


def _unescaped(escape: re.Match[bytes]) -> bytes:
    return bytes([int(escape[1], 16)]) if escape[1] else escape[2] or b""
