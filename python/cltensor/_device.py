"""Devices: each owns a context of the library, and lends scopes on its one queue to calls in progress."""

from __future__ import annotations

import atexit
import os
import threading
import weakref
from collections.abc import Callable, MutableMapping
from ctypes import c_bool, c_char_p, c_int, c_uint64, c_void_p
from typing import Any, ClassVar, TypeAlias, final

from ._dtypes import DTypeLike, as_dtype
from ._library import declare
from ._opaque import Opaque, make


class CompileError(ValueError):
    """Your OpenCL C does not compile. The message ends with the build log."""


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
}

# In the order of clt_counter_id, clt_device_text_id and clt_device_number_id.
_COUNTERS = (
    "uploads",
    "downloads",
    "upload_bytes",
    "download_bytes",
    "launches",
    "compiles",
    "disk_hits",
    "device_bytes",
    "device_peak",
    "pool_bytes",
    "written_bytes",
)
_TEXTS = ("name", "kind", "vendor", "platform", "driver", "opencl")
_NUMBERS = (
    "index",
    "compute_units",
    "memory",
    "largest_buffer",
    "local_memory",
    "largest_group",
    "shares_memory",
    "exact_division",
    "subnormals",
)

error_of = declare("clt_error", c_int, c_void_p)
_error_message = declare("clt_error_message", c_char_p, c_void_p)


@final
class Scope(c_void_p):
    """A clt_scope that closes when dropped. One that has failed is never used again."""

    # On the class, since the module's names may be gone when the last object dies.
    _close: ClassVar[Callable[[Scope], None]] = declare("clt_close", None, c_void_p)

    def __del__(self) -> None:
        type(self)._close(self)

    def exception(self) -> Exception:
        return EXCEPTIONS[error_of(self)](os.fsdecode(_error_message(self)))


_open = declare("clt_open", Scope, c_void_p)
_branch = declare("clt_branch", Scope, c_void_p)
_wait = declare("clt_wait", c_int, c_void_p)
_counter = declare("clt_counter", c_uint64, c_void_p, c_int)
_device_count = declare("clt_device_count", c_int)
_device_at = declare("clt_device_at", c_void_p, c_int)
device_of = declare("clt_device_of", c_void_p, c_void_p)
_device_text = declare("clt_device_text", c_char_p, c_void_p, c_int)
_device_number = declare("clt_device_number", c_uint64, c_void_p, c_int)
_device_supports = declare("clt_device_supports", c_bool, c_void_p, c_int)

_lock = threading.RLock()
_opened: weakref.WeakSet[Device] = weakref.WeakSet()
_shared: MutableMapping[int | str | None, Device] = {}  # by index, and by each selector seen so far
_default: Device | None = None


@final
class Device(Opaque):
    """An OpenCL device with a context, from `devices`, `default_device` or `open_device`.

    Arrays combine only with arrays of the same Device object.
    """

    __slots__ = ("__weakref__", "_handle", "_idle", "_root", "_settings")

    _makers = "cltensor.devices or cltensor.open_device"
    _release: ClassVar[Any] = declare("clt_release", None, c_void_p)

    def __init__(self, handle: int, root: Scope | None, settings: dict[str, object]) -> None:
        self._handle = handle
        self._root = root  # None until the first use, so that listing the devices opens none
        self._settings = settings
        # A call pops a scope and appends it when done. Both steps are atomic, so neither another thread nor
        # a signal handler or finalizer that interrupts the call can meet the same scope.
        self._idle: list[Scope] = []

    def _borrow(self) -> Scope:
        try:
            return self._idle.pop()
        except IndexError:
            pass
        with _lock:
            if self._root is None:
                self._root = _open_context(self.index, {})
            _opened.add(self)
        scope: Scope = _branch(self._root)
        return scope

    @property
    def index(self) -> int:
        """Its place among the devices of all platforms."""
        return int(_device_number(self._handle, _NUMBERS.index("index")))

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
        texts = {name: os.fsdecode(_device_text(self._handle, at)) for at, name in enumerate(_TEXTS)}
        return texts | {name: _device_number(self._handle, at) for at, name in enumerate(_NUMBERS)}

    def supports(self, dtype: DTypeLike) -> bool:
        """Whether arrays here can have the type: all but float64 and complex128 always can."""
        return bool(_device_supports(self._handle, as_dtype(dtype)._code))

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


def _open_context(selector: int | str | None, settings: dict[str, object]) -> Scope:
    root: Scope = _open(settings_list({**settings, "device": selector}))
    if error_of(root):
        raise root.exception()
    return root


def open_device(device: int | str | None = None, **settings: object) -> Device:
    """A Device with a context of its own, which lasts as long as it or any of its arrays.

    `device` is "gpu", "cpu", an index or part of a name. The settings are those of clt_open: cache_dir,
    cache_size, shipped_cache, memory_limit, fusion, schedule, matmul, tf32, default_float, log and trace.
    """
    root = _open_context(device, settings)
    return make(Device, device_of(root), root, settings)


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
                shared._root = shared._root or opened._root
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
    found = [_shared.setdefault(at, make(Device, _device_at(at), None, {})) for at in range(_device_count())]
    return tuple(found if _default is None or _default in found else [*found, _default])


def _in_use() -> list[Device]:
    with _lock:
        return list(_opened)


def wait(device: DeviceLike = None) -> None:
    """Waits for the work that any thread has started, on one device or on all."""
    for each in _in_use() if device is None else [as_device(device)]:
        scope = each._borrow()
        if _wait(scope):
            raise scope.exception()
        each._idle.append(scope)


def counters(device: DeviceLike = None) -> dict[str, int]:
    """The transfers, launches, compiles and memory of a device so far."""
    device = as_device(device)
    scope = device._borrow()
    values = {name: _counter(scope, at) for at, name in enumerate(_COUNTERS)}
    device._idle.append(scope)
    return values


@atexit.register
def _finish() -> None:
    global _default, _shared
    # A driver that still runs or compiles a kernel while the process ends may crash.
    for device in _in_use():
        _wait(device._borrow())
    # ctypes keeps this module's names alive for ever. Let go, so that each context ends with its last array,
    # and completes its trace.
    _shared = weakref.WeakValueDictionary({**_shared, None: _default} if _default else _shared)
    _default = None


def _renew_lock() -> None:
    """A thread that held it did not come along into the child. There the library itself refuses work."""
    global _lock
    _lock = threading.RLock()


os.register_at_fork(after_in_child=_renew_lock)
