"""How the objects of this namespace hold a tensor. No other module of it uses cltensor's private parts."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar

import numpy

import cltensor
from cltensor import _core
from cltensor._core import Container as Container
from cltensor._dialect import register as register
from cltensor._dtypes import DTYPES as DTYPES
from cltensor._graph import capture_on as capture_on


class Tensor(_core.Tensor):
    """The base of `ndarray` and `scalar`."""

    __slots__ = ("__weakref__",)

    if TYPE_CHECKING:

        @property
        def dtype(self) -> numpy.dtype[Any]: ...


Holder = TypeVar("Holder", bound=Tensor)


def unwrap(a: Tensor) -> cltensor.Array:
    """The same view of the same storage, as a cltensor.Array."""
    return a._array


def retype(x: cltensor.Array, cls: type[Holder]) -> Holder:
    """The reverse of `unwrap`."""
    return _core.wrap(cls, x)


def rebind(a: Tensor, x: cltensor.Array) -> None:
    """Makes the object `a` stand for x from now on."""
    a._rebind(x)
