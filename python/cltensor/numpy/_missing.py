"""Reductions and scans that leave NaN out. None warns of a slice that is all NaN: that would take a wait."""

from __future__ import annotations

from typing import Any

import numpy

import cltensor
import cltensor.numpy as np

from ._convert import NO_VALUE, ArrayLike, Axes, DTypeLike, as_array, wrap
from ._dispatch import export, export_beside_data
from ._operands import array_of, deliver


def _may_have_nan(a: Any) -> bool:
    return a.dtype.kind in "fc"


def _filled(a: ArrayLike, value: float) -> Any:
    a = array_of(a)
    return np.where(np.isnan(a), value, a) if _may_have_nan(a) else a


def _present(a: Any, where: Any) -> Any:
    return ~np.isnan(a) if where is NO_VALUE else ~np.isnan(a) & where


@export_beside_data
def nansum(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Any = None,
    keepdims: Any = NO_VALUE,
    initial: Any = NO_VALUE,
    where: Any = NO_VALUE,
) -> Any:
    """`sum`, with 0 for NaN."""
    return np.sum(_filled(a, 0), axis, dtype, out, keepdims, initial, where)


@export_beside_data
def nanprod(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Any = None,
    keepdims: Any = NO_VALUE,
    initial: Any = NO_VALUE,
    where: Any = NO_VALUE,
) -> Any:
    """`prod`, with 1 for NaN."""
    return np.prod(_filled(a, 1), axis, dtype, out, keepdims, initial, where)


@export
def nancumsum(a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: Any = None) -> Any:
    """`cumsum`, with 0 for NaN."""
    return np.cumsum(_filled(a, 0), axis, dtype, out)


@export
def nancumprod(a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: Any = None) -> Any:
    """`cumprod`, with 1 for NaN."""
    return np.cumprod(_filled(a, 1), axis, dtype, out)


def _extreme(
    reduce: Any, worst: float, a: Any, axis: Axes, out: Any, keepdims: Any, initial: Any, where: Any
) -> Any:
    """`worst` is the infinity that never wins."""
    if not _may_have_nan(a):
        return reduce(a, axis, out, keepdims, initial, where)
    worst = a.dtype.type(complex(worst, worst) if a.dtype.kind == "c" else worst)
    has_start = initial is not NO_VALUE and initial == initial
    start = initial if has_start or initial is NO_VALUE else worst
    result = reduce(_filled(a, worst), axis, None, keepdims, start, where)
    if not has_start:
        result = np.where(_present(a, where).any(axis, keepdims=keepdims), result, numpy.nan)
    return deliver(result, out, "unsafe")


@export_beside_data
def nanmax(
    a: ArrayLike,
    axis: Axes = None,
    out: Any = None,
    keepdims: Any = NO_VALUE,
    initial: Any = NO_VALUE,
    where: Any = NO_VALUE,
) -> Any:
    """The largest element that is not NaN."""
    return _extreme(np.max, -numpy.inf, array_of(a), axis, out, keepdims, initial, where)


@export_beside_data
def nanmin(
    a: ArrayLike,
    axis: Axes = None,
    out: Any = None,
    keepdims: Any = NO_VALUE,
    initial: Any = NO_VALUE,
    where: Any = NO_VALUE,
) -> Any:
    """The smallest element that is not NaN."""
    return _extreme(np.min, numpy.inf, array_of(a), axis, out, keepdims, initial, where)


def _with_a_number_in_each_slice(a: ArrayLike, axis: int | None, worst: float) -> Any:
    a = array_of(a)
    if _may_have_nan(a) and a.size and np.isnan(a).all(axis).any():
        raise ValueError("All-NaN slice encountered")
    return _filled(a, worst)


@export_beside_data
def nanargmax(a: ArrayLike, axis: int | None = None, out: Any = None, *, keepdims: Any = NO_VALUE) -> Any:
    """Where the largest element is that is not NaN. It waits, to check that there is one."""
    return np.argmax(_with_a_number_in_each_slice(a, axis, -numpy.inf), axis, out, keepdims=keepdims)


