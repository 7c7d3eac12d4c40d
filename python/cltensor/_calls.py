"""Turns a C function that takes a scope into a Python one.

A call borrows a scope from its device, converts the arguments, detaches the result, which also drops any
temporaries, and gives the scope back. A scope that failed is dropped instead, and its error with it.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Sequence
from ctypes import c_int, c_void_p
from typing import Any, Protocol

from ._arguments import RESULTS, TENSOR, Parameter, WideInteger, tensor
from ._array import Array, Operand, adopt
from ._device import Device, DeviceLike, Scope, as_device, error_of
from ._dtypes import DType
from ._library import declare, declared

_detach = declare("clt_detach", c_void_p, c_void_p, c_void_p)
_retain = declare("clt_retain", c_void_p, c_void_p)


class STATUS(c_int):
    """clt_status. Its own type tells it from a result that is some other int."""


def device_among(arguments: Iterable[object]) -> Device:
    for argument in arguments:
        if isinstance(argument, Array):
            return argument._device
        if isinstance(argument, list):
            for item in argument:
                if isinstance(item, Array):
                    return item._device
    return as_device(None)


def _with_wide_integers_as_floats(arguments: Sequence[Any]) -> list[Any] | None:
    """Beside a floating-point operand, Python's integers may be as large as its floats."""
    dtypes = [argument.dtype if isinstance(argument, Array) else argument for argument in arguments]
    wide = [isinstance(argument, int) and argument.bit_length() >= 64 for argument in arguments]
    if not any(wide) or not any(isinstance(dtype, DType) and dtype.kind in "fc" for dtype in dtypes):
        return None
    return [float(each) if is_wide else each for each, is_wide in zip(arguments, wide, strict=True)]


def _convert(parameters: Sequence[Parameter], arguments: Sequence[Any], scope: Scope, device: Device) -> Any:
    """The arguments of the C call, the scope first. A plain loop is the fastest form for so few."""
    converted = [scope]
    try:
        for at, argument in enumerate(arguments):
            converted.append(parameters[at].convert(argument, scope, device))
    except WideInteger as error:
        floats = _with_wide_integers_as_floats(arguments)
        if floats is None:
            raise OverflowError(str(error)) from None
        return _convert(parameters, floats, scope, device)
    return converted


def _declare(name: str, result: Any, parameters: Sequence[Parameter]) -> Any:
    return declare(name, result, c_void_p, *[parameter.ctype for parameter in parameters])


def operation(name: str, *parameters: Parameter) -> Callable[..., Array]:
    """A function that returns a tensor. It runs on `device`, or where its first array is, or by default."""
    function = _declare(name, c_void_p, parameters)

    def call(*arguments: Any, device: DeviceLike = None) -> Array:
        device = device_among(arguments) if device is None else as_device(device)
        scope = device._borrow()
        handle = _detach(scope, function(*_convert(parameters, arguments, scope, device)))
        if not handle:
            raise scope.exception()
        device._idle.append(scope)
        return adopt(handle, device)

    return call


def query(name: str, result: Any, *parameters: Parameter) -> Callable[..., Any]:
    """A function that returns anything but a tensor."""
    function = _declare(name, result, parameters)

    def call(*arguments: Any, device: DeviceLike = None) -> Any:
        device = device_among(arguments) if device is None else as_device(device)
        scope = device._borrow()
        answer = function(*_convert(parameters, arguments, scope, device))
        _detach(scope, None)
        if answer.value if result is STATUS else error_of(scope):
            raise scope.exception()
        device._idle.append(scope)
        return answer

    return call


def command(name: str, *parameters: Parameter) -> Callable[..., Any]:
    """A function that returns a status."""
    return query(name, STATUS, *parameters)


def several(name: str, result: Any, *parameters: Parameter) -> Callable[..., tuple[Array, ...]]:
    """A function with RESULTS. Gives the tensor that it returns, unless that is a STATUS, and then those."""
    function = _declare(name, result, parameters)

    def call(*arguments: Any, device: DeviceLike = None) -> tuple[Array, ...]:
        device = device_among(arguments) if device is None else as_device(device)
        scope = device._borrow()
        converted = _convert(parameters, arguments, scope, device)
        first = function(*converted)
        if error_of(scope):
            _detach(scope, None)
            raise scope.exception()
        handles = [] if result is STATUS else [first]
        for parameter, argument in zip(parameters, converted[1:], strict=True):
            if parameter is RESULTS:
                handles.extend(argument)
        arrays = tuple(adopt(_retain(handle), device) for handle in handles)
        _detach(scope, None)
        device._idle.append(scope)
        return arrays

    return call


class Unary(Protocol):
    def __call__(self, x: Array, /) -> Array: ...


class Binary(Protocol):
    def __call__(self, x1: Operand, x2: Operand, /) -> Array: ...


def name_function(call: Any, name: str, documentation: str) -> None:
    call.__name__ = call.__qualname__ = name
    call.__module__ = sys._getframe(2).f_globals["__name__"]  # where pickle and help will look for it
    call.__doc__ = documentation


# The two below are `operation` with its loops unrolled for the calls that programs make most.


def unary(name: str, documentation: str) -> Unary:
    """The public function for clt_NAME(s, x)."""
    general = operation(f"clt_{name}", TENSOR)
    function = declared[f"clt_{name}"]

    def call(x: Array, /) -> Array:
        if type(x) is not Array:
            return general(x)
        device = x._device
        scope = device._borrow()
        handle = _detach(scope, function(scope, x._handle))
        if not handle:
            raise scope.exception()
        device._idle.append(scope)
        return adopt(handle, device)

    name_function(call, name, documentation)
    return call


def binary(name: str, documentation: str) -> Binary:
    """The public function for clt_NAME(s, a, b)."""
    general = operation(f"clt_{name}", TENSOR, TENSOR)
    function = declared[f"clt_{name}"]

    def call(x1: Operand, x2: Operand, /) -> Array:
        if type(x1) is Array:
            device = x1._device
        elif type(x2) is Array:
            device = x2._device
        else:
            return general(x1, x2)
        scope = device._borrow()
        try:
            handle = _detach(scope, function(scope, tensor(x1, scope, device), tensor(x2, scope, device)))
        except WideInteger:
            return general(x1, x2)
        if not handle:
            raise scope.exception()
        device._idle.append(scope)
        return adopt(handle, device)

    name_function(call, name, documentation)
    return call
