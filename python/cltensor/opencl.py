"""Sharing queues, arrays and events with PyOpenCL, which only these functions import.

Operations are lazy, so the two libraries take turns with shared memory: after using an array here, call
`export` or `cltensor.sync` on it before PyOpenCL touches it again.
"""

from __future__ import annotations

import ctypes
import importlib
from collections.abc import Iterable
from ctypes import c_int64, c_void_p
from typing import Any

from ._arguments import existing
from ._array import Array
from ._calls import OPTIONAL, command, operation, query
from ._device import Device, DeviceLike, as_device, settings_list
from ._dtypes import as_dtype
from ._host import READ, READ_WRITE, element_strides, wrap_owned
from ._opaque import make

__all__ = ["event", "export", "open_device", "queue", "wait_for", "wrap"]

_open = query("clt_cl_open")
_queue = query("clt_cl_queue")
_wrap = operation("clt_cl_wrap")
_export = query("clt_cl_export")
_wait_for = command("clt_cl_wait_for")
_event = query("clt_cl_event", x=OPTIONAL)


def _pyopencl() -> Any:
    importlib.import_module("pyopencl.array")
    return importlib.import_module("pyopencl")


def _checked(value: Any, kind: type) -> Any:
    """The driver takes any pointer on trust."""
    if not isinstance(value, kind):
        raise TypeError(f"this call needs a PyOpenCL {kind.__name__}, not {type(value).__name__}")
    return value


def open_device(queue: Any, /, **settings: object) -> Device:
    """As `cltensor.open_device`, on a pyopencl.CommandQueue and its context.

    Beside an out-of-order queue the device gets one in order, which `queue` gives.
    """
    root = _open(settings_list(settings), _checked(queue, _pyopencl().CommandQueue).int_ptr)
    return make(Device, root, settings)


def queue(device: DeviceLike = None) -> Any:
    """The device's pyopencl.CommandQueue, which has its `context` and `device` too."""
    return _pyopencl().CommandQueue.from_int_ptr(_queue(device=as_device(device)))


def wrap(array: Any, /, *, device: DeviceLike = None, writable: bool = True) -> Array:
    """An array over the memory of a pyopencl.array.Array of the device's context, after its `events`."""
    cl = _pyopencl()
    array, device = _checked(array, cl.array.Array), as_device(device)
    dtype = as_dtype(array.dtype)
    offset, *steps = element_strides((array.offset, *array.strides), dtype.itemsize)
    # An empty array has no buffer.
    memory = array.base_data if array.size else cl.Buffer(queue(device).context, cl.mem_flags.READ_WRITE, 1)
    pointer = _checked(memory, cl.MemoryObjectHolder).int_ptr
    wait_for(array.events, device)
    access = READ_WRITE if writable else READ
    # While the list holds the memory, a pool of PyOpenCL's cannot hand it out again.
    return wrap_owned([memory], _wrap, dtype, array.shape, steps, pointer, offset, access, device=device)


def export(x: Array, /, *, writable: bool = True) -> Any:
    """Starts computing x, and gives a pyopencl.array.Array over its memory, on the device's queue.

    If it is `writable`, operations recorded so far keep the present elements, which may cost a copy.
    """
    x = existing(x)
    cl, device, offset = _pyopencl(), x._device, c_int64()
    element = importlib.import_module("numpy").dtype(x.dtype.name)
    memory = cl.Buffer.from_int_ptr(_export(x, READ_WRITE if writable else READ, ctypes.byref(offset)))
    array = cl.array.Array(
        queue(device),
        x.shape,
        element,
        data=memory,
        offset=offset.value * element.itemsize,
        strides=x.strides,
        events=[event(device=device)],
    )
    # The buffer may live in host memory that x holds.
    array._cltensor_source = x
    return array


def wait_for(events: Iterable[Any], /, device: DeviceLike = None) -> None:
    """Makes the device's later work wait for PyOpenCL's events, and flushes their queues."""
    listed = [_checked(each, _pyopencl().Event) for each in events]
    for each in listed:
        if each.command_queue is not None:
            each.command_queue.flush()
    pointers = (c_void_p * len(listed))(*[each.int_ptr for each in listed])
    _wait_for(len(listed), pointers, device=as_device(device))


def event(x: Array | None = None, /, *, device: DeviceLike = None) -> Any:
    """Starts computing x, if given. A pyopencl.Event for that and for all that is on the device's queue."""
    kind = _pyopencl().Event
    return kind.from_int_ptr(_event(None if x is None else existing(x), device=device), retain=False)