@export_beside_data
def nanargmin(a: ArrayLike, axis: int | None = None, out: Any = None, *, keepdims: Any = NO_VALUE) -> Any:
    """Where the smallest element is that is not NaN. It waits, to check that there is one."""
    return np.argmin(_with_a_number_in_each_slice(a, axis, numpy.inf), axis, out, keepdims=keepdims)


def _mean_of_present(
    terms: Any, present: Any, axis: Axes, dtype: DTypeLike, keepdims: Any, ddof: Any = 0
) -> Any:
    dtype = terms.dtype if dtype is None else numpy.dtype(dtype)
    wide = numpy.promote_types(dtype, numpy.float32)
    total = np.where(present, terms, 0).sum(axis, wide, keepdims=keepdims)
    freedom = present.sum(axis, keepdims=keepdims).astype(numpy.finfo(wide).dtype) - ddof
    return (total / np.where(freedom > 0, freedom, numpy.nan)).astype(dtype)


def _check_inexact(dtype: DTypeLike, out: Any) -> None:
    if any(
        each is not None and numpy.dtype(each).kind not in "fc"
        for each in (dtype, getattr(out, "dtype", None))
    ):
        raise TypeError("If a is inexact, then dtype and out must be inexact")


@export_beside_data
def nanmean(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Any = None,
    keepdims: Any = NO_VALUE,
    *,
    where: Any = NO_VALUE,
) -> Any:
    """The mean of the elements that are not NaN."""
    a = array_of(a)
    if not _may_have_nan(a):
        return np.mean(a, axis, dtype, out, keepdims, where=where)
    _check_inexact(dtype, out)
    return deliver(_mean_of_present(a, _present(a, where), axis, dtype, keepdims), out, "unsafe")


@export_beside_data
def nanvar(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Any = None,
    ddof: float = 0,
    keepdims: Any = NO_VALUE,
    *,
    where: Any = NO_VALUE,
    mean: Any = NO_VALUE,
    correction: Any = NO_VALUE,
) -> Any:
    """The variance of the elements that are not NaN."""
    a = array_of(a)
    if not _may_have_nan(a):
        return np.var(a, axis, dtype, out, ddof, keepdims, where=where, mean=mean, correction=correction)
    _check_inexact(dtype, out)
    if correction is not NO_VALUE and ddof != 0:
        raise ValueError("ddof and correction can't be provided simultaneously.")
    present = _present(a, where)
    centre = _mean_of_present(a, present, axis, dtype, True) if mean is NO_VALUE else mean
    distance = (a - centre).astype(a.dtype)
    squares = distance.real**2 + distance.imag**2 if a.dtype.kind == "c" else distance**2
    ddof = ddof if correction is NO_VALUE else correction
    return deliver(_mean_of_present(squares, present, axis, dtype, keepdims, ddof), out, "unsafe")


@export_beside_data
def nanstd(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Any = None,
    ddof: float = 0,
    keepdims: Any = NO_VALUE,
    **options: Any,
) -> Any:
    """The square root of `nanvar`, whose options it has."""
    variance = nanvar(a, axis, dtype, out, ddof, keepdims, **options)
    return np.sqrt(variance, out=out)


@export_beside_data
def nan_to_num(
    x: ArrayLike, copy: bool = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Any:
    """Numbers in place of NaN and the infinities: by default 0, and the limits of the type."""
    a = wrap(cltensor.copy(as_array(x))) if copy else array_of(x)
    if _may_have_nan(a):
        limits = numpy.finfo(a.dtype)
        given = (nan, limits.max if posinf is None else posinf, limits.min if neginf is None else neginf)
        nan, posinf, neginf = (array_of(each, limits.dtype, a) for each in given)
        parts = wrap(cltensor.view_as_real(as_array(a))) if a.dtype.kind == "c" else a
        if a.dtype.kind == "c":
            nan, posinf, neginf = nan[..., None], posinf[..., None], neginf[..., None]
        finite = np.where(np.isinf(parts), np.where(parts > 0, posinf, neginf), parts)
        parts[...] = np.where(np.isnan(parts), nan, finite)
    return a if a.ndim else a[()]
