"""One file of a corpus: its text, its fields and its sections."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Mapping
from typing import Any

from greplore.backend.text import PagedText
from greplore.sources.store import Entry, Role, role_of
from greplore.structure.front_matter import Fields
from greplore.structure.headings import Heading


class Document(ABC):
    """A file as a back end read it. It is cheap to make, so give each thread its own."""

    path: str
    entry: Entry
    location: str | None  # its place on this machine, if it has one

    @property
    @abstractmethod
    def body(self) -> PagedText:
        """The text that is searched, cited and verified."""

    @property
    @abstractmethod
    def markup(self) -> PagedText | None:
        """For HTML, the file as written. It has the same lines as `body`."""

    @property
    @abstractmethod
    def is_mostly_cjk(self) -> bool:
        """Whether its characters take about three bytes each."""

    @property
    @abstractmethod
    def details(self) -> Mapping[str, Any]:
        """Its `fields`, and an extractor's `page_starts`, `parts` and `ocr`, where it has them."""

    @abstractmethod
    def indexed_headings(self) -> list[Heading]:
        """The headings that were found when the file was read."""

    @abstractmethod
    def indexed_section(self, offset: int) -> tuple[int, int, str | None]:
        """By those headings, the start, end and title of the section that holds an offset."""

    @property
    def role(self) -> Role:
        return role_of(self.path)

    @property
    def fields(self) -> Fields:
        """Its front matter."""
        return dict(self.details.get("fields", {}))

    def fields_at(self, offset: int) -> Fields:
        """The fields of the message that holds an offset, or else the file's own."""
        parts = self.details.get("parts", ())
        at = bisect_right(parts, offset, key=lambda part: part[0])
        return dict(parts[at - 1][1]) if at else self.fields

    def is_ocr(self, start: int, end: int) -> bool:
        """Whether any of a range was read from a picture."""
        return any(low < end and start < high for low, high in self.details.get("ocr", ()))

    @property
    def page_starts(self) -> list[int]:
        return list(self.details.get("page_starts", ()))

    def page_at(self, offset: int) -> int | None:
        starts = self.details.get("page_starts")
        return max(1, bisect_right(starts, offset)) if starts else None

    def headings(self) -> list[Heading]:
        return self.indexed_headings()

    def section_at(self, offset: int) -> str | None:
        """The title of the nearest heading at or above an offset."""
        return self.indexed_section(offset)[2]

    def section_range(self, offset: int) -> tuple[int, int]:
        return self.indexed_section(offset)[:2]
