"""The runs of a quotation's words that lie between its gaps."""

import unicodedata
from collections.abc import Iterator
from string import ascii_letters, ascii_lowercase

from greplore.text.words import is_word_char
from greplore.verify.edges import has_minus, is_inside_word, starts_inside_word
from greplore.verify.letters import Letters

# Unicode calls these punctuation, but they are read aloud.
_SPOKEN = "%‰‱％#&@§"
_LETTER_PAIRS = frozenset(a + b for a in ascii_letters for b in ascii_lowercase)


class Part:
    """Words that must stand together in the source, without the punctuation at their ends."""

    def __init__(self, text: str, start: int, end: int) -> None:
        self.start, self.end = start, end = _trimmed(text, start, end)
        self.text = text[start:end]
        self.letters = Letters(self.text)
        self.is_negative = has_minus(text, start)
        # As in "[T]he" and "walk[s]", where the source's word may go on.
        self.open_start = text[start - 1 : start] in ("]", "］") and _is_letter(self.text[:1])
        self.open_end = text[end : end + 1] in ("[", "［") and _is_letter(self.text[-1:])

    def spans(self, source: Letters, *, may_open: bool) -> Iterator[tuple[int, int]]:
        """Each range of the source that holds these words. `may_open` lets brackets end a word."""
        text, length = source.original, len(self.letters.text)
        for at in source.find(self.letters):
            # Most copies of a short word's letters lie inside longer words. Drop those quickly.
            first, last = source.origins[at], source.origins[at + length - 1]
            edges = text[first - 1 : first + 1], text[last : last + 2]
            if (edges[0] in _LETTER_PAIRS and not self.open_start) or (
                edges[1] in _LETTER_PAIRS and not self.open_end
            ):
                continue
            start, end = source.span(at, length)
            if not (may_open and self.open_start) and starts_inside_word(text, start):
                continue
            if not (may_open and self.open_end) and is_inside_word(text, end):
                continue
            if has_minus(text, start) == self.is_negative and source.agrees(at, self.letters):
                yield start, end


def _trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    floor = start
    while start < end and _is_punctuation(text[start]):
        start += 1
    while end > start and _is_punctuation(text[end - 1]):
        end -= 1
    is_fraction = floor < start < end and text[start - 1] == "." and text[start].isdigit()
    return start - (is_fraction and text[max(floor, start - 2) : start - 1] != "."), end


def _is_punctuation(char: str) -> bool:
    category = unicodedata.category(char)
    is_mark = category[0] in "PZ" or category in ("Cc", "Cf") or char in "`´−⋯"
    return is_mark and char not in _SPOKEN


def _is_letter(char: str) -> bool:
    return char.isalpha() and is_word_char(char)
