import ir_measures
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ir_measures import R, Success, nDCG

from greplore.evals import Report, Trial
from greplore.evals.intervals import interval, paired
from greplore.evals.metrics import ranking_metrics

documents = st.sampled_from("abcdefghijklmn")


@given(
    st.lists(documents, min_size=1, unique=True),
    st.dictionaries(documents, st.integers(0, 3)).filter(lambda gold: any(gold.values())),
    st.integers(1, 12),
)
def test_metrics_agree_with_ir_measures(ranking, gold, k):
    run = {"q": {document: -float(rank) for rank, document in enumerate(ranking)}}
    theirs = ir_measures.calc_aggregate([nDCG @ k, R @ k, Success @ k], {"q": gold}, run)
    assert ranking_metrics(ranking, gold, [k]) == pytest.approx(
        {
            f"ndcg_at_{k}": theirs[nDCG @ k],
            f"recall_at_{k}": theirs[R @ k],
            f"recall_any_at_{k}": theirs[Success @ k],
            f"recall_all_at_{k}": float(theirs[R @ k] == 1),
        }
    )


def test_an_interval_matches_the_normal_one_on_many_questions():
    margin = 1.96 * np.sqrt(0.7 * 0.3 / 1000)
    assert interval([1] * 700 + [0] * 300) == pytest.approx([0.7 - margin, 0.7 + margin], abs=0.004)


def report(repeats=1, text="?", **scores):
    trials = [
        Trial(
            id=str(number),
            arm={"retriever": name},
            repeat=repeat,
            type=text,
            question=text,
            expected=text,
            details={"shown": [text]},
            metrics={"accuracy": score},
        )
        for name, values in scores.items()
        for number, score in enumerate(values)
        for repeat in range(repeats)
    ]
    return Report(title=text, columns=["accuracy"], trials=trials, settings={"name": text})


@pytest.mark.parametrize(
    ("first", "second", "is_noise"),
    [
        ([1] * 60 + [0] * 40, [1] * 50 + [0] * 50, False),  # the intervals overlap, the pairs tell
        ([1, 0] * 20 + [1], [0, 1] * 20 + [0], True),
        ([1, 1, 1], [0, 0, 0], True),  # too few to say
    ],
)
def test_a_paired_comparison_says_when_a_difference_is_noise(first, second, is_noise):
    found = report(a=first, b=second)
    assert [pair["within_noise"] for pair in found.comparisons] == [is_noise]
    assert ("within noise" in found.table()) == is_noise


def test_an_interval_has_width_when_every_question_agrees():
    assert interval([1] * 48) == [0.9259, 1]  # Wilson's: 48 / (48 + 1.96²)
    assert interval([0] * 48) == [0, 0.0741]
    low, high = interval([0.5] * 48)
    assert low < 0.5 < high
    low, high = paired([0] * 48)["interval"]
    assert low < 0 < high


def test_repeats_do_not_narrow_an_interval():
    once, often = (report(repeats, a=[1, 0] * 10).arms[0] for repeats in (1, 5))
    assert once["intervals"] == often["intervals"]
    assert often["repeats"] == {"accuracy": [0.5] * 5, "deviation": 0}


def test_the_page_opens_each_miss_and_keeps_text_as_text():
    page = report(text="<script>alert(1)</script>\ud800", a=[0, 1, 0]).html()
    assert "<script" not in page
    assert page.count("<dt>expected</dt>") == 2
    assert "<svg" in page and "src=" not in page and "href=" not in page
    assert page.encode()
