"""Matrix products and their generalisations."""

from __future__ import annotations

import operator
from collections.abc import Sequence

from ._array import Array, Operand, Shape
from ._calls import operation
from ._dtypes import DTypeLike
from ._library import MAX_RANK

_tensordot = operation("clt_tensordot")
_vecdot = operation("clt_vecdot")
_einsum = operation("clt_einsum")
_matmul = operation("clt_matmul")
_matmul_as = operation("clt_matmul_as")


def matmul(x1: Operand, x2: Operand, /, *, dtype: DTypeLike | None = None) -> Array:
    """x1 @ x2: the products of the matrices in the last two axes. A `dtype` converts both."""
    return _matmul(x1, x2) if dtype is None else _matmul_as(x1, x2, dtype)


def tensordot(x1: Array, x2: Array, /, axes: int | Sequence[Shape] = 2) -> Array:
    """Sums products over the last `axes` axes of x1 and the first of x2, or over two lists of axes."""
    if isinstance(axes, Sequence):
        first, second = axes
        return _tensordot(x1, x2, first, second)
    if not 0 <= operator.index(axes) <= MAX_RANK:
        raise ValueError(f"tensordot cannot sum over {axes} axes")
    return _tensordot(x1, x2, range(-axes, 0), range(axes))


def vecdot(x1: Array, x2: Array, /, *, axis: int = -1) -> Array:
    """The sum of conj(x1) * x2 along an axis."""
    return _vecdot(x1, x2, axis)


def einsum(subscripts: str, /, *operands: Array) -> Array:
    """Einstein summation in NumPy's notation, such as "bij,bjk->bik". The cheapest pair goes first."""
    return _einsum(subscripts, len(operands), list(operands))
