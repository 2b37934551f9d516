"""How often search answers questions on real checkouts of code and docs, beside Tantivy's BM25.

DATA/folders holds the questions, and DATA/snapshots a git directory `owner+name/repo` for each
repository that they name. A first search of each checkout is also timed beside one of as much
prose from DATA/library. See docs/benchmarks.md.
"""

import json
import math
import os
import resource
import shutil
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, groupby
from pathlib import Path
from statistics import fmean, median
from typing import Any, NamedTuple

from benchmarks.corpora import files_of
from benchmarks.quality import bm25, chunks
from benchmarks.speed import COMMAND
from benchmarks.timing import print_table, run_command
from greplore import Corpus
from greplore.evals import Hit
from greplore.text.edges import size_of

BUDGET = 4_000
_FIRST_SEARCHES = 3
# The rules' weights were chosen on these. The other half only checks them.
TUNED_ON = {
    *("expressjs/expressjs.com", "python/devguide", "encode/httpx"),
    *("Alamofire/Alamofire", "DapperLib/Dapper", "fmtlib/fmt", "gin-gonic/gin"),
    *("google/gson", "pallets/flask", "rack/rack", "serde-rs/serde"),
}

Row = dict[str, Any]


class Shown(NamedTuple):
    """A passage or a chunk, as the measures need it."""

    path: str
    text: str
    start_line: int
    end_line: int


# Takes a question and a budget in bytes.
Retriever = Callable[[str, int], list[Shown]]


def check_out(snapshots: Path, repo: str, commit: str, folder: Path) -> None:
    """Write a commit's regular files. A snapshot may list its largest files and not hold them."""
    names = {each.name.lower(): each for each in snapshots.iterdir()}
    if not (source := names.get(repo.replace("/", "+").lower())):
        raise SystemExit(f"{snapshots} has no {repo.replace('/', '+')}/repo. Clone {repo} there.")
    git = ["git", "-C", str(source / "repo")]
    listed = subprocess.check_output([*git, "ls-tree", "-r", "-z", commit]).decode().split("\0")
    files = [line.split("\t", 1) for line in listed if line.startswith("100")]
    wanted = "".join(f"{about.split()[2]}\n" for about, _ in files).encode()
    blobs = subprocess.run([*git, "cat-file", "--batch"], input=wanted, capture_output=True).stdout
    at = 0
    for _, path in files:
        header, at = blobs[at : (end := blobs.index(b"\n", at))], end + 1
        if (size := header.split()[-1]).isdigit():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(blobs[at : at + int(size)])
            at += int(size) + 1


def retrievers(folder: Path) -> dict[str, Retriever]:
    corpus = Corpus(folder)
    hits, lines = list(chunks(corpus)), {}
    for _, of_file in groupby(hits, lambda hit: hit.source):
        line = 1
        for hit in of_file:
            lines[id(hit)] = line, line + hit.text.rstrip("\n").count("\n")
            line += hit.text.count("\n")
    peer = bm25(hits, depth=10)

    def greplore(question: str, budget: int) -> list[Shown]:
        passages = corpus.search(question, budget=budget).passages
        return [Shown(p.path, p.text, p.start_line, p.end_line) for p in passages]

    def tantivy(question: str, budget: int) -> list[Shown]:
        return [Shown(*hit, *lines[id(hit)]) for hit in _within(peer(question), budget)]

    return {"greplore": greplore, "BM25 on chunks": tantivy}


def _within(hits: Sequence[Hit], budget: int) -> Iterator[Hit]:
    for hit in hits:
        budget -= size_of(hit.text)
        if budget >= 0:
            yield hit


def answer_shown(retrieve: Retriever, row: Row, prefix: str) -> float:
    """Whether an answer is shown, from the right file, within the budget."""
    return any(
        prefix + shown.path == answer["path"]
        and "".join(answer["text"].split()) in "".join(shown.text.split())
        for shown in retrieve(row["question"], BUDGET)
        for answer in row["answers"]
    )


