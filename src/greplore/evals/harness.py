"""Our own agent as a harness."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from greplore.agent import Agent
from greplore.errors import GreploreError, InputError
from greplore.evals.calls import Meter, Metered
from greplore.evals.retrievers import regex_of
from greplore.evals.search_tool import DEFAULT_RESULTS, SearchTool
from greplore.models import Model, Reply
from greplore.tools import Tool, tool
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

    def grep(pattern: str, limit: int = DEFAULT_RESULTS) -> str:
        # The opening search is of the question itself, which no model has made a regex of.
        regex = regex_of(pattern) if pattern == task.question else pattern
        return search_tool.search(regex, limit, in_events=in_events)

    def search(query: str, limit: int = DEFAULT_RESULTS) -> str:
        return search_tool.search(query, limit, in_events=in_events)

    function: Callable[..., str] = grep if search_tool.is_regex else search
    what = "events, each with the day on which it happened" if in_events else "conversation turns"
    return tool(
        function,
        name=f"{function.__name__}_{'events' if in_events else 'turns'}",
        description=f"Find up to `limit` {what}. Give {search_tool.query_form}.",
        read_only=True,
    )
