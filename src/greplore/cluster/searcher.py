"""A cluster's answers to the steps of a query."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import chain

from greplore.backend import (
    BLOCK_BYTES,
    BM25_K1,
    FileMatches,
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
from greplore.cluster import vocabulary
from greplore.cluster.counts import TermCounter, listed, matches_by_file, scans_of
from greplore.cluster.pages import PageCache, keys_over
from greplore.cluster.phrases import (
    expect,
    matches_of,
    phrase_reach,
    phrase_scans,
    runs_of,
    settled,
)
from greplore.cluster.requests import Requests
from greplore.cluster.scan import Scan, WindowHit, merged, run_scans
from greplore.cluster.selection import Selection
from greplore.cluster.windows import QueryCounts, best_windows
from greplore.deadline import Deadline
from greplore.structure.reading import has_markup
from greplore.text.fuzzy import near
from greplore.text.phrase import PART_OF_WORD, Phrase
from greplore.text.words import MAX_WORD_CHARS, is_word_char

# Reading this many windows costs less than asking where the other terms are.
_FEW_WINDOWS = 8
# A term with more occurrences narrows little for its cost.
_MAX_NARROWING_OCCURRENCES = 30_000
_REGION_WINDOWS = 16
_SMALL_FILE_CHARS = 32_000
# Whoever reads a region also reads about this much around it.
_AROUND_REGION_CHARS = 600
_FUZZY_REACH_CHARS = 2 * MAX_WORD_CHARS


class ClusterSearcher:
    """A `Searcher`. Each call makes one request, or none if an earlier one had its answer."""

    def __init__(self, selection: Selection, cache: PageCache, deadline: Deadline) -> None:
        self._selection = selection
        self._requests = Requests(selection, cache, deadline)
        self._counter = TermCounter(self._requests)

    def statistics(self) -> Statistics:
        return self._selection.statistics

    def words_starting(self, prefixes: Sequence[str]) -> list[list[str]]:
        return vocabulary.words_starting(self._requests, prefixes)

    def near_words(self, word: str, similarity: float) -> dict[str, tuple[float, int]]:
        close = near(word, vocabulary.maybe_near(self._requests, word, similarity), similarity)
        counts = self._counter.count([Forms((other,)) for other, _, _ in close])
        return {
            other: (score, found.total)
            for (other, score, _), found in zip(close, counts, strict=True)
            if found.total
        }

    def count(self, terms: Sequence[Forms]) -> list[TermCount]:
        found = self._counter.count(terms)
        return [TermCount(each.total, each.in_identifiers, len(each.named)) for each in found]

    def frequencies(self, terms: Sequence[Forms]) -> list[Frequency]:
        found = self._counter.count(terms, by_file=True)
        return [Frequency(each.blocks, len(each.by_file)) for each in found]

    def file_counts(self, terms: Sequence[Forms]) -> list[dict[str, int]]:
        return [dict(sorted(e.by_file.items())) for e in self._counter.count(terms, by_file=True)]

    def file_scores(self, query: RankedQuery) -> dict[str, float]:
        return dict(sorted(self._file_scores(query)[0].items()))

    def best_windows(self, query: RankedQuery) -> Iterator[list[Window]]:
        scores = self._file_scores(query)
        terms = self._counter.count([term.forms for term in query.terms])
        evidence = QueryCounts(terms, self._counter.count(query.required), *scores)
        return best_windows(self._requests, query, evidence)

    def find_phrases(self, phrases: Sequence[Phrase]) -> Matches:
        requests, [first, *others] = self._requests, phrases
        hits = settled(requests, phrases, run_scans(requests, phrase_scans(phrases)))
        counts = matches_by_file(hits)
        whole: Mapping[str, int] = counts
        is_word = not others and not first.needs_original and all(map(is_word_char, first.needle))
        if is_word and counts:
            [whole] = self.file_counts([Forms((first.needle,))])
        files = {
            path: FileMatches(path, count, 1.0 if path in whole else PART_OF_WORD)
            for path, count in counts.items()
        }
        find, reach = partial(find_phrases, phrases), phrase_reach(phrases)
        return matches_of(requests, hits, files, find, reach, is_graded=is_word)

    def find_words(self, qualities: Mapping[str, float], find: Matcher) -> Matches:
        alike = defaultdict(list)
        for word, quality in qualities.items():
            alike[quality].append(word)
        order = sorted(alike)
        files: dict[str, FileMatches] = {}
        found = self.file_counts([Forms(tuple(alike[quality])) for quality in order])
        for quality, counts in zip(order, found, strict=True):
            for path, count in counts.items():
                files[path] = FileMatches(
                    path, count + (files[path].matches if path in files else 0), quality
                )
        [hits] = self._windows_with([Forms(tuple(qualities))])
        return matches_of(self._requests, hits, files, find, _FUZZY_REACH_CHARS, is_graded=True)

    def regions_with_all(self, terms: Sequence[Forms], reach: int) -> Iterator[Region]:
        if not terms:
            return self._everything()
        [hits] = self._windows_with(terms[:1])
        if len(hits) > _FEW_WINDOWS and terms[1:]:
            words = [forms for forms in terms[1:] if not forms.phrase]
            counts = zip(words, self._counter.count(words), strict=True)
            others = [forms for forms, found in counts if found.total <= _MAX_NARROWING_OCCURRENCES]
            others += [forms for forms in terms[1:] if forms.phrase]
            for found in self._windows_with(others):
                places = {(hit.extent, hit.number) for hit in found}
                hits = [hit for hit in hits if self._is_near(hit, places, reach)]
        return self._regions(hits)

    def regions_with_most(
        self, weights: Sequence[tuple[Forms, float]], least: float, reach: int
    ) -> Iterator[Region]:
        """A stretch may start a little before its first term, so a region does too."""
        ahead = _in_windows(reach)
        votes: Counter[tuple[int, int]] = Counter()
        found = self._windows_with([forms for forms, _ in weights])
        for hits, (_, weight) in zip(found, weights, strict=True):
            places = {(hit.extent, hit.number - step) for hit in hits for step in range(ahead + 1)}
            votes.update(dict.fromkeys(places, weight))
        kept = [
            hit
            for hit in merged(found)
            if votes[hit.extent, hit.number] >= least or self._is_at_seam(hit, reach)
        ]
        return (Region(p, max(start - reach, 0), end) for p, start, end in self._regions(kept))

    def _windows_with(self, terms: Sequence[Forms]) -> list[list[WindowHit]]:
        """For each term, the windows that may have it."""
        plans = []
        for forms in terms:
            fields = (
                ("words", listed(forms).words + listed(forms).parts),
                ("letters", listed(forms).letters),
            )
            plans.append(
                [Scan({"terms": {field: texts}}) for field, texts in fields if texts]
                + scans_of(forms)
            )
        found = iter(run_scans(self._requests, [scan for plan in plans for scan in plan]))
        return [merged([next(found) for _ in plan]) for plan in plans]

    def _is_near(self, hit: WindowHit, places: set[tuple[int, int]], reach: int) -> bool:
        steps = _in_windows(reach) * (2 if has_markup(hit.path) else 1)
        numbers = range(hit.number - steps, hit.number + steps + 1)
        return any((hit.extent, n) in places for n in numbers) or self._is_at_seam(hit, reach)

    def _is_at_seam(self, hit: WindowHit, reach: int) -> bool:
        """Whether what stands near a window may lie in another extent of its file."""
        _, file, extent = self._selection.snapshot.extents[hit.extent]
        assert file.body
        if extent.start and hit.start - extent.start < 4 * reach:
            return True
        return extent.end < file.body.length and extent.end - hit.end < 4 * reach

    def _everything(self) -> Iterator[Region]:
        """Small files are fetched many at a time. A large one fills a request by itself."""
        files = self._selection.files
        records = self._selection.snapshot.files
        starts = (keys_over(records[p], records[p].body, 0, _SMALL_FILE_CHARS) for p in files)
        self._requests.cache.expect(self._selection.snapshot, chain.from_iterable(starts))
        return (Region(path, e.start, e.end) for path, extents in files.items() for e in extents)

    def _regions(self, hits: Sequence[WindowHit]) -> Iterator[Region]:
        expect(self._requests, hits, _AROUND_REGION_CHARS)
        return (
            Region(run[0].path, run[0].start, run[-1].end) for run in runs_of(hits, _REGION_WINDOWS)
        )

    def _file_scores(self, query: RankedQuery) -> tuple[dict[str, float], dict[str, float]]:
        """By text and name together, and by name alone."""
        terms = [term for term in query.terms if term.in_file or term.in_name]
        found = self._counter.count([term.forms for term in terms], by_file=True)
        by_name: dict[str, float] = defaultdict(float)
        for term, each in zip(terms, found, strict=True):
            for path in each.named if term.in_name else ():
                by_name[path] += term.in_name
        scores, norms = dict(by_name), self._selection.norms(query.usual_size)
        for term, each in zip(terms, found, strict=True):
            weight = term.in_file * (BM25_K1 + 1)
            for path, count in each.by_file.items() if weight else ():
                scores[path] = scores.get(path, 0.0) + weight * count / (count + norms[path])
        return scores, by_name


def _in_windows(size: int) -> int:
    """How many windows apart the two ends of so many bytes can be."""
    return size // (2 * BLOCK_BYTES) + 1
