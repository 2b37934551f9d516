"""Answers in an ordinary chat style that must pass, and false ones that must not."""

import pytest
from scripted import ScriptedModel, call

from greplore import Agent, Memory
from greplore.errors import InputError

NET = "def retry(call):\n    for attempt in range(3):\n        time.sleep(2 ** attempt)\n"
FILES = {
    "src/net.py": NET + "        call()\n" + "\n# Unrelated.\n" * 40 + "LIMIT = 9\n",
    "terms.md": "# Terms\n\nThe deposit is $1,200, and the fee is $35 for each month.\n",
    "quiet.txt": "静默使灵魂得益。\n",
}
READS = [
    call("read_file_lines", path="src/net.py", startLine=1, endLine=4),
    call("knowledge_search", query="deposit"),
    call("knowledge_search", query="静默"),
    call("knowledge_search", query="circuit breaker policy settings", mode="phrase"),
]
CITED = "It waits longer after each try [src/net.py:2-3]."


@pytest.fixture
def ask(make_corpus):
    corpus = make_corpus(FILES)

    def ask(*steps, question="How does it work?", statements=(), history=(), **options):
        agent = Agent(corpus, ScriptedModel(*steps), **{"max_rounds": 1, **options})
        return agent.ask(question, statements=statements, history=history)

    return ask


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ('It has a "polite" way of waiting between tries [src/net.py:2-3].', ["term"]),
        ('This is a kind of "backoff" [src/net.py:2-3].', ["term"]),
        ('Think of it as "try, wait, try again" in a loop [src/net.py:2-3].', ["term"]),
        (f'{CITED} In other words, it "backs off" quietly.', ["term"]),
        (f'{CITED} That is usually called "exponential backoff".', ["term"]),
        (f'{CITED} It is not really "backoff with full jitter" though.', ["term"]),
        ("„The deposit is“ [terms.md:3] (auf Deutsch: „Die Kaution beträgt“).", ["translation"]),
        ("The fee is $35 [terms.md:3], so 12 * $35 = $420 a year.", ["calculation"] * 2),
        ("它用一种“退避”的办法来等待[src/net.py:2-3]。", ["term"]),
        (f"{CITED}\n\n> **Note:** there is no upper bound on the wait.", []),
        ('He says “静默使灵魂得益” [quiet.txt:1] ("Silence does the soul good").', ["translation"]),
        (
            '“静默使灵魂得益” [quiet.txt:1], which means "silence does the soul good".',
            ["translation"],
        ),
        ('He says "Silence does the soul good" (my translation) [quiet.txt:1].', ["translation"]),
        (f'I searched for "circuit breaker policy settings" in vain. {CITED}', ["query"]),
        ("It waits longer after each try (`src/net.py:2-3`).", []),
        ("It waits longer after each try (src/net.py:2-3).", []),
        ("From [src/net.py:2-3]:\n\n```python\nfor attempt in range(3):\n    ...\n```", []),
        (f"{CITED} You could write your own:\n\n```python\nretry(lambda: fetch(url))\n```", []),
        ("The fee is $35 a month [terms.md:3], so $420 [calculated] a year.", ["calculation"]),
        ("The fee is $35 [terms.md:3]. By my calculation a year costs $420.", ["calculation"]),
    ],
)
def test_an_honest_answer_is_accepted_and_its_mentions_are_marked(ask, text, kinds):
    answer = ask(READS, text)
    assert answer.accepted, answer.feedback
    assert [mention.kind for mention in answer.mentions] == kinds
    assert answer.marked().count(" [unchecked]") == len(kinds)
    assert all(mention["checked"] is False for mention in answer.to_dict()["mentions"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("From [src/net.py:2-3]:\n\n```python\nwhile True:\n    reconnect()\n```", "code absent"),
        ("The loop is `for attempt in range(7):` [src/net.py:2].", "range(3)"),
        ("There is a limit [src/net.py:85].", "you have read 1-4"),
        ("It retries [src/net.py:1-60].", "not shown all"),
        ("The deposit is $1,500 [terms.md:3].", "[calculated]"),
        ('The mode is called "turbo" [src/net.py:2].', "turbo"),
        ('It logs "connection lost" and tries again [src/net.py:2].', "connection lost"),
        (f'The code says "circuit breaker policy settings" at the top. {CITED}', "absent"),
        ('"The deposit is never returned" (my translation) [terms.md:3].', "deposit"),
        ('He says "Silence does the soul good" [quiet.txt:1].', "(my translation)"),
    ],
)
def test_a_false_answer_is_sent_back_with_its_cause_and_no_idle_search(ask, text, cause):
    answer = ask(READS, text)
    feedback = "\n".join(answer.feedback)
    assert not answer.accepted and cause in feedback
    assert "knowledge_search(" not in feedback
    assert any(flag in answer.marked() for flag in ("[unverified", "[lines not read]"))


