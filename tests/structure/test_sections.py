"""The section that a passage names, outlines, and reading one section whole."""
# ruff: noqa: E501

import json
import random
import subprocess
import sys
import time

import pytest

from greplore import Corpus
from greplore.errors import InputError
from greplore.structure.headings import find_headings
from greplore.structure.outline import parse_outline
from greplore.tools import Toolbox

pytestmark = pytest.mark.both

# Each file's `needle` stands in the section named, and its `stray` in none.
CODE = {
    "a.py": ("class A:\n    @x\n    def f(self):\n        def g(): pass\n        needle\n\nstray()\n", "class A > def f"),
    "a.js": ("class A {\n  async f() {\n    needle;\n  }\n}\n\nstray();\n", "class A > f()"),
    "b.js": ("A.prototype.f = function () {\n  needle;\n};\n\nstray();\n", "A.prototype.f()"),
    "c.js": ("describe('A', () => {\n  it('runs', () => {\n    needle;\n  });\n});\n", 'describe "A" > it "runs"'),
    "a.ts": ("export const f = async <T>(a: T) => {\n  const b = needle;\n};\n", "f()"),
    "a.tsx": ("export default function Page() {\n  return <p>needle</p>;\n}\n", "function Page"),
    "A.java": ("class A {\n  @Override\n  public <T> List<T> f() {\n    needle();\n  }\n}\n", "class A > f()"),
    "a.c": ("static int *\nf(void) {\n#if A\n  if (a) {\n#else\n  if (b) {\n#endif\n  }\n  needle;\n}\n\n/* stray */\n", "f()"),
    "b.c": ("#define A_B C_D\n#define E \n#define F \\\n  1\nstatic int f(void) {\n  needle;\n}\n", "f()"),
    "a.h": ("LIB_BEGIN\nnamespace n {\nclass LIB_API A {\n  LIB_INLINE int f() const {\n    needle;\n  }\n};\n}\n", "class A > f()"),
    "a.cpp": ("template <class T>\nT& A<T>::f(int a) {\n  needle;\n}\n", "A<T>::f()"),
    "a.cs": ("namespace N {\n  class A {\n    int F() {\n      needle();\n    }\n  }\n}\n", "class A > F()"),
    "a.go": ("package p\n\nfunc (a *A) F() {\n\tneedle()\n}\n\n// stray\n", "func (a *A) F"),
    "a.rs": ("impl<T> Show for A<T> {\n    pub fn f() {\n        needle();\n    }\n}\n", "impl Show for A<T> > fn f"),
    "a.rb": ("module M\n  class A\n    def self.f\n      needle\n    end\n  end\nend\n", "class A > def self.f"),
    "a.php": ("<?php\nclass A {\n  public function f() {\n    needle();\n  }\n}\n", "class A > function f"),
    "a.swift": ("extension A {\n  init(a: Int) {\n    needle()\n  }\n}\n", "extension A > init()"),
    "a.kt": ("class A {\n  fun f() {\n    needle()\n  }\n}\n", "class A > fun f"),
    "a.scala": ("object A {\n  def f(): Int = {\n    needle\n  }\n}\n", "object A > def f"),
    "a.sh": ("f() {\n  needle\n}\n\nstray\n", "f()"),
    "a.lua": ("function M:f()\n  needle()\nend\n\nstray()\n", "function M:f"),
    "a.ex": ("defmodule A do\n  def f(a) when a do\n    needle\n  end\nend\n", "defmodule A > def f"),
}  # fmt: skip
DOCS = [
    ("a.md", "# A\n\n    # comment\n\n- ```sh\n  # comment\n  ```\n\nneedle\n", "A"),
    ("a.md", "## The [C#](c.md) way {#id}\n\n<!--\n# hidden\n-->\n\nneedle\n", "The C# way"),
    ("a.md", "<h2 id='a'>Café</h2>\n\nneedle\n", "Café"),
    ("a.md", "---\ntitle: Chairs\n---\nneedle\n\n# Later\n", "Chairs"),
    ("a.md", "# Prices\n\n| Item | Cost |\n|---|---|\n| needle | 2 |\n", "Prices > Item | Cost"),
    ("a.mdx", "<Tabs>\n## Setup\n</Tabs>\n\nneedle\n", "Setup"),
    ("a.rst", "===\nTop\n===\n\n:class:`A` use\n~~~~~~~~~~~~~~\n\n::\n\n  # comment\n\nneedle\n", "A use"),
    ("a.rst", "Top\n===\n\n====== ====\nItem   Cost\n====== ====\nneedle 2\n====== ====\n", "Top > Item Cost"),
    ("a.adoc", "= Top\n\n== Setup\n\n----\n# comment\n== no\n----\n\nneedle\n", "Setup"),
    ("a.adoc", "== Top\n\n|===\n|Item |Cost\n\n|needle |2\n|===\n", "Top > Item |Cost"),
    ("a.csv", "item,cost\npin,1\nneedle,2\n", "item,cost"),
    ("a.csv", 'Report;;\nBy;Ann\n\n;cost;day\npin;1,5;"a;b"\nneedle;2;c\n', ";cost;day"),
    ("a.csv", "pin,1\nneedle,2\n", None),
    ("a.txt", "THE LETTER\n\nCome soon.\n\nYour loving sister,\n\nJANE BENNET.\n\nThe needle.\n", "THE LETTER"),
    ("a.txt", "\n\nI\n\nCome soon. I fly.\n\nSALLIE.\n\n\nThe needle.\n", "I"),
    ("requirements.txt", "# comment\nneedle\n", None),
    ("run", "#!/bin/sh\n# comment\nneedle\n", None),
]  # fmt: skip
SESSION = """import os

LIMIT = 3


class Session:
    # Sends it.
    @retry
    def send(self):
        return 1

    def close(self):
        pass


class Pool:
    def close(self):
        pass
"""
GUIDE = "# Guide\n\n## Install\n\nRun it.\n\n### Linux\n\napt\n\n\n## Remove\n\n### Linux\n\nrm\n"


