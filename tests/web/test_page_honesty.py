"""The page never shows a thing as checked, or as being at a place, when it is not."""

import re

from documents import column, pdf
from paging import come_back, model_saying, saying, send, verify
from playwright.sync_api import expect
from scripted import ScriptedModel, call
from serving import GARDEN, PRUNING, TRUE, TRUE_ZH, eventually, honest
from support import write_files

from greplore import Memory

GREEN = re.compile(r"\bgood\b")
MADE_UP = "Roses adore a bath of warm vinegar"
FACTS = {
    "facts.md": "The keeper, a tall man, lit the lamp at dusk.\n\n"
    "It is not true that the tower leans to the west.\n\nThe oil costs $40 a barrel.\n",
    "lamp.py": "def trim(wick):\n    return wick - 1\n",
}


def ask(page, question):
    """The badge of the answer, once it has come."""
    before = page.locator(".badge").count()
    send(page, "#question", question)
    expect(page.locator(".badge")).to_have_count(before + 1)
    return page.locator(".badge").last


def test_words_repeated_from_the_question_are_marked_and_counted(visit):
    model = model_saying(f'You ask about "{MADE_UP}". {TRUE}')
    page = visit("?view=chat", model=model)
    badge = ask(page, f'Where is "{MADE_UP}"?')
    expect(badge).to_have_text("1 quotation verified · 1 unchecked")
    expect(badge).not_to_have_class(GREEN)
    expect(page.locator(".unchecked")).to_have_text(f'"{MADE_UP}"')
    expect(page.locator(".mention")).to_contain_text("repeated from the question")


def test_an_opponents_invention_is_marked_when_it_is_repeated(visit):
    def speak(heard):
        if "孙医生" in heard.messages[0].content:
            return f'I wrote, "{MADE_UP}".'
        reply = f'My opponent says "{MADE_UP}". ' * (MADE_UP in heard.text)
        return saying(reply + TRUE)

    page = visit("?view=debate", model=ScriptedModel(speak), max_rounds=1)
    expect(page.locator("#second")).to_have_value("sun")
    send(page, "#motion", "What do roses like?")
    reply = page.locator(".round").nth(1).locator(".statement").first
    expect(reply.locator(".unchecked")).to_contain_text(MADE_UP)
    expect(reply.locator(".badge")).to_have_text("1 quotation verified · 1 unchecked")
    expect(reply.locator(".badge")).not_to_have_class(GREEN)


def test_only_an_answer_in_which_something_was_checked_is_green(visit):
    model = ScriptedModel("You're welcome!")
    page = visit("?view=chat", FACTS, model=model)
    expect(ask(page, "Thanks!")).to_have_text("nothing to check")
    model.script(saying(f"Prune them in winter [{GARDEN}:{PRUNING}]."))
    expect(ask(page, "When?")).to_have_text("cites real lines, quotes nothing")
    model.script(call("knowledge_search", query="zebra"), "[not found] The books do not say.")
    expect(ask(page, "Zebras?")).to_have_text("found no answer")
    worked_out = "Oil costs $40 a barrel [facts.md:5]. A year of it is $7,311 [calculated]."
    model.script(call("knowledge_search", query="oil barrel"), worked_out)
    expect(ask(page, "The cost?")).to_have_text("1 figure verified · 1 unchecked")
    expect(page.locator(".markdown .tag")).to_have_text(["not found", "calculated"])
    model.script(saying(f"{TRUE} That makes $40 [calculated]."))  # as a source has it, by chance
    expect(ask(page, "In all?")).to_have_text("1 quotation verified · 1 figure not cited")
    expect(page.locator(".badge.good")).to_have_count(0)
    model.script(honest)
    expect(ask(page, "And roses?")).to_have_class(GREEN)


def test_not_accepted_always_says_why(visit):
    def two_sources(attempt):
        return "Cite two different files." if "twice" in attempt.question else None

    model = ScriptedModel(TRUE)
    page = visit("?view=chat", model=model, hooks=[two_sources], max_rounds=1)
    expect(ask(page, "From memory?")).to_contain_text("not accepted")
    expect(page.locator(".refusal > p")).to_contain_text("without being looked up: 1 quotation")
    expect(page.locator(".quote .tag")).to_have_text(
        ["? real, but not looked up", "✗ citation: lines not read"]
    )
    expect(page.locator(".quoted.good")).to_have_count(0)
    model.script("Roses are red.")
    ask(page, "Colour?")
    expect(page.locator(".refusal > p").last).to_contain_text("It cites no source.")
    model.script(honest)
    ask(page, "Say it twice.")
    expect(page.get_by_text("Cite two different files.")).to_be_visible()


