"""Capturing a function's work once, and replaying it."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar, final

from ._arguments import device_among
from ._calls import command, query
from ._core import Handle, Tensor
from ._device import Device, DeviceLike, as_device
from ._opaque import Opaque, make

Result = TypeVar("Result", bound="Tensor | Sequence[Tensor] | None")

_begin = command("clt_begin_capture")
_end = query("clt_end_capture", released_by="clt_graph_release")
_replay = command("clt_replay")
_branch = query("clt_branch")


def capture_on(device: Device) -> weakref.ref[Handle] | None:
    """What identifies the capture that this thread's calls on the device are part of, if any."""
    scope = device._current.get(threading.get_ident())
    return None if scope is None else weakref.ref(scope)


@final
class Graph(Opaque, Generic[Result]):
    """What `capture` returns. `outputs` is what the function returned, and each replay writes to it."""

    __slots__ = ("_device", "_handle", "_lock", "outputs")

    _makers = "cltensor.capture"

    def __init__(self, handle: Handle, device: Device, outputs: Result) -> None:
        self._handle = handle
        self._device = device
        self._lock = threading.Lock()
        self.outputs = outputs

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
    thread = threading.get_ident()
    if thread in device._current:
        raise ValueError("this thread is capturing already")
    try:
        # This thread's calls now nest their scopes in one. Dropping that ends a capture that has not ended.
        device._current[thread] = _branch(device=device)
        _begin(device=device)
        result = function(*arguments)
        outputs = [] if result is None else list(result) if isinstance(result, tuple | list) else [result]
        for output in outputs:
            if not isinstance(output, Tensor):
                raise TypeError(f"a captured function returns arrays, not {type(output).__name__}")
        return make(Graph, _end(len(outputs), outputs, device=device), device, result)
    finally:
        device._current.pop(thread, None)
