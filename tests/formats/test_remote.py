import json
import logging
import tarfile
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import pytest
from documents import column, pdf, zipped
from fsspec.implementations.dirfs import DirFileSystem
from fsspec.implementations.memory import MemoryFileSystem
from moto.core import DEFAULT_ACCOUNT_ID
from moto.s3.models import s3_backends
from moto.server import ThreadedMotoServer
from support import write_files

from greplore import Corpus, GreploreError

SECRET = "dummy-secret-key"


def paths(result):
    return sorted(passage.path for passage in result.passages)


class Bucket:
    """An S3 server on loopback. Objects are put behind its back, which is quicker."""

    def __init__(self):
        self.port = 0
        self.start()
        self.backend = s3_backends[DEFAULT_ACCOUNT_ID]["aws"]
        self.backend.reset()
        self.backend.create_bucket("shelf", "us-east-1")

    def start(self):
        self.server = ThreadedMotoServer("127.0.0.1", self.port, verbose=False)
        self.server.start()
        self.port = self.server.get_host_and_port()[1]

    def put(self, key, content):
        self.backend.put_object(
            "shelf", key, content.encode() if isinstance(content, str) else content
        )


@pytest.fixture
def bucket(monkeypatch, tmp_path, caplog):
    caplog.set_level(logging.ERROR, "werkzeug")
    bucket = Bucket()
    settings = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{bucket.port}",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": str(tmp_path / "none"),
        "NO_PROXY": "127.0.0.1",
    }
    for name in ("AWS_PROFILE", "AWS_ENDPOINT_URL_S3", "FSSPEC_S3_ENDPOINT_URL"):
        monkeypatch.delenv(name, raising=False)
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    yield bucket
    bucket.server.stop()


@pytest.fixture
def memory(monkeypatch):
    monkeypatch.setattr(MemoryFileSystem, "store", {})
    monkeypatch.setattr(MemoryFileSystem, "pseudo_dirs", [""])
    return fsspec.filesystem("memory")


def test_s3_with_more_keys_than_one_listing_holds(bucket, cli, monkeypatch):
    monkeypatch.setenv("MOTO_S3_DEFAULT_MAX_KEYS", "20")  # in place of S3's 1,000
    for number in range(1000, 1050):
        bucket.put(f"docs/{number:04}.txt", f"entry number{number}x")
    bucket.put("docs/folder/", "")
    bucket.put("docs/log book.pdf", pdf([], column(["the lamp was lit"])))
    bucket.put("docs-private/a.txt", "the lamp was lit")
    corpus = Corpus("s3://shelf/docs", refresh=0)
    result = corpus.search("number1049x", mode="phrase")
    assert (paths(result), result.files_searched, result.complete) == (["1049.txt"], 51, True)
    assert fsspec.filesystem("s3").call_s3("list_objects_v2", Bucket="shelf")["IsTruncated"]

    downloads = []
    get_object = bucket.backend.get_object
    monkeypatch.setattr(
        bucket.backend, "get_object", lambda *a, **k: downloads.append(a[1]) or get_object(*a, **k)
    )
    bucket.put("docs/1049.txt", "entry altered1049")
    bucket.backend.delete_object("shelf", "docs/1007.txt")
    assert paths(corpus.search("altered1049")) == ["1049.txt"]
    assert not corpus.search(["number1049x", "number1007x"]).passages

    [passage] = json.loads(cli("search", "lamp", "s3://shelf/docs", "--json").stdout)["passages"]
    assert (passage["path"], passage["page"]) == ("log book.pdf", 2)
    assert {key for key in downloads if key.endswith((".txt", ".pdf"))} == {"docs/1049.txt"}


def test_an_outage_is_an_error_or_a_stated_use_of_the_copy(bucket, cli):
    bucket.put("a.txt", "the lamp")
    corpus = Corpus("s3://shelf", refresh=0)
    assert corpus.search("lamp").complete
    bucket.server.stop()
    result = corpus.search("lamp")
    assert paths(result) == ["a.txt"] and not result.complete
    assert "cached copy" in result.warnings[0]
    done = cli("search", "lamp", "s3://shelf")
    assert done.returncode == 2 and "Cannot list s3://shelf" in done.stderr
    bucket.start()
    assert corpus.search("lamp").complete


def test_a_listing_lasts_for_the_refresh_interval_and_says_so(bucket, monkeypatch):
    bucket.put("a.txt", "the lamp")
    corpus = Corpus("s3://shelf", refresh=1000)
    assert not corpus.search("lamp").warnings
    bucket.put("b.txt", "another lamp")
    result = corpus.search("lamp")
    assert paths(result) == ["a.txt"] and "1000 s" in result.warnings[0]
    monotonic = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: monotonic() + 1001)
    assert paths(corpus.search("lamp")) == ["a.txt", "b.txt"]


