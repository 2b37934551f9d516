import json
import os
import signal
import subprocess
import sys
import time

import pytest
from clusters import name_of, proxy, sync, sync_of
from support import write_files

from greplore import Corpus
from greplore.cluster.client import ClusterError
from greplore.cluster.writer import SyncPart, TakenOverError
from greplore.errors import InputError
from greplore.sources.store import Listing

FILES = {f"notes/{n}.txt": f"Note {n} is about the heron number{n}.\n" for n in range(12)}


@pytest.fixture
def url(cluster):
    return cluster.new_url()


def paths(url):
    return Corpus(url)._view().paths


def stored(cluster, url, word):
    """How many windows of the cluster have a word, whether a reader may see them or not."""
    cluster.call("POST", f"/{name_of(url)}/_refresh")
    query = {"query": {"term": {"words": word}}}
    return cluster.call("POST", f"/{name_of(url)}/_count", query)["count"]


def test_only_changes_are_sent_and_what_is_gone_is_deleted(cluster, url, root, cli_in_process):
    def run():
        done = cli_in_process("sync", root, url, "--json")
        assert done.returncode == 0, done.stderr
        report = json.loads(done.stdout)
        return report["sent"], report["removed"], report["unchanged"]

    write_files(root, {**FILES, "picture.bin": b"\0\1\2" * 99, ".env": "secret"})
    assert run() == (12, 0, 0)
    corpus = Corpus(url)
    assert corpus.search("heron").skipped == Corpus(root).search("heron").skipped != []
    assert run() == (0, 0, 12)

    write_files(root, {"notes/1.txt": "An egret.", "notes/2.txt": FILES["notes/2.txt"]})
    (root / "notes/3.txt").unlink()
    assert run() == (1, 1, 10)
    assert corpus.search("egret").passages[0].path == "notes/1.txt"
    assert corpus.search("heron", mode="phrase").total_matches == 10
    assert [stored(cluster, url, f"number{n}") for n in (1, 2, 3)] == [0, 1, 0]


def test_a_file_that_grows_keeps_its_first_extents(cluster, url, root, monkeypatch):
    monkeypatch.setattr("greplore.cluster.extents.EXTENT_CHARS", 20_000)
    log = "".join(f"line {n} of the log\n" for n in range(5000))
    sync(write_files(root, {"a.log": log}), url)
    write_files(root, {"a.log": log + "a crash\n"})
    with proxy(cluster) as (address, seen):
        sync(root, f"opensearch://{address}/{name_of(url)}")
    sent = b"".join(data for _, path, data in seen if "_bulk" in path)
    assert b"line 4999 " in sent and b"line 2000 " not in sent
    assert Corpus(url).search("a crash").passages[0].end_line == 5001


def test_odd_paths_and_fields_survive(url, root):
    names = ['a "b" *?.txt', "深/é\n.md", "d/" * 300 + "deep.txt", os.fsdecode(b"\xff.txt")]
    sync(write_files(root, dict.fromkeys(names, "---\na.b: '{x}'\n---\nA heron.\n")), url)
    result = Corpus(url).search("heron", where={"a.b": "{x}"})
    assert sorted(p.path for p in result.passages) == sorted(names)


def test_parts_share_the_work(url, root):
    write_files(root, FILES)
    first, second = (sync_of(root, url, part=SyncPart(n, 2)) for n in (1, 2))
    sent = first.run().sent
    partial = Corpus(url).search("heron")
    assert 0 < sent == partial.files_searched < 12
    assert not partial.complete and "first sync" in partial.warnings[0]
    assert Corpus(url).verify('It says "no such words are here".').quotes[0].status == "unchecked"
    assert second.run().sent == 12 - sent
    first.end(), second.end()
    assert Corpus(url).search("heron").complete and paths(url) == sorted(FILES)


def test_a_later_sync_takes_over(url, root):
    earlier = sync_of(write_files(root, FILES), url)
    earlier.run()
    sync(root, url)
    write_files(root, {"late.txt": "late"})
    with pytest.raises(TakenOverError, match="Another sync"):
        earlier.run()
    assert paths(url) == sorted(FILES)


def test_a_sync_that_dies_changes_nothing_and_the_next_goes_on(cluster, url, root, monkeypatch):
    monkeypatch.setattr("greplore.cluster.sync._COMMIT_SECONDS", 0)
    sync(write_files(root, FILES), url)
    write_files(root, dict.fromkeys(FILES, "An egret."))
    entries = []

    def die_at_the_fourth_commit(method, path, data, forward):
        entries.extend([path] * (b'"changes"' in data))
        return (500, {}) if len(entries) > 3 else None

    with proxy(cluster, die_at_the_fourth_commit) as (address, _), pytest.raises(ClusterError):
        sync(root, f"opensearch://{address}/{name_of(url)}")
    result = Corpus(url).search("egret", mode="phrase")
    assert (result.total_matches, stored(cluster, url, "egret")) == (3, 4)
    assert result.files_searched == 12 and "has not finished" in result.warnings[0]

    assert sync(root, url).sent == 9
    assert (stored(cluster, url, "egret"), stored(cluster, url, "heron")) == (12, 0)
    assert "has not finished" not in Corpus(url).search("egret").warnings[0]


