"""Other shapes for the same elements. Each result is a view wherever NumPy's is."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy

import cltensor
import cltensor.numpy as np
from cltensor import Array

from ._bridge import Tensor
from ._convert import ArrayLike, Axes, as_array, as_arrays, axis_index, axis_tuple, finish, view_of, wrap
from ._creation import shape_tuple
from ._dispatch import export
from ._layout import axes_in_order, axes_in_reading_order, is_row_major, order_letter
from ._ndarray import ndarray


def _like_input(x: Array, a: ArrayLike) -> Any:
    """A scalar stays one for as long as it has no axes."""
    return finish(x) if isinstance(a, numpy.generic) else view_of(a, x)


@export
def shape(a: ArrayLike) -> tuple[int, ...]:
    """The length of each axis."""
    if isinstance(a, list | tuple) and a and isinstance(a[0], Tensor | Array):
        return as_array(a).shape
    return a.shape if isinstance(a, Tensor | Array) else tuple(numpy.shape(a))


@export
def ndim(a: ArrayLike) -> int:
    """The number of axes."""
    return len(shape(a))


@export
def size(a: ArrayLike, axis: Axes = None) -> int:
    """The number of elements, in all or along some axes."""
    lengths = shape(a)
    return math.prod(lengths[each] for each in axis_tuple(axis, len(lengths)))


def _reshaped(x: Array, lengths: Sequence[int], copy: bool | None) -> tuple[Array, bool]:
    """The result, and whether it is a view."""
    if not copy:
        try:
            return cltensor.reshape(x, lengths, copy=False), True
        except ValueError:
            if copy is not None:
                raise
    return cltensor.reshape(x, lengths, copy=True), False


@export
def reshape(a: ArrayLike, /, shape: Any, order: str | None = "C", *, copy: bool | None = None) -> Any:
    """The elements in another shape, in which one length may be -1."""
    x, lengths = as_array(a), [max(length, -1) for length in shape_tuple(shape)]
    letter = order_letter(order, "C", "CFA")
    if letter == "F" or (letter == "A" and axes_in_order(x, "A") != range(x.ndim)):
        result, is_view = _reshaped(x.T, lengths[::-1], copy)
        result = result.T
    else:
        result, is_view = _reshaped(x, lengths, copy)
    return _like_input(result, a) if is_view else wrap(result)


@export
def ravel(a: ArrayLike, order: str | None = "C") -> ndarray:
    """The elements in one contiguous axis."""
    x = as_array(a)
    if order != "C":
        x = cltensor.permute_dims(x, axes_in_reading_order(x, order))
    return view_of(a, cltensor.ravel(x)) if is_row_major(x) else wrap(cltensor.ravel(cltensor.copy(x)))


@export
def transpose(a: ArrayLike, axes: Axes = None) -> Any:
    """Axis i of the result is axis axes[i] of `a`. None reverses their order."""
    x = as_array(a)
    if axes is not None and len(shape_tuple(axes)) != x.ndim:
        raise ValueError("axes don't match array")
    return _like_input(cltensor.permute_dims(x, None if axes is None else axis_tuple(axes, x.ndim)), a)


@export
def permute_dims(a: ArrayLike, axes: Axes = None) -> Any:
    """The same as `transpose`."""
    return transpose(a, axes)


@export
def matrix_transpose(x: ArrayLike, /) -> ndarray:
    """Exchanges the last two axes."""
    return view_of(x, cltensor.matrix_transpose(as_array(x)))


@export
def swapaxes(a: ArrayLike, axis1: int, axis2: int) -> ndarray:
    """Exchanges two axes."""
    x = as_array(a)
    return view_of(a, cltensor.swapaxes(x, axis_index(axis1, x.ndim), axis_index(axis2, x.ndim)))


@export
def moveaxis(a: ArrayLike, source: int | Sequence[int], destination: int | Sequence[int]) -> ndarray:
    """Moves each source axis to its destination. The others keep their order."""
    x = as_array(a)
    return view_of(a, cltensor.moveaxis(x, axis_tuple(source, x.ndim), axis_tuple(destination, x.ndim)))


@export
def rollaxis(a: ArrayLike, axis: int, start: int = 0) -> ndarray:
    """Moves an axis to just before the one at `start`."""
    x = as_array(a)
    source = axis_index(axis, x.ndim)
    before = x.ndim if start == x.ndim else axis_index(start, x.ndim)
    return view_of(a, cltensor.moveaxis(x, source, before - (source < before)))


@export
def squeeze(a: ArrayLike, axis: Axes = None) -> Any:
    """Removes some axes of length 1, or all."""
    x = as_array(a)
    if axis is None or (x.ndim == 0 and axis in (0, -1)):
        return _like_input(cltensor.squeeze(x), a)
    return _like_input(cltensor.squeeze(x, axis_tuple(axis, x.ndim)), a)


@export
def expand_dims(a: ArrayLike, axis: int | Sequence[int]) -> ndarray:
    """Inserts axes of length 1, at these places in the result."""
    x, places = as_array(a), shape_tuple(axis)
    return view_of(a, cltensor.expand_dims(x, axis_tuple(places, x.ndim + len(places))))


def _at_least(arrays: Sequence[ArrayLike], keys: Sequence[Any]) -> Any:
    """`keys` has a subscript for each rank that is too low."""
    results = tuple(a[keys[a.ndim]] if a.ndim < len(keys) else a for a in map(np.asanyarray, arrays))
    return results[0] if len(results) == 1 else results


@export
def atleast_1d(*arys: ArrayLike) -> Any:
    """Each array with at least one axis."""
    return _at_least(arys, [None])


@export
def atleast_2d(*arys: ArrayLike) -> Any:
    """Each array with at least two axes. A vector becomes a row."""
    return _at_least(arys, [(None, None), None])


@export
def atleast_3d(*arys: ArrayLike) -> Any:
    """Each array with at least three axes, as an image with one channel."""
    return _at_least(arys, [(None, None, None), (None, ..., None), (..., None)])


@export
def broadcast_to(array: ArrayLike, shape: Any, subok: bool = False) -> ndarray:
    """Repeats an array along new leading axes and axes of length 1. The result cannot be written to."""
    return view_of(array, cltensor.broadcast_to(as_array(array), shape_tuple(shape)), writeable=False)


@export
def broadcast_arrays(*args: ArrayLike, subok: bool = False) -> tuple[ndarray, ...]:
    """Views of the arrays in their common shape."""
    return tuple(map(view_of, args, cltensor.broadcast_arrays(*as_arrays(*args)))) if args else ()


@export
def flip(m: ArrayLike, axis: Axes = None) -> Any:
    """Reverses the elements along some axes, or along all."""
    x = as_array(m)
    if x.ndim == 0 and not axis_tuple(axis, 0):
        return finish(cltensor.copy(x))
    return view_of(m, cltensor.flip(x, None if axis is None else axis_tuple(axis, x.ndim)))


@export
def flipud(m: ArrayLike) -> Any:
    """Reverses the first axis."""
    return flip(m, 0)


@export
def fliplr(m: ArrayLike) -> Any:
    """Reverses the second axis."""
    return flip(m, 1)


@export
def rot90(m: ArrayLike, k: int = 1, axes: Sequence[int] = (0, 1)) -> ndarray:
    """Rotates by k quarter turns, from the first of two axes towards the second."""
    x = as_array(m)
    first, second = axis_tuple(axes, x.ndim)
    return view_of(m, cltensor.rot90(x, operator.index(k) % 4, (first, second)))
