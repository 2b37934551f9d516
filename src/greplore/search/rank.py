"""The one ranker: the back end picks windows by BM25, and proximity finds the best places in them.

A place's score adds the terms near it, its heading, and its file's name and whole text, and
`Priors` multiplies the sum. All of it follows from the query and the files in view.
"""

import math
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

from greplore.backend import (
    CODE_KINDS,
    LOCAL_TOPIC,
    Forms,
    RankedQuery,
    Spot,
    View,
    WeightedTerm,
    Window,
)
from greplore.backend.matches import find_phrases
from greplore.deadline import Deadline
from greplore.search.expand import expand, languages_of
from greplore.search.glossary import Glossary
from greplore.search.heading_score import HeadingScorer
from greplore.search.places import Locator, ScoredPlace, best_first
from greplore.search.priors import Factors, Priors
from greplore.search.proximity import Peak, ProximityScorer
from greplore.search.query import Term, parse_query
from greplore.sources.store import role_of
from greplore.structure.kinds import kind_of_file
from greplore.structure.reading import has_markup
from greplore.text.fold import fold
from greplore.text.phrase import Phrase

if TYPE_CHECKING:
    from greplore.search.definitions import DefiningLine

# That a book holds a word somewhere says little, so BM25's length penalty starts at this size.
_TOPIC_BYTES = 4000
# Beside the terms near a place, these count by such shares.
_WHOLE_FILE = 1.0
_FILE_NAME = 0.4
_WHOLE_QUERY = 0.5
# Terms that are neighbours in the query and in the text count again, by this share.
_NEIGHBOURS = 0.2
_NEIGHBOUR_SLACK_CHARS = 12
# Where both match about as well, the source comes before what a model wrote of it.
_COMPANION = 0.85
# The rarest terms pick the windows, up to this many occurrences in the largest corpus.
# The other terms only order them.
_OCCURRENCE_BUDGET = 300_000
_MAX_TERMS = 200
# In a repository, picking also spreads over files and takes more windows, since names and
# definitions then reorder them.
_PICKING_SPREAD, _REPOSITORY_BATCH = 0.9, 96
_MAX_WHOLE_QUERY_TERMS = 12
_PLACES_PER_CHECK = 36


