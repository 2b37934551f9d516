"""Citations, cited code and figures."""

import subprocess
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greplore import Corpus
from greplore.verify import find_citations

NET = """\
import time

def retry(call):
    # Wait longer each time.
    for attempt in range(3):
        time.sleep(2 ** attempt)
        if ready(): return call()



TIMEOUT = 2 * 60
RETRIES = 2
"""
FILES = {
    "src/net.py": NET,
    "my notes.md": "The lamp is lit at dusk.\n",
    "b.py": "LIMIT = max(1, 9)\n",
}


@pytest.fixture(scope="module")
def corpus():
    return Corpus.from_documents(FILES)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("It is so (src/a.py:3-4).", ["src/a.py:3-4"]),
        ("It is so (see `a.py:3`, `b.md:7–9`).", ["a.py:3", "b.md:7-9"]),
        ("See src/a.py:3:14 and b.txt:4.", ["src/a.py:3", "b.txt:4"]),
        ("See `my notes.md:3`.", ["my notes.md:3"]),
        ("[the loop](src/a%20b.py#L3-L9)", ["src/a b.py:3-9"]),
        ("[a.py:3](src/a.py#L3)", ["src/a.py:3"]),
        ("[a.py:3](https://example.com/a.py#L3)", ["a.py:3"]),
        ("[`a.py:3`][b.py:4] [Source: c.md:5]", ["a.py:3", "b.py:4", "c.md:5"]),
        ("It is in `a.py`, lines 3 to 9, and line 4 of b.py.", ["a.py:3-9", "b.py:4"]),
        ("`a.py` (lines 3-9) and Makefile:2", ["a.py:3-9", "Makefile:2"]),
        (
            "见文件a.txt:3，又见（医书/千金.txt:4）。【F:b.py†L1-L2】",
            ["a.txt:3", "医书/千金.txt:4", "b.py:1-2"],
        ),
        ("localhost:8000 [localhost:8000] (example.com:443) 127.0.0.1:80 `redis:7`", []),
        ("https://example.com/a.py:80 [x](https://example.com/a.py#L3) ghcr.io/a/b:1", []),
        ("At 12:30, John 3:16, a ratio of 3:1, and `x = a.py:3 + 1`.", []),
    ],
)
def test_each_form_of_citation_is_found(answer, expected):
    assert [str(citation)[1:-1] for citation in find_citations(answer)] == expected


@pytest.mark.parametrize(
    ("answer", "verified"),
    [
        ("So (my notes.md:1).", True),
        ("So [net.py:12], rated [stars: 5].", True),
        ("So [net.py:12-40].", False),
        ("So [net.py:0].", False),
        ("So (net.py:1; gone.py:1).", False),
        ('"The lamp is lit" (`my notes.md:1`)', True),
        ('"The lamp is lit" ([notes](b.py#L1))', False),
    ],
)
def test_citations_must_exist(corpus, answer, verified):
    assert corpus.verify(answer, strict=True).verified == verified


