"""Read JSON one record at a time, from an array or from JSON Lines, in any encoding."""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from greplore.errors import InputError, NotFoundError
from greplore.evals.journal import Place
from greplore.text.decode import detect_encoding

_BLOCK = 1 << 20
# A question of LongMemEval-M, with its whole history, has about 6 million.
MAX_RECORD_CHARS = 200_000_000
_BETWEEN = re.compile(r"[\s,\ufeff]*")
# An error this near the end of what is read may only mean that more is to come.
_LONGEST_TOKEN = 32


def existing_file(place: Place) -> Path:
    path = Path(place)
    if not path.is_file():
        problem = "is a folder. Name a file" if path.is_dir() else "is not a file. Check the path"
        raise NotFoundError(f'"{path}" {problem}.')
    return path


def json_records(place: Place) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object, after the words that name its place in an error."""
    path = existing_file(place)
    with path.open("rb") as file:
        head = file.read(_BLOCK)
        # Whole lines, if it has any, so that a character cut in two misleads nobody.
        lines = head if b"\0" in head or len(head) < _BLOCK else head[: head.rfind(b"\n") + 1]
        codec, mark, _ = detect_encoding(lines or head)
        file.seek(len(mark))
        text = io.TextIOWrapper(file, "utf-8" if codec == "ascii" else codec, "replace")
        yield from records_in(text, str(path))


def records_in(text: io.TextIOBase, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    count = 0
    try:
        for count, record in enumerate(_values(text), 1):
            if not isinstance(record, dict):
                raise InputError(f'Record {count:,} of "{name}" is not a JSON object.')
            yield f'Record {count:,} of "{name}"', record
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", error)
        raise InputError(
            f'Record {count + 1:,} of "{name}" is not valid JSON: {cause}. '
            "Mend it, or check that the file is whole."
        ) from None


def _values(file: io.TextIOBase) -> Iterator[Any]:
    decoder = json.JSONDecoder(strict=False)
    buffer, at, in_array = file.read(_BLOCK), 0, False
    while True:
        between = _BETWEEN.match(buffer, at)
        at = between.end() if between else at
        # Files that were joined hold several arrays.
        if buffer.startswith("]" if in_array else "[", at):
            at, in_array = at + 1, not in_array
            continue
        try:
            value, at = decoder.raw_decode(buffer, at)
        except json.JSONDecodeError as error:
            is_cut = error.pos >= len(buffer) - _LONGEST_TOKEN or "Unterminated" in error.msg
            if len(buffer) - at > MAX_RECORD_CHARS:
                raise ValueError(f"it is over {MAX_RECORD_CHARS:,} characters long") from None
            more = file.read(max(_BLOCK, len(buffer) - at)) if is_cut else ""
            if not more and at == len(buffer) and not in_array:
                return
            if not more:
                raise
            buffer, at = buffer[at:] + more, 0
        else:
            yield value
