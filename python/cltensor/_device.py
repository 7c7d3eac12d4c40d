"""Devices: each owns a context of the library, whose one queue its calls use."""

from __future__ import annotations

import atexit
import contextlib
import os
import sys
import threading
import weakref
from collections.abc import MutableMapping
from ctypes import c_char_p, py_object, pythonapi
from typing import Any, TypeAlias, final

from ._calls import command, query
from ._core import Handle, Lender
from ._dtypes import DType, DTypeLike, as_dtype
from ._library import members
from ._opaque import Opaque, make


class CompileError(ValueError):
    """Your OpenCL C does not compile. The message ends with the build log."""


class LinAlgError(ValueError):
    """A matrix is singular, not positive definite or not finite. The message says which of its stack."""

    __module__ = "cltensor.linalg"


# By clt_status.
EXCEPTIONS: dict[int, type[Exception]] = {
    1: ValueError,
    2: TypeError,
    3: IndexError,
    4: ValueError,
    5: MemoryError,
    6: RuntimeError,
    7: OSError,
    8: NotImplementedError,
    9: CompileError,
    10: LinAlgError,
}

_COUNTERS = members("clt_counter_id", "CLT_")
_TEXTS = members("clt_device_text_id", "CLT_DEVICE_")
_NUMBERS = members("clt_device_number_id", "CLT_DEVICE_")

_open = query("clt_open")
_wait = command("clt_wait")
_counter = query("clt_counter")
_device_count = query("clt_device_count")
_device_at = query("clt_device_at")
_device_of = query("clt_device_of")
_device_text = query("clt_device_text")
_device_number = query("clt_device_number")
_device_supports = query("clt_device_supports")

_lock = threading.RLock()
_opened: set[weakref.ref[Device]] = set()
_shared: MutableMapping[int | str | None, Device] = {}  # by index, and by each selector seen so far
_default: Device | None = None


@final
class Device(Opaque, Lender):
    """An OpenCL device with a context, from `devices`, `default_device` or `open_device`.

    Arrays combine only with arrays of the same Device object.
    """

    __slots__ = ("__weakref__", "_default_float", "_handle", "_settings")

    _makers = "cltensor.devices or cltensor.open_device"

    def __init__(self, source: Handle | int, settings: dict[str, object]) -> None:
        """Takes a scope, or else a clt_device that the first call opens, so that listing them opens none."""
        self._settings = settings
        self._default_float: DType | None = None  # until it is asked for
        if isinstance(source, Handle):
            self._start(source)
        self._handle: int = source if isinstance(source, int) else _device_of(device=self)

    def _start(self, root: Handle) -> None:
        self._root = root
        # A WeakSet's callback is in Python, and would swallow a KeyboardInterrupt.
        _opened.add(weakref.ref(self, _opened.discard))

    def _open(self) -> None:
        with _lock:
            if self._root is None:
                self._start(_open_context(self.index, {}))

    @property
    def index(self) -> int:
        """Its place among the devices of all platforms."""
        return int(_device_number(self._handle, _NUMBERS["index"]))

    @property
    def name(self) -> str:
        return str(self.properties["name"])

    @property
    def kind(self) -> str:
        """One of "gpu", "cpu" and "other"."""
        return str(self.properties["kind"])

    @property
    def properties(self) -> dict[str, str | int]:
        """What the driver reports: vendor, versions, memory sizes in bytes and so on."""
        texts = {name: os.fsdecode(_device_text(self._handle, at)) for name, at in _TEXTS.items()}
        return texts | {name: _device_number(self._handle, at) for name, at in _NUMBERS.items()}

    def supports(self, dtype: DTypeLike) -> bool:
        """Whether arrays here can have the type: all but float64 and complex128 always can."""
        return bool(_device_supports(self._handle, as_dtype(dtype)))

    def __repr__(self) -> str:
        settings = "".join(f", {name}={value!r}" for name, value in self._settings.items())
        return f"<cltensor.Device {self.index}: {self.name}{settings}>"

    def __deepcopy__(self, memo: object) -> Device:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return as_device, (self.index,)


