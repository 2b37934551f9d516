"""Each language's spellings and word forms. The cases are model-labelled."""

import random
import unicodedata
from datetime import date, timedelta

import pytest

from greplore.search.highlight import highlighter
from greplore.search.request import Request
from greplore.text.dates import date_forms, dates_in
from greplore.text.fold import fold, fold_letters
from greplore.text.words import BY_NAME, language_of, split_words

pytestmark = pytest.mark.both

SAME_IN_SEARCH = [
    ("مَدْرَسَةٌ كَبِيرَةٌ", "مدرسه كبيره"),
    ("مسؤول إلى", "مسوول الي"),
    ("ﻷن ﺍﻟﻜﺘﺎﺏ", "لان الكتاب"),
    ("٣٫٥ و ۱۲ و १२", "3.5 و 12 و 12"),
    ("בֵּית־סֵפֶר", "בית-ספר"),
    ("דו״ח שנתי", 'דו"ח שנתי'),
    ("کتاب‌خانه ملی", "کتاب خانه ملی"),
    ("کتاب‌خانه ملی", "کتابخانه ملی"),
    ("نامه ها را می‌فرستم", "نامه‌ها را می فرستم"),
    ("ВСЁ ЕЩЁ", "все еще"),
    ("доро́га домо́й", "дорога домой"),
    ("DİYARBAKIR ILIK", "diyarbakır ılık"),
    ("\u095bरूर ऩ", "जरूर न"),
    ("ｺｰﾋｰとカメラ", "こーひーとかめら"),
]


@pytest.mark.parametrize(("one", "other"), SAME_IN_SEARCH)
def test_a_phrase_is_found_in_either_spelling(make_corpus, one, other):
    corpus = make_corpus({"one.txt": f"{one}\n", "other.txt": f"{other}\n"})
    assert corpus.search(one, mode="phrase").total_matches == 2
    assert "one.txt" in [each.path for each in corpus.search(other, mode="phrase").passages]
    assert "one.txt" in [each.path for each in corpus.search(other).passages]


@pytest.mark.parametrize(("one", "other"), [("мой", "мои"), ("їх", "іх"), ("ガス", "かす")])
def test_letters_of_their_own_stay_apart(make_corpus, one, other):
    assert not make_corpus({"a.txt": one}).search(other, mode="phrase").passages


def test_a_quoted_persian_phrase_takes_the_spacing_of_the_files(make_corpus):
    corpus = make_corpus({"a.txt": "فردا نامه‌ها را می‌فرستم\n"})
    assert corpus.search('"نامه ها را" فردا').passages


FORMS = [
    ("arabic", "هذا ما قاله في الاجتماع وللمهندسين رأي", "المهندس"),
    ("arabic", "قرأت في مكتبات من المدينة", "بالمكتبة"),
    ("hebrew", "הוא לא היה שם וכשהילדים באו", "ילד"),
    ("hebrew", "זה של המלכים", "למלך"),
    ("persian", "این کتاب‌های من است", "کتاب"),
    ("turkish", "Bu gözlüğü bir kutuya koyduk", "gözlük"),
    ("turkish", "Bu kitabı bir gün okudum", "kitaplar"),
    ("hungarian", "Ez egy könyv a könyvtárából", "könyvtár"),
    ("czech", "Mluvili jsme o tom, že je ve zprávách", "zpráva"),
    ("slovak", "Hovorili sme ako vždy, že je v zmluvách", "zmluva"),
    ("polish", "To nie jest w książkach", "książka"),
    ("portuguese", "Ele não viu as configurações", "configuração"),
    ("romanian", "Acesta este centrul orașului și al țării", "oraș"),
    ("dutch", "Het zijn de huizen van de stad", "huis"),
    ("danish", "Hvad er der efter bilerne, af hvem", "biler"),
    ("finnish", "Hän ei ole kylässä", "kylä"),
    ("estonian", "See ei ole raamatutes, aga oli", "raamat"),
    ("lithuanian", "Tai yra knygose ir kitur", "knyga"),
    ("indonesian", "Buku itu dibaca dengan cepat", "membaca"),
    ("irish", "Tá sé ar an mbád", "bád"),
    ("serbian", "To nije u ugovorima koje znamo", "ugovor"),
    ("serbian cyrillic", "То није у уговорима које знамо", "уговор"),
    ("ukrainian", "Це є у книжках, що лежать", "книжка"),
    ("bulgarian", "Това е в градовете, че ще дойде", "град"),
    ("greek", "Η τιμή των βιβλίων", "βιβλίο"),
    ("hindi", "यह उन किताबों में है", "किताब"),
    ("tamil", "இது ஒரு புத்தகங்கள் கடை", "புத்தகம்"),
    ("armenian", "Այս գիրքը նոր է", "գիրք"),
    ("german", "Das ist der Herr Müller", "Mueller"),
    ("german", "Die Tueren sind zu", "Tür"),
    ("german", "Das ist der Versicherungsschein", "Versicherungen"),
    ("dutch", "Het is een reisverzekering van ons", "verzekering"),
    ("dutch", "De termijn voor de betaling is kort", "betalingstermijn"),
    ("german", "Der Beitrag zur Versicherung der Kranken", "Krankenversicherungsbeitrag"),
]


@pytest.mark.parametrize(("language", "text", "query"), FORMS)
def test_a_word_is_found_in_another_form(make_corpus, language, text, query):
    assert language_of(split_words(fold(text).text)) == language
    result = make_corpus({"a.txt": f"{text}\n"}).search(query)
    assert result.passages
    assert result.missing_terms == []  # so no guess at its spelling found it


