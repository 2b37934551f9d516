"""JSON and JSON Lines: the same lines, with escapes turned into the characters they mean.

Nothing is parsed, so a file with comments, or one that was cut short, reads just as well.
"""

import re
from dataclasses import replace

from greplore.formats.context import Context
from greplore.formats.extracted import Extracted

_ESCAPE = re.compile(r'\\(?:u[0-9a-fA-F]{4}(?:\\u[0-9a-fA-F]{4})*+|["\\/bfnrt])')
# An escaped line break becomes a space: it parts two words, but is no line of the file.
_SHORT = {'\\"': '"', "\\\\": "\\", "\\/": "/", "\\t": "\t"}
_CONTROL = re.compile(r"[\x00-\x1f]")


def extract(data: bytes, context: Context) -> Extracted:
    file = context.plain_text(data)
    text = unescape(file.text)
    return replace(file, text=text, markup=file.text if text != file.text else None)


def unescape(text: str) -> str:
    return _ESCAPE.sub(_meaning, text) if "\\" in text else text


def _meaning(escape: re.Match[str]) -> str:
    if escape[0][1] != "u":
        return _SHORT.get(escape[0], " ")
    return _CONTROL.sub(
        " ", bytes.fromhex(escape[0].replace("\\u", "")).decode("utf-16-be", "replace")
    )
