import json
import subprocess
import sys

import pytest
from documents import column, pdf
from support import write_files

from greplore import Corpus, GreploreError

pytestmark = pytest.mark.both

BOOK = pdf(column(["The keeper lit", "the lamp at sun-"]), column(["set every day.", "Fog came."]))
PAGE = '<h1>Tides</h1>\r\n<script>var hidden</script>\r\n<p class="note">High <b>wa</b>ter at six'


def test_a_phrase_runs_across_a_page_break_and_cites_its_page(cli, make_corpus, root):
    corpus = make_corpus({"a.pdf": BOOK})
    [passage] = corpus.search("lamp at sunset every day", mode="phrase").passages
    assert passage.page == 1
    assert corpus.search("fog came", mode="phrase").passages[0].page == 2
    assert "page 2" in cli("search", "fog", root).stdout


def test_html_is_cited_by_its_own_lines_and_regex_sees_its_markup(make_corpus):
    corpus = make_corpus({"a.html": PAGE})
    [passage] = corpus.search("high water", mode="phrase", context=0).passages
    assert (passage.start_line, passage.section) == (3, "Tides")
    assert not corpus.search("hidden", mode="phrase").passages
    for pattern in ('class="note"', "high water", "six"):
        result = corpus.search(pattern, mode="regex", context=0)
        assert (result.total_matches, result.passages[0].start_line) == (1, 3)


def test_escaped_json_is_found_on_its_line(make_corpus):
    corpus = make_corpus({"a.jsonl": "{}\n" + json.dumps({"text": "灯台\nlit at dusk"})})
    for query, mode in (("灯台", "auto"), ("lit at dusk", "phrase"), (r"\\u706f", "regex")):
        assert corpus.search(query, mode=mode, context=0).passages[0].start_line == 2


def test_an_edited_document_is_read_again(make_corpus, root):
    corpus = make_corpus({"a.pdf": b"%PDF-1.4 cut"})
    result = corpus.search("fog")
    assert result.files_searched == 0 and result.skipped[0].reason.startswith("damaged")
    write_files(root, {"a.pdf": BOOK})
    assert corpus.search("fog").passages


def test_scanned_pages_among_others_are_reported(make_corpus, root):
    make_corpus({"a.pdf": pdf(column(["Fog came."]), "picture")}).warm()
    result = Corpus(root).search("fog")
    assert result.passages and result.skipped[0].reason.startswith("page 2: a scan")


def test_a_missing_extra_is_reported_until_it_is_installed(root):
    write_files(root, {"a.pdf": BOOK})
    script = "import sys, greplore.cli; sys.modules['pypdfium2'] = None; greplore.cli.main()"
    command = [sys.executable, "-c", script, "search", "fog", root, "--json"]
    [skip] = json.loads(subprocess.check_output(command))["skipped"]
    assert 'pip install ".[formats]"' in skip["reason"]
    assert Corpus(root).search("fog").passages


@pytest.mark.parametrize(
    ("arguments", "printed"),
    [
        (["a.pdf:3-4"], "set every day.\nFog came.\n"),
        (["[a.pdf:4]", "-n"], "4:Fog came.\n"),
        (["./a.pdf:4-99"], "Fog came.\n"),
        (["a.html:3-", "--markup"], PAGE.rpartition("\n")[2] + "\n"),
        (["empty.txt"], ""),
    ],
)
def test_read_prints_the_lines_of_a_citation(cli, root, arguments, printed):
    write_files(root, {"a.pdf": BOOK, "a.html": PAGE, "empty.txt": ""})
    done = cli("read", *arguments, root)
    assert (done.returncode, done.stdout) == (0, printed)


def test_read_opens_a_file_by_its_own_path(cli, root):
    write_files(root, {"sub/a.pdf": BOOK})
    for done in (cli("read", f"{root}/sub/a.pdf:4"), cli("read", "sub/a.pdf:4", cwd=root)):
        assert done.stdout == "Fog came.\n" and "page 2" in done.stderr


