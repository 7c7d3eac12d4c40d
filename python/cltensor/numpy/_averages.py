"""Weighted averages, covariances and correlations."""

from __future__ import annotations

import warnings
from typing import Any

import numpy

import cltensor.numpy as np

from ._convert import ArrayLike, Axes, DTypeLike, axis_tuple
from ._dispatch import export, export_beside_data
from ._operands import array_of, arrays_of, deliver


def spread_weights(weights: ArrayLike, a: Any, axis: Axes) -> Any:
    """Weights that have the shape of `a`, or of the axes given, in a shape that broadcasts to the former."""
    w = array_of(weights, None, a)
    if w.shape == a.shape:
        return w
    if axis is None:
        raise TypeError("Axis must be specified when shapes of a and weights differ.")
    axes = axis_tuple(axis, a.ndim)
    if w.shape != tuple(a.shape[each] for each in axes):
        raise ValueError(f"weights of shape {w.shape} do not fit the axes {axes} of shape {a.shape}")
    return np.moveaxis(w.reshape(w.shape + (1,) * (a.ndim - w.ndim)), tuple(range(w.ndim)), axes)


@export_beside_data
def average(
    a: ArrayLike,
    axis: Axes = None,
    weights: ArrayLike = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """The weighted mean, and if `returned` the sum of the weights. It waits, to check that this is not 0."""
    a = array_of(a) if weights is None else arrays_of(a, weights)[0]
    axes = axis_tuple(axis, a.ndim)
    if weights is None:
        mean = a.mean(axes, keepdims=keepdims)
        total = a.size / mean.size if returned else 0
    else:
        w = spread_weights(weights, a, axis)
        dtype = numpy.result_type(a.dtype, w.dtype, *([] if a.dtype.kind in "fc" else [float]))
        total = w.sum(axes, dtype, keepdims=keepdims)
        if (total == 0).any():
            raise ZeroDivisionError("Weights sum to zero, can't be normalized")
        mean = np.multiply(a, w, dtype=dtype).sum(axes, keepdims=keepdims) / total
    return (mean, deliver(np.full(mean.shape, total, mean.dtype, device=a.device))) if returned else mean


def _variables(a: Any, rowvar: bool, dtype: DTypeLike) -> Any:
    """With a row for each variable."""
    if a.ndim > 2:
        raise ValueError(f"the observations must have at most 2 dimensions, not {a.ndim}")
    rows = np.atleast_2d(a.astype(dtype, copy=False))
    return rows if rowvar or a.ndim == 1 else rows.T


def _observation_weights(weights: ArrayLike, rows: Any, name: str) -> Any:
    w = array_of(weights, float, rows)
    if name == "fweights" and (w != np.rint(w)).any():
        raise TypeError("fweights must be integer")
    if w.shape != rows.shape[1:]:
        raise RuntimeError(f"{name} must be a vector with an entry for each of {rows.shape[1]} observations")
    if (w < 0).any():
        raise ValueError(f"{name} cannot be negative")
    return w


@export
def cov(
    m: ArrayLike,
    y: ArrayLike = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: ArrayLike = None,
    aweights: ArrayLike = None,
    *,
    dtype: DTypeLike = None,
) -> Any:
    """The covariances of variables, which are the rows of `m` and `y`, or without `rowvar` their columns."""
    if ddof is not None and ddof != int(ddof):
        raise ValueError("ddof must be integer")
    ddof = int(not bias) if ddof is None else ddof
    given = arrays_of(m) if y is None else arrays_of(m, y)
    dtype = numpy.result_type(*[a.dtype for a in given], float) if dtype is None else dtype
    # NumPy takes a `y` of one row for one variable, whatever `rowvar` says.
    parts = [_variables(a, rowvar or (at == 1 and a.shape[:1] == (1,)), dtype) for at, a in enumerate(given)]
    if len(parts[0]) == 0:
        return np.empty((0, 0), device=parts[0].device)
    rows = parts[0] if y is None else np.concatenate(parts)

    if fweights is None and aweights is None:
        freedom = rows.shape[1] - ddof
        if freedom <= 0:
            warnings.warn("Degrees of freedom <= 0 for slice", RuntimeWarning, stacklevel=3)
        weighted = centred = rows - rows.mean(1, keepdims=True)
    else:
        counts = 1 if fweights is None else _observation_weights(fweights, rows, "fweights")
        trust = 1 if aweights is None else _observation_weights(aweights, rows, "aweights")
        w: Any = counts * trust
        freedom = w.sum() - ddof * (w * trust).sum() / w.sum()
        centred = (rows - average(rows, 1, w, keepdims=True)).astype(dtype, copy=False)
        weighted = centred * w
    products = centred @ weighted.conj().T
    return (products * (1 / np.maximum(freedom, 0.0))).astype(products.dtype, copy=False).squeeze()


@export
def corrcoef(x: ArrayLike, y: ArrayLike = None, rowvar: bool = True, *, dtype: DTypeLike = None) -> Any:
    """The correlation coefficients of variables, which are given as to `cov`."""
    c = cov(x, y, rowvar, dtype=dtype)
    if c.ndim == 0:
        return c / c
    deviations = np.sqrt(np.diagonal(c).real)
    r = c / deviations[:, None] / deviations
    return r.real.clip(-1, 1) + 1j * r.imag.clip(-1, 1) if r.dtype.kind == "c" else r.clip(-1, 1)
