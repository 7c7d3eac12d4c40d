"""Medians, quantiles and percentiles, with NaN spreading or left out."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy

import cltensor.numpy as np

from ._averages import spread_weights
from ._convert import NO_VALUE, ArrayLike, Axes, axis_tuple
from ._dispatch import export_beside_data, named
from ._dtypes import inexact
from ._operands import array_of, as_rows, deliver, on_host

# A method gives the place of the quantile q among n sorted values, counted from 0. Its first argument is
# NumPy if the host knows n, and this namespace otherwise.
Method = Callable[[Any, Any, Any], Any]


def _plotting_position(alpha: float, beta: float) -> Method:
    """The continuous family of Hyndman and Fan, "Sample quantiles in statistical packages", 1996."""
    return lambda xp, n, q: n * q + (alpha + q * (1 - alpha - beta)) - 1


def _halfway(xp: Any, place: Any) -> Any:
    return (xp.floor(place) + xp.ceil(place)) / 2


# These give whole places, so the result is an element.
_PICKING: dict[str, Method] = {
    "lower": lambda xp, n, q: xp.floor((n - 1) * q),
    "higher": lambda xp, n, q: xp.ceil((n - 1) * q),
    "nearest": lambda xp, n, q: xp.rint((n - 1) * q),
    "inverted_cdf": lambda xp, n, q: xp.ceil(n * q - 1),
    "closest_observation": lambda xp, n, q: xp.rint(n * q) - 1,
}

_INTERPOLATING: dict[str, Method] = {
    "linear": lambda xp, n, q: (n - 1) * q,
    "midpoint": lambda xp, n, q: _halfway(xp, (n - 1) * q),
    "averaged_inverted_cdf": lambda xp, n, q: (xp.ceil(n * q - 1) + xp.floor(n * q)) / 2,
    "interpolated_inverted_cdf": _plotting_position(0, 1),
    "hazen": _plotting_position(1 / 2, 1 / 2),
    "weibull": _plotting_position(0, 0),
    "median_unbiased": _plotting_position(1 / 3, 1 / 3),
    "normal_unbiased": _plotting_position(3 / 8, 3 / 8),
}


class _Samples:
    """The elements that each result covers, along a last axis."""

    def __init__(self, a: Any, axis: Axes, skips_nan: bool) -> None:
        self.shape, self.axes = a.shape, axis_tuple(axis, a.ndim)
        self.rows = as_rows(a, self.axes)
        self.may_have_nan = a.dtype.kind in "fc"
        self.skips_nan = skips_nan and self.may_have_nan
        self.xp: Any = np if self.skips_nan else numpy
        self.count = (~np.isnan(self.rows)).sum(-1, keepdims=True) if self.skips_nan else self.rows.shape[-1]

    def at(self, ordered: Any, places: Any) -> Any:
        """The elements at whole places, clamped to those that count."""
        places = self.xp.maximum(self.xp.minimum(places, self.count - 1), 0).astype(numpy.intp)
        if isinstance(places, np.ndarray):
            return np.take_along_axis(ordered, places, -1)
        return ordered[..., int(places[0]), None] if places.size == 1 else ordered[..., places]

    def result(self, values: Any, ordered: Any, q_shape: tuple[int, ...], out: Any, keepdims: Any) -> Any:
        """From values that have the quantiles along their last axis."""
        if self.may_have_nan and not self.skips_nan and ordered.size:
            values = np.where(np.isnan(ordered[..., -1:]), ordered[..., -1:], values)
        kept = tuple(1 if axis in self.axes else length for axis, length in enumerate(self.shape))
        keeps = keepdims and keepdims is not NO_VALUE
        result = (
            np.moveaxis(values, -1, 0).reshape(q_shape + (kept if keeps else self.rows.shape[:-1])).copy()
        )
        return result if keeps and out is None else deliver(result, out)


def _median(a: ArrayLike, axis: Axes, out: Any, keepdims: Any, skips_nan: bool) -> Any:
    samples = _Samples(array_of(a), axis, skips_nan)
    ordered = np.sort(samples.rows)
    if ordered.shape[-1] == 0:
        return samples.result(ordered.mean(-1, keepdims=True), ordered, (), out, keepdims)
    count, dtype = samples.xp.atleast_1d(samples.count), inexact(ordered.dtype)
    wide = numpy.promote_types(dtype, numpy.float32)
    low, high = (samples.at(ordered, place).astype(wide) for place in ((count - 1) // 2, count // 2))
    values = np.where(low == high, low, (low + high) / 2).astype(dtype)
    return samples.result(values, ordered, (), out, keepdims)


@export_beside_data
def median(
    a: ArrayLike, axis: Axes = None, out: Any = None, overwrite_input: bool = False, keepdims: bool = False
) -> Any:
    """The middle of the sorted elements; NaN if any is."""
    return _median(a, axis, out, keepdims, skips_nan=False)


@export_beside_data
def nanmedian(
    a: ArrayLike, axis: Axes = None, out: Any = None, overwrite_input: bool = False, keepdims: bool = False
) -> Any:
    """The median of the elements that are not NaN."""
    return _median(a, axis, out, keepdims, skips_nan=True)


def _interpolated(samples: _Samples, ordered: Any, places: Any, dtype: Any) -> Any:
    below = samples.xp.floor(places)
    low, high = samples.at(ordered, below), samples.at(ordered, below + 1)
    if ordered.dtype.kind in "iu":
        low, high = low.astype(dtype), high.astype(dtype)
    # Starting from the nearer end makes both ends exact.
    share, rest = (array_of(each, dtype, ordered) for each in (places - below, 1 - (places - below)))
    return np.where(share < rest, low + (high - low) * share, high - (high - low) * rest)


def _weighted(samples: _Samples, weights: Any, q: Any) -> tuple[Any, Any]:
    """The sorted rows, and the first element of each at which the weights reach each share q."""
    order = np.argsort(samples.rows)
    ordered, weights = (np.take_along_axis(each, order, -1) for each in (samples.rows, weights))
    weights = np.where(np.isnan(ordered), 0, weights) if samples.skips_nan else weights
    totals = weights.cumsum(-1, float)
    has_nothing = samples.count == 0
    if (weights < 0).any() or not (
        (np.isfinite(totals[..., -1:]) & (totals[..., -1:] > 0)) | has_nothing
    ).all():
        raise ValueError("weights must be finite, not negative, and not all zero")
    # Running sums need not ascend in their last bits, so an element without weight is ruled out by itself.
    counts = weights > 0
    shares = totals / np.where(counts, totals, 0).max(-1, keepdims=True)
    shares = shares.astype(q.dtype) if q.dtype.kind == "f" else shares
    reached = counts[..., None, :] & (shares[..., None, :] >= array_of(q[:, None], None, ordered))
    return ordered, np.take_along_axis(ordered, reached.argmax(-1), -1)


def _quantile_function(name: str, whole: int, skips_nan: bool, summary: str) -> Any:
    def function(
        a: ArrayLike,
        q: ArrayLike,
        axis: Axes = None,
        out: Any = None,
        overwrite_input: bool = False,
        method: str = "linear",
        keepdims: bool = False,
        *,
        weights: ArrayLike = None,
    ) -> Any:
        a, shares = array_of(a), on_host(q) if whole == 1 else on_host(q) / whole
        if a.dtype.kind == "c":
            raise TypeError("a must be an array of real numbers")
        if not numpy.all((shares >= 0) & (shares <= 1)):
            raise ValueError(f"q must be in the range [0, {whole}]")
        if method not in _PICKING | _INTERPOLATING or (weights is not None and method != "inverted_cdf"):
            known = ", ".join(_PICKING | _INTERPOLATING) if weights is None else "inverted_cdf, given weights"
            raise ValueError(f"{method!r} is not among the methods: {known}")
        samples, flat = _Samples(a, axis, skips_nan), numpy.ravel(shares)
        if skips_nan and a.size == 0:
            return np.nanmean(a, axis, out=out, keepdims=keepdims)
        if samples.rows.shape[-1] == 0:
            raise IndexError("there are no elements to take a quantile of")
        if weights is not None:
            weights = np.broadcast_to(spread_weights(weights, a, axis), a.shape)
            ordered, values = _weighted(samples, as_rows(weights, samples.axes), flat)
            return samples.result(values, ordered, shares.shape, out, keepdims)

        ordered = np.sort(samples.rows)
        count = samples.count.astype(inexact(flat.dtype)) if samples.skips_nan else samples.count
        places = (_PICKING | _INTERPOLATING)[method](samples.xp, count, flat)
        if method in _PICKING or (method == "linear" and flat.dtype.kind != "f"):
            values = samples.at(ordered, places)
        else:
            dtype = numpy.result_type(a.dtype, 0.0 if type(q) in (int, float) else places.dtype)
            values = _interpolated(samples, ordered, places, dtype)
        return samples.result(values, ordered, shares.shape, out, keepdims)

    return export_beside_data(named(function, name, summary))


quantile = _quantile_function(
    "quantile", 1, False, "The value a share q of the way through the sorted elements."
)
percentile = _quantile_function("percentile", 100, False, "`quantile`, with q in percent.")
nanquantile = _quantile_function("nanquantile", 1, True, "`quantile` of the elements that are not NaN.")
nanpercentile = _quantile_function(
    "nanpercentile", 100, True, "`percentile` of the elements that are not NaN."
)
