import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greplore.errors import InputError
from greplore.verify import find_citations, find_quotations


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("\"a\" “b” ‘c’ 'd' „e“ ‚f‘ «g» »h« ‹i› 「j」『k』 ”l”", list("abcdefghijkl")),
        ("Il dit « la mer ne pardonne pas ».", ["la mer ne pardonne pas"]),
        ('他说"药到病除"，又说"百无禁忌"。', ["药到病除", "百无禁忌"]),
        ("他说'药到病除'。", ["药到病除"]),
        ('He said “mixed marks".\n\nThen "more of them”.', ["mixed marks", "more of them"]),
        ('“come," he said, "and see”', ['come," he said, "and see']),
        ("“He said ‘go’ and left”", ["He said ‘go’ and left"]),
        ("“He said “go” and left”", ["He said “go” and left"]),
        ('"He said "go" and left"', ['He said "go" and left']),
        ('"He said, "go"" and left', ['He said, "go"']),
        ("「他说『去』了」", ["他说『去』了"]),
        ("'I don't know the sailors' way' he said", ["I don't know the sailors' way"]),
        ("The 'lamps' are the keepers' job.", ["lamps"]),
        ("The 'lamps' and 'wicks' burn.", ["lamps", "wicks"]),
        ('"a 12" wick is long" he said', ['a 12" wick is long']),
        ('"it holds 12" and "it holds 13"', ["it holds 12", "it holds 13"]),
        ('"I was going—" and "—then" and "...so"', ["I was going—", "—then", "...so"]),
        ('**"bold"** and ("aside") and —"dash"', ["bold", "aside", "dash"]),
        ('**"He said:"** and left', ["He said:"]),
        ('He said " padded " once.', ["padded"]),
        ('He said "padded " and then " this".', ["padded", "this"]),
        ('"wraps over\r\na line"', ["wraps over\na line"]),
        ("“One.\n\nTwo.” he said", ["One.\n\nTwo."]),
        ("“One.\n\n“Two.”", ["One.", "Two."]),
        ('"never closed\n\nThen "closed".', ["never closed", "closed"]),
        ('- "never closed\n- "closed"', ["never closed", "closed"]),
        ("“never closed [a.txt:3] and so on", ["never closed"]),
        ("He says 'the sea forgives no man", ["the sea forgives no man"]),
        ("他说「药到病除", ["药到病除"]),
        ('"run `make` now"', ["run `make` now"]),
        ("'Tis the '90s: rock 'n' roll, the sailors' songs, get 'em.", []),
        ("He is 5'10\" and she 5' 3\". `Corpus`'s docs. Home » Docs » API", []),
        ('```python\nprint("a")\n> b\n```\n~~~\n"c"\n~~~\n"d"', ["d"]),
        ('Run:\n\n    print("a")\n\n1. item\n\n    He says "b"', ["b"]),
        ('``a ` "b"`` <a href="c">d</a> [e](f "g") key="h"', []),
        ('One ` tick "a"\n\nand ` another', ["a"]),
        ('"" and "…" and ","', []),
        ("> one\n> two\n\n> three", ["one\ntwo", "three"]),
        ("> one goes\non here\n\nNot this.", ["one goes\non here"]),
        ("- > in a list\n\n>> deep", ["in a list", "deep"]),
        ("> Words.\n> — An Author, Book I.", ["Words."]),
        ("> Words.\n>\n> — An Author [a.txt:3]", ["Words."]),
        ("> Words. — An Author", ["Words."]),
        ("> Words!-- For, since no", ["Words!-- For, since no"]),
        ("> Words. — Then he went on", ["Words. — Then he went on"]),
        ('He says "Go!" he cried aloud".', ['Go!" he cried aloud']),
        ("He wrote “go “home now” and left", ["go “home now” and left"]),
        ('He wrote "go" home now" and left', ['go" home now']),
        ("He wrote ‘go ‘home’ now’ and left", ["go ‘home’ now"]),
        ('他说"药到"病除"百无禁忌', ['药到"病除"百无禁忌']),
        ("the sea forgives no man” he wrote", ["the sea forgives no man"]),
        ('He wrote:" the sea forgives" once', ["the sea forgives"]),
        ('a 1½" pipe', []),
        ('> Words.\n> — An Author, "who never slept"', ["Words.", "who never slept"]),
        ("> Words — and more words.", ["Words — and more words."]),
        ('> "Words." — An Author, "Title"', ["Words.", "Title"]),
        ('> "Come," he said, "and see."', ['"Come," he said, "and see."']),
        ("> one [a.txt:1]\n> two [a.txt:9] (chapter 2)", ["one", "two"]),
        ('> [!NOTE]\n> A remark on "this".', ["this"]),
    ],
)
def test_quotations_are_found(answer, expected):
    assert [quotation.text for quotation in find_quotations(answer)] == expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ('"a" [x.txt:3]', [["[x.txt:3]"]]),
        ('"a." ([x.txt:3–5]).', [["[x.txt:3-5]"]]),
        ('"a". [x.txt:3]', [["[x.txt:3]"]]),
        ('**"a"** `[x.txt:3]`', [["[x.txt:3]"]]),
        ('"a [x.txt:3]."', [["[x.txt:3]"]]),
        ('"a," he writes in Ch. II [x.txt:3]', [["[x.txt:3]"]]),
        ('"a." — St. John, Book I [x.txt:3]', [["[x.txt:3]"]]),
        ('"a."\nSource: [x.txt:3]', [["[x.txt:3]"]]),
        ("> a\n\n[x.txt:3]", [["[x.txt:3]"]]),
        ("> a\n> — Author [x.txt:3]", [["[x.txt:3]"]]),
        ("「甲」（[医书/千金.txt:3]）。", [["[医书/千金.txt:3]"]]),
        ('"a" [my notes/c: [draft] 2.txt:3]', [["[my notes/c: [draft] 2.txt:3]"]]),
        ('"a" [[id].md:3]', [["[[id].md:3]"]]),
        ('"a" [log:12:30.txt:3]', [["[log:12:30.txt:3]"]]),
        ('"a" [README:3]', [["[README:3]"]]),
        ('"a" [x.txt:3], [y.txt:4]', [["[x.txt:3]", "[y.txt:4]"]]),
        ('"a" [x.txt:3, 7; y.txt:4]', [["[x.txt:3]", "[x.txt:7]", "[y.txt:4]"]]),
        ('"a" and "b" [x.txt:3]', [[], ["[x.txt:3]"]]),
        ('"a." Another claim [x.txt:3].', [[]]),
        ('He says "a". Another claim [x.txt:3].', [[]]),
        ("他说“甲”。另一件事[x.txt:3]。", [[]]),
        ('- "a"\n- [x.txt:3] says more', [[]]),
        ('"a" [John 3:16] at [12:30]', [[]]),
    ],
)
def test_a_citation_belongs_to_the_quotation_before_it(answer, expected):
    assert [list(map(str, q.citations)) for q in find_quotations(answer)] == expected


