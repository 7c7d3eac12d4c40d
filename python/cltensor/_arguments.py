"""The kinds of parameter in the C API, and how a Python value becomes each."""

from __future__ import annotations

from collections.abc import Callable
from ctypes import c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint64, c_void_p
from dataclasses import dataclass
from functools import lru_cache
from operator import index
from os import fsencode
from typing import Any

import cltensor

from ._array import Array
from ._device import Device, Scope
from ._dtypes import AUTO, as_dtype
from ._library import MAX_RANK, NONE, Dims, declare

INT64_MAX = 2**63 - 1


@dataclass(frozen=True, slots=True)
class Parameter:
    """A C type, and the function that makes its argument from a value and the call's scope and device.

    ctypes would silently truncate an integer and take any integer for a pointer, so each checks its value.
    """

    ctype: Any
    convert: Callable[[Any, Scope, Device], Any]


class WideInteger(OverflowError):
    """A Python integer that no integer type holds, though a float may stand in for it."""


keep = declare("clt_keep", c_void_p, c_void_p, c_void_p)
_weak_bool = declare("clt_bool", c_void_p, c_void_p, c_bool)
_weak_int = declare("clt_int", c_void_p, c_void_p, c_int64)
_weak_uint = declare("clt_uint", c_void_p, c_void_p, c_uint64)
_weak_float = declare("clt_float", c_void_p, c_void_p, c_double)
_weak_complex = declare("clt_complex", c_void_p, c_void_p, c_double, c_double)


def tensor(value: object, scope: Scope, device: Device) -> Any:
    """A handle that lasts until the scope is cleared, given that the caller holds `value` until then."""
    if isinstance(value, Array):
        return value._handle
    if isinstance(value, float):
        return _weak_float(scope, value)
    if isinstance(value, bool):
        return _weak_bool(scope, value)
    if isinstance(value, int):
        if NONE <= value <= INT64_MAX:
            return _weak_int(scope, value)
        if 0 < value < 2**64:
            return _weak_uint(scope, value)
        raise WideInteger(f"an integer of {value.bit_length()} bits fits no integer type")
    if isinstance(value, complex):
        return _weak_complex(scope, value.real, value.imag)
    converted = cltensor.asarray(value, device=device)
    return keep(scope, converted._handle)


def existing(value: object) -> Array:
    """For calls that act on an array itself: on a converted copy of anything else they would be lost."""
    if not isinstance(value, Array):
        raise TypeError(f"this call needs a cltensor array, not {type(value).__name__}")
    return value


def _tensors(values: Any, scope: Scope, device: Device) -> Any:
    return (c_void_p * len(values))(*[tensor(value, scope, device) for value in values])


def _integer(ctype: Any, low: int, high: int) -> Parameter:
    def convert(value: Any, scope: Scope, device: Device) -> int:
        number = index(value)
        if not low <= number <= high:
            raise OverflowError(f"{number} is not between {low} and {high}")
        return number

    return Parameter(ctype, convert)


def _optional(parameter: Parameter, absent: object) -> Parameter:
    convert = parameter.convert
    return Parameter(
        parameter.ctype,
        lambda value, scope, device: absent if value is None else convert(value, scope, device),
    )


def is_many(values: object) -> bool:
    """An array of rank 0 is one number, though its type has a length."""
    return hasattr(values, "__len__") and getattr(values, "ndim", None) != 0


def integers(values: Any) -> tuple[int, ...]:
    """One integer, or a sequence of them, as a tuple."""
    if type(values) is int:
        return (values,)
    if type(values) is tuple or is_many(values):
        return tuple(map(index, values))
    return (index(values),)


@lru_cache(maxsize=1024)
def dims(values: tuple[int, ...]) -> Dims:
    if len(values) > MAX_RANK:
        raise ValueError(f"{len(values)} axes are more than the {MAX_RANK} that an array can have")
    if not all(NONE <= value <= INT64_MAX for value in values):
        raise OverflowError(f"{values} does not fit 64-bit integers")
    return Dims(len(values), values)


_ALL_AXES = Dims(-1)


def _text(value: Any, scope: Scope, device: Device) -> bytes:
    encoded = fsencode(value)
    if b"\0" in encoded:
        raise ValueError(f"{value!r} contains a null character")
    return encoded


def choice(what: str, *names: object) -> Parameter:
    """A C enum whose values are the positions of `names`."""

    def convert(value: object, scope: Scope, device: Device) -> int:
        if value not in names:
            raise ValueError(f"{what} is one of {', '.join(map(repr, names))}, not {value!r}")
        return names.index(value)

    return Parameter(c_int, convert)


TENSOR = Parameter(c_void_p, tensor)
TENSORS = Parameter(c_void_p, _tensors)
OPTIONAL_TENSOR = _optional(TENSOR, None)
# Takes a count: room for that many further results.
RESULTS = Parameter(c_void_p, lambda count, scope, device: (c_void_p * count)())

BOOL = Parameter(c_bool, lambda value, scope, device: bool(value))
INT = _integer(c_int, -(2**31), 2**31 - 1)
INT64 = _integer(c_int64, NONE, INT64_MAX)
UINT64 = _integer(c_uint64, 0, 2**64 - 1)
SIZE = _integer(c_size_t, 0, 2**64 - 1)
OPTIONAL_INT64 = _optional(_integer(c_int64, NONE + 1, INT64_MAX), NONE)
DOUBLE = Parameter(c_double, lambda value, scope, device: c_double(value))
DTYPE = Parameter(c_int, lambda value, scope, device: AUTO if value is None else as_dtype(value)._code)
DIMS = Parameter(Dims, lambda value, scope, device: dims(integers(value)))
AXES = Parameter(Dims, lambda value, scope, device: _ALL_AXES if value is None else dims(integers(value)))
TEXT = Parameter(c_char_p, _text)
# An address or a ctypes object that the binding itself made.
POINTER = Parameter(c_void_p, lambda value, scope, device: value)
