"""Each of NumPy's distributions, as a formula over a few kinds of random arrays on the device."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy

import cltensor
import cltensor.numpy as np

from ._convert import DTypeLike, as_array, wrap
from ._creation import device_named
from ._dtypes import device_dtype
from ._samplers import sampler


class Draws:
    """Independent random arrays of one shape. Floats have one type."""

    def __init__(
        self, source: cltensor.random.Generator, shape: tuple[int, ...], dtype: DTypeLike = float
    ) -> None:
        self.source, self.shape = source, shape
        self.device = device_named(source.device)
        self.dtype = device_dtype(dtype, self.device)
        self.epsilon = cltensor.finfo(self.dtype).eps

    def with_last_axis(self, length: int) -> Draws:
        return Draws(self.source, (*self.shape, length), self.dtype)

    def floats(self, value: Any) -> Any:
        return wrap(as_array(value, self.dtype.name, self.device))

    def uniform(self) -> Any:
        """In [0, 1)."""
        return wrap(self.source.random(self.shape, self.dtype))

    def positive(self) -> Any:
        """Uniform, but never 0."""
        return np.maximum(self.uniform(), self.epsilon / 4)

    def normal(self) -> Any:
        return wrap(self.source.standard_normal(self.shape, self.dtype))

    def exponential(self) -> Any:
        """Never 0."""
        return -np.log(self.positive())

    def sampled(self, name: str, *parameters: Any) -> Any:
        bits = self.source.bits(self.shape, dtype=cltensor.uint64)
        return wrap(sampler(name)(bits, *map(as_array, parameters)))

    def gamma(self, shape: Any) -> Any:
        if isinstance(shape, float) and shape >= 1:
            return self.sampled("gamma", self.floats(shape))
        return np.exp(self.log_gamma(shape))

    def log_gamma(self, shape: Any) -> Any:
        """The logarithm of such a number, which for a small shape would itself underflow."""
        shape = self.floats(shape)
        larger = np.log(self.sampled("gamma", np.where(shape < 1, shape + 1, shape)))
        return np.where(shape < 1, larger - self.exponential() / shape, larger)

    def chisquare(self, df: Any) -> Any:
        return 2 * self.gamma(df / 2)

    def poisson(self, mean: Any) -> Any:
        return self.sampled("poisson", self.floats(mean))

    def binomial(self, n: Any, p: Any) -> Any:
        p = self.floats(p)
        rarer = self.sampled("binomial", self.floats(n), np.minimum(p, 1 - p))
        return np.where(p > 0.5, wrap(as_array(n, numpy.int64, self.device)) - rarer, rarer)


def _laplace(d: Draws, loc: Any, scale: Any) -> Any:
    u = d.positive()
    return loc + scale * np.where(u < 0.5, np.log(2 * u), -np.log(2 - 2 * u))


def _logistic(d: Draws, loc: Any, scale: Any) -> Any:
    u = d.positive()
    return loc + scale * np.log(u / (1 - u))


def _triangular(d: Draws, left: Any, mode: Any, right: Any) -> Any:
    u, base = d.uniform(), right - left
    rising, falling = np.sqrt(u * base * (mode - left)), np.sqrt((1 - u) * base * (right - mode))
    return np.where(u * base <= mode - left, left + rising, right - falling)


def _wald(d: Draws, mean: Any, scale: Any) -> Any:
    """Michael, Schucany and Haas, 1976. The smaller root is mean / factor, in which nothing cancels."""
    y = mean * d.normal() ** 2 / (2 * scale)
    factor = 1 + y + np.sqrt(y * (y + 2))
    return np.where(d.uniform() * (factor + 1) <= factor, mean / factor, mean * factor)


def _vonmises(d: Draws, mu: Any, kappa: Any) -> Any:
    # Beyond these bounds the distribution is as good as uniform, or normal, and the sampler loses its digits.
    kappa, least = d.floats(kappa), math.sqrt(d.epsilon)
    distance = d.sampled("vonmises", kappa.clip(least, 1 / least))
    distance = np.where(kappa > 1 / least, abs(d.normal()) / np.sqrt(kappa), distance)
    angle = mu + np.where(d.uniform() < 0.5, distance, -distance)
    return (angle + math.pi) % (2 * math.pi) - math.pi


def _noncentral_chisquare(d: Draws, df: Any, nonc: Any) -> Any:
    return d.chisquare(df + 2 * d.floats(d.poisson(nonc / 2)))


def _weibull(d: Draws, a: Any) -> Any:
    a = d.floats(a)
    return np.where(a == 0, 0, d.exponential() ** (1 / a))


def _count(x: Any) -> Any:
    return np.maximum(x, 1).astype(numpy.int64)


# The parameters are Python floats, or arrays of the type of the draws.
FORMULAS: dict[str, Callable[..., Any]] = {
    "beta": lambda d, a, b: 1 / (1 + np.exp(d.log_gamma(b) - d.log_gamma(a))),
    "binomial": Draws.binomial,
    "chisquare": Draws.chisquare,
    "exponential": lambda d, scale: scale * d.exponential(),
    "f": lambda d, above, below: d.chisquare(above) * below / (d.chisquare(below) * above),
    "gamma": lambda d, shape, scale: scale * d.gamma(shape),
    "geometric": lambda d, p: _count(np.ceil(d.exponential() / -np.log1p(-d.floats(p)))),
    "gumbel": lambda d, loc, scale: loc - scale * np.log(d.exponential()),
    "laplace": _laplace,
    "logistic": _logistic,
    "lognormal": lambda d, mean, sigma: np.exp(mean + sigma * d.normal()),
    # Kemp, 1981: a geometric number whose own probability is random.
    "logseries": lambda d, p: _count(
        1 - d.exponential() / np.log(-np.expm1(d.positive() * np.log1p(-d.floats(p))))
    ),
    "negative_binomial": lambda d, n, p: d.poisson(d.gamma(n) * ((1 - p) / p)),
    "noncentral_chisquare": _noncentral_chisquare,
    "noncentral_f": lambda d, above, below, nonc: (
        _noncentral_chisquare(d, above, nonc) * below / (d.chisquare(below) * above)
    ),
    "normal": lambda d, loc, scale: loc + scale * d.normal(),
    "pareto": lambda d, a: np.expm1(d.exponential() / a),
    "poisson": Draws.poisson,
    "power": lambda d, a: np.exp(-d.exponential() / a),
    "random": Draws.uniform,
    "rayleigh": lambda d, scale: scale * np.sqrt(2 * d.exponential()),
    "standard_cauchy": lambda d: np.tan(math.pi * (d.positive() - 0.5)),
    "standard_exponential": Draws.exponential,
    "standard_gamma": Draws.gamma,
    "standard_normal": Draws.normal,
    "standard_t": lambda d, df: d.normal() * np.sqrt(df / d.chisquare(df)),
    "triangular": _triangular,
    "uniform": lambda d, low, high: low + (high - low) * d.uniform(),
    "vonmises": _vonmises,
    "wald": _wald,
    "weibull": _weibull,
    "zipf": lambda d, a: d.sampled("zipf", d.floats(a)),
}


def dirichlet(d: Draws, alpha: Any) -> Any:
    logs = d.with_last_axis(len(alpha)).log_gamma(alpha)
    weights = np.exp(logs - logs.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def multinomial(d: Draws, n: Any, p: Any) -> Any:
    """Splits the trials between two halves of the outcomes, then between the halves of each, and so on."""
    outcomes = p.shape[-1]
    # As in NumPy, the last outcome takes whatever the others leave.
    rest = np.maximum(1 - p[..., :-1].sum(-1, keepdims=True), 0)
    rest = np.where((p[..., -1:] == 0) & (rest < outcomes * d.epsilon), 0, rest)
    width = 1 << (outcomes - 1).bit_length()
    p = np.pad(np.concatenate([p[..., :-1], rest], -1), [(0, 0)] * (p.ndim - 1) + [(0, width - outcomes)])
    counts = np.broadcast_to(n, d.shape)[..., None]
    while (groups := counts.shape[-1]) < width:
        halves = p.reshape(*p.shape[:-1], groups, 2, width // groups // 2).sum(-1)
        share = np.where(halves[..., 0] == 0, 0, halves[..., 0] / halves.sum(-1))
        first = d.with_last_axis(groups).binomial(counts, share)
        counts = np.stack([first, counts - first], -1).reshape(*d.shape, 2 * groups)
    return counts[..., :outcomes].copy()


def weighted_picks(d: Draws, p: Any, replace: bool) -> Any:
    """Positions in a vector of probabilities."""
    # Running sums are added as a tree, so they may still change a little across a probability of 0. Such
    # positions are therefore left out beforehand.
    possible = np.flatnonzero(p)
    weights, count = d.floats(p[possible]), math.prod(d.shape)
    if replace:
        totals = weights.cumsum()
        return possible[np.searchsorted(totals[:-1], d.uniform() * totals[-1], "right")]
    if count > len(possible):
        raise ValueError("Fewer non-zero entries in p than size")
    # Efraimidis and Spirakis, 2006: the order in which exponential clocks of these rates ring.
    times = np.log(Draws(d.source, possible.shape).exponential()) - np.log(weights)
    return possible[wrap(cltensor.top_k(as_array(times), count, largest=False).indices)].reshape(d.shape)
