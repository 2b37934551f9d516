"""`greplore install` and `uninstall`, on settings as people have them."""

import io
import json
import os
import shlex
import subprocess
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import write_files

from greplore.cli import main
from greplore.integrations.json_edit import with_value, without_comments, without_value

CLIENTS = ["claude", "codex", "gemini", "cursor", "claude-desktop"]
THEIR_HOOK = {"hooks": [{"type": "command", "command": "notify-send done"}]}
THEIR_SERVER = {"mcpServers": {"other": {"command": "x", "env": {"KEY": "hunter2"}}}, "é": 1.50}
THEIRS = {
    ".claude.json": json.dumps(THEIR_SERVER, indent=2),
    ".claude/settings.json": json.dumps(
        {"hooks": {"Stop": [THEIR_HOOK]}, "permissions": {"allow": ["Bash(ls)"]}}, indent="\t"
    ),
    ".codex/config.toml": '# Mine\nmodel = "m"  # why\n\n[mcp_servers.other]\ncommand = "x"\n\n'
    '# Trusted\n[projects."/a b"]\ntrust_level = "trusted"\n',
    ".codex/hooks.json": json.dumps({"hooks": {"Stop": [THEIR_HOOK]}}),
    ".gemini/settings.json": '\ufeff{\r\n    // "a": {\r\n    "url": "x://y/*" /* , */ // c\r\n}',
    ".cursor/mcp.json": json.dumps(THEIR_SERVER, indent=4, ensure_ascii=False) + "\n",
}


@pytest.fixture
def home(tmp_path, monkeypatch, root):
    home = tmp_path / "home"
    (home / "project").mkdir(parents=True)
    write_files(root, {"tcm/diet.md": "Ginger warms the stomach.\n" * 99})
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "GREPLORE_MEMORY"):
        monkeypatch.delenv(name, raising=False)
    for name in ("APPDATA", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(home / "project")
    return home


@pytest.fixture
def greplore(home, capsys):
    def run(*arguments, status=0):
        assert main(list(map(str, arguments))) == status
        return "".join(capsys.readouterr())

    return run


def contents(folder):
    return {
        p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()
    }


def extras(client):
    return [
        "--memory",
        *["--hook"] * (client in CLIENTS[:4]),
        *["--approve"] * (client in CLIENTS[:3]),
    ]


@pytest.mark.parametrize("theirs", [{}, THEIRS], ids=["new", "used"])
@pytest.mark.parametrize("client", CLIENTS)
def test_a_second_run_changes_nothing_and_uninstall_restores_every_byte(
    greplore, home, root, client, theirs
):
    before = contents(write_files(home, theirs))
    shown = greplore("install", client, root, *extras(client), "--dry-run")
    assert str(root) in shown and "hunter2" not in shown and contents(home) == before
    greplore("install", client, root, *extras(client))
    installed = contents(home)
    assert installed != before
    assert "already set up" in greplore("install", client, root, *extras(client))
    greplore("uninstall", client, "--dry-run")
    assert contents(home) == installed
    greplore("uninstall", client)
    assert contents(home) == before
    assert "is not in" in greplore("uninstall", client)


def test_what_is_written_runs_from_any_folder_with_no_path(greplore, home, root):
    odd = root.rename(root.with_name("Ada's $books; 书"))
    greplore("install", "claude", os.path.relpath(odd), "--hook", "-c", "tcm", "--project")
    assert all(name.startswith("project/") for name in contents(home))
    bare = {"PATH": "", "GREPLORE_CACHE_DIR": os.environ["GREPLORE_CACHE_DIR"]}

    def output(command, message="", **how):
        how |= {"env": bare, "cwd": home, "input": json.dumps(message), "encoding": "utf-8"}
        return subprocess.check_output(command, **how)

    server = json.loads((home / "project/.mcp.json").read_bytes())["mcpServers"]["greplore"]
    call = {"id": 1, "method": "tools/call", "params": {"name": "list_directory"}}
    assert "tcm/ (1 file)" in output([server["command"], *server["args"]], call)
    [group] = json.loads((home / "project/.claude/settings.json").read_bytes())["hooks"]["Stop"]
    event = {"last_assistant_message": '"Ginger cools the stomach" [tcm/diet.md:1]'}
    assert '"block"' in output(group["hooks"][0]["command"], event, shell=True)
    skill = (home / "project/.claude/skills/greplore/SKILL.md").read_text("utf-8")
    search = next(line for line in skill.splitlines() if " search " in line)
    assert "[tcm/diet.md:" in output(shlex.split(search)) and "FOLDER" not in skill
    assert " grep " not in skill and " outline " in skill


def test_cursor_is_sent_back_once_by_its_two_events(greplore, home, root, monkeypatch):
    greplore("install", "cursor", root, "--hook")
    settings = json.loads((home / ".cursor/hooks.json").read_text())
    assert settings["version"] == 1

    def send(name, conversation="a", **fields):
        event = {"hook_event_name": name, "conversation_id": conversation, **fields}
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(event).encode())))
        [hook] = settings["hooks"][name]
        words = shlex.split(hook["command"])
        return greplore(*words[words.index("hook") :])

    def turn(verb, status="completed"):
        assert not send("afterAgentResponse", text=f'"Ginger {verb} the stomach" [tcm/diet.md:1]')
        assert not send("stop", "another", status="completed")
        return send("stop", status=status)

    assert "warms" in json.loads(turn("cools"))["followup_message"]
    assert not turn("cools"), "a second failure ends the turn"
    assert not turn("warms") and not turn("cools", "aborted")
    assert turn("cools")


