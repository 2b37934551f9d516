"""Personas answer one question side by side, and then answer each other."""

import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

from greplore.agent.agent import Agent, AgentOptions
from greplore.agent.answer import Answer, Event, usage_dict
from greplore.agent.bounds import check_count, in_parallel
from greplore.agent.own_files import without
from greplore.agent.personas import Persona, find_persona
from greplore.agent.trace import Trace
from greplore.corpus import Corpus
from greplore.errors import InputError
from greplore.models import Model, ModelError, Usage, estimate_tokens, load_model

if TYPE_CHECKING:
    from greplore.memory import Memory

DEFAULT_DEBATE_ROUNDS = 2
# The share of a window that the opponents' earlier statements may take.
_STATEMENTS_SHARE = 0.25


@dataclass(frozen=True, slots=True)
class Debate:
    """A question, and each round's statements in the order of the personas."""

    question: str
    rounds: list[list[Answer]]

    @property
    def statements(self) -> list[Answer]:
        return [statement for statements in self.rounds for statement in statements]

    @property
    def accepted(self) -> bool:
        return all(statement.accepted for statement in self.statements)

    @property
    def usage(self) -> Usage:
        return sum((statement.usage for statement in self.statements), Usage())

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "question": self.question,
            "personas": [statement.persona for statement in self.rounds[0]],
            "accepted": self.accepted,
            "rounds": [[each.to_dict() for each in statements] for statements in self.rounds],
            "usage": usage_dict(self.usage),
        }


def debate(
    question: str,
    corpus: Corpus,
    model: str | Model | None,
    personas: Sequence[str | Persona],
    *,
    rounds: int = DEFAULT_DEBATE_ROUNDS,
    on_event: Callable[[Event], object] | None = None,
    on_round: Callable[[int, list[Answer]], object] | None = None,
    cancel: threading.Event | None = None,
    trace: str | os.PathLike[str] | None = None,
    memory: "Memory | None" = None,
    collection: str | None = None,
    **options: Unpack[AgentOptions],
) -> Debate:
    """Have two or more `personas` of a `corpus` each answer `question` in each of `rounds` rounds.

    `on_event` hears each step, `on_round` each round's number and statements, and `trace` is a
    file for the events. Setting `cancel` stops the debate. `model`, `memory`, `collection` and
    `options` go to each persona's Agent, so the bounds hold for each statement.
    """
    check_count("rounds", rounds, 1)
    given = [personas] if isinstance(personas, str) else personas
    speakers = [find_persona(corpus, each) if isinstance(each, str) else each for each in given]
    if len(speakers) < 2 or len({speaker.name for speaker in speakers}) < len(speakers):
        raise InputError("A debate takes two or more different personas, each named once.")
    model = load_model(model)
    log = Trace(trace) if trace else None
    corpus = without(corpus, trace) if trace else corpus
    agents = {
        each.name: Agent(
            corpus, model, persona=each, memory=memory, collection=collection, **options
        )
        for each in speakers
    }
    room = int(model.context_window * _STATEMENTS_SHARE)
    stop = threading.Event()
    lock = threading.Lock()
    held = Debate(question, [])
    failures: list[ModelError] = []

    def report(event: Event) -> None:
        event = replace(event, data={**event.data, "debate_round": len(held.rounds) + 1})
        with lock:
            if log:
                log.write(event)
            if on_event:
                on_event(event)

    def speak(name: str) -> Answer:
        own = [each for each in held.statements if each.persona == name]
        heard = _heard_by(name, held.rounds, room)
        try:
            return agents[name].ask(
                question, history=own, statements=heard, on_event=report, cancel=stop
            )
        except ModelError as error:
            failures.append(error)
            failed = Answer(
                question=question,
                persona=name,
                stopped="model",
                error=str(error),
                usage=error.usage,
            )
            report(Event("answer", failed.to_dict(), 1, name, 0.0))
            return failed

    def pass_on_cancel() -> None:
        if cancel is not None and cancel.is_set():
            stop.set()

    try:
        while len(held.rounds) < rounds and not stop.is_set():
            pass_on_cancel()
            held.rounds.append(in_parallel([partial(speak, n) for n in agents], pass_on_cancel))
            if len(failures) == len(held.statements):
                raise failures[0]
            if on_round:
                on_round(len(held.rounds), held.rounds[-1])
    finally:
        stop.set()
    return held


def _heard_by(name: str, rounds: Sequence[Sequence[Answer]], room: int) -> list[tuple[str, str]]:
    """The others' latest statements, and as many earlier ones as there is room for."""
    heard: list[tuple[str, str]] = []
    for number, statements in reversed(list(enumerate(rounds, 1))):
        said = [
            (f"In round {number}, {each.persona}", each.marked())
            for each in statements
            if each.persona != name and each.answer
        ]
        room -= sum(estimate_tokens(text) for _, text in said)
        if heard and room < 0:
            break
        heard = said + heard
    return heard
