"""EPUB: the chapters in the order of the spine, a line for each paragraph."""

from greplore.formats.builder import TextBuilder
from greplore.formats.context import Context
from greplore.formats.extracted import Extracted, Refusal
from greplore.formats.html import add_paragraphs, declared_codec
from greplore.formats.package import Package, resolve
from greplore.text.decode import decode

_ENCRYPTION = "META-INF/encryption.xml"


def extract(data: bytes, context: Context) -> Extracted:
    package = Package(data, context.budget)
    rootfile = package.xml("META-INF/container.xml").find(".//rootfile")
    if rootfile is None:
        raise Refusal("damaged: it names no table of contents")
    name = rootfile.get("full-path", "")
    contents = package.xml(name)
    items = {item.get("id"): item for item in contents.iter("item")}
    spine = [items.get(entry.get("idref")) for entry in contents.iter("itemref")]
    chapters = dict.fromkeys(
        resolve(name, item.get("href", ""))
        for item in spine
        if item is not None and "ml" in item.get("media-type", "html")
    )
    # Free books list their fonts here, so only an encrypted chapter counts.
    if _ENCRYPTION in package:
        for reference in package.xml(_ENCRYPTION).iter("CipherReference"):
            if resolve("", reference.get("URI", "")) in chapters:
                raise Refusal("encrypted: the book is protected by DRM")
    missing = sum(chapter not in package for chapter in chapters)
    if missing and missing == len(chapters):
        raise Refusal("damaged: its chapters are missing")
    builder = TextBuilder()
    for chapter in chapters:
        if chapter in package:
            markup = package.read(chapter)
            add_paragraphs(builder, decode(markup, declared_codec(markup)))
    if missing:
        builder.omit(f"damaged: {missing} of its chapters missing")
    pictures = (
        resolve(name, item.get("href", ""))
        for item in items.values()
        if item.get("media-type") in ("image/png", "image/jpeg", "image/gif")
    )
    context.add_pictures(builder, (package.read(part) for part in pictures if part in package))
    return builder.finish()
