"""Find the notes on one note's subject, so that an outdated fact never comes alone."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from itertools import chain, islice
from typing import NamedTuple

from greplore.backend import Forms, View
from greplore.deadline import Deadline
from greplore.memory import indexing
from greplore.memory.kinds import Kind
from greplore.memory.ranking import MemoryRanker
from greplore.memory.record import Record, sorts_as_written
from greplore.memory.scoring import Candidate
from greplore.memory.snapshot import ZONE_DAYS, Snapshot
from greplore.memory.subjects import SHARED_WITH_CHANGE, Subject, likeness
from greplore.text.chars import CJK, kind_of


class Effort(NamedTuple):
    """How hard to look for the notes on one note's subject."""

    occurrences: int  # its rarest words lead to the others, up to so many occurrences in all
    guesses: int  # notes to compare that share too few of those words, but may share other forms


# A page looks less hard the further down it gets, or it would read hundreds of files.
THOROUGH, QUICK, SLIGHT = Effort(2000, 20), Effort(400, 2), Effort(150, 0)
_FIRST_RESULTS = 5
# It takes two words to tell much, so the rarest two may have this many times the occurrences.
_MORE_FOR_TWO = 3
# Sharing one word says nothing if it is as common as this, unless the note has no rarer one.
_MAX_OCCURRENCES_OF_KEY = 100
# At most so many notes are compared for a key term, and as many for sharing several words.
_MAX_COMPARED = 10
# For each of those, so many are considered. The rest are mostly on the wrong side in time.
_CONSIDERED = 5
# An update may have been updated in turn.
_MAX_CHAIN = 3


class RelatedNotes:
    """Compares notes of one view. It keeps what it has looked up, so use it for one call."""

    def __init__(self, snapshot: Snapshot, view: View, kinds: Mapping[str, Kind]) -> None:
        self._snapshot, self._kinds = snapshot, kinds
        self._view = view.with_field(indexing.NO_STATEMENT, ["yes"], negated=True)
        self._searcher = self._view.searcher(Deadline())
        self._occurrences: dict[str, int] = self._view.remembered("occurrences", dict)
        self._holders: dict[str, dict[str, int]] = {}
        self._subjects: dict[str, Subject] = {}

    def earlier(self, note: Record) -> list[Record]:
        """The notes that this one may replace, the likeliest first."""
        others = self._near(note, -1, THOROUGH)
        return _best((self.likeness(other, note), other) for other in others)

    def later(self, note: Record, effort: Effort = THOROUGH) -> list[Record]:
        """The notes that may replace this one, the likeliest first."""
        return _best((self.likeness(note, other), other) for other in self._near(note, 1, effort))

    def likeness(self, earlier: Record, later: Record) -> float:
        """Above 0 if `later` is later, and on the same subject."""
        if not (earlier.is_statement and later.is_statement and self._precedes(earlier, later)):
            return 0.0
        if earlier.scope and later.scope and earlier.scope != later.scope:
            return 0.0
        # Reports of work come back to a subject daily, and mostly change nothing.
        is_report = bool(self._kinds.get(later.kind, Kind()).half_life_days)
        return likeness(self.subject(earlier), self.subject(later), needs_change=is_report)

    def is_likely_update(self, earlier: Record, later: Record) -> bool:
        """One shared word is often chance, unless the later gives it up or has a new figure."""
        old, new = self.subject(earlier), self.subject(later)
        has_new_figure = bool(old.numbers and new.numbers - old.numbers)
        return len(old.terms & new.terms) > 1 or has_new_figure or likeness(old, new) > 1

    def subject(self, note: Record) -> Subject:
        if (text := note.turns[0].text) not in self._subjects:
            self._subjects[text] = Subject(text)
        return self._subjects[text]

    def order(self, note: Record) -> tuple[datetime, bool, str]:
        """Sorts notes by time, and then as they were written.

        Where the id does not say that, a note that tells of a change is taken for the later.
        """
        is_update = not sorts_as_written(note.id) and self.subject(note).tells_of_change
        return note.at, is_update, note.id

    def _precedes(self, note: Record, other: Record) -> bool:
        return self.order(note) < self.order(other) if note.at == other.at else note.at < other.at

    def _near(self, note: Record, direction: int, effort: Effort) -> Iterator[Record]:
        """The notes worth comparing with this one, on one side of it in time."""
        if not note.is_statement or not (holders := self._rare_words(note, effort)):
            return
        seen = {note.path}

        def on_that_side(paths: Iterable[str], count: int) -> Iterator[Record]:
            unseen = list(islice((path for path in paths if path not in seen), _CONSIDERED * count))
            seen.update(unseen)
            return islice(self._beyond(note, direction, dict.fromkeys(unseen)), count)

        yield from on_that_side(self._sharing_a_key(note, holders, direction), _MAX_COMPARED)
        yield from on_that_side(self._sharing_several(note, list(holders.values())), _MAX_COMPARED)
        yield from on_that_side(chain(*map(reversed, holders.values())), effort.guesses)

    def _beyond(self, note: Record, direction: int, paths: Iterable[str]) -> Iterator[Record]:
        """Those on one side of a note in time. Their days rule out most without reading them."""
        for path in paths:
            days = self._snapshot.day_and_kind(path)[0] - note.at.toordinal()
            if days * direction > -ZONE_DAYS:
                other = self._snapshot.record(path)
                if self._precedes(note, other) == (direction > 0):
                    yield other

    def _rare_words(self, note: Record, effort: Effort) -> dict[str, dict[str, int]]:
        """Its rarest words that other notes have too, in that order, each with those notes."""
        words, counts = self.subject(note).words, self._occurrences
        new = [word for word in words if word not in counts]
        found = self._searcher.count(list(map(_forms, new)))
        counts.update(zip(new, (each.occurrences for each in found), strict=True))
        own, spent = int(note.path in self._view), 0
        rare: list[str] = []
        for count, word in sorted((counts[word], word) for word in words if counts[word] > own):
            spent += count
            if rare and spent > effort.occurrences * (1 if rare[1:] else _MORE_FOR_TWO):
                break
            rare.append(word)
        if len(rare) == 1 and not effort.guesses:  # then only a key term can lead anywhere
            return {rare[0]: {}}
        new = [word for word in rare if word not in self._holders]
        holders = self._searcher.file_counts(list(map(_forms, new)))
        self._holders.update(zip(new, holders, strict=True))
        return {word: self._holders[word] for word in rare}

    def _sharing_a_key(
        self, note: Record, holders: Mapping[str, dict[str, int]], direction: int
    ) -> Iterator[str]:
        """The notes that share a key term of the later of the two. Later ids come first."""
        subject, (rarest, *others) = self.subject(note), holders
        if direction < 0:
            keys = [word for word in holders if subject.term_of[word] in subject.key_terms]
            return chain(*(reversed(holders[word]) for word in keys))
        words = [rarest, *(w for w in others if self._occurrences[w] <= _MAX_OCCURRENCES_OF_KEY)]
        terms = [subject.term_of[word] for word in words]
        return reversed(self._view.files_with(indexing.KEY_TERM, terms))

    def _sharing_several(self, note: Record, holders: list[dict[str, int]]) -> Iterator[str]:
        """The notes with enough of its rare words for their length, those with most first."""
        once: set[str] = set()
        twice: set[str] = set()
        for paths in holders:
            twice |= once.intersection(paths)
            once.update(paths)
        twice.discard(note.path)
        counts = [(sum(path in paths for paths in holders), path) for path in twice]
        needed = SHARED_WITH_CHANGE * len(holders)
        for count, path in sorted(counts, reverse=True)[: _CONSIDERED * _MAX_COMPARED]:
            if count >= needed or count * len(note.turns[0].text) >= needed * self._length(path):
                yield path

    def _length(self, path: str) -> int:
        return self._snapshot.document(path).body.length


