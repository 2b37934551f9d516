import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted import Say, ScriptedModel, call

from greplore import Agent, Memory
from greplore.agent import hooks, prompts
from greplore.errors import InputError

BOOK = "spirit/thomas/the_quiet_life.txt"
SEARCH = call("knowledge_search", query="silence")


def ask(corpus, *steps, question="What of silence?", **options):
    return Agent(corpus, ScriptedModel(*steps), **{"max_rounds": 1, **options}).ask(question)


def test_a_true_quotation_that_was_never_shown_is_sent_back(books, good):
    answer = ask(books, good, max_rounds=3)
    assert answer.verified and not answer.accepted
    assert "knowledge_search(" in answer.feedback[0]


def test_a_tool_that_echoes_a_quotation_has_not_shown_it(books, good):
    assert not ask(books, call("verify_quotes", text=good), good).accepted


def test_a_quotation_may_span_two_reads(books, good):
    reads = [call("read_file_lines", path=BOOK, startLine=n, endLine=n) for n in (6, 5)]
    assert ask(books, reads, good).accepted
    assert not ask(books, reads[:1], good).accepted


def test_a_slip_is_mended_from_the_real_wording_in_the_feedback(books, good):
    answer = ask(books, good.replace("safely", "wisely"), good, max_rounds=2)
    assert (answer.accepted, answer.rounds, answer.tool_calls) == (True, 2, 0)


@pytest.mark.parametrize(
    ("citation", "reason"),
    [
        ("[lost.txt:3]", "no such file"),
        (f"[{BOOK}:900]", "lines 1 to 11"),
        (f"[{BOOK}:0]", "lines 1 to 11"),
        ("[spirit/thomas/thomas.soul.md:1]", "no such file"),
        ("[spirit/thomas/_compiled/the_quiet_life_faq.md:2]", "a model wrote"),
    ],
)
def test_a_citation_must_name_lines_of_a_source(books, citation, reason):
    steps = SEARCH, call("knowledge_search", query="hush")
    answer = ask(books, steps, f"Be silent [{BOOK}:5]. Be patient {citation}.")
    assert not answer.accepted and reason in answer.feedback[0]
    assert f"{citation} [no such source]" in answer.marked()


def test_a_companion_cannot_be_quoted(books):
    answer = ask(books, call("knowledge_search", query="hush"), '"Hush mends all things"')
    assert not answer.verified and not answer.mentions


@pytest.mark.parametrize(
    "text",
    [
        "I could not find this in the sources.",
        "I don't know.",
        "I abstain.",
        "I’m sorry, but I couldn’t find anything on that. You could try other words.",
        "I searched for engines and motors. The books do not mention them.",
        "The provided documents contain no information about that.",
        "There is nothing about this in the library.",
        "That is not covered by the sources.",
        "No relevant passages were found.",
        "I cannot answer that from these books.",
        "我在资料中没有找到相关内容。",
        "抱歉，書中未提及這個問題。",
        'I searched for "engine" and "motor", but found nothing. Would you like me to try more?',
        "I couldn't find that. The books cover prayer and diet, so you might check elsewhere.",
        "I don't have any information on that in the 3 files that I searched.",
        "[not found] 資料には見つかりませんでした。",
        "Dazu steht dort nichts. [not found]",
        "[not found]",
        "I searched for engines and got no hits, so as far as I can tell there isn't one.",
        "I couldn't find it. Sorry I can't be of more help!",
    ],
)
def test_a_plain_abstention_is_accepted(books, text):
    answer = ask(books, SEARCH, text)
    assert answer.accepted and answer.abstained
    unsearched = ask(books, text)
    assert not unsearched.accepted and "have not searched" in unsearched.feedback[0]


@pytest.mark.parametrize(
    "text",
    [
        "Silence is golden.",
        "He could not find peace until he fell silent.",
        "He was born in 1380. I could not find more.",
        "I could not find it, but it was probably in 1380.",
        "I have no doubt that he was born in 1380.",
        "Ginger is not one of the cold foods.",
        "I could not find it, but it retries 7 times.",
        "I could not find it, but it retries forever.",
        "I could not find it. He was a monk.",
        "I could not find it, but you should double the dose.",
        "I do not have any doubt: he was a monk.",
        "I cannot say enough good things about silence.",
        "[not found] He was a monk, and that is certain.",
        "[not found] Er wurde 1380 geboren.",
        "[not found] He was a monk.",
        "[not found] Ich habe nichts gefunden, aber er war ein Mönch.",
        "[not found] Rien trouvé. Il était moine.",
        "[not found] 見つかりませんでしたが、彼は修道士でした。",
        "[not found] The abbot never ate meat.",
        "I could not find it. Unfortunately it retries forever.",
        "I couldn't find it, but I'm afraid he was a monk.",
        "I could not find it, but did you know he was a monk?",
        "我没有找到，但请注意它会无限重试。",
        "I could not find it, it retries forever.",
        "I could not find the limit, which is seven.",
        "I couldn't find it (he was a monk).",
        "I could not find it. Try doubling the dose.",
        "No information is lost, because he was a monk.",
        "我没有找到，系统使用队列。",
        "No.",
        "静默是金。",
        "他没有找到平安。",
        "我没有找到，不过据我所知他生于1380年。",
    ],
)
def test_a_claim_with_no_citation_is_sent_back(books, text):
    answer = ask(books, SEARCH, text)
    assert not answer.accepted and not answer.abstained


