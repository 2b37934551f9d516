import pytest
from support import cases

pytestmark = pytest.mark.both


@pytest.mark.parametrize(
    "case",
    [
        *cases("quotes"),
        *cases("meaning_quotes"),
        *cases("markup_quotes"),
        *cases("languages_quotes"),
    ],
)
def test_case(make_corpus, case):
    quotes = make_corpus(case["files"]).verify(case["answer"]).quotes
    assert len(quotes) == len(case["expect"])
    for quote, allowed in zip(quotes, case["expect"], strict=True):
        assert quote.status in allowed
        assert quote.verified == (quote.status in ("exact", "normalized", "elided"))


@pytest.mark.parametrize("case", cases("answers"))
def test_answer(make_corpus, case):
    corpus = make_corpus(case["files"])
    assert corpus.verify(case["answer"], strict=True).verified == case["verified"]
    lenient = corpus.verify(case["answer"])
    assert lenient.verified and bool(lenient.failed_claims) != case["verified"]
