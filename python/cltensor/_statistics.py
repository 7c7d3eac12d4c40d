"""Statistics beyond the standard, and comparisons of whole arrays."""

from __future__ import annotations

from typing import Any

import cltensor

from . import _dtypes
from ._arguments import device_among, integers
from ._array import Array, Axes, Operand
from ._calls import OPTIONAL, operation, unary
from ._creation import arange, asarray, astype, result_type
from ._device import Device
from ._exact import Numbers, Parts, comparable, exact_pair, near_zero
from ._host import default_float
from ._reductions import mean
from ._views import moveaxis

_nansum = operation("clt_nansum", axes=OPTIONAL)
_nanmean = operation("clt_nanmean", axes=OPTIONAL)
_nanmax = operation("clt_nanmax", axes=OPTIONAL)
_nanmin = operation("clt_nanmin", axes=OPTIONAL)
_median = operation("clt_median", axes=OPTIONAL)
_nanvar = operation("clt_nanvar", axes=OPTIONAL)
_nanstd = operation("clt_nanstd", axes=OPTIONAL)
_vector_norm = operation("clt_vector_norm", axes=OPTIONAL)
_average = operation("clt_average", axes=OPTIONAL)
_quantile = operation("clt_quantile", axes=OPTIONAL)
_cov = operation("clt_cov")
_corrcoef = operation("clt_corrcoef")
_histogram = operation("clt_histogram", weights=OPTIONAL)
_interp = operation("clt_interp")
_isclose = operation("clt_isclose")
_array_equal = operation("clt_array_equal")

nan_to_num = unary("nan_to_num", "x with 0 for NaN, and its type's limits for the infinities.")


