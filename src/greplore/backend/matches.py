"""The matches of an exact query: counted for every file, and located only where they are shown."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from greplore.backend.document import Document
from greplore.structure.reading import as_read, has_markup
from greplore.text.phrase import Phrase, Span, find_any

# Gives the matches in a part of a file's text, from that part and the file's path.
Matcher = Callable[[str, str], list[Span]]

# Room for the soft ends of a match, and for the rest of a word that it starts in.
_EDGE_CHARS = 64
# Room for the markup inside a match, and for seeing where that markup opens.
MARKUP_CHARS = 1_500


class Spot(NamedTuple):
    """A range of a file that is worth showing. With `in_markup` it is one of `Document.markup`.

    `parts` names what its score adds up from.
    """

    document: Document
    start: int
    end: int
    score: float
    in_markup: bool = False
    parts: tuple[tuple[str, float], ...] = ()

    def scaled(self, factor: float, reason: str) -> "Spot":
        """With its score multiplied, and the change among its parts."""
        score = self.score * factor
        return self._replace(score=score, parts=(*self.parts, (reason, score - self.score)))


class FileMatches(NamedTuple):
    """How often a file matches, and the quality of its best match, up to 1."""

    path: str
    matches: int
    quality: float = 1.0

    @property
    def weight(self) -> float:
        """Under 2, so that every file's first passage comes before any file's second."""
        return 1 + self.matches / (self.matches + 4.0)

    @property
    def score(self) -> float:
        return self.quality * self.weight


class Matches(NamedTuple):
    """`files` gives the files that match, by their scores and then their paths.

    `locate` gives one file's matches, best first, each with its quality as its score.
    """

    total: int
    files: Callable[[], Iterator[FileMatches]]
    locate: Callable[[Document], Iterator[Spot]]

    @classmethod
    def of(
        cls, files: Sequence[FileMatches], locate: Callable[[Document], Iterator[Spot]]
    ) -> "Matches":
        """Build it from files that are given in any order."""
        ordered = sorted(files, key=lambda file: (-file.score, file.path))
        return cls(sum(file.matches for file in files), ordered.__iter__, locate)

    @classmethod
    def of_spans(cls, spans: Mapping[str, Sequence[Span]]) -> "Matches":
        """From each file's matches, in the order of its text."""

        def locate(document: Document) -> Iterator[Spot]:
            for span in sorted(spans[document.path], key=lambda span: -span.quality):
                yield Spot(document, span.start, span.end, span.quality)

        files = [
            FileMatches(path, len(found), max(span.quality for span in found))
            for path, found in spans.items()
            if found
        ]
        return cls.of(files, locate)


def find_phrases(phrases: Sequence[Phrase], text: str, path: str) -> list[Span]:
    """A `Matcher` for phrases: in the text as it is written, and as a reader sees it."""
    spans = find_any(phrases, text)
    if not has_markup(path) or not (reading := as_read(text, path)):
        return spans
    read = (Span(*reading.span(*span[:2]), *span[2:]) for span in find_any(phrases, reading.text))
    # Of two that overlap, the one as written counts.
    ends = [span.end for span in spans]
    apart = [
        span
        for span in read
        if (after := bisect_right(ends, span.start + span.lead)) == len(spans)
        or spans[after].start >= span.end
    ]
    return sorted([*spans, *apart])


def find_near(document: Document, find: Matcher, start: int, end: int, reach: int) -> list[Span]:
    """The matches that touch a range of a file. `reach` is the most characters that one has."""
    margin = reach + _EDGE_CHARS + MARKUP_CHARS * has_markup(document.path)
    first, last = max(0, start - margin), end + margin
    pages = document.body.pages_over(first, last)
    spans = find(pages.text[first - pages.offset : last - pages.offset], document.path)
    return [
        Span(low + first, high + first, quality, lead)
        for low, high, quality, lead in spans
        if low + first < end and high + first > start
    ]
