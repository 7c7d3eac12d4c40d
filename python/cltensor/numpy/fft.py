"""numpy.fft on the device."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy

import cltensor
import cltensor.numpy as np

from ._convert import ArrayLike, Axes, as_array, axis_index, cast, finish, wrap
from ._dispatch import export, named
from ._dtypes import dtype_of

__all__: list[str] = []

Sizes = Sequence[int] | None


def _transform(name: str, x: cltensor.Array, n: Any, axis: Any, norm: str | None) -> cltensor.Array:
    """One of cltensor's transforms along an axis, in NumPy's types."""
    given = dtype_of(x)
    x = cast(x, numpy.result_type(given, 1.0))
    result = getattr(cltensor.fft, name)(
        x, n=n, axis=axis_index(axis, x.ndim), norm="backward" if norm is None else norm
    )
    return cast(result, given) if given == numpy.float16 and result.dtype.kind == "f" else result


def _along_axis(name: str, documentation: str) -> Callable[..., Any]:
    def call(
        a: ArrayLike, n: int | None = None, axis: int = -1, norm: str | None = None, out: Any = None
    ) -> Any:
        return finish(_transform(name, as_array(a), n, axis, norm), out)

    return export(named(call, name, documentation))


fft = _along_axis(
    "fft", "The transform along an axis, which is first cut or padded with zeros to n elements."
)
ifft = _along_axis("ifft", "The inverse of `fft`.")
rfft = _along_axis("rfft", "The first n // 2 + 1 elements of the `fft` of a real array.")
irfft = _along_axis("irfft", "The inverse of `rfft`: n real numbers, by default 2 * (length - 1).")
hfft = _along_axis(
    "hfft", "The n real elements of the `fft` of a Hermitian signal, whose first half is given."
)
ihfft = _along_axis("ihfft", "The inverse of `hfft`.")


def _steps(name: str, shape: Sequence[int], s: Sizes, axes: Sizes) -> list[tuple[str, Any, int]]:
    """The name, n and axis of each transform that `name` along several axes consists of."""
    if s is not None and (axes is None or None in list(s)):
        message = "since NumPy 2.0, `s` needs `axes` beside it, and may not hold None"
        warnings.warn(message, DeprecationWarning, stacklevel=4)
    chosen = range(-len(shape if s is None else s), 0) if axes is None else axes
    sizes = [-1] * len(chosen) if s is None else s
    if len(sizes) != len(chosen):
        raise ValueError(f"there are {len(sizes)} sizes for {len(chosen)} axes")
    whole = name.replace("r", "")
    steps = [(whole, shape[axis] if n == -1 else n, axis) for n, axis in zip(sizes, chosen, strict=True)]
    if name != whole:
        if not steps:
            raise IndexError("a real transform needs an axis")
        _, n, axis = steps[-1]
        steps[-1] = name, 2 * (n - 1) if name == "irfft" and s is None else n, axis
    return steps if name == "irfft" else steps[::-1]


def _along_axes(name: str, default_axes: Sizes, documentation: str) -> Callable[..., Any]:
    def call(
        a: ArrayLike, s: Sizes = None, axes: Sizes = default_axes, norm: str | None = None, out: Any = None
    ) -> Any:
        x = as_array(a)
        steps = _steps(name[:-1], x.shape, s, axes)
        for step, n, axis in steps:
            x = _transform(step, x, n, axis, norm)
        return finish(x, out) if steps else wrap(x)

    return export(named(call, name, documentation))


fftn = _along_axes(
    "fftn", None, "`fft` along each of `axes`. `s` has an n for each, or -1 to keep its length."
)
ifftn = _along_axes("ifftn", None, "The inverse of `fftn`.")
rfftn = _along_axes("rfftn", None, "`rfft` along the last of `axes`, and `fft` along the others.")
irfftn = _along_axes("irfftn", None, "The inverse of `rfftn`. `s` has the lengths of the result.")
fft2 = _along_axes("fft2", (-2, -1), "`fftn`, by default along the last two axes.")
ifft2 = _along_axes("ifft2", (-2, -1), "The inverse of `fft2`.")
rfft2 = _along_axes("rfft2", (-2, -1), "`rfftn`, by default along the last two axes.")
irfft2 = _along_axes("irfft2", (-2, -1), "The inverse of `rfft2`.")


def _step(n: Any, d: Any) -> Any:
    """Between two frequencies. `d` may be any number or array."""
    if not isinstance(n, int | numpy.integer) or n < 0:
        raise ValueError(f"n is a count of samples, not {n!r}")
    return 1.0 / (n * d)


@export
def fftfreq(n: int, d: Any = 1.0, device: Any = None) -> Any:
    """The frequency of each element of `fft`, for n samples that are d apart."""
    step, k = _step(n, d), np.arange(n, device=device)
    return np.where(k < n - n // 2, k, k - n) * step


@export
def rfftfreq(n: int, d: Any = 1.0, device: Any = None) -> Any:
    """The same for `rfft`."""
    return _step(n, d) * np.arange(n // 2 + 1, device=device)


def _shift(function: Callable[..., cltensor.Array], a: ArrayLike, axes: Any) -> Any:
    """Unlike the standard, NumPy shifts an axis as often as it is named."""
    x = as_array(a)
    for axis in range(x.ndim) if axes is None else numpy.atleast_1d(axes).tolist():
        x = function(x, axes=axis_index(axis, x.ndim))
    return wrap(cltensor.copy(x))


@export
def fftshift(x: ArrayLike, axes: Axes = None) -> Any:
    """Rolls each of `axes` so that frequency 0 lies in its middle."""
    return _shift(cltensor.fft.fftshift, x, axes)


@export
def ifftshift(x: ArrayLike, axes: Axes = None) -> Any:
    """The inverse of `fftshift`."""
    return _shift(cltensor.fft.ifftshift, x, axes)
