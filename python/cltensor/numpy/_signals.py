"""Convolution, window functions, and the special functions that go with them."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy

import cltensor
import cltensor.numpy as np

from ._convert import ArrayLike, as_array, wrap
from ._dispatch import export, export_beside_data
from ._dtypes import inexact
from ._operands import array_of, arrays_of, positions


def _vectors(a: ArrayLike, v: ArrayLike, least_rank: int) -> list[Any]:
    """Both in their common type."""
    pair = arrays_of(a, v)
    for each in pair:
        if not least_rank <= each.ndim <= 1 or each.size == 0:
            raise ValueError(
                f"both arrays must be vectors that are not empty, but one has shape {each.shape}"
            )
    return [array_of(each, np.result_type(*pair)).reshape(-1) for each in pair]


def _sliding_sums(signal: Any, taps: Any, mode: Any) -> Any:
    """The sum of products for each place of the taps along a signal that is at least as long."""
    count = len(taps)
    margins = {"valid": (0, 0), "same": (count // 2, (count - 1) // 2), "full": (count - 1, count - 1)}
    mode = list(margins)[mode] if mode in (0, 1, 2) else mode
    if mode not in margins:
        raise (ValueError if isinstance(mode, str | int) else TypeError)(
            f"mode is 'valid', 'same' or 'full', not {mode!r}"
        )
    before, after = margins[mode]
    wide = numpy.float32 if signal.dtype == numpy.float16 else signal.dtype
    padded = as_array(np.pad(signal, (before, after)) if before else signal, wide)
    products = wrap(cltensor.sliding_window_view(padded, count)) * array_of(taps, wide)
    if before and signal.dtype.kind in "fc":
        # A tap that lies beyond the signal takes no part, even if it is infinite.
        places = positions(len(products), signal)[:, None] + (positions(count, signal) - before)
        products = np.where((places >= 0) & (places < len(signal)), products, 0)
    return products.sum(1, wide).astype(signal.dtype, copy=False)


@export
def convolve(a: ArrayLike, v: ArrayLike, mode: Any = "full") -> Any:
    """The discrete convolution of two vectors."""
    signal, taps = sorted(_vectors(a, v, 0), key=len, reverse=True)
    return _sliding_sums(signal, taps[::-1], mode)


@export
def correlate(a: ArrayLike, v: ArrayLike, mode: Any = "valid") -> Any:
    """For each shift k, the sum of a[n + k] * conj(v[n])."""
    a, v = _vectors(a, v, 1)
    v = v.conj() if v.dtype.kind == "c" else v
    return _sliding_sums(a, v, mode) if len(a) >= len(v) else _sliding_sums(v, a, mode)[::-1].copy()


@export_beside_data
def sinc(x: ArrayLike) -> Any:
    """sin(pi x) / (pi x), which is 1 at 0."""
    angle = math.pi * array_of(x)
    return np.where(angle == 0, 1, np.sin(angle) / angle)[()]


# The power series of I0 serves up to here. Beyond, the asymptotic one reaches double precision.
_SERIES_LIMIT = 20
_SERIES_TERMS = 36
_ASYMPTOTIC_TERMS = 26


@export
def i0(x: ArrayLike) -> Any:
    """The modified Bessel function of the first kind and order 0."""
    a = array_of(x)
    if a.dtype.kind == "c":
        raise TypeError("i0 not supported for complex values")
    dtype = inexact(a.dtype)
    size = abs(a.astype(numpy.promote_types(dtype, numpy.float32)))
    near: Any = 1
    far: Any = 1
    quarter_square, inverse = size * size / 4, 1 / (8 * size)
    for k in range(_SERIES_TERMS, 0, -1):
        near = 1 + near * quarter_square / k**2
    for k in range(_ASYMPTOTIC_TERMS, 0, -1):
        far = 1 + far * inverse * ((2 * k - 1) ** 2 / k)
    return np.where(size <= _SERIES_LIMIT, near, np.exp(size) * (far / np.sqrt(2 * math.pi * size))).astype(
        dtype
    )


def _window(length: Any, shape: Callable[[Any], Any]) -> Any:
    """`shape` is a function of places from -1 to 1."""
    length = float(length)
    if length <= 1:
        return np.ones(int(length == 1))
    return shape(np.arange(1 - length, length, 2) / (length - 1))


@export
def bartlett(M: int) -> Any:
    """The triangular window of M points, with zeros at its ends."""
    return _window(M, lambda x: 1 - abs(x))


@export
def hanning(M: int) -> Any:
    """Hann's window of M points."""
    return _window(M, lambda x: 0.5 + 0.5 * np.cos(math.pi * x))


@export
def hamming(M: int) -> Any:
    """Hamming's window of M points."""
    return _window(M, lambda x: 0.54 + 0.46 * np.cos(math.pi * x))


@export
def blackman(M: int) -> Any:
    """Blackman's window of M points."""
    return _window(M, lambda x: 0.42 + 0.5 * np.cos(math.pi * x) + 0.08 * np.cos(2 * math.pi * x))


@export
def kaiser(M: int, beta: float) -> Any:
    """Kaiser's window of M points. A larger beta narrows it."""
    width = np.asarray(beta, float)
    return _window(M, lambda x: i0(width * np.sqrt(1 - x * x)) / i0(width))
