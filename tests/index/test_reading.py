import os
import sys

import pytest

from greplore import Corpus
from greplore.index import indexer

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links and pipes")
SAMPLES = {
    "utf-8": "Le cœur a ses raisons, déjà. 桂枝三两。",
    "utf-16-be": "The pilot boarded at dawn.",
    "utf-16-le": "太阳病，头痛发热，汗出恶风者，桂枝汤主之。",
    "gb18030": "太阳病，头痛发热，汗出恶风者，桂枝汤主之。",
    "big5": "圖書館每週一休館，國定假日照常開放，請讀者多加利用。",
    "cp932": "図書館は月曜日が休みです。本を返すときは入口の箱に入れてください。",
    "euc-kr": "도서관은 월요일에 문을 닫습니다. 책은 입구의 상자에 넣어 주세요.",
    "cp1252": "“The naïve café’s crème brûlée,” he said – twice.",
    "cp1250": "Příliš žluťoučký kůň úpěl ďábelské ódy a pak šel spát.",
    "cp1251": "Городская библиотека закрыта по понедельникам.",
    "cp1253": "Η βιβλιοθήκη είναι κλειστή τη Δευτέρα και τις αργίες.",
}


def found(corpus, **options):
    result = corpus.search("lamp", mode="phrase", limit=100, **options)
    return sorted(p.path for p in result.passages), {s.path: s.reason for s in result.skipped}


@pytest.mark.parametrize("encoding", SAMPLES)
def test_an_encoding_is_detected(make_corpus, encoding):
    line = SAMPLES[encoding]
    corpus = make_corpus({"a.txt": f"{line}\n".encode(encoding) * 2})
    assert corpus.search(line, mode="phrase", context=0).passages[0].text == line


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "big5", "cp932"])
@pytest.mark.parametrize("bad", [b"\xff", b"\x81", b"\0"])
@pytest.mark.parametrize("repeats", [1, 300])
def test_one_bad_byte_does_not_lose_a_file(make_corpus, encoding, bad, repeats):
    line = f"{SAMPLES[encoding]}\n".encode(encoding)
    corpus = make_corpus({"a.txt": line + bad + b"\n" + line * repeats})
    assert corpus.search(SAMPLES[encoding], mode="phrase").total_matches == repeats + 1


def test_the_first_foreign_letter_may_come_late(make_corpus):
    corpus = make_corpus(
        {"a.txt": ("plain words\n" * 50_000 + "a crème brûlée\n").encode("cp1252")}
    )
    assert corpus.search("brûlée", context=0).passages[0].text == "a crème brûlée"


def test_hidden_ignored_and_binary_files_are_skipped_with_reasons(make_corpus, root):
    names = ["a.txt", ".env", ".git/x", "build/x.txt", "x.log", "sub/keep.log", "sub/draft.txt"]
    rules = {
        ".gitignore": "\ufeffbuild/\r\n*.log\r\n[\r\n",
        "sub/.greploreignore": "!keep.log\ndraft*",
    }
    files = {**dict.fromkeys(names, "lamp"), **rules, "pic": b"lamp" + bytes(range(256)) * 4}
    paths, skipped = found(make_corpus(files))
    assert paths == ["a.txt", "sub/keep.log"]
    assert skipped[".git/"] == skipped[".env"] == "hidden"
    assert skipped["build/"] == skipped["x.log"] == "ignored by .gitignore"
    assert (skipped["sub/draft.txt"], skipped["pic"]) == ("ignored by .greploreignore", "binary")
    assert found(Corpus(root, hidden=True, no_ignore=True))[0] == sorted(names)
    assert found(Corpus(root, include=["build/*.txt"]))[0] == [
        "a.txt",
        "build/x.txt",
        "sub/keep.log",
    ]


@pytest.mark.parametrize(
    ("rules", "kept"),
    [
        ("*\n!*/\n!*.md", ["a/b/c.md", "a/k.md", "top.md"]),
        ("a/**\n!a/k.md", ["a/k.md", "top.md"]),
        ("a/*\n!a/b/", ["a/b/c.md", "a/b/x.log", "top.md"]),
        ("/*.md\n**/b/*.lo[a-g]", ["a/b/c.md", "a/k.md"]),
        ("b\n!c.md\n# top.md", ["a/k.md", "top.md"]),
    ],
)
def test_ignore_rules_mean_what_they_do_in_git(make_corpus, rules, kept):
    files = dict.fromkeys(["top.md", "a/k.md", "a/b/c.md", "a/b/x.log"], "lamp")
    assert found(make_corpus({**files, ".gitignore": rules}))[0] == kept


@pytest.mark.parametrize("text", ["café au lait", "Price: £5", "Zoë and Chloë", "naïve résumé"])
def test_a_few_western_words_are_read_as_windows_1252(make_corpus, text):
    assert make_corpus({"a.txt": text.encode("cp1252")}).search(text).passages[0].text == text


def test_an_ignore_file_above_the_root_does_not_count(make_corpus, root):
    (root.parent / ".gitignore").write_text("*")
    assert found(make_corpus({"a.txt": "lamp"}))[0] == ["a.txt"]


@posix
def test_each_file_is_seen_once_and_no_link_leads_out(make_corpus, root):
    corpus = make_corpus({"real/a.txt": "lamp", ".env": "lamp", "../outside.txt": "lamp"})
    links = {
        "out": "../outside.txt",
        "again": "real",
        "loop": ".",
        "secret": ".env",
        "broken": "no",
    }
    for name, target in links.items():
        (root / name).symlink_to(target)
    os.link(root / "real/a.txt", root / "twin.txt")
    os.mkfifo(root / "pipe")
    paths, skipped = found(corpus)
    assert paths == ["real/a.txt"]
    assert set(skipped) == {
        "out",
        "again/",
        "loop/",
        "secret",
        "broken",
        "twin.txt",
        "pipe",
        ".env",
    }
    assert "outside" in skipped["out"]


@posix
def test_a_file_past_the_limit_is_refused_unread(make_corpus, root):
    corpus = make_corpus({"a.txt": "lamp", "huge.txt": "lamp"})
    os.truncate(root / "huge.txt", (1 << 30) + 1)
    assert found(corpus) == (["a.txt"], {"huge.txt": "larger than the limit of 1 GiB"})


def test_an_empty_folder_and_an_empty_file_find_nothing(make_corpus):
    for files in ({}, {"empty.txt": ""}):
        for mode in ("auto", "phrase", "regex", "fuzzy"):
            result = make_corpus(files).search("lamp oil", mode=mode)
            assert (result.passages, result.files_searched, result.skipped) == ([], len(files), [])


def test_a_large_first_read_says_once_if_the_core_is_not_compiled(make_corpus, monkeypatch, capsys):
    monkeypatch.setattr(indexer, "IS_COMPILED", False)
    monkeypatch.setattr(indexer, "_SLOW_BYTES", 100)
    indexer._warn_of_slowness.cache_clear()
    for name in ("a.txt", "b.txt"):
        make_corpus({name: "lamp " * 50}).warm()
    assert capsys.readouterr().err.count("Install a C compiler") == 1
