import json
import logging
import socket
import threading
import time

import pytest
import trustme
from clusters import name_of, proxy, sync
from support import write_files

from greplore import Corpus
from greplore.cluster.client import ClusterError
from greplore.cluster.writer import SyncPart
from greplore.errors import GreploreError

OPEN = {
    f"open/{n}.txt": f"The heron {n} waits by the river.\n\n{'A stone lies there. ' * n}\n"
    for n in range(24)
}
HIDDEN = {
    f"closed/{n}.txt": f"The heron kingfisher herons rivers stone{n}.\n" * 9 for n in range(9)
}
QUOTATION = 'It says "The heron 5 waits by the river" and "no such words are in any file".'


@pytest.fixture(scope="module")
def url(cluster, tmp_path_factory):
    url = cluster.new_url()
    sync(write_files(tmp_path_factory.mktemp("both"), OPEN | HIDDEN), url)
    return url


def through(address, url, scheme="opensearch"):
    return f"{scheme}://{address}/{name_of(url)}"


def shown(result):
    return {**result.to_dict(), "warnings": None}


def test_a_view_gives_what_its_files_alone_would(cluster, url, root):
    alone = cluster.new_url()
    sync(write_files(root, OPEN), alone, shards=1)
    for query, mode in (
        *((text, "auto") for text in ("heron stone river", "kingfishr", "herons", '"kingfisher"')),
        *(("kingfishr", "fuzzy"), ("kingfisher", "phrase"), ("hero.", "regex")),
    ):
        expected = shown(Corpus(alone).search(query, mode=mode, explain=True))
        assert (
            shown(Corpus(url).restrict(["open"]).search(query, mode=mode, explain=True)) == expected
        )
        assert (
            shown(Corpus(url).search(query, mode=mode, explain=True, collection="open")) == expected
        )
    assert "kingfisher" in json.dumps(shown(Corpus(url).search("kingfishr")))


def test_what_one_view_looked_up_does_not_change_another(url):
    corpus = Corpus(url)
    assert corpus.search("herons waiting", glob="*.none").passages == []
    assert corpus.search("herons waiting", collection="closed").passages
    assert shown(corpus.search("herons waiting")) == shown(Corpus(url).search("herons waiting"))


def test_a_reader_never_sees_two_versions_of_a_file(cluster, root, monkeypatch):
    monkeypatch.setattr("greplore.cluster.extents.EXTENT_CHARS", 20_000)
    url, problems, versions, is_done = cluster.new_url(), [], set(), threading.Event()

    def write(version):
        sync(write_files(root, {"a.txt": f"edition v{version} of the text\n" * 3000}), url)

    def read():
        while not is_done.is_set():
            try:
                corpus = Corpus(url)
                lines = set(corpus.read("a.txt").text.splitlines())
                total = corpus.search("of the text", mode="phrase").total_matches
                versions.update(lines)
                assert (len(lines), total) == (1, 3000)
            except Exception as error:
                problems.append(error)

    write(0)
    reader = threading.Thread(target=read)
    reader.start()
    try:
        for version in range(1, 4):
            write(version)
    finally:
        is_done.set()
        reader.join()
    assert problems == [] and len(versions) > 1


def test_a_query_that_a_sync_overtakes_starts_again(cluster, root):
    url = cluster.new_url()
    sync(write_files(root, {"a.txt": "The old heron."}), url)

    def replace_it_first(method, path, data, forward):
        if "_msearch" in path and "old" in (root / "a.txt").read_text():
            sync(write_files(root, {"a.txt": "The new heron."}), url)

    with proxy(cluster, replace_it_first) as (address, _):
        result = Corpus(through(address, url)).search("heron", mode="phrase")
    assert [p.text for p in result.passages] == ["The new heron."] and result.complete


def test_what_an_earlier_query_meant_to_read_is_not_fetched_after_a_sync(cluster, root):
    url, files = cluster.new_url(), {f"{n}.txt": "The heron waits.\n" for n in range(100, 180)}
    sync(write_files(root, files), url)
    corpus = Corpus(url)
    assert corpus.verify('"The heron waits"').verified  # it stops at the first of many places
    sync(write_files(root, {"179.txt": "An egret.\n"}), url)
    assert "heron" in corpus.read("178.txt").text


def test_a_question_takes_a_handful_of_requests(cluster, url, monkeypatch):
    monkeypatch.setattr("greplore.cluster.snapshot.NOTICE_SECONDS", 1000)  # however slow it runs
    with proxy(cluster) as (address, seen):
        corpus = Corpus(through(address, url))
        corpus.warm()
        seen.clear()
        result = corpus.search("Where does the heron wait by the river?")
    assert len(result.passages) == 10 and len(seen) <= 7
    assert result.complete and "at its last sync, 20" in result.warnings[0]


def test_a_missing_shard_is_reported(cluster, root, cli_in_process):
    url = cluster.new_url()

    def lose_a_shard(method, path, data, forward):
        """The one node may hold only two of the three shards, and what is sent there is lost."""
        if method == "PUT" and path == f"/{name_of(url)}":
            index = json.loads(data)
            index["settings"]["routing.allocation.total_shards_per_node"] = 2
            return cluster.send(method, f"{path}?timeout=2s", json.dumps(index))
        if "_bulk" in path:
            cluster.send(method, "/_bulk?timeout=1ms&refresh=true", data)
            return 200, {"errors": False}
        if "_refresh" in path:  # it would wait a minute for that shard
            return 200, {"_shards": {"failed": 0}}
        return cluster.send(method, path.partition("?")[0], data) if "/_search" in path else None

    with proxy(cluster, lose_a_shard) as (address, _):
        sync(write_files(root, OPEN), through(address, url), replicas=0)
    corpus = Corpus(url)
    for mode in ("auto", "phrase", "regex", "fuzzy"):
        result = corpus.search("heron", mode=mode, limit=50)
        assert not result.complete and "shard of the cluster that is missing" in result.warnings[0]
        assert 0 < len(result.passages) == 24 - len(result.skipped) < 24
    lost = result.skipped[0].path
    checked = corpus.verify(f'It says "{OPEN[lost].splitlines()[0]}".')
    assert not checked.complete and not checked.verified
    assert corpus.verify(QUOTATION).quotes[1].status == "unchecked"
    assert corpus.restrict([result.passages[0].path]).search("heron").complete
    done = cli_in_process("grep", "-r", "heron", url)
    assert done.returncode == 2 and "missing" in done.stderr


