"""The library on three OpenSearch nodes on loopback, which this starts and kills.

$OPENSEARCH_HOME names an installation. $GREPLORE_BENCH_SHARE=4 takes every fourth file of the
library, and every fourth question of XQuAD.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from benchmarks.corpora import files_of, phrases, size_of
from benchmarks.quality import score_xquad, write_xquad
from benchmarks.speed import questions, side_by_side
from benchmarks.timing import median_ms, print_table, seconds, utf8_copy
from greplore import Corpus
from greplore.cluster.address import Address
from greplore.cluster.client import ClusterClient, as_lines, with_patience
from greplore.errors import GreploreError
from greplore.text.edges import size_of as bytes_in

NODES = 3
CANDIDATES = 48  # as many as the ranker takes at first
WINDOW_BYTES = 1200
START_SECONDS = 600


class Nodes:
    """OpenSearch refuses to run as root, so root runs it as `nobody`."""

    def __init__(self, home: Path, folder: Path) -> None:
        self._home, self._folder = home, folder
        with ExitStack() as stack:
            servers = [
                stack.enter_context(socket.create_server(("127.0.0.1", 0)))
                for _ in range(2 * NODES)
            ]
            ports = [server.getsockname()[1] for server in servers]
        self._ports, self._transport_ports = ports[:NODES], ports[NODES:]
        self._user = {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}
        self._running = [self._start(number) for number in range(NODES)]
        self.client = ClusterClient(Address.parse(self.url("none")))

    def url(self, name: str) -> str:
        return f"opensearch://{','.join(f'127.0.0.1:{port}' for port in self._ports)}/{name}"

    def wait_until_whole(self) -> None:
        wanted = {
            "wait_for_nodes": NODES,
            "wait_for_status": "green",
            "wait_for_no_relocating_shards": "true",
        }
        end = time.monotonic() + START_SECONDS
        while time.monotonic() < end:
            with suppress(GreploreError):
                self.client.request("GET", "/_cluster/health", **wanted)
                return
            time.sleep(1)
        raise SystemExit((self._folder / "n0.log").read_text()[-3000:])

    def kill_manager(self) -> int:
        state = self.client.request("GET", "/_cluster/state/cluster_manager_node,nodes")
        number = int(state["nodes"][state["cluster_manager_node"]]["name"][1:])
        self._running[number].kill()
        self._running[number].wait()
        return number

    def restart(self, number: int) -> None:
        self._running[number] = self._start(number)
        self.wait_until_whole()

    def close(self) -> None:
        for process in self._running:
            process.kill()
            process.wait()

    def _start(self, number: int) -> subprocess.Popen[bytes]:
        own = self._folder / f"n{number}"
        if not own.exists():
            options = shutil.copytree(self._home / "config", own / "config") / "jvm.options"
            lines = options.read_text().splitlines(keepends=True)
            options.write_text(
                "".join(e for e in lines if "logs/" not in e and "HeapDump" not in e)
            )
            for path in [own, *own.rglob("*")] if self._user else ():
                shutil.chown(path, "nobody")
        settings = {
            "node.name": f"n{number}",
            "path.data": own / "data",
            "path.logs": own / "logs",
            "network.host": "127.0.0.1",
            "http.port": self._ports[number],
            "transport.port": self._transport_ports[number],
            "discovery.seed_hosts": ",".join(f"127.0.0.1:{p}" for p in self._transport_ports),
            "cluster.initial_cluster_manager_nodes": ",".join(f"n{n}" for n in range(NODES)),
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        environment = {"OPENSEARCH_JAVA_OPTS": "-Xms1g -Xmx1g", **os.environ}
        environment |= {"OPENSEARCH_PATH_CONF": str(own / "config"), "OPENSEARCH_TMPDIR": str(own)}
        command = [self._home / "bin/opensearch", *(f"-E{k}={v}" for k, v in settings.items())]
        with own.with_suffix(".log").open("ab") as log:
            return subprocess.Popen(
                command, env=environment, cwd=own, stdout=log, stderr=log, **self._user
            )


def sync_command(folder: Path, url: str, *flags: str) -> list[str]:
    return [sys.executable, "-m", "greplore", "sync", str(folder), url, *flags]


def sync(folder: Path, url: str, *flags: str) -> None:
    subprocess.run(sync_command(folder, url, *flags), check=True, stdout=subprocess.DEVNULL)


def store_size(client: ClusterClient, names: str) -> int:
    return client.request("GET", f"/{names}/_stats/store")["_all"]["primaries"]["store"][
        "size_in_bytes"
    ]


def windows(corpus: Corpus) -> Iterator[dict[str, str]]:
    """The same text, in pieces of the size of greplore's windows."""
    for document in corpus._view().documents():
        text = document.body.text()
        step = WINDOW_BYTES * max(len(text), 1) // max(bytes_in(text), 1)
        for start in range(0, len(text), step):
            yield {"path": document.path, "text": text[start : start + step]}


