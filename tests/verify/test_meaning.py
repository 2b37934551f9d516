"""Gaps, insertions, numbers, questions and layout: no changed meaning passes."""

import random
import time

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from greplore import Corpus
from greplore.verify import is_quoted_from


def verdict(source, text, path="a.md"):
    [quote] = Corpus.from_documents({path: source}).verify(f"«{text}»").quotes
    return quote


@pytest.mark.parametrize(
    ("source", "text", "why"),
    [
        ("The bridge will, unless it rains, open at noon.", "will … open at noon", "condition"),
        ("All the guests except the children must pay.", "All the guests … must pay", "limit"),
        ("The cure is allegedly safe for them.", "The cure is … safe", "hedge"),
        ("The crew failed to save the boat.", "The crew … save the boat", "hedge"),
        ("The firm, critics say, hid the loss.", "The firm … hid the loss", "who says"),
        ("Add the salt and three eggs to the bowl.", "Add the salt … to the bowl", "number"),
        ("Pay the fee if you park. Then go home.", "Pay the fee. … Then go home.", "condition"),
        ("Sit down. If it hurts, take the pill.", "Sit down. … take the pill.", "condition"),
        ("The drug cured it in mice and was safe.", "The drug cured it … and was safe", "limit"),
        ("The pool is free for the staff and is warm.", "The pool is free … and is warm", "limit"),
        ("The cure is, at low doses, safe for them.", "The cure is … safe for them", "limit"),
        ("The guests who have paid can swim.", "The guests … can swim", "limit"),
        ("该药在小鼠身上治愈了癌症。", "该药……治愈了癌症", "limit"),
        ("市长的儿子被捕了。", "市长……被捕了", "limit"),
        ("The cat fled and the dog bit the boy.", "The cat … bit the boy", "subject"),
        ("Mary came in. She took the money.", "[John] took the money", "someone"),
        ("Mr Bell came in. Then he [Mr Ward] ran. So he hid.", "So he [Mr Gray] hid", "someone"),
        ("老王进来了。他拿了钱。", "[小李]拿了钱", "someone"),
        ("Then she took the money.", "Then [he] took the money", "pronoun"),
        ("Then he left the room.", "Then [he stole the cash and] left the room", "pronoun"),
        ("需要五到十天。", "十天", "number"),
        ("每次服三十毫克。", "每次服三十", "number"),
        ("每日最多三片。", "三片", "number"),
        ("十八岁以上可入。", "十八岁", "number"),
        ("It takes 5 business days.", "It takes 5", "number"),
        ("他就是凶手吗？", "他就是凶手", "a question"),
        ("The acid is sour. The water is safe.", "The acid is … safe", "one sentence"),
        ('"I signed the lease."\n\n"I took it."', "I signed the lease. … I took it.", "speakers"),
        ("ANN: I signed the lease.\nBOB: I took it.", "the lease. … I took it.", "speakers"),
        ("| the red pill | is old |\n| the blue | is fine |", "the red pill … is fine", "rows"),
        ("the red\tbanned\nthe blue\tfine", "banned the blue", "rows"),
        ("* safe for children\n* under the limit", "safe for children under the limit", "rows"),
        ("Safe for children\n---\nUnder the bed.", "children - under the bed", "heading"),
        ("Der Zug ist, wenn es schneit, zu spät.", "Der Zug ist … zu spät", "condition"),
        ("Le pont est rarement ouvert pour les bus.", "Le pont est … ouvert", "hedge"),
        ("Он почти утонул, и это было летом.", "Он … утонул", "hedge"),
        ("此药如果加热就有毒。", "此药……有毒", "condition"),
        ("Tämä lääke harvoin auttaa lapsia.", "Tämä lääke … auttaa lapsia", "language"),
        ("この薬はまれに害を与える。", "この薬は……害を与える", "language"),
        ("Aamu tuli. Tämä ei auta. Ilta tuli.", "Aamu tuli. … Ilta tuli.", "negation"),
        ("The drug is safe for them.", "The drug is [very] safe", "adds"),
        ("It works for the crew.", "It [rarely] works for the crew", "insertion"),
        ("Then the mate stole the rum.", "[The captain] stole the rum", "pronoun"),
        ("They blamed the mate for it.", "They blamed [the captain]", "pronoun"),
        ("So the old mate stole the rum.", "So … [the captain] stole the rum", "insertion"),
        ("He has hypotension at night.", "He has hyp[er]tension", "another"),
        ("He sold the car today.", "He sold the car[pet] today", "another"),
        ("He has tension at night.", "[hyper]tension at night", "another"),
        ("Take up to 8 tablets.", "8 tablets", "number"),
        ("Take at least **8** tablets.", "8 tablets", "number"),
        ("Take up to [8 tablets](dose.md).", "8 tablets", "number"),
        ("It held at p < 0.05 in all.", "0.05 in all", "number"),
        ("Wait 5 to 10 days.", "Wait 5", "number"),
        ("Wait between 5 and 10 days.", "10 days", "number"),
        ("Wait 5 - 10 days.", "10 days", "number"),
        ("It has 5 × 10^3 cells.", "It has 5", "number"),
        ("Wait five to ten days.", "ten days", "number"),
        ("It cost $5 million then.", "It cost $5", "number"),
        ("It cost $5 then.", "5 then", "number"),
        ("It rose by 50% then.", "It rose by 50", "number"),
        ("Give 5 mg per kg daily.", "Give 5 mg", "number"),
        ("The plot is 5 m² in all.", "The plot is 5", "number"),
        ("It is for ages 18 and over.", "It is for ages 18", "number"),
        ("每次服三十丸。", "十丸", "number"),
        ("The link runs at 10 Mb/s now.", "runs at 10 MB/s", "case"),
        ("The captain is guilty? Hardly.", "The captain is guilty", "a question"),
        ("Is it true that the mate lied, then?", "the mate lied.", "a question"),
        ("The captain is guilty. Hang him.", "The captain is guilty?", "not a question"),
        ("Now <del>pets are allowed</del> here.", "pets are allowed", "struck"),
        (f"~~Old. {'Word. ' * 200}Pets are fine. {'So. ' * 200}End~~", "Pets are fine", "struck"),
    ],
    ids=lambda value: value[:30],
)
def test_a_changed_meaning_is_near_and_says_why(source, text, why):
    quote = verdict(source, text)
    assert quote.status == "near" and why in quote.reason
    assert not is_quoted_from(text, source, "a.md")


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("The keeper, a tall man, trimmed the lamp.", "The keeper … trimmed the lamp"),
        ("The keeper, a man in boots, trimmed the lamp.", "The keeper … trimmed the lamp"),
        ("The board met in the old hall and voted.", "The board met … and voted"),
        ("Ann Bell came in. She took the money.", "[Ms Bell] took the money"),
        ("Night fell. I took the money.", "[Darwin] took the money"),
        ("老王进来了。他拿了钱。", "[老王]拿了钱"),
        ("他等了三天才走。", "他等了三天"),
        ("The tide turned. Maybe 3 gulls sat. We sailed.", "The tide turned. … We sailed."),
        ("The tide turned. Then we sailed.", "The tide turned … we sailed"),
        ("Aamu tuli. Lokit istuivat. Ilta tuli.", "Aamu tuli. … Ilta tuli."),
        ("Der Zug ist, rot und lang, zu spät.", "Der Zug ist … zu spät"),
        ("那个船夫慢慢地走了。", "那个船夫……走了"),
        ("At dusk he trimmed the lamp.", "At dusk he [the keeper] trimmed the lamp"),
        ("At dusk, tired and cold, he trimmed the lamp.", "At dusk … [Tom] trimmed the lamp"),
        ("They all blamed him for it.", "They all blamed [the mate]"),
        ("后来他们走了。", "后来[船夫]走了"),
        ("The lamp is lit at dusk.", "The lamp is lit [emphasis added]"),
        ("Take up to 8 tablets a day.", "tablets a day"),
        ("Take up to 8 tablets a day.", "up to 8 tablets"),
        ("- The lamp is lit\n- Why is it?", "The lamp is lit."),
        ("In 1990 the war ended.", "In 1990"),
        ("> 5 men came home.", "5 men came home"),
        ("Give 5 mL AT 5 PM.", "give 5 ml at 5 pm"),
        ("Where is the lamp? Gone.", "Where is the lamp"),
        ("Have you seen the lamp? No.", "the lamp"),
        ("The mate lied? No.", "The mate lied?"),
        ("~~Pets are allowed.~~ Pets are banned.", "~~Pets are allowed.~~ Pets are banned."),
        ("~~Pets are allowed.~~ Pets are banned.", "Pets are banned"),
        ("See the [pump](gear.md) first.", "See the [pump](gear.md) first"),
        ("# Oil\n\nThe oil is old.\n\n# Wick\n\nThe wick is new.", "is old. … The wick is new"),
        ("이 계획은 불가능하다고 했다.", "불가능하다"),
    ],
    ids=lambda value: value[:30],
)
def test_an_honest_quotation_still_verifies(source, text):
    assert verdict(source, text).verified