def test_a_true_quotation_is_not_corrected_from_half_a_corpus(cluster, root, tmp_path):
    url = cluster.new_url()
    sync(write_files(root, OPEN), url, part=SyncPart(1, 2))
    path = next(path for path in OPEN if SyncPart(2, 2).has(path))
    words, corpus = OPEN[path].partition(".")[0], Corpus(url)
    answer = f'It says "{words}" [{path}:1].'
    result = corpus.verify(answer, fix=True)
    assert [(quote.status, quote.closest) for quote in result.quotes] == [("unchecked", None)]
    assert result.fixed.replace(" **[unverified]**", "") == answer

    write_files(tmp_path, {"a.soul.md": f'You say **"{words}"**.\n'})
    assert not corpus.lint(tmp_path / "a.soul.md", fix=True).clean
    assert f'**"{words}"**' in (tmp_path / "a.soul.md").read_text()


def test_a_time_out_is_reported(cluster, url):
    def be_slow(method, path, data, forward):
        time.sleep(2 * ("_msearch" in path))

    with proxy(cluster, be_slow) as (address, _):
        corpus = Corpus(through(address, url))
        corpus.warm()
        for mode in ("auto", "phrase", "regex", "fuzzy"):
            result = corpus.search("heron", mode=mode, timeout=0.3)
            assert not result.complete and "time-out" in result.warnings[0]
            assert result.missing_terms == []
        checked = corpus.verify(QUOTATION, timeout=0.3)
    assert {quote.status for quote in checked.quotes} == {"unchecked"}


@pytest.mark.parametrize("failing", ["_doc/head", "_msearch", "_mget"])
@pytest.mark.parametrize("reply", [(503, {"error": "down"}), (200, b"<html>"), (200, {})])
def test_an_outage_is_an_error(cluster, url, failing, reply):
    with proxy(cluster, lambda _, path, *__: reply if failing in path else None) as (address, _):
        with pytest.raises(GreploreError, match=address):
            Corpus(through(address, url)).search("heron")
        with pytest.raises(GreploreError, match=address):
            Corpus(through(address, url)).verify(QUOTATION)


def test_a_node_that_is_down_is_passed_over(cluster, url, cli_in_process):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        down = f"127.0.0.1:{closed.getsockname()[1]}"
        assert Corpus(through(f"{down},{cluster.node}", url)).search("heron").passages
        for command in (["search", "heron"], ["grep", "-r", "heron"], ["ls"], ["sync", "docs"]):
            done = cli_in_process(*command, through(f"me:hunter2@{down}", url))
            assert done.returncode == 2 and "Cannot reach" in done.stderr
            assert "hunter2" not in done.stdout + done.stderr


@pytest.mark.parametrize("mode", ["auto", "phrase"])
def test_a_query_is_only_text(url, mode):
    corpus = Corpus(url)
    for text in ("her*n", "h?ron", "#", "^stone", "words:heron", "x}}\n{x", "\ud800 x", "(.*)&~@"):
        assert corpus.search(f'"{text}"', mode=mode).passages == [], text
    many = " ".join(f"word{n} heron-{n}" for n in range(200))
    assert mode != "auto" or corpus.search(many).passages


def test_tls_and_passwords(cluster, root, tmp_path, monkeypatch, caplog, cli_in_process):
    caplog.set_level(logging.DEBUG)
    authority, name = trustme.CA(), cluster.new_url()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    certificate = authority.issue_cert("127.0.0.1")
    with proxy(cluster, login="ann:pä/ss@w0rd", certificate=certificate) as (address, _):
        url = through(f"ann:pä%2Fss@w0rd@{address}", name, "opensearch+https")
        runs = [cli_in_process("sync", write_files(root, OPEN), url)]
        assert runs[0].returncode == 2 and "GREPLORE_OPENSEARCH_CA" in runs[0].stderr

        monkeypatch.setenv("GREPLORE_OPENSEARCH_CA", str(tmp_path / "ca.pem"))
        for command in (["sync", root], ["search", "heron", "--json"], ["grep", "-r", "heron"]):
            runs.append(cli_in_process(*command, url))
            assert runs[-1].returncode == 0, runs[-1].stderr
        for wrong in (
            url.replace("ann", "bob"),
            url.replace("%2F", "/"),
            url.replace("+https", ""),
        ):
            for command in (["search", "heron"], ["grep", "-r", "heron"], ["read", "a.txt"]):
                runs.append(cli_in_process(*command, wrong))
                assert runs[-1].returncode == 2
        assert not any("w0rd" in run.stdout + run.stderr for run in runs)
        assert "w0rd" not in caplog.text

        bare = through(address, name, "opensearch+https")
        with pytest.raises(ClusterError, match="user and password"):
            Corpus(bare).search("heron")
        monkeypatch.setenv("GREPLORE_OPENSEARCH_USER", "ann")
        monkeypatch.setenv("GREPLORE_OPENSEARCH_PASSWORD", "pä/ss@w0rd")
        assert Corpus(bare).search("heron").passages
