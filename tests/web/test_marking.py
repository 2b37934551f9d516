"""What the server adds for the page: Markdown tokens, pins and revisions."""

import random
import re
from collections import Counter

from scripted import ScriptedModel
from serving import events_of
from starlette.testclient import TestClient
from support import write_files

from greplore.web import create_app
from greplore.web.markdown import tokens_of

PIECES = [
    *("\n", "\n\n", "\r\n", " ", "    ", "\t", "# ", "- ", "> ", "```", "~~~", "`", "*", "**", "_"),
    *("~~", "|", "\n|-|-|\n", "[", "]", "](", ")", "]: ", "![", "<", ">", "<!--", "\\", "&", '"'),
    *("---", "===", "word", "字", "😀", "é", "\0", "\ufeff", "\x0c", "<div>"),
]


def test_markdown_hides_no_letter_and_closes_what_it_opens():
    chance = random.Random(1)
    texts = ["".join(chance.choices(PIECES, k=chance.randint(1, 30))) for _ in range(3000)]
    for text in [*texts, ">" * 5000 + "deep"]:
        tokens = tokens_of(text)
        spans = [token["span"] for token in tokens if "span" in token]
        edges = [edge for span in spans for edge in span]
        assert edges == sorted(edges), text
        shown = "".join(text[start:end] for start, end in spans)
        assert Counter(re.findall(r"[^\W_]", shown)) == Counter(re.findall(r"[^\W_]", text)), text
        assert sum("open" in token for token in tokens) == sum("close" in token for token in tokens)
    assert len(tokens) < 100


def test_any_mixture_of_claims_gets_marks_that_open_to_their_words(serve):
    text = "A heron stood.\n\nOil is $40 a barrel.\n    trim(wick)\n"
    model, chance = ScriptedModel(), random.Random(3)
    client = serve({"a.txt": text}, model=model, max_rounds=1)
    claims = ['"A heron stood"', '"A heron slept"', '"Wholly made up words"', "$40", "$41"]
    claims += ["`trim(wick)`", "\n```\ntrim(wick)\n```\n", "\n> A heron\n", "[not found]", ".\n\n"]
    claims += ["[a.txt:1]", "[a.txt:3-4]", "[a.txt:2]", "[a.txt:99]", "[b.txt:1]", "[a.txt:1, 3]"]
    marked = set()
    for _ in range(40):
        answer = " ".join(chance.choices(claims, k=8))
        model.script(answer)
        *_, said = events_of(client.post("/api/ask", json={"question": "What?"}))
        checked = client.post("/api/verify", json={"text": answer, "highlight": True}).json()
        for citation in (*said["citations"], *checked["citations"]):
            assert ("pin" in citation) == bool(citation["path"])
            marked |= {text[start:end] for start, end in citation.get("marks", ())}
    assert {"A heron stood", "$40"} <= marked <= {"A heron stood", "A heron", "$40", "trim(wick)"}


def test_a_pin_finds_its_passage_after_any_edit_outside_it(serve, root):
    chance = random.Random(2)
    lines = [f"{'😀' * (n % 3)}Line {n} of the log.\r\n\r\n" for n in range(200)]
    lines[100] = "A heron stood.\r\n"
    client = serve({"a.txt": {"text": "".join(lines), "encoding": "utf-8"}})
    asked = {"q": "heron", "highlight": True}
    [passage] = client.get("/api/search", params=asked).json()["passages"]
    pin = {"path": "a.txt", "pin": passage["pin"]}
    assert client.get("/api/locate", params=pin).json()["state"] == "same"
    for _ in range(8):
        lines.insert(chance.randrange(20), "A heron stood.\r\n" * chance.randint(1, 3))
        (root / "a.txt").write_bytes("".join(lines).encode())
        found = client.get("/api/locate", params=pin).json()
        assert found["state"] == "moved"
        assert "".join(lines)[slice(*found["span"])] == passage["text"]
        assert "".join(lines)[: found["span"][0]].count("\n") + 1 == found["lines"][0]
    assert client.get("/api/locate", params=pin | {"pin": "1.2"}).status_code == 400
    assert client.get("/api/locate", params=pin | {"path": ".env"}).status_code == 404


def test_the_revision_follows_only_the_files_that_a_user_may_see(serve, root):
    client = serve(view_for=lambda request: ["garden"])
    first = client.get("/api/revision").json()
    write_files(root, {"tcm/new.txt": "Hidden from this user.", "tcm/.secret": "Too."})
    assert client.get("/api/revision").json() == first
    write_files(root, {"garden/new.txt": "Shown."})
    second = client.get("/api/revision").json()
    assert second["library"] == first["library"] and second["revision"] != first["revision"]


def test_another_folder_is_another_library(tmp_path):
    def library(name):
        app = create_app(write_files(tmp_path / name, {"a.txt": "The same."}))
        return TestClient(app, base_url="http://127.0.0.1").get("/api/revision").json()["library"]

    assert library("one") == library("one") != library("two")
