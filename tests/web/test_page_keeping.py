"""The page keeps people's work, and their place in it."""

import threading

import pytest
from paging import PHONE, come_back, send, verify
from playwright.sync_api import expect
from scripted import Say, ScriptedModel
from serving import TRUE, TRUE_ZH, honest

MANY = {
    f"notes/{n:02}.txt": f"A heron stood by pond {n}.\n" + "It waited.\n" * 3 for n in range(35)
}


def chat(page, question):
    send(page, "#question", question)
    expect(page.locator(".asked").last).to_have_text(question)
    expect(page.locator(".statement").last.locator(".badge")).to_be_visible()


def another_tab(page):
    tab = page.context.new_page()
    tab.goto(page.url)
    return tab


def test_a_chat_outlasts_a_reload_another_persona_and_back(visit):
    model = ScriptedModel(honest)
    page = visit("?view=chat&persona=ada", model=model)
    chat(page, "When do I prune?")
    page.reload()
    expect(page.locator(".statement > .prose")).to_have_text(TRUE)
    page.select_option("#persona", "sun")
    expect(page.locator(".asked")).to_have_count(0)
    chat(page, "什么重要？")
    assert "prune" not in model.heard[-1].text
    page.go_back()
    expect(page.locator("#persona")).to_have_value("ada")
    chat(page, "And then?")
    assert "When do I prune?" in model.heard[-1].text
    page.select_option("#persona", "sun")
    expect(page.locator(".statement > .prose")).to_have_text(TRUE_ZH)

    page.click("text=New chat")
    expect(page.locator(".asked")).to_have_count(0)
    page.click("text=Saved chats (2)")
    page.click("#chat-saved >> text=When do I prune?")
    expect(page.locator(".asked")).to_have_text(["When do I prune?", "And then?"])
    page.get_by_label("Delete “When do I prune?”").click()
    expect(page.locator(".asked")).to_have_count(0)
    page.keyboard.press("Enter")  # Undo has the focus
    expect(page.locator(".asked")).to_have_count(2)
    page.get_by_label("Delete “什么重要？”").press("Enter")
    page.reload()
    expect(page.locator("#chat-saved li a")).to_have_text(["When do I prune?"])


def test_an_answer_arrives_in_its_own_chat_while_another_is_shown(visit):
    may_answer = threading.Event()
    model = ScriptedModel(lambda heard: may_answer.wait(60) and honest(heard))
    page = visit("?view=chat&persona=ada", model=model)
    send(page, "#question", "When do I prune?")
    expect(page.locator(".asked")).to_be_visible()
    page.select_option("#persona", "sun")
    expect(page.locator("#chat-stop")).to_be_hidden()
    may_answer.set()
    page.go_back()
    expect(page.locator(".statement > .prose")).to_have_text(TRUE)


def test_a_reload_keeps_what_was_typed_and_does_not_blame_the_server(visit):
    page = visit("?view=debate", model=ScriptedModel(honest))
    page.fill("#motion", "Are roses worth it?")
    page.click("nav >> text=Chat")
    chat(page, "When do I prune?")
    page.reload()
    expect(page.locator(".badge")).to_be_visible()
    expect(page.locator("#question")).to_have_value("")
    expect(page.locator("#motion")).to_have_value("Are roses worth it?")

    page = visit("?view=chat", model=ScriptedModel(Say("Late.", delay=60)))
    with page.expect_response("**/api/ask"):
        send(page, "#question", "When do I prune?")
    page.fill("#question", "And how")
    page.reload()
    expect(page.locator(".statement .tag")).to_have_text("unfinished")
    expect(page.locator("#question")).to_have_value("And how")


def test_a_double_tap_on_stop_only_stops(visit):
    model = ScriptedModel(honest)
    page = visit("?view=chat", model=model, screen=PHONE)
    chat(page, "When do I prune?")
    model.script(Say("Late.", delay=600))
    send(page, "#question", "And then?")
    expect(page.locator("#chat-stop")).to_be_visible()
    page.locator("#chat-stop").scroll_into_view_if_needed()
    box = page.locator("#chat-stop").bounding_box()
    for _ in range(2):
        page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    assert page.locator("#chat-send").bounding_box()["x"] >= box["x"] + box["width"]
    for _ in ("stopped", "reloaded"):
        expect(page.locator(".statement header").last).to_contain_text("stopped")
        expect(page.locator(".asked")).to_have_text(["When do I prune?", "And then?"])
        page.reload()


def test_a_debate_outlasts_a_refused_begin_and_a_reload(visit):
    page = visit("?view=debate", model=ScriptedModel(honest))
    page.select_option("#second", "sun")
    page.select_option("#rounds", "1")
    send(page, "#motion", "What matters most?")
    expect(page.locator(".badge")).to_have_count(2)
    page.select_option("#second", "ada")
    page.click("#debate-start")
    expect(page.locator("#debate-refusal")).to_contain_text("different personas")
    for _ in ("refused", "reloaded"):
        expect(page.locator(".round .quoted.good")).to_have_count(2)
        expect(page.locator(".motion")).to_have_text("What matters most?")
        page.reload()
    page.click("text=Saved debates (1)")
    page.click("#debate-saved >> text=Delete")
    expect(page.locator(".round")).to_have_count(0)


