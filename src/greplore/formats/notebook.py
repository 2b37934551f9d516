"""Jupyter notebooks: JSON in which each line of a cell is a string of its own."""

import re
from dataclasses import replace

from greplore.formats.context import Context
from greplore.formats.extracted import Extracted
from greplore.formats.json_text import unescape

_STRING = r'"((?:[^"\\\r\n]++|\\.)*+)"'
# A string in a list, or else any other string, so that a match never starts inside one.
_PIECE = re.compile(rf"{_STRING}(?![ \t]*+:)(,?)|{_STRING}[ \t]*+:[ \t]*+(?:{_STRING})?|\"[^\r\n]*")
_PICTURE_TYPES = ("image/png", "image/jpeg", "image/gif", "application/pdf")


def extract(data: bytes, context: Context) -> Extracted:
    file = context.plain_text(data)
    return replace(file, text=unescape(_PIECE.sub(_readable, file.text)), markup=file.text)


def _readable(piece: re.Match[str]) -> str:
    """Without quotation marks and commas between a cell's lines, a sentence runs on."""
    if piece[1] is not None:
        return piece[1] if piece[1].endswith("\\n") or not piece[2] else piece[1] + " "
    return f'"{piece[3]}": ' if piece[3] in _PICTURE_TYPES else piece[0]
