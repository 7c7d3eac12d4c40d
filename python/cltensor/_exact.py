"""Python's numbers as operands of calls that compare or subtract, where float32 would merge close ones.

A list becomes an array of a type that holds its numbers, if the device has one. Otherwise, as without fp64,
the call runs on integers that are in the same order, or on whole and fractional parts.
"""

from __future__ import annotations

import array
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cltensor

from . import _dtypes, _host
from ._arguments import device_among, integers, native
from ._array import Array, Axes, Operand
from ._calls import Binary, binary, name_function
from ._device import Device
from ._dtypes import DType
from ._library import INT64_MAX, NONE


@dataclass(frozen=True)
class Numbers:
    """Real numbers on the host, in row-major order."""

    values: list[Any]
    shape: tuple[int, ...]
    dtype: DType  # the one that `asarray` would give them

    def as_array(self, dtype: DType, device: Device, values: list[Any] | None = None) -> Array:
        """The numbers, or other `values` in their places."""
        return _host.from_numbers(self.values if values is None else values, dtype, self.shape, device)


def numbers_in(value: object, device: Device) -> Numbers | None:
    """Those of a real number, or of nested sequences of them."""
    items, shape, kinds = _host.flatten(value)
    dtype = _host.dtype_for(items, kinds, device)
    if dtype is None or dtype.kind == "c":
        return None
    if not kinds <= {bool, int, float}:
        items = [item.item() if hasattr(item, "item") else item for item in items]
    return Numbers(items, shape, dtype)


def _is_listed(value: object) -> bool:
    return isinstance(value, list | tuple | range)


def _is_weak(value: object) -> bool:
    """Whether the C library takes it as a scalar, which it keeps exact."""
    return isinstance(value, float | complex) or (isinstance(value, int) and NONE <= value < 2**64)


def _fit_floats(values: list[Any], letter: str) -> bool:
    try:
        rounded = array.array(letter, values)
    except OverflowError:
        return False
    return all(near == value or near != near for near, value in zip(rounded, values, strict=True))


def _exact_type(numbers: Numbers, device: Device) -> DType | None:
    values = numbers.values
    if numbers.dtype.kind == "f" and device.supports(_dtypes.float64) and _fit_floats(values, "d"):
        return _dtypes.float64
    if all(value % 1 == 0 for value in values):
        low, high = min(values, default=0), max(values, default=0)
        if low >= NONE and high <= INT64_MAX:
            return _dtypes.int64
        if low >= 0 and high < 2**64:
            return _dtypes.uint64
    return _dtypes.float32 if _fit_floats(values, "f") else None


def _beside(value: Any, other: DType | None, device: Device) -> Any:
    """An operand for C, or else its Numbers. `other` is the type of the array that it meets, if any."""
    if isinstance(value, Array) or (other and _is_weak(value)):
        return value
    inexact = other is not None and other.kind in "fc"
    narrow = inexact and _dtypes.finfo(other).bits < 64
    if inexact and not _is_listed(value):
        return value
    numbers = numbers_in(value, device)
    if numbers is None:
        x = cltensor.asarray(value, device=device)
        widens = x.dtype is _dtypes.complex64 and not narrow and device.supports(_dtypes.complex128)
        return cltensor.asarray(value, _dtypes.complex128, device=device) if widens else x
    # Like a scalar, a float in a list equals the float32 element that was made from it.
    dtype = numbers.dtype if narrow and numbers.dtype.kind == "f" else _exact_type(numbers, device)
    if dtype is None and inexact:
        dtype = _dtypes.float32 if narrow else _dtypes.float64
    return numbers if dtype is None else numbers.as_array(dtype, device)


def exact_pair(first: Any, second: Any, device: Device) -> list[Any]:
    """Both as operands for C; or else one as Numbers, and the other as Numbers or an integer array."""
    given = [
        each if _is_listed(each) or isinstance(each, int | float | complex | Array) else _on(each, device)
        for each in (native(first), native(second))
    ]
    dtypes = [each.dtype if isinstance(each, Array) else None for each in given]
    pair = [_beside(each, other, device) for each, other in zip(given, dtypes[::-1], strict=True)]
    if any(dtypes) or not any(isinstance(each, Numbers) for each in pair):
        return pair
    both = [numbers_in(each, device) for each in given]
    return both if all(both) else [_on(each, device) for each in given]


