"""An answer as the hooks see it, with its quotations, citations, code and figures looked up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from greplore.agent.abstention import Abstention
from greplore.agent.mentions import Mention
from greplore.corpus import Corpus
from greplore.models import Message, Model
from greplore.search.result import Passage
from greplore.verify import Claim, Quote


@dataclass(frozen=True, slots=True, kw_only=True)
class CheckedQuote(Quote):
    """A quotation's verdict. `shown` says that it is verified, and that the model had read it."""

    shown: bool


@dataclass(frozen=True, slots=True)
class BadCitation:
    """A citation of lines that are `missing` from the sources, or `unseen` by the model."""

    text: str
    reason: str
    span: tuple[int, int]
    kind: Literal["missing", "unseen"] = "missing"


@dataclass(frozen=True, slots=True, kw_only=True)
class Activity:
    """What the model has done with its tools so far."""

    searches: tuple[str, ...]
    tools_called: frozenset[str]
    could_look: bool
    has_looked: bool
    found_nothing: bool  # in at least one search
    search_tool: tuple[str, str] | None
    own_results: tuple[tuple[str, str], ...]  # each reply of a user's tool, and its arguments


@dataclass(frozen=True, slots=True, kw_only=True)
class Attempt:
    """One draft of an answer, and all that is known about it."""

    question: str
    answer: str
    round: int
    quotes: tuple[CheckedQuote, ...]
    mentions: tuple[Mention, ...]
    passages: tuple[Passage, ...]  # what the answer cites or quotes
    bad_citations: tuple[BadCitation, ...]
    abstained: bool
    shown: tuple[Passage, ...]
    searches: tuple[str, ...]
    warnings: tuple[str, ...]
    corpus: Corpus = field(repr=False)
    # Asks a model (None is the agent's own) within the bounds, and gives its text.
    consult: Callable[[Sequence[Message], Model | None], str] = field(repr=False)
    code: tuple[Claim, ...] = ()
    figures: tuple[Claim, ...] = ()
    abstention: Abstention | None = None
    is_small_talk: bool = False  # a short reply to thanks, or to a request to remember or forget
    # The name of a search tool and of its query argument, if the model can still call one.
    search_tool: tuple[str, str] | None = None