def nansum(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The sum of the elements that are not NaN."""
    return _nansum(x, axis, keepdims)


def nanmean(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The mean of the elements that are not NaN."""
    return _nanmean(x, axis, keepdims)


def nanmax(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The largest element that is not NaN."""
    return _nanmax(x, axis, keepdims)


def nanmin(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The smallest element that is not NaN."""
    return _nanmin(x, axis, keepdims)


def median(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The middle of the sorted elements; NaN if any is."""
    return _median(x, axis, keepdims)


def nanvar(x: Array, /, axis: Axes = None, *, correction: float = 0.0, keepdims: bool = False) -> Array:
    """The variance of the elements that are not NaN."""
    return _nanvar(near_zero(x, axis), axis, correction, keepdims)


def nanstd(x: Array, /, axis: Axes = None, *, correction: float = 0.0, keepdims: bool = False) -> Array:
    """The square root of `nanvar`."""
    return _nanstd(near_zero(x, axis), axis, correction, keepdims)


def average(x: Array, /, axis: Axes = None, weights: Array | None = None, *, keepdims: bool = False) -> Array:
    """sum(x * weights) / sum(weights). Weights with as many axes as `axis` run along it; others broadcast."""
    if weights is None:
        return mean(x, axis, keepdims=keepdims)
    x = asarray(x)
    weights = asarray(weights, device=x.device)
    if axis is not None and weights.ndim == len(integers(axis)) < x.ndim:
        padded = weights.reshape(weights.shape + (1,) * (x.ndim - weights.ndim))
        weights = moveaxis(padded, range(weights.ndim), axis)
    return _average(x, weights, axis, keepdims)


def quantile(x: Array, q: float, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The value a fraction q of the way through the sorted elements, interpolated linearly."""
    return _quantile(x, q, axis, keepdims)


def vector_norm(x: Array, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2) -> Array:
    """sum(|x| ** ord) ** (1 / ord). Order 0 counts the nonzero elements, and inf gives the largest |x|."""
    return _vector_norm(x, axis, ord, keepdims)


def cov(x: Array, /, *, correction: float = 1.0) -> Array:
    """The covariances of the rows of a matrix."""
    return _cov(near_zero(x, -1), correction)


def corrcoef(x: Array, /) -> Array:
    """The correlation coefficients of the rows of a matrix."""
    return _corrcoef(near_zero(x, -1))


def histogram(x: Array, /, bins: Array, *, weights: Array | None = None) -> tuple[Array, Array]:
    """How many elements, or how much weight, lie between each two of the edges `bins`; and those edges."""
    if isinstance(x, Array) and isinstance(bins, Array):
        bins = asarray(bins, device=x.device)
    counts = _histogram(*comparable(x, bins), weights)
    return counts, asarray(bins, device=counts.device)


def _interp_in_parts(x: Array | Numbers, xp: Array | Numbers, fp: Array, after: Array) -> Array:
    """Interpolates between evenly spaced knots instead, at the same fraction of the same interval."""
    points, knots, spacing = Parts.of(x, fp.device), Parts.of(xp, fp.device), 2**31
    left, right = cltensor.maximum(after - 1, 0), cltensor.minimum(after, xp.shape[0] - 1)
    fraction = cltensor.clip((points - knots[left]) / (knots[right] - knots[left]), 0, 1)
    fraction = cltensor.where(knots.rest[left] == -cltensor.inf, points.rest > -cltensor.inf, fraction)
    places = left * spacing + astype(fraction * spacing, _dtypes.int64)
    values = _interp(places, arange(xp.shape[0], device=fp.device) * spacing, fp)
    return cltensor.where(cltensor.isnan(points.rest), cltensor.nan, values)


def interp(x: Operand, xp: Array, fp: Array, /) -> Array:
    """The piecewise linear function through the points (xp, fp), at x."""
    device = device_among((x, xp, fp))
    given = [each if isinstance(each, Array) else asarray(each, device=device) for each in (xp, fp)]
    points = x if isinstance(x, Array | int | float) else asarray(x, device=device)
    inexact = [each for each in (points, *given) if isinstance(each, Array) and each.dtype.kind in "fc"]
    dtype = result_type(*inexact) if inexact else default_float(device)
    values = asarray(fp, dtype, device=device) if isinstance(fp, list | tuple) else given[1]
    pair = exact_pair(x, xp, device)
    if not any(isinstance(each, Numbers) for each in pair):
        return astype(_interp(*pair, values), dtype, copy=False)
    if given[0].ndim != 1 or given[0].shape != values.shape or not values.size:
        return _interp(points, *given)  # for its error
    result = _interp_in_parts(pair[0], pair[1], values, cltensor.searchsorted(xp, x, "right"))
    return astype(result, dtype, copy=False)


def _isclose_in_parts(pair: list[Any], rtol: float, atol: float, equal_nan: bool, device: Device) -> Array:
    first, second = (Parts.of(each, device) for each in pair)
    near = [each.as_array(_dtypes.float32, device) if isinstance(each, Numbers) else each for each in pair]
    size = abs(astype(near[1], _dtypes.float32))
    # The exact distance would wrap beyond 2**63, where the rounded one is as good.
    rough = abs(near[0] - astype(near[1], _dtypes.float32))
    close = cltensor.where(rough < 2**62, abs(first - second), rough) <= atol + rtol * size
    return cltensor.where(cltensor.isfinite(rough), close, _isclose(*near, rtol, atol, equal_nan))


def isclose(
    x1: Operand, x2: Operand, /, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Array:
    """Whether |x1 - x2| <= atol + rtol * |x2|."""
    device = device_among((x1, x2))
    pair = exact_pair(x1, x2, device)
    if any(isinstance(each, Numbers) for each in pair):
        return _isclose_in_parts(pair, rtol, atol, equal_nan, device)
    return _isclose(*pair, rtol, atol, equal_nan)


def allclose(
    x1: Operand, x2: Operand, /, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    """Whether `isclose` holds everywhere."""
    return bool(isclose(x1, x2, rtol, atol, equal_nan).all())


def array_equal(x1: Operand, x2: Operand, /) -> bool:
    """Whether the shapes and all elements are equal."""
    return bool(_array_equal(*comparable(x1, x2)))
