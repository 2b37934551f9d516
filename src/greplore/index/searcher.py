"""The embedded index's answers to the steps of a query."""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from greplore.arrays import float_zeros
from greplore.backend import (
    BLOCK_BYTES,
    Forms,
    Frequency,
    Matches,
    RankedQuery,
    Region,
    Statistics,
    TermCount,
    Window,
)
from greplore.backend.matches import Matcher, find_phrases
from greplore.backend.searcher import NAME_ALONE
from greplore.deadline import Deadline
from greplore.index import scoring
from greplore.index.needle import Needle
from greplore.index.phrases import block_runs, matches_of, phrase_postings, phrase_reach
from greplore.index.postings import Postings, Tally, words_in
from greplore.index.segment import HAS_MARKUP, encode
from greplore.index.selection import ExtentSelection
from greplore.index.windows import Evidence, best_windows
from greplore.text.phrase import PART_OF_WORD, Phrase
from greplore.text.words import MAX_WORD_CHARS, is_word_char

# Reading this many blocks costs less than narrowing them by a list, or by a scan for a phrase.
_FEW_BLOCKS, _FEW_BESIDE_A_SCAN = 4, 24
# A longer list narrows little for its cost.
_MAX_NARROWING_POSTINGS = 400_000
# Blocks this close make one region, up to this many.
_REGION_STEP, _REGION_BLOCKS = 3, 32
_FUZZY_REACH_CHARS = 2 * MAX_WORD_CHARS


