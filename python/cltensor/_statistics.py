"""Statistics beyond the standard, and comparisons of whole arrays."""

from __future__ import annotations

from ._arguments import AXES, BOOL, DOUBLE, OPTIONAL_TENSOR, TENSOR, integers
from ._array import Array, Axes, Operand
from ._calls import operation, unary
from ._creation import asarray
from ._reductions import mean
from ._views import moveaxis

_nansum = operation("clt_nansum", TENSOR, AXES, BOOL)
_nanmean = operation("clt_nanmean", TENSOR, AXES, BOOL)
_nanmax = operation("clt_nanmax", TENSOR, AXES, BOOL)
_nanmin = operation("clt_nanmin", TENSOR, AXES, BOOL)
_median = operation("clt_median", TENSOR, AXES, BOOL)
_nanvar = operation("clt_nanvar", TENSOR, AXES, DOUBLE, BOOL)
_nanstd = operation("clt_nanstd", TENSOR, AXES, DOUBLE, BOOL)
_vector_norm = operation("clt_vector_norm", TENSOR, AXES, DOUBLE, BOOL)
_average = operation("clt_average", TENSOR, TENSOR, AXES, BOOL)
_quantile = operation("clt_quantile", TENSOR, DOUBLE, AXES, BOOL)
_cov = operation("clt_cov", TENSOR, DOUBLE)
_histogram = operation("clt_histogram", TENSOR, TENSOR, OPTIONAL_TENSOR)
_interp = operation("clt_interp", TENSOR, TENSOR, TENSOR)
_isclose = operation("clt_isclose", TENSOR, TENSOR, DOUBLE, DOUBLE, BOOL)
_allclose = operation("clt_allclose", TENSOR, TENSOR, DOUBLE, DOUBLE, BOOL)
_array_equal = operation("clt_array_equal", TENSOR, TENSOR)

nan_to_num = unary("nan_to_num", "x with 0 for NaN, and its type's limits for the infinities.")
corrcoef = unary("corrcoef", "The correlation coefficients of the rows of a matrix.")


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
    return _nanvar(x, axis, correction, keepdims)


def nanstd(x: Array, /, axis: Axes = None, *, correction: float = 0.0, keepdims: bool = False) -> Array:
    """The square root of `nanvar`."""
    return _nanstd(x, axis, correction, keepdims)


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
    return _cov(x, correction)


def histogram(x: Array, /, bins: Array, *, weights: Array | None = None) -> tuple[Array, Array]:
    """How many elements, or how much weight, lie between each two of the edges `bins`; and those edges."""
    x = asarray(x)
    edges = asarray(bins, device=x.device)
    return _histogram(x, edges, weights), edges


def interp(x: Operand, xp: Array, fp: Array, /) -> Array:
    """The piecewise linear function through the points (xp, fp), at x."""
    return _interp(x, xp, fp)


def isclose(
    x1: Operand, x2: Operand, /, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Array:
    """Whether |x1 - x2| <= atol + rtol * |x2|."""
    return _isclose(x1, x2, rtol, atol, equal_nan)


def allclose(
    x1: Operand, x2: Operand, /, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    """Whether `isclose` holds everywhere."""
    return bool(_allclose(x1, x2, rtol, atol, equal_nan))


def array_equal(x1: Operand, x2: Operand, /) -> bool:
    """Whether the shapes and all elements are equal."""
    return bool(_array_equal(x1, x2))
