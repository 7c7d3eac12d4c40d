"""Elementwise ufuncs: each name, and the function that computes it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy

import cltensor as xp
from cltensor import Array, Device

from . import _formulas as formulas
from ._dispatch import DEVICE_FORMS, publish
from ._ufunc import ufunc


class comparison(ufunc):
    def _apply(self, operands: Sequence[Any], loop: Sequence[Any], device: Device | None) -> Any:
        """Integers compare by their exact values, also where no type holds both."""
        if not all(dtype.kind in "iuO" for dtype in loop[:2]):
            return super()._apply(operands, loop, device)
        exact = [each if isinstance(each, Array) else int(each) for each in operands]
        return self._compute(*[_within_reach(each) for each in exact])


def _within_reach(operand: Any) -> Any:
    """An integer beyond 64 bits compares with any array of integers as an infinity does."""
    if isinstance(operand, Array) or -(2**63) <= operand < 2**64:
        return operand
    return math.inf if operand > 0 else -math.inf


# The library's function, under NumPy's name where that differs. Either operand may be a number.
LIBRARY_FUNCTIONS: dict[str, Callable[..., Array]] = {
    name: getattr(xp, name)
    for names in (
        "add subtract multiply divide floor_divide remainder fmod negative square sign sqrt",
        "exp expm1 log log1p log2 log10 logaddexp hypot copysign nextafter",
        "sin cos tan sinh cosh tanh isfinite isinf isnan signbit",
        "logical_and logical_or logical_xor logical_not bitwise_and bitwise_or bitwise_xor",
    )
    for name in names.split()
} | {
    "arcsin": xp.asin,
    "arccos": xp.acos,
    "arctan": xp.atan,
    "arctan2": xp.atan2,
    "arcsinh": xp.asinh,
    "arccosh": xp.acosh,
    "arctanh": xp.atanh,
    "conjugate": xp.conj,
    "fabs": xp.abs,
    "float_power": xp.pow,
    "invert": xp.bitwise_invert,
    "left_shift": xp.bitwise_left_shift,
    "right_shift": xp.bitwise_right_shift,
    "rint": xp.round,
}

_COMPARISONS: dict[str, Callable[..., Array]] = {"equal": xp.equal, "not_equal": xp.not_equal} | {
    name: formulas.ordering(getattr(xp, name)) for name in ("less", "less_equal", "greater", "greater_equal")
}

# These take a number for either operand too.
_EXTENDED: dict[str, Callable[..., Any]] = {
    "divmod": formulas.divmod,
    "maximum": formulas.maximum,
    "minimum": formulas.minimum,
    "power": formulas.power,
}

_COMPOSED: dict[str, Callable[..., Any]] = {
    "absolute": formulas.absolute,
    "bitwise_count": formulas.bitwise_count,
    "cbrt": formulas.cbrt,
    "ceil": formulas.unless_integral(xp.ceil),
    "deg2rad": formulas.scaling(math.pi / 180),
    "degrees": formulas.scaling(180 / math.pi),
    "exp2": formulas.exp2,
    "floor": formulas.unless_integral(xp.floor),
    "fmax": formulas.ignoring_nan(formulas.maximum),
    "fmin": formulas.ignoring_nan(formulas.minimum),
    "frexp": formulas.frexp,
    "gcd": formulas.gcd,
    "heaviside": formulas.heaviside,
    "lcm": formulas.lcm,
    "ldexp": formulas.ldexp,
    "logaddexp2": formulas.logaddexp2,
    "modf": formulas.modf,
    "positive": xp.copy,
    "rad2deg": formulas.scaling(180 / math.pi),
    "radians": formulas.scaling(math.pi / 180),
    "reciprocal": formulas.reciprocal,
    "spacing": formulas.spacing,
    "trunc": formulas.unless_integral(xp.trunc),
}


def _publish_all() -> None:
    for name, function in (LIBRARY_FUNCTIONS | _EXTENDED).items():
        ufunc(name, function, takes_numbers=True)
    for name, function in _COMPARISONS.items():
        comparison(name, function, takes_numbers=True)
    for name, function in _COMPOSED.items():
        ufunc(name, function)
    # This finds NumPy's second names too, such as `abs` and `mod`.
    for name, value in vars(numpy).items():
        if isinstance(value, numpy.ufunc) and value in DEVICE_FORMS:
            publish(__name__, name, DEVICE_FORMS[value])


_publish_all()
