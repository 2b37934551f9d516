"""Claude Code, Codex and Gemini CLI themselves, set up by `greplore install` alone."""

import re

import pytest
from agent_clients import FALSE, MENDED, QUESTION, converse, sign_in, what_is_lacking
from support import lacking, write_files

from greplore import Memory

HERBS = "# Herbs\n\nGinger warms the stomach and stops vomiting.\nMint cools the head.\n"


@pytest.mark.parametrize("scope", ["user", "project"])
@pytest.mark.parametrize("client", ["claude", "codex", "gemini"])
def test_the_client_calls_a_tool_and_is_sent_back_by_the_hook(cli, tmp_path, client, scope):
    if reason := what_is_lacking():
        lacking(reason)
    home, project = tmp_path / "home", tmp_path / "project"
    books = write_files(tmp_path / "Ada's books", {"herbs.md": HERBS})
    sign_in(home, project)
    memory = Memory(home / "notes")
    memory.add("The tea shop opens at nine.")
    flags = [
        f"--memory={memory.folder}",
        "--capture",
        "--hook",
        "--approve",
        *["--project"] * (scope == "project"),
    ]
    moved = dict.fromkeys(["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"], "")
    done = cli("install", client, books, *flags, cwd=project, env={"HOME": str(home), **moved})
    assert done.returncode == 0, done.stderr

    printed, requests = converse(client, home, project)
    assert re.search(r"- greplore: |<name>greplore<", requests[0]), "the skill is on offer"
    assert "Mint cools the head" in requests[-1], "the tool's reply reached the model"
    assert MENDED in printed
    assert "opens at nine" in requests[0], "the brief reached the model"
    [captured] = memory.list(kind="conversation").memories
    assert [turn.text for turn in captured.turns] == [QUESTION, FALSE, MENDED]