def ndcg(retrieve: Retriever, row: Row, prefix: str) -> float:
    """nDCG@10, with each gold file counted once, at its first passage."""
    found = retrieve(row["question"], 2 * BUDGET)

    def rank(path: str, lines: Sequence[float] = (1, math.inf)) -> int | None:
        for number, shown in enumerate(found, 1):
            overlaps = shown.end_line >= lines[0] and shown.start_line <= lines[1]
            if prefix + shown.path == path and overlaps:
                return number
        return None

    ranks = {number for gold in row["gold"] if (number := rank(**gold))}
    ideal = sum(1 / math.log2(number + 2) for number in range(len(row["gold"])))
    return sum(1 / math.log2(number + 1) for number in ranks) / ideal


def write_prose_like(checkout: Path, books: Path, target: Path) -> bytes:
    """A text file for each file that is searched, of the same size. Gives all their text."""
    sizes = [(checkout / path).stat().st_size for path in Corpus(checkout)._view().paths]
    text, start = b"", 0
    for book in cycle(files_of(books)):
        if len(text) >= sum(sizes):
            break
        text += book.read_bytes().decode("ascii", "ignore").encode()
    for number, size in enumerate(sizes):
        file = target / f"{number // 10:04}" / f"{number:05}.txt"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text[start : start + size])
        start += size
    return text[:start]


def first_search_ms(question: str, folder: Path) -> float:
    """The processor time of the whole command, with an empty cache."""
    shutil.rmtree(os.environ["GREPLORE_CACHE_DIR"], ignore_errors=True)
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    run_command(*COMMAND, "search", "-e", question, folder)
    return 1000 * (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)


def first_searches(checkout: Path, questions: Sequence[str], books: Path) -> tuple[float, float]:
    """Median milliseconds for a checkout, and for as much prose with as many of its own words."""
    with tempfile.TemporaryDirectory() as prose:
        text = write_prose_like(checkout, books, Path(prose))
        words = [word.decode() for word in text[len(text) // 2 :].split() if word.isalpha()]
        code, plain = [], []
        for number, question in enumerate(questions):
            code.append(first_search_ms(question, checkout))
            drawn = words[100 * number :][: len(question.split())]
            plain.append(first_search_ms(" ".join(drawn), Path(prose)))
    return median(code), median(plain)


def run(data: Path) -> None:
    if not (data / "folders").is_dir() or not (data / "snapshots").is_dir():
        print("Skipped: DATA has no folders/ and snapshots/. See docs/benchmarks.md.")
        return
    scores: dict[tuple[str, str], list[tuple[bool, float]]] = defaultdict(list)
    books, times = data / "library" / "books_en", []
    for file in ("questions.jsonl", "code_queries.jsonl"):
        rows = map(json.loads, (data / "folders" / file).read_bytes().splitlines())
        for (repo, commit), group in groupby(rows, lambda row: (row["repo"], row["commit"])):
            asked = list(group)
            runs = [("Answer shown within 4,000 bytes", answer_shown, ".")]
            if "gold" in asked[0]:
                runs = [("Code, whole checkout: nDCG@10", ndcg, ".")]
                runs.append(("Code, source folder: nDCG@10", ndcg, asked[0]["root"]))
            with tempfile.TemporaryDirectory() as scratch:
                check_out(data / "snapshots", repo, commit, Path(scratch))
                if "answers" in asked[0] and books.is_dir():
                    questions = [row["question"] for row in asked[:_FIRST_SEARCHES]]
                    code, prose = first_searches(Path(scratch), questions, books)
                    times.append([repo, f"{code:.0f}", f"{prose:.0f}", f"{code / prose:.2f}"])
                for title, measure, root in runs:
                    prefix = "" if root == "." else f"{root}/"
                    for name, retrieve in retrievers(Path(scratch, root)).items():
                        values = (measure(retrieve, row, prefix) for row in asked)
                        scores[title, name] += [(repo in TUNED_ON, value) for value in values]
    halves = (True, False), (True,), (False,)
    table = [
        [*key, *(f"{fmean(v for tuned, v in values if tuned in half):.3f}" for half in halves)]
        for key, values in scores.items()
    ]
    print_table(["measure", "retriever", "all", "tuned half", "other half"], table)
    if times:
        print_table(["first search", "checkout, ms of CPU", "as much prose", "ratio"], times)