@pytest.mark.parametrize("url", ["s3://absent/docs", "s3://shelf/absent", "nothing://here"])
def test_a_place_that_is_not_there_is_an_error(bucket, url):
    with pytest.raises(GreploreError):
        Corpus(url).search("lamp")


def test_credentials_reach_neither_the_cache_nor_a_message(bucket, cache_dir):
    bucket.put("a.txt", "the lamp")
    options = {"key": "dummy", "secret": SECRET}
    assert Corpus("s3://shelf", storage_options=options).search("lamp").passages
    cached = [file.read_bytes() for file in cache_dir.rglob("*") if file.is_file()]
    assert cached and not any(SECRET.encode() in content for content in cached)
    bucket.server.stop()
    with pytest.raises(GreploreError) as error:
        Corpus(f"ftp://user:{SECRET}@127.0.0.1:{bucket.port}/docs").search("lamp")
    assert SECRET not in str(error.value)


def test_an_archive_is_searched_like_its_folder(root, tmp_path):
    files = {
        ".gitignore": "build/\n*.log\n",
        "a.txt": "lamp",
        "a.log": "lamp",
        "build/b.txt": "lamp",
        "sub/.greploreignore": "!keep.log",
        "sub/keep.log": "lamp".encode("utf-16"),
        "sub/.hidden/c.txt": "lamp",
    }
    archive = tmp_path / "docs.zip"
    archive.write_bytes(zipped(files))
    corpus = Corpus(f"zip://::{archive}")
    packed, local = corpus.search("lamp"), Corpus(write_files(root, files)).search("lamp")
    assert paths(packed) == paths(local) == ["a.txt", "sub/keep.log"]
    assert packed.skipped == local.skipped
    assert paths(Corpus(f"zip://sub::{archive}").search("lamp")) == ["keep.log"]
    assert paths(Corpus(f"zip://a.txt::{archive}").search("lamp")) == ["a.txt"]

    archive.write_bytes(zipped({"a.txt": "wick", "../out.txt": "wick"}))
    result = corpus.search("wick")
    assert paths(result) == ["a.txt"] and [skip.path for skip in result.skipped] == ["../out.txt"]


def test_file_system_objects(memory):
    memory.pipe({"/site/guide/a.md": b"the lamp", "/other/b.md": b"the lamp"})
    assert paths(Corpus(memory).search("lamp")) == ["other/b.md", "site/guide/a.md"]
    for corpus in (Corpus(DirFileSystem("/site", memory)), Corpus("memory://site")):
        memory.pipe("/site/guide/a.md", b"the lamp")
        assert paths(corpus.search("lamp")) == ["guide/a.md"]
        memory.pipe("/site/guide/a.md", b"the wick")
        assert paths(corpus.search("wick")) == ["guide/a.md"]


@pytest.mark.parametrize("method", ["ls", "cat_file"])
def test_a_part_that_fails_is_reported_and_tried_again(memory, monkeypatch, method):
    memory.pipe({"/a.md": b"the wick", "/sub/b.md": b"the lamp"})
    memory.pipe("/sub/c.md", b"the oil")
    working = getattr(MemoryFileSystem, method)
    corpus = Corpus(DirFileSystem("/", memory))  # which is listed folder by folder
    corpus.search("wick")
    memory.pipe("/sub/b.md", b"the new lamp")

    def failing(self, path, *arguments, **options):
        if "sub" in path:
            raise ConnectionError("no route")
        return working(self, path, *arguments, **options)

    monkeypatch.setattr(MemoryFileSystem, method, failing)
    result = corpus.search("new lamp", mode="phrase")
    assert not result.complete and result.warnings
    monkeypatch.setattr(MemoryFileSystem, method, working)
    monotonic = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: monotonic() + 60)
    assert paths(corpus.search("new lamp", mode="phrase")) == ["sub/b.md"]


def test_a_web_folder_and_one_of_its_pages(root):
    write_files(root, {"sub/a.txt": "the lamp", "b.html": "<p>a <b>la</b>mp"})
    handler = partial(SimpleHTTPRequestHandler, directory=root)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        site = f"http://127.0.0.1:{server.server_port}/"
        assert paths(Corpus(site).search("lamp")) == ["b.html", "sub/a.txt"]
        assert paths(Corpus(site + "b.html").search("lamp")) == ["b.html"]
        server.shutdown()


@pytest.mark.parametrize("name", ["docs.tar.gz", "docs.tgz"])
def test_a_tar_archive(root, tmp_path, name):
    with tarfile.open(tmp_path / name, "w:gz") as archive:
        archive.add(write_files(root, {"sub/a.txt": "the lamp"}), ".")
    assert paths(Corpus(f"tar://::{tmp_path / name}").search("lamp")) == ["sub/a.txt"]
