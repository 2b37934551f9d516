"""What Office files keep beside their text: charts, diagrams, pictures and embedded files."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from xml.etree.ElementTree import Element

from greplore.formats.builder import TextBuilder
from greplore.formats.context import Context
from greplore.formats.extracted import brief
from greplore.formats.number_format import format_number
from greplore.formats.office import blocks
from greplore.formats.office_signs import spell_signs
from greplore.formats.package import Package

CHARTS = ("chart", "chartEx")
_DRAWINGS = (*CHARTS, "drawing", "chartUserShapes", "diagramData")


def drawing_texts(package: Package, owner: str, *, with_data: bool = True) -> Iterator[str]:
    """The text boxes, diagrams and charts of a sheet or a slide.

    Without `with_data`, a chart's copy of the workbook's own cells is left out.
    """
    for kind, part in package.reached(owner, _DRAWINGS):
        yield drawing_text(package.side_xml(part), kind, with_data=with_data)


def drawing_text(tree: Element, kind: str, *, with_data: bool = True) -> str:
    spell_signs(tree)
    lines = [text for text, _ in blocks(tree)]
    if kind in CHARTS:
        for holder in tree.iter():
            if holder.tag == "title":
                lines += [value.text or "" for value in holder.iter("v")]
            elif holder.tag in ("ser", "series", "data"):
                lines += _series(holder, with_data)
    return "\n".join(filter(str.strip, dict.fromkeys(lines) if kind in CHARTS else lines))


def _series(series: Element, with_data: bool) -> list[str]:
    """A line of the categories, and a line of the name and the values."""

    def points(*tags: str) -> list[str]:
        holders = [each for each in series if each.tag in tags]
        shown = [each for each in holders if with_data or each.find(".//f") is None]
        return [
            _point(point, each)
            for each in shown
            for point in each.iter()
            if point.tag in ("v", "pt") and (point.text or "").strip()
        ]

    lines = points("cat", "xVal", "strDim"), points("tx", "val", "yVal", "numDim")
    return ["\t".join(line) for line in lines]


def _point(point: Element, holder: Element) -> str:
    text = " ".join((point.text or "").split())
    code = holder.findtext(".//formatCode") or ""
    with suppress(ValueError):
        if code and not any(letter in code.lower() for letter in ("yy", "mm", "d/")):
            return format_number(float(text), code)
    return text


def add_embedded(builder: TextBuilder, package: Package, owner: str, context: Context) -> None:
    """Add the files that are embedded in a part, and with OCR the text of its pictures."""
    pictures = []
    for kind, part in package.reached(owner, ("drawing", "image", "package", "oleObject")):
        name = part.rpartition("/")[2]
        if kind == "image" and not name.lower().endswith((".emf", ".wmf", ".svg")):
            pictures.append(part)
        elif kind == "oleObject" and name.lower().endswith(".bin"):
            builder.omit(f"{brief(name)}: an embedded object; save it as a file of its own")
        elif kind in ("package", "oleObject"):
            context.add_file(builder, name, partial(package.read, part))
    context.add_pictures(builder, map(package.read, pictures))
