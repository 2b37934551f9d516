"""Answers, code, web pages and advice are set so that they read well."""

import re

from paging import PHONE, model_saying, send, verify
from playwright.sync_api import expect
from serving import GARDEN, PRUNING, TRUE

CODE = "def trim(wick):\n    if wick:\n        return heron(wick)"
ANSWER = f"""## Pruning

1. **First:** {TRUE}
2. Call `__init__` or __init__, *gently*.
   - See [the guide](https://example.com/a) and [this](javascript:alert(1)).

> Prune the roses in late winter,
> before the sap begins to rise

| Season | Task |
|---|---|
| Winter | <b>Prune</b> | and burn |

```python
{CODE}
```

[note]: kept
"""


def test_an_answers_markdown_is_rendered_and_its_text_stays_text(visit):
    page = visit("?view=chat", model=model_saying(ANSWER), screen=PHONE)
    send(page, "#question", "How?")
    answer = page.locator(".statement > .prose")
    expect(answer.locator("h4")).to_have_text("Pruning")
    expect(answer.locator("ol > li strong")).to_have_text("First:")
    expect(answer.locator("ol > li").last).to_contain_text("Call __init__ or __init__, gently.")
    expect(answer.locator("ol ul li")).to_have_text(
        "See the guide and [this](javascript:alert(1))."
    )
    expect(answer.locator("a.outside")).to_have_attribute("href", "https://example.com/a")
    expect(answer.locator("blockquote .quoted.good")).to_contain_text("winter, before the sap")
    expect(answer.locator("td")).to_contain_text(["Winter", "<b>Prune</b>", "and burn"])
    assert answer.locator("pre").inner_text() == f"python\n{CODE}"
    expect(answer).to_contain_text("[note]: kept")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_code_keeps_its_indentation_and_a_web_page_loses_its_blank_lines(visit):
    files = {"a.lua": CODE, "b.md": f"A heron.\n\n```\n{CODE}\n```\n", "Makefile": CODE}
    files["c.html"] = "<p>A crane.</p>\n" + "<div>\n</div>\n" * 20 + "<p>A stork.</p>\n"
    page = visit("?q=heron", files)
    expect(page.locator(".passage .code")).to_have_count(3)
    for code in page.locator(".passage .code").all():
        assert CODE in code.inner_text()
        expect(code).to_have_css("font-family", re.compile("monospace"))
    page.click(".passage a >> text=b.md")
    expect(page.locator("#lines .code", has_text="return")).to_have_css(
        "font-family", re.compile("monospace")
    )
    send(page, "#query", "stork")
    page.click(".passage a >> text=c.html")
    expect(page.locator(".line")).to_have_text(["A crane.", "A stork."])
    expect(page.locator(".line").last).to_have_attribute("data-number", "42")


def test_each_citation_opens_its_own_place_with_its_words_highlighted(visit):
    text = (
        f'{TRUE} It must be "before the sap begins to rise" [{GARDEN}:{PRUNING}].\n\n'
        f'Then "burn what you have cut" [a.txt:1; {GARDEN}:3, {PRUNING + 1}].\n\n'
        "Oil is $40 a barrel [a.txt:2]."
    )
    files = {"a.txt": "A heron.\nThe oil is $40 a barrel.\n"}
    page = visit("?view=chat", files, model=model_saying(text), default_hooks=False)
    send(page, "#question", "When?")
    places = [
        ("Prune the roses", ["Prune the roses in late winter"]),
        ("Prune the roses", ["before the sap begins to rise"]),
        ("A heron.", []),
        ("Note 0 on the weather", []),
        ("and burn", ["burn what you have cut"]),
        ("The oil", ["$40"]),
    ]
    for view in ("#chat", "#verify"):
        if view == "#verify":
            page.click("nav >> text=Verify")
            verify(page, text)
        expect(page.locator(f"{view} a.citation")).to_have_count(len(places))
        for link, (line, words) in zip(
            page.locator(f"{view} a.citation").all(), places, strict=True
        ):
            link.click()
            expect(page.locator(".line.cited")).to_contain_text(line)
            expect(page.locator("#lines mark")).to_have_text(words)


def test_a_new_answer_scrolls_into_view(visit):
    long = TRUE + "\n\nAnd so on." * 25
    page = visit("?view=chat&persona=ada", model=model_saying(long), screen=PHONE)
    for turn in range(2):
        send(page, "#question", "When?")
        expect(page.locator("#chat .quoted").nth(turn)).to_be_in_viewport()
    page.click("nav >> text=Debate")
    page.select_option("#second", "sun")
    send(page, "#motion", "When?")
    expect(page.locator("#debate .badge")).to_have_count(4)
    last_round = page.locator(".round").last
    assert any(0 < badge.bounding_box()["y"] < 740 for badge in last_round.locator(".badge").all())


def test_advice_uses_the_pages_own_controls(visit):
    page = visit("?q=“prune the roses”&mode=phrase&collection=tcm")
    expect(page.locator(".missing")).to_contain_text("Not found in tcm")
    page.click("text=Search all collections")
    expect(page.locator(".passage mark")).to_have_text("Prune the roses")
    send(page, "#query", "roses prune")
    page.click("#search-notes >> text=matching by relevance")
    expect(page.locator("#mode")).to_have_value("auto")
    expect(page.locator(".passage").first).to_contain_text("Prune the roses")
    page.select_option("#mode", "regex")
    for query, advice in [("zebra", "one line at a time"), ("(prune", "match the phrase")]:
        send(page, "#query", query)
        expect(page.locator("#search-notes")).to_contain_text(advice)
        expect(page.locator("#search-notes")).not_to_contain_text("mode")
