"""Where the sentences of a text end."""

import re
from collections.abc import Iterator

QUESTION_MARKS = "?？؟"
_END = re.compile(
    r"""(?x) [.!?؟।۔]++ ["'”’»)\]*_]*+ (?= \s++ [^\sa-zà-ÿа-я] | \s*+\Z )
    | [。！？]++ [”’」』）]*+"""
)
_ABBREVIATION = re.compile(
    r"""(?x) \b (?: [A-Z] | [a-z]\.[a-z] | No | Nos
      | (?i: mrs? | ms | dr | prof | st | sr | jr | vs | cf | fig | vol | ch | pp? | approx | ca
        | inc | ltd | gen | col | capt | lt | sen | rev | hon | mt
        | jan | feb | apr | aug | sept? | oct | nov | dec ) ) \Z"""
)
# A sentence that is longer is cut here.
_REACH = 400


def sentence_ends(text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    """The closing punctuation of each sentence that ends within a range."""
    for found in _END.finditer(text, start, end + 80):
        if found.start() >= end:
            break
        at = found.start()
        if text[at] != "." or not _ABBREVIATION.search(text, max(0, at - 8), at):
            yield found


def sentence_start(text: str, at: int) -> int:
    floor = max(0, at - _REACH)
    return min(at, max((found.end() for found in sentence_ends(text, floor, at)), default=floor))


def sentence_end(text: str, at: int) -> int:
    limit = min(len(text), at + _REACH)
    return next((found.end() for found in sentence_ends(text, at, limit)), limit)