def index_for_bm25(client: ClusterClient, corpus: Corpus) -> None:
    """OpenSearch as it comes: its BM25, and its analyser for English and Chinese together."""
    fields = {
        "path": {"type": "keyword"},
        "text": {"type": "text", "analyzer": "cjk", "index_options": "freqs"},
    }
    settings = {"number_of_shards": NODES, "number_of_replicas": 1, "refresh_interval": -1}
    client.request("PUT", "/bm25", {"settings": settings, "mappings": {"properties": fields}})
    documents = list(windows(corpus))
    for first in range(0, len(documents), 2000):
        lines = as_lines(
            e for each in documents[first : first + 2000] for e in ({"index": {}}, each)
        )
        assert not client.request("POST", "/bm25/_bulk", lines, timeout=600)["errors"]
    client.request("POST", "/bm25/_refresh", timeout=600)


def counts(corpus: Corpus, phrase: str) -> list[object]:
    return list(corpus.search(phrase, mode="phrase", files_with_matches=True, limit=1000).files)


def speed_rows(data: Path, nodes: Nodes, local: Corpus, texts: list[str]) -> list[list[str]]:
    remote = Corpus(nodes.url("library"))

    def bare(question: str) -> None:
        body = {"size": CANDIDATES, "query": {"match": {"text": question}}}
        assert nodes.client.request("POST", "/bm25/_search", body)["_shards"]["failed"] == 0

    nodes.client.request("POST", "/_cache/clear")  # XQuAD has asked these questions before
    asked, rows = questions(data, 400), []
    english, chinese = asked[:200], asked[200:]
    side_by_side(remote.search, bare, english[:100] + chinese[:100])  # warms the nodes' compilers
    for name, some in (("English", english[100:]), ("Chinese", chinese[100:])):
        ours, theirs = side_by_side(remote.search, bare, some)
        embedded = median_ms(local.search, some)
        measured = f"{ours:.0f} ms, {ours / theirs:.1f}× bare BM25's {theirs:.0f} ms"
        rows.append([f"A question in {name}", measured, f"{embedded:.0f} ms"])
    times = (
        median_ms(lambda text, c=c: c.search(text, mode="phrase"), texts) for c in (remote, local)
    )
    return [*rows, ["A phrase", *(f"{each:.0f} ms" for each in times)]]


def searches_while_a_node_dies(nodes: Nodes, local: Corpus, name: str, texts: list[str]) -> str:
    """Kills the cluster's manager a third of the way through, and starts it again at the end."""
    remote, outcomes = Corpus(nodes.url(name)), Counter[str]()
    for at, text in enumerate(texts):
        if at == len(texts) // 3:
            killed = nodes.kill_manager()
        try:
            result = remote.search(text, mode="phrase")
        except GreploreError:
            outcomes["errors"] += 1
            continue
        is_right = result.total_matches == local.search(text, mode="phrase").total_matches
        outcomes[
            "whole"
            if result.complete and is_right
            else "WRONG"
            if result.complete
            else "marked incomplete"
        ] += 1
    nodes.restart(killed)
    return ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items())


