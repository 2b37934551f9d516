"""PowerPoint: a page for each slide, in the order shown, with its diagrams and notes."""

from xml.etree.ElementTree import Element

from greplore.formats.extracted import Draft, Extracted
from greplore.formats.office import blocks
from greplore.formats.package import Package, attribute

_TITLES = ("title", "ctrTitle")


def extract(data: bytes) -> Extracted:
    package = Package(data)
    main = package.main_part("ppt/presentation.xml")
    parts = {link: part for link, _, part in package.relations(main)}
    draft = Draft()
    for number, listed in enumerate(package.xml(main).iterfind("sldIdLst/sldId"), 1):
        name = parts[attribute(listed, "id") or ""]
        slide = package.xml(name)
        title = _take(slide, _TITLES)
        body = [slide]
        for _, kind, part in package.relations(name):
            if kind in ("diagramData", "chart", "notesSlide") and part in package:
                body.append(package.xml(part))
        for tree in body:
            _take(tree, ("sldNum",))
        texts = ["\n".join(filter(str.strip, (text for text, _ in blocks(tree)))) for tree in body]
        draft.start_page()
        if title or any(texts):
            draft.add(title or f"[Slide {number}]", level=1)
        for text in texts:
            draft.add(text)
    return draft.finish()


def _take(slide: Element, kinds: tuple[str, ...]) -> str:
    """Empty the placeholders of these kinds, and return their text."""
    texts: list[str] = []
    for shape in list(slide.iter("sp")):
        if attribute(shape.find("nvSpPr/nvPr/ph"), "type") in kinds:
            texts += [text for text, _ in blocks(shape)]
            shape.clear()
    return " ".join(texts).strip()
