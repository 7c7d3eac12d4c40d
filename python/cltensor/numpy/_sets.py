"""Distinct elements, and arrays as sets. The data decides most shapes here, so those calls wait."""

from __future__ import annotations

import math
from typing import Any

import numpy

import cltensor
import cltensor.numpy as np

from ._convert import ArrayLike, as_array, as_arrays, axis_index, wrap
from ._dispatch import export
from ._operands import array_of, arrays_of, positions


def _wrapped(result: Any) -> Any:
    """One of the library's named tuples, with ndarrays in it."""
    return result._make(map(wrap, result))


@export
def unique_all(x: ArrayLike) -> Any:
    """The distinct elements, their first positions, which one each element is, and their counts."""
    return _wrapped(cltensor.unique_all(as_array(x)))


@export
def unique_counts(x: ArrayLike) -> Any:
    """The distinct elements, and how often each occurs."""
    return _wrapped(cltensor.unique_counts(as_array(x)))


@export
def unique_inverse(x: ArrayLike) -> Any:
    """The distinct elements, and which one each element is."""
    return _wrapped(cltensor.unique_inverse(as_array(x)))


@export
def unique_values(x: ArrayLike) -> Any:
    """The distinct elements, in ascending order. Every NaN is distinct."""
    return wrap(cltensor.unique_values(as_array(x)))


def _distinct_elements(a: Any, wants_all: bool, equal_nan: bool) -> list[Any]:
    """The values, and if all is wanted the rest of `unique_all`."""
    found = list(unique_all(a)) if wants_all else [unique_values(a)]
    missing = int(np.isnan(found[0]).sum()) if equal_nan and a.dtype.kind in "fc" else 0
    if missing < 2:
        return found
    # The NaNs come last, and the first of them stands for all.
    last = len(found[0]) - missing
    if not wants_all:
        return [found[0][: last + 1]]
    values, indices, inverse, counts = found
    counts[last] = missing
    return [values[: last + 1], indices[: last + 1], np.minimum(inverse, last), counts[: last + 1]]


def _distinct_slices(a: Any, axis: int) -> list[Any]:
    """As `unique_all`, for the slices along an axis, in lexical order."""
    slices = np.moveaxis(a, axis, 0)
    count = len(slices)
    rows = slices.reshape(count, math.prod(slices.shape[1:]))
    order = np.lexsort(rows.T[::-1]) if rows.size else positions(count, a)
    rows = rows[order]
    is_first = np.ones(count, bool, device=a.device)
    is_first[1:] = (rows[1:] != rows[:-1]).any(1)
    starts = np.flatnonzero(is_first)
    inverse = np.empty_like(order)
    inverse[order] = is_first.cumsum() - 1
    return [a.take(order[starts], axis), order[starts], inverse, np.diff(starts, append=count)]


@export
def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The distinct elements, or slices along an axis. They are always sorted."""
    a, wanted = array_of(ar), (return_index, return_inverse, return_counts)
    axis = None if axis is None else axis_index(axis, a.ndim)
    if axis is None or a.ndim == 1:
        values, *others = _distinct_elements(a, any(wanted), equal_nan)
    else:
        values, *others = _distinct_slices(a, axis)
    if not any(wanted):
        return values
    return (values, *[each for each, is_wanted in zip(others, wanted, strict=True) if is_wanted])


@export
def isin(
    element: ArrayLike,
    test_elements: ArrayLike,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> Any:
    """Whether each element equals one of `test_elements`; with `invert`, whether it equals none."""
    if kind not in (None, "sort", "table"):
        raise ValueError(f"`kind` is None, 'sort' or 'table', not {kind!r}")
    pair = as_arrays(element, test_elements)
    if any(x.dtype.kind in "fc" for x in pair):
        common = numpy.result_type(*[wrap(x).dtype for x in pair])
        pair = [as_array(x, common) for x in pair]
    return wrap(cltensor.isin(pair[0], pair[1], invert=bool(invert)))


def _as_sets(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool) -> list[Any]:
    return [a.reshape(-1) if assume_unique else unique(a) for a in arrays_of(ar1, ar2)]


@export
def union1d(ar1: ArrayLike, ar2: ArrayLike) -> Any:
    """The sorted elements that are in either array."""
    return unique(np.concatenate(arrays_of(ar1, ar2), None))


@export
def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Any:
    """The distinct elements of the first array that are not in the second."""
    a, others = arrays_of(ar1, ar2)
    a = a.reshape(-1) if assume_unique else unique(a)
    return a[isin(a, others, invert=True)]


@export
def setxor1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Any:
    """The sorted elements that are in just one of the arrays."""
    values, counts = unique_counts(np.concatenate(_as_sets(ar1, ar2, assume_unique)))
    return values[counts == 1]


@export
def intersect1d(
    ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, return_indices: bool = False
) -> Any:
    """The sorted elements that are in both arrays, and if asked where each first occurs in them."""
    first, second = arrays_of(ar1, ar2)
    both = np.concatenate([first, second], None)
    # A stable sort puts the first array's copies of a value just before the second's.
    order = np.argsort(both, stable=True)
    values, from_first = both[order], order < first.size
    repeats = values[:-1] == values[1:]
    ends = np.flatnonzero(repeats & from_first[:-1] & ~from_first[1:])
    if not return_indices:
        return values[ends]
    starts = np.flatnonzero(np.append(True, ~repeats))
    return (
        values[ends],
        order[starts[np.searchsorted(starts, ends, "right") - 1]],
        order[ends + 1] - first.size,
    )
