import json
import random
import re
from collections import Counter

import pytest
from mcp_support import SECRET, follow, ways_out

from greplore import Corpus, Memory, Toolbox

pytestmark = pytest.mark.both

DRAW = random.Random(0)
LOGS = {
    f"logs/{name}.log": "".join(
        f"{DRAW.choice(['Failed', 'Accepted'])} login from 10.0.0.{DRAW.randrange(90) ** 2 // 99}\n"
        for _ in range(lines)
    )
    for name, lines in {"a": 300, "b": 1, "c": 500}.items()
}
FAILED = [
    (path, number, line)
    for path, text in LOGS.items()
    for number, line in enumerate(text.splitlines(), 1)
    if "Failed" in line
]


@pytest.fixture
def toolbox(make_corpus):
    return Toolbox(make_corpus({**LOGS, "notes.md": "One\nFailed\nThree\n"}), max_bytes=1_000)


def rows_of(toolbox, **arguments):
    replies = follow(toolbox, "grep", **arguments)
    return [row for reply in replies for row in re.findall(r"(?m)^(\d+): (.*)$", reply.text)]


def test_the_pages_hold_every_line_once(toolbox):
    assert rows_of(toolbox, pattern="^Fail", path="logs") == [(str(n), t) for _, n, t in FAILED]
    reply = toolbox.call("grep", {"pattern": "Fail", "path": "logs"})
    assert reply.text.startswith(f"{len(FAILED)} matches in") and reply.passages


def test_counts_by_value_and_by_file(toolbox):
    rows = rows_of(toolbox, pattern=r"Failed .* from (\S+)", output="values")
    wanted = Counter(line.split()[-1] for *_, line in FAILED)
    assert [(value, int(count)) for count, value in rows] == wanted.most_common()
    whole = rows_of(toolbox, pattern="failed|accepted", caseSensitive=False, output="values")
    assert {value for _, value in whole} == {"Failed", "Accepted"}
    by_file = Counter(path for path, *_ in FAILED) + Counter(["notes.md"])
    counts = rows_of(toolbox, pattern="Failed", output="counts")
    assert {path: int(count) for count, path in counts} == by_file
    listed = toolbox.call("grep", {"pattern": "Failed", "output": "files"}).text
    assert listed.split("\n")[1:] == list(by_file)


def test_context_in_one_file_and_advice(toolbox):
    def text(**arguments):
        return toolbox.call("grep", arguments).text

    assert "notes.md\n1- One\n2: Failed\n3- Three" in text(
        pattern="F", path="notes.md", contextLines=1
    )
    assert "caseSensitive" in text(pattern="failed")
    assert "lower offset" in text(pattern="Three", offset=1)
    assert text(pattern="(").startswith("Error: Bad regex") and "isRegex" not in text(pattern="(")
    assert 'Did you mean "logs"' in text(pattern="x", path="log")
    assert "another path or glob" in text(pattern="x", glob="*.pdf")


def test_it_reads_nothing_hidden_ignored_or_outside(root):
    paths = {arguments["path"] for _, arguments in ways_out(root) if "path" in arguments}
    (root / "a.soul.md").write_text(SECRET)
    toolbox = Toolbox(Corpus(root))
    for path in (*paths, "a.soul.md"):
        reply = toolbox.call("grep", {"pattern": "sword", "path": path})
        assert reply.is_error and SECRET not in reply.text, path
    for glob in (None, ".env", "**/.*", "ignored.txt"):
        text = toolbox.call("grep", {"pattern": ".+", "glob": glob}).text
        assert SECRET not in text and ".env" not in text


def test_all_the_schemas_fit_in_seven_kilobytes(make_corpus, tmp_path):
    corpus = make_corpus({f"a-long-folder-name-{n}/a.md": "x" for n in range(40)})
    toolbox = Toolbox(corpus, Memory(tmp_path / "memory"))
    for schemas in (toolbox.anthropic_schemas(), toolbox.openai_schemas()):
        assert len(json.dumps(schemas, separators=(",", ":"))) < 7_000
