"""A tool, made from a plain function."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, get_type_hints, overload

from greplore.errors import InputError
from greplore.tools.arguments import object_schema, schema_of
from greplore.tools.reply import Call

# What both OpenAI and Anthropic accept.
_NAME = r"[A-Za-z0-9_-]{1,64}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Tool:
    """Made by `tool`. Calling it calls the function itself."""

    name: str
    description: str
    parameters: Mapping[str, Any]  # a JSON Schema
    function: Callable[..., Any]
    read_only: bool = False
    destructive: bool = True  # whether, if it writes, it may also remove or overwrite
    call_parameter: str | None = None  # the one that is given the `Call`

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self.function(*arguments, **options)


@overload
def tool(
    function: Callable[..., Any],
    /,
    *,
    name: str | None = None,
    description: str | None = None,
    read_only: bool = False,
    destructive: bool = True,
) -> Tool: ...
@overload
def tool(
    *,
    name: str | None = None,
    description: str | None = None,
    read_only: bool = False,
    destructive: bool = True,
) -> Callable[[Callable[..., Any]], Tool]: ...
def tool(
    function: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    description: str | None = None,
    read_only: bool = False,
    destructive: bool = True,
) -> Any:
    """Make a tool of a function: its docstring describes it, and its hints give the schema.

    It may return text, a SearchResult, a ToolReply, or anything that JSON can hold.

    Args:
        function: A plain function. Without it, the result is a decorator.
        name: The tool's name, in place of the function's.
        description: What the model is told, in place of the docstring.
        read_only: Tells clients that it changes nothing.
        destructive: Tells clients that, if it writes, it may also remove or overwrite.
    """
    if function is None:
        return partial(
            tool, name=name, description=description, read_only=read_only, destructive=destructive
        )
    original = function.func if isinstance(function, partial) else function
    name = name or getattr(original, "__name__", "")
    if not name or not re.fullmatch(_NAME, name):
        raise InputError(f'A tool cannot be named "{name}". Give name=, of letters, digits and _.')
    if inspect.iscoroutinefunction(original):
        raise InputError(f'The tool "{name}" is async. Give a plain function: it runs in a thread.')

    hints = get_type_hints(original, include_extras=True)
    bound = function.keywords if isinstance(function, partial) else {}
    properties, required, call_parameter = {}, [], None
    for parameter in inspect.signature(function).parameters.values():
        default = parameter.default
        has_default = default is not parameter.empty
        hint = hints.get(parameter.name, type(default) if has_default else str)
        if hint is Call:
            call_parameter = parameter.name
        elif parameter.kind is parameter.POSITIONAL_ONLY:
            raise InputError(f'The tool "{name}" must take {parameter.name} by name.')
        elif parameter.name not in bound and not str(parameter).startswith("*"):
            properties[parameter.name] = schema_of(str if hint is type(None) else hint)
            if not has_default:
                required.append(parameter.name)
            elif default and isinstance(default, str | int | float):  # nothing, 0 and no go unsaid
                properties[parameter.name]["default"] = default
    return Tool(
        name=name,
        description=description or " ".join((inspect.getdoc(original) or name).split()),
        parameters=object_schema(properties, required),
        function=function,
        read_only=read_only,
        destructive=destructive and not read_only,
        call_parameter=call_parameter,
    )
