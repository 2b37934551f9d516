"""Confidence intervals and paired tests, over questions. Seeded, so a report can be made again."""

import math
from collections.abc import Iterator, Sequence
from statistics import NormalDist
from typing import Any

import numpy as np

from greplore.models.embeddings import Array

RESAMPLES = 2_000
_ALPHA = 0.05
# Bounds the memory of one draw.
_VALUES_PER_DRAW = 2_000_000


def interval(values: Sequence[float]) -> list[float]:
    """The 95% interval of the mean of scores from 0 to 1.

    The bootstrap sees no doubt where all scores agree, and too little where nearly all do. So hits
    and misses get Wilson's interval, and other scores allow for a question unlike any so far.
    """
    count, mean = len(values), float(np.mean(values))
    z2 = NormalDist().inv_cdf(1 - _ALPHA / 2) ** 2
    if set(values) <= {0, 1}:
        middle = (mean * count + z2 / 2) / (count + z2)
        reach = math.sqrt(z2 * (count * mean * (1 - mean) + z2 / 4)) / (count + z2)
        return [round(max(middle - reach, 0.0), 4), round(min(middle + reach, 1.0), 4)]
    return _widened(values, 0, 1)


def _widened(values: Sequence[float], lowest: float, highest: float) -> list[float]:
    """The bootstrap's interval, but at least as wide as Wilson's for a sample with no exception."""
    z2, mean = NormalDist().inv_cdf(1 - _ALPHA / 2) ** 2, float(np.mean(values))
    unseen = z2 / (len(values) + z2)
    low, high = _bootstrap(values)
    low, high = (
        min(low, mean - unseen * (mean - lowest)),
        max(high, mean + unseen * (highest - mean)),
    )
    return [round(low, 4), round(high, 4)]


def _bootstrap(values: Sequence[float]) -> list[float]:
    """The percentile bootstrap's 95% interval of the mean."""
    data = np.asarray(values, float)
    means = np.concatenate([data[draw].mean(axis=1) for draw in _draws(len(data), len(data))])
    return [round(float(end), 4) for end in np.quantile(means, [_ALPHA / 2, 1 - _ALPHA / 2])]


def paired(differences: Sequence[float]) -> dict[str, Any]:
    """The mean of each question's difference, and whether chance explains it.

    The bootstrap is too sure of a few questions, so a test that flips their signs must agree.
    """
    data = np.asarray(differences, float)
    flipped = np.concatenate(
        [((2 * draw - 1) * data).mean(axis=1) for draw in _draws(2, len(data))]
    )
    as_large = np.count_nonzero(np.abs(flipped) >= abs(data.mean()) - 1e-12)
    p_value = (1 + int(as_large)) / (1 + RESAMPLES)
    low, high = _bootstrap(differences)
    if low == high:
        low, high = _widened(differences, -1, 1)
    return {
        "questions": len(data),
        "difference": round(float(data.mean()), 4),
        "interval": [low, high],
        "p_value": round(p_value, 4),
        "within_noise": p_value >= _ALPHA or low <= 0 <= high,
    }


def _draws(below: int, width: int) -> Iterator[Array]:
    generator = np.random.default_rng(0)
    step = max(1, _VALUES_PER_DRAW // width)
    for done in range(0, RESAMPLES, step):
        yield generator.integers(below, size=(min(step, RESAMPLES - done), width))
