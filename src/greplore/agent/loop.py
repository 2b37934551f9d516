"""The agent's loop: call tools until the model answers, check the answer, and send it back.

`AgentLoop.run` is the loop. It keeps the messages in a `ContextWindow`, makes each call through a
`Budget` (which raises BoundError at a limit), hands tool calls to a `ToolRunner`, and has an
`Examiner` turn each draft into the `Attempt` that the hooks judge.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from threading import Event as Flag
from typing import Any, NamedTuple

from greplore.agent import prompts
from greplore.agent.answer import Answer, Event, EventType, usage_dict
from greplore.agent.attempt import Attempt
from greplore.agent.bounds import BoundError, Bounds, Budget, Stop
from greplore.agent.calls import ToolRunner
from greplore.agent.context import ContextWindow
from greplore.agent.examiner import Examiner
from greplore.agent.forgetting import ForgetGuard
from greplore.agent.history import Opening
from greplore.agent.hooks import Hook, feedback_on
from greplore.agent.scratch import Scratch
from greplore.corpus import Corpus
from greplore.errors import InputError
from greplore.models import Message, Model, ModelError, PromptTooLongError, Reply, estimate_prompt
from greplore.models.chain import reply_cap
from greplore.tools import Toolbox

# The most of the window that is kept free for the reply.
_REPLY_SHARE = 0.2
# When a server counts more tokens than we estimated, keep this share of what it refused.
_SHRINK = 0.7


@dataclass(frozen=True, slots=True, kw_only=True)
class Setup:
    """What an agent brings to every question."""

    corpus: Corpus
    model: Model
    hooks: Sequence[Hook]
    bounds: Bounds
    persona: str | None
    start_with: int
    custom_tools: frozenset[str]


class _Round(NamedTuple):
    """A checked draft, kept because the best one is returned if none is accepted."""

    attempt: Attempt
    feedback: tuple[str, ...]
    message: Message


class AgentLoop:
    """The work on one question. `run` is the whole of it, and the rest are its steps."""

    def __init__(
        self,
        setup: Setup,
        opening: Opening,
        *,
        system: str,
        toolbox: Toolbox,
        scratch: Scratch | None,
        guard: ForgetGuard | None,
        listeners: Sequence[Callable[[Event], object]],
        cancel: Flag | None,
    ) -> None:
        self._setup, self._listeners = setup, listeners
        self._question, self._shown = opening.question, opening.shown
        self._started = time.monotonic()
        self._round = 1
        self._rounds: list[_Round] = []
        self._specs = toolbox.specs()
        window = setup.model.context_window
        reply_room = min(int(window * _REPLY_SHARE), reply_cap(setup.model))
        self._room = window - reply_room - estimate_prompt([], self._specs)
        self._budget = Budget(setup.bounds, cancel)
        self._context = ContextWindow(system, opening.messages, opening.prompt, self._shown)
        custom = setup.custom_tools
        self._tools = ToolRunner(
            toolbox, self._context, self._budget, self._emit, scratch, custom, self._shown, guard
        )
        self._examiner = Examiner(setup.corpus, opening, bool(custom), self._consult)

    def run(self) -> Answer:
        self._emit("question", question=self._question, model=self._setup.model.name)
        try:
            self._tools.search_first(self._question, self._setup.start_with)
            while True:
                reply = self._chat()
                if reply.tool_calls:
                    self._tools.run(reply.tool_calls)
                elif not (feedback := self._check(reply)):
                    return self._finish(None)
                elif self._round == self._setup.bounds.rounds:
                    return self._finish("rounds")
                else:
                    self._send_back(feedback)
        except BoundError as error:
            return self._finish(error.bound)
        except ModelError as error:
            if not self._rounds:
                error.usage = self._budget.usage
                raise
            return self._finish("model", str(error))

    def _chat(self) -> Reply:
        """Get the model's next turn, after making room for it."""
        self._make_room()
        try:
            reply = self._budget.chat(self._setup.model, self._context.messages, self._specs)
        except PromptTooLongError:
            self._room = int(estimate_prompt(self._context.messages) * _SHRINK)
            if not self._make_room():
                raise
            return self._chat()
        self._context.mark_read()
        self._context.add_reply(reply.message)
        self._report(reply)
        return reply

    def _make_room(self) -> bool:
        if dropped := self._context.fit(self._room):
            self._emit("evicted", count=dropped)
        return bool(dropped)

    def _check(self, reply: Reply) -> tuple[str, ...]:
        """What the hooks hold against a draft. Nothing means that it is accepted."""
        feedback: tuple[str, ...]
        try:
            attempt = self._examine(reply.text)
        except InputError as error:  # too long to verify
            feedback = (str(error),)
        else:
            # Kept before the hooks run, since a judge among them may meet a bound.
            self._rounds.append(_Round(attempt, ("The checks did not finish.",), reply.message))
            feedback = feedback_on(attempt, self._setup.hooks)
            self._rounds[-1] = _Round(attempt, feedback, reply.message)
        self._emit("check", accepted=not feedback, feedback=list(feedback), answer=reply.text)
        return feedback

    def _send_back(self, feedback: Sequence[str]) -> None:
        """Tell the model what to mend, and start the next round."""
        text = prompts.sent_back(feedback)
        self._context.add_feedback(text)
        if self._rounds:
            self._examiner.note_feedback(self._rounds[-1].attempt, text)
        self._round += 1

    def _finish(self, stopped: Stop | None, error: str | None = None) -> Answer:
        """The accepted draft, or the best one if the run was `stopped`."""
        answer = Answer(
            question=self._question,
            accepted=stopped is None,
            rounds=self._round,
            stopped=stopped,
            error=error,
            persona=self._setup.persona,
            shown=self._shown.passages,
        )
        if self._rounds:
            rounds = self._rounds if stopped else self._rounds[-1:]
            answer = answer.with_attempt(*min(rounds, key=_faults))
        answer = self.with_costs(answer)
        self._emit("answer", **answer.to_dict())
        return answer

    def passes(self, text: str) -> bool:
        """Whether the hooks would accept this as the answer."""
        try:
            return not feedback_on(self._examine(text), self._setup.hooks)
        except (BoundError, ModelError):
            return False

    def with_costs(self, answer: Answer) -> Answer:
        """The answer with the tool calls and tokens that were spent so far."""
        return replace(answer, tool_calls=self._budget.calls, usage=self._budget.usage)

    def _examine(self, text: str) -> Attempt:
        return self._examiner.examine(text, self._round, self._tools.activity)

    def _consult(self, messages: Sequence[Message], model: Model | None = None) -> str:
        reply = self._budget.chat(model or self._setup.model, messages)
        self._report(reply)
        return reply.text

    def _report(self, reply: Reply) -> None:
        calls = [{"name": call.name, "arguments": call.arguments} for call in reply.tool_calls]
        usage = usage_dict(reply.usage)
        self._emit("model", model=reply.model, text=reply.text, calls=calls, usage=usage)

    def _emit(self, kind: EventType, /, **data: Any) -> None:
        seconds = round(time.monotonic() - self._started, 3)
        for listen in self._listeners:
            listen(Event(kind, data, self._round, self._setup.persona, seconds))


def _faults(round: _Round) -> tuple[int, ...]:
    """The best round says least that is false, then fails fewest hooks, then proves most."""
    attempt = round.attempt
    verdicts = [quote.verified for quote in attempt.quotes]
    verdicts += [claim.verified for claim in (*attempt.code, *attempt.figures)]
    false = verdicts.count(False) + len(attempt.bad_citations)
    return false, len(round.feedback), -sum(verdicts), -attempt.round
