"""File delivery: search results go to a scratch file, which the model reads with its own tool."""

import os
import tempfile
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby
from typing import Annotated

from greplore.errors import InputError
from greplore.search.result import Passage
from greplore.text.lines import split_lines
from greplore.text.pattern import Pattern
from greplore.tools import Call, ToolReply

# Enough to read a hit in hard-wrapped text as a sentence.
_CONTEXT_LINES = 2
# Kept free in a reply for the sentence that says how to go on.
_FOOTER_BYTES = 150


class Scratch:
    """The file has no name, so no corpus can hold it, and it is gone when the process is."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = threading.Lock()
        self._passages: list[Passage] = []
        self._latest = 1
        self._line_count = 0

    def close(self) -> None:
        with self._lock:
            self._file.close()

    def keep(self, reply: ToolReply) -> ToolReply:
        """Write a reply to the file, and give the note that the model gets in its place."""
        lines = split_lines(reply.text)
        with self._lock:
            self._file.seek(0, os.SEEK_END)
            self._file.write("".join(f"{line}\n" for line in lines).encode("utf-8", "replace"))
            self._latest = self._line_count + 1
            self._line_count += len(lines)
            self._passages += reply.passages
        return ToolReply(
            f"The results are in lines {self._latest} to {self._line_count} of the scratch file. "
            f"See them with read_results(startLine={self._latest}), or give it a pattern. "
            "Cite the sources named there, never the scratch file."
        )

    def read_results(
        self,
        call: Call,
        startLine: Annotated[int | None, "Default: the latest results."] = None,
        endLine: int | None = None,
        pattern: Annotated[str, "A regex. Shows only the lines around its matches."] = "",
    ) -> ToolReply:
        """Read or search the scratch file that holds the results of your searches."""
        with self._lock:
            self._file.seek(0)
            lines = split_lines(self._file.read().decode())
        first = max(startLine or (1 if pattern else self._latest), 1)
        if first > len(lines):
            raise InputError(f"The scratch file has {len(lines)} lines. A search adds to it.")
        wanted: Sequence[int] = range(first - 1, min(endLine or len(lines), len(lines)))
        if pattern:
            wanted = self._around(pattern, lines, wanted)
        if not wanted:
            return ToolReply("No line matches. Try another pattern, or none, to read the file.")
        text, room = "", call.max_bytes - _FOOTER_BYTES
        for before, at in zip([wanted[0] - 1, *wanted], wanted, strict=False):
            piece = ("" if at == before + 1 else "…\n") + f"{lines[at]}\n"
            if text and len((text + piece).encode()) > room:
                text += f"More follows: call again with startLine={at + 1}."
                break
            text += piece
        parts = [part for passage in self._passages for part in _parts_in(text, passage)]
        return ToolReply(text, passages=tuple(parts))

    def _around(self, pattern: str, lines: Sequence[str], among: Sequence[int]) -> list[int]:
        """The matching lines and their neighbours, each under its passage's citation."""
        finder = Pattern(pattern)
        citations = tuple(passage.citation for passage in self._passages)
        kept: set[int] = set()
        heading: list[int] = []
        for at in among:
            if lines[at].startswith(citations):
                heading = [at]
            if any(True for _ in finder.find(lines[at])):
                kept.update(heading, range(at - _CONTEXT_LINES, at + _CONTEXT_LINES + 1))
        return [at for at in among if at in kept]


def _parts_in(text: str, passage: Passage) -> Iterator[Passage]:
    """The runs of a passage's lines that a reading of the file holds."""
    lines = split_lines(passage.text)
    starts = [0, *accumulate(map(len, split_lines(passage.text, keep_ends=True)))]
    for is_held, run in groupby(range(len(lines)), lambda at: lines[at].strip() in text):
        numbers = list(run)
        start, end = starts[numbers[0]], starts[numbers[-1]] + len(lines[numbers[-1]])
        if is_held and len(numbers) == len(lines):
            yield passage
        elif is_held and passage.text[start:end].strip():
            yield replace(
                passage,
                text=passage.text[start:end],
                offset=passage.offset + start,
                start_line=passage.start_line + numbers[0],
                end_line=passage.start_line + numbers[-1],
                match=(0, end - start),
            )
