"""The element types, and what the library knows of them without a device."""

from __future__ import annotations

import ctypes
from ctypes import c_double, c_int, c_int64, c_uint64
from dataclasses import dataclass
from typing import Any, TypeAlias, final

from . import _core
from ._calls import query
from ._opaque import Opaque, make

_name = query("clt_dtype_name")
_size = query("clt_dtype_size")
_isdtype = query("clt_isdtype")


@final
class DType(Opaque):
    """An element type. There is one object for each, such as `cltensor.float32`."""

    __slots__ = ("_format", "itemsize", "kind", "name")

    _makers = "cltensor.float32 or the like"

    def __init__(self, kind: str, struct_format: str) -> None:
        _core.dtypes.append(self)
        self._format = struct_format  # of an element, or of each part of a complex one; "" for half types
        self.kind = kind  # NumPy's letter
        self.name: str = _name(self).decode()
        self.itemsize: int = _size(self)

    def __repr__(self) -> str:
        return f"cltensor.{self.name}"

    def __str__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self.name,)


# In the order of clt_dtype.
DTYPES = (
    bool_ := make(DType, "b", "?"),
    int8 := make(DType, "i", "b"),
    int16 := make(DType, "i", "h"),
    int32 := make(DType, "i", "i"),
    int64 := make(DType, "i", "q"),
    uint8 := make(DType, "u", "B"),
    uint16 := make(DType, "u", "H"),
    uint32 := make(DType, "u", "I"),
    uint64 := make(DType, "u", "Q"),
    float16 := make(DType, "f", ""),
    bfloat16 := make(DType, "f", ""),
    float32 := make(DType, "f", "f"),
    float64 := make(DType, "f", "d"),
    complex64 := make(DType, "c", "f"),
    complex128 := make(DType, "c", "d"),
)

# Each Python number type's default, from the lowest kind to the highest.
DEFAULTS: dict[type, DType] = {bool: bool_, int: int64, float: float32, complex: complex64}

_BY_NAME = {dtype.name: dtype for dtype in DTYPES} | {kind.__name__: to for kind, to in DEFAULTS.items()}

DTypeLike: TypeAlias = "DType | str | type"


# Saved pickles name this function and its module.
def as_dtype(dtype: object) -> DType:
    """The type that a DType, a name, a Python number type or one of NumPy's types stands for."""
    if isinstance(dtype, DType):
        return dtype
    name = dtype.__name__ if isinstance(dtype, type) else str(getattr(dtype, "name", dtype))
    if name not in _BY_NAME:
        raise TypeError(f"{dtype!r} is not an element type of cltensor")
    return _BY_NAME[name]


def dtype_in(value: object) -> DType:
    """The type of an array, or else as_dtype."""
    return as_dtype(value if isinstance(value, type) else getattr(value, "dtype", value))


_KINDS = {
    "bool": 1,
    "signed integer": 2,
    "unsigned integer": 4,
    "integral": 6,
    "real floating": 8,
    "complex floating": 16,
    "numeric": 30,
}


def isdtype(dtype: DType, kind: DType | str | tuple[DType | str, ...]) -> bool:
    """Whether `dtype` is of a kind, such as "integral" or "real floating", or of any in a tuple."""
    dtype = as_dtype(dtype)
    if isinstance(kind, tuple):
        return any(isdtype(dtype, one) for one in kind)
    if not isinstance(kind, str):
        return dtype is as_dtype(kind)
    if kind not in _KINDS:
        raise ValueError(f"{kind!r} is not a kind; the kinds are {', '.join(map(repr, _KINDS))}")
    return bool(_isdtype(dtype, _KINDS[kind]))


_can_cast = query("clt_can_cast")
_promote_types = query("clt_promote_types")


def can_cast(from_: object, to: DTypeLike, /) -> bool:
    """Whether a type, or an array's, and `to` promote to `to`."""
    return bool(_can_cast(dtype_in(from_), as_dtype(to)))


def promote_types(first: DTypeLike, second: DTypeLike, /) -> DType:
    """The type that two types promote to."""
    common: DType | None = _promote_types(as_dtype(first), as_dtype(second))
    if common is None:
        raise TypeError(f"{first} and {second} have no common type")
    return common


class _FloatInfo(ctypes.Structure):
    _fields_ = (
        ("dtype", c_int),
        ("bits", c_int),
        ("eps", c_double),
        ("min", c_double),
        ("max", c_double),
        ("smallest_normal", c_double),
    )


class _IntegerInfo(ctypes.Structure):
    _fields_ = (("dtype", c_int), ("bits", c_int), ("min", c_int64), ("max", c_uint64))


_finfo = query("clt_finfo")
_iinfo = query("clt_iinfo")


@dataclass(frozen=True)
class FloatInfo:
    dtype: DType
    bits: int
    eps: float
    min: float
    max: float
    smallest_normal: float


@dataclass(frozen=True)
class IntegerInfo:
    dtype: DType
    bits: int
    min: int
    max: int


def finfo(type: object, /) -> FloatInfo:
    """The limits of a floating-point type, or an array's; for a complex type, those of its parts."""
    info = _FloatInfo.from_buffer_copy(_finfo(dtype_in(type)))
    if not info.bits:
        raise TypeError(f"finfo needs a floating-point type, not {dtype_in(type)}")
    return FloatInfo(DTYPES[info.dtype], info.bits, info.eps, info.min, info.max, info.smallest_normal)


def iinfo(type: object, /) -> IntegerInfo:
    """The limits of an integer type, or an array's."""
    info = _IntegerInfo.from_buffer_copy(_iinfo(dtype_in(type)))
    if not info.bits:
        raise TypeError(f"iinfo needs an integer type, not {dtype_in(type)}")
    return IntegerInfo(DTYPES[info.dtype], info.bits, info.min, info.max)
