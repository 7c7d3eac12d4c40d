"""Capturing a function's work once, and replaying it."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import c_void_p
from typing import Any, ClassVar, Generic, TypeVar, cast, final

from ._arguments import INT, POINTER, TENSORS
from ._array import Array
from ._calls import command, device_among, query
from ._device import Device, DeviceLike, Scope, as_device
from ._library import declare
from ._opaque import Opaque, make

Result = TypeVar("Result", bound="Array | tuple[Array, ...] | list[Array] | None")

_begin = command("clt_begin_capture")
_end = query("clt_end_capture", c_void_p, INT, TENSORS)
_replay = command("clt_replay", POINTER)
_nest = declare("clt_nest", Scope, c_void_p)
_clear_error = declare("clt_clear_error", None, c_void_p)
_lock = threading.RLock()


class _Lender:
    """Stands in for a device's idle scopes while threads capture, so that other calls pay nothing for it."""

    def __init__(self, idle: list[Scope]) -> None:
        self.idle = idle
        self.capturing: dict[int, Scope] = {}

    def pop(self) -> Scope:
        captured = self.capturing.get(threading.get_ident())
        if captured is None:
            return self.idle.pop()
        _clear_error(captured)  # it has been raised
        nested: Scope = _nest(captured)
        return nested

    def append(self, scope: Scope) -> None:
        if threading.get_ident() not in self.capturing:
            self.idle.append(scope)


@contextmanager
def _one_family(device: Device) -> Iterator[None]:
    """Nests the scopes of this thread's calls in one. Dropping that ends a capture that has not ended."""
    scope, thread = device._borrow(), threading.get_ident()
    with _lock:
        lender = device._idle if isinstance(device._idle, _Lender) else _Lender(device._idle)
        if thread in lender.capturing:
            raise ValueError("this thread is capturing already")
        lender.capturing[thread] = scope
        device._idle = cast("list[Scope]", lender)
    try:
        yield
    finally:
        with _lock:
            del lender.capturing[thread]
            if not lender.capturing:
                device._idle = lender.idle


def capture_on(device: Device) -> weakref.ref[Scope] | None:
    """What identifies the capture that this thread's calls on the device are part of, if any."""
    lender: object = device._idle
    scope = lender.capturing.get(threading.get_ident()) if isinstance(lender, _Lender) else None
    return None if scope is None else weakref.ref(scope)


@final
class Graph(Opaque, Generic[Result]):
    """What `capture` returns. `outputs` is what the function returned, and each replay writes to it."""

    __slots__ = ("_device", "_handle", "_lock", "outputs")

    _makers = "cltensor.capture"
    _release: ClassVar[Any] = declare("clt_graph_release", None, c_void_p)

    def __init__(self, handle: int, device: Device, outputs: Result) -> None:
        self._handle = handle
        self._device = device
        self._lock = threading.Lock()
        self.outputs = outputs

    def __del__(self) -> None:
        type(self)._release(self._handle)

    def replay(self) -> Result:
        """Starts the work again on the inputs as they are now, and returns `outputs`."""
        with self._lock:
            _replay(self._handle, device=self._device)
        return self.outputs


def capture(function: Callable[..., Result], /, *arguments: Any, device: DeviceLike = None) -> Graph[Result]:
    """Calls the function once, and keeps its kernels for `Graph.replay`.

    It returns an array, a tuple or list of them, or None, and reads no elements. The inputs are the arrays
    that it uses and did not make: change them in place, as in `x[...] = value`. Python numbers are fixed,
    and so are random ones unless their generator is replayable.
    Only this thread's work on one device is captured: `device`, or that of the arguments, or the default.
    """
    device = device_among(arguments) if device is None else as_device(device)
    with _one_family(device):
        _begin(device=device)
        result = function(*arguments)
        outputs = [] if result is None else list(result) if isinstance(result, tuple | list) else [result]
        for output in outputs:
            if not isinstance(output, Array):
                raise TypeError(f"a captured function returns arrays, not {type(output).__name__}")
        return make(Graph, _end(len(outputs), outputs, device=device), device, result)
