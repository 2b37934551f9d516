import json
import os
import subprocess
import sys

import pytest
from companions.test_compile import BOOK, TRUE, companions, counts, draft, posix_only
from documents import zipped
from formats.test_remote import SECRET, bucket, memory  # noqa: F401
from fsspec.implementations.dirfs import DirFileSystem
from fsspec.implementations.local import LocalFileSystem
from scripted import ScriptedModel, ScriptedServer
from support import write_files

from greplore import Corpus
from greplore.compile import Compiler
from greplore.errors import InputError

# ruff: noqa: F811


def keys(bucket):
    return sorted(bucket.backend.get_bucket("shelf").keys)


def printed(done):
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_several_roots_get_the_companions_that_each_would_get_alone(tmp_path, cli):
    a, b, alone = (write_files(tmp_path / name, {"pots/book.txt": BOOK}) for name in "abc")
    roots = ("--root", f"docs={a}", "--root", f"more={b}", "--root", f"one={alone}/pots/book.txt")
    with ScriptedServer(draft()):
        report = printed(cli("compile", *roots, "--model", "ollama:m", "--json"))
        assert report["written"] == ["docs/pots/book.txt", "more/pots/book.txt", "one/book.txt"]
        assert counts(a) == counts(b) == counts(alone) == (1, 0, 0)
        Compiler(alone).run("ollama:m", force=True)
    assert companions(a) == companions(b) == companions(alone)
    assert printed(cli("compile", *roots, "--status", "--json"))["compiled"] == 3
    assert Corpus({"docs": a}).search("破碎").passages[0].path == "docs/pots/book.txt"


def test_s3_is_compiled_once_and_its_companions_lead_to_the_source(bucket, cli):
    bucket.put("docs/pots/book [1].txt", BOOK)
    with ScriptedServer(draft()) as server:
        for _ in range(2):
            printed(cli("compile", "s3://shelf/docs", "--model", "ollama:m", "--json"))
    assert len(server.heard) == 1
    written = [f"docs/pots/_compiled/book [1]_{kind}.md" for kind in ("concepts", "faq")]
    assert keys(bucket) == [*written, "docs/pots/book [1].txt"]
    assert TRUE[:19] in Corpus("s3://shelf/docs").search("破碎").passages[0].text
    assert counts("s3://shelf/docs/pots/book [1].txt") == (1, 0, 0)

    bucket.put("docs/pots/book [1].txt", BOOK + "More.")
    bucket.put("docs/pots/book [1].md", BOOK)
    compiler = Compiler("s3://shelf/docs")
    assert compiler.status().stale == 1
    assert len(compiler.run(ScriptedModel(draft()), jobs=2).written) == 2
    assert (compiler.status().compiled, len(keys(bucket))) == (2, 6)


def test_an_ignored_companion_in_s3_is_not_overwritten(bucket):
    for key, text in {
        "a.txt": BOOK,
        ".gitignore": "_compiled/",
        "_compiled/a_faq.md": "Me",
    }.items():
        bucket.put(key, text)
    assert Compiler("s3://shelf").run(ScriptedModel(draft())).files == ["_compiled/a_concepts.md"]
    assert counts("s3://shelf") == (1, 0, 0)


def test_a_bucket_that_refuses_writes_costs_no_call(bucket, monkeypatch):
    from moto.s3.exceptions import S3AccessDeniedError

    def refuse(*arguments, **options):
        raise S3AccessDeniedError

    bucket.put("a.txt", BOOK)
    monkeypatch.setattr(bucket.backend, "put_object", refuse)
    report = Compiler("s3://shelf").run(ScriptedModel(draft()))
    assert (report.calls, "cannot be written" in report.errors["a.txt"]) == (0, True)


def test_an_outage_before_the_write_loses_no_reply(bucket):
    bucket.put("a.txt", BOOK)
    model = ScriptedModel(lambda heard: bucket.server.stop() or draft())
    assert Compiler("s3://shelf").run(model).failed == ["a.txt"]
    bucket.start()
    report = Compiler("s3://shelf").run(model)
    assert (report.written, report.calls) == (["a.txt"], 0)


def test_a_store_of_files_never_shows_half_a_companion(root):
    class Full(LocalFileSystem):
        def pipe_file(self, path, value, **options):
            super().pipe_file(path, value[:50], **options)
            if value:
                raise OSError(28, "No space left on device")

    write_files(root, {"book.txt": BOOK})
    report = Compiler(DirFileSystem(str(root), Full())).run(ScriptedModel(draft()))
    assert ("No space" in report.errors["book.txt"], companions(root)) == (True, {})
    assert Compiler(root.as_uri()).run(ScriptedModel(draft())).written
    assert (counts(root), len(companions(root))) == ((1, 0, 0), 2)


