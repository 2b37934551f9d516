"""A call, its reply, and the filling of a reply up to its limit."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from threading import Event
from typing import Any

from greplore.search.result import Passage

# Agent clients start to cut tool replies near 10 KB.
DEFAULT_MAX_BYTES = 10_000
# Kept free for "N more lines" and for the numbers that a continuing call adds.
_FOOTER_BYTES = 160


@dataclass(frozen=True, slots=True)
class ToolReply:
    """`text` is for the model. The rest tells a harness what the text holds."""

    text: str
    is_error: bool = False
    passages: tuple[Passage, ...] = ()  # the text of files that it shows
    repeated: tuple[Passage, ...] = ()  # found, but only cited, because they were seen before
    next_call: tuple[str, dict[str, Any]] | None = None  # the name and arguments that continue it


@dataclass(frozen=True, slots=True, kw_only=True)
class Call:
    """The call being answered. A tool gets it by a parameter of this type."""

    name: str = ""
    arguments: Mapping[str, Any] = field(default_factory=dict)
    max_bytes: int = DEFAULT_MAX_BYTES
    seen: Sequence[Passage] = ()
    cancel: Event | None = None  # set when nobody waits for the reply any longer

    def has_seen(self, passage: Passage) -> bool:
        return any(
            old.path == passage.path
            and old.start_line <= passage.start_line <= passage.end_line <= old.end_line
            and passage.text in old.text
            for old in self.seen
        )


class ReplyBuilder:
    """A reply in the making, which always leaves room to say how to continue."""

    def __init__(self, call: Call, *, longest: Mapping[str, Any] | None = None) -> None:
        """`longest` is what the continuing call's arguments may grow to."""
        self._call = call
        self._lines: list[str] = []
        self._notes: list[str] = []
        whole = size(_written(call.name, longest or call.arguments))
        self._footer_room = min(whole, call.max_bytes * 2 // 5) + _FOOTER_BYTES
        self.room = call.max_bytes - 1 - self._footer_room
        self.passages: list[Passage] = []
        self.repeated: list[Passage] = []

    def add(self, text: str) -> bool:
        """Add it on a new line, if it fits."""
        if (needed := size(text) + 1) > self.room:
            return False
        self._lines.append(text)
        self.room -= needed
        return True

    def head(self, text: str) -> None:
        """Add a line that must appear, cut if it would crowd out the rest."""
        self.add(shortened(text, self.room // 3))

    def note(self, text: str) -> None:
        """Set a line aside for the end."""
        if self.room > self._call.max_bytes // 3:
            self._notes.append(shortened(text, self._call.max_bytes // 10))
            self.room -= size(self._notes[-1]) + 1

    def add_rows(self, rows: Sequence[str], noun: str, total: int, offset: int) -> ToolReply:
        """Finish with as many rows as fit. They are those of `total` from `offset` on."""
        widest = self.room - 1
        for row in rows:
            if not self.add(shortened(row, widest)):
                break
            offset += 1
        if offset < total:
            return self.cut(f"{counted(total - offset, noun)} left.", offset=offset)
        return self.reply()

    def reply(self, last_line: str = "", *, is_error: bool = False) -> ToolReply:
        return self._finished(last_line, is_error, None)

    def cut(self, left: str, in_words: str = "", /, **changes: Any) -> ToolReply:
        """End with what is left, and this call with `changes`. None takes an argument out."""
        merged = {**self._call.arguments, **changes}
        arguments = {name: value for name, value in merged.items() if value is not None}
        footer = f"{left} To continue: {_written(self._call.name, arguments)}"
        if size(footer) > self._footer_room + self.room:
            changed = in_words or json.dumps(changes, ensure_ascii=False)
            footer = f"{left} To continue, repeat this call with {changed}"
        footer = shortened(footer, self._footer_room + self.room)
        return self._finished(footer, False, (self._call.name, arguments))

    def _finished(
        self, footer: str, is_error: bool, next_call: tuple[str, dict[str, Any]] | None
    ) -> ToolReply:
        text = "\n".join([*self._lines, *self._notes, *filter(None, [footer])])
        return ToolReply(text, is_error, tuple(self.passages), tuple(self.repeated), next_call)


def _written(name: str, arguments: Mapping[str, Any]) -> str:
    return f"{name}({json.dumps(arguments, ensure_ascii=False, default=str)})"


def encodable(text: str) -> str:
    """Under a C locale, or if it is not UTF-8, a file's name holds surrogates for its bytes."""
    try:
        text.encode()
    except UnicodeEncodeError:
        text = re.sub("[\ud800-\udc7f\udd00-\udfff]", "\ufffd", text)
        return text.encode("utf-8", "surrogateescape").decode("utf-8", "replace")
    return text


def size(text: str) -> int:
    return len(text) if text.isascii() else len(encodable(text).encode())


def head_of(text: str, max_bytes: int) -> str:
    """The longest start of a text that fits."""
    max_bytes = max(max_bytes, 0)
    return encodable(text[:max_bytes]).encode()[:max_bytes].decode("utf-8", "ignore")


def shortened(text: str, max_bytes: int) -> str:
    return text if size(text) <= max_bytes else head_of(text, max_bytes - size("…")) + "…"


def one_line(name: str) -> str:
    """A file's name or a title must not pass for another line of the reply."""
    return re.sub(r"[\0-\x1f\x85\u2028\u2029]", "\ufffd", name)


def counted(count: int, noun: str) -> str:
    if count != 1:
        noun = re.sub("y$", "ie", noun) + ("es" if noun.endswith("ch") else "s")
    return f"{count} {noun}"
