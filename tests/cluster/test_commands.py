"""A cluster's URL in place of a folder gives the same output."""

import sys

import pytest
from clusters import sync
from scripted import ScriptedModel, call
from support import write_files

from greplore import Agent, Corpus

FILES = {
    "birds/heron.md": "---\ntag: wader\ndate: 2020-05\n---\n# Heron\n\n## Food\n\nIt eats fish.\n",
    "birds/owl.txt": "The owl eats mice, and never fish.\n",
    "birds/keeper.soul.md": "You keep birds.\n",
    "code/feed.py": "def feedHeron(fish):\n    return fish\n",
    "page.html": "<h1>Pond</h1>\n<p class='x'>Many <b>fish</b> live here.</p>\n",
}
ANSWER = 'It says "The owl eats mice" [birds/owl.txt:1].'


@pytest.fixture(scope="module")
def synced(cluster, tmp_path_factory):
    root, url = write_files(tmp_path_factory.mktemp("files"), FILES), cluster.new_url()
    sync(root, url)
    return root, url


@pytest.mark.parametrize(
    "command",
    [
        "search fish @",
        "search fish @ -c birds --where tag=wader",
        "search fish @ --until 2021 --base-url https://example.org",
        "search fish @/birds",
        "search fish --root zoo=@ -c zoo/code",
        "search feedHeron @ -l",
        "search class=.x @ --mode regex",
        "grep -rn -C1 fish @",
        "grep -rc class @",
        "grep -H owl @/birds/owl.txt",
        "read birds/heron.md @ --section Food",
        "read @/birds/heron.md:5-7",
        "ls @",
        "ls birds @",
        "outline @/code/feed.py",
        "verify ANSWER @ --strict",
    ],
)
def test_same_output(synced, cli_in_process, tmp_path, command):
    answer = tmp_path / "answer.md"
    answer.write_text('"It eats fish" [birds/heron.md:9], but not "the owl eats many herons".')
    runs = []
    for place in map(str, synced):
        done = cli_in_process(*command.replace("@", place).replace("ANSWER", str(answer)).split())
        lines = [line for line in done.stdout.splitlines() if "its last sync" not in line]
        runs.append((done.returncode, [line.replace(place, "@") for line in lines]))
    assert runs[0] == runs[1] and runs[0][0] < 2 and runs[0][1]


def test_a_cluster_beside_other_roots(synced, tmp_path):
    root, url = synced
    write_files(tmp_path, {"carp.md": "---\ntag: wader\n---\nThe carp is a fish that eats weed.\n"})
    mixed = Corpus({"a": url, "b": tmp_path, "c": f"{url}/birds"})
    local = Corpus({"a": root, "b": tmp_path, "c": root / "birds"})
    for query, options in (
        ("what eats fish", {}),
        ("fissh", {"files_with_matches": True}),
        ("fish", {"mode": "phrase", "where": "tag=wader"}),
        ("eats? \\w+", {"mode": "regex", "collection": ["b", "c"]}),
        ("eats fush", {"mode": "fuzzy"}),
    ):
        ours, theirs = (corpus.search(query, **options).to_dict() for corpus in (mixed, local))
        assert {**ours, "warnings": []} == theirs and (ours["passages"] or ours["files"])
    assert mixed.verify('"a fish that eats weed" and "The owl eats mice"').verified


def test_compile_is_refused(synced, cli_in_process):
    done = cli_in_process("compile", synced[1], "--status")
    assert done.returncode == 2 and "Compile its folder" in done.stderr


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("knowledge_search", {"query": "owl"}),
        ("grep", {"pattern": "owl"}),
        ("search_files", {"pattern": "owl*"}),
        ("list_directory", {"path": "birds"}),
    ],
)
def test_the_tools_say_when_the_last_sync_was(synced, tool, arguments):
    from greplore.tools import Toolbox

    reply = Toolbox(Corpus(synced[1])).call(tool, arguments)
    assert "owl.txt" in reply.text and "its last sync" in reply.text


