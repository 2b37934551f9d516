"""One file's matches in order, found a stretch at a time, so that its size costs no memory."""

from collections.abc import Callable, Generator, Iterable, Iterator

import re2

from greplore.backend import Excerpt, PagedText
from greplore.deadline import Deadline
from greplore.errors import InputError
from greplore.search.request import MAX_QUERY_CHARS
from greplore.text.fuzzy import Fuzzy
from greplore.text.pattern import Pattern
from greplore.text.phrase import Phrase, Span

_STRETCH_CHARS = 1 << 18
# A phrase's match may be longer than the phrase, by the white space between its words.
_MARGIN_CHARS = 2_000


class Finder:
    """Finds a phrase or a regex in a file. With `similarity` it also finds misspellings."""

    def __init__(
        self, pattern: str, *, is_regex: bool, case_sensitive: bool, similarity: float | None = None
    ) -> None:
        if not 0 < len(pattern) <= MAX_QUERY_CHARS:
            raise InputError(f"pattern must have from 1 to {MAX_QUERY_CHARS} characters.")
        self.is_fuzzy = similarity is not None
        self._by_line = is_regex
        self._margin = _MARGIN_CHARS + 4 * len(pattern)
        self._find: Callable[[str], Iterable[Span]]
        if is_regex:
            try:
                self._find = Pattern(pattern, case_sensitive=case_sensitive).find
            except InputError as error:
                raise InputError(str(error).replace("use phrase mode", "unset isRegex")) from None
        elif (
            similarity
            and (fuzzy := Fuzzy(pattern, similarity, case_sensitive=case_sensitive)).units
        ):
            self._find = fuzzy.find
        else:
            phrase = Phrase(pattern, case_sensitive=case_sensitive)
            # Folding leaves nothing of `---`, and would drop the space that "def " ends with.
            if phrase.needle and pattern == pattern.strip(" \t"):
                self._find = phrase.find
            else:
                self._find = Pattern(re2.escape(pattern), case_sensitive=case_sensitive).find

    def spans(self, body: PagedText, deadline: Deadline) -> Generator[Span, None, None]:
        return (span for span, _ in self.matches(body, deadline))

    def matches(self, body: PagedText, deadline: Deadline) -> Iterator[tuple[Span, Excerpt]]:
        """Each match, with a stretch of the text that holds it."""
        start = done = 0
        while start < body.length and not deadline.passed():
            end = min(start + _STRETCH_CHARS, body.length)
            if self._by_line:
                stretch = body.lines_over(start, end - 1)
                # An empty match counts after the last character only if no line break is there.
                end = stretch.end + (stretch.text[-1] not in "\r\n")
            else:
                stretch = body.read(start - self._margin, end + self._margin)
            for span in self._find(stretch.text):
                first = span.start + stretch.offset
                if first >= end or deadline.passed():
                    break
                if first >= max(start, done):
                    done = span.end + stretch.offset
                    yield Span(first, done, span.quality), stretch
            start = end
