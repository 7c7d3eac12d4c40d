"""Counting elements by value or by interval. Each call waits."""

from __future__ import annotations

import builtins
import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy

import cltensor
import cltensor.numpy as np

from ._bin_widths import estimated_bins
from ._bridge import as_constant, is_watched
from ._convert import ArrayLike, as_array, check_cast, is_on_device, wrap
from ._dispatch import export, export_beside_data
from ._operands import array_of, arrays_of, deliver, on_host


@export
def bincount(x: ArrayLike, /, weights: ArrayLike = None, minlength: int = 0) -> Any:
    """How often each of 0, 1, 2, ... occurs in a vector, or the sum of the weights of its occurrences."""
    a = array_of(x) if weights is None else arrays_of(x, weights)[0]
    if a.ndim != 1:
        raise ValueError(f"bincount takes a vector, not an array of shape {a.shape}")
    if a.size or is_on_device(x) or isinstance(x, numpy.ndarray):
        check_cast(a.dtype, numpy.intp, "same_kind")
    if a.size == 0:
        return np.zeros(operator.index(minlength), numpy.intp, device=a.device)
    if weights is not None:
        weights = array_of(weights, None, a)
        check_cast(weights.dtype, float, "safe")
        weights = as_array(weights, float)
    return wrap(cltensor.bincount(as_array(a), weights, minlength))


@export_beside_data
def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> Any:
    """The number of the interval that each element is in. The edges ascend or descend."""
    a, edges = arrays_of(x, bins)[0], on_host(as_constant(bins))
    if a.dtype.kind == "c" or edges.dtype.kind == "c":
        raise TypeError("x and bins may not be complex")
    # NumPy checks that they are in order. NaN is above all edges, so its interval tells which way they run.
    ascend = numpy.digitize(numpy.nan, edges) == edges.size
    found = np.searchsorted(
        array_of(edges if ascend else edges[::-1], None, a), a, "left" if right else "right"
    )
    return deliver(found if ascend else len(edges) - found)


def _ends(a: Any) -> Any:
    """On the host, the least and the largest element along the first axis, or nothing if it is empty."""
    a = as_constant(a)
    return on_host(np.stack([a.min(0), a.max(0)]) if len(a) else a)


def _uploaded(edges: Any, a: Any, span_it: bool) -> Any:
    """Edges that span the vector `a` move with its extremes. A gradient learns that from a term of zeros."""
    edges = array_of(edges, None, a)
    if not (span_it and a.size and is_watched(a)):
        return edges
    first, last = (end - as_constant(end) for end in (a.min(), a.max()))
    return edges + np.linspace(first, last, len(edges))


def _range_on_host(range: Any) -> Any:
    return range and tuple(on_host(end)[()] if is_on_device(end) else end for end in range)


def _flattened(a: ArrayLike, weights: ArrayLike) -> tuple[Any, Any]:
    a, weights = (array_of(a), None) if weights is None else arrays_of(a, weights)
    if weights is not None and weights.shape != a.shape:
        raise ValueError("weights should have the same shape as a.")
    if a.dtype.kind == "c":
        raise TypeError("complex numbers lie in no interval")
    a = a.astype(numpy.uint8) if a.dtype == bool else a
    return a.reshape(-1), None if weights is None else weights.reshape(-1)


def _edges(a: Any, bins: Any, range: Any, weights: Any) -> Any:
    """Given their number they depend only on the extremes, so NumPy's own code serves."""
    range = _range_on_host(None if range is None else tuple(range))
    bins = bins if isinstance(bins, str) else on_host(bins)[()]
    needs_ends = range is None and numpy.ndim(bins) == 0
    ends = _ends(a) if needs_ends else numpy.empty(0, a.dtype)
    if isinstance(bins, str):
        if weights is not None:
            raise TypeError("the number of bins cannot be estimated for weighted data")
        bins = estimated_bins(as_constant(a), bins, *numpy.histogram_bin_edges(ends, 1, range).tolist())
    return _uploaded(numpy.histogram_bin_edges(ends, bins, range), a, needs_ends)


