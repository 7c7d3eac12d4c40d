"""Views: other ways to index an array's storage. A write shows through all of them."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from itertools import pairwise

from ._arguments import (
    dims,
    integers,
    is_many,
)
from ._array import Array, Axes, Shape
from ._calls import OPTIONAL, choice, command, operation, several, unary
from ._creation import asarray
from ._dtypes import DTypeLike
from ._library import MAX_RANK

_reshape = operation("clt_reshape_with", copy=choice("copy", None, True, False))
_permute_dims = operation("clt_permute_dims", axes=OPTIONAL)
_swapaxes = operation("clt_swapaxes")
_moveaxis = operation("clt_moveaxis")
_flip = operation("clt_flip", axes=OPTIONAL)
_rot90 = operation("clt_rot90")
_expand_dims = operation("clt_expand_dims")
_squeeze = operation("clt_squeeze", axes=OPTIONAL)
_broadcast_to = operation("clt_broadcast_to")
_broadcast_arrays = several("clt_broadcast_arrays")
_broadcast_shapes = command("clt_broadcast_shapes")
_unstack = several("clt_unstack")
_split = several("clt_split")
_slice = operation("clt_slice")
_as_strided = operation("clt_as_strided")
_view = operation("clt_view")
_diagonal = operation("clt_diagonal")
_sliding_window_view = operation("clt_sliding_window_view_with", axes=OPTIONAL)

ravel = unary("ravel", "The elements in one axis: a view if the strides allow, else a copy.")
matrix_transpose = unary("matrix_transpose", "Exchanges the last two axes.")
view_as_real = unary("view_as_real", "The parts of a complex array, along a new last axis of size 2.")


def view(x: Array, dtype: DTypeLike, /) -> Array:
    """The same bytes in another type. If that has another size, the length of the last axis changes."""
    return _view(x, dtype)


def reshape(x: Array, /, shape: Shape, *, copy: bool | None = None) -> Array:
    """The elements in another shape, in which one size may be -1: a view if the strides allow."""
    return _reshape(x, shape, copy)


def permute_dims(x: Array, /, axes: Axes) -> Array:
    """Axis i of the result is axis axes[i] of x. None reverses their order."""
    return _permute_dims(x, axes)


def swapaxes(x: Array, axis1: int, axis2: int, /) -> Array:
    """Exchanges two axes."""
    return _swapaxes(x, axis1, axis2)


def moveaxis(x: Array, source: Shape, destination: Shape, /) -> Array:
    """Moves each source axis to its destination. The others keep their order."""
    return _moveaxis(x, source, destination)


def flip(x: Array, /, axis: Axes = None) -> Array:
    """Reverses the elements along some axes, or along all."""
    return _flip(x, axis)


def rot90(x: Array, /, k: int = 1, axes: tuple[int, int] = (0, 1)) -> Array:
    """Rotates by k quarter turns, from the first of two axes towards the second."""
    first, second = axes
    return _rot90(x, k, first, second)


def expand_dims(x: Array, /, axis: Shape = 0) -> Array:
    """Inserts axes of size 1, at these places in the result."""
    return _expand_dims(x, axis)


def squeeze(x: Array, /, axis: Axes = None) -> Array:
    """Removes some axes of size 1, or all."""
    return _squeeze(x, axis)


def broadcast_to(x: Array, /, shape: Shape) -> Array:
    """Repeats x along new leading axes and axes of size 1. The result cannot be written to."""
    return _broadcast_to(x, shape)


def broadcast_arrays(*arrays: Array) -> tuple[Array, ...]:
    """Views of the arrays in their common shape."""
    return _broadcast_arrays(len(arrays), list(arrays), len(arrays))


class _Dims(ctypes.Structure):
    """clt_dims."""

    _fields_ = (("count", ctypes.c_int), ("at", ctypes.c_int64 * MAX_RANK))


def broadcast_shapes(*shapes: Shape) -> tuple[int, ...]:
    """The shape that the shapes broadcast to."""
    result = _Dims()
    given = (_Dims * len(shapes))(*[_Dims(len(sizes), sizes) for sizes in map(dims, shapes)])
    _broadcast_shapes(len(shapes), given, ctypes.byref(result))
    return tuple(result.at[: result.count])


def _length(x: Array, axis: int) -> int:
    if not -x.ndim <= axis < x.ndim:
        raise IndexError(f"axis {axis} is out of range for an array of shape {x.shape}")
    return x.shape[axis]


def unstack(x: Array, /, *, axis: int = 0) -> tuple[Array, ...]:
    """Each position of an axis, without that axis."""
    x = asarray(x)
    return _unstack(x, axis, _length(x, axis), _length(x, axis))


def split(x: Array, indices_or_sections: int | Sequence[int], /, axis: int = 0) -> tuple[Array, ...]:
    """Cuts an axis into a number of equal parts, or before each of some positions."""
    x = asarray(x)
    if is_many(indices_or_sections):
        cuts = (0, *integers(indices_or_sections), _length(x, axis))
        return tuple(_slice(x, axis, start, stop, 1) for start, stop in pairwise(cuts))
    (count,) = integers(indices_or_sections)
    if count < 1 or _length(x, axis) % count:
        raise ValueError(f"an axis of size {_length(x, axis)} does not split into {count} equal parts")
    return _split(x, axis, count, None, count)


def as_strided(x: Array, /, shape: Shape, strides: Shape) -> Array:
    """Any view that starts at the first element of x and stays in its storage. The strides count bytes."""
    x, strides = asarray(x), integers(strides)
    if any(stride % x.dtype.itemsize for stride in strides):
        raise ValueError(f"strides of {strides} bytes do not fit elements of type {x.dtype}")
    return _as_strided(x, shape, [stride // x.dtype.itemsize for stride in strides], 0)


def diagonal(x: Array, /, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """The elements at i on axis1 and i + offset on axis2. Both axes give way to a new last one."""
    return _diagonal(x, offset, axis1, axis2)


def sliding_window_view(x: Array, /, window_shape: Shape, axis: Axes = None, *, step: Shape = 1) -> Array:
    """The windows of a shape, `step` apart. The axes then count them, and new last axes run within one."""
    return _sliding_window_view(x, window_shape, axis, step)
