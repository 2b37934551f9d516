"""GNU grep is the oracle: for drawn flags, patterns and files, the same bytes and status."""

import os
import random
import shlex
import shutil
import subprocess

import pytest
from support import lacking, write_files

from greplore.cli import main

ROUNDS = int(os.environ.get("GREPLORE_TEST_GREP_ROUNDS", 25))
WORDS = ["a", "b", "ab", "Ab", "aab", "w", "é", "É", "café", "Café", "姜", "生姜", "_", "1", "22"]
WORDS += ["straße", "ginger", "Ginger", "**bold**", "[x](y)", "a-b", "&amp;", "ﬁ", "e\u0301", "कि"]
BETWEEN = [" ", " ", " ", "", "-", ".", "  ", "\t", "\r", "’", "，", "(", ")", "|", "+", "*", "\f"]
BETWEEN += ["{", "^", "$", "\\", "\x1b", "\u00a0", "\u2028"]
ATOMS = [".", "[ab]", "[^a ]", "[a-c]", "[]a]", "[é姜]", r"[\w]", r"\w", r"\W", r"\s", r"\S", r"\."]
ATOMS += ["[[:alpha:]]", "[[:digit:]]", "[[:upper:]]", "[^[:alnum:]]", "[[:space:]_-]", r"\*", " "]
NAMES = [
    "a.txt",
    "b.md",
    "sub/a.txt",
    "sub/é.py",
    "sub/deep/c.html",
    "z.json",
    "x.soul.md",
    "n.csv",
]
FLAGS = ["-i", "-n", "-n", "-w", "-x", "-v", "-l", "-L", "-c", "-o", "-o", "-h", "-H", "-q", "-Z"]
FLAGS += ["-m1", "-m 2", "-m0", "-A1", "-B 2", "-C1", "-C0", "-2", "--context=3", "-in", "-s"]
FLAGS += ["--include=*.txt", "--exclude=a*", "--include=[^ab]*", "--exclude=*.md"]
FLAGS += ["--no-group-separator", "--group-separator=~", "--line-num"]


@pytest.fixture
def compare(root, monkeypatch, capsysbinary):
    grep = shutil.which("grep")
    if not grep or b"(GNU grep)" not in subprocess.check_output([grep, "-V"]):
        lacking("put GNU grep on PATH")
    monkeypatch.chdir(root)

    def run(flags, ours, theirs=None):
        command = [grep, *flags, *(theirs or ours)]
        wanted = subprocess.run(command, capture_output=True, env={"LC_ALL": "C.UTF-8"}, input=b"")
        status = main(["grep", *flags, *ours])
        printed = capsysbinary.readouterr().out.split(b"\n")
        assert printed == wanted.stdout.split(b"\n"), shlex.join(command)
        assert status == wanted.returncode, shlex.join(command)
        return status

    return run


def drawn_text(draw):
    def line():
        pieces = [draw.choice(each) for _ in range(draw.randrange(4)) for each in (WORDS, BETWEEN)]
        return "".join(pieces[: draw.choice([-1, None])])

    ending = draw.choice(["\n", "\n", "\r\n"])
    return ending.join(line() for _ in range(draw.randrange(14))) + draw.choice([ending, ""])


def drawn_pattern(draw, escape, depth=0):
    """`escape` is what makes ( | + ? and { operators. Edges stand outside repeats."""

    def item():
        roll = draw.random()
        if roll < 0.15 and depth < 2:
            atom = f"{escape}({drawn_pattern(draw, escape, depth + 1)}{escape})"
        else:
            atom = draw.choice(ATOMS) if roll < 0.5 else draw.choice(WORDS[:17])
        repeats = ["*", f"{escape}+", f"{escape}?", f"{escape}{{1,2{escape}}}", *[""] * 8]
        return atom + draw.choice(repeats)

    def branch():
        start, end = ["^", r"\<", r"\b", r"\B", *[""] * 12], ["$", r"\>", r"\b", *[""] * 10]
        items = "".join(item() for _ in range(draw.randint(1, 2)))
        return items if depth else draw.choice(start) + items + draw.choice(end)

    return f"{escape}|".join(branch() for _ in range(draw.choice([1, 1, 2])))


