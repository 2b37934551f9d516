"""Files of several extents: they read as one, grow cheaply, and stop at a time-out."""

import base64
import os
import random
import subprocess
import sys
import threading

import pytest
from support import write_files

from greplore import Corpus
from greplore.deadline import cancelled_by
from greplore.index import extents
from greplore.index.writer import SegmentWriter
from greplore.text.lines import split_lines
from greplore.text.phrase import Phrase

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and /proc")
WORDS = ["lamp", "keeper", "storm", "well-\nknown", "the", "桂枝", "汤。", "été"]


@pytest.fixture
def small_extents(monkeypatch):
    """A few kilobytes then behave as many megabytes do."""
    monkeypatch.setattr(extents, "FIRST_EXTENT_BYTES", 9000)
    monkeypatch.setattr(extents, "EXTENT_BYTES", 2048)


def prose(seed, count, gaps=" " * 9 + "\n"):
    rng = random.Random(seed)
    return "".join(rng.choice(WORDS) + rng.choice(gaps) for _ in range(count))


def results(corpus):
    modes = ("auto", "phrase", "regex", "fuzzy")
    return [corpus.search(q, mode=mode) for q in ("storm lamp", "桂枝") for mode in modes]


@pytest.mark.parametrize(
    ("encoding", "line_end"),
    [("utf-8", "\n"), ("utf-16", "\r\n"), ("gb18030", "\r"), ("utf-8", " "), ("utf-8", "")],
)
@pytest.mark.parametrize("is_local", [True, False])
def test_matches_and_lines_run_across_extents(small_extents, root, encoding, line_end, is_local):
    text = prose(0, 4000).replace("\n", line_end)
    files = {"a.txt": text.encode(encoding)}
    corpus = Corpus(write_files(root, files)) if is_local else Corpus.from_documents(files)
    lines = split_lines(text, keep_ends=True)
    for query in ("keeper storm", "lamp the", "the 桂枝", "eeper", "well-known lamp"):
        result = corpus.search(query, mode="phrase", limit=1000, budget=999_000, context=0)
        assert result.total_matches == len(Phrase(query).find(text)), query
        for passage in result.passages:
            assert text[passage.offset :].startswith(passage.text)
            assert passage.text in "".join(lines[passage.start_line - 1 : passage.end_line])
    assert corpus.search("keeper", mode="regex").total_matches == text.count("keeper")
    assert corpus.read("a.txt").text == text
    assert corpus.read("a.txt", start_line=len(lines)).text == lines[-1]


def test_a_quotation_is_found_wherever_the_extents_end(small_extents, make_corpus):
    sentences = [f"Entry w{n}a of the log\nwas signed by w{n}b today." for n in range(400)]
    corpus = make_corpus({"a.txt": " ".join(sentences)})
    answer = " ".join(f'"{each}"' for each in sentences[150:])
    assert {quote.status for quote in corpus.verify(answer).quotes} == {"exact"}


def test_a_heading_holds_over_the_extents_after_it(small_extents, make_corpus):
    text = f"CHAPTER I\n\n{prose(0, 3000)} wick\n\nCHAPTER II\n\n{prose(1, 2000)} tallow"
    corpus = make_corpus({"a.txt": text})
    sections = [corpus.search(word).passages[0].section for word in ("wick", "tallow")]
    assert sections == ["CHAPTER I", "CHAPTER II"]


def test_the_first_foreign_letter_may_come_in_a_later_extent(small_extents, make_corpus):
    line = "Le naïve café sert une crème brûlée à côté.\n"
    corpus = make_corpus({"a.txt": ("plain words\n" * 2000 + line * 9).encode("cp1252")})
    assert corpus.search("crème brûlée", mode="phrase").total_matches == 9


def test_a_growing_file_is_indexed_only_at_its_end(small_extents, make_corpus, root, cache_dir):
    corpus = make_corpus({"a.log": prose(0, 30_000)})
    corpus.warm()
    [first] = cache_dir.rglob("*.segment")
    for n in range(1, 6):
        with (root / "a.log").open("a", encoding="utf-8") as log:
            log.write(f"{prose(n, 150)} entry{n}x\n")
        assert Corpus(root).search(f"entry{n}x", mode="phrase").total_matches == 1
    later = [each.stat().st_size for each in cache_dir.rglob("*.segment") if each != first]
    assert first.exists()
    assert 0 < max(later) < first.stat().st_size / 10
    assert results(corpus) == results(Corpus(root, cache=False))

    data = (root / "a.log").read_bytes()
    (root / "a.log").write_bytes(data[:20_000] + data[20_000:].replace(b"lamp", b"wick", 1))
    assert corpus.search("wick", mode="phrase").total_matches == 1
    assert results(corpus) == results(Corpus(root, cache=False))


