"""Word 97 to 2003: the body with all changes accepted, then notes, comments, boxes and headers.

The libraries for it (anydoc, office-oxide) read every inserted symbol as "(".
"""

import re
from collections.abc import Iterator
from itertools import accumulate, groupby

from greplore.formats.builder import TextBuilder, paired, raised
from greplore.formats.context import Context
from greplore.formats.doc_structures import OUTLINE_LEVEL, Properties, WordFile
from greplore.formats.extracted import EMBEDDED_OBJECTS, Extracted, Refusal
from greplore.formats.numbering import ListCounter
from greplore.formats.ole import stored_pictures
from greplore.formats.symbols import as_drawn, extend_instruction, field_text, symbol

_DELETED, _HIDDEN, _FONT, _SYMBOL, _POSITION = 0x0800, 0x083C, 0x4A4F, 0x6A09, 0x2A48
_IN_TABLE, _ROW_END, _LIST_DEPTH, _LIST = 0x2416, 0x2417, 0x260A, 0x460B
_ON = (1, 0x81)
# The text is one run of these stories. The first is the body.
_STORIES = (
    *("", "Footnotes", "Page headers and footers", "Macros", "Comments", "Endnotes"),
    *("Text boxes", "Page headers and footers"),
)
_APPENDED = ("Footnotes", "Endnotes", "Comments", "Text boxes", "Page headers and footers")
_FIELD_START, _FIELD_RESULT, _FIELD_END, _CELL_END = "\x13", "\x14", "\x15", "\x07"
_TOKEN = re.compile(r"[\r\x07\x0c\x13-\x15]|[^\r\x07\x0c\x13-\x15]+")
# Other control characters mark the places of pictures, notes and optional hyphens.
_CONTROLS = {**dict.fromkeys(range(32)), 9: "\t", 11: "\n", 14: "\n", 30: "-"}


def extract(data: bytes, context: Context) -> Extracted:
    file = WordFile(data)
    reader = _Reader(file)
    stories: dict[str, list[tuple[str, int | None]]] = {name: [] for name in _STORIES}
    for story, runs in groupby(_runs(file), lambda run: run[0]):
        stories[_STORIES[story]] += reader.paragraphs(run[1:] for run in runs)
    builder = TextBuilder()
    for text, level in stories[""]:
        builder.add(text, level=level)
    for title in _APPENDED:
        texts = [text for text, _ in stories[title]]
        builder.add_section(title, dict.fromkeys(texts) if title.startswith("Page") else texts)
    context.add_pictures(builder, stored_pictures(file.other_data, file.main))
    if reader.has_objects:
        builder.omit(EMBEDDED_OBJECTS)
    return builder.finish()


def _runs(file: WordFile) -> Iterator[tuple[int, str, int, int, Properties]]:
    """Text of one format: its story, the text, its place, its bytes a character, the format."""
    formatting, ends = file.characters(), list(accumulate(file.story_lengths))
    if ends[-1] > len(file.main):
        raise Refusal("damaged: cut short")
    done = story = 0
    for place, length, width in file.pieces():
        while length > 0 and done < ends[-1]:
            while done >= ends[story]:
                story += 1
            end, properties = formatting.at(place)
            count = max(1, min(length, (end - place) // width, ends[story] - done))
            data = file.main[place : place + count * width]
            if len(data) < count * width:
                raise Refusal("damaged: cut short")
            text = data.decode(
                *("cp1252", "replace") if width == 1 else ("utf-16-le", "surrogatepass")
            )
            yield story, text, place, width, properties
            place, length, done = place + len(data), length - count, done + count


class _Reader:
    def __init__(self, file: WordFile) -> None:
        self.has_objects = False
        self._fonts = dict(enumerate(file.fonts()))
        self._formatting = file.paragraphs()
        self._lists = dict(enumerate(file.lists(), 1))
        self._counter = ListCounter()
        # For each open field, its instruction so far, or None once its result has begun.
        self._fields: list[str | None] = []

    def paragraphs(
        self, runs: Iterator[tuple[str, int, int, Properties]]
    ) -> Iterator[tuple[str, int | None]]:
        """The paragraphs and tables of one story, each with its level if it is a heading."""
        self._fields.clear()
        text = table = ""
        for run, place, width, properties in runs:
            if properties.get(_DELETED) in _ON:
                continue
            for token in _TOKEN.findall(run):
                if token in "\r\x07\x0c":
                    paragraph = self._formatting.at(place)[1]
                    text = paired(text if token == "\x0c" else self._label(paragraph) + text)
                    if paragraph.get(_ROW_END):
                        table = table.rstrip("\t") + "\n"
                    elif token == _CELL_END or paragraph.get(_IN_TABLE):
                        table += " ".join(text.split()) + ("\t" if token == _CELL_END else " ")
                    else:
                        level = paragraph.get(OUTLINE_LEVEL, 9) + 1
                        yield from ((table, None), (text, level if level < 10 else None))
                        table = ""
                    text = ""
                else:
                    shown = self._shown(token, properties)
                    is_exponent = properties.get(_POSITION) == 1 and text[-1:].isdigit()
                    text += raised(shown) if is_exponent else shown
                place += len(token.encode("utf-16-le", "surrogatepass")) // 2 * width
        yield from ((table, None), (paired(text), None))

    def _shown(self, token: str, properties: Properties) -> str:
        fields = self._fields
        if token == _FIELD_START:
            fields.append("")
        elif token in (_FIELD_RESULT, _FIELD_END):
            instruction = (fields.pop() if fields else None) or ""
            fields += [None] * (token == _FIELD_RESULT)
            if instruction.split()[:1] == ["EMBED"]:
                self.has_objects = True
                return "\ufffd" * ("Equation" in instruction)
            return (token == _FIELD_END and field_text(instruction)) or ""
        elif any(each is not None for each in fields):
            extend_instruction(fields, token)
        elif properties.get(_HIDDEN) not in _ON:
            if (code := properties.get(_SYMBOL)) is not None and not token.strip("("):
                return symbol(code >> 16, self._fonts.get(code & 0xFFFF)) * len(token)
            return as_drawn(token.translate(_CONTROLS), self._fonts.get(properties.get(_FONT, -1)))
        return ""

    def _label(self, paragraph: Properties) -> str:
        if paragraph.get(_ROW_END) or not (use := self._lists.get(paragraph.get(_LIST, 0))):
            return ""
        depth = paragraph.get(_LIST_DEPTH, 0)
        if depth in use.restarts:
            self._counter.restart(use.key, depth, use.restarts.pop(depth))
        return self._counter.label(use.key, use.levels, depth)
