"""New arrays, and arrays in another type or on another device."""

from __future__ import annotations

from numbers import Integral
from typing import Any

from . import _dtypes, _host
from ._arguments import constant
from ._array import Array, Operand, Scalar, Shape
from ._calls import choice, operation, query, several, unary
from ._core import Container, Tensor
from ._device import DeviceLike, as_device
from ._dtypes import DType, DTypeLike, as_dtype

_astype = operation("clt_astype")
_to_device = operation("clt_to_device")
_result_type = query("clt_result_type")
_zeros = operation("clt_zeros")
_ones = operation("clt_ones")
_empty = operation("clt_empty")
_full = operation("clt_full")
_arange = operation("clt_arange")
_arange_int = operation("clt_arange_int")
_linspace = operation("clt_linspace_between")
_eye = operation("clt_eye")
_tri = operation("clt_tri")
_tril = operation("clt_tril")
_triu = operation("clt_triu")
_diag = operation("clt_diag")
_meshgrid = several("clt_meshgrid", indexing=choice("indexing", "xy", "ij"))

copy = _copy = unary("copy", "A new row-major array with the same elements. It costs nothing until needed.")


def _buffer_of(obj: Any) -> memoryview | None:
    if type(obj) in (list, tuple, bool, int, float, complex):
        return None
    try:
        return memoryview(obj)
    except TypeError:
        return memoryview(obj.__array__()) if hasattr(obj, "__array__") else None


def asarray(
    obj: Any, /, dtype: DTypeLike | None = None, *, device: DeviceLike = None, copy: bool | None = None
) -> Array:
    """An array from an array, a number, nested sequences, a buffer or an object with `__array__`.

    Operations are lazy, so a buffer is copied unless `copy` is False. Then the array uses the buffer's own
    memory: call `sync` before touching that in any other way.
    """
    dtype = None if dtype is None else as_dtype(dtype)
    if isinstance(obj, Tensor):
        # A scalar of cltensor.numpy never changes, so no array may share its storage.
        obj = obj._array if isinstance(obj, Container) else _copy(obj._array)
        device = obj.device if device is None else as_device(device)
        if copy is False and (device is not obj.device or dtype not in (None, obj.dtype)):
            raise ValueError("asarray needs a copy to change the type or the device, but copy is False")
        return astype(obj, dtype or obj.dtype, copy=bool(copy), device=device)

    device = as_device(device)
    view = _buffer_of(obj)
    if copy is False:
        if view is None or dtype not in (None, _host.buffer_dtype(view)):
            raise ValueError(f"asarray needs a copy to convert this {type(obj).__name__}, but copy is False")
        return _host.wrap_buffer(view, device)
    if view is None:
        return _host.from_sequence(obj, dtype, device)
    stored = _host.buffer_dtype(view)
    if dtype is not None and not device.supports(stored) and hasattr(obj, "tolist"):
        return _host.from_sequence(obj.tolist(), dtype, device).reshape(view.shape)
    return astype(_host.from_buffer(view, device), dtype or stored, copy=False)


def astype(x: Array, dtype: DTypeLike, /, *, copy: bool = True, device: DeviceLike = None) -> Array:
    """x in a type. Floats saturate in an integer type. Without `copy`, x itself if nothing changes."""
    x, dtype = asarray(x) if not isinstance(x, Array) else x, as_dtype(dtype)
    target = x.device if device is None else as_device(device)
    if target is not x.device:
        # Convert on the side that has both types.
        x = _to_device(x if target.supports(x.dtype) else _astype(x, dtype), device=target)
        copy = False
    if dtype is not x.dtype:
        return _astype(x, dtype)
    return _copy(x) if copy else x


def result_type(*arrays_and_dtypes: Operand | DTypeLike) -> DType:
    """The type that arrays, types and Python numbers promote to."""
    numbers = [each for each in arrays_and_dtypes if isinstance(each, Scalar)]
    dtypes = [_dtypes.dtype_in(each) for each in arrays_and_dtypes if not isinstance(each, Scalar)]
    if not dtypes:
        raise ValueError("result_type needs at least one array or type")
    # Floats first, since they join integer types that have no common type of their own.
    common, *others = sorted(dtypes, key=lambda dtype: dtype.kind not in "fc")
    for other in others:
        common = _dtypes.promote_types(common, other)
    if not numbers:
        return common
    promoted: DType = _result_type(1 + len(numbers), [_zeros(common, ()), *numbers])
    return promoted


def zeros(shape: Shape, dtype: DTypeLike | None = None, *, device: DeviceLike = None) -> Array:
    """An array of zeros, float32 by default."""
    return _zeros(dtype, shape, device=device)


