"""What the agent returns, and the events that it reports on the way."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from datetime import date
from typing import Any, Literal

from greplore.agent.attempt import Attempt, BadCitation, CheckedQuote
from greplore.agent.bounds import Stop
from greplore.agent.mentions import Mention
from greplore.agent.shown import CITATION_FLAGS
from greplore.models import Message, Usage
from greplore.search.result import Passage, SearchResult
from greplore.verify import Claim

# The version of the format of a trace's lines.
EVENT_FORMAT = 1
EventType = Literal["question", "model", "tool_call", "tool_result", "evicted", "check", "answer"]

_STOPS: dict[Stop, str] = {
    "rounds": "it still failed the checks in the last round",
    "calls": "the limit on tool calls was reached",
    "tokens": "the limit on tokens was reached",
    "time": "the time limit passed",
    "cancelled": "it was cancelled",
    "model": "the model failed",
}


@dataclass(frozen=True, slots=True)
class Event:
    """One step of a run. The text in a `model` or a `check` event is an unchecked draft."""

    type: EventType
    data: dict[str, Any]
    round: int
    persona: str | None
    seconds: float

    def to_dict(self) -> dict[str, Any]:
        head = {"format": EVENT_FORMAT, "type": self.type, "round": self.round}
        return {**head, "persona": self.persona, "seconds": self.seconds, **self.data}


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    """The model's text, the verdict on each part of it, and what it cost."""

    question: str
    answer: str = ""  # empty if no round was finished
    accepted: bool = False
    abstained: bool = False
    quotes: tuple[CheckedQuote, ...] = ()
    mentions: tuple[Mention, ...] = ()
    passages: tuple[Passage, ...] = ()
    bad_citations: tuple[BadCitation, ...] = ()
    feedback: tuple[str, ...] = ()
    rounds: int = 0
    tool_calls: int = 0
    usage: Usage = field(default_factory=Usage)
    stopped: Stop | None = None
    error: str | None = None
    persona: str | None = None
    warnings: tuple[str, ...] = ()
    shown: tuple[Passage, ...] = field(default=(), repr=False)
    code: tuple[Claim, ...] = ()
    figures: tuple[Claim, ...] = ()
    # The model's turn as it came, with its reasoning, for a follow-up question to send back.
    message: Message | None = field(default=None, repr=False, compare=False)

    @property
    def verified(self) -> bool:
        """Whether there is an answer, and no quotation, citation, code or figure in it is false."""
        checked: list[CheckedQuote | Claim] = [*self.quotes, *self.code, *self.figures]
        is_missing = any(bad.kind == "missing" for bad in self.bad_citations)
        return bool(self.answer) and not is_missing and all(each.verified for each in checked)

    @property
    def verdict(self) -> str:
        if self.accepted or not self.stopped:
            return "Accepted." if self.accepted else "Not accepted."
        return f"Not accepted: {_STOPS[self.stopped]}. {self.error or ''}".strip()

    def marked(self) -> str:
        """The answer as plain text, with whatever failed or was not checked flagged in place."""
        flags = {(q.span[1], " [unverified]") for q in self.quotes if not q.verified}
        text = self.answer
        for at, flag in sorted(flags | self.flags(), reverse=True):
            text = text[:at] + flag + text[at:]
        return text if self.accepted else f"{text}\n\n[{self.verdict}]".lstrip()

    def flags(self) -> set[tuple[int, str]]:
        """Where to flag each mention, bad citation, and failed piece of code or figure, and how."""
        flags = {(mention.span[1], " [unchecked]") for mention in self.mentions}
        flags |= {(bad.span[1], CITATION_FLAGS[bad.kind]) for bad in self.bad_citations}
        for claim in (*self.code, *self.figures):
            # Text on the line of a closing fence would keep the block open.
            is_block = "\n" in self.answer[slice(*claim.span)].strip()
            if not claim.verified:
                flags.add((claim.span[1], "\n[unverified code]\n" if is_block else " [unverified]"))
        return flags

    def with_attempt(
        self, attempt: Attempt, feedback: tuple[str, ...], message: Message
    ) -> "Answer":
        """This answer with the text and verdicts of `attempt`, and the hooks' `feedback` on it."""
        return replace(
            self,
            answer=attempt.answer,
            abstained=attempt.abstained,
            quotes=attempt.quotes,
            mentions=attempt.mentions,
            passages=attempt.passages,
            bad_citations=attempt.bad_citations,
            warnings=attempt.warnings,
            feedback=feedback,
            code=attempt.code,
            figures=attempt.figures,
            message=message,
        )

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "question": self.question,
            "answer": self.answer,
            "accepted": self.accepted,
            "abstained": self.abstained,
            "verified": self.verified,
            "quotes": [quote.to_dict() for quote in self.quotes],
            "mentions": [{**asdict(mention), "checked": False} for mention in self.mentions],
            "code": [claim.to_dict() for claim in self.code],
            "figures": [claim.to_dict() for claim in self.figures],
            "passages": [asdict(passage, dict_factory=_plain) for passage in self.passages],
            "bad_citations": [asdict(bad) for bad in self.bad_citations],
            "feedback": list(self.feedback),
            "rounds": self.rounds,
            "tool_calls": self.tool_calls,
            "usage": usage_dict(self.usage),
            "stopped": self.stopped,
            "error": self.error,
            "persona": self.persona,
            "warnings": list(self.warnings),
        }


@dataclass(frozen=True, kw_only=True)
class Found(SearchResult):
    """The passages that passed the hooks. It can also be used as a list of them."""

    accepted: bool
    rounds: int
    tool_calls: int
    usage: Usage

    def __iter__(self) -> Iterator[Passage]:
        return iter(self.passages)

    def __len__(self) -> int:
        return len(self.passages)

    def __getitem__(self, index: int) -> Passage:
        return self.passages[index]

    def to_dict(self) -> dict[str, Any]:
        return {**asdict(self, dict_factory=_plain), "usage": usage_dict(self.usage)}


def _plain(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A recalled passage has dates, which JSON has not."""
    return {name: v.isoformat() if isinstance(v, date) else v for name, v in pairs}


def usage_dict(usage: Usage) -> dict[str, Any]:
    return {**asdict(usage), "total_tokens": usage.total_tokens}
