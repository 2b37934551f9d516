import os
import re
import sys

import pytest
from paging import PHONE, send
from playwright.sync_api import expect
from scripted import Fail, Say, ScriptedModel, ScriptedServer, call
from serving import DIET, GARDEN, INVENTED, PRUNING, TRUE, eventually, honest

from greplore.web import library

HTML = "<img src=x onerror=alert(1)>"


def test_typing_searches_and_tells_what_is_missing_or_skipped(visit):
    page = visit()
    page.locator("#query").press_sequentially("roses xylophone")
    expect(page.locator(".missing")).to_have_text("Found nowhere: xylophone")
    expect(page.locator(".passage mark")).to_have_text(["roses"])
    page.click("#search .skipped summary")
    expect(page.locator("#search .skipped li")).to_have_text([".env — hidden"])
    page.select_option("#search-collection", "tcm")
    expect(page.locator("#search-status")).to_have_text("Nothing found in 1 file")


def test_a_click_opens_the_source_and_the_address_can_be_shared(visit):
    page = visit("?q=prune+roses&collection=ada")
    page.click(".passage .prose")
    for _ in ("clicked", "opened from its address"):
        line = page.locator(f'.line.cited[data-number="{PRUNING}"]')
        expect(line).to_be_in_viewport()
        expect(line.locator("mark")).to_have_text(["Prune", "roses"])
        expect(page.locator("#query")).to_have_value("prune roses")
        expect(page.locator("#search-collection")).to_have_value("ada")
        page.reload()
    page.go_back()
    expect(page.locator("#reader")).to_be_hidden()


def test_the_source_can_be_read_to_both_ends(visit):
    page = visit(f"?path={GARDEN}&lines={PRUNING}")
    for button, line in [("#earlier", 105), ("#earlier", 1), ("#later", 807)]:
        page.click(button)
        expect(page.locator(f'.line[data-number="{line}"]')).to_be_attached()
    expect(page.locator(".line")).to_have_count(807)
    page.select_option("#contents", label="CHAPTER II")
    expect(page.locator(".line.cited")).to_have_text("CHAPTER II")


