"""Put the routes together behind the guard, and serve them."""

import inspect
import os
from collections.abc import Callable, Iterable, Sequence
from typing import Unpack

from fastapi import Depends, FastAPI, Request
from fastapi.security import HTTPBearer
from starlette.routing import Route
from starlette.types import ASGIApp

from greplore import __version__
from greplore.agent import Agent
from greplore.agent.agent import AgentOptions
from greplore.corpus import Corpus
from greplore.errors import InputError, did_you_mean
from greplore.mcp import DEFAULT_HOST, HTTP_PATH
from greplore.mcp.guard import Guard, check_exposure
from greplore.mcp.http import HttpEndpoint
from greplore.mcp.listen import check_workers, listen
from greplore.memory import Memory
from greplore.models import Model, load_model, notices
from greplore.tools import Toolbox
from greplore.web import asking, completions, library, memories, page, searching
from greplore.web.envelope import Envelope
from greplore.web.replies import ERROR_RESPONSES, Json, add_error_handlers
from greplore.web.runs import Runs
from greplore.web.service import PerRequest, Served, Service, Services, UserView
from greplore.web.turns import Turns

DEFAULT_PORT = 8000
# A local model server answers a few prompts at once, and queues the rest out of sight.
DEFAULT_MAX_RUNS = 4


class ServerAgentOptions(AgentOptions, total=False):
    """The arguments of `Agent` that a server can set for every answer. `Agent` describes them."""

    trace: str | os.PathLike[str] | None


def create_app(
    corpus: Corpus | str | os.PathLike[str] | None = None,
    *,
    model: str | Model | None = None,
    memory: Memory | str | os.PathLike[str] | PerRequest[Memory] | None = None,
    collection: str | Sequence[str] | None = None,
    view_for: PerRequest[UserView] | None = None,
    host: str = DEFAULT_HOST,
    token: str | None = None,
    allow_origins: Sequence[str] = (),
    max_runs: int = DEFAULT_MAX_RUNS,
    **agent_options: Unpack[ServerAgentOptions],
) -> ASGIApp:
    """The page, the API and MCP as an ASGI app, to run by itself or to mount under a prefix.

    Args:
        corpus: The files to serve. It may be left out if `view_for` returns corpora.
        model: What answers in chat and debate. Everything else works without one.
        memory: Adds the memory's routes and tools. A function of the request gives each user
            a memory of their own.
        collection: Serve only this folder, or these folders.
        view_for: A function, plain or async, from a request to what its user may see on every
            route: a `Corpus`, or paths as `Corpus.restrict` takes them. None refuses the
            request with status 401.
        host: The address that the app will listen on. On loopback, Host must name this
            machine. Any other needs `token` or `view_for`.
        token: What all clients must send as a bearer token.
        allow_origins: Sites whose pages may call the app, as "https://docs.example.com".
        max_runs: How many model runs may go at once. More get status 429.
        agent_options: Given to the `Agent` of each answer.
    """
    if token or not view_for:
        check_exposure(host, token)
    _check_names(agent_options)
    memory_for = memory if callable(memory) else None
    if view_for and memory is not None and not memory_for:
        raise InputError(
            "With view_for, one memory would show each user what the others stored. "
            "Give memory as a function from the request to that user's Memory."
        )
    shared_memory = Memory(memory) if isinstance(memory, str | os.PathLike) else memory
    shared_memory = None if callable(shared_memory) else shared_memory
    has_corpus = corpus is not None or not view_for
    if not isinstance(corpus, Corpus):
        corpus = Corpus(corpus) if has_corpus else Corpus.from_documents({})
    toolbox = Toolbox(corpus, shared_memory, collection=collection if has_corpus else None)
    assert toolbox.corpus is not None
    toolbox.start()
    loaded = None if model is None else load_model(model)
    if loaded:
        # A wrong option should stop the start, not fail every question.
        Agent(toolbox.corpus, loaded, **agent_options)
    shared = Service(
        corpus=toolbox.corpus,
        model=loaded,
        memory=shared_memory,
        runs=Runs(max_runs),
        turns=Turns(),
        notices=notices(loaded) if loaded else [],
        agent_options=agent_options,
    )
    services = Services(
        shared=shared,
        toolbox=toolbox,
        has_corpus=has_corpus,
        collection=collection,
        view_for=view_for,
        memory_for=memory_for,
    )
    guarded = Guard(
        _api(services, needs_token=bool(token), has_memory=memory is not None),
        host=host,
        token=token,
        allow_origins=allow_origins,
        app_authenticates=view_for is not None,
        is_public=_is_public,
    )
    return Envelope(guarded)


