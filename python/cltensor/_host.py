"""Elements on their way between Python objects and arrays: sequences, buffers, bytes and NumPy."""

from __future__ import annotations

import array
import ctypes
import importlib
import itertools
import math
import sys
from collections.abc import Callable, Sequence
from ctypes import c_char_p, c_int, c_ssize_t, c_void_p, py_object
from typing import Any

import cltensor

from . import _dtypes
from ._array import Array
from ._calls import command, operation, query
from ._device import Device, DeviceLike
from ._dtypes import DEFAULTS, DTYPES, DType
from ._library import INT64_MAX, MAX_RANK

_from_host = operation("clt_from_host")
_wrap_host = operation("clt_wrap_host")
_read = command("clt_read")
_is_watched = query("clt_is_watched")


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
    _read(x, address_of(memoryview(data)), len(data))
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
    if x.dtype.kind in "fc" and _is_watched(x):
        raise TypeError("a NumPy array would lose the gradient that is being taken; use stop_gradient first")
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
    """The type of its elements, in either byte order."""
    kind = _FORMAT_KINDS.get(view.format.lstrip("@=<>!"))
    for dtype in DTYPES:
        if (dtype.kind, dtype.itemsize) == (kind, view.itemsize):
            return dtype
    raise TypeError(f"the buffer's format {view.format!r} is no element type")


def is_swapped(view: memoryview) -> bool:
    """Whether its bytes are in the other order than the library's, which is little-endian."""
    return view.itemsize > 1 and view.format.startswith((">", "!"))


def from_buffer(view: memoryview, device: Device) -> Array:
    """A copy of the elements."""
    dtype, data = buffer_dtype(view), view
    if is_swapped(view):
        parts = array.array({2: "H", 4: "I", 8: "Q"}[dtype.itemsize // (2 if dtype.kind == "c" else 1)])
        parts.frombytes(view.tobytes())
        parts.byteswap()
        data = memoryview(parts)
    return from_bytes(data, dtype, view.shape or (), device)


# What keeps wrapped memory alive, by its id, until the library calls _RELEASE.
_owners: dict[int, object] = {}
_RELEASE = ctypes.CFUNCTYPE(None, c_void_p)(_owners.pop)
# An array may outlive this module while the interpreter shuts down.
python_function("Py_IncRef", None, py_object)(_RELEASE)
READ, READ_WRITE = 1, 3


def wrap_owned(owner: object, wrap: Callable[..., Array], *arguments: object, device: Device) -> Array:
    """Calls a function that ends in a release callback. The new object `owner` lives until that is called."""
    # First, so that not even a KeyboardInterrupt frees memory that the library has taken.
    _owners[id(owner)] = owner
    try:
        return wrap(*arguments, _RELEASE, id(owner), device=device)
    except Exception:
        _owners.pop(id(owner), None)
        raise


def element_strides(strides: Sequence[int], itemsize: int) -> list[int]:
    if any(stride % itemsize for stride in strides):
        raise ValueError(f"strides of {strides} bytes do not fit elements of {itemsize} without a copy")
    return [stride // itemsize for stride in strides]


def wrap_buffer(view: memoryview, device: Device) -> Array:
    """An array over the buffer's own memory, which it keeps alive."""
    if is_swapped(view):
        raise ValueError("big-endian elements cannot be used without a copy")
    dtype, steps = buffer_dtype(view), element_strides(view.strides or (), view.itemsize)
    access = READ if view.readonly else READ_WRITE
    return wrap_owned(view, _wrap_host, dtype, view.shape, steps, address_of(view), access, device=device)


def _is_sequence(kind: type) -> bool:
    return issubclass(kind, Sequence) and not issubclass(kind, str | bytes)


def flatten(nest: object) -> tuple[list[Any], tuple[int, ...], set[type]]:
    """What nested sequences hold, in row-major order; their shape; and the classes of those items."""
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
    return items, shape, kinds


def _python_default(kind: type) -> DType | None:
    return next((dtype for known, dtype in DEFAULTS.items() if issubclass(kind, known)), None)


def default_float(device: Device) -> DType:
    """What the device's setting of that name says."""
    if device._default_float is None:
        device._default_float = cltensor.zeros((), device=device).dtype
    return device._default_float


def _scalar_dtype(kind: type, device: Device) -> DType | None:
    """A NumPy scalar has a type of its own. Without fp64, float64 counts as the Python float that it is."""
    numpy = sys.modules.get("numpy")
    if not numpy or not issubclass(kind, numpy.number | numpy.bool_):
        dtype = _python_default(kind)
        return _dtypes.promote_types(dtype, default_float(device)) if dtype and dtype.kind in "fc" else dtype
    dtype = next((dtype for dtype in DTYPES if dtype.name == numpy.dtype(kind).name), None)
    return dtype if dtype and device.supports(dtype) else _python_default(kind)


def dtype_for(items: list[Any], kinds: set[type], device: Device) -> DType | None:
    """The type of an array of these numbers; None if some item is no number."""
    dtypes = [dtype for kind in kinds if (dtype := _scalar_dtype(kind, device))]
    if len(dtypes) < len(kinds):
        return None
    if len(dtypes) != 1:
        if _dtypes.uint64 in dtypes and all(dtype.kind in "biu" for dtype in dtypes) and min(items) >= 0:
            return _dtypes.uint64
        dtypes = [cltensor.result_type(*dtypes) if dtypes else default_float(device)]
    return _dtypes.uint64 if dtypes[0] is _dtypes.int64 and max(items) > INT64_MAX else dtypes[0]


def from_sequence(nest: object, dtype: DType | None, device: Device) -> Array:
    """An array from a number, or from nested sequences of numbers or of arrays."""
    items, shape, kinds = flatten(nest)
    if dtype is None:
        if inferred := dtype_for(items, kinds, device):
            return from_numbers(items, inferred, shape, device)
    elif all(map(_python_default, kinds)):
        return from_numbers(items, dtype, shape, device)
    if not shape:
        raise TypeError(f"cannot make an array of {type(nest).__name__}")
    pieces = [cltensor.asarray(item, dtype=dtype, device=device) for item in items]
    common = cltensor.result_type(*{piece.dtype for piece in pieces})
    # Python's floats go straight to that type, and not by way of float32.
    pieces = [
        piece if piece.dtype is common else cltensor.asarray(item, dtype=common, device=device)
        for item, piece in zip(items, pieces, strict=True)
    ]
    return cltensor.reshape(cltensor.stack(pieces), shape + pieces[0].shape)


def from_numbers(numbers: list[Any], dtype: DType, shape: tuple[int, ...], device: Device) -> Array:
    if not dtype._format:
        wide = _dtypes.float64 if device.supports(_dtypes.float64) else _dtypes.float32
        return cltensor.astype(from_numbers(numbers, wide, shape, device), dtype)
    if dtype.kind == "b":
        return from_bytes(bytes(map(bool, numbers)), dtype, shape, device)
    if dtype.kind == "c":
        numbers = [part for number in numbers for part in (number.real, number.imag)]
    try:
        packed = array.array(dtype._format, map(int, numbers) if dtype.kind in "iu" else numbers)
    except OverflowError:
        raise OverflowError(f"a number does not fit {dtype}") from None
    return from_bytes(packed, dtype, shape, device)
