"""Mend the characters that PDFium reads wrongly, by where and in which font they are drawn."""

import ctypes
import re
import unicodedata
from collections.abc import Callable
from typing import Any

from greplore.formats.symbols import PRIVATE_CODE, as_drawn

# Stands where a character was taken out, so that the others keep their places.
REMOVED = "\ufdd0"
_MARKS = dict(
    zip(
        "`´¨ˆ^˜~ˇ¸˚˘˙¯˝˛ˋˊˉ",
        "\u0300\u0301\u0308\u0302\u0302\u0303\u0303\u030c\u0327\u030a\u0306\u0307\u0304\u030b"
        "\u0328\u0300\u0301\u0304",
        strict=True,
    )
)
_ACCENT = re.compile(f"[{re.escape(''.join(_MARKS))}]")
_ALEF_THEN_LAM = re.compile("[\u0622\u0623\u0625\u0627]\u0644")
# An accent may be drawn before its letter or after it, and PDFium may put a space between.
_NEIGHBOURS = (1, -1, 2, -2)

Box = tuple[float, float, float, float]  # left, right, top, bottom


def mended(text: str, box: Callable[[int], Box], raw: Any, text_page: Any) -> str:
    """A page's text, of the same length. `box` gives the place of a character."""
    letters: dict[int, str] = {}
    for pair in _ALEF_THEN_LAM.finditer(text):
        # PDFium reverses the two letters of the ligature along with the line. They share a box.
        if box(pair.start()) == box(pair.start() + 1):
            letters[pair.start()], letters[pair.start() + 1] = pair[0][1], pair[0][0]
    for accent in _ACCENT.finditer(text):
        letters |= _composed(text, accent.start(), box, letters)
    for code in PRIVATE_CODE.finditer(text):
        name = ctypes.create_string_buffer(128)
        raw.FPDFText_GetFontInfo(text_page, code.start(), name, len(name), None)
        font = name.value.decode("latin-1").rpartition("+")[2].partition(",")[0]
        letters[code.start()] = as_drawn(code[0], font)
    return "".join(letters.get(at, char) for at, char in enumerate(text)) if letters else text


def _composed(
    text: str, at: int, box: Callable[[int], Box], done: dict[int, str]
) -> dict[int, str]:
    """The changes that put an accent on the letter that it is drawn over, if there is one."""
    for other in (at + step for step in _NEIGHBOURS):
        between = range(min(at, other) + 1, max(at, other))
        if not 0 <= other < len(text) or any(text[n] != " " for n in between):
            continue
        letter = done.get(other, text[other]).replace("ı", "i").replace("ȷ", "j")
        letter = unicodedata.normalize("NFC", letter + _MARKS[text[at]])
        if len(letter) == 1 and letter.isalpha():
            (left, right, _, _), (start, end, _, _) = box(at), box(other)
            if start < (left + right) / 2 < end:
                return {at: REMOVED, other: letter} | dict.fromkeys(between, REMOVED)
    return {}
