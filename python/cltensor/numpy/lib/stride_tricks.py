"""Views with overlapping elements."""

from __future__ import annotations

from typing import Any

import numpy

import cltensor

from .._convert import ArrayLike, Axes, as_array, axis_tuple, view_of
from .._creation import shape_tuple
from .._dispatch import DEVICE_FORMS
from .._ndarray import ndarray

__all__ = ["as_strided", "sliding_window_view"]


def as_strided(
    x: ArrayLike,
    shape: Any = None,
    strides: Any = None,
    subok: bool = False,
    writeable: bool = True,
    *,
    check_bounds: bool | None = None,
) -> ndarray:
    """Any view that starts at the first element of x and stays in its storage. The strides count bytes.

    The bounds are checked whatever `check_bounds` says.
    """
    array = as_array(x)
    lengths = array.shape if shape is None else shape_tuple(shape)
    if strides is None:
        strides = array.strides if shape is None else cltensor.empty(lengths, array.dtype).strides
    return view_of(x, cltensor.as_strided(array, lengths, shape_tuple(strides)), writeable=writeable)


def sliding_window_view(
    x: ArrayLike, window_shape: Any, axis: Axes = None, *, subok: bool = False, writeable: bool = False
) -> ndarray:
    """Every window of a shape. The axes then count the windows, and new last axes run within one."""
    array, window = as_array(x), shape_tuple(window_shape)
    rank = array.ndim
    axes = range(rank) if axis is None else [axis_tuple(each, rank)[0] for each in shape_tuple(axis)]
    if len(window) != len(axes):
        raise ValueError(f"window_shape has {len(window)} lengths for {len(axes)} axes")
    for length, each in zip(window, axes, strict=True):
        array = cltensor.sliding_window_view(array, length, each)
    return view_of(x, array, writeable=writeable)


DEVICE_FORMS[numpy.lib.stride_tricks.sliding_window_view] = sliding_window_view
