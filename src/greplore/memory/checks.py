"""What callers hand to a memory, checked."""

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from greplore.errors import InputError
from greplore.memory.record import Turn, moment

# Ids, roles, authors and tags are names. A longer one is a mistaken argument.
MAX_NAME_CHARS = 1000


def checked_name(what: str, value: object) -> str | None:
    if value is None:
        return None
    if not isinstance(value, str | int) or len(text := str(value)) > MAX_NAME_CHARS:
        raise InputError(f"The {what} must be text of at most {MAX_NAME_CHARS:,} characters.")
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace") or None


def checked_names(what: str, values: object) -> tuple[str, ...]:
    many = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    return tuple(dict.fromkeys(filter(None, (checked_name(what, value) for value in many))))


def checked_path(what: str, value: object) -> Path:
    text = os.fspath(value) if isinstance(value, str | os.PathLike) else None
    if not isinstance(text, str) or "\0" in text:
        raise InputError(f"The {what} must be the path of a file or a folder, not {value!r:.100}.")
    return Path(os.path.expanduser(text))


def checked_flag(what: str, value: object) -> bool:
    """The text "false" must not count as true."""
    if value not in (True, False, None):
        raise InputError(f"{what} is {value!r:.100}. Use True or False.")
    return bool(value)


def checked_text(text: object) -> str:
    if not isinstance(text, str) or not text.strip():
        raise InputError("The memory is empty. Give it some text.")
    return text


def checked_turns(
    messages: Iterable[Mapping[str, Any]], at: datetime, earlier: Sequence[Turn] = ()
) -> tuple[Turn, ...]:
    """A message with no time keeps the one it had among `earlier`, or gets `at`."""
    if not isinstance(messages, Iterable) or isinstance(messages, str | Mapping):
        raise InputError('Give a list of messages, each as {"role": ..., "content": ...}.')
    turns = []
    for index, message in enumerate(messages):
        if not isinstance(message, Mapping) or not {"role", "content"} <= message.keys():
            raise InputError(f'Message {index + 1} needs a "role" and a "content".')
        text = text_of(message["content"])
        when = earlier[index].at if index < len(earlier) and earlier[index].text == text else at
        when = moment(message["at"]) if message.get("at") else when
        turns.append(Turn(checked_name("role", message["role"]) or "", text, when))
    return tuple(turns)


def text_of(content: object) -> str:
    """Chat APIs give text, nothing, or a list of blocks of which only some are text."""
    if isinstance(content, list | tuple):
        texts = (block.get("text") if isinstance(block, Mapping) else block for block in content)
        return "\n\n".join(text for text in texts if isinstance(text, str))
    if content is None or isinstance(content, str | int | float):
        return "" if content is None else str(content)
    raise InputError(
        f"A message's content is text or a list of blocks, not {type(content).__name__}."
    )
