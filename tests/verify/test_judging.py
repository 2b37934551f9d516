import pytest
from hypothesis import given
from hypothesis import strategies as st

from greplore import Corpus
from greplore.errors import NotFoundError
from greplore.verify import check, check_in_document, is_quoted_from

pytestmark = pytest.mark.both

FILLER = "Bread is baked daily by the youngest apprentice.\n" * 60
LAMP = "the lamp must be trimmed at dusk"


def verdict(source, text):
    [quote] = (
        Corpus.from_documents({"a.txt": f"{FILLER}{source}\n{FILLER}"}).verify(f"«{text}»").quotes
    )
    assert is_quoted_from(text, source) == quote.verified
    return quote


@pytest.mark.parametrize(
    ("source", "text", "status"),
    [
        ("it is impos-\nsible to know", "it is impossible to know", "normalized"),
        ("it is impos-\r\nsible to know", "it is impos- sible to know", "normalized"),
        ("it is impossible to know", "it is impos-\nsible to know", "normalized"),
        ("a well-\nknown tale", "a well-known tale", "normalized"),
        ("so well-\nknown", "well-known", "normalized"),
        ("he went--and came", "he went — and came", "normalized"),
        ("he said “don’t go” twice", "he said 'don't go' twice", "normalized"),
        ("the ﬁrst ＡＢＣ book", "the first abc book", "normalized"),
        ("a **very** _good_ `thing`", "a very good thing", "normalized"),
        ("not _any_thing at all here", "not anything at all here", "normalized"),
        ("> one line\n> and the next", "one line and the next", "normalized"),
        ("Quoi ? dit-il ; rien", "Quoi? dit-il; rien", "normalized"),
        ("le cafe\u0301 noir", "le café noir", "normalized"),
        ("c'est l'amour fou", "amour fou", "exact"),
        ("it fell to −5 degrees", "-5 degrees", "normalized"),
        ("add .5 grams", ".5 grams", "exact"),
        ("the glass¹ broke", "the glass", "exact"),
        ("其頭髮甚長", "头发", "normalized"),
        ("在家裏坐", "在家裡坐", "normalized"),
        ("用Python写的", "Python", "exact"),
        ("服三十丸", "十", "exact"),
        ("well... not now", "well… not now", "normalized"),
        ("well . . . not now", "well... not now", "normalized"),
        ("he did [not] go [12] far", "he did [not] go [12] far", "exact"),
        ("he did [not] go far and then came home", "he did [not] go … came home", "elided"),
        ("and then he blamed the wind", "then [the keeper] blamed the wind", "elided"),
        ("and the lamp burned", "[T]he lamp burned", "elided"),
        ("and never again", "[N]ever again", "elided"),
        ("he walked home slowly", "he walk[s] home slowly", "elided"),
        ("he blamed the wind", "[The keeper] blamed the wind", "elided"),
        ("the tall grey tower", "the [...] tower", "elided"),
        ("one two three four", "… two three …", "normalized"),
        ("the sin of pride is great", "the … pride is great", "elided"),
        ("go not far. go very far", "go … far", "elided"),
        (f"alpha {'x' * 498} omega", "alpha … omega", "elided"),
    ],
)
def test_an_honest_quotation_is_verified(source, text, status):
    assert verdict(source, text).status == status


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("it was -5 degrees outside", "5 degrees outside"),
        ("it was 5 degrees outside", "-5 degrees outside"),
        ("it was -5 degrees outside", "it was 5 degrees"),
        ("it was -5 degrees outside", "it was—5 degrees"),
        ("a loss of -$5 million", "$5 million"),
        ("气温-5度左右", "5度左右"),
        ("add .5 grams of salt", "5 grams of salt"),
        ("add 5 grams of salt", ".5 grams of salt"),
        ("add 2.5 grams of salt", "5 grams of salt"),
        ("add 2.5 grams of salt", "add 2"),
        ("it has 1,200 steps", "200 steps"),
        ("it has 1,200 steps", "it has 1, 200 steps"),
        ("it takes 10-20 days", "20 days"),
        ("one two three four", "one [...] four"),
        ("it has 10² panes", "it has 10"),
        ("it rose by 50 men", "it rose by 50%"),
        ("take 2*3 of them", "take 23 of them"),
        ("from 10-\n20 men", "from 1020 men"),
        ("he was twenty-five then", "he was twenty"),
        ("we say you can't go", "we say you can"),
        ("we say you can’t go", "t go"),
        ("a non-violent protest began", "violent protest began"),
        ("it is im-\npossible to know", "possible to know"),
        ("it is im\xadpossible to know", "possible to know"),
        ("they re-sign the deal", "they resign the deal"),
        ("call snake_case now", "call snakecase now"),
        ("call snake_case now", "call snake"),
        ("the ﬁrst book", "irst book"),
        ("le café est noir", "le cafe est noir"),
        ("le cafe\u0301 est noir", "le cafe"),
        ("let us eat, grandma, now", "let us eat grandma, now"),
        ("其頭髮甚長", "其頭發甚長"),
        ("아버지가 방에 들어간다", "아버지 가방에 들어간다"),
        ("he really didn't blame the crew", "he really … blame the crew"),
        ("we can't blame the crew", "we can … blame the crew"),
        ("we cannot blame the crew", "we can[] blame the crew"),
        ("he did nev-\ner blame the crew", "he did … blame the crew"),
        ("er hat das nicht gesagt", "er hat das … gesagt"),
        ("il n'aime que la mer", "il … que la mer"),
        ("el hombre vive sin la esperanza", "el hombre vive … la esperanza"),
        ("он этого не говорил", "он этого … говорил"),
        ("he did not blame the crew", "he did [indeed] blame the crew"),
        ("he did blame the crew", "[Never] did blame the crew"),
        ("he did blame the crew", "he did[n't] blame the crew"),
        ("he did blame the crew", "he did blame the [12] crew"),
        ("it is possible to know", "it is [im]possible to know"),
        ("it is impossible to know", "it is []possible to know"),
        ("it will ever be so", "it will [n]ever be so"),
        ("it is so. He went home", "it is so? … went home"),
        ("此药可与酒同服", "此药[不]可与酒同服"),
        (f"alpha {'x' * 499} omega", "alpha … omega"),
    ],
)
def test_a_change_of_meaning_is_never_verified(source, text):
    assert verdict(source, text).status in ("near", "absent")


