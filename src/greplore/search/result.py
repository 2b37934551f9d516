"""What a search returns."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from greplore.sources.store import Skip
from greplore.structure.front_matter import Fields


def cite(path: str, start_line: int, end_line: int) -> str:
    lines = f"{start_line}-{end_line}" if end_line != start_line else start_line
    return f"[{path}:{lines}]"


def name_pages(first: int | None, last: int | None) -> str | None:
    """Such as "page 3" or "pages 3-4". None for a file that has no pages."""
    if not first:
        return None
    return f"pages {first}-{last}" if last and last != first else f"page {first}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Passage:
    """A contiguous slice of one file's text. `page` is the one on which its match begins."""

    path: str
    start_line: int
    end_line: int
    page: int | None
    section: str | None
    text: str
    score: float
    origin: Literal["source", "companion"]
    offset: int  # of its first character in the file's text
    match: tuple[int, int]  # the range of `text` that it was chosen for
    url: str | None = None
    stale: bool = False  # a companion that was written before its source's last edit
    via: str | None = None  # the citation of the companion's entry that led here
    title: str | None = None  # of its file
    fields: Fields = field(default_factory=dict, hash=False)  # its file's front matter
    ocr: bool = False  # read from a picture, so single characters may be wrong
    explanation: dict[str, float] | None = field(default=None, hash=False)  # adds up to `score`

    @property
    def citation(self) -> str:
        return cite(self.path, self.start_line, self.end_line)


@dataclass(frozen=True, slots=True)
class FileCount:
    """How often a query matches in one file."""

    path: str
    count: int


@dataclass(frozen=True, slots=True, kw_only=True)
class SearchResult:
    """The passages that a search found, best first, and all that it left out or lacked."""

    passages: list[Passage] = field(default_factory=list)
    total_matches: int | None = None
    truncated: bool = False
    files_searched: int = 0
    skipped: list[Skip] = field(default_factory=list)
    missing_terms: list[str] = field(default_factory=list)
    suggestions: list[str] = field(default_factory=list)
    expansions: dict[str, list[str]] = field(default_factory=dict)
    complete: bool = True
    warnings: list[str] = field(default_factory=list)
    files: list[FileCount] = field(default_factory=list)  # with `files_with_matches` only
    next_offset: int | None = None  # the `offset` that continues this result

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return asdict(self)
