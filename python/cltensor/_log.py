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
from ctypes import c_char_p, c_void_p, py_object
from queue import SimpleQueue

from ._device import Device, DeviceLike, as_device
from ._host import python_function
from ._library import declare

_log_to = declare("clt_log_to", None, c_void_p, c_void_p, c_void_p)
_keep_for_ever = python_function("Py_IncRef", None, py_object)
_PUT = ctypes.CFUNCTYPE(None, py_object, c_char_p)(SimpleQueue.put)
_keep_for_ever(_PUT)


class _Delivery(threading.Thread):
    def __init__(self, device: Device, callback: Callable[[str], object]) -> None:
        super().__init__(name="cltensor log", daemon=True)
        self.callback = callback
        self.texts: SimpleQueue[bytes | None] = SimpleQueue()
        # The context may outlive both the device and this module.
        _keep_for_ever(self.texts)
        self.close = weakref.finalize(device, self.texts.put, None)
        self.close.atexit = False
        self.start()

    def run(self) -> None:
        for text in iter(self.texts.get, None):
            try:
                self.callback(os.fsdecode(text))
            except Exception as error:
                sys.excepthook(type(error), error, error.__traceback__)

    def finish(self) -> None:
        self.close()
        if self is not threading.current_thread():
            self.join()


_deliveries: weakref.WeakKeyDictionary[Device, _Delivery] = weakref.WeakKeyDictionary()


def log_to(callback: Callable[[str], object] | None, /, device: DeviceLike = None) -> None:
    """Sends the device's log to `callback`, such as `logging.info`, instead of stderr. None restores stderr.

    The `log` setting still decides what is logged. The texts arrive in order on a thread of their own, and
    the previous callback has had all of its texts when this call returns.
    """
    if callback is not None and not callable(callback):
        raise TypeError(f"the callback is a function or None, not {type(callback).__name__}")
    device = as_device(device)
    scope = device._borrow()
    previous = _deliveries.pop(device, None)
    if callback is None:
        _log_to(scope, None, None)
    else:
        delivery = _deliveries[device] = _Delivery(device, callback)
        _log_to(scope, _PUT, id(delivery.texts))
    device._idle.append(scope)
    if previous:
        previous.finish()


@atexit.register
def _finish() -> None:
    for device in list(_deliveries):
        log_to(None, device)
