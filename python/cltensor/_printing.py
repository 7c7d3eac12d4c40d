"""Arrays as text, in NumPy's layout."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable

from ._array import Array
from ._calls import OPTIONAL, query

_format = query("clt_format", name=OPTIONAL)


def written_by(function: Callable[..., int], *arguments: object) -> str:
    """The text of a function whose last two parameters work as snprintf's first two."""
    text = ctypes.create_string_buffer(1 << 14)
    while (length := function(*arguments, text, len(text))) >= len(text):
        text = ctypes.create_string_buffer(length + 1)
    return os.fsdecode(text.value)


def text(x: Array) -> str:
    return written_by(_format, x, None)


def representation(x: Array) -> str:
    return written_by(_format, x, b"Array")