def block(code, lead="From [src/net.py:3-7]:", after="", info="python"):
    return f"{lead}\n\n```{info}\n{code}\n```\n{after}"


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (block("def retry(call):\n  for attempt in range(3):"), "found"),
        (block("def retry(call):\n    # ... the loop ...\n    time.sleep(2**attempt)"), "found"),
        (block("def retry(...):\n    …\n    time.sleep(...)"), "found"),
        (block("5:     for attempt in range(3):\n6:         time.sleep(2 ** attempt)"), "found"),
        (block("for attempt in range(30):"), "near"),
        (block("For attempt in range(3):"), "near"),
        (block("time.sleep(2 ** attempt)\n...\nfor attempt in range(3):"), "near"),
        (block("time.sleep(2 ** attempt)\nreturn call()"), "near"),
        (block("for attempt in range(3):\n    ...\n    return call()"), "near"),
        (block("SELECT 1 FROM users;"), "absent"),
        (block("RETRIES = 2"), "misattributed"),
        (block("LIMIT = max(1, 9)"), "misattributed"),
        (block("launch()", "From [gone.py:1]:"), "absent"),
        (block("launch()", "It runs so.", "\nSource: [src/net.py:3]"), "absent"),
        (block("launch()", "It is in [src/net.py:3]. Here it is:"), "absent"),
        (block("launch()", "In `src/net.py`:"), "absent"),
        (block("launch()", "", info="3:7:src/net.py"), "absent"),
        (block("# src/net.py:12\nRETRIES = 2", "Look."), "found"),
        ("- From (src/net.py:12):\n  ```\n  RETRIES = 2\n  ```", "found"),
        ("From [src/net.py:12]:\r\n\r\n    RETRIES = 3\r\n\r\nDone.", "near"),
        ("It waits `TIMEOUT = 2` [src/net.py:11].", "near"),
        ("It calls `retry()` [src/net.py:12].", "found"),
        ("It obeys `LIMIT` [src/net.py:12].", "found"),
        ("It obeys `MAX_TRIES`. [src/net.py:12]", "absent"),
        (block("launch()", "It retries [src/net.py:3]. You could write:"), None),
        (block("RETRIES = 9", "Change [src/net.py:12] to:"), None),
        (block("launch()", "Add this in `src/net.py`:"), None),
        (block("launch()", "In `src/new.py`:"), None),
        ("It retries [src/net.py:3]. Run `pip install x` first.", None),
    ],
)
def test_code_is_checked_where_it_is_attributed(corpus, answer, status):
    result = corpus.verify(answer, strict=True)
    assert [claim.status for claim in result.code] == ([status] if status else [])
    assert result.verified == (status in ("found", None))


def test_a_failure_shows_the_real_code(corpus):
    feedback = corpus.verify(block("for attempt in range(9):"), strict=True).feedback()
    assert "for attempt in range(3):" in feedback and "[src/net.py:3-7]" in feedback


SPELLINGS = [
    ("It cost $1,200.", "It cost 1200 dollars"),
    ("It cost 1200000 euros.", "It cost €1.2 million"),
    ("It cost $3.5bn.", "It cost $3,500 million"),
    ("It took twenty-five days.", "It took 25 days"),
    ("It took 25 days.", "It took twenty-five days"),
    ("It rose 4 per cent.", "It rose 4%"),
    ("It is due 14 March 2026.", "It is due on March 14th, 2026"),
    ("It is due 2026-03-14.", "It is due on 14 March"),
    ("It is due March 14th, 2026.", "It is due 14/03/2026"),
    ("It opens at 20:30.", "It opens at 8:30 p.m."),
    ("It weighs 5kg.", "It weighs 5 kilograms"),
]
FURTHER = [
    ("Die Miete ist 1.200,50 Euro und fällig am 14. März.", "It is €1,200.50, due March 14"),
    ("押金一千二百元，2026年3月14日到期。", "押金1200元，三月十四日到期"),
    ("It is due the fourteenth of March.", "It is due 14 March"),
    ("In 2026 we moved. We paid on 14 March.", "We paid on 14 March 2026"),
    ("It had 1,234,567 users.", "It had about 1.2 million users"),
    ("It takes 120 minutes.", "It takes 2 hours"),
    ("It made 5 to 10 million.", "It made 5 million"),
    ("It ran in 2014–15.", "It ran until 2015"),
    ("Add ½ cup.", "Add 0.5 cups"),
    ("Half of us came.", "Only 50% came"),
    ("rate: 0.04", "The rate is 4%"),
    ("It runs.", "In step 2, GPT-4 runs v3 for the 3rd time"),
]


@pytest.mark.parametrize(("source", "claim"), SPELLINGS + FURTHER)
def test_a_figure_is_found_in_any_spelling(source, claim):
    result = Corpus.from_documents({"a.txt": source}).verify(f"{claim} [a.txt:1].", strict=True)
    assert result.verified and (result.figures or source == "It runs.")