def test_one_remote_file_leaves_the_stem_to_be_shared(memory):
    memory.pipe({"/docs/a.txt": BOOK.encode(), "/docs/a.md": BOOK.encode()})
    files = Compiler("memory://docs/a.md").run(ScriptedModel(draft())).files
    assert files == ["_compiled/a.md_concepts.md", "_compiled/a.md_faq.md"]
    assert counts("memory://docs") == (1, 0, 1)


@posix_only
def test_nothing_is_written_through_a_link_in_a_url(root, tmp_path):
    (write_files(root, {"book.txt": BOOK}) / "_compiled").symlink_to(tmp_path)
    assert "link" in Compiler(root.as_uri()).run(ScriptedModel(draft())).errors["book.txt"]


def test_an_archive_is_surveyed_and_refused_before_any_call(root, tmp_path, cli_in_process):
    cli = cli_in_process
    Compiler(write_files(root, {"a.txt": BOOK})).run(ScriptedModel(draft()))
    (tmp_path / "a.zip").write_bytes(zipped({"a.txt": BOOK, "b.txt": BOOK, **companions(root)}))
    command = ("compile", f"zip://::{tmp_path}/a.zip", "--model", "ollama:m", "--json")
    with ScriptedServer(draft()) as server:
        assert printed(cli(*command, "--status"))["states"]["a.txt"] == "compiled"
        assert printed(cli(*command, "--list-needed"))["needed"] == ["b.txt"]
        assert printed(cli(*command, "--dry-run"))["calls"] == 1
        for done in (cli(*command), cli(*command, "--schedule", "@daily")):
            assert (done.returncode, "cannot be written" in done.stderr) == (2, True)
    assert not server.heard
    assert counts(f"zip://b.txt::{tmp_path}/a.zip") == (0, 0, 1)


def test_pages_in_memory_are_surveyed_and_refused():
    compiler = Compiler(Corpus.from_documents({"a.txt": BOOK}))
    assert compiler.list_needed() == ["a.txt"]
    with pytest.raises(InputError, match="cannot be written"):
        compiler.run(ScriptedModel(draft()))


def test_a_view_takes_no_companion_from_a_source_outside_it(root):
    Compiler(write_files(root, {"a.txt": BOOK})).run(ScriptedModel(draft()))
    before = companions(write_files(root, {"a.md": BOOK}))
    assert Compiler(Corpus(root).restrict(["a.md"])).run(ScriptedModel(draft())).written == ["a.md"]
    assert before.items() < companions(root).items()


@pytest.mark.parametrize("path", ["_compiled", "_compiled/old", "_compiled/old/a.txt", "p.soul.md"])
def test_what_is_no_source_is_refused(root, path):
    write_files(root, {"_compiled/old/a.txt": BOOK, "p.soul.md": BOOK})
    with pytest.raises(InputError, match="not a source"):
        Compiler(root / path).status()


def test_no_cache_leaves_nothing_in_the_cache(root, cli, cache_dir):
    with ScriptedServer(draft()):
        cli("compile", write_files(root, {"a.txt": BOOK}), "--model", "ollama:m", "--no-cache")
    assert (len(companions(root)), os.listdir(cache_dir)) == (2, [])


@posix_only
def test_the_cron_line_keeps_the_roots_and_the_reading_flags(root, bucket, cli, tmp_path):
    write_files(root, {"lib/.notes/a.rot": "scrambled", "read.py": f"print({BOOK!r})"})
    bucket.put("b.txt", BOOK)
    options = ["--root", "here=lib", "--root", "there=s3://shelf", "--include", ".notes/*"]
    options += ["--extractor", f".rot={sys.executable} read.py", "--model", "ollama:m"]
    with ScriptedServer(draft()):
        done = cli("compile", *options, "--schedule", "@daily", cwd=root)
        assert SECRET not in done.stdout + done.stderr
        kept = ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "EC2_METADATA_DISABLED")
        bare = {f"AWS_{name}": os.environ[f"AWS_{name}"] for name in kept}
        command = done.stdout.removeprefix("@daily ")
        assert f"AWS_ENDPOINT_URL=http://127.0.0.1:{bucket.port} " in command
        subprocess.run(
            command, shell=True, env={**bare, "HOME": str(tmp_path)}, cwd="/", check=True
        )
    assert (len(companions(root)), len(keys(bucket))) == (2, 3)
