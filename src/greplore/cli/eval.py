"""Measure retrievers and agents. Exits 1 if a trial failed or is unfinished, and 2 on an error."""

import argparse
import hashlib
import os
import re
import signal
import sys
import time
from pathlib import Path
from typing import Any

from greplore import evals
from greplore.cli.model_options import add_model_arguments, model_from
from greplore.cli.options import (
    add_collection_argument,
    add_corpus_arguments,
    add_json_argument,
    corpus_from,
)
from greplore.cli.output import counted, note, print_json, printable
from greplore.disk import write_atomically
from greplore.errors import InputError
from greplore.evals.journal import PAGE
from greplore.evals.metrics import DEFAULT_K
from greplore.evals.paths import without_files
from greplore.search.request import DEFAULT_BUDGET
from greplore.text.decode import decode

# A log gets a line this often, and a terminal a line that is rewritten.
_LOG_SECONDS = 15


def add_arguments(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="kind", required=True)

    chats = kinds.add_parser("longmemeval", help="chat histories: retrieval, or end to end")
    chats.add_argument("file", metavar="FILE", help="longmemeval_s.json or another of its format")
    _add_run_arguments(chats)
    add = chats.add_argument
    add("--distractors", action="append", metavar="N,N", help="conversations a history, or all")
    add("--seed", type=int, default=0, help="of the distractors (default: 0)")
    add = chats.add_argument_group("end to end").add_argument
    add("--judge", metavar="SPEC", help="the model that grades the answers")
    add(
        "--harness",
        action="append",
        help="greplore (with any of /no-events, /no-adaptive, /no-start), claude, codex, gemini, "
        "or a command with {prompt} in it (repeatable)",
    )
    add("--delivery", action="append", metavar="inline,file", help="how results reach the model")
    add("--preset", choices=("paper",), help="the factors of Sen et al., arXiv 2605.15184")
    add("--repeats", type=int, default=1, metavar="N", help="run each trial so many times")
    add("--max-tokens", type=int, metavar="N", help="stop the whole run at this many")
    add_model_arguments(chats, several=True)

    beir = kinds.add_parser("beir", help="retrieval on a data set in BEIR's layout")
    beir.add_argument("folder", metavar="FOLDER", help="holds corpus.jsonl, queries.jsonl, qrels/")
    beir.add_argument("--split", default="test", help="which qrels (default: test)")
    _add_run_arguments(beir)

    own = kinds.add_parser("corpus", help="retrieval on your own files and questions")
    add_corpus_arguments(own)
    add_collection_argument(own)
    add = own.add_argument
    add("--questions", metavar="FILE", help="CSV or JSON Lines: a question, and a file or a text")
    add("--exact", action="store_true", help="an expected text may differ in white space only")
    add("--generate", type=int, metavar="N", help="first have a model fill FILE with N questions")
    add("--seed", type=int, default=0, help="of the passages to draft from (default: 0)")
    add("--max-tokens", type=int, metavar="N", help="stop drafting at this many")
    _add_run_arguments(own)
    add_model_arguments(own)


def _add_run_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--retriever",
        "--retrieval",
        action="append",
        metavar="A,B",
        help="regex, lexical, vector, fused, NAME+rerank or all (default: lexical)",
    )
    add("--embedder", metavar="SPEC", help="for vector and fused (default: $GREPLORE_EMBEDDER)")
    add("--reranker", metavar="SPEC", help="a cross-encoder for vector and fused")
    add("--budget", type=int, default=DEFAULT_BUDGET, help="bytes shown (default: %(default)s)")
    add("--k", action="append", metavar="K,K", help="ranks to report beside 1, 5 and 10")
    add("--question-ids", action="append", metavar="A,B", help="only these; or a file of them")
    add("--out", metavar="FOLDER", help="keep the run here, with its page; run again to resume")
    add("--html", metavar="FILE", help="write the page here")
    add("--jobs", type=int, metavar="N", help="trials at once (default: 1, end to end 4)")
    add("--retry-failed", action="store_true", help="on resuming, try the failed trials again")
    add_json_argument(parser)


def run(args: argparse.Namespace) -> int:
    if args.html:
        _check_page(args)
    # Stop as on Ctrl-C, or the agents' commands would go on spending in sessions of their own.
    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    progress = _Counter()
    names = ("embedder", "reranker", "budget", "jobs", "retry_failed")
    options = {name: getattr(args, name) for name in names}
    options |= {"retriever": _listed(args.retriever), "question_ids": _ids(args.question_ids)}
    options = {name: value for name, value in options.items() if value is not None}
    options["progress"] = progress
    try:
        report = {"longmemeval": _chats, "beir": _beir, "corpus": _corpus}[args.kind](args, options)
    finally:
        progress.erase()
    for page in filter(None, [args.html, args.out and Path(args.out, PAGE)]):
        write_atomically(Path(page), report.html().encode())
        note(f"Wrote {page}")
    if args.json:
        print_json(report.to_dict())
    else:
        print(printable(report.table()))
    return 1 if report.failed or report.unfinished else 0


