"""PowerPoint 97 to 2003: a page for each slide, with its notes and comments ([MS-PPT]).

The libraries for it lose the text of some slides (office-oxide) or their edges (anydoc).
"""

import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from greplore.formats.builder import TextBuilder, paired, raised
from greplore.formats.context import Context
from greplore.formats.extracted import EMBEDDED_OBJECTS, ENCRYPTED, Extracted, Refusal
from greplore.formats.ole import open_container, read_stream, stored_pictures
from greplore.formats.symbols import as_drawn

_SLIDE, _SLIDE_LIST, _LISTED_SLIDE, _USER_EDIT, _TAGS = 0x03EF, 0x0FF0, 0x03F3, 0x0FF5, 0x138B
_TEXT_START, _WIDE_TEXT, _NARROW_TEXT, _TEXT_STYLE, _FONT = 0x0F9F, 0x0FA0, 0x0FA8, 0x0FA1, 0x0FB7
_STRING, _COMMENT, _FOOTERS, _OBJECT, _SHAPE_OPTIONS = 0x0FBA, 0x2EE0, 0x0FD9, 0x0FCC, 0xF00B
_PICTURE, _PICTURE_OPTION, _WORD_ART_OPTION = 0xF007, 0x4104, 0xC0
_TITLES = (b"\x00", b"\x06")
# The optional fields of a run's format in order: the bits that announce each, and its bytes.
_TAB_STOPS = 0x100000
_PARAGRAPH_FIELDS = (
    *((0xF, 2), (0x80, 2), (0x10, 2), (0x40, 2), (0x20, 4), (0x800, 2), (0x1000, 2), (0x2000, 2)),
    *((0x4000, 2), (0x100, 2), (0x400, 2), (0x8000, 2), (_TAB_STOPS, 2), (0x10000, 2)),
    *((0xE0000, 2), (0x200000, 2)),
)
_TYPEFACE, _SYMBOL_TYPEFACE, _POSITION = 0x10000, 0x800000, 0x80000
_CHARACTER_FIELDS = (
    *((0xFFFF, 2), (_TYPEFACE, 2), (0x200000, 2), (0x400000, 2), (_SYMBOL_TYPEFACE, 2)),
    *((0x20000, 2), (0x40000, 4), (_POSITION, 2)),
)


class _Record(NamedTuple):
    """A record that holds no others. `parent` is the kind and instance of the one that holds it."""

    kind: int
    instance: int
    content: bytes
    parent: tuple[int, int]


def extract(data: bytes, context: Context) -> Extracted:
    container = open_container(data)
    stream = read_stream(container, "PowerPoint Document")
    objects, document = _objects(stream, read_stream(container, "Current User"))
    fonts = {r.instance: _wide(r.content[:64]) for r in document if r.kind == _FONT}
    places = [r.content[20:32].ljust(12) for r in document if r.kind == _PICTURE]
    notes = _listed(document, 2, stream, objects)
    builder = TextBuilder()
    for number, slide in enumerate(_listed(document, 0, stream, objects).values(), 1):
        notes_id = next((r.content[16:20] for r in slide if r.kind == _SLIDE), b"")
        texts = list(_texts([*slide, *notes.get(notes_id, ())], fonts))
        title = " ".join(text for text, is_title in texts if is_title).strip()
        builder.start_page()
        if texts:
            builder.add(title or f"[Slide {number}]", level=1)
        builder.add("\n".join(text for text, is_title in texts if not is_title))
        for record in slide:
            if record.parent[0] == _COMMENT and (record.kind, record.instance) == (_STRING, 1):
                builder.add(f"[Comment] {_lines(_wide(record.content))}")
        if context.options.ocr:
            pictures = read_stream(container, "Pictures")
            for index in _picture_numbers(slide):
                for size, start in (struct.unpack("<I4xI", p) for p in places[index - 1 : index]):
                    context.add_pictures(builder, stored_pictures(pictures[start : start + size]))
    footers = (r for r in document if r.parent[0] == _FOOTERS and r.kind == _STRING)
    builder.add_section("Headers and footers", dict.fromkeys(_wide(r.content) for r in footers))
    if any(record.parent[0] == _OBJECT for record in document):
        builder.omit(EMBEDDED_OBJECTS)
    return builder.finish()


def _objects(stream: bytes, user: bytes) -> tuple[dict[int, int], list[_Record]]:
    """The place of each object's latest version, and the records of the document itself.

    A quick save appends the changed objects, with a directory and a link to the save before.
    """
    at = int.from_bytes(user[16:20], "little")
    if stream[at + 2 : at + 4] != _USER_EDIT.to_bytes(2, "little"):
        raise Refusal("damaged, or a presentation of PowerPoint 95 or earlier: save it as .pptx")
    size, document = struct.unpack_from("<4xI16xI", stream, at)
    if size > 28:  # The extra field names the key.
        raise Refusal(ENCRYPTED)
    objects: dict[int, int] = {}
    while at:
        before, directory = struct.unpack_from("<II", stream, at + 16)
        (size,) = struct.unpack_from("<I", stream, directory + 4)
        words = (
            word
            for (word,) in struct.iter_unpack("<I", stream[directory + 8 : directory + 8 + size])
        )
        for entry in words:
            for number, place in zip(range(entry >> 20), words, strict=False):
                objects.setdefault((entry & 0xFFFFF) + number, place)
        at = before if before < at else 0
    return objects, list(_records(stream, objects[document], objects[document] + 8))