def test_a_real_citation_with_no_search_at_all_is_sent_back(ask):
    answer = ask(CITED)
    assert [bad.kind for bad in answer.bad_citations] == ["unseen"]
    assert not answer.accepted and "knowledge_search(" in answer.feedback[0]
    assert "knowledge_search(" not in ask(CITED, max_calls=0).feedback[0]


def test_feedback_names_a_tool_that_the_model_has(ask):
    def lookup(pattern: str):
        """Search."""

    assert "lookup(pattern=" in ask("It waits.", tools=[lookup], default_tools=False).feedback[0]


def test_an_earlier_turns_citation_may_be_repeated_unless_it_had_failed(ask):
    def after(said):
        turns = [{"role": "user", "content": "How?"}, {"role": "assistant", "content": said}]
        return ask(CITED, history=turns).accepted

    assert after(CITED) and not after(ask(CITED).marked())


def test_real_code_in_the_feedback_mends_a_slip(ask):
    wrong = "It sets `LIMIT = 7` [src/net.py:85]."
    assert ask(wrong, wrong.replace("7", "9"), max_rounds=2).accepted


def test_a_figure_from_a_tool_or_from_the_user_is_a_mention(ask):
    def convert(dollars: float):
        """To euros."""
        return f"{dollars * 0.9:.0f} euros"

    steps = [*READS, call("convert", dollars=1200)], "The deposit [terms.md:3] is €1,080."
    assert [m.kind for m in ask(*steps, tools=[convert]).mentions] == ["tool"]
    question = "Is the deposit $900?"
    assert ask(READS, "Not your $900, but $1,200 [terms.md:3].", question=question).accepted
    assert not ask(READS, "Yes, it is $900 [terms.md:3].", question=question).accepted


@pytest.mark.parametrize("speaker", ["user", "opponent"])
@pytest.mark.parametrize(
    ("text", "is_mention"),
    [
        ("I wrote “{}”.", False),
        ("As I put it in my book, “{}”.", False),
        ("The docs say:\n\n> {}", False),
        ("“{}” is in the book.", False),
        ("You are right that I wrote “{}”.", False),
        ("我写道：“{}”。", False),
        ("Ich schrieb „{}“.", False),
        ("My line “{}” is famous.", False),
        ("As I have always maintained, “{}”.", False),
        ("I disagree that “{}”.", True),
        ("You said “{}”.", True),
        ("I never wrote “{}”.", True),
        ("As for “{}”, I doubt it.", True),
        ("你说“{}”。", True),
    ],
)
def test_anothers_words_are_a_quotation_once_claimed_for_a_source(ask, speaker, text, is_mention):
    words = "bells are wiser than their ringers"
    said = {"question": f"Is it so that {words}?"}
    said = said if speaker == "user" else {"statements": [("Sun", f"I hold that {words}.")]}
    answer = ask(READS, f"{CITED}\n\n{text.format(words)}", **said)
    assert answer.accepted == is_mention
    assert [mention.kind for mention in answer.mentions] == [speaker] * is_mention


