import os
import re
import sys
import unicodedata
from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp_support import follow

from greplore import Corpus, Toolbox
from greplore.text.lines import split_lines

pytestmark = pytest.mark.both

BOOK = "# Roots\nGinger is hot.\nginger is dry.\n\n## Use\nYou will recieve the dark\nnight.\n"


@pytest.fixture
def tools(make_corpus):
    files = {"a/book.md": BOOK, "a/b/c.txt": "x", "a/pic.png": b"\x89PNG\0\0\0", "a/.env": "KEY"}
    return Toolbox(make_corpus({**files, "a/x.soul.md": "persona", "empty.txt": ""})).functions()


def rows(text):
    return re.findall(r"(?m)^\d+[:-] .*$", text)


def box_of(text, max_bytes=1000):
    return Toolbox(Corpus.from_documents({"f.txt": text}), max_bytes=max_bytes)


def test_a_listing_names_what_can_be_read_and_counts_the_rest(tools):
    text = tools["list_directory"]("./a/")
    assert "b/ (1 file)" in text and "book.md (" in text and "pic.png (skipped" in text
    assert ".env" not in text and "1 hidden" in text and "1 persona" in text


def test_files_are_found_by_name(tools):
    assert "a/b/c.txt" in tools["search_files"]("a", "*.{txt,md}")
    assert "a/b/c.txt" in tools["search_files"](".", "**/b/*.TXT")
    assert "c.txt" not in tools["search_files"]("a", "*", recursive="false")
    assert "try *word*" in tools["search_files"](".", "book")


def test_listings_and_outlines_continue_to_the_end(make_corpus):
    names = [f"note-{n:04}.txt" for n in range(700)]
    book = "".join(f"# Part {n}\ntext\n" for n in range(2000))
    box = Toolbox(make_corpus({**dict.fromkeys(names, "x"), "z.md": book}))
    for name, arguments in (("list_directory", {}), ("search_files", {"pattern": "*.txt"})):
        text = "\n".join(reply.text for reply in follow(box, name, **arguments))
        assert re.findall(r"note-\d+\.txt", text) == names
    found = [row for reply in follow(box, "outline", path="z.md") for row in rows(reply.text)]
    assert found == [f"{2 * n + 1}: Part {n}" for n in range(2000)]


def test_lines_are_read_by_range_or_from_the_end(tools):
    read = tools["read_file_lines"]
    assert rows(read("a/book.md", 2, 3)) == ["2: Ginger is hot.", "3: ginger is dry."]
    assert read("a/book.md", 2, 3).startswith("[a/book.md:2-3]")
    assert rows(read("a/book.md", offset=-1)) == rows(read("a/book.md", offset=6)) == ["7: night."]
    assert len(rows(read("a/book.md", offset=-99))) == len(rows(read("a/book.md", 1, 99))) == 7
    assert read("a/book.md", includeLineNumbers=False).endswith(BOOK.rstrip())
    assert "is empty" in read("empty.txt")


def test_a_pattern_is_found_in_one_file(tools):
    def find(pattern, **options):
        return rows(tools["search_in_file"]("a/book.md", pattern, **options))

    assert find("Ginger") == ["2: Ginger is hot."]
    assert len(find("Ginger", caseSensitive=False)) == len(find("dark night")) == 2
    assert find("is ...\\.$", isRegex=True, maxMatches=1) == ["2: Ginger is hot."]
    assert find("dry", contextLines=1) == ["2- Ginger is hot.", "3: ginger is dry.", "4- "]
    assert find("## ") == ["5: ## Use"] and find("^$", isRegex=True) == ["4: "]
    assert "caseSensitive false" in tools["search_in_file"]("a/book.md", "GINGER")


def test_a_batch_shows_fuzzy_words_and_fails_only_the_bad_entry(tools):
    searches = [{"path": "gone.md", "pattern": "x"}, {"path": "a/book.md", "pattern": "receive"}]
    text = tools["batch_search_in_files"](searches, isFuzzy=True)
    assert 'Error in search 1: No file "gone.md"' in text
    assert '(matched "recieve", similarity 0.71)' in text
    assert "no matches" in tools["batch_search_in_files"](searches, False, True, 0.9)


@pytest.mark.parametrize(("files", "lines"), [(5, 300), (300, 3)])
def test_a_batch_continues_to_every_match(files, lines):
    texts = {f"{n}.txt": "".join(f"hit {n}-{m}\n" for m in range(lines)) for n in range(files)}
    box, found = Toolbox(Corpus.from_documents(texts)), []
    call = "batch_search_in_files", {"searches": [{"path": p, "pattern": "hit"} for p in texts]}
    while call:
        reply = box.call(*call)
        assert len(reply.text) < 10_000 and ("To continue" in reply.text) == bool(reply.next_call)
        found += re.findall(r"hit \d+-\d+", reply.text)
        call = reply.next_call
    assert sorted(found) == sorted("".join(texts.values()).splitlines())


