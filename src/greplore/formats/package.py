"""The ZIP of XML parts that Office files and EPUB books are, read within the size limit."""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from urllib.parse import unquote
from xml.etree.ElementTree import Element, fromstring

from greplore.disk import MAX_UNPACKED_BYTES, TOO_LARGE
from greplore.formats.extracted import Refusal

# Documents shrink some 5 to 30 times. A large part far past that was made to waste time.
_MAX_RATIO = 200
_RATIO_FROM_BYTES = 32 << 20
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"


class Package:
    def __init__(self, data: bytes) -> None:
        if data.startswith(_OLE_SIGNATURE):
            if "Encrypt".encode("utf-16-le") in data:
                raise Refusal("encrypted: save a copy without its password")
            raise Refusal("encrypted, or in the older Office format: save it again")
        try:
            self._archive = zipfile.ZipFile(io.BytesIO(data))
        except zipfile.BadZipFile as error:
            raise Refusal("damaged: cut short, or not the format that its name says") from error
        self.parts = {
            part.filename.replace("\\", "/").lower(): part for part in self._archive.infolist()
        }
        self._unpacked = 0

    def __contains__(self, name: str) -> bool:
        return name.lower() in self.parts

    def admit(self, name: str) -> zipfile.ZipInfo:
        """Count a part against the limit, before it is unpacked."""
        if not (part := self.parts.get(name.lower())):
            raise Refusal(f"damaged: its part {name[:100]!r} is missing")
        if part.flag_bits & 1:
            raise Refusal("encrypted: save a copy without its password")
        if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Refusal("damaged: packed in a way that the format does not allow")
        self._unpacked += part.file_size
        if self._unpacked > MAX_UNPACKED_BYTES:
            raise Refusal(TOO_LARGE)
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
        """The tree, its tags without namespaces: strict and common Office differ in those."""
        root = fromstring(self.read(name))
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
        return root

    def relations(self, name: str) -> Iterator[tuple[str, str, str]]:
        """The id, kind and name of each part that an Office part refers to."""
        folder, base = posixpath.split(name)
        if (listing := posixpath.join(folder, "_rels", base + ".rels")) in self:
            for link in self.xml(listing):
                target = resolve(name, link.get("Target", ""))
                if link.get("TargetMode") != "External":
                    yield link.get("Id", ""), link.get("Type", "").rpartition("/")[2], target

    def main_part(self, usual: str) -> str:
        return next(
            (part for _, kind, part in self.relations("") if kind == "officeDocument"), usual
        )


def resolve(base: str, link: str) -> str:
    target = posixpath.join("/", posixpath.dirname(base), unquote(link.partition("#")[0]))
    return posixpath.normpath(target).lstrip("/")


def attribute(element: Element | None, name: str) -> str | None:
    """An attribute in any namespace, by preference not in none."""
    if element is None:
        return None
    return next((v for k, v in element.items() if k.endswith("}" + name)), element.get(name))
