"""Work in the background: further queues, reads that do not wait, and the pinned memory that suits both."""

from __future__ import annotations

import ctypes
import importlib
import itertools
import math
from concurrent.futures import Future
from ctypes import c_char_p, c_int, c_void_p, py_object
from typing import Any, final

import cltensor

from ._arguments import exception, existing, integers
from ._array import Array, Shape
from ._calls import command, query
from ._device import Device, DeviceLike, as_device, wait
from ._dtypes import DTypeLike, as_dtype, bfloat16, float32
from ._evaluation import eval_many, prefetch_on
from ._host import address_of, buffer_dtype, python_function
from ._opaque import make

_stream = query("clt_stream")
_read_async = query("clt_read_async", released_by="clt_event_release")
_notify = command("clt_event_notify")
_allocate_pinned = query("clt_allocate_pinned", released_by="clt_free_pinned")

# The reads that are under way. Each view keeps its destination alive and in place.
_reads: dict[int, tuple[Future[Any], object, memoryview]] = {}
_numbers = itertools.count(1)


def _end_read(number: int, status: int, message: bytes) -> None:
    future, out, view = _reads.pop(number)
    view.release()
    if status:
        future.set_exception(exception(status, message))
    else:
        future.set_result(out)


_END_READ = ctypes.CFUNCTYPE(None, c_void_p, c_int, c_char_p)(_end_read)
# A read may outlive this module while the interpreter shuts down.
python_function("Py_IncRef", None, py_object)(_END_READ)


def _destination(x: Array, out: Any) -> memoryview:
    view = memoryview(out)
    if view.readonly or not view.c_contiguous:
        raise ValueError("`out` must be writable and contiguous in row-major order")
    if view.format != "B" and buffer_dtype(view) is not x.dtype:
        raise TypeError(f"`out` holds {buffer_dtype(view)}, not {x.dtype}")
    if view.nbytes != x.nbytes:
        raise ValueError(f"`out` has {view.nbytes} bytes, and an array of shape {x.shape} has {x.nbytes}")
    return view


def _start_read(x: Array, out: Any, device: Device) -> Future[Any]:
    if out is None:
        x = cltensor.astype(x, float32) if x.dtype is bfloat16 else x
        out = importlib.import_module("numpy").empty(x.shape, x.dtype.name)
    view = _destination(x, out)
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()
    # First, so that not even a KeyboardInterrupt frees memory that is being written.
    number = next(_numbers)
    _reads[number] = future, out, view
    try:
        event = _read_async(x, address_of(view), view.nbytes, device=device)
    except Exception:
        del _reads[number]
        raise
    _notify(event, _END_READ, number, device=device)
    return future


def read_async(x: Array, /, out: Any = None) -> Future[Any]:
    """Starts copying x, as it is now, to the host. The future's result is `out`, or a new NumPy array.

    `out` is any contiguous buffer of the same type and size, or of as many bytes. The future's callbacks run
    on a thread of the library, where they must not wait for a later read.
    """
    return _start_read(existing(x), out, x._device)


def empty_pinned(shape: Shape, *, dtype: DTypeLike = float32, device: DeviceLike = None) -> Any:
    """A NumPy array in memory that the device reads and writes directly. Pinning is slow, so reuse it.

    Upload it with `asarray(a, copy=False)`, or fill it with `read_async(x, a)`.
    """
    numpy = importlib.import_module("numpy")
    sizes, element = integers(shape), numpy.dtype(as_dtype(dtype).name)
    if any(size < 0 for size in sizes):
        raise ValueError(f"shape {sizes} has a negative size")
    length = math.prod(sizes) * element.itemsize
    pinned = _allocate_pinned(length, device=as_device(device))
    memory: Any = (ctypes.c_char * length).from_address(pinned.address)
    memory.owner = pinned
    return numpy.frombuffer(memory, element).reshape(sizes)


@final
class Stream:
    """A further queue on a device, whose work may overlap that of the others.

    Operations are only recorded, so it is starting them that takes a stream. Any array of the device may be
    used on any of its streams: the library orders their work.
    """

    __slots__ = ("_device", "_queue")

    def __init__(self, device: DeviceLike = None) -> None:
        self._device = as_device(device)
        self._queue = make(Device, _stream(device=self._device), {})

    @property
    def device(self) -> Device:
        return self._device

    def eval(self, *arrays: Array) -> None:
        """As `cltensor.eval`, on this stream."""
        eval_many(len(arrays), list(map(existing, arrays)), device=self._queue)

    def prefetch(self, x: Array, /) -> None:
        """As `cltensor.prefetch`, on this stream."""
        prefetch_on(existing(x), device=self._queue)

    def read_async(self, x: Array, /, out: Any = None) -> Future[Any]:
        """As `cltensor.read_async`, on this stream."""
        return _start_read(existing(x), out, self._queue)

    def wait(self) -> None:
        """Waits for the work that has started on this stream."""
        wait(self._queue)
