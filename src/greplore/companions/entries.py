"""Split a companion, or a model's draft of one, into entries, however it bends the shape."""

import re
from dataclasses import dataclass, field
from typing import Literal

from greplore.structure.front_matter import front_matter_end
from greplore.text.lines import split_lines

EntryKind = Literal["thesis", "concept", "quote", "point", "answer"]

_FENCE = re.compile(r"(```|~~~)[\w`~-]*")
_HEADING = re.compile(r"(#{1,6})\s*(.*)|\*\*([^*]{1,40})\*\*[:：]?")
_BULLET = re.compile(r"(?:[-*+•]\s|\d{1,2}(?:[.)]\s|、))\s*(.*)")
_QUESTION = re.compile(r"(?:Q|Question|问题?|問題?)\s?(?:\d{0,3}\s?\**[:：]|\d{1,3}[.、)])(.*)")
_ANSWER = re.compile(r"^\**(?:A|Answer|答案?)\s?\d{0,3}\**[:：]\**\s*")
_NAMED = re.compile(r"\*\*(.{1,200}?)\*\*\s*[:：—–-]*\s*(.*)|([^:：\"“「]{1,120})[:：]\s*(.*)")
_LABEL = re.compile(
    r"(?:^|(?<=[\s。；(（]))[*_]{0,2}(?:"
    r"(?P<quote>(?:Key )?[Qq]uot(?:e|ation)|引文|引用|原文)"
    r"|(?P<terms>(?:Key )?[Tt]erms|Key ?words|关键词|關鍵詞|术语|術語)"
    r"|(?P<synonyms>Synonyms|同义词|同義詞)"
    r")[*_]{0,2}[:：][*_]{0,2}|(?P<arrow>(?:^|(?<=\s))>(?=\s*[\"“「『«„]))"
)
_PARTS: dict[EntryKind, re.Pattern[str]] = {
    "thesis": re.compile(r"thesis|summary|主旨|论点|論點|摘要|主题|主題", re.I),
    "concept": re.compile(r"concept|概念", re.I),
    "quote": re.compile(r"quot|引[文用语語述]|名句|金句", re.I),
    "point": re.compile(r"practi|实[践用]|實[踐用]|要[点點]", re.I),
    "answer": re.compile(r"faq|question|问[题答]|問[題答]", re.I),
}


@dataclass(slots=True)
class CompanionEntry:
    """A thesis, concept, quotation, point or answer in a companion, as it is written there.

    `title` is a concept's name or a question, and `quotes` the lines set apart as quotations.
    `terms` are the source's words for it, and `synonyms` a reader's.
    """

    kind: EntryKind
    start_line: int
    end_line: int
    title: str = ""
    body: str = ""
    quotes: list[str] = field(default_factory=list)
    terms: list[str] = field(default_factory=list)
    synonyms: list[str] = field(default_factory=list)


def parse_entries(text: str) -> list[CompanionEntry]:
    header = len(split_lines(text[: front_matter_end(text)]))
    reader = _Reader()
    for number, line in enumerate(split_lines(text)[header:], header + 1):
        reader.read(number, line)
    return [entry for entry in reader.entries if entry.body or entry.quotes or entry.terms]


class _Reader:
    def __init__(self) -> None:
        self.entries: list[CompanionEntry] = []
        self._open: CompanionEntry | None = None
        self._part: EntryKind | None = None
        self._part_level = 0
        self._indent = 0
        self._after_gap = self._in_quote = self._is_wrapped = False

    def read(self, number: int, raw: str) -> None:
        line = raw.strip()
        if _FENCE.fullmatch(line) and (self._is_wrapped or self._open is None):
            # A fence around the whole reply: what stands outside it is said to the user.
            self._is_wrapped, self._open = not self._is_wrapped, None
        if not line.strip("-*_=> ") or _FENCE.fullmatch(line):
            self._after_gap, self._in_quote = True, False
            return
        rest = self._begin(number, line, indent=len(raw) - len(raw.lstrip()))
        if self._open is not None:
            self._open.end_line = number
            self._extend(self._open, rest)
        self._after_gap = False

    def _begin(self, number: int, line: str, indent: int) -> str:
        """Open an entry if this line starts one, and return the rest of the line."""
        heading, bullet = _HEADING.fullmatch(line), _BULLET.fullmatch(line)
        inner = (heading[2] or heading[3] or "") if heading else bullet[1] if bullet else line
        if question := _QUESTION.fullmatch(inner.lstrip("*")):
            self._part = "answer"
            return self._start("answer", number, indent, question[1])
        if _LABEL.match(inner) and not (self._part == "quote" and not self._in_quote):
            return inner
        if heading and not _ANSWER.match(line):
            return self._heading(number, len(heading[1] or "##"), inner)
        if self._after_gap and self._open and self._open.terms and self._open.kind == "answer":
            self._open = self._open if line.startswith(">") else None
        if self._open and (self._open.kind == "answer" or (bullet and indent > self._indent)):
            return inner
        if self._part == "quote":
            if bullet or not self._open or self._after_gap or _LABEL.match(line):
                self._start("quote", number, indent)
            return inner if inner.startswith(">") or _LABEL.match(inner) else f"> {inner}"
        named = _NAMED.fullmatch(inner) if bullet or line.startswith("**") else None
        if named and (self._part == "concept" or (named[1] and self._part != "point")):
            self._start("concept", number, indent, named[1] or named[3])
            return named[2] or named[4] or ""
        if bullet and self._part != "thesis":
            self._start("concept" if self._part == "concept" else "point", number, indent)
        elif self._open is None and self._part in ("thesis", "point"):
            self._start(self._part, number, indent)
        elif self._after_gap and not indent and self._open and self._open.body and line[0] != ">":
            self._open = None  # a closing remark to the user
        return inner

    def _heading(self, number: int, level: int, title: str) -> str:
        self._open = None
        part = next((kind for kind, words in _PARTS.items() if words.search(title)), None)
        if level > 1 and title.rstrip("* ").endswith(("?", "？")):
            return self._start("answer", number, 0, title)
        if self._part == "concept" and level > 1 and (not part or level > self._part_level > 1):
            # Indented less than any line, so that bullets below belong to it.
            return self._start("concept", number, -1, title)
        self._part, self._part_level = part, level
        return ""

    def _start(self, kind: EntryKind, number: int, indent: int, title: str = "") -> str:
        self._open = CompanionEntry(kind, number, number, title.strip("*:： \t"))
        self.entries.append(self._open)
        self._indent, self._in_quote = indent, False
        return ""

    def _extend(self, entry: CompanionEntry, line: str) -> None:
        if line.startswith(">") and not _LABEL.match(line.lstrip("> ")):
            line = line.lstrip("> ")
            if self._in_quote and line[:1] not in '"“「':
                entry.quotes[-1] += f" {line}"
            else:
                entry.quotes.append(line)
            self._in_quote = True
            return
        self._in_quote = False
        labels = list(_LABEL.finditer(line))
        starts = [*(label.start() for label in labels), len(line)]
        prose = _ANSWER.sub("", line[: starts[0]]).strip("> (（")
        entry.body = f"{entry.body} {prose}".strip()
        for label, end in zip(labels, starts[1:], strict=True):
            value = line[label.end() : end].strip()
            if label["terms"] or label["synonyms"]:
                terms = (
                    term.strip(" \t.。*_`\"'“”「」()（）")
                    for term in re.split("[,;，；、|]", value)
                )
                (entry.terms if label["terms"] else entry.synonyms).extend(filter(None, terms))
            elif value:
                entry.quotes.append(value)
