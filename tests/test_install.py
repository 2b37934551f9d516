"""greplore as a user gets it: built, installed elsewhere, and run outside the checkout."""

import os
import re
import subprocess
import sys
import venv

import pytest
from support import PROJECT, lacking, write_files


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


# With no compiler the build takes one from the index. One that is there but fails leaves it plain.
@pytest.mark.parametrize(
    ("source", "variables", "core"),
    [
        ("wheel", {}, "compiled"),
        ("git", {"CC": "no-such-compiler"}, "compiled"),
        ("git", {"CFLAGS": "--no-such-option"}, "uncompiled"),
    ],
)
def test_a_base_install_searches_a_folder(tmp_path, root, source, variables, core):
    if not os.environ.get("GREPLORE_TEST_INSTALL"):
        lacking("set GREPLORE_TEST_INSTALL=1 to install from the package index")
    target = f"git+{PROJECT.as_uri()}"
    if source == "wheel":
        assert (
            run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, PROJECT)[0] == 0
        )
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


@pytest.mark.parametrize("page", ["README.md", "docs/search.md"])
def test_the_first_python_example_runs(page):
    example = re.search(r"```python\n(.*?)```", (PROJECT / page).read_text("utf-8"), re.S)[1]
    status, output = run(sys.executable, "-X", "utf8", "-c", example, cwd=PROJECT)
    assert status == 0, output
    assert re.search(r"\[\w+\.md:\d+", output)


def test_every_link_between_the_docs_leads_to_a_file():
    for page in [*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")]:
        prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.S)
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
