"""Polynomials as vectors of coefficients, the highest power first."""

from __future__ import annotations

import functools
import operator
import warnings
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy

import cltensor.numpy as np

from ._bridge import is_watched
from ._convert import ArrayLike
from ._dispatch import export
from ._dtypes import NoDeviceForm, inexact
from ._operands import array_of, arrays_of, deliver, on_host, positions

Function = TypeVar("Function", bound=Callable[..., Any])


def _keeping_poly1d(function: Function) -> Function:
    """Lets a function of coefficients take poly1d objects, and then give them."""

    @functools.wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        if not any(isinstance(each, numpy.poly1d) for each in arguments):
            return function(*arguments, **options)
        result = function(
            *[each.coeffs if isinstance(each, numpy.poly1d) else each for each in arguments], **options
        )
        return tuple(map(numpy.poly1d, result)) if isinstance(result, tuple) else numpy.poly1d(result)

    return cast(Function, call)


def _aligned(a1: ArrayLike, a2: ArrayLike) -> list[Any]:
    """Both with as many coefficients."""
    pair = np.atleast_1d(*arrays_of(a1, a2))
    length = max(map(len, pair))
    return [np.pad(each, (length - len(each), 0)) for each in pair]


@export
@_keeping_poly1d
def polyadd(a1: ArrayLike, a2: ArrayLike) -> Any:
    """The sum of two polynomials."""
    return np.add(*_aligned(a1, a2))


@export
@_keeping_poly1d
def polysub(a1: ArrayLike, a2: ArrayLike) -> Any:
    """The difference of two polynomials."""
    return np.subtract(*_aligned(a1, a2))


def _without_leading_zeros(p: Any) -> Any:
    p = np.atleast_1d(p)
    if p.ndim > 1:
        raise ValueError("Polynomial must be 1d only.")
    trimmed = np.trim_zeros(p, "f")
    return trimmed if trimmed.size else np.zeros(1, p.dtype, device=p.device)


@export
@_keeping_poly1d
def polymul(a1: ArrayLike, a2: ArrayLike) -> Any:
    """The product of two polynomials."""
    return np.convolve(*map(_without_leading_zeros, arrays_of(a1, a2)))


@export
@_keeping_poly1d
def polydiv(u: ArrayLike, v: ArrayLike) -> tuple[Any, Any]:
    """The quotient and the remainder of two polynomials."""
    u, v = (each + 0.0 for each in np.atleast_1d(*arrays_of(u, v)))
    rest, factors, scale = u.astype(np.result_type(u, v)), [], 1.0 / v[0]
    for start in range(len(u) - len(v) + 1):
        factors.append(scale * rest[start])
        rest[start : start + len(v)] -= factors[-1] * v
    matters = on_host(~np.isclose(rest[:-1], 0, rtol=1e-14))
    quotient = np.stack(factors) if factors else np.zeros(1, rest.dtype, device=rest.device)
    return quotient, rest[int(numpy.append(matters, True).argmax()) :]


def _order(m: int) -> int:
    if int(m) < 0:
        raise ValueError(f"the order cannot be negative, but is {m}")
    return int(m)


@export
@_keeping_poly1d
def polyder(p: ArrayLike, m: int = 1) -> Any:
    """The mth derivative of a polynomial."""
    p = array_of(p)
    for _ in range(_order(m)):
        p = p[:-1] * positions(len(p), p)[:0:-1]
    return p


@export
@_keeping_poly1d
def polyint(p: ArrayLike, m: int = 1, k: ArrayLike = None) -> Any:
    """The mth antiderivative of a polynomial, with the constants k."""
    p, m = array_of(p), _order(m)
    constants = np.atleast_1d(array_of(0.0 if k is None else k, None, p))
    if len(constants) != 1 and len(constants) < m:
        raise ValueError("k must be a scalar or a rank-1 array of length 1 or >m.")
    for step in range(m):
        p = np.append(p / (len(p) - positions(len(p), p)), constants[step % len(constants)])
    return p


@export
def polyval(p: ArrayLike, x: ArrayLike) -> Any:
    """A polynomial's value at x, by Horner's scheme."""
    if isinstance(x, numpy.poly1d):
        raise NoDeviceForm("it composes a polynomial with a poly1d")
    p, x = arrays_of(p.coeffs if isinstance(p, numpy.poly1d) else p, x)
    y = np.zeros_like(x)
    for coefficient in p:
        y = y * x + coefficient
    return deliver(y) if len(p) else y


