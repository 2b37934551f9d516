"""greplore as a user gets it: built, installed elsewhere, and run outside the checkout."""

import os
import subprocess
import sys
import venv

import pytest
from support import PROJECT, blocks, lacking, write_files


def run(*command, cwd=None, **variables):
    done = subprocess.run(
        command,
        capture_output=True,
        encoding="utf-8",
        cwd=cwd,
        timeout=1500,
        env=os.environ | variables,
    )
    return done.returncode, done.stdout + done.stderr


def needs_the_index():
    if not os.environ.get("GREPLORE_TEST_INSTALL"):
        lacking("set GREPLORE_TEST_INSTALL=1 to install from the package index")


def test_the_readmes_first_lines_run_in_a_new_clone(tmp_path):
    needs_the_index()
    assert run("git", "clone", PROJECT, tmp_path / "clone")[0] == 0
    settings = str(tmp_path / "claude")
    lines = blocks("README.md", "sh")[0] + "greplore --version"
    status, output = run("bash", "-c", lines, cwd=tmp_path / "clone", CLAUDE_CONFIG_DIR=settings)
    assert status == 0, output
    assert "[greplore/mcp/guard.py:" in output
    assert blocks("README.md", "text")[0] in output
    assert f"Wrote {settings}" in output
    assert "(compiled)" in output


# With no compiler the build takes one from the index. One that is there but fails leaves it plain.
@pytest.mark.parametrize(
    ("source", "variables", "core"),
    [
        ("wheel", {"CC": "no-such-compiler"}, "compiled"),
        ("git", {"CC": "no-such-compiler"}, "compiled"),
        ("git", {"CFLAGS": "--no-such-option"}, "uncompiled"),
    ],
)
def test_a_base_install_searches_a_folder(tmp_path, root, source, variables, core):
    needs_the_index()
    target = f"git+{PROJECT.as_uri()}"
    if source == "wheel":  # built from the git URL with this machine's compiler
        status, output = run(
            sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, target
        )
        assert status == 0, output
        [target] = tmp_path.glob("*.whl")
    venv.create(tmp_path / "env", with_pip=True)
    scripts = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    status, output = run(scripts / "python", "-m", "pip", "install", target, **variables)
    assert status == 0, output
    assert f"({core})" in run(scripts / "greplore", "--version")[1]

    write_files(
        root, {"a.txt": "傷寒論卷第一，太陽病。\n".encode("big5"), "b.txt": "The harbour pilot."}
    )
    status, output = run(scripts / "greplore", "search", "伤寒论 pilots", cwd=root)
    assert status == 0
    assert "[a.txt:1]" in output
    assert "[b.txt:1]" in output
    status, output = run(scripts / "greplore", "serve", cwd=root)
    assert status == 2
    assert "pip install" in output
    for name in ("web/static/index.html", "integrations/SKILL.md", "py.typed"):
        assert any((tmp_path / "env").rglob(f"greplore/{name}"))
