"""Four processes search one folder, through one cache, while it changes and they are killed."""

import json
import random
import re
import subprocess
import sys

from support import write_files

SEARCHER = """
import json, sys
from greplore import Corpus
corpus = Corpus(sys.argv[1])
for line in sys.stdin:
    query, mode = json.loads(line)
    result = corpus.search(query, mode=mode, limit=50, budget=99_000)
    print(json.dumps(result.to_dict()), flush=True)
"""


class Searcher:
    def __init__(self, root):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        self.process = subprocess.Popen([sys.executable, "-c", SEARCHER, root], **pipes)

    def ask(self, query, mode):
        self.process.stdin.write(json.dumps([query, mode]) + "\n")

    def answer(self):
        return json.loads(self.process.stdout.readline())

    def kill(self):
        self.process.kill()
        self.process.communicate()


def version(number):
    return "".join(f"lamp v{number}x line {line}\n" for line in range(1, 400))


def test_no_query_returns_false_text_or_misses_a_finished_write(root):
    rng = random.Random(0)
    write_files(root, {f"still/{n}.txt": "quiet" for n in range(220)})
    searchers = [Searcher(root) for _ in range(4)]
    held = {}

    def change(number):
        name, other = (f"{n}.txt" for n in rng.sample(range(6), 2))
        (root / name).write_bytes(version(number).encode())
        held.setdefault(name, set()).add(number)
        action = rng.choice(["keep", "rename", "truncate", "delete"])
        if action == "rename":
            held.setdefault(other, set()).add(number)
            (root / name).replace(root / other)
        elif action == "truncate":
            with open(root / name, "r+b") as file:
                file.truncate(rng.randrange(5000))
        elif action == "delete":
            (root / name).unlink()

    try:
        for step in range(40):
            (root / "witness.txt").write_text(f"witness w{step}x")
            for searcher in searchers:
                searcher.ask(f"w{step}x", "phrase")
                searcher.ask("lamp", rng.choice(["auto", "phrase", "regex", "fuzzy"]))
            for number in range(step * 30, step * 30 + 30):
                change(number)
            if step % 8 == 3:
                searchers.pop(rng.randrange(4)).kill()
            for searcher in searchers:
                assert [p["path"] for p in searcher.answer()["passages"]] == ["witness.txt"]
                for passage in searcher.answer()["passages"]:
                    cited = held[passage["path"]]
                    [number, *_] = [*map(int, re.findall(r"v(\d+)x", passage["text"])), min(cited)]
                    assert number in cited
                    lines = version(number).split("\n")[passage["start_line"] - 1 :]
                    assert "x" not in passage["text"] or "\n".join(lines).startswith(
                        passage["text"]
                    )
            searchers += [Searcher(root) for _ in range(4 - len(searchers))]
    finally:
        for searcher in searchers:
            searcher.kill()