def ones(shape: Shape, dtype: DTypeLike | None = None, *, device: DeviceLike = None) -> Array:
    """An array of ones, float32 by default."""
    return _ones(dtype, shape, device=device)


def empty(shape: Shape, dtype: DTypeLike | None = None, *, device: DeviceLike = None) -> Array:
    """An array to be overwritten, float32 by default."""
    return _empty(dtype, shape, device=device)


def full(
    shape: Shape, fill_value: Operand, dtype: DTypeLike | None = None, *, device: DeviceLike = None
) -> Array:
    """An array of one value, by default in that value's type."""
    dtype = None if dtype is None else as_dtype(dtype)
    if isinstance(fill_value, list | tuple):
        fill_value = asarray(fill_value, dtype=dtype, device=device)
    return _full(dtype, shape, fill_value, device=device)


def _like(x: Array, dtype: DTypeLike | None, device: DeviceLike) -> tuple[Shape, dict[str, Any]]:
    x = asarray(x)
    return x.shape, {
        "dtype": x.dtype if dtype is None else dtype,
        "device": x.device if device is None else device,
    }


def zeros_like(x: Array, /, dtype: DTypeLike | None = None, *, device: DeviceLike = None) -> Array:
    """Zeros in the shape of x, and by default with its type and device."""
    shape, options = _like(x, dtype, device)
    return zeros(shape, **options)


def ones_like(x: Array, /, dtype: DTypeLike | None = None, *, device: DeviceLike = None) -> Array:
    """Ones in the shape of x, and by default with its type and device."""
    shape, options = _like(x, dtype, device)
    return ones(shape, **options)


def empty_like(x: Array, /, dtype: DTypeLike | None = None, *, device: DeviceLike = None) -> Array:
    """An array to be overwritten, in the shape of x, and by default with its type and device."""
    shape, options = _like(x, dtype, device)
    return empty(shape, **options)


def full_like(
    x: Array, /, fill_value: Operand, dtype: DTypeLike | None = None, *, device: DeviceLike = None
) -> Array:
    """One value in the shape of x, and by default with its type and device."""
    shape, options = _like(x, dtype, device)
    return full(shape, fill_value, **options)


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike = None,
) -> Array:
    """start, start + step, ... short of stop. Integers give int64 and floats float32."""
    given = (0, start, step) if stop is None else (start, stop, step)
    bounds = [constant(bound)._array.item() if isinstance(bound, Tensor) else bound for bound in given]
    if all(isinstance(bound, Integral) and -(2**63) <= int(bound) < 2**63 for bound in bounds):
        return _arange_int(dtype, *bounds, device=device)
    if dtype is None and all(isinstance(bound, Integral) for bound in bounds):
        dtype = _dtypes.int64
    return _arange(dtype, *bounds, device=device)


def linspace(
    start: Operand,
    stop: Operand,
    /,
    num: int,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike = None,
    endpoint: bool = True,
) -> Array:
    """`num` evenly spaced values from start to stop, which is the last of them if `endpoint`."""
    ends = [float(end) if isinstance(end, int) else end for end in (start, stop)]
    return _linspace(dtype, *ends, num, endpoint, device=device)


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    *,
    k: int = 0,
    dtype: DTypeLike | None = None,
    device: DeviceLike = None,
) -> Array:
    """A matrix with ones on diagonal k and zeros elsewhere."""
    return _eye(dtype, n_rows, n_rows if n_cols is None else n_cols, k, device=device)


def tri(
    n_rows: int,
    n_cols: int | None = None,
    /,
    *,
    k: int = 0,
    dtype: DTypeLike | None = None,
    device: DeviceLike = None,
) -> Array:
    """A matrix with ones on and below diagonal k and zeros above."""
    return _tri(dtype, n_rows, n_rows if n_cols is None else n_cols, k, device=device)


def tril(x: Array, /, k: int = 0) -> Array:
    """The matrices in the last two axes, with zeros above diagonal k."""
    return _tril(x, k)


def triu(x: Array, /, k: int = 0) -> Array:
    """The matrices in the last two axes, with zeros below diagonal k."""
    return _triu(x, k)


def diag(x: Array, /, k: int = 0) -> Array:
    """From a vector, the matrix with it on diagonal k. From a matrix, a view of that diagonal."""
    return _diag(x, k)


def meshgrid(*arrays: Array, indexing: str = "xy") -> tuple[Array, ...]:
    """One coordinate array for each vector. With "xy" the first two axes are exchanged."""
    return _meshgrid(len(arrays), list(arrays), indexing, len(arrays))
