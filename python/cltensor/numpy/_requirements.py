"""`require`, which copies an array only if it lacks a property."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import cltensor.numpy as np

from ._convert import ArrayLike, DTypeLike
from ._dispatch import export

_LONG_NAMES = (
    "C_CONTIGUOUS",
    "CONTIGUOUS",
    "F_CONTIGUOUS",
    "FORTRAN",
    "ALIGNED",
    "WRITEABLE",
    "OWNDATA",
    "ENSUREARRAY",
)
_LETTERS = {spelling: name[0] for name in _LONG_NAMES for spelling in (name, name[0])}


@export
def require(
    a: ArrayLike, dtype: DTypeLike = None, requirements: Iterable[str] | None = None, *, like: Any = None
) -> Any:
    """An array of this type that has these flags. Every device array is aligned."""
    wanted = {_LETTERS[each.upper()] for each in requirements or ()}
    if wanted >= {"C", "F"}:
        raise ValueError('Cannot specify both "C" and "F" order')
    order = "C" if "C" in wanted else "F" if "F" in wanted else "K"
    result = np.asarray(a, dtype, order)
    lacks = ("W" in wanted and not result.flags.writeable) or ("O" in wanted and not result.flags.owndata)
    return result.copy(order) if lacks else result
