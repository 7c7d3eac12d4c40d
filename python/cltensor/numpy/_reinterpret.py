"""Views of a storage in another element type."""

from __future__ import annotations

import numpy

import cltensor
from cltensor import Array

from ._bridge import is_watched
from ._convert import DTypeLike
from ._dtypes import device_dtype


def reinterpreted(x: Array, dtype: DTypeLike) -> Array:
    ours, wanted = device_dtype(dtype, x.device), numpy.dtype(dtype)
    if not wanted.isnative or ours.itemsize != wanted.itemsize:
        raise TypeError(f"device arrays cannot be viewed as {wanted}")
    return cltensor.view(x, ours)


def part_of(x: Array, part: int) -> Array:
    """A view of the real (0) or the imaginary (1) parts of a complex array."""
    return cltensor.view_as_real(x)[..., part]


def with_bytes_swapped(x: Array) -> Array:
    """A copy in which each number, or each part of a complex one, has its bytes reversed."""
    if is_watched(x):
        raise NotImplementedError("byteswap has no gradient; use stop_gradient first")
    width = x.dtype.itemsize // (2 if x.dtype.kind == "c" else 1)
    octets = cltensor.view(cltensor.ravel(cltensor.copy(x)), cltensor.uint8).reshape(x.nbytes // width, width)
    return cltensor.view(cltensor.ravel(cltensor.copy(octets[:, ::-1])), x.dtype).reshape(x.shape)
