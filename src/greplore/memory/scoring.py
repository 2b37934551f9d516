"""The scoring formula: from what is known of each note or turn to its place in a ranking.

Nothing here reads a file, so a benchmark can try other weights on the same candidates.
"""

from dataclasses import dataclass, field
from typing import Literal

from greplore.memory.record import Record, Turn


@dataclass(frozen=True, slots=True)
class Weights:
    """The formula's constants. `python -m benchmarks.memory_weights` cross-validates them."""

    # Beside a turn's own words and its whole file count the best turn in it, and its neighbours.
    best_turn: float = 0.5
    neighbour: float = 0.2
    # An answer need not repeat the words of the question before it.
    answer: float = 0.6
    # For a question about Ada, what she said herself is the best evidence.
    other_speaker: float = 0.6
    # Replies are long and touch on many things, and facts about a person come from that person.
    reply: float = 0.5
    # A turn that names no date is less likely to report what happened.
    undated: float = 0.85
    # A long turn says less for each byte of the budget.
    length_exponent: float = 0.4
    # The rare words of the best few turns count too, in a whole file and in the turn itself.
    feedback_in_file: float = 0.7
    feedback_in_turn: float = 0.2
    # Each further turn of one conversation counts for this share of the one before.
    repeat: float = 0.85


WEIGHTS = Weights()
# What a memory of the days that a question names gains,
IN_SPAN = 0.6
# and its share of the best score if the question is about those days themselves.
IN_SPAN_ALONE = 0.4
# A note must reach this share of the best match. Evidence in turns is spread more thinly.
FLOOR = 0.4
_FLOOR_OF_TURN = FLOOR / 2
# The length of turn at which `length_exponent` starts to count.
_SHORT_TURN_CHARS = 400
# A reply whose words score this many times any other speaker's is no side remark.
_FAR_AHEAD = 1.5


@dataclass(slots=True)
class Candidate:
    """A note or a turn: what is known of it for one query, and then the parts of its score."""

    record: Record
    index: int
    words: float = 0.0
    file_score: float = 0.0
    identifiers: int = 0  # how many of the query's it holds
    timeliness: float = 0.0  # from 0 to 1: how well it fits the days asked for
    speaker: Literal["wanted", "other", "reply"] = "wanted"
    is_dated: bool = True
    is_answer: bool = False
    weight: float = 1.0
    decay: float = 1.0
    boost: float = 1.0
    # From 0 to 1: how well its file, and its own text, match the words of the best turns.
    feedback_in_file: float = 0.0
    feedback_in_turn: float = 0.0

    share: float = 1.0  # for who said it, and whether it names a date
    brevity: float = 1.0
    context: float = 0.0
    relevance: float = 0.0
    repeat: float = 1.0
    score: float = 0.0
    other_parts: dict[str, float] = field(default_factory=dict)
    newer: str | None = None  # the id of a later note on the same subject

    @property
    def path(self) -> str:
        return self.record.path

    @property
    def turn(self) -> Turn:
        return self.record.turns[self.index]

    def explanation(self) -> dict[str, float]:
        names = "weight", "decay", "repeat", "words", "share", "context", "relevance", "boost"
        parts = {name: getattr(self, name) for name in names}
        parts |= {"time": 1 + IN_SPAN * self.timeliness, "identifier": 0.0, **self.other_parts}
        return {name: round(value, 4) for name, value in parts.items()}


def rank(
    candidates: list[Candidate], *, is_about_time: bool, floor: bool, weights: Weights = WEIGHTS
) -> list[Candidate]:
    """The candidates that match, best first."""
    set_lexical_relevance(candidates, weights)
    _add_feedback([each for each in candidates if each.record.is_conversation], weights)
    best = max((each.relevance for each in candidates), default=0.0)
    _lift_outstanding_reply(candidates)  # after `best`, so that it does not raise the floor
    if is_about_time:
        # If a note of those days has the words, the other notes of those days are fillers.
        is_answered = any(each.timeliness and each.relevance > FLOOR * best for each in candidates)
        for each in candidates:
            if each.record.is_conversation or each.relevance or not is_answered:
                each.relevance += each.timeliness * each.share * IN_SPAN_ALONE * (best or 1.0)
    kept = []
    for each in candidates:
        each.context = each.relevance - each.words * each.share
        least = floor * best * (_FLOOR_OF_TURN if each.record.is_conversation else FLOOR)
        if each.identifiers or (each.relevance and each.relevance * (1 + each.timeliness) >= least):
            kept.append(each)
    return ordered(kept, weights)


