"""Comparing arrays as wholes or within a tolerance, and questions about signs and imaginary parts."""

from __future__ import annotations

import math
from typing import Any

import numpy

import cltensor.numpy as np

from ._convert import PYTHON_NUMBERS, ArrayLike, is_on_device
from ._dispatch import export, export_beside_data
from ._operands import array_of, arrays_of


@export_beside_data
def isclose(a: ArrayLike, b: ArrayLike, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Any:
    """Whether |a - b| <= atol + rtol * |b|."""
    given = (a, b, rtol, atol)
    beside = next(filter(is_on_device, given), None)
    a, b, rtol, atol = (
        each if type(each) in PYTHON_NUMBERS else array_of(each, None, beside) for each in given
    )
    b = b * 1.0 if isinstance(b, int) or (is_on_device(b) and b.dtype.kind not in "fc") else b
    close = ((abs(a - b) <= atol + rtol * abs(b)) & np.isfinite(b)) | (a == b)
    return close | (np.isnan(a) & np.isnan(b)) if equal_nan else close


@export_beside_data
def allclose(a: ArrayLike, b: ArrayLike, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> bool:
    """Whether `isclose` holds everywhere."""
    return bool(isclose(a, b, rtol, atol, equal_nan).all())


@export_beside_data
def array_equal(a1: ArrayLike, a2: ArrayLike, equal_nan: bool = False) -> bool:
    """Whether the shapes and all elements are equal."""
    if a1 is None or a2 is None:
        return a1 is a2
    try:
        a, b = arrays_of(a1, a2)
    except ValueError:  # A ragged list is no array.
        return False
    if a.shape != b.shape:
        return False
    return bool(((a == b) | (np.isnan(a) & np.isnan(b)) if equal_nan else a == b).all())


@export_beside_data
def array_equiv(a1: ArrayLike, a2: ArrayLike) -> bool:
    """Whether the arrays broadcast to equal ones."""
    try:
        a, b = np.broadcast_arrays(*arrays_of(a1, a2))
    except ValueError:
        return False
    return array_equal(a, b)


def _is_infinity(x: ArrayLike, infinity: float, out: Any) -> Any:
    a = array_of(x)
    if a.dtype.kind == "c":
        raise TypeError(f"an infinity of type {a.dtype} has no sign")
    return np.logical_and(np.isinf(a), a > 0 if infinity > 0 else a < 0, out=out)


@export_beside_data
def isposinf(x: ArrayLike, out: Any = None) -> Any:
    """Whether each element is positive infinity."""
    return _is_infinity(x, math.inf, out)


@export_beside_data
def isneginf(x: ArrayLike, out: Any = None) -> Any:
    """Whether each element is negative infinity."""
    return _is_infinity(x, -math.inf, out)


@export_beside_data
def iscomplex(x: ArrayLike) -> Any:
    """Whether each element has an imaginary part that is not zero."""
    return array_of(x).imag != 0


@export_beside_data
def isreal(x: ArrayLike) -> Any:
    """Whether each element's imaginary part is zero."""
    return array_of(x).imag == 0


@export
def iscomplexobj(x: ArrayLike) -> bool:
    """Whether the type is a complex one."""
    return x.dtype.kind == "c" if is_on_device(x) else bool(numpy.iscomplexobj(x))


@export
def isrealobj(x: ArrayLike) -> bool:
    """Whether the type is not a complex one."""
    return not iscomplexobj(x)


@export
def real_if_close(a: ArrayLike, tol: float = 100) -> Any:
    """The real parts, if all imaginary ones are below `tol`, which above 1 counts machine epsilons."""
    a = array_of(a)
    if a.dtype.kind != "c":
        return a
    return a.real if (abs(a.imag) < (tol * numpy.finfo(a.dtype).eps if tol > 1 else tol)).all() else a


@export_beside_data
def angle(z: ArrayLike, deg: bool = False) -> Any:
    """The angle of each complex number from the positive real axis, in radians or degrees."""
    a = array_of(z)
    radians = np.arctan2(a.imag if a.dtype.kind == "c" else 0, a.real)
    return radians * (180 / math.pi) if deg else radians


@export
def fix(x: ArrayLike, out: Any = None) -> Any:
    """Rounds towards zero."""
    return np.trunc(x, out=out)
