"""PowerPoint 97 to 2003: a page for each slide, with its notes."""

import struct
from collections.abc import Iterator
from typing import Any

from greplore.errors import require
from greplore.formats.builder import TextBuilder, raised
from greplore.formats.context import Context
from greplore.formats.extracted import ENCRYPTED, Extracted, Refusal
from greplore.formats.ole import open_container, read_stream
from greplore.formats.symbols import as_drawn

# The kinds of record that the library passes over ([MS-PPT]).
_COMMENT, _EMBEDDED_OBJECT, _STRING, _TAG_DATA = 0x2EE0, 0x0FCC, 0x0FBA, 0x138B


def extract(data: bytes, context: Context) -> Extracted:
    library = require("office_oxide", "formats")
    stream = read_stream(open_container(data), "PowerPoint Document")
    if not stream:
        raise Refusal("damaged, or a presentation of PowerPoint 95 or earlier: save it as .pptx")
    try:
        slides = library.Document.from_bytes(data, "ppt").to_ir().get("sections", [])
    except library.OfficeOxideError as error:
        if "encrypted" in str(error):
            raise Refusal(ENCRYPTED) from error
        raise
    builder = TextBuilder()
    for number, slide in enumerate(slides, 1):
        elements = [*slide.get("elements", ()), *(slide.get("speaker_notes") or ())]
        titles = [each for each in elements if each.get("type") == "heading"][:1]
        body = "\n".join(filter(str.strip, (_text(e) for e in elements if e not in titles)))
        builder.start_page()
        if titles or body:
            builder.add("".join(map(_text, titles)).strip() or f"[Slide {number}]", level=1)
        builder.add(body)
        context.add_pictures(builder, (bytes(e["data"]) for e in elements if e.get("data")))
    comments = []
    for parent, kind, instance, content in _records(memoryview(stream)):
        if (parent, kind, instance) == (_COMMENT, _STRING, 1):
            comments.append(str(content, "utf-16-le", "replace").replace("\r", "\n"))
        elif parent == _EMBEDDED_OBJECT:
            builder.omit("embedded objects: save them as files of their own")
    builder.add_section("Comments", dict.fromkeys(comments))
    return builder.finish()


def _text(node: Any) -> str:
    """The text of any element of the library's document tree."""
    if isinstance(node, list):
        return "\n".join(filter(None, map(_text, node)))
    if not isinstance(node, dict):
        return ""
    if node.get("type") == "text":
        return as_drawn(node["text"], node.get("font_name"))
    if node.get("type") == "line_break":
        return "\n"
    if node.get("type") in ("paragraph", "heading"):
        text = ""
        for run in node.get("content", ()):
            is_exponent = text[-1:].isdigit() and "super" in str(run.get("vertical_align")).lower()
            text += raised(_text(run)) if is_exponent else _text(run)
        return text
    if "cells" in node:
        return "\t".join(" ".join(_text(cell).split()) for cell in node["cells"])
    return _text([node.get(key) for key in ("content", "rows", "items", "nested")])


def _records(data: memoryview, parent: int = 0) -> Iterator[tuple[int, int, int, memoryview]]:
    """Each record that holds no others: its parent's kind, its own, its instance, its content."""
    at = 0
    while at + 8 <= len(data):
        flags, kind, size = struct.unpack_from("<HHI", data, at)
        content, at = data[at + 8 : at + 8 + size], at + 8 + size
        if flags & 15 == 15 or kind == _TAG_DATA:
            yield from _records(content, kind)
        else:
            yield parent, kind, flags >> 4, content
