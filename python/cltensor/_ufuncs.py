"""An array among the operands of NumPy's ufuncs and operators.

`a += x` writes the NumPy array `a` only if x's type has `__array_ufunc__`. But NumPy then calls that method
alike for `numpy.add(a, x)`, which gives a NumPy array, and for `a + x`, which gives one of ours. They differ
in one thing: an operator first looks the attribute up to see whether it should defer, so it looks twice.
"""

from __future__ import annotations

import importlib
import sys
import threading
from typing import Any

import cltensor

# The ufuncs behind NumPy's operators, and the reflected method that each would defer to.
_REFLECTED = {
    "add": "__radd__",
    "subtract": "__rsub__",
    "multiply": "__rmul__",
    "divide": "__rtruediv__",
    "true_divide": "__rtruediv__",
    "floor_divide": "__rfloordiv__",
    "remainder": "__rmod__",
    "power": "__rpow__",
    "matmul": "__rmatmul__",
    "bitwise_and": "__rand__",
    "bitwise_or": "__ror__",
    "bitwise_xor": "__rxor__",
    "left_shift": "__rlshift__",
    "right_shift": "__rrshift__",
}
_MIRRORED = {
    "less": "__gt__",
    "less_equal": "__ge__",
    "greater": "__lt__",
    "greater_equal": "__le__",
    "equal": "__eq__",
    "not_equal": "__ne__",
}


class _Lookups(threading.local):
    site: object = None  # the instruction that last looked, unless a call has followed


_lookups = _Lookups()


def _on_host(value: object) -> object:
    return importlib.import_module("numpy").asarray(value) if isinstance(value, cltensor.Array) else value


def _as_function(x: object, ufunc: Any, method: str, /, *inputs: Any, **options: Any) -> Any:
    _lookups.site = None
    targets = inputs[:1] if method == "at" else options.get("out", ())
    if any(isinstance(target, cltensor.Array) for target in targets):
        return NotImplemented  # NumPy would write a copy
    options = {name: _on_host(value) for name, value in options.items()}
    return getattr(ufunc, method)(*map(_on_host, inputs), **options)


def _as_operator(x: object, ufunc: Any, method: str, /, *inputs: Any, **options: Any) -> Any:
    name = _REFLECTED.get(ufunc.__name__) or _MIRRORED.get(ufunc.__name__)
    if not name or method != "__call__" or options or isinstance(inputs[0], cltensor.Array):
        return _as_function(x, ufunc, method, *inputs, **options)
    _lookups.site = None
    other = inputs[0]
    if ufunc.__name__ in _MIRRORED and getattr(other, "shape", None) == ():
        other = other[()]  # NumPy makes an array of a scalar that it compares, but a float is weak here
    return getattr(x, name)(other)


class ArrayUfunc:
    """The attribute `__array_ufunc__`."""

    def __get__(self, instance: object, owner: type) -> Any:
        if instance is not None:
            return _as_function.__get__(instance)
        caller = sys._getframe().f_back
        site = caller and (id(caller), caller.f_code, caller.f_lasti)
        again, _lookups.site = site is not None and site == _lookups.site, site
        return _as_operator if again else _as_function