@pytest.mark.parametrize(
    ("citation", "complaint"),
    [
        ("a.pdf:9", "ends at line 4"),
        ("a.pdf:0", "count from 1"),
        ("a.pdf:3-2", "forwards"),
        ("scan.pdf", "a scan"),
        ("../outside.txt", "No file"),
    ],
)
def test_read_says_why_it_cannot(cli, root, citation, complaint):
    write_files(root, {"a.pdf": BOOK, "scan.pdf": pdf("picture"), "../outside.txt": "x"})
    done = cli("read", citation, root)
    assert done.returncode == 2 and complaint in done.stderr


def test_pages_are_files_and_folders_with_links(cache_dir):
    pages = {"/guide/first steps.md": "# Start\nLight the lamp.", "api/a.html": "<p>lamp oil"}
    corpus = Corpus.from_documents(pages, base_url="https://example.com/docs")
    [passage] = corpus.search("lamp", collection="guide").passages
    assert passage.url == "https://example.com/docs/guide/first%20steps.md"
    pages["api/a.html"] = "<meta charset=gbk><p>灯台"
    assert corpus.search("灯台").passages and not corpus.search("oil").passages
    assert not list(cache_dir.iterdir())


@pytest.mark.parametrize("pages", [{"../a": ""}, {"": ""}, {"a": None}, {"a": "", "/a": ""}, ["a"]])
def test_unusable_pages_are_refused(pages):
    with pytest.raises(GreploreError):
        Corpus.from_documents(pages)


def test_several_roots_rank_as_one_folder(cli, root):
    write_files(root, {"docs/a.pdf": BOOK, "code/a.py": "lamp = 1", "code/b.py": "wick = 2"})
    roots = Corpus({"docs": root / "docs", "code": root / "code"})
    assert roots.search("lamp") == Corpus(root).search("lamp")
    flags = ["--root", f"docs={root}/docs", "--root", f"code={root}/code", "--json"]
    done = cli("search", "fog", "-c", "docs", "--base-url", "https://example.com/", *flags)
    assert json.loads(done.stdout)["passages"][0]["url"] == "https://example.com/docs/a.pdf#page=2"
    assert json.loads(cli("read", "docs/a.pdf:4", *flags).stdout)["page"] == 2


INSIDE = {"open/a.txt": "The lamp burns oil all night.", "open/b.txt": "A wick for the lamp."}
OUTSIDE = {
    "open2/c.txt": "The lamp hides the smugglers of Penzance.",
    "secret/scan.pdf": b"%PDF-",
    "secret/.hidden": "x",
    "_glossary.txt": "lamp = smugglers",
}


@pytest.mark.parametrize("mode", ["auto", "phrase", "fuzzy", "regex"])
def test_a_view_answers_as_if_nothing_else_existed(make_corpus, mode):
    view = make_corpus(INSIDE | OUTSIDE).restrict(["open"])
    alone = Corpus.from_documents(INSIDE)
    for query in ("lamp", "smugglers", "smuglers", "Penzanse lamp", "lamp smugglers"):
        assert view.search(query, mode=mode) == alone.search(query, mode=mode)


def test_a_view_names_nothing_outside_it(make_corpus):
    view = make_corpus(INSIDE | OUTSIDE).restrict(["open"])
    assert view.collections() == ["open"]
    assert not view.restrict(["open2"]).search("lamp").passages
    for attempt in (
        lambda: view.search("lamp", collection="secrt"),
        lambda: view.read("c.txt"),
        lambda: view.read("open/../open2/c.txt"),
    ):
        with pytest.raises(GreploreError) as error:
            attempt()
        assert "secret" not in str(error.value) and 'mean "open2' not in str(error.value)


def test_a_view_verifies_nothing_outside_it(make_corpus):
    view = make_corpus(INSIDE | OUTSIDE).restrict(["open"])
    [quote] = view.verify('"hides the smugglers of Penzance" [open2/c.txt:1]').quotes
    assert quote.status == "absent"
