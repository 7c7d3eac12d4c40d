"""DLPack capsules. The library fills, reads and frees the structures inside them."""

from __future__ import annotations

import ctypes
import math
from ctypes import c_char_p, c_int, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p, py_object
from typing import Any

import cltensor

from ._array import Array
from ._calls import operation, query
from ._core import Tensor, dlpack_capsule
from ._device import DeviceLike
from ._dtypes import DTYPES, bfloat16
from ._host import from_bytes, python_function

HOST = (1, 0)  # kDLCPU

_is_named = python_function("PyCapsule_IsValid", c_int, py_object, c_char_p)
_contents = python_function("PyCapsule_GetPointer", c_void_p, py_object, c_char_p)
_rename = python_function("PyCapsule_SetName", c_int, py_object, c_char_p)


class _Layout:
    """One of DLPack's two structures."""

    def __init__(self, name: bytes, suffix: str, tensor_offset: int, deleter_offset: int) -> None:
        self.name, self.used_name = name, b"used_" + name
        self.tensor_offset, self.deleter_offset = tensor_offset, deleter_offset
        self.export = query(f"clt_to_dlpack{suffix}")
        self.adopt = operation(f"clt_from_dlpack{suffix}")
        # Capsules point to the names, and may outlive the module.
        python_function("Py_IncRef", None, py_object)((self.name, self.used_name))

    def consume(self, capsule: object, managed: int, device: DeviceLike) -> Array:
        # First, so that not even a KeyboardInterrupt leaves both the capsule and the library to free it.
        _rename(capsule, self.used_name)
        try:
            return self.adopt(managed, device=device)
        except Exception:
            _rename(capsule, self.name)
            raise


_VERSIONED = _Layout(b"dltensor_versioned", "", 32, 16)
_UNVERSIONED = _Layout(b"dltensor", "_unversioned", 0, 56)


def export(
    x: Array, stream: object, max_version: tuple[int, int] | None, dl_device: Any, copy: bool | None
) -> object:
    if stream is not None:
        raise BufferError("cltensor exports host memory, which has no stream")
    if dl_device is not None and tuple(dl_device) != HOST:
        raise BufferError(f"cltensor exports host memory, DLPack device {HOST}, not {dl_device}")
    layout = _VERSIONED if max_version is not None and max_version[0] >= 1 else _UNVERSIONED
    try:
        managed = layout.export(x, copy)
    except NotImplementedError as error:
        raise BufferError(str(error)) from None
    deleter = c_void_p.from_address(managed + layout.deleter_offset).value
    assert deleter
    return dlpack_capsule(managed, deleter, layout is _VERSIONED)


class _Tensor(ctypes.Structure):
    """DLTensor."""

    _fields_ = (
        ("data", c_void_p),
        ("device", c_int32 * 2),
        ("rank", c_int32),
        ("type_code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", ctypes.POINTER(c_int64)),
        ("strides", ctypes.POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


_TYPE_CODES = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}
_DTYPES = {(4 if each is bfloat16 else _TYPE_CODES[each.kind], 8 * each.itemsize): each for each in DTYPES}


def _copy_misaligned(tensor: _Tensor, device: DeviceLike) -> Array:
    """Of a tensor that the library has found sound in every other way. Copies all the bytes that it spans."""
    dtype, shape = _DTYPES[tensor.type_code, tensor.bits], tuple(tensor.shape[: tensor.rank])
    row_major = [math.prod(shape[axis + 1 :]) for axis in range(tensor.rank)]
    steps = tensor.strides[: tensor.rank] if tensor.strides else row_major
    reaches = [(size - 1) * step for size, step in zip(shape, steps, strict=True)]
    before, count = -sum(reach for reach in reaches if reach < 0), sum(map(abs, reaches)) + 1
    start = tensor.data + tensor.byte_offset - before * dtype.itemsize
    span = from_bytes((c_uint8 * (count * dtype.itemsize)).from_address(start), dtype, (count,), device)
    return cltensor.copy(cltensor.as_strided(span[before:], shape, [step * dtype.itemsize for step in steps]))


def from_dlpack(x: Any, /, *, device: DeviceLike = None, copy: bool | None = None) -> Array:
    """An array over the host memory of another library's array, or with `copy` a copy of it.

    Memory that cannot be shared, being misaligned or big-endian, is copied unless `copy` is False.
    Operations are lazy: while the memory is shared, call `sync` before touching it through `x`.
    """
    if isinstance(x, Tensor):
        return cltensor.asarray(x, device=device, copy=copy)
    try:
        capsule = x.__dlpack__(max_version=(1, 0), dl_device=HOST, copy=False if copy is False else None)
    except TypeError:  # a producer from before DLPack 1.0
        capsule = x.__dlpack__()
    except BufferError as refusal:
        # DLPack can describe neither a byte order nor strides that are no whole elements. A buffer can.
        if copy is False:
            raise
        try:
            return cltensor.asarray(memoryview(x), device=device)
        except (TypeError, ValueError):
            raise refusal from None
    layout = _VERSIONED if _is_named(capsule, _VERSIONED.name) else _UNVERSIONED
    managed = _contents(capsule, layout.name)
    try:
        shared = layout.consume(capsule, managed, device)
    except NotImplementedError as error:
        raise BufferError(str(error)) from None
    except ValueError as error:
        if copy is False or "not aligned" not in str(error):
            raise
        return _copy_misaligned(_Tensor.from_address(managed + layout.tensor_offset), device)
    if not copy:
        return shared
    snapshot = cltensor.copy(shared)
    cltensor.sync(shared)
    return snapshot