def test_words_beside_the_mark_that_cannot_be_read_are_marked_as_unchecked(books):
    answer = ask(books, SEARCH, "[not found] Je n'ai rien trouvé.")
    assert answer.abstained and answer.marked().endswith("trouvé. [unchecked]")
    assert not ask(books, SEARCH, "[not found] The sources are silent.").mentions


def test_an_abstention_does_not_excuse_an_invention(books):
    assert not ask(books, 'I could not find it. He said "Bells are wise".').accepted


def test_a_chinese_question_is_answered_from_english_books(books, good):
    translated = f"他说：“唯有爱静默的人才能稳妥地说话”[{BOOK}:5-6]。"
    mended = (
        f"你问到“谨慎言语”。《安静的生活》中说：“No man speaks safely”[{BOOK}:5]"
        "（意思是：没有人能稳妥地说话）。"
    )
    model = ScriptedModel(SEARCH, translated, mended)
    answer = Agent(books, model).ask("他怎样看待谨慎言语？")
    assert (answer.accepted, answer.rounds) == (True, 2)
    assert [quote.text for quote in answer.quotes] == ["No man speaks safely"]
    assert "translation" in model.heard[2].messages[-1].content


def test_the_users_words_and_titles_are_mentions_reported_apart(books, good):
    text = f'You ask about "holy hush". See "Of Adversity" in "Diet" [tcm/sun/diet.txt:1]. {good}'
    answer = ask(
        books,
        call("knowledge_search", query="speaks safely", mode="phrase"),
        call("knowledge_search", query="ginger"),
        text,
        question="What is holy hush?",
    )
    assert answer.accepted
    assert [(m.text, m.kind) for m in answer.mentions][::2] == [
        ("holy hush", "user"),
        ("Diet", "title"),
    ]
    assert "holy hush" not in [quote.text for quote in answer.quotes]


def test_the_users_words_are_no_evidence(books):
    question = 'Did he write "Bells are wiser than their ringers"?'
    claim = 'Yes: "Bells are wiser than their ringers"'
    cited = ask(books, SEARCH, f"{claim} [{BOOK}:5].", question=question)
    assert not cited.accepted and not cited.verified and not cited.mentions
    bare = ask(books, SEARCH, f"{claim}.", question=question)
    assert not bare.accepted and not bare.quotes and len(bare.mentions) == 1


@pytest.mark.parametrize(
    ("text", "is_mention"),
    [
        ('On "holy hush", he advises saying little [{}:5].', True),
        ("关于“holy hush”，他劝人少说话[{}:5]。", True),
        ('He praises "holy hush" in chapter one [{}:5].', False),
        ('"Holy hush", he writes [{}:5].', False),
        ('He praises "holy hush [{}:5]".', False),
        ('He praises "holy hush" (The Quiet Life) [{}:5].', False),
    ],
)
def test_a_citation_claims_the_users_words_only_from_beside_them(books, text, is_mention):
    answer = ask(books, SEARCH, text.format(BOOK), question="What is holy hush?")
    assert answer.accepted == bool(answer.mentions) == is_mention


def test_a_source_deleted_after_it_was_shown_no_longer_counts(books, root, good):
    def delete_then_answer(heard):
        (root / BOOK).unlink()
        return good

    answer = ask(books, SEARCH, delete_then_answer)
    assert not answer.verified and answer.bad_citations


def test_a_memory_inside_the_corpus_cannot_verify_an_invention(books, root):
    steps = call("remember", text="Bells are wise."), call("knowledge_search", query="bells")
    answer = ask(books, *steps, 'He says "Bells are wise".', memory=Memory(root / "notes"))
    assert books.verify('"Bells are wise"').verified
    assert not answer.accepted and not answer.verified


def test_words_from_feedback_do_not_become_the_users(books):
    answer = ask(books, SEARCH, f'Be still [{BOOK}:5]. "Bells are wise".', max_rounds=3)
    assert not answer.accepted and not answer.mentions


def test_a_memory_may_be_cited_and_its_words_are_never_verified(books, tmp_path):
    memory = Memory(tmp_path / "memory")
    memory.add("The user keeps bees on the roof.")

    def cite_it(heard):
        citation = re.search(r"\[.+?:[\d-]+\]", heard.messages[-1].content)[0]
        return f'You said "keeps bees on the roof" {citation}.'

    answer = ask(books, call("recall", query="bees"), cite_it, memory=memory)
    assert answer.accepted and not answer.quotes
    assert [mention.kind for mention in answer.mentions] == ["memory"]
    assert json.loads(json.dumps(answer.to_dict()))["passages"][0]["kind"] == "manual"


