import asyncio
import logging
import re
import subprocess
import sys

import httpx2
import pytest
from serving import BOOKS, DIET, GARDEN, refusal
from support import write_files

from greplore.cli import main
from greplore.errors import InputError
from greplore.mcp.guard import MAX_BODY_BYTES
from greplore.web import create_app

PRIVATE = ["/api/search?q=roses", "/api/library", "/v1/models", "/openapi.json", "/mcp"]


def test_another_host_name_or_origin_is_refused(serve):
    client = serve()
    for address in ["/", *PRIVATE]:
        assert refusal(client.get(address, headers={"host": "elsewhere.test"}))[0] == 421
        assert refusal(client.get(address, headers={"origin": "http://elsewhere.test"}))[0] == 403
    assert client.get(PRIVATE[0], headers={"origin": client.url}).status_code == 200


def test_any_address_but_loopback_needs_a_token(root):
    # Making the app binds nothing.
    with pytest.raises(InputError, match="needs a token"):
        create_app(root, host="0.0.0.0")


def test_with_a_token_only_the_page_and_health_are_open(serve):
    client = serve(token="sesame")
    for address in PRIVATE:
        assert refusal(client.get(address))[0] == 401
        assert client.get(address, headers={"authorization": "Bearer wrong"}).status_code == 401
    assert client.get(PRIVATE[0], headers={"authorization": "Bearer sesame"}).status_code == 200
    assert all(client.get(each).status_code == 200 for each in ["/", "/static/app.js", "/health"])


def test_a_large_body_gets_413_with_or_without_a_length(serve):
    client, body = serve(), b" " * (MAX_BODY_BYTES + 1)
    assert refusal(client.post("/api/verify", content=body))[0] == 413
    assert refusal(client.post("/v1/chat/completions", content=iter([body])))[0] == 413


def test_nothing_outside_the_root_or_hidden_is_readable(serve, root, tmp_path):
    outside = write_files(tmp_path, {"outside/secret.txt": "KEY=hunter2"}) / "outside"
    if sys.platform != "win32":
        (root / "link.txt").symlink_to(outside / "secret.txt")
        (root / "linked").symlink_to(outside)
    client = serve()
    paths = ["../outside/secret.txt", "garden/../../outside/secret.txt", "..\\outside\\secret.txt"]
    paths += [str(outside / "secret.txt"), "link.txt", "linked/secret.txt", ".env", "a\0b", ""]
    for path in [*paths, "garden/ada/ada.soul.md"]:
        for route in ("read", "outline"):
            assert client.get(f"/api/{route}", params={"path": path}).status_code == 404
    assert client.get("/api/library?folder=../outside").status_code == 404
    assert client.get("/api/search?q=hunter2&collection=../outside").status_code == 404
    assert client.get("/static/%2e%2e/app.py").status_code == 404
    assert not client.get("/api/search?q=hunter2+nightjar").json()["passages"]
    assert "nightjar" not in client.get("/api/personas").text


def test_a_server_of_one_collection_shows_no_other(serve):
    client = serve(collection="tcm")
    assert client.get("/api/read", params={"path": DIET}).status_code == 200
    assert client.get("/api/read", params={"path": GARDEN}).status_code == 404
    for address in ["/api/collections", "/api/library", "/api/personas", "/api/search?q=roses"]:
        assert "garden" not in client.get(address).raise_for_status().text


def test_the_page_may_load_only_from_its_own_server(serve):
    policy = serve().get("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy and not re.search(r"unsafe|\*|https?:", policy)


def test_each_request_is_logged_on_one_line_without_its_query(serve, caplog):
    client = serve()
    with caplog.at_level(logging.INFO, "greplore.web"):
        client.get("/api/search?q=private")
        client.get("/a%0Ab")
        client.get("/health")
    lines = [record.getMessage() for record in caplog.records if record.name == "greplore.web"]
    assert re.fullmatch(r"127.0.0.1 GET /api/search 200 \d+ ms", lines[0])
    assert "GET /a%0Ab 404" in lines[1]


def test_the_command_serves_the_api_and_mcp_on_one_port(root):
    from mcp import Client

    async def search_over_mcp(url):
        async with Client(f"{url}/mcp") as client:
            return await client.call_tool("knowledge_search", {"query": "prune roses"})

    command = [sys.executable, "-m", "greplore", "serve", write_files(root, BOOKS), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as server:
        try:
            url = re.search(r"http://127.0.0.1:\d+", server.stderr.readline())[0]
            reply = httpx2.get(f"{url}/api/search?q=roses", trust_env=False, timeout=60)
            assert reply.json()["passages"][0]["path"] == GARDEN
            assert "late winter" in asyncio.run(search_over_mcp(url)).content[0].text
        finally:
            server.terminate()
        log = server.stderr.read()
    assert "GET /api/search 200" in log and "Traceback" not in log


def test_the_command_refuses_a_wrong_start_in_one_line(root, capsys, caplog):
    caplog.set_level(logging.INFO, "greplore.web")  # puts back the level that the command sets
    for flags in (["--max-runs", "0"], ["-c", "nowhere"]):
        assert main(["serve", str(write_files(root, BOOKS)), "--port", "0", *flags]) == 2
        assert len(capsys.readouterr().err.splitlines()) == 1
