"""Keep generated text to a fifth of a result. It leads to evidence, and is none itself."""

from collections.abc import Sequence
from itertools import groupby

from greplore.backend import Excerpt, Spot

# The source passages for each companion passage, and their characters for each of its own.
SOURCES_PER_COMPANION = 4


class CompanionShare:
    """Cuts companion passages down to a quarter of the source text that is ranked above them.

    A cut depends on the ranking and not on where a page ends, so pages join up.
    """

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._evidence = self._generated = 0

    def cut(self, found: Sequence[tuple[Spot, Excerpt]]) -> list[Excerpt]:
        """The next passages of the ranking, with the companions' cut down. None is dropped."""
        excerpts = [excerpt for _, excerpt in found]
        is_generated = [spot.document.role == "companion" for spot, _ in found]
        # Those above every source borrow from the first source, or else from the budget.
        first_source = (len(e.text) for e, g in zip(excerpts, is_generated, strict=True) if not g)
        credit = next(first_source, self._budget - self._budget // (SOURCES_PER_COMPANION + 1))
        for generated, group in groupby(range(len(found)), is_generated.__getitem__):
            # The shortest go first, and leave what they do not need to the others.
            run = sorted(group, key=lambda at: len(excerpts[at].text))
            if not generated:
                self._evidence += sum(len(excerpts[at].text) for at in run)
                continue
            for done, at in enumerate(run):
                room = (self._evidence or credit) // SOURCES_PER_COMPANION - self._generated
                excerpts[at] = _around(*found[at], max(room // (len(run) - done), 1))
                self._generated += len(excerpts[at].text)
        return excerpts


def _around(spot: Spot, excerpt: Excerpt, length: int) -> Excerpt:
    """The part that holds the match, from the start of its line and to a word's end if it can."""
    text = excerpt.text
    if len(text) <= length:
        return excerpt
    first, last = max(spot.start - excerpt.offset, 0), min(spot.end - excerpt.offset, len(text))
    start = max(text.rfind("\n", 0, first), text.rfind("\r", 0, first)) + 1
    start = start if last - start <= length else min(first, len(text) - 1)
    end = min(start + length, len(text))
    if end < len(text) and (edge := max(text.rfind(c, last, end + 1) for c in " \n")) > start:
        end = edge
    end = start + (len(text[start:end].rstrip()) or end - start)
    return excerpt.slice(excerpt.offset + start, excerpt.offset + end)
