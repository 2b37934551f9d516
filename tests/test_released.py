"""The two promises to users, and what a plain search may load."""

import subprocess
import sys

from support import PROJECT, lacking, write_files


def test_what_was_released_still_works():
    check = PROJECT.parent / "shared/released/check"
    if not check.exists():
        lacking("the record of released versions is not beside the project")
    done = subprocess.run([sys.executable, check], capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stdout.strip()) == (0, "0 broken"), done.stderr


def test_search_verify_and_recall_need_no_numpy(root, tmp_path):
    script = """
import sys
from greplore import Corpus, Memory
corpus, memory = Corpus(sys.argv[1]), Memory(sys.argv[2])
for mode in ("auto", "phrase", "regex", "fuzzy"):
    assert corpus.search("lamp", mode=mode).passages
assert corpus.search("lantren").expansions
assert [q.status for q in corpus.verify('"The lamp is lit" "The lamp is wet"').quotes] == [
    "exact", "near"
]
memory.add("The lamp needs oil.")
assert memory.recall("lamp").passages
assert "numpy" not in sys.modules
"""
    write_files(root, {"a.txt": "The lamp is lit.", "b.txt": "a lantern"})
    done = subprocess.run([sys.executable, "-c", script, root, tmp_path / "m"], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
