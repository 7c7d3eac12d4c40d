"""How the objects of this namespace hold a tensor. No other module of it uses cltensor's private parts."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeVar

import numpy

import cltensor
from cltensor import _core
from cltensor._core import Container as Container
from cltensor._dialect import register as register
from cltensor._dtypes import DTYPES as DTYPES
from cltensor._gradients import Function as Function
from cltensor._gradients import check_unwatched as check_unwatched
from cltensor._gradients import grad_in as grad_in
from cltensor._gradients import is_watched as is_watched
from cltensor._gradients import value_and_grad_in as value_and_grad_in
from cltensor._gradients import vjp_in as vjp_in
from cltensor._graph import capture_on as capture_on
from cltensor._jacobians import hessian_in as hessian_in
from cltensor._jacobians import jacobian_in as jacobian_in
from cltensor._rewinding import note_state as note_state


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


def as_constant(a: Any) -> Any:
    """`a`, or a copy that may go to the host although a gradient is being taken."""
    return cltensor.stop_gradient(a) if is_watched(a) else a


def rebind(a: Tensor, x: cltensor.Array) -> None:
    """Makes the object `a` stand for x from now on."""
    a._rebind(x)
