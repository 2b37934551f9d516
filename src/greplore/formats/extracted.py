"""What an extractor returns, and the limits that all of them keep."""

from collections.abc import Sequence
from dataclasses import dataclass

from greplore.disk import MAX_UNPACKED_BYTES, TOO_LARGE
from greplore.structure.front_matter import Fields


@dataclass(frozen=True, slots=True)
class Extracted:
    """A file's text. Offsets count its characters.

    `pages` holds the offset at which each page starts, and `headings` (offset, level, title).
    `markup` is the file as an editor shows it, line for line with `text`, where the two differ.
    `omission` names a part of the file that could not be read.
    `parts` gives the offset at which each message of a mailbox starts, with the fields that
    filters test for it. `ocr` holds the ranges that were read from pictures.
    `guessed_encoding` is the codec that the text was read in, if that is in doubt.
    """

    text: str
    pages: Sequence[int] = ()
    headings: Sequence[tuple[int, int, str]] = ()
    markup: str | None = None
    omission: str | None = None
    parts: Sequence[tuple[int, Fields]] = ()
    ocr: Sequence[tuple[int, int]] = ()
    guessed_encoding: str | None = None


@dataclass(frozen=True, slots=True)
class Unreadable:
    """Why a file is skipped. A `transient` failure is no fault of its content: try it again."""

    reason: str
    transient: bool = False


class Refusal(Exception):
    """Raised inside an extractor, with the reason to skip the file."""


def raised(text: str) -> str:
    """Spell a superscript number so that 10² does not read as 102."""
    is_number = text.lstrip("-−").isdecimal()
    return text.translate(str.maketrans("0123456789-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻")) if is_number else text


class Draft:
    """Text under construction, a paragraph at a time."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._length = 0
        self._pages: list[int] = []
        self._headings: list[tuple[int, int, str]] = []

    def start_page(self) -> None:
        self._pages.append(self._length)

    def add(self, paragraph: str, *, level: int | None = None, end: str = "\n\n") -> None:
        """Add a paragraph, or with `level` a heading."""
        if not paragraph.strip():
            return
        if level:
            self._headings.append((self._length, level, " ".join(paragraph.split())))
        self._parts.append(paragraph.rstrip().lstrip("\n") + end)
        self._length += len(self._parts[-1])
        if self._length > MAX_UNPACKED_BYTES:
            raise Refusal(TOO_LARGE)

    def finish(self, omission: str | None = None) -> Extracted:
        if not self._parts:
            raise Refusal("holds no text; if it is made of pictures, register an OCR extractor")
        text = "".join(self._parts).rstrip("\n") + "\n"
        pages = [min(start, len(text)) for start in self._pages]
        return Extracted(text, pages, self._headings, omission=omission)