def section_of(corpus, word):
    return corpus.search(word, mode="phrase").passages[0].section


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("name", CODE)
def test_code_is_named_by_the_definition_around_it(name, line_end):
    text, section = CODE[name]
    corpus = Corpus.from_documents(
        {name: text.replace("needle", "éé_needle").replace("\n", line_end)}
    )
    assert section_of(corpus, "needle") == section
    if "stray" in text:
        assert section_of(corpus, "stray") is None


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(("name", "text", "section"), DOCS)
def test_a_document_is_named_by_its_true_heading(name, text, section, line_end):
    corpus = Corpus.from_documents({name: text.replace("\n", line_end)})
    assert section_of(corpus, "needle") == section


def test_a_passage_gives_its_files_title_and_fields():
    files = {
        "a.md": "---\ntitle: Chairs\ntags: [oak]\n---\nneedle\n",
        "b.md": "# Stools\n\nneedle\n",
    }
    result = Corpus.from_documents({**files, "c.py": "def needle(): pass\n"}).search("needle")
    found = {each["path"]: (each["title"], each["fields"]) for each in result.to_dict()["passages"]}
    assert found == {
        "a.md": ("Chairs", {"title": "Chairs", "tags": ["oak"]}),
        "b.md": ("Stools", {}),
        "c.py": (None, {}),
    }
    assert len(set(result.passages)) == 3


def test_an_edit_changes_the_section(make_corpus, root):
    corpus = make_corpus({"a.py": "def one():\n    needle\n"})
    assert section_of(corpus, "needle") == "def one"
    (root / "a.py").write_text("def two():\n    needle\n")
    assert section_of(corpus, "needle") == "def two"


@pytest.mark.parametrize(
    ("path", "section", "start", "lines"),
    [
        ("s.py", "send", 1, (7, 10)),
        ("s.py", "class Session > def close", 1, (12, 13)),
        ("s.py", "Pool.close", 1, (17, 18)),
        ("s.py", "close", 17, (17, 18)),
        ("s.py", "session", 1, (6, 13)),
        ("s.py", "LIMIT", 1, (3, 3)),
        ("g.md", "Install", 1, (3, 9)),
        ("g.md", "remove > linux", 1, (14, 16)),
        ("A.java", "f", 1, (2, 4)),
        ("A.java", "A", 1, (1, 6)),
        ("b.txt", "chapter ii", 1, (5, 7)),
    ],
)
def test_one_section_is_read_whole(path, section, start, lines):
    java = "class A {\n  /** Doc. */\n  void f() {}\n  void f(int a) {}\n  A() {}\n}\n"
    book = "CHAPTER I\n\none\n\nCHAPTER II\n\ntwo\n\nCHAPTER III\n\nthree\n"
    corpus = Corpus.from_documents({"s.py": SESSION, "g.md": GUIDE, "A.java": java, "b.txt": book})
    read = corpus.read(path, section=section, start_line=start)
    assert (read.start_line, read.end_line) == lines


