"""Search against simple oracles, and against itself with the cache in every state."""

import random
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support import write_files

from greplore import Corpus
from greplore.text.lines import split_lines
from greplore.text.phrase import Phrase

PIECES = [
    *"abAB1 ,.-*_`>'\"\n",
    "\r\n",
    "-\n",
    "é",
    "É",
    "ß",
    "—",
    "ﬁ",
    "й",
    "Σ",
    "汤",
    "湯",
    "，",
    "𠀀",
]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=60).map("".join)
WORDS = [
    "lamp",
    "lamps",
    "keeper",
    "storm",
    "well-known",
    "well-\nknown",
    "the",
    "of",
    "at",
    "1,200",
    "Ávila",
    "C++",
    "桂枝",
    "汤",
    "主之。",
]


def prose(seed, words):
    rng = random.Random(seed)
    return "".join(
        rng.choice(WORDS) + rng.choice([" "] * 8 + ["\n", ".\n\n"]) for _ in range(words)
    )


def search_text(text, query, **options):
    corpus = Corpus.from_documents({"a.txt": text})
    return corpus.search(query, limit=1000, budget=1_000_000, **options)


@settings(max_examples=400)
@given(texts, st.integers(0, 60), st.integers(1, 25), st.sampled_from([str, str.lower]))
@example("contem-\nplation", 0, 7, str)
@example("a __init__ b", 2, 8, str)
@example("- **Note** self._x = `y`", 0, 25, str)
def test_phrase_mode_misses_nothing_that_a_plain_search_finds(text, start, length, case):
    start %= len(text)
    query = case(text[start : start + length]).replace("ς", "σ")
    if query.strip() and not re.search("[\r\n]", query):
        result = search_text(text, query, mode="phrase")
        covered = {n for p in result.passages for n in range(p.start_line, p.end_line + 1)}
        lines = enumerate(split_lines(text), 1)
        assert {n for n, line in lines if query.lower() in line.lower()} <= covered, (text, query)


@pytest.mark.parametrize("seed", range(6))
def test_the_filter_never_changes_a_count(seed):
    rng = random.Random(seed)
    alphabet = [WORDS, PIECES, ["桂", "枝", "汤", "\n", "。", "a"], ["a", "b"]][seed % 4]
    text = "".join(rng.choices([*alphabet, " "] if seed != 3 else alphabet, k=110_000))
    corpus = Corpus.from_documents({"a.txt": text})
    for _ in range(12):
        start = rng.choice([rng.randrange(len(text)), 65_530])
        query = text[start : start + rng.choice([1, 2, 3, 6, 15, 40, 900])]
        phrase = Phrase(query)
        if phrase.needle and len(set(phrase.needle)) > 2 * phrase.needs_original:
            found = corpus.search(query, mode="phrase", limit=1).total_matches
            assert found == len(phrase.find(text)), query


@settings(max_examples=150)
@given(
    texts, st.sampled_from(["a+b", "^a", "b$", "^$", "汤|ab", "a.b", "[ab]1", "É", r"\*", "(ab)+"])
)
def test_a_regex_counts_what_python_counts_line_by_line(text, pattern):
    expected = sum(len(re.findall(pattern, line, re.I)) for line in split_lines(text))
    assert search_text(text, pattern, mode="regex").total_matches == expected


@settings(max_examples=60)
@given(
    st.integers(0, 99),
    st.sampled_from(["auto", "phrase", "regex", "fuzzy"]),
    st.sampled_from(["keeper", "storm lamp", "桂枝", "well-known"]),
    st.sampled_from([1, 7, 150, 900, 8000]),
    st.sampled_from([None, 0, 3]),
    st.sampled_from(["\n", "\r\n", "\r", " "]),
)
def test_passages_are_real_apart_and_within_budget(seed, mode, query, budget, context, line_end):
    text = prose(seed, 1500).replace("\n", line_end)
    corpus = Corpus.from_documents({"a.txt": text})
    result = corpus.search(query, mode=mode, budget=budget, context=context)
    assert sum(len(p.text.encode()) for p in result.passages) <= budget
    assert [p.score for p in result.passages] == sorted(p.score for p in result.passages)[::-1]
    lines, end = split_lines(text, keep_ends=True), 0
    for passage in sorted(result.passages, key=lambda passage: passage.offset):
        assert passage.offset >= end
        end = passage.offset + len(passage.text)
        assert text[passage.offset : end] == passage.text
        cited = lines[passage.start_line - 1 : passage.end_line]
        assert passage.text in "".join(cited)
        assert len(cited) == max(1, len(split_lines(passage.text + "x")))


def results(corpus):
    queries = ["the keeper of the lamp", "well-known", "桂枝汤", "kepper", "1,200"]
    modes = ("auto", "phrase", "regex", "fuzzy")
    return [corpus.search(query, mode=mode) for query in queries for mode in modes]


@settings(max_examples=8)
@given(st.integers(0, 10**6), st.sampled_from(["flip", "truncate", "empty", "delete"]))
def test_the_cache_changes_no_result(cache_dir, seed, damage):
    rng = random.Random(seed)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        corpus = Corpus(folder)
        for step in range(14):  # a history of edits leaves many segments, and outdated copies
            write_files(folder, {f"{rng.randrange(8)}.txt": prose(seed + step % 5, 400)})
            corpus.warm()
        expected = results(Corpus(folder, cache=False))
        assert any(result.passages for result in expected)
        assert results(corpus) == expected
        assert results(Corpus(folder)) == expected

        segments = list(cache_dir.rglob("*.segment"))
        assert segments
        for segment in segments:
            data = bytearray(segment.read_bytes() or b"?")
            data[rng.randrange(len(data))] ^= 0x20
            sizes = {"flip": len(data), "truncate": len(data) // 2}
            segment.write_bytes(data[: sizes.get(damage, 0)])
        if damage == "delete":
            shutil.rmtree(cache_dir)
        assert results(corpus) == expected
        assert results(Corpus(folder)) == expected


@pytest.mark.parametrize("mode", ["auto", "phrase"])
def test_pages_join_up_to_the_whole_result(mode):
    corpus = Corpus.from_documents({f"{n}.txt": prose(n, 3000) for n in range(5)})
    whole = corpus.search("keeper storm", mode=mode, limit=70, budget=1_000_000).passages
    pages = [
        corpus.search("keeper storm", mode=mode, offset=n, budget=99_000) for n in range(0, 70, 10)
    ]
    assert len(whole) > 20
    assert [passage for page in pages for passage in page.passages] == whole


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "gb18030"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_how_a_file_is_saved_changes_no_citation(make_corpus, encoding, line_end):
    text = "太阳病，头痛发热，汗出恶风者，桂枝汤主之。\n" * 40 + prose(1, 4000)

    def cited(corpus):
        return [[(p.start_line, p.end_line, p.score) for p in r.passages] for r in results(corpus)]

    saved = make_corpus({"a.txt": text.replace("\n", line_end).encode(encoding)})
    assert cited(saved) == cited(Corpus.from_documents({"a.txt": text}))
