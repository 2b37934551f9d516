"""Seeded fuzzing of the fold, the indexer and the segment reader.

The tests run a few rounds. For a long run on a checked build: `make fuzz SECONDS=3600`.
"""

import faulthandler
import itertools
import json
import os
import random
import re
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from greplore import Corpus
from greplore.index.checksums import PAGE_SIZE, page_checksums
from greplore.text.fold import fold
from greplore.text.phrase import Phrase

PIECES = [
    *"aabbAB19 ,.-*_`>'\"\n\r\t&#;[]()\x1b\x00",
    *"éÉßﬁйΣ汤湯桂枝，。𠀀—…\u00ad\u200d\u0301\u0308\u3099かｶﾞ각\u1100\u1161\u11a8㍿ﷺİ",
    *["lamp", "Lamp", "the ", "-\n", "\r\n", "\n> ", "\x1b[31m", "&amp;", "x" * 140, "\n# "],
]
QUERIES = ["lamp", "the lamp", "桂枝汤", "汤", "well-known", "lamb", "bilge pump before"]
# The sections that steer the reader are small, and would seldom be hit by chance.
EDGE_VALUES = [0, 1, -1, 0xFFFF, 0x10000, 0x7FFFFFFF, -0x80000000, 4096]


def odd_text(rng, most=200):
    def piece():
        if rng.random() < 0.9:
            return rng.choice(PIECES)
        return chr(rng.choice([rng.randrange(0xD800), rng.randrange(0xE000, 0x110000)]))

    return "".join(piece() for _ in range(rng.randrange(most)))


def fuzz_fold(seed):
    rng = random.Random(seed)
    text = odd_text(rng)
    for strength, keep_case in itertools.product(("search", "verify"), (False, True)):
        folded = fold(text, strength, keep_case=keep_case)
        origins = list(folded.origins)
        assert len(origins) == len(folded.text), seed
        assert origins == sorted(origins), seed
        assert all(0 <= origin < len(text) for origin in origins), seed
        assert all(0 < join < len(origins) for join in folded.joins), seed
        assert "  " not in folded.text and "\0" not in folded.text, seed


def fuzz_indexer(seed):
    """What the index counts of a phrase is what a plain pass over the text counts."""
    rng = random.Random(seed)
    text = "lamp " + odd_text(rng, 1500).replace("\0", "").replace("\x1b", "")
    corpus = Corpus.from_documents({"a.txt": text})
    for _ in range(4):
        start = rng.randrange(len(text))
        phrase = Phrase(text[start : start + rng.choice([1, 2, 3, 5, 9, 30])])
        if phrase.needle:
            found = corpus.search(phrase.text, mode="phrase", limit=2).total_matches
            assert found == len(phrase.find(text)), (seed, phrase.text)
        if phrase.text.strip():
            corpus.search(phrase.text, limit=2)


class SegmentFuzzer:
    """Damages the one segment of a small corpus. GREPLORE_CACHE_DIR must be its own."""

    def __init__(self, folder, words=1500):
        rng = random.Random(0)
        english = ["lamp", "the", "well-\nknown", "keeper", "validateToken", "\n\n# Part\n\n"]
        files = {
            "a.txt": " ".join(rng.choices(english, k=words)) + " " + "x" * 300,
            "b.txt": "".join(rng.choices(["桂枝汤", "主之", "。", "\n", "lamp"], k=words)),
            "c.md": "---\ntags: [boat]\n---\n# Boat\nCheck the [bilge pump](a.md) before.\n",
            "e.md": "the l&#97;mp, the <b>lamp</b>, the [lamp](b) and the {#x} lamp &amp",
            "d.html": "<h1>Lamp</h1><p>The lamp is lit.</p>",
        }
        for name, text in files.items():
            (folder / name).write_text(text, "utf-8")
        self._folder = folder
        self._expected = self._results()
        [self._segment] = Path(os.environ["GREPLORE_CACHE_DIR"]).rglob("*.segment")
        self._sound = self._segment.read_bytes()

    def damage(self, seed):
        """Damage is noticed, and changes no result."""
        self._write(self._mutated(seed))
        assert self._results() == self._expected, seed

    def forge(self, seed):
        """Damage under right checksums may give any result or error, but no crash and no hang."""
        self._search_forged(self._mutated(seed))

    def blank(self, section, keep=0, byte=0):
        """The same, with one byte for a whole section but its first few."""
        data = bytearray(self._sound)
        start, end = json.loads(re.search(rb'"%s": (\[\d+, \d+\])' % section.encode(), data)[1])
        data[start + keep : end] = bytes([byte]) * (end - start - keep)
        self._search_forged(data)

    def _search_forged(self, data):
        size = len(data) // (PAGE_SIZE + 4) * PAGE_SIZE
        data[size:] = page_checksums(memoryview(data[:size]).cast("i")).tobytes()
        self._write(data)
        for search in self._searches():
            with suppress(Exception):
                search()

    def _searches(self):
        corpus = Corpus(self._folder)
        for query, mode in itertools.product(QUERIES, ("auto", "phrase")):
            yield lambda query=query, mode=mode: corpus.search(query, mode=mode, limit=2)
        yield lambda: corpus.search("lamb", mode="fuzzy", limit=2)
        yield lambda: corpus.search("pump.*fore", mode="regex", where="tags=boat", since="2000")
        yield lambda: corpus.verify('"The lamp is lit" and "the lamp keeper of nothing"')

    def _results(self):
        return [search() for search in self._searches()]

    def _mutated(self, seed):
        rng, data = random.Random(seed), bytearray(self._sound)
        for _ in range(rng.choice([1, 1, 2, 8, 40])):
            at = rng.randrange(rng.choice([1500, len(data) - 4]))
            if rng.random() < 0.5:
                data[at] ^= 1 << rng.randrange(8)
            else:
                at -= at % 4
                data[at : at + 4] = rng.choice(EDGE_VALUES).to_bytes(4, sys.byteorder, signed=True)
        return data

    def _write(self, data):
        for segment in self._segment.parent.glob("*.segment"):
            segment.unlink()
        self._segment.write_bytes(data)


def main(seconds, first_seed=0):
    faulthandler.enable()
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryDirectory() as folder:
        os.environ["GREPLORE_CACHE_DIR"] = cache
        segments = SegmentFuzzer(Path(folder))
        end, seed, failures = time.monotonic() + seconds, first_seed, 0
        while time.monotonic() < end:
            faulthandler.dump_traceback_later(300, exit=True)
            steps = [(fuzz_fold, 20 * seed + n) for n in range(20)]
            steps += [(fuzz_indexer, seed), (segments.forge, seed)]
            for step, its_seed in steps + [(segments.damage, seed)] * (seed % 4 == 0):
                try:
                    step(its_seed)
                except Exception as error:
                    failures += 1
                    print(f"{step.__name__}({its_seed}): {error!r}"[:300], flush=True)
            seed += 1
            if seed % 1000 == 0:
                print(f"{seed} rounds, {time.process_time():.0f} s of CPU", flush=True)
        print(
            f"{seed - first_seed} rounds, {failures} failures, {time.process_time():.0f} s of CPU"
        )
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
