"""Rank notes and turns: the cache picks a few files, and the ranker scores their turns."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice

from greplore.backend import View
from greplore.deadline import Deadline
from greplore.memory.candidates import IN_SPAN, IN_SPAN_ALONE, best_first, candidates
from greplore.memory.feedback import related_words
from greplore.memory.kinds import CONVERSATION, Kind
from greplore.memory.question import Question
from greplore.memory.record import Record, Turn
from greplore.memory.snapshot import Filters, Snapshot
from greplore.search.glossary import Glossary
from greplore.search.rank import Ranker
from greplore.text.phrase import Phrase

# The fewest files that a recall reads.
_CANDIDATES = 40
# Beside a turn's own words count its whole file, the best turn in it, and the turns next to it.
_FILE = 1.0
_BEST_TURN = 0.5
_NEIGHBOUR = 0.2
# An answer need not repeat the words of the question before it.
_ANSWER = 0.6
# Of a question about Ada, what she said herself is the best evidence.
_OTHER_SPEAKER = 0.6
# Replies are long and touch on many things, and facts about a person come from that person.
_REPLY = 0.5
# A turn longer than this says less for each byte of the budget.
_SHORT_TURN_CHARS = 400
_LENGTH_EXPONENT = 0.2
# A turn that names no date is less likely to report what happened.
_UNDATED = 0.85
# The words of the best few turns count too, in a whole file and in the turn itself.
_FEEDBACK_TURNS = 5
_FEEDBACK_FILES = 5
_FEEDBACK_IN_FILE = 0.7
_FEEDBACK_IN_TURN = 0.2
# Each further turn of one conversation counts for this share of the one before, down to a limit.
_REPEAT = 0.85
_MAX_REPEATS = 4
_RECENT_CONVERSATION = Kind(1.5, 30)
# Even a word that every memory has says that a text is on the subject.
_MIN_RARITY = 0.1
# The best match must reach this share of a text with all the query's words,
_MIN_COVERAGE = 0.22
_MIN_COVERAGE_OF_TURN = 0.1
_MISSING_WORD = 0.6
# and the others this share of the best. Evidence in a conversation is spread more thinly.
_FLOOR = 0.4
_FLOOR_OF_TURN = 0.2


@dataclass(slots=True)
class Hit:
    """A note or a turn, with the parts of its score."""

    record: Record
    index: int
    words: float = 0.0
    context: float = 0.0
    identifiers: int = 0
    timeliness: float = 0.0
    share: float = 1.0  # for who said it, and whether it names a date
    brevity: float = 1.0
    boost: float = 1.0
    relevance: float = 0.0
    score: float = 0.0
    parts: dict[str, float] = field(default_factory=dict)

    @property
    def path(self) -> str:
        return self.record.path

    @property
    def turn(self) -> Turn:
        return self.record.turns[self.index]


class Scoring:
    """One recall."""

    def __init__(
        self,
        snapshot: Snapshot,
        question: Question,
        filters: Filters,
        kinds: Mapping[str, Kind],
        *,
        wanted: int,
        floor: bool,
    ) -> None:
        self.has_floor, self._wanted = floor, wanted
        self.depth = max(_CANDIDATES, wanted + 1)
        self.snapshot, self.question, self._filters = snapshot, question, filters
        self.view: View = snapshot.select(filters)
        self._kinds = dict(kinds)
        if question.wants_recent and not kinds[CONVERSATION].half_life_days:
            self._kinds[CONVERSATION] = _RECENT_CONVERSATION
        self.ranker = word_ranker(question.words, self.view, Glossary.of(snapshot.everything))
        for term, weight in self.ranker.weights.items():
            self.ranker.weights[term] = max(weight, _MIN_RARITY * term.weight)
        self._required = [p for p in map(Phrase, self.ranker.query.required) if p.needle]

    def lexical(self) -> list[Hit]:
        paths = candidates(
            self.snapshot,
            self.view,
            self.ranker,
            self.question,
            self._filters,
            self._kinds,
            depth=self.depth,
            wanted=self._wanted,
        )
        hits, floor = self.hits_in(paths), self.has_floor
        texts = [self.snapshot.searched_text(hit.record, hit.index) for hit in hits]
        major = {t: w for t, w in self.ranker.weights.items() if not t.is_minor}
        scores = self.ranker.score_texts(texts) if major else [0.0] * len(hits)
        for hit, score in zip(hits, scores, strict=True):
            hit.words = score
        self.add_context(hits, [hit.words for hit in hits])
        for hit in hits:
            if hit.relevance:
                hit.relevance += _FILE * hit.share * self.ranker.file_scores.get(hit.path, 0.0)
        ideal = sum(major.values()) + self._weight_of_missing_words()
        if floor and not any(self._covers(hit, ideal) for hit in hits):
            for hit in hits:
                hit.relevance = 0.0
        if not self.question.identifiers and not self._required:
            hits = self._with_feedback(hits)
        best = max((hit.relevance for hit in hits), default=0.0)
        if self.question.is_about_time:
            # If a note of those days has the words, the other notes of those days are fillers.
            is_answered = any(h.timeliness and h.relevance > _FLOOR * best for h in hits)
            for hit in hits:
                if hit.record.is_conversation or hit.relevance or not is_answered:
                    hit.relevance += hit.timeliness * hit.share * IN_SPAN_ALONE * (best or 1.0)
        for hit in hits:
            hit.context = hit.relevance - hit.words * hit.share
        hits = [hit for hit in hits if hit.relevance > 0 or hit.identifiers]
        return [hit for hit in hits if not floor or self._clears_floor(hit, best)]

    def hits_in(self, paths: Iterable[str]) -> list[Hit]:
        """Every turn of these files that the filters and the quoted phrases admit."""
        hits, question = [], self.question
        for path in paths:
            record = self.snapshot.record(path)
            kind = self._kinds.get(record.kind, Kind())
            speakers = {turn.speaker for turn in record.turns}
            named = {speaker for speaker in speakers if speaker and question.names(speaker)}
            for index, turn in enumerate(record.turns):
                if not turn.text.strip() or not self._filters.admits(turn.at):
                    continue
                if not all(any(phrase.find(turn.text)) for phrase in self._required):
                    continue
                hit = Hit(record, index, identifiers=question.identifiers_in(turn.text))
                age = (question.now - turn.at).total_seconds() / 86_400
                hit.boost = kind.boost(age)
                hit.parts = {"weight": kind.weight, "decay": kind.decay(age)}
                if record.is_conversation:
                    if named:
                        hit.share = 1.0 if turn.speaker in named else _OTHER_SPEAKER
                    elif turn.is_reply and not question.wants_reply:
                        hit.share = _REPLY
                    hit.brevity = min(_SHORT_TURN_CHARS / len(turn.text), 1) ** _LENGTH_EXPONENT
                    if turn.is_reply or not self.snapshot.events(record, index):
                        hit.share *= _UNDATED
                if question.spans:
                    hit.timeliness = question.timeliness(
                        turn.at, self.snapshot.events(record, index)
                    )
                hits.append(hit)
        return hits

    def add_context(self, hits: list[Hit], scores: list[float]) -> None:
        """Set each relevance from a turn's own score and those of its conversation."""
        own = {
            (h.path, h.index): s * h.share * h.brevity for h, s in zip(hits, scores, strict=True)
        }
        best: dict[str, float] = {}
        for (path, _), score in own.items():
            best[path] = max(best.get(path, 0.0), score)
        for hit in hits:
            score = own[hit.path, hit.index]
            beside = max(own.get((hit.path, hit.index + step), 0.0) for step in (-1, 1))
            # A note is its own surroundings, or any turn would outrank it.
            beside = beside if hit.record.is_conversation else score
            asked = own.get((hit.path, hit.index - 1), 0.0) if _is_answer(hit) else 0.0
            around = _BEST_TURN * best[hit.path] + max(_NEIGHBOUR * beside, _ANSWER * asked)
            hit.relevance = score + around * hit.share if score or beside else 0.0

    def ordered(self, hits: list[Hit]) -> list[Hit]:
        """Best first. Holding an identifier counts for more than any other score can."""
        for hit in hits:
            hit.score = hit.relevance * hit.boost * (1 + IN_SPAN * hit.timeliness)
        seen: dict[str, int] = {}
        for hit in sorted(hits, key=lambda hit: (-hit.identifiers, -hit.score, hit.index)):
            hit.parts["repeat"] = _REPEAT ** min(seen.get(hit.path, 0), _MAX_REPEATS)
            hit.score *= hit.parts["repeat"]
            seen[hit.path] = seen.get(hit.path, 0) + 1
        step = max((hit.score for hit in hits), default=0.0) or 1.0
        for hit in hits:
            hit.parts |= {
                "words": hit.words,
                "share": hit.share,
                "context": hit.context,
                "relevance": hit.relevance,
                "boost": hit.boost,
                "time": 1 + IN_SPAN * hit.timeliness,
                "identifier": hit.identifiers * step,
            }
            hit.score += hit.identifiers * step
        return sorted(hits, key=lambda hit: (-round(hit.score, 9), hit.record.path, hit.index))

    def _with_feedback(self, hits: list[Hit]) -> list[Hit]:
        """Notes are left as they are: one that has none of the query's words is a filler."""
        turns = [hit for hit in hits if hit.record.is_conversation]
        best = sorted(turns, key=lambda hit: -hit.relevance)[:_FEEDBACK_TURNS]
        words = related_words(((h.turn.text, h.relevance) for h in best), self.ranker)
        if not words:
            return hits
        ranker = word_ranker(" ".join(words), self.view)
        for term in ranker.weights:
            weight = words.get(term.text, min(words.values()))
            term.weight *= weight
            ranker.weights[term] *= weight
        in_file = {
            p: s for p, s in ranker.file_scores.items() if self.snapshot.kinds[p] == CONVERSATION
        }
        related = islice(best_first(in_file), _FEEDBACK_FILES)
        read = {hit.path for hit in hits}
        more = self.hits_in(path for path in related if path not in read)
        turns += more
        in_turn = ranker.score_texts([hit.turn.text for hit in turns])
        top, top_file, top_turn = (
            best[0].relevance,
            max(in_file.values(), default=1),
            max(in_turn) or 1,
        )
        for hit, score in zip(turns, in_turn, strict=True):
            if hit.relevance or score:
                gain = _FEEDBACK_IN_FILE * in_file.get(hit.path, 0.0) / top_file
                gain += _FEEDBACK_IN_TURN * hit.brevity * score / top_turn
                hit.relevance += top * hit.share * gain
                hit.relevance /= 1 + _FEEDBACK_IN_FILE + _FEEDBACK_IN_TURN
        return hits + more

    def _weight_of_missing_words(self) -> float:
        """As if each were in one memory. The asker's own wording is often no subject at all."""
        terms = self.ranker.query.terms
        missing = [t for t in terms if t not in self.ranker.weights and t.whole is None]
        rarity = math.log(1 + max(self.ranker.statistics.block_count - 0.5, 0.5) / 1.5)
        return _MISSING_WORD * rarity * sum(term.weight for term in missing)

    def _covers(self, hit: Hit, ideal: float) -> bool:
        least = _MIN_COVERAGE_OF_TURN if hit.record.is_conversation else _MIN_COVERAGE
        return bool(hit.identifiers) or hit.words >= least * ideal

    def _clears_floor(self, hit: Hit, best: float) -> bool:
        least = _FLOOR_OF_TURN if hit.record.is_conversation else _FLOOR
        return bool(hit.identifiers) or hit.relevance * (1 + hit.timeliness) >= least * best


def word_ranker(text: str, view: View, glossary: Glossary | None = None) -> Ranker:
    """A memory's file is named by its id, which says nothing of its subject."""
    return Ranker(text, view, Deadline(), glossary, by_name=False)


def _is_answer(hit: Hit) -> bool:
    before = hit.record.turns[max(hit.index - 1, 0)]
    is_talk = before.role != hit.turn.role and not (before.is_reply or hit.turn.is_reply)
    return is_talk and before.text.rstrip().endswith(("?", "？"))
