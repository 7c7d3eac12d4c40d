"""Finds libcltensor and declares its functions to ctypes."""

from __future__ import annotations

import ctypes
import os
import sys
from typing import Any

SONAME = "libcltensor.so.0"

MAX_RANK = 32
NONE = -(2**63)


class Dims(ctypes.Structure):
    """clt_dims."""

    _fields_ = (("count", ctypes.c_int), ("at", ctypes.c_int64 * MAX_RANK))

    def as_tuple(self) -> tuple[int, ...]:
        return tuple(self.at[: self.count])


def _load() -> ctypes.CDLL:
    if chosen := os.environ.get("CLTENSOR_LIBRARY"):
        candidates = [chosen]
        advice = "CLTENSOR_LIBRARY must be the path of libcltensor.so, or unset."
    else:
        prefixes = (sys.prefix, os.path.expanduser("~/.local"), "/usr/local")
        candidates = [SONAME, *(os.path.join(prefix, "lib", SONAME) for prefix in prefixes)]
        advice = (
            "If it is installed under another prefix, set CLTENSOR_LIBRARY to PREFIX/lib/libcltensor.so. "
            "Otherwise build it from the cltensor sources: ./configure && make && make install."
        )
    causes = []
    for candidate in candidates:
        try:
            return ctypes.CDLL(candidate)
        except OSError as error:
            causes.append(f"\n  {error}")
    raise ImportError(f"cltensor cannot load its C library. {advice}{''.join(causes)}")


_library = _load()

# Every prototype, by name. A test holds them against the C headers.
declared: dict[str, Any] = {}


def declare(name: str, result: Any, *parameters: Any) -> Any:
    """The C function `name`, with these ctypes types. It runs without the GIL."""
    try:
        function = _library[name]
    except AttributeError:
        raise ImportError(
            f"{_library._name} has no {name}: install the C library of this package's version or a later one"
        ) from None
    function.restype = result
    function.argtypes = parameters
    declared[name] = function
    return function


version: str = declare("clt_version", ctypes.c_char_p)().decode()
