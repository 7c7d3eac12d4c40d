"""DLPack capsules. The library fills, reads and frees the structures inside them."""

from __future__ import annotations

import ctypes
import sys
from ctypes import c_char_p, c_int, c_void_p, py_object
from typing import Any

import cltensor

from ._arguments import BOOL, POINTER, TENSOR
from ._array import Array
from ._calls import operation, query
from ._device import DeviceLike
from ._host import python_function

HOST = (1, 0)  # kDLCPU

_new_capsule = python_function("PyCapsule_New", py_object, c_void_p, c_char_p, c_void_p)
_is_named = python_function("PyCapsule_IsValid", c_int, py_object, c_char_p)
_contents = python_function("PyCapsule_GetPointer", c_void_p, py_object, c_char_p)
_rename = python_function("PyCapsule_SetName", c_int, py_object, c_char_p)


class _Layout:
    """One of DLPack's two structures."""

    def __init__(self, name: bytes, suffix: str, deleter_offset: int) -> None:
        self.name, self.used_name = name, b"used_" + name
        self.deleter_offset = deleter_offset
        self.export = query(f"clt_to_dlpack{suffix}", c_void_p, TENSOR, BOOL)
        self.adopt = operation(f"clt_from_dlpack{suffix}", POINTER)
        # Capsules point to the names, and may outlive this module.
        python_function("Py_IncRef", None, py_object)((self.name, self.used_name))


_VERSIONED = _Layout(b"dltensor_versioned", "", 16)
_UNVERSIONED = _Layout(b"dltensor", "_unversioned", 56)


class _Offer:
    """Frees what a capsule holds if no consumer ever takes it.

    That is a capsule destructor's job, but one written in Python would swallow the exception with which a
    consumer refuses the capsule. An offer is garbage from the start, so each collection gives it a look.
    """

    def __init__(self, capsule: object, layout: _Layout) -> None:
        self.capsule, self.layout, self.cycle = capsule, layout, self

    def __del__(self, is_finalizing: Any = sys.is_finalizing) -> None:
        if is_finalizing() or not _is_named(self.capsule, self.layout.name):
            return
        if sys.getrefcount(self.capsule) > 2:  # more than this offer and the argument
            _Offer(self.capsule, self.layout)
            return
        managed = _contents(self.capsule, self.layout.name)
        deleter = c_void_p.from_address(managed + self.layout.deleter_offset)
        ctypes.cast(deleter, ctypes.CFUNCTYPE(None, c_void_p))(managed)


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
    capsule = _new_capsule(managed, layout.name, None)
    _Offer(capsule, layout)
    return capsule


def from_dlpack(x: Any, /, *, device: DeviceLike = None, copy: bool | None = None) -> Array:
    """An array over the host memory of another library's array, or with `copy` a copy of it.

    Operations are lazy: while the memory is shared, call `sync` before touching it through `x`.
    """
    if isinstance(x, Array):
        return cltensor.asarray(x, device=device, copy=copy)
    try:
        capsule = x.__dlpack__(max_version=(1, 0), dl_device=HOST, copy=False if copy is False else None)
    except TypeError:  # a producer from before DLPack 1.0
        capsule = x.__dlpack__()
    layout = _VERSIONED if _is_named(capsule, _VERSIONED.name) else _UNVERSIONED
    try:
        shared = layout.adopt(_contents(capsule, layout.name), device=device)
    except NotImplementedError as error:
        raise BufferError(str(error)) from None
    _rename(capsule, layout.used_name)
    if not copy:
        return shared
    snapshot = cltensor.copy(shared)
    cltensor.sync(shared)
    return snapshot
