import re
import shlex

from support import PROJECT, write_files

from greplore import Corpus, Memory, Toolbox

MANUAL = (PROJECT / "docs/mcp.md").read_text(encoding="utf-8")


def test_the_python_example_runs():
    [example] = re.findall(r"(?s)```python\n(.*?)```", MANUAL)
    exec(example, {})


def test_the_manual_lists_every_tools_arguments(tmp_path):
    for spec in Toolbox(Corpus.from_documents({}), Memory(tmp_path)).specs():
        [cell] = re.findall(rf"(?m)^\| `{spec.name}` \| (.*?) \|", MANUAL)
        assert re.findall(r"`(\w+)`", cell) == list(spec.parameters["properties"])


def test_the_skills_commands_run(cli, root, tmp_path):
    write_files(root, {"tcm/diet.md": "Ginger warms the stomach.\n" * 99})
    write_files(tmp_path, {"draft.md": '"Ginger warms the stomach" [tcm/diet.md:1]'})
    skill = (PROJECT / "skills/greplore/SKILL.md").read_text(encoding="utf-8")
    commands = re.findall(r"(?m)^ +greplore (.*) FOLDER$", skill)
    assert [cli(*shlex.split(c), root, cwd=tmp_path).returncode for c in commands] == [0] * 6
