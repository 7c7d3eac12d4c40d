"""Elementwise functions that are no ufuncs: clipping, rounding to decimals, and a complex number's parts."""

from __future__ import annotations

import operator
from typing import Any

import numpy

import cltensor.numpy as np

from ._convert import NO_VALUE, ArrayLike, as_array, cast, device_among, finish, is_number, is_on_device
from ._dispatch import export, export_beside_data


@export
def clip(
    a: ArrayLike,
    a_min: ArrayLike = NO_VALUE,
    a_max: ArrayLike = NO_VALUE,
    out: Any = None,
    *,
    min: ArrayLike = None,
    max: ArrayLike = None,
    **options: Any,
) -> Any:
    """`a` limited to [min, max], in the common type of the three. Either bound may be None."""
    if (a_min is NO_VALUE) != (a_max is NO_VALUE):
        raise TypeError("clip takes both a_min and a_max, or neither")
    if a_min is not NO_VALUE:
        if any(bound is not None and bound is not NO_VALUE for bound in (min, max)):
            raise ValueError("Passing `min` or `max` when `a_min` and `a_max` are provided is forbidden.")
        min, max = a_min, a_max
    device = device_among((a, min, max, out))
    a = numpy.asarray(a)[()] if is_number(a) else np.asarray(as_array(a, None, device))
    if out is not None:
        options["out"] = out
    low, high = (None if bound is NO_VALUE else bound for bound in (min, max))
    if a.dtype.kind in "iu":
        # A bound beyond the type's range limits nothing.
        low = None if type(low) is int and low <= numpy.iinfo(a.dtype).min else low
        high = None if type(high) is int and high >= numpy.iinfo(a.dtype).max else high
    if low is None:
        return np.positive(a, **options) if high is None else np.minimum(a, high, **options)
    if high is None:
        return np.maximum(a, low, **options)
    low, high = (each if is_number(each) else as_array(each, None, device) for each in (low, high))
    common = np.result_type(a, low, high)
    raised = np.maximum(a if a.dtype == common else a.astype(common), low)
    return np.minimum(raised, high, **options)


def _rounded(a: Any, decimals: int) -> Any:
    if a.dtype.kind == "c":
        result = np.empty_like(a)
        result.real, result.imag = _rounded(a.real, decimals), _rounded(a.imag, decimals)
        return result
    if a.dtype.kind in "iu" and decimals >= 0:
        return a.copy()
    if decimals == 0:
        return np.rint(a)
    if a.dtype.kind == "b":
        raise TypeError("bools cannot be rounded to decimals")
    scale = float(f"1e{abs(decimals)}")
    return cast(as_array(np.rint(a * scale) / scale if decimals > 0 else np.rint(a / scale) * scale), a.dtype)


@export_beside_data
def round(a: ArrayLike, decimals: int = 0, out: Any = None) -> Any:
    """Rounds to a number of decimals, with halves to even."""
    return finish(as_array(_rounded(np.asarray(a), operator.index(decimals))), out)


@export_beside_data
def around(a: ArrayLike, decimals: int = 0, out: Any = None) -> Any:
    """The same as `round`."""
    return round(a, decimals, out)


def _with_parts(value: ArrayLike) -> Any:
    return (
        value if is_number(value) or (is_on_device(value) and hasattr(value, "real")) else np.asarray(value)
    )


@export
def real(val: ArrayLike) -> Any:
    """A view of the real parts."""
    return _with_parts(val).real


@export
def imag(val: ArrayLike) -> Any:
    """A view of the imaginary parts."""
    return _with_parts(val).imag
