"""Fuzzy mode: words and phrases within an edit similarity."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from rapidfuzz.distance.Levenshtein import normalized_similarity
from rapidfuzz.process import extract

from greplore.deadline import Deadline
from greplore.errors import InputError
from greplore.index.view import Part, View
from greplore.search.matches import BlockTally, Matches, block_runs
from greplore.search.phrase import Span
from greplore.text.arrays import distinct, joined
from greplore.text.chars import Array
from greplore.text.fold import fold
from greplore.text.words import is_word_char, unit_spans

# A match must lie within two neighbouring blocks.
MAX_FUZZY_CHARS = 200
# A phrase is compared only where near words make up this share of its letters.
_MIN_NEAR_SHARE = 0.4
_RUN_BLOCKS = 64
_ROUNDING = 1e-6


def near(word: str, choices: list[str], similarity: float) -> list[tuple[str, float, int]]:
    """The choices within a similarity of `word`: each with its similarity and its place."""
    cutoff = max(0.0, similarity - _ROUNDING)
    return extract(word, choices, scorer=normalized_similarity, score_cutoff=cutoff, limit=None)


def near_words(part: Part, word: str, similarity: float) -> Iterator[tuple[str, float, Array]]:
    """The part's words within a similarity, each with that and with its blocks."""
    words = part.segment.words
    places = words.maybe_near(word, similarity)
    for found, score, at in near(word, [words.list[place] for place in places], similarity):
        blocks = part.visible(words.blocks(places[at], places[at] + 1))
        if len(blocks):
            yield found, score, blocks


class Fuzzy:
    """A match starts and ends at the edges of words. Its quality is its similarity."""

    def __init__(self, text: str, similarity: float, *, case_sensitive: bool = False) -> None:
        self.similarity = similarity
        self.case_sensitive = case_sensitive
        folded = fold(text, keep_case=case_sensitive).text
        starts, ends = unit_spans(folded)
        self.units = [folded[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]
        self.text = folded[starts[0] : ends[-1]] if self.units else ""
        if len(self.text) > MAX_FUZZY_CHARS:
            raise InputError(
                f"A fuzzy query may have {MAX_FUZZY_CHARS} characters. Shorten it, or try auto."
            )
        is_cjk = not any(is_word_char(unit[0]) for unit in self.units)
        share = similarity - _ROUNDING if is_cjk else _MIN_NEAR_SHARE
        self.letters_needed = share * sum(map(len, self.units))
        self._slack = int(len(self.units) * (1 - similarity) / similarity) if is_cjk else 1
        self.is_word = len(self.units) == 1 and not is_cjk

    def find(self, text: str) -> list[Span]:
        folded = fold(text, keep_case=self.case_sensitive)
        return [Span(*folded.span(a, b), score) for a, b, score, _ in self.find_folded(folded.text)]

    def find_folded(self, text: str) -> list[Span]:
        starts, ends = unit_spans(text)
        units = [text[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]
        if self.is_word:
            found = near(self.text, units, self.similarity)
            return sorted(Span(int(starts[at]), int(ends[at]), score) for _, score, at in found)

        letters: dict[str, int] = {}
        vocabulary = list(set(units))
        for wanted in self.anchors():
            for unit, _, _ in near(wanted, vocabulary, self.similarity):
                letters[unit] = max(letters.get(unit, 0), len(wanted))
        totals = np.cumsum([0, *(letters.get(unit, 0) for unit in units)])
        windows: list[tuple[int, int]] = []
        count = len(self.units)
        for length in range(max(1, count - self._slack), count + self._slack + 1):
            firsts = (totals[length:] - totals[:-length] >= self.letters_needed).nonzero()[0]
            windows += zip(starts[firsts].tolist(), ends[firsts + length - 1].tolist(), strict=True)
        found = near(self.text, [text[a:b] for a, b in windows], self.similarity)
        taken = bytearray(len(text))
        spans = []
        for _, score, at in sorted(found, key=lambda each: (-each[1], windows[each[2]])):
            start, end = windows[at]
            if taken.find(1, start, end) < 0:
                taken[start:end] = b"\1" * (end - start)
                spans.append(Span(start, end, score))
        return sorted(spans)

    def anchors(self) -> list[str]:
        """Its units and, for two words that are one elsewhere, the two together."""
        is_two_words = len(self.units) == 2 and all(is_word_char(u[0]) for u in self.units)
        return self.units + ["".join(self.units)] * is_two_words


def fuzzy_matches(view: View, queries: list[Fuzzy], deadline: Deadline) -> Matches:
    def find(text: str) -> list[Span]:
        return sorted(span for fuzzy in queries for span in fuzzy.find(text))

    tally = BlockTally(view, find, 4 * MAX_FUZZY_CHARS)
    for part in view.parts:
        counted: set[str] = set()  # a word may be near to several queries
        for fuzzy in queries:
            if deadline.passed():
                break
            if fuzzy.is_word and not fuzzy.case_sensitive:
                found = defaultdict(list)
                for word, score, blocks in near_words(part, fuzzy.text, fuzzy.similarity):
                    if word in counted:
                        tally.add(part, blocks, score, counted=False)
                    else:
                        found[score].append(blocks)
                    counted.add(word)
            else:
                found = _compared(view, part, fuzzy, tally, deadline)
            for score, lists in found.items():
                tally.add(part, joined(lists), score)
    return tally.matches()


def _compared(
    view: View, part: Part, fuzzy: Fuzzy, tally: BlockTally, deadline: Deadline
) -> defaultdict[float, list[Array]]:
    """Compare the query with the text of every block that has enough of its words."""
    segment = part.segment
    letters = np.zeros(segment.block_count + 1, np.int32)
    for unit in (fold(anchor).text for anchor in fuzzy.anchors()):
        if is_word_char(unit[0]):
            blocks = joined([each for _, _, each in near_words(part, unit, fuzzy.similarity)])
        else:
            blocks = part.visible(segment.pairs.blocks(unit)).astype(np.int64)
        letters[distinct(np.concatenate([blocks, blocks - 1]))] += len(unit)
    candidates = part.visible((letters[:-1] >= fuzzy.letters_needed).nonzero()[0])

    found = defaultdict(list)
    for number, first, end in block_runs(part, candidates, _RUN_BLOCKS):
        if deadline.passed():
            break
        if fuzzy.case_sensitive:
            document = view.catalog.document(number)
            low, _ = document.block_range(first, end)
            spans = [span for span in tally.find_in(document, first, end) if span.start >= low]
            edges = segment.block_origins[first + 1 : end]
        else:
            file_first, file_end = segment.first_blocks[number - part.first_file :][:2].tolist()
            lead = segment.folded_between(max(first - 1, file_first), first)[-MAX_FUZZY_CHARS:]
            texts = [segment.folded_between(block, block + 1) for block in range(first, end)]
            tail = segment.folded_between(end, min(end + 1, file_end))[: 2 * MAX_FUZZY_CHARS]
            edges = np.cumsum([len(lead), *map(len, texts)])
            spans = fuzzy.find_folded("".join([lead, *texts, tail]))
            spans = [span for span in spans if edges[0] <= span.start < edges[-1]]
            edges = edges[1:]
        for span in spans:
            found[span.quality].append(first + edges.searchsorted([span.start], "right"))
    return found
