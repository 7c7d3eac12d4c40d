"""Arrays of indices: for diagonals and triangles, and between flat positions and subscripts."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy

import cltensor.numpy as np

from ._convert import ArrayLike
from ._creation import shape_tuple
from ._diagonals import check_hypercube
from ._dispatch import export, export_beside_data
from ._layout import order_letter
from ._operands import array_of, arrays_of, deliver


@export
def diag_indices(n: int, ndim: int = 2) -> tuple[Any, ...]:
    """The subscripts of the main diagonal."""
    return (np.arange(n),) * ndim


@export
def diag_indices_from(arr: ArrayLike) -> Any:
    """The subscripts of an array's main diagonal."""
    a = array_of(arr)
    check_hypercube(a)
    return (np.arange(len(a), device=a.device),) * a.ndim


@export
def mask_indices(n: int, mask_func: Callable[[Any, int], Any], k: int = 0) -> Any:
    """The subscripts of what a function such as `triu` keeps of a square."""
    return np.nonzero(mask_func(np.ones((n, n), int), k))


@export
def tril_indices(n: int, k: int = 0, m: int | None = None) -> Any:
    """The subscripts on and below the kth diagonal of a matrix of n rows and m columns."""
    return np.nonzero(np.tri(n, m, k, bool))


@export
def triu_indices(n: int, k: int = 0, m: int | None = None) -> Any:
    """The subscripts on and above the kth diagonal of a matrix of n rows and m columns."""
    return np.nonzero(~np.tri(n, m, k - 1, bool))


def _all_true(arr: ArrayLike) -> Any:
    a = array_of(arr)
    if a.ndim != 2:
        raise ValueError("input array must be 2-d")
    return np.ones(a.shape, bool, device=a.device)


@export
def tril_indices_from(arr: ArrayLike, k: int = 0) -> Any:
    """`tril_indices` for the shape of a matrix."""
    return np.nonzero(np.tril(_all_true(arr), k))


@export
def triu_indices_from(arr: ArrayLike, k: int = 0) -> Any:
    """`triu_indices` for the shape of a matrix."""
    return np.nonzero(np.triu(_all_true(arr), k))


def _as_indices(a: Any) -> Any:
    if a.dtype.kind not in "biu":
        raise TypeError("only int indices permitted")
    return a.astype(numpy.intp, copy=False)


def _strides(shape: Sequence[int], order: str | None) -> list[int]:
    """In elements."""
    if math.prod(shape) >= 2**63 or min(shape, default=0) < 0:
        raise ValueError(f"no array can have the shape {tuple(shape)}")
    is_row_major = order_letter(order, "C", "CF") == "C"
    return [math.prod(shape[axis + 1 :] if is_row_major else shape[:axis]) for axis in range(len(shape))]


@export_beside_data
def unravel_index(indices: ArrayLike, shape: Any, order: str = "C") -> Any:
    """The subscripts of flat positions. It waits, to check that they lie within the shape."""
    lengths = shape_tuple(shape)
    flat, strides = _as_indices(array_of(indices)), _strides(lengths, order)
    if not lengths and flat.ndim:
        raise ValueError("multiple indices are not supported for 0d arrays")
    if ((flat < 0) | (flat >= math.prod(lengths))).any():
        raise ValueError(f"an index is out of bounds for an array with size {math.prod(lengths)}")
    return tuple(flat // stride % length for stride, length in zip(strides, lengths, strict=True))


@export_beside_data
def ravel_multi_index(multi_index: Any, dims: Any, mode: Any = "raise", order: str = "C") -> Any:
    """The flat positions of subscripts. In the mode "raise" it waits, to check them."""
    lengths, subscripts = shape_tuple(dims), list(multi_index)
    modes = [mode] * len(lengths) if isinstance(mode, str) else mode
    if not len(subscripts) == len(modes) == len(lengths):
        raise ValueError(f"there must be a subscript and a mode for each of {len(lengths)} axes")
    flat: Any = 0
    outside: Any = False
    indices = map(_as_indices, arrays_of(*subscripts))
    for index, length, stride, rule in zip(indices, lengths, _strides(lengths, order), modes, strict=True):
        if rule not in ("raise", "wrap", "clip"):
            raise ValueError(f"a mode is 'raise', 'wrap' or 'clip', not {rule!r}")
        if rule == "raise" or length == 0:
            outside = outside | (index < 0) | (index >= length)
        flat = flat + stride * (index % length if rule == "wrap" else index.clip(0, length - 1))
    if outside is not False and flat.size and outside.any():
        raise ValueError("invalid entry in coordinates array")
    return deliver(flat)
