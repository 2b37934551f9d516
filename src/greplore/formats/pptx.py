"""PowerPoint: a page for each slide, in the order shown, with its charts, notes and comments."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from greplore.formats.builder import TextBuilder
from greplore.formats.context import Context
from greplore.formats.drawings import add_embedded, drawing_texts
from greplore.formats.extracted import Extracted
from greplore.formats.office import blocks
from greplore.formats.office_signs import spell_signs
from greplore.formats.package import Package, attribute

_TITLES = ("title", "ctrTitle")


def extract(data: bytes, context: Context) -> Extracted:
    package = Package(data, context.budget)
    main = package.main_part("ppt/presentation.xml")
    parts = {link: part for link, _, part in package.relations(main)}
    builder = TextBuilder()
    for number, listed in enumerate(package.xml(main).iterfind("sldIdLst/sldId"), 1):
        name = parts[attribute(listed, "id") or ""]
        # The first version of the text had only the paragraphs of diagrams and charts.
        kinds = ("notesSlide",) if context.reads_all else ("diagramData", "chart", "notesSlide")
        related = [p for _, kind, p in package.relations(name) if kind in kinds and p in package]
        trees = [package.side_xml(part) for part in (name, *related)]
        for tree in trees:
            if context.reads_all:
                spell_signs(tree)
            _take(tree, ("sldNum",))
        title = _take(trees[0], _TITLES)
        texts = ["\n".join(filter(str.strip, (text for text, _ in blocks(tree)))) for tree in trees]
        if context.reads_all:
            texts[1:1] = drawing_texts(package, name)
            texts += _comments(package, name)
        builder.start_page()
        if title or any(texts):
            builder.add(title or f"[Slide {number}]", level=1)
        for text in texts:
            builder.add(text)
        if context.reads_all:
            add_embedded(builder, package, name, context)
    return package.finish(builder)


def _comments(package: Package, slide: str) -> Iterator[str]:
    """Older comments hold plain text. Newer ones, and their replies, hold paragraphs."""
    for _, part in package.reached(slide, ("comments",)):
        for comment in package.side_xml(part).iter("cm"):
            replies = comment.findall("replyLst/reply/txBody")
            bodies = (
                text for body in [*comment.findall("txBody"), *replies] for text, _ in blocks(body)
            )
            texts = [comment.findtext("text", ""), *bodies]
            yield from (f"[Comment] {text}" for text in texts if text.strip())


def _take(slide: Element, kinds: tuple[str, ...]) -> str:
    """Empty the placeholders of these kinds, and return their text."""
    texts: list[str] = []
    for shape in list(slide.iter("sp")):
        if attribute(shape.find("nvSpPr/nvPr/ph"), "type") in kinds:
            texts += [text for text, _ in blocks(shape)]
            shape.clear()
    return " ".join(texts).strip()
