import os
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import write_files

from greplore import Corpus
from greplore.index.cache import erase_cached_file

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX links and permissions")


def holders(corpus, word="lamp"):
    return sorted({passage.path for passage in corpus.search(word, mode="phrase").passages})


@pytest.fixture(params=[0, 250], ids=["walked", "watched"])
def corpus(request, make_corpus):
    """With many files, and from its second query on, a corpus listens for change events."""
    corpus = make_corpus({"d/a.txt": "lamp", **{f"more/{n}": "x" for n in range(request.param)}})
    assert holders(corpus) == holders(corpus) == ["d/a.txt"]
    return corpus


def test_every_kind_of_change_is_seen_by_the_next_query(corpus, root):
    write_files(root, {"b.txt": "lamp", "new/deep/c.txt": "lamp"})
    assert holders(corpus) == ["b.txt", "d/a.txt", "new/deep/c.txt"]
    (root / "new").rename(root / "old")
    (root / "b.txt").unlink()
    assert holders(corpus) == ["d/a.txt", "old/deep/c.txt"]
    (root / "old/deep/c.txt").rename(root / "old/e.txt")
    assert holders(corpus) == ["d/a.txt", "old/e.txt"]
    (root / ".gitignore").write_text("old/")
    assert holders(corpus) == ["d/a.txt"]
    shutil.rmtree(root)
    write_files(root, {"z.txt": "lamp"})
    assert holders(corpus) == ["z.txt"]


def test_an_edit_that_keeps_size_and_time_is_seen(corpus, root):
    file = root / "d/a.txt"
    before = file.stat()
    for word in ("wick", "lamp") * 5:
        file.write_text(word)
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert holders(corpus, word) == ["d/a.txt"]


@posix
def test_a_write_through_a_name_outside_the_root_is_seen(corpus, root):
    (root.parent / "outside").write_text("wick")
    os.link(root.parent / "outside", root / "inside")
    assert holders(corpus, "wick") == ["inside"]
    (root.parent / "outside").write_text("oil!")
    assert holders(corpus, "oil!") == ["inside"]


def test_more_events_than_the_system_queues_lose_nothing(corpus, root):
    for _ in range(9000):
        os.utime(root / "d/a.txt")
        os.utime(root / "d")
    (root / "last.txt").write_text("lamp")
    assert holders(corpus) == ["d/a.txt", "last.txt"]


@pytest.mark.large
def test_only_the_changed_file_is_read_again_and_old_copies_go(make_corpus, root, cache_dir):
    corpus = make_corpus({f"{n}.txt": f"word{n} " * 9000 for n in range(20)})
    corpus.warm()
    [first] = cache_dir.rglob("*.segment")
    for n in range(40):
        (root / f"note{n}.txt").write_text("lamp")
        (root / "3.txt").write_text(f"edit{n}")
        assert holders(corpus, f"edit{n}") == ["3.txt"]
    assert first.exists()
    assert len(list(cache_dir.rglob("*.segment"))) < 20


def test_searching_writes_nothing_inside_the_corpus(make_corpus, root):
    make_corpus({"a.txt": "lamp"}).search("lamp")
    assert [path.name for path in root.rglob("*")] == ["a.txt"]


@posix
def test_the_cache_is_private(make_corpus, cache_dir):
    make_corpus({"a.txt": "lamp"}).warm()
    modes = {path.stat().st_mode & 0o077 for path in cache_dir.rglob("*")}
    assert modes == {0}


def test_a_cache_that_cannot_be_written_only_costs_time(make_corpus, tmp_path, monkeypatch):
    (tmp_path / "file").write_text("")
    monkeypatch.setenv("GREPLORE_CACHE_DIR", str(tmp_path / "file/cache"))
    assert holders(make_corpus({"a.txt": "lamp"})) == ["a.txt"]


@pytest.mark.large
def test_the_cache_stays_within_its_limit(tmp_path, cache_dir, monkeypatch):
    monkeypatch.setenv("GREPLORE_CACHE_LIMIT_MB", "1")
    for n, size in enumerate([50_000] * 5 + [400_000]):
        folder = write_files(tmp_path / str(n), {"a.txt": "lamp " * size})
        assert holders(Corpus(folder)) == ["a.txt"]
        assert sum(path.stat().st_size for path in cache_dir.rglob("*.*")) <= 1_000_000


@pytest.mark.large
def test_damage_to_a_large_segment_is_noticed_even_with_its_time_put_back(
    make_corpus, cache_dir, root
):
    make_corpus({"a.txt": "the lamp is lit. " * 300_000}).warm()
    [segment] = cache_dir.rglob("*.segment")
    before = segment.stat()
    time.sleep(0.05)
    segment.write_bytes(segment.read_bytes().replace(b"lamp is", b"damp is"))
    os.utime(segment, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert Corpus(root).search("lamp is", mode="phrase").total_matches == 300_000


def test_erasing_a_file_leaves_no_trace_in_any_segment(make_corpus, root, cache_dir):
    corpus = make_corpus({"m/secret.txt": "xyzzy", "m/other.txt": "lamp " * 999})
    corpus.warm()
    Corpus(root / "m").warm()
    (root / "m/secret.txt").unlink()
    erase_cached_file(root / "m/secret.txt")
    assert holders(corpus) == ["m/other.txt"]
    assert not any(b"xyzzy" in path.read_bytes() for path in cache_dir.rglob("*.*"))


def test_a_time_out_says_so_and_keeps_what_was_read(make_corpus, root):
    make_corpus({f"{n}.txt": "lamp" for n in range(4)})
    results = [Corpus(root).search("lamp", timeout=0) for _ in range(4)]
    assert [result.files_searched for result in results] == [1, 2, 3, 4]
    assert not results[0].complete
    assert "time-out" in results[0].warnings[0]
    assert Corpus(root).search("lamp", timeout=60).complete


def test_threads_share_a_corpus_while_files_change(corpus, root):
    def write_and_find(n):
        (root / f"t{n}.txt").write_text(f"token{n}x")
        return holders(corpus, f"token{n}x") == [f"t{n}.txt"] and corpus.search("lamp").complete

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(write_and_find, range(40)))


@pytest.mark.large
def test_a_large_folder_is_read_by_workers_to_the_same_result(make_corpus, root, monkeypatch):
    corpus = make_corpus({f"{n}.txt": f"the lamp of keeper{n}. " * 90_000 for n in range(9)})
    by_workers = corpus.search("lamp keeper7")
    assert by_workers.passages[0].path == "7.txt"
    monkeypatch.setattr("greplore.index.build.usable_cores", lambda: 1)
    assert Corpus(root, cache=False).search("lamp keeper7") == by_workers
