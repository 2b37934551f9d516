"""Claude Code, Codex and Gemini CLI themselves, set up by `greplore install` alone."""

import re

import pytest
from agent_clients import MENDED, converse, sign_in, what_is_lacking
from support import lacking, write_files

HERBS = "# Herbs\n\nGinger warms the stomach and stops vomiting.\nMint cools the head.\n"


@pytest.mark.parametrize("scope", ["user", "project"])
@pytest.mark.parametrize("client", ["claude", "codex", "gemini"])
def test_the_client_calls_a_tool_and_is_sent_back_by_the_hook(cli, tmp_path, client, scope):
    if reason := what_is_lacking():
        lacking(reason)
    home, project = tmp_path / "home", tmp_path / "project"
    books = write_files(tmp_path / "Ada's books", {"herbs.md": HERBS})
    sign_in(home, project)
    flags = ["--hook", "--approve", *["--project"] * (scope == "project")]
    moved = dict.fromkeys(["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"], "")
    done = cli("install", client, books, *flags, cwd=project, env={"HOME": str(home), **moved})
    assert done.returncode == 0, done.stderr

    printed, requests = converse(client, home, project)
    assert re.search(r"- greplore: |<name>greplore<", requests[0]), "the skill is on offer"
    assert "Mint cools the head" in requests[-1], "the tool's reply reached the model"
    assert MENDED in printed
