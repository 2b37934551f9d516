"""Word: the body as it reads with all changes accepted, then notes, comments and headers."""

import re
from itertools import groupby
from xml.etree.ElementTree import Element

from greplore.formats.builder import TextBuilder
from greplore.formats.context import Context
from greplore.formats.docx_styles import WordLists, WordStyles
from greplore.formats.drawings import CHARTS, add_embedded, drawing_text
from greplore.formats.extracted import Extracted, Refusal, brief
from greplore.formats.office import blocks
from greplore.formats.office_signs import spell_signs, text_element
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


def extract(data: bytes, context: Context) -> Extracted:
    package = Package(data, context.budget)
    main = package.main_part("word/document.xml")
    related: dict[str, list[str]] = {}
    for _, kind, part in package.relations(main):
        if part in package:
            related.setdefault(kind, []).append(part)
    for kind in ("styles", "numbering", "footnotes", "endnotes", "comments"):
        if kind not in related and f"word/{kind}.xml" in package:
            related[kind] = [f"word/{kind}.xml"]
    styles = WordStyles(map(package.side_xml, related.get("styles", ())))
    lists = WordLists(map(package.side_xml, related.get("numbering", ())), styles)
    builder = TextBuilder()

    def tree_of(part: str) -> Element:
        tree = package.xml(part) if part == main else package.side_xml(part)
        if context.reads_all:
            spell_signs(tree, styles.font)
            _mark_struck(tree)
            lists.write_numbers(tree)
        return tree

    body = tree_of(main)
    embedded = _embedded_bodies(body, package, main, context) if context.reads_all else {}
    for text, element in blocks(body):
        if inner := embedded.pop(element, None):
            builder.include(inner)
        else:
            builder.add(text, level=styles.heading_level(element))
    for inner in embedded.values():  # Those in tables are there already, but for their omissions.
        builder.include(Extracted("", omission=inner.omission))
    for kind, title in _APPENDED.items():
        texts = [
            text.strip() for part in related.get(kind, ()) for text, _ in blocks(tree_of(part))
        ]
        builder.add_section(title, dict.fromkeys(texts) if kind in ("header", "footer") else texts)
    if context.reads_all:
        charts = package.reached(main, (*CHARTS, "chartUserShapes"))
        builder.add_section(
            "Charts", (drawing_text(package.side_xml(p), kind) for kind, p in charts)
        )
        add_embedded(builder, package, main, context)
    return package.finish(builder)


def _mark_struck(tree: Element) -> None:
    """Write struck-out text as ~~text~~, so that it is never taken for the document's word."""

    def is_struck(run: Element) -> bool:
        marks = (*run.findall("rPr/strike"), *run.findall("rPr/dstrike"))
        return any(attribute(mark, "val") not in ("0", "false", "off") for mark in marks)

    for paragraph in tree.iter("p"):
        for struck, runs in groupby(paragraph.iter("r"), is_struck):
            texts = [
                t for run in runs for t in run.findall("t") if struck and (t.text or "").strip()
            ]
            if texts:
                texts[0].text = re.sub(r"\A\s*(?!~~)", r"\g<0>~~", texts[0].text or "")
                texts[-1].text = re.sub(r"(?<=[^\s~])(?=\s*\Z)", "~~", texts[-1].text or "")


def _embedded_bodies(
    body: Element, package: Package, main: str, context: Context
) -> dict[Element, Extracted]:
    """Read each `altChunk`: a whole file of HTML, RTF or Word that Word shows in its place."""
    parts = {link: part for link, _, part in package.relations(main)}
    found = {}
    for chunk in list(body.iter("altChunk")):
        part = parts.get(attribute(chunk, "id") or "", "")
        try:
            # Such parts often have no telling name, and a .doc is known by its content.
            is_named = part.lower().endswith((".htm", ".html", ".xhtml", ".mht", ".mhtml", ".txt"))
            inner = context.inside(part if is_named else f"{part}.doc")
            found[chunk] = context.read(package.read(part), inner)
            context.budget.spend(len(found[chunk].text))  # One part may be named many times.
        except Refusal as refusal:
            found[chunk] = Extracted("", omission=f"embedded text {brief(part)}: {refusal}")
        chunk.tag, chunk[:] = "p", [text_element(found[chunk].text)]
    return found