def sync_while_a_node_dies(nodes: Nodes, folder: Path, local: Corpus) -> str:
    url = nodes.url("killed")
    with subprocess.Popen(sync_command(folder, url), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            time.sleep(0.2)
            with suppress(GreploreError):
                stats = nodes.client.request("GET", "/killed/_stats/indexing")["_all"]
                if stats["primaries"].get("indexing", {}).get("index_total"):
                    break
        assert process.poll() is None, "the sync ended before a node was killed"
        killed = nodes.kill_manager()
    view = with_patience(60, Corpus(url)._view)
    files = list(local._view().documents())
    whole = sum(
        d.path in view and view.document(d.path).body.text() == d.body.text() for d in files
    )
    is_same = all(counts(Corpus(url), text) == counts(local, text) for text in ("e", "之"))
    nodes.restart(killed)
    said = f"exit status {process.returncode}; {whole} of {len(files)} files whole"
    return f"{said}; counts {'equal' if is_same else 'DIFFER'}"


def copy_share(library: Path, target: Path, step: int) -> Path:
    for file in files_of(library)[::step]:
        (target / file.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(file, target / file.parent.name)
    return target


def run(data: Path) -> None:
    if not (home := os.environ.get("OPENSEARCH_HOME")):
        print("Skipped: set OPENSEARCH_HOME, as docs/cluster.md says.")
        return
    share = int(os.environ.get("GREPLORE_BENCH_SHARE", "1"))
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        (scratch := Path(name)).chmod(0o755)
        nodes = stack.enter_context(closing(Nodes(Path(home), scratch)))
        folder = utf8_copy(
            copy_share(data / "library", scratch / "given", share), scratch / "library"
        )
        small = copy_share(folder, scratch / "small", max(10 // share, 1))
        texts, xquad = phrases(folder, 100), write_xquad(data, folder)
        local, size = Corpus(folder), size_of(folder)
        print(f"{local.warm()} files, {size / 1e6:.0f} MB")
        nodes.wait_until_whole()

        def rows() -> Iterator[list[str]]:
            url = nodes.url("library")
            took = seconds(sync, folder, url)
            yield ["The first sync", f"{took:.0f} s, {size / 1e6 / took:.1f} MB/s", ""]
            yield ["A sync with no change", f"{seconds(sync, folder, url):.1f} s", ""]
            nodes.client.request("POST", "/library*/_flush", timeout=600)
            yield [
                "Index size, each copy",
                f"{store_size(nodes.client, 'library*') / size:.1f}× the text",
                "",
            ]
            remote = Corpus(url)
            same = sum(counts(remote, text) == counts(local, text) for text in texts)
            yield ["Phrases with the same count in every file", f"{same} of {len(texts)}", ""]
            for language, some in xquad.items():
                arms = (score_xquad(corpus, some[::share]).arms[0] for corpus in (remote, local))
                yield [f"XQuAD, {language}", *(f"{arm['evidence_all']:.1%}" for arm in arms)]
            index_for_bm25(nodes.client, local)
            yield from speed_rows(data, nodes, local, texts)
            yield ["Load average", f"{os.getloadavg()[0]:.1f} on {os.cpu_count()} cores", ""]
            nodes.client.request("DELETE", "/bm25")
            yield [
                "Searches while a node dies",
                searches_while_a_node_dies(nodes, local, "library", texts),
                "",
            ]
            yield [
                "A sync while a node dies",
                sync_while_a_node_dies(nodes, small, Corpus(small)),
                "",
            ]
            nodes.client.request("DELETE", "/library*")
            sync(small, nodes.url("killed"), "--replicas", "0")
            nodes.wait_until_whole()
            yield [
                "Searches while a node dies, no replica",
                searches_while_a_node_dies(nodes, Corpus(small), "killed", texts),
                "",
            ]

        print_table(["", "cluster", "embedded"], rows())