@pytest.mark.parametrize("rows", ["red,banned\nblue,fine\n", '"red","banned"\n"blue","fine"\n'])
def test_rows_of_a_csv_file_are_not_one_sentence(rows):
    assert not verdict(rows, "banned blue", "a.csv").verified


def test_struck_text_and_rows_of_html_and_word_are_not_quotable(make_corpus, root):
    page = "<p>So. <del>Birds are <b>very</b> welcome.</del> Fish are.</p><table>\n<tr><td>the red"
    corpus = make_corpus({"a.html": f"{page} pill</td></tr>\n<tr><td>is new</td></tr></table>"})
    document = docx.Document()
    paragraph = document.add_paragraph("Dogs are welcome. ")
    for words in ("Cats are ", "welcome. "):
        paragraph.add_run(words).font.strike = True
    document.save(root / "b.docx")
    false = '"Birds are" "Cats are welcome" "the red pill is new" "the red … is new"'
    assert [quote.status for quote in corpus.verify(false).quotes] == ["near"] * 4
    assert corpus.verify('"Fish are" "Dogs are welcome" "the red pill"').verified


@pytest.mark.parametrize("text", ["Give 50 g", "g daily", "20 °C", "daily at … 20 °C"])
def test_a_character_that_could_not_be_read_is_never_skipped(text):
    assert not verdict("Give 50 \ufffdg daily at \ufffd20 °C for the cough.", text).verified


