"""How the objects of this namespace hold a tensor. No other module of it uses cltensor's private parts."""

from __future__ import annotations

from typing import Any, TypeVar

import numpy

import cltensor

from ._dtypes import NUMPY_DTYPES


class Tensor:
    """The base of `ndarray` and `scalar`."""

    __slots__ = ("__weakref__", "_array", "_base", "_writeable")

    _array: cltensor.Array
    _base: Any  # None, or the array that this is a view of
    _writeable: bool

    @property
    def dtype(self) -> numpy.dtype[Any]:
        return NUMPY_DTYPES[self._array.dtype]

    @property
    def shape(self) -> tuple[int, ...]:
        return self._array.shape

    @property
    def ndim(self) -> int:
        return self._array.ndim

    @property
    def size(self) -> int:
        return self._array.size

    @property
    def device(self) -> cltensor.Device:
        return self._array.device


Holder = TypeVar("Holder", bound=Tensor)


def unwrap(a: Tensor) -> cltensor.Array:
    """The same view of the same storage, as a cltensor.Array."""
    return a._array


def retype(x: cltensor.Array, cls: type[Holder]) -> Holder:
    """The reverse of `unwrap`."""
    a = object.__new__(cls)
    a._array, a._base, a._writeable = x, None, True
    return a


def rebind(a: Tensor, x: cltensor.Array) -> None:
    """Makes the object `a` stand for x from now on."""
    a._array = x
