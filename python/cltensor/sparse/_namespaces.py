"""Which of the two namespaces a result belongs to, and whose rules of promotion hold.

That is the namespace of the dense operand. If that has none, or there is none, it is that of the array that
the matrix was made from. `in_numpy` says that it is cltensor.numpy, which is imported only then.
"""

from __future__ import annotations

import importlib
from typing import Any

from .._array import Array
from .._core import Tensor
from .._creation import asarray
from .._device import Device
from .._dtypes import DType, as_dtype, complex128, float64


def is_in_numpy(x: object, otherwise: bool = False) -> bool:
    return not isinstance(x, Array) if isinstance(x, Tensor) else otherwise


def deliver(x: Array, in_numpy: bool) -> Any:
    return importlib.import_module("cltensor.numpy._convert").finish(x) if in_numpy else x


def dense(x: Any, device: Device, in_numpy: bool, beside: DType | None = None) -> Array:
    """An operand as an Array. Data from the host goes to the device; an array stays where it is."""
    if isinstance(x, Tensor):
        return x._array
    array = asarray(importlib.import_module("numpy").asarray(x) if in_numpy else x, device=device)
    # Python's floats must not be rounded to the default type on their way to a matrix of doubles.
    if isinstance(x, list | tuple) and array.dtype.kind in "fc" and beside in (float64, complex128):
        return asarray(x, float64 if array.dtype.kind == "f" else complex128, device=device)
    return array


def numpy_dtype(dtype: DType) -> Any:
    return importlib.import_module("numpy").dtype("float32" if dtype.name == "bfloat16" else dtype.name)


def promoted_by_numpy(dtype: DType, other: Array | complex) -> DType:
    other = numpy_dtype(other.dtype) if isinstance(other, Array) else other
    return as_dtype(importlib.import_module("numpy").result_type(numpy_dtype(dtype), other))