class Ranker:
    """One question on one view. Without `by_name`, files' names, kinds and titles do not count."""

    def __init__(
        self,
        text: str,
        view: View,
        deadline: Deadline,
        glossary: Glossary | None = None,
        *,
        case_sensitive: bool = False,
        by_name: bool = True,
    ) -> None:
        self._view, self._deadline = view, deadline
        self.searcher = view.searcher(deadline)
        self.statistics = self.searcher.statistics()
        self.query = parse_query(text, languages_of(self.statistics))
        self.expansion = expand(self.query, self.searcher, glossary or Glossary(), by_name=by_name)
        self._priors = Priors(self.query, view, self.searcher) if by_name else None
        self._forms = dict(self.expansion.forms)
        self._counts = {term: found.occurrences for term, found in self.expansion.counts.items()}
        self._required = self._add_required(case_sensitive)
        if all(self._counts[term] for term in self.query.sequence if not term.is_minor):
            self._add_whole_query()
        leading = list(self._rarest())
        frequencies = self.searcher.frequencies([self._forms[term] for term in leading])
        self._leading = dict(zip(leading, frequencies, strict=True))
        self.weights = {
            term: term.weight * self._rarity(term)
            for term in [*self.query.terms, *self._counts]
            if term.is_minor or self._counts[term]
        }
        self._headings = HeadingScorer(self.weights)

    @cached_property
    def file_scores(self) -> dict[str, float]:
        """BM25 of each whole file and of its name, for the files that have a score."""
        return self.searcher.file_scores(self._ranked_query)

    def file_weight(self, path: str) -> float:
        """What the rules on a file's kind, name and language multiply its score by."""
        factors = self._priors.of_file(path, kind_of_file(path)) if self._priors else ()
        return math.prod(factor for _, factor in factors)

    def file_counts(self) -> dict[str, int]:
        """How often the query's words occur in each file that has its required phrases."""
        typed = self._required or [
            t for t in dict.fromkeys(self.query.sequence) if t in self._forms
        ]
        # A file may have only a glossary's term for several words.
        others = [t for t in self._forms if t.label in self.expansion.others and not self._required]
        found = self.searcher.file_counts([_each_once(self._forms[t]) for t in typed + others])
        counts: dict[str, int] = {}
        for each in found[: len(typed)]:
            counts.update((path, counts.get(path, 0) + n) for path, n in each.items())
        for each in found[len(typed) :]:
            counts.update((path, max(counts.get(path, 0), n)) for path, n in each.items())
        for each in found[: len(self._required)]:
            counts = {path: n for path, n in counts.items() if path in each}
        return counts

    def score_texts(self, texts: Sequence[str]) -> list[float]:
        """The score of the best place in each of any texts, by this corpus's rarities."""
        counts = self.expansion.counts
        inside = [
            n for term, n in self._numbers.items() if term in counts and counts[term].in_identifiers
        ]
        inside += [self._numbers[term] for term in self._required if term in self._numbers]
        inside += self._in_compounds
        return self._scorer.best([fold(text).text for text in texts], [inside] * len(texts))

    def score_lines(self, lines: Sequence[str]) -> list[float]:
        """As `score_texts`, but 0 for a line that lacks a required phrase or every main term."""
        scores = [0.0] * len(lines)
        required = [self._numbers[term] for term in self._required]
        texts = [fold(line).text for line in lines]
        for peak in self._scorer.peaks(texts, [required] * len(texts), False):
            scores[peak.text] = max(scores[peak.text], peak.score)
        return scores

    def places(self, *, each_hit: bool = False) -> Iterator[ScoredPlace]:
        """Best first. With `each_hit` a place is one word, and not the sentence around it."""
        if not all(self._counts[term] for term in self._required):
            return
        priors = self._priors
        windows = self.searcher.best_windows(self._ranked_query)
        batches = (self._places_in(batch, each_hit) for batch in windows)
        places = best_first(batches, lambda w: priors.spread(w.path, w.kind) if priors else 1.0)
        for given, place in enumerate(places, 1):
            yield place
            if not given % _PLACES_PER_CHECK and self._deadline.passed():
                return

    def spots(self, *, each_hit: bool = False) -> Iterator[Spot]:
        """The places, each as a range of its file's own text. A name's definitions come first."""
        locator = Locator(self._view)
        for given, place in enumerate(self.places(each_hit=each_hit)):
            if not given and self._priors and not self._required:
                for strength, document, start, end in self._definitions(self._priors):
                    score = place.score * (1 + strength)
                    yield Spot(document, start, end, score, parts=(("definition", score),))
            yield locator.spot_of(place)

    def _definitions(self, priors: Priors) -> "list[DefiningLine]":
        """Once one is found, neither the "defined" of the question nor `Owner::name` is missing."""
        if found := priors.definitions():
            expansion, name = self.expansion, priors.name or ""
            parts = re.findall(r"[^\W_]+", name)
            lacking = [t for t in expansion.counts if t.label in parts and not expansion.has(t)]
            expansion.missing = [each for each in expansion.missing if lacking and each in name]
        return found

    def _add_required(self, case_sensitive: bool) -> list[Term]:
        required = []
        for text in self.query.required:
            phrase = Phrase(text, case_sensitive=case_sensitive)
            if phrase.needle:
                term = Term(text, phrase.needle, 1.0, needles={phrase.needle: 1.0})
                term.needles.setdefault("".join(phrase.hyphenated), 1.0)
                self._forms[term] = Forms(phrase=phrase)
                required.append(term)
        counts = self.searcher.count([self._forms[term] for term in required]) if required else []
        for term, found in zip(required, counts, strict=True):
            self._counts[term] = found.occurrences
            if not found.occurrences and term.label not in self.expansion.missing:
                self.expansion.missing.append(term.label)
        return required

    def _add_whole_query(self) -> None:
        """Common words pick no window one by one, but they may as the phrase that was typed."""
        if 2 <= len(self.query.sequence) <= _MAX_WHOLE_QUERY_TERMS and not self._required:
            text = fold(self.query.text).text.strip(" ?!.。")
            if text and all(term.text != text for term in self._forms):
                term = Term(self.query.text, text, _WHOLE_QUERY, needles={text: 1.0})
                self._forms[term] = Forms(texts=(text,))
                self._counts[term] = self.searcher.count([self._forms[term]])[0].occurrences

    def _rarest(self) -> Iterator[Term]:
        blocks = self.statistics.block_count
        budget = min(_OCCURRENCE_BUDGET, _OCCURRENCE_BUDGET // 10 + blocks // 8)
        present = [term for term, n in self._counts.items() if n]
        spent = 0
        for at, term in enumerate(sorted(present, key=self._counts.__getitem__)):
            spent += self._counts[term]
            # One term alone picks windows almost by chance, so a few may go over.
            if at and (spent > budget * (4 if at < 3 else 1) or at == _MAX_TERMS):
                return
            yield term

    def _rarity(self, term: Term) -> float:
        total = max(self.statistics.block_count, 1)
        if term.is_minor:
            return _idf(total / 4, total)
        if term in self._leading:
            return _idf(self._leading[term].blocks, total)
        # The share of blocks that so many occurrences would reach by chance.
        return _idf(total * -math.expm1(-self._counts[term] / total), total)

    @cached_property
    def _ranked_query(self) -> RankedQuery:
        """Its terms stand in the order of `_forms`."""
        files, terms = self.statistics.file_count, []
        for term, forms in self._forms.items():
            in_window = in_file = in_name = 0.0
            if frequency := self._leading.get(term):
                in_window = self.weights[term]
                in_file = _WHOLE_FILE * term.weight * _idf(frequency.files, files)
            if term in self.expansion.counts and (named := self.expansion.counts[term].named_files):
                in_name = _FILE_NAME * term.weight * min(_idf(named, files), self._rarity(term))
            terms.append(WeightedTerm(forms, in_window, in_file, in_name))
        query = RankedQuery(
            terms,
            usual_size=min(self.statistics.mean_size, _TOPIC_BYTES),
            required=[self._forms[term] for term in self._required],
            tail=max((len(term.text) for term in self._required), default=0),
        )
        if not (priors := self._priors):
            return query
        query = query._replace(kind_weights=priors.kind_weights, path_weights=priors.path_weights)
        if priors.has_code:
            query = query._replace(spread=_PICKING_SPREAD, batch_size=_REPOSITORY_BATCH)
        return query

    @cached_property
    def _numbers(self) -> dict[Term, int]:
        """How the scorer knows each term."""
        return {term: number for number, term in enumerate(self.weights)}

    @cached_property
    def _in_compounds(self) -> list[int]:
        return [number for term, number in self._numbers.items() if term.in_compounds]

    @cached_property
    def _scorer(self) -> ProximityScorer:
        numbers, weights = self._numbers, self.weights
        pairs = [each for each in self._neighbours() if each[0] in numbers and each[1] in numbers]
        rows = [
            *weights.values(),
            *(_NEIGHBOURS * (weights[a] + weights[b]) / 2 for a, b, _ in pairs),
        ]
        required = [numbers[term] for term in self._required if term in numbers]
        centres = required or [number for term, number in numbers.items() if not term.is_minor]
        scorer = ProximityScorer(rows, centres, required)
        for term, number in numbers.items():
            for forms, is_word in ((term.words, True), (term.needles, False)):
                for text, weight in forms.items():
                    scorer.add_form(number, text, weight, is_word)
        for row, (first, second, slack) in enumerate(pairs, len(weights)):
            scorer.add_neighbours(numbers[first], numbers[second], slack, row)
        return scorer

    def _neighbours(self) -> list[tuple[Term, Term, int]]:
        """Terms that stand together in the query, and how far apart they may be in the text."""
        sequence = self.query.sequence
        pairs = {(a, b): 0 if a.place and b.place else 2 for a, b in pairwise(sequence)}
        major = [term for term in sequence if not term.is_minor]
        loose = [(a, b) for a, b in pairwise(major) if not (a.place and b.place)]
        found = [(a, b, slack) for (a, b), slack in pairs.items() if a.is_minor == b.is_minor]
        return found + [(a, b, _NEIGHBOUR_SLACK_CHARS) for a, b in dict.fromkeys(loose)]

    def _places_in(self, windows: list[Window], each_hit: bool) -> Iterator[ScoredPlace]:
        asked = [self._numbers.get(term) for term in self._forms]
        required = [self._numbers[term] for term in self._required]
        inside = [
            required
            + self._in_compounds
            + [n for at in window.in_identifiers if (n := asked[at]) is not None]
            for window in windows
        ]
        peaks = self._scorer.peaks([window.text for window in windows], inside, each_hit)
        placed = {peak.text for peak in peaks}
        for at, window in enumerate(windows):
            if at in placed or not ((window.name_score and window.opens_file) or required):
                continue
            if not required:  # a file found by its name alone shows its start
                peaks.append(Peak(0.0, at, 0, 0))
            elif has_markup(window.path):
                peaks += self._through_markup(window, at, inside[at])
        priors = self._priors
        of_file: dict[str, tuple[Factors, bool]] = {}
        of_window: dict[int, tuple[float, Factors, bool]] = {}
        for at in {peak.text for peak in peaks}:
            window = windows[at]
            if (path := window.path) not in of_file:
                of_file[path] = self._factors(window), bool(priors and priors.reads_places(path))
            factors, is_read = of_file[path]
            heading = self._headings.score(window.title, window.kind in CODE_KINDS)
            if heading and priors:
                factors += priors.of_heading(window)
            of_window[at] = heading, factors, is_read
        for words, at, start, end in peaks:
            window = windows[at]
            heading, factors, is_read = of_window[at]
            if is_read and priors:
                factors += priors.of_place(window, start, end)
            topic = max(window.file_score + window.name_score, LOCAL_TOPIC * words)
            score = words + heading + topic
            for _, factor in factors:
                score *= factor
            yield ScoredPlace(round(score, 4), window, start, end, words, heading, topic, factors)

    def _factors(self, window: Window) -> Factors:
        factors: Factors = ()
        if self._priors:
            factors = self._priors.of_file(window.path, window.kind, is_named=window.name_score > 0)
        return factors + (("companion", _COMPANION),) * (role_of(window.path) == "companion")

    def _through_markup(self, window: Window, at: int, inside: list[int]) -> list[Peak]:
        """The places of required phrases that markup breaks up, and that only a reader sees."""
        excerpt = self._view.document(window.path).body.read(window.start - 1, window.end + 1)
        origins = fold(excerpt.text).origins
        lead = bisect_left(origins, window.start - excerpt.offset) + window.lead
        phrases = [phrase for term in self._required if (phrase := self._forms[term].phrase)]
        found = [find_phrases([phrase], excerpt.text, window.path)[:1] for phrase in phrases]
        if not all(found):
            return []
        start = bisect_left(origins, min(span.start for [span] in found)) - lead
        end = bisect_left(origins, max(span.end for [span] in found)) - lead
        [words] = self._scorer.best([window.text], [inside])
        return [Peak(words + sum(self.weights[term] for term in self._required), at, start, end)]


def _each_once(forms: Forms) -> Forms:
    """Without the words that a substring finds too, so that no occurrence counts twice."""
    words = (word for word in forms.words if not any(part in word for part in forms.substrings))
    return forms._replace(words=tuple(words))


def _idf(holders: float, total: float) -> float:
    return math.log(1 + (total - min(holders, total) + 0.5) / (holders + 0.5))
