import re
import subprocess
import sys
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted import ScriptedModel
from support import write_files

from greplore import Corpus
from greplore.companions.entries import parse_entries
from greplore.compile import Compiler

pytestmark = pytest.mark.both

FILLER = "".join(f"On day {n} the rain fell on the barley, and nobody came.\n\n" for n in range(40))
BROKEN = "Through brokenness the vessel learns\nto carry water for the thirsty."
PATIENT = "The potter waits until the clay is soft."
BOOK = f"CHAPTER I\n\n{PATIENT}\n\n{FILLER}CHAPTER II\n\n{FILLER}{BROKEN}\n\n{FILLER}"
DRAFT = """## Core Concepts
- **忍耐**: 等候时机。
  Quote: "The potter waits until the clay is soft"
  Terms: potter, clay
- **破碎**: 器皿因此有用。
  Quote: "Through brokenness the vessel learns to carry water"
  Terms: brokenness, vessel
## Q1: 陶匠为何等候？
A: 泥还不够软。
  Quote: "The potter waits until the clay is soft"
"""


@pytest.fixture
def compiled(root):
    write_files(root, {"pots/book.txt": BOOK, "other/copy.txt": BOOK})
    assert Compiler(root, domain="pots", languages="zh").run(ScriptedModel(DRAFT)).written
    return Corpus(root)


@pytest.mark.parametrize(
    ("query", "mode"),
    [("破碎有什么意义？", "auto"), ("破碎", "phrase"), ("破.", "regex"), ("器皿因此有用", "fuzzy")],
)
def test_a_chinese_query_returns_the_english_passage_cited(compiled, query, mode):
    source, companion = compiled.search(query, mode=mode).passages
    assert (source.path, source.origin, source.section) == ("pots/book.txt", "source", "CHAPTER II")
    assert BROKEN in source.text
    assert source.text == "\n".join(BOOK.split("\n")[source.start_line - 1 : source.end_line])
    assert source.via.startswith("[pots/_compiled/book_concepts.md:")
    assert (companion.origin, companion.stale, companion.via) == ("companion", False, None)


def test_a_stale_companion_is_labelled_and_leads_to_todays_lines(compiled, root, cli):
    write_files(root, {"pots/book.txt": "A new line.\n" * 500 + BOOK})
    source, companion = compiled.search("破碎").passages
    assert (BROKEN in source.text, source.start_line > 600, companion.stale) == (True, True, True)
    shown = cli("search", "破碎", root).stdout
    assert all(label in shown for label in ("generated", "stale", f"via {source.via}"))


def test_key_terms_lead_to_the_source_when_the_quotation_is_gone(compiled, root):
    write_files(root, {"pots/book.txt": BOOK.replace(BROKEN, "No vessel escapes brokenness.")})
    assert "No vessel escapes" in compiled.search("破碎").passages[0].text
    write_files(root, {"pots/book.txt": "完全不同。"})
    assert [p.origin for p in compiled.search("破碎").passages] == ["companion"]


def test_the_cited_one_of_several_occurrences_is_chosen(root):
    line = BOOK.count("\n") + 1
    entry = f'- **忍耐**: 等候。\n  > "{PATIENT}" [book.txt:{line}]\n'
    write_files(root, {"book.txt": BOOK + PATIENT, "_compiled/book_concepts.md": entry})
    assert Corpus(root).search("忍耐").passages[0].end_line == line


