"""Turns a C function into a Python one, as the types in its header say.

The Python function takes the C parameters in order, less the scope. That is borrowed from the keyword
`device`, or else from the device of the first array, or else from the default one, and its error is raised.

    C type                  Takes                                   Gives
    clt_tensor *            an array, or what `asarray` takes       an Array
    clt_tensor *const *     a list of those
    clt_tensor **           a count, of which 0 passes NULL         a tuple of all the call's arrays
    clt_dims                an integer, or a sequence of them       a tuple
    clt_dtype               what `as_dtype` takes, or None          a DType, or None
    const char *            text, bytes or a path                   bytes, or None
    clt_scope *                                                     a Handle
    other pointers          a Handle, an address, bytes, an         an address, or with `released_by` a Handle
                            object of ctypes, or None
    a struct                                                        its bytes

A keyword that names a parameter in the header gives a function that converts its argument first, or is
OPTIONAL: then None stands for NULL, CLT_ALL_AXES or CLT_NONE. Counts and pointers are taken on trust.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from ._library import bind

if TYPE_CHECKING:
    from ._array import Array, Operand

Result = TypeVar("Result", covariant=True)

OPTIONAL = None


class Binder(Protocol[Result]):
    def __call__(self, name: str, /, **options: Any) -> Callable[..., Result]: ...


# These differ only in what a type checker knows of their results.
operation: Binder[Array] = bind
several: Binder[tuple[Array, ...]] = bind
command: Binder[None] = bind
query: Binder[Any] = bind


def choice(what: str, *names: object) -> Callable[[object], int]:
    """The conversion for a C enum whose values are the positions of `names`."""

    def convert(value: object) -> int:
        if value not in names:
            raise ValueError(f"{what} is one of {', '.join(map(repr, names))}, not {value!r}")
        return names.index(value)

    return convert


class Unary(Protocol):
    def __call__(self, x: Array, /) -> Array: ...


class Binary(Protocol):
    def __call__(self, x1: Operand, x2: Operand, /) -> Array: ...


def name_function(call: Any, name: str, documentation: str) -> None:
    call.__name__ = call.__qualname__ = name
    call.__module__ = sys._getframe(2).f_globals["__name__"]  # where pickle and help will look for it
    call.__doc__ = documentation


def unary(name: str, documentation: str) -> Unary:
    """The public function for clt_NAME(s, x)."""
    function = operation(f"clt_{name}")

    def call(x: Array, /) -> Array:
        return function(x)

    name_function(call, name, documentation)
    return call


def binary(name: str, documentation: str) -> Binary:
    """The public function for clt_NAME(s, a, b)."""
    function = operation(f"clt_{name}")

    def call(x1: Operand, x2: Operand, /) -> Array:
        return function(x1, x2)

    name_function(call, name, documentation)
    return call
