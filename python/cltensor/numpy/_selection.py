"""Choosing elements by conditions and by indices. Where the data decides a result's shape, the call waits."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy

import cltensor
import cltensor.numpy as np
from cltensor import Array, Device

from ._convert import (
    NO_VALUE,
    ArrayLike,
    as_array,
    as_arrays,
    axis_index,
    cast,
    check_cast,
    device_among,
    finish,
    promoted,
    wrap,
)
from ._dispatch import export
from ._dtypes import dtype_of
from ._ndarray import ndarray


@export
def where(condition: ArrayLike, x: ArrayLike = NO_VALUE, y: ArrayLike = NO_VALUE, /) -> Any:
    """x where the condition holds, else y. With the condition alone, the same as `nonzero`."""
    if x is NO_VALUE:
        return nonzero(condition)
    if y is NO_VALUE:
        raise ValueError("either both or neither of x and y should be given")
    device = device_among((condition, x, y))
    return wrap(cltensor.where(as_array(condition, None, device), *promoted(x, y, device=device)))


@export
def select(condlist: Sequence[ArrayLike], choicelist: Sequence[ArrayLike], default: ArrayLike = 0) -> ndarray:
    """The element of the first choice whose condition holds."""
    if len(condlist) != len(choicelist) or not len(condlist):
        raise ValueError("select needs as many choices as conditions, and at least one")
    device = device_among((*condlist, *choicelist))
    *choices, result = promoted(*choicelist, default, device=device)
    for at in reversed(range(len(choices))):
        condition = as_array(condlist[at], None, device)
        if condition.dtype is not cltensor.bool:
            raise TypeError(f"invalid entry {at} in condlist: should be boolean ndarray")
        result = cltensor.where(condition, choices[at], result)
    return wrap(result)


@export
def nonzero(a: ArrayLike) -> tuple[ndarray, ...]:
    """For each axis, the indices of the nonzero elements in row-major order."""
    return tuple(map(wrap, cltensor.nonzero(as_array(a))))


@export
def flatnonzero(a: ArrayLike) -> ndarray:
    """The row-major positions of the nonzero elements."""
    return wrap(cltensor.flatnonzero(as_array(a)))


@export
def argwhere(a: ArrayLike) -> ndarray:
    """The indices of the nonzero elements, one element to a row."""
    x = as_array(a)
    return wrap(cltensor.stack(cltensor.nonzero(x if x.ndim else x[None]), 1)[:, : x.ndim])


def positions(indices: ArrayLike, length: int, mode: str, device: Device) -> Array:
    """Indices into an axis of some length, of which `mode` may wrap or clip those out of range."""
    x = as_array(indices, None if hasattr(indices, "dtype") else numpy.intp, device)
    check_cast(dtype_of(x), numpy.intp, "same_kind")
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"mode must be one of 'clip', 'raise' and 'wrap', not {mode!r}")
    if x.size and not length:
        raise IndexError("cannot take or put elements of an empty axis")
    x = cast(x, numpy.intp)
    return x if mode == "raise" else x % length if mode == "wrap" else cltensor.clip(x, 0, length - 1)


@export
def take(
    a: ArrayLike, indices: ArrayLike, axis: int | None = None, out: Any = None, mode: str = "raise"
) -> Any:
    """The positions `indices` of an axis, or of the flattened array."""
    x = as_array(a, None, device_among((indices,)))
    x = cltensor.ravel(x) if axis is None or x.ndim == 0 else x
    axis = axis_index(axis or 0, x.ndim)
    return finish(cltensor.take(x, positions(indices, x.shape[axis], mode, x.device), axis), out, "unsafe")


def along_axis(x: Array, indices: Array, axis: int | None) -> int:
    """Checks the arguments of `take_along_axis` and `put_along_axis`."""
    if indices.dtype.kind not in "iu":
        raise IndexError("`indices` must be an integer array")
    if indices.ndim != x.ndim:
        raise ValueError("`indices` and `arr` must have the same number of dimensions")
    return axis_index(axis or 0, x.ndim)


@export
def take_along_axis(arr: ArrayLike, indices: ArrayLike, axis: int | None = -1) -> ndarray:
    """For the last axis of a matrix, arr[i, indices[i, j]]."""
    x, places = as_arrays(arr, indices)
    x = cltensor.ravel(x) if axis is None else x
    return wrap(cltensor.take_along_axis(x, places, along_axis(x, places, axis)))


@export
def choose(a: ArrayLike, choices: Sequence[ArrayLike], out: Any = None, mode: str = "raise") -> Any:
    """For each element of `a`, the element of the choice with that number. Mode "raise" waits."""
    options = promoted(*choices, device=device_among((a, choices)))
    numbers = positions(as_array(a, None, options[0].device), len(options), mode, options[0].device)
    if mode == "raise" and cltensor.any((numbers < 0) | (numbers >= len(options))):
        raise ValueError("invalid entry in choice array")
    numbers, *options = cltensor.broadcast_arrays(numbers, *options)
    return finish(cltensor.take_along_axis(cltensor.stack(options), numbers[None], 0)[0], out, "unsafe")


@export
def compress(condition: ArrayLike, a: ArrayLike, axis: int | None = None, out: Any = None) -> Any:
    """The positions of an axis at which a vector of conditions holds."""
    mask, x = as_arrays(condition, a)
    if mask.ndim != 1:
        raise ValueError("condition must be a 1-d array")
    return take(x, flatnonzero(mask), axis, out)


@export
def extract(condition: ArrayLike, arr: ArrayLike) -> Any:
    """The elements at which a condition holds, as a vector."""
    return compress(np.ravel(condition), arr)