def test_a_time_out_stops_inside_a_file_and_the_next_query_goes_on(small_extents, root):
    text = prose(0, 3000)
    write_files(root, {"a.txt": text})
    tries = 1
    while not Corpus(root).search("lamp", mode="phrase", timeout=0).files_searched:
        tries += 1
        assert tries < 30
    assert tries > 3
    assert Corpus(root).search("lamp", mode="phrase").total_matches == text.count("lamp")


def test_a_growing_log_does_not_keep_later_files_from_being_read(make_corpus, root):
    corpus = make_corpus({"a.log": "start\n", "b.txt": "lamp", "c.txt": "lamp"})
    for n in range(3):
        (root / "a.log").write_text("line\n" * (n + 2))
        result = corpus.search("lamp", timeout=0)
    assert [skip.path for skip in result.skipped] == ["a.log"]


def test_a_time_out_stops_a_large_offset(make_corpus):
    corpus = make_corpus({"a.txt": "the lamp\n\n" * 3000})
    corpus.warm()
    result = corpus.search("lamp", offset=2000, context=0, timeout=0)
    assert (result.passages, result.complete) == ([], False)


def test_a_cancelled_search_stops_and_says_so(make_corpus):
    corpus, cancel = make_corpus({f"{n}.txt": "lamp" for n in range(5)}), threading.Event()
    cancel.set()
    with cancelled_by(cancel):
        result = corpus.search("lamp", mode="regex")
    assert result.files_searched < 5
    assert "The search was cancelled." in result.warnings
    assert corpus.search("lamp").complete


@linux
@pytest.mark.large
def test_encoded_data_is_read_in_little_memory(root):
    noise = base64.encodebytes(random.Random(0).randbytes(7_000_000))
    write_files(root, {"blob.txt": noise, "note.txt": "the lamp is lit"})
    script = (
        "import resource, sys; resource.setrlimit(resource.RLIMIT_AS, (250 << 20,) * 2)\n"
        "from greplore.cli import main; sys.exit(main(sys.argv[1:]))"
    )
    command = [sys.executable, "-c", script, "search", "lamp is lit", root, "--mode", "phrase"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False)
    assert "[note.txt:1]" in done.stdout
    assert "2 files searched" in done.stderr


def test_files_that_fit_in_memory_only_apart_are_all_read(make_corpus, monkeypatch):
    def add(self, extent, real=SegmentWriter.add):
        if len(self) == 2:
            raise MemoryError
        return real(self, extent)

    monkeypatch.setattr(SegmentWriter, "add", add)
    result = make_corpus({f"{n}.txt": "lamp" for n in range(7)}).search("lamp", mode="phrase")
    assert (result.total_matches, result.complete) == (7, True)


def test_a_file_that_runs_out_of_memory_costs_only_itself(make_corpus, monkeypatch):
    def paginate(data, *arguments, real=extents.paginate):
        if b"huge" in data:
            raise MemoryError
        return real(data, *arguments)

    monkeypatch.setattr(extents, "paginate", paginate)
    result = make_corpus({"a.txt": "lamp", "b.txt": "huge lamp", "c.txt": "lamp"}).search("lamp")
    assert [passage.path for passage in result.passages] == ["a.txt", "c.txt"]
    assert [skip.path for skip in result.skipped] == ["b.txt"]
    assert not result.complete
    assert "memory" in result.warnings[0]


@linux
def test_segments_hold_no_file_descriptors(tmp_path):
    roots = {str(n): write_files(tmp_path / str(n), {"a.txt": "lamp"}) for n in range(30)}
    Corpus(roots).warm()
    before = len(os.listdir("/proc/self/fd"))
    corpus = Corpus(roots)
    assert corpus.search("lamp", mode="phrase").total_matches == 30
    assert len(os.listdir("/proc/self/fd")) < before + 5


@linux
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_forked_while_files_are_being_read_can_search(root):
    is_reading, may_go_on = threading.Event(), threading.Event()
    parent = os.getpid()

    def progress(done, total):
        is_reading.set()
        if os.getpid() == parent:
            may_go_on.wait(30)

    corpus = Corpus(write_files(root, {"a.txt": "lamp"}), progress=progress)
    reader = threading.Thread(target=corpus.warm)
    reader.start()
    is_reading.wait(30)
    if not (child := os.fork()):
        os._exit(0 if corpus.search("lamp", timeout=20).passages else 1)
    status = os.waitpid(child, 0)[1]
    may_go_on.set()
    reader.join()
    assert status == 0


@pytest.mark.skipif(sys.platform == "win32", reason="needs hard links")
def test_a_file_with_two_names_is_searched_once_in_any_view_that_has_one(make_corpus, root):
    corpus = make_corpus({"a/one.txt": "The lamp is lit.", "b/other.txt": "x"})
    os.link(root / "a/one.txt", root / "b/two.txt")
    assert [each.path for each in corpus.search("lamp").passages] == ["a/one.txt"]
    assert [each.path for each in corpus.search("lamp", collection="b").passages] == ["b/two.txt"]
    assert corpus.restrict(["b"]).verify('"The lamp is lit."').verified
