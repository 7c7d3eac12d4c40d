"""Joining, repeating and padding. Each result has storage of its own."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Integral
from typing import Any

from ._array import Array, Axes, Operand, Shape
from ._calls import OPTIONAL, choice, operation

_MODE = choice("mode", "constant", "edge", "reflect", "symmetric", "wrap")

_concat = operation("clt_concat", axis=OPTIONAL)
_stack = operation("clt_stack")
_roll = operation("clt_roll", axes=OPTIONAL)
_tile = operation("clt_tile")
_repeat = operation("clt_repeat", axis=OPTIONAL)
_repeat_each = operation("clt_repeat_each", axis=OPTIONAL)
_pad = operation("clt_pad", mode=_MODE, value=OPTIONAL)
_diff = operation("clt_diff", prepend=OPTIONAL, append=OPTIONAL)


def _pieces(arrays: Sequence[Array], axis: object) -> list[Array]:
    if isinstance(axis, Array) and axis.ndim:
        raise TypeError("the second argument is the axis: give the arrays as one list, [a, b]")
    return list(arrays)


def concat(arrays: Sequence[Array], /, axis: int | None = 0) -> Array:
    """Joins arrays along an axis, or with None after flattening them."""
    pieces = _pieces(arrays, axis)
    return _concat(len(pieces), pieces, axis)


def stack(arrays: Sequence[Array], /, axis: int = 0) -> Array:
    """Joins arrays of one shape along a new axis."""
    pieces = _pieces(arrays, axis)
    return _stack(len(pieces), pieces, axis)


def roll(x: Array, /, shift: Shape, axis: Axes = None) -> Array:
    """Moves the elements along axes, or along the flattened array; those that leave come back in."""
    return _roll(x, shift, axis)


def tile(x: Array, repetitions: Shape, /) -> Array:
    """Copies of x side by side, so many along each of the last axes."""
    return _tile(x, repetitions)


def repeat(x: Array, repeats: int | Array, /, axis: int | None = None) -> Array:
    """Each position of an axis, or of the flattened array, several times in a row."""
    return (_repeat if isinstance(repeats, Integral) else _repeat_each)(x, repeats, axis)


def pad(
    x: Array, /, pad_width: Any, mode: str = "constant", *, constant_values: Operand | None = None
) -> Array:
    """Surrounds x. `pad_width` is a number, a pair (before, after), or one such pair for each axis.

    The modes are NumPy's "constant", "edge", "reflect", "symmetric" and "wrap".
    """
    widths: list[Any] = [pad_width] if isinstance(pad_width, Integral) else list(pad_width)
    pairs = [widths] if widths and isinstance(widths[0], Integral) else widths
    if any(len(pair) not in (1, 2) for pair in pairs):
        raise ValueError(f"pad_width is a number, a pair, or a pair for each axis, not {pad_width}")
    return _pad(x, [pair[0] for pair in pairs], [pair[-1] for pair in pairs], mode, constant_values)


def diff(
    x: Array, /, *, axis: int = -1, n: int = 1, prepend: Operand | None = None, append: Operand | None = None
) -> Array:
    """Each element's successor along an axis minus the element, n times over."""
    return _diff(x, axis, n, prepend, append)
