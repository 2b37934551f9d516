"""What the routes work with, and how each request gets its user's share of it."""

import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, TypeVar, cast

from fastapi import Depends, Request
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from greplore.agent import Agent
from greplore.corpus import Corpus
from greplore.deadline import cancelled_by
from greplore.errors import InputError
from greplore.mcp.guard import client_left
from greplore.memory import Memory
from greplore.models import Model
from greplore.tools import Toolbox
from greplore.tools.scope import confined
from greplore.web.runs import Runs
from greplore.web.turns import Turns

T = TypeVar("T")
# A plain or an async function of a request.
PerRequest = Callable[[Request], T | Awaitable[T]]
# A corpus, or the paths to restrict the served one to. None refuses the request.
UserView = Corpus | Iterable[str] | None


@dataclass(frozen=True, kw_only=True)
class Service:
    """All that one request may use. Routes reach files and memories only through this."""

    corpus: Corpus
    model: Model | None
    memory: Memory | None
    runs: Runs
    turns: Turns
    notices: Sequence[str]
    agent_options: Mapping[str, Any]
    granted: tuple[str, ...] = ()  # the paths that `view_for` gave this user

    def describe(self) -> dict[str, Any]:
        name = self.model.name if self.model else None
        return {"model": name, "notices": self.notices, "memory": self.memory is not None}

    def required_model(self) -> Model:
        if self.model is None:
            raise InputError(
                "This server has no language model, so it only searches, reads and verifies. "
                "Ask whoever runs it to give it one."
            )
        return self.model

    def agent(
        self, persona: str | None, *, collection: str | None = None, instructions: str = ""
    ) -> Agent:
        options = {**self.agent_options, "memory": self.memory}
        options["instructions"] = f"{options.get('instructions', '')}\n\n{instructions}".strip()
        model = self.required_model()
        return Agent(self.corpus, model, persona=persona, collection=collection, **options)


@dataclass(frozen=True, kw_only=True)
class Services:
    """Makes each request's `Service`. With neither function, all requests share one."""

    shared: Service
    toolbox: Toolbox
    has_corpus: bool
    collection: str | Sequence[str] | None
    view_for: PerRequest[UserView] | None
    memory_for: PerRequest[Memory] | None

    async def of(self, request: Request) -> Service:
        service = self.shared
        if self.view_for:
            view = await _called(self.view_for, request)
            if view is not None and not isinstance(view, Corpus):
                view = tuple(sorted([view] if isinstance(view, str) else view))
                service = replace(service, granted=view)
            service = replace(service, corpus=self._corpus(view))
        if self.memory_for:
            memory = await _called(self.memory_for, request)
            if not isinstance(memory, Memory):
                raise TypeError(f"memory returned {type(memory).__name__}, not a Memory.")
            service = replace(service, memory=memory)
        return service

    async def toolbox_of(self, request: Request) -> Toolbox:
        service = await self.of(request)
        return self.toolbox if service is self.shared else Toolbox(service.corpus, service.memory)

    def _corpus(self, view: UserView) -> Corpus:
        if view is None:
            cause = "This server does not know who you are. Sign in, or send your token."
            raise HTTPException(401, cause, {"WWW-Authenticate": "Bearer"})
        if isinstance(view, Corpus):
            return confined(view, self.collection)
        if not self.has_corpus:
            raise TypeError("view_for returned paths, but create_app was given no corpus.")
        return self.shared.corpus.restrict(view)


async def _called(function: PerRequest[T], request: Request) -> T:
    """A plain function runs in a thread, since it may wait for a database."""
    is_async = inspect.iscoroutinefunction(function)
    result = function(request) if is_async else await run_in_threadpool(function, request)
    return cast(T, await result if inspect.isawaitable(result) else result)


async def _service(request: Request) -> Service:
    services: Services = request.app.state.services
    return await services.of(request)


Served = Annotated[Service, Depends(_service)]


async def take_turn(service: Served, request: Request) -> AsyncIterator[None]:
    """Wait for a turn to search, and stop the search if the client leaves."""
    async with service.turns.taken():
        with cancelled_by(client_left(request.scope)):
            yield
