"""What writing and reading cost with 100 and with 100,000 memories, beside ripgrep."""

import random
import re
import statistics
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.timing import median_ms, print_table, ripgrep, seconds
from greplore import Memory
from greplore.memory import Record, Turn
from greplore.memory.kinds import BUILT_IN, CONVERSATION
from greplore.memory.record import encode, file_name
from greplore.text.decode import decode

SIZES = (100, 100_000)
QUERIES = 7
ADDS = 50
RIPGREP = "ripgrep for the identifier"
NOW = datetime(2026, 1, 1, tzinfo=UTC)


def run(data: Path) -> None:
    notes = _notes(data / "library", max(SIZES))
    columns = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            columns.append(_measure(Memory(scratch), notes[:size]))
    rows = ([name, *(f"{column[name]:,.2f}" for column in columns)] for name in columns[0])
    ratios = [f"{ms / columns[-1][RIPGREP]:.2f}" for ms in columns[-1].values()]
    header = ["milliseconds", *(f"{size:,} memories" for size in SIZES), "ripgreps, at the most"]
    print_table(header, ([*row, ratio] for row, ratio in zip(rows, ratios, strict=True)))


def _notes(library: Path, count: int) -> list[str]:
    """Sentences of English books, each with an identifier of its own."""
    sentences: dict[str, None] = {}
    for file in sorted((library / "books_en").rglob("*.txt")):
        text = " ".join(decode(file.read_bytes()).split())
        sentences |= dict.fromkeys(re.findall(r"(?<=\. )[A-Z][^.]{80,300}\.", text))
        if len(sentences) >= count:
            break
    return [f"Ticket #{n + 1000}: {text}" for n, text in enumerate(sentences)][:count]


def _fill(folder: Path, notes: list[str]) -> None:
    """As `add` writes them, over two years, but without waiting for the disk each time."""
    kinds = [kind for kind in BUILT_IN if kind != CONVERSATION]
    for n, text in enumerate(notes):
        at = NOW - timedelta(days=730 * n / len(notes))
        name = f"{at:%Y%m%d-%H%M%S}-{n:010x}"
        turns, kind = (Turn(None, text, at),), kinds[n % len(kinds)]
        record = Record(id=name, kind=kind, at=at, turns=turns, path=file_name(name))
        (folder / record.path).write_bytes(encode(record))


def _measure(memory: Memory, notes: list[str]) -> dict[str, float]:
    def recall(query: str) -> str:
        return "".join(passage.text for passage in memory.recall(query, now=NOW).passages[:1])

    def add_and_recall(identifier: str) -> None:
        memory.add(f"Reopened {identifier}.")
        recall(identifier)

    def after_forget(record: Record) -> float:
        forgetting.append(1000 * seconds(memory.forget, record.id))
        return 1000 * seconds(recall, questions[0])

    def after_add(number: int) -> float:
        memory.add(f"Reopened ticket {number}.")
        return 1000 * seconds(memory.brief)

    forgetting: list[float] = []
    _fill(memory.folder, notes)
    sample = random.Random(0).sample(notes, QUERIES)
    identifiers = [note.split()[1].rstrip(":") for note in sample]
    questions = [f"What about {' '.join(note.split()[3:11])}?" for note in sample]
    first = 1000 * seconds(recall, "ticket")
    if [recall(identifier) for identifier in identifiers] != sample:
        raise RuntimeError("An identifier did not recall its note.")
    old = memory.list(limit=QUERIES, until=NOW - timedelta(days=365)).memories
    return {
        "first recall, with no cache": first,
        "recall of an identifier": median_ms(recall, identifiers),
        "recall of a question": median_ms(recall, questions),
        RIPGREP: median_ms(lambda t: ripgrep(t, memory.folder), identifiers),
        "add, then recall": median_ms(add_and_recall, identifiers),
        "remember": median_ms(lambda note: memory.remember(f"Now, {note}"), sample),
        "brief, after an add": statistics.median(map(after_add, range(QUERIES))),
        "recall, after a forget": statistics.median(map(after_forget, old)),
        "forget": statistics.median(forgetting),
        "add": median_ms(memory.add, (f"One more note, number {n}." for n in range(ADDS))),
    }
