"""Sorting and searching. Every sort is stable, so `kind` and `stable` change nothing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy

import cltensor
from cltensor import Array

from ._convert import ArrayLike, as_array, as_arrays, axis_index, cast, finish, wrap
from ._dispatch import export
from ._dtypes import NoDeviceForm, dtype_of
from ._ndarray import ndarray
from ._operands import along


def _prepared(
    a: ArrayLike,
    axis: int | None,
    kind: Any = None,
    order: Any = None,
    stable: Any = None,
    descending: Any = None,
) -> tuple[Array, int]:
    x = as_array(a)
    # NumPy judges the options, on an array without elements. Before 2.5 it lacks `descending`, which
    # excludes `kind` as `stable` does.
    numpy.empty(0, dtype_of(x)).sort(kind=kind, order=order, stable=descending if stable is None else stable)
    return (cltensor.ravel(x), 0) if axis is None else (x, axis_index(axis, x.ndim))


def _real_keys(x: Array) -> list[Array]:
    """The last key counts most. Complex numbers with a NaN come after all others."""
    if x.dtype.kind != "c":
        return [x]
    real, imag = cltensor.real(x), cltensor.imag(x)
    return [imag, real, cltensor.astype(cltensor.isnan(real), cltensor.uint8) * 2 + cltensor.isnan(imag)]


def _order_by(keys: Sequence[Array], axis: int) -> Array:
    first, *others = [part for key in keys for part in _real_keys(key)]
    order = cltensor.argsort(first, axis)
    for key in others:
        further = cltensor.argsort(cltensor.take_along_axis(key, order, axis), axis)
        order = cltensor.take_along_axis(order, further, axis)
    return order


def _mirrored(x: Array, descending: Any) -> Array:
    """For a descending sort, elements whose order is the opposite, but for NaN. It is its own inverse."""
    if not descending:
        return x
    return cltensor.negative(x) if x.dtype.kind in "fc" else cltensor.bitwise_invert(x)


@export
def sort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: Any = None,
    order: Any = None,
    *,
    stable: Any = None,
    descending: Any = None,
) -> ndarray:
    """A copy that is sorted along an axis, or flattened and sorted, with NaN last in either order."""
    x, axis = _prepared(a, axis, kind, order, stable, descending)
    keys = _mirrored(x, descending)
    if x.dtype.kind == "c":
        return wrap(cltensor.take_along_axis(x, _order_by([keys], axis), axis))
    return wrap(_mirrored(cltensor.sort(keys, axis), descending))


@export
def argsort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: Any = None,
    order: Any = None,
    *,
    stable: Any = None,
    descending: Any = None,
) -> ndarray:
    """The indices along an axis that sort `a`."""
    x = as_array(a)
    x, axis = _prepared(x if x.ndim else x[None], axis, kind, order, stable, descending)
    return wrap(_order_by([_mirrored(x, descending)], axis))


@export
def top_k(
    a: ArrayLike, k: int, /, *, axis: int | None = -1, mode: str = "largest", sorted: bool = True
) -> tuple[ndarray, ndarray]:
    """The k largest or smallest elements along an axis, in order and with NaN last, and where they are."""
    if mode not in ("largest", "smallest"):
        raise ValueError(f'mode must be "largest" or "smallest", not {mode!r}')
    x, axis = _prepared(a, axis)
    if not 0 <= k <= x.shape[axis]:
        raise ValueError(f"k is {k}, but the axis has {x.shape[axis]} elements")
    keys = _mirrored(x, mode == "largest")
    if x.dtype.kind == "c":
        indices = _order_by([keys], axis)[along(axis, slice(k))]
    else:
        indices = cltensor.top_k(keys, k, axis=axis, largest=False).indices
    return wrap(cltensor.take_along_axis(x, indices, axis)), wrap(indices)


@export
def lexsort(keys: ArrayLike, axis: int = -1) -> Any:
    """The indices that sort by the last key, then by the one before it, and so on."""
    columns = as_arrays(*keys)
    if not columns:
        raise TypeError("need sequence of keys with len > 0 in lexsort")
    if any(column.shape != columns[0].shape for column in columns):
        raise ValueError("all keys need to be the same shape")
    axis = axis_index(axis, max(columns[0].ndim, 1))
    if not columns[0].ndim:
        return finish(cltensor.zeros_like(columns[0], dtype=cltensor.int64))
    return finish(_order_by(columns, axis))


@export
def sort_complex(a: ArrayLike) -> ndarray:
    """Sorts along the last axis, and gives complex numbers."""
    x = as_array(sort(a))
    is_short = x.dtype.kind in "iu" and x.dtype.itemsize <= 2
    return wrap(x if x.dtype.kind == "c" else cast(x, numpy.complex64 if is_short else complex))


def _check_partition(x: Array, kth: ArrayLike, axis: int | None, kind: str) -> None:
    positions = numpy.asarray(kth)
    if kind != "introselect":
        raise ValueError(f"select kind must be 'introselect', not {kind!r}")
    if positions.dtype.kind not in "iu":
        raise (ValueError if positions.dtype == bool else TypeError)("Partition index must be integer")
    length = x.size if axis is None else x.shape[axis_index(axis, x.ndim)]
    if positions.ndim > 1 or (x.size and not numpy.all((-length <= positions) & (positions < length))):
        raise ValueError(f"kth(={kth}) out of bounds ({length})")


@export
def partition(
    a: ArrayLike,
    kth: ArrayLike,
    axis: int | None = -1,
    kind: str = "introselect",
    order: Any = None,
    descending: Any = None,
) -> ndarray:
    """A copy in which no element before position `kth` is larger, and none after it smaller. It sorts."""
    x = as_array(a)
    _check_partition(x, kth, axis, kind)
    return sort(x, axis, order=order, descending=descending)


@export
def argpartition(
    a: ArrayLike,
    kth: ArrayLike,
    axis: int | None = -1,
    kind: str = "introselect",
    order: Any = None,
    descending: Any = None,
) -> ndarray:
    """The indices that give `partition`."""
    x = as_array(a)
    _check_partition(x if x.ndim else x[None], kth, axis, kind)
    return argsort(x, axis, order=order, descending=descending)


@export
def searchsorted(a: ArrayLike, v: ArrayLike, side: str = "left", sorter: ArrayLike = None) -> Any:
    """For each of v, the position at which it would keep the vector `a` in ascending order."""
    ascending, values = as_arrays(a, v)
    if "c" in (ascending.dtype.kind, values.dtype.kind):
        raise NoDeviceForm("the device does not search complex numbers")
    order = None if sorter is None else as_array(sorter, None, ascending.device)
    return finish(cltensor.searchsorted(ascending, values, side, order))
