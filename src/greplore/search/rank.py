"""The one ranker: BM25 on block lists picks windows, and closeness finds the best places in them.

A place's score adds the terms near it, its heading, and its file's name and whole text. All of
it follows from the query and the files in view.
"""

import heapq
import math
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from greplore.deadline import Deadline
from greplore.search.closeness import Closeness, Peak
from greplore.search.expand import expand
from greplore.search.glossary import Glossary
from greplore.search.index import Index, Occurrences
from greplore.search.matches import Spot
from greplore.search.phrase import Phrase
from greplore.search.query import Term, parse_query
from greplore.search.windows import LOCAL_TOPIC, Evidence, Picker, Window
from greplore.text.arrays import distinct, joined, tally
from greplore.text.chars import Array
from greplore.text.fold import fold, fold_letters

_K1, _B = 1.2, 0.75  # BM25's usual constants
# That a book holds a word somewhere says little, so a long file must hold it all the more often.
_TOPIC_BYTES = 4000
# Beside the terms near a place, these count by such shares.
_WHOLE_FILE = 1.0
_FILE_NAME = 0.4
_HEADING = 0.25
_WHOLE_QUERY = 0.5
# Where both match about as well, the source comes before what a model wrote of it.
_GENERATED = 0.85
# The rarest terms pick the windows, up to this many occurrences in the largest corpus.
# The other terms only order them.
_OCCURRENCE_BUDGET = 300_000
_MAX_TERMS = 200
# Then the next batch of windows is read, in case it holds better places than those left.
_SPOTS_PER_BATCH = 36
_MAX_WHOLE_QUERY_TERMS = 12


# A place in the heap: its score negated, what breaks ties, its range, and its window.
_Place = tuple[float, int, int, int, int, Window]


