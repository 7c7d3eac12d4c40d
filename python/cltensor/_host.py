"""Elements on their way between Python objects and arrays: sequences, buffers, bytes and NumPy."""

from __future__ import annotations

import array
import ctypes
import importlib
import itertools
import math
import sys
from collections.abc import Sequence
from ctypes import c_char_p, c_int, c_ssize_t, c_void_p, py_object
from typing import Any

import cltensor

from . import _dtypes
from ._arguments import DIMS, DTYPE, INT, POINTER, SIZE, TENSOR
from ._array import Array
from ._calls import command, operation
from ._device import Device, DeviceLike
from ._dtypes import DEFAULTS, DTYPES, DType
from ._library import MAX_RANK

_from_host = operation("clt_from_host", DTYPE, DIMS, POINTER)
_wrap_host = operation("clt_wrap_host", DTYPE, DIMS, DIMS, POINTER, INT, POINTER, POINTER)
_read = command("clt_read", TENSOR, POINTER, SIZE)


def python_function(name: str, result: Any, *parameters: Any) -> Any:
    """A function of CPython's own API. Other packages declare ctypes.pythonapi's in their own ways."""
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


class _Buffer(ctypes.Structure):
    """Py_buffer, which is in the stable ABI."""

    _fields_ = (
        ("data", c_void_p),
        ("owner", c_void_p),
        ("length", c_ssize_t),
        ("itemsize", c_ssize_t),
        ("readonly", c_int),
        ("ndim", c_int),
        ("format", c_char_p),
        ("unused", c_void_p * 4),
    )


_get_buffer = python_function("PyObject_GetBuffer", c_int, py_object, ctypes.POINTER(_Buffer), c_int)
_release_buffer = python_function("PyBuffer_Release", None, ctypes.POINTER(_Buffer))
_ANY_LAYOUT = 0x1C  # PyBUF_RECORDS_RO


def address_of(view: memoryview) -> int | None:
    """Of the first element, for as long as the view lives. ctypes alone finds it only in writable memory."""
    buffer = _Buffer()
    _get_buffer(view, buffer, _ANY_LAYOUT)
    address: int | None = buffer.data
    _release_buffer(buffer)
    return address


def read(x: Array) -> bytearray:
    """The elements in row-major order."""
    data = bytearray(x.nbytes)
    _read(x, ctypes.byref(ctypes.c_char.from_buffer(data)) if data else None, len(data))
    return data


def elements(x: Array) -> list[Any]:
    """The elements in row-major order, as Python numbers."""
    if not x.dtype._format:
        x = cltensor.astype(x, _dtypes.float32)
    numbers: list[Any] = memoryview(read(x)).cast(x.dtype._format).tolist()  # type: ignore[call-overload]
    return list(map(complex, numbers[::2], numbers[1::2])) if x.dtype.kind == "c" else numbers


def nested(flat: list[Any], shape: tuple[int, ...]) -> Any:
    for axis in range(len(shape) - 1, 0, -1):
        flat = [flat[at * shape[axis] : (at + 1) * shape[axis]] for at in range(math.prod(shape[:axis]))]
    return flat if shape else flat[0]


def to_numpy(x: Array, dtype: Any, copy: bool | None) -> Any:
    """A snapshot, unless `copy` is False. NumPy has no bfloat16, so that comes as float32."""
    numpy = importlib.import_module("numpy")
    if copy is False:
        return numpy.asarray(numpy.from_dlpack(x), dtype=dtype, copy=False)
    if x.dtype is _dtypes.bfloat16:
        x = cltensor.astype(x, _dtypes.float32)
    result = numpy.empty(x.shape, x.dtype.name)
    _read(x, result.ctypes.data, result.nbytes)
    return result if dtype is None else result.astype(dtype, copy=False)


# Saved pickles name this function and its module.
def from_bytes(data: Any, dtype: DType, shape: tuple[int, ...], device: DeviceLike = None) -> Array:
    """The reverse of `read`. Pickles name this function."""
    view = memoryview(data)
    if not view.c_contiguous:
        view = memoryview(view.tobytes())
    if view.nbytes != math.prod(shape) * dtype.itemsize:
        raise ValueError(f"{view.nbytes} bytes are not an array of type {dtype} and shape {shape}")
    return _from_host(dtype, shape, address_of(view), device=device)


