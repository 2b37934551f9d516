"""The tables of a Word 97 file that say where its text is and how it is formatted ([MS-DOC])."""

import struct
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from greplore.formats.extracted import ENCRYPTED, Refusal
from greplore.formats.numbering import ListLevel
from greplore.formats.ole import open_container, read_stream

# Formatting: the operand of each property ("sprm") by its code.
Properties = dict[int, int]

# The places of the tables in the file's header.
_STYLES, _CHARACTERS, _PARAGRAPHS, _FONTS, _PIECES, _LISTS, _LIST_USES = 1, 12, 13, 15, 33, 73, 74
_WORD_97 = 0xC0
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, None, 3)
_TABLE_DEFINITION = 0xD608
OUTLINE_LEVEL = 0x2640
_NUMBER_STYLES = {
    **dict(enumerate(("decimal", "upperRoman", "lowerRoman", "upperLetter", "lowerLetter"))),
    5: "ordinal",
    11: "japaneseCounting",
    18: "decimalEnclosedCircle",
    22: "decimalZero",
    23: "bullet",
    30: "ideographTraditional",
    37: "chineseCounting",
    39: "chineseCounting",
    58: "russianLower",
    59: "russianUpper",
    255: "none",
}
_OLDER = "unsupported format: a document of Word 95 or earlier; save it as .docx"


@dataclass(frozen=True, slots=True)
class ListUse:
    """A list as some paragraphs use it: perhaps with other levels, or starting again."""

    key: int
    levels: dict[int, ListLevel]
    restarts: dict[int, int] = field(default_factory=dict)


class Formatting:
    """The properties of characters or of paragraphs, by their place in the file."""

    def __init__(self, runs: list[tuple[int, Properties]]) -> None:
        self._ends = [end for end, _ in runs]
        self._runs = runs

    def at(self, place: int) -> tuple[int, Properties]:
        """Where the run that holds a place ends, and its properties."""
        index = bisect_right(self._ends, place)
        return self._runs[index] if index < len(self._runs) else (1 << 32, {})


