"""One question's conversations, searched by any retriever. No label gets this far."""

import weakref
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from threading import RLock
from typing import NamedTuple

from greplore.errors import GreploreError
from greplore.evals.longmemeval import ChatSession
from greplore.evals.retrievers import WARM_UP, Hit, Retriever, check_whole
from greplore.evals.scratch import new_scratch_folder, remove_scratch_folder
from greplore.memory import Memory
from greplore.text.edges import size_of
from greplore.text.pattern import Pattern

_MAX_EVENTS = 1_000_000
# What grep shows of a turn that is longer than the whole budget.
_PART_CHARS = 500


class SourcedTurn(NamedTuple):
    """One turn or event of a chat history, with the conversation that it is from."""

    source: str
    at: datetime
    role: str
    text: str

    @property
    def hit(self) -> Hit:
        return Hit(self.source, self.text)


class History:
    """One question's chat history, ready to search. Threads may share one.

    Its files are written when first needed, and are deleted with it.
    """

    def __init__(self, conversations: Sequence[ChatSession], now: datetime) -> None:
        self.names = [f"c{number:04}" for number in range(1, len(conversations) + 1)]
        self.now = now
        self._conversations = dict(zip(self.names, conversations, strict=True))
        self._turns = [
            SourcedTurn(name, at, role, text)
            for name, (at, turns) in self._conversations.items()
            for role, text in turns
        ]
        self._lock = RLock()
        self._folder: Path | None = None
        self._memories: dict[tuple[str, bool], Memory] = {}
        self._events: History | None = None

    def warm(self, retriever: Retriever, *, events: bool = True) -> None:
        if retriever.retrieval != "regex" and not retriever.own:
            self._memory(retriever, events)

    def search(
        self,
        retriever: Retriever,
        query: str,
        *,
        limit: int,
        budget: int,
        floor: bool = True,
        events: bool = True,
    ) -> list[SourcedTurn]:
        """Best first. For the regex retriever, `query` is the regex."""
        if retriever.own:
            turns = {said.hit: said for said in self._turns}
            hits = list(retriever.own(query, list(turns)))[:limit]
            if not all(hit in turns for hit in hits):
                raise GreploreError(
                    f"{retriever.name} changed a turn. Give back each Hit as it is."
                )
            return [turns[hit] for hit in hits]
        if retriever.retrieval == "regex":
            return self._grep(Pattern(query), budget)[:limit]
        result = self._memory(retriever, events).recall(
            query, limit, budget, self.now, retrieval=retriever.retrieval, floor=floor
        )
        check_whole(result)
        return [
            SourcedTurn(p.memory_id, self._conversations[p.memory_id].at, p.role or "", p.text)
            for p in result.passages
        ]

    def events(self) -> "History":
        """The dated events, as conversations whose turns are events."""
        with self._lock:
            if self._events is None:
                found = defaultdict(list)
                memory = self._memory(Retriever("lexical", "lexical"), True)
                for event in memory.timeline(limit=_MAX_EVENTS).events:
                    if event.source != "recorded":
                        found[event.memory_id].append(
                            (event.role or "", f"{event.label} {event.text}")
                        )
                events = [
                    ChatSession(c.at, tuple(found[n])) for n, c in self._conversations.items()
                ]
                self._events = History(events, self.now)
            return self._events

    def _grep(self, pattern: Pattern, budget: int) -> list[SourcedTurn]:
        counted = []
        for said in self._turns:
            if spans := list(pattern.find(said.text)):
                if size_of(said.text) > budget:
                    start = max(spans[0].start - _PART_CHARS // 2, 0)
                    said = said._replace(text=said.text[start : start + _PART_CHARS])
                counted.append((len(spans), said))
        return [said for _, said in sorted(counted, key=lambda pair: -pair[0])]

    def _memory(self, retriever: Retriever, events: bool) -> Memory:
        with self._lock:
            if (retriever.name, events) not in self._memories:
                memory = Memory(
                    self._written(),
                    embedder=retriever.embedder,
                    reranker=retriever.reranker,
                    events=events,
                )
                memory.recall(WARM_UP, now=self.now, retrieval=retriever.retrieval)
                self._memories[retriever.name, events] = memory
            return self._memories[retriever.name, events]

    def _written(self) -> Path:
        if self._folder is None:
            folder = new_scratch_folder()
            weakref.finalize(self, remove_scratch_folder, folder)
            memory = Memory(folder)
            for name, (at, turns) in self._conversations.items():
                if messages := [{"role": role, "content": text} for role, text in turns]:
                    memory.add_conversation(name, messages, at=at)
            self._folder = folder
        return self._folder
