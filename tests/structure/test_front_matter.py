"""Front matter as people write it, and the filters that read it."""

import time

import pytest

from greplore import Corpus
from greplore.errors import InputError


def note(header, mark="---"):
    return f"{mark}\n{header}\n{mark}\nneedle\n"


def found(corpus, **filters):
    return sorted({passage.path for passage in corpus.search("needle", **filters).passages})


@pytest.mark.parametrize(
    "text",
    [
        note("title: Chairs: a guide\ntags: [oak, draft]"),
        note("title: Chairs: a guide\ntags:\n  - oak\n  - draft"),
        note('title: "Chairs" and stools\ntags:\n- oak\n- draft\nby: @ann'),
        note("title: [Old] Chairs\ntags:\n\t- oak\n\t- draft"),
        note("tags: [oak, draft\ntitle: Chairs"),
        note("title: 'Ann's\ntags: [@oak, draft]"),
        note("title:Chairs\ntags:[oak, draft]"),
        note("tags:\n  - *oak\n  - draft"),
        note("tags: oak, draft"),
        note("tags: #oak #draft"),
        note('title = Chairs\ntags = [\n"oak",\n"draft"]', "+++"),
    ],
)
def test_a_slip_costs_no_list(text):
    corpus = Corpus.from_documents({"draft.md": text, "done.md": note("tags: [oak]")})
    assert found(corpus, where="tags!=draft") == ["done.md"]
    assert found(corpus, where="tags=draft") == ["draft.md"]


def test_a_slip_keeps_its_own_text_and_nested_fields():
    text = note("title: Chairs: a guide\nmeta:\n  by: Ann: editor\n  n: 2\nsee: [[Stools]]")
    [passage] = Corpus.from_documents({"a.md": text}).search("needle").passages
    fields = {"meta": "", "meta.by": "Ann: editor", "meta.n": "2", "see": ["Stools"]}
    assert passage.fields == {"title": "Chairs: a guide", **fields}


@pytest.mark.parametrize(
    "written",
    [
        "March 14th, 2020",
        "2020-03-14 10:00:00 UTC",
        "Sat, 14 Mar 2020 10:00:00 -0500",
        "Sat Mar 14 2020 10:00:00 GMT+0100 (Central European Standard Time)",
        "14th of March 2020 at 3pm PST",
        "14.03.2020",
        "3/14/2020",
        "2020/3/14 10:00",
        "2020년 3월 14일",
        "[[2020-03-14]]",
        "1584180000",
    ],
)
def test_a_date_is_read_as_written(written):
    corpus = Corpus.from_documents({"a.md": note(f"date: {written}")})
    assert found(corpus, since="2020-03-13", until="2020-03-15") == ["a.md"]


@pytest.mark.parametrize("written", ["03/04/2020", "last spring", "March 14th", "2020-02-31"])
def test_a_date_in_doubt_names_its_file(written):
    files = {"a.md": note(f"date: {written}"), "b.md": note("published: true")}
    result = Corpus.from_documents(files).search("needle", until="2021")
    [warning] = result.warnings
    assert warning.startswith(f'"a.md": the date "{written}"')


def test_written_dates_compare_in_a_condition():
    corpus = Corpus.from_documents({"a.md": note("due: March 14th, 2020")})
    assert found(corpus, where="due=March 2020") == found(corpus, where="due<2020-04") == ["a.md"]
    assert found(corpus, where="due>2020-03-14") == []


@pytest.mark.parametrize(
    "where", [" " * 600, " " * 9000, "a" + " " * 9000, ", " * 4000, "a" * 10**6]
)
def test_a_long_condition_is_refused_at_once(where):
    corpus = Corpus.from_documents({"a.md": note("a: b")})
    corpus.search("needle")
    started = time.process_time()
    with pytest.raises(InputError, match="condition"):
        corpus.search("needle", where=where)
    assert time.process_time() - started < 0.2


def test_an_alias_counts_as_its_notes_name():
    body = "Staff start at ten and finish at six.\n"
    files = {
        "a.md": f"---\nremarks: [night shift]\n---\n{body}",
        "b.md": f"---\naliases: [night shift]\n---\n{body}",
    }
    assert Corpus.from_documents(files).search("night shift").passages[0].path == "b.md"