def test_verify_keeps_each_text_and_checks_it_afresh(visit):
    page = visit("?view=verify")
    verify(page, TRUE)
    expect(page.locator("#verify-saved summary")).to_contain_text("(1)")
    page.reload()
    expect(page.locator("#answer")).to_have_value(TRUE)
    expect(page.locator(".quoted.good")).to_have_count(1)
    page.fill("#answer", "A draft that was never checked")
    page.click("nav >> text=Search")
    page.reload()
    page.click("nav >> text=Verify")
    expect(page.locator("#answer")).to_have_value("A draft that was never checked")
    page.click("text=Saved texts (2)")
    page.click("#verify-saved >> text=I wrote")
    expect(page.locator("#answer")).to_have_value(TRUE)
    page.get_by_label("Delete “I wrote").click()
    expect(page.locator("#answer")).to_be_empty()
    expect(page.locator("#verdicts")).to_be_empty()


def test_two_tabs_lose_nothing_of_each_others(visit):
    page = visit("?view=chat", model=ScriptedModel(honest))
    chat(page, "First?")
    tab = another_tab(page)
    chat(tab, "Second?")
    expect(page.locator(".badge")).to_have_count(2)
    chat(page, "Third?")
    expect(tab.locator(".asked")).to_have_text(["First?", "Second?", "Third?"])

    page.click("nav >> text=Verify")
    page.fill("#answer", "Shared")
    tab.goto(page.url)
    expect(tab.locator("#answer")).to_have_value("Shared")
    for each, ending in [(page, "1"), (tab, "2")]:
        each.press("#answer", "End")
        each.press("#answer", ending)
        expect(tab.locator("#verify-saved li a").first).to_have_text(f"Shared{ending}")
    expect(page.locator("#verify-saved li a")).to_have_text(["Shared2", "Shared1"])


def test_each_library_on_a_port_has_its_own_work(visit):
    folders = ["garden"]
    page = visit("?view=verify", view_for=lambda request: folders)
    page.fill("#answer", "About the garden")
    expect(page.locator("#verify-saved summary")).to_contain_text("(1)")
    for folder, text, count in [("tcm", "", 0), ("garden", "About the garden", 1)]:
        with page.expect_event("load"):
            folders[:] = [folder]
            come_back(page)
        expect(page.locator("#verify-saved summary")).to_contain_text(f"({count})")
        expect(page.locator("#answer")).to_have_value(text)


FULL = """for (let size = 1 << 22, n = 0; size; ) {
  try { localStorage.setItem(n++, "x".repeat(size)); } catch { size >>= 1; } }"""
OFF = "Object.defineProperty(window, 'localStorage', { get() { throw new Error('denied'); } })"


@pytest.mark.parametrize("script", [FULL, OFF], ids=["full", "off"])
def test_without_storage_a_chat_goes_on_and_says_so(visit, script):
    page = visit("?view=chat&persona=ada", model=ScriptedModel(honest), script=script)
    chat(page, "When do I prune?")
    expect(page.locator("#chat-saved .notice")).to_contain_text("full or switched off")
    page.select_option("#persona", "sun")
    page.go_back()
    expect(page.locator(".statement > .prose")).to_have_text(TRUE)


def test_damage_to_one_chat_spares_the_others(visit):
    page = visit("?view=chat", model=ScriptedModel(honest))
    chat(page, "When do I prune?")
    page.evaluate("""() => {
      const [key] = Object.keys(localStorage), text = localStorage.getItem(key);
      const damaged = [text.slice(0, 99), "null", text.replace('"turns":[', '"turns":[7,')];
      damaged.forEach((each, n) => localStorage.setItem(key + n, each));
      const inside = text.replace('"quotes"', '"lost"').replace("When do I prune?", "Half?");
      localStorage.setItem(key + "x", inside.replaceAll("When do I prune?", "Half?"));
    }""")
    page.reload()
    expect(page.locator(".statement > .prose")).to_have_text(TRUE)
    page.click("text=Saved chats (5)")
    page.get_by_label("Delete “A damaged chat”").first.press("Enter")
    expect(page.locator("#chat-saved li", has_text="damaged")).to_have_count(2)
    page.click("#chat-saved >> text=Half?")
    expect(page.locator(".statement")).to_contain_text("cannot be read")
    expect(page.locator(".badge")).to_have_count(0)


def test_the_list_outlasts_a_failed_more_and_a_reload_returns_to_the_open_result(visit):
    page = visit("?q=heron", MANY)
    expect(page.locator(".passage")).to_have_count(10)
    page.route("**/api/search*", lambda route: route.abort(), times=1)
    page.click("#more")
    expect(page.locator("#more-notes")).to_contain_text("does not answer")
    expect(page.locator(".passage")).to_have_count(10)
    page.click("#more")
    page.locator(".passage a").nth(17).click()
    expect(page.locator(".passage.open")).to_have_count(1)
    name = page.locator(".passage.open .name").inner_text()
    page.reload()
    expect(page.locator(".passage.open .name")).to_have_text(name)
    expect(page.locator(".passage.open")).to_be_in_viewport()
    page.keyboard.press("Escape")
    expect(page.locator(".passage a").nth(17)).to_be_focused()


def test_back_returns_to_the_previous_search_and_not_to_each_letter(visit):
    page = visit("", MANY)
    for typed in ("he", "her", "heron", "prune"):
        page.fill("#query", typed)
        page.wait_for_url(f"**/?q={typed}")
    page.select_option("#search-collection", "tcm")
    for query, count in [("prune", 1), ("heron", 10), ("", 0)]:
        page.go_back()
        expect(page.locator("#query")).to_have_value(query)
        expect(page.locator("#search-collection")).to_have_value("")
        expect(page.locator(".passage")).to_have_count(count)
