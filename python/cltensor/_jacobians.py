"""Whole matrices of derivatives, a row or a column for each backward pass. Both namespaces use these."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

from ._array import Array
from ._core import Tensor, wrap
from ._creation import arange, asarray, astype, ones_like, zeros
from ._gradients import Adopt, Function, places_of, vjp_in, with_arguments
from ._manipulation import stack


def _real_array(x: Any, adopt: Adopt, role: str) -> Tensor:
    if isinstance(x, tuple | list | dict):
        raise TypeError(f"a Jacobian needs one array as its {role}, not a {type(x).__name__}")
    array = x if isinstance(x, Tensor) else adopt(x)
    if array._array.dtype.kind != "f":
        raise TypeError(f"a Jacobian needs real floats as its {role}, not {array.dtype}")
    return array


def _for_each_element(pull_back: Callable[[Any], Any], like: Array, axis: int) -> Array:
    """Stacks what `pull_back` gives for the seeds that have a single 1."""
    places = arange(like.size, device=like.device).reshape(like.shape)
    seeds = (astype(places == place, like.dtype) for place in range(like.size))
    return stack([pull_back(seed)[0]._array for seed in seeds], axis=axis)


def jacobian_in(adopt: Adopt, function: Function, argnums: int) -> Function:
    wanted = [operator.index(argnums)]

    @functools.wraps(function)
    def differentiated(*arguments: Any, **options: Any) -> Any:
        places = places_of(wanted, arguments)
        of_primal = with_arguments(function, places, arguments, options)
        primal = _real_array(arguments[places[0]], adopt, "argument")
        value, pull_back = vjp_in(
            adopt, lambda x: _real_array(of_primal(x), adopt, "result"), [primal], has_aux=False
        )
        x, y = primal._array, value._array
        if not x.size or not y.size:
            found = zeros(0, dtype=x.dtype, device=x.device)
        elif y.size <= x.size:
            found = _for_each_element(pull_back, y, axis=0)
        else:
            # A backward pass is linear in its seed, so its own gradient by that seed is a column.
            _, push_forward = vjp_in(adopt, lambda seed: pull_back(seed)[0], [ones_like(y)], has_aux=False)
            found = astype(_for_each_element(push_forward, x, axis=-1), x.dtype, copy=False)
        found = found.reshape(y.shape + x.shape)
        return wrap(type(primal), found) if x.ndim else adopt(found)

    return differentiated


def hessian_in(adopt: Adopt, function: Function, argnums: int) -> Function:
    return jacobian_in(adopt, jacobian_in(adopt, function, argnums), argnums)


def jacobian(function: Function, argnums: int = 0) -> Function:
    """The derivatives of one array of real floats by another, the positional argument `argnums`.

    They have the result's axes and then the argument's, and the argument's type. `function` runs once, and
    there is a backward pass for each element of the smaller array. If that is the argument, the rules on the
    way must have gradients themselves.
    """
    return jacobian_in(asarray, function, argnums)


def hessian(function: Function, argnums: int = 0) -> Function:
    """The `jacobian` of the `jacobian`. For one float of n numbers, that is the n by n second derivatives."""
    return hessian_in(asarray, function, argnums)
