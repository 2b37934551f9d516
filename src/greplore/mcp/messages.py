"""The tools and their replies as MCP spells them, for both transports."""

from collections.abc import Sequence
from typing import Any

from greplore.models.chat import ToolSpec
from greplore.tools import Toolbox, ToolReply

Json = dict[str, Any]

SERVER_NAME = "greplore"
# Holds the longest answer that verification takes, even in characters of four bytes.
MAX_BODY_BYTES = 4 << 20
MAX_CALLS_AT_ONCE = 32
# The tools' schemas name the collections, so they are compared this long after a call.
SECONDS_BETWEEN_CHECKS = 1.0


def tool_list(toolbox: Toolbox, specs: Sequence[ToolSpec]) -> Json:
    """The result of `tools/list`."""
    tools = []
    for spec in specs:
        tool = toolbox[spec.name]
        hints = {"readOnlyHint": tool.read_only}
        if not tool.read_only:
            hints["destructiveHint"] = tool.destructive
        about = {"name": spec.name, "description": spec.description}
        tools.append({**about, "inputSchema": dict(spec.parameters), "annotations": hints})
    return {"tools": tools}


def tool_result(reply: ToolReply) -> Json:
    """The result of `tools/call`."""
    return {"content": [{"type": "text", "text": reply.text}], "isError": reply.is_error}
