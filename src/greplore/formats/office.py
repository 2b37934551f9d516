"""Paragraphs and tables, which Word and PowerPoint spell nearly alike."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from greplore.formats.builder import raised
from greplore.formats.package import attribute
from greplore.text.lines import with_lf

# Tracked deletions, the second copy of a drawing, ruby annotations, and settings.
UNSEEN = {"del", "moveFrom", "Fallback", "rt", "pPr", "rPr"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_EQUATION_SIGNS = {"den": "/", "sup": "^", "sub": "_"}


def blocks(container: Element) -> Iterator[tuple[str, Element]]:
    """The text of each paragraph and table, in order, with its element."""
    carried = ""
    for child in container:
        if child.tag == "p":
            boxes: list[Element] = []
            parts = [carried]
            _add_runs(child, parts, boxes)
            text = with_lf("".join(parts))
            # Where the paragraph mark itself is deleted, the text runs on into the next.
            carried = text if child.find("pPr/rPr/del") is not None else ""
            if not carried:
                yield text, child
            for box in boxes:
                yield from blocks(box)
        elif child.tag == "tbl":
            yield "\n".join(filter(str.strip, map(_row, _nearest(child, "tr")))), child
        elif child.tag not in UNSEEN:
            yield from blocks(child)
    if carried:
        yield carried, container


def _add_runs(element: Element, parts: list[str], boxes: list[Element]) -> None:
    """Text boxes are set aside, since their anchor may be in the middle of a sentence."""
    for child in element:
        if child.tag == "t":
            is_exponent = parts[-1][-1:].isdigit() and _is_raised(element)
            parts.append(raised(child.text or "") if is_exponent else child.text or "")
        elif child.tag in _CHARACTERS:
            parts.append(_CHARACTERS[child.tag])
        elif child.tag == "txbxContent":
            boxes.append(child)
        elif child.tag not in UNSEEN and not _is_hidden(child):
            if child.tag in _EQUATION_SIGNS and child.find(".//t") is not None:
                parts.append(_EQUATION_SIGNS[child.tag])
            _add_runs(child, parts, boxes)


def _is_raised(run: Element) -> bool:
    in_word = attribute(run.find("rPr/vertAlign"), "val") == "superscript"
    return in_word or (attribute(run.find("rPr"), "baseline") or "0")[0] not in "0-"


def _is_hidden(run: Element) -> bool:
    vanish = run.find("rPr/vanish") if run.tag == "r" and len(run) > 1 else None
    return vanish is not None and attribute(vanish, "val") not in ("0", "false", "off")


def _row(row: Element) -> str:
    if row.find("trPr/del") is not None:
        return ""
    cells = (" ".join(text for text, _ in blocks(cell)) for cell in _nearest(row, "tc"))
    return "\t".join(" ".join(cell.split()) for cell in cells)


def _nearest(element: Element, tag: str) -> Iterator[Element]:
    """Rows and cells may be wrapped in content controls."""
    for child in element:
        if child.tag == tag:
            yield child
        elif child.tag not in UNSEEN:
            yield from _nearest(child, tag)
