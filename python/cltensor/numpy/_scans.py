"""Running sums and products."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import cltensor
import cltensor.numpy as np

from ._convert import ArrayLike, DTypeLike, as_array, axis_index, finish
from ._dispatch import export, named


def _flattening(name: str, ufunc: str, documentation: str) -> Callable[..., Any]:
    def function(a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: Any = None) -> Any:
        x = as_array(a)
        x = cltensor.ravel(x) if axis is None or x.ndim == 0 else x
        return getattr(np, ufunc).accumulate(x, axis or 0, dtype, out)

    return export(named(function, name, documentation))


def _standard(name: str, ufunc: str, documentation: str) -> Callable[..., Any]:
    def function(
        x: ArrayLike,
        /,
        *,
        axis: int | None = None,
        dtype: DTypeLike = None,
        out: Any = None,
        include_initial: bool = False,
    ) -> Any:
        x, operation = as_array(np.atleast_1d(x)), getattr(np, ufunc)
        if axis is None and x.ndim > 1:
            raise ValueError("For arrays which have more than one dimension `axis` argument is required.")
        axis = axis_index(axis or 0, x.ndim)
        if not include_initial:
            return operation.accumulate(x, axis, dtype, out)
        running = as_array(operation.accumulate(x, axis, dtype))
        shape = [1 if at == axis else length for at, length in enumerate(x.shape)]
        initial = cltensor.full(shape, bool(operation.identity), running.dtype, device=x.device)
        return finish(cltensor.concat([initial, running], axis), out, "unsafe")

    return export(named(function, name, documentation))


cumsum = _flattening("cumsum", "add", "Running sums along an axis, or of the flattened array.")
cumprod = _flattening("cumprod", "multiply", "Running products along an axis, or of the flattened array.")
cumulative_sum = _standard("cumulative_sum", "add", "Running sums, which may start with an extra 0.")
cumulative_prod = _standard(
    "cumulative_prod", "multiply", "Running products, which may start with an extra 1."
)