class Ranker:
    def __init__(
        self,
        text: str,
        index: Index,
        glossary: Glossary | None = None,
        *,
        case_sensitive: bool = False,
    ) -> None:
        self._index = index
        self._files = index.files
        self.query = parse_query(text, self._files.languages)
        self.expansion = expand(self.query, index, glossary or Glossary())
        self._found = dict(self.expansion.found)
        self._required = self._add_required(case_sensitive)
        if all(self._found[term].count for term in self.query.sequence if not term.is_minor):
            self._add_whole_query()
        self._leading = {term: tally(self._found[term].blocks) for term in self._rarest()}
        self.weights = {
            term: term.weight * self._rarity(term)
            for term in [*self.query.terms, *self._found]
            if term.is_minor or self._found[term].count
        }

    @cached_property
    def file_scores(self) -> Array:
        """BM25 of each whole file and of its name, by the file's number."""
        files = self._files
        scores = np.zeros(len(files.sizes))
        for term in self._leading:
            numbers, counts = tally(files.of_block.take(self._found[term].blocks))
            norm = _K1 * (1 - _B + _B * files.sizes[numbers] / min(files.mean_size, _TOPIC_BYTES))
            weight = _WHOLE_FILE * term.weight * _idf(len(numbers), files.file_count)
            scores[numbers] += weight * counts * (_K1 + 1) / (counts + norm)
        for term, named in self.expansion.in_names.items():
            if named.count:
                numbers = distinct(files.of_block.take(named.blocks))
                rarity = min(_idf(len(numbers), files.file_count), self._rarity(term))
                scores[numbers] += _FILE_NAME * term.weight * rarity
        return scores

    def file_counts(self) -> Array:
        """How often the query's words occur in each file that has its required phrases."""
        files = self._files

        def count(term: Term) -> Array:
            numbers = files.of_block.take(self._found[term].blocks)
            return np.bincount(numbers, minlength=len(files.sizes))

        counted = self._required or [
            t for t in dict.fromkeys(self.query.sequence) if t in self._found
        ]
        counts = sum(map(count, counted), np.zeros(len(files.sizes), np.int64))
        if not self._required:  # a file may have only a glossary's term for several words
            for term in (term for term in self._found if term.label in self.expansion.others):
                counts = np.maximum(counts, count(term))
        for term in self._required:
            counts *= count(term) > 0
        return counts

    def score_texts(self, texts: Sequence[str]) -> Array:
        """The score of the best place in each of any texts, by this corpus's rarities."""
        if not texts:
            return np.zeros(0)
        everywhere = range(len(texts))
        identifiers = self.expansion.in_identifiers
        return Closeness(
            self.query,
            self.weights,
            [fold(text).text for text in texts],
            lambda term: everywhere if term in identifiers and identifiers[term].count else (),
        ).best_of_each()

    def spots(self, deadline: Deadline, *, each_hit: bool = False) -> Iterator[Spot]:
        """Best first. With `each_hit` a spot is one word, and not the sentence around it."""
        evidence = [Evidence(*each, self.weights[term]) for term, each in self._leading.items()]
        longest = max((len(term.text) for term in self._required), default=0)
        batches = Picker(self._index, evidence, longest).batches(
            self.file_scores, self._named, [self._found[term].blocks for term in self._required]
        )
        heap: list[_Place] = []
        ceiling = math.inf
        while (batch := next(batches, None)) or heap:
            for place in self._places(batch, each_hit) if batch else ():
                heapq.heappush(heap, place)
            for _ in range(min(len(heap), _SPOTS_PER_BATCH)):
                score, _, _, start, end, window = heapq.heappop(heap)
                ceiling = min(ceiling, -score)  # a later batch may hold a slightly better place
                spot = self._index.original(window.block, window.end_block, start, end)
                yield spot._replace(score=ceiling)
            if deadline.passed():
                return

    @cached_property
    def _named(self) -> Array:
        """The first blocks of the files whose names match."""
        return distinct(joined([each.blocks for each in self.expansion.in_names.values()]))

    def _rarest(self) -> Iterator[Term]:
        budget = min(_OCCURRENCE_BUDGET, _OCCURRENCE_BUDGET // 10 + self._files.block_count // 8)
        present = [term for term, found in self._found.items() if found.count]
        spent = 0
        for at, term in enumerate(sorted(present, key=lambda term: self._found[term].count)):
            spent += self._found[term].count
            # One term alone picks windows almost by chance, so a few may go over.
            if at and (spent > budget * (4 if at < 3 else 1) or at == _MAX_TERMS):
                return
            yield term

    def _add_required(self, case_sensitive: bool) -> list[Term]:
        required = []
        for text in self.query.required:
            phrase = Phrase(text, case_sensitive=case_sensitive)
            if phrase.needle:
                term = Term(text, phrase.needle, 1.0, needles={phrase.needle: 1.0}, in_words=True)
                term.needles.setdefault("".join(phrase.hyphenated), 1.0)
                self._found[term] = self._index.phrase(phrase)
                required.append(term)
                if not self._found[term].count and text not in self.expansion.missing:
                    self.expansion.missing.append(text)
        return required

    def _add_whole_query(self) -> None:
        """Common words pick no window one by one, but they may as the phrase that was typed."""
        if 2 <= len(self.query.sequence) <= _MAX_WHOLE_QUERY_TERMS and not self._required:
            text = fold(self.query.text).text.strip(" ?!.。")
            if text and all(term.text != text for term in self._found):
                term = Term(self.query.text, text, _WHOLE_QUERY, needles={text: 1.0})
                self._found[term] = self._index.needle(text)

    def _rarity(self, term: Term) -> float:
        total = max(self._files.block_count, 1)
        if term.is_minor:
            return _idf(total / 4, total)
        if term in self._leading:
            return _idf(len(self._leading[term][0]), total)
        # The share of blocks that so many occurrences would reach by chance.
        return _idf(total * -math.expm1(-self._found[term].count / total), total)

    def _places(self, windows: list[Window], each_hit: bool) -> Iterator[_Place]:
        files = self._files
        firsts = np.array([window.block for window in windows], np.int32)

        def in_identifier(term: Term) -> Sequence[int]:
            found = self.expansion.in_identifiers.get(term, Occurrences())
            if not found.count:
                return ()
            has_it = found.blocks.searchsorted(firsts) < found.blocks.searchsorted(firsts + 2)
            return list(has_it.nonzero()[0].tolist())

        texts = [window.text for window in windows]
        closeness = Closeness(self.query, self.weights, texts, in_identifier)
        peaks = closeness.peaks(self._required, each_hit=each_hit)
        if len(self._named) and not self._required:
            # A file found by its name alone shows its start.
            named = self._named.take(self._named.searchsorted(firsts - 1), mode="clip")
            unplaced = set((named == firsts - 1).nonzero()[0].tolist()) - {p.text for p in peaks}
            peaks += [Peak(at, 0, 0, 0.0) for at in sorted(unplaced) if not windows[at].lead]
        titles = {title: self._heading_score(title) for title in {w.title or "" for w in windows}}
        numbers = [window.file for window in windows]
        file_scores, ranks = self.file_scores[numbers].tolist(), files.path_ranks[numbers].tolist()
        for at, start, end, score in peaks:
            window = windows[at]
            total = score + titles[window.title or ""] + max(file_scores[at], LOCAL_TOPIC * score)
            total = round(total * (_GENERATED if files.is_generated[window.file] else 1), 4)
            yield -total, ranks[at], window.block, start - window.lead, end - window.lead, window

    def _heading_score(self, title: str) -> float:
        folded = fold_letters(title)
        words = set(re.findall(r"[^\W_]+", folded))
        terms = [term for word in words for term in self._terms_of_word.get(word, ())]
        terms += [term for needle, term in self._needles if needle in folded]
        return _HEADING * math.fsum(self.weights[term] for term in set(terms))

    @cached_property
    def _terms_of_word(self) -> dict[str, list[Term]]:
        terms: dict[str, list[Term]] = {}
        for term in self.weights:
            for word in term.words:
                terms.setdefault(word, []).append(term)
        return terms

    @cached_property
    def _needles(self) -> list[tuple[str, Term]]:
        return [(needle, term) for term in self.weights for needle in term.needles]


def _idf(holders: float, total: float) -> float:
    return math.log(1 + (total - min(holders, total) + 0.5) / (holders + 0.5))
