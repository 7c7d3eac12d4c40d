"""Reading and writing through subscripts and index arrays."""

from __future__ import annotations

import operator
import struct
from collections.abc import Sequence
from ctypes import c_void_p
from numbers import Integral
from types import EllipsisType
from typing import Any, TypeAlias, final

import cltensor

from ._arguments import INT, INT64, INT64_MAX, OPTIONAL_INT64, TENSOR, Parameter, existing, keep
from ._array import Array, Operand
from ._calls import command, operation
from ._device import Device, Scope
from ._library import MAX_RANK, NONE


@final
class window:
    """The subscript start:start + length, where start is an integer array of rank 0. It reads a copy.

    The device may compute the start, and a replay may change it. -1 is the last window of that length.
    """

    __slots__ = ("length", "start")

    def __init__(self, start: Array, length: int) -> None:
        self.start = existing(start)
        self.length = _bound(length)


Subscript: TypeAlias = int | slice | window | EllipsisType | Array | Sequence[Any] | None
Key: TypeAlias = Subscript | tuple[Subscript, ...]

# clt_subscript and its kinds.
_pack = struct.Struct("iqqqP").pack
_INTEGER, _SLICE, _ELLIPSIS, _NEWAXIS, _TENSOR, _WINDOW = range(6)
_PACKED_ELLIPSIS = _pack(_ELLIPSIS, 0, 0, 0, 0)
_PACKED_NEWAXIS = _pack(_NEWAXIS, 0, 0, 0, 0)


def _bound(value: Any) -> int:
    number = operator.index(value)
    return number if NONE < number <= INT64_MAX else INT64_MAX if number > 0 else -INT64_MAX


def _subscript(item: Any, scope: Scope, device: Device) -> bytes:
    kind = type(item)
    if kind is int:
        if not NONE <= item <= INT64_MAX:
            raise IndexError(f"index {item} is out of range for any axis")
        return _pack(_INTEGER, item, 0, 0, 0)
    if kind is slice:
        start = NONE if item.start is None else _bound(item.start)
        stop = NONE if item.stop is None else _bound(item.stop)
        return _pack(_SLICE, start, stop, NONE if item.step is None else _bound(item.step), 0)
    if item is None:
        return _PACKED_NEWAXIS
    if item is Ellipsis:
        return _PACKED_ELLIPSIS
    if kind is window:
        return _pack(_WINDOW, 0, item.length, 0, item.start._handle)
    if kind is not Array:
        if isinstance(item, Integral) and kind is not bool:
            return _subscript(int(item), scope, device)
        if not isinstance(item, bool | list | tuple | range) and not hasattr(item, "__array__"):
            raise IndexError(
                f"a subscript is an integer, a slice, ..., None or an array, not {kind.__name__}"
            )
        item = cltensor.asarray(item, device=device)
        if item.size == 0 and item.dtype.kind == "f":  # x[[]]
            item = cltensor.astype(item, cltensor.int64)
        keep(scope, item._handle)
    if item.dtype.kind not in "biu":
        raise IndexError(f"an index array holds integers or bools, not {item.dtype}")
    return _pack(_TENSOR, 0, 0, 0, item._handle)


def _subscripts(key: tuple[Subscript, ...], scope: Scope, device: Device) -> bytes:
    if len(key) > 2 * MAX_RANK + 1:
        raise IndexError(f"{len(key)} subscripts are too many for any array")
    packed = b""
    for item in key:
        packed += _subscript(item, scope, device)
    return packed


_SUBSCRIPTS = Parameter(c_void_p, _subscripts)

assign = command("clt_assign", TENSOR, TENSOR)
_index = operation("clt_index", TENSOR, INT, _SUBSCRIPTS)
_index_put = command("clt_index_put", TENSOR, INT, _SUBSCRIPTS, TENSOR)
_add_at = command("clt_add_at", TENSOR, INT, _SUBSCRIPTS, TENSOR)
_take = operation("clt_take", TENSOR, TENSOR, OPTIONAL_INT64)
_take_along_axis = operation("clt_take_along_axis", TENSOR, TENSOR, OPTIONAL_INT64)
_put_along_axis = command("clt_put_along_axis", TENSOR, TENSOR, TENSOR, INT64)
_scatter_add = command("clt_scatter_add", TENSOR, TENSOR, TENSOR, INT64)


def index(x: Array, key: Key) -> Array:
    items = key if isinstance(key, tuple) else (key,)
    return _index(x, len(items), items)


def index_put(x: Array, key: Key, value: Operand) -> None:
    items = key if isinstance(key, tuple) else (key,)
    _index_put(x, len(items), items, _value_for(x, value))


def _value_for(x: Array, value: Any) -> Any:
    """The numbers in a list go straight to the target's type, so that none is rounded on the way."""
    return (
        cltensor.asarray(value, dtype=x.dtype, device=x.device) if isinstance(value, list | tuple) else value
    )


def add_at(x: Array, key: Key, values: Operand, /) -> None:
    """x[key] += values, except that an element named several times gets every term."""
    items = key if isinstance(key, tuple) else (key,)
    _add_at(existing(x), len(items), items, _value_for(x, values))


def take(x: Array, indices: Array, /, axis: int | None = None) -> Array:
    """The positions `indices` of an axis, or of the flattened array."""
    return _take(x, indices, axis)


def take_along_axis(x: Array, indices: Array, /, axis: int | None = -1) -> Array:
    """For the last axis of a matrix, x[i, indices[i, j]]."""
    return _take_along_axis(x, indices, axis)


def put_along_axis(x: Array, indices: Array, values: Operand, /, axis: int = -1) -> None:
    """Writes values where take_along_axis would read."""
    _put_along_axis(existing(x), indices, _value_for(x, values), axis)


def scatter_add(x: Array, indices: Array, values: Operand, /, axis: int = -1) -> None:
    """Adds values where take_along_axis would read, with the same bits on every run."""
    _scatter_add(existing(x), indices, _value_for(x, values), axis)