@export
def poly(seq_of_zeros: ArrayLike) -> Any:
    """The polynomial with these roots, and 1 as its first coefficient."""
    roots = np.atleast_1d(array_of(seq_of_zeros))
    if roots.ndim != 1:
        raise NoDeviceForm("it needs the eigenvalues of a matrix")
    if roots.size == 0:
        return 1.0
    roots = roots.astype(roots.dtype if roots.dtype.char in "fFD" else float)
    p = np.ones(1, roots.dtype, device=roots.device)
    for root in roots:
        p = np.pad(p, (0, 1)) - np.pad(root * p, (1, 0))
    is_real = roots.dtype.kind == "c" and np.array_equal(np.sort(roots), np.sort(roots.conj()))
    return p.real.copy() if is_real else p


@export
def vander(x: ArrayLike, N: int | None = None, increasing: bool = False) -> Any:
    """A column for each of the first N powers of a vector, the highest first."""
    a = array_of(x)
    if a.ndim != 1:
        raise ValueError("x must be a one-dimensional array or sequence.")
    count, dtype = len(a) if N is None else operator.index(N), numpy.promote_types(a.dtype, int)
    powers = np.ones((len(a), count), dtype, device=a.device)
    powers[:, 1:] = np.broadcast_to(a[:, None], powers[:, 1:].shape).cumprod(1, dtype)
    return powers if increasing else powers[:, ::-1].copy()


def _triangular_factor(columns: Any, count: int) -> tuple[Any, Any]:
    """Householder's reflections, which clear the first `count` columns below their diagonal.

    `columns` has a column in each row. Gives the first rows of the result, as an ordinary matrix, and what is
    left of the other columns, whose lengths are the residuals of least squares.
    """
    rows = []
    for done in range(min(count, columns.shape[1])):
        pivot = columns[0]
        length = np.sqrt((abs(pivot) ** 2).sum())
        normal = pivot.copy()
        normal[0] += np.where(pivot[0] == 0, 1, pivot[0] / abs(pivot[0])) * length
        scale = np.where(length == 0, 0, 1 / (length * (length + abs(pivot[0]))))
        columns = columns - (columns * normal.conj()).sum(1, keepdims=True) * scale * normal
        rows.append(np.pad(columns[:, 0], (done, 0)))
        columns = columns[1:, 1:]
    return np.stack(rows), columns


@export
def polyfit(
    x: ArrayLike,
    y: ArrayLike,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: ArrayLike = None,
    cov: Any = False,
) -> Any:
    """The polynomial of least squares. The device reduces the problem to a triangle, for the host."""
    x, y = (each.astype(inexact(each.dtype)) for each in arrays_of(x, y))
    order = _order(deg) + 1
    if x.ndim != 1 or x.size == 0 or y.ndim not in (1, 2) or len(y) != len(x):
        raise TypeError(
            f"x must be a vector, not empty, and y as long, but they have shapes {x.shape} and {y.shape}"
        )
    powers, targets = vander(x, order).T, y.reshape(len(y), -1).T
    if w is not None:
        w = array_of(w, None, x)
        if w.shape != x.shape:
            raise TypeError("expected w and y to have the same length")
        powers, targets = powers * w, targets * w
    lengths = np.sqrt((powers * powers).sum(1, keepdims=True))
    triangle, left = _triangular_factor(np.concatenate([powers / lengths, targets]), order)
    xp: Any = np if is_watched(triangle) else numpy  # a gradient cannot pass the host
    factor, projected = xp.hsplit(xp.asarray(triangle), [order])
    factor, scale = factor if powers.dtype.kind == "c" else factor.real, xp.asarray(lengths)
    rcond = len(x) * numpy.finfo(x.dtype).eps if rcond is None else rcond
    solution, _, rank, singular_values = xp.linalg.lstsq(factor, projected, rcond)
    coefficients = array_of((solution / scale).reshape(order, *y.shape[1:]), None, x)
    residuals = (abs(left) ** 2).sum(1)[: None if rank == order < len(x) else 0]
    if full:
        return coefficients, residuals, rank, array_of(singular_values, None, x), rcond
    if rank < order:
        warnings.warn("Polyfit may be poorly conditioned", numpy.exceptions.RankWarning, stacklevel=3)
    if not cov:
        return coefficients
    if cov != "unscaled" and len(x) <= order:
        raise ValueError("the number of data points must exceed order to scale the covariance matrix")
    unscaled = array_of(xp.linalg.inv(factor.conj().T @ factor) / (scale * scale.T), None, x)
    variance = 1 if cov == "unscaled" else residuals / (len(x) - order)
    return coefficients, (unscaled if y.ndim == 1 else unscaled[..., None]) * variance
