"""Questions about arrays' types and memory."""

from __future__ import annotations

from typing import Any

import numpy

import cltensor
from cltensor import Array

from ._bridge import Tensor
from ._convert import ArrayLike, DTypeLike, as_array, is_on_device
from ._dispatch import export
from ._dtypes import dtype_of


def _described(value: Any) -> Any:
    """Device arrays and the library's types as NumPy's types, and anything else as it is."""
    if isinstance(value, Tensor):
        return value.dtype
    if isinstance(value, Array):
        return dtype_of(as_array(value))
    return numpy.dtype(value.name) if isinstance(value, cltensor.DType) else value


@export
def result_type(*arrays_and_dtypes: Any) -> numpy.dtype[Any]:
    """The type that arrays, types and Python numbers promote to."""
    return numpy.result_type(*map(_described, arrays_and_dtypes))


@export
def can_cast(from_: Any, to: DTypeLike, casting: str = "safe") -> bool:
    """Whether a type, or an array's, may be converted to another under a rule."""
    return bool(numpy.can_cast(_described(from_), _described(to), casting))


@export
def common_type(*arrays: ArrayLike) -> Any:
    """The floating-point scalar type that can hold the elements of all."""
    return numpy.common_type(*[numpy.empty(0, result_type(each)) for each in arrays])


def _in_place_on_host(a: ArrayLike) -> Any:
    """A NumPy array at the address of the storage's host copy, so that NumPy can compare addresses."""
    return numpy.from_dlpack(as_array(a)) if is_on_device(a) else a


@export
def shares_memory(a: ArrayLike, b: ArrayLike, /, max_work: int | None = None) -> bool:
    """Whether two arrays have an element in common. It computes both, and brings them to the host."""
    return bool(numpy.shares_memory(_in_place_on_host(a), _in_place_on_host(b), max_work))


@export
def may_share_memory(a: ArrayLike, b: ArrayLike, /, max_work: int | None = None) -> bool:
    """Whether the spans of two arrays overlap. It computes both, and brings them to the host."""
    return bool(numpy.may_share_memory(_in_place_on_host(a), _in_place_on_host(b), max_work))
