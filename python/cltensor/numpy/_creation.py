"""Arrays from other objects, and arrays of one value.

`like` only steers NumPy's dispatch, and `subok` has no subclasses to keep, so both are ignored.
"""

from __future__ import annotations

import operator
from typing import Any

import numpy

import cltensor
from cltensor import Array, Device

from ._bridge import unwrap
from ._convert import ArrayLike, DTypeLike, as_array, is_foreign, is_on_device, wrap
from ._dispatch import export, named
from ._dtypes import NoDeviceForm, device_dtype, dtype_of
from ._indexing import value_for
from ._layout import axes_in_order, from_memory_order, has_order, laid_out, order_letter
from ._ndarray import ndarray


def device_named(device: Any) -> Device | None:
    """What a `device` argument means."""
    return (
        device if device is None or isinstance(device, Device) else cltensor.empty((), device=device).device
    )


def shape_tuple(shape: Any) -> tuple[int, ...]:
    if isinstance(shape, tuple | list | range) or getattr(shape, "ndim", 0) > 0:
        return tuple(map(operator.index, shape))
    return (operator.index(shape),)


def _converted(
    obj: ArrayLike, dtype: DTypeLike, order: str | None, copy: bool | None, device: Any
) -> ndarray:
    device = device_named(device)
    given = unwrap(obj) if isinstance(obj, ndarray) else obj
    x = as_array(numpy.asarray(obj) if is_foreign(obj) else given, dtype, device)
    if device is not None:
        x = x.to_device(device)
    if x is given and not copy and has_order(x, order):
        return obj if isinstance(obj, ndarray) else wrap(x)
    if copy is False:
        raise ValueError("Unable to avoid copy while creating an array as requested.")
    axes = axes_in_order(given if isinstance(given, Array) else x, order)
    return wrap(x if x is not given and axes == range(x.ndim) else laid_out(x, axes))


@export
def array(
    object: ArrayLike,
    dtype: DTypeLike = None,
    *,
    copy: bool | None = True,
    order: str | None = "K",
    subok: bool = False,
    ndmin: int = 0,
    ndmax: int | None = None,
    like: Any = None,
) -> ndarray:
    """A new array from numbers, nested sequences or another array."""
    if ndmax is not None:
        raise NoDeviceForm("ndmax is for arrays of sequences")
    a = _converted(object, dtype, order, copy, None)
    return a if a.ndim >= ndmin else a[(None,) * (ndmin - a.ndim)]


@export
def asarray(
    a: ArrayLike,
    dtype: DTypeLike = None,
    order: str | None = None,
    *,
    device: Any = None,
    copy: bool | None = None,
    like: Any = None,
) -> ndarray:
    """`a` as an array. It shares the storage of a cltensor.Array, and copies a NumPy array to the device."""
    if type(a) is ndarray and dtype is None and order is None and device is None and not copy:
        return a
    return _converted(a, dtype, order, copy, device)


@export
def asanyarray(a: ArrayLike, dtype: DTypeLike = None, order: str | None = None, **options: Any) -> Any:
    """As `asarray`, but NumPy's subclasses, such as masked arrays, stay what they are."""
    if is_foreign(a) and isinstance(a, numpy.ndarray):
        return numpy.asanyarray(a, dtype, order, **options)
    return asarray(a, dtype, order, **options)


@export
def ascontiguousarray(a: ArrayLike, dtype: DTypeLike = None, *, like: Any = None) -> ndarray:
    """`a` in row-major order, with at least one axis."""
    return array(a, dtype, copy=None, order="C", ndmin=1)


@export
def asfortranarray(a: ArrayLike, dtype: DTypeLike = None, *, like: Any = None) -> ndarray:
    """`a` in column-major order, with at least one axis."""
    return array(a, dtype, copy=None, order="F", ndmin=1)


@export
def asarray_chkfinite(a: ArrayLike, dtype: DTypeLike = None, order: str | None = None) -> ndarray:
    """As `asarray`, but refuses NaN and infinities. It waits."""
    result = asarray(a, dtype, order)
    if not cltensor.all(cltensor.isfinite(unwrap(result))):
        raise ValueError("array must not contain infs or NaNs")
    return result


@export
def copy(a: ArrayLike, order: str | None = "K", subok: bool = False) -> ndarray:
    """A copy, which costs nothing until it is needed."""
    return array(a, order=order)


