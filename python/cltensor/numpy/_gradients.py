"""Gradients, where numbers and NumPy's own arrays among the arguments become this namespace's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ._bridge import Function, Tensor, grad_in, hessian_in, jacobian_in, value_and_grad_in, vjp_in
from ._convert import as_array, finish


def _adopt(x: Any) -> Tensor:
    adopted: Tensor = finish(as_array(x))
    return adopted


def grad(function: Function, argnums: int | Sequence[int] = 0, has_aux: bool = False) -> Function:
    """As `cltensor.grad`. A Python float is a float64."""
    return grad_in(_adopt, function, argnums, has_aux)


def value_and_grad(function: Function, argnums: int | Sequence[int] = 0, has_aux: bool = False) -> Function:
    """As `cltensor.value_and_grad`. A Python float is a float64."""
    return value_and_grad_in(_adopt, function, argnums, has_aux)


def vjp(function: Function, *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """As `cltensor.vjp`. A Python float is a float64."""
    return vjp_in(_adopt, function, primals, has_aux)


def jacobian(function: Function, argnums: int = 0) -> Function:
    """As `cltensor.jacobian`. A Python float is a float64."""
    return jacobian_in(_adopt, function, argnums)


def hessian(function: Function, argnums: int = 0) -> Function:
    """As `cltensor.hessian`. A Python float is a float64."""
    return hessian_in(_adopt, function, argnums)
