"""An answer's sentences, each with the citations that stand behind it."""

import re
from bisect import bisect_left, bisect_right
from itertools import pairwise
from typing import NamedTuple

from greplore.verify.citations import Citation
from greplore.verify.markdown import CITED, LIST_MARK, Prose
from greplore.verify.sentences import sentence_ends

_BLOCK_BREAK = re.compile(rf"(?m)\n(?=[ \t>]*+(?:\n|{LIST_MARK}|\#+ |\|))|^[ \t]*+[#|].*+\n")
# Citations set after a sentence's full stop, and before the next sentence's capital.
_TRAILING = re.compile(rf"[ \t]*+\n?[ \t(]*+{CITED}[{CITED} \t,;)]*+\.?(?!\s*[a-z:])")


class Statement(NamedTuple):
    """A sentence, a heading or a table's row, by its range in the answer."""

    start: int
    end: int
    citations: tuple[Citation, ...]

    @property
    def cited(self) -> str | None:
        return " ".join(map(str, self.citations)) or None


class Statements:
    """The statements of one answer, found by an offset in it."""

    def __init__(self, prose: Prose) -> None:
        text = prose.text
        cuts = {0, len(text), *(found.end() for found in _BLOCK_BREAK.finditer(text))}
        for found in sentence_ends(text, 0, len(text)):
            line = text[max(0, found.start() - 200) : found.start()].rpartition("\n")[2]
            if not line.lstrip().startswith("|"):
                trailing = _TRAILING.match(text, found.end())
                cuts.add(trailing.end() if trailing else found.end())
        starts = [citation.start for citation in prose.citations]
        self._all = [
            Statement(a, b, tuple(prose.citations[bisect_left(starts, a) : bisect_left(starts, b)]))
            for a, b in pairwise(sorted(cuts))
        ]

    def at(self, offset: int) -> Statement:
        return self._all[bisect_right(self._all, offset, key=lambda each: each.start) - 1]
