"""The names of NumPy that this namespace does not define itself."""

from __future__ import annotations

from typing import Any

import numpy

import cltensor.numpy as np

from ._fallback import host_function

# These functions take and give no arrays, so NumPy's own serve as they are.
WITHOUT_ARRAYS = frozenset(
    {"broadcast_shapes", "datetime_data", "isdtype", "issubdtype", "mintypecode", "promote_types", "typename"}
    | {"get_printoptions", "set_printoptions", "printoptions", "get_include", "getbufsize", "setbufsize"}
    | {"geterr", "seterr", "geterrcall", "seterrcall", "info", "show_config", "show_runtime", "test"}
    | {"iterable", "isscalar", "isfortran", "frompyfunc", "nested_iters"}
)


def runs_on_host(name: str, value: object) -> bool:
    return callable(value) and not isinstance(value, type) and name not in WITHOUT_ARRAYS


def borrow(name: str) -> Any:
    """Types, constants and submodules are NumPy's own. Functions of arrays run in NumPy, on copies."""
    if name.startswith("_") and name not in ("__version__", "__array_api_version__", "_NoValue"):
        raise AttributeError(f"module 'cltensor.numpy' has no attribute {name!r}")
    value = getattr(numpy, name)
    if runs_on_host(name, value):
        value = host_function(name, value)
    setattr(np, name, value)
    return value
