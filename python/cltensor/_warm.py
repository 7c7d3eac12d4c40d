"""Fills the disk cache with a device's generic kernels.

The library's call runs on a thread of its own. On the main thread, a KeyboardInterrupt would arrive inside
the progress callback, where ctypes drops it.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from ctypes import c_bool, c_int, c_void_p
from queue import SimpleQueue

from ._calls import command
from ._device import DeviceLike, as_device

_warm = command("clt_warm")
_Progress = ctypes.CFUNCTYPE(c_bool, c_void_p, c_int, c_int)


def warm(device: DeviceLike = None, *, progress: Callable[[int, int], object] | None = None) -> None:
    """Compiles the device's generic kernels into the disk cache, so that small work waits for no compiler.

    With an empty cache that takes about a minute on a CPU. `progress` is called with the steps that are done
    and their total. An exception, such as KeyboardInterrupt, ends the call after the step under way.
    """
    if progress is not None and not callable(progress):
        raise TypeError(f"progress is a function or None, not {type(progress).__name__}")
    device = as_device(device)
    reports: SimpleQueue[tuple[int, int] | None] = SimpleQueue()
    goes_on: SimpleQueue[bool] = SimpleQueue()

    def report(_: object, done: int, total: int) -> bool:
        reports.put((done, total))
        return goes_on.get()

    with ThreadPoolExecutor(1, "cltensor warm") as pool:
        try:
            call = pool.submit(_warm, _Progress(report), None, device=device)
            call.add_done_callback(lambda _: reports.put(None))
            for done, total in iter(reports.get, None):
                if progress:
                    progress(done, total)
                goes_on.put(True)
        finally:
            goes_on.put(False)
    call.result()