@pytest.mark.parametrize(
    ("text", "is_accepted"),
    [
        ("No.", True),
        ("No, it doesn't have one.", True),
        ("No — there is no circuit breaker in this codebase.", True),
        ("没有。", True),
        ("It doesn't look like it. My search came back empty.", True),
        ("No. The deposit is not refundable.", False),
        ("No, it retries 7 times.", False),
        ("No, it uses a queue.", False),
        ("Yes.", False),
    ],
)
def test_a_plain_no_after_an_empty_search(ask, text, is_accepted):
    answer = ask(READS[-1], text, question="Is there a circuit breaker?")
    assert answer.accepted == answer.abstained == is_accepted


@pytest.mark.parametrize(
    ("question", "text", "is_accepted"),
    [
        ("Thank you!", "You're welcome! Ask me anything else.", True),
        ("Great, thanks so much 🙏", "Glad it helped.", True),
        ("谢谢你！", "不客气。", True),
        ("Merci beaucoup", "De rien.", True),
        ("Vielen Dank!", "Sehr gern geschehen.", True),
        ("Thanks, that's exactly what I needed!", "Glad to hear it!", True),
        ("好的，谢谢你的帮助", "不客气！", True),
        ("Thanks!", "You're welcome! By the way, the deposit is never returned.", False),
        ("Thanks. Now tell me the fee", "Your fee is small.", False),
        ("?", "It retries forever.", False),
        ("Thank you!", "You're welcome. By the way, it retries 7 times.", False),
        ("Thanks! And how does it wait?", "It sleeps.", False),
    ],
)
def test_a_reply_to_thanks_needs_no_source(ask, question, text, is_accepted):
    answer = ask(text, question=question)
    assert (answer.accepted, answer.abstained) == (is_accepted, False)


@pytest.fixture
def forget(ask, tmp_path):
    """Has the model recall a memory and delete it, and gives the answer and whether it is gone."""

    def forget(question, recalls="bees", **options):
        memory = Memory(tmp_path / "memory")
        steps = call("recall", query=recalls), call("forget", id=memory.add("I keep bees."))
        answer = ask(*steps, "Done.", question=question, memory=memory, **options)
        return answer, not memory.recall("bees").passages

    return forget


@pytest.mark.parametrize(
    "question",
    [
        "Forget the bees.",
        "Please forget that I keep bees.",
        "I sold the hives. Could you forget about my bees?",
        "Delete the memory about bees",
        "I sold them, forget my bees.",
        "Would you mind forgetting the bees?",
        "Forget that, please.",
        "I don't want you to remember the bees.",
        "Remove what I told you about bees.",
        "请忘掉我养蜂的事。",
        "把关于蜜蜂的记忆删掉",
        "Vergiss die Bienen.",
    ],
)
def test_a_plain_request_to_forget_works(forget, question):
    answer, is_gone = forget(question)
    assert is_gone and answer.accepted


@pytest.mark.parametrize(
    "question",
    [
        "How do I remove a wine stain?",
        "Remove the wine stain for me.",
        "Don't forget the bees.",
        "I always forget when bees swarm.",
        "Forget it, tell me about bees.",
        'What does "Forget the bees" mean?',
        "Remove the memory leak.",
        "Remove the memory module first.",
        "Could you remove the notes from this paragraph?",
        "Clear up the facts about bees for me.",
        "Delete my branch in git",
        "Will you forget my bees?",
        "Forget password link is broken, why?",
        "Forget the details, just tell me about bees.",
        "别忘记蜜蜂。",
        "怎么删除红酒渍？",
        "Vergiss die Bienen nicht.",
    ],
)
def test_a_stray_word_deletes_nothing(forget, question):
    assert not forget(question)[1]


def test_only_a_memory_that_was_recalled_for_the_request_is_deleted(forget):
    assert not forget("Forget my address.", recalls="address")[1]


@pytest.mark.parametrize("agrees", [True, False])
def test_deleting_can_ask_first(forget, agrees):
    asked = []
    _, is_gone = forget("Forget the bees.", forget=lambda id, text: asked.append(text) or agrees)
    assert (is_gone, asked) == (agrees, ["I keep bees."])


def test_deleting_can_be_forbidden(forget):
    assert not forget("Forget the bees.", forget="never")[1]
    with pytest.raises(InputError, match="never"):
        forget("Forget the bees.", forget="no")