def _on(value: object, device: Device) -> Array:
    return cltensor.asarray(value, device=device)


# ---- Order


def _ranks(pair: Sequence[Array | Numbers], device: Device) -> list[Array]:
    """The kth distinct number becomes 2k + 1, and an array's elements between two of them the even rank."""
    listed = [value for each in pair if isinstance(each, Numbers) for value in each.values]
    distinct = sorted({value for value in listed if value == value})
    rank_of = {value: 2 * at + 1 for at, value in enumerate(distinct)}

    def of_numbers(numbers: Numbers) -> Array:
        ranks = [rank_of.get(value, math.nan) for value in numbers.values]
        return numbers.as_array(_dtypes.float32 if math.nan in ranks else _dtypes.int64, device, ranks)

    def of_array(x: Array) -> Array:
        limits = _dtypes.iinfo(_dtypes.uint64 if x.dtype is _dtypes.uint64 else _dtypes.int64)
        steps = []  # the integers at which the rank goes up by one
        for value in distinct:
            within = min(max(value, limits.min - 1), limits.max + 1)
            steps += [math.ceil(within), math.floor(within) + 1]
        steps = [max(step, limits.min) for step in steps if step <= limits.max]
        return cltensor.searchsorted(cltensor.asarray(steps, limits.dtype, device=device), x, "right")

    return [of_array(each) if isinstance(each, Array) else of_numbers(each) for each in pair]


def comparable(first: Any, second: Any) -> list[Any]:
    """Two operands for C, whose elements compare with each other's as the given ones do."""
    device = device_among((first, second))
    pair = exact_pair(first, second, device)
    return _ranks(pair, device) if any(isinstance(each, Numbers) for each in pair) else pair


def comparison(name: str, documentation: str) -> Binary:
    """As `binary`, for a comparison."""
    compare = binary(name, documentation)

    def call(x1: Operand, x2: Operand, /) -> Array:
        if type(x1) is Array and (type(x2) is Array or _is_weak(x2)):
            return compare(x1, x2)
        return compare(*comparable(x1, x2))

    name_function(call, name, documentation)
    return call


# ---- Distance


@dataclass(frozen=True)
class Parts:
    """Numbers as an int64 and a float32 each, whose sum they are. The first wraps, as uint64 needs."""

    whole: Array
    rest: Array

    @staticmethod
    def of(x: Array | Numbers, device: Device) -> Parts:
        if isinstance(x, Array):
            return Parts(cltensor.astype(x, _dtypes.int64), cltensor.zeros_like(x, _dtypes.float32))
        wholes = [round(value) if NONE <= value < 2**64 else 0 for value in x.values]
        rests = [value - whole for value, whole in zip(x.values, wholes, strict=True)]
        wrapped = [whole - 2**64 if whole > INT64_MAX else whole for whole in wholes]
        return Parts(x.as_array(_dtypes.int64, device, wrapped), x.as_array(_dtypes.float32, device, rests))

    def __getitem__(self, indices: Array) -> Parts:
        return Parts(self.whole[indices], self.rest[indices])

    def __sub__(self, other: Parts) -> Array:
        return (self.whole - other.whole) + (self.rest - other.rest)


def near_zero(x: Any, axis: Axes) -> Any:
    """An operand with the same spread along `axis`. A list of floats loses a number of each slice first."""
    if not _is_listed(x):
        return x
    device = device_among([x])
    numbers = numbers_in(x, device)
    if numbers is None or numbers.dtype is not _dtypes.float32:
        return x
    rank = len(numbers.shape)
    reduced = range(rank) if axis is None else [each % rank for each in integers(axis)]
    slices = [0]
    for at, size in enumerate(numbers.shape):
        slices = [outer * size + (0 if at in reduced else inner) for outer in slices for inner in range(size)]
    placed = list(zip(slices, numbers.values, strict=True))
    origins = {place: value for place, value in placed if math.isfinite(value)}
    return numbers.as_array(numbers.dtype, device, [value - origins.get(place, 0) for place, value in placed])