def test_an_answer_says_which_memory_is_the_newer(visit, tmp_path):
    memory = Memory(tmp_path / "memory")
    memory.add("The standup meeting is at 9 in room A.", at="2026-01-05")
    memory.add("The standup meeting is at 10 in room A.", at="2026-03-05")
    cited = " ".join(each.citation for each in memory.recall("standup meeting").passages)
    model = ScriptedModel(call("recall", query="standup meeting"), f"It has moved {cited}.")
    page = visit("?view=chat", model=model, memory=memory)
    ask(page, "When is the standup?")
    expect(page.locator(".memory", has_text="at 9 in")).to_contain_text("older")
    expect(page.locator(".memory", has_text="at 10 in")).to_contain_text("newer")
    expect(page.locator(".statement a")).to_have_count(0)


def test_verify_shows_gaps_negations_code_citations_and_figures(visit):
    page = visit("?view=verify", FACTS)
    true = '"The keeper … lit the lamp at dusk", and "the tower leans to the west".'
    verify(page, true)
    expect(page.locator("#verify-status .tag")).to_have_text(
        ["words left out", "follows a negation"]
    )
    expect(page.locator("p.caveat q")).to_contain_text(["a tall man", "not true that"])
    code = "See [lamp.py:1-2]:\n\n```python\ndef trim(wick):\n    return wick + 1\n```"
    verify(page, f"{true}\n\nOil costs $45 a barrel [facts.md:5]. More [facts.md:99].\n\n{code}")
    expect(page.locator("#verify-status")).to_have_class("verdict bad")
    expect(page.locator(".claimed.failed")).to_contain_text(["$45", "return wick + 1"])
    expect(page.locator(".citation.failed")).to_have_text("[facts.md:99]")
    expect(page.locator(".wordings > :last-child")).to_contain_text(["$40", "return wick - 1"])
    verify(page, "The lamp is bright [facts.md:1].")
    expect(page.locator("#verify-status")).to_have_text("1 of 1 citation verified.")
    expect(page.locator("#verify-status")).not_to_have_class(GREEN)


def test_a_quotation_that_was_read_by_ocr_says_so(visit):
    def as_if_scanned(route):
        reply = route.fetch().json()
        route.fulfill(json=reply | {"quotes": [reply["quotes"][0] | {"ocr": True}]})

    page = visit("?view=verify")
    page.route("**/api/verify", as_if_scanned)
    verify(page, TRUE)
    expect(page.locator("#verify-status .tag")).to_have_text("from OCR")
    expect(page.locator("p.caveat")).to_contain_text("may have misread")


def test_a_verdict_goes_when_the_text_or_the_source_changes(visit, root):
    page = visit("?view=verify")
    verify(page, TRUE_ZH)
    expect(page.locator("#verify-status")).to_have_class(GREEN)
    page.locator("#answer").press_sequentially("!")
    expect(page.locator("#verify-status")).to_have_text("The text has changed. Verify it again.")
    expect(page.locator("#verify .good")).to_have_count(0)

    held = []
    page.route("**/api/verify", lambda route: held.append(route), times=1)
    with page.expect_event("requestfailed"):  # its verdict would come after the edit
        with page.expect_request("**/api/verify"):
            page.click("#verify .primary")
        page.locator("#answer").press_sequentially("!")

    verify(page, TRUE)
    expect(page.locator("#verify-status")).to_have_class(GREEN)
    write_files(root, {GARDEN: "Nothing is left."})
    come_back(page)
    expect(page.locator("#verify-status")).to_have_class("verdict bad")


def test_an_answer_loses_its_ticks_when_its_source_changes(visit, root):
    said = '"lit the lamp at dusk" [facts.md:1]. Oil costs $40 a barrel [facts.md:5].'
    page = visit("?view=chat", FACTS, model=model_saying(said, "keeper lamp oil barrel"))
    badge = ask(page, "What of the lamp?")
    expect(badge).to_have_class(GREEN)
    write_files(root, {"facts.md": "A new line.\n" + FACTS["facts.md"].replace("dusk", "dawn")})
    come_back(page)
    expect(badge).to_have_text("1 figure verified · 1 quotation whose source has changed")
    expect(page.locator(".quoted.outdated")).to_have_count(1)
    expect(page.locator(".badge.good, .quoted.good")).to_have_count(0)
    (root / "facts.md").unlink()
    page.reload()
    expect(badge).to_have_text("1 quotation and 1 figure whose source has changed")
    write_files(root, FACTS)
    come_back(page)
    expect(badge).to_have_text("✓ 1 quotation and 1 figure verified")


