"""A real server process, driven by the official client."""

import json
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

import anyio
import pytest
from mcp import Client
from mcp_support import COMMAND, PLAIN, SECRET, http, stdio, ways_out
from support import write_files

pytestmark = pytest.mark.anyio

# Serves a store whose reading waits for a file to appear, and a tool that does the same.
HELD_SERVER = """
import os, sys, time
from greplore import Corpus, Toolbox
from greplore.sources.mapping import MappingStore
from greplore.mcp import serve

def wait():
    print("a stray line", flush=True)
    while not os.path.exists(sys.argv[1]):
        time.sleep(0.01)

class Held(MappingStore):
    def read(self, path):
        wait()
        return super().read(path)

def quick():
    return "done"

box = Toolbox(Corpus(Held({"tcm/a.txt": "ginger"})), tools=[wait, quick])
serve(box, http="--port" in sys.argv, port=0)
"""


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(params=["stdio", "http"])
def start(request):
    with ExitStack() as stack:
        over_http = request.param == "http"
        yield (lambda *a, **k: stack.enter_context(http(*a, **k))) if over_http else stdio


async def text_of(client, name, **arguments):
    result = await client.call_tool(name, arguments)
    [content] = result.content
    assert not result.is_error and result.structured_content is None, content.text
    return content.text


def collections_in(listing):
    return listing.tools[0].input_schema["properties"]["collection"]["enum"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_every_tool_answers(start, root, mode):
    write_files(root, PLAIN)
    path = "tcm/diet.md"
    calls = {
        "knowledge_search": ({"query": "生薑", "limit": "7", "mode": None}, "生姜味辛"),
        "list_directory": ({"path": "tcm"}, "diet.md"),
        "search_files": ({"directory": ".", "pattern": "*.md"}, path),
        "search_in_file": ({"path": path, "pattern": "Ginger"}, "2: Ginger"),
        "batch_search_in_files": (
            {"searches": [{"path": path, "pattern": "stomack"}], "isFuzzy": True},
            '"stomach", similarity 0.86',
        ),
        "read_file_lines": ({"path": path, "offset": -1.0}, "3: 生姜味辛。"),
        "outline": ({"path": path}, "1: Roots"),
        "verify_quotes": ({"text": '"Ginger warms the stomach"'}, f"[{path}:2]"),
        "grep": ({"pattern": "Gin.er"}, f"{path}\n2: Ginger"),
    }
    c_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    async with Client(start(root, env=c_locale), mode=mode) as client:
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools] == list(calls)
        assert all(tool.annotations.read_only_hint for tool in tools)
        assert "knowledge_search" in client.instructions
        for name, arguments in (("nothing", {}), ("outline", {"path": ["a"]})):
            assert (await client.call_tool(name, arguments)).is_error
        for name, (arguments, expected) in calls.items():
            assert expected in await text_of(client, name, **arguments)


async def test_no_way_leads_out_of_the_root(start, root):
    calls = ways_out(root)
    async with Client(start(root)) as client:
        for name, arguments in calls:
            result = await client.call_tool(name, arguments)
            text = result.content[0].text
            assert result.is_error, (name, arguments, text)
            assert SECRET not in text and "private" not in text and str(root.parent) not in text
        texts = [
            await text_of(client, "knowledge_search", query="sword.*", mode="regex"),
            await text_of(client, "search_files", pattern="**/*"),
            await text_of(client, "search_files", pattern=f"{root}-private/*"),
            await text_of(client, "list_directory"),
            await text_of(client, "verify_quotes", text='"swordfisch" [link.txt:1]'),
        ]
        assert not [t for t in texts for word in (SECRET, "vault", ".env", "private") if word in t]


async def test_neither_the_reading_nor_a_slow_call_holds_up_the_rest(start, tmp_path):
    release, answers = tmp_path / "release", []
    async with Client(start(release, command=[sys.executable, "-c", HELD_SERVER])) as client:

        async def ask(name, arguments):
            answers.append(await text_of(client, name, **arguments))

        with anyio.fail_after(30):
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(ask, "knowledge_search", {"query": "ginger"})
                tasks.start_soon(ask, "wait", {})
                assert collections_in(await client.list_tools()) == ["tcm"]
                await ask("quick", {})
                assert answers == ["done"]
                release.touch()
    assert any("[tcm/a.txt:1]" in answer for answer in answers)


async def test_an_older_client_is_told_of_a_new_collection(root):
    write_files(root, PLAIN)
    told = anyio.Event()

    async def on_message(message):
        if getattr(message, "method", "") == "notifications/tools/list_changed":
            told.set()

    async with Client(stdio(root), mode="legacy", message_handler=on_message) as client:
        assert collections_in(await client.list_tools()) == ["en", "tcm"]
        write_files(root, {"new/a.txt": "quince"})
        assert "new/a.txt" in await text_of(client, "knowledge_search", query="quince")
        with anyio.fail_after(20):
            await told.wait()
        assert collections_in(await client.list_tools()) == ["en", "new", "tcm"]


