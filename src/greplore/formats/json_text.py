"""JSON and JSON Lines: the same lines, with escapes turned into the characters they mean.

Nothing is parsed, so a file with comments, or one that was cut short, reads just as well.
"""

import re

from greplore.formats.extracted import Extracted, Refusal
from greplore.text.decode import decode, is_binary

_ESCAPE = re.compile(r'\\(?:u[0-9a-fA-F]{4}(?:\\u[0-9a-fA-F]{4})*+|["\\/bfnrt])')
# An escaped line break becomes a space: it parts two words, but is no line of the file.
_SHORT = {'\\"': '"', "\\\\": "\\", "\\/": "/", "\\t": "\t"}
_CONTROL = re.compile(r"[\x00-\x1f]")


def extract(data: bytes) -> Extracted:
    markup = decode_text(data)
    text = unescape(markup)
    return Extracted(text, markup=markup if text != markup else None)


def decode_text(data: bytes) -> str:
    if is_binary(data):
        raise Refusal("binary")
    return decode(data)


def unescape(text: str) -> str:
    return _ESCAPE.sub(_meaning, text) if "\\" in text else text


def _meaning(escape: re.Match[str]) -> str:
    if escape[0][1] != "u":
        return _SHORT.get(escape[0], " ")
    return _CONTROL.sub(
        " ", bytes.fromhex(escape[0].replace("\\u", "")).decode("utf-16-be", "replace")
    )
