"""The retrievers under test, and what any of them returns."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from greplore.errors import GreploreError, InputError
from greplore.evals.metrics import DEFAULT_K, ranking_metrics
from greplore.evals.runner import Trial
from greplore.models.embeddings import DEFAULT_EMBEDDER, Embedder, load_embedder
from greplore.models.rerank import Reranker, load_reranker
from greplore.search.query import parse_query
from greplore.search.request import MAX_BUDGET, MAX_LIMIT, check_range
from greplore.search.result import SearchResult
from greplore.text.edges import size_of

RETRIEVERS = ("regex", "lexical", "vector", "fused")
# Searched before any timing, so that files are read and embedded.
WARM_UP = "warm-up"
_RERANK = "+rerank"
# Enough of each passage to see why it was shown, while a large report stays small.
_DETAIL_CHARS = 240
_DETAIL_HITS = 10


class Hit(NamedTuple):
    """A text, and the file or conversation that it is from."""

    source: str
    text: str


class Retrieved(NamedTuple):
    """One search's ranking, the texts that fit the budget, and the time that it took."""

    ranking: Sequence[str]  # of sources
    shown: Sequence[Hit]  # within the budget
    seconds: float


class Retriever(NamedTuple):
    """A way of searching that is under test: a built-in one, or the user's function."""

    name: str
    retrieval: str
    embedder: Embedder | None = None
    reranker: Reranker | None = None
    own: Callable[..., Iterable[Hit]] | None = None


Choice = str | Callable[..., Iterable[Hit]]


def load_retrievers(
    choices: Choice | Sequence[Choice],
    embedder: str | Embedder | None,
    reranker: str | Reranker | None,
) -> list[Retriever]:
    """A reranker serves those named NAME+rerank, or if none is, vector and fused."""
    choices = [choices] if isinstance(choices, str) or callable(choices) else choices
    aliases = {"all": RETRIEVERS, "grep": ("regex",)}
    listed = [n for c in choices for n in (aliases.get(c, (c,)) if isinstance(c, str) else (c,))]
    if reranker is not None and not any(str(name).endswith(_RERANK) for name in listed):
        listed = [f"{name}{_RERANK}" if name in ("vector", "fused") else name for name in listed]
        if not any(str(name).endswith(_RERANK) for name in listed):
            raise InputError("No retriever would use the reranker. Add one such as lexical+rerank.")
    loaded: dict[str, Retriever] = {}
    model = scorer = None
    for choice in listed:
        if callable(choice):
            name = getattr(choice, "__name__", type(choice).__name__)
            if name in listed or (name in loaded and loaded[name].own is not choice):
                raise InputError(f'Two retrievers are called "{name}". Give each its own __name__.')
            loaded[name] = Retriever(name, "own", own=choice)
            continue
        retrieval = choice.removesuffix(_RERANK)
        if retrieval not in RETRIEVERS or choice == f"regex{_RERANK}":
            raise InputError(f'No retriever "{choice}". Use: {", ".join(RETRIEVERS)} or all.')
        retriever = Retriever(choice, retrieval)
        if retrieval in ("vector", "fused"):
            if model is None:
                model = load_embedder(embedder)
                model.embed(["probe"])  # a model that is down fails now, not at each question
            retriever = retriever._replace(embedder=model)
        if choice != retrieval:
            if reranker is None:
                raise InputError(f"{choice} needs a reranker. Name one with --reranker.")
            scorer = scorer or _remembering(load_reranker(reranker))
            retriever = retriever._replace(reranker=scorer)
        loaded[choice] = retriever
    if not loaded:
        raise InputError(f"Name a retriever: {', '.join(RETRIEVERS)} or all.")
    return list(loaded.values())


def checked_ranks(k: int | Sequence[int]) -> list[int]:
    """The ranks to report: the usual ones, and those asked for."""
    ranks = [*DEFAULT_K, *([k] if isinstance(k, int) else k)]
    for each in ranks:
        check_range("k", each, 1, MAX_LIMIT)
    return sorted(set(ranks))


def added_columns(k: Sequence[int]) -> list[str]:
    """A rank that was asked for is shown in the tables too."""
    return [f"recall_{how}_at_{n}" for n in k if n not in DEFAULT_K for how in ("any", "all")]


def retrieval_settings(
    retrievers: Sequence[Retriever],
    embedder: str | Embedder | None,
    reranker: str | Reranker | None,
    budget: int,
) -> dict[str, Any]:
    """Check the retrievers' settings, and give them as a journal keeps them."""
    check_range("budget", budget, 1, MAX_BUDGET)
    name = getattr(embedder, "name", embedder) or os.environ.get("GREPLORE_EMBEDDER")
    is_embedded = any(each.embedder is not None for each in retrievers)
    return {
        "embedder": (name or DEFAULT_EMBEDDER) if is_embedded else None,
        "reranker": getattr(reranker, "__name__", "a function") if callable(reranker) else reranker,
        "budget": budget,
    }


def regex_of(question: str) -> str:
    """Any of the question's words but its function words, whole. For CJK, any pair."""
    words = dict.fromkeys(t.label.lower() for t in parse_query(question).sequence if not t.is_minor)
    choices = []
    for word in words or [question.strip()]:
        # RE2 sees a word's edge only beside an ASCII letter or digit.
        start, end = (r"\b" * (char.isascii() and char.isalnum()) for char in (word[:1], word[-1:]))
        choices.append(start + re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", word) + end)
    return "|".join(choices)


def within_budget(hits: Iterable[Hit], budget: int) -> list[Hit]:
    """Whole hits in order, passing over any that does not fit."""
    shown = []
    for hit in hits:
        if (size := size_of(hit.text)) <= budget:
            shown.append(hit)
            budget -= size
    return shown


def check_whole(result: SearchResult, known_warnings: Sequence[str] = ()) -> SearchResult:
    """A search that timed out or fell back to words must not be scored under its arm's name."""
    if not result.complete and (new := [w for w in result.warnings if w not in known_warnings]):
        raise GreploreError(" ".join(new))
    return result


def scored(
    trial: Trial,
    found: Retrieved,
    gold: Mapping[str, float],
    k: Sequence[int],
    evidence: Mapping[str, float],
) -> Trial:
    ranking = list(dict.fromkeys(found.ranking))
    places = [{"source": s, "rank": ranking.index(s) + 1 if s in ranking else None} for s in gold]
    shown = [
        {"source": hit.source, "text": " ".join(hit.text.split())[:_DETAIL_CHARS]}
        for hit in found.shown[:_DETAIL_HITS]
    ]
    return replace(
        trial,
        metrics={**ranking_metrics(ranking, gold, k), **evidence},
        costs={
            "bytes": sum(size_of(hit.text) for hit in found.shown),
            "latency_ms": round(1000 * found.seconds, 2),
        },
        details={"gold": places if k else [], "shown": shown},
    )


def _remembering(reranker: Reranker) -> Reranker:
    """Each question is searched twice, within the budget and in depth, with the same top."""
    score = lru_cache(maxsize=16)(reranker)
    return lambda query, texts: (
        [0.0] * len(texts) if query == WARM_UP else score(query, tuple(texts))
    )
