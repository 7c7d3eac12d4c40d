"""The Kronecker product and the cross product."""

from __future__ import annotations

import warnings
from typing import Any

import cltensor.numpy as np

from ._convert import ArrayLike
from ._dispatch import export
from ._operands import arrays_of


@export
def kron(a: ArrayLike, b: ArrayLike) -> Any:
    """Blocks that are b times each element of a."""
    a, b = arrays_of(a, b)
    if a.ndim == 0 or b.ndim == 0:
        return a * b
    rank = max(a.ndim, b.ndim)
    outer, inner = ((1,) * (rank - each.ndim) + each.shape for each in (a, b))
    spread_a = a.reshape([length for each in outer for length in (each, 1)])
    spread_b = b.reshape([length for each in inner for length in (1, each)])
    return (spread_a * spread_b).reshape([m * n for m, n in zip(outer, inner, strict=True)])


@export
def cross(
    a: ArrayLike, b: ArrayLike, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> Any:
    """The cross product of vectors along an axis. Two of length 2 give only the third component."""
    if axis is not None:
        axisa = axisb = axisc = axis
    a, b = arrays_of(a, b)
    if a.ndim == 0 or b.ndim == 0:
        raise ValueError("At least one array has zero dimension")
    u, v = np.moveaxis(a, axisa, 0), np.moveaxis(b, axisb, 0)
    if not {len(u), len(v)} <= {2, 3}:
        raise ValueError(f"a cross product takes vectors of length 2 or 3, not {len(u)} and {len(v)}")
    if 2 in (len(u), len(v)):
        warnings.warn("Vectors of length 2 are deprecated in NumPy 2.0", DeprecationWarning, stacklevel=3)

    def component(i: int, j: int) -> Any:
        """A missing third component is 0."""
        if max(i, j) < min(len(u), len(v)):
            return u[i] * v[j] - u[j] * v[i]
        return u[i] * v[j] if i < len(u) and j < len(v) else -(u[j] * v[i])

    if len(u) == len(v) == 2:
        return np.asarray(component(0, 1))
    return np.stack([component(1, 2), component(2, 0), component(0, 1)], axisc)