def _records(
    stream: bytes, at: int, end: int, parent: tuple[int, int] = (0, 0)
) -> Iterator[_Record]:
    while at + 8 <= min(end, len(stream)):
        flags, kind, size = struct.unpack_from("<HHI", stream, at)
        start, at = at + 8, at + 8 + size
        if flags & 15 == 15 or kind == _TAGS:
            yield from _records(
                stream, start, min(at, end) if parent[0] else at, (kind, flags >> 4)
            )
        else:
            yield _Record(kind, flags >> 4, stream[start:at], parent)


def _listed(
    document: list[_Record], which: int, stream: bytes, objects: dict[int, int]
) -> dict[bytes, list[_Record]]:
    """The records of each slide (`which` 0) or page of notes (2), by its id, in the order shown."""
    pages: dict[bytes, list[_Record]] = {}
    shapes: dict[bytes, int] = {}
    outline: list[_Record] = []
    for record in (each for each in document if each.parent == (_SLIDE_LIST, which)):
        if record.kind == _LISTED_SLIDE:
            place = objects.pop(int.from_bytes(record.content[:4], "little"), len(stream))
            # The text of its placeholders follows in the list, and is read before its own shapes.
            outline = []
            pages[record.content[12:16]] = outline
            shapes[record.content[12:16]] = place
        else:
            outline.append(record)
    return {
        key: [*records, *_records(stream, shapes[key], shapes[key] + 8)]
        for key, records in pages.items()
    }


def _texts(records: list[_Record], fonts: dict[int, str]) -> Iterator[tuple[str, bool]]:
    """Each shape's text, and whether it is a title."""
    is_title = False
    for record, following in zip(records, [*records[1:], None], strict=False):
        if record.kind == _TEXT_START:
            is_title = record.content[:1] in _TITLES
        elif record.kind in (_WIDE_TEXT, _NARROW_TEXT):
            is_wide = record.kind == _WIDE_TEXT
            units = (
                struct.unpack(f"<{len(record.content) // 2}H", record.content)
                if is_wide
                else record.content
            )
            style = following.content if following and following.kind == _TEXT_STYLE else b""
            text = _lines(paired(_styled("".join(map(chr, units)), style, fonts)))
            if text.strip() not in ("", "*"):  # which stands for a date or a slide's number
                yield text, is_title
        elif record.kind == _SHAPE_OPTIONS:
            for option, _, extra in _options(record):
                if option & 0x3FFF == _WORD_ART_OPTION and _wide(extra).strip():
                    yield _lines(_wide(extra)), False
        elif record.kind == _STRING and record.parent[0] == _FOOTERS and record.content:
            yield _wide(record.content), False


def _styled(text: str, style: bytes, fonts: dict[int, str]) -> str:
    """The text with symbols and exponents as its runs' formats draw them."""
    at = done = covered = 0
    shown = ""
    with suppress(struct.error):
        while covered <= len(text):
            count, mask = struct.unpack_from("<I2xI", style, at)
            _, at = _fields(style, at + 10, mask, _PARAGRAPH_FIELDS)
            covered += count
        while done < len(text):
            count, mask = struct.unpack_from("<II", style, at)
            fields, at = _fields(style, at + 8, mask, _CHARACTER_FIELDS)
            font, private = (
                fonts.get(fields.get(key, -1)) for key in (_TYPEFACE, _SYMBOL_TYPEFACE)
            )
            run = as_drawn(text[done : done + count], font, private)
            is_exponent = 0 < fields.get(_POSITION, 0) <= 100 and shown[-1:].isdigit()
            shown, done = shown + (raised(run) if is_exponent else run), done + count
    return shown + as_drawn(text[done:], None)


def _fields(
    style: bytes, at: int, mask: int, layout: Iterable[tuple[int, int]]
) -> tuple[dict[int, int], int]:
    """The fields that a mask announces, and the place after them."""
    fields = {}
    for bits, size in layout:
        if mask & bits:
            fields[bits] = int.from_bytes(style[at : at + size], "little")
            at += size + (4 * fields[bits] if bits == _TAB_STOPS else 0)
    return fields, at


def _options(record: _Record) -> Iterator[tuple[int, int, bytes]]:
    """A shape's options: each one's code, its number, and any data that follows the table."""
    at = 6 * min(record.instance, len(record.content) // 6)
    for option, value in struct.iter_unpack("<HI", record.content[:at]):
        size = value if option & 0x8000 else 0
        yield option, value, record.content[at : at + size]
        at += size


def _picture_numbers(slide: list[_Record]) -> list[int]:
    options = (each for r in slide if r.kind == _SHAPE_OPTIONS for each in _options(r))
    return [value for option, value, _ in options if option == _PICTURE_OPTION and value]


def _wide(data: bytes) -> str:
    return data.decode("utf-16-le", "replace").partition("\0")[0]


def _lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\x0b", "\n")
