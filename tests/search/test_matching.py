import pytest

from greplore import Corpus, GreploreError

pytestmark = pytest.mark.both


def count(text, query, mode="phrase", **options):
    return Corpus.from_documents({"a.txt": text}).search(query, mode=mode, **options).total_matches


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("> the dark night\n> of the soul", "night of the soul"),
        ("at dusk--and again", "dusk—and"),
        ("at dusk —\nand again", "dusk-and"),
        ("he said «oui» twice", 'said "oui"'),
        ("it was _very_ late", "was very late"),
        ("A token must not be reused", "**must not** be"),
        ("contem\u00ad\nplation", "contemplation"),
        ("zero\u200bwidth", "zerowidth"),
        ("ΆΝΘΡΩΠΟΣ", "ανθρωπος"),
        ("Łódź", "lodz"),
        ("ｶﾞｲﾄﾞ", "ガイド"),
        ("и\u0306од", "йод"),
        ("\u1112\u1161\u11ab글", "한글"),
        ("⻄⻩", "西黄"),
        ("這裡", "这里"),
        ("建于，\n1990\n年", "建于,1990年"),
        ("a state-\nof-the-\nart lamp", "state-of-the-art"),
        ("one\n---\ntwo", "---"),
    ],
)
def test_a_phrase_sees_through(text, query):
    assert count(text, query) == 1


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("the art", "heart"),
        ("йод", "иод"),
        ("がき", "かき"),
        ("resign", "re-sign"),
        ("initial", "__init__"),
        ("a dry-run", "--dry-run"),
        ("2*3", "23"),
        ("self.cache", "self._cache"),
        ("1990-\n1995", "19901995"),
    ],
)
def test_a_phrase_keeps_apart(text, query):
    assert count(text, query) == 0


def test_a_space_at_an_end_asks_for_the_edge_of_a_word():
    assert count("the cat\nconcatenate cats\ncat", " cat ") == 2
    assert count("the cat\nconcatenate cats\ncat", " cat") == 3


def test_regex_escapes_know_other_scripts_and_lines():
    assert count("a\nb\n", r"\Ab\z", "regex") == 1
    assert count("café 用生姜", r"caf\w\s|\b生姜\b", "regex") == 2
    assert count("é-w", r"^[\w-]+$", "regex") == 1


@pytest.mark.parametrize("mode", ["auto", "phrase"])
def test_context_stands_around_each_match(make_corpus, mode):
    text = "".join(f"line {n}{' needle' * (n in (5, 7, 20))}\n" for n in range(1, 30))
    result = make_corpus({"a.txt": text}).search("needle", mode=mode, context=0)
    assert sorted((p.start_line, p.end_line) for p in result.passages) == [(5, 5), (7, 7), (20, 20)]


def test_occurrences_do_not_overlap():
    assert count("aaaaa", "aa") == 2
    assert count("color colour", ["color", "colour"], "fuzzy") == 2
    assert count("哈哈哈", "哈哈") == 1
    assert count("ginger, gin and 生姜", ["ginger", "gin", "生姜"]) == 3


def test_no_match_crosses_from_one_file_into_the_next(make_corpus):
    corpus = make_corpus({"a.txt": "dark", "b.txt": "night"})
    assert corpus.search("darknight", mode="phrase").total_matches == 0
    assert corpus.search("dark night", mode="phrase").total_matches == 0


@pytest.mark.parametrize("mode", ["auto", "phrase", "regex", "fuzzy"])
def test_case_can_be_matched(make_corpus, mode):
    corpus = make_corpus({"a.txt": "the nato rules", "b.txt": "the NATO rules"})
    assert len(corpus.search("NATO", mode=mode).passages) == 2
    assert [p.path for p in corpus.search("NATO", mode=mode, case_sensitive=True).passages] == [
        "b.txt"
    ]


def test_a_regex_stays_on_its_line():
    assert count("a\nb a b", r"a\sb", "regex") == 1
    assert count("x 桂枝 y", r"[\u4e00-\u9fff]+", "regex") == 1
    assert count("colour color collar", "colou?r", "regex") == 2


def test_a_regex_that_would_backtrack_for_ever_ends():
    assert count("a" * 50_000 + "!", "(a+)+$", "regex") == 0


def test_fuzzy_mode_finds_phrases_and_puts_the_closest_first(make_corpus):
    corpus = make_corpus(
        {"a.txt": "the dirk nite of the sole", "b.txt": "the dark\nnight of the soul"}
    )
    result = corpus.search("dark nigth of the soul", mode="fuzzy")
    assert result.passages[0].path == "b.txt"
    assert count("麻黄汤主之", "麻黄场主之", "fuzzy") == 1
    assert count("kitten mitten sitting", "kitten", "fuzzy") == 2
    assert count("kitten mitten sitting", "kitten", "fuzzy", similarity=0.9) == 1


def test_a_match_in_a_huge_line_shows_a_window(make_corpus):
    corpus = make_corpus({"a.txt": "first\n" + "x" * 2_000_000 + "needle" + "y z " * 500_000})
    for mode in ("phrase", "regex"):
        [passage] = corpus.search("needle", mode=mode).passages
        assert "needle" in passage.text
        assert (passage.start_line, passage.end_line) == (2, 2)
        assert len(passage.text) < 1000


def test_phrase_mode_spreads_over_files_and_prefers_whole_words(make_corpus):
    paragraph = "The art of it. " + "And so on. " * 30 + "\n\n"
    corpus = make_corpus({"book.txt": paragraph * 50, "note.txt": paragraph, "0.txt": "party"})
    result = corpus.search("art", mode="phrase", limit=2)
    assert [passage.path for passage in result.passages] == ["book.txt", "note.txt"]
    assert (result.total_matches, result.truncated, result.next_offset) == (52, True, 2)


def test_context_gives_lines_as_grep_does(make_corpus):
    corpus = make_corpus({"a.txt": "".join(f"line {n}\n" for n in range(1, 30))})
    [passage] = corpus.search("line 17", mode="phrase", context=2).passages
    assert passage.text == "line 15\nline 16\nline 17\nline 18\nline 19"


def test_a_phrase_that_is_not_there_says_why(make_corpus):
    result = make_corpus({"a.txt": "the harbour pilot"}).search("harbor pilot", mode="phrase")
    assert result.missing_terms == ["harbor"]
    assert "harbour pilot" in result.suggestions[0]


@pytest.mark.parametrize(
    ("query", "options", "cause"),
    [
        ("  ", {}, "empty"),
        ([], {}, "empty"),
        (7, {}, "text"),
        ("x" * 10_001, {}, "limit"),
        ("(", {"mode": "regex"}, "Bad regex"),
        ("a", {"mode": "exact"}, "phrase"),
        ("a", {"limit": 0}, "limit"),
        ("a", {"budget": 1_000_001}, "budget"),
        ("a", {"since": "soon"}, "date"),
        ("a", {"where": "rating"}, "rating>=4"),
        ("a", {"timeout": -1}, "seconds"),
        ("a", {"collection": "sun_simao"}, 'Did you mean "tcm/sun_simiao"'),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_names_its_cause(make_corpus, query, options, cause):
    with pytest.raises(GreploreError, match=cause):
        make_corpus({"tcm/sun_simiao/a.txt": "a"}).search(query, **options)
