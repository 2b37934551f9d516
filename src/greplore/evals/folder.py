"""Measure retrievers on a corpus, with questions whose file or text is known."""

import hashlib
import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from greplore.backend import View
from greplore.corpus import Corpus
from greplore.errors import InputError
from greplore.evals.journal import Place, open_journal
from greplore.evals.metrics import DEFAULT_K, evidence_metrics, ranking_metrics, without_space
from greplore.evals.paths import names_files, paths_named, without_files, without_runs
from greplore.evals.questions import MODEL_LABELLED, Question, chosen, read_questions
from greplore.evals.report import Report
from greplore.evals.retrievers import (
    WARM_UP,
    Choice,
    Hit,
    Retrieved,
    Retriever,
    added_columns,
    check_whole,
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
from greplore.search.passages import EXACT_SIZES
from greplore.search.request import DEFAULT_BUDGET, MAX_BUDGET, MAX_LIMIT
from greplore.search.result import SearchResult
from greplore.semantic import RETRIEVALS
from greplore.text.fold import fold

# Stands in the ranking for any file that showed the expected text.
_ANY_FILE = "(a file with the text)"


def evaluate_corpus(
    corpus: Corpus | Place,
    questions: Place | Sequence[Question],
    *,
    collection: str | None = None,
    retriever: Choice | Sequence[Choice] = "lexical",
    embedder: str | Embedder | None = None,
    reranker: str | Reranker | None = None,
    budget: int = DEFAULT_BUDGET,
    k: int | Sequence[int] = DEFAULT_K,
    exact: bool = False,
    question_ids: Sequence[str] | None = None,
    out: Place | None = None,
    jobs: int = 1,
    retry_failed: bool = False,
    progress: TrialProgress | None = None,
) -> Report:
    """Score retrievers on your own files and questions.

    Args:
        corpus: A `Corpus`, or a path that opens as one.
        questions: A CSV, JSON Lines or JSON file, or the questions themselves.
        collection: Search only this folder.
        retriever: One or several of "regex", "lexical", "vector", "fused", "NAME+rerank" and
            "all". A function from a question to its Hits, best first, is a retriever too.
        embedder: The model of "vector" and "fused", by its name or as an object.
        reranker: The model that reorders results, by its name or as a function.
        budget: The bytes of passages within which evidence counts as shown.
        k: Ranks to report beside 1, 5 and 10. With `()` only evidence is scored, which is faster.
        exact: A shown text may differ from the expected one in white space only.
        question_ids: Ask only these questions.
        out: A folder that keeps the run, so that the same call resumes it.
        jobs: How many trials run at once. More than one makes the latencies unfair.
        retry_failed: On resuming, run the failed trials again.
        progress: Called with the trials done and their total.
    """
    ranks = [] if k in ((), []) else checked_ranks(k)
    retrievers = load_retrievers(retriever, embedder, reranker)
    settings = retrieval_settings(retrievers, embedder, reranker, budget)
    corpus = without_runs(corpus if isinstance(corpus, Corpus) else Corpus(corpus), out)
    if isinstance(questions, str | os.PathLike):
        corpus = without_files(corpus, questions)
        listed = read_questions(questions, partial(names_files, corpus._view()))
    else:
        listed = list(questions)
    view = corpus._view().in_collection(collection)
    settings |= {"k": ranks, "questions": _digest(listed), "exact": exact}
    settings["collection"] = collection or "."
    settings["files"] = corpus._with_view(_digest_of_texts) if out is not None else len(view)
    asked = list(chosen(((question.id, question) for question in listed), question_ids))
    if not asked or not all(question.files or question.texts for question in asked):
        raise InputError("Give one question or more, each with an expected file or text.")
    plain = without_space if exact else lambda text: without_space(fold(text).text)

    def pending_trials() -> Iterator[PendingTrial]:
        for each in retrievers:
            depth = max(ranks, default=0)
            finder = cache(partial(_Finder, corpus, collection, each, budget, depth))
            for question in asked:
                metrics = dict.fromkeys([*ranking_metrics([], {"": 1}, ranks)], 0.0)
                trial = Trial(
                    id=question.id,
                    arm={"retriever": each.name},
                    type=question.type,
                    question=question.question,
                    expected=" | ".join([*question.files, *question.texts]),
                    metrics=metrics | evidence_metrics([False]),
                )
                if retry_failed or trial.key not in journal.results.entries:
                    finder()  # here, so that one thread embeds the files and Ctrl-C can stop it
                yield PendingTrial(trial, partial(_try, question, finder, view, ranks, plain))

    chosen_now = {"retrievers": [each.name for each in retrievers], "question_ids": question_ids}
    with open_journal(out, settings, chosen_now) as journal:
        total = len(asked) * len(retrievers)
        trials, _ = run_trials(
            pending_trials(),
            journal,
            total=total,
            jobs=jobs,
            retry_failed=retry_failed,
            progress=progress,
        )
    notes = [f"Evidence is what was shown within {budget:,} bytes.", *view.warnings]
    if drafted := sum(question.label == MODEL_LABELLED for question in asked):
        notes.append(f"{drafted:,} of the {len(asked):,} questions are {MODEL_LABELLED}.")
    if lost := list(dict.fromkeys(t.id for t in trials if t.details.get("missing_texts"))):
        notes.append(
            f"The expected text is in no file, so no retriever can show it: {len(lost):,} of the "
            f"questions, first {lost[0]}. Copy the file's own words, or expect only the file."
        )
    ranked = ["recall_any_at_5", "recall_all_at_5", "ndcg_at_10"] if ranks else []
    return Report(
        title=f"Retrieval from {len(view):,} files",
        columns=["evidence_all", *ranked, *added_columns(ranks)],
        trials=trials,
        settings=journal.record,
        notes=notes,
    )


class _Finder:
    """One retriever on one corpus, with the files already read."""

    def __init__(
        self, corpus: Corpus, collection: str | None, retriever: Retriever, budget: int, depth: int
    ) -> None:
        self._retriever, self._budget, self._depth = retriever, budget, depth
        with_models = corpus._with_models(retriever.embedder, retriever.reranker)
        self._find = partial(with_models.search, collection=collection)
        self._known_warnings = corpus._view().in_collection(collection).warnings
        if retriever.retrieval in RETRIEVALS:
            self._search(WARM_UP, limit=1)

    def __call__(self, question: str) -> tuple[Retrieved, list[Hit]]:
        """Also gives the passages behind the ranking."""
        started = time.perf_counter()
        if self._retriever.own or self._retriever.retrieval == "regex":
            hits = list((self._retriever.own or self._grep)(question))
            shown, seconds = within_budget(hits, self._budget), time.perf_counter() - started
            return Retrieved([hit.source for hit in hits], shown, seconds), hits
        shown = _hits(self._search(question, limit=MAX_LIMIT, budget=self._budget))
        seconds, hits = time.perf_counter() - started, []
        # A file may give many passages, so ask for more until enough files are ranked.
        for limit in (min(5 * self._depth, MAX_LIMIT), MAX_LIMIT) if self._depth else ():
            result = self._search(question, limit=limit, budget=MAX_BUDGET)
            hits = _hits(result)
            if not result.truncated or len({hit.source for hit in hits}) >= self._depth:
                break
        return Retrieved([hit.source for hit in hits], shown, seconds), hits

    def finds_nowhere(self, text: str) -> bool:
        """Whether an expected text is a paraphrase or a slip, which no retriever could show."""
        try:
            result = self._find(text, mode="phrase", limit=1)
        except InputError:
            return False
        return result.complete and not result.total_matches

    def _search(self, question: str, *, limit: int, budget: int = DEFAULT_BUDGET) -> SearchResult:
        retrieval = self._retriever.retrieval
        result = self._find(question, limit=limit, budget=budget, retrieval=retrieval)
        return check_whole(result, self._known_warnings)

    def _grep(self, question: str) -> list[Hit]:
        """Regex mode gives each file's first match, the files in the order of their counts."""
        limit = min(max(self._depth, 1 + self._budget // EXACT_SIZES.least), MAX_LIMIT)
        pattern = regex_of(question)
        result = self._find(pattern, mode="regex", limit=limit, budget=MAX_BUDGET)
        return _hits(check_whole(result, self._known_warnings))


def _try(
    question: Question,
    finder: Callable[[], _Finder],
    view: View,
    k: Sequence[int],
    plain: Callable[[str], str],
    trial: Trial,
) -> Trial:
    gold = {p: gain for name, gain in question.files.items() for p in paths_named(view, name)}
    found, deep = finder()(question.question)

    def holds(hit: Hit, text: str) -> bool:
        form = plain if plain(text) else without_space
        return (not gold or hit.source in gold) and form(text) in form(hit.text)

    is_shown = [any(holds(hit, text) for hit in found.shown) for text in question.texts]
    unseen = [text for text, seen in zip(question.texts, is_shown, strict=True) if not seen]
    is_shown = is_shown or [any(hit.source == path for hit in found.shown) for path in gold]
    if not gold:
        right = {hit.source for hit in deep if any(holds(hit, text) for text in question.texts)}
        found = found._replace(ranking=[_ANY_FILE if s in right else s for s in found.ranking])
    result = scored(trial, found, gold or {_ANY_FILE: 1}, k, evidence_metrics(is_shown))
    missing = [text for text in unseen if finder().finds_nowhere(text)]
    more = {"missing_texts": missing, "label": question.label or None}
    return replace(result, details=result.details | more)


def _hits(result: SearchResult) -> list[Hit]:
    return [Hit(passage.path, passage.text) for passage in result.passages]


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


def _digest_of_texts(view: View) -> str:
    return _digest([_digest((d.path, d.body.text())) for d in view.documents()])
