"""A segment: some files' folded text and postings lists, in one buffer that never changes.

Its unit is the extent: a whole file or, of a large one, a part. An extent's text is cut into
blocks, which are what postings lists name.
"""

import json
import struct
from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple

from greplore.index.checksums import PAGE_SIZE, CheckedBuffer, DamagedError, page_checksums
from greplore.index.dictionary import Dictionary

# Block numbers take 16 bits.
MAX_BLOCKS = (1 << 16) - 1

# An extent's flags. Its text is in UTF-16, and not in UTF-8;
IS_WIDE = 1
# its file goes on in another extent;
CONTINUES = 2
# and does so in the middle of a line;
ENDS_IN_LINE = 4
# a reader may see its text otherwise than it is written;
HAS_MARKUP = 8
# and that markup may begin with any word, as the name of a subtitle's cue does.
HAS_CUES = 16

# In place of a start in the section "stored", where a local file holds the text.
NOT_STORED = -1

# Between a field's name and its value in the dictionary of fields.
FIELD_SEPARATOR = "\x01"

_HEADER = struct.Struct("<8sQQ")  # a mark, and the range of the list of sections
_PAGES_AT_ONCE = 256
_MARK = b"greplore"


class Packed(NamedTuple):
    """A segment's size, and its bytes a little at a time. Each piece is valid until the next."""

    size: int
    pieces: Callable[[], Iterator[bytes | memoryview]]

    def to_bytes(self) -> bytearray:
        data = bytearray()
        for piece in self.pieces():
            data += piece
        return data


