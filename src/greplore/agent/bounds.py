"""How much one question may spend."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

from greplore.errors import InputError
from greplore.models import (
    CancelledError,
    DeadlineError,
    IncompleteReplyError,
    Message,
    Model,
    ModelError,
    Reply,
    ToolSpec,
    Usage,
    estimate_prompt,
)
from greplore.models.chain import first_reply, reply_cap
from greplore.models.tokens import SHORTEST_REPLY

T = TypeVar("T")
Stop = Literal["rounds", "calls", "tokens", "time", "cancelled", "model"]

# A first answer and two chances to mend it.
DEFAULT_ROUNDS = 3
DEFAULT_CALLS = 30
# The whole conversation is sent again at each step, so 30 full replies take about this many.
DEFAULT_TOKENS = 1_000_000
# A model on a laptop's CPU takes minutes for one step.
DEFAULT_SECONDS = 900.0
# How soon a cancel is noticed while tools run.
_POLL_SECONDS = 0.05


class BoundError(Exception):
    """A bound on one answer was reached. It ends the run, and never reaches the caller."""

    def __init__(self, bound: Stop) -> None:
        self.bound: Stop = bound


@dataclass(frozen=True, slots=True)
class Bounds:
    """The most rounds, tool calls, tokens and seconds that one question may take."""

    rounds: int
    calls: int
    tokens: int
    seconds: float

    def __post_init__(self) -> None:
        check_count("max_rounds", self.rounds, 1)
        check_count("max_calls", self.calls, 0)
        check_count("max_tokens", self.tokens, 1)
        if not isinstance(self.seconds, int | float) or not 0 < self.seconds < math.inf:
            raise InputError(f"max_seconds is {self.seconds!r}. Use a number above 0.")


def check_count(name: str, value: object, least: int) -> None:
    if not isinstance(value, int) or isinstance(value, bool) or value < least:
        raise InputError(f"{name} is {value!r}. Use a whole number, {least} or more.")


class Budget:
    """What one question has spent. Every model call goes through `chat`, a judge's too."""

    def __init__(self, bounds: Bounds, cancel: threading.Event | None) -> None:
        self.bounds = bounds
        self.usage = Usage()
        self.calls = 0
        self._cancel = cancel
        self._deadline = time.monotonic() + bounds.seconds

    @property
    def calls_left(self) -> int:
        return self.bounds.calls - self.calls

    def check(self) -> None:
        if self._cancel is not None and self._cancel.is_set():
            raise BoundError("cancelled")
        if time.monotonic() >= self._deadline:
            raise BoundError("time")

    def chat(
        self, model: Model, messages: Sequence[Message], tools: Sequence[ToolSpec] = ()
    ) -> Reply:
        self.check()
        left = self.bounds.tokens - self.usage.total_tokens - estimate_prompt(messages, tools)
        if left < SHORTEST_REPLY:
            raise BoundError("tokens")
        cap = left if left < reply_cap(model) else None

        def ask(model: Model) -> Reply:
            return model.chat(
                messages, tools=tools, max_tokens=cap, deadline=self._deadline, cancel=self._cancel
            )

        try:
            # This makes an empty reply an error, whoever wrote the model's class.
            reply = first_reply([model], ask)
        except ModelError as error:
            self.usage += error.usage
            if isinstance(error, CancelledError | DeadlineError):
                is_late = isinstance(error, DeadlineError)
                raise BoundError("time" if is_late else "cancelled") from error
            if isinstance(error, IncompleteReplyError) and error.usage.output_tokens >= left:
                raise BoundError("tokens") from error
            raise
        if not reply.usage.total_tokens:
            # A model that counts nothing must not escape the bound.
            spent = Usage(estimate_prompt(messages, tools), estimate_prompt([reply.message]), True)
            reply = replace(reply, usage=spent)
        self.usage += reply.usage
        return reply


def in_parallel(jobs: Sequence[Callable[[], T]], check: Callable[[], None]) -> list[T]:
    """Run the jobs at once. When `check` raises, they are left behind and hold up no exit."""

    def work(job: Callable[[], T], future: Future[T]) -> None:
        try:
            future.set_result(job())
        except BaseException as error:
            future.set_exception(error)

    futures: list[Future[T]] = [Future() for _ in jobs]
    for pair in zip(jobs, futures, strict=True):
        threading.Thread(target=work, args=pair, daemon=True).start()
    while wait(futures, _POLL_SECONDS).not_done:
        check()
    return [future.result() for future in futures]
