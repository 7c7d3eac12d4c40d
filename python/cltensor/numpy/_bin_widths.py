"""The rules that choose a histogram's number of bins. Each gives a width, for a vector of floats."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import cltensor.numpy as np


def _extent(x: Any) -> float:
    return float(x.max()) - float(x.min())


def _sturges(x: Any) -> float:
    return _extent(x) / (math.log2(x.size) + 1)


def _square_root(x: Any) -> float:
    return _extent(x) / math.sqrt(x.size)


def _freedman_diaconis(x: Any) -> float:
    lower, upper = np.quantile(x, [0.25, 0.75]).tolist()
    return float(2 * (upper - lower) * x.size ** (-1 / 3))


def _doane(x: Any) -> float:
    """Sturges' rule, with more bins for skewed data."""
    n, deviation = x.size, float(x.std())
    if n <= 2 or deviation == 0:
        return 0
    skewness = float((((x - x.mean()) / deviation) ** 3).mean())
    error = math.sqrt(6 * (n - 2) / ((n + 1) * (n + 3)))
    return _extent(x) / (1 + math.log2(n) + math.log2(1 + abs(skewness) / error))


def _stone(x: Any, first: float, last: float) -> float:
    """The width that does best when each point in turn is left out."""
    extent, n = _extent(x), x.size
    if extent == 0:
        return 0
    counts = range(1, max(100, math.isqrt(n)) + 1)
    squares = np.stack([((np.histogram(x, count, (first, last))[0] / n) ** 2).sum() for count in counts])
    risks = [
        (2 - (n + 1) * total) / (extent / count)
        for count, total in zip(counts, squares.tolist(), strict=True)
    ]
    return extent / counts[risks.index(min(risks))]


def estimated_bins(a: Any, rule: str, first: float, last: float) -> int:
    """The number of bins between two edges, for the elements of a vector that lie between them."""
    rules: dict[str, Callable[[Any], float]] = {
        "auto": lambda x: min(max(_freedman_diaconis(x), _square_root(x) / 2), _sturges(x)),
        "doane": _doane,
        "fd": _freedman_diaconis,
        "rice": lambda x: _extent(x) / (2 * x.size ** (1 / 3)),
        "scott": lambda x: (24 * math.sqrt(math.pi) / x.size) ** (1 / 3) * float(x.std()),
        "sqrt": _square_root,
        "stone": lambda x: _stone(x, first, last),
        "sturges": _sturges,
    }
    if rule not in rules:
        raise ValueError(f"{rule!r} is not a valid estimator for `bins`: they are {', '.join(rules)}")
    x = a[(a >= first) & (a <= last)].astype(float)
    width = rules[rule](x) if x.size else 0
    if not width:
        return 1
    return math.ceil((last - first) / (max(width, 1) if a.dtype.kind in "iu" else width))
