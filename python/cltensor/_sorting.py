"""Sorting, searching and sets. Where the data decides a result's shape, the call computes it and waits."""

from __future__ import annotations

from typing import NamedTuple

from ._array import Array, Operand
from ._calls import OPTIONAL, choice, operation, several, unary
from ._exact import comparable
from ._views import unstack

_sort = operation("clt_sort", axis=OPTIONAL)
_argsort = operation("clt_argsort", axis=OPTIONAL)
_sort_with_indices = several("clt_sort_with_indices", axis=OPTIONAL)
_top_k = several("clt_top_k")
_searchsorted = operation("clt_searchsorted", side=choice("side", "left", "right"), sorter=OPTIONAL)
_isin = operation("clt_isin")
_nonzero = operation("clt_nonzero")
_unique_all = several("clt_unique_all")
_unique_counts = several("clt_unique_counts")
_unique_inverse = several("clt_unique_inverse")
_bincount = operation("clt_bincount", weights=OPTIONAL)

flatnonzero = unary("flatnonzero", "The row-major positions of the nonzero elements.")
unique_values = unary("unique_values", "The distinct elements, in ascending order.")


class TopKResult(NamedTuple):
    values: Array
    indices: Array


class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array


def sort(x: Array, /, axis: int | None = -1, *, descending: bool = False, stable: bool = True) -> Array:
    """x sorted along an axis, or flattened if that is None, with NaN last. Every sort is stable."""
    return _sort(x, axis, descending)


def argsort(x: Array, /, axis: int | None = -1, *, descending: bool = False, stable: bool = True) -> Array:
    """The indices along an axis that sort x. Every sort is stable."""
    return _argsort(x, axis, descending)


def sort_with_indices(x: Array, /, axis: int | None = -1, *, descending: bool = False) -> TopKResult:
    """The results of `sort` and `argsort`, as `values` and `indices`, from one sort."""
    return TopKResult(*_sort_with_indices(x, axis, descending, 1))


def top_k(x: Array, k: int, /, *, axis: int = -1, largest: bool = True) -> TopKResult:
    """The k largest or smallest elements along an axis, in order, and where they are."""
    return TopKResult(*_top_k(x, k, axis, largest, 1))


def searchsorted(x1: Array, x2: Operand, /, side: str = "left", sorter: Array | None = None) -> Array:
    """For each of x2, the position at which it would keep the vector x1 in ascending order."""
    return _searchsorted(*comparable(x1, x2), side, sorter)


def isin(x1: Operand, x2: Operand, /, *, invert: bool = False) -> Array:
    """Whether each element of x1 equals some element of x2; with `invert`, whether it equals none."""
    return _isin(*comparable(x1, x2), invert)


def nonzero(x: Array, /) -> tuple[Array, ...]:
    """For each axis, the indices of the nonzero elements in row-major order."""
    return unstack(_nonzero(x))


def unique_all(x: Array, /) -> UniqueAllResult:
    """The distinct elements, their first positions, which one each element is, and their counts."""
    return UniqueAllResult(*_unique_all(x, 1, 1, 1))


def unique_counts(x: Array, /) -> UniqueCountsResult:
    """The distinct elements, and how often each occurs."""
    return UniqueCountsResult(*_unique_counts(x, 1))


def unique_inverse(x: Array, /) -> UniqueInverseResult:
    """The distinct elements, and which one each element of x is."""
    return UniqueInverseResult(*_unique_inverse(x, 1))


def bincount(x: Array, /, weights: Array | None = None, minlength: int = 0) -> Array:
    """How often each of 0, 1, 2, ... occurs in a vector, or the sum of the weights of its occurrences."""
    return _bincount(x, weights, minlength)
