"""Reductions. One over all axes gives a scalar, and waits for nothing."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy

import cltensor
import cltensor.numpy as np
from cltensor import Array

from ._convert import (
    NO_VALUE,
    ArrayLike,
    Axes,
    DTypeLike,
    as_array,
    axis_index,
    axis_tuple,
    cast,
    finish,
    mask_of,
)
from ._dispatch import export, export_beside_data, named
from ._dtypes import dtype_of, inexact


@export_beside_data
def sum(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Any = None,
    keepdims: bool = False,
    initial: ArrayLike = NO_VALUE,
    where: ArrayLike = True,
) -> Any:
    """The sum, which is about as accurate as a pairwise one."""
    return np.add.reduce(a, axis, dtype, out, keepdims, initial, where)


@export_beside_data
def prod(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Any = None,
    keepdims: bool = False,
    initial: ArrayLike = NO_VALUE,
    where: ArrayLike = True,
) -> Any:
    """The product."""
    return np.multiply.reduce(a, axis, dtype, out, keepdims, initial, where)


def _extremum(name: str, ufunc: str, documentation: str) -> Callable[..., Any]:
    def function(
        a: ArrayLike,
        axis: Axes = None,
        out: Any = None,
        keepdims: bool = False,
        initial: ArrayLike = NO_VALUE,
        where: ArrayLike = True,
    ) -> Any:
        return getattr(np, ufunc).reduce(a, axis, None, out, keepdims, initial, where)

    return export_beside_data(named(function, name, documentation))


max = _extremum("max", "maximum", "The largest element; NaN if any is.")
min = _extremum("min", "minimum", "The smallest element; NaN if any is.")
amax = _extremum("amax", "maximum", "The same as `max`.")
amin = _extremum("amin", "minimum", "The same as `min`.")


@export
def minmax(
    a: ArrayLike,
    axis: Axes = None,
    out: Any = None,
    keepdims: bool = False,
    initial: ArrayLike = NO_VALUE,
    where: ArrayLike = True,
) -> tuple[Any, Any]:
    """The results of `min` and `max`. `out` is a pair, and `initial` may be one."""
    if out is not None and not isinstance(out, tuple):
        raise TypeError("out must be a tuple of two arrays")
    low_out, high_out = (None, None) if out is None else out
    low, high = initial if isinstance(initial, tuple) else (initial, initial)
    return min(a, axis, low_out, keepdims, low, where), max(a, axis, high_out, keepdims, high, where)


@export_beside_data
def ptp(a: ArrayLike, axis: Axes = None, out: Any = None, keepdims: bool = False) -> Any:
    """The largest element minus the smallest."""
    return np.subtract(max(a, axis, None, keepdims), min(a, axis, None, keepdims), out)


@export_beside_data
def any(
    a: ArrayLike, axis: Axes = None, out: Any = None, keepdims: bool = False, *, where: ArrayLike = True
) -> Any:
    """Whether any element is nonzero."""
    return np.logical_or.reduce(a, axis, bool, out, keepdims, where=where)


@export_beside_data
def all(
    a: ArrayLike, axis: Axes = None, out: Any = None, keepdims: bool = False, *, where: ArrayLike = True
) -> Any:
    """Whether every element is nonzero."""
    return np.logical_and.reduce(a, axis, bool, out, keepdims, where=where)


@export_beside_data
def count_nonzero(a: ArrayLike, axis: Axes = None, *, keepdims: bool = False) -> Any:
    """How many elements are nonzero."""
    return np.add.reduce(cast(as_array(a), bool), axis, None, None, keepdims)


def _position(name: str, find: Callable[..., Array], extremum: Callable[..., Any]) -> Callable[..., Any]:
    def function(a: ArrayLike, axis: int | None = None, out: Any = None, *, keepdims: bool = False) -> Any:
        x, search = as_array(a), find
        axis = None if axis is None or (x.ndim == 0 and axis in (0, -1)) else axis_index(axis, x.ndim)
        if x.dtype.kind == "c":
            x, search = cltensor.isnan(x) | (x == as_array(extremum(x, axis, keepdims=True))), cltensor.argmax
        if out is not None and not numpy.can_cast(out.dtype, numpy.intp):
            raise TypeError(f"{name} cannot write its positions to {out.dtype}")
        return finish(search(x, axis, keepdims=keepdims is not NO_VALUE and keepdims), out, "unsafe")

    documentation = f"The position of the first NaN, or else of the first {name[3:]}imum."
    return export_beside_data(named(function, name, documentation))


argmax = _position("argmax", cltensor.argmax, max)
argmin = _position("argmin", cltensor.argmin, min)


def _count(x: Array, axis: Axes, keepdims: bool, mask: Array | None) -> Any:
    """How many elements each result stands for."""
    if mask is None:
        return math.prod(x.shape[each] for each in axis_tuple(axis, x.ndim))
    return count_nonzero(cltensor.broadcast_to(mask, x.shape), axis, keepdims=keepdims)


def _divided(total: Any, count: Any) -> Array:
    """The quotient in the type of `total`."""
    return cast(as_array(total / count), total.dtype)


@export_beside_data
def mean(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Any = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Any:
    """The mean. Bools and integers give float64."""
    x = as_array(a)
    dtype = inexact(dtype_of(x)) if dtype is None else numpy.dtype(dtype)
    mask, keepdims = mask_of(where, x.device), keepdims is not NO_VALUE and keepdims
    if mask is None and dtype.kind in "fc":
        return finish(
            cltensor.mean(cast(x, dtype), axis_tuple(axis, x.ndim), keepdims=keepdims), out, "unsafe"
        )
    total = sum(x, axis, numpy.float32 if dtype == numpy.float16 else dtype, None, keepdims, where=where)
    return finish(cast(_divided(total, _count(x, axis, keepdims, mask)), dtype), out, "unsafe")


def _variance(
    x: Array, axis: Axes, dtype: DTypeLike, ddof: float, keepdims: bool, where: ArrayLike, centre: ArrayLike
) -> Array:
    mask = mask_of(where, x.device)
    count = _count(x, axis, keepdims, mask)
    if dtype is None and mask is None and centre is None and count > ddof:
        x = cast(x, inexact(dtype_of(x)))
        return cltensor.var(x, axis_tuple(axis, x.ndim), correction=float(ddof), keepdims=keepdims)
    distances = np.subtract(x, mean(x, axis, dtype, None, True, where=where) if centre is None else centre)
    squares = distances.real**2 + distances.imag**2 if distances.dtype.kind == "c" else distances**2
    total = sum(
        squares, axis, inexact(squares.dtype) if dtype is None else dtype, None, keepdims, where=where
    )
    return _divided(total, np.maximum(count - ddof, 0))


def _spread(name: str, documentation: str) -> Callable[..., Any]:
    def function(
        a: ArrayLike,
        axis: Axes = None,
        dtype: DTypeLike = None,
        out: Any = None,
        ddof: float = 0,
        keepdims: bool = False,
        *,
        where: ArrayLike = True,
        mean: ArrayLike = None,
        correction: float = NO_VALUE,
    ) -> Any:
        if correction is not NO_VALUE:
            if ddof != 0:
                raise ValueError("ddof and correction can't be provided simultaneously.")
            ddof = correction
        keepdims, mean = keepdims is not NO_VALUE and keepdims, None if mean is NO_VALUE else mean
        result = _variance(as_array(a), axis, dtype, ddof, keepdims, where, mean)
        if name == "std":
            result = cast(as_array(np.sqrt(result)), dtype_of(result))
        return finish(result, out, "unsafe")

    return export_beside_data(named(function, name, documentation))


var = _spread("var", "The variance: the squared distances from the mean, summed, over N - ddof.")
std = _spread("std", "The square root of `var`.")