@pytest.mark.parametrize(
    "answer",
    [
        '- Press `\n- He says "the moon is cheese"\n- Press ` again',
        '| ` | a tick |\n|---|---|\n| "the moon is cheese" | a lie |\n| ` | a tick |',
        '## The ` key\nHe says "the moon is cheese" of the ` key.',
        "He says ❝the moon is cheese❞.",
    ],
)
def test_stray_backticks_and_ornate_marks_hide_no_quotation(answer):
    assert [each.text for each in find_quotations(answer)] == ["the moon is cheese"]


def test_citations_in_code_are_not_citations():
    answer = "See [a.txt:1-2], x[i:5] and `y = [b.txt:3] + 1`."
    [citation] = find_citations(answer)
    assert answer[citation.start : citation.end] == "[a.txt:1-2]"


@given(st.lists(st.sampled_from([*"\"'“”‘’«»「」`>*—[]() \n\ra5中.", "[a.txt:1]", "\n> ", "```"])))
def test_spans_are_in_order_and_never_overlap(pieces):
    answer, free = "".join(pieces), 0
    for quotation in find_quotations(answer):
        assert free <= quotation.start < quotation.end <= len(answer)
        assert quotation.text.split()[0] in answer[quotation.start : quotation.end]
        free = quotation.end


@pytest.mark.parametrize("answer", ["a" * 1_000_001, '"a" ' * 1001, "“" * 30_000], ids=len)
def test_an_answer_past_a_limit_is_refused(answer):
    with pytest.raises(InputError, match="in parts"):
        find_quotations(answer)


@pytest.mark.parametrize("unit", ["[", "` ", "> ", ":1]", "<a b ", " ", "\n", "](", "> a\n", "—"])
def test_repetitive_text_takes_no_quadratic_time(unit):
    start = time.process_time()
    find_quotations(f'"a" {unit * 50_000}')
    assert time.process_time() - start < 5


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        ("He wrote ““Go home,” she said twice” there.", "“Go home,” she said twice"),
        ('He wrote ""Go home," she said twice" there.', '"Go home," she said twice'),
    ],
)
def test_a_quotation_may_begin_with_the_sources_own_mark(answer, text):
    assert [quotation.text for quotation in find_quotations(answer)] == [text]


@pytest.mark.parametrize(
    "answer", ["> Trim the lamp,\nAnd ring the bell.", "> 上善若水，\n水善利万物。"]
)
def test_a_block_goes_on_after_a_comma_without_its_mark(answer):
    assert [quotation.text for quotation in find_quotations(answer)] == [answer[2:]]


@pytest.mark.parametrize(
    ("answer", "is_cited"),
    [
        ('"Trim the lamp." Laozi, *The Book of the Way*, chapter 8 [a.txt:1]', True),
        ("“上善若水。”《道德经》第八章[a.txt:1]", True),
        ('"Trim the lamp." The bell is rung at noon [a.txt:1]', False),
        ("“上善若水。”另一处讲到火[a.txt:1]", False),
    ],
)
def test_a_name_or_title_does_not_part_a_quotation_from_its_citation(answer, is_cited):
    [quotation] = find_quotations(answer)
    assert bool(quotation.citations) == is_cited
