"""The embedded index is the oracle: on the same files, a cluster counts and reads the same."""

import random
import re

import pytest
from clusters import sync
from support import write_files

from greplore import Corpus
from greplore.backend import Forms
from greplore.backend.matches import find_phrases
from greplore.deadline import Deadline
from greplore.text.phrase import Phrase

WORDS = (
    *("the", "The", "that", "thathat", "well-known", "well-\nknown", "wellknown", "café", "cafe"),
    *("validateToken", "HTTPServer", "5mg", "max_size", "a", "aaaaaaa", "ﬁrm", "x" * 140, "😀"),
    *("哈哈哈", "中文", "文中", "桂枝湯", "Kündigungsfrist", "1.2.3", "(so)", '"so"', "**bold**"),
    *("[link text](https://example.org/the/page)", "<b>tag</b>", "&amp;", "caf&eacute;", "𠮷野"),
)
GAPS = (" ", " ", " ", " ", ", ", ". ", "\n", "\r\n", "\n\n", "\n\n# ", "\n        ", " - ", "")
NAMES = ("a.txt", "b.md", "c/d.md", "c/e.py", "c/f.rst", "g.html")


@pytest.fixture(scope="module")
def pair(cluster, tmp_path_factory):
    """Random files, cut into far smaller extents than usual, so that there are many seams."""
    rng = random.Random(7)
    files = {
        name: "".join(rng.choice(WORDS) + rng.choice(GAPS) for _ in range(1500)) for name in NAMES
    }
    files |= {"run.txt": "哈" * 1501 + " " + "ab" * 2001, "empty.txt": "", "blank.txt": " \n\n"}
    root, url = write_files(tmp_path_factory.mktemp("random"), files), cluster.new_url()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("greplore.cluster.extents.EXTENT_CHARS", 9000)
        sync(root, url)
    return Corpus(root, cache=False), Corpus(url), files


def counts(corpus, query, **options):
    result = corpus.search(query, files_with_matches=True, limit=100, **options)
    assert result.complete
    return result.files


def slices(files, seed, longest):
    rng = random.Random(seed)
    for _ in range(40):
        text = files[rng.choice(NAMES)]
        start = rng.randrange(len(text))
        if (found := text[start : start + rng.randint(1, longest)]).strip():
            yield found


@pytest.mark.parametrize("longest", [6, 25, 400])
def test_phrases(pair, longest):
    """Here the oracle is a plain search of each whole text."""
    local, remote, files = pair
    texts = {path: local.read(path).text for path in files}
    for at, text in enumerate(slices(files, longest, longest)):
        if (phrase := Phrase(text, case_sensitive=not at % 5)).needle:
            expected = {path: len(find_phrases([phrase], t, path)) for path, t in texts.items()}
            found = counts(remote, text, mode="phrase", case_sensitive=phrase.case_sensitive)
            assert {f.path: f.count for f in found} == {p: n for p, n in expected.items() if n}, (
                text
            )


@pytest.mark.parametrize(
    "query",
    [
        *("well-known", "well-known the", "that", "哈哈", "aa", "abab", "café", "link text the"),
        *("the link", "tag", "& the", "xxx", "x" * 135, "😀 the", "野", ["the", "the the", "hat"]),
    ],
)
def test_awkward_phrases(pair, query):
    local, remote, _ = pair
    assert counts(remote, query, mode="phrase") == counts(local, query, mode="phrase") != []


def test_patterns_and_near_spellings(pair):
    local, remote, files = pair
    patterns = [*map(re.escape, list(slices(files, 1, 12))[:15]), r"\bt\w+t\b", r"^\s+\d", "a|文中"]
    for pattern in (each for each in patterns if not re.search("[\r\n]", each)):
        assert counts(remote, pattern, mode="regex") == counts(local, pattern, mode="regex")
    for text in (
        "validatetokem",
        "kundigungfrist",
        "thet",
        "wellknwn cafe",
        "x" * 120,
        "validateTokenKündigungsfrist",
        "桂枝湯中又",
    ):
        for similarity in (0.5, 0.8):
            options = {"mode": "fuzzy", "similarity": similarity}
            assert counts(remote, text, **options) == counts(local, text, **options), text


def test_every_match_is_located_once(pair):
    local, remote, _ = pair
    for query in ("hat", "well-known", "link text"):
        found = []
        for corpus in (local, remote):
            passages, offset = [], 0
            while offset is not None:
                result = corpus.search(
                    query, mode="phrase", context=0, limit=100, offset=offset, budget=500_000
                )
                passages, offset = passages + result.passages, result.next_offset
            found.append({(p.path, p.start_line, p.text) for p in passages})
        assert found[0] == found[1]


def test_term_statistics(pair):
    local, remote = (corpus._view().searcher(Deadline()) for corpus in pair[:2])
    words = ("the", "token", "server", "mg", "5", "known", "wellknown", "firm", "md", "c", "none")
    terms = [Forms((word,), in_identifiers=True, in_names=True) for word in words]
    terms += [Forms(texts=(text,)) for text in ("中", "中文", "哈哈", "max_size", "1.2.3", "𠮷野")]
    terms += [Forms(substrings=("frist",))]
    assert remote.file_counts(terms) == local.file_counts(terms)
    for ours, theirs in zip(remote.count(terms), local.count(terms), strict=True):
        assert (bool(ours.in_identifiers), ours.named_files) == (bool(theirs[1]), theirs[2])
    for ours, theirs in zip(remote.frequencies(terms), local.frequencies(terms), strict=True):
        assert ours.blocks == pytest.approx(theirs.blocks, rel=0.2, abs=2)
    assert remote.statistics().mean_size == pytest.approx(local.statistics().mean_size, rel=0.001)


def test_lines_and_sections(pair):
    local, remote, files = pair
    rng = random.Random(3)
    for path in files:
        assert remote.read(path, markup=True) == local.read(path, markup=True)
        ours, theirs = (corpus._view().document(path) for corpus in (remote, local))
        assert ours.indexed_headings() == theirs.indexed_headings()
        for offset in (rng.randint(0, theirs.body.length) for _ in range(30)):
            assert ours.indexed_section(offset) == theirs.indexed_section(offset)
        for line in (rng.randint(1, max(theirs.body.line_count, 1)) for _ in range(30)):
            options = {"start_line": line, "end_line": line + 3}
            assert remote.read(path, **options) == local.read(path, **options)


def test_a_reply_too_large_is_taken_in_groups(pair, monkeypatch):
    local, remote, _ = pair
    monkeypatch.setattr("greplore.cluster.scan.WINDOWS_PER_REPLY", 12)
    monkeypatch.setattr("greplore.cluster.counts._LISTED_EXTENTS", 1)
    assert counts(remote, "the", mode="phrase") == counts(local, "the", mode="phrase")
    assert {*counts(remote, "cafe")} == {*counts(local, "cafe")}

    monkeypatch.setattr("greplore.cluster.scan.MAX_HITS", 5)
    capped = remote.search("the", mode="phrase")
    assert not capped.complete and "counts are too low" in capped.warnings[0]
    assert 0 < capped.total_matches < local.search("the", mode="phrase").total_matches
