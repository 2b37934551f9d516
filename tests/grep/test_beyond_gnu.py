"""What `greplore grep` adds to grep, what it refuses, and `ls` and `outline`."""

import gzip
import subprocess
import sys
import time
import unicodedata

import fsspec
import pytest
from support import write_files

from greplore.cli import main


@pytest.fixture
def greplore(root, monkeypatch, capsys):
    monkeypatch.chdir(root)

    def run(*arguments):
        return main(list(arguments)), *capsys.readouterr()

    return run


def test_any_part_of_a_decomposed_word_is_found(greplore, root):
    """The index holds these words composed, and grep compares them as they are written."""
    words = [unicodedata.normalize("NFD", word) for word in ("край", "한글", "かぎ", "a≠b", "কোন")]
    words.append("ｶｷﾞ")
    write_files(root, {"a.txt": "\n".join(words)})
    for word in words:
        for cut in range(1, len(word)):
            for part in (word[:cut], word[cut:]):
                assert greplore("grep", "-rhF", part) == (0, f"{word}\n", ""), ascii(part)


def pdf_of(text, path):
    from reportlab.pdfgen.canvas import Canvas

    canvas = Canvas(str(path))
    canvas.drawString(72, 720, text)
    canvas.save()


def test_other_formats_and_encodings_give_their_text(greplore, root):
    line = "生姜味辛，止呕吐，通神明。安身之本，必资于食。 ginger"
    files = {"gb.txt": f"{line}\n".encode("gb18030"), "wide.txt": f"{line}\n".encode("utf-16")}
    write_files(root, {**files, "log.gz": gzip.compress(b"old ginger\n")})
    pdf_of("Dried ginger", root / "book.pdf")
    wanted = f"book.pdf:Dried ginger\ngb.txt:{line}\nlog.gz:old ginger\nwide.txt:{line}\n"
    assert greplore("grep", "-r", "ginger") == (0, wanted, "")
    assert greplore("grep", "ginger", "book.pdf", "gb.txt", "log.gz", "wide.txt") == (0, wanted, "")
    write_files(root, {"bad.pdf": "%PDF-1.4 nonsense"})
    status, _, said = greplore("grep", "ginger", "bad.pdf")
    assert status == 2 and "bad.pdf: damaged" in said


def test_a_folder_keeps_to_the_ignore_rules_and_says_so(greplore, root):
    files = dict.fromkeys(["a.txt", ".env", "build/b.txt", "a.soul.md"], "key\n")
    write_files(root, {**files, ".gitignore": "build/", "c.bin": b"key\0\1\2\3"})
    status, out, said = greplore("grep", "-rl", "key", ".")
    assert (status, out) == (0, "./a.soul.md\n./a.txt\n")
    assert "2 hidden" in said and "ignored by .gitignore" in said and "binary" in said
    assert greplore("grep", "-rls", "key")[2] == ""
    everything = greplore("grep", "-rl", "--hidden", "--no-ignore", "key")[1]
    assert everything.split() == sorted(files)
    assert greplore("grep", "key", ".env")[:2] == (0, "key\n")


def test_text_that_the_index_reads_otherwise_or_skips_is_still_found(greplore, root):
    files = {"a.html": '<p class="quince">x</p>', "b.json": '{"a": "\\u0071 quince",'}
    files |= {"c.md": "[x](http://quince)", "d.log": "\1\2\3\4 quince", "e.txt": "medlar"}
    write_files(root, files)
    (root / "f.md").hardlink_to(root / "c.md")
    assert greplore("grep", "-rl", "quince")[1].split() == [*list(files)[:4], "f.md"]
    write_files(root, {"e.txt": "a quince"})
    assert greplore("grep", "-r", "a quince")[1] == "e.txt:a quince\n"