@export
def astype(x: Any, dtype: DTypeLike, /, *, copy: bool = True, device: Any = None) -> Any:
    """x in another type."""
    converted = (x if is_on_device(x) and not isinstance(x, Array) else asarray(x)).astype(dtype, copy=copy)
    return converted if device is None else converted.to_device(device)


@export
def from_dlpack(x: Any, /, *, device: Any = None, copy: bool | None = None) -> ndarray:
    """An array over another library's memory, as from `cltensor.from_dlpack`."""
    if is_on_device(x):
        return asarray(x, device=device, copy=copy)
    return asarray(cltensor.from_dlpack(x, device=device, copy=copy))


def _filled(shape: tuple[int, ...], value: ArrayLike, dtype: DTypeLike, axes: Any, device: Any) -> ndarray:
    """The axes lie in memory in the order of `axes`."""
    device = device_named(device)
    ours = device_dtype(dtype, device)
    if type(value) is bool:
        x = cltensor.full([shape[axis] for axis in axes], value, ours, device=device)
        return wrap(from_memory_order(x, axes))
    x = cltensor.empty(shape, ours, device=device)
    x[...] = value_for(x, value)
    return wrap(laid_out(x, axes))


def _new(shape: Any, value: ArrayLike, dtype: DTypeLike, order: str | None, device: Any) -> ndarray:
    lengths = shape_tuple(shape)
    axes = range(len(lengths))
    return _filled(
        lengths, value, dtype, axes if order_letter(order, "C", "CF") == "C" else axes[::-1], device
    )


def _like(a: ArrayLike, value: Any, dtype: DTypeLike, order: str | None, shape: Any, device: Any) -> ndarray:
    x = as_array(a, None, device_named(device))
    lengths = x.shape if shape is None else shape_tuple(shape)
    axes = axes_in_order(x, order)
    if len(lengths) != x.ndim:
        is_reversed = order == "F" or (order == "A" and axes != range(x.ndim))
        axes = range(len(lengths))[:: -1 if is_reversed else 1]
    return _filled(lengths, value, dtype_of(x) if dtype is None else dtype, axes, device or x.device)


@export
def zeros(
    shape: Any, dtype: DTypeLike = None, order: str | None = "C", *, device: Any = None, like: Any = None
) -> ndarray:
    """An array of zeros, which takes no memory until it must."""
    return _new(shape, False, dtype, order, device)


@export
def ones(
    shape: Any, dtype: DTypeLike = None, order: str | None = "C", *, device: Any = None, like: Any = None
) -> ndarray:
    """An array of ones."""
    return _new(shape, True, dtype, order, device)


@export
def empty(
    shape: Any, dtype: DTypeLike = None, order: str | None = "C", *, device: Any = None, like: Any = None
) -> ndarray:
    """An array to be overwritten."""
    return _new(shape, False, dtype, order, device)


@export
def full(
    shape: Any,
    fill_value: ArrayLike,
    dtype: DTypeLike = None,
    order: str | None = "C",
    *,
    device: Any = None,
    like: Any = None,
) -> ndarray:
    """An array of one value, by default in that value's type."""
    if dtype is None:
        fill_value = as_array(fill_value, None, device_named(device))
        dtype = dtype_of(fill_value)
    return _new(
        shape, fill_value, dtype, order, device or (fill_value.device if is_on_device(fill_value) else None)
    )


def _like_function(name: str, value: bool, documentation: str) -> Any:
    def function(
        a: ArrayLike,
        dtype: DTypeLike = None,
        order: str | None = "K",
        subok: bool = True,
        shape: Any = None,
        *,
        device: Any = None,
    ) -> ndarray:
        return _like(a, value, dtype, order, shape, device)

    return export(named(function, name, documentation))


zeros_like = _like_function("zeros_like", False, "Zeros, by default with the shape, type and layout of `a`.")
ones_like = _like_function("ones_like", True, "Ones, by default with the shape, type and layout of `a`.")
empty_like = _like_function("empty_like", False, "An array like `a`, to be overwritten.")


@export
def full_like(
    a: ArrayLike,
    fill_value: ArrayLike,
    dtype: DTypeLike = None,
    order: str | None = "K",
    subok: bool = True,
    shape: Any = None,
    *,
    device: Any = None,
) -> ndarray:
    """One value, by default with the shape, type and layout of `a`."""
    return _like(a, fill_value, dtype, order, shape, device)
