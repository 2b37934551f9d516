"""The one fold: text with its accidents of typing and layout removed, and a map back.

Characters fold one by one (see `chars`). Then each run of soft characters (white space, dashes
and emphasis marks) shrinks by rules that look only at the run and its two neighbours. So a
phrase that begins and ends with a hard character folds alone just as it does inside any text.
"""

import re
import unicodedata
from array import array
from functools import cache
from typing import NamedTuple

from greplore.text.chars import Strength, fold_char
from greplore.text.folding import CharTable, TextFolder
from greplore.text.scripts import STRESS_MARKS


class Folded(NamedTuple):
    """Folded text, and the way back to the original."""

    text: str
    origins: "array[int]"  # for each folded character, its offset in the original
    joins: "array[int]"  # folded offsets at which a word's second half follows a line-end hyphen
    original: str

    def span(self, start: int, end: int) -> tuple[int, int]:
        """The range of the original that a non-empty folded range came from."""
        first, last = self.origins[start], self.origins[end - 1] + 1
        while last < len(self.original) and unicodedata.combining(self.original[last]):
            last += 1
        return first, last


@cache
def char_table(strength: Strength, keep_case: bool) -> CharTable:
    return CharTable(strength, keep_case)


def fold(text: str, strength: Strength = "search", *, keep_case: bool = False) -> Folded:
    folder = TextFolder(char_table(strength, keep_case), len(text))
    folder.fold(text)
    return Folded(folder.text(), folder.origins.to_array(), folder.joins.to_array(), text)


def fold_letters(text: str, *, keep_case: bool = False) -> str:
    """Fold a short text's characters, and leave its soft runs as they are."""
    if text.isascii() and text.isprintable():
        return text if keep_case else text.lower()
    text = unicodedata.normalize("NFC", text)
    if any(mark in text for mark in STRESS_MARKS):
        text = re.sub(f"(?<=[\u0400-\u04ff])[{STRESS_MARKS}]", "", text)
    return "".join(fold_char(char, "search", keep_case) for char in text)