@pytest.fixture(scope="module")
def large():
    filler = "Bread is baked daily by the youngest apprentice.\n" * 300
    return Corpus.from_documents(
        {f"{n}.txt": f"{filler}{s}\n" for n, (s, _) in enumerate(SPELLINGS) if n != 4}
        | {"x.txt": filler * 9}
    )


@pytest.mark.parametrize("claim", [claim for _, claim in SPELLINGS])
def test_an_uncited_figure_is_looked_up_in_a_large_corpus(large, claim):
    result = large.verify(f"{claim}. It cost $7,654.", strict=True)
    assert [figure.status for figure in result.figures] == ["found", "absent"]


@pytest.mark.parametrize(
    ("source", "claim"),
    [
        ("It cost $1,200.", "It cost $200"),
        ("It cost $1,200.", "It cost €1,200"),
        ("It cost $5 million.", "It cost $5 billion"),
        ("Give 5 mg.", "Give 5 g"),
        ("Then 4 men came.", "It rose 4%"),
        ("It gives 5 mW.", "It gives 5 MW"),
        ("It was 5 °C.", "It was -5 °C"),
        ("It rose 4.5%.", "It rose 5%"),
        ("It opens at 8 am.", "It opens at 8 pm"),
        ("Due 14 March 2026, or 2 April.", "Due 14 April"),
        ("Due 14 March 2026.", "Due 14 March 2025"),
        ("It began in 1990.", "It began in 1991"),
        ("It retries 3 times.", "It retries 7 times"),
        ("It takes 80 minutes.", "It takes 1 hour"),
        ("It takes two days.", "It takes three days"),
    ],
)
def test_a_changed_figure_fails(source, claim):
    result = Corpus.from_documents({"a.txt": source}).verify(f"{claim} [a.txt:1].", strict=True)
    assert not result.verified and len(result.failed_claims) == 1


def test_in_a_large_corpus_a_bare_number_is_no_measure(large):
    assert [figure.status for figure in large.verify("Give 14 mg.").figures] == ["absent"]


def test_a_figure_may_be_worked_out_in_its_sentence():
    corpus = Corpus.from_documents({"a.txt": "The deposit is $1,200. Late payers owe 4% more."})
    result = corpus.verify("With 4% on $1,200, you owe $1,248 [a.txt:1].", strict=True)
    assert result.verified and result.figures[-1].reason == "It is $1,200 + 4%."
    assert not corpus.verify("With 4% on $1,200, you owe $1,250 [a.txt:1].", strict=True).verified
    assert "same sentence" in corpus.verify("You owe $1,248 [a.txt:1].", strict=True).feedback()


def test_with_cited_only_an_uncited_figure_is_left_alone(corpus):
    assert not corpus.verify("It cost $77.", strict=True).verified
    assert corpus.verify("It cost $77.", strict=True, cited_only=True).figures == []


def test_an_uncited_count_is_checked_unless_it_is_the_answers_own_length(corpus):
    result = corpus.verify("In 50 words, and two parts: it serves 75 people.", strict=True)
    assert [(figure.text, figure.status) for figure in result.figures] == [("75", "absent")]


def test_figures_past_the_limit_never_pass_in_silence(corpus):
    result = corpus.verify("It is 2 [src/net.py:12].\n\n" * 1002, strict=True)
    assert not result.verified and not result.complete and "in parts" in result.feedback()


@pytest.mark.parametrize("unit", ["1 ", "1,", "a.py:1 ", "(", "`a` ", "```\n", "May ", "a/", ". "])
def test_repetitive_text_takes_no_quadratic_time(corpus, unit):
    start = time.process_time()
    corpus.verify(f"[b.py:1] {unit * 5000}", strict=True)
    assert time.process_time() - start < 5


