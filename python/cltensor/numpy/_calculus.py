"""Differences, derivatives, integrals and interpolation of sampled functions."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy

import cltensor
import cltensor.numpy as np

from ._convert import NO_VALUE, ArrayLike, Axes, as_array, axis_index, axis_tuple, check_cast, is_number, wrap
from ._dispatch import export, export_beside_data
from ._dtypes import inexact
from ._operands import along, array_of, arrays_of, deliver


@export
def diff(a: ArrayLike, n: int = 1, axis: int = -1, prepend: Any = NO_VALUE, append: Any = NO_VALUE) -> Any:
    """Each element's successor along an axis minus the element, n times over."""
    if n == 0:
        return a
    if n < 0:
        raise ValueError(f"order must be non-negative but got {n}")
    a = array_of(a)
    if a.ndim == 0:
        raise ValueError("diff requires input that is at least one dimensional")
    axis = axis_index(axis, a.ndim)
    pieces = [array_of(each, None, a) for each in (prepend, a, append) if each is not NO_VALUE]
    if len(pieces) > 1:
        one_position = (*a.shape[:axis], 1, *a.shape[axis + 1 :])
        a = np.concatenate(
            [each if each.ndim else np.broadcast_to(each, one_position) for each in pieces], axis
        )
    return wrap(cltensor.diff(as_array(a), axis=axis, n=min(operator.index(n), a.shape[axis] + 1)))


@export
def ediff1d(ary: ArrayLike, to_end: ArrayLike = None, to_begin: ArrayLike = None) -> Any:
    """The differences of the flattened array, between further elements."""
    a = array_of(ary).reshape(-1)
    pieces = [array_of(each, None, a) for each in (to_begin, a[1:] - a[:-1], to_end) if each is not None]
    return np.concatenate(pieces, None, dtype=a.dtype)


def _evenly_spaced_slopes(f: Any, step: Any, edge_order: int) -> list[Any]:
    inner = (f[2:] - f[:-2]) / (2.0 * step)
    if edge_order == 1:
        return [(f[1:2] - f[:1]) / step, inner, (f[-1:] - f[-2:-1]) / step]
    first = -1.5 / step * f[:1] + 2.0 / step * f[1:2] - 0.5 / step * f[2:3]
    return [first, inner, 0.5 / step * f[-3:-2] - 2.0 / step * f[-2:-1] + 1.5 / step * f[-1:]]


def _unevenly_spaced_slopes(f: Any, steps: Any, edge_order: int) -> list[Any]:
    """Those of the parabola through each three neighbours, in Newton's form."""
    chords = (f[1:] - f[:-1]) / steps
    bends = (chords[1:] - chords[:-1]) / (steps[1:] + steps[:-1])
    inner = (chords[:-1] * steps[1:] + chords[1:] * steps[:-1]) / (steps[1:] + steps[:-1])
    if edge_order == 1:
        return [chords[:1], inner, chords[-1:]]
    return [chords[:1] - bends[:1] * steps[:1], inner, chords[-1:] + bends[-1:] * steps[-1:]]


def _slopes(a: Any, axis: int, spacing: Any, edge_order: int) -> Any:
    f = np.moveaxis(a, axis, 0)
    if np.ndim(spacing):
        places = array_of(spacing, None, a)
        if places.shape != f.shape[:1]:
            raise ValueError(
                f"a spacing is a number, or a vector of {len(f)} places, not of shape {places.shape}"
            )
    if len(f) <= edge_order:
        raise ValueError(f"a gradient with edge_order={edge_order} needs at least {edge_order + 1} elements")
    if np.ndim(spacing):
        steps = diff(places.astype(inexact(places.dtype), copy=False)).reshape((-1,) + (1,) * (a.ndim - 1))
        pieces = _unevenly_spaced_slopes(f, steps, edge_order)
    else:
        pieces = _evenly_spaced_slopes(f, spacing, edge_order)
    return np.concatenate([np.moveaxis(piece, 0, axis) for piece in pieces], axis, dtype=a.dtype)


