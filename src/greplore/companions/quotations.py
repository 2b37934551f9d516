"""The quotations in an entry, and where one source really has them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from greplore.backend import View
from greplore.companions.freshness import SourceHashes
from greplore.deadline import Deadline
from greplore.text.edges import size_of
from greplore.text.fold import fold_letters
from greplore.text.phrase import Phrase
from greplore.text.words import STOP_WORDS
from greplore.verify import Quote, check_in_document, find_citations, find_quotations

# In UTF-8 bytes. Less than two English words or three Chinese characters is no evidence.
SHORTEST_QUOTATION = 9
# Inside a sentence, less than this in quotation marks is a word being mentioned.
SHORTEST_IN_PROSE = 15
# A model that copies whole pages would make the companion a second copy of the book.
LONGEST_QUOTATION = 2_000
LONGEST_TERM = 80
TELLING_WORDS = 3

_MARKS = ('""', "“”", "「」", "«»", "『』")
_OUTERMOST = re.compile(r'[*_]*["“「『«„](.*)["”」』»“]')
_REFERENCE = re.compile(r"\s+(?:[—–]|--?)\s.*|——.*")


@dataclass(frozen=True, slots=True)
class SourceQuote:
    """The source's own wording, on one line. It is not verified if the model's had to be mended."""

    text: str
    start: int
    start_line: int
    end_line: int
    section: str | None
    is_verified: bool

    @property
    def in_marks(self) -> str:
        """In the first kind of marks that the marks inside it cannot be taken for."""
        choices = [marks[0] + self.text + marks[1] for marks in _MARKS]
        clear = (c for c in choices if [(0, len(c))] == [span[:2] for span in marked_spans(c)])
        return next(clear, choices[0])


def is_long(text: str, least: int = SHORTEST_QUOTATION) -> bool:
    return size_of(text) >= least


def marked_spans(text: str) -> list[tuple[int, int, str]]:
    """Each quotation's start and end, marks included, and its words."""
    return [(found.start, found.end, found.text) for found in find_quotations(text)]


def readings(line: str) -> list[str]:
    """What a line that was set apart as a quotation may be quoting, the likeliest first."""
    if citations := find_citations(line):
        line = line[: citations[-1].start].rstrip()
    if outermost := _OUTERMOST.match(line):
        return list(dict.fromkeys([outermost[1], *(text for _, _, text in marked_spans(line))]))
    return list(dict.fromkeys([line, _REFERENCE.sub("", line)]))


def stored_line(line: str) -> int | None:
    """The source's line that a quotation's citation names."""
    citations = find_citations(line)
    return citations[-1].start_line if citations else None


class SourceText:
    """One source as a view has it. Threads may share one."""

    def __init__(self, view: View, path: str) -> None:
        self.view = view
        self.path = path
        self._checked: dict[str, Quote] = {}

    @cached_property
    def text(self) -> str:
        return self.view.document(self.path).body.text()

    @cached_property
    def hashes(self) -> SourceHashes:
        return SourceHashes(self.path, self.text, self.view.document(self.path).read_bytes)

    def find(self, wordings: Sequence[str], lines: tuple[int, int]) -> SourceQuote | None:
        """The first wording that is true, else the first that is near. `lines` were being read."""
        near = None
        for wording in (text for text in wordings if len(text) <= LONGEST_QUOTATION):
            if wording not in self._checked:
                self._checked[wording] = check_in_document(self.view, self.path, wording)
            quote = self._checked[wording]
            if quote.verified:
                return self._placed(quote, lines)
            near = near or (quote if quote.status == "near" else None)
        return self._placed(near, lines) if near else None

    def holds(self, term: str) -> bool:
        if len(term) > LONGEST_TERM or not (phrase := Phrase(term)).needle:
            return False
        return bool(self.view.within([self.path]).searcher(Deadline()).find_phrases([phrase]).total)

    def telling_words(self, quotation: str) -> list[str]:
        """Stand-ins for key terms: the longest words, or clauses in a script without spaces."""
        words = dict.fromkeys(re.findall(r"\w{2,24}", quotation))
        common = frozenset().union(*STOP_WORDS.values())
        telling = [word for word in words if fold_letters(word) not in common]
        return sorted(telling, key=len, reverse=True)[:TELLING_WORDS]

    def _placed(self, quote: Quote, lines: tuple[int, int]) -> SourceQuote | None:
        if not quote.source_text or quote.source_span is None or not is_long(quote.source_text):
            return None
        document = self.view.document(self.path)
        start, end = quote.source_span
        excerpt = document.body.read(start, end)
        if not lines[0] <= excerpt.line <= lines[1]:
            # A sentence that the book repeats is cited where the model read it.
            section = document.body.lines(*lines)
            if (at := section.text.find(excerpt.text)) >= 0:
                excerpt = section.slice(section.offset + at, section.offset + at + end - start)
        return SourceQuote(
            quote.source_text,
            excerpt.offset,
            excerpt.line,
            excerpt.line_at(excerpt.end - 1),
            document.section_at(excerpt.offset),
            quote.verified,
        )
