"""Sums of products."""

from __future__ import annotations

import operator
import string
from collections.abc import Sequence
from typing import Any

import numpy

import cltensor
import cltensor.numpy as np
from cltensor import Array

from ._bridge import is_watched
from ._convert import ArrayLike, DTypeLike, as_arrays, axis_tuple, cast, check_cast, finish, view_of, wrap
from ._dispatch import export, publish
from ._dtypes import NoDeviceForm, dtype_of
from ._layout import laid_out, order_letter
from ._ndarray import ndarray
from ._ufunc import ufunc


class product(ufunc):
    """A ufunc that sums over its operands' last axes."""

    def _call(self, *arguments: ArrayLike, **options: Any) -> Any:
        if "where" in options:
            raise TypeError(f"{self.__name__}() got an unexpected keyword argument 'where'")
        if "axes" in options or options.pop("keepdims", False):
            raise NoDeviceForm("the device form takes neither `axes` nor `keepdims`")
        if self.__name__ == "vecdot" and (axis := options.pop("axis", -1)) != -1:
            arguments = (*[np.moveaxis(each, axis, -1) for each in arguments[:2]], *arguments[2:])
        return super()._call(*arguments, **options)

    def _write(self, result: Array, out: Any, mask: Array | None) -> Any:
        return finish(result, out, "unsafe")


def _matvec(matrix: Array, vector: Array) -> Array:
    if matrix.ndim < 2 or vector.ndim < 1:
        raise ValueError(f"shapes {matrix.shape} and {vector.shape} are not a matrix and a vector")
    return cltensor.matmul(matrix, vector[..., None])[..., 0]


def _conjugated(x: Array) -> Array:
    return cltensor.conj(x) if x.dtype.kind == "c" else x


def _vecdot(a: Array, b: Array) -> Array:
    if not a.ndim or not b.ndim:
        raise ValueError("vecdot needs operands with at least one axis")
    return cltensor.vecdot(a, b)


matmul = publish(__name__, "matmul", product("matmul", cltensor.matmul))
vecdot = publish(__name__, "vecdot", product("vecdot", _vecdot))
if hasattr(numpy, "matvec"):  # These came with NumPy 2.2.
    publish(__name__, "matvec", product("matvec", _matvec))
    publish(__name__, "vecmat", product("vecmat", lambda v, m: _matvec(m.mT, _conjugated(v))))


def _in_common_type(*operands: ArrayLike) -> list[Array]:
    """Unlike ufuncs, these functions take a Python float for a float64."""
    arrays = as_arrays(*operands)
    if all(x.dtype is arrays[0].dtype for x in arrays):
        return arrays
    common = numpy.result_type(*map(dtype_of, arrays))
    return [cast(x, common) for x in arrays]


@export
def dot(a: ArrayLike, b: ArrayLike, out: Any = None) -> Any:
    """Sums products over the last axis of `a`, and the last but one of `b` or its only one."""
    if type(a) is type(b) is ndarray and out is None and 0 < a.ndim <= 2 and 0 < b.ndim <= 2:
        return a @ b
    x, y = _in_common_type(a, b)
    if out is not None and out.dtype != dtype_of(x):
        raise ValueError(f"`out` must have the type of the result, {x.dtype}")
    if not x.ndim or not y.ndim:
        return finish(x * y, out)
    return finish(cltensor.tensordot(x, y, ([-1], [max(y.ndim - 2, 0)])), out)


@export
def vdot(a: ArrayLike, b: ArrayLike, /) -> Any:
    """The sum of conj(a) * b over all elements."""
    return finish(cltensor.vecdot(*map(cltensor.ravel, _in_common_type(a, b))))


@export
def inner(a: ArrayLike, b: ArrayLike, /) -> Any:
    """Sums products over the last axes of both."""
    x, y = _in_common_type(a, b)
    return finish(cltensor.tensordot(x, y, ([-1], [-1])) if x.ndim and y.ndim else x * y)


@export
def outer(a: ArrayLike, b: ArrayLike, out: Any = None) -> Any:
    """The matrix of the products of each element of `a` with each of `b`."""
    x, y = as_arrays(a, b)
    return np.multiply(wrap(x.reshape(x.size, 1)), wrap(cltensor.ravel(y)), out=out)


@export
def tensordot(a: ArrayLike, b: ArrayLike, axes: Any = 2) -> ndarray:
    """Sums products over the last `axes` axes of `a` and the first of `b`, or over two lists of axes."""
    x, y = _in_common_type(a, b)
    first, second = axes if numpy.iterable(axes) else (range(-axes, 0), range(axes))
    return wrap(cltensor.tensordot(x, y, (axis_tuple(first, x.ndim), axis_tuple(second, y.ndim))))


def _letters(labels: Sequence[Any]) -> str:
    """Capitals come first, so that the letters sort as the numbers do."""
    letters = string.ascii_uppercase + string.ascii_lowercase
    if not all(label is Ellipsis or 0 <= operator.index(label) < len(letters) for label in labels):
        raise ValueError(f"subscript is not within the valid range [0, {len(letters)})")
    return "".join("..." if label is Ellipsis else letters[label] for label in labels)


def _subscripts_and_operands(arguments: Sequence[Any]) -> tuple[str, Sequence[ArrayLike]]:
    if len(arguments) < 2:
        raise ValueError("einsum needs subscripts and at least one operand")
    if isinstance(arguments[0], str):
        return arguments[0], arguments[1:]
    # Each operand is followed by its list of labels, and the result's list may come last.
    result = f"->{_letters(arguments[-1])}" if len(arguments) % 2 else ""
    return ",".join(map(_letters, arguments[1::2])) + result, arguments[:-1:2]


@export
def einsum(
    *operands: Any,
    out: Any = None,
    dtype: DTypeLike = None,
    order: str = "K",
    casting: str = "safe",
    optimize: Any = False,
) -> Any:
    """Einstein summation. The cheapest pair of operands always goes first, whatever `optimize` says."""
    subscripts, given = _subscripts_and_operands(operands)
    arrays = as_arrays(*given)
    if dtype is None:
        dtype = np.result_type(*arrays, *[] if out is None else [out])
    for x in arrays:
        check_cast(dtype_of(x), dtype, casting)
    result = cltensor.einsum(subscripts, *[cast(x, dtype) for x in arrays])
    if (letter := order_letter(order, "K")) in "CF":
        result = laid_out(result, range(result.ndim)[:: 1 if letter == "C" else -1])
    # With one operand the result may be a view, which a scalar must not be.
    may_be_view = out is None and result.ndim and len(given) == 1
    if may_be_view and (is_watched(result) or np.may_share_memory(wrap(result), wrap(arrays[0]))):
        return view_of(given[0], result)
    return finish(result if result.ndim else cltensor.copy(result), out, casting)
