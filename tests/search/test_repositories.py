"""Ranking in a folder of code, docs and logs."""

import json

import pytest

from greplore import Corpus
from greplore.cli import main

FILLER = "Nothing of note happened on that day, nor on the next. " * 8 + "\n\n"


def search(files, query, **options):
    return Corpus.from_documents(files).search(query, **options)


def paths(files, query, **options):
    return [passage.path for passage in search(files, query, **options).passages]


@pytest.mark.parametrize(
    ("name", "definition"),
    [
        ("z.py", "class Kiln:\n    pass\n"),
        ("z.py", "Kiln = make()\n"),
        ("z.go", "package z\n\nfunc (s *Shop) Kiln() {\n}\n"),
        ("z.c", "static int\nKiln(int heat)\n{\n  return heat;\n}\n"),
        ("z.java", "class Z {\n  public static int Kiln(int heat) {\n    return heat;\n  }\n}\n"),
        ("z.ts", "export const Kiln = (heat: number) => heat;\n"),
        ("z.rs", "pub struct Kiln {\n    heat: u8,\n}\n"),
        ("z.ex", "defmodule Shop.Kiln do\nend\n"),
        ("z.jl", "function Kiln(heat)\nend\n"),
    ],
)
@pytest.mark.parametrize("query", ["Kiln", "where is `Kiln` defined?", "definition of kiln"])
def test_a_name_gives_its_definition_first(name, definition, query):
    files = {
        name: definition,
        "kiln.md": "# Kiln\n\nThe Kiln is defined by its heat.\n",
        "use.py": '"""\nclass Kiln: is only an example\n"""\n' + "fire(Kiln(1), Kiln(2))\n" * 9,
    }
    found = search(files, query).passages
    assert found[0].path == name
    assert {passage.path for passage in found} == set(files)


def test_an_owner_chooses_among_definitions():
    files = {
        "a.py": "class Wheel:\n    def fire(self):\n        pass\n",
        "b.py": "class Kiln:\n    def fire(self):\n        pass\n",
    }
    assert paths(files, "Kiln.fire")[0] == "b.py"
    assert paths(files, "Wheel::fire")[0] == "a.py"


def test_a_definition_is_found_among_hundreds_of_uses():
    files = {f"use{n}.py": "Kiln(1)\nKiln(2)\n" for n in range(150)}
    assert paths({**files, "z.py": "class Kiln:\n    pass\n"}, "Kiln")[0] == "z.py"


def test_an_exact_identifier_beats_near_ones():
    files = {
        "status.md": "# Status\n\nThe status of OPS-410 is open. OPS-411 status: done, 41 days.\n",
        "b.md": f"{FILLER}OPS-41 was closed on Monday.\n",
    }
    assert paths(files, "status of OPS-41")[0] == "b.md"


@pytest.mark.parametrize(("query", "text"), [("wifi", "Wi-Fi"), ("maxsize", "max_size")])
def test_a_word_finds_its_parted_form_beside_itself(query, text):
    assert sorted(paths({"a.txt": f"The {text}.", "b.txt": query}, query)) == ["a.txt", "b.txt"]


KINDS = ["src/z.py", "examples/z.py", "tests/z.py", "CHANGELOG.md", "vendor/z.py"]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("vent damper", "src/z.py"),
        ("tests of the vent damper", "tests/z.py"),
        ("vent damper example", "examples/z.py"),
        ("which release changed the vent damper", "CHANGELOG.md"),
    ],
)
def test_source_leads_unless_another_kind_is_asked_for_and_nothing_is_hidden(query, first):
    files = dict.fromkeys(KINDS, "vent(damper)\n")
    for found in (
        paths(files, query),
        [file.path for file in search(files, query, files_with_matches=True).files],
    ):
        assert (found[0], found[-1], len(found)) == (first, "vendor/z.py", len(KINDS))


def test_a_how_to_question_leads_to_the_manual():
    files = {"a.py": "# Open the vent damper.\n", "b.md": "Open the vent damper.\n"}
    assert paths(files, "vent damper")[0] == "a.py"
    assert paths(files, "How do I open the vent damper?")[0] == "b.md"


def test_a_file_that_the_query_names_leads():
    files = {"a.py": "load(configuration)\n" * 2, "config.py": "load(configuration)\n"}
    assert paths(files, "configuration loading")[0] == "config.py"


def test_results_spread_over_source_files():
    step = "def step():\n    vent(damper)\n" + "    rest = 1 + 2 + 3 + 4 + 5\n" * 60 + "\n\n"
    assert "b.py" in paths({"a.py": step * 12, "b.py": step}, "vent damper")[:3]


@pytest.mark.parametrize("pattern", ["docs/{}/kiln.md", "docs/kiln.{}.md"])
@pytest.mark.parametrize(
    ("query", "language"),
    [("vent damper", "en"), ("wie ist der vent damper", "de"), ("vent damper 在哪里", "zh-CN")],
)
def test_the_page_in_the_language_of_the_query_leads(pattern, query, language):
    files = {pattern.format(code): "vent damper" for code in ("de", "en", "fr", "zh-CN")}
    found = paths(files, query)
    assert (found[0], len(found)) == (pattern.format(language), 4)