@pytest.mark.parametrize("seed", range(12))
def test_drawn_flags_patterns_and_files(compare, root, seed):
    draw = random.Random(seed)
    write_files(root, {name: drawn_text(draw) for name in NAMES})
    statuses = set()
    for _ in range(ROUNDS):
        syntax = draw.choice(["-G", "-G", "-E", "-E", "-F"])
        flags = [syntax, *" ".join(draw.sample(FLAGS, draw.randrange(4))).split()]
        for _ in range(draw.choice([1, 1, 1, 2])):
            fixed = draw.choice(WORDS) + draw.choice(["", "", *BETWEEN])
            flags += [
                "-e",
                fixed if syntax == "-F" else drawn_pattern(draw, "\\" * (syntax == "-G")),
            ]
        if draw.random() < 0.5:
            statuses.add(compare(flags, draw.sample([*NAMES, "gone", "sub"], draw.randint(1, 3))))
        elif any("clude" in flag for flag in flags):  # grep's own walk has no order
            statuses.add(compare([*flags, "-r"], ["sub/deep/", "b.md"]))
        else:
            statuses.add(compare(flags, ["-r", "."], ["-H"] * ("-h" not in flags) + IN_ORDER))
    assert {0, 1} <= statuses


IN_ORDER = sorted(f"./{name}" for name in NAMES)
ODD_PATTERNS = r"""
*a a** \(*a\) a\|*b ^^a a$$ a^b a$b \(^a\) \(a$\) \+a \?a \{1\}a a\{,2\} a\{2,1\} a\{ a\{x\}
a{ a{1 a{,} a{x} a{} ( ) a) \( \) () \(\) a|| (|a) [ [a [] [^] [b-a] [a-] [[:alpha:] [:alpha:]
[[:nope:]] [[.-.]] [[=a=]] \ a\ \a \- \`a a\' \< \> \b \B \<\> ^$ x* a+ a? a|b (a|ab)(b|bb)? +a
"""


@pytest.mark.parametrize("syntax", ["-G", "-E"])
def test_the_corners_of_the_syntax(compare, root, syntax):
    lines = ["", "a", "aa", "*a", "^a", "a$", "a^b a$b", "+a ?a", "{1}a a{ a{1 a{x}", "()", "abb"]
    write_files(root, {"f": "\n".join([*lines, "a|b", "- .", "é", "x"])})
    for pattern in ["", "a\nx", *ODD_PATTERNS.split()]:
        for flags in (["-n"], ["-cv"], ["-nw"]):
            compare([syntax, *flags, "-e", pattern], ["f"])


@pytest.mark.parametrize(
    "arguments",
    [
        "-rn --exclude-dir=deep one sub",
        "-r --include=*.txt --exclude=b* -l one sub//",
        "-r one sub/a.txt",
        "--color=always -nH -C1 -E o|t sub/a.txt",
        "--color=always -v -A1 one sub/a.txt",
        "-f patterns sub/a.txt",
        "-c -f empty sub/a.txt",
        "-v -f empty sub/a.txt",
        "-c one binary",
        "one binary",
        "-a one binary",
        "-Il one binary sub/a.txt",
        "-n ^one marked",
        r"-oP \d+|o.*?e sub/a.txt",
        "-n -12 two sub/a.txt",
        "-m -1 o sub/a.txt",
        "-E -F one sub/a.txt",
        "-A x one sub/a.txt",
        "-- -v sub/a.txt",
        "-q one gone sub/a.txt",
    ],
)
def test_other_flags(compare, root, arguments):
    files = {"sub/a.txt": "zero -v\none 12\ntwo one\n", "sub/deep/b.txt": "one\n", "empty": ""}
    files |= {"patterns": "two\nzero\n", "binary": "one\0\1\2one\n", "marked": "\ufeffone\none\n"}
    write_files(root, files)
    compare(arguments.split(), [])


def test_context_crosses_the_pieces_in_which_a_file_is_read(compare, root, monkeypatch):
    monkeypatch.setattr("greplore.grep.reading.CHUNK_BYTES", 16)
    draw = random.Random(0)
    write_files(root, {"f": "".join(drawn_text(draw) for _ in range(20))})
    for flags in ("-C3", "-B9 -v", "-A7 -m3", "-o", "-c"):
        assert compare(["-n", *flags.split(), "ging"], ["f"]) == 0


def test_the_index_rules_out_no_file_that_matches(compare, root):
    """Texts are drawn from long files, so that the index has places to choose between."""
    draw = random.Random(1)
    filler = "Nothing much is on this line.\n" * 400
    texts = {name: drawn_text(draw) + "Quince-\njelly `q`" for name in NAMES}
    write_files(root, {name: filler + text + "\n" + filler for name, text in texts.items()})
    for _ in range(ROUNDS):
        line = draw.choice(draw.choice(list(texts.values())).split("\n"))
        start = draw.randrange(len(line) + 1)
        flags = ["-lF" + draw.choice(["", "i"]), "-e", line[start : start + draw.randint(1, 9)]]
        assert compare(flags, ["-r", "."], IN_ORDER) == 0
