import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support import lacking, write_files

# A shell starts a background job with Ctrl-C ignored, and commands under test would inherit it.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def cache_dir(tmp_path_factory, monkeypatch):
    """Keep every test away from the user's own cache and settings."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("GREPLORE_CACHE_DIR", str(folder))
    for name in ("KNOWLEDGE_BASE", "GREPLORE_MODEL", "NO_COLOR", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture
def root(tmp_path):
    folder = tmp_path / "knowledge"
    folder.mkdir()
    return folder


def pytest_generate_tests(metafunc):
    marks = {mark.name for mark in metafunc.definition.iter_markers()}
    if "back_end" in metafunc.fixturenames and "both" in marks and "embedded_only" not in marks:
        metafunc.parametrize("back_end", ["embedded", "cluster"])


@pytest.fixture
def back_end():
    """A test with the mark `both` runs once more, with "cluster" here."""
    return "embedded"


@pytest.fixture
def make_corpus(root, back_end, request):
    """Write {path: text or bytes} under `root`, and open it."""
    from greplore import Corpus

    if back_end == "cluster":
        url = request.getfixturevalue("shared_url")  # skips before the extra is needed
        from clusters import KeptInSync

        opener = KeptInSync(url).open
    else:
        opener = Corpus
    return lambda files, **options: opener(write_files(root, files), **options)


@pytest.fixture(scope="session")
def cluster():
    """The OpenSearch that $GREPLORE_TEST_OPENSEARCH names."""
    if not (url := os.environ.get("GREPLORE_TEST_OPENSEARCH")):
        lacking("set GREPLORE_TEST_OPENSEARCH to opensearch://HOST:PORT of an OpenSearch")
    from clusters import Cluster

    cluster = Cluster(url)
    yield cluster
    cluster.delete_all()


@pytest.fixture(scope="session")
def shared_url(cluster):
    """Tests take turns at one corpus, since making one takes a second."""
    return cluster.new_url()


@pytest.fixture
def cli():
    """Run the real command in a process of its own."""

    def run(*arguments, stdin=None, env=None, cwd=None):
        return subprocess.run(
            [sys.executable, "-m", "greplore", *map(str, arguments)],
            input=stdin or "",
            capture_output=True,
            encoding="utf-8",
            env={**os.environ, **(env or {})},
            cwd=cwd,
            timeout=300,
        )

    return run


@pytest.fixture
def cli_in_process(capsys):
    """Like `cli`, without a new process and the seconds that its imports take."""
    from greplore.cli import main

    def run(*arguments, env=None, cwd=None):
        capsys.readouterr()
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(cwd or ".")
            for name, value in (env or {}).items():
                patch.setenv(name, str(value))
            try:
                status = main(list(map(str, arguments)))
            except SystemExit as refusal:  # from argparse
                status = refusal.code
        return subprocess.CompletedProcess(arguments, status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def data():
    """The folder of unpacked public data sets."""
    if not os.environ.get("GREPLORE_TEST_DATA"):
        lacking("set GREPLORE_TEST_DATA to the unpacked data sets")
    return Path(os.environ["GREPLORE_TEST_DATA"])