def with_later_notes(ranker: MemoryRanker, ranking: list[Candidate]) -> Iterator[list[Candidate]]:
    """The ranking in groups: each note with the later ones on its subject that are not yet given.

    If the query asks what is current, the newest leads its group, if it fits the query too or is a
    likely update.
    """
    related = RelatedNotes(ranker.snapshot, ranker.view, ranker.kinds)
    notes = {each.path: each for each in ranking if not each.record.is_conversation}
    given: set[str] = set()
    for first in ranking:
        if first.record.is_conversation:
            yield [first]
        elif first.path not in given:
            group, rivals, is_rival = [first], 1, True
            effort = QUICK if len(given) < _FIRST_RESULTS else SLIGHT
            given.add(first.path)
            while later := next(
                (r for r in related.later(group[-1].record, effort) if ranker.filters.admits(r.at)),
                None,
            ):
                group[-1].newer = later.id
                if later.path in given or len(group) > _MAX_CHAIN:
                    break
                given.add(later.path)
                group.append(notes.get(later.path) or ranker.candidate(later, 0))
                is_rival &= later.path in notes or related.is_likely_update(group[-2].record, later)
                rivals += is_rival
                group[-1].other_parts["same subject"] = first.score - group[-1].score
                group[-1].score = first.score
            if ranker.query.wants_current:
                group[:rivals] = sorted(
                    group[:rivals],
                    key=lambda each: (each.identifiers, related.order(each.record)),
                    reverse=True,
                )
            yield group


def _best(scored: Iterable[tuple[float, Record]]) -> list[Record]:
    found = [(score, record.at, record.path, record) for score, record in scored if score]
    return [each[-1] for each in sorted(found, reverse=True)]


def _forms(word: str) -> Forms:
    """With and without a final "s", so that "deploys" leads to a note that says "deploy"."""
    if kind_of(word[0]) & CJK:
        return Forms(texts=(word,))
    return Forms(words=(word, word[:-1] if word[1:].endswith("s") else f"{word}s"))
