"""A collection, a restriction, a glob or an ignore file takes in what it says, and no more."""

import re
from datetime import date

import pytest
from starlette.testclient import TestClient
from support import write_files

from greplore import Corpus, GreploreError, Toolbox
from greplore.cli import main
from greplore.web import create_app

pytestmark = pytest.mark.both


def test_no_error_carries_a_folders_terminal_escapes(root, capsys):
    write_files(root, {"a\x1b]0;title\x07\x9b/x.md": "tea"})
    with pytest.raises(GreploreError) as raised:
        Corpus(root).search("tea", collection="gone")
    assert main(["search", "tea", str(root), "-c", "gone"]) == 2
    for message in (str(raised.value), capsys.readouterr().err.rstrip("\n")):
        assert "title" in message and message.isprintable()


def test_an_error_over_http_names_no_flag(root):
    write_files(root, {"scan.djvu": b"AT&TFORM\0\0\0\1\2\3", "a.md": "tea"})
    client = TestClient(create_app(root), base_url="http://localhost")
    call = {"name": "read_file_lines", "arguments": {"path": "scan.djvu"}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    for reply in (
        client.get("/api/read?path=scan.djvu"),
        client.post("/mcp", json=message, headers={"accept": "application/json"}),
    ):
        assert "DjVu" in reply.text and "--" not in reply.text
    assert "--" not in client.post("/api/ask", json={"question": "Why?"}).text
    assert '"a --b. c"' in client.get("/api/read?path=a --b. c").json()["error"]["message"]


TEA = dict.fromkeys(
    ["public/a.md", "hr/public/b.md", "hr/pay.md", "src/c.py", "docs/es/d.md", "docs/fr/e.md"],
    "Green tea is bitter.\n",
)


def found(corpus, **options):
    return sorted(
        each.path for each in corpus.search("tea", files_with_matches=True, **options).files
    )


def test_several_collections_are_all_searched(make_corpus, root, capsys):
    corpus = make_corpus({**TEA, "_glossary.txt": "cha = tea"})
    assert main(["search", "tea", str(root), "-l", "-c", "src", "-c", "es"]) == 0
    assert {"src/c.py", "docs/es/d.md"} == set(re.findall(r"\S+\.\w+", capsys.readouterr().out))
    assert corpus.search("cha", collection=["src", "es"]).passages
    assert corpus.verify('"tea is bitter" [src/c.py:1]', collection=["src", "es"]).verified
    with pytest.raises(GreploreError, match='"gone"'):
        found(corpus, collection=["src", "gone"])
    client = TestClient(create_app(corpus, collection=["src", "docs"]), base_url="http://localhost")
    assert client.get("/api/collections").json()["collections"] == [
        "docs",
        "docs/es",
        "docs/fr",
        "src",
    ]
    reply = client.get("/api/search?q=tea&files_with_matches=1&collection=src&collection=fr")
    assert len(reply.json()["files"]) == 2


def test_a_dot_names_the_top_folder_alone_and_a_bare_name_is_explained(make_corpus, caplog):
    corpus = make_corpus(TEA)
    assert found(corpus, collection="./public") == ["public/a.md"]
    reply = Toolbox(corpus).call("knowledge_search", {"query": "tea", "collection": "./public"})
    assert "public/a.md" in reply.text and "hr/" not in reply.text
    with pytest.raises(GreploreError, match="docs/es"):
        found(corpus, collection="./es")
    create_app(corpus, collection=["./public", "src"])
    assert not caplog.text
    create_app(corpus, collection="public")
    assert "hr/public, public" in caplog.text and "./public" in caplog.text


def test_an_emptied_collection_names_nothing_outside_it(make_corpus, root):
    corpus = make_corpus(TEA)
    client = TestClient(create_app(corpus, collection="./public"), base_url="http://localhost")
    toolbox = Toolbox(corpus, collection="./public")
    (root / "public/a.md").unlink()
    said = [client.get(f"/api/{route}").text for route in ("search?q=tea", "library")]
    said += [toolbox.call("list_directory").text, str(toolbox.specs())]
    assert "public" in said[0] and not [text for text in said if "hr/" in text or "docs" in text]
    write_files(root, {"public/new.md": "tea"})
    assert "public/new.md" in client.get("/api/search?q=tea").text


@pytest.mark.parametrize(
    ("paths", "wanted"),
    [
        (["docs/**"], ["docs/es/d.md", "docs/fr/e.md"]),
        (["*/public", "src"], ["hr/public/b.md", "src/c.py"]),
        (["hr/*.md"], ["hr/pay.md"]),
        (["**/*.py"], ["src/c.py"]),
        (["*.md"], []),
        (["app/[id]"], ["app/[id]/f.md"]),
        (["app/[id]/*", "sr?/*", "{hr,src}/*"], ["app/[id]/f.md"]),
    ],
)
def test_only_a_star_is_a_wildcard_in_a_restriction(make_corpus, paths, wanted):
    corpus = make_corpus({**TEA, "app/[id]/f.md": "tea", "app/i/g.md": "tea"})
    assert found(corpus.restrict(paths)) == wanted


@pytest.mark.parametrize(("tool", "key"), [("knowledge_search", "query"), ("grep", "pattern")])
def test_a_tools_glob_may_be_several(make_corpus, tool, key):
    names = ["es/a.md", "fr/a.md", "en/a.md", "en/b.txt", "x,y.rst"]
    toolbox = Toolbox(make_corpus({name: f"tea {n}" for n, name in enumerate(names)}))
    for glob, wanted in {
        "!es/**,!fr/**": ["en/a.md", "en/b.txt", "x,y.rst"],
        "!es/**, *.{md,txt}": ["en/a.md", "en/b.txt", "fr/a.md"],
        "x,y.rst": ["x,y.rst"],
    }.items():
        reply = toolbox.call(tool, {key: "tea", "glob": glob})
        assert sorted(passage.path for passage in reply.passages) == wanted


def test_an_ignore_file_that_is_a_link_is_obeyed_as_it_changes(make_corpus, root):
    filler = {f"many/{n}.txt": "x" for n in range(200)}  # enough for the folder to be watched
    corpus = make_corpus({"a.md": "tea", "secret.md": "tea", **filler})
    rules = write_files(root.parent, {"rules": "secret.md"}) / "rules"
    (root / ".gitignore").symlink_to(rules)
    assert found(corpus) == found(corpus) == found(corpus) == ["a.md"]
    rules.write_text("a.md")
    assert found(corpus) == ["secret.md"]


@pytest.mark.parametrize("scheme", ["", "file://"])
@pytest.mark.parametrize("flaw", ["broken link", "too large"])
def test_a_folder_whose_ignore_file_cannot_be_read_is_withheld(root, scheme, flaw):
    write_files(root, {"a.md": "tea", "hr/deep/secret.md": "tea"})
    if flaw == "too large":
        (root / "hr/.gitignore").write_text("#" * (1 << 20) + "\nsecret.md")
    else:
        (root / "hr/.gitignore").symlink_to(root / "gone")
    result = Corpus(f"{scheme}{root}").search("tea", files_with_matches=True)
    assert [each.path for each in result.files] == ["a.md"]
    assert not result.complete and re.search(r"hr/.*\.gitignore", result.warnings[0])
    assert len(found(Corpus(f"{scheme}{root}", no_ignore=True))) == 2
    with pytest.raises(GreploreError, match=r"\.gitignore"):
        found(Corpus(f"{scheme}{root}/hr"))


def test_a_page_may_come_with_fields():
    pages = {
        "a.md": {"text": "Green tea.", "lang": "en", "date": date(2024, 5, 1), "tags": ("x", "y")},
        "b.md": {"text": "---\nlang: fr\n---\nBlack tea.", "fields": {"draft": True, "by": None}},
        "c.html": {"text": "<p>White tea.</p>", "lang": "en", "slug": "white"},
    }
    corpus = Corpus.from_documents(pages, base_url="/{fields.slug|stem}")
    assert found(corpus, where="lang=en") == ["a.md", "c.html"]
    assert found(corpus, where="tags=y") == found(corpus, until="2024") == ["a.md"]
    assert found(corpus, where="draft=true,lang=fr") == ["b.md"]
    [passage] = corpus.search("white").passages
    assert (passage.citation, passage.url) == ("[c.html:1]", "/white")
    pages["a.md"]["lang"] = "de"
    assert found(corpus, where="lang=de") == ["a.md"]
    with pytest.raises(GreploreError, match='"text"'):
        Corpus.from_documents({"a.md": {"body": "tea"}})
