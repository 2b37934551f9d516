"""One app for several users, mounted in another, and called from a named site."""

import json
import os
import re
import signal
import subprocess
import sys

import httpx2
import psutil
import pytest
from fastapi import FastAPI, HTTPException
from serving import eventually, refusal
from starlette.testclient import TestClient
from support import PROJECT, write_files

from greplore import Corpus, Memory
from greplore.errors import InputError
from greplore.models import Reply, ToolCall, Usage
from greplore.web import create_app

FILES = {
    "shared/plan.md": "# Plan\n\nThe harbour opens in spring.\n",
    "ada/roses.md": "# Roses\n\nPrune the harbour roses in winter.\n",
    "ada/ada.soul.md": "You are Ada.",
    "ada/deep/deep.soul.md": "You are Deep.",
    "ada/deep/soil.md": "Harbour soil is salty.\n",
    "zelda/merger.md": "# Takeover\n\nThe harbour password is swordfish today.\n",
    "zelda/zelda.soul.md": "You are Zelda.",
    "zelda/ledgers/scan.bin": b"\0\1\2",
    "zelda/.env": "swordfish",
}
SECRETS = ("zelda", "merger", "takeover", "swordfish", "ledgers")
DRAFT = '"The harbour password is swordfisch today" [plan.md:3]'
MCP_HEADERS = {"accept": "application/json, text/event-stream"}


def folders_of(request):
    if (user := request.headers.get("x-user")) == "banned":
        raise HTTPException(403, "You are banned.")
    return user and [user, "shared"]


class Parrot:
    """A model that searches once, and says all that it was told."""

    name, context_window = "parrot", 100_000

    def chat(self, messages, *_, **__):
        if any(message.role == "tool" for message in messages):
            return Reply(text=" ".join(m.content for m in messages), usage=Usage())
        call = ToolCall("1", "knowledge_search", '{"query": "harbour password"}')
        return Reply(text="", tool_calls=(call,), usage=Usage())


def mounted(app):
    site = FastAPI()
    site.mount("/kb", app)
    return TestClient(site, base_url="http://localhost/kb")


def mcp(client, user, method, **params):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    response = client.post("/mcp", json=message, headers={**MCP_HEADERS, "x-user": user})
    assert response.status_code == 200, response.text
    return response


def everything_told(client, user):
    """Each route's reply by name, for requests that name nothing of Zelda's."""
    headers = {"x-user": user}
    gets = ["search?q=harbour+password", "search?q=swordfisch", "search?q=sword.*&mode=regex"]
    gets += ["search?q=harbour&files_with_matches=1", "search?q=x&collection=zeld", "collections"]
    gets += ["library", "library?folder=zeld", "read?path=merge.md", "personas", "recall?q=code"]
    gets += ["memory", "timeline"]
    replies = {path: client.get(f"/api/{path}", headers=headers) for path in gets}
    replies |= {p: client.get(p, headers=headers) for p in ("/v1/models", "/v1/models/zeld")}
    messages = [{"role": "user", "content": "What is the password?"}]
    posts = {
        "/api/verify": {"text": DRAFT, "highlight": True},
        "/api/ask": {"question": "What is the password?"},
        "/v1/chat/completions": {"model": "greplore", "messages": messages},
    }
    replies |= {path: client.post(path, json=body, headers=headers) for path, body in posts.items()}
    calls = {
        "knowledge_search": {"query": "harbour password"},
        "list_directory": {},
        "grep": {"pattern": "harbour"},
        "search_files": {"pattern": "*"},
        "read_file_lines": {"path": "merge.md"},
        "verify_quotes": {"text": DRAFT},
        "recall": {"query": "code"},
    }
    replies |= {n: mcp(client, user, "tools/call", name=n, arguments=a) for n, a in calls.items()}
    replies["tools/list"] = mcp(client, user, "tools/list")
    return {name: reply.text.lower() for name, reply in replies.items()}


@pytest.fixture
def client(root, tmp_path):
    app = create_app(
        write_files(root, FILES),
        view_for=folders_of,
        memory=lambda request: Memory(tmp_path / "memories" / request.headers["x-user"]),
        model=Parrot(),
        max_rounds=1,
    )
    return mounted(app)


def test_no_route_tells_one_user_of_anothers_files_or_memories(client):
    note = {"text": "The code changed to swordfish on 3 March 2024."}
    assert client.post("/api/memory", json=note, headers={"x-user": "zelda"}).is_success

    def leaks(user):
        told = everything_told(client, user)
        return {name for name, text in told.items() if any(word in text for word in SECRETS)}, told

    found, told = leaks("zelda")
    assert found == set(told), "each request must be one that could leak"
    assert leaks("ada")[0] == set()


