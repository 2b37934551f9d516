import json
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted import ScriptedModel
from serving import DIET, GARDEN, INVENTED, PRUNING, TRUE, eventually, refusal
from support import write_files

from greplore import Corpus
from greplore.compile import Compiler
from greplore.text.lines import split_lines
from greplore.web import folders, library


@pytest.mark.parametrize(
    ("parameters", "flags"),
    [
        ({"q": "when to prune roses", "mode": "", "collection": ""}, ["when to prune roses"]),
        ({"q": "生姜", "mode": "phrase", "collection": "sun"}, ["生姜", "--mode=phrase", "-c=sun"]),
        ({"q": ["roses", "生姜"], "limit": 2}, ["-k", "roses,生姜", "--limit=2"]),
        ({"q": "note", "glob": "*.txt", "offset": 3}, ["note", "-g*.txt", "--offset=3"]),
    ],
)
def test_search_replies_with_what_the_command_prints(serve, cli, root, parameters, flags):
    reply = serve().get("/api/search", params=parameters).json()
    assert reply["passages"]
    assert reply == json.loads(cli("search", *flags, root, "--json").stdout)


def test_verify_replies_with_what_the_command_prints(serve, cli, root):
    reply = serve().post("/api/verify", json={"text": f"{TRUE} {INVENTED}"}).json()
    assert [quote["verified"] for quote in reply["quotes"]] == [True, False]
    printed = cli("verify", "-", root, "--json", stdin=f"{TRUE} {INVENTED}").stdout
    assert reply | {"file": "-"} == json.loads(printed)


def test_highlights_count_code_points(serve):
    client = serve({"a.txt": "😀𠀀 a Heron stood"})
    [passage] = client.get("/api/search?q=heron&highlight=true").json()["passages"]
    assert [passage["text"][a:b] for a, b in passage["highlights"]] == ["Heron"]


def test_the_next_request_sees_a_new_file_and_misses_a_deleted_one(serve, root):
    client = serve()
    assert not client.get("/api/search?q=heron").json()["passages"]
    write_files(root, {"birds/a.txt": "a heron"})
    assert client.get("/api/search?q=heron").json()["passages"]
    assert "birds" in client.get("/api/collections").json()["collections"]
    (root / "birds/a.txt").unlink()
    assert client.get("/api/read?path=birds/a.txt").status_code == 404


def test_read_opens_a_citation_and_outline_lists_the_chapters(serve):
    client = serve()
    place = {"path": GARDEN, "start_line": PRUNING, "end_line": PRUNING + 1}
    part = client.get("/api/read", params=place).json()
    assert part["text"].startswith("Prune the roses") and part["text"].endswith("have cut.\n")
    assert part.items() >= {**place, "section": "CHAPTER II", "next_offset": None}.items()
    headings = client.get("/api/outline", params={"path": GARDEN}).json()["headings"]
    assert [(h["title"], h["line"]) for h in headings] == [("CHAPTER I", 1), ("CHAPTER II", 403)]
    assert client.get("/api/read", params={"path": DIET}).json()["text"].startswith("安身之本")


def test_cut_replies_add_up_to_the_file(serve, root, monkeypatch):
    monkeypatch.setattr(library, "MAX_READ_CHARS", 7)
    client = serve()

    @settings(max_examples=15)
    @given(st.lists(st.sampled_from(["\n", "\r\n", "\r", "abc", "😀", "long line "]), min_size=1))
    def check(pieces):
        text = "".join(["a", *pieces])
        write_files(root, {"a.txt": text})
        read, offset = "", 0
        while offset is not None:
            part = client.get("/api/read", params={"path": "a.txt", "offset": offset}).json()
            read, offset = read + part["text"], part["next_offset"]
            assert part["end_line"] == len(split_lines(read))
        assert read == text

    check()


def test_the_library_gives_sizes_and_the_state_of_companions(serve, root):
    words = "Water the ferns at dusk"
    write_files(root, {"ferns/a.txt": f"{words}.\n", "ferns/b.txt": f"{words}!\n"})
    evidence = f'Quote: "{words}"\nTerms: ferns\n'
    companion = (
        f"## Thesis\nWater.\n## Core Concepts\n- **Dusk**: A time.\n{evidence}"
        f"## FAQ\n## Q1: When?\nA: Late.\n{evidence}"
    )
    assert not Compiler(root).run(ScriptedModel(companion)).failed
    client = serve({"ferns/b.txt": "Edited.\n", "ferns/c.txt": "New.\n"})
    ferns = client.get("/api/library?folder=ferns").json()
    assert [file["state"] for file in ferns["files"]] == ["compiled", "stale", "missing"]
    assert ferns["files"][0]["companions"]["faq"] == "ferns/_compiled/a_faq.md"
    whole = client.get("/api/library").json()
    totals = {"path": "ferns", "sources": 3, "bytes": 38, "compiled": 1, "stale": 1}
    assert whole["collections"][0] == totals
    assert (whole["sources"], whole["skipped"]) == (5, [{"path": ".env", "reason": "hidden"}])


