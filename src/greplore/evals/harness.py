"""Our own agent as a harness."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from greplore.agent import Agent
from greplore.errors import GreploreError, InputError
from greplore.evals.calls import Meter, Metered
from greplore.evals.retrievers import Hit, regex_of
from greplore.evals.search_tool import DEFAULT_RESULTS, SearchTool
from greplore.models import Model, Reply
from greplore.search.result import Passage
from greplore.text.lines import split_lines
from greplore.tools import Call, Tool, ToolReply, tool
from greplore.tools.reply import DEFAULT_MAX_BYTES

OURS = "greplore"
SWITCHES = ("no-events", "no-adaptive", "no-start")
# For the line that says what did not fit.
_SPARE_BYTES = 1_000


class Task(NamedTuple):
    """All that a harness is given."""

    question: str
    search_tool: SearchTool
    delivery: str
    meter: Meter
    key: str


@dataclass(frozen=True, slots=True)
class OurHarness:
    """greplore's agent with no hooks, and with the parts that its name does not switch off."""

    name: str
    has_events: bool
    is_adaptive: bool
    start_with: int

    @classmethod
    def named(cls, name: str) -> "OurHarness":
        off = name.split("/")[1:]
        if unknown := set(off) - set(SWITCHES):
            raise InputError(f'No switch "{min(unknown)}". Use any of: {", ".join(SWITCHES)}.')
        start_with = 0 if "no-start" in off else DEFAULT_RESULTS
        return cls(name, "no-events" not in off, "no-adaptive" not in off, start_with)

    def answer(self, task: Task, model: Model) -> Reply:
        room = min(task.search_tool.budget + _SPARE_BYTES, 1_000_000)
        agent = Agent(
            None,
            Metered(model, task.meter, task.key),
            tools=[_search_tool(task, events) for events in [False, True][: 1 + self.has_events]],
            default_tools=False,
            default_hooks=False,
            instructions=task.search_tool.situation,
            adaptive=self.is_adaptive,
            start_with=self.start_with,
            delivery=task.delivery,
            max_reply_bytes=room if room > DEFAULT_MAX_BYTES else None,
        )
        answer = agent.ask(task.question, cancel=task.meter.cancel)
        if not answer.accepted:
            raise GreploreError(answer.verdict)
        return Reply(answer.answer, usage=answer.usage)


def _search_tool(task: Task, in_events: bool) -> Tool:
    search_tool = task.search_tool

    def reply(call: Call, query: str, limit: int) -> ToolReply:
        seen = {passage.text for passage in call.seen}
        text, new = search_tool.search_new(query, limit, in_events, seen)
        return ToolReply(text, passages=tuple(map(_passage, new)))

    def grep(call: Call, pattern: str, limit: int = DEFAULT_RESULTS) -> ToolReply:
        # The opening search is of the question itself, which no model has made a regex of.
        return reply(call, regex_of(pattern) if pattern == task.question else pattern, limit)

    def search(call: Call, query: str, limit: int = DEFAULT_RESULTS) -> ToolReply:
        return reply(call, query, limit)

    function: Callable[..., ToolReply] = grep if search_tool.is_regex else search
    what = "events, each with the day on which it happened" if in_events else "conversation turns"
    return tool(
        function,
        name=f"{function.__name__}_{'events' if in_events else 'turns'}",
        description=f"Find up to `limit` {what}. Give {search_tool.query_form}.",
        read_only=True,
    )


def _passage(hit: Hit) -> Passage:
    """The agent keeps track of which passages are still in the model's window."""
    return Passage(
        path=hit.source,
        start_line=1,
        end_line=len(split_lines(hit.text)),
        page=None,
        section=None,
        text=hit.text,
        score=0.0,
        origin="source",
        offset=0,
        match=(0, len(hit.text)),
    )