def pack(sections: Mapping[str, Any]) -> Packed:
    """Named sections as a segment. Each is a buffer, or a list of buffers."""
    parts: list[Any] = [b""]
    contents, size = {}, _HEADER.size
    for name, section in sections.items():
        some = section if isinstance(section, list) else [section]
        end = size + sum(memoryview(part).nbytes for part in some)
        contents[name] = size, end
        parts += [*some, bytes(-end % 8)]
        size = end + -end % 8
    listed = json.dumps(contents).encode()
    end = size + len(listed)
    parts[0] = _HEADER.pack(_MARK, size, end)
    parts += [listed, bytes(-end % PAGE_SIZE)]
    pages = -(-end // PAGE_SIZE)
    return Packed(pages * (PAGE_SIZE + 4), partial(_with_checksums, parts, pages))


def _with_checksums(parts: list[Any], pages: int) -> Iterator[bytes | memoryview]:
    """The parts in pieces of whole pages, and then the pages' checksums."""
    buffer = memoryview(bytearray(min(pages, _PAGES_AT_ONCE) * PAGE_SIZE))
    checksums, filled = array("i"), 0
    for part in parts:
        rest = memoryview(part).cast("B") if len(part) else b""
        while rest:
            count = min(len(rest), len(buffer) - filled)
            buffer[filled : filled + count] = rest[:count]
            rest, filled = rest[count:], filled + count
            if filled == min(len(buffer), (pages - len(checksums)) * PAGE_SIZE):
                checksums += page_checksums(buffer[:filled].cast("i"))
                yield buffer[:filled]
                filled = 0
    yield checksums.tobytes()


def encode(text: str) -> bytes:
    """UTF-8 that also carries the escapes of a file name that is not UTF-8."""
    return text.encode("utf-8", "surrogatepass")


def string_sections(name: str, strings: Sequence[str]) -> dict[str, "bytes | array[int]"]:
    """Strings that `Segment.string` reads one at a time."""
    encoded = list(map(encode, strings))
    ends = array("i", [0])
    for each in encoded:
        ends.append(ends[-1] + len(each))
    return {name: b"".join(encoded), f"{name}.ends": ends}


class Segment:
    """Sections are checked and taken from the buffer on first use, so opening costs little.

    Any use may raise DamagedError. `name` is that of its cache file, if it has one.
    """

    def __init__(self, data: memoryview, name: str | None = None) -> None:
        self.buffer = CheckedBuffer(data)
        self.name = name
        self.size = len(data)
        mark, start, end = _HEADER.unpack(self.buffer.read(0, _HEADER.size))
        if mark != _MARK:
            raise DamagedError
        self._sections: dict[str, list[int]] = json.loads(bytes(self.buffer.read(start, end)))
        self._strings: dict[str, tuple[int, memoryview]] = {}
        self.text_start = self._sections["text"][0]
        about = json.loads(bytes(self.read("about")))
        # By extent: why a file has no text, and which part of one could not be read.
        self.refusals: dict[int, str] = dict(about["refusals"])
        self.omissions: dict[int, str] = dict(about["omissions"])
        # A file of several extents: each but the last has a digest, and the last lists them all.
        self.digests: dict[int, int] = dict(about["digests"])
        self.chains: dict[int, list[int]] = dict(about["chains"])
        self.codecs: list[str] = about["codecs"]  # of the files as they are saved
        # For each extent. Only a file's last extent has its stamp.
        self.paths = self._lines("paths")
        self.stamps = self._lines("stamps")
        self.first_blocks = self.numbers("first_blocks")  # with one more for the end
        self.sizes = self.numbers("sizes")  # of the folded text, about its bytes as UTF-8
        self.flags = bytes(self.read("flags"))
        self.roles = bytes(self.read("roles"))
        self.kinds = bytes(self.read("kinds"))
        self.languages = bytes(self.read("languages"))
        self.block_count = self.first_blocks[-1]
        if not 0 <= self.block_count <= MAX_BLOCKS:  # a query takes memory for each block
            raise DamagedError

    @property
    def section_names(self) -> set[str]:
        return set(self._sections)

    def read(self, name: str, start: int = 0, end: int | None = None) -> memoryview:
        """Some bytes of a section."""
        first, last = self._sections[name]
        return self.buffer.read(first + start, last if end is None else first + end)

    def numbers(self, name: str, start: int = 0, end: int | None = None) -> memoryview:
        """Some of a section's 32-bit numbers."""
        return self.read(name, 4 * start, None if end is None else 4 * end).cast("i")

    def string(self, name: str, number: int) -> str:
        if name not in self._strings:
            self._strings[name] = self._sections[name][0], self.numbers(f"{name}.ends")
        first, ends = self._strings[name]
        data = self.buffer.read(first + ends[number], first + ends[number + 1])
        return str(data, "utf-8", "surrogatepass")

    def details(self, extent: int) -> dict[str, Any]:
        written = self.string("details", extent)
        return dict(json.loads(written)) if written else {}

    def text_of(self, extent: int) -> Sequence[int]:
        """Its place in `codecs`, the range of its rows in "pages", and its start in "stored"."""
        return self._texts[4 * extent : 4 * extent + 4]

    def postings(self, dictionary: Dictionary, first: int, end: int) -> memoryview:
        """The lists of a range of terms, one after another."""
        firsts = self.buffer.read(
            4 * (dictionary.firsts + first), 4 * (dictionary.firsts + end + 1)
        )
        start, stop = (2 * (dictionary.blocks + firsts.cast("i")[at]) for at in (0, -1))
        return self.buffer.read(start, stop).cast("H")

    def codec(self, extent: int) -> Literal["utf-8", "utf-16-le"]:
        return "utf-16-le" if self.flags[extent] & IS_WIDE else "utf-8"

    @cached_property
    def text_size(self) -> int:
        return sum(self.sizes)

    @cached_property
    def last_extents(self) -> dict[str, int]:
        """The last extent that each path has here."""
        return dict(zip(self.paths, range(len(self.paths)), strict=True))

    @cached_property
    def _texts(self) -> memoryview:
        return self.numbers("texts")

    @cached_property
    def block_extents(self) -> memoryview:
        return self.read("block_extents").cast("H")

    @cached_property
    def block_starts(self) -> memoryview:
        """Byte offsets in the folded text, and its end."""
        return self.numbers("block_starts")

    @cached_property
    def block_origins(self) -> memoryview:
        """The character offset in its file at which each block starts."""
        return self.numbers("block_origins")

    @cached_property
    def ranges(self) -> memoryview:
        """For each extent, its start and its end in its file's characters."""
        return self.numbers("ranges")

    @cached_property
    def first_headings(self) -> memoryview:
        """For each extent, and one more for the end."""
        return self.numbers("first_headings")

    @cached_property
    def heading_offsets(self) -> memoryview:
        """In their files' characters."""
        return self.numbers("heading_offsets")

    @cached_property
    def heading_places(self) -> memoryview:
        """Byte offsets in the folded text."""
        return self.numbers("heading_places")

    @cached_property
    def unlisted(self) -> memoryview:
        """The blocks that hold a word too long to list."""
        return self.numbers("unlisted")

    @cached_property
    def any_flags(self) -> int:
        """The flags that any extent has."""
        found = 0
        for flags in set(self.flags):
            found |= flags
        return found

    @cached_property
    def words(self) -> Dictionary:
        return Dictionary(self.buffer, self._sections, "words")

    @cached_property
    def parts(self) -> Dictionary:
        """The words inside camelCase identifiers, and the halves of words joined over a line."""
        return Dictionary(self.buffer, self._sections, "parts")

    @cached_property
    def pairs(self) -> Dictionary:
        return Dictionary(self.buffer, self._sections, "pairs")

    @cached_property
    def names(self) -> Dictionary:
        """The terms of the files' names and titles, each listed under its file's first block."""
        return Dictionary(self.buffer, self._sections, "names")

    @cached_property
    def fields(self) -> Dictionary:
        """Each field's name and value as one term. Its list names extents, and not blocks."""
        return Dictionary(self.buffer, self._sections, "fields")

    def block_range(self, first: int, end: int) -> tuple[int, int]:
        """The range of a file's characters that some blocks of one extent were folded from."""
        extent = self.block_extents[first]
        is_last = end >= self.first_blocks[extent + 1]
        stop = self.ranges[2 * extent + 1] if is_last else self.block_origins[end]
        return self.block_origins[first], stop

    def _lines(self, name: str) -> list[str]:
        return str(self.read(name), "utf-8", "surrogatepass").split("\0")