def test_a_different_log_line_comes_before_repeats():
    lines = [f"2026-01-02 10:00:{n % 60:02} ERROR timeout id={n * 7919:x}\n" for n in range(9000)]
    calm = ["2026-01-02 10:00:00 INFO all is well\n"] * 60
    lines[7000:7000] = [*calm, "2026-01-02 10:00:00 ERROR disk full\n", *calm]
    found = search({"app.log": "".join(lines)}, "error").passages
    assert "disk full" in found[1].text
    assert [p.score for p in found] == sorted((p.score for p in found), reverse=True)


@pytest.mark.parametrize(
    ("typed", "word", "is_typo"),
    [
        ("safe", "same", False),
        ("lose", "close", False),
        ("reading", "heading", False),
        ("stable", "staple", False),
        ("inflation", "infection", False),
        ("fiel", "file", True),
        ("adress", "address", True),
        ("seperate", "separate", True),
        ("enviroment", "environment", True),
        ("acomodate", "accommodate", True),
    ],
)
def test_a_spelling_is_guessed_only_for_a_typo(typed, word, is_typo):
    assert search({"a.txt": word}, typed).expansions == ({typed: [word]} if is_typo else {})


@pytest.mark.parametrize("mode", ["auto", "phrase"])
def test_the_parts_of_a_score_add_up(mode):
    files = dict.fromkeys(KINDS, f"def vent():\n    pass\n\n{FILLER * 4}vent()\n")
    found = search(files, "vent", mode=mode, explain=True).passages
    for passage in found:
        assert sum(passage.explanation.values()) == pytest.approx(passage.score, abs=0.01)
    assert any(passage.explanation.get("same file", 0) < 0 for passage in found)
    assert search(files, "vent", mode=mode).passages[0].explanation is None


def test_the_command_explains(tmp_path, capsys):
    (tmp_path / "test_a.py").write_text("vent(damper)\n")
    main(["search", "vent damper", str(tmp_path), "--explain"])
    assert "kind -" in capsys.readouterr().out
    main(["search", "vent damper", str(tmp_path), "--explain", "--json"])
    assert json.loads(capsys.readouterr().out)["passages"][0]["explanation"]["words"] > 0


@pytest.mark.parametrize(
    ("query", "code"),
    [
        ("vent damper що це і чому", "uk"),
        ("vent damper где это и почему", "ru"),
        ("vent damper jak się to jest czy", "pl"),
        ("vent damper վառարան", "hy"),
    ],
)
def test_translations_are_known_in_every_language(query, code):
    files = {f"{each}/kiln.md": "vent damper" for each in ("en", "hy", "pl", "ru", "uk")}
    assert paths(files, query)[0] == f"{code}/kiln.md"


def test_a_folder_that_only_looks_like_a_language_is_no_translation():
    files = {"kiln.md": "vent damper", "hr/kiln.md": "vent damper"}
    found = search(files, "vent damper", explain=True).passages
    assert ["translation" in each.explanation for each in found] == [False, False]


def test_asking_how_to_test_wants_the_manual_and_not_the_tests():
    text = "test the kiln damper"
    files = {"guide.md": text, "tests/test_kiln.py": f"# {text}"}
    assert paths(files, "How do I test the kiln damper?")[0] == "guide.md"
    assert paths(files, "kiln damper test")[0] == "tests/test_kiln.py"


@pytest.mark.parametrize("word", ["doesn't", "doesn’t", "we'll", "cannot"])
def test_a_contraction_is_no_rare_word(word):
    files = {"a.txt": f"It {word} matter.", "b.txt": "The kiln.", "c.txt": "A kiln."}
    assert sorted(paths(files, f"why {word} the kiln")) == ["b.txt", "c.txt"]


@pytest.mark.parametrize("bullet", ["-", "*", "1."])
def test_a_table_of_contents_gives_way_to_the_text(bullet):
    items = ["Clay", "Glaze", "Open the vent damper", "Wheels"]
    contents = "".join(f"{bullet} [{each}](page.md#{n})\n" for n, each in enumerate(items))
    files = {"a.md": contents, "b.md": "Open the vent a little with the damper."}
    assert paths(files, "open the vent damper") == ["b.md", "a.md"]


@pytest.mark.parametrize(
    ("query", "missing"),
    [("where is fire defined", []), ("Kiln::fire", []), ("Oven::fire", ["Oven::fire"])],
)
def test_a_definition_that_is_found_leaves_no_word_missing(query, missing):
    result = search({"a.py": "class Kiln:\n    def fire(self):\n        pass\n"}, query)
    assert "def fire" in result.passages[0].text
    assert result.missing_terms == missing