@pytest.mark.parametrize("flags", ["-n", "-r"])
def test_grep_says_why_a_file_was_skipped(cluster, root, cli_in_process, flags):
    url = cluster.new_url()
    sync(write_files(root, {"a.txt": "fish", "b.bin": b"\0" * 99}), url)
    done = cli_in_process("grep", flags, "fish", f"{url}/b.bin")
    assert done.returncode == 2 and f"{url}/b.bin: binary" in done.stderr


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_a_dry_run_shows_no_password(cli_in_process, root, client):
    url = "opensearch://me:hunter2@127.0.0.1:1/a"
    done = cli_in_process("install", client, url, "--project", "--hook", "--dry-run", cwd=root)
    assert "opensearch://127.0.0.1:1/a" in done.stdout and "hunter2" not in done.stdout


def test_a_persona_answers_with_checked_quotations(synced):
    def model():
        return ScriptedModel(call("knowledge_search", query="owl"), ANSWER)

    answer = Agent(Corpus(synced[1]), model(), persona="keeper").ask("What does the owl eat?")
    assert answer.verified and "its last sync" in answer.warnings[0]
    found = Agent(Corpus(synced[1]), model()).find("What does the owl eat?")
    assert found.complete and found.passages[0].path == "birds/owl.txt"


def test_a_server_needs_no_copy_of_the_files(synced):
    from fastapi.testclient import TestClient

    from greplore.web import create_app

    routes = ("search?q=fish", "read?path=page.html", "outline?path=code/feed.py", "library")
    replies = []
    for place in synced:
        with TestClient(create_app(place), base_url="http://127.0.0.1") as client:
            found = [client.get(f"/api/{route}").raise_for_status().json() for route in routes]
            replies.append([{**each, "warnings": None, "version": None} for each in found])
    assert replies[0] == replies[1]


def test_the_revision_follows_a_change_to_markup_alone(cluster, root):
    from fastapi.testclient import TestClient

    from greplore.web import create_app

    url, revisions = cluster.new_url(), set()
    for name in ("one", "two"):
        sync(write_files(root, {"a.html": f'<p class="{name}">Fish</p>'}), url)
        with TestClient(create_app(url), base_url="http://127.0.0.1") as client:
            revisions.add(client.get("/api/revision").json()["revision"])
    assert len(revisions) == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("search x opensearch://me:hunter2@127.0.0.1:1", "needs a NAME"),
        ("search x opensearch://127.0.0.1:1/Upper", "needs a NAME"),
        ("search x opensearch://me:hun/ter2@127.0.0.1:1/a", "%2F"),
        ("search x opensearch://127.0.0.1:1/a/_compiled", "not a source"),
        ("search x opensearch://127.0.0.1:99999/a", "host and port"),
        ("search x . opensearch://me:hunter2@127.0.0.1:1/a", "unrecognized"),
        ("verify opensearch://me:hunter2@127.0.0.1:1/a", "127.0.0.1:1/a"),
        ("sync opensearch://me:hunter2@127.0.0.1:1/a .", "not the URL of a cluster"),
        ("sync opensearch://127.0.0.1:1/a", "Name one source"),
        ("sync opensearch://127.0.0.1:1/a opensearch://127.0.0.1:1/b", "holds no files"),
        ("sync . opensearch://127.0.0.1:1/a/folder", "whole corpus"),
        ("sync . opensearch://127.0.0.1:1/a --part 3/2", "write 2/8"),
        ("sync . opensearch://127.0.0.1:1/a --shards 0", "--shards"),
    ],
)
def test_mistakes_need_no_cluster(cli_in_process, root, arguments, cause):
    done = cli_in_process(*arguments.split(), cwd=root)
    assert done.returncode == 2 and cause in done.stderr and "ter2" not in done.stderr


@pytest.mark.parametrize("command", [["search", "x"], ["sync", "."]])
def test_without_the_extra(cli_in_process, monkeypatch, command):
    monkeypatch.setitem(sys.modules, "opensearchpy", None)
    done = cli_in_process(*command, "opensearch://127.0.0.1:1/a")
    assert done.returncode == 2 and 'pip install ".[cluster]"' in done.stderr
