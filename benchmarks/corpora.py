"""Corpora and queries made from the library, the same in every run."""

import random
import re
import string
from pathlib import Path

SEED = 0


def files_of(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in files_of(folder))


def add_copy(library: Path, target: Path, number: int) -> None:
    """Copy 0 is the UTF-8 library. In the others the paragraphs are shuffled, and a third are
    enciphered: no block repeats, and the vocabulary grows, while real words grow commoner.
    """
    rng = random.Random(number)
    letters, tails = string.ascii_lowercase.encode(), bytes(range(0x80, 0xC0))
    cipher = bytes.maketrans(
        letters + tails, bytes(rng.sample(letters, 26) + rng.sample(tails, 64))
    )
    for file in files_of(library):
        data = file.read_bytes()
        if number:
            paragraphs = data.replace(b"\r\n", b"\n").split(b"\n\n")
            rng.shuffle(paragraphs)
            paragraphs[::3] = [each.translate(cipher) for each in paragraphs[::3]]
            data = b"\n\n".join(paragraphs).decode(errors="ignore").encode()
        copy = target / f"copy{number:02}" / file.relative_to(library)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(data)


def add_near_copy(library: Path, target: Path, number: int) -> None:
    """The library with each file's first lines left out, as versions of a manual would differ."""
    for file in files_of(library):
        copy = target / f"copy{number:02}" / file.relative_to(library)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(file.read_bytes().split(b"\n", 3 * number)[-1])


def write_table(library: Path, file: Path, size: int) -> None:
    """A CSV file whose rows each have a new id, a date, an amount and some words."""
    rng = random.Random(SEED)
    words = files_of(library / "books_en")[0].read_text("utf-8").replace(",", "").split()
    notes = [" ".join(words[at : at + 8]) for at in range(0, len(words) - 8, 8)]
    with file.open("wb") as table:
        first = 0
        while table.tell() < size - 2_000_000:
            rows = (
                f"{n},2026-{n % 12 + 1:02}-{n % 28 + 1:02},{rng.random() * 1000:.2f},{note}\n"
                for n, note in enumerate(rng.choices(notes, k=10_000), first)
            )
            table.write("".join(rows).encode())
            first += 10_000


def cut_into_files(library: Path, target: Path, count: int) -> None:
    """About equal files, cut at line ends, a hundred to a folder."""
    data = b"".join(file.read_bytes() for file in files_of(library))
    start = 0
    for number in range(count):
        end = data.find(b"\n", len(data) * (number + 1) // count) + 1 or len(data)
        file = target / f"{number // 100:04}" / f"{number:06}.txt"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data[start:end])
        start = end


def draw(library: Path, english: str, chinese: str, count: int) -> list[str]:
    """Different texts, half in each language: the first match after a random place in a file."""
    rng = random.Random(f"{SEED}{english}")
    shelves = [(files_of(library / "books_en"), english), (files_of(library / "tcm_zh"), chinese)]
    found: dict[str, None] = {}
    while len(found) < count:
        files, pattern = shelves[len(found) % 2]
        file = rng.choice(files)
        with file.open("rb") as stream:
            stream.seek(rng.randrange(file.stat().st_size))
            if match := re.search(pattern, stream.read(2000).decode(errors="ignore")[:-40]):
                found[match[0]] = None
    return list(found)


def phrases(library: Path, count: int) -> list[str]:
    """Two or three English words, or three to five Chinese characters."""
    words = r"(?<= )[A-Za-z]{2,}(?: [A-Za-z]{2,}){%d}\b"
    short = draw(library, words % 1, "[一-鿿]{3}", count // 2)
    return short + draw(library, words % 2, "[一-鿿]{4,5}", count // 2)


def single_words(library: Path, count: int) -> list[str]:
    """A word of three letters or more, or two Chinese characters, as often as the text has it."""
    return draw(library, r"(?<= )[a-z]{3,}\b", "[一-鿿]{2}", count)
