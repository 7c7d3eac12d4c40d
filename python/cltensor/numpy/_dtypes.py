"""NumPy's element types on the device, and the choice of single precision for devices without fp64."""

from __future__ import annotations

import os
from typing import Any

import numpy

import cltensor

_NAMES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64 complex128"
NUMPY_DTYPES: dict[cltensor.DType, numpy.dtype[Any]] = {
    getattr(cltensor, name): numpy.dtype(name) for name in _NAMES.split()
}
_SINGLE = {cltensor.float64: cltensor.float32, cltensor.complex128: cltensor.complex64}


def _wants_single_precision() -> bool:
    choice = os.environ.get("CLTENSOR_NUMPY_FLOAT") or "f64"
    if choice not in ("f32", "f64"):
        raise ValueError(f"CLTENSOR_NUMPY_FLOAT is f32 or f64, not {choice!r}")
    return choice == "f32"


SINGLE_PRECISION = _wants_single_precision()

# The device has one byte order, so both of NumPy's map to the same type.
DEVICE_DTYPES = {
    dtype.newbyteorder(order): _SINGLE.get(ours, ours) if SINGLE_PRECISION else ours
    for ours, dtype in NUMPY_DTYPES.items()
    for order in "<>"
}


class NoDeviceForm(TypeError):
    """Raised inside an exported function, this makes the whole call run in NumPy. Its text says why."""


def is_numeric(dtype: numpy.dtype[Any]) -> bool:
    """Whether a device array can have this type."""
    return dtype in DEVICE_DTYPES


def device_dtype(dtype: Any, device: cltensor.Device | None = None) -> cltensor.DType:
    """The library's type for anything that `numpy.dtype` takes. None means float64."""
    if isinstance(dtype, cltensor.DType):
        dtype = dtype.name
    ours = DEVICE_DTYPES.get(numpy.dtype(dtype))
    if ours is None:
        raise NoDeviceForm(f"device arrays cannot hold {numpy.dtype(dtype)}")
    if ours in _SINGLE and not (device or cltensor.default_device()).supports(ours):
        raise NotImplementedError(
            f"the device has no fp64, which {ours} needs. Set CLTENSOR_NUMPY_FLOAT=f32 in the environment to "
            f"get {_SINGLE[ours]} wherever NumPy has {ours}, or pass dtype=np.{_SINGLE[ours]}"
        )
    return ours


def dtype_of(x: cltensor.Array) -> numpy.dtype[Any]:
    return NUMPY_DTYPES[x.dtype]


def inexact(dtype: numpy.dtype[Any]) -> numpy.dtype[Any]:
    """The type of a mean: float64 for bools and integers, and otherwise the type itself."""
    return dtype if dtype.kind in "fc" else numpy.dtype(float)
