"""What a Word document's styles and lists mean for a paragraph: its level, font and number."""

import re
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from greplore.formats.numbering import ListCounter, ListLevel
from greplore.formats.office import UNSEEN
from greplore.formats.office_signs import text_element
from greplore.formats.package import attribute

_HEADING_STYLE = re.compile(r"heading ?([1-9])|title", re.IGNORECASE)
_BODY_LEVEL = 10


class WordStyles:
    """The styles of one document."""

    def __init__(self, trees: Iterable[Element]) -> None:
        self._styles = {attribute(s, "styleId"): s for tree in trees for s in tree.iter("style")}
        self._inherited: dict[tuple[str | None, str, str], str | None] = {}

    def heading_level(self, paragraph: Element) -> int | None:
        """A style's id is in the user's language, but its name and outline level are not."""
        element: Element | None = paragraph
        style_id = _value(paragraph, "pPr/pStyle")
        name = ""
        for _ in range(10):  # Styles may be based on each other in a circle.
            outline = None if element is None else _value(element, "pPr/outlineLvl")
            if outline and outline.isdecimal():
                return int(outline) + 1 if int(outline) + 1 < _BODY_LEVEL else None
            if found := _HEADING_STYLE.fullmatch(name):
                return int(found[1] or 1)
            if not style_id or name.lower() == "subtitle":
                break
            element = self._styles.get(style_id)
            if element is None:
                name, style_id = style_id, None
            else:
                name, style_id = _value(element, "name") or "", _value(element, "basedOn")
        return None

    def font(self, paragraph: Element, run: Element) -> str | None:
        own = self.setting(_value(run, "rPr/rStyle"), "rPr/rFonts", "ascii")
        return own or self.setting(_value(paragraph, "pPr/pStyle"), "rPr/rFonts", "ascii")

    def setting(self, style_id: str | None, path: str, name: str = "val") -> str | None:
        """What a style sets, or the nearest of those that it is based on."""
        key = (style_id, path, name)
        if key not in self._inherited:
            found = None
            for _ in range(10):
                if found or not style_id or (style := self._styles.get(style_id)) is None:
                    break
                found, style_id = attribute(style.find(path), name), _value(style, "basedOn")
            self._inherited[key] = found
        return self._inherited[key]


class WordLists:
    """The numbered lists of one document. Each use of a list (`num`) names its definition."""

    def __init__(self, trees: Iterable[Element], styles: WordStyles) -> None:
        self._styles = styles
        self._counter = ListCounter()
        self._levels: dict[str | None, dict[int, ListLevel]] = {}
        self._keys: dict[str | None, str | None] = {}
        self._restarts: dict[tuple[str | None, int], int] = {}
        self._style_depths: dict[str | None, int] = {}
        for tree in trees:
            definitions = {attribute(d, "abstractNumId"): d for d in tree.iterfind("abstractNum")}
            named = {_value(d, "styleLink"): key for key, d in definitions.items()}
            for use in tree.iterfind("num"):
                key = _value(use, "abstractNumId")
                if key in definitions:
                    link = _value(definitions[key], "numStyleLink")
                    key = named.get(link, key) if link else key
                    self._add(use, key, definitions[key])

    def write_numbers(self, tree: Element) -> None:
        """Begin each numbered paragraph with its number."""
        for paragraph in _paragraphs(tree):
            style = _value(paragraph, "pPr/pStyle")
            use = _value(paragraph, "pPr/numPr/numId") or self._styles.setting(
                style, "pPr/numPr/numId"
            )
            if use not in self._levels or paragraph.find("pPr/rPr/del") is not None:
                continue
            given = _value(paragraph, "pPr/numPr/ilvl") or self._styles.setting(
                style, "pPr/numPr/ilvl"
            )
            depth = _integer(given, self._style_depths.get(style, 0) if style else 0)
            if (use, depth) in self._restarts:
                self._counter.restart(self._keys[use], depth, self._restarts.pop((use, depth)))
            if label := self._counter.label(self._keys[use], self._levels[use], depth):
                paragraph.insert(0, text_element(label))

    def _add(self, use: Element, key: str | None, definition: Element) -> None:
        name = attribute(use, "numId") or ""
        self._keys[name], self._levels[name] = key, {}
        for level in [*definition.iterfind("lvl"), *use.iterfind("lvlOverride/lvl")]:
            depth = _integer(attribute(level, "ilvl"), 0)
            self._style_depths[_value(level, "pStyle")] = depth
            self._levels[name][depth] = ListLevel(
                _value(level, "numFmt") or _value(level, ".//Fallback/numFmt") or "decimal",
                _value(level, "lvlText") or "",
                _integer(_value(level, "start"), 0),
                level.find("isLgl") is not None,
                _integer(_value(level, "lvlRestart"), 9),
            )
        for change in use.iterfind("lvlOverride[startOverride]"):
            depth = _integer(attribute(change, "ilvl"), 0)
            self._restarts[name, depth] = _integer(_value(change, "startOverride"), 1)


def _paragraphs(element: Element) -> Iterator[Element]:
    for child in element:
        if child.tag == "p":
            yield child
        if len(child) and child.tag not in UNSEEN and child.find("trPr/del") is None:
            yield from _paragraphs(child)


def _value(element: Element, path: str) -> str | None:
    return attribute(element.find(path), "val")


def _integer(text: str | None, default: int) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 10 else default
