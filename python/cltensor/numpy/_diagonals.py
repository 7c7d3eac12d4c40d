"""Diagonals and triangles of matrices."""

from __future__ import annotations

import operator
from typing import Any

import cltensor
import cltensor.numpy as np
from cltensor import Array

from ._convert import ArrayLike, DTypeLike, as_array, axis_index, view_of, wrap
from ._dispatch import export
from ._dtypes import NoDeviceForm, device_dtype
from ._operands import array_of, positions


@export
def diagonal(a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Any:
    """A read-only view of the elements [i, i + offset] of two axes, which give way to a new last one."""
    x = as_array(a)
    if x.ndim < 2:
        raise ValueError("diag requires an array of at least two dimensions")
    axes = axis_index(axis1, x.ndim), axis_index(axis2, x.ndim)
    return view_of(a, cltensor.diagonal(x, offset, *axes), writeable=False)


@export
def diag(v: ArrayLike, k: int = 0) -> Any:
    """A matrix's kth diagonal, or a matrix with a vector there."""
    x = as_array(v)
    if x.ndim not in (1, 2):
        raise ValueError("Input must be 1- or 2-d.")
    return diagonal(v, k) if x.ndim == 2 else wrap(cltensor.diag(x, k))


@export
def diagflat(v: ArrayLike, k: int = 0) -> Any:
    """A matrix with the flattened array as its kth diagonal."""
    return diag(array_of(v).reshape(-1), k)


@export
def trace(
    a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike = None, out: Any = None
) -> Any:
    """The sum along a diagonal."""
    return np.sum(diagonal(a, offset, axis1, axis2), -1, dtype, out)


@export
def tri(N: int, M: int | None = None, k: int = 0, dtype: DTypeLike = float, *, like: Any = None) -> Any:
    """Ones on and below the kth diagonal, and zeros above."""
    rows, columns = (max(operator.index(length), 0) for length in (N, N if M is None else M))
    return wrap(cltensor.tri(rows, columns, k=k, dtype=device_dtype(dtype)))


def _matrices(m: ArrayLike) -> Array:
    """A vector stands for every row of a square."""
    x = as_array(m)
    if x.ndim == 0:
        raise TypeError("an array without axes has no triangle")
    return cltensor.broadcast_to(x, x.shape * 2) if x.ndim == 1 else x


@export
def tril(m: ArrayLike, k: int = 0) -> Any:
    """A copy with zeros above the kth diagonal."""
    return wrap(cltensor.tril(_matrices(m), k))


@export
def triu(m: ArrayLike, k: int = 0) -> Any:
    """A copy with zeros below the kth diagonal."""
    return wrap(cltensor.triu(_matrices(m), k))


def check_hypercube(a: Any) -> None:
    if a.ndim < 2 or len(set(a.shape)) > 1:
        raise ValueError(f"the array must have two or more axes of equal length, not shape {a.shape}")


@export
def fill_diagonal(a: Any, val: ArrayLike, wrap: bool = False) -> None:
    """Writes the main diagonal. With `wrap`, it starts anew further down a tall matrix."""
    if not isinstance(a, np.ndarray | Array):
        raise NoDeviceForm("its target is not on the device")
    target = array_of(a)
    if target.ndim != 2:
        check_hypercube(target)
    values = array_of(val, target.dtype, target).reshape(-1)
    if values.size == 0 or target.size == 0:
        return
    if wrap and target.ndim == 2:
        rows = positions(target.shape[0], target)
        rows = rows[rows % (target.shape[1] + 1) < target.shape[1]]
        target[rows, rows % (target.shape[1] + 1)] = np.resize(values, rows.size)
        return
    while target.ndim > 1:
        target = view_of(target, cltensor.diagonal(as_array(target)))
    target[...] = values if values.size in (1, target.size) else np.resize(values, target.size)