def test_a_remote_store(greplore):
    store = fsspec.filesystem("memory")
    store.pipe({"/grep/a.txt": b"one\ntwo\n", "/grep/sub/b.txt": b"two"})
    try:
        found = "memory://grep/a.txt:2:two\nmemory://grep/sub/b.txt:1:two\n"
        assert greplore("grep", "-rn", "two", "memory://grep")[:2] == (0, found)
        assert greplore("grep", "two", "memory://grep/a.txt")[:2] == (0, "two\n")
        assert greplore("grep", "two", "memory://grep")[0] == 2
    finally:
        store.rm("/grep", recursive=True)


def test_a_pipe_is_answered_while_it_is_open():
    command = [sys.executable, "-m", "greplore", "grep", "-Hn", "é"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write("tea\ncafé\n".encode())
        process.stdin.flush()
        assert process.stdout.readline().decode() == "(standard input):2:café\n"
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([r"\(a\)\1"], "back-reference"),
        (["-P", "(?<=a)b"], "Look-around"),
        (["-E", "a{2000}"], "up to 1,000"),
        (["-E", "(a{900}){900}"], "simpler"),
        (["-E", "(" * 500], "nested"),
        (["-E", "a" + "*" * 5000], "nested"),
        (["-z", "a"], "--help"),
        (["--color=red", "a"], "never, always, auto"),
        (["-f", "gone"], "No such file"),
    ],
    ids=range(9),
)
def test_what_it_cannot_do_is_a_clear_error(greplore, root, arguments, cause):
    write_files(root, {"f": "a"})
    status, out, said = greplore("grep", *arguments, "f")
    assert (status, out) == (2, "") and cause in said


def test_a_perl_escape_in_a_basic_pattern_is_pointed_out(greplore, root):
    write_files(root, {"f": "12"})
    status, _, said = greplore("grep", r"\d", "f")
    assert status == 1 and "-P" in said


def test_no_pattern_takes_exponential_time(greplore, root):
    write_files(root, {"f": "a" * 50_000 + "é"})
    started = time.process_time()
    assert greplore("grep", "-E", r"\<(a*)*a\>", "f")[0] == 1
    assert time.process_time() - started < 5


def test_ls_and_outline_print_what_an_agent_gets(greplore, root):
    write_files(root, {"tcm/diet.md": "# Roots\n\n## Ginger\n", "tcm/.env": "x", "a.txt": "x"})
    assert "tcm/ (1 file)\na.txt (1 B)" in greplore("ls")[1]
    for arguments in (["tcm"], ["tcm", str(root)]):
        listing = greplore("ls", *arguments)[1]
        assert "diet.md" in listing and "1 hidden" in listing and ".env" not in listing
    for arguments in (["tcm/diet.md"], ["tcm/diet.md", str(root)]):
        assert "Roots\n3" in greplore("outline", *arguments)[1]
    status, _, said = greplore("outline", "tcm/dite.md", str(root))
    assert status == 2 and "diet.md" in said and "list_directory" not in said


def test_a_long_outline_is_printed_whole(greplore, root, monkeypatch):
    monkeypatch.setattr("greplore.cli.browsing.MAX_BUDGET", 1_000)
    write_files(root, {"a.md": "".join(f"# Title {n}\n" for n in range(300))})
    _, *rows = greplore("outline", "a.md")[1].splitlines()
    assert [row.split()[-1] for row in rows] == [str(n) for n in range(300)]


@pytest.mark.parametrize("command", ["grep -r", "search"])
def test_a_warm_command_loads_no_slow_module(cli, root, command):
    (root / "a.md").write_text("A quincunx of trees.\n")
    arguments = [*command.split(), "quincunx", root]
    assert cli(*arguments).returncode == 0
    done = cli(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"})
    # An installation's own start-up files may load some of these before greplore does.
    loaded = {
        line.rpartition("|")[2].strip()
        for line in done.stderr.partition("| site\n")[2].splitlines()
    }
    assert "greplore.corpus" in loaded
    assert not loaded & {"datetime", "html", "numpy", "pathlib", "re2"}
