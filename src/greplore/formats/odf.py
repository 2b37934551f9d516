"""OpenDocument texts, spreadsheets, presentations and drawings, zipped or as one XML file."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from greplore.formats.builder import TextBuilder, raised
from greplore.formats.cells import add_sheet, row_text
from greplore.formats.context import Context, UnpackBudget
from greplore.formats.extracted import ENCRYPTED, Extracted, Refusal, brief
from greplore.formats.number_format import general
from greplore.formats.numbering import ListCounter, ListLevel
from greplore.formats.package import Package, attribute, parse_xml, resolve
from greplore.formats.symbols import as_drawn

# Tracked deletions, ruby, the marks of notes, templates of indexes, and settings.
_UNSEEN = {
    *("tracked-changes", "ruby-text", "note-citation", "number", "binary-data", "forms"),
    *("table-of-content-source", "content-validations", "page-number", "annotation-xml"),
}
_NUMBER_STYLES = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
_SPACES = re.compile(r"[ \t\r\n]+")
# A row or a cell may be repeated a million times, to fill a sheet.
_MAX_REPEATS = 100

Block = tuple[str, int | None]  # a paragraph or a table, with its level if it is a heading


def extract(data: bytes, context: Context) -> Extracted:
    package = Package(data, context.budget) if data.startswith(b"PK") else None
    if package is None:
        trees = [parse_xml(data)]
    elif "META-INF/manifest.xml" in package and b"encryption-data" in package.read(
        "META-INF/manifest.xml"
    ):
        raise Refusal(ENCRYPTED)
    else:
        trees = [
            package.xml("content.xml"),
            *[package.xml("styles.xml") for _ in [0] if "styles.xml" in package],
        ]
    if (body := trees[0].find("body/*")) is None:
        raise Refusal("damaged: not an OpenDocument file")
    builder = TextBuilder()
    reader = _Reader(trees, package, builder, context.budget)
    if body.tag == "spreadsheet":
        for sheet in body.iterfind("table"):
            rows = list(reader.rows(sheet))
            shapes = [text for each in sheet.iterfind("shapes") for text, _ in reader.blocks(each)]
            add_sheet(
                builder, attribute(sheet, "name") or "", rows, [*shapes, *reader.take_asides()]
            )
    elif body.tag in ("presentation", "drawing"):
        for number, page in enumerate(body.iterfind("page"), 1):
            _add_slide(builder, reader, page, number)
    else:
        for text, level in reader.blocks(body):
            builder.add(text, level=level)
        for title, texts in reader.asides.items():
            builder.add_section(title, texts)
    if body.tag != "spreadsheet":  # whose default header is the sheet's name
        margins = (
            e
            for tree in trees
            for e in tree.iterfind(".//master-page/*")
            if e.tag.startswith(("header", "footer"))
        )
        texts = [text for margin in margins for text, _ in reader.blocks(margin)]
        builder.add_section("Page headers and footers", dict.fromkeys(texts))
    if package:
        names = (
            n
            for n in package.parts
            if n.startswith("pictures/") and n.endswith((".png", ".jpg", ".jpeg", ".gif", ".tif"))
        )
        context.add_pictures(builder, map(package.read, names))
    return builder.finish()


def _add_slide(builder: TextBuilder, reader: "_Reader", page: Element, number: int) -> None:
    titles = [frame for frame in page if attribute(frame, "class") == "title"]
    title = " ".join(text for frame in titles for text, _ in reader.blocks(frame)).strip()
    page[:] = [shape for shape in page if shape not in titles]
    texts = [*(text for text, _ in reader.blocks(page)), *reader.take_asides()]
    body = "\n".join(filter(str.strip, texts))
    builder.start_page()
    if title or body:
        builder.add(title or f"[Slide {number}]", level=1)
    builder.add(body)


class _Reader:
    def __init__(
        self,
        trees: list[Element],
        package: Package | None,
        builder: TextBuilder,
        budget: UnpackBudget,
    ) -> None:
        # These are set aside, since their anchor may be in the middle of a sentence.
        self.asides: dict[str, list[str]] = {"Footnotes": [], "Comments": [], "Text boxes": []}
        self._package, self._builder, self._budget = package, builder, budget
        self._counter = ListCounter()
        self._last_lists: dict[str | None, Element] = {}
        self._objects_read: set[str] = set()
        styles = [
            e
            for tree in reversed(trees)
            for group in tree
            if group.tag.endswith("styles")
            for e in group
        ]
        self._styles = {attribute(e, "name"): e for e in styles if e.tag == "style"}
        self._lists = {attribute(e, "name"): _levels(e) for e in styles if e.tag == "list-style"}
        self._outline = next((_levels(e) for e in styles if e.tag == "outline-style"), {})

    def take_asides(self) -> list[str]:
        texts = [text for each in self.asides.values() for text in each]
        self.asides = {title: [] for title in self.asides}
        return texts

    def blocks(self, container: Element) -> Iterator[Block]:
        for child in container:
            yield from self._block(child)

    def rows(self, table: Element) -> Iterator[str]:
        for child in table:
            if child.tag == "table-row":
                cells = [(self._cell(c), _count(c, "number-columns-repeated")) for c in child]
                repeats = _count(child, "number-rows-repeated")
                self._budget.spend(repeats * sum(len(shown) * n for (shown, _), n in cells))
                text = row_text(cell for cell, count in cells for _ in range(count))
                yield from [text] * repeats if text else ()
            elif child.tag in ("table-rows", "table-header-rows", "table-row-group"):
                yield from self.rows(child)

    def _block(self, element: Element, *, is_listed: bool = False) -> Iterator[Block]:
        if element.tag == "h":
            level = min(9, _count(element, "outline-level"))
            is_numbered = not is_listed and attribute(element, "is-list-header") != "true"
            label = self._counter.label("outline", self._outline, level - 1) if is_numbered else ""
            yield label + self._inline(element).strip(" "), level
        elif element.tag == "p":
            yield self._inline(element).strip(" "), None
        elif element.tag == "list":
            style = attribute(element, "style-name")
            goes_on = attribute(element, "continue-numbering") == "true" or attribute(
                element, "continue-list"
            )
            if not (goes_on and style in self._last_lists):
                self._last_lists[style] = element
            yield from self._items(element, self._last_lists[style], self._lists.get(style, {}), 0)
        elif element.tag == "table":
            yield "\n".join(self.rows(element)), None
        elif element.tag == "annotation":
            self._set_aside("Comments", element)
        elif element.tag in ("object", "object-ole"):
            yield from self._embedded(element)
        elif element.tag not in _UNSEEN:
            yield from self.blocks(element)

    def _items(
        self, items: Element, key: Element, levels: dict[int, ListLevel], depth: int
    ) -> Iterator[Block]:
        for item in items:
            if attribute(item, "start-value"):
                self._counter.restart(key, depth, _count(item, "start-value", 1 << 30))
            is_first = item.tag == "list-item"
            for child in item:
                if child.tag == "list":
                    yield from self._items(child, key, levels, depth + 1)
                    continue
                for text, level in self._block(child, is_listed=True):
                    yield (
                        self._counter.label(key, levels, depth) + text if is_first else text,
                        level,
                    )
                    is_first = False

    def _inline(self, element: Element, font: str | None = None) -> str:
        font = self._setting(element, "font-name") or self._setting(element, "font-family") or font
        text = as_drawn(_SPACES.sub(" ", element.text or ""), font)
        for child in element:
            if child.tag in ("s", "tab", "line-break"):
                text += {"s": " " * _count(child, "c"), "tab": "\t", "line-break": "\n"}[child.tag]
            elif child.tag in ("note", "annotation"):
                self._set_aside("Footnotes" if child.tag == "note" else "Comments", child)
            elif attribute(child, "anchor-type") or child.tag in ("frame", "custom-shape", "g"):
                self._set_aside("Text boxes", child)
            elif child.tag not in _UNSEEN and self._setting(child, "display") != "none":
                inner = self._inline(child, font)
                is_raised = re.match("super|[1-9]", self._setting(child, "text-position") or "")
                text += raised(inner) if is_raised and text[-1:].isdigit() else inner
            text += as_drawn(_SPACES.sub(" ", child.tail or ""), font)
        return text

    def _set_aside(self, title: str, element: Element) -> None:
        texts = [text for text, _ in self.blocks(element)]
        self.asides[title] += texts

    def _setting(self, element: Element, name: str) -> str | None:
        style_name = attribute(element, "style-name")
        for _ in range(10):  # Styles may be based on each other in a circle.
            if not style_name or (style := self._styles.get(style_name)) is None:
                break
            if found := attribute(style.find("text-properties"), name):
                return found
            style_name = attribute(style, "parent-style-name")
        return None

    def _cell(self, cell: Element) -> tuple[str, str]:
        """As shown, and as stored."""
        shown = " ".join(" ".join(text for text, _ in self.blocks(cell)).split())
        stored = (attribute(cell, "date-value") or "").removesuffix("T00:00:00").replace("T", " ")
        if re.fullmatch(r"-?\d+(\.\d+)?([eE][-+]?\d+)?", value := attribute(cell, "value") or ""):
            stored = general(float(value))
        return shown, stored

    def _embedded(self, element: Element) -> Iterator[Block]:
        """A chart, a formula or another document, which is a folder of the package."""
        name = resolve("", attribute(element, "href") or "")
        if name in self._objects_read:
            return
        self._objects_read |= {name} - {""}
        if self._package and name and f"{name}/content.xml" in self._package:
            element = self._package.xml(f"{name}/content.xml")
        elif not len(element) or element.tag == "object-ole":
            self._builder.omit(f"{brief(name)}: an embedded object; save it as a file of its own")
            return
        for formula in element.iter("math"):
            signs = (e.text or "" for e in formula.iter() if e.tag in ("mi", "mn", "mo", "mtext"))
            yield " ".join(signs), None
        for body in element.iter("body"):
            yield from self.blocks(body)


def _levels(style: Element) -> dict[int, ListLevel]:
    levels = {}
    for level in style:
        number = _count(level, "level")
        shown = range(max(1, number - _count(level, "display-levels") + 1), number + 1)
        before, after = attribute(level, "num-prefix") or "", attribute(level, "num-suffix") or ""
        form = attribute(level, "num-format") or ""
        levels[number - 1] = ListLevel(
            _NUMBER_STYLES.get(form, "decimal") if form else "bullet",
            before + ".".join(f"%{each}" for each in shown) + after,
            _count(level, "start-value", 1 << 30),
        )
    return levels


def _count(element: Element, name: str, most: int = _MAX_REPEATS) -> int:
    text = attribute(element, name) or ""
    return min(int(text), most) if text.isdecimal() and len(text) < 12 else 1
