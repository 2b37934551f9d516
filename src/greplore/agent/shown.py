"""What the model has been shown in a conversation, whether or not it is still in the window."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from greplore.search.result import Passage
from greplore.verify import find_citations, is_quoted_from

# What follows a bad citation in an answer's marked text, by its kind.
CITATION_FLAGS = {"missing": " [no such source]", "unseen": " [lines not read]"}


class Shown:
    """The passages, other texts and ranges of lines that the model has read."""

    def __init__(self) -> None:
        self._passages: dict[tuple[str, int, str], Passage] = {}
        self._texts: list[tuple[str, str]] = []
        self._lines: list[tuple[str, int, int]] = []

    @property
    def passages(self) -> tuple[Passage, ...]:
        return tuple(self._passages.values())

    def add(self, passages: Iterable[Passage]) -> None:
        for passage in passages:
            self._passages.setdefault((passage.path, passage.offset, passage.text), passage)

    def add_text(self, text: str, *, asked: str = "") -> None:
        """For text with no place in a file. What only echoes the model's `asked` does not count."""
        self._texts.append((text, asked))

    def add_lines(self, path: str, first: int, last: int) -> None:
        """For lines that came with no passage, as the real wording in feedback does."""
        self._lines.append((path, first, last))

    def add_cited_lines(self, text: str, *, asked: str = "") -> None:
        """Count the lines that a text cites, unless they are flagged there or echo `asked`."""
        for cited in find_citations(text):
            is_flagged = text.startswith(tuple(CITATION_FLAGS.values()), cited.end)
            if not is_flagged and f"{cited.path}:{cited.start_line}" not in asked:
                self.add_lines(cited.path, cited.start_line, cited.end_line)

    def ranges(self, *paths: str) -> list[tuple[int, int]]:
        """The first and last line of each piece that was shown of a file with these names."""
        pieces = [(p.path, p.start_line, p.end_line) for p in self._passages.values()]
        return sorted({(a, b) for path, a, b in (*pieces, *self._lines) if path in paths})

    def holds(self, quotation: str) -> bool:
        return any(is_quoted_from(quotation, text) for text in self._files()) or any(
            is_quoted_from(quotation, text) and not is_quoted_from(quotation, asked)
            for text, asked in self._texts
        )

    def _files(self) -> Iterator[str]:
        """Each file's shown text, with neighbours joined: a quotation may span two reads."""
        in_order = (self._passages[key] for key in sorted(self._passages))
        for _, passages in groupby(in_order, lambda passage: passage.path):
            text, end = "", 0
            for passage in passages:
                overlap = passage.text[: max(0, end - passage.offset)]
                if not overlap:
                    text += f"\n{passage.text}"
                elif overlap in text:
                    text += passage.text[len(overlap) :]
                else:  # the file changed between two reads
                    yield passage.text
                    continue
                end = max(end, passage.offset + len(passage.text))
            yield text