PIECES = ["\n", "\r\n", "\r", "\f", "word ", "姜" * 170, "😀" * 90, "y" * 450, " XX ", "XX"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=40).map(lambda parts: "".join(["z", *parts]))


@settings(max_examples=60)
@given(TEXTS)
def test_reading_on_gives_every_character_once(text):
    lines = {}
    for reply in follow(box_of(text), "read_file_lines", path="f.txt"):
        for number, piece in re.findall(r"(?m)^(\d+): (.*)$", reply.text):
            lines[int(number)] = lines.get(int(number), "") + piece
        [passage] = reply.passages
        assert text[passage.offset :].startswith(passage.text)
    assert lines == dict(enumerate(split_lines(text), 1))


@settings(max_examples=100)
@given(TEXTS, st.booleans(), st.sampled_from([0, 1, 50]), st.sampled_from([1000, 10_000]))
def test_searching_on_shows_every_match(text, is_regex, context, max_bytes):
    options = {"isRegex": is_regex, "contextLines": context, "maxMatches": 3}
    shown, lines, marked = set(), split_lines(text), set()
    box = box_of(text, max_bytes)
    for reply in follow(box, "search_in_file", path="f.txt", pattern="XX", **options):
        for passage in reply.passages:
            assert text[passage.offset :].startswith(passage.text)
            assert all(line in reply.text for line in split_lines(passage.text))
            shown.update(range(passage.offset, passage.offset + len(passage.text)))
        marked.update(map(int, re.findall(r"(?m)^(\d+): ", reply.text)))
    assert shown >= {at for at, char in enumerate(text) if char == "X"}
    assert marked == {number for number, line in enumerate(lines, 1) if "XX" in line}


@pytest.mark.parametrize(("pattern", "is_regex"), [("dark night", False), ("^n.*d$", True)])
def test_matches_are_counted_once_across_a_long_file(pattern, is_regex):
    box = box_of(("night and\n" + "x" * 41 + " dark\n") * 15_000 + "night", 10_000)
    reply = box.call("search_in_file", {"path": "f.txt", "pattern": pattern, "isRegex": is_regex})
    assert "f.txt: 15000 matches" in reply.text


@pytest.mark.embedded_only
def test_a_line_of_50_mb_is_read_to_its_end_and_searched(make_corpus):
    line = "".join(f"{'lorem ipsum ' * 83_333}mark{n:02}. " for n in range(50))
    box = Toolbox(make_corpus({"big.txt": f"{line}\nlast\n"}))

    def pages_from(start):
        replies = follow(box, "read_file_lines", path="big.txt", endLine=1, startColumn=start + 1)
        return (reply.text.split("\n")[1].removeprefix("1: ") for reply in replies)

    # The thousands of pages in between are cut in the same way.
    opening = "".join(islice(pages_from(0), 20))
    assert len(opening) > 50_000 and line.startswith(opening)
    assert "".join(pages_from(len(line) - 200_000)) == line[-200_000:]
    replies = follow(box, "search_in_file", path="big.txt", pattern=r"mark\d+", isRegex=True)
    text = "".join(reply.text for reply in replies)
    assert re.findall(r"mark(\d+)", text) == [f"{n:02}" for n in range(50)]
    column = int(re.findall(r"\(column (\d+)\)", text)[-1])
    assert "mark49" in box.functions()["read_file_lines"]("big.txt", startColumn=column)
    for arguments in ({"pattern": ".*", "isRegex": True}, {"pattern": "ipsum", "contextLines": 9}):
        assert next(follow(box, "search_in_file", path="big.txt", **arguments)).passages


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_any_encoding_and_line_end_reads_alike(make_corpus, encoding):
    text = "第一行讲的是食物的性味。\n生姜味辛，性微温，无毒，主治伤寒头痛。\n"
    corpus = make_corpus({"a.txt": text, "b.txt": text.replace("\n", "\r\n").encode(encoding)})
    tools = Toolbox(corpus).functions()
    for name, arguments in (("read_file_lines", []), ("search_in_file", ["生薑"])):
        clean, saved = (rows(tools[name](path, *arguments)) for path in ("a.txt", "b.txt"))
        assert clean and saved == clean


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_an_odd_name_opens_as_it_was_shown(make_corpus):
    names = [os.fsdecode(b"caf\xe9.txt"), "two\nlines.txt", unicodedata.normalize("NFD", "é.txt")]
    tools = Toolbox(make_corpus(dict.fromkeys(names, "inside"))).functions()
    shown = re.findall(r"(?m)^(.*) \(6 B\)$", tools["list_directory"]())
    assert len(shown) == 3
    for name in [*shown, "é.txt"]:
        assert "1: inside" in tools["read_file_lines"](name)


def test_a_name_with_brackets_finds_its_file(make_corpus):
    search_files = Toolbox(make_corpus({"a/[draft] plan.txt": "x"})).functions()["search_files"]
    assert "a/[draft] plan.txt" in search_files(pattern="[draft] plan.txt")
