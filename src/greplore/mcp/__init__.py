"""The MCP server: a toolbox, served over standard input and output or streamable HTTP."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from greplore.corpus import Corpus
from greplore.errors import InputError, require
from greplore.tools import Toolbox

if TYPE_CHECKING:
    from greplore.memory import Memory

__all__ = ["serve"]

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8765
HTTP_PATH = "/mcp"


def serve(
    corpus: Corpus | Toolbox | None = None,
    *,
    memory: "Memory | None" = None,
    collection: str | Sequence[str] | None = None,
    max_bytes: int | None = None,
    http: bool = False,
    host: str = DEFAULT_HOST,
    port: int = DEFAULT_PORT,
    token: str | None = None,
    allow_origins: Sequence[str] = (),
) -> None:
    """Serve until the client leaves or, with `http`, until the process is told to stop.

    Args:
        corpus: The files to serve, or a whole `Toolbox`.
        memory: Adds the memory tools.
        collection: Serve only this folder, or these folders.
        max_bytes: The most that one reply may hold.
        http: Serve streamable HTTP at /mcp, in place of standard input and output.
        host: The address to listen on. Any but loopback needs a `token`.
        port: The port to listen on. 0 takes any free one.
        token: What clients must send as a bearer token.
        allow_origins: Sites whose pages may call the server, as "https://docs.example.com".
    """
    if isinstance(corpus, Toolbox):
        if memory is not None or collection or max_bytes is not None:
            raise InputError("Give memory, collection and max_bytes to the Toolbox itself.")
        toolbox = corpus
    elif corpus is None and memory is None:
        raise InputError("There is nothing to serve. Give a Corpus, a Memory or a Toolbox.")
    elif max_bytes is None:
        toolbox = Toolbox(corpus, memory, collection=collection)
    else:
        toolbox = Toolbox(corpus, memory, collection=collection, max_bytes=max_bytes)

    if not http:
        from greplore.mcp.stdio import serve_stdio

        if sys.stdin.isatty():
            print("Waiting for an MCP client on standard input. Ctrl-C stops.", file=sys.stderr)
        serve_stdio(toolbox)
        return

    from greplore.mcp.guard import Guard, check_exposure

    check_exposure(host, token)
    require("mcp", "mcp")
    from starlette.applications import Starlette
    from starlette.routing import Route

    from greplore.mcp.http import HttpEndpoint
    from greplore.mcp.listen import listen

    async def toolbox_for(_: object) -> Toolbox:
        return toolbox

    toolbox.start()
    app = Starlette(routes=[Route(HTTP_PATH, HttpEndpoint(toolbox_for))])
    guarded = Guard(app, host=host, token=token, allow_origins=allow_origins)
    listen(guarded, host, port, announce=_announce)


def _announce(url: str) -> None:
    print(f"Serving MCP at {url}{HTTP_PATH}", file=sys.stderr, flush=True)