def test_a_few_files_in_another_language_are_searched_in_it(make_corpus):
    english = "The contract is in the drawer of the desk.\n" * 50
    corpus = make_corpus({"en.txt": english, "pl.txt": "To nie jest w umowach.\n"})
    result = corpus.search("umowa")
    assert [each.path for each in result.passages] == ["pl.txt"] and not result.missing_terms


@pytest.mark.parametrize("query", ["configuração", "configuração de"])
def test_a_query_shows_its_language_by_its_letters(make_corpus, query):
    files = {
        "en.txt": "The contract is in the drawer of the desk.\n" * 50,
        "one.txt": "Ele não viu uma configuração.\n",
        "many.txt": "Ele não viu as configurações.\n",
    }
    assert {each.path for each in make_corpus(files).search(query).passages} == {
        "one.txt",
        "many.txt",
    }


def test_english_words_are_not_taken_for_compounds_or_umlauts(make_corpus):
    corpus = make_corpus({"a.txt": "This is the transport of a pot to the side of the road.\n"})
    for word in ("sport", "poet", "roadside"):
        assert corpus.search(word).missing_terms == [word]


def test_a_word_comes_before_its_compounds_and_each_counts_once(make_corpus):
    corpus = make_corpus(
        {"a.txt": "Das ist die Reiseversicherung.\n", "b.txt": "Das ist die Versicherung.\n"}
    )
    assert [each.path for each in corpus.search("Versicherung").passages] == ["b.txt", "a.txt"]
    files = corpus.search("Versicherung", files_with_matches=True).to_dict()["files"]
    assert [list(each.values()) for each in files] == [["b.txt", 1], ["a.txt", 1]]


@pytest.mark.parametrize(
    ("query", "right", "wrong"),
    [
        ("집에서", "집은 멀다", "학교에서 논다"),
        ("물을", "물이 차다", "책을 샀다"),
        ("국가", "국가의 일", "국이 짜다"),
        ("カニ", "かにを食べた", "犬がいた"),
        ("schön", "Das ist alles sehr schön hier", "schon schon"),
        ("côte", "La côte est loin de la ville", "Le côté, la cote"),
        ("все́", "все́ пришли домой", "всё"),
    ],
)
def test_the_word_that_was_meant_comes_first(make_corpus, query, right, wrong):
    corpus = make_corpus({"a.txt": f"{wrong}\n", "b.txt": f"{right}\n"})
    assert corpus.search(query).passages[0].path == "b.txt"


def test_accents_reorder_and_drop_nothing(make_corpus):
    corpus = make_corpus({"a.txt": "bán\n", "b.txt": "ban\n", "c.txt": "bàn\n"})
    assert [each.path for each in corpus.search("bàn").passages] == ["c.txt", "b.txt", "a.txt"]
    assert len({each.score for each in corpus.search("ban").passages}) == 1


@pytest.mark.parametrize(
    ("query", "written"),
    [
        ("March 4th, 2024", "2024-03-04"),
        ("4 Mar 2024", "2024-03-04T09:30:00Z"),
        ("2024-03-04", "Mar. 4, 2024"),
        ("2024-03-04", "das war am 4. März 2024"),
        ("4 de marzo de 2024", "04.03.2024"),
        ("04.03.2024", "это было на 4 марта 2024"),
        ("2024年3月4日", "4 March 2024"),
        ("2024/3/4", "2024년 3월 4일"),
    ],
)
def test_a_date_is_found_in_another_form(make_corpus, query, written):
    others = "2024-04-03, 14 March 2024, 4 March 2023, 2024年4月3日"
    corpus = make_corpus({"a.txt": f"Seen {others}\n", "b.txt": f"Seen {written}\n"})
    result = corpus.search(query)
    assert result.passages[0].path == "b.txt"
    assert result.missing_terms == []


def test_every_form_of_a_date_reads_back_as_that_date():
    rng = random.Random(17)
    for name in [name for name in BY_NAME if name not in ("irish", "vietnamese")]:  # two words
        day = date(1990, 1, 1) + timedelta(rng.randrange(20_000))
        for text in date_forms(day, [name]):
            if text.count("/") < 2 or text.replace("/", "").isdigit():
                found = [each for written in dates_in(text, [name]) for each in written.readings]
                assert day in found, (name, text)


@pytest.mark.parametrize("text", ["2024-13-45", "1.2.2024.5", "30 february 2024", "12 men 2024"])
def test_other_numbers_are_no_dates(text):
    assert not list(dates_in(text, ["english"]))


def test_other_forms_are_highlighted(make_corpus):
    text = "Die Hausratversicherung und die Tueren sind am 14. März 2024 fertig."
    query = "Versicherung Tür 2024-03-14"
    result = make_corpus({"a.txt": text}).search(query)
    marked = [text[a:b] for a, b in highlighter(Request(query=query), result)(text)]
    assert marked == ["Hausratversicherung", "Tueren", "14. März 2024"]


def test_the_tables_are_folded():
    for language in BY_NAME.values():
        for words in (language.function_words, language.endings, language.prefixes):
            assert fold_letters(" ".join(words.split())) == " ".join(words.split())
        assert len(language.months.split()) in (0, 12)


def test_folding_is_stable_and_the_same_in_every_normal_form():
    rng = random.Random(17)
    scripts = ["اأإآؤئءةىیکۀـَُِّّ۴٤ﻷ ", "שׁבּֿ ", "ёйѝеЁ", "İıIi", "ज़ड़ऩ़ ", "カガヴｶか"]
    for _ in range(500):
        text = "".join(rng.choices(rng.choice(scripts), k=6))
        folded = fold(text).text
        assert fold(folded).text == folded
        assert fold(unicodedata.normalize("NFD", text)).text == folded
