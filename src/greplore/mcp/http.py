"""MCP over streamable HTTP, through the official SDK."""

import threading
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any

import anyio
from anyio.to_thread import run_sync
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler
from mcp.shared.subscriptions import ToolsListChanged
from starlette.types import Receive, Scope, Send

from greplore import __version__
from greplore.errors import without_flags
from greplore.mcp.guard import client_left
from greplore.mcp.messages import (
    MAX_CALLS_AT_ONCE,
    SECONDS_BETWEEN_CHECKS,
    SERVER_NAME,
    tool_list,
    tool_result,
)
from greplore.tools import Toolbox

Context = ServerRequestContext[Any]


class HttpEndpoint:
    """An ASGI app for any path. It checks no Host, Origin or token: put a `Guard` before it.

    Each request gets a server of its own, over the toolbox that `toolbox_for` gives it. So no
    state passes between users, and the app needs no lifespan, which a mounted app is not given.
    """

    def __init__(self, toolbox_for: Callable[[Scope], Awaitable[Toolbox]]) -> None:
        self._toolbox_for = toolbox_for
        self._threads = anyio.CapacityLimiter(MAX_CALLS_AT_ONCE)
        self._calls_made = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        toolbox = await self._toolbox_for(scope)
        server: Server[Any] = Server(
            SERVER_NAME,
            version=__version__,
            instructions=toolbox.instructions or None,
            # No argument travels in a header, so a call need not list the tools to check any.
            get_tool_input_schema=lambda _: None,
            on_list_tools=partial(self._list_tools, toolbox),
            on_call_tool=partial(self._call_tool, toolbox, client_left(scope)),
            on_subscriptions_listen=partial(self._listen, toolbox),
        )
        manager = StreamableHTTPSessionManager(server, stateless=True, json_response=True)
        async with manager.run():
            await manager.handle_request(scope, receive, send)

    async def _list_tools(self, toolbox: Toolbox, _: Context, __: object) -> types.ListToolsResult:
        specs = await run_sync(toolbox.specs, abandon_on_cancel=True)
        return types.ListToolsResult.model_validate(tool_list(toolbox, specs))

    async def _call_tool(
        self,
        toolbox: Toolbox,
        cancel: threading.Event,
        _: Context,
        call: types.CallToolRequestParams,
    ) -> types.CallToolResult:
        work = partial(toolbox.call, call.name, call.arguments, cancel=cancel)
        reply = await run_sync(work, abandon_on_cancel=True, limiter=self._threads)
        self._calls_made += 1
        if reply.is_error:
            reply = replace(reply, text=without_flags(reply.text))
        return types.CallToolResult.model_validate(tool_result(reply))

    async def _listen(
        self, toolbox: Toolbox, context: Context, params: types.SubscriptionsListenRequestParams
    ) -> types.SubscriptionsListenResult:
        bus = InMemorySubscriptionBus()
        calls_seen = self._calls_made
        listed = await run_sync(toolbox.specs, abandon_on_cancel=True)

        async def announce_changes() -> None:
            """Look for new collections only after calls, so that an idle server reads no file."""
            nonlocal calls_seen, listed
            while True:
                await anyio.sleep(SECONDS_BETWEEN_CHECKS)
                if calls_seen == self._calls_made:
                    continue
                calls_seen, earlier = self._calls_made, listed
                listed = await run_sync(toolbox.specs, abandon_on_cancel=True)
                if listed != earlier:
                    await bus.publish(ToolsListChanged())

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(announce_changes)
            result = await ListenHandler(bus)(context, params)
            tasks.cancel_scope.cancel()
        return result
