"""Reading and writing through subscripts and index arrays."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from numbers import Integral
from types import EllipsisType
from typing import Any, TypeAlias, final

import cltensor

from ._arguments import existing
from ._array import Array, Operand
from ._calls import OPTIONAL, command, operation
from ._core import Tensor
from ._device import Device
from ._library import INT64_MAX, MAX_RANK, NONE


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


def _bound(value: Any) -> int:
    number = operator.index(value)
    return number if NONE < number <= INT64_MAX else INT64_MAX if number > 0 else -INT64_MAX


def _subscript(item: Any, device: Device) -> object:
    """As the extension takes it."""
    kind = type(item)
    if kind is int and not NONE <= item <= INT64_MAX:
        raise IndexError(f"index {item} is out of range for any axis")
    if kind is int or kind is slice or item is None or item is Ellipsis:
        return item
    if kind is window:
        return item.start, item.length
    if not isinstance(item, Tensor):
        if isinstance(item, Integral) and kind is not bool:
            return _subscript(int(item), device)
        if not isinstance(item, bool | list | tuple | range) and not hasattr(item, "__array__"):
            raise IndexError(
                f"a subscript is an integer, a slice, ..., None or an array, not {kind.__name__}"
            )
        item = cltensor.asarray(item, device=device)
        if item.size == 0 and item.dtype.kind == "f":  # x[[]]
            item = cltensor.astype(item, cltensor.int64)
    if item.dtype.kind not in "biu":
        raise IndexError(f"an index array holds integers or bools, not {item.dtype}")
    return item


def _subscripts(key: Key, device: Device) -> tuple[int, tuple[object, ...]]:
    """The two arguments that stand for a key."""
    items = key if isinstance(key, tuple) else (key,)
    if len(items) > 2 * MAX_RANK + 1:
        raise IndexError(f"{len(items)} subscripts are too many for any array")
    return len(items), tuple([_subscript(item, device) for item in items])


assign = command("clt_assign")
_index = operation("clt_index")
_index_put = command("clt_index_put")
_add_at = command("clt_add_at")
_take = operation("clt_take", axis=OPTIONAL)
_take_along_axis = operation("clt_take_along_axis", axis=OPTIONAL)
_put_along_axis = command("clt_put_along_axis")
_scatter_add = command("clt_scatter_add")


def index(x: Array, key: Key) -> Array:
    return _index(x, *_subscripts(key, x._device))


def index_put(x: Array, key: Key, value: Operand) -> None:
    _index_put(x, *_subscripts(key, x._device), _value_for(x, value))


def _value_for(x: Array, value: Any) -> Any:
    """The numbers in a list go straight to the target's type, so that none is rounded on the way."""
    return (
        cltensor.asarray(value, dtype=x.dtype, device=x.device) if isinstance(value, list | tuple) else value
    )


def add_at(x: Array, key: Key, values: Operand, /) -> None:
    """x[key] += values, except that an element named several times gets every term."""
    _add_at(x, *_subscripts(key, existing(x)._device), _value_for(x, values))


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