_FORMAT_KINDS = {"?": "b", "Zf": "c", "Zd": "c", "F": "c", "D": "c"} | {
    letter: kind for kind, letters in (("i", "bhilqn"), ("u", "BHILQN"), ("f", "efd")) for letter in letters
}


def buffer_dtype(view: memoryview) -> DType:
    kind = _FORMAT_KINDS.get(view.format.lstrip("@=<" if sys.byteorder == "little" else "@=>!"))
    for dtype in DTYPES:
        if (dtype.kind, dtype.itemsize) == (kind, view.itemsize):
            return dtype
    raise TypeError(f"the buffer's format {view.format!r} is no element type in this machine's byte order")


# What keeps wrapped memory alive, by its id, until the library calls RELEASE.
wrapped: dict[int, object] = {}
RELEASE = ctypes.CFUNCTYPE(None, c_void_p)(wrapped.pop)
# An array may outlive this module while the interpreter shuts down.
python_function("Py_IncRef", None, py_object)(RELEASE)
READ, READ_WRITE = 1, 3


def element_strides(strides: Sequence[int], itemsize: int) -> list[int]:
    if any(stride % itemsize for stride in strides):
        raise ValueError(f"strides of {strides} bytes do not fit elements of {itemsize} without a copy")
    return [stride // itemsize for stride in strides]


def wrap_buffer(view: memoryview, device: Device) -> Array:
    """An array over the buffer's own memory, which it keeps alive."""
    dtype, steps = buffer_dtype(view), element_strides(view.strides or (), view.itemsize)
    access = READ if view.readonly else READ_WRITE
    x = _wrap_host(dtype, view.shape, steps, address_of(view), access, RELEASE, id(view), device=device)
    wrapped[id(view)] = view
    return x


def _is_sequence(kind: type) -> bool:
    return issubclass(kind, Sequence) and not issubclass(kind, str | bytes)


def from_sequence(nest: object, dtype: DType | None, device: Device) -> Array:
    """An array from a number, or from nested sequences of numbers or of arrays."""
    items: list[Any] = [nest]
    shape: tuple[int, ...] = ()
    kinds = {type(nest)}
    while kinds and all(map(_is_sequence, kinds)):
        lengths = set(map(len, items))
        if len(lengths) > 1:
            raise ValueError(f"the sequences of axis {len(shape)} have different lengths: {sorted(lengths)}")
        if len(shape) == MAX_RANK:
            raise ValueError(f"the sequences are nested deeper than the {MAX_RANK} axes of an array")
        shape += (lengths.pop(),)
        items = list(itertools.chain.from_iterable(items))
        kinds = set(map(type, items))

    levels = [
        next((at for at, known in enumerate(DEFAULTS) if issubclass(kind, known)), -1) for kind in kinds
    ]
    if -1 not in levels:
        default = [*DEFAULTS.values()][max(levels)] if levels else _dtypes.float32
        return _from_numbers(items, dtype or default, shape, device)
    if not shape:
        raise TypeError(f"cannot make an array of {type(nest).__name__}")
    pieces = [cltensor.asarray(item, dtype=dtype, device=device) for item in items]
    return cltensor.reshape(cltensor.stack(pieces), shape + pieces[0].shape)


def _from_numbers(numbers: list[Any], dtype: DType, shape: tuple[int, ...], device: Device) -> Array:
    if not dtype._format:
        wide = _dtypes.float64 if device.supports(_dtypes.float64) else _dtypes.float32
        return cltensor.astype(_from_numbers(numbers, wide, shape, device), dtype)
    if dtype.kind == "b":
        return from_bytes(bytes(map(bool, numbers)), dtype, shape, device)
    if dtype.kind == "c":
        numbers = [part for number in numbers for part in (number.real, number.imag)]
    try:
        packed = array.array(dtype._format, map(int, numbers) if dtype.kind in "iu" else numbers)
    except OverflowError:
        raise OverflowError(f"a number does not fit {dtype}") from None
    return from_bytes(packed, dtype, shape, device)
