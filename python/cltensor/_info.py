"""The standard's inspection API."""

from __future__ import annotations

from . import _dtypes
from ._device import Device, DeviceLike, as_device, default_device, devices
from ._dtypes import DType
from ._host import default_float
from ._library import MAX_RANK


class Info:
    """What the library and its devices can do."""

    def capabilities(self) -> dict[str, bool | int]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": MAX_RANK}

    def default_device(self) -> Device:
        return default_device()

    def devices(self) -> tuple[Device, ...]:
        return devices()

    def default_dtypes(self, *, device: DeviceLike = None) -> dict[str, DType]:
        real = default_float(as_device(device))
        return {
            "real floating": real,
            "complex floating": _dtypes.promote_types(real, _dtypes.complex64),
            "integral": _dtypes.int64,
            "indexing": _dtypes.int64,
        }

    def dtypes(
        self, *, device: DeviceLike = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """The standard's types that the device has. The standard forbids listing the half types."""
        chosen = as_device(device)
        return {
            dtype.name: dtype
            for dtype in _dtypes.DTYPES
            if dtype not in (_dtypes.float16, _dtypes.bfloat16)
            and chosen.supports(dtype)
            and (kind is None or _dtypes.isdtype(dtype, kind))
        }


def __array_namespace_info__() -> Info:
    """The capabilities, devices and types of this namespace."""
    return Info()
