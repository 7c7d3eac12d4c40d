"""From the forms that SciPy's constructors take to a matrix of the library."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any

from .. import _reductions
from .._arguments import integers
from .._array import Array
from .._calls import query
from .._core import Handle
from .._creation import asarray, zeros
from .._device import Device
from .._dtypes import DTypeLike, int32

_FORMS = "a dense or sparse matrix, (rows, columns), (data, (row, column)) or (data, indices, indptr)"


def maker(name: str) -> Callable[..., Handle]:
    """The Python function for a C one that gives a matrix."""
    return query(name, released_by="clt_csr_release")


_from_parts = maker("clt_csr_from_parts")
_from_coordinates = maker("clt_csr_from_coordinates")
_from_dense = maker("clt_csr_from_dense")


def is_sparse(source: object) -> bool:
    """Whether it is a sparse matrix of SciPy's, or one of ours."""
    return hasattr(source, "tocsr") and hasattr(source, "nnz")


def _indices(values: Any, device: Device) -> Array:
    """An empty list has no integers to tell its type."""
    return asarray(values, int32 if isinstance(values, Sequence) and not values else None, device=device)


def _span(indices: Array) -> int:
    """The shortest axis that has them all."""
    if not indices.size:
        raise ValueError("the shape of a matrix with no entries cannot be inferred; give `shape`")
    return max(int(_reductions.max(indices)) + 1, 0)


def check_shape(shape: tuple[int, ...] | None, actual: tuple[int, ...]) -> None:
    if shape not in (None, actual):
        raise ValueError(f"the matrix has shape {actual}, but `shape` is {shape}")


def construct(
    source: Any, shape: tuple[int, ...] | None, dtype: DTypeLike | None, device: Device, by_columns: bool
) -> Handle:
    """The matrix, or with `by_columns` its transpose."""
    order = -1 if by_columns else 1
    if is_sparse(source):
        check_shape(shape, source.shape)
        if source.ndim != 2:
            raise ValueError(f"a sparse matrix has 2 axes, not {source.ndim}")
        source = source.tocsc() if by_columns else source.tocsr()
        # SciPy's arrays may have room to spare.
        shape, source = source.shape, (source.data[: source.nnz], source.indices[: source.nnz], source.indptr)

    if not isinstance(source, tuple):
        x = asarray(source, dtype, device=device)
        check_shape(shape, x.shape)
        return _from_dense(x.T if by_columns else x)
    if len(source) == 2 and all(isinstance(size, Integral) for size in source):
        check_shape(shape, integers(source))
        none = zeros(0, int32, device=device)
        return _from_coordinates(zeros(0, dtype, device=device), none, none, source[::order])
    if len(source) == 2 and hasattr(source[1], "__len__") and len(source[1]) == 2:
        rows, columns = [_indices(each, device) for each in source[1]][::order]
        sizes = (_span(rows), _span(columns)) if shape is None else shape[::order]
        return _from_coordinates(asarray(source[0], dtype, device=device), rows, columns, sizes)
    if len(source) == 3:
        indices, indptr = (_indices(each, device) for each in source[1:])
        sizes = (max(indptr.size - 1, 0), _span(indices)) if shape is None else shape[::order]
        return _from_parts(asarray(source[0], dtype, device=device), indices, indptr, sizes)
    raise TypeError(f"a sparse matrix is made from {_FORMS}")
