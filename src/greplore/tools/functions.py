"""A tool as a plain function, whose signature, hints and docstring agent frameworks can read."""

import dataclasses
import inspect
from collections.abc import Callable, Mapping
from types import GenericAlias
from typing import Annotated, Any, Literal, cast

from greplore.tools.definition import Tool

_HINTS = {"string": str, "integer": int, "number": float, "boolean": bool}


def as_function(tool: Tool, call: Callable[[dict[str, Any]], str]) -> Callable[..., str]:
    """A function with the tool's arguments, which hands them to `call`."""
    properties = tool.parameters["properties"]

    def function(*values: Any, **arguments: Any) -> str:
        if len(values) > len(properties):
            raise TypeError(f"{tool.name} takes: {', '.join(properties)}")
        return call(_as_json(dict(zip(properties, values, strict=False)) | arguments))

    declared = inspect.signature(tool.function).parameters
    parameters = [
        declared[name].replace(annotation=_hint(name, schema, declared[name].default is None))
        for name, schema in properties.items()
    ]
    function.__name__ = function.__qualname__ = tool.name
    function.__annotations__ = {each.name: each.annotation for each in parameters} | {"return": str}
    vars(function)["__signature__"] = inspect.Signature(parameters, return_annotation=str)
    # Some frameworks look for an argument's description in its hint, and others here.
    about = [f"    {n}: {s['description']}" for n, s in properties.items() if "description" in s]
    function.__doc__ = "\n".join([tool.description, *(["", "Args:", *about] if about else [])])
    return function


def _hint(name: str, schema: Mapping[str, Any], is_optional: bool = False) -> Any:
    """An object becomes a dataclass, since pydantic refuses `typing.TypedDict` on Python 3.11."""
    hint: Any
    if "enum" in schema:
        hint = cast(Any, Literal)[tuple(schema["enum"])]
    elif schema["type"] == "array":
        hint = GenericAlias(list, _hint(name, schema["items"]))
    elif "properties" in schema and all(map(str.isidentifier, schema["properties"])):
        required = schema.get("required", ())
        fields: list[Any] = [
            (key, _hint(key, each)) if key in required else (key, _hint(key, each, True), None)
            for key, each in schema["properties"].items()
        ]
        hint = dataclasses.make_dataclass(name.title(), fields, kw_only=True)
    else:
        hint = _HINTS.get(schema["type"], dict[str, Any])
    hint = hint | None if is_optional else hint
    return Annotated[hint, schema["description"]] if "description" in schema else hint


def _as_json(value: Any) -> Any:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if isinstance(value, dict):
        return {key: _as_json(each) for key, each in value.items()}
    return list(map(_as_json, value)) if isinstance(value, list) else value
