"""Word: the body as it reads with all changes accepted, then notes, comments and headers."""

import re
from xml.etree.ElementTree import Element

from greplore.formats.extracted import Draft, Extracted
from greplore.formats.office import blocks
from greplore.formats.package import Package, attribute

# These follow the body, so that none splits the sentence that refers to it.
_APPENDED = {
    "footnotes": "Footnotes",
    "endnotes": "Endnotes",
    "comments": "Comments",
    "diagramData": "Diagrams",
    "header": "Page headers",
    "footer": "Page footers",
}
_HEADING_STYLE = re.compile(r"heading ?([1-9])|title", re.IGNORECASE)
_BODY_LEVEL = 10


def extract(data: bytes) -> Extracted:
    package = Package(data)
    main = package.main_part("word/document.xml")
    related: dict[str, list[str]] = {}
    for _, kind, part in package.relations(main):
        if part in package:
            related.setdefault(kind, []).append(part)
    for kind in ("styles", "footnotes", "endnotes", "comments"):
        if kind not in related and f"word/{kind}.xml" in package:
            related[kind] = [f"word/{kind}.xml"]
    styles = {
        attribute(style, "styleId"): style
        for part in related.get("styles", ())
        for style in package.xml(part).iter("style")
    }
    draft = Draft()
    for text, element in blocks(package.xml(main)):
        level = _level(element, styles)
        draft.add(text, level=level if level < _BODY_LEVEL else None)
    for kind, title in _APPENDED.items():
        texts = [
            text.strip() for part in related.get(kind, ()) for text, _ in blocks(package.xml(part))
        ]
        if any(texts):
            draft.add(f"[{title}]", level=1)
            for text in dict.fromkeys(texts) if kind in ("header", "footer") else texts:
                draft.add(text)
    return draft.finish()


def _level(paragraph: Element, styles: dict[str | None, Element]) -> int:
    """A style's id is in the user's language, but its name and outline level are not."""
    element: Element | None = paragraph
    style_id = attribute(paragraph.find("pPr/pStyle"), "val")
    name = ""
    for _ in range(10):  # Styles may be based on each other in a circle.
        outline = attribute(element.find("pPr/outlineLvl"), "val") if element is not None else None
        if outline and outline.isdecimal():
            return int(outline) + 1
        if found := _HEADING_STYLE.fullmatch(name):
            return int(found[1] or 1)
        if not style_id or name.lower() == "subtitle":
            break
        element = styles.get(style_id)
        if element is None:
            name, style_id = style_id, None
        else:
            name = attribute(element.find("name"), "val") or ""
            style_id = attribute(element.find("basedOn"), "val")
    return _BODY_LEVEL
