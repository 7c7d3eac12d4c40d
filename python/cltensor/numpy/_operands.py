"""What the functions that are written in NumPy's own terms do with their arguments and results."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy

import cltensor.numpy as np

from ._bridge import unwrap
from ._convert import ArrayLike, DTypeLike, as_array, finish, is_on_device, wrap


def array_of(obj: ArrayLike, dtype: DTypeLike = None, beside: Any = None) -> Any:
    """`obj` as an ndarray. Data from the host goes to the device of the array `beside`."""
    if isinstance(obj, np.ndarray) and (dtype is None or obj.dtype == dtype):
        return obj
    return wrap(as_array(obj, dtype, None if beside is None else beside.device))


def arrays_of(*objects: ArrayLike) -> list[Any]:
    """Each as an ndarray of its own type, all on one device."""
    beside = next(filter(is_on_device, objects), None)
    return [array_of(each, None, beside) for each in objects]


def on_host(obj: ArrayLike) -> Any:
    """An argument that decides shapes or steps, as a NumPy array. If it is on the device, this waits."""
    return numpy.asarray(obj)


def positions(count: int, beside: Any, dtype: DTypeLike = None) -> Any:
    """0, 1, ... on the device of an array."""
    return np.arange(count, dtype=dtype, device=beside.device)


def along(axis: int, key: Any) -> tuple[Any, ...]:
    """The subscripts that apply `key` to one axis, which is not negative."""
    return (*[slice(None)] * axis, key)


def as_rows(a: Any, axes: Sequence[int]) -> Any:
    """`a` with these axes merged into a last one."""
    kept = [axis for axis in range(a.ndim) if axis not in axes]
    length = math.prod(a.shape[axis] for axis in axes)
    return a.transpose(*kept, *axes).reshape(*[a.shape[axis] for axis in kept], length)


def deliver(result: Any, out: Any = None, casting: str = "same_kind") -> Any:
    """`finish`, for an ndarray or a scalar."""
    return finish(unwrap(result), out, casting)
