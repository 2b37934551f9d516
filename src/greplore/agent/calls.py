"""Run one reply's tool calls, and put their results into the context."""

import json
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

from greplore.agent.attempt import Activity
from greplore.agent.bounds import BoundError, Budget, in_parallel
from greplore.agent.context import ContextWindow
from greplore.agent.forgetting import ForgetGuard
from greplore.agent.prompts import NO_CALLS_LEFT, opening_results
from greplore.agent.scratch import Scratch
from greplore.agent.searches import QUERY_NAMES, Searches, query_of
from greplore.agent.shown import Shown
from greplore.errors import InputError
from greplore.models import ToolCall
from greplore.tools import Toolbox, ToolReply

_MAX_SUMMARY_CHARS = 160
_OPENING_ID = "firstcall"


class ToolRunner:
    """Runs the model's tool calls, and remembers what they did for the checks."""

    def __init__(
        self,
        toolbox: Toolbox,
        context: ContextWindow,
        budget: Budget,
        emit: Callable[..., None],
        scratch: Scratch | None,
        custom: Collection[str],
        shown: Shown,
        guard: ForgetGuard | None,
    ) -> None:
        self._searches = Searches()
        self._toolbox = toolbox
        self._context = context
        self._budget = budget
        self._emit = emit
        self._scratch = scratch
        self._custom = custom
        self._shown = shown
        self._guard = guard
        self._replies: list[tuple[ToolCall, ToolReply]] = []

    @property
    def activity(self) -> Activity:
        worked = [(call, reply) for call, reply in self._replies if not reply.is_error]
        names = [name for name in self._toolbox.names if name != Scratch.read_results.__name__]
        searchers = (
            (name, argument)
            for name in names
            for argument in QUERY_NAMES
            if argument in self._toolbox[name].parameters["properties"]
        )
        lookups = [
            (call, reply)
            for call, reply in worked
            if reply.passages or call.name in self._custom or query_of(_arguments(call))
        ]
        return Activity(
            searches=tuple(self._searches.queries),
            tools_called=frozenset(call.name for call, _ in self._replies),
            could_look=bool(names and self._budget.bounds.calls),
            has_looked=bool(lookups),
            found_nothing=any(not (r.passages or r.repeated) for _, r in lookups),
            search_tool=next(searchers, None) if self._budget.calls_left else None,
            own_results=tuple(
                (reply.text, _words_of(_arguments(call)))
                for call, reply in worked
                if call.name in self._custom
            ),
        )

    def search_first(self, question: str, limit: int) -> None:
        """Put the question to the first tool. No assistant turn is made up to ask for this."""
        if not (limit and self._budget.calls_left and self._toolbox.names):
            return
        tool = self._toolbox[self._toolbox.names[0]]
        arguments: dict[str, Any] = dict.fromkeys(tool.parameters["required"][:1], question)
        if "limit" in tool.parameters["properties"]:
            arguments["limit"] = limit
        self.run([ToolCall(_OPENING_ID, tool.name, json.dumps(arguments, ensure_ascii=False))])

    def run(self, calls: Sequence[ToolCall]) -> None:
        self._budget.check()
        if not (allowed := calls[: self._budget.calls_left]):
            raise BoundError("calls")
        self._budget.calls += len(allowed)
        for call in allowed:
            about = {"id": call.id, "name": call.name, "arguments": _arguments(call)}
            self._emit("tool_call", **about, summary=_summary(call))
        # Calls that write keep the order that the model gave them.
        known = [self._toolbox[call.name] for call in allowed if call.name in self._toolbox.names]
        writes = not all(each.read_only for each in known)
        for batch in [[call] for call in allowed] if writes else [allowed]:
            replies = in_parallel([partial(self._call, c) for c in batch], self._budget.check)
            for call, reply in zip(batch, replies, strict=True):
                self._deliver(call, reply, is_last=call is allowed[-1])
        for call in calls[len(allowed) :]:
            self._context.add_result(call, NO_CALLS_LEFT, (), None)

    def _call(self, call: ToolCall) -> ToolReply:
        seen = () if self._scratch else self._context.passages
        return self._toolbox.call(call.name, call.arguments, seen=seen)

    def _deliver(self, call: ToolCall, reply: ToolReply, *, is_last: bool) -> None:
        arguments, notes = _arguments(call), []
        is_search = query_of(arguments) is not None and call.name != Scratch.read_results.__name__
        if is_search and not self._scratch and self._overlaps(call, reply):
            reply = self._call(call)
        self._replies.append((call, reply))
        if self._guard:
            self._guard.note_recalled(reply.passages)
        if call.name in self._custom and not (reply.passages or reply.is_error):
            self._shown.add_cited_lines(reply.text, asked=_words_of(arguments))
        citations = [passage.citation for passage in reply.passages]
        if is_search and not reply.is_error:
            notes.append(
                self._searches.record(call.id, call.name, arguments, self._context.evicted)
            )
            reply = self._scratch.keep(reply) if self._scratch else reply
        if is_last and not self._budget.calls_left:
            notes.append(NO_CALLS_LEFT)
        text = "\n\n".join(filter(None, [reply.text, *notes])) or "The tool returned nothing."
        asked = None if reply.passages or reply.is_error else _words_of(arguments)
        framed = opening_results(_summary(call), text) if call.id == _OPENING_ID else text
        self._context.add_result(call, framed, reply.passages, asked)
        about = {"id": call.id, "name": call.name, "error": reply.is_error}
        self._emit("tool_result", **about, text=text, citations=citations)

    def _overlaps(self, call: ToolCall, reply: ToolReply) -> bool:
        """Whether a search that ran beside this one has sent some of its passages already."""
        # Our own searches are cheap and safe to run again. A user's may be neither.
        return call.name not in self._custom and any(
            sent.path == passage.path and passage.text in sent.text
            for passage in reply.passages
            for sent in self._context.passages
        )


def _arguments(call: ToolCall) -> dict[str, Any]:
    try:
        return call.parse()
    except InputError:
        return {}  # the toolbox tells the model what is wrong


def _words_of(arguments: dict[str, Any]) -> str:
    return "\n".join(map(str, arguments.values()))


def _summary(call: ToolCall) -> str:
    """One line for a person, such as `knowledge_search "dark night" mode=phrase`."""
    words = [call.name]
    for name, value in _arguments(call).items():
        written = json.dumps(value, ensure_ascii=False)
        words.append(written if name == "query" else f"{name}={written}")
    line = " ".join(" ".join(words).split())
    return line if len(line) <= _MAX_SUMMARY_CHARS else f"{line[:_MAX_SUMMARY_CHARS]}…"
