"""Copies of an array with elements repeated, moved, added or taken out."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy

import cltensor
import cltensor.numpy as np

from ._convert import (
    ArrayLike,
    Axes,
    as_array,
    axis_index,
    axis_tuple,
    check_cast,
    is_number,
    is_on_device,
    wrap,
)
from ._creation import shape_tuple
from ._dispatch import export
from ._operands import along, array_of, on_host, positions


@export
def tile(A: ArrayLike, reps: Any) -> Any:
    """Copies of the array side by side, so many along each of the last axes."""
    return wrap(cltensor.tile(as_array(A), shape_tuple(reps)))


@export
def repeat(a: ArrayLike, repeats: ArrayLike, axis: int | None = None) -> Any:
    """Each position of an axis, or of the flattened array, several times in a row."""
    x = as_array(a)
    x = x.reshape(1) if x.ndim == 0 else x
    axis = None if axis is None else axis_index(axis, x.ndim)
    if is_number(repeats):
        length = x.size if axis is None else x.shape[axis]
        return wrap(cltensor.repeat(x, int(repeats) if length else 0, axis))
    is_array = is_on_device(repeats) or isinstance(repeats, numpy.ndarray)
    counts = array_of(repeats, None if is_array else numpy.intp, x)
    check_cast(counts.dtype, numpy.intp, "safe")
    return wrap(cltensor.repeat(x, as_array(counts, numpy.intp), axis))


@export
def roll(a: ArrayLike, shift: Any, axis: Axes = None) -> Any:
    """Moves the elements along axes, or along the flattened array. Those that leave come back in."""
    x = as_array(a)
    if axis is None:
        return roll(cltensor.ravel(x), shift, 0).reshape(x.shape)
    shifts, axes = (shift, axis) if is_number(shift) and is_number(axis) else (on_host(shift), on_host(axis))
    pairs = numpy.broadcast(shifts, axes)
    if pairs.ndim > 1:
        raise ValueError("'shift' and 'axis' should be scalars or 1D sequences")
    totals = [0] * x.ndim
    for distance, each in pairs:
        totals[axis_index(each, x.ndim)] += int(distance)
    totals = [total % max(length, 1) for total, length in zip(totals, x.shape, strict=True)]
    return wrap(cltensor.roll(x, totals, tuple(range(x.ndim))))


@export
def resize(a: ArrayLike, new_shape: Any) -> Any:
    """An array of this shape, filled with the elements of `a` over and over."""
    flat, shape = array_of(a).reshape(-1), shape_tuple(new_shape)
    if min(shape, default=0) < 0:
        raise ValueError("all elements of `new_shape` must be non-negative")
    if flat.size == 0:
        return np.zeros(shape, flat.dtype, device=flat.device)
    size = math.prod(shape)
    return tile(flat[:size], -(-size // flat.size))[:size].reshape(shape)


def _with_axis(arr: ArrayLike, axis: int | None) -> tuple[Any, int]:
    a = array_of(arr)
    return (a.reshape(-1), 0) if axis is None else (a, axis_index(axis, a.ndim))


@export
def delete(arr: ArrayLike, obj: Any, axis: int | None = None) -> Any:
    """The array without some positions of an axis: an index, a slice, indices or a mask."""
    a, axis = _with_axis(arr, axis)
    length = a.shape[axis]
    if is_number(obj) and not isinstance(obj, bool | numpy.bool_):
        at = range(length)[obj] if isinstance(obj, int | numpy.integer) else numpy.arange(length)[obj]
        obj = slice(at, at + 1)
    if isinstance(obj, slice) and obj.step in (None, 1):
        start, stop, _ = obj.indices(length)
        return np.concatenate(
            [a[along(axis, slice(start))], a[along(axis, slice(max(start, stop), None))]], axis
        )
    keep = np.ones(length, bool, device=a.device)
    if not isinstance(obj, slice):
        obj = array_of(obj, numpy.intp if isinstance(obj, list | tuple) and not obj else None, a)
        if obj.dtype == bool and obj.shape != (length,):
            raise ValueError(f"a mask for delete must be a vector of the axis's length, {length}")
    keep[obj] = False
    return a[along(axis, keep)]


def _insertion_points(obj: Any, length: int) -> Any:
    """On the host, and counted from the start."""
    if isinstance(obj, slice):
        return numpy.arange(*obj.indices(length))
    points = on_host(obj)
    if points.ndim > 1 or (points.dtype == bool and points.ndim == 0):
        raise ValueError("the indices for insert must be a number or a vector")
    points = numpy.flatnonzero(points) if points.dtype == bool else points
    if points.size and points.dtype.kind not in "iu":
        raise (IndexError if points.size > 1 else TypeError)("the indices for insert must be integers")
    points = points.astype(numpy.intp)
    if (outside := points[(points < -length) | (points > length)]).size:
        raise IndexError(f"index {outside[0]} is out of bounds for an axis with size {length}")
    return numpy.where(points < 0, points + length, points)


@export
def insert(arr: ArrayLike, obj: Any, values: ArrayLike, axis: int | None = None) -> Any:
    """The array with values before some positions of an axis."""
    a, axis = _with_axis(arr, axis)
    length, values = a.shape[axis], array_of(values, a.dtype, a)
    points = _insertion_points(obj, length)

    def shape_with(count: int) -> tuple[int, ...]:
        return (*a.shape[:axis], count, *a.shape[axis + 1 :])

    if points.size == 1:
        values = np.array(values, copy=None, ndmin=a.ndim)
        values = values if points.ndim else np.moveaxis(values, 0, axis)
        piece = np.empty(shape_with(values.shape[axis]), a.dtype, device=a.device)
        piece[...] = values
        before, after = np.array_split(a, points.reshape(1), axis)
        return np.concatenate([before, piece, after], axis)
    # Each element moves on by the number of values that are inserted before it.
    order, old = numpy.argsort(points, kind="stable"), positions(length, a)
    result = np.empty(shape_with(length + points.size), a.dtype, device=a.device)
    result[along(axis, points + numpy.argsort(order))] = values
    result[along(axis, old + np.searchsorted(array_of(points[order], None, a), old, "right"))] = a
    return result


@export
def trim_zeros(filt: ArrayLike, trim: str = "fb", axis: Axes = None) -> Any:
    """A view without the zeros at the front, the back or both, of some axes or of all."""
    if not is_on_device(filt) and not isinstance(filt, numpy.ndarray):
        return numpy.trim_zeros(filt, trim)  # A list stays a list.
    a, trim = array_of(filt), trim.lower()
    if trim not in ("fb", "bf", "f", "b"):
        raise ValueError(f"unexpected character(s) in `trim`: {trim!r}")
    key = [slice(None)] * a.ndim
    for each in axis_tuple(axis, a.ndim):
        used = np.flatnonzero(a.any(tuple(other for other in range(a.ndim) if other != each)))
        first, last = (operator.index(used[0]), operator.index(used[-1])) if used.size else (0, -1)
        key[each] = slice(first if "f" in trim else 0, last + 1 if "b" in trim or last < 0 else None)
    return a[(*key, ...)]