@pytest.mark.parametrize(
    ("text", "closest"),
    [
        ("a lamp must be trimmed at dusk", "The lamp must be trimmed at dusk"),
        ("the lamp must be trimmed at dawn", "The lamp must be trimmed at dusk"),
        ("lamp must not be trimmed", "lamp must be trimmed"),
        ("trimmed at dusk by 1", "trimmed at dusk by 1,200"),
        ("lamp must be cleaned … by 1,200 men", "lamp must be trimmed at dusk by 1,200 men"),
    ],
)
def test_the_closest_wording_mends_a_quotation_in_one_step(make_corpus, text, closest):
    source = f"{FILLER}\n# Duties\nThe lamp must be\ntrimmed at dusk by 1,200 men.\n"
    corpus = make_corpus({"a.md": source})
    [quote] = corpus.verify(f'"{text}"').quotes
    assert (quote.status, quote.closest, quote.section) == ("near", closest, "Duties")
    assert corpus.verify(f'"{quote.closest}" {quote.citation}').verified


def test_the_differing_words_are_given_as_ranges():
    quote = verdict(LAMP, "The lamp must be lit at dusk")
    [(a, b)], [(c, d)] = quote.differences()
    assert (quote.text[a:b], quote.closest[c:d]) == ("lit", "trimmed")