def test_the_companions_of_a_deleted_source_are_left_out(compiled, root):
    (root / "pots/book.txt").rename(root / "pots/book.md")
    result = compiled.search("破碎", mode="phrase")
    assert (result.passages, result.total_matches) == ([], 0)
    assert [skip.path.rpartition("_")[2] for skip in result.skipped] == ["concepts.md", "faq.md"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gb18030"])
@pytest.mark.parametrize(
    "entry",
    [
        '- **破碎**: 有用。 ("Through brokenness the vessel... for the thirsty" — Ch. 2)',
        "- **破碎**：有用。 > “Through brokenness the vessel learns” — 第二章",
        "- **破碎**：有用。「Through brokenness a vessel is taught to hold water」",
        "- **破碎（brokenness）**：有用。",
        "### 破碎\n有用。\n> Through brokenness the vessel\n> learns to carry water",
        '## Q1: 破碎有什么用？\nA: 书上说 "the vessel learns to carry water"。',
    ],
)
def test_unstamped_companions_lead_to_the_source_too(make_corpus, entry, encoding):
    text = f'# book.txt — 核心概念\n\n## 核心概念\n- **忍耐**：等候。"{PATIENT}"\n{entry}\n'
    saved = text.replace("\n", "\r\n").encode(encoding)
    corpus = make_corpus({"book.txt": BOOK, "_compiled/book_concepts.md": saved})
    assert BROKEN in corpus.search("破碎").passages[0].text


def test_the_bridge_reaches_nothing_that_is_out_of_view(compiled):
    assert [p.origin for p in compiled.search("破碎", glob="*.md").passages] == ["companion"]
    assert not compiled.search("破碎", collection="other").passages
    assert not compiled.restrict(["other"]).search("破碎").passages


def test_a_stamp_answers_no_question(compiled):
    assert not compiled.search("which model and languages?").passages


@given(limit=st.integers(1, 6), budget=st.integers(1, 3000), is_ranked=st.booleans())
def test_limit_budget_and_non_overlap_hold(compiled, limit, budget, is_ranked):
    query = ["破碎", "忍耐", "陶匠", "potter"]
    query = " ".join(query) if is_ranked else query
    passages = compiled.search(query, limit=limit, budget=budget).passages
    assert len(passages) <= limit
    assert sum(len(p.text.encode()) for p in passages) <= budget
    spans = sorted((p.path, p.offset, p.offset + len(p.text)) for p in passages)
    assert all(a[0] != b[0] or a[2] <= b[1] for a, b in pairwise(spans))


def test_pages_join_up_and_the_cache_changes_nothing(compiled, root):
    query = "破碎 忍耐 陶匠"
    whole = compiled.search(query).passages
    pages = [compiled.search(query, limit=1, offset=n).passages[0] for n in range(len(whole))]
    assert len(whole) > 2 and pages == whole
    assert Corpus(root, cache=False).search(query).passages == whole


@pytest.mark.parametrize(("budget", "limit"), [(1_000, 10), (8_000, 10), (8_000, 2), (8_000, 20)])
def test_companion_text_takes_at_most_a_fifth_of_a_result(root, budget, limit):
    sayings = [f"The {n}th jar was fired in the kiln at dawn." for n in range(12)]
    entries = [
        f'- **陶器{n}**: {"陶器的道理。" * 60}\n  > "{s}"\n\n' for n, s in enumerate(sayings)
    ]
    files = {
        "book.txt": f"\n\n{FILLER}".join(sayings),
        "_compiled/book_concepts.md": "".join(entries),
    }
    write_files(root, files)
    passages = Corpus(root).search("陶器", budget=budget, limit=limit).passages
    generated = [each for each in passages if each.origin == "companion"]
    assert 5 * sum(len(each.text) for each in generated) <= sum(len(p.text) for p in passages)
    assert len(generated) <= max(1, len(passages) // 5)
    for each in generated:
        assert files[each.path][each.offset :].startswith(each.text)
        assert each.start_line == files[each.path].count("\n", 0, each.offset) + 1


def test_a_thesis_leads_to_no_line(root):
    thesis = "## Thesis\n万物 are like barley in the rain.\n"
    write_files(root, {"book.txt": BOOK, "_compiled/book_concepts.md": thesis})
    assert [each.origin for each in Corpus(root).search("万物").passages] == ["companion"]


def test_a_readers_synonym_or_a_proper_name_leads_to_the_source(root):
    write_files(root, {"book.txt": BOOK})
    draft = DRAFT.replace(
        "  Terms: brokenness", "  Synonyms: 苦难、挫折, 耶利米\n  Terms: brokenness"
    )
    model = ScriptedModel(draft)
    Compiler(root, languages="zh").run(model)
    assert "proper names" in model.heard[0].text
    for query in ("挫折", "耶利米说了什么"):
        assert BROKEN in Corpus(root).search(query).passages[0].text


def test_a_longer_section_is_asked_for_more_entries_and_keeps_them(root):
    lines = [f"On day {n} the potter fired jar number {n} in the old kiln." for n in range(800)]
    write_files(root, {"long.txt": "\n".join(lines), "short.txt": "\n".join(lines[:9])})
    concepts = "".join(f'- **Jar {n}**: A jar.\n  Quote: "{lines[n]}"\n' for n in range(14))
    answer = f'## Q1: When?\nA: Then.\n  Quote: "{lines[0]}"'
    model = ScriptedModel(f"## Core Concepts\n{concepts}{answer}", context_window=100_000)
    Compiler(root).run(model)
    asked = {int(re.search(r"(\d+) concepts like", heard.text)[1]) for heard in model.heard}
    assert min(asked) == 3 and max(asked) > 14
    assert (root / "_compiled/long_concepts.md").read_text("utf-8").count("**Jar") == 14


def test_a_corpus_without_companions_never_loads_the_bridge(root):
    code = "import sys, greplore; greplore.Corpus(sys.argv[1]).search('clay'); print(*sys.modules)"
    write_files(root, {"book.txt": BOOK})
    loaded = subprocess.check_output([sys.executable, "-c", code, root], text=True)
    assert "greplore.corpus" in loaded
    assert "greplore.companions" not in loaded


def test_localkins_companions_count_as_compiled_and_lead_to_the_book(data):
    status = Compiler(data / "classics").status()
    assert (status.sources, status.compiled, status.stale, status.missing) == (6, 3, 0, 3)
    result = Corpus(data / "classics").search("Make God Your Only End", mode="phrase")
    assert "Supreme and final end" in " ".join(result.passages[0].text.split())


PIECES = [
    "## ",
    "Q1:",
    "A:",
    "- ",
    "**",
    '"',
    "> ",
    "Quote:",
    "Terms:",
    "概念",
    "\n",
    " ",
    "x",
    "---",
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_text_splits_into_entries_that_do_not_overlap(text):
    lines = [
        n for entry in parse_entries(text) for n in range(entry.start_line, entry.end_line + 1)
    ]
    assert lines == sorted(set(lines))
