import os
import textwrap
from datetime import date

import pytest

pytestmark = pytest.mark.both

FILLER = "Nothing of note happened on that day, nor on the next. " * 8 + "\n\n"


def paths(result):
    return [passage.path for passage in result.passages]


def test_a_rare_word_outweighs_a_common_one(make_corpus):
    files = {f"{n}.txt": "The ship, the ship and the ship." for n in range(9)}
    assert (
        paths(make_corpus({**files, "z.txt": "An albatross."}).search("ship albatross"))[0]
        == "z.txt"
    )


def test_a_quoted_phrase_must_appear(make_corpus):
    corpus = make_corpus({"a.txt": "A red heron fishes.", "b.txt": "The heron is red, and fishes."})
    assert paths(corpus.search('fishes "red heron"')) == ["a.txt"]
    assert paths(corpus.search('"heron" "is red"')) == ["b.txt"]
    result = corpus.search('fishes "heron red"')
    assert (result.passages, result.missing_terms) == ([], ["heron red"])


def test_an_absent_word_is_reported_and_a_typo_is_mended(make_corpus):
    result = make_corpus({"a.txt": "We receive ginger."}).search("Recieve zzyzx ginger 黄芪")
    assert paths(result) == ["a.txt"]
    assert result.missing_terms == ["Recieve", "zzyzx", "黄芪"]
    assert result.expansions == {"Recieve": ["receive"]}


def test_an_identifier_is_missing_although_its_parts_are_there(make_corpus):
    corpus = make_corpus({"a.txt": "Steps 1, 2 and 3 are known well. See 696."})
    assert corpus.search("1.2.3 well-known #696").missing_terms == ["1.2.3"]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Die Häuser sind alt, und das ist gut.", "Haus"),
        ("Les chevaux sont dans le pré.", "cheval"),
        ("Он читал старые книги.", "книга"),
        ("def validate_token(t): pass", "validateToken"),
        ("new HTTPServerPool()", "server"),
        ("It is well-\nknown.", "known"),
        ("Fixed in v1.2.3.", "1.2.3"),
        ("Give 5mg of it in Room15.", "5 mg room"),
        ("Give 5 mg to 1,000 or 2000.", "5mg 1000 2,000"),
        ("x = is_shown(spot)", "is_shown()"),
        ("Send an email.", "e-mail"),
    ],
)
def test_another_form_is_found(make_corpus, text, query):
    result = make_corpus({"a.txt": text}).search(query)
    assert (paths(result), result.missing_terms) == (["a.txt"], [])


def test_symbols_are_terms_too(make_corpus):
    corpus = make_corpus({"a.txt": "ok ok fine", "b.txt": "ok 🙂 x => y --- z", "c.txt": "1.2.3.4"})
    assert paths(corpus.search("ok 🙂"))[0] == "b.txt"
    assert paths(corpus.search('"=>"')) == paths(corpus.search('"---" ok')) == ["b.txt"]
    assert corpus.search("ok 🚀").missing_terms == ["🚀"]


def test_a_heading_counts_and_names_its_passages(make_corpus):
    body = FILLER * 3 + "It takes ten days.\n\n"
    text = f"# Delivery\n\n{body}# Refunds\n\n{body}"
    first = make_corpus({"a.md": text}).search("refund ten days").passages
    assert next(p.section for p in first if "ten days" in p.text) == "Refunds"


@pytest.mark.parametrize(
    ("name", "above", "section"),
    [
        ("a.txt", "CHAPTER XII.\n\nchapter three was lost,\n", "CHAPTER XII."),
        ("a.txt", "<目录>卷一\n\n<篇名>人参\n\n", "人参"),
        ("a.txt", "第三回 大闹天宫\n", "第三回 大闹天宫"),
        ("a.md", "---\ntitle: x\n---\nUsage\n=====\n\n```sh\n# a comment\n```\n", "Usage"),
        ("a.py", "# a comment\nclass Lamp:\n    def trim(self):\n", "class Lamp > def trim"),
    ],
)
def test_a_passage_is_named_by_its_chapter(make_corpus, name, above, section):
    [passage] = make_corpus({name: f"{above}the needle\n"}).search("needle").passages
    assert passage.section == section


def test_the_glossary_lets_terms_stand_for_each_other(make_corpus):
    glossary = "# old spellings\n黄芪 = 黄耆 = astragalus = milk vetch\n"
    corpus = make_corpus({"_glossary.txt": glossary, "tcm/a.txt": "黄耆味甘。", "b.txt": "Milk."})
    for query in ("黄芪有什么功效", "what is Astragalus for", "milk vetch"):
        result = corpus.search(query, collection="tcm")
        assert paths(result) == ["tcm/a.txt"]
        assert "黄耆" in next(iter(result.expansions.values()))
        assert not {"黄芪", "Astragalus", "vetch"} & set(result.missing_terms)
    assert corpus.search("astragalus", mode="phrase").total_matches == 0


