"""End to end on LongMemEval: model × retriever × harness × delivery × distractors."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple

from greplore.agent.agent import DELIVERIES
from greplore.errors import GreploreError, InputError
from greplore.evals.calls import Meter
from greplore.evals.command import OWN_MODEL, CommandHarness
from greplore.evals.harness import OURS, OurHarness, Task
from greplore.evals.history import History
from greplore.evals.journal import Place, digest_of_files, open_journal
from greplore.evals.judge import is_correct
from greplore.evals.longmemeval import ALL, Case, checked_sizes, read_cases
from greplore.evals.reading import existing_file
from greplore.evals.report import Report
from greplore.evals.retrievers import Choice, Retriever, load_retrievers, retrieval_settings
from greplore.evals.runner import PendingTrial, Trial, TrialProgress, run_trials
from greplore.evals.search_tool import SearchTool
from greplore.models import Model, Reply, load_model
from greplore.models.chain import DEFAULT_TIMEOUT, PREFIXES
from greplore.models.embeddings import Embedder
from greplore.models.rerank import Reranker
from greplore.search.request import DEFAULT_BUDGET, check_range

MAX_REPEATS = 100
_PAPER_RETRIEVERS = ("regex", "vector")
_PAPER_SIZES = ("5", "10", "20", "30", ALL)


class _Player(NamedTuple):
    """A harness with its model."""

    harness: str
    model: str
    has_events: bool
    answer: Callable[[Task], Reply]


def evaluate_agents(
    file: Place,
    *,
    judge: str | Model,
    model: str | Model | Sequence[str | Model] | None = None,
    retriever: Choice | Sequence[Choice] | None = None,
    harness: str | Sequence[str] | None = None,
    delivery: str | Sequence[str] | None = None,
    distractors: int | str | Sequence[int | str] | None = None,
    preset: str | None = None,
    embedder: str | Embedder | None = None,
    reranker: str | Reranker | None = None,
    budget: int = DEFAULT_BUDGET,
    seed: int = 0,
    question_ids: Sequence[str] | None = None,
    repeats: int = 1,
    max_tokens: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    out: Place | None = None,
    jobs: int = 4,
    retry_failed: bool = False,
    progress: TrialProgress | None = None,
    load: Callable[[str], Model] = load_model,
) -> Report:
    """Have agents answer LongMemEval's questions, in every combination of the factors given.

    `file`, `retriever`, `distractors`, `embedder`, `reranker`, `budget`, `seed`, `question_ids`,
    `out`, `jobs`, `retry_failed` and `progress` are as for `evaluate_longmemeval`.

    Args:
        judge: The model that grades the answers.
        model: The models that answer.
        harness: "greplore", "claude", "codex", "gemini" or a command, or several of these.
        delivery: How results reach the model: "inline", "file", or both in a list.
        preset: "paper" fills in the factors of Sen et al. (arXiv 2605.15184).
        repeats: How often each trial runs.
        max_tokens: Start no call that would take the whole run past this many.
        timeout: Seconds for each run of a harness that is a command.
        load: Makes a model of a name.
    """
    if preset not in (None, "paper"):
        raise InputError(f'No preset "{preset}". The only one is paper.')
    check_range("repeats", repeats, 1, MAX_REPEATS)
    if max_tokens is not None:
        check_range("max_tokens", max_tokens, 1, 10**15)
    deliveries = list(dict.fromkeys(_several(delivery) or DELIVERIES[: 2 if preset else 1]))
    if unknown := set(deliveries) - set(DELIVERIES):
        raise InputError(f'No delivery "{min(unknown)}". Use: {", ".join(DELIVERIES)}.')
    usual_sizes = _PAPER_SIZES if preset else ALL
    sizes = checked_sizes(usual_sizes if distractors is None else distractors)
    grader = load(judge) if isinstance(judge, str) else judge
    players = _players(_several(harness) or [OURS], _several(model), load, timeout)
    usual_retrievers = _PAPER_RETRIEVERS if preset else "lexical"
    retrievers = load_retrievers(retriever or usual_retrievers, embedder, reranker)
    settings = retrieval_settings(retrievers, embedder, reranker, budget)
    count = sum(1 for _ in read_cases(file, question_ids))
    settings |= {"data": digest_of_files(existing_file(file)), "seed": seed, "judge": grader.name}
    cells = list(product(range(repeats), players, retrievers, deliveries))

    def pending_trials() -> Iterator[PendingTrial]:
        for case in read_cases(file, question_ids):
            for size in sizes:
                history = History([c.conversation for c in case.sample(size, seed)], case.asked)
                for repeat, player, each, way in cells:
                    arm = {"model": player.model, "retriever": each.name, "harness": player.harness}
                    trial = Trial(
                        id=case.id,
                        arm={**arm, "delivery": way, "distractors": size},
                        repeat=repeat,
                        type=case.type,
                        question=case.question,
                        expected=case.answer,
                        metrics={"accuracy": 0.0},
                    )
                    yield PendingTrial(trial, partial(try_one, case, history, player, each))

    def try_one(
        case: Case, history: History, player: _Player, each: Retriever, trial: Trial
    ) -> Trial:
        search_tool, started = (
            SearchTool(history, each, budget, events=player.has_events),
            time.monotonic(),
        )
        details: dict[str, object] = {"searches": search_tool.searches}
        try:
            reply = player.answer(
                Task(case.question, search_tool, trial.arm["delivery"], meter, trial.key)
            )
            searches = reply.provider_data.get("searches", search_tool.searches)
            details = {"answer": reply.text, "searches": searches}
            costs = {"tokens": reply.usage.total_tokens, "searches": len(searches)}
            costs["latency_ms"] = round(1000 * (time.monotonic() - started))
            if search_tool.failure:
                raise search_tool.failure
            metrics = {"accuracy": float(is_correct(grader, case, reply.text, meter, trial.key))}
        except GreploreError as error:
            return replace(trial, details=details, error=str(error))
        return replace(trial, metrics=metrics, costs=dict(costs), details=details)

    chosen_now = {
        "harnesses": [[player.harness, player.model] for player in players],
        "retrievers": [each.name for each in retrievers],
        "deliveries": deliveries,
        "distractors": sizes,
        "repeats": repeats,
        "question_ids": question_ids,
        "max_tokens": max_tokens,
    }
    with open_journal(out, settings, chosen_now) as journal:
        meter = Meter(journal.calls, max_tokens)
        trials, unfinished = run_trials(
            pending_trials(),
            journal,
            total=count * len(sizes) * len(cells),
            jobs=jobs,
            retry_failed=retry_failed,
            progress=progress,
            cancel=meter.cancel,
        )
    return Report(
        title="Answers on LongMemEval",
        columns=["accuracy"],
        trials=trials,
        settings={**journal.record, "tokens_spent": meter.spent},
        unfinished=unfinished,
        notes=[f"Graded by {grader.name}. The run has spent {meter.spent:,} tokens in all."],
    )


def _players(
    harnesses: Sequence[str],
    models: Sequence[str | Model],
    load: Callable[[str], Model],
    timeout: float,
) -> list[_Player]:
    """Each harness with each model that it can run. A program with none uses its own."""
    players: dict[tuple[str, str], _Player] = {}
    used = []
    for name in harnesses:
        if name.partition("/")[0] == OURS:
            ours = OurHarness.named(name)
            fit = [m for m in models if not isinstance(m, str) or m.partition(":")[0] in PREFIXES]
            for spec in fit or models or [os.environ.get("GREPLORE_MODEL", "")]:
                loaded = load(spec) if isinstance(spec, str) else spec
                answer = partial(ours.answer, model=loaded)
                players[name, loaded.name] = _Player(name, loaded.name, ours.has_events, answer)
            used += fit
            continue
        command = CommandHarness(name, timeout)
        prefix = f"{command.program.provider}:" if command.program else ""
        specs = [m for m in models if isinstance(m, str) and command.takes_model]
        specs = [spec for spec in specs if spec.startswith(prefix) or ":" not in spec]
        if command.takes_model and not command.program and not specs:
            raise InputError("The command has {model} in it. Name one with --model.")
        for spec in specs or [OWN_MODEL]:
            answer = partial(command.answer, model=spec.removeprefix(prefix))
            players[command.name, spec] = _Player(command.name, spec, True, answer)
        used += specs
    if idle := [spec for spec in models if spec not in used]:
        raise InputError(f'No harness here runs "{idle[0]}". Leave it out, or add one that does.')
    return list(players.values())


def _several(value: object) -> list[Any]:
    if isinstance(value, Sequence) and not isinstance(value, str):
        return list(value)
    return [] if value is None else [value]