def serve(
    corpus: Corpus | str | os.PathLike[str] | None = None,
    *,
    model: str | Model | None = None,
    memory: Memory | str | os.PathLike[str] | PerRequest[Memory] | None = None,
    collection: str | Sequence[str] | None = None,
    view_for: PerRequest[UserView] | None = None,
    host: str = DEFAULT_HOST,
    port: int = DEFAULT_PORT,
    token: str | None = None,
    allow_origins: Sequence[str] = (),
    max_runs: int = DEFAULT_MAX_RUNS,
    workers: int = 1,
    announce: Callable[[str], None] = lambda url: None,
    **agent_options: Unpack[ServerAgentOptions],
) -> None:
    """Run `create_app`'s app until interrupted. That function describes the other arguments.

    Args:
        port: The port to listen on. 0 takes any free one.
        workers: How many processes answer requests. `max_runs` holds for each.
        announce: Is given the server's URL once it takes connections.
    """
    check_workers(workers)
    if not isinstance(corpus, Corpus) and (corpus is not None or not view_for):
        corpus = Corpus(corpus)
    app = create_app(
        corpus,
        model=model,
        memory=memory,
        collection=collection,
        view_for=view_for,
        host=host,
        token=token,
        allow_origins=allow_origins,
        max_runs=max_runs,
        **agent_options,
    )
    # Read once here, the files need not be read by each worker.
    prepare = corpus.warm if corpus is not None else lambda: None
    listen(app, host, port, workers=workers, before_fork=prepare, announce=announce)


def _check_names(agent_options: Iterable[str]) -> None:
    """Without a model no agent is made, and a misspelt argument would go unnoticed."""
    known = [*inspect.signature(Agent).parameters, *inspect.signature(serve).parameters]
    for name in agent_options:
        if name not in inspect.signature(Agent).parameters or name == "persona":
            others = [each for each in known if each != name]
            raise InputError(f'create_app has no argument "{name}".{did_you_mean(name, others)}')


def _api(services: Services, *, needs_token: bool, has_memory: bool) -> FastAPI:
    api = FastAPI(
        title="greplore",
        version=__version__,
        description="Ranked, cited passages from a folder, and a check of every quotation.",
        # FastAPI's own documentation pages load their scripts from other hosts.
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    api.state.services = services
    add_error_handlers(api)
    api.add_api_route("/health", health, tags=["server"])
    api.add_api_route("/health", health, methods=["HEAD"], include_in_schema=False)
    routers = [searching.router, library.router, asking.router, completions.router]
    # This only tells readers of the schema. The guard does the checking.
    security = [Depends(HTTPBearer(auto_error=False))] if needs_token else []
    for router in [*routers, memories.router] if has_memory else routers:
        api.include_router(router, responses=ERROR_RESPONSES, dependencies=security)
    api.add_api_route("/api/info", info, tags=["server"], dependencies=security)
    mcp = HttpEndpoint(lambda scope: services.toolbox_of(Request(scope)))
    api.router.routes += [Route(HTTP_PATH, mcp), *page.routes()]
    return api


async def health() -> Json:
    """Answers as soon as the server listens, and needs no token."""
    return Json({"status": "ok"})


def info(service: Served) -> Json:
    """What this server offers. `notices` says where a cloud model sends your text."""
    return Json({"version": __version__, **service.describe()})


def _is_public(path: str) -> bool:
    return path == "/health" or page.owns(path)
