"""All that the ranker knows of a corpus: where terms occur, and the text of the blocks it picks.

Blocks are numbered so that those of one file are consecutive. Anything that answers `Index`
can stand behind the ranker.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from greplore.deadline import Deadline
from greplore.index.document import Document
from greplore.index.view import Part, View
from greplore.search.literal import PhraseSearch
from greplore.search.matches import Spot
from greplore.search.phrase import Phrase
from greplore.search.scan import Needle
from greplore.text.chars import Array
from greplore.text.fold import fold
from greplore.text.words import LANGUAGES

# A language with a smaller share of the text is not stemmed for, unless the query is in it.
_MIN_LANGUAGE_SHARE = 0.1


class Occurrences:
    """A block for each occurrence. They are counted at once, and gathered only if needed."""

    def __init__(self, lists: Iterable[tuple[int, Array]] = ()) -> None:
        self._lists = [(base, blocks) for base, blocks in lists if len(blocks)]
        self.count = sum(len(blocks) for _, blocks in self._lists)

    def __add__(self, other: "Occurrences") -> "Occurrences":
        return Occurrences(self._lists + other._lists)

    @cached_property
    def blocks(self) -> Array:
        """In order."""
        by_base: dict[int, list[Array]] = {}
        for base, some in self._lists:
            by_base.setdefault(base, []).append(some)
        blocks = np.empty(self.count, np.int32)
        at = 0
        for base, lists in sorted(by_base.items()):
            some = lists[0] if len(lists) == 1 else np.concatenate(lists)
            if len(lists) > 1 or (some[1:] < some[:-1]).any():
                some = np.sort(some, kind="stable")  # a radix sort, on 16 bits
            blocks[at : at + len(some)] = some
            blocks[at : at + len(some)] += base
            at += len(some)
        return blocks


class Files(NamedTuple):
    """The arrays also cover files that are out of view."""

    file_count: int
    block_count: int
    mean_size: float
    sizes: Array
    first_blocks: Array  # a file's first block is empty, and stands for its name
    of_block: Array
    path_ranks: Array
    is_generated: Array
    languages: Sequence[str]


class Index(Protocol):
    @property
    def files(self) -> Files: ...

    def words(self, words: Sequence[str]) -> Occurrences: ...

    def parts_of_identifiers(self, words: Sequence[str]) -> Occurrences: ...

    def names(self, terms: Sequence[str]) -> Occurrences: ...

    def needle(self, folded: str) -> Occurrences: ...

    def phrase(self, phrase: Phrase) -> Occurrences: ...

    def words_starting(self, prefix: str) -> set[str]:
        """May hold more than the words in view."""

    def words_near(self, word: str, similarity: float) -> dict[str, tuple[float, int]]:
        """Each with its similarity and its count."""

    def folded(self, first_block: int, end_block: int) -> str: ...

    def headings(self, first_block: int, end_block: int) -> list[tuple[int, int, str]]:
        """The one above these blocks and those in them: block, folded offset in it, title."""

    def original(self, block: int, end_block: int, start: int, end: int) -> Spot:
        """Where a folded range, counted from a block's start, lies in the file's own text."""


class ViewIndex:
    def __init__(self, view: View, deadline: Deadline | None = None) -> None:
        self._view = view
        self._deadline = deadline or Deadline()

    @cached_property
    def files(self) -> Files:
        return self._view.remembered("files", self._describe_files)

    def words(self, words: Sequence[str]) -> Occurrences:
        return self._each(lambda part: part.segment.words.each(words))

    def parts_of_identifiers(self, words: Sequence[str]) -> Occurrences:
        return self._each(lambda part: part.segment.parts.each(words))

    def names(self, terms: Sequence[str]) -> Occurrences:
        return self._each(lambda part: part.segment.names.each(terms))

    def needle(self, folded: str) -> Occurrences:
        needle = Needle(folded, whole=True)
        parts = (part for part in self._view.parts if not self._deadline.passed())
        return Occurrences((part.first_block, needle.blocks(part)) for part in parts)

    def phrase(self, phrase: Phrase) -> Occurrences:
        search = PhraseSearch(self._view, [phrase], self._deadline)
        return Occurrences((part.first_block, search.blocks(part)) for part in self._view.parts)

    def words_starting(self, prefix: str) -> set[str]:
        found: set[str] = set()
        for part in self._view.parts:
            for words in (part.segment.words, part.segment.parts, part.segment.names):
                first, end = words.starting(prefix)
                if first < end:
                    found.update(words.list.between(first, end))
        return found

    def words_near(self, word: str, similarity: float) -> dict[str, tuple[float, int]]:
        from greplore.search.fuzzy import near_words

        found: dict[str, tuple[float, int]] = {}
        for part in self._view.parts:
            for other, score, blocks in near_words(part, word, similarity):
                found[other] = score, found.get(other, (0, 0))[1] + len(blocks)
        return found

    def folded(self, first_block: int, end_block: int) -> str:
        segment, _, base, _ = self._view.catalog.place_of_block(first_block)
        return segment.folded_between(first_block - base, end_block - base)

    def headings(self, first_block: int, end_block: int) -> list[tuple[int, int, str]]:
        segment, _, base, _ = self._view.catalog.place_of_block(first_block)
        found = segment.headings_between(first_block - base, end_block - base)
        return [(block + base, offset, title) for block, offset, title in found]

    def original(self, block: int, end_block: int, start: int, end: int) -> Spot:
        catalog = self._view.catalog
        document = catalog.document(int(catalog.block_files[block - 1]))
        if start == end:
            return Spot(document, 0, 0, 0.0)
        base = catalog.place_of_block(block).first_block
        first, last = document.block_range(block - base - (start < 0), end_block - base)
        first = max(first - 1, 0)  # a neighbour on each side decides how white space folds
        folded = fold(document.body.read(first, last + 1).text)
        origin = int(document.segment.block_origins[block - base])
        shift, count = int(folded.origins.searchsorted(origin - first)), len(folded.origins)
        low, high = folded.span(min(max(start + shift, 0), count - 1), min(end + shift, count))
        return Spot(document, first + low, first + high, 0.0)

    def document(self, file: int) -> Document:
        return self._view.catalog.document(file)

    def _each(self, look_up: Callable[[Part], Iterable[Array]]) -> Occurrences:
        return Occurrences(
            (part.first_block, part.visible(blocks))
            for part in self._view.parts
            for blocks in look_up(part)
        )

    def _describe_files(self) -> Files:
        view, catalog = self._view, self._view.catalog
        sizes = catalog.sizes[view.mask]
        shares = np.bincount(catalog.languages[view.mask], sizes, len(LANGUAGES))[1:]
        common = (shares > _MIN_LANGUAGE_SHARE * shares.sum()).nonzero()[0]
        return Files(
            file_count=len(sizes),
            block_count=int(np.diff(catalog.first_blocks)[view.mask].sum()) - len(sizes),
            mean_size=max(1.0, int(sizes.sum()) / max(len(sizes), 1)),
            sizes=catalog.sizes,
            first_blocks=catalog.first_blocks,
            of_block=catalog.block_files,
            path_ranks=catalog.path_ranks,
            is_generated=catalog.roles["companion"],
            languages=[LANGUAGES[n + 1] for n in sorted(common, key=lambda n: -shares[n])],
        )
