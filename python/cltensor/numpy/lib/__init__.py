"""numpy.lib. `stride_tricks` works on device arrays, and the rest is NumPy's own."""

from typing import Any

import numpy

from . import stride_tricks as stride_tricks

__all__ = ["stride_tricks"]


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(numpy.lib, name)
