"""numpy.linalg for device arrays. Its functions run in NumPy, each with one HostFallbackWarning."""

from __future__ import annotations

from typing import Any

import numpy

from ._fallback import from_numpy_module

__all__ = list(numpy.linalg.__all__)


def __getattr__(name: str) -> Any:
    return from_numpy_module("linalg", name)
