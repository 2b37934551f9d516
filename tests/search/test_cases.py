import pytest
from support import cases

pytestmark = pytest.mark.both


@pytest.mark.parametrize(
    "case", cases("search") + cases("languages_search") + cases("markup_search")
)
def test_case(make_corpus, case):
    result = make_corpus(case["files"]).search(case["query"], mode=case["mode"])
    if case["expect"] is None:
        assert result.passages == []
        return
    first = result.passages[0]
    assert first.path == case["expect"]["path"]
    assert first.start_line <= case["expect"]["line"] <= first.end_line
    assert case["expect"]["shows"] in first.text