class WordFile:
    """The streams of a .doc, and the tables in them."""

    def __init__(self, data: bytes) -> None:
        if data.startswith((b"\xdb\xa5", b"\x9b\xa5", b"\x31\xbe", b"\xfe\x37")):
            raise Refusal(_OLDER)
        if data.startswith(b"\xffWPC"):
            raise Refusal("unsupported format: a WordPerfect document; save it as .docx")
        container = open_container(data)
        self.main = read_stream(container, "WordDocument")
        if len(self.main) < 154:
            raise Refusal("damaged: cut short, or not a Word document")
        _, version, _, _, _, flags = struct.unpack_from("<6H", self.main)
        if flags & 0x100:
            raise Refusal(ENCRYPTED)
        if version < _WORD_97:
            raise Refusal(_OLDER)
        self._tables = read_stream(container, "1Table" if flags & 0x200 else "0Table")
        self.other_data = read_stream(container, "Data")
        # The lengths of the body, footnotes, headers, macros, comments, endnotes and text boxes.
        self.story_lengths: tuple[int, ...] = struct.unpack_from("<8I", self.main, 76)

    def pieces(self) -> Iterator[tuple[int, int, int]]:
        """The text in order: each piece's place, its characters, and the bytes of each."""
        table, at = self._table(_PIECES), 0
        while table[at] == 1:
            at += 3 + _number(table, at + 1, 2)
        count = (_number(table, at + 1, 4) - 4) // 12
        starts = struct.unpack_from(f"<{count + 1}I", table, at + 5)
        for index in range(count):
            place = _number(table, at + 5 + 4 * (count + 1) + 8 * index + 2, 4)
            length = starts[index + 1] - starts[index]
            yield ((place & 0x3FFFFFFF) // 2, length, 1) if place >> 30 & 1 else (place, length, 2)

    def characters(self) -> Formatting:
        runs = []
        for end, page, at in self._runs(_CHARACTERS, 1):
            runs.append((end, _properties(page[at + 1 : at + 1 + page[at]]) if at else {}))
        return Formatting(runs)

    def paragraphs(self) -> Formatting:
        """Each paragraph's properties, with those of its style."""
        styles, runs = self._styles(), []
        for end, page, at in self._runs(_PARAGRAPHS, 13):
            start, size = (at + 1, 2 * page[at] - 1) if page[at] else (at + 2, 2 * page[at + 1])
            own = page[start : start + size] if at else b""
            runs.append((end, styles.get(_number(own, 0, 2), {}) | _properties(own[2:])))
        return Formatting(runs)

    def fonts(self) -> list[str]:
        table, at, names = self._table(_FONTS), 4, []
        while at < len(table):
            name = table[at + 40 : at + 1 + table[at]].decode("utf-16-le", "replace")
            names.append(name.partition("\0")[0])
            at += 1 + table[at]
        return names

    def lists(self) -> list[ListUse]:
        """A paragraph names one of these by its place, from 1."""
        table, uses = self._table(_LISTS), self._table(_LIST_USES)
        at, definitions, found = sum(self._place(_LISTS)), {}, []
        with suppress(struct.error):  # Lists past a damaged one go without numbers.
            for start in range(2, 2 + 28 * _number(table, 0, 2), 28):
                key, flags = struct.unpack_from("<I22xB", table, start)
                levels = definitions[key] = dict[int, ListLevel]()
                for depth in range(1 if flags & 1 else 9):
                    levels[depth], at = _list_level(self._tables, at)
            at = 4 + 16 * _number(uses, 0, 4)
            for start in range(4, at, 16):
                key, changes = struct.unpack_from("<I8xB", uses, start)
                found.append(use := ListUse(key, dict(definitions.get(key, {}))))
                at += 4
                for _ in range(changes):
                    first, flags = struct.unpack_from("<iI", uses, at)
                    depth, at = flags & 15, at + 8
                    if flags & 0x20:
                        use.levels[depth], at = _list_level(uses, at)
                        first = use.levels[depth].start
                    if flags & 0x10 and depth in use.levels:
                        use.restarts[depth] = first
        return found

    def _place(self, index: int) -> tuple[int, int]:
        return _number(self.main, 154 + 8 * index, 4), _number(self.main, 158 + 8 * index, 4)

    def _table(self, index: int) -> bytes:
        start, size = self._place(index)
        return self._tables[start : start + size]

    def _runs(self, index: int, entry_bytes: int) -> Iterator[tuple[int, bytes, int]]:
        """Where each run ends, its page of formatting, and the place of its properties there."""
        table = self._table(index)
        count = (len(table) - 4) // 8
        for number in range(count):
            start = 512 * (_number(table, 4 * (count + 1 + number), 4) & 0x3FFFFF)
            page = self.main[start : start + 512]
            runs = page[511] if len(page) == 512 else 0
            for run in range(runs):
                at = 2 * _number(page, 4 * (runs + 1) + entry_bytes * run, 1)
                yield _number(page, 4 * (run + 1), 4), page, at

    def _styles(self) -> dict[int, Properties]:
        table = self._table(_STYLES)
        at, fixed = 2 + _number(table, 0, 2), _number(table, 4, 2)
        own: dict[int, Properties] = {}
        bases = {}
        for index in range(_number(table, 2, 2)):
            style = table[at + 2 : at + 2 + _number(table, at, 2)]
            at += 2 + len(style)
            if _number(style, 2, 2) & 15 == 1:  # a paragraph's style
                start = fixed + 4 + 2 * _number(style, fixed, 2)  # past its name
                own[index] = _properties(style[start + 4 : start + 2 + _number(style, start, 2)])
                if 1 <= (built_in := _number(style, 0, 2) & 0xFFF) <= 9:  # Heading 1 to 9
                    own[index].setdefault(OUTLINE_LEVEL, built_in - 1)
                bases[index] = _number(style, 2, 2) >> 4
        styles = {}
        for index in own:
            styles[index], base = own[index], bases[index]
            for _ in range(10):  # Styles may be based on each other in a circle.
                styles[index], base = own.get(base, {}) | styles[index], bases.get(base, -1)
        return styles


def _number(data: bytes, at: int, size: int) -> int:
    return int.from_bytes(data[at : at + size], "little")


def _properties(data: bytes) -> Properties:
    found, at = {}, 0
    while at + 2 < len(data):
        code, at = _number(data, at, 2), at + 2
        if size := _OPERAND_BYTES[code >> 13]:
            found[code] = _number(data, at, size)
        at += size or 1 + _number(data, at, 2 if code == _TABLE_DEFINITION else 1)
    return found


def _list_level(data: bytes, at: int) -> tuple[ListLevel, int]:
    """A level, and the place after it."""
    start, style, flags, *sizes, restart = struct.unpack_from("<iBB18xBBB", data, at)
    at += 28 + sum(sizes)
    end = at + 2 + 2 * _number(data, at, 2)
    text = data[at + 2 : end].decode("utf-16-le", "replace")
    template = text.translate({depth: f"%{depth + 1}" for depth in range(9)})
    name = _NUMBER_STYLES.get(style, "decimal")
    return ListLevel(name, template, start, bool(flags & 4), restart if flags & 8 else 9), end
