"""A search stops when nobody waits for it, and a forked child does not wait for its parent's."""

import json
import os
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest
from serving import eventually
from support import write_files

# Each search runs until its deadline, far off, or until it is cancelled, and leaves notes of both.
ENDLESS = """
import sys, time
from pathlib import Path
from greplore.search import engine
from greplore.cli import main

def search(view, request, deadline, *rest):
    Path("started").touch()
    while not deadline.passed():
        time.sleep(0.01)
    Path("stopped").touch()
    return real(view, request, deadline, *rest)

real, engine.search = engine.search, search
main(sys.argv[1:])
"""
FORKING = """
import os, signal, sys
from greplore import Corpus, Toolbox

toolbox = Toolbox(Corpus(sys.argv[1]))
getattr(toolbox, sys.argv[2])()
child = os.fork()
signal.alarm(60)
assert "z/last.txt" in toolbox.call("knowledge_search", {"query": "quince"}).text
assert "z" in toolbox.specs()[0].parameters["properties"]["collection"]["enum"]
sys.exit(child and os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""
CALL = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
CALL["params"] = {"name": "knowledge_search", "arguments": {"query": "tea"}}


@contextmanager
def server(root, *arguments):
    write_files(root, {"a.md": "tea"})
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    command = [sys.executable, "-c", ENDLESS, *arguments, root]
    with subprocess.Popen(command, cwd=root.parent, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_cancelled_call_stops_and_gets_no_response(root, tmp_path):
    with server(root, "mcp") as process:
        print(json.dumps(CALL), file=process.stdin, flush=True)
        eventually((tmp_path / "started").exists, 60)
        assert not (tmp_path / "stopped").exists()
        cancel = {"method": "notifications/cancelled", "params": {"requestId": 1}}
        assert process.communicate(json.dumps(cancel), timeout=30)[0] == ""
        assert (tmp_path / "stopped").exists()


def test_a_client_that_leaves_stops_its_search(root, tmp_path):
    body = json.dumps(CALL)
    headers = f"Accept: */*\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n"
    requests = [
        "GET /api/search?q=tea HTTP/1.1\r\nHost: localhost\r\n\r\n",
        f"POST /mcp HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n{body}",
    ]
    with server(root, "serve", "-q", "--port", "0") as process:
        port = int(process.stderr.readline().rpartition(":")[2])
        for request in requests:
            with socket.create_connection(("127.0.0.1", port)) as connection:
                connection.sendall(request.encode())
                eventually((tmp_path / "started").exists, 60)
                assert not (tmp_path / "stopped").exists()
            eventually((tmp_path / "stopped").exists)
            for name in ("started", "stopped"):
                (tmp_path / name).unlink()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("step", ["openai_schemas", "start"])
def test_a_child_forked_while_the_files_are_read_can_search(root, step):
    book = "".join(f"Line {n} of a long book about w{n}.\n" for n in range(20_000))
    write_files(root, {**{f"a/{n}.txt": book for n in range(20)}, "z/last.txt": "quince"})
    done = subprocess.run([sys.executable, "-c", FORKING, root, step], capture_output=True)
    assert done.returncode == 0, done.stderr
