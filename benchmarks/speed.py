"""Search on the library, beside ripgrep and GNU grep."""

import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from benchmarks.corpora import SEED, phrases, single_words, size_of
from benchmarks.quality import bm25, chunks
from benchmarks.timing import grep, peer, print_table, ripgrep, run_command, seconds, utf8_copy
from greplore import Corpus

HEADER = ["", "greplore", "peer", "ratio"]
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
COMMAND = [Path(sys.executable).with_name("greplore")]


def side_by_side(
    ours: Callable[[str], object],
    theirs: Callable[[str], object],
    terms: Sequence[str],
    their_terms: Sequence[str] | None = None,
) -> tuple[float, float]:
    """Medians in milliseconds. The two take turns, so that any load falls on both."""
    pairs = zip(terms, their_terms or terms, strict=True)
    times = [(seconds(ours, term), seconds(theirs, other)) for term, other in pairs]
    return tuple(1000 * statistics.median(column) for column in zip(*times, strict=True))


def row(what: str, other: str, times: tuple[float, float]) -> list[str]:
    ours, theirs = times
    ratio = f"{theirs / ours:.1f}× as fast" if theirs >= ours else f"{ours / theirs:.2f}× the time"
    return [what, f"{ours:,.1f} ms", f"{other} {theirs:,.1f} ms", ratio]


def size_row(what: str, size: int, text: int) -> list[str]:
    return [what, f"{size / 1e6:,.0f} MB", f"text {text / 1e6:,.0f} MB", f"{size / text:.2f}×"]


def questions(data: Path, count: int) -> list[str]:
    rng, drawn = random.Random(SEED), []
    for language in ("en", "zh"):
        articles = json.loads((data / f"xquad/xquad.{language}.json").read_bytes())["data"]
        asked = [qa["question"] for a in articles for p in a["paragraphs"] for qa in p["qas"]]
        drawn += rng.sample(asked, count // 2)
    return drawn


def watched(*arguments: object) -> tuple[float, int, int]:
    """Run the command: its milliseconds, and its processes' peak resident and private bytes."""
    start, peaks = time.perf_counter(), [0, 0]
    with subprocess.Popen([*COMMAND, *map(str, arguments)], **QUIET) as process:
        while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            now = [_memory(process.pid, field) for field in ("VmHWM", "RssAnon")]
            peaks = list(map(max, peaks, now))
            time.sleep(0.002 if time.perf_counter() - start < 0.5 else 0.05)
    return 1000 * (time.perf_counter() - start), *peaks


def _memory(pid: int, field: str) -> int:
    """Of a process and its children, from Linux's /proc."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
        own = int(status.split(f"{field}:")[1].split()[0]) * 1024
        children = " ".join(
            each.read_text() for each in Path(f"/proc/{pid}/task").glob("*/children")
        )
    except (OSError, IndexError):
        return 0
    return own + sum(_memory(int(child), field) for child in children.split())


def first_search(folder: Path) -> tuple[float, int]:
    """Milliseconds and peak private bytes, with an empty cache."""
    shutil.rmtree(os.environ["GREPLORE_CACHE_DIR"], ignore_errors=True)
    elapsed, _, private = watched("search", "lantern", folder, "--mode", "phrase")
    return elapsed, private


def one_shot(folder: Path, mode: str) -> Callable[[str], object]:
    return lambda term: run_command(*COMMAND, "search", "--mode", mode, "-e", term, folder)


def both_greps(flags: str, terms: Sequence[str], folder: Path) -> tuple[float, float]:
    """`greplore grep` and GNU grep, given the same arguments."""

    def command(*program: object) -> Callable[[str], object]:
        return lambda term: run_command(*program, flags, "-e", term, folder)

    ours, theirs = command(*COMMAND, "grep"), command(peer("grep"))
    ours(terms[0])  # fills the cache
    return side_by_side(ours, theirs, terms)


def run(data: Path) -> None:
    library = data / "library"
    with tempfile.TemporaryDirectory() as scratch:
        copy = utf8_copy(library, Path(scratch))
        terms, words, asked = phrases(copy, 100), single_words(copy, 100), questions(data, 100)
        first, first_mixed = (
            statistics.median(first_search(folder)[0] for _ in range(3))
            for folder in (copy, library)
        )
        corpus = Corpus(library)
        corpus.search("to warm up 预热")

        def phrase(term: str) -> object:
            return corpus.search(term, mode="phrase")

        def rg(term: str) -> object:
            return ripgrep(term, copy)

        def gnu(term: str) -> object:
            return grep(term, copy)

        shot = side_by_side(one_shot(library, "phrase"), gnu, terms[::3] + words[::3])
        shot_asking = side_by_side(one_shot(library, "auto"), gnu, asked[::3], words[::3])
        peak = max(watched("search", question, library)[1] for question in asked[::10])
        size = size_of(copy)
        tantivy = bm25(chunks(corpus), 10)
        rows = [
            row("A phrase", "ripgrep", side_by_side(phrase, rg, terms)),
            row("One word", "ripgrep", side_by_side(phrase, rg, words)),
            row("A question", "ripgrep", side_by_side(corpus.search, rg, asked, words)),
            row("A question", "Tantivy", side_by_side(corpus.search, tantivy, asked)),
            row("The command, a phrase or word", "GNU grep", shot),
            row("The command, a question", "GNU grep", shot_asking),
            row("The first search, in UTF-8", "GNU grep", (first, shot[1])),
            row("The first search, in mixed encodings", "GNU grep", (first_mixed, shot[1])),
            size_row("Peak memory of the command", peak, size),
            size_row("Cache on disk", size_of(Path(os.environ["GREPLORE_CACHE_DIR"])), size),
            # These come last, since they add the copy to the cache.
            row("`grep -rnF`, a word", "GNU grep", both_greps("-rnF", words[::3], copy)),
            row("`grep -rn quincunx`", "GNU grep", both_greps("-rn", ["quincunx"] * 15, copy)),
            row("`grep -rc the`", "GNU grep", both_greps("-rc", ["the"] * 5, copy)),
        ]
        print_table(HEADER, rows)