@pytest.fixture
def reviews(make_corpus):
    return make_corpus(
        {
            "old/a.md": "---\nrating: 2\ndate: 2019-01-01\n---\nThis chair wobbles.\n",
            "new/b.md": "---\nrating: 5\ndate: 2026-01-01\n---\nThis chair is sturdy.\n",
        }
    )


@pytest.mark.parametrize(
    "rule",
    [{"where": "rating>=4"}, {"where": {"rating": 5}}, {"since": "2025"}, {"glob": "new/**"}],
)
def test_a_rule_on_cited_files_names_a_search_that_satisfies_it(reviews, rule):
    def follow_advice(heard):
        advice = re.findall(r"knowledge_search\((.*)\)", heard.messages[-1].content)[-1]
        pairs = re.findall(r'(\w+)=("[^"]*")', advice)
        return call("knowledge_search", **{name: json.loads(value) for name, value in pairs})

    model = ScriptedModel("This one [old/a.md:5].", follow_advice, "This one [new/b.md:5].")
    answer = Agent(reviews, model, hooks=[hooks.cited_files(**rule)]).ask("Which chair?")
    assert (answer.accepted, answer.rounds) == (True, 2)
    assert {passage.path for passage in answer.shown} == {"new/b.md"}


@pytest.mark.parametrize("rule", [{}, {"where": "good"}, {"since": "lately"}])
def test_a_rule_that_cannot_be_read_is_refused_at_once(rule):
    with pytest.raises(InputError):
        hooks.cited_files(**rule)


def sturdiness(query, texts):
    return [float("sturdy" in text) for text in texts]


def test_a_score_threshold_takes_any_function(reviews):
    steps = call("knowledge_search", query="chair"), "[old/a.md:5] [new/b.md:5]", "[new/b.md:5]"
    answer = ask(reviews, *steps, hooks=[hooks.min_score(sturdiness, 0.5)], max_rounds=2)
    assert (answer.accepted, answer.rounds) == (True, 2)


def test_a_judge_sees_the_evidence_and_its_tokens_count(books, good):
    judge = ScriptedModel("REJECT: say why.", "Unacceptable.", "**ACCEPT**")
    plain = ask(books, SEARCH, good)
    model = ScriptedModel(SEARCH, good)
    answer = Agent(books, model, hooks=[hooks.llm_judge(judge)]).ask("What of silence?")
    assert (answer.accepted, answer.rounds) == (True, 3)
    assert "devout soul" in judge.heard[0].text and "say why" in model.heard[2].text
    once = ask(books, SEARCH, good, hooks=[hooks.llm_judge(ScriptedModel("ACCEPT"))])
    assert once.usage.total_tokens > plain.usage.total_tokens


def test_a_judge_that_fails_accepts_nothing(books, good):
    judge = hooks.llm_judge(ScriptedModel(Say("ACCEPT", cut=True)))
    answer = ask(books, SEARCH, good, hooks=[judge])
    assert (answer.accepted, answer.stopped, answer.answer) == (False, "model", good)


def test_a_hook_of_ones_own_leaves_the_defaults_on(books, good):
    assert not ask(books, '"Bells are wise"', hooks=[lambda attempt: True]).accepted
    assert not ask(books, SEARCH, good, hooks=[lambda attempt: False]).accepted


def test_find_returns_only_the_passages_that_passed(reviews):
    steps = call("knowledge_search", query="chair"), "[old/a.md:5]\n[new/b.md:5]\n[lost.md:1]"
    agent = Agent(reviews, ScriptedModel(*steps), hooks=[hooks.cited_files(where="rating>=4")])
    found = agent.find("chairs")
    assert [passage.path for passage in found] == ["new/b.md"]
    assert "sturdy" in found.passages[0].text
    assert not found.accepted and found.to_dict()["warnings"]


def test_the_advice_names_no_tool_and_can_be_left_out(books):
    for adaptive in (True, False):
        model = ScriptedModel("I don't know.")
        Agent(books, model, adaptive=adaptive).ask("When?")
        assert (prompts.ADVICE in model.heard[0].messages[0].content) == adaptive
    assert not [name for name in model.heard[0].tools if name in prompts.ADVICE + prompts.CHECKS]


PIECES = ['"', "“", "”", "\n> ", " ", "\n", ". ", "No man speaks safely", "Bells are wise"]
PIECES += [f"[{BOOK}:5]", "[lost.txt:1]", "I could not find it", "静默", "'", "…"]


@settings(max_examples=60)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join).filter(str.strip))
def test_an_answer_is_accepted_only_if_verify_agrees(books, text):
    answer = ask(books, SEARCH, text)
    mentioned = {mention.span for mention in answer.mentions}
    failed = [quote for quote in books.verify(text).failed if quote.span not in mentioned]
    assert answer.verified == (not failed and "[no such source]" not in answer.marked())
    assert not (answer.accepted and failed)
    assert answer.marked().count("[unverified]") == len(failed)


def test_a_citation_before_the_users_words_makes_them_a_quotation(books):
    text = f'[{BOOK}:5] says "bells are wise".'
    answer = ask(books, SEARCH, text, question='Did he write "bells are wise"?')
    assert not answer.accepted and not answer.verified