def test_direction_controls_cannot_reorder_what_was_checked(visit):
    page = visit("?view=verify", FACTS)
    verify(page, '"The oil costs $\u202e40\u202c a barrel"')  # it would read as $04
    expect(page.locator(".quoted")).to_contain_text("barrel")
    assert "\u202e" not in page.text_content("#verdicts")


def test_the_reader_gives_the_page_of_the_match_and_follows_the_scrolling(visit):
    def leaf(word):
        return column(
            [f"and the {word} went on along shore number {n} of the bay" for n in range(40)]
        )

    second = [(72, 712, "until a heron rose from the reeds"), *leaf("tide")]
    page = visit("?q=heron", {"a.pdf": pdf(leaf("wind"), second, leaf("rain"), leaf("fog"))})
    expect(page.locator(".passage .place")).to_contain_text("page 2")
    expect(page.locator(".passage .page-break")).to_have_attribute("data-page", "2")
    page.click(".passage a")
    expect(page.locator(".line.cited").first).to_contain_text("wind")
    expect(page.locator("#reader-place")).to_contain_text("page 2")
    expect(page.locator("#lines .page-break")).to_have_count(4)
    expect(page.locator("[aria-label='page 3'] + * .line").first).to_contain_text("rain")
    page.locator(".line", has_text="fog").nth(2).evaluate("line => line.scrollIntoView()")
    expect(page.locator("#reader-place")).to_contain_text("page 4")

    page.goto(f"{page.url.partition('?')[0]}?path={GARDEN}&lines={PRUNING}")
    expect(page.locator("#reader-place")).to_contain_text(f"line {PRUNING} · CHAPTER II")
    page.locator('.line[data-number="351"]').evaluate("line => line.scrollIntoView()")
    expect(page.locator("#reader-place")).to_have_text(re.compile(r"line 35\d · CHAPTER I ·"))


def test_an_old_result_finds_its_passage_again_or_says_that_it_is_gone(visit, root):
    text = "The pond was still.\nA heron stood in the reeds by the mill.\nThen it flew.\n"
    page = visit("?q=heron", {"a.txt": text})
    page.click(".passage a")
    expect(page.locator("#lines mark")).to_have_text("heron")
    expect(page.locator("#reader-notes")).to_be_empty()
    for edited, note, marked in [
        (f"A new first line.\n\n{text}", "found again", ["heron"]),
        (f"New.\n{text}".replace("flew", "slept"), "so has this passage", [re.compile("heron")]),
        (text.replace("heron", "crane"), "no longer in it", []),
    ]:
        write_files(root, {"a.txt": edited})
        page.reload()
        expect(page.locator("#reader-notes")).to_contain_text(note)
        expect(page.locator("#lines")).to_contain_text(edited.split("\n")[0])
        expect(page.locator("#lines mark")).to_have_text(marked)
    expect(page.locator(".line.cited")).to_have_count(0)


def test_later_lines_never_joins_two_versions(visit, root):
    page = visit("?path=a.txt&lines=5", {"a.txt": "old\n" * 600})
    expect(page.locator(".line.cited")).to_have_text("old")
    write_files(root, {"a.txt": "newer\n" * 600})
    page.click("#later")
    expect(page.locator(".line", has_text="newer").first).to_be_attached()
    expect(page.locator(".line", has_text="old")).to_have_count(0)
    expect(page.locator("#reader-notes")).to_contain_text("has changed")


def test_open_views_follow_the_files(visit, root):
    page = visit("?q=heron", {"a.txt": "A heron.", "b.txt": "Another heron."})
    page.click(".passage a >> text=a.txt")
    expect(page.locator("#lines")).to_have_text("A heron.")
    write_files(root, {"a.txt": "A grey heron."})
    come_back(page)
    page.click("text=Read it again")
    expect(page.locator("#lines")).to_have_text("A grey heron.")

    (root / "a.txt").unlink()
    write_files(root, {"birds/c.txt": "A crane."})
    come_back(page)
    expect(page.locator(".passage .name")).to_have_text(["b.txt"])
    expect(page.locator("#reader-notes")).to_contain_text("deleted or renamed")
    expect(page.locator("#lines")).to_be_empty()
    expect(page.locator("#search-collection")).to_contain_text("birds")

    page.click("nav >> text=Library")
    expect(page.locator("div.row", has_text="b.txt")).to_be_visible()
    page.clock.install()
    with page.expect_response("**/api/revision"):
        come_back(page)
    (root / "b.txt").unlink()
    row = page.locator("div.row", has_text="b.txt")
    # Time alone is enough, with no sign from the reader.
    eventually(lambda: page.clock.fast_forward(61_000) or not row.count(), seconds=30)
    expect(page.locator("div.row", has_text="c.txt")).to_be_visible()