def test_a_hit_far_into_one_huge_line_opens_there(visit):
    filler = "Words and more words. " * (library.MAX_READ_CHARS // 10)
    page = visit("?q=heron", {"line.txt": f"{filler}A heron stood. {filler}"})
    page.click(".passage a")
    expect(page.locator("#lines mark")).to_have_text("heron")
    expect(page.locator("#lines mark")).to_be_in_viewport()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_whose_name_is_not_utf8_opens(visit):
    files = {os.fsdecode(b"caf\xe9.txt"): "a heron", os.fsdecode(b"caf\xe8.txt"): "a crane"}
    page = visit("?q=heron", files)
    page.click(".passage a")
    expect(page.locator("#lines")).to_have_text("a heron")


def test_marks_stay_in_place_after_characters_of_two_units(visit):
    page = visit("?q=茯苓", {"a.txt": "😀😀\r\n𠀀𠀁😀，茯苓味甘。"})
    expect(page.locator(".passage mark")).to_have_text(["茯苓"])
    expect(page.locator(".passage .prose")).to_have_attribute("lang", "zh-Hans")
    page.click(".passage a")
    expect(page.locator("#lines mark")).to_have_text(["茯苓"])


def test_nothing_is_searched_while_an_input_method_composes(visit):
    page, searches = visit(), []
    page.on("request", lambda sent: "api/search" in sent.url and searches.append(sent.url))
    page.focus("#query")
    page.clock.install()
    method = page.context.new_cdp_session(page)
    method.send(
        "Input.imeSetComposition", {"text": "sheng", "selectionStart": 5, "selectionEnd": 5}
    )
    page.clock.run_for(1000)
    method.send("Input.insertText", {"text": "生姜"})
    expect(page.locator(".passage mark").first).to_have_text("生姜")
    assert len(searches) == 1


def test_the_keyboard_alone_searches_opens_and_closes(visit):
    page = visit("?view=library")
    expect(page.locator(".row").first).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("prune")
    expect(page.locator(".passage mark")).to_have_text(["Prune"])
    page.keyboard.press("Enter")
    expect(page.locator("#passages")).to_have_attribute("aria-busy", "false")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#leaves")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator("#reader")).to_be_hidden()
    expect(page.locator(".passage a")).to_be_focused()


def test_verify_marks_each_quotation_and_shows_the_real_wording(visit):
    page = visit("?view=verify")
    altered = "“Prune the roses in late summer, before the sap begins to rise”"
    page.fill("#answer", f"😀 {TRUE} And {altered}. {INVENTED}")
    page.click("#verify .primary")
    expect(page.locator("#verify-status")).to_contain_text("1 of 3 quotations, 2 of 2 citations")
    expect(page.locator(".quoted:not(.failed)")).to_have_text('"Prune the roses in late winter"')
    expect(page.locator(".quoted.failed").first).to_have_text(altered)
    expect(page.locator("[data-status=near] del")).to_have_text(re.compile("^summer"))
    expect(page.locator("[data-status=near] ins")).to_have_text(re.compile("^winter"))
    page.click("[data-status=near] a")
    expect(page.locator("#lines mark")).to_contain_text("late winter")


def test_a_chat_shows_its_searches_and_checked_citations(visit):
    model = ScriptedModel(honest)
    page = visit("?view=chat", model=model)
    page.select_option("#persona", "ada")
    send(page, "#question", "When do I prune?")
    expect(page.locator(".statement header")).to_contain_text("1 quotation verified")
    expect(page.locator(".statement .prose")).to_have_text(TRUE)
    expect(page.locator(".steps li").first).to_contain_text("prune roses")
    send(page, "#question", "And then?")
    expect(page.locator(".statement .quoted")).to_have_count(2)
    assert "You are Ada" in model.heard[-1].text and "When do I prune?" in model.heard[-1].text
    page.click("a.citation")
    expect(page.locator(".line.cited")).to_contain_text("Prune the roses")


def test_a_chat_shows_a_failed_answer_and_a_failed_model_as_such(visit):
    model = ScriptedModel(f"{INVENTED} See [{DIET}:1].")
    page = visit("?view=chat&persona=ada", model=model)
    send(page, "#question", "What do roses like?")
    expect(page.locator(".statement header")).to_contain_text("not accepted")
    expect(page.locator(".quoted.failed")).to_contain_text("vinegar")
    expect(page.locator("s.citation")).to_contain_text([DIET])
    model.script(Fail(503, "out of memory"))
    send(page, "#question", "Again?")
    expect(page.locator("#turns [role=alert]")).to_contain_text("out of memory")
    expect(page.locator("#question")).to_have_value("Again?")


def test_stop_ends_the_model_call(visit):
    with ScriptedServer(Say("Late.", delay=600)) as upstream:
        page = visit("?view=chat", model="ollama:slow")
        send(page, "#question", "Well?")
        eventually(lambda: page.wait_for_timeout(10) or upstream.heard)
        page.click("#chat-stop")
        expect(page.locator(".statement header")).to_contain_text("stopped")
        eventually(lambda: upstream.hang_ups == 1)


def test_two_personas_debate_side_by_side(visit):
    page = visit("?view=debate", model=ScriptedModel(honest))
    expect(page.locator("#second")).to_have_value("sun")
    send(page, "#motion", "What matters most?")
    expect(page.locator(".round .quoted:not(.failed)")).to_have_count(4)
    left, right = (each.bounding_box() for each in page.locator(".statement").all()[:2])
    assert left["y"] == right["y"] and left["x"] + left["width"] <= right["x"]


def test_without_a_model_the_chat_says_how_to_get_one(visit):
    page = visit("?view=chat")
    expect(page.locator("#chat-notes")).to_contain_text("--model")
    expect(page.locator("#question")).to_be_disabled()


def test_the_library_shows_which_sources_have_companions(visit):
    companions = {f"tcm/sun/_compiled/diet_{kind}.md": "# 食治" for kind in ("concepts", "faq")}
    page = visit("?view=library", companions)
    expect(page.locator("#library-status")).to_have_text(re.compile("2 sources, .*, 1 with comp"))
    expect(page.locator("div.row", has_text="roses.txt")).to_contain_text("no companions")
    page.locator("div.row", has_text="diet.txt").get_by_text("FAQ").click()
    expect(page.locator("#reader-notes")).to_contain_text("A model wrote this file")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows refuses such names")
def test_html_in_names_files_and_answers_stays_text(visit):
    path, line = f"{HTML}/{HTML}&amp;#?.md", f"A heron <script>alert(2)</script> {HTML} stood"
    files = {path: f"# {HTML}\n\n{line}\n", f"{HTML}/{HTML}.soul.md": "Hello.", f".{HTML}": "x"}
    answer = f'{HTML} [a](javascript:alert(3)) "{line}" [{path}:3]'
    model = ScriptedModel(call("knowledge_search", query=f"heron {HTML}"), answer)
    page = visit("?q=heron", files, model=model)
    expect(page.locator(".passage")).to_contain_text([path])
    expect(page.locator(".passage .prose")).to_contain_text(line)
    page.click(".passage a")
    expect(page.locator("#lines")).to_contain_text(line)
    page.click("nav >> text=Verify")
    page.fill("#answer", answer.replace("stood", "slept"))
    page.click("#verify .primary")
    expect(page.locator(".wordings")).to_contain_text(line)
    page.click("nav >> text=Library")
    expect(page.locator("div.row", has_text=HTML)).to_be_visible()
    page.click("nav >> text=Chat")
    page.select_option("#persona", HTML)
    send(page, "#question", HTML)
    expect(page.locator(".statement > .prose")).to_have_text(answer)
    assert not page.locator("body img, body script, a[href^=javascript]").count()


def test_the_page_asks_for_the_token_until_it_is_right_and_keeps_it(visit):
    page = visit("?q=prune", token="sesame")
    send(page, "#token", "wrong")
    expect(page.locator("#gate-reason")).to_contain_text("refused")
    send(page, "#token", "sesame")
    expect(page.locator(".passage")).to_have_count(1)
    page.reload()
    expect(page.locator(".passage")).to_have_count(1)
    assert "sesame" not in page.url


def test_on_a_phone_nothing_overflows_and_the_source_covers_the_page(visit):
    files = {f"{'long_' * 20}/{'name' * 30}.txt": f"roses {'x' * 300}"}
    page = visit("?q=roses", files, screen=PHONE, model=ScriptedModel())
    page.click(".passage a")
    expect(page.locator(".line.cited").first).to_be_in_viewport()
    assert page.locator("#reader").bounding_box() == {"x": 0, "y": 0, **PHONE}
    page.click("#reader-close")
    views = {"Search": ".passage", "Verify": "#verify option + option"}
    views |= {"Chat": "#persona option + option", "Debate": "#second option", "Library": "div.row"}
    for view, ready in views.items():
        page.click(f"nav >> text={view}")
        expect(page.locator(ready).first).to_be_attached()
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], view


def test_the_page_follows_the_system_into_the_dark_and_can_be_switched(visit):
    page = visit()

    def brightness():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(re.search(r"\d+", colour)[0])

    assert brightness() > 200
    page.emulate_media(color_scheme="dark")
    assert brightness() < 50
    page.click("#theme")
    page.reload()
    assert brightness() > 200