@export
def gradient(f: ArrayLike, *varargs: Any, axis: Axes = None, edge_order: int = 1) -> Any:
    """The derivative along each axis, by central differences. A spacing is a step or a vector of places."""
    a = arrays_of(f, *[each for each in varargs if not is_number(each)])[0]
    axes = axis_tuple(axis, a.ndim)
    spacings = varargs or (1.0,)
    if len(spacings) == 1 and np.ndim(spacings[0]) == 0:
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"there are {len(spacings)} spacings for {len(axes)} axes")
    if edge_order > 2:
        raise ValueError("'edge_order' greater than 2 not supported")
    a = a.astype(float) if a.dtype.kind in "iu" else a
    results = tuple(
        _slopes(a, each, spacing, edge_order) for each, spacing in zip(axes, spacings, strict=True)
    )
    return results[0] if len(results) == 1 else results


@export_beside_data
def trapezoid(y: ArrayLike, x: ArrayLike = None, dx: Any = 1.0, axis: int = -1) -> Any:
    """The integral along an axis, by the trapezoidal rule, over the places x or in steps of dx."""
    y, x = (array_of(y), None) if x is None else arrays_of(y, x)
    at = axis_index(axis, y.ndim)
    if x is not None:
        dx = diff(x).reshape((-1,) + (1,) * (y.ndim - 1 - at)) if x.ndim == 1 else diff(x, axis=axis)
    return (dx * (y[along(at, slice(1, None))] + y[along(at, slice(-1))]) / 2.0).sum(axis)


@export_beside_data
def interp(
    x: ArrayLike, xp: ArrayLike, fp: ArrayLike, left: Any = None, right: Any = None, period: Any = None
) -> Any:
    """The piecewise linear function through the points (xp, fp), at x."""
    x, xp, fp = arrays_of(x, xp, fp)
    for each in (x, xp):
        check_cast(each.dtype, float, "safe")
    if xp.ndim != 1 or xp.shape != fp.shape or xp.size == 0:
        raise ValueError(
            f"xp and fp must be vectors of one length, not 0, but have shapes {xp.shape} and {fp.shape}"
        )
    x, xp, fp = array_of(x, float), array_of(xp, float), array_of(fp, numpy.result_type(fp.dtype, float))
    if period is not None:
        if period == 0:
            raise ValueError("period must be a non-zero value")
        x, xp, period, left, right = x % abs(period), xp % abs(period), abs(period), None, None
        order = np.argsort(xp)
        xp, fp = xp[order], np.pad(fp[order], 1, "wrap")
        xp = np.concatenate([xp[-1:] - period, xp, xp[:1] + period])
    y = wrap(cltensor.interp(as_array(x), as_array(xp), as_array(fp)))
    if left is not None:
        y = np.where(x < xp[0], array_of(left, y.dtype, y), y)
    if right is not None:
        y = np.where(x > xp[-1], array_of(right, y.dtype, y), y)
    return deliver(y)


@export
def unwrap(p: ArrayLike, discont: Any = None, axis: int = -1, *, period: Any = 2 * math.pi) -> Any:
    """Adds multiples of the period, to shorten each jump between neighbours that is `discont` or more."""
    a = array_of(p)
    jumps = diff(a, axis=axis)
    dtype = np.result_type(jumps, period)
    half = period // 2 if dtype.kind in "iu" else period / 2
    shortest = (jumps + half) % period - half
    if dtype.kind not in "iu" or period % 2 == 0:
        # A jump of just half a period keeps its direction.
        shortest = np.where((shortest == -half) & (jumps > 0), -shortest, shortest)
    corrections = np.where(abs(jumps) < (period / 2 if discont is None else discont), 0, shortest - jumps)
    first, rest = np.array_split(a, [1], axis)
    return np.concatenate([first, rest + corrections.cumsum(axis)], axis, dtype=dtype, casting="unsafe")
