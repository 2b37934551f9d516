"""The routes of a memory. They exist only on a server that has one."""

from dataclasses import asdict
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, Field

from greplore.memory import Memory
from greplore.memory.brief import DEFAULT_BRIEF_BUDGET
from greplore.memory.results import as_json, record_as_dict
from greplore.search.request import DEFAULT_BUDGET, MAX_BUDGET, MAX_LIMIT
from greplore.web.replies import Body, Json
from greplore.web.service import Served

router = APIRouter(prefix="/api", tags=["memory"])


async def _memory(service: Served) -> Memory:
    assert service.memory is not None
    return service.memory


ServedMemory = Annotated[Memory, Depends(_memory)]


class FilterQuery(BaseModel):
    """Which memories a request is about."""

    kind: list[str] = Field([], description="Any of these")
    tags: list[str] = Field([], description="All of these")
    author: str | None = None
    scope: str | None = None
    since: str | None = Field(None, examples=["2026-03-01", "7d"])
    until: str | None = None
    history: bool = Field(False, description="Also what has been superseded")

    def options(self) -> dict[str, Any]:
        given = self.model_dump(exclude={"q"}, exclude_none=True)
        return {name: value for name, value in given.items() if value not in ("", [])}


class ListQuery(FilterQuery):
    """A page of the memories that pass the filters."""

    limit: int | None = Field(None, ge=1, le=MAX_LIMIT)
    offset: int = Field(0, ge=0)


class TimelineQuery(ListQuery):
    """A page of dated events."""

    q: str | None = Field(None, description="Only events on this subject")


class RecallParameters(FilterQuery):
    """A query, and how much may be returned for it."""

    q: str
    limit: int | None = Field(None, ge=1, le=MAX_LIMIT, description="By default, as many as fit")
    offset: int = Field(0, ge=0)
    budget: int = Field(DEFAULT_BUDGET, ge=1, le=MAX_BUDGET)
    now: str | None = None
    retrieval: Literal["lexical", "vector", "fused"] | None = None
    explain: bool = False


class LabelledBody(Body):
    """The time and labels that any new memory may have."""

    at: str | None = Field(None, examples=["2026-03-01T09:30:00Z"])
    author: str | None = None
    scope: str | None = None
    tags: list[str] = Field([])


class NoteBody(LabelledBody):
    """A note to store."""

    text: str
    kind: str = "manual"
    pinned: bool = False
    supersedes: str | list[str] | None = None


class EditBody(Body):
    """Changes to a memory. What is left out stays."""

    text: str | None = None
    kind: str | None = None
    at: str | None = None
    supersedes: str | list[str] | None = None
    tags: list[str] | None = None
    pinned: bool | None = None


class MessageBody(BaseModel):
    """One message of a conversation."""

    role: str
    content: str
    at: str | None = None


class ConversationBody(LabelledBody):
    """A conversation to store."""

    id: str = Field(description="Adding the same id again replaces the messages")
    messages: list[MessageBody]


@router.post("/memory")
def add_note(memory: ServedMemory, note: NoteBody) -> Json:
    """Store a note, and give its id."""
    return Json({"id": memory.add(**note.model_dump())})


@router.post("/remember")
def remember(memory: ServedMemory, note: NoteBody) -> Json:
    """Store a note unless it is a repeat, and give the notes that it may replace."""
    return Json(memory.remember(**note.model_dump()).to_dict())


@router.get("/brief")
def brief(memory: ServedMemory, budget: int = DEFAULT_BRIEF_BUDGET, scope: str = "") -> Json:
    """What an agent should know before it starts."""
    return Json(memory.brief(budget, scope=scope).to_dict())


@router.post("/edit/{memory_id:path}")
def edit(memory: ServedMemory, memory_id: str, changes: EditBody) -> Json:
    """Change a memory in place."""
    return Json(record_as_dict(memory.edit(memory_id, **changes.model_dump())))


@router.get("/memory")
def list_memories(memory: ServedMemory, asked: Annotated[ListQuery, Query()]) -> Json:
    """Memories, newest first."""
    return Json(memory.list(**asked.options()).to_dict())


@router.post("/conversations")
def add_conversation(memory: ServedMemory, conversation: ConversationBody) -> Json:
    messages = [message.model_dump(exclude_none=True) for message in conversation.messages]
    labels = conversation.model_dump(exclude={"id", "messages"})
    return Json({"id": memory.add_conversation(conversation.id, messages, **labels)})


@router.get("/recall")
def recall(memory: ServedMemory, asked: Annotated[RecallParameters, Query()]) -> Json:
    """The notes and turns that best answer a query."""
    return Json(memory.recall(asked.q, **asked.options()).to_dict())


@router.get("/timeline")
def timeline(memory: ServedMemory, asked: Annotated[TimelineQuery, Query()]) -> Json:
    """Dated events, oldest first."""
    return Json(memory.timeline(asked.q, **asked.options()).to_dict())


@router.get("/memory/{memory_id:path}")
def get_memory(memory: ServedMemory, memory_id: str) -> Json:
    record = memory.get(memory_id)
    turns = [{"role": turn.role, "text": turn.text, "at": turn.at} for turn in record.turns]
    return Json(as_json(asdict(record) | {"turns": turns}))


@router.delete("/memory/{memory_id:path}")
def forget(memory: ServedMemory, memory_id: str) -> Json:
    memory.forget(memory_id)
    return Json({"forgotten": memory_id})
