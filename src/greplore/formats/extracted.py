"""What an extractor returns or raises."""

from collections.abc import Sequence
from dataclasses import dataclass

from greplore.structure.front_matter import Fields

NO_TEXT = "holds no text"
ENCRYPTED = "encrypted: save a copy without its password"
EMBEDDED_OBJECTS = "embedded objects: save them as files of their own"


@dataclass(frozen=True, slots=True)
class Extracted:
    """A file's text. Offsets count its characters.

    `pages` holds the offset at which each page starts, and `headings` (offset, level, title).
    `markup` is the file as an editor shows it, line for line with `text`, where the two differ.
    `omission` names the parts of the file that could not be read.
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


def brief(message: str) -> str:
    """Another program's message, or a name from inside a file, fit for one line of a report."""
    return "".join(filter(str.isprintable, " ".join(message[:1000].split())))[:200]
