"""Sends a device's log to a Python function.

The library logs with its lock held. Any Python code there could collect an array, whose release would wait
for that lock for ever. So the library calls only SimpleQueue.put, which is C, and a thread does the rest.
"""

from __future__ import annotations

import atexit
import ctypes
import os
import sys
import threading
import weakref
from collections.abc import Callable
from ctypes import c_char_p, py_object
from queue import SimpleQueue

from ._calls import command
from ._device import Device, DeviceLike, as_device
from ._host import python_function

_log_to = command("clt_log_to")
_keep_for_ever = python_function("Py_IncRef", None, py_object)
_PUT = ctypes.CFUNCTYPE(None, py_object, c_char_p)(SimpleQueue.put)
_keep_for_ever(_PUT)


class _Delivery(threading.Thread):
    def __init__(self, device: Device, callback: Callable[[str], object]) -> None:
        super().__init__(name="cltensor log", daemon=True)
        self.callback = callback
        self.texts: SimpleQueue[object] = SimpleQueue()
        # The context may outlive both the device and this module.
        _keep_for_ever(self.texts)
        # Anything but bytes ends the thread, as this reference does when the device is dropped.
        self.device = weakref.ref(device, self.texts.put)
        self.start()

    def run(self) -> None:
        while isinstance(text := self.texts.get(), bytes):
            try:
                self.callback(os.fsdecode(text))
            except Exception as error:
                sys.excepthook(type(error), error, error.__traceback__)
        if text is self.device:
            _deliveries.pop(self.device, None)

    def finish(self) -> None:
        self.texts.put(None)
        if self is not threading.current_thread():
            self.join()


_deliveries: dict[weakref.ref[Device], _Delivery] = {}


def log_to(callback: Callable[[str], object] | None, /, device: DeviceLike = None) -> None:
    """Sends the device's log to `callback`, such as `logging.info`, instead of stderr. None restores stderr.

    The `log` setting still decides what is logged. The texts arrive in order on a thread of their own, and
    the previous callback has had all of its texts when this call returns.
    """
    if callback is not None and not callable(callback):
        raise TypeError(f"the callback is a function or None, not {type(callback).__name__}")
    device = as_device(device)
    previous = _deliveries.pop(weakref.ref(device), None)
    if callback is None:
        _log_to(None, None, device=device)
    else:
        delivery = _Delivery(device, callback)
        _deliveries[delivery.device] = delivery
        _log_to(_PUT, id(delivery.texts), device=device)
    if previous:
        previous.finish()


@atexit.register
def _finish() -> None:
    for reference in list(_deliveries):
        if device := reference():
            log_to(None, device)