def test_of_many_occurrences_the_cited_one_is_reported(make_corpus):
    corpus = make_corpus({f"{n:02}.txt": f"{LAMP}\n{FILLER * 9}{LAMP}\n" for n in range(30)})
    for lines in ("542", "2-542"):
        [quote] = corpus.verify(f'"{LAMP}" [29.txt:{lines}]').quotes
        assert (quote.status, quote.citation) == ("exact", "[29.txt:542]")
    [quote] = corpus.verify(f'"{LAMP}" [29.txt:2-541]').quotes
    assert (quote.status, quote.path, quote.closest) == ("misattributed", "29.txt", LAMP)


def test_an_exact_copy_is_preferred_to_an_earlier_normalized_one(make_corpus):
    [quote] = make_corpus({"a.txt": LAMP.upper(), "b.txt": LAMP}).verify(f'"{LAMP}"').quotes
    assert (quote.status, quote.path) == ("exact", "b.txt")


@pytest.mark.parametrize(
    ("cited", "status"),
    [
        ("x/my [old] notes: 1.txt:1", "exact"),
        ("my [old] notes: 1.txt:1", "exact"),
        ("./x\\a.txt:1", "exact"),
        ("knowledge/x/a.txt:1", "exact"),
        ("a.txt:1", "misattributed"),
        ("z/a.txt:1", "misattributed"),
        ("x/a.txt:2", "misattributed"),
        ("x/a.txt:0", "misattributed"),
        ("x/_compiled/a_faq.md:1", "misattributed"),
    ],
)
@pytest.mark.embedded_only
def test_a_citation_must_name_one_source(make_corpus, cited, status):
    names = ["x/my [old] notes: 1.txt", "x/a.txt", "y/a.txt", "x/_compiled/a_faq.md"]
    if cited.count(":") > 1:
        corpus = Corpus.from_documents(dict.fromkeys(names, LAMP))
    else:
        corpus = make_corpus(dict.fromkeys(names[1:], LAMP))
    assert corpus.verify(f'"{LAMP}" [{cited}]').quotes[0].status == status


def test_another_authors_words_are_misattributed(make_corpus):
    corpus = make_corpus({"en/keeper/a.txt": LAMP, "en/baker/b.txt": FILLER})
    [quote] = corpus.verify(f'"{LAMP}"', collection="baker").quotes
    assert (quote.status, quote.path) == ("misattributed", "en/keeper/a.txt")
    assert corpus.verify(f'"{LAMP}"', collection="keeper").verified
    with pytest.raises(NotFoundError, match="keeper"):
        corpus.verify("No quotation.", collection="keper")


def test_what_lies_outside_a_restricted_corpus_shows_nowhere(make_corpus):
    corpus = make_corpus({"keeper/a.txt": LAMP, "baker/b.txt": FILLER}).restrict(["baker"])
    [quote] = corpus.verify(f'"{LAMP}" [keeper/a.txt:1]').quotes
    assert (quote.status, quote.path, quote.closest) == ("absent", None, None)


def test_a_saved_copy_of_the_answer_is_no_source(make_corpus):
    answer = f'He says "{LAMP}".\n'
    corpus = make_corpus({"answer.md": answer.replace("\n", "\r\n"), "b.txt": FILLER})
    assert corpus.verify(answer).quotes[0].status == "absent"


def test_a_companion_is_no_source_even_as_the_root(make_corpus, root):
    make_corpus({"_compiled/a_faq.md": LAMP})
    for place in (root / "_compiled", root / "_compiled/a_faq.md", (root / "_compiled").as_uri()):
        result = Corpus(place).verify(f'"{LAMP}"')
        assert not result.verified
        assert "not a source" in result.warnings[0]


def test_absent_says_that_it_does_not_cover_skipped_files(make_corpus):
    result = make_corpus({"a.txt": FILLER, "b.bin": b"\0\1\2" * 99}).verify(f'"{LAMP}"')
    assert [skip.path for skip in result.skipped] == ["b.bin"]
    assert "does not cover" in result.feedback()


