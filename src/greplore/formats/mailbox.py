"""mbox: one message after another. Only one is in memory at a time."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise
from typing import BinaryIO

from greplore.formats.builder import TextBuilder
from greplore.formats.context import OUT_OF_TIME, Context, UnpackBudget
from greplore.formats.extracted import Extracted, Refusal

# Not every program escapes "From " in a body, so a separator must look like one, and be followed
# by a header. The standard library's reader asks for neither, and reads only from a path.
_SEPARATOR = re.compile(rb"(?:\xef\xbb\xbf)?From (?:.{0,300}\d:\d\d|\S*\s*$)")
_HEADER = re.compile(rb"[\x21-\x39\x3b-\x7e]+:|>From ")
_ESCAPED = re.compile(rb">+From ")


def extract(data: bytes, context: Context) -> Extracted:
    return extract_stream(io.BytesIO(data), context)


def extract_stream(file: BinaryIO, context: Context) -> Extracted:
    builder = TextBuilder()
    for number, data in enumerate(_messages(file), 1):
        if context.seconds_left <= 0:
            builder.omit(f"messages from number {number} on: {OUT_OF_TIME}")
            break
        # In a mailbox on disk, each message may unpack to as much as a file of its own.
        budget = context.budget if context.depth else UnpackBudget()
        try:
            message = context.read(data, replace(context.inside(f"{number}.eml"), budget=budget))
        except Refusal as refusal:
            builder.omit(f"message {number}: {refusal}")
            continue
        if message.omission:
            message = replace(message, omission=f"message {number}: {message.omission}")
        try:
            builder.start_part(message.parts[0][1] if message.parts else {})
            builder.include(message)
        except Refusal as refusal:
            builder.omit(f"messages from number {number} on: {refusal}")
            break
    return builder.finish(may_be_empty=not file.tell())


def _messages(file: BinaryIO) -> Iterator[bytes]:
    message = bytearray()
    lines = (line for chunk in file for line in chunk.splitlines(keepends=True))  # also at CR
    for line, following in pairwise(chain(lines, [b""])):
        if b"From " not in line:
            message += line
        elif _SEPARATOR.match(line) and _HEADER.match(following):
            if message and not message.isspace():
                yield bytes(message)
            message.clear()
        else:
            message += line[1:] if _ESCAPED.match(line) else line
    if message and not message.isspace():
        yield bytes(message)
