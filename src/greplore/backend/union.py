"""Several back ends as one, for a corpus whose roots are not all in one place.

Their paths differ, since each root has its own name. Counts are added up, so rarity is that of
the whole corpus.
"""

import heapq
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, zip_longest

from greplore.backend.document import Document
from greplore.backend.matches import FileMatches, Matcher, Matches, Spot
from greplore.backend.scope import Scope
from greplore.backend.searcher import (
    Forms,
    Frequency,
    RankedQuery,
    Region,
    Searcher,
    Statistics,
    TermCount,
    Window,
)
from greplore.backend.view import Backend, Progress, View
from greplore.deadline import Deadline
from greplore.sources.store import Skip, Store
from greplore.text.phrase import Phrase


class UnionBackend:
    """A `Backend`."""

    def __init__(self, backends: Sequence[Backend]) -> None:
        self._backends = backends
        self._latest: UnionView | None = None

    def view(
        self, deadline: Deadline, progress: Progress | None, distrust: Collection[str] = ()
    ) -> View:
        views = [backend.view(deadline, progress, distrust) for backend in self._backends]
        latest = self._latest
        if latest is None or latest.views != views:
            latest = self._latest = UnionView(views, Scope())
        return latest

    def notices(self) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable(each.notices() for each in self._backends)))

    def listed_paths(self) -> list[str] | None:
        lists = [backend.listed_paths() for backend in self._backends]
        return None if None in lists else [path for paths in lists for path in paths or ()]


class UnionView(View):
    """The files of several views of one scope."""

    def __init__(self, views: Sequence[View], scope: Scope) -> None:
        super().__init__(scope)
        self.views = views

    @property
    def paths(self) -> list[str]:
        return self._paths

    @property
    def stores(self) -> Mapping[str, Store]:
        return {prefix: store for view in self.views for prefix, store in view.stores.items()}

    @property
    def is_partial(self) -> bool:
        return any(view.is_partial for view in self.views)

    def find_document(self, path: str) -> Document | None:
        return next(filter(None, (view.find_document(path) for view in self.views)), None)

    def field_values(self, name: str) -> dict[str, list[str]]:
        found = [view.field_values(name) for view in self.views]
        values = sorted({value for each in found for value in each})
        return {value: sorted(p for each in found for p in each.get(value, ())) for value in values}

    def searcher(self, deadline: Deadline) -> Searcher:
        return _UnionSearcher(self.views, deadline)

    def _in_scope(self, scope: Scope) -> View:
        return UnionView([view._in_scope(scope) for view in self.views], scope)

    def _all_skips(self) -> Sequence[Skip]:
        skips = chain.from_iterable(view._all_skips() for view in self.views)
        return sorted(skips, key=lambda skip: skip.path)

    def _backend_warnings(self) -> Sequence[str]:
        return list(dict.fromkeys(w for view in self.views for w in view._backend_warnings()))

    @cached_property
    def _paths(self) -> list[str]:
        return list(heapq.merge(*(view.paths for view in self.views)))


class _UnionSearcher:
    def __init__(self, views: Sequence[View], deadline: Deadline) -> None:
        self._views = [view for view in views if len(view)] or views[:1]
        self._searchers = [view.searcher(deadline) for view in self._views]

    def statistics(self) -> Statistics:
        found = [searcher.statistics() for searcher in self._searchers]
        files = sum(each.file_count for each in found)
        sizes: dict[str, float] = {}
        for each in found:
            for language, share in each.languages.items():
                sizes[language] = sizes.get(language, 0) + share * each.mean_size * each.file_count
        return Statistics(
            files,
            sum(each.block_count for each in found),
            max(1.0, sum(each.mean_size * each.file_count for each in found) / max(files, 1)),
            {language: size / sum(sizes.values()) for language, size in sizes.items()},
            frozenset().union(*(each.kinds for each in found)),
        )

    def words_starting(self, prefixes: Sequence[str]) -> list[list[str]]:
        found = (searcher.words_starting(prefixes) for searcher in self._searchers)
        return [sorted(set(chain(*lists))) for lists in zip(*found, strict=True)]

    def near_words(self, word: str, similarity: float) -> dict[str, tuple[float, int]]:
        scores, counts = {}, Counter[str]()
        for searcher in self._searchers:
            for other, (score, count) in searcher.near_words(word, similarity).items():
                scores[other] = score
                counts[other] += count
        return {other: (score, counts[other]) for other, score in scores.items()}

    def count(self, terms: Sequence[Forms]) -> list[TermCount]:
        found = zip(*(searcher.count(terms) for searcher in self._searchers), strict=True)
        return [TermCount(*map(sum, zip(*each, strict=True))) for each in found]

    def frequencies(self, terms: Sequence[Forms]) -> list[Frequency]:
        found = zip(*(searcher.frequencies(terms) for searcher in self._searchers), strict=True)
        return [Frequency(*map(sum, zip(*each, strict=True))) for each in found]

    def file_counts(self, terms: Sequence[Forms]) -> list[dict[str, int]]:
        found = zip(*(searcher.file_counts(terms) for searcher in self._searchers), strict=True)
        return [dict(sorted(chain.from_iterable(map(dict.items, each)))) for each in found]

    def file_scores(self, query: RankedQuery) -> dict[str, float]:
        return dict(sorted(e for each in self._searchers for e in each.file_scores(query).items()))

    def best_windows(self, query: RankedQuery) -> Iterator[list[Window]]:
        """Each batch has one from every back end, and the ranker puts their windows in order."""
        for batches in zip_longest(*(each.best_windows(query) for each in self._searchers)):
            yield [w for rank in zip_longest(*filter(None, batches)) for w in rank if w]

    def find_phrases(self, phrases: Sequence[Phrase]) -> Matches:
        return self._joined([searcher.find_phrases(phrases) for searcher in self._searchers])

    def find_words(self, qualities: Mapping[str, float], find: Matcher) -> Matches:
        return self._joined([searcher.find_words(qualities, find) for searcher in self._searchers])

    def regions_with_all(self, terms: Sequence[Forms], reach: int) -> Iterator[Region]:
        yield from heapq.merge(*(each.regions_with_all(terms, reach) for each in self._searchers))

    def regions_with_most(
        self, weights: Sequence[tuple[Forms, float]], least: float, reach: int
    ) -> Iterator[Region]:
        found = (each.regions_with_most(weights, least, reach) for each in self._searchers)
        yield from heapq.merge(*found)

    def _joined(self, found: Sequence[Matches]) -> Matches:
        def files() -> Iterator[FileMatches]:
            lists = (matches.files() for matches in found)
            yield from heapq.merge(*lists, key=lambda file: (-file.score, file.path))

        def locate(document: Document) -> Iterator[Spot]:
            for view, matches in zip(self._views, found, strict=True):
                if document.path in view:
                    yield from matches.locate(document)

        return Matches(sum(matches.total for matches in found), files, locate)
