"""Gradients of functions, over trees of arrays. Both namespaces use these."""

from __future__ import annotations

import functools
import operator
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from ._array import Array
from ._calls import command, operation, query, several
from ._core import Tensor, wrap
from ._creation import asarray, copy
from ._trees import leaves, leaves_like, outline, rebuild
from ._views import permute_dims

_begin = query("clt_begin_tape", released_by="clt_tape_release")
_end = command("clt_end_tape")
_pull_back = several("clt_pull_back")
_stop = operation("clt_stop_gradient")
_is_watched = query("clt_is_watched")

_CONSTANT = (
    "the gradient is 0, since no gradient leads from the function's result to its arguments; it should use "
    "those, and not the arrays that they are copies of, and return an array, not its item()"
)

Function: TypeAlias = Callable[..., Any]

# A namespace's way to make one of its arrays of a number or of data on the host.
Adopt: TypeAlias = Callable[[Any], Tensor]


def is_watched(x: object) -> bool:
    """Whether a gradient is being taken that x may take part in."""
    return isinstance(x, Tensor) and bool(_is_watched(x))


def check_unwatched(x: Tensor) -> None:
    """For `float` and `complex`, which `math.sqrt` and the like call without the program's saying so."""
    if x._array.dtype.kind in "fc" and is_watched(x):
        raise TypeError(
            "a Python number would lose the gradient that is being taken; use cltensor's functions in place "
            "of math's, or x.item() for a constant"
        )


def in_class(cls: type[Any], x: Array | None) -> Any:
    return None if x is None else wrap(cls, x)


def copy_as_stored(x: Array) -> Array:
    """A copy whose axes lie in the order of x's. So that of a transposed array moves no element either."""
    strides = x.strides if x.ndim > 1 else ()
    order = sorted(range(len(strides)), key=lambda axis: -abs(strides[axis]))
    if order == sorted(order):
        return copy(x)
    return permute_dims(copy(permute_dims(x, order)), [order.index(axis) for axis in range(x.ndim)])


def _parameter(x: Any, adopt: Adopt) -> Tensor:
    """A copy, so that the function may write it, and may also use the original as a constant."""
    x = x if isinstance(x, Tensor) else adopt(x)
    if x._array.dtype.kind not in "fc":
        raise TypeError(f"only floats have gradients, and an argument holds {x.dtype}")
    parameter: Tensor = wrap(type(x), copy_as_stored(x._array))
    return parameter


class _Pullback:
    """A call that a tape has recorded."""

    def __init__(self, function: Function, primals: Sequence[Any], has_aux: bool, adopt: Adopt) -> None:
        parameters = [_parameter(x, adopt) for x in leaves(primals)]
        if not parameters:
            raise ValueError("the arguments to differentiate by hold no array")
        primals = rebuild(primals, parameters)
        self._primals, self._device, self._adopt = outline(primals), parameters[0]._device, adopt
        self._tape = _begin(len(parameters), parameters)
        results: list[Tensor] = []
        try:
            self.returned = function(*primals)
            if has_aux and not (isinstance(self.returned, tuple | list) and len(self.returned) == 2):
                raise TypeError("with has_aux, the function returns a pair: its result and anything else")
            value = self.returned[0] if has_aux else self.returned
            self._value = outline(value)
            results = [y if isinstance(y, Tensor) else asarray(y, device=self._device) for y in leaves(value)]
            self.is_constant = not any(map(is_watched, results))
        finally:
            _end(self._tape, len(results), results, device=self._device)

    def gradients(self, seed: Any, *, keep: bool) -> Any:
        seeds = [self._seed(each) for each in leaves_like(self._value, seed)]
        classes = leaves(self._primals)
        found = _pull_back(self._tape, len(seeds), seeds, keep, len(classes), device=self._device)
        return rebuild(self._primals, map(in_class, classes, found))

    def _seed(self, seed: Any) -> Any:
        if seed is None:
            return 0
        return seed if isinstance(seed, Tensor | int | float | complex) else self._adopt(seed)


def _check_result(y: Any) -> None:
    if isinstance(y, int | float) and not isinstance(y, Tensor):
        return
    if not isinstance(y, Tensor) or y.size != 1 or y._array.dtype.kind != "f":
        found = f"{y.dtype} of shape {y.shape}" if isinstance(y, Tensor) else f"a {type(y).__name__}"
        hint = "has_aux=True takes a pair" if isinstance(y, tuple) else "see jacobian and vjp"
        raise TypeError(f"a gradient needs a function that returns one real float, not {found}; {hint}")


