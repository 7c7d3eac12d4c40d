"""Running a call in NumPy, on copies of its arrays, when it has no device form."""

from __future__ import annotations

import functools
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy

from cltensor import Array, Device

from ._bridge import Tensor, as_constant, is_watched
from ._convert import holds_device_arrays, is_foreign, store, upload, wrap
from ._dtypes import is_numeric


class HostFallbackWarning(UserWarning):
    """A call copied its arrays to the host and ran in NumPy. Each name warns once."""

    __module__ = "cltensor.numpy"


# These read or write files, text or host memory. The host is where they belong, so they do not warn.
HOST_BY_NATURE = frozenset(
    {"save", "savez", "savez_compressed", "savetxt", "load", "loadtxt", "genfromtxt", "fromregex"}
    | {"frombuffer", "fromfile", "fromiter", "fromstring", "array2string", "array_repr", "array_str"}
    | {"format_float_positional", "format_float_scientific", "binary_repr", "base_repr", "min_scalar_type"}
)

warned: set[str] = set()


def _warn(name: str, reason: object) -> None:
    if name in warned or name in HOST_BY_NATURE:
        return
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("cltensor.numpy"):
        level, frame = level + 1, frame.f_back
    warnings.warn(f"{name} runs in NumPy, on the host: {reason}", HostFallbackWarning, stacklevel=level)
    # A filter that turns the warning into an error does so every time.
    warned.add(name)


def _map_nested(convert: Callable[[Any], Any], value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_map_nested(convert, item) for item in value)
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(_map_nested(convert, item) for item in value)
    return convert(value)


class _HostCall:
    """The arrays of one call, on their way to the host and back."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.has_watched = False
        self.copies: dict[int, tuple[Any, Any, bytes]] = {}  # by id: the array, its copy and the copy's bytes
        self.callers_own: set[int] = set()  # the ids of NumPy arrays among the arguments
        self.device: Device | None = None

    def to_host(self, value: Any) -> Any:
        if not isinstance(value, Tensor | Array):
            self.callers_own.add(id(value))
            return value
        self.device = value.device
        self.has_watched |= is_watched(value)
        if isinstance(value, numpy.generic):
            return numpy.asarray(as_constant(value))[()]
        if id(value) not in self.copies:
            copy = numpy.asarray(as_constant(value))
            self.copies[id(value)] = value, copy, copy.tobytes()
        return self.copies[id(value)][1]

    def check_gradient(self, result: Any) -> None:
        is_float = isinstance(result, float | complex | numpy.inexact) or (
            isinstance(result, numpy.ndarray) and result.dtype.kind in "fc"
        )
        if self.has_watched and is_float:
            raise NotImplementedError(f"{self.name} has no gradient, since it runs in NumPy, on the host")

    def write_back(self) -> None:
        """Carries over what NumPy wrote to its arguments, through `out` or in any other way."""
        for array, copy, before in self.copies.values():
            if copy.tobytes() != before:
                self.check_gradient(copy)
                store(array, upload(copy, array.device))

    def to_device(self, value: Any) -> Any:
        self.check_gradient(value)
        if type(value) is not numpy.ndarray or not is_numeric(value.dtype) or id(value) in self.callers_own:
            return value
        for array, copy, _ in self.copies.values():
            if value is copy:
                return array
        return wrap(upload(value, self.device))


def run_on_host(
    name: str,
    function: Callable[..., Any],
    arguments: Sequence[Any],
    options: Mapping[str, Any],
    reason: object = "it has no device form",
) -> Any:
    """Calls one of NumPy's functions. Numeric arrays among its results go to the device.

    There is no warning without a reason, nor for work on other libraries' objects alone, as `np.log(series)`.
    """
    given = [*arguments, *options.values()]
    if reason is not None and (holds_device_arrays(given) or not any(map(is_foreign, given))):
        _warn(name, reason)
    call = _HostCall(name)
    result = function(
        *_map_nested(call.to_host, tuple(arguments)),
        **{option: _map_nested(call.to_host, value) for option, value in options.items()},
    )
    call.write_back()
    return _map_nested(call.to_device, result)


@functools.cache
def host_function(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """One of NumPy's functions, made to take and give device arrays."""

    @functools.wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        return run_on_host(name, function, arguments, options)

    return call
