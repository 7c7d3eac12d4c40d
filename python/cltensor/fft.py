"""Discrete Fourier transforms: the standard's `fft` extension, convolution and the short-time transform.

They compute in the precision of their input, or for integers in the default one. `norm` names the direction
that is divided by the number of points: "backward", "forward", or "ortho" for its square root in both.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal, Protocol

from ._array import Array, Axes
from ._calls import OPTIONAL, choice, name_function, operation
from ._creation import asarray, astype
from ._device import DeviceLike
from ._dtypes import DTypeLike, complex64, complex128, float64
from ._manipulation import pad

__all__ = [
    "fft",
    "fftconvolve",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfftn",
    "istft",
    "rfft",
    "rfftfreq",
    "rfftn",
    "stft",
]

Norm = Literal["backward", "ortho", "forward"]
Sizes = Sequence[int] | None

_norm = choice("norm", "backward", "ortho", "forward")
_fftfreq = operation("clt_fftfreq")
_rfftfreq = operation("clt_rfftfreq")
_fftshift = operation("clt_fftshift", axes=OPTIONAL)
_ifftshift = operation("clt_ifftshift", axes=OPTIONAL)
_fftconvolve = operation("clt_fftconvolve", mode=choice("mode", "full", "same", "valid"), axes=OPTIONAL)
_stft = operation("clt_stft", window=OPTIONAL)
_istft = operation("clt_istft", window=OPTIONAL, length=OPTIONAL)


class _AlongAxis(Protocol):
    def __call__(
        self, x: Array, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward"
    ) -> Array: ...


class _AlongAxes(Protocol):
    def __call__(
        self, x: Array, /, *, s: Sizes = None, axes: Sizes = None, norm: Norm = "backward"
    ) -> Array: ...


def _along_axis(name: str, documentation: str) -> _AlongAxis:
    function = operation(f"clt_{name}", n=OPTIONAL, norm=_norm)

    def call(x: Array, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Array:
        return function(x, n, axis, norm)

    name_function(call, name, documentation)
    return call


def _along_axes(name: str, documentation: str) -> _AlongAxes:
    function = operation(f"clt_{name}", axes=OPTIONAL, norm=_norm)

    def call(x: Array, /, *, s: Sizes = None, axes: Sizes = None, norm: Norm = "backward") -> Array:
        return function(x, () if s is None else s, axes, norm)

    name_function(call, name, documentation)
    return call


fft = _along_axis(
    "fft", "The transform along an axis, which is first cut or padded with zeros to n elements."
)
ifft = _along_axis("ifft", "The inverse of `fft`.")
rfft = _along_axis("rfft", "The first n // 2 + 1 elements of the `fft` of a real x.")
irfft = _along_axis("irfft", "The inverse of `rfft`: n real numbers, by default 2 * (length - 1).")
hfft = _along_axis("hfft", "The n real elements of the `fft` of a Hermitian signal, whose first half is x.")
ihfft = _along_axis("ihfft", "The inverse of `hfft`.")
fftn = _along_axes("fftn", "`fft` along each of `axes`. `s` has an n for each, or -1 to keep its length.")
ifftn = _along_axes("ifftn", "The inverse of `fftn`.")
rfftn = _along_axes("rfftn", "`rfft` along the last of `axes`, and `fft` along the others.")
irfftn = _along_axes("irfftn", "The inverse of `rfftn`. `s` has the lengths of the result.")


def fftfreq(n: int, /, *, d: float = 1.0, dtype: DTypeLike | None = None, device: DeviceLike = None) -> Array:
    """The frequency of each element of `fft`, for n samples that are d apart."""
    return _fftfreq(dtype, n, d, device=device)


def rfftfreq(
    n: int, /, *, d: float = 1.0, dtype: DTypeLike | None = None, device: DeviceLike = None
) -> Array:
    """The same for `rfft`."""
    return _rfftfreq(dtype, n, d, device=device)


def fftshift(x: Array, /, *, axes: Axes = None) -> Array:
    """Rolls each of `axes` so that frequency 0 lies in its middle."""
    return _fftshift(x, axes)


def ifftshift(x: Array, /, *, axes: Axes = None) -> Array:
    """The inverse of `fftshift`."""
    return _ifftshift(x, axes)


def fftconvolve(
    x1: Array, x2: Array, /, mode: Literal["full", "same", "valid"] = "full", axes: Axes = None
) -> Array:
    """The linear convolution of two arrays of one rank along `axes`, as in `scipy.signal`.

    The other axes broadcast. "same" keeps the middle, with the lengths of x1, and "valid" what needs no
    padding.
    """
    return _fftconvolve(x1, x2, mode, axes)


def stft(
    x: Array,
    /,
    n_fft: int,
    hop_length: int | None = None,
    *,
    window: Array | None = None,
    center: bool = True,
    pad_mode: str = "reflect",
    normalized: bool = False,
    onesided: bool | None = None,
) -> Array:
    """The spectra of frames along the last axis, of shape (..., frequencies, frames), as in PyTorch.

    Frames start `hop_length` apart, by default n_fft // 4. A window of under n_fft elements is padded with
    zeros on both sides. With `center`, each end of x is first padded by n_fft // 2, in any mode of `pad`.
    `normalized` divides by sqrt(n_fft). Unless `onesided` is False, a real x has n_fft // 2 + 1 frequencies.
    """
    x = asarray(x)
    if onesided and x.dtype.kind == "c":
        raise ValueError("the spectra of a complex signal have two sides")
    if onesided is False and x.dtype.kind != "c":
        x = astype(x, complex128 if x.dtype is float64 else complex64)
    if center and pad_mode != "reflect":
        x, center = pad(x, [(0, 0)] * (x.ndim - 1) + [(n_fft // 2, n_fft // 2)], pad_mode), False
    spectra = _stft(x, n_fft, _hop(n_fft, hop_length), window, center)
    return (spectra.mT * (1 / math.sqrt(n_fft))).mT if normalized else spectra


def istft(
    x: Array,
    /,
    n_fft: int,
    hop_length: int | None = None,
    *,
    window: Array | None = None,
    center: bool = True,
    normalized: bool = False,
    length: int | None = None,
) -> Array:
    """The real signal whose `stft` is nearest to x, cut or padded to `length`.

    A sample that no window reaches is 0.
    """
    signal = _istft(x, n_fft, _hop(n_fft, hop_length), window, center, length)
    return signal * math.sqrt(n_fft) if normalized else signal


def _hop(n_fft: int, hop_length: int | None) -> int:
    return max(n_fft // 4, 1) if hop_length is None else hop_length
