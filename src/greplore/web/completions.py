"""OpenAI's Chat Completions protocol, in which each persona is a model."""

import threading
import time
import uuid
from collections.abc import Callable
from typing import Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from greplore.agent import Event, find_persona, find_personas
from greplore.agent.bounds import DEFAULT_SECONDS
from greplore.corpus import Corpus
from greplore.errors import InputError
from greplore.models import Message, Usage
from greplore.web import runs
from greplore.web.replies import Json, Place
from greplore.web.service import Served, Service

# The model that speaks for no author, and sees every file.
WHOLE_LIBRARY = "greplore"
# The language model alone, for a chat client's own tasks. It sees no file and nothing checks it.
UNCHECKED = "greplore-unchecked"
_ROLES: dict[str, Literal["system", "user", "assistant"]] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
}
# The text, its cost, and what goes in the response's `greplore` field.
_Completion = tuple[str, Usage, dict[str, Any]]

router = APIRouter(prefix="/v1", tags=["OpenAI-compatible"])


class ContentPart(BaseModel):
    """A piece of a message. Only text can be read."""

    type: str
    text: str = ""


class ChatMessage(BaseModel):
    """One turn of the conversation."""

    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[ContentPart] | None = None

    @property
    def text(self) -> str:
        if not isinstance(self.content, list):
            return self.content or ""
        if any(part.type not in ("text", "refusal") for part in self.content):
            raise InputError("A persona reads only text. Leave out pictures, sound and files.")
        return "\n".join(part.text for part in self.content)


class StreamOptions(BaseModel):
    """Whether a stream ends with the tokens that were spent."""

    include_usage: bool | None = None


class CompletionBody(BaseModel):
    """Other fields, such as `temperature` and `tools`, are accepted and have no effect."""

    model: Place = Field(description="A persona's name")
    messages: list[ChatMessage] = Field(min_length=1)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    n: Literal[1] | None = None


@router.get("/models")
def models(service: Served) -> Json:
    """The personas. A corpus that has none lists one model, `greplore`."""
    names = [persona.name for persona in find_personas(service.corpus)] or [WHOLE_LIBRARY]
    return Json({"object": "list", "data": [_model_card(name) for name in names]})


@router.get("/models/{name:path}")
def model(service: Served, name: str) -> Json:
    if name == UNCHECKED:
        return Json(_model_card(name))
    return Json(_model_card(_persona_for(service.corpus, name) or WHOLE_LIBRARY))


@router.get("/unchecked/models")
def unchecked_models(_: Served) -> Json:
    """A second base address, for clients that take their task model from a list."""
    return Json({"object": "list", "data": [_model_card(UNCHECKED)]})


@router.post("/unchecked/chat/completions", responses=runs.STREAM_RESPONSES)
def unchecked_completion(service: Served, asked: CompletionBody) -> runs.RunResponse:
    """One call to the language model, with no files, tools or checks: for titles and the like."""
    if asked.model != UNCHECKED:
        raise InputError(f'This address serves only "{UNCHECKED}". Ask a persona at /v1.')
    model = service.required_model()
    messages = [
        Message(_ROLES[m.role], m.text) for m in asked.messages if m.role in _ROLES and m.text
    ]
    if not messages or messages[-1].role != "user":
        raise InputError("The messages must end with the user's. Add the task.")
    seconds = service.agent_options.get("max_seconds", DEFAULT_SECONDS)

    def complete(_: Callable[[str], None], cancel: threading.Event) -> _Completion:
        reply = model.chat(messages, deadline=time.monotonic() + seconds, cancel=cancel)
        return reply.text, reply.usage, {"checked": False, "accepted": False, "verified": False}

    return _respond(service, asked, complete)


@router.post("/chat/completions", responses=runs.STREAM_RESPONSES)
def chat_completion(service: Served, asked: CompletionBody) -> runs.RunResponse:
    """A stream tells progress as `reasoning_content`, and sends `content` once it is checked."""
    if asked.model == UNCHECKED:
        return unchecked_completion(service, asked)
    persona = _persona_for(service.corpus, asked.model)
    system = [m.text for m in asked.messages if m.role in ("system", "developer")]
    spoken = [m for m in asked.messages if m.role in ("user", "assistant")]
    if not spoken or spoken[-1].role != "user":
        raise InputError("The messages must end with the user's. Add the question.")
    question = spoken[-1].text
    history = [{"role": m.role, "content": m.text} for m in spoken[:-1] if m.text.strip()]
    speaker = service.agent(persona, instructions="\n\n".join(system))

    def complete(tell: Callable[[str], None], cancel: threading.Event) -> _Completion:
        answer = speaker.ask(
            question, history=history, on_event=lambda e: tell(_progress_line(e)), cancel=cancel
        )
        return answer.marked(), answer.usage, answer.to_dict()

    return _respond(service, asked, complete)


def _respond(
    service: Service,
    asked: CompletionBody,
    complete: Callable[[Callable[[str], None], threading.Event], _Completion],
) -> runs.RunResponse:
    """Run `complete`, which may tell lines of progress, and send its result whole or in chunks."""
    head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": asked.model}

    def whole(_: runs.Emit, cancel: threading.Event) -> runs.Event:
        text, usage, details = complete(lambda line: None, cancel)
        message = {"role": "assistant", "content": text}
        choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
        rest = {"choices": choices, "usage": _usage(usage), "greplore": details}
        return {**head, "object": "chat.completion", **rest}

    def chunk(finish_reason: str | None = None, **delta: str) -> runs.Event:
        choices = [{"index": 0, "delta": delta, "finish_reason": finish_reason}]
        return {**head, "object": "chat.completion.chunk", "choices": choices}

    def streamed(emit: runs.Emit, cancel: threading.Event) -> runs.Event:
        # The stream opens late, so that a request that is refused still gets its HTTP status.
        opening = [chunk(role="assistant", content="")]

        def tell(line: str) -> None:
            if opening:
                emit(opening.pop())
            if line:
                emit(chunk(reasoning_content=f"{line}\n"))

        text, usage, details = complete(tell, cancel)
        tell("")
        emit(chunk(content=text))
        last = chunk("stop") | {"greplore": details}
        if not (asked.stream_options and asked.stream_options.include_usage):
            return last
        emit(last)
        return chunk() | {"choices": [], "usage": _usage(usage)}

    work = streamed if asked.stream else whole
    farewell = b"data: [DONE]\n\n"
    return runs.RunResponse(service.runs, work, stream=bool(asked.stream), farewell=farewell)


def _persona_for(corpus: Corpus, model: str) -> str | None:
    if model == WHOLE_LIBRARY and all(each.name != model for each in find_personas(corpus)):
        return None
    return find_persona(corpus, model).name


def _model_card(name: str) -> dict[str, Any]:
    return {"id": name, "object": "model", "created": 0, "owned_by": "greplore"}


def _progress_line(event: Event) -> str:
    if event.type == "check":
        return f"The draft {'passed' if event.data['accepted'] else 'failed'} its check."
    return str(event.data["summary"]) if event.type == "tool_call" else ""


def _usage(usage: Usage) -> dict[str, int]:
    return {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.total_tokens,
    }