async def test_a_listening_client_is_told_of_a_new_collection(start, root):
    write_files(root, {**PLAIN, "tcm/sun/a.txt": "x"})
    async with Client(start(root, "-c", "tcm")) as client:
        assert collections_in(await client.list_tools()) == ["tcm", "tcm/sun"]
        with anyio.fail_after(20):
            async with client.listen(tools_list_changed=True) as changes:
                write_files(root, {"tcm/new/a.txt": "quince"})
                assert "en/" not in await text_of(client, "list_directory")
                await anext(aiter(changes))
        assert "tcm/new" in collections_in(await client.list_tools())


def test_piped_requests_are_answered_and_nothing_else_is_printed(root):
    write_files(root, PLAIN)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "pipe", "version": "1"}
    search = {"name": "knowledge_search", "arguments": {"query": "生姜"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": search},
    ]
    lines = [json.dumps({"jsonrpc": "2.0", **m}, ensure_ascii=False).encode() for m in messages]
    lines.insert(2, b"not json \xff")
    done = subprocess.run(
        [*COMMAND, root], input=b"\n".join([*lines, b""]), capture_output=True, timeout=60
    )
    replies = {reply["id"]: reply for reply in map(json.loads, done.stdout.splitlines())}
    assert done.returncode == 0 and "生姜味辛" in replies[2]["result"]["content"][0]["text"]


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_stops_a_server_that_waits_for_input(root):
    pipe = subprocess.PIPE
    with subprocess.Popen([*COMMAND, root], stdin=pipe, stdout=pipe, stderr=pipe) as process:
        process.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        process.stdin.flush()
        process.stdout.readline()
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert process.wait(10) in (130, -signal.SIGINT)
        assert b"Traceback" not in process.stderr.read()


def test_a_wrong_root_or_collection_stops_the_server_at_once(cli, root):
    write_files(root, PLAIN)
    for arguments, cause in (([root / "gone"], "Cannot open"), ([root, "-c", "tmc"], "en, tcm")):
        done = cli("mcp", *arguments)
        assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr


async def test_memory_tools_are_served_and_marked_truthfully(start, root, tmp_path):
    write_files(root, PLAIN)
    async with Client(start(root, "--memory", tmp_path / "notes")) as client:
        listing = await client.list_tools()
        hints = {tool.name: tool.annotations for tool in listing.tools}
        writers = {name: h.destructive_hint for name, h in hints.items() if not h.read_only_hint}
        assert writers == {"remember": False, "forget": True}
        assert len(listing.model_dump_json(by_alias=True, exclude_none=True)) < 7000
        assert collections_in(listing) == ["en", "tcm"]

        saved = await text_of(client, "remember", text="PR #696 was merged on 3 March 2024.")
        assert "#696" in await text_of(client, "recall", query=696)
        assert "#696" in await text_of(client, "grep_memory", pattern=r"#\d+")
        assert "2024-03-03" in await text_of(client, "timeline")
        await text_of(client, "forget", id=saved.split()[-1])
        assert "No matches" in await text_of(client, "recall", query=696)


def test_a_home_folder_is_not_served_by_default(cli, root):
    done = cli("mcp", cwd=root, env={"HOME": str(root), "USERPROFILE": str(root)})
    assert done.returncode == 2 and "Name the folder" in done.stderr


def test_bad_messages_get_errors_and_the_sdk_is_not_loaded(root):
    version = {"_meta": {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}}
    messages = [
        ["a batch"],
        {"id": [], "method": "ping"},
        {"id": 1, "method": "ping", "params": {"pad": "x" * (5 << 20)}},
        {"id": 2, "method": "prompts/list"},
        {"id": 3, "method": "tools/call", "params": {"name": 7}},
        {"id": 4, "method": "tools/list", "params": version},
        {"id": 6},
        {"id": 7, "method": ["ping"]},
        {"id": 8, "result": {}},
        {"method": "notifications/cancelled", "params": {"requestId": {}}},
        {"id": 5, "method": "initialize", "params": {"protocolVersion": "2099-01-01"}},
    ]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], root],
        input="\n".join(["[" * 100_000, *map(json.dumps, messages)]),
        capture_output=True,
        text=True,
    )
    *errors, hello = map(json.loads, done.stdout.splitlines())
    assert [(each["id"], each["error"]["code"]) for each in errors] == [
        *[(None, -32700), (None, -32600), (None, -32600), (None, -32600)],
        *[(2, -32601), (3, -32602), (4, -32022), (6, -32600), (7, -32600)],
    ]
    assert hello["result"]["protocolVersion"] == "2025-11-25"
    assert "greplore.mcp.stdio" in done.stderr and "pydantic" not in done.stderr
