"""numpy.fft for device arrays. Its functions run in NumPy, each with one HostFallbackWarning."""

from __future__ import annotations

from typing import Any

import numpy

from ._fallback import from_numpy_module

__all__ = list(numpy.fft.__all__)


def __getattr__(name: str) -> Any:
    return from_numpy_module("fft", name)
