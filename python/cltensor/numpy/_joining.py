"""Joining arrays, and splitting one into views."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy

import cltensor
import cltensor.numpy as np
from cltensor import Array

from ._convert import (
    PYTHON_NUMBERS,
    ArrayLike,
    DTypeLike,
    as_array,
    as_arrays,
    axis_index,
    cast,
    check_cast,
    finish,
    promoted,
    target_dtype,
    view_of,
    wrap,
)
from ._dispatch import export
from ._dtypes import dtype_of
from ._operands import along, array_of, arrays_of, on_host


def _listed(arrays: Iterable[ArrayLike]) -> list[ArrayLike]:
    if not hasattr(arrays, "__getitem__"):
        raise TypeError(f"the arrays must be in a sequence, such as a list, not a {type(arrays).__name__}")
    if not (items := list(arrays)):
        raise ValueError("need at least one array to join")
    return items


def _in_one_type(pieces: list[Array], out: Any, dtype: DTypeLike, casting: str) -> list[Array]:
    if out is not None and dtype is not None:
        raise TypeError("give `out` or `dtype`, but not both")
    dtypes = set(map(dtype_of, pieces))
    if out is None and dtype is None and len(dtypes) == 1:
        return pieces
    common = target_dtype(out) if out is not None else numpy.result_type(*dtypes) if dtype is None else dtype
    for each in dtypes:
        check_cast(each, common, casting)
    return [cast(piece, common) for piece in pieces]


@export
def concatenate(
    arrays: Iterable[ArrayLike],
    /,
    axis: int | None = 0,
    out: Any = None,
    *,
    dtype: DTypeLike = None,
    casting: str = "same_kind",
) -> Any:
    """Joins arrays along an axis, or with None after flattening them."""
    items = _listed(arrays)
    has_numbers = axis is None and any(type(item) in PYTHON_NUMBERS for item in items)
    pieces = promoted(*items) if has_numbers else as_arrays(*items)
    if axis is not None:
        if pieces[0].ndim == 0:
            raise ValueError("zero-dimensional arrays cannot be concatenated")
        axis = axis_index(axis, pieces[0].ndim)
    return finish(cltensor.concat(_in_one_type(pieces, out, dtype, casting), axis), out)


@export
def concat(arrays: Iterable[ArrayLike], /, axis: int | None = 0, out: Any = None, **options: Any) -> Any:
    """The same as `concatenate`."""
    return concatenate(arrays, axis, out, **options)


@export
def stack(
    arrays: Iterable[ArrayLike],
    axis: int = 0,
    out: Any = None,
    *,
    dtype: DTypeLike = None,
    casting: str = "same_kind",
) -> Any:
    """Joins arrays of one shape along a new axis."""
    pieces = _in_one_type(as_arrays(*_listed(arrays)), out, dtype, casting)
    return finish(cltensor.stack(pieces, axis_index(axis, pieces[0].ndim + 1)), out)


def _each(widen: Callable[[Any], Any], arrays: Iterable[ArrayLike]) -> list[Any]:
    return [widen(a) for a in arrays_of(*_listed(arrays))]


@export
def vstack(tup: Iterable[ArrayLike], *, dtype: DTypeLike = None, casting: str = "same_kind") -> Any:
    """Joins along the first axis. Vectors count as rows."""
    return concatenate(_each(np.atleast_2d, tup), 0, dtype=dtype, casting=casting)


@export
def row_stack(tup: Iterable[ArrayLike], **options: Any) -> Any:
    """The same as `vstack`."""
    return vstack(tup, **options)


@export
def hstack(tup: Iterable[ArrayLike], *, dtype: DTypeLike = None, casting: str = "same_kind") -> Any:
    """Joins along the second axis, or vectors end to end."""
    pieces = _each(np.atleast_1d, tup)
    return concatenate(pieces, min(1, pieces[0].ndim - 1), dtype=dtype, casting=casting)


@export
def dstack(tup: Iterable[ArrayLike]) -> Any:
    """Joins along the third axis."""
    return concatenate(_each(np.atleast_3d, tup), 2)


@export
def column_stack(tup: Iterable[ArrayLike]) -> Any:
    """Joins along the second axis. Vectors count as columns."""
    return concatenate(_each(lambda a: a.reshape(a.size, 1) if a.ndim < 2 else a, tup), 1)


@export
def append(arr: ArrayLike, values: ArrayLike, axis: int | None = None) -> Any:
    """`values` after `arr` along an axis, or with None after flattening both."""
    return concatenate(arrays_of(arr, values), axis)


def _leaves(nest: Any, depth: int = 0) -> list[tuple[ArrayLike, int]]:
    """The arrays in nested lists, each with the number of lists around it."""
    if isinstance(nest, tuple):
        raise TypeError("only lists can arrange blocks, not tuples")
    if not isinstance(nest, list):
        return [(nest, depth)]
    if not nest:
        raise ValueError("a list of blocks cannot be empty")
    return [leaf for item in nest for leaf in _leaves(item, depth + 1)]


@export
def block(arrays: Any) -> Any:
    """Joins nested lists of blocks: the innermost along the last axis, the next along the one before."""
    leaves, depths = zip(*_leaves(arrays), strict=True)
    if len(set(depths)) > 1:
        raise ValueError("the blocks are nested in lists to different depths")
    blocks = _in_one_type(as_arrays(*leaves), None, None, "same_kind")
    rank = max(depths[0], *(x.ndim for x in blocks))
    in_order = iter(blocks)

    def joined(nest: Any, axis: int) -> Array:
        if axis < rank:
            return cltensor.concat([joined(item, axis + 1) for item in nest], axis)
        x = next(in_order)
        return x.reshape((1,) * (rank - x.ndim) + x.shape)

    result = joined(arrays, rank - depths[0])
    return wrap(result if depths[0] else cltensor.copy(result))


@export
def unstack(x: ArrayLike, /, *, axis: int = 0) -> tuple[Any, ...]:
    """A view for each position of an axis."""
    a = array_of(x)
    if a.ndim == 0:
        raise ValueError("an array without axes cannot be unstacked")
    return tuple(np.moveaxis(a, axis, 0))


@export
def array_split(ary: ArrayLike, indices_or_sections: int | Sequence[int], axis: int = 0) -> list[Any]:
    """Views between these indices, or this many whose lengths differ by at most one."""
    x, cuts = as_array(ary), on_host(indices_or_sections)
    axis = axis_index(axis, x.ndim)
    if cuts.ndim:
        ends = [0, *map(operator.index, cuts.tolist()), x.shape[axis]]
    elif (sections := int(cuts)) > 0:
        length, longer = divmod(x.shape[axis], sections)
        ends = [at * length + min(at, longer) for at in range(sections + 1)]
    else:
        raise ValueError(f"the number of sections must be positive, not {sections}")
    return [view_of(ary, x[along(axis, slice(start, stop))]) for start, stop in pairwise(ends)]


@export
def split(ary: ArrayLike, indices_or_sections: int | Sequence[int], axis: int = 0) -> list[Any]:
    """Views between these indices, or this many of equal length."""
    a, cuts = array_of(ary), on_host(indices_or_sections)
    if cuts.ndim == 0 and a.shape[axis] % cuts.item():
        raise ValueError("array split does not result in an equal division")
    return array_split(a, cuts, axis)


def _of_rank(ary: ArrayLike, least: int, name: str) -> Any:
    a = array_of(ary)
    if a.ndim < least:
        raise ValueError(f"{name} only works on arrays of {least} or more dimensions")
    return a


@export
def hsplit(ary: ArrayLike, indices_or_sections: int | Sequence[int]) -> list[Any]:
    """`split` along the second axis, or along a vector."""
    a = _of_rank(ary, 1, "hsplit")
    return split(a, indices_or_sections, min(1, a.ndim - 1))


@export
def vsplit(ary: ArrayLike, indices_or_sections: int | Sequence[int]) -> list[Any]:
    """`split` along the first axis."""
    return split(_of_rank(ary, 2, "vsplit"), indices_or_sections, 0)


@export
def dsplit(ary: ArrayLike, indices_or_sections: int | Sequence[int]) -> list[Any]:
    """`split` along the third axis."""
    return split(_of_rank(ary, 3, "dsplit"), indices_or_sections, 2)
