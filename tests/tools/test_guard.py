import socket

import anyio
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp_support import PLAIN, http
from support import write_files

from greplore import GreploreError
from greplore.mcp.guard import Guard


async def echo(scope, receive, send):
    body = (await receive())["body"]
    await send({"type": "http.response.start", "status": 200, "headers": []})
    await send({"type": "http.response.body", "body": body})


def post(guard, path="/", content=b"", **headers):
    """In this process: no socket is opened, whatever the guard's host."""

    async def run():
        transport = httpx2.ASGITransport(guard)
        async with httpx2.AsyncClient(transport=transport, base_url="http://127.0.0.1:1") as client:
            return await client.post(path, content=content, headers=headers)

    return anyio.run(run)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"host": "LOCALHOST:80", "origin": "http://localhost:3000"}, 200),
        ({"host": "[::1]:80"}, 200),
        ({"host": "other.example"}, 421),
        ({"host": "localhost.other.example:80"}, 421),
        ({"host": "127.0.0.1@other.example"}, 421),
        ({"host": ""}, 421),
        ({"origin": "https://other.example"}, 403),
        ({"origin": "http://127.0.0.1.other.example"}, 403),
        ({"origin": "null"}, 403),
    ],
)
def test_host_and_origin_must_be_local(headers, status):
    assert post(Guard(echo), **headers).status_code == status


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "files.example"])
def test_any_other_address_needs_a_token(host):
    for token in (None, ""):
        with pytest.raises(GreploreError, match="needs a token"):
            Guard(echo, host=host, token=token)


def test_the_command_refuses_another_address_before_it_binds(root, monkeypatch, capsys):
    from greplore.cli import main

    monkeypatch.delenv("GREPLORE_TOKEN", raising=False)
    monkeypatch.setattr("greplore.mcp.listen.listen", lambda *_, **__: pytest.fail("it listened"))
    assert main(["mcp", str(root), "--host", "192.0.2.1"]) == 2
    assert "needs a token" in capsys.readouterr().err


def test_the_token_is_checked_except_on_public_paths():
    guard = Guard(echo, host="192.0.2.1", token="key", is_public=lambda path: path == "/health")
    good = {"host": "files.example", "authorization": "bearer key"}
    assert post(guard, **good, origin="https://files.example").status_code == 200
    assert post(guard, **good, origin="https://other.example").status_code == 403
    assert post(guard, "/health").status_code == 200
    for wrong in ("", "Bearer", "Bearer ke", "Basic key", b"Bearer \xff"):
        refusal = post(guard, authorization=wrong)
        assert refusal.status_code == 401 and "Bearer" in refusal.json()["error"]["message"]


def test_a_body_is_limited_whether_or_not_it_states_its_length():
    async def chunks(count):
        for _ in range(count):
            yield b"x" * 10

    guard = Guard(echo, max_body_bytes=100)
    assert post(guard, content=chunks(10)).content == b"x" * 100
    assert post(guard, content=chunks(11)).status_code == 413
    assert post(guard, content=b"x" * 101).status_code == 413


def test_the_real_server_is_guarded(root):
    async def count_tools(url):
        async with (
            httpx2.AsyncClient(headers=bearer, trust_env=False) as web,
            Client(streamable_http_client(url, http_client=web)) as client,
        ):
            return len((await client.list_tools()).tools)

    bearer = {"authorization": "Bearer key"}
    with http(write_files(root, PLAIN), env={"GREPLORE_TOKEN": "key"}) as url:
        assert url.startswith("http://127.0.0.1:")
        wrong = [{}, {**bearer, "host": "other.example"}, {**bearer, "origin": "http://a.example"}]
        statuses = [httpx2.post(url, headers=h, trust_env=False).status_code for h in wrong]
        assert statuses == [401, 421, 403]
        assert anyio.run(count_tools, url) == 9


def test_a_port_in_use_is_a_clear_error(cli, root):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = cli("mcp", root, "--port", taken.getsockname()[1])
    assert done.returncode == 2 and "Give another --port" in done.stderr
