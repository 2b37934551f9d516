"""What a tool call adds to a search, and the MCP server under many clients."""

import asyncio
import os
import random
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters

from benchmarks.timing import print_table, run_command, seconds
from greplore import Corpus, Toolbox

QUERIES = ("ginger", "the love of God", "how should a king treat his enemies", "黄芪 补气", "人参")
REPEATS = 30
CLIENTS = 8
CALLS = 1_000
ROUNDS = 4

Calls = list[tuple[str, dict[str, Any]]]


def run(data: Path) -> None:
    library = data / "library"
    corpus = Corpus(library)
    corpus.warm()
    command = [sys.executable, "-m", "greplore", "mcp", str(library)]
    server = subprocess.Popen([*command, "--port", "0"], stderr=subprocess.PIPE, text=True)
    try:
        assert server.stderr
        url = server.stderr.readline().split()[-1]
        asyncio.run(_overhead(corpus, command, url))
        asyncio.run(_load(corpus, url, server.pid))
    finally:
        server.terminate()
        server.wait()


async def _overhead(corpus: Corpus, command: list[str], url: str) -> None:
    """Each call is paired with the same search in this process, made just before it."""
    toolbox = Toolbox(corpus)
    stdio = StdioServerParameters(command=command[0], args=command[1:], env=dict(os.environ))
    added: dict[str, list[float]] = {"Toolbox.call": [], "stdio": [], "HTTP": []}
    searches = []
    async with Client(stdio) as by_stdio, Client(url) as by_http:
        for query in QUERIES * REPEATS:
            arguments = {"query": query}
            corpus.search(query)
            searches.append(alone := seconds(corpus.search, query))
            took = seconds(toolbox.call, "knowledge_search", arguments)
            added["Toolbox.call"].append(took - alone)
            for door, client in (("stdio", by_stdio), ("HTTP", by_http)):
                start = time.perf_counter()
                result = await client.call_tool("knowledge_search", arguments)
                added[door].append(time.perf_counter() - start - alone)
                if result.is_error:
                    raise RuntimeError(result.content)
    search_ms = f"{1000 * statistics.median(searches):.1f}"
    print_table(
        ["knowledge_search through", "search, median ms", "added, median ms (with the client)"],
        [[door, search_ms, f"{1000 * statistics.median(t):.2f}"] for door, t in added.items()],
    )


async def _load(corpus: Corpus, url: str, pid: int) -> None:
    async def work(calls: Calls) -> int:
        async with Client(url) as client:
            return sum([(await client.call_tool(*call)).is_error for call in calls])

    rows = []
    for round_number in range(1, ROUNDS + 1):
        calls = _mixed_calls(corpus, random.Random(round_number))
        start = time.perf_counter()
        failed = sum(await asyncio.gather(*(work(calls[n::CLIENTS]) for n in range(CLIENTS))))
        rate = len(calls) / (time.perf_counter() - start)
        rows.append([round_number * CALLS, failed, f"{rate:.0f}", *_megabytes(pid)])
    memory = ["server's RSS, MB", "without mapped files, MB"]
    print_table([f"calls from {CLIENTS} clients", "failed", "calls/s", *memory], rows)


def _megabytes(pid: int) -> list[object]:
    """RSS grows as more of the mapped cache is touched. Only Linux reports the rest apart."""
    status = Path(f"/proc/{pid}/status")
    own = re.search(r"RssAnon:\s+(\d+)", status.read_text()) if status.exists() else None
    resident = int(run_command("ps", "-o", "rss=", "-p", pid))
    return [resident // 1024, int(own[1]) // 1024 if own else "unknown"]


def _mixed_calls(corpus: Corpus, chance: random.Random) -> Calls:
    paths = corpus._view().with_roles("source").paths
    calls: Calls = []
    while len(calls) < CALLS:
        path, query = chance.choice(paths), chance.choice(QUERIES)
        search = {"path": path, "pattern": query.split()[0]}
        calls += [
            ("knowledge_search", {"query": query, "mode": chance.choice(["auto", "phrase"])}),
            ("list_directory", {"path": path.rpartition("/")[0]}),
            ("search_files", {"pattern": f"*{chance.randrange(10)}*"}),
            ("search_in_file", {**search, "contextLines": 1}),
            ("batch_search_in_files", {"searches": [search], "isFuzzy": chance.random() < 0.2}),
            ("read_file_lines", {"path": path, "offset": -chance.randint(1, 500)}),
            ("outline", {"path": path}),
            ("verify_quotes", {"text": f'It says "{query}, and nothing more".'}),
        ]
    chance.shuffle(calls)
    return calls[:CALLS]