def test_personas_are_never_searched_and_companions_are_labelled(make_corpus):
    files = {"a.txt": "lamp", "x.soul.md": "lamp", "_compiled/a_faq.md": "lamp"}
    result = make_corpus(files).search("lamp", mode="phrase")
    origins = {passage.path: passage.origin for passage in result.passages}
    assert origins == {"a.txt": "source", "_compiled/a_faq.md": "companion"}


def test_a_bare_collection_name_means_every_folder_of_that_name(make_corpus):
    corpus = make_corpus(
        dict.fromkeys(["en/sparks/a.txt", "zh/sparks/a.txt", "en/b/a.txt"], "lamp")
    )
    assert paths(corpus.search("lamp", collection="sparks")) == [
        "en/sparks/a.txt",
        "zh/sparks/a.txt",
    ]
    assert paths(corpus.search("lamp", collection="zh/sparks")) == ["zh/sparks/a.txt"]


def test_files_out_of_view_change_no_score(make_corpus, root):
    corpus = make_corpus({"a/one.txt": "lamp and wick", "a/two.txt": "lamp"})
    before = corpus.search("lamps wick", collection="a").passages
    (root / "other.txt").write_text("wick wicks " * 500)
    assert corpus.search("lamps wick", collection="a").passages == before


def test_filters_on_names_dates_and_front_matter(make_corpus, root):
    corpus = make_corpus(
        {
            "a.md": "---\ndate: 2020-03-01\ncategory: Chair\nrating: 10\ntags: [oak]\n---\nseat",
            "b.md": "---\ntitle: Desks: a list\ndate: 2021-06-01T10:00:00Z\nrating: 3.5\n---\nseat",
            "deep/c.txt": "seat",
        }
    )
    os.utime(root / "deep/c.txt", (1e9, 1e9))

    def found(**filters):
        return sorted(paths(corpus.search("seat", **filters)))

    assert found(glob="*.txt") == found(glob="!*.md") == ["deep/c.txt"]
    assert found(glob="{a,b}.md") == ["a.md", "b.md"]
    assert found(where="category=chair") == found(where={"tags": "oak"}) == ["a.md"]
    assert found(where="rating>=4") == ["a.md"]
    assert found(where=["rating>3", "category!=chair"]) == ["b.md"]
    assert found(where="date>=2021") == found(where="date>2020-03") == ["b.md"]
    assert found(where="date=2020-03") == found(where={"tags": ["elm", "oak"]}) == ["a.md"]
    assert found(since="2021") == ["b.md"]
    assert found(since=date(2020, 3, 1), until="2020-03-01") == ["a.md"]
    assert found(until="2019") == ["deep/c.txt"]


def test_files_are_listed_with_their_counts(make_corpus):
    corpus = make_corpus({"a.txt": "lamp", "b.txt": "lamp lamp", "c.txt": "wick"})
    for mode in ("auto", "phrase"):
        files = corpus.search("lamp", mode=mode, files_with_matches=True).files
        assert [(file.path, file.count) for file in files] == [("b.txt", 2), ("a.txt", 1)]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("why does Ahab hunt the white whale?", "moby_dick"),
        ("It is a truth universally acknowledged", "pride_and_prejudice"),
        ("what did the Cheshire Cat say to Alice", "alices_adventures"),
    ],
)
def test_real_questions_lead_to_the_right_book(data, tmp_path, query, expected):
    from greplore import Corpus

    books = data / "library/books_en"
    chosen = ["*moby_dick*", "*pride_and*", "*alices*", "*treasure_island*"]
    corpus = Corpus({book.stem: book for name in chosen for book in books.glob(name)})
    assert expected in paths(corpus.search(query))[0]


def test_copies_of_a_paragraph_give_way_to_other_matches(make_corpus):
    limit = "The upload limit is set for each account, and a larger file is refused at once. " * 3
    other = "To raise the upload limit, write to whoever runs the account that you use."
    copies = {f"v{n}/guide.txt": textwrap.fill(limit, 40 + n) for n in range(1, 5)}
    weak = {"weak.txt": "There is no limit to what he says."}
    corpus = make_corpus({**copies, **weak, "z.txt": other, "filler.txt": FILLER * 40})
    result = corpus.search("upload limit")
    found = paths(result)
    assert sorted(found[:2]) == ["v1/guide.txt", "z.txt"]
    assert found[2:] == ["v2/guide.txt", "v3/guide.txt", "v4/guide.txt", "weak.txt"]
    scores = [passage.score for passage in result.passages]
    assert scores == sorted(scores, reverse=True)
    assert paths(corpus.search("upload limit", offset=2)) == found[2:]


def test_no_copy_is_lost_among_many(make_corpus):
    text = "Permission is granted to anyone to use this work, for any purpose at all. " * 3
    files = {f"{n:03}.txt": text for n in range(150)}
    result = make_corpus(files).search("permission granted", limit=200, budget=100_000)
    assert paths(result) == list(files)


def test_a_word_is_found_after_a_colour_code(make_corpus):
    corpus = make_corpus({"run.log": "12:00 \x1b[1;31mdeadlock\x1b[0m in the queue\n"})
    result = corpus.search("deadlock")
    assert (paths(result), result.missing_terms) == (["run.log"], [])
