"""How a function joins the namespace, and how NumPy's own functions find it when given a device array."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, ParamSpec, TypeVar

import numpy

from cltensor import Array

from ._bridge import Tensor
from ._convert import holds_device_arrays, is_foreign
from ._dtypes import NoDeviceForm
from ._fallback import run_on_host

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Ours, for each of NumPy's functions and ufuncs that has a device form.
DEVICE_FORMS: dict[object, Any] = {}


def publish(module: str, name: str, value: Result) -> Result:
    """Makes `value` the namespace's `name`, given that `__init__` imports * from the module."""
    names = vars(sys.modules[module])
    names[name] = value
    names.setdefault("__all__", []).append(name)
    return value


def export(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Makes it the device form of NumPy's function of the same name. If it raises NoDeviceForm, that runs.

    A function of a public submodule, such as `fft`, stands for that of NumPy's submodule.
    """
    name, module = function.__name__, function.__module__.rpartition(".")[2]
    prefix = "" if module.startswith("_") else f"{module}."
    original = getattr(getattr(numpy, module) if prefix else numpy, name, None)

    @functools.wraps(function)
    def call(*arguments: Arguments.args, **options: Arguments.kwargs) -> Any:
        try:
            return function(*arguments, **options)
        except NoDeviceForm as error:
            if original is None:  # the installed NumPy is older than the name
                raise
            reason = str(error)
        return run_on_host(prefix + name, original, arguments, options, reason)

    call.__module__ = function.__module__ if prefix else "cltensor.numpy"
    DEVICE_FORMS.setdefault(original, call)
    return publish(function.__module__, name, call)


def export_beside_data(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """As `export`, but without a device array among its arguments the call stays on the host, silently.

    So `np.prod(shape)` and `np.round(0.25, 1)` need neither a kernel nor a wait.
    """

    @functools.wraps(function)
    def call(*arguments: Arguments.args, **options: Arguments.kwargs) -> Any:
        if (arguments and isinstance(arguments[0], Tensor)) or holds_device_arrays(
            [*arguments, *options.values()]
        ):
            return function(*arguments, **options)
        return run_on_host(function.__name__, getattr(numpy, function.__name__), arguments, options, None)

    return export(call)


def named(
    function: Callable[Arguments, Result], name: str, documentation: str
) -> Callable[Arguments, Result]:
    """Names one of several functions that share a definition."""
    function.__name__ = function.__qualname__ = name
    function.__doc__ = documentation
    return function


def _name_of(function: Any) -> str:
    """As in "linalg.solve"."""
    return f"{getattr(function, '__module__', None) or 'numpy'}.{function.__name__}".removeprefix("numpy.")


def array_function(
    function: Any, types: Collection[type], arguments: Sequence[Any], options: Mapping[str, Any]
) -> Any:
    if not all(issubclass(kind, Tensor | Array | numpy.ndarray) for kind in types):
        return NotImplemented
    if ours := DEVICE_FORMS.get(function):
        return ours(*arguments, **options)
    # An object such as a poly1d may keep a device array inside, which would bring the call here again.
    return run_on_host(_name_of(function), getattr(function, "_implementation", function), arguments, options)


def array_ufunc(ufunc: Any, method: str, inputs: Sequence[Any], options: Mapping[str, Any]) -> Any:
    operands = (*inputs, *options.get("out", ()))
    if any(is_foreign(each) and not isinstance(each, numpy.ndarray) for each in operands):
        return NotImplemented
    if ours := DEVICE_FORMS.get(ufunc):
        return getattr(ours, method)(*inputs, **options)
    return run_on_host(ufunc.__name__, getattr(ufunc, method), inputs, options)
