"""The ZIP of XML parts that Office files and EPUB books are, read within the size limit."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Collection, Iterator
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError, fromstring

from greplore.formats.builder import TextBuilder
from greplore.formats.context import UnpackBudget
from greplore.formats.extracted import ENCRYPTED, Extracted, Refusal, brief

# Documents shrink some 5 to 30 times. A large part far past that was made to waste time.
_MAX_RATIO = 200
_RATIO_FROM_BYTES = 32 << 20


class Package:
    """The parts of one file, by names that ignore case."""

    def __init__(self, data: bytes, budget: UnpackBudget) -> None:
        try:
            self._archive = zipfile.ZipFile(io.BytesIO(data))
        except zipfile.BadZipFile as error:
            raise Refusal("damaged: cut short, or not the format that its name says") from error
        self.parts = {
            part.filename.replace("\\", "/").lower(): part for part in self._archive.infolist()
        }
        self._budget = budget
        self._damaged: dict[str, None] = {}
        self._admitted: set[zipfile.ZipInfo] = set()

    def __contains__(self, name: str) -> bool:
        return name.lower() in self.parts

    def admit(self, name: str) -> zipfile.ZipInfo:
        """Count a part against the limit, before it is unpacked."""
        if not (part := self.parts.get(name.lower())):
            raise Refusal(f"damaged: its part {name[:100]!r} is missing")
        if part.flag_bits & 1:
            raise Refusal(ENCRYPTED)
        if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Refusal("damaged: packed in a way that the format does not allow")
        if part not in self._admitted:
            self._budget.spend(part.file_size)
            self._admitted.add(part)
        if part.file_size > max(_RATIO_FROM_BYTES, _MAX_RATIO * part.compress_size):
            raise Refusal(
                f"too large: unpacks to more than the limit of {_MAX_RATIO} times its size"
            )
        return part

    def read(self, name: str) -> bytes:
        part = self.admit(name)
        with self._archive.open(part) as stream:
            return stream.read(part.file_size)  # A part may hold more than it declares.

    def xml(self, name: str) -> Element:
        return parse_xml(self.read(name))

    def side_xml(self, name: str) -> Element:
        """A part that the file can be read without. If it is damaged, it is empty and is noted."""
        try:
            return self.xml(name)
        except (ParseError, zipfile.BadZipFile, zlib.error):
            self._damaged[name] = None
            return Element("damaged")

    def finish(self, builder: TextBuilder) -> Extracted:
        """The text, with the damaged parts among its omissions."""
        for name in self._damaged:
            builder.omit(f"{brief(name)}: damaged")
        return builder.finish()

    def relations(self, name: str) -> Iterator[tuple[str, str, str]]:
        """The id, kind and name of each part that an Office part refers to."""
        folder, base = posixpath.split(name)
        if (listing := posixpath.join(folder, "_rels", base + ".rels")) in self:
            for link in self.side_xml(listing):
                target = resolve(name, link.get("Target", ""))
                if link.get("TargetMode") != "External":
                    yield link.get("Id", ""), link.get("Type", "").rpartition("/")[2], target

    def reached(self, name: str, kinds: Collection[str]) -> list[tuple[str, str]]:
        """The kind and name of each part that links of these kinds lead to, in one step or more."""
        found, seen = [("", name)], {name}
        for _, owner in found:
            for _, kind, part in self.relations(owner):
                if kind in kinds and part in self and part not in seen:
                    seen.add(part)
                    found.append((kind, part))
        return found[1:]

    def main_part(self, usual: str) -> str:
        return next(
            (part for _, kind, part in self.relations("") if kind == "officeDocument"), usual
        )


def parse_xml(data: bytes) -> Element:
    """The tree, its tags without namespaces: strict and common Office differ in those."""
    root = fromstring(data)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def resolve(base: str, link: str) -> str:
    target = posixpath.join("/", posixpath.dirname(base), unquote(link.partition("#")[0]))
    return posixpath.normpath(target).lstrip("/")


def attribute(element: Element | None, name: str) -> str | None:
    """An attribute in any namespace, by preference not in none."""
    if element is None:
        return None
    return next((v for k, v in element.items() if k.endswith("}" + name)), element.get(name))