def _check_page(args: argparse.Namespace) -> None:
    """Refuse an --html file that cannot be written, before a run that may be long."""
    page = Path(args.html).resolve()
    is_in_run = args.out and page.parent == Path(args.out).resolve()
    if page.is_dir() or not (page.parent.is_dir() or is_in_run):
        raise InputError(f'Cannot write "{args.html}". Name a file in a folder that exists.')
    if page.exists() and page.suffix.lower() not in (".html", ".htm") and page.stat().st_size:
        raise InputError(f'The page would replace "{args.html}". Name a file that ends in .html.')


def _beir(args: argparse.Namespace, options: dict[str, Any]) -> evals.Report:
    return evals.evaluate_beir(args.folder, split=args.split, k=_ks(args), out=args.out, **options)


def _corpus(args: argparse.Namespace, options: dict[str, Any]) -> evals.Report:
    if args.questions is None and args.generate is None:
        raise InputError("Give --questions FILE, or --generate N to have a model draft some.")
    corpus = corpus_from(args)
    corpus = without_files(corpus, args.html) if args.html else corpus
    file = args.questions or Path(args.out or ".", "questions.jsonl")
    if args.generate is not None:
        count = evals.generate_questions(
            corpus,
            args.generate,
            file,
            collection=args.collection,
            model=model_from(args),
            seed=args.seed,
            max_tokens=args.max_tokens,
            progress=options["progress"],
        )
        note(f"{file} holds {counted(count, 'model-labelled question')} of {args.generate}")
    return evals.evaluate_corpus(
        corpus,
        file,
        collection=args.collection,
        k=_ks(args),
        exact=args.exact,
        out=args.out,
        **options,
    )


def _chats(args: argparse.Namespace, options: dict[str, Any]) -> evals.Report:
    options |= {"seed": args.seed}
    if args.distractors:
        options["distractors"] = _listed(args.distractors)
    grid = (args.model, args.judge, args.harness, args.delivery, args.preset, args.max_tokens)
    if all(value is None for value in grid) and args.repeats == 1:
        return evals.evaluate_longmemeval(args.file, k=_ks(args), out=args.out, **options)
    if not args.judge:
        raise InputError("An end-to-end run needs a model to grade it. Add --judge SPEC.")
    if args.k:
        raise InputError("--k is for retrieval. End to end, the agent chooses how many results.")
    if not args.out:
        # Paid calls are always kept, in a place that the same command finds again.
        same = (os.path.abspath(args.file), args.judge, args.seed, args.budget, args.embedder)
        digest = hashlib.sha256(ascii((same, args.reranker)).encode()).hexdigest()
        args.out = f"greplore-eval-{digest[:8]}"
    note(f"The run is kept in {args.out}. The same command resumes it.")
    return evals.evaluate_agents(
        args.file,
        judge=args.judge,
        model=_listed(args.model),
        harness=args.harness,
        delivery=_listed(args.delivery),
        preset=args.preset,
        repeats=args.repeats,
        max_tokens=args.max_tokens,
        timeout=args.timeout,
        out=args.out,
        load=lambda spec: model_from(args, spec),
        **options,
    )


def _listed(values: list[str] | None) -> list[str] | None:
    if values is None:
        return None
    return [item.strip() for value in values for item in value.split(",") if item.strip()]


def _ks(args: argparse.Namespace) -> list[int]:
    given = _listed(args.k) or []
    if not all(map(str.isdecimal, given)):
        raise InputError(f'Cannot use --k "{",".join(given)}". Give whole numbers, such as 3,20.')
    return [*DEFAULT_K, *map(int, given)]


def _ids(values: list[str] | None) -> list[str] | None:
    if values is None:
        return None
    texts = (decode(Path(v).read_bytes()) if os.path.isfile(v) else v for v in values)
    return [id for text in texts for id in re.findall(r"""[^\s,\[\]"']+""", text)]


class _Counter:
    def __init__(self) -> None:
        self._logged = self._started = time.monotonic()
        self._width = 0

    def __call__(self, done: int, total: int | None) -> None:
        now = time.monotonic()
        line = f"{done:,}{f' of {total:,}' if total else ''} done in {now - self._started:.0f} s"
        if sys.stderr.isatty():
            print(f"\r{line}\r", end="", file=sys.stderr, flush=True)
            self._width = len(line)
        elif now - self._logged > _LOG_SECONDS:
            self._logged = now
            note(line)

    def erase(self) -> None:
        if self._width:
            print(f"\r{'':<{self._width}}\r", end="", file=sys.stderr, flush=True)