def test_it_backs_off_and_reports_what_was_refused(cluster, url, root):
    write_files(root, FILES)
    times = []

    def be_busy(method, path, data, forward):
        if "_bulk" not in path:
            return None
        times.append(time.monotonic())
        if len(times) < 4:
            return 429, {"error": {"type": "circuit_breaking_exception"}}
        documents = data.splitlines(keepends=True)
        items = []
        for at in range(0, len(documents), 2):
            if b"number7" in documents[at + 1]:
                items.append({"status": 400, "error": {"reason": "too odd"}})
            elif len(times) == 4 and at % 4:
                items.append({"status": 429, "error": {"reason": "queue is full"}})
            else:
                items.append({"status": forward(b"".join(documents[at : at + 2]))[0]})
        return 200, {"errors": True, "items": [{"index": item} for item in items]}

    with proxy(cluster, be_busy) as (address, _):
        report = sync(root, f"opensearch://{address}/{name_of(url)}")
    assert len(times) == 5 and times[3] - times[2] >= 0.2
    [failure] = report.failed
    assert failure.path == "notes/7.txt" and "too odd" in failure.reason
    result = Corpus(url).search("heron", mode="phrase")
    assert result.total_matches == 11 and not result.complete
    assert sync(root, url).sent == 1 and Corpus(url).search("heron").complete


def test_it_waits_for_a_cluster_that_is_busy_from_the_start(cluster, url, root):
    refused = set()

    def refuse_each_once(method, path, data, forward):
        if (request := (method, path.partition("?")[0])) not in refused:
            refused.add(request)
            return 429, {"error": {"type": "circuit_breaking_exception"}}
        return None

    sync(write_files(root, FILES), url)
    with proxy(cluster, refuse_each_once) as (address, _):
        write_files(root, {"notes/1.txt": "An egret."})
        assert sync(root, f"opensearch://{address}/{name_of(url)}").sent == 1
    assert Corpus(url).search("egret").passages


def test_a_source_out_of_reach_empties_nothing(url, root, tmp_path, cli_in_process, monkeypatch):
    sync(write_files(root, {**FILES, "top.txt": "top"}), url)
    (tmp_path / "unmounted").mkdir()
    for source, cause in (("unmounted", "--allow-empty"), ("gone", "Cannot open")):
        done = cli_in_process("sync", tmp_path / source, url)
        assert done.returncode == 2 and cause in done.stderr

    scandir = os.scandir

    def refuse_notes(folder):
        if "notes" in os.fsdecode(folder):
            raise PermissionError(13, "Permission denied")
        return scandir(folder)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refuse_notes)
        done = cli_in_process("sync", root, url)
    assert done.returncode == 1 and '"notes/": cannot be read' in done.stderr

    with monkeypatch.context() as patch, pytest.raises(InputError, match="cannot be reached"):
        offline = Listing({}, warnings=["offline"])
        patch.setattr("greplore.sources.local.LocalStore.scan", lambda _: offline)
        sync(root, url, allow_empty=True)
    assert len(paths(url)) == 13
    assert cli_in_process("sync", tmp_path / "unmounted", url, "--allow-empty").returncode == 0
    assert paths(url) == []


def test_other_indexes_are_left_alone(cluster, url, root):
    name = name_of(url)
    cluster.call("PUT", f"/{name}/_doc/1", {"theirs": True})
    with pytest.raises(ClusterError, match="greplore did not make"):
        sync(write_files(root, FILES), url)
    assert list(cluster.call("GET", f"/{name}*")) == [name]
    with pytest.raises(ClusterError, match="no corpus"):
        Corpus(url).search("heron")

    cluster.call("PUT", f"/{name}/_mapping", {"_meta": {"greplore": 999}})
    with pytest.raises(ClusterError, match="format 999"):
        sync(root, url)
    assert cluster.call("GET", f"/{name}/_doc/1")["found"]


@pytest.mark.parametrize("suffix", ["", ".catalog"])
def test_a_deleted_index_is_an_error_until_the_next_sync(cluster, url, root, suffix):
    sync(write_files(root, FILES), url, shards=2, replicas=0)
    corpus = Corpus(url)
    assert corpus.search("heron").passages
    with pytest.raises(InputError, match="has 2 shards"):
        sync(root, url, shards=5)
    watcher = sync_of(root, url)
    watcher.run()
    cluster.call("DELETE", f"/{name_of(url)}{suffix}")
    with pytest.raises(ClusterError, match="no corpus"):
        corpus.search("heron")
    write_files(root, {"notes/0.txt": "An egret."})
    assert watcher.run().sent == 12
    watcher.end()
    assert (
        corpus.search("heron", mode="phrase").total_matches == stored(cluster, url, "heron") == 11
    )
    assert corpus.read("notes/0.txt").text == "An egret."


def test_the_log_stays_short(cluster, url, root):
    corpus = Corpus(url)
    for n in range(4):
        sync(write_files(root, {"a.txt": f"version {n}"}), url)
        assert corpus.read("a.txt").text == f"version {n}"
    assert cluster.call("GET", f"/{name_of(url)}.catalog/_count")["count"] <= 3


def test_watch_sends_changes_until_it_is_stopped(cluster, url, root):
    command = [sys.executable, "-m", "greplore", "sync", write_files(root, FILES), url, "--watch"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watcher:
        try:
            assert watcher.stdout.readline().startswith("Sent 12 files")
            (root / "notes/0.txt").unlink()
            assert "removed 1" in watcher.stdout.readline()
            assert len(paths(url)) == 11
            watcher.send_signal(signal.SIGTERM)
            assert watcher.wait(120) == 0
        finally:
            watcher.kill()
    assert stored(cluster, url, "number0") == 0
