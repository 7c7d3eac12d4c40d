"""Where the C library may be. setup.py runs this file too, so it imports nothing of the package."""

from __future__ import annotations

import os
import sys

SONAME = "libcltensor.so.0"

# Where a package that brings its own library has that, and the tool.
BUNDLE = os.path.join(os.path.dirname(__file__), "_bundle")


def installed_libraries() -> list[str]:
    """What to hand to the dynamic loader, in turn."""
    prefixes = (sys.prefix, os.path.expanduser("~/.local"), "/usr/local")
    return [SONAME, *(os.path.join(prefix, "lib", SONAME) for prefix in prefixes)]
