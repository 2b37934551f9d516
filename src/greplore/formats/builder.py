"""Build a file's text a paragraph at a time, within the size limit."""

import re
from collections.abc import Iterable

from greplore.disk import MAX_UNPACKED_BYTES, TOO_LARGE
from greplore.formats.extracted import NO_TEXT, Extracted, Refusal
from greplore.structure.front_matter import Fields

_OMISSIONS_NAMED = 8
_SURROGATE = re.compile("[\ud800-\udfff]")


class TextBuilder:
    """Text under construction, with its pages, headings and omissions."""

    def __init__(self) -> None:
        self.length = 0
        self._pieces: list[str] = []
        self._pages: list[int] = []
        self._headings: list[tuple[int, int, str]] = []
        self._parts: list[tuple[int, Fields]] = []
        self._ocr: list[tuple[int, int]] = []
        self._omissions: dict[str, None] = {}
        self._guessed_encoding: str | None = None

    def start_page(self) -> None:
        self._pages.append(self.length)

    def start_part(self, fields: Fields) -> None:
        """What follows has these fields, as a message has its sender and date."""
        if self._parts and self._parts[-1][0] == self.length:
            self._parts.pop()
        self._parts.append((self.length, fields))

    def omit(self, note: str) -> None:
        """Name a part of the file that is not read, and say why."""
        self._omissions[note] = None

    def add(
        self, paragraph: str, *, level: int | None = None, end: str = "\n\n", ocr: bool = False
    ) -> None:
        """Add a paragraph, or with `level` a heading."""
        if not paragraph.strip():
            return
        start = self.length
        self._append(paragraph.rstrip().lstrip("\n") + end)
        if level:
            self._headings.append((start, level, " ".join(whole(paragraph).split())))
        if ocr:
            self._ocr.append((start, self.length - len(end)))

    def add_section(self, title: str, paragraphs: Iterable[str], level: int = 1) -> None:
        """Add text that stands apart from the body, such as footnotes, if there is any."""
        if paragraphs := [text.strip() for text in paragraphs if text.strip()]:
            self.add(f"[{title}]", level=level)
            for text in paragraphs:
                self.add(text)

    def include(self, inner: Extracted, name: str = "", *, with_parts: bool = False) -> None:
        """Add the text of a file inside this one. `name` goes before its headings and omissions."""
        start, text = self.length, inner.text.rstrip()
        if text:
            self._append(text + "\n\n")
        for offset, level, title in inner.headings:
            heading = (level + 1, f"{name} > {title}") if name else (level, title)
            self._headings.append((start + min(offset, len(text)), *heading))
        self._ocr += [(start + low, start + high) for low, high in inner.ocr]
        if with_parts and inner.parts:
            self._parts += [(start + offset, fields) for offset, fields in inner.parts]
            self.start_part({})
        if inner.omission:
            self.omit(f"{name}: {inner.omission}" if name else inner.omission)
        self._guessed_encoding = self._guessed_encoding or inner.guessed_encoding

    def finish(self, *, may_be_empty: bool = False) -> Extracted:
        notes = list(self._omissions)
        if len(notes) > _OMISSIONS_NAMED:
            notes[_OMISSIONS_NAMED:] = [f"and {len(notes) - _OMISSIONS_NAMED} more parts"]
        omission = "; ".join(notes) or None
        if self._pieces:
            self._pieces[-1] = self._pieces[-1].rstrip("\n") + "\n"
        elif not may_be_empty:
            raise Refusal(omission or NO_TEXT)
        text = "".join(self._pieces)
        return Extracted(
            text,
            [min(start, len(text)) for start in self._pages],
            self._headings,
            omission=omission,
            parts=[part for part in self._parts if part[0] < len(text)],
            ocr=self._ocr,
            guessed_encoding=self._guessed_encoding,
        )

    def _append(self, text: str) -> None:
        if self.length + len(text) > MAX_UNPACKED_BYTES:
            raise Refusal(TOO_LARGE)
        self._pieces.append(whole(text))
        self.length += len(text)


def whole(text: str) -> str:
    """Half of a surrogate pair cannot be stored, so it becomes U+FFFD."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def paired(text: str) -> str:
    """Join the surrogate pairs of text that was read one UTF-16 unit at a time."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def raised(text: str) -> str:
    """Spell a superscript number so that 10² does not read as 102."""
    is_number = text.lstrip("-−").isdecimal()
    return text.translate(str.maketrans("0123456789-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻")) if is_number else text
