"""The README and the manual, followed as written. Other tests run the examples of some pages."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from glob import glob
from importlib import import_module

import pytest
from scripted import ScriptedServer, call
from support import PROJECT, blocks, lacking, write_files

PAGES = [*sorted(PROJECT.glob("*.md")), *sorted(PROJECT.glob("docs/*.md"))]
BOOKS = {
    "tcm/diet.md": "# Diet\n\nGinger warms the stomach. 生姜温胃。\n",
    "john_of_the_cross/night.txt": "Of the dark night of the soul.\n",
    "melville/whale.txt": "Ahab would hunt the whale that took his leg.\n",
    "keeper/log.md": "The lamp must be trimmed at dawn. 破碎有什么用？\n",
    "thomas/thomas.soul.md": "You are Thomas.\n",
    "thomas/book.txt": "Silence heals the heart.\n",
    "sun/sun.soul.md": "You are Sun.\n",
    "sun/sun_simiao/book.txt": "Food heals the body.\n",
}
CHAT = {
    "question_id": "q",
    "question_type": "single-session-user",
    "question": "What is my parrot called?",
    "question_date": "2023/06/30 (Fri) 10:00",
    "answer": "Rex",
    "answer_session_ids": ["a"],
    "haystack_session_ids": ["a"],
    "haystack_dates": ["2023/05/01 (Mon) 09:00"],
    "haystack_sessions": [[{"role": "user", "content": "My parrot is Rex.", "has_answer": True}]],
}
# What the manual's examples take for granted.
FILES = {
    **{f"{top}/{name}": text for top in ("books", "knowledge") for name, text in BOOKS.items()},
    "answer.md": 'It says "Ginger warms the stomach".\n',
    "app.log": "The connection was refused.\n",
    "docs/guide.md": "# Install\n\n## Linux\n\nAll encodings are detected. Try --dry-run first.\n",
    "src/sessions.py": "class Session:\n    def send(self):\n        'Check the bearer token.'\n",
    "notes/car.md": "Vehicle upkeep is dull.\n",
    "questions.csv": "question,file\nWhat is dull?,car.md\n",
    "scifact/corpus.jsonl": '{"_id": "d", "text": "Ginger is warm."}\n',
    "scifact/queries.jsonl": '{"_id": "q", "text": "ginger"}\n',
    "scifact/qrels/test.tsv": "q\td\t1\n",
    "longmemeval_s.json": json.dumps([CHAT]),
}
# These need a bucket, a port or a program of the reader's own. Their flags are still checked.
NOT_RUN = r"s3://|^mcp |my-agent"


def model(heard):
    """Writes companions, passes any answer as a judge, and as an agent searches and gives up."""
    if "knowledge_search" in heard.tools and heard.messages[-1].role != "tool":
        return call("knowledge_search", query="zeppelin")
    if heard.tools:
        return "[not found]"
    for text in BOOKS.values():
        if (line := text.splitlines()[-1]) in heard.text:
            entry = f'It is so.\n> "{line}"\n'
            return (
                f"## Thesis\n{entry}## Concepts\n### One\n{entry}## FAQ\n### Q1: Why?\nA: {entry}"
            )
    return "yes"


@pytest.fixture
def desktop(tmp_path, monkeypatch):
    """The reader's home and current folder, with a model on loopback."""
    write_files(tmp_path, FILES)
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("GREPLORE_MODEL", "ollama:scripted")
    monkeypatch.setenv("GREPLORE_EMBEDDER", "ollama:scripted")
    with ScriptedServer(model):
        yield tmp_path


def commands(page):
    """Each greplore command of a page's shell blocks: what is piped into it, and its arguments."""
    text = "".join(blocks(page, "sh|console")).replace("\\\n", " ")
    for piped, line in re.findall(r"(?m)^(?:\$ |(.*) \| |\w+=.*\) )?greplore (.*)", text):
        yield shlex.split(piped), shlex.split(line, comments=True)


def test_the_first_screen_of_the_readme_does_what_it_says(desktop):
    if not shutil.which("bash"):
        lacking("install bash")
    _, *lines = blocks("README.md", "sh")[0].splitlines()  # test_install.py runs the first
    function = f'greplore() {{ {shlex.quote(sys.executable)} -m greplore "$@"; }}'
    search, verify, install = (
        subprocess.run(
            ["bash", "-c", f"{function}; {line}"], cwd=PROJECT, capture_output=True, text=True
        )
        for line in lines
    )
    assert (search.returncode, verify.returncode, install.returncode) == (0, 1, 0)
    assert search.stdout.startswith("[greplore/mcp/guard.py:")
    assert verify.stdout == blocks("README.md", "text")[0]
    server = json.loads((desktop / ".claude.json").read_bytes())["mcpServers"]["greplore"]
    assert server["args"][-2:] == ["mcp", os.path.abspath(PROJECT / "src")]
    assert " hook " in (desktop / ".claude/settings.json").read_text("utf-8")


def test_the_readmes_python_example_runs(monkeypatch, capsys):
    monkeypatch.chdir(PROJECT)
    exec(blocks("README.md", "python")[0], {})
    printed = capsys.readouterr().out
    assert re.match(r"\[\w+\.md:\d+", printed)
    assert "\nexact cache.md " in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_has_the_flags_that_are_shown(page, cli_in_process, monkeypatch):
    for _, arguments in commands(page):
        if arguments[0] not in ("grep", "--version"):
            monkeypatch.setattr(import_module(f"greplore.cli.{arguments[0]}"), "run", lambda _: 0)
            done = cli_in_process(*arguments)
            assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "name",
    "agent clients companions eval grep models ranking search semantic structure verify".split(),  # noqa: SIM905
)
def test_the_commands_of_a_page_succeed(name, desktop, cli, cli_in_process):
    listed = list(commands(f"docs/{name}.md"))
    assert listed
    for piped, arguments in listed:
        if re.search(NOT_RUN, " ".join(arguments)):
            continue
        arguments = [each for word in arguments for each in glob(word) or [word]]
        if piped or arguments[:2] == ["ask", "knowledge"]:
            stdin = FILES.get(piped[-1], piped[-1]) if piped else "What heals?"
            done = cli(*arguments, stdin=stdin)
        else:
            done = cli_in_process(*arguments)
        assert done.returncode == 0, (arguments, done.stdout, done.stderr)


@pytest.mark.parametrize("name", ["companions", "models", "search", "semantic", "stores", "verify"])
def test_the_python_examples_of_a_page_run(name, desktop):
    examples, names = blocks(f"docs/{name}.md", "python"), {}
    assert examples
    for example in examples:
        exec(example, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text("utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], path