@export
def histogram_bin_edges(a: ArrayLike, bins: Any = 10, range: Any = None, weights: ArrayLike = None) -> Any:
    """The edges that `histogram` would use."""
    a, weights = _flattened(a, weights)
    return _edges(a, bins, range, weights)


@export
def histogram(
    a: ArrayLike, bins: Any = 10, range: Any = None, density: bool | None = None, weights: ArrayLike = None
) -> tuple[Any, Any]:
    """The count or the weight in each interval, and the edges. Only the last interval has its upper edge."""
    a, weights = _flattened(a, weights)
    edges = _edges(a, bins, range, weights)
    dtype = numpy.intp if weights is None else weights.dtype
    if edges.size < 2:
        counts = np.zeros(0, dtype, device=a.device)
    else:
        counted = cltensor.histogram(
            as_array(a), as_array(edges), weights=None if weights is None else as_array(weights)
        )
        counts = array_of(counted[0], dtype)
    return counts / np.diff(edges).astype(float) / counts.sum() if density else counts, edges


def _columns(sample: Any) -> Any:
    """A matrix with a row for each point. A sequence lists the coordinates."""
    a = array_of(sample)
    if a.ndim > 2:
        raise ValueError(f"the sample has {a.ndim} dimensions, and may have at most 2")
    return a if a.ndim == 2 and hasattr(sample, "shape") else np.atleast_2d(a).T


@export
def histogramdd(
    sample: Any, bins: Any = 10, range: Any = None, density: bool | None = None, weights: ArrayLike = None
) -> tuple[Any, list[Any]]:
    """`histogram` for points of several coordinates."""
    points = _columns(sample)
    rank = points.shape[1]
    listed: Sequence[Any] = bins if isinstance(bins, list | tuple) or np.ndim(bins) else [bins] * rank
    ranges = [None] * rank if range is None else [None if each is None else tuple(each) for each in range]
    if not len(listed) == len(ranges) == rank:
        raise ValueError(f"bins and range must each have an entry for each of the sample's {rank} dimensions")
    bins = [on_host(each)[()] for each in listed]
    needs_ends = [each.ndim == 0 and given is None for each, given in zip(bins, ranges, strict=True)]
    ends = _ends(points if any(needs_ends) else points[:0])
    found = numpy.histogramdd(ends, bins, [_range_on_host(each) for each in ranges])[1]
    edges, shape = list(map(_uploaded, found, points.T, needs_ends)), [len(each) - 1 for each in found]

    cell: Any = 0
    inside: Any = True
    for axis in builtins.range(rank):
        column, ends = points[:, axis], edges[axis]
        cell = cell * shape[axis] + np.searchsorted(ends[1:-1], column, "right")
        inside = inside & (column >= ends[0]) & (column <= ends[-1])
    size = math.prod(shape)
    counts = bincount(np.where(inside, cell, size), weights, size + 1)[:size].reshape(shape).astype(float)
    if density:
        counts = counts / math.prod(np.ix_(*map(np.diff, edges)), start=counts.sum())
    return counts, edges


@export
def histogram2d(
    x: ArrayLike,
    y: ArrayLike,
    bins: Any = 10,
    range: Any = None,
    density: bool | None = None,
    weights: ArrayLike = None,
) -> tuple[Any, ...]:
    """`histogram` for points in a plane: the counts, and the edges along x and along y."""
    if len(x) != len(y):
        raise ValueError("x and y must have the same length.")
    shares_edges = (isinstance(bins, list | tuple) or np.ndim(bins)) and len(bins) > 2
    counts, edges = histogramdd(
        arrays_of(x, y), [bins, bins] if shares_edges else bins, range, density, weights
    )
    return counts, *edges
