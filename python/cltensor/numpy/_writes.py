"""Writing to part of an array. If it is one of NumPy's arrays, NumPy does the work."""

from __future__ import annotations

import numpy

import cltensor
import cltensor.numpy as np
from cltensor import Array

from ._convert import (
    PYTHON_NUMBERS,
    ArrayLike,
    as_array,
    cast,
    check_cast,
    check_target,
    mask_of,
    store,
    wrap,
)
from ._dispatch import export
from ._dtypes import NoDeviceForm, dtype_of
from ._selection import along_axis, positions


def _target(a: ArrayLike) -> Array:
    if isinstance(a, numpy.ndarray):
        raise NoDeviceForm("its target is on the host")
    check_target(a)
    return as_array(a)


def _cycled(values: Array, places: Array) -> Array:
    """The values at these places, if they were repeated without end."""
    return values.reshape(()) if values.size == 1 else cltensor.take(values, places % values.size)


@export
def copyto(dst: ArrayLike, src: ArrayLike, casting: str = "same_kind", where: ArrayLike = True) -> None:
    """Writes `src` to `dst`, where a condition holds."""
    check_target(dst)
    device = None if isinstance(dst, numpy.ndarray) else dst.device
    dtype = dst.dtype if device is None else dtype_of(as_array(dst))
    x = as_array(src, numpy.result_type(dtype, src) if type(src) in PYTHON_NUMBERS else None, device)
    check_cast(dtype_of(x), dtype, casting)
    if (mask := mask_of(where, x.device)) is not None:
        x = cltensor.where(
            cltensor.broadcast_to(mask, dst.shape), cast(x, dtype), as_array(dst, None, x.device)
        )
    store(dst, x)


@export
def put(a: ArrayLike, ind: ArrayLike, v: ArrayLike, mode: str = "raise") -> None:
    """a.flat[ind] = v, which is repeated if it is too short."""
    x = _target(a)
    wrap(x).flat[cltensor.ravel(positions(ind, x.size, mode, x.device))] = v


@export
def put_along_axis(arr: ArrayLike, indices: ArrayLike, values: ArrayLike, axis: int | None) -> None:
    """Writes values where `take_along_axis` would read."""
    x = _target(arr)
    places, given = as_array(indices, None, x.device), as_array(values, dtype_of(x), x.device)
    if axis is None:
        along_axis(cltensor.ravel(x), places, 0)
        put(x, places, cltensor.broadcast_to(given, places.shape))
    else:
        cltensor.put_along_axis(x, places, given, along_axis(x, places, axis))


def _mask_like(x: Array, mask: ArrayLike) -> Array:
    flags = as_array(mask, bool, x.device)
    if flags.size != x.size:
        raise ValueError("mask and data must be the same size")
    return flags.reshape(x.shape)


@export
def putmask(a: ArrayLike, /, mask: ArrayLike, values: ArrayLike) -> None:
    """Where the mask holds, writes the value that has the same flat position."""
    x = _target(a)
    if hasattr(values, "dtype") and np.ndim(values):
        check_cast(dtype_of(as_array(values)), dtype_of(x), "safe")
    flags, given = _mask_like(x, mask), as_array(values, dtype_of(x), x.device)
    if given.size == x.size:
        x[...] = cltensor.where(flags, given.reshape(x.shape), x)
    elif given.size:
        x[...] = cltensor.where(
            flags, _cycled(given, cltensor.arange(x.size, device=x.device).reshape(x.shape)), x
        )


@export
def place(arr: ArrayLike, mask: ArrayLike, vals: ArrayLike) -> None:
    """Writes the values, in turn, where the mask holds."""
    x = _target(arr)
    flags, given = _mask_like(x, mask), as_array(vals, dtype_of(x), x.device)
    if given.size:
        turns = as_array(np.cumsum(wrap(flags))).reshape(x.shape) - 1
        x[...] = cltensor.where(flags, _cycled(given, turns), x)
    elif cltensor.any(flags):
        raise ValueError("Cannot insert from an empty array!")
