"""Paid calls: counted against the run's cap, and replayed from the journal on resuming."""

import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from operator import methodcaller
from threading import Event, Lock

from greplore.evals.journal import Log
from greplore.evals.runner import OutOfTokensError
from greplore.models import (
    Message,
    Model,
    ModelError,
    Reply,
    ToolCall,
    ToolSpec,
    Usage,
    estimate_prompt,
)
from greplore.models.chain import first_reply, reply_cap


class Meter:
    """The tokens of a whole run, its earlier sittings and its failed calls included."""

    def __init__(self, log: Log, cap: int | None) -> None:
        self.cancel = Event()
        self.spent = sum(Usage(**entry["usage"]).total_tokens for entry in log.entries.values())
        self._log, self._cap = log, cap
        self._promised = 0
        self._lock = Lock()

    def call(self, key: str, prompt_tokens: int, make: Callable[[], Reply]) -> Reply:
        if entry := self._log.entries.get(key):
            calls = tuple(ToolCall(**call) for call in entry["tool_calls"])
            return Reply(**{**entry, "tool_calls": calls, "usage": Usage(**entry["usage"])})
        with self._lock:
            if self._cap is not None and self.spent + self._promised + prompt_tokens > self._cap:
                raise OutOfTokensError
            self._promised += prompt_tokens
        usage = Usage()
        try:
            reply = make()
            usage = reply.usage
            if not usage.total_tokens:  # what counts nothing must not escape the cap
                usage = Usage(prompt_tokens, estimate_prompt([reply.message]), estimated=True)
                reply = replace(reply, usage=usage)
            self._log.add(key, asdict(reply))
            return reply
        except ModelError as error:
            usage = error.usage
            failure = {"error": str(error), "usage": asdict(usage)}
            self._log.add(f"{key} failed {os.urandom(4).hex()}", failure)
            raise
        finally:
            with self._lock:
                self._promised -= prompt_tokens
                self.spent += usage.total_tokens


class Metered:
    """A model for one trial. Its calls are known by their order, which resuming keeps."""

    def __init__(self, model: Model, meter: Meter, key: str) -> None:
        self.name, self.context_window = model.name, model.context_window
        self._model, self._meter, self._key = model, meter, key
        self.max_reply_tokens = reply_cap(model)
        self._count = 0

    def chat(
        self,
        messages: Sequence[Message],
        *,
        tools: Sequence[ToolSpec] = (),
        max_tokens: int | None = None,
        on_text: Callable[[str], None] | None = None,
        deadline: float | None = None,
        cancel: Event | None = None,
    ) -> Reply:
        limits = {"max_tokens": max_tokens, "deadline": deadline, "cancel": cancel}
        ask = methodcaller("chat", messages, tools=tools, on_text=on_text, **limits)
        key, size = f"{self._key} {self._count}", estimate_prompt(messages, tools)
        reply = self._meter.call(key, size, lambda: first_reply([self._model], ask))
        self._count += 1
        return reply
