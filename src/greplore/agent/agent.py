"""`Agent`: a corpus, a model, tools and hooks, put together for the loops."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from threading import Event as Flag
from typing import TYPE_CHECKING, Any, TypedDict

from greplore.agent import prompts
from greplore.agent.answer import Answer, Event, Found
from greplore.agent.bounds import (
    DEFAULT_CALLS,
    DEFAULT_ROUNDS,
    DEFAULT_SECONDS,
    DEFAULT_TOKENS,
    Bounds,
    check_count,
)
from greplore.agent.forgetting import Forget, ForgetGuard, check_policy
from greplore.agent.history import Turn, opening_of
from greplore.agent.hooks import DEFAULT_HOOKS, Hook
from greplore.agent.loop import AgentLoop, Setup
from greplore.agent.own_files import without
from greplore.agent.personas import Persona, find_persona
from greplore.agent.scratch import Scratch
from greplore.agent.trace import Trace
from greplore.corpus import Corpus
from greplore.errors import InputError
from greplore.models import Model, load_model
from greplore.tools import Tool, Toolbox, tool
from greplore.tools.scope import confined
from greplore.verify import CITATION_RULE

if TYPE_CHECKING:
    from greplore.memory import Memory

DELIVERIES = ("inline", "file")
# About what the prompt, the tools' schemas and a short answer take of a window.
_FIXED_TOKENS = 2_500
_REPLY_BYTES = range(1_000, 10_001)

Listener = Callable[[Event], object]


class AgentOptions(TypedDict, total=False):
    """The arguments of `Agent` that a debate or a server sets for all its answers."""

    hooks: Iterable[Hook] | None
    default_hooks: bool
    tools: Iterable[Tool | Callable[..., Any]] | None
    default_tools: bool
    forget: Forget
    instructions: str
    adaptive: bool
    start_with: int
    delivery: str
    max_rounds: int
    max_calls: int
    max_tokens: int
    max_seconds: float
    max_reply_bytes: int | None


class Agent:
    """Answers questions from a corpus. It keeps no state between them, so threads may share one.

    Args:
        corpus: The sources, or None for an agent that has only your tools.
        model: A spec such as "ollama:qwen3:8b", or a Model. The default is $GREPLORE_MODEL.
        hooks: Checks of your own, which run after the default ones.
        default_hooks: False turns the default checks off.
        tools: Functions of your own that the model may call.
        default_tools: False leaves out the built-in tools.
        memory: Adds the memory tools.
        forget: When the model may delete a memory: "requested" by the user, "never", or when
            requested and a function of the memory's id and text returns True.
        persona: The author to speak as, whose folders are then the only sources.
        collection: The only collection that the model sees.
        instructions: Added to the system prompt.
        adaptive: False leaves out the advice on how to search.
        start_with: How many results for the question the model gets before its first turn.
        delivery: Whether search results arrive "inline" or in a scratch "file".
        max_rounds: How many answers may be checked.
        max_calls: How many tool calls may be made.
        max_tokens: How many tokens may be sent and received.
        max_seconds: How long one answer may take.
        max_reply_bytes: The size of one tool reply. The default fits the model's window.
        trace: A file to which each event is appended as a line of JSON.
    """

    def __init__(
        self,
        corpus: Corpus | None,
        model: str | Model | None = None,
        *,
        hooks: Iterable[Hook] | None = None,
        default_hooks: bool = True,
        tools: Iterable[Tool | Callable[..., Any]] | None = None,
        default_tools: bool = True,
        memory: "Memory | None" = None,
        forget: Forget = "requested",
        persona: str | Persona | None = None,
        collection: str | Sequence[str] | None = None,
        instructions: str = "",
        adaptive: bool = True,
        start_with: int = 0,
        delivery: str = "inline",
        max_rounds: int = DEFAULT_ROUNDS,
        max_calls: int = DEFAULT_CALLS,
        max_tokens: int = DEFAULT_TOKENS,
        max_seconds: float = DEFAULT_SECONDS,
        max_reply_bytes: int | None = None,
        trace: str | os.PathLike[str] | None = None,
    ) -> None:
        if corpus is not None and not isinstance(corpus, Corpus):
            raise InputError("The first argument is a Corpus, as in Agent(Corpus(path), model).")
        if delivery not in DELIVERIES:
            raise InputError(f'No delivery "{delivery}". Use one of: {", ".join(DELIVERIES)}.')
        check_count("start_with", start_with, 0)
        check_policy(forget)
        own_hooks = _functions("hooks", hooks)
        own_tools = [t if isinstance(t, Tool) else tool(t) for t in _functions("tools", tools)]
        sources = Corpus.from_documents({}) if corpus is None else corpus
        self.persona = find_persona(sources, persona) if isinstance(persona, str) else persona
        if self.persona:
            sources = self.persona.confine(sources)
        model = load_model(model)
        self._trace = Trace(trace) if trace else None
        for place in filter(None, [trace, memory.folder if memory is not None else None]):
            sources = without(sources, place)
        sources = confined(sources, collection, explain=True)
        self._setup = Setup(
            corpus=sources,
            model=model,
            hooks=(*(DEFAULT_HOOKS if default_hooks else ()), *own_hooks),
            bounds=Bounds(max_rounds, max_calls, max_tokens, max_seconds),
            persona=self.persona.name if self.persona else None,
            start_with=start_with,
            custom_tools=frozenset(each.name for each in own_tools),
        )
        self._served = (None if corpus is None else sources, memory) if default_tools else ()
        self._memory = memory if default_tools else None
        self._forget = forget
        self._tools = own_tools
        self._max_reply_bytes = max_reply_bytes
        self._is_checked = default_hooks
        self._instructions = instructions
        self._adaptive = adaptive
        self._delivery = delivery

    def ask(
        self,
        question: str,
        *,
        history: Iterable[Turn] = (),
        statements: Iterable[tuple[str, str]] = (),
        on_event: Listener | None = None,
        cancel: Flag | None = None,
    ) -> Answer:
        """Search, answer, and mend the answer until the hooks accept it or a bound is reached.

        Args:
            question: The user's message.
            history: Earlier answers, or turns as {"role", "content"}, oldest first.
            statements: What opponents in a debate have said, as (speaker, text).
            on_event: Called with each step, as an `Event`.
            cancel: A `threading.Event`. Setting it stops the run.
        """
        with self._loop(question, history, statements, on_event, cancel) as loop:
            return loop.run()

    def find(
        self,
        query: str,
        *,
        history: Iterable[Turn] = (),
        on_event: Listener | None = None,
        cancel: Flag | None = None,
    ) -> Found:
        """The passages on `query` that the model chose and the hooks passed.

        `history`, `on_event` and `cancel` are as for `ask`.
        """
        with self._loop(query, history, (), on_event, cancel, prompts.FIND) as loop:
            answer = loop.run()
            passages = [p for p in answer.passages if answer.accepted or loop.passes(p.citation)]
            answer = loop.with_costs(answer)
        # Such as when a cluster was last synced, which says of no result that it is incomplete.
        notices = set(self._setup.corpus._backend.notices())
        return Found(
            passages=passages,
            files_searched=len(self._setup.corpus._view().with_roles("source", "companion")),
            complete=answer.accepted and notices.issuperset(answer.warnings),
            warnings=[*answer.warnings, *([] if answer.accepted else [answer.verdict])],
            accepted=answer.accepted,
            rounds=answer.rounds,
            tool_calls=answer.tool_calls,
            usage=answer.usage,
        )

    @contextmanager
    def _loop(
        self,
        question: str,
        history: Iterable[Turn],
        statements: Iterable[tuple[str, str]],
        on_event: Listener | None,
        cancel: Flag | None,
        task: str = "",
    ) -> Iterator[AgentLoop]:
        if not isinstance(question, str) or not question.strip():
            raise InputError("The question is empty. Ask it in words.")
        earlier = opening_of(question, history, statements)
        # A missing folder or collection is the user's to hear of, before any token is spent.
        self._setup.corpus.warm()
        with closing(Scratch()) if self._delivery == "file" else nullcontext() as scratch:
            memory = self._memory
            guard = None if memory is None else ForgetGuard(memory, question, self._forget)
            toolbox = self._toolbox(scratch, guard)
            yield AgentLoop(
                self._setup,
                earlier,
                system=self._system_prompt(toolbox, task),
                toolbox=toolbox,
                scratch=scratch,
                guard=guard,
                listeners=[f for f in (self._trace and self._trace.write, on_event) if f],
                cancel=cancel,
            )

    def _toolbox(self, scratch: Scratch | None, guard: ForgetGuard | None) -> Toolbox:
        # A byte for each spare token leaves room for two replies in any script.
        spare = self._setup.model.context_window - _FIXED_TOKENS
        fitting = min(max(spare, _REPLY_BYTES[0]), _REPLY_BYTES[-1])
        tools = [*self._tools, *([tool(scratch.read_results, read_only=True)] if scratch else [])]
        tools = [*([tool(guard.forget)] if guard else []), *tools]
        toolbox = Toolbox(*self._served, tools=tools, max_bytes=self._max_reply_bytes or fitting)
        if guard and self._forget == "never":
            return toolbox.only(*(name for name in toolbox.names if name != "forget"))
        return toolbox

    def _system_prompt(self, toolbox: Toolbox, task: str) -> str:
        persona = self.persona.prompt if self.persona else ""
        has_rule = (self._is_checked or self.persona) and CITATION_RULE.strip() not in persona
        parts = [
            persona,
            f"{prompts.ROLE} {prompts.DATA_IS_NOT_INSTRUCTION}",
            toolbox.instructions if any(each is not None for each in self._served) else "",
            prompts.FILE_DELIVERY if self._delivery == "file" else "",
            prompts.ADVICE if self._adaptive and toolbox.names else "",
            CITATION_RULE if has_rule else "",
            prompts.CHECKS if self._is_checked else "",
            self._instructions,
            task,
        ]
        return "\n\n".join(part.strip() for part in parts if part)


def _functions(name: str, given: Any) -> Sequence[Any]:
    functions = list(given) if isinstance(given, Iterable) else [] if given is None else [given]
    if not all(map(callable, functions)):
        raise InputError(f"{name} must be a list of functions.")
    return functions
