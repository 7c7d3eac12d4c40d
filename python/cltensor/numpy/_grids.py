"""Coordinate grids and identity matrices. They take no memory until they must."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import cltensor
import cltensor.numpy as np

from ._convert import ArrayLike, DTypeLike, as_arrays, wrap
from ._creation import device_named, shape_tuple
from ._dispatch import export, publish
from ._dtypes import device_dtype
from ._layout import order_letter
from ._ndarray import ndarray


def _open_grid(vectors: Sequence[ndarray]) -> tuple[ndarray, ...]:
    """Vector i along axis i."""
    axes = range(len(vectors))
    return tuple(
        vectors[axis].reshape([vectors[axis].size if at == axis else 1 for at in axes]) for axis in axes
    )


def _dense_grid(vectors: Sequence[ndarray], dtype: DTypeLike) -> ndarray:
    if not vectors:
        return np.empty(0, dtype)
    return wrap(cltensor.stack(cltensor.broadcast_arrays(*as_arrays(*_open_grid(vectors)))))


@export
def meshgrid(
    *xi: ArrayLike, copy: bool = True, sparse: bool = False, indexing: str = "xy"
) -> tuple[ndarray, ...]:
    """One coordinate array for each vector. With "xy" the first two axes are exchanged."""
    if indexing not in ("xy", "ij"):
        raise ValueError("Valid values for `indexing` are 'xy' and 'ij'.")
    grids = _open_grid([wrap(x) for x in as_arrays(*xi)])
    if indexing == "xy" and len(grids) > 1:
        grids = tuple(np.swapaxes(grid, 0, 1) for grid in grids)
    if not sparse:
        grids = np.broadcast_arrays(*grids)
    return tuple(grid.copy() for grid in grids) if copy else grids


@export
def ix_(*args: ArrayLike) -> tuple[ndarray, ...]:
    """Index arrays that select the block where these positions, or masks, of each axis cross."""
    vectors = [wrap(x) for x in as_arrays(*args)]
    if any(vector.ndim != 1 for vector in vectors):
        raise ValueError("Cross index must be 1 dimensional")
    for at, vector in enumerate(vectors):
        if vector.dtype.kind == "b" or (vector.size == 0 and not hasattr(args[at], "dtype")):
            vectors[at] = np.flatnonzero(vector)
    return _open_grid(vectors)


@export
def indices(dimensions: Sequence[int], dtype: DTypeLike = int, sparse: bool = False) -> Any:
    """For each axis of a shape, every element's index along it."""
    lengths = shape_tuple(tuple(dimensions))
    if any(length < 0 for length in lengths):
        raise ValueError("negative dimensions are not allowed")
    vectors = [np.arange(length, dtype=dtype) for length in lengths]
    return _open_grid(vectors) if sparse else _dense_grid(vectors, dtype)


@export
def fromfunction(
    function: Callable[..., Any],
    shape: Sequence[int],
    *,
    dtype: DTypeLike = float,
    like: Any = None,
    **options: Any,
) -> Any:
    """Calls the function once, with the `indices` of a shape."""
    return function(*[grid.copy() for grid in np.broadcast_arrays(*indices(shape, dtype, True))], **options)


class _Grid:
    """Coordinates from slices. An imaginary step is a count of points, and includes the stop."""

    def __init__(self, *, sparse: bool) -> None:
        self.sparse = sparse

    @staticmethod
    def _vector(key: slice, dtype: DTypeLike) -> Any:
        start, step = 0 if key.start is None else key.start, 1 if key.step is None else key.step
        if np.result_type(step).kind == "c":
            count = int(abs(step))
            step = (key.stop - start) / (count - 1) if count != 1 else 1
        else:
            count = len(np.arange(start, key.stop, step))
        return (np.arange(count, dtype=dtype) * step + start).astype(dtype, copy=False)

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        if isinstance(key, slice) and np.result_type(key.step or 1).kind != "c":
            return np.arange(key.start or 0, key.stop, key.step)
        slices = (key,) if isinstance(key, slice) else key
        bounds = [
            bound for each in slices for bound in (each.start, each.stop, each.step) if bound is not None
        ]
        dtype = np.result_type(
            0, *[abs(each) if np.result_type(each).kind == "c" else each for each in bounds]
        )
        vectors = [self._vector(each, dtype) for each in slices]
        if isinstance(key, slice):
            return vectors[0]
        return _open_grid(vectors) if self.sparse else _dense_grid(vectors, dtype)


mgrid = publish(__name__, "mgrid", _Grid(sparse=False))
ogrid = publish(__name__, "ogrid", _Grid(sparse=True))


@export
def eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike = float,
    order: str = "C",
    *,
    device: Any = None,
    like: Any = None,
) -> ndarray:
    """A matrix with ones on diagonal k and zeros elsewhere."""
    device, columns = device_named(device), N if M is None else M
    k = max(-N, min(k, columns))
    if order_letter(order, "C", "CF") == "F":
        return wrap(cltensor.eye(columns, N, k=-k, dtype=device_dtype(dtype, device), device=device).T)
    return wrap(cltensor.eye(N, columns, k=k, dtype=device_dtype(dtype, device), device=device))


@export
def identity(n: int, dtype: DTypeLike = None, *, like: Any = None) -> ndarray:
    """The identity matrix."""
    return eye(n, dtype=dtype)