PIECES = [
    *("[src/net.py:3]", "(b.py:1)", "b.py:9", "[x](b.py#L1)", "\n```\n", "`", "\n", "\r\n", "> "),
    *('"', "The lamp is lit", "…", "[he]", "$", "1,200", "5", "-", "/", "%", " ", ". ", "March"),
    *("十", "月", ":", "pm", "RETRIES = 2", "½", "٣", "9" * 400, "e", "million"),
]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_answer_gets_verdicts_that_lie_inside_it(answer):
    result = Corpus.from_documents({**FILES, "c.txt": f"x {answer}"}).verify(answer, fix=True)
    assert all(0 <= claim.span[0] < claim.span[1] <= len(answer) for claim in result.claims)
    assert result.fixed is not None


@pytest.mark.parametrize(
    ("answer", "verified"),
    [
        ("根据制度/报销.md:1，住宿上限为500元。", True),
        ("根据制度/报销.md第1行，住宿上限为500元。", True),
        ("见 制度/报销.md 第40至44行。", False),
        ("See `fees.md` L40-L44.", False),
        ("1、住宿500元[制度/报销.md:1]\n2、审批需3个工作日[制度/报销.md:1]", True),
        ("审批需五个工作日[制度/报销.md:1]。", False),
        ("It is $1200/yr [fees.md:1].", True),
        ("It is $1,200 a month [fees.md:1].", False),
        ("**File:** `net.py`\n```python\ntries = 4\n```", False),
        ("**File:** `net.py`\n```python\ntries = 3\n```", True),
        ("```python\n# From net.py\ntries = 4\n```", False),
        ("From `gone.py`:\n```python\ntries = 4\n```", False),
        ("Here is the updated `net.py`:\n```python\ntries = 4\n```", True),
    ],
)
def test_answers_in_the_styles_that_models_write(answer, verified):
    files = {
        "制度/报销.md": "住宿每晚不超过500元，审批需三个工作日。\n",
        "fees.md": "The fee is $1,200 per year.\n",
        "net.py": "tries = 3\n",
    }
    assert Corpus.from_documents(files).verify(answer, strict=True).verified == verified


def test_a_small_figure_gets_a_verdict_where_its_digits_are_everywhere():
    filler = "Of the men, 2 stayed and 7 went to town, as was their way in $ matters.\n" * 20_000
    files = {"a.txt": filler, "b.txt": "It cost two dollars.", "c.csv": "kg\n9\n"}
    result = Corpus.from_documents(files).verify("It was $2. It was $7. It was 9 kg.")
    assert [(each.status, each.path) for each in result.figures] == [
        ("found", "b.txt"),
        ("absent", None),
        ("found", "c.csv"),
    ]


def test_a_plain_check_loads_no_slow_library():
    script = (
        "import sys; from greplore import Corpus; import greplore.cli.verify;"
        "corpus = Corpus.from_documents({'a.txt': 'the lamp costs $5. \\u4e00\\u4e2a'});"
        "assert corpus.verify('\\u4e00\\u4e2a \"the lamp\" is $5', strict=True).verified;"
        "assert not {'numpy', 'cn2an', 'rapidfuzz'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(("claimed", "status"), [(25, "near"), (20, "found")])
def test_a_figure_on_the_cited_line_comes_before_one_beside_it(claimed, status):
    corpus = Corpus.from_documents({"a.txt": "Wait 20 at most.\nKeep 20 of them open.\n"})
    [claim] = [
        claim
        for claim in corpus.verify(f"The pool holds {claimed} [a.txt:2].").claims
        if claim.kind == "figure"
    ]
    assert (claim.status, claim.start_line) == (status, 2)


def test_a_control_that_shows_the_words_backwards_is_an_alteration():
    corpus = Corpus.from_documents({"a.txt": "The fee is 45 crowns for each vessel."})
    assert corpus.verify('"The fee is \u200e45 crowns for each vessel"').verified
    assert not corpus.verify('"The fee is \u202e45\u202c crowns for each vessel"').verified