def set_lexical_relevance(candidates: list[Candidate], weights: Weights = WEIGHTS) -> None:
    """From the query's own words: in the turn, around it, and in its whole file."""
    set_relevance(candidates, [each.words for each in candidates], weights)
    for each in candidates:
        if each.relevance:
            each.relevance += each.share * each.file_score


def set_relevance(
    candidates: list[Candidate], scores: list[float], weights: Weights = WEIGHTS
) -> None:
    """From each turn's own score and those of its conversation."""
    shares = {"wanted": 1.0, "other": weights.other_speaker, "reply": weights.reply}
    own: dict[str, dict[int, float]] = {}
    for each, score in zip(candidates, scores, strict=True):
        if each.record.is_conversation:
            each.share = shares[each.speaker] * (1.0 if each.is_dated else weights.undated)
            each.brevity = (
                min(_SHORT_TURN_CHARS / len(each.turn.text), 1) ** weights.length_exponent
            )
        own.setdefault(each.path, {})[each.index] = score * each.share * each.brevity
    best = {path: max(turns.values()) for path, turns in own.items()}
    for each in candidates:
        turns = own[each.path]
        score, before = turns[each.index], turns.get(each.index - 1, 0.0)
        # A note is its own surroundings, or any turn would outrank it.
        beside = max(before, turns.get(each.index + 1, 0.0))
        beside = beside if each.record.is_conversation else score
        around = weights.best_turn * best[each.path]
        around += max(weights.neighbour * beside, weights.answer * before * each.is_answer)
        each.relevance = score + around * each.share if score or beside else 0.0


def ordered(candidates: list[Candidate], weights: Weights = WEIGHTS) -> list[Candidate]:
    """Best first, from their relevance. An identifier counts for more than any score can."""
    for each in candidates:
        each.score = each.relevance * each.boost * (1 + IN_SPAN * each.timeliness)
    seen: dict[str, int] = {}
    for each in sorted(candidates, key=lambda each: (-each.identifiers, -each.score, each.index)):
        earlier = seen.get(each.path, 0)
        each.repeat = weights.repeat**earlier
        each.score *= each.repeat
        seen[each.path] = earlier + 1
    step = max((each.score for each in candidates), default=0.0) or 1.0
    for each in candidates:
        each.other_parts["identifier"] = each.identifiers * step
        each.score += each.identifiers * step
    return sorted(candidates, key=lambda each: (-round(each.score, 9), each.path, each.index))


def _add_feedback(turns: list[Candidate], weights: Weights) -> None:
    if not any(each.feedback_in_file for each in turns):
        return
    top = max(each.relevance for each in turns)
    for each in turns:
        if each.relevance or each.feedback_in_turn:
            gain = weights.feedback_in_file * each.feedback_in_file
            gain += weights.feedback_in_turn * each.brevity * each.feedback_in_turn
            each.relevance += top * each.share * gain
            # Notes get no feedback, so turns are scaled back to stay comparable with them.
            each.relevance /= 1 + weights.feedback_in_file + weights.feedback_in_turn


def _lift_outstanding_reply(candidates: list[Candidate]) -> None:
    """The preference for the user's turns must not bury a reply that matches far better."""
    best = max(candidates, key=lambda each: each.words, default=None)
    if best and best.speaker == "reply" and best.words:
        if any(each.file_score > best.file_score for each in candidates):
            return
        others = [each for each in candidates if each.speaker != "reply"]
        if others and best.words >= _FAR_AHEAD * max(each.words for each in others):
            best.relevance = max(best.relevance, _FAR_AHEAD * max(o.relevance for o in others))
