"""Flat JSON Schemas from type hints, and arguments read as leniently as models write them."""

import json
import math
import types
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import (
    Annotated,
    Any,
    Literal,
    NotRequired,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

from greplore.errors import InputError, did_you_mean

Schema = dict[str, Any]

_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", dict: "object"}
_WANTED = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object of names and values",
}
_TRUTHS = {"true": True, "false": False, "1": True, "0": False}


def schema_of(hint: Any) -> Schema:
    """Some clients reject `$ref` and `anyOf`, so `X | None` is X, and objects are spelt out."""
    origin, parts = get_origin(hint) or hint, get_args(hint)
    if origin is Annotated:
        about = [part for part in parts[1:] if isinstance(part, str)]
        return schema_of(parts[0]) | ({"description": about[0]} if about else {})
    if origin in (Union, types.UnionType, NotRequired):
        kinds = [part for part in parts if part is not type(None)]
        if len(kinds) == 1:
            return schema_of(kinds[0])
    if origin is Literal:
        return schema_of(type(parts[0])) | {"enum": list(parts)}
    if origin in (list, Sequence):
        return {"type": "array", "items": schema_of(parts[0] if parts else str)}
    if is_typeddict(hint):
        fields = get_type_hints(hint, include_extras=True)
        required = [name for name in fields if name in hint.__required_keys__]
        return object_schema({name: schema_of(each) for name, each in fields.items()}, required)
    if origin in _TYPES:
        return {"type": _TYPES[origin]}
    raise InputError(
        f"A tool cannot take {hint!r}. Use str, int, float, bool, Literal, list or a TypedDict."
    )


def object_schema(properties: Mapping[str, Schema], required: Sequence[str]) -> Schema:
    schema: Schema = {"type": "object", "properties": dict(properties)}
    return schema | {"required": list(required)} if required else schema


def checked(value: Any, schema: Mapping[str, Any], label: str) -> Any:
    """The value as the schema's type, or an InputError that says what to send instead."""
    kind = schema["type"]
    result = _converted(value, kind)
    if result is None:
        raise InputError(f"{label} must be {_WANTED[kind]}, not {_described(value)}.")
    if "enum" in schema:
        choices = {str(choice).lower(): choice for choice in schema["enum"]}
        if result not in schema["enum"] and (result := choices.get(str(result).lower())) is None:
            raise InputError(f"{label} must be one of: {', '.join(map(str, schema['enum']))}.")
    if kind == "array":
        return [checked(v, schema["items"], f"{label}[{at}]") for at, v in enumerate(result)]
    if "properties" in schema:
        return _checked_fields(result, schema, label)
    return result


def _checked_fields(given: Mapping[str, Any], schema: Mapping[str, Any], label: str) -> Schema:
    properties, required = schema["properties"], schema.get("required", ())
    spellings = {_plain(name): name for name in properties}
    takes = f"It takes: {', '.join(properties) or 'nothing'}."
    fields = {}
    for key, value in given.items():
        name = key if key in properties else spellings.get(_plain(str(key)))
        if value is None:
            continue
        if name is None:
            key = str(key)[:60]
            raise InputError(f'{label} has no "{key}".{did_you_mean(key, properties)} {takes}')
        is_text = properties[name]["type"] == "string" and "enum" not in properties[name]
        if value != "" or is_text:
            fields[name] = checked(value, properties[name], name)
    if missing := [name for name in required if name not in fields]:
        raise InputError(f"{label} needs {' and '.join(missing)}. {takes}")
    return fields


def _plain(name: str) -> str:
    return name.replace("_", "").lower()


def _converted(value: Any, kind: str) -> Any:
    """The value as the type that the schema asks for, or None if it cannot be converted."""
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    with suppress(ValueError, OverflowError, RecursionError):
        if kind == "string":
            if isinstance(value, str):  # JSON can spell half a surrogate pair, and UTF-8 cannot
                return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            return str(value) if is_number else None
        if kind == "boolean":
            return _TRUTHS.get(str(value).strip().lower().removesuffix(".0"))
        if isinstance(value, str):
            if kind == "array" and not value.lstrip().startswith(("[", "{")):
                return [value]
            is_json = kind in ("array", "object")
            value = json.loads(value, strict=False) if is_json else _number(value)
            is_number = not is_json
        if kind == "array":
            return list(value) if isinstance(value, list | tuple) else [value]
        if kind == "object":
            return value if isinstance(value, Mapping) else None
        if is_number and math.isfinite(value):
            return float(value) if kind == "number" else int(value) if value % 1 == 0 else None
    return None


def _number(text: str) -> int | float:
    try:
        return int(text)
    except ValueError:
        return float(text)


def _described(value: Any) -> str:
    if isinstance(value, list | tuple | Mapping):
        return "an object" if isinstance(value, Mapping) else "a list"
    if isinstance(value, int) and value.bit_length() > 64:
        return "one so large"
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= 40 else f"{text[:40]}…"
