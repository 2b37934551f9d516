"""One file of a corpus: its text, its fields and its sections."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from greplore.backend.text import PagedText
from greplore.sources.store import Entry, Role, role_of
from greplore.structure.front_matter import Fields, stated_title
from greplore.structure.headings import Heading, is_chapter
from greplore.structure.outline import cached_outline, has_outline
from greplore.structure.sections import SEPARATOR, Outline, Section, header_row, sections_under
from greplore.structure.syntax import is_prose, syntax_of

_MAX_HEADER_CHARS = 4_000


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
    def read_bytes(self) -> bytes:
        """The file as it is in its store now. Raises OSError."""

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

    def last_page(self, start: int, end: int) -> int | None:
        """The page on which a range ends."""
        return self.page_at(max(start, end - 1))

    @cached_property
    def outline(self) -> Outline | None:
        """Its parsed sections and blocks, if its kind has a parser and it is not too large."""
        if not has_outline(self.path, self.body.length):
            return None
        # Only a file on this machine has a stamp that no other corpus's file can share.
        stamp = (self.location, self.entry.stamp) if self.location else hash(self.body.text())
        return cached_outline(self.path, (stamp, self.body.length), self.body.text)

    @property
    def title(self) -> str | None:
        """From its front matter, or else the top heading that it opens with."""
        if title := stated_title(self.fields):
            return title
        if not is_prose(syntax_of(self.path)):
            return None
        if outline := self.outline:
            first = outline.sections[0] if outline.sections else None
            return first.title if first and first.level == 1 else None
        if self._is_workbook or self.details.get("parts"):
            return None  # its first heading names only one sheet or message
        title = self.indexed_section(0)[2]
        return title if title and not is_chapter(title) else None

    def sections(self) -> Sequence[Section]:
        """Its headings or definitions in order, each with its whole extent."""
        if outline := self.outline:
            return outline.sections
        return sections_under(self.indexed_headings(), self.body.length)

    def headings(self) -> list[Heading]:
        """Its sections, each by the line that names it."""
        if outline := self.outline:
            return [Heading(each.offset, each.level, each.label) for each in outline.sections]
        return self.indexed_headings()

    def section_at(self, offset: int, end: int | None = None) -> str | None:
        """The title of the section that holds an offset, or else of the first before `end`.

        Above the first heading it is the title in the front matter. In a table, the header row
        follows it.
        """
        if outline := self.outline:
            section, header = outline.section_at(offset), outline.header_at(offset)
            if not section and end and not outline.blocks:
                after = outline.section_after(offset)
                section = after if after and after.start < end else None
            title = section.title if section else None
        else:
            title, header = self.indexed_section(offset)[2], self._header_row(offset)
        title = title or stated_title(self.fields)
        return SEPARATOR.join(filter(None, (title, header))) or None

    def section_range(self, offset: int) -> tuple[int, int]:
        """The range around an offset in which no section starts or ends."""
        if outline := self.outline:
            return outline.stretch_at(offset, self.body.length)
        return self.indexed_section(offset)[:2]

    @property
    def _is_workbook(self) -> bool:
        return self.path.lower().endswith((".xlsx", ".xlsm", ".xls", ".ods"))

    def _header_row(self, offset: int) -> str | None:
        """The header row of a CSV file or of a workbook's sheet, for an offset below it."""
        if not self._is_workbook and syntax_of(self.path) != "csv":
            return None
        start, end, _ = self.indexed_section(offset)
        header = header_row(self.body.read(start, min(end, start + _MAX_HEADER_CHARS)).text)
        return header[1] if header and offset >= start + header[0] else None
