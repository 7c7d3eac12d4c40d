"""Arguments that need converting. The extension calls the functions of the second part, by name."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Iterable
from operator import index
from typing import Any

import cltensor

from ._array import Array
from ._core import Tensor
from ._device import EXCEPTIONS, Device, as_device
from ._dtypes import DType
from ._dtypes import as_dtype as as_dtype
from ._library import INT64_MAX, MAX_RANK, NONE


def constant(value: Any) -> Any:
    """An argument that the library takes as a plain number, which no gradient could reach."""
    if isinstance(value, Tensor) and cltensor._gradients.is_watched(value):
        raise TypeError("a plain number would lose the gradient that is being taken; use stop_gradient first")
    return value


def existing(value: object) -> Array:
    """For calls that act on an array itself: on a converted copy of anything else they would be lost."""
    if not isinstance(value, Tensor):
        raise TypeError(f"this call needs a cltensor array, not {type(value).__name__}")
    return value._array


def native(value: Any) -> Any:
    """An array or a scalar of cltensor.numpy as an Array, and anything else as it is."""
    return value._array if isinstance(value, Tensor) else value


def device_among(arguments: Iterable[object]) -> Device:
    """Where a call with these arguments runs."""
    for argument in arguments:
        for item in argument if isinstance(argument, list) else (argument,):
            if isinstance(item, Tensor):
                return item._device
    return as_device(None)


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


# ---- For the extension


def operand(value: object, device: Device, arguments: tuple[object, ...]) -> Array | float:
    """For a value that is neither an array nor a number that the library takes."""
    if not isinstance(value, int):
        return cltensor.asarray(value, device=device)
    # Beside a floating-point operand, Python's integers may be as large as its floats.
    dtypes = [each._array.dtype if isinstance(each, Tensor) else each for each in arguments]
    if any(isinstance(dtype, DType) and dtype.kind in "fc" for dtype in dtypes):
        return float(value)
    raise OverflowError(f"an integer of {value.bit_length()} bits fits no integer type")


def dims(value: object) -> tuple[int, ...]:
    values = integers(value)
    if len(values) > MAX_RANK:
        raise ValueError(f"{len(values)} axes are more than the {MAX_RANK} that an array can have")
    if not all(NONE <= each <= INT64_MAX for each in values):
        raise OverflowError(f"{values} does not fit 64-bit integers")
    return values


def text(value: Any) -> bytes:
    encoded = os.fsencode(value)
    if b"\0" in encoded:
        raise ValueError(f"{value!r} contains a null character")
    return encoded


def address(value: Any) -> int:
    """Of an array, a function or a reference of ctypes. Casting the object itself would put it in a cycle."""
    if isinstance(value, ctypes.Array):
        return ctypes.addressof(value)
    return ctypes.cast(value, ctypes.c_void_p).value or 0


def exception(status: int, message: bytes) -> Exception:
    return EXCEPTIONS[status](os.fsdecode(message))
