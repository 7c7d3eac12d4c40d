"""Finds libcltensor, and hands it to the extension."""

from __future__ import annotations

import ctypes
import os

from ._search import BUNDLE, SONAME, installed_libraries

try:
    from ._core import bind as bind
    from ._core import enumerators, load
except ModuleNotFoundError:
    raise ImportError(
        "cltensor's extension has not been built. Install the package with `pip install ./python`, "
        "or run `make extension` to use it from the source tree."
    ) from None

MAX_RANK = 32
NONE = -(2**63)
INT64_MAX = 2**63 - 1


def _open() -> ctypes.CDLL:
    if chosen := os.environ.get("CLTENSOR_LIBRARY"):
        candidates = [chosen]
        advice = "CLTENSOR_LIBRARY must be the path of libcltensor.so, or unset."
    elif os.path.isdir(BUNDLE):
        candidates = [os.path.join(BUNDLE, SONAME)]
        advice = "The package has its own, which needs the libraries that it was built with."
    else:
        candidates = installed_libraries()
        advice = (
            "If it is installed under another prefix, set CLTENSOR_LIBRARY to PREFIX/lib/libcltensor.so. "
            "Otherwise build it from the cltensor sources, with ./configure && make && make install, "
            "or reinstall this package, which then builds one of its own."
        )
    causes = []
    for candidate in candidates:
        try:
            return ctypes.CDLL(candidate)
        except OSError as error:
            causes.append(f"\n  {error}")
    raise ImportError(f"cltensor cannot load its C library. {advice}{''.join(causes)}")


_library = _open()
load(_library._handle, _library._name)

version: str = bind("clt_version")().decode()


def members(enum: str, prefix: str) -> dict[str, int]:
    """The values of a C enum, by their names in lower case and without the prefix."""
    return {name.removeprefix(prefix).lower(): value for name, value in enumerators(enum).items()}