def test_a_large_folder_is_listed_in_parts(serve, monkeypatch):
    monkeypatch.setattr(folders, "ROWS_AT_ONCE", 2)
    client = serve({"a.txt": "a"})
    assert client.get("/api/library").json()["next_offset"] == 2
    rest = client.get("/api/library?offset=2").json()
    assert ([file["path"] for file in rest["files"]], rest["next_offset"]) == (["a.txt"], None)


@pytest.mark.parametrize(
    ("address", "status", "cause"),
    [
        ("/api/search", 400, "q: Field required"),
        ("/api/search?q=+", 400, "The query is empty"),
        ("/api/search?q=a&mode=exact", 400, "mode: "),
        ("/api/search?q=a&limit=0", 400, "limit: "),
        ("/api/search?q=(&mode=regex", 400, "regex"),
        ("/api/search?q=a&since=soon", 400, "soon"),
        ("/api/search?q=a&collection=gardn", 404, 'Did you mean "garden"?'),
        (f"/api/read?path={GARDEN}&start_line=99999", 400, "ends at line"),
        (f"/api/read?path={GARDEN}&start_line=5&end_line=2", 400, "before start_line"),
        ("/api/library?folder=nowhere", 404, "No folder"),
        ("/api/recall?q=a", 404, "No route"),
        ("/api/verify", 405, "No route GET /api/verify"),
    ],
)
def test_a_bad_request_is_told_its_cause(serve, address, status, cause):
    got, message = refusal(serve().get(address))
    assert got == status and cause in message


def test_a_bad_body_is_told_its_cause(serve):
    client, as_json = serve(), {"content-type": "application/json"}
    for body, headers, cause in [
        (b"{", as_json, "not JSON"),
        (b"text=a", {"content-type": "application/x-www-form-urlencoded"}, "Content-Type"),
        (b'{"text": 1}', as_json, "text: "),
        (b'{"text": "a", "colection": "b"}', as_json, "colection: "),
        (b"[" * 100_000, as_json, "body"),
        (b"\xff\xfe\xfa", as_json, "body"),
    ]:
        status, message = refusal(client.post("/api/verify", content=body, headers=headers))
        assert status == 400 and cause in message


def test_half_a_surrogate_pair_is_no_error(serve):
    body = json.dumps({"text": '"roses \ud800 here"', "highlight": True})
    reply = serve().post("/api/verify", content=body, headers={"content-type": "application/json"})
    assert [quote["verified"] for quote in reply.json()["quotes"]] == [False]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_whose_name_is_not_utf8_is_found_and_opened(serve):
    client = serve({os.fsdecode(b"caf\xe9.txt"): "a heron"})
    [passage] = client.get("/api/search?q=heron").json()["passages"]
    assert passage["path"] == "caf\udce9.txt"
    assert client.get("/api/read", params={"path": r"caf\udce9.txt"}).json()["text"] == "a heron"


def test_memories_are_added_recalled_and_forgotten(serve, tmp_path):
    client = serve(memory=tmp_path / "memory")
    note = {"text": "PR #696 fixed the search", "tags": ["work"], "at": "2026-03-01T09:00:00Z"}
    memory_id = client.post("/api/memory", json=note).json()["id"]
    turns = [{"role": "user", "content": "I planted tulips yesterday"}]
    client.post("/api/conversations", json={"id": "a/b", "messages": turns, "at": "2026-04-02"})

    [passage] = client.get("/api/recall", params={"q": "#696", "tags": "work"}).json()["passages"]
    assert (passage["memory_id"], passage["text"]) == (memory_id, note["text"])
    assert client.get("/api/memory/a/b").json()["turns"][0]["text"] == turns[0]["content"]
    assert "2026-04-01" in [e["start"] for e in client.get("/api/timeline").json()["events"]]
    assert client.delete(f"/api/memory/{memory_id}").status_code == 200
    assert [each["id"] for each in client.get("/api/memory").json()["memories"]] == ["a/b"]
    assert client.get(f"/api/memory/{memory_id}").status_code == 404


def test_slow_searches_do_not_hold_up_the_others(serve, monkeypatch):
    search, stuck, release = Corpus.search, [], threading.Event()

    def sometimes_slow(corpus, query, **options):
        if query == "slow":
            stuck.append(query)
            release.wait(60)
        return search(corpus, query, **options)

    monkeypatch.setattr(Corpus, "search", sometimes_slow)
    client = serve()
    with ThreadPoolExecutor(3) as pool:
        try:
            slow = [pool.submit(client.get, "/api/search?q=slow") for _ in range(3)]
            eventually(lambda: len(stuck) == 3)
            assert client.get("/api/search?q=roses").json()["passages"]
        finally:
            release.set()
    assert [each.result().status_code for each in slow] == [200] * 3
