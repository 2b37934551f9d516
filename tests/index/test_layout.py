"""What lies beside a file in the cache, and where its extents end, changes no result."""

import random
import threading
import time

import pytest
from filelock import FileLock
from support import write_files

from greplore import Corpus
from greplore.deadline import cancelled_by
from greplore.index import extents, indexer
from greplore.sources.local import LocalStore

SENTENCE = "the lighthouse keeper trimmed every lantern before midnight"
MISSPELT = SENTENCE.replace("keeper", "keper")


@pytest.fixture
def small_extents(monkeypatch):
    monkeypatch.setattr(extents, "FIRST_EXTENT_BYTES", 9000)
    monkeypatch.setattr(extents, "EXTENT_BYTES", 2048)


@pytest.mark.parametrize("share_a_segment", [True, False])
def test_a_fuzzy_search_never_reads_the_file_before_those_in_view(root, share_a_segment):
    write_files(root, {"private/a.txt": SENTENCE})
    if not share_a_segment:
        Corpus(root).warm()
    write_files(root, {"public/b.txt": SENTENCE})
    result = Corpus(root).restrict(["public"]).search(MISSPELT, mode="fuzzy")
    assert [passage.path for passage in result.passages] == ["public/b.txt"]


def test_a_fuzzy_match_may_lie_over_two_segments(small_extents, root):
    filler = "x1 y2 z3\n" * 990
    write_files(root, {"a.log": f"{filler}thx\n\n{'q' * 200}", "b.txt": filler})
    Corpus(root).warm()
    rest = SENTENCE.removeprefix("the ")
    write_files(root, {"a.log": f"{filler}thx\n\n{rest} {'q' * 200}"})
    assert Corpus(root).search(MISSPELT, mode="fuzzy") == Corpus(root, cache=False).search(
        MISSPELT, mode="fuzzy"
    )


def test_a_long_line_is_not_cut_inside_a_word(small_extents, make_corpus):
    corpus = make_corpus({"a.txt": "lighthouse " * 3000})
    assert corpus.search("lighthuose", mode="fuzzy").total_matches == 3000


@pytest.mark.parametrize("line_end", ["-\n\n", "- \n", "\u00ad\n", "\u2010\r\n"])
def test_a_hyphenated_word_is_not_cut_in_two(small_extents, make_corpus, line_end):
    corpus = make_corpus({"a.txt": f"the light{line_end}house\n".encode() * 1500})
    assert corpus.search("lighthouse", mode="phrase").total_matches == 1500


def test_an_extent_is_read_again_if_later_bytes_change_its_encoding(small_extents, root):
    head = "the caf\u00e9 lamp\n".encode() + b"plain words\n" * 680 + b"\n"
    tail = "Le naïve café sert une crème brûlée à côté. " * 60
    write_files(root, {"a.txt": head + tail.encode("cp1252"), "b.txt": "word " * 9000})
    assert not Corpus(root).search("café lamp", mode="phrase").total_matches
    write_files(root, {"a.txt": head + tail.encode()})
    assert Corpus(root).search("café lamp", mode="phrase").total_matches == 1


def test_a_cancelled_search_stops_waiting_for_another_process(make_corpus, cache_dir, monkeypatch):
    corpus, cancel = make_corpus({"a.txt": "lamp"}), threading.Event()
    monkeypatch.setattr(indexer, "_SHARED_BUILD_BYTES", 0)
    monkeypatch.setattr(indexer, "_PATIENCE_SECONDS", 8)
    corpus.warm()
    [segment] = cache_dir.rglob("*.segment")
    segment.unlink()
    started = time.monotonic()
    with FileLock(segment.with_name("lock")), cancelled_by(cancel):
        threading.Timer(0.3, cancel.set).start()
        corpus.search("lamp")
    assert 0.3 <= time.monotonic() - started < 6


def test_a_download_that_runs_out_of_memory_costs_only_itself(make_corpus, monkeypatch):
    def read(store, path):
        if path == "b.txt":
            raise MemoryError
        return b"lamp"

    monkeypatch.setattr(LocalStore, "locate", lambda *_: None)
    monkeypatch.setattr(LocalStore, "read", read)
    result = make_corpus({"a.txt": "lamp", "b.txt": "lamp"}).search("lamp")
    assert [passage.path for passage in result.passages] == ["a.txt"]
    assert "memory" in result.warnings[0]


def test_a_growing_log_keeps_its_extents_beside_other_files(small_extents, root, cache_dir):
    write_files(root, {"a.log": "the lamp is lit\n" * 9000, "b.txt": "storm"})
    Corpus(root).warm()
    [first] = cache_dir.rglob("*.segment")
    for n in range(3):
        with (root / "a.log").open("a") as log:
            log.write("wick\n")
        assert Corpus(root).search("wick", mode="phrase").total_matches == n + 1
        assert first.exists()
    for text in ("short", "shorter"):
        write_files(root, {"a.log": text})
        Corpus(root).warm()
    assert not first.exists()


@pytest.mark.parametrize("seed", range(3))
def test_two_readers_of_one_cache_follow_a_few_changes_among_many_files(small_extents, root, seed):
    rng = random.Random(seed)
    lamps = {f"{n}.txt": 1 for n in range(120)} | {"a.log": 700}
    write_files(root, {path: "the lamp is lit\n" * count for path, count in lamps.items()})
    readers = [Corpus(root), Corpus(root)]
    for _ in range(25):
        path = rng.choice(["a.log", "b.log", f"{rng.randrange(130)}.txt"])
        if path in lamps and rng.random() < 0.2:
            (root / path).unlink()
            del lamps[path]
        else:
            lamps[path] = lamps.get(path, 0) * (rng.random() < 0.8) + rng.choice([1, 200, 700])
            write_files(root, {path: "the lamp is lit\n" * lamps[path]})
        result = rng.choice(readers).search(
            "lamp", mode="phrase", files_with_matches=True, limit=200
        )
        assert {file.path: file.count for file in result.files} == lamps
        assert result.complete


def test_a_phrase_may_start_in_the_block_before_its_line_end_hyphen(make_corpus):
    phrase = "a keeper of the very well-known lamp"
    text = phrase.replace("-", "-\n")
    files = {f"{n}.txt": f"{'oil ' * n}{text} {'wick ' * 200}" for n in range(138, 152)}
    assert make_corpus(files).search(phrase, mode="phrase").total_matches == len(files)
