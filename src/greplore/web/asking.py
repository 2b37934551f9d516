"""Personas, and asking and debating as streams of events."""

import threading
from typing import Any, Literal

from fastapi import APIRouter
from pydantic import Field

from greplore import agent
from greplore.agent.debate import DEFAULT_DEBATE_ROUNDS
from greplore.corpus import Corpus
from greplore.web.marks import marks_of, places_in
from greplore.web.replies import Body, Json, Place
from greplore.web.runs import STREAM_RESPONSES, Emit, Event, RunResponse
from greplore.web.service import Served

# One request must not buy an unbounded number of model runs.
MAX_DEBATE_ROUNDS = 10
MAX_SPEAKERS = 8

# What may be told before an answer is checked. Drafts, and feedback that quotes them, may not.
_PROGRESS_FIELDS = {
    "question": ("question", "model"),
    "tool_call": ("id", "name", "arguments", "summary"),
    "tool_result": ("id", "name", "error"),
    "check": ("accepted",),
}
_COMMON_FIELDS = ("type", "round", "persona", "seconds", "debate_round")

router = APIRouter(prefix="/api", tags=["ask"])


class HistoryTurn(Body):
    """An earlier turn of the conversation."""

    role: Literal["user", "assistant"]
    content: str


class AskBody(Body):
    """A question for a persona, or for the whole corpus."""

    question: str
    persona: Place | None = None
    collection: Place | None = None
    history: list[HistoryTurn] = Field([], description="The earlier turns, oldest first")
    stream: bool = Field(True, description="If false, only the result is sent, as JSON")


class DebateBody(Body):
    """A question for several personas to debate."""

    question: str
    personas: list[Place] = Field(min_length=2, max_length=MAX_SPEAKERS)
    rounds: int = Field(DEFAULT_DEBATE_ROUNDS, ge=1, le=MAX_DEBATE_ROUNDS)
    stream: bool = Field(True, description="If false, only the result is sent, as JSON")


@router.get("/personas")
def personas(service: Served) -> Json:
    """The personas that the folders hold now."""
    return Json({"personas": [each.to_dict() for each in agent.find_personas(service.corpus)]})


@router.post("/ask", responses=STREAM_RESPONSES)
def ask(service: Served, asked: AskBody) -> RunResponse:
    """Progress as it happens, then the checked answer in an event of type `answer`."""
    speaker = service.agent(asked.persona or None, collection=asked.collection or None)
    history = [turn.model_dump() for turn in asked.history]

    def work(emit: Emit, cancel: threading.Event) -> Event:
        answer = speaker.ask(
            asked.question,
            history=history,
            on_event=lambda event: _tell(service.corpus, event, emit),
            cancel=cancel,
        )
        if not asked.stream:
            return answer.to_dict()
        marked = _with_marks(service.corpus, answer.to_dict())
        return {"type": "answer", **marked, "marked": answer.marked()}

    return RunResponse(service.runs, work, stream=asked.stream)


@router.post("/debate", responses=STREAM_RESPONSES)
def debate(service: Served, asked: DebateBody) -> RunResponse:
    """Each persona's progress and `answer` events, then the whole in an event of type `debate`."""
    model = service.required_model()
    speakers = [agent.find_persona(service.corpus, name) for name in asked.personas]

    def work(emit: Emit, cancel: threading.Event) -> Event:
        def report(event: agent.Event) -> None:
            if event.type == "answer":
                emit(_with_marks(service.corpus, event.to_dict()))
            else:
                _tell(service.corpus, event, emit)

        held = agent.debate(
            asked.question,
            service.corpus,
            model,
            speakers,
            rounds=asked.rounds,
            on_event=report if asked.stream else None,
            cancel=cancel,
            memory=service.memory,
            **service.agent_options,
        )
        return {"type": "debate", **held.to_dict()} if asked.stream else held.to_dict()

    return RunResponse(service.runs, work, stream=asked.stream, count=len(speakers))


def _tell(corpus: Corpus, event: agent.Event, emit: Emit) -> None:
    if event.type not in _PROGRESS_FIELDS:
        return
    whole = event.to_dict()
    told = {n: whole[n] for n in (*_COMMON_FIELDS, *_PROGRESS_FIELDS[event.type]) if n in whole}
    if event.type == "tool_result":
        told["citations"] = places_in(corpus, "\n".join(whole["citations"]))
    emit(told)


def _with_marks(corpus: Corpus, answer: dict[str, Any]) -> dict[str, Any]:
    if answer["persona"]:
        corpus = agent.find_persona(corpus, answer["persona"]).confine(corpus)
    return answer | marks_of(corpus, answer["answer"], answer)
