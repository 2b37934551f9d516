"""What a passage holds beside the words that were found."""

import pytest

from greplore import Corpus

FILLER = "Nothing of note happened on that day, nor on the next. " * 8 + "\n\n"
LEAD = "The kiln must be cold before it is opened, whatever the gauge says. " * 5


def first_text(name, text, query, **options):
    return Corpus.from_documents({name: text}).search(query, **options).passages[0].text


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "block"),
    [
        ("a.md", "Run this.\n\n```sh\nvent --all\n\nwait 60\n```"),
        ("a.md", "The steps:\n\n- vent\n\n- wait"),
        ("a.md", "See below.\n\n| step | time |\n|---|---|\n| vent | 60 |"),
        ("a.rst", "Run this::\n\n   vent --all\n\n   wait 60"),
        ("a.rst", "Run this.\n\n.. code-block:: sh\n\n   vent --all"),
    ],
)
def test_a_lead_in_keeps_what_it_leads_to(name, block, line_end):
    text = f"{FILLER}{LEAD}{block}\n\n{FILLER}".replace("\n", line_end)
    assert first_text(name, text, "cold kiln") == f"{LEAD}{block}".replace("\n", line_end)


def test_a_match_in_a_code_block_brings_the_whole_block_and_its_lead_in():
    shown = f"{LEAD}Run:\n\n```sh\nvent --all\n\nsleep 60\n\necho done\n```"
    assert first_text("a.md", f"{FILLER}{shown}\n\n{FILLER}", "sleep") == shown


def test_a_heading_comes_with_its_body_even_through_another_heading():
    shown = f"# Glazes\n\n## Mixing\n\n{LEAD.strip()}"
    assert first_text("a.md", f"{shown}\n\n# Other\n\n{FILLER}", "glazes") == shown
    assert first_text("a.md", f"{shown}\n\n# Other\n\n{FILLER}", "gauge").startswith("## Mixing")


def test_front_matter_is_never_shown_bare_nor_added_to_a_match_below_it():
    text = "---\ntitle: Glazes\nstatus: open\n---\n\n# Mixing\n\nSieve it twice.\n"
    assert first_text("a.md", text, "glazes") == text.strip()
    assert first_text("a.md", text.replace("# Mixing\n\n", ""), "sieve") == "Sieve it twice."


def test_a_run_of_blank_lines_is_not_crossed():
    assert first_text("a.txt", "A kiln." + "\n" * 40 + "A wheel.\n", "kiln") == "A kiln."


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("a.py", '# Opens it.\ndef vent(kiln):\n    """Slowly."""\n\n    a = 1\n\n    damper(a)'),
        (
            "a.c",
            "/* Opens it. */\nint vent(int kiln)\n{\n  int a;\n\n  damper(a);\n\n  return 0;\n}",
        ),
    ],
)
def test_a_short_function_is_shown_whole_with_its_comment(name, function):
    other = "other = [\n" + "    123456789,\n" * 70 + "]\n\n"
    for query in ("damper", "opens"):
        assert first_text(name, f"{other}{function}\n\n{other}", query) == function


@pytest.mark.parametrize("mode", ["auto", "phrase"])
def test_neighbours_become_one_passage(mode):
    text = f"{FILLER}{LEAD}\n\n{LEAD.replace('cold', 'cool')}\n\n{FILLER}"
    [passage] = Corpus.from_documents({"a.txt": text}).search("kiln", mode=mode).passages
    assert (passage.start_line, passage.end_line) == (3, 5)
