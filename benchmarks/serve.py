"""32 clients on `greplore serve` for a minute. $GREPLORE_BENCH_SECONDS sets another length.

$GREPLORE_BENCH_BASELINE may name the `src` folder of another version, to measure beside it.
"""

import http.client
import json
import os
import random
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Thread
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

import psutil

from benchmarks.timing import print_table
from greplore import Corpus

CLIENTS = 32
INTERVALS = 6
# Enough that few requests are repeated, so that no memo of a query can flatter the result.
REQUESTS = 20_000
SHARES = {"ranked search": 5, "phrase search": 2, "read": 2, "verify": 1}


class Request(NamedTuple):
    kind: str
    address: str
    body: bytes | None = None


class Outcome(NamedTuple):
    kind: str
    ended: float
    seconds: float
    failed: bool


def run(data: Path) -> None:
    library = data / "library"
    requests = _requests(Corpus(library))
    if baseline := os.environ.get("GREPLORE_BENCH_BASELINE"):
        print("\nThe baseline:")
        _serve(library, requests, [], {"PYTHONPATH": baseline})
    for workers in sorted({1, os.cpu_count() or 1}):
        print(f"\nWith --workers {workers}:")
        _serve(library, requests, ["--workers", str(workers)], {})


def _serve(library: Path, requests: list[Request], flags: list[str], changes: dict) -> None:
    command, environment = [sys.executable, "-m", "greplore"], os.environ | changes
    subprocess.run([*command, "cache", "warm", library], env=environment, capture_output=True)
    command += ["serve", str(library), "--port", "0", "--quiet", *flags]
    server = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment)
    try:
        assert server.stderr
        host = urlsplit(server.stderr.readline().split()[-1]).netloc
        Thread(target=sys.stderr.writelines, args=[server.stderr], daemon=True).start()
        _measure(host, requests, psutil.Process(server.pid))
    finally:
        server.terminate()
        server.wait()


def _requests(corpus: Corpus) -> list[Request]:
    """Each is made of words from a random line of a random book."""
    chance = random.Random(0)
    documents = [each for each in corpus._view().documents() if each.body.length > 1000]
    requests: list[Request] = []
    while len(requests) < REQUESTS:
        document = chance.choice(documents)
        excerpt = document.body.read(at := chance.randrange(document.body.length), at + 200)
        text = max(excerpt.text.replace('"', "\n").splitlines(), key=len, default="").strip()
        is_spaced = text.count(" ") > 4
        words = " ".join(text.split()[1:-1][:8]) if is_spaced else text[:12]
        if sum(map(str.isalnum, words)) < 6:
            continue
        [kind] = chance.choices(list(SHARES), list(SHARES.values()))
        if kind == "verify":
            body = json.dumps({"text": f'It says "{words}".'}).encode()
            requests.append(Request(kind, "/api/verify", body))
        elif kind == "read":
            place = {"path": document.path, "start_line": excerpt.line}
            query = urlencode(place | {"end_line": excerpt.line + 60})
            requests.append(Request(kind, f"/api/read?{query}"))
        else:
            mode = "auto" if kind == "ranked search" else "phrase"
            requests.append(Request(kind, f"/api/search?{urlencode({'q': words, 'mode': mode})}"))
    return requests


def _client(host: str, requests: list[Request], until: float) -> list[Outcome]:
    """Sends its next request as soon as the last is answered."""
    connection = http.client.HTTPConnection(host, timeout=120)
    outcomes: list[Outcome] = []
    while (started := time.perf_counter()) < until:
        kind, address, body = requests[len(outcomes) % len(requests)]
        try:
            method = "POST" if body else "GET"
            connection.request(method, address, body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            failed = "error" in json.load(response) or response.status != 200
        except (OSError, ValueError, http.client.HTTPException):
            connection.close()
            failed = True
        ended = time.perf_counter()
        outcomes.append(Outcome(kind, ended, ended - started, failed))
    connection.close()
    return outcomes


def _measure(host: str, requests: list[Request], server: psutil.Process) -> None:
    length = float(os.environ.get("GREPLORE_BENCH_SECONDS", "60"))
    step = length / INTERVALS
    # This also has the server load its code and open its cache.
    alone = _client(host, requests[::-1], time.perf_counter() + step)
    start = time.perf_counter()
    memory = []
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [
            pool.submit(_client, host, requests[n::CLIENTS], start + length) for n in range(CLIENTS)
        ]
        for interval in range(1, INTERVALS + 1):
            time.sleep(max(0.0, start + interval * step - time.perf_counter()))
            memory.append([each.memory_info() for each in (server, *server.children(True))])
    outcomes = [outcome for client in clients for outcome in client.result()]

    rows = []
    for interval, used in enumerate(memory):
        count = sum(int((each.ended - start) / step) == interval for each in outcomes)
        # The rest is the mapped cache, which the system may drop at any time.
        rss = sum(each.rss for each in used)
        own = rss - sum(getattr(each, "shared", 0) for each in used)
        rate = f"{count / step:.0f}"
        rows.append([f"{(interval + 1) * step:.0f}", rate, rss // 10**6, own // 10**6])
    print_table(["after, s", "requests/s", "server's RSS, MB", "of it not mapped files, MB"], rows)
    print_table(
        ["request", "clients", "sent", "errors", "median, ms", "95%, ms", "99%, ms"],
        [*_latencies(alone, 1), *_latencies(outcomes, CLIENTS)],
    )


def _latencies(outcomes: list[Outcome], clients: int) -> list[list[object]]:
    by_kind = defaultdict(list)
    for outcome in outcomes:
        by_kind[outcome.kind].append(outcome)
    rows: list[list[object]] = []
    for kind, some in [*sorted(by_kind.items()), ("all", outcomes)]:
        if len(some) > 1:
            cuts = statistics.quantiles([o.seconds for o in some], n=100, method="inclusive")
            times = [f"{1000 * cuts[share - 1]:.0f}" for share in (50, 95, 99)]
            rows.append([kind, clients, len(some), sum(o.failed for o in some), *times])
    return rows
