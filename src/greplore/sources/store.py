"""Where files come from: a local folder, a remote store, or pages held in memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from greplore.structure.front_matter import Fields

# Past this a file is a data dump, and reading it would take minutes and many times its size.
MAX_FILE_BYTES = 1 << 30

Role = Literal["source", "companion", "persona", "glossary"]
ROLES: tuple[Role, ...] = ("source", "companion", "persona", "glossary")
COMPANION_FOLDER = "_compiled"
NOT_A_SOURCE = f"What is in {COMPANION_FOLDER} is not a source. Name the folder above it."
GLOSSARY_NAME = "_glossary.txt"
PERSONA_SUFFIX = ".soul.md"
# Like CANNOT_READ, this reason for a skip makes a result incomplete.
NOT_READ_YET = "not read before the time-out"


def role_of(path: str) -> Role:
    path = "/" + path
    if path.endswith(PERSONA_SUFFIX):
        return "persona"
    if path.endswith("/" + GLOSSARY_NAME):
        return "glossary"
    return "companion" if f"/{COMPANION_FOLDER}/" in path else "source"


class Entry(NamedTuple):
    """One file of a store. `stamp` changes whenever its bytes may have."""

    stamp: str
    size: int
    modified: float


@dataclass(frozen=True, slots=True)
class Skip:
    """A file, or a whole folder (its path ends in `/`), that is not searched."""

    path: str
    reason: str


class Listing(NamedTuple):
    """A store's files at one moment, by their relative paths with `/`."""

    entries: Mapping[str, Entry]
    skipped: Sequence[Skip] = ()
    warnings: Sequence[str] = ()
    same_files: Sequence[Sequence[str]] = ()  # the paths of each file that has several


class FieldedText(NamedTuple):
    """A file's bytes, with fields for filters that do not stand in its text.

    A bare text is UTF-8 that the store made for searching, with no title or headings to find.
    """

    data: bytes
    fields: Fields
    is_bare: bool = False


def bytes_of(content: bytes | FieldedText) -> bytes:
    return content.data if isinstance(content, FieldedText) else content


class Store(Protocol):
    """Lists files and reads them.

    One that is slow to answer may set `parallel_reads`. One that works out each file's text, and
    can be pickled, may set `reads_in_workers`. No extractor then sees its files.
    """

    @property
    def key(self) -> str | None:
        """Names the store's cache across processes. None keeps it in memory."""

    def scan(self, *, thorough: bool = False) -> Listing:
        """List the files: the very same object as last time if nothing changed.

        `thorough` distrusts any shortcut, such as change events or a refresh interval.
        """

    def read(self, path: str) -> bytes | FieldedText:
        """A file's bytes. Raises OSError for a failure that a later try may not meet."""

    def locate(self, path: str) -> str | None:
        """The file's place on this machine, if it has one."""
