"""Subscripts. The library has NumPy's rules; this converts the operands, and tells scalars from views."""

from __future__ import annotations

import operator
from types import EllipsisType
from typing import Any

import numpy

import cltensor
import cltensor.numpy as np
from cltensor import Array, Device

from ._bridge import Tensor, unwrap
from ._convert import (
    ArrayLike,
    as_array,
    check_target,
    finish,
    is_foreign,
    is_number,
    is_on_device,
    view_of,
    wrap,
)
from ._dtypes import NoDeviceForm, dtype_of

_BASIC = (int, slice, type(None), EllipsisType, cltensor.window)


def _subscript(item: Any, device: Device) -> Any:
    if type(item) in _BASIC:
        return item
    if isinstance(item, Tensor):
        return unwrap(item)
    if not isinstance(item, bool | Array | numpy.ndarray) and hasattr(item, "__index__"):
        return operator.index(item)
    try:
        if not is_on_device(item) and not isinstance(item, list | tuple):
            item = numpy.asarray(item)
        if getattr(item, "dtype", numpy.dtype(int)).kind in "biu":
            x = as_array(item, None, device)
            is_empty_list = x.size == 0 and isinstance(item, list | tuple)
            return cltensor.astype(x, cltensor.int64) if is_empty_list else x
    except NoDeviceForm:
        pass
    raise IndexError(
        "only integers, slices (`:`), ellipsis (`...`), numpy.newaxis (`None`) and integer or boolean arrays "
        "are valid indices"
    )


def subscripts(key: Any, device: Device) -> tuple[Any, ...]:
    """A key as cltensor.Array takes it."""
    return tuple(_subscript(item, device) for item in (key if isinstance(key, tuple) else (key,)))


def _is_integer_scalar(item: object) -> bool:
    return type(item) is np.scalar and item.dtype.kind in "iu"


def get_item(a: Tensor, key: Any, /) -> Any:
    x, given = unwrap(a), key if isinstance(key, tuple) else (key,)
    items = subscripts(given, x.device)
    gathers = [each for each, item in zip(given, items, strict=True) if isinstance(item, Array)]
    result = x[items]
    if not result.ndim and not any(item is Ellipsis for item in items):
        return finish(result if gathers else cltensor.copy(result))
    if gathers and all(map(_is_integer_scalar, gathers)):
        # Integers select a view, through which the caller may write. So their values are needed now.
        result = x[tuple(operator.index(item) if isinstance(item, Array) else item for item in items)]
    elif gathers or any(type(item) is cltensor.window for item in items):
        return wrap(result)
    return view_of(a, result)


def value_for(x: Array, value: ArrayLike) -> Any:
    """What is to be written to x, converted by NumPy's rules for assignment."""
    if is_number(value):
        element = numpy.empty((), dtype_of(x))
        element[()] = value
        return element.item()
    return as_array(numpy.asarray(value) if is_foreign(value) else value, dtype_of(x), x.device)


def set_item(a: Tensor, key: Any, value: ArrayLike, /) -> None:
    check_target(a)
    x = unwrap(a)
    x[subscripts(key, x.device)] = value_for(x, value)