def test_codex_requires_the_server_only_in_a_project_and_names_the_trust_step(greplore, home, root):
    assert "/hooks" in greplore("install", "codex", root, "--hook")
    assert "trust this folder" in greplore("install", "codex", root, "--project")
    for folder, is_required in ((home, None), (home / "project", True)):
        servers = tomllib.loads((folder / ".codex/config.toml").read_text())["mcp_servers"]
        assert servers["greplore"].get("required") is is_required


def test_a_later_run_replaces_the_set_up_and_keeps_what_the_user_added(greplore, home, root):
    greplore("install", "gemini", root, "--hook")
    file, skill = home / ".gemini/settings.json", home / ".gemini/skills/greplore/SKILL.md"
    edited = json.loads(file.read_text())
    edited["mcpServers"]["greplore"]["env"] = {"AWS_PROFILE": "docs"}
    edited["hooks"]["AfterAgent"][0]["hooks"] += THEIR_HOOK["hooks"]
    file.write_text(json.dumps(edited))
    skill.write_text("My own words.")
    said = greplore("install", "gemini", root / "tcm")
    now = json.loads(file.read_text())
    assert now["mcpServers"]["greplore"]["args"][-1] == str(root / "tcm")
    assert now["mcpServers"]["greplore"]["env"] and now["hooks"] == {"AfterAgent": [THEIR_HOOK]}
    assert "is removed" in said and "is your own" in said
    greplore("uninstall", "gemini")
    assert skill.read_text() == "My own words."


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = { other = { command = "x" } }\n',
        'mcp_servers.other.command = "x"\nmodel = "m"\n',
        '[mcp_servers.a]\ncommand = "x"\n[tui]\nx = 1\n[mcp_servers.b]\ncommand = "y"',
        '[mcp_servers.greplore]\r\ncommand = "old"\r\n\r\n# Colours\r\n[tui]\r\nx = 1\r\n',
        '[mcp_servers.greplore]\na = 1\n[mcp_servers.greplore.env]\nA = "b"\n# Colours\n[t]\n',
    ],
)
def test_toml_in_any_style_keeps_its_meaning_and_comments(greplore, home, root, text):
    file = write_files(home, {".codex/config.toml": text}) / ".codex/config.toml"

    def others(text):
        parsed = tomllib.loads(text)
        servers = parsed.pop("mcp_servers", {})
        return servers.pop("greplore", None), (servers, parsed, "# Colours" in text)

    greplore("install", "codex", root)
    ours, rest = others(file.read_text())
    assert ours["args"][-1] == str(root) and rest == others(text)[1]
    greplore("uninstall", "codex")
    assert others(file.read_text()) == (None, others(text)[1])


@pytest.mark.parametrize(
    ("client", "name", "content", "cause"),
    [
        ("claude", ".claude/settings.json", '{"a": 1,}', "line 1"),
        (
            "claude",
            ".claude/settings.json",
            '{"hooks": {"Stop": {}}}',
            '"hooks.Stop" is not a list',
        ),
        ("claude", ".claude.json", "[]", "not an object"),
        ("claude", ".claude.json", "[" * 100_000, "not valid JSON"),
        ("gemini", ".gemini/settings.json", '{"mcpServers": null}', '"mcpServers" is not'),
        ("gemini", ".gemini/settings.json", "{}".encode("utf-16"), "not UTF-8"),
        ("codex", ".codex/config.toml", "model = ", "not valid TOML"),
        ("codex", ".codex/config.toml", "mcp_servers = 3", "not a table"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_parsed_stops_everything(
    greplore, home, root, client, name, content, cause
):
    before = contents(write_files(home, {name: content}))
    said = greplore("install", client, root, "--hook", status=2)
    assert cause in said and os.path.basename(name) in said and contents(home) == before


def test_what_cannot_work_is_refused(greplore, home, root, monkeypatch):
    assert 'Did you mean "claude"' in greplore("install", "cluade", root, status=2)
    assert "Cannot open" in greplore("install", "claude", root / "gone", status=2)
    assert "No collection" in greplore("install", "claude", root, "-c", "gone", status=2)
    assert "no hook" in greplore("install", "claude-desktop", root, "--hook", status=2)
    assert "--project" in greplore("install", "claude-desktop", root, "--project", status=2)
    monkeypatch.chdir(home)
    assert "Name the folder" in greplore("install", "claude", status=2)
    assert not contents(home)


def test_a_linked_file_stays_linked_and_a_moved_home_is_followed(greplore, home, root, monkeypatch):
    real = write_files(home, {"dotfiles/codex.toml": 'model = "m"\n'}) / "dotfiles/codex.toml"
    real.chmod(0o640)
    (home / "moved").mkdir()
    (home / "moved/config.toml").symlink_to(real)
    monkeypatch.setenv("CODEX_HOME", str(home / "moved"))
    greplore("install", "codex", root)
    assert "greplore" in real.read_text() and real.stat().st_mode & 0o777 == 0o640


KEYS = st.sampled_from(["a", "b", "//", '"/*', "é"])
VALUES = st.recursive(
    st.one_of(st.none(), st.integers(0, 9), KEYS),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=200)
@given(st.dictionaries(KEYS, VALUES, min_size=1), st.sampled_from([None, 2]), st.randoms(), VALUES)
def test_an_edit_changes_one_value_and_keeps_the_comments(document, indent, random, value):
    notes = ["", " // one, }", " /* two */"]
    lines = json.dumps(document, indent=indent).split("\n")
    text = "".join(f"{line}{random.choice(notes)}\n" for line in lines)
    added = with_value(text, ["new", "inner"], value)
    assert json.loads(without_comments(added)) == {**document, "new": {"inner": value}}
    assert without_value(added, ["new", "inner"]) == text
    key = random.choice(list(document))
    rest = {name: each for name, each in document.items() if name != key}
    assert json.loads(without_comments(without_value(text, [key]))) == rest
