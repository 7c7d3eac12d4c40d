"""Reductions, statistics, and running sums and products. With no `axis`, a reduction takes them all."""

from __future__ import annotations

from collections.abc import Callable

from ._array import Array, Axes
from ._calls import OPTIONAL, operation
from ._creation import asarray, astype
from ._dtypes import DTypeLike
from ._exact import near_zero

_sum = operation("clt_sum_as", axes=OPTIONAL)
_prod = operation("clt_prod_as", axes=OPTIONAL)
_var = operation("clt_var", axes=OPTIONAL)
_std = operation("clt_std", axes=OPTIONAL)
_mean = operation("clt_mean", axes=OPTIONAL)
_max = operation("clt_max", axes=OPTIONAL)
_min = operation("clt_min", axes=OPTIONAL)
_argmax = operation("clt_argmax", axes=OPTIONAL)
_argmin = operation("clt_argmin", axes=OPTIONAL)
_any = operation("clt_any", axes=OPTIONAL)
_all = operation("clt_all", axes=OPTIONAL)
_count_nonzero = operation("clt_count_nonzero", axes=OPTIONAL)
_logsumexp = operation("clt_logsumexp", axes=OPTIONAL)
_cumulative_sum = operation("clt_cumulative_sum")
_cumulative_prod = operation("clt_cumulative_prod")


def sum(x: Array, /, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False) -> Array:
    """The sum. Without a `dtype`, bools and integers give 64-bit integers."""
    return _sum(x, axis, dtype, keepdims)


def prod(x: Array, /, axis: Axes = None, *, dtype: DTypeLike | None = None, keepdims: bool = False) -> Array:
    """The product. Without a `dtype`, bools and integers give 64-bit integers."""
    return _prod(x, axis, dtype, keepdims)


def var(x: Array, /, axis: Axes = None, *, correction: float = 0.0, keepdims: bool = False) -> Array:
    """The variance: the squared distances from the mean, summed, over N - correction."""
    return _var(near_zero(x, axis), axis, correction, keepdims)


def std(x: Array, /, axis: Axes = None, *, correction: float = 0.0, keepdims: bool = False) -> Array:
    """The square root of `var`."""
    return _std(near_zero(x, axis), axis, correction, keepdims)


def mean(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The mean. Bools and integers give float32."""
    return _mean(x, axis, keepdims)


def max(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The largest element; NaN if any is."""
    return _max(x, axis, keepdims)


def min(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The smallest element; NaN if any is."""
    return _min(x, axis, keepdims)


def argmax(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The position of the first NaN, or else of the first maximum."""
    return _argmax(x, axis, keepdims)


def argmin(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The position of the first NaN, or else of the first minimum."""
    return _argmin(x, axis, keepdims)


def any(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Whether any element is nonzero."""
    return _any(x, axis, keepdims)


def all(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Whether every element is nonzero."""
    return _all(x, axis, keepdims)


def count_nonzero(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """How many elements are nonzero."""
    return _count_nonzero(x, axis, keepdims)


def logsumexp(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """log(sum(exp(x))), without overflow."""
    return _logsumexp(x, axis, keepdims)


def _cumulative(
    function: Callable[..., Array], x: Array, axis: int | None, dtype: DTypeLike | None, include_initial: bool
) -> Array:
    x = asarray(x) if dtype is None else astype(x, dtype, copy=False)
    if axis is None and x.ndim > 1:
        raise ValueError(f"an array of shape {x.shape} needs an axis to run along")
    result = function(x, axis or 0, include_initial)
    return result if dtype is None else astype(result, dtype, copy=False)


def cumulative_sum(
    x: Array, /, *, axis: int | None = None, dtype: DTypeLike | None = None, include_initial: bool = False
) -> Array:
    """Running sums along an axis, which starts with an extra 0 if `include_initial`."""
    return _cumulative(_cumulative_sum, x, axis, dtype, include_initial)


def cumulative_prod(
    x: Array, /, *, axis: int | None = None, dtype: DTypeLike | None = None, include_initial: bool = False
) -> Array:
    """Running products along an axis, which starts with an extra 1 if `include_initial`."""
    return _cumulative(_cumulative_prod, x, axis, dtype, include_initial)
