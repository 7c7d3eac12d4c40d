"""The order of an array's axes in memory, for `order=` and `flags`. Computed results are row-major."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import cltensor
from cltensor import Array


def is_row_major(x: Array) -> bool:
    expected = x.dtype.itemsize
    for length, stride in zip(reversed(x.shape), reversed(x.strides), strict=True):
        if length != 1 and stride != expected:
            return x.size == 0
        expected *= length
    return True


def is_column_major(x: Array) -> bool:
    return is_row_major(x.T)


def order_letter(order: str | None, default: str, allowed: str = "CFAK") -> str:
    letter = default if order is None else order.upper() if isinstance(order, str) else "?"
    if len(letter) != 1 or letter not in allowed:
        raise ValueError(f"order must be one of {', '.join(map(repr, allowed))}, not {order!r}")
    return letter


def axes_in_order(x: Array, order: str | None, default: str = "K") -> Sequence[int]:
    """The axes from the slowest to the fastest. "A" and "K" follow the layout of x."""
    letter, axes = order_letter(order, default), range(x.ndim)
    if letter == "C" or x.ndim < 2 or (letter != "F" and is_row_major(x)):
        return axes
    if letter == "F" or is_column_major(x):
        return axes[::-1]
    strides = x.strides
    return axes if letter == "A" else sorted(axes, key=lambda axis: -abs(strides[axis]))


def axes_in_reading_order(x: Array, order: str | None) -> Sequence[int]:
    """The same for `ravel`. There "K" gives a broadcast axis no rank of its own, as NumPy's iterator does."""
    if order_letter(order, "C") != "K":
        return axes_in_order(x, order, "C")
    steps = [abs(stride) * (length > 1) for length, stride in zip(x.shape, x.strides, strict=True)]
    axes: list[int] = []
    for axis in reversed(range(x.ndim)):
        place = 0
        for at, other in enumerate(axes if steps[axis] else ()):
            if 0 < steps[other] <= steps[axis]:
                break
            place = at + 1 if steps[other] else place
        axes.insert(place, axis)
    return axes


def from_memory_order(x: Array, axes: Sequence[int]) -> Array:
    """The reverse of `permute_dims(x, axes)`."""
    return x if axes == range(x.ndim) else cltensor.permute_dims(x, [axes.index(at) for at in range(x.ndim)])


def laid_out(x: Array, axes: Sequence[int], compute: Callable[[Array], Array] = cltensor.copy) -> Array:
    """An elementwise function of x, by default a copy, whose axes lie in memory in the order given."""
    return from_memory_order(compute(x if axes == range(x.ndim) else cltensor.permute_dims(x, axes)), axes)


def has_order(x: Array, order: str | None) -> bool:
    """Whether x can serve without a copy where this order is asked for."""
    letter = order_letter(order, "K")
    return is_row_major(x) if letter == "C" else is_column_major(x) if letter == "F" else True