def test_a_quotation_from_a_picture_says_so(monkeypatch):
    corpus = Corpus.from_documents({"a.txt": "the lamp is lit"})
    assert not corpus.verify('"the lamp"').quotes[0].ocr
    monkeypatch.setattr(type(corpus._view().document("a.txt")), "is_ocr", lambda *_: True)
    [quote] = corpus.verify('"the lamp"').quotes
    assert quote.verified and quote.ocr and "OCR" in quote.describe()


@pytest.mark.parametrize(
    ("source", "text", "closest"),
    [
        ("Give up to 5 mg/kg daily.", "5 mg", "up to 5 mg/kg"),
        ("The mate is guilty? No.", "The mate is guilty.", "The mate is guilty?"),
        ("Check the [pump](p.md) each day.", "Check the pump each week", "Check the pump each day"),
    ],
)
def test_the_closest_wording_is_one_that_verifies(source, text, closest):
    assert verdict(source, text).closest == closest
    assert verdict(source, closest).verified


def test_what_a_gap_leaves_out_is_given_whatever_the_verdict():
    source = "At dusk he rose, tired and cold, and lit the lamp if it was dark enough."
    quote = verdict(source, "At dusk [Tom] rose … and lit the lamp")
    assert quote.verified and quote.left_out == ("he", "tired and cold")
    assert 'Left out: "tired and cold"' in quote.describe()
    assert verdict(source, "lit the lamp … dark enough").left_out == ("if it was",)


def test_a_quotation_that_begins_after_a_negation_says_so():
    quote = verdict("He did not really blame the crew.", "blame the crew")
    assert quote.verified and quote.after_negation == "did not really"
    assert "after a negation" in quote.describe()
    assert verdict("It was not so. Blame the crew.", "blame the crew").after_negation is None


@pytest.mark.parametrize(
    "answer", ['לפי הדו"ח, המנכ"ל אישר.', "> ⚠️ **Warning**: keep it dry.", "> Tip: keep it dry."]
)
def test_these_are_no_quotations(answer):
    assert Corpus.from_documents({"a.txt": "oil"}).verify(answer).quotes == []


PIECES = [
    "the",
    "lamp",
    "he",
    " ",
    " ",
    ". ",
    "\n",
    "[",
    "]",
    "[s]",
    "[ ]",
    "…",
    "=",
    "5",
    "不",
    "?",
]


@given(*[st.lists(st.sampled_from(PIECES), max_size=12).map("".join)] * 3)
def test_no_gap_or_insertion_hides_a_negation(before, gap, after):
    source = f"so {before} never {after} end"
    assert not is_quoted_from(f"so {before} {gap} {after} end", source)


def test_many_gaps_between_common_words_take_little_time():
    rng = random.Random(1)
    words = ["the", "of", "and", "a", "to", "in", "it", "was", "not", "lamp"]
    corpus = Corpus.from_documents({"a.txt": " ".join(rng.choices(words, k=200_000))})
    corpus.warm()
    start = time.process_time()
    result = corpus.verify('"the … of … and … a … to … in … it … wasp"')
    assert not result.verified
    corpus.verify('"the … of … and … a … to … in … it … was"')
    assert time.process_time() - start < 4


def test_what_the_timeout_leaves_is_unchecked_and_not_verified():
    corpus = Corpus.from_documents({"a.txt": "the lamp is lit"})
    corpus.warm()
    result = corpus.verify('"the lamp is lit"', timeout=0)
    assert [quote.status for quote in result.quotes] == ["unchecked"]
    assert not result.verified and not result.complete and "timeout" in result.feedback()
    assert corpus.verify('"the lamp is lit"', timeout=60).verified