def test_anothers_files_change_no_byte_of_any_reply(root):
    """Scores, spellings, counts and warnings would each tell something of them."""
    own = {path: text for path, text in FILES.items() if not path.startswith("zelda/")}
    app = create_app(write_files(root, own), view_for=folders_of, model=Parrot(), max_rounds=1)
    client, headers = mounted(app), {"x-user": "ada"}
    searches = ["harbour+roses&explain=1", "quay", "harbor+swordfisch", "h%C3%A4user+prunes"]
    searches += ["harbour&since=2020", "harbour&where=owner=zelda", "harbour&where=ownr=x"]
    searches += ["harbour&glob=**/*.txt", "harbour+pasword&mode=fuzzy", "salty&mode=phrase"]
    gets = [f"/api/search?q={each}" for each in searches]
    gets += ["/api/library", "/api/library?folder=ada", "/api/read?path=zelda/.env", "/api/info"]
    gets += ["/api/outline?path=zelda/merger.md", "/api/personas", "/openapi.json"]
    calls = [
        ("knowledge_search", {"query": "harbour quay"}),
        ("grep", {"pattern": "harbour", "path": "zelda"}),
        ("grep", {"pattern": "swordfish"}),
        ("list_directory", {"path": "zelda/ledgers"}),
        ("list_directory", {}),
        ("read_file_lines", {"path": str(root / "zelda/merger.md")}),
        ("read_file_lines", {"path": "zelda/_compiled/gone.faq.md"}),
        ("search_files", {"pattern": "*.txt"}),
    ]
    cited = 'It is "The harbour password is swordfish today" [zelda/merger.md:3], 5 g [old.txt:1].'

    def told():
        replies = [client.get(path, headers=headers) for path in gets]
        draft = {"text": cited, "strict": True, "fix": True}
        replies += [client.post("/api/verify", json=draft, headers=headers)]
        replies += [mcp(client, "ada", "tools/call", name=n, arguments=a) for n, a in calls]
        return [reply.text for reply in [*replies, mcp(client, "ada", "tools/list")]]

    alone = told()
    assert "ada/roses.md" in alone[0]
    others = {
        "zelda/dated.md": "---\ndate: 03/04/05\nowner: zelda\n---\nHarbor roses, harbour roses.\n",
        "zelda/haus.md": "Die Häuser sind alt und das Haus ist nicht neu. " * 200,
        "zelda/old.txt": "harbour caf\xe9\n".encode("cp1252"),
        "zelda/broken.pdf": b"%PDF-1.4 harbour",
        "zelda/_glossary.txt": "quay = harbour\n",
        "zelda/_compiled/gone.faq.md": "Where is the quay? At the harbour.\n",
    }
    write_files(root, {p: text for p, text in FILES.items() if p not in own} | others)
    assert told() == alone
    assert "swordfish" in client.get("/api/search?q=password", headers={"x-user": "zelda"}).text


def test_naming_anothers_file_is_like_naming_none(client):
    def replies(folder, name):
        path, headers = f"{folder}/{name}", {"x-user": "ada"}
        asked = [f"read?path={path}", f"outline?path=ada/../{path}", f"library?folder={folder}"]
        asked += [f"search?q=harbour&collection={folder}"]
        told = [client.get(f"/api/{each}", headers=headers) for each in asked]
        debate = {"question": "Why?", "personas": ["ada", folder]}
        told += [client.post("/api/debate", json=debate, headers=headers)]
        assert {each.status_code for each in told} == {404}
        for tool in ("read_file_lines", "outline", "list_directory"):
            told += [mcp(client, "ada", "tools/call", name=tool, arguments={"path": path})]
        return [each.text.replace(folder, "FOLDER").replace(name, "NAME") for each in told]

    assert replies("zelda", "merger.md") == replies("zorro", "minute.md")


def test_a_debate_stays_in_the_users_view(client):
    debate = {"question": "Password?", "personas": ["ada", "deep"], "rounds": 1, "stream": False}
    held = client.post("/api/debate", json=debate, headers={"x-user": "ada"})
    assert "soil is salty" in held.text and "swordfish" not in held.text


def test_every_route_with_data_asks_who_the_user_is(client):
    routes = client.get("/openapi.json").json()["paths"]
    asked = [(method, path) for path in routes for method in routes[path] if path != "/health"]
    for method, path in [*asked, ("post", "/mcp")]:
        assert client.request(method, path).status_code == 401, path
        banned = client.request(method, path, headers={"x-user": "banned"})
        assert refusal(banned) == (403, "You are banned.")