DeviceLike: TypeAlias = "Device | str | int | None"


def settings_list(settings: dict[str, object]) -> Any:
    """What clt_open takes."""
    given = {name: value for name, value in settings.items() if value is not None}
    texts = [f"{name}={int(value) if isinstance(value, bool) else value}" for name, value in given.items()]
    if any("\0" in text for text in texts):
        raise ValueError("a setting contains a null character")
    return (c_char_p * (len(texts) + 1))(*map(os.fsencode, texts))


def _open_context(selector: int | str | None, settings: dict[str, object]) -> Handle:
    root: Handle = _open(settings_list({**settings, "device": selector}))
    return root


def open_device(device: int | str | None = None, **settings: object) -> Device:
    """A Device with a context of its own, which lasts as long as it or any of its arrays.

    `device` is "gpu", "cpu", an index or part of a name. The settings are those of clt_open: cache_dir,
    cache_size, shipped_cache, tuning_dir, memory_limit, fusion, schedule, compile, small_work, matmul,
    fft, tf32, portable, lapack, default_float, log and trace.
    """
    return make(Device, _open_context(device, settings), settings)


# Saved pickles name this function and its module.
def as_device(device: DeviceLike) -> Device:
    """The Device that a `device` argument means. All selectors of one OpenCL device give the same one."""
    if device is None:
        device = _default
    if isinstance(device, Device):
        return device
    if not isinstance(device, int | str | None):
        raise TypeError(f"a device is a Device, an index or a name, not {type(device).__name__}")
    if device not in _shared:
        with _lock:
            if device not in _shared:
                opened = open_device(device)
                shared = _shared[device] = _shared.setdefault(opened.index, opened)
                if shared._root is None and opened._root:
                    shared._start(opened._root)
    return _shared[device]


def default_device() -> Device:
    """Where arrays are made unless a call says otherwise: at first CLTENSOR_DEVICE, or else the best one."""
    return as_device(None)


def set_default_device(device: DeviceLike, /) -> None:
    """Chooses the default device for all threads. None restores the first."""
    global _default
    _default = None if device is None else as_device(device)


def devices() -> tuple[Device, ...]:
    """The devices of all platforms, then the default one if it came from open_device."""
    found = [_shared.setdefault(at, make(Device, _device_at(at), {})) for at in range(_device_count())]
    return tuple(found if _default is None or _default in found else [*found, _default])


def _in_use() -> list[Device]:
    return [device for reference in _opened.copy() if (device := reference())]


def wait(device: DeviceLike = None) -> None:
    """Waits for the work that any thread has started, on one device or on all."""
    for each in _in_use() if device is None else [as_device(device)]:
        _wait(device=each)


def counters(device: DeviceLike = None) -> dict[str, int]:
    """The transfers, launches, compiles and memory of a device so far."""
    device = as_device(device)
    return {name: _counter(at, device=device) for name, at in _COUNTERS.items()}


def _ends_by_interrupt() -> bool:
    """Then Python kills its own process, and no exit handler of a driver runs."""
    return type(getattr(sys, "last_value", None)) is KeyboardInterrupt and not hasattr(sys, "ps1")


@atexit.register
def _finish() -> None:
    global _default, _shared
    for device in _in_use():
        if _ends_by_interrupt() and not device._settings.get("trace", os.environ.get("CLTENSOR_TRACE")):
            pythonapi.Py_IncRef(py_object(device))  # To close its context would wait for its work.
        else:
            # A driver that still runs or compiles a kernel while the process ends may crash.
            with contextlib.suppress(Exception):
                _wait(device=device)
    # The extension keeps this module's names alive for ever. Let go, so that each context ends with its last
    # array, and completes its trace.
    _shared = weakref.WeakValueDictionary({**_shared, None: _default} if _default else _shared)
    _default = None


def _renew_lock() -> None:
    """A thread that held it did not come along into the child. There the library itself refuses work."""
    global _lock
    _lock = threading.RLock()


os.register_at_fork(after_in_child=_renew_lock)
