"""When an operator or a ufunc is just one of the library's functions, after converting its operands.

The extension then calls that function itself, and none of this namespace's Python runs.
"""

from __future__ import annotations

from typing import Any

import numpy

import cltensor

from ._bridge import DTYPES, register
from ._dispatch import DEVICE_FORMS
from ._dtypes import DEVICE_DTYPES, NUMPY_DTYPES
from ._ndarray import ndarray
from ._scalar import scalar
from ._ufunc import resolve_loop

_ORDERINGS = ("less", "less_equal", "greater", "greater_equal")
_COMPARISONS = ("equal", "not_equal", *_ORDERINGS)

# The kinds of loop for which NumPy's function is not the library's of the same name.
_DIFFERENT_FOR = (
    dict.fromkeys((*_ORDERINGS, "maximum", "minimum"), "c")
    | dict.fromkeys(("abs", "ceil", "floor", "trunc"), "b")
    | {"reciprocal": "iu"}
)


def plan(name: str, *kinds: Any) -> tuple[str | cltensor.DType | None, ...] | None:
    """The name of the library's function, and for each operand the type that it needs first, or None.

    A kind is a DType, or the type of a Python number. None means that the general path is needed.
    """
    original = getattr(numpy, name, None)
    arrays = [kind for kind in kinds if isinstance(kind, cltensor.DType)]
    if not isinstance(original, numpy.ufunc) or not arrays or cltensor.bfloat16 in arrays:
        return None
    types = [numpy.dtype(bool) if kind is bool else NUMPY_DTYPES.get(kind, kind) for kind in kinds]
    if name in _COMPARISONS and all(numpy.dtype(each).kind in "iu" for each in types):
        return name, None, None
    try:
        loop = resolve_loop(original, (*types, None), None, "same_kind")[:-1]
    except TypeError:
        return None
    if loop[0].kind in _DIFFERENT_FOR.get(name, "") or len(set(loop)) > 1:
        return None
    if name == "pow" and loop[0].kind == "i":
        return None  # A negative exponent is an error, and NumPy's scalars have the kinds of arrays.
    wanted = DEVICE_DTYPES[loop[0]]
    return name, *[wanted if kind in arrays and kind is not wanted else None for kind in kinds]


def install_fast_paths() -> None:
    """For the operators of arrays and scalars, and for each ufunc that has a namesake in the library."""
    dialect = register(
        ndarray,
        scalars=[scalar for _ in DTYPES],
        dtypes=[NUMPY_DTYPES.get(dtype) for dtype in DTYPES],
        numbers={dtype.type: ours for dtype, ours in DEVICE_DTYPES.items()},
        plan=plan,
    )
    for name in {*cltensor.__all__} & vars(numpy).keys():
        original = getattr(numpy, name)
        if isinstance(original, numpy.ufunc) and name != "vecdot":  # That one takes an axis.
            DEVICE_FORMS[original]._fast_path = dialect.elementwise(name)
