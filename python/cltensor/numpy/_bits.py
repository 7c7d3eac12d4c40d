"""Packing bits into bytes, and back."""

from __future__ import annotations

import operator
from typing import Any

import numpy

import cltensor.numpy as np

from ._convert import ArrayLike, axis_index
from ._dispatch import export
from ._operands import array_of, positions


def _with_axis_last(a: Any, axis: int | None) -> tuple[Any, int]:
    a = a.reshape(-1) if axis is None or a.ndim == 0 else a
    axis = axis_index(axis or 0, a.ndim)
    return np.moveaxis(a, axis, -1), axis


def _shifts(bitorder: str, beside: Any) -> Any:
    """The place in a byte of each of eight bits."""
    if not isinstance(bitorder, str):
        raise TypeError(f"bitorder is a string, not {type(bitorder).__name__}")
    if bitorder[:1] not in ("b", "l"):
        raise ValueError(f"bitorder is 'big' or 'little', not {bitorder!r}")
    return positions(8, beside, numpy.uint8)[:: 1 if bitorder[0] == "l" else -1]


def _lengthened(a: Any, extra: int) -> Any:
    return np.pad(a, [(0, 0)] * (a.ndim - 1) + [(0, extra)])


@export
def packbits(a: ArrayLike, /, axis: int | None = None, bitorder: str = "big") -> Any:
    """A byte for each eight elements along an axis, with a bit set for each that is not zero."""
    a = array_of(a)
    if a.dtype.kind not in "biu":
        raise TypeError("Expected an input array of integer or boolean data type")
    bits, axis = _with_axis_last(np.atleast_1d(a) != 0, axis)
    bits = _lengthened(bits, -bits.shape[-1] % 8).astype(numpy.uint8)
    octets = bits.reshape(*bits.shape[:-1], bits.shape[-1] // 8, 8) << _shifts(bitorder, a)
    return np.moveaxis(octets.sum(-1, numpy.uint8), -1, axis).copy()


@export
def unpackbits(
    a: ArrayLike, /, axis: int | None = None, count: int | None = None, bitorder: str = "big"
) -> Any:
    """The bits of bytes along an axis: all, the first `count`, or if that is negative all but so many."""
    a = array_of(a)
    if a.dtype != numpy.uint8:
        raise TypeError("Expected an input array of unsigned byte data type")
    octets, axis = _with_axis_last(a, axis)
    length = 8 * octets.shape[-1]
    count = length if count is None else operator.index(count)
    if -count > length:
        raise ValueError("-count larger than number of elements")
    bits = ((octets[..., None] >> _shifts(bitorder, a)) & 1).reshape(*octets.shape[:-1], length)
    return np.moveaxis(_lengthened(bits, max(count - length, 0))[..., :count], -1, axis).copy()