def test_the_function_may_be_async_and_give_a_corpus_of_its_own():
    corpora = {name: Corpus.from_documents({"a.md": f"I am {name}."}) for name in ("ada", "bob")}

    async def view_for(request):
        return corpora.get(request.cookies.get("user"))

    app = create_app(view_for=view_for, host="0.0.0.0")
    for name in corpora:
        client = TestClient(app, base_url="http://docs.example.com", cookies={"user": name})
        assert client.get("/api/read?path=a.md").json()["text"] == f"I am {name}."


def test_a_wrong_argument_is_refused_at_the_start(root):
    with pytest.raises(InputError, match="what the others stored"):
        create_app(root, view_for=folders_of, memory=root / "memory")
    with pytest.raises(InputError, match='Did you mean "token"'):
        create_app(root, tokn="secret")
    for site in ("*", "docs.example.com", "https://example.com/docs", "null"):
        with pytest.raises(InputError, match="Name one site"):
            create_app(root, allow_origins=[site])


def test_a_mounted_app_opens_its_page_and_guards_the_rest(root):
    client = mounted(create_app(write_files(root, FILES), token="secret"))
    assert [client.get(p).status_code for p in ("/", "/static/app.js", "/health")] == [200] * 3
    assert client.get("/api/collections").status_code == 401
    client.headers["authorization"] = "Bearer secret"
    assert "knowledge_search" in mcp(client, "", "tools/list").text


def test_only_a_named_site_may_call_from_a_browser(root):
    app = create_app(root, token="secret", allow_origins=["https://Docs.example.com:443/"])
    client = TestClient(app, base_url="http://localhost")
    asking = {"access-control-request-method": "POST"}
    asking["access-control-request-headers"] = "authorization"
    for site, is_allowed in [
        ("https://docs.example.com", True),
        ("http://docs.example.com", False),
        ("https://docs.example.com.example.org", False),
    ]:
        preflight = client.options("/api/verify", headers={"origin": site, **asking})
        refused = client.get("/api/info", headers={"origin": site})
        reply = client.get("/api/info", headers={"origin": site, "authorization": "Bearer secret"})
        assert (preflight.is_success, reply.is_success) == (is_allowed, is_allowed)
        assert refused.status_code == (401 if is_allowed else 403)
        for each in (preflight, refused, reply):
            assert each.headers.get("access-control-allow-origin") == (site if is_allowed else None)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="workers are forked")
@pytest.mark.parametrize("ending", [signal.SIGTERM, getattr(signal, "SIGKILL", None)])
def test_workers_all_see_changes_are_replaced_and_end_with_their_parent(root, ending):
    command = [sys.executable, "-m", "greplore", "serve", write_files(root, FILES), "-q"]
    server = subprocess.Popen([*command, "--port", "0", "--workers", "2"], stderr=subprocess.PIPE)
    parent = psutil.Process(server.pid)
    try:
        url = server.stderr.readline().split()[-1].decode()
        eventually(lambda: len(parent.children()) == 2)
        workers = parent.children()

        def search(word):
            reply = httpx2.get(f"{url}/api/search?q={word}", trust_env=False, timeout=30)
            return json.dumps(reply.json()["passages"])

        for word in ("quince", "medlar"):
            write_files(root, {"shared/new.md": word})
            for idle in workers:  # so that the other one must answer
                idle.suspend()
                try:
                    assert word in search(word)
                finally:
                    idle.resume()
        if ending == signal.SIGTERM:
            workers[0].kill()
            eventually(lambda: len(set(parent.children()) - {workers[0]}) == 2)
            workers = parent.children()
    finally:
        server.send_signal(ending)
        said = server.communicate(timeout=30)[1]  # returns once no worker holds the pipe
    assert b"Traceback" not in said


def test_the_manuals_example_runs(root, monkeypatch):
    write_files(root, {"public/a.md": "roses", "teams/garden/b.md": "roses"})
    monkeypatch.chdir(root.parent)
    manual, names = (PROJECT / "docs/serve.md").read_text(encoding="utf-8"), {}
    exec(re.search(r"(?s)```python\n(from fastapi.*?)```", manual)[1], names)
    for key, count in (("ada-key", 3), ("bob-key", 1)):
        client = TestClient(names["site"], headers={"authorization": f"Bearer {key}"})
        assert len(client.get("/kb/api/collections").json()["collections"]) == count
