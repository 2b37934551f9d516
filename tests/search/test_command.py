import json
import os
import re
import signal
import subprocess
import sys

import pytest
from support import write_files

from greplore import __version__

posix = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals and file names")
COMMAND = [sys.executable, "-m", "greplore"]


@pytest.fixture
def folder(root):
    files = {
        "tcm/a.txt": "Ginger warms.\n生姜味辛。\n",
        "b.txt": "Pass --dry-run.\n",
        "c.bin": bytes(99),
    }
    return write_files(root, files)


def test_exit_status_is_greps(cli, folder):
    assert cli("search", "ginger", folder).returncode == 0
    assert cli("search", "zzyzx", folder).returncode == 1
    assert re.fullmatch(rf"greplore {__version__} \((un)?compiled\)\n", cli("--version").stdout)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["", "."], "empty"),
        (["a", "no-such-folder"], "no-such-folder"),
        (["(", "--mode", "regex"], "Bad regex"),
        (["a", "-c", "tcn"], "tcm"),
        ([], "query"),
    ],
)
def test_bad_input_exits_2_with_the_cause(cli, folder, arguments, cause):
    done = cli("search", *arguments, cwd=folder)
    assert done.returncode == 2
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_output_is_cited_and_skips_take_one_line(cli, folder):
    done = cli("search", "--limit", "1", "ginger", "--mode", "phrase", folder)
    assert done.stdout == "[tcm/a.txt:1-2]\nGinger warms.\n生姜味辛。\n\n"
    assert "Skipped 1 binary" in done.stderr


def test_json_has_the_names_of_the_contract(cli, folder):
    result = json.loads(
        cli("search", "-k", "ginger,生姜", "-c", "tcm", "-b", folder, "--json").stdout
    )
    assert (result["total_matches"], result["files_searched"], result["complete"]) == (2, 1, True)
    assert {"truncated", "skipped", "missing_terms", "suggestions", "expansions"} <= set(result)
    names = {"path", "start_line", "end_line", "page", "section", "text", "score", "origin"}
    assert names <= set(result["passages"][0])


@pytest.mark.parametrize("flag", ["-e", "--"])
def test_a_query_may_start_with_a_dash(cli, folder, flag):
    assert "[b.txt:1]" in cli("search", flag, "--dry-run", folder).stdout


def test_the_path_is_a_file_or_comes_from_the_environment(cli, folder):
    assert cli("search", "ginger", folder / "tcm/a.txt").stdout.startswith("[a.txt:")
    assert (
        cli("search", "ginger", "-l", env={"KNOWLEDGE_BASE": str(folder)}).stdout == "tcm/a.txt:1\n"
    )


def test_matches_are_highlighted_unless_colour_is_off(cli, folder):
    forced = {"FORCE_COLOR": "1"}
    assert "\x1b[1;31mwarms\x1b[0m" in cli("search", "warming", folder, env=forced).stdout
    assert "\x1b" not in cli("search", "warming", folder, env={**forced, "NO_COLOR": "1"}).stdout


def test_a_file_cannot_steer_the_terminal(cli, root):
    write_files(root, {"a.txt": "the lamp \x1b[2J is lit"})
    done = cli("search", "lamp", root)
    assert "is lit" in done.stdout
    assert "\x1b" not in done.stdout


@posix
def test_a_c_locale_and_a_name_that_is_not_utf8(cli, root):
    (root / os.fsdecode(b"caf\xe9.txt")).write_text("生姜", encoding="utf-8")
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "生姜" in cli("search", "生姜", root, env=env).stdout
    [passage] = json.loads(cli("search", "生姜", root, "--json", env=env).stdout)["passages"]
    assert (root / passage["path"]).exists()


@posix
def test_a_closed_pipe_is_quiet(folder):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*COMMAND, "search", "ginger", folder], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@posix
def test_ctrl_c_is_quiet(root, cache_dir):
    write_files(root, {f"{n}.txt": "some words to read. " * 100_000 for n in range(30)})
    with subprocess.Popen([*COMMAND, "search", "x", root], stderr=subprocess.PIPE) as process:
        while not any(cache_dir.iterdir()) and process.poll() is None:
            os.sched_yield()
        process.send_signal(signal.SIGINT)
        assert process.stderr.read() == b""
    assert process.returncode == 130


def test_the_cache_can_be_warmed_shown_and_cleared(cli, folder, cache_dir):
    (cache_dir / "mine.txt").write_text("not greplore's")
    assert json.loads(cli("cache", "warm", folder, "--json").stdout) == {"files": 2}
    [corpus] = json.loads(cli("cache", "info", "--json").stdout)["corpora"]
    assert corpus["path"] == str(folder.resolve())
    assert json.loads(cli("cache", "clear", "--json").stdout)["freed_bytes"] == corpus["bytes"] > 0
    assert [path.name for path in cache_dir.iterdir()] == ["mine.txt"]
