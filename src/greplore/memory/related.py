"""Find the notes on one note's subject, so that an outdated fact never comes alone."""

import heapq
import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from greplore.backend import Forms, RankedQuery, View, WeightedTerm
from greplore.deadline import Deadline
from greplore.memory.kinds import CONVERSATION, Kind
from greplore.memory.ranking import MemoryRanker
from greplore.memory.record import Record
from greplore.memory.scoring import Candidate
from greplore.memory.snapshot import ZONE_DAYS, Snapshot
from greplore.memory.subjects import MAX_NOTE_CHARS, Subject, likeness
from greplore.text.chars import CJK, kind_of

# A note's rarest words lead to the others: at most so many words, with so many occurrences.
_MAX_WORDS = 8
_MAX_OCCURRENCES = 2000
# Of the notes that they lead to, the best so many are read and compared.
_MAX_COMPARED = 20
# Past the first results of a recall, fewer are, or a long page would read thousands of files.
_FIRST_RESULTS, _FEW_COMPARED = 10, 4
# An update may have been updated in turn.
_MAX_CHAIN = 3


def is_note(record: Record) -> bool:
    """Whether it is one statement, and no conversation or long document."""
    return not record.is_conversation and len(record.turns[0].text) <= MAX_NOTE_CHARS


class RelatedNotes:
    """Compares notes of one view. It keeps what it has looked up, so use it for one call."""

    def __init__(self, snapshot: Snapshot, view: View, kinds: Mapping[str, Kind]) -> None:
        self._snapshot, self._view, self._kinds = snapshot, view, kinds
        self._counts: dict[str, int] = {}
        self._subjects: dict[str, Subject] = {}

    def earlier(self, note: Record) -> list[Record]:
        """The notes that this one may replace, the likeliest first."""
        return _best(
            (self.likeness(other, note), other) for other in self._near(note, -1, _MAX_COMPARED)
        )

    def later(self, note: Record, compared: int = _MAX_COMPARED) -> list[Record]:
        """The notes that may replace this one, the likeliest first."""
        return _best((self.likeness(note, other), other) for other in self._near(note, 1, compared))

    def likeness(self, earlier: Record, later: Record) -> float:
        """Above 0 if `later` is later, and on the same subject."""
        if earlier.at >= later.at or not (is_note(earlier) and is_note(later)):
            return 0.0
        if earlier.scope and later.scope and earlier.scope != later.scope:
            return 0.0
        # Reports of work come back to a subject daily, and mostly change nothing.
        is_report = bool(self._kinds.get(later.kind, Kind()).half_life_days)
        return likeness(self.subject(earlier), self.subject(later), needs_change=is_report)

    def subject(self, note: Record) -> Subject:
        if (text := note.turns[0].text) not in self._subjects:
            self._subjects[text] = Subject(text)
        return self._subjects[text]

    def _near(self, note: Record, direction: int, count: int) -> Iterator[Record]:
        """The notes that share most of this one's rare words, on one side of it in time."""
        if not is_note(note):
            return
        searcher, words = self._view.searcher(Deadline()), self.subject(note).words
        new = [word for word in words if word not in self._counts]
        for word, found in zip(new, searcher.count(list(map(_forms, new))), strict=True):
            self._counts[word] = found.occurrences
        own, statistics = int(note.path in self._view), searcher.statistics()
        terms: list[WeightedTerm] = []
        spent = 0
        for occurrences, word in sorted(
            (self._counts[w], w) for w in words if self._counts[w] > own
        ):
            if terms and (spent + occurrences > _MAX_OCCURRENCES or len(terms) == _MAX_WORDS):
                break
            spent += occurrences
            rarity = math.log(1 + statistics.file_count / occurrences)
            terms.append(WeightedTerm(_forms(word), in_file=rarity))
        if not terms:
            return
        known, day = self._snapshot.days_and_kinds, note.at.toordinal()
        scores = searcher.file_scores(RankedQuery(terms, statistics.mean_size))
        scores.pop(note.path, None)
        on_that_side = [
            (score, path)
            for path, score in scores.items()
            if (known[path][0] - day) * direction > -ZONE_DAYS and known[path][1] != CONVERSATION
        ]
        best = heapq.nlargest(5 * count, on_that_side)
        records = (self._snapshot.record(path) for _, path in best)
        beyond = (each for each in records if (each.at > note.at) == (direction > 0))
        yield from islice(beyond, count)


def with_later_notes(ranker: MemoryRanker, ranking: list[Candidate]) -> Iterator[list[Candidate]]:
    """The ranking in groups: each note with the later ones on its subject that are not yet given.

    If the query asks what is current, the newest leads its group.
    """
    related = RelatedNotes(ranker.snapshot, ranker.view, ranker.kinds)
    notes = {each.path: each for each in ranking if not each.record.is_conversation}
    given: set[str] = set()
    for first in ranking:
        if first.record.is_conversation:
            yield [first]
        elif first.path not in given:
            group = [first]
            compared = _MAX_COMPARED if len(given) < _FIRST_RESULTS else _FEW_COMPARED
            given.add(first.path)
            while later := next(
                (
                    r
                    for r in related.later(group[-1].record, compared)
                    if ranker.filters.admits(r.at)
                ),
                None,
            ):
                group[-1].newer = later.id
                if later.path in given or len(group) > _MAX_CHAIN:
                    break
                given.add(later.path)
                group.append(notes.get(later.path) or ranker.candidate(later, 0))
                group[-1].other_parts["same subject"] = first.score - group[-1].score
                group[-1].score = first.score
            if ranker.query.wants_current:
                group.sort(key=lambda each: (each.identifiers, each.record.at), reverse=True)
            yield group


def _best(scored: Iterable[tuple[float, Record]]) -> list[Record]:
    found = [(score, record.at, record.path, record) for score, record in scored if score]
    return [each[-1] for each in sorted(found, reverse=True)]


def _forms(word: str) -> Forms:
    return Forms(texts=(word,)) if kind_of(word[0]) & CJK else Forms(words=(word,))
