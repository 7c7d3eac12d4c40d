"""Evenly spaced numbers, with the same arithmetic as NumPy's and so the same last bits."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy

import cltensor
import cltensor.numpy as np

from ._convert import ArrayLike, DTypeLike, as_array, cast, device_among, is_number, is_on_device, wrap
from ._creation import device_named
from ._dispatch import export
from ._dtypes import NoDeviceForm, device_dtype
from ._ndarray import ndarray


@export
def arange(
    start: Any = None,
    stop: Any = None,
    step: Any = None,
    dtype: DTypeLike = None,
    *,
    device: Any = None,
    like: Any = None,
) -> ndarray:
    """start, start + step, ... short of stop. With one number, that is the stop."""
    if start is None and stop is None:
        raise TypeError("arange() requires stop to be specified.")
    given = (0, start, step) if stop is None else (start, stop, step)
    device = device_named(device) or device_among(given)
    start, stop, step = (numpy.asarray(each)[()] if is_on_device(each) else each for each in given)
    start, step = 0 if start is None else start, 1 if step is None else step
    if not all(is_number(each) and not isinstance(each, complex) for each in (start, stop, step)):
        raise NoDeviceForm("its bounds are not real numbers")
    types = [numpy.asarray(each).dtype for each in (start, stop, step)]
    dtype = numpy.result_type(numpy.intp, *types) if dtype is None else numpy.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(numpy.arange(start, stop, step, dtype), device=device)
    if step == 0:
        raise ZeroDivisionError("the step of arange is 0")
    start, stop, step = (
        int(each) if isinstance(each, numpy.integer) else each for each in (start, stop, step)
    )
    if not math.isfinite(steps := (stop - start) / step):
        raise ValueError("arange: cannot compute length")
    length = max(math.ceil(steps), int(steps == 0 and stop != start and math.copysign(1, steps) > 0))
    if start == 0 and step == 1 and dtype.kind == "i" and length <= numpy.iinfo(dtype).max:
        return wrap(cltensor.arange(length, dtype=device_dtype(dtype), device=device))
    # NumPy converts the first two elements, and continues with their difference.
    working = numpy.float32 if dtype == numpy.float16 else dtype
    ends = numpy.array([start if length else 0, start + step if length > 1 else 0], dtype).astype(working)
    counts = wrap(cast(cltensor.arange(length, device=device), working))
    return wrap(cast(as_array(counts * numpy.diff(ends)[0] + ends[0]), dtype))


def _ends(start: ArrayLike, stop: ArrayLike, wanted: DTypeLike, device: Any) -> tuple[Any, Any]:
    """Both in the type of the arithmetic. Numbers stay on the host, where their arithmetic is free."""
    ends = [each if is_number(each) else np.asarray(each, device=device) for each in (start, stop)]
    dtype = np.result_type(*ends, 0.0)
    if wanted is not None and not (device or cltensor.default_device()).supports("float64"):
        # NumPy would compute in double precision, even for a result in single.
        dtype = numpy.dtype(numpy.complex64 if dtype.kind == "c" else numpy.float32)
    first, last = (dtype.type(each) if is_number(each) else each.astype(dtype) for each in ends)
    return first, last


@export
def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike = None,
    axis: int = 0,
    *,
    device: Any = None,
) -> Any:
    """`num` evenly spaced values from start to stop, which is the last of them if `endpoint`."""
    if (num := operator.index(num)) < 0:
        raise ValueError(f"Number of samples, {num}, must be non-negative.")
    device = device_named(device) or device_among((start, stop))
    start, stop = _ends(start, stop, dtype, device)
    distance, intervals = stop - start, num - 1 if endpoint else num
    places = arange(num, device=device).reshape(num, *[1] * distance.ndim)
    counts, step = places.astype(distance.dtype), distance / intervals if intervals > 0 else math.nan
    if intervals <= 0:
        values = counts * distance + start
    else:
        # A step that underflows to 0 would lose the distance.
        values = (counts / intervals * distance if is_number(step) and step == 0 else counts * step) + start
        values = np.where(places == intervals, stop, values) if endpoint else values
    values = np.moveaxis(values, 0, axis) if axis else values
    if dtype is not None:
        values = (np.floor(values) if numpy.dtype(dtype).kind in "iu" else values).astype(dtype, copy=False)
    return (values, step) if retstep else values


@export
def logspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    base: ArrayLike = 10.0,
    dtype: DTypeLike = None,
    axis: int = 0,
) -> Any:
    """`base` to the powers `linspace(start, stop, ...)`."""
    if np.ndim(base):
        rank = max(map(np.ndim, (start, stop, base)))
        start, stop, base = (np.array(each, ndmin=rank) for each in (start, stop, base))
        base = np.expand_dims(base, axis)
    values = np.power(base, linspace(start, stop, num, endpoint, axis=axis))
    return values if dtype is None else values.astype(dtype, copy=False)


@export
def geomspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    dtype: DTypeLike = None,
    axis: int = 0,
) -> Any:
    """`num` values from start to stop, each the same multiple of the one before."""
    if np.any(np.equal(start, 0)) or np.any(np.equal(stop, 0)):
        raise ValueError("Geometric sequence cannot include zero")
    working = np.result_type(as_array(start), as_array(stop), numpy.dtype(dtype))
    start, stop = (np.asarray(each, np.result_type(working, 0.0)) for each in (start, stop))
    direction = np.sign(start)
    start, stop = start / direction, stop / direction
    values = logspace(np.log10(start), np.log10(stop), num, endpoint)
    if num > 0:
        values[0] = start
    if num > 1 and endpoint:
        values[-1] = stop
    values = np.moveaxis(values * direction, 0, axis)
    return values if dtype is None else values.astype(dtype, copy=False)