def test_giving_up_on_common_words_is_reported(make_corpus, monkeypatch):
    monkeypatch.setattr(check, "MAX_COMPARED_CHARS", 1000)
    result = make_corpus({f"{n}.txt": FILLER for n in range(9)}).verify('"bakéd"')
    assert not result.verified and not result.complete


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_encoding_and_line_ends_change_no_verdict(make_corpus, encoding, newline):
    text = "凡用此药，先以温水浸之，\n不可与酒同服。病去即止，勿过其度。\n".replace("\n", newline)
    corpus = make_corpus({"a.txt": text.encode(encoding)})
    [quote] = corpus.verify("“温水浸之，\n不可与酒同服” [a.txt:2]").quotes
    assert (quote.status, quote.citation) == ("exact", "[a.txt:1-2]")
    assert quote.source_text == "温水浸之，不可与酒同服"


def test_one_quotation_is_checked_in_one_document(make_corpus):
    view = make_corpus({"a.txt": FILLER + LAMP, "b.txt": FILLER})._view()
    assert check_in_document(view, "a.txt", LAMP).source_span == (len(FILLER), len(FILLER + LAMP))
    assert check_in_document(view, "b.txt", LAMP).status == "absent"


def test_feedback_fits_an_agents_message(make_corpus):
    answer = " ".join(f'"{LAMP} by {n}"' for n in range(80))
    feedback = make_corpus({"a.txt": LAMP}).verify(answer).feedback()
    assert len(feedback.encode()) < 8000 and "more failed" in feedback


WORDS = [
    "lamp",
    "Dusk",
    "can't",
    "1,200",
    "-5",
    "é",
    "well-known",
    "_so_",
    "不可",
    "藥",
    "(a)",
    "x" * 140,
]
TOKENS = st.lists(
    st.tuples(
        st.sampled_from(WORDS), st.sampled_from([" ", "\n", ", ", " — ", ".\r\n\r\n", " " * 300])
    ),
    min_size=1,
    max_size=60,
)


@given(TOKENS, st.data())
def test_any_run_of_whole_words_verifies_and_no_longer_does_with_one_changed(tokens, data):
    first = data.draw(st.integers(0, len(tokens) - 1))
    words = " ".join("".join(map("".join, tokens[first : first + 12])).split()).split(" ")
    view = Corpus.from_documents({"a.txt": "".join(map("".join, tokens))})._view()
    assert check_in_document(view, "a.txt", " ".join(words)).verified
    words[data.draw(st.integers(0, len(words) - 1))] += "q"
    assert not check_in_document(view, "a.txt", " ".join(words)).verified


@given(*[st.text("ab1 -\n.…[]*'不\u0301\u200b>ﬁ", max_size=20)] * 2)
def test_the_block_lists_miss_nothing_that_a_scan_finds(source, text):
    view = Corpus.from_documents({"a.txt": f"x {source} {text} y"})._view()
    if any(map(str.isalnum, text)):
        found = check_in_document(view, "a.txt", text).verified
        assert found == is_quoted_from(text, f"x {source} {text} y")


@pytest.mark.parametrize(
    ("source", "text", "verified"),
    [
        ("the carpet is red", "the car[s] is red", False),
        ("the carpet is red", "the car[] is red", False),
        ("and she went home", "[H]e went home", False),
        ("we trust the crew", "we [d]ust the crew", False),
        ("the sun is rising today", "the s[u]ng today", False),
        ("he studied the stars", "he stud[ies] the stars", True),
        ("he is walking home", "he is walk[ed] home", True),
        ("they have sung the hymn", "s[i]ng the hymn", True),
        ("and the lamp burned", "[Then t]he lamp burned", True),
    ],
)
def test_brackets_may_change_a_words_form_but_not_the_word(source, text, verified):
    assert verdict(source, text).verified == verified


def test_a_quotation_may_end_on_a_voiced_half_width_kana():
    assert verdict("新しいｶﾞｲﾄﾞを読む", "新しいガイド").status == "normalized"
    assert not verdict("新しいｶﾞｲﾄﾞを読む", "新しいガイト").verified
