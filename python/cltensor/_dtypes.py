"""The element types, and what the library knows of them without a device."""

from __future__ import annotations

import ctypes
from ctypes import c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint, c_uint64
from dataclasses import dataclass
from typing import Any, TypeAlias, final

from ._library import declare
from ._opaque import Opaque, make

AUTO = -1

_name = declare("clt_dtype_name", c_char_p, c_int)
_size = declare("clt_dtype_size", c_size_t, c_int)
_isdtype = declare("clt_isdtype", c_bool, c_int, c_uint)


@final
class DType(Opaque):
    """An element type. There is one object for each, such as `cltensor.float32`."""

    __slots__ = ("_code", "_format", "itemsize", "kind", "name")

    _makers = "cltensor.float32 or the like"

    def __init__(self, code: int, kind: str, struct_format: str) -> None:
        self._code = code
        self._format = struct_format  # of an element, or of each part of a complex one; "" for half types
        self.kind = kind  # NumPy's letter
        self.name: str = _name(code).decode()
        self.itemsize: int = _size(code)

    def __repr__(self) -> str:
        return f"cltensor.{self.name}"

    def __str__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self.name,)


DTYPES = (
    bool_ := make(DType, 0, "b", "?"),
    int8 := make(DType, 1, "i", "b"),
    int16 := make(DType, 2, "i", "h"),
    int32 := make(DType, 3, "i", "i"),
    int64 := make(DType, 4, "i", "q"),
    uint8 := make(DType, 5, "u", "B"),
    uint16 := make(DType, 6, "u", "H"),
    uint32 := make(DType, 7, "u", "I"),
    uint64 := make(DType, 8, "u", "Q"),
    float16 := make(DType, 9, "f", ""),
    bfloat16 := make(DType, 10, "f", ""),
    float32 := make(DType, 11, "f", "f"),
    float64 := make(DType, 12, "f", "d"),
    complex64 := make(DType, 13, "c", "f"),
    complex128 := make(DType, 14, "c", "d"),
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
    return bool(_isdtype(dtype._code, _KINDS[kind]))


_can_cast = declare("clt_can_cast", c_bool, c_int, c_int)
_promote_types = declare("clt_promote_types", c_int, c_int, c_int)


def can_cast(from_: object, to: DTypeLike, /) -> bool:
    """Whether a type, or an array's, and `to` promote to `to`."""
    return bool(_can_cast(dtype_in(from_)._code, as_dtype(to)._code))


def promote_types(first: DTypeLike, second: DTypeLike, /) -> DType:
    """The type that two types promote to."""
    code: int = _promote_types(as_dtype(first)._code, as_dtype(second)._code)
    if code == AUTO:
        raise TypeError(f"{first} and {second} have no common type")
    return DTYPES[code]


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


_finfo = declare("clt_finfo", _FloatInfo, c_int)
_iinfo = declare("clt_iinfo", _IntegerInfo, c_int)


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
    info = _finfo(dtype_in(type)._code)
    if info.dtype == AUTO:
        raise TypeError(f"finfo needs a floating-point type, not {dtype_in(type)}")
    return FloatInfo(DTYPES[info.dtype], info.bits, info.eps, info.min, info.max, info.smallest_normal)


def iinfo(type: object, /) -> IntegerInfo:
    """The limits of an integer type, or an array's."""
    info = _iinfo(dtype_in(type)._code)
    if info.dtype == AUTO:
        raise TypeError(f"iinfo needs an integer type, not {dtype_in(type)}")
    return IntegerInfo(DTYPES[info.dtype], info.bits, info.min, info.max)