@pytest.mark.parametrize(
    ("section", "message"),
    [("close", r'"Session > close" \(line 12\), "Pool > close"'), ("sned", 'Did you mean "send"')],
)
def test_an_unclear_section_gets_the_next_step(section, message):
    with pytest.raises(InputError, match=message):
        Corpus.from_documents({"s.py": SESSION}).read("s.py", section=section)


def test_tools_list_and_read_definitions():
    long = "# One\n" + "a line of text\n" * 300 + "# Two\nother\n"
    box = Toolbox(Corpus.from_documents({"s.py": SESSION, "l.md": long}), max_bytes=1000)
    listed = box.call("outline", {"path": "s.py"}).text
    assert "6: class Session (to 13)\n9:   def send (to 10)\n" in listed
    replies = [box.call("read_file_lines", {"path": "l.md", "section": "One"})]
    while replies[-1].next_call:
        replies.append(box.call(*replies[-1].next_call))
    text = "".join(reply.text for reply in replies)
    assert text.count("a line of text") == 300 and "other" not in text


def test_the_command_reads_a_section(cli, make_corpus, root):
    make_corpus({"s.py": SESSION})
    read = json.loads(cli("read", "s.py", root, "--section", "Session.send", "--json").stdout)
    assert read["text"].startswith("    # Sends it.") and read["end_line"] == 10


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "---\na: b\n---\n# T\n\nRun:\n\n```\na\n\nb\n```\n\n- a\n\n- b\n\n| a |\n|---|\n| b |\n"),
        ("a.rst", "---\na: b\n---\n\nTop\n===\n\nRun::\n\n  a\n\n  b\n\n- a\n\n- b\n\n+---+\n| a |\n+---+\n"),
        ("a.adoc", "---\na: b\n---\n\n= T\n\nRun:\n\n[source]\n----\na\n\nb\n----\n\n* a\n\n* b\n\n|===\n|a\n|===\n"),
    ],
)  # fmt: skip
def test_blocks(name, text):
    kinds = [block.kind for block in parse_outline(text, name).blocks]
    assert kinds == ["front_matter", "heading", "paragraph", "code", "list", "table"]


def test_damaged_files_give_parts_that_are_in_order():
    draw = random.Random(1)
    files = [(name, text) for name, (text, _) in CODE.items()] + [row[:2] for row in DOCS]
    for _ in range(1500):
        name, text = draw.choice(files)
        text *= 3
        for _ in range(draw.randrange(5)):
            at, other = draw.randrange(len(text) + 1), draw.choice(files)[1]
            text = text[:at] + other[draw.randrange(len(other)) :][:20] + text[at + 5 :]
        offsets = [heading.offset for heading in find_headings(text, name)]
        assert offsets == sorted(offsets) and all(0 <= at < len(text) for at in offsets)
        if not (outline := parse_outline(text, name)):
            continue
        assert all(0 <= s.start <= s.offset < s.end <= len(text) for s in outline.sections)
        starts = [section.start for section in outline.sections]
        edges = [edge for block in outline.blocks for edge in block[:2]]
        assert starts == sorted(starts) and edges == sorted(edges)


def test_a_search_loads_only_the_parsers_of_what_it_shows(make_corpus, root):
    make_corpus({"a.txt": "needle\n", "a.py": SESSION, "g.md": GUIDE})
    program = (
        "import sys, greplore; assert greplore.Corpus(sys.argv[1]).search('needle').passages;"
        "assert not {'tree_sitter', 'pyromark'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, root], check=True)


@pytest.mark.parametrize(("name", "line"), [("a.c", "/*\n"), ("a.py", "/*\n"), ("a.lua", "<a>\n")])
def test_text_that_defeats_a_parser_is_still_searched(name, line):
    corpus = Corpus.from_documents({name: line * 20_000 + "needle\n"})
    started = time.process_time()
    assert corpus.search("needle").passages
    assert time.process_time() - started < 5
