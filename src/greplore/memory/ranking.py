"""Find one query's candidates: the index picks a few files, and each of their turns is measured."""

import math
from collections.abc import Iterable, Mapping
from itertools import islice

from greplore.backend import View
from greplore.deadline import Deadline
from greplore.memory.candidates import MIN_FILES, best_first, candidate_files
from greplore.memory.feedback import related_words
from greplore.memory.kinds import CONVERSATION, Kind
from greplore.memory.query import RecallQuery
from greplore.memory.record import Record
from greplore.memory.scoring import Candidate, rank, set_lexical_relevance
from greplore.memory.snapshot import MemoryFilters, Snapshot
from greplore.search.glossary import Glossary
from greplore.search.rank import Ranker
from greplore.search.request import Request
from greplore.text.phrase import Phrase

# Feedback takes its words from this many turns, and may add as many conversations.
_FEEDBACK_DEPTH = 5
_RECENT_CONVERSATION = Kind(1.5, 30)
# Even a word that every memory has says that a text is on the subject.
_MIN_RARITY = 0.1
# The best note must reach this share of a text with all the query's words, and a turn half of it.
_MIN_COVERAGE = 0.22
# In that text a word that no memory has counts for less: it is often only the asker's wording.
_MISSING_WORD = 0.6


class MemoryRanker:
    """The lexical ranking of one recall."""

    def __init__(
        self,
        snapshot: Snapshot,
        query: RecallQuery,
        filters: MemoryFilters,
        kinds: Mapping[str, Kind],
        request: Request,
        *,
        floor: bool,
    ) -> None:
        self.snapshot, self.query, self.filters = snapshot, query, filters
        self.has_floor, self._request = floor, request
        self.view: View = snapshot.select(filters)
        self.kinds = dict(kinds)
        if query.wants_recent and not kinds[CONVERSATION].half_life_days:
            self.kinds[CONVERSATION] = _RECENT_CONVERSATION
        self.words = word_ranker(query.words, self.view, Glossary.of(snapshot.everything))
        for term, weight in self.words.weights.items():
            self.words.weights[term] = max(weight, _MIN_RARITY * term.weight)
        self._required = [p for p in map(Phrase, self.words.query.required) if p.needle]
        self.depth = MIN_FILES  # how many files were read

    def ranking(self) -> list[Candidate]:
        candidates = self.candidates()
        return rank(candidates, is_about_time=self.query.is_about_time, floor=self.has_floor)

    def candidates(self) -> list[Candidate]:
        """The turns of the likeliest files, with all that the formula needs to know of them."""
        paths = candidate_files(
            self.snapshot,
            self.view,
            self.words,
            self.query,
            self.filters,
            self.kinds,
            self._request,
        )
        self.depth = max(
            self.depth, min(len(paths), self._request.offset + self._request.limit + 1)
        )
        found = self.turns_of(paths)
        major = [weight for term, weight in self.words.weights.items() if not term.is_minor]
        if not major:
            return found
        texts = [self.snapshot.searched_text(each.record, each.index) for each in found]
        for each, score in zip(found, self.words.score_texts(texts), strict=True):
            each.words, each.file_score = score, self.words.file_scores.get(each.path, 0.0)
        least = _MIN_COVERAGE * (sum(major) + self._weight_of_missing_words())
        if self.has_floor and not any(
            each.identifiers or each.words >= least / (2 if each.record.is_conversation else 1)
            for each in found
        ):
            for each in found:
                each.words = 0.0
        if self.query.identifiers or self._required:
            return found
        return found + self._feedback([each for each in found if each.record.is_conversation])

    def turns_of(self, paths: Iterable[str]) -> list[Candidate]:
        """Every turn of these files that the filters and the quoted phrases admit."""
        found = []
        for record in map(self.snapshot.record, paths):
            speakers = {turn.speaker for turn in record.turns}
            named = {speaker for speaker in speakers if speaker and self.query.names(speaker)}
            for index, turn in enumerate(record.turns):
                if not turn.text.strip() or not self.filters.admits(turn.at):
                    continue
                if not all(any(phrase.find(turn.text)) for phrase in self._required):
                    continue
                each = self.candidate(record, index)
                if named:
                    each.speaker = "wanted" if turn.speaker in named else "other"
                elif turn.is_reply and not self.query.wants_reply:
                    each.speaker = "reply"
                found.append(each)
        return found

    def candidate(self, record: Record, index: int) -> Candidate:
        """One turn, with what does not depend on the query's words."""
        turn, kind = record.turns[index], self.kinds.get(record.kind) or Kind()
        age = (self.query.now - turn.at).total_seconds() / 86_400
        each = Candidate(record, index, identifiers=self.query.identifiers_in(turn.text))
        each.weight, each.decay, each.boost = kind.weight, kind.decay(age), kind.boost(age)
        if record.is_conversation:
            each.is_dated = not turn.is_reply and bool(self.snapshot.events(record, index))
            each.is_answer = _is_answer(record, index)
        if self.query.spans:
            each.timeliness = self.query.timeliness(turn.at, self.snapshot.events(record, index))
        return each

    def _feedback(self, turns: list[Candidate]) -> list[Candidate]:
        """Measure turns by the words of the best ones. Gives the further turns that those find.

        Notes are left out: one that has none of the query's words is a filler.
        """
        set_lexical_relevance(turns)
        best = sorted(turns, key=lambda each: -each.relevance)[:_FEEDBACK_DEPTH]
        words = best and related_words(((b.turn.text, b.relevance) for b in best), self.words)
        if not words:
            return []
        ranker = word_ranker(" ".join(words), self.view)
        for term in ranker.weights:
            weight = words.get(term.text, min(words.values()))
            term.weight *= weight
            ranker.weights[term] *= weight
        conversations = self.snapshot.of_kind(CONVERSATION)
        in_file = {path: s for path, s in ranker.file_scores.items() if path in conversations}
        read = {each.path for each in turns}
        related = islice(best_first(in_file), _FEEDBACK_DEPTH)
        more = self.turns_of(path for path in related if path not in read)
        in_turn = ranker.score_texts([each.turn.text for each in turns + more])
        top_file, top_turn = max(in_file.values(), default=1), max(in_turn) or 1
        for each, score in zip(turns + more, in_turn, strict=True):
            each.feedback_in_file = in_file.get(each.path, 0.0) / top_file
            each.feedback_in_turn = score / top_turn
        return more

    def _weight_of_missing_words(self) -> float:
        """As if each were in one memory."""
        terms = self.words.query.terms
        missing = [t for t in terms if t not in self.words.weights and t.whole is None]
        rarity = math.log(1 + max(self.words.statistics.block_count - 0.5, 0.5) / 1.5)
        return _MISSING_WORD * rarity * sum(term.weight for term in missing)


def word_ranker(text: str, view: View, glossary: Glossary | None = None) -> Ranker:
    """A memory's file is named by its id, which says nothing of its subject."""
    return Ranker(text, view, Deadline(), glossary, by_name=False)


def _is_answer(record: Record, index: int) -> bool:
    before, turn = record.turns[max(index - 1, 0)], record.turns[index]
    is_talk = before.role != turn.role and not (before.is_reply or turn.is_reply)
    return is_talk and before.text.rstrip().endswith(("?", "？"))
