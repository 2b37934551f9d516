"""Search at ten times the library, at 100,000 files and in one huge file, beside ripgrep and ugrep.

$GREPLORE_BENCH_COPIES sets the size in libraries, and $GREPLORE_BENCH_PARTS chooses among
copies, shuffled, files and table.
"""

import os
import re
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks import corpora
from benchmarks.speed import HEADER, first_search, one_shot, questions, row, side_by_side, size_row
from benchmarks.timing import PEER_FLAGS, peer, print_table, ripgrep, run_command, utf8_copy
from greplore import Corpus

TERMS = 20


class Trial:
    def __init__(self, data: Path, library: Path, folder: Path) -> None:
        self.folder = folder
        self.library = library
        self.phrases = corpora.phrases(library, TERMS)
        self.words = corpora.single_words(library, TERMS)
        self.questions = questions(data, TERMS)
        self.corpus = Corpus(folder)
        for _ in range(2):  # change events are listened for from the second query on
            self.corpus.search("to warm up 预热")
        # Each starts with its own files in memory, as far as they fit.
        self.rg("to warm up")
        _read_through(Path(os.environ["GREPLORE_CACHE_DIR"]))

    def rg(self, term: str) -> object:
        return ripgrep(term, self.folder)

    def phrase(self, terms: list[str] | None = None) -> tuple[float, float]:
        return side_by_side(self._searcher("phrase"), self.rg, terms or self.phrases)

    def question(self) -> tuple[float, float]:
        return side_by_side(self.corpus.search, self.rg, self.questions, self.words)

    def regex(self) -> tuple[float, float]:
        """A phrase's end, made a class: `old lan\\w+`, or 桂枝汤 and any character."""
        patterns = [
            re.sub("[a-z]{1,2}$", r"\\w+", p) if p.isascii() else f"{p}." for p in self.phrases
        ]
        return side_by_side(
            self._searcher("regex"), lambda p: ripgrep(p, self.folder, fixed=False), patterns[::2]
        )

    def fuzzy(self) -> tuple[float, float]:
        words = corpora.draw(self.library, r"(?<= )[a-z]{7,}\b", ".", TERMS // 2)[::2]
        typos = [word[:3] + word[4:] for word in words]

        def ugrep(term: str) -> object:
            return run_command(
                peer("ugrep"), "-r", "-Z", *PEER_FLAGS, "-F", "-e", term, self.folder
            )

        return side_by_side(self._searcher("fuzzy"), ugrep, typos)

    def after_a_change(self) -> tuple[float, float]:
        files, turn = corpora.files_of(self.folder), count()

        def change_and_search(term: str) -> object:
            with files[next(turn) * 7919 % len(files)].open("ab") as file:
                file.write(b"\nA new line.\n")
            return self.corpus.search(term, mode="phrase")

        return side_by_side(change_and_search, self.rg, self.phrases[:10])

    def _searcher(self, mode: str):
        return lambda term: self.corpus.search(term, mode=mode)


def _read_through(folder: Path) -> None:
    for path in corpora.files_of(folder):
        with path.open("rb", buffering=0) as file:
            while file.read(1 << 20):
                pass


def run(data: Path) -> None:
    copies = int(os.environ.get("GREPLORE_BENCH_COPIES", "10"))
    parts = {
        "copies": partial(_many_bytes, corpora.add_near_copy, "Near copies", copies),
        "shuffled": partial(_many_bytes, corpora.add_copy, "Shuffled copies", copies),
        "files": _many_files,
        "table": _one_table,
    }
    with tempfile.TemporaryDirectory() as scratch:
        library = utf8_copy(data / "library", Path(scratch, "library"))
        for name in os.environ.get("GREPLORE_BENCH_PARTS", " ".join(parts)).split():
            parts[name](data, library, Path(scratch, name))
            shutil.rmtree(Path(scratch, name))


def _first_search_rows(folder: Path) -> list[list[str]]:
    first, private = first_search(folder)
    size, cached = map(corpora.size_of, (folder, Path(os.environ["GREPLORE_CACHE_DIR"])))
    return [
        ["The first search", f"{first / 1000:,.1f} s, in {private / 1e6:,.0f} MB", "", ""],
        size_row("Cache on disk", cached, size),
    ]


def _many_bytes(
    add_copy: Callable[[Path, Path, int], None],
    title: str,
    copies: int,
    data: Path,
    library: Path,
    folder: Path,
) -> None:
    for number in range(copies):
        add_copy(library, folder, number)
    first = _first_search_rows(folder)
    trial = Trial(data, library, folder)
    shot = side_by_side(one_shot(folder, "phrase"), trial.rg, trial.phrases[::4])
    rows = [
        row("One word", "ripgrep", trial.phrase(trial.words)),
        row("A phrase", "ripgrep", trial.phrase()),
        row("A question", "ripgrep", trial.question()),
        row("A regex with a literal", "ripgrep", trial.regex()),
        row("A fuzzy word", "ugrep -Z", trial.fuzzy()),
        row("The command, a phrase", "ripgrep", shot),
        row("The query after a change", "ripgrep", trial.after_a_change()),
    ]
    print_table([f"{title}, {corpora.size_of(folder) / 1e9:.1f} GB", *HEADER[1:]], rows + first)


def _many_files(data: Path, library: Path, folder: Path) -> None:
    corpora.cut_into_files(library, folder, 100_000)
    first = _first_search_rows(folder)
    trial = Trial(data, library, folder)
    shot = side_by_side(one_shot(folder, "phrase"), trial.rg, trial.words[::3])
    rows = [
        row("One word", "ripgrep", trial.phrase(trial.words)),
        row("A question", "ripgrep", trial.question()),
        row("The command, a word", "ripgrep", shot),
        row("The query after a change", "ripgrep", trial.after_a_change()),
    ]
    print_table(["100,000 files", *HEADER[1:]], rows + first)


def _one_table(data: Path, library: Path, folder: Path) -> None:
    folder.mkdir()
    corpora.write_table(library, folder / "table.csv", 1 << 30)
    first = _first_search_rows(folder)
    trial = Trial(data, library, folder)
    del trial.phrases[6:]
    rows = [row("The query after a line is added", "ripgrep", trial.after_a_change())]
    print_table(["One CSV file of 1 GiB", *HEADER[1:]], rows + first)
