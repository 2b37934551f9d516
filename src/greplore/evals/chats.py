"""Measure retrievers on LongMemEval, with no language model."""

import time
from collections.abc import Iterator, Sequence
from functools import partial

from greplore.errors import InputError
from greplore.evals.history import History
from greplore.evals.journal import Place, digest_of_files, open_journal
from greplore.evals.longmemeval import (
    ABSTENTION,
    ALL,
    Case,
    LabelledSession,
    checked_sizes,
    read_cases,
)
from greplore.evals.metrics import DEFAULT_K, evidence_metrics, ranking_metrics, without_space
from greplore.evals.reading import existing_file
from greplore.evals.report import Report
from greplore.evals.retrievers import (
    Choice,
    Hit,
    Retrieved,
    Retriever,
    added_columns,
    checked_ranks,
    load_retrievers,
    regex_of,
    retrieval_settings,
    scored,
    within_budget,
)
from greplore.evals.runner import PendingTrial, Trial, TrialProgress, run_trials
from greplore.models.embeddings import Embedder
from greplore.models.rerank import Reranker
from greplore.search.request import DEFAULT_BUDGET, MAX_BUDGET, MAX_LIMIT


def evaluate_longmemeval(
    file: Place,
    *,
    retriever: Choice | Sequence[Choice] = "lexical",
    embedder: str | Embedder | None = None,
    reranker: str | Reranker | None = None,
    budget: int = DEFAULT_BUDGET,
    k: int | Sequence[int] = DEFAULT_K,
    distractors: int | str | Sequence[int | str] = ALL,
    seed: int = 0,
    question_ids: Sequence[str] | None = None,
    out: Place | None = None,
    jobs: int = 1,
    retry_failed: bool = False,
    progress: TrialProgress | None = None,
) -> Report:
    """Score retrievers on chat histories. Conversations are ranked, and gold turns are evidence.

    `embedder`, `reranker`, `budget`, `k`, `question_ids`, `out`, `jobs`, `retry_failed` and
    `progress` are as for `evaluate_corpus`.

    Args:
        file: A file in LongMemEval's format, such as longmemeval_s.json.
        retriever: Names as for `evaluate_corpus`, or a function that takes a question and every
            turn as a Hit, and gives some of them, best first.
        distractors: How many conversations a history has, or "all". Give several to compare them.
        seed: Chooses the conversations that stand beside the gold ones.
    """
    ranks, sizes = checked_ranks(k), checked_sizes(distractors)
    retrievers = load_retrievers(retriever, embedder, reranker)
    settings = retrieval_settings(retrievers, embedder, reranker, budget)
    has_answer = [_has_answer(case) for case in read_cases(file, question_ids)]
    if not any(has_answer):
        raise InputError("None of these questions has an answer to retrieve. Choose others.")
    settings |= {"k": ranks, "data": digest_of_files(existing_file(file)), "seed": seed}

    def pending_trials() -> Iterator[PendingTrial]:
        for case in filter(_has_answer, read_cases(file, question_ids)):
            for size in sizes:
                sample = case.sample(size, seed)
                history = History([each.conversation for each in sample], case.asked)
                turns = [
                    turn for each in sample if each.id in case.gold for turn in each.gold_turns
                ]
                nothing = ranking_metrics([], {"": 1}, ranks)
                nothing |= evidence_metrics([False] * len(turns))
                for each in retrievers:
                    trial = Trial(
                        id=case.id,
                        arm={"retriever": each.name, "distractors": size},
                        type=case.type,
                        question=case.question,
                        expected="\n".join([case.answer, *(f"> {turn}" for turn in turns)]),
                        metrics=nothing,
                    )
                    yield PendingTrial(
                        trial, partial(_try, case, sample, history, each, budget, ranks)
                    )

    chosen_now = {"retrievers": [each.name for each in retrievers], "distractors": sizes}
    with open_journal(out, settings, {**chosen_now, "question_ids": question_ids}) as journal:
        trials, _ = run_trials(
            pending_trials(),
            journal,
            total=sum(has_answer) * len(sizes) * len(retrievers),
            jobs=jobs,
            retry_failed=retry_failed,
            progress=progress,
        )
    notes = [f"Evidence is the gold turns, shown whole within {budget:,} bytes."]
    if left_out := has_answer.count(False):
        notes.append(f"Left out, since they have no answer to retrieve: {left_out:,}.")
    columns = ["recall_all_at_5", "recall_any_at_5", "ndcg_at_10", "evidence_all"]
    return Report(
        title="Retrieval on LongMemEval",
        columns=[*columns, *added_columns(ranks)],
        trials=trials,
        settings=journal.record,
        left_out=left_out,
        notes=notes,
    )


def _has_answer(case: Case) -> bool:
    return case.type != ABSTENTION and bool(case.gold)


def _try(
    case: Case,
    sample: Sequence[LabelledSession],
    history: History,
    retriever: Retriever,
    budget: int,
    k: Sequence[int],
    trial: Trial,
) -> Trial:
    query = regex_of(case.question) if retriever.retrieval == "regex" else case.question
    ids = {name: each.id for name, each in zip(history.names, sample, strict=True)}
    history.warm(retriever)
    started = time.perf_counter()
    first = history.search(retriever, query, limit=MAX_LIMIT, budget=budget)
    seconds = time.perf_counter() - started
    deep = history.search(retriever, query, limit=MAX_LIMIT, budget=MAX_BUDGET)
    shown = within_budget((Hit(ids[said.source], said.text) for said in first), budget)
    is_shown = [
        any(hit.source == id and without_space(turn) in without_space(hit.text) for hit in shown)
        for id, _, turns in sample
        for turn in (turns if id in case.gold else ())
    ]
    found = Retrieved([ids[said.source] for said in deep], shown, seconds)
    return scored(trial, found, dict.fromkeys(case.gold, 1), k, evidence_metrics(is_shown))
