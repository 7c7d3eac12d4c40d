"""Functions that apply a caller's Python function to parts of an array."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy

import cltensor.numpy as np

from ._convert import NO_VALUE, ArrayLike, Axes, axis_index
from ._creation import shape_tuple
from ._dispatch import export, publish
from ._fallback import run_on_host
from ._operands import array_of, arrays_of


@export
def apply_along_axis(func1d: Callable[..., Any], axis: int, arr: ArrayLike, *args: Any, **kwargs: Any) -> Any:
    """Calls a function on each vector along an axis. The axes of its results take that axis's place."""
    a = array_of(arr)
    axis = axis_index(axis, a.ndim)
    vectors = np.moveaxis(a, axis, -1)
    outer = vectors.shape[:-1]
    if 0 in outer:
        raise ValueError("Cannot apply_along_axis when any iteration dimensions are 0")
    results = [array_of(func1d(vectors[index], *args, **kwargs), None, a) for index in numpy.ndindex(outer)]
    first = results[0]
    fitted = [each if each.shape == first.shape else np.broadcast_to(each, first.shape) for each in results]
    stacked = np.stack(fitted, dtype=first.dtype, casting="unsafe").reshape(outer + first.shape)
    return np.moveaxis(stacked, range(len(outer), stacked.ndim), range(axis, axis + first.ndim))


@export
def apply_over_axes(func: Callable[[Any, int], Any], a: ArrayLike, axes: Axes) -> Any:
    """Calls func(a, axis) for each axis in turn. An axis that it removes comes back with length 1."""
    a = array_of(a)
    for axis in shape_tuple(axes):
        result = func(a, axis_index(axis, a.ndim))
        result = result if result.ndim == a.ndim else np.expand_dims(result, axis)
        if result.ndim != a.ndim:
            raise ValueError("function is not returning an array of the correct shape")
        a = result
    return a


@export
def piecewise(x: ArrayLike, condlist: Any, funclist: Any, *args: Any, **kw: Any) -> Any:
    """Each function or number where its condition holds. A further one serves where none does."""
    a = array_of(x)
    is_one_condition = np.ndim(condlist) == 0 or (a.ndim > 0 and np.ndim(condlist[0]) == 0)
    conditions = [
        each.astype(bool) for each in arrays_of(a, *([condlist] if is_one_condition else condlist))[1:]
    ]
    if len(funclist) == len(conditions) + 1:
        conditions.append(~np.stack(conditions).any(0))
    if len(funclist) != len(conditions):
        count = len(conditions)
        raise ValueError(f"with {count} condition(s), either {count} or {count + 1} functions are expected")
    y = np.zeros_like(a)
    for condition, piece in zip(conditions, funclist, strict=True):
        if not callable(piece):
            y[condition] = piece
        elif (selected := a[condition]).size:
            y[condition] = piece(selected, *args, **kw)
    return y


class vectorize(numpy.vectorize):  # type: ignore[misc]
    """NumPy's own, for device arrays. It calls Python for each element, so it runs on the host."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self.pyfunc is NO_VALUE:  # It is a decorator with options, and now gets its function.
            return super().__call__(*args, **kwargs)
        return run_on_host("vectorize", super().__call__, args, kwargs, "it calls Python for each element")


publish(__name__, "vectorize", vectorize)
