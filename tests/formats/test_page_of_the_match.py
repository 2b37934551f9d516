"""Every door gives the page of the match, also where a passage begins on the page before."""

import json

from documents import column, pdf
from scripted import ScriptedModel, call
from support import write_files

from greplore import Agent, Corpus
from greplore.tools import Toolbox

BOOK = pdf(
    column(["The keeper climbed the stairs", "and looked over the bay until"]),
    column(["a heron took 45 minutes to land", "on the rail."]),
)


def test_every_door_gives_the_page_of_the_match(cli, root):
    corpus = Corpus(write_files(root, {"a.pdf": BOOK}), base_url="https://example.com/")
    for mode in ("auto", "phrase", "regex", "fuzzy"):
        [passage] = corpus.search("heron", mode=mode).passages
        assert (passage.start_line, passage.page, passage.url[-7:]) == (1, 2, "#page=2")
    assert json.loads(cli("search", "heron", root, "--json").stdout)["passages"][0]["page"] == 2

    tools = Toolbox(corpus)
    assert "page 2" in tools.call("knowledge_search", {"query": "heron"}).text
    [rows] = tools.call("grep", {"pattern": "heron", "contextLines": 2}).passages
    assert (rows.start_line, rows.page) == (1, 2)

    answer = 'It says "a heron took" [a.pdf:1-4]. That was 45 minutes [a.pdf:1-4].'
    checked = corpus.verify(answer)
    for found in (*checked.quotes, *checked.figures):
        assert (found.page, found.url[-7:]) == (2, "#page=2")
    cited = corpus.verify("It climbed [a.pdf:1], and it landed [a.pdf:3-4].").citations
    assert [each.url[-7:] for each in cited] == ["#page=1", "#page=2"]
    model = ScriptedModel(call("read_file_lines", path="a.pdf"), answer)
    assert [each.page for each in Agent(corpus, model).ask("What landed?").passages] == [2]


def test_lines_that_run_over_a_page_break_name_both_pages(cli, root):
    corpus = Corpus(write_files(root, {"a.pdf": BOOK}))
    assert [
        (each.page, each.end_page) for each in (corpus.read("a.pdf", end_line=n) for n in (2, 3))
    ] == [(1, 1), (1, 2)]
    assert "pages 1-2" in cli("read", "a.pdf:2-3", root).stderr
    assert "pages 1-2" in Toolbox(corpus).call("read_file_lines", {"path": "a.pdf"}).text