class IndexSearcher:
    """A `Searcher`."""

    def __init__(self, selection: ExtentSelection, deadline: Deadline) -> None:
        self._selection = selection
        self._catalog = selection.catalog
        self._views = selection.views
        self._deadline = deadline
        self._postings: dict[tuple[Forms, str], Postings] = {}
        self._tallies: dict[Postings, Tally] = {}
        self._file_counts: dict[Postings, array[int]] = {}

    def statistics(self) -> Statistics:
        return self._selection.statistics

    def words_starting(self, prefixes: Sequence[str]) -> list[list[str]]:
        segments = [view.segment for view in self._views]
        dictionaries = [each for s in segments for each in (s.words, s.parts, s.names)]
        found = []
        for prefix in map(encode, prefixes):
            words: set[str] = set()
            for dictionary in dictionaries:
                first, end = dictionary.starting(prefix)
                if first < end:
                    words.update(dictionary.words(first, end))
            found.append(sorted(words))
        return found

    def near_words(self, word: str, similarity: float) -> dict[str, tuple[float, int]]:
        from greplore.text.fuzzy import near

        candidates: set[str] = set()
        for view in self._views:
            words = view.segment.words
            for number in words.maybe_near(word, similarity):
                candidates.update(words.words(number, number + 1))
        found = {}
        for other, score, _ in near(word, sorted(candidates), similarity):
            if count := words_in(self._views, [_whole(other)]).count:
                found[other] = score, count
        return found

    def count(self, terms: Sequence[Forms]) -> list[TermCount]:
        counts = []
        for forms in terms:
            parts = self._in("parts", forms).count if forms.in_identifiers and forms.words else 0
            names = self._in("names", forms) if forms.in_names else None
            named = scoring.count_nonzero(self._by_file(names)) if names and names.count else 0
            counts.append(TermCount(self._in("text", forms).count, parts, named))
        return counts

    def frequencies(self, terms: Sequence[Forms]) -> list[Frequency]:
        found = [self._in("text", forms) for forms in terms]
        return [
            Frequency(self._tally(each).blocks.size, scoring.count_nonzero(self._by_file(each)))
            for each in found
        ]

    def file_counts(self, terms: Sequence[Forms]) -> list[dict[str, int]]:
        paths, found = self._catalog.paths, []
        for postings in (self._in("text", forms) for forms in terms):
            if postings.count < len(paths):
                found.append(postings.by_path(paths))
            else:
                counts = zip(paths, self._by_file(postings), strict=False)
                found.append({path: count for path, count in counts if count})
        return found

    def file_scores(self, query: RankedQuery) -> dict[str, float]:
        return scoring.by_path(self._file_scores(query)[0], self._catalog.paths)

    def best_windows(self, query: RankedQuery) -> Iterator[list[Window]]:
        weighted, in_identifiers = [], []
        for at, term in enumerate(query.terms):
            if term.in_window:
                weighted.append((self._tally(self._in("text", term.forms)), term.in_window))
            if term.in_name:
                weighted.append((self._tally(self._in("names", term.forms)), NAME_ALONE))
            has_parts = term.forms.in_identifiers and term.forms.words
            if has_parts and (parts := self._in("parts", term.forms)).count:
                in_identifiers.append((at, self._tally(parts).blocks.to_array()))
        required = [self._tally(self._in("text", forms)) for forms in query.required]
        evidence = Evidence(weighted, required, in_identifiers, *self._file_scores(query))
        return best_windows(self._selection, query, evidence)

    def find_phrases(self, phrases: Sequence[Phrase]) -> Matches:
        found = phrase_postings(self._selection, phrases, self._deadline)
        qualities = [(1.0, found)]
        [first, *others] = phrases
        if not others and not first.needs_original and all(map(is_word_char, first.needle)):
            whole = words_in(self._views, [_whole(first.needle)])
            if whole.count != found.count:
                qualities = [(1.0, whole), (PART_OF_WORD, found)]
        find = partial(find_phrases, phrases)
        return matches_of(self._selection, [found], qualities, find, phrase_reach(phrases))

    def find_words(self, qualities: Mapping[str, float], find: Matcher) -> Matches:
        alike = defaultdict(list)
        for word, quality in qualities.items():
            alike[quality].append(_whole(word))
        groups = [(q, words_in(self._views, alike[q])) for q in sorted(alike, reverse=True)]
        counted = [postings for _, postings in groups] or [words_in(self._views, [])]
        return matches_of(self._selection, counted, groups, find, _FUZZY_REACH_CHARS)

    def regions_with_all(self, terms: Sequence[Forms], reach: int) -> Iterator[Region]:
        if not terms:
            return self._everything()
        blocks = self._in("text", terms[0]).tally().blocks
        reach_blocks = self._in_blocks(reach)
        if any(view.segment.any_flags & HAS_MARKUP for view in self._views):
            reach_blocks *= 2  # markup may stand between the terms
        for forms in terms[1:]:
            if blocks.size <= (_FEW_BESIDE_A_SCAN if forms.phrase else _FEW_BLOCKS):
                break
            others = self._in("text", forms)
            if others.count <= max(_MAX_NARROWING_POSTINGS, 4 * blocks.size):
                scoring.keep_near(blocks, self._tally(others), reach_blocks, self._selection.seams)
        return self._regions(blocks.to_array())

    def regions_with_most(
        self, weights: Sequence[tuple[Forms, float]], least: float, reach: int
    ) -> Iterator[Region]:
        tallies = [self._tally(self._in("text", forms)) for forms, _ in weights]
        shares, total = [float(weight) for _, weight in weights], self._catalog.block_count
        reach = self._in_blocks(reach)
        # Votes reach back into whatever lies before a file, and never over a gap between extents.
        blocks = set(scoring.with_votes(tallies, shares, reach, least, total).to_array())
        for end in self._selection.ends_before_gaps:
            blocks.update(range(end - reach, end))
        return self._regions(sorted(filter(self._selection.has_block, blocks)))

    def _in(self, where: str, forms: Forms) -> Postings:
        """A term's occurrences in the "text", in the "parts" of identifiers, or in "names"."""
        if (postings := self._postings.get((forms, where))) is None:
            if where == "text":
                postings = self._in_text(forms)
            else:
                words = list(map(_whole, forms.words + forms.texts * (where == "names")))
                postings = words_in(self._views, words, where)
            self._postings[forms, where] = postings
        return postings

    def _in_text(self, forms: Forms) -> Postings:
        if forms.phrase:
            return phrase_postings(self._selection, [forms.phrase], self._deadline)
        words = list(map(_whole, forms.words))
        if not (forms.texts or forms.substrings or forms.in_identifiers):
            return words_in(self._views, words)
        postings = Postings(self._views)
        substrings = [Needle(text, self._views) for text in forms.substrings]
        needles = [Needle(text, self._views, is_whole=True) for text in forms.texts] + substrings
        for at, view in enumerate(self._views):
            if words:
                postings.add_words(view.segment.words, words)
            if words and forms.in_identifiers:
                postings.add_words(view.segment.parts, words)
            for needle in needles:
                if not self._deadline.passed():
                    needle.add_to(postings, at)
            for needle in substrings:
                postings.add_blocks(array("i", needle.across_extents(at)))
            postings.end_segment()
        return postings

    def _tally(self, postings: Postings) -> Tally:
        if postings not in self._tallies:
            self._tallies[postings] = postings.tally()
        return self._tallies[postings]

    def _by_file(self, postings: Postings) -> "array[int]":
        if postings not in self._file_counts:
            self._file_counts[postings] = postings.file_counts(len(self._catalog.paths))
        return self._file_counts[postings]

    def _file_scores(self, query: RankedQuery) -> tuple["array[float]", "array[float]"]:
        """By text and name together, and by name alone."""
        sizes = self._selection.lengths(query.usual_size)
        by_name = float_zeros(len(sizes))
        for term in query.terms:
            if term.in_name:
                counts = self._by_file(self._in("names", term.forms))
                scoring.add_where_counted(by_name, counts, term.in_name)
        scores = by_name[:]
        for term in query.terms:
            if term.in_file:
                counts = self._by_file(self._in("text", term.forms))
                scoring.add_bm25(scores, counts, sizes, term.in_file, query.usual_size)
        return scores, by_name

    def _in_blocks(self, size: int) -> int:
        """How many blocks apart the two ends of so many bytes can be."""
        return size // BLOCK_BYTES + 1 + (size > BLOCK_BYTES // 2)

    def _everything(self) -> Iterator[Region]:
        for file, path in enumerate(self._catalog.paths):
            for at, first, end in self._selection.blocks_of(file):
                yield Region(path, *self._views[at].segment.block_range(first, end))

    def _regions(self, blocks: Sequence[int]) -> Iterator[Region]:
        """From sorted corpus-wide blocks. Only the extents that are reached are worked through."""
        selection = self._selection
        extents, start = [], 0
        while start < len(blocks):
            at, block, file = selection.block_at(blocks[start])
            view = self._views[at]
            edge = view.segment.first_blocks[view.segment.block_extents[block] + 1]
            end = bisect_left(blocks, view.first_block + edge, start + 1)
            extents.append((file, view.segment.block_origins[block], at, start, end))
            start = end
        for file, _, at, start, end in sorted(extents):
            view, path = self._views[at], self._catalog.paths[file]
            local = (block - view.first_block for block in blocks[start:end])
            for first, stop in block_runs(view.segment, local, _REGION_STEP, _REGION_BLOCKS):
                yield Region(path, *view.segment.block_range(first, stop))


def _whole(word: str) -> bytes:
    return encode(word) + b"\0"
