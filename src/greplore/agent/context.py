"""The conversation that the model sees, kept inside its window."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from greplore.agent.shown import Shown
from greplore.models import Message, ToolCall, estimate_prompt
from greplore.search.result import Passage

_MAX_CITATIONS_KEPT = 5
# Each edit costs the provider's cache, so one eviction makes room for a few more steps.
_SHARE_KEPT = 0.8
_TOO_MUCH = "This reply did not fit the context window beside the others. Make the call alone."


@dataclass(slots=True)
class _Turn:
    """A message, and what the model has been shown once it has read it."""

    message: Message
    passages: Sequence[Passage] = ()
    # The call's arguments, if the reply's text is to count as shown though it has no passages.
    asked: str | None = None
    was_read: bool = False


class ContextWindow:
    """The messages of one run. When the window fills, what matters least gives way."""

    def __init__(self, system: str, history: Sequence[Message], prompt: str, shown: Shown) -> None:
        self._system = Message("system", system)
        self._history = list(history)
        self._prompt = Message("user", prompt)
        self._first_results: list[_Turn] = []
        # Each step is a reply of the model, then the tool results or the feedback that it got.
        self._steps: list[list[_Turn]] = []
        self._shown = shown
        self.evicted: list[str] = []

    @property
    def messages(self) -> list[Message]:
        texts = [self._prompt.content, *(turn.message.content for turn in self._first_results)]
        steps = (turn.message for step in self._steps for turn in step)
        return [self._system, *self._history, Message("user", "\n\n".join(texts)), *steps]

    @property
    def passages(self) -> list[Passage]:
        """The passages that are still in the window."""
        return [passage for entry in self._entries() for passage in entry.passages]

    def add_reply(self, message: Message) -> None:
        self._steps.append([_Turn(message)])

    def add_result(
        self, call: ToolCall, text: str, passages: Sequence[Passage], asked: str | None
    ) -> None:
        """Before the model's first turn there is no call to answer, so it joins the question."""
        turn = _Turn(Message("tool", text, tool_call_id=call.id), passages, asked)
        (self._steps[-1] if self._steps else self._first_results).append(turn)

    def add_feedback(self, text: str) -> None:
        self._steps[-1].append(_Turn(Message("user", text)))

    def mark_read(self) -> None:
        """Only now is a result shown: one that gave way before it was sent never was."""
        for entry in self._entries():
            if not entry.was_read:
                entry.was_read = True
                self._shown.add(entry.passages)
                if entry.asked is not None:
                    self._shown.add_text(entry.message.content, asked=entry.asked)

    def fit(self, tokens: int) -> int:
        """Drop what matters least until the rest fits, and give the number of things dropped."""
        dropped = 0
        while estimate_prompt(self.messages) > tokens and self._drop_one():
            dropped += 1
        while dropped and estimate_prompt(self.messages) > tokens * _SHARE_KEPT:
            if not self._drop_old_result():
                break
            dropped += 1
        return dropped

    def _results(self) -> list[_Turn]:
        return [entry for entry in self._entries() if entry.message.role == "tool"]

    def _drop_old_result(self) -> bool:
        return any(self._shorten(e, _reminder(e)) for e in self._results() if e.was_read)

    def _drop_one(self) -> bool:
        if self._drop_old_result():
            return True
        if self._history:
            # A question goes together with its answer.
            del self._history[0]
            while self._history and self._history[0].role != "user":
                del self._history[0]
            return True
        if len(self._steps) > 1:
            self.evicted += [e.message.tool_call_id or "" for e in self._steps.pop(0)]
            return True
        return any(self._shorten(entry, _TOO_MUCH) for entry in reversed(self._results()[1:]))

    def _shorten(self, entry: _Turn, text: str) -> bool:
        call_id = entry.message.tool_call_id or ""
        if len(text) >= len(entry.message.content) or entry.message.content.startswith(text[:20]):
            return False
        entry.message = replace(entry.message, content=text)
        entry.passages, entry.asked = (), None
        self.evicted.append(call_id)
        return True

    def _entries(self) -> Iterator[_Turn]:
        return (entry for step in (self._first_results, *self._steps) for entry in step)


def _reminder(entry: _Turn) -> str:
    citations = " ".join(passage.citation for passage in entry.passages[:_MAX_CITATIONS_KEPT])
    return f"Removed to make room. Call again if you need it. {citations}".strip()