def places_of(argnums: Sequence[int], arguments: Sequence[Any]) -> list[int]:
    count = len(arguments)
    if not count:
        raise TypeError("a gradient is taken by positional arguments, and the call has none")
    places = [place % count for place in argnums if -count <= place < count]
    if len(set(places)) < len(argnums):
        given = argnums[0] if len(argnums) == 1 else tuple(argnums)
        raise TypeError(f"argnums={given} does not name distinct ones of {count} positional arguments")
    return places


def with_arguments(
    function: Function, places: Sequence[int], arguments: Sequence[Any], options: Mapping[str, Any]
) -> Function:
    """A function of only the arguments at those places."""

    def of_primals(*primals: Any) -> Any:
        given = dict(zip(places, primals, strict=True))
        return function(*(given.get(place, each) for place, each in enumerate(arguments)), **options)

    return of_primals


def value_and_grad_in(
    adopt: Adopt, function: Function, argnums: int | Sequence[int], has_aux: bool, *, gives_value: bool = True
) -> Function:
    if not callable(function):
        raise TypeError(
            f"a gradient is that of a function, as in grad(f)(x), not of {type(function).__name__}"
        )
    is_one = not isinstance(argnums, Sequence)
    wanted = [operator.index(each) for each in (argnums if isinstance(argnums, Sequence) else [argnums])]

    @functools.wraps(function)
    def differentiated(*arguments: Any, **options: Any) -> Any:
        places = places_of(wanted, arguments)
        of_primals = with_arguments(function, places, arguments, options)
        call = _Pullback(of_primals, tuple(arguments[place] for place in places), has_aux, adopt)
        _check_result(call.returned[0] if has_aux else call.returned)
        if call.is_constant:
            warnings.warn(_CONSTANT, RuntimeWarning, stacklevel=2 if gives_value else 3)
        if not gives_value:
            # Then the library need not compute it.
            call.returned = (None, call.returned[1]) if has_aux else None
        gradients = call.gradients(1, keep=False)
        return call.returned, gradients[0] if is_one else gradients

    return differentiated


def grad_in(adopt: Adopt, function: Function, argnums: int | Sequence[int], has_aux: bool) -> Function:
    both = value_and_grad_in(adopt, function, argnums, has_aux, gives_value=False)

    @functools.wraps(function)
    def differentiated(*arguments: Any, **options: Any) -> Any:
        returned, gradients = both(*arguments, **options)
        return (gradients, returned[1]) if has_aux else gradients

    return differentiated


def vjp_in(adopt: Adopt, function: Function, primals: Sequence[Any], has_aux: bool) -> tuple[Any, ...]:
    call = _Pullback(function, primals, has_aux, adopt)
    returned, call.returned = call.returned, None
    lock = threading.Lock()

    def pull_back(seed: Any, /) -> Any:
        with lock:
            return call.gradients(seed, keep=True)

    return (returned[0], pull_back, returned[1]) if has_aux else (returned, pull_back)


def grad(function: Function, argnums: int | Sequence[int] = 0, has_aux: bool = False) -> Function:
    """The gradient of a function that returns one real float, by the positional arguments `argnums`.

    Each of those is an array of floats, or nested tuples, lists and dicts of them, and its gradient has the
    same form. The function gets copies of them, and may write in place. With `has_aux` it returns a pair,
    whose second item is returned after the gradient.
    """
    return grad_in(asarray, function, argnums, has_aux)


def value_and_grad(function: Function, argnums: int | Sequence[int] = 0, has_aux: bool = False) -> Function:
    """As `grad`, but the new function gives what `function` returns, and then the gradient."""
    return value_and_grad_in(asarray, function, argnums, has_aux)


def vjp(function: Function, *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """Calls `function(*primals)`. Returns its result, a function `pull_back`, and with `has_aux` the rest.

    `pull_back(seed)` takes a tree like the result, and gives a tuple with a gradient for each primal: that of
    the sum of the seed times the result. It may be called any number of times.
    """
    return vjp_in(asarray, function, primals, has_aux)


def stop_gradient(x: Any, /) -> Any:
    """A copy of an array, or of a tree of them, that counts as a constant."""
    return rebuild(
        x, [wrap(type(each), _stop(each)) if isinstance(each, Tensor) else each for each in leaves(x)]
    )
