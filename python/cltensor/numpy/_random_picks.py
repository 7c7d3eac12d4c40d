"""Shuffling and choosing. Only positions are drawn, so an array on the device stays there."""

from __future__ import annotations

import math
from typing import Any

import numpy

import cltensor.numpy as np

from ._convert import ArrayLike, axis_index, device_among, holds_device_arrays, is_on_device, wrap
from ._distributions import Draws, weighted_picks
from ._dtypes import is_numeric
from ._operands import array_of, on_host
from ._random_source import Source, for_host, from_host, result_shape


def _population(a: ArrayLike) -> Any:
    """A length, an array on the device, or one that must stay on the host."""
    if is_on_device(a) or (isinstance(a, list | tuple) and holds_device_arrays(a)):
        a = array_of(a)
    else:
        a = numpy.asarray(a)
    return a if a.ndim else a.item()


def _taken(a: Any, picks: Any, axis: int) -> Any:
    if isinstance(a, numpy.ndarray) and not (is_on_device(picks) and is_numeric(a.dtype)):
        return from_host(a.take(on_host(picks), axis))
    return np.take(a, picks, axis)


def _check_probabilities(p: Any, length: int) -> None:
    if p.shape != (length,):
        raise ValueError(
            f"p must be a vector with an entry for each of {length} items, not of shape {p.shape}"
        )
    least, total = on_host(np.stack([p.min(), p.sum(dtype=float)]))
    epsilon = max(numpy.finfo(float).eps, numpy.finfo(p.dtype).eps if p.dtype.kind == "f" else 0)
    if not (least >= 0 and abs(total - 1) <= math.sqrt(epsilon)):
        raise ValueError(
            f"probabilities must not be negative, and must sum to 1: the least is {least}, the sum {total}"
        )


class Picks(Source):
    def _order(self, length: int, device: Any) -> Any:
        """0 to length - 1 in random order, on the host or on the device."""
        if self._stays_on_host((max(length, 0),), device):
            return self._host.permutation(length)
        return wrap(self._stream(device).permutation(length))

    def _permutation(self, x: ArrayLike, axis: int) -> Any:
        a = _population(x)
        if isinstance(a, int):
            return from_host(self._order(a, None))
        if not hasattr(a, "shape"):
            raise numpy.exceptions.AxisError("x must be an integer or at least 1-dimensional")
        axis = axis_index(axis, a.ndim)
        return _taken(a, self._order(a.shape[axis], device_among([a])), axis)

    def _shuffle(self, x: Any, **options: int) -> None:
        if not is_on_device(x):
            self._host.shuffle(x, **options)
        elif x.ndim == 0:
            raise TypeError("an array without axes cannot be shuffled")
        elif x.size:
            array_of(x)[...] = self._permutation(x, options.get("axis", 0))

    def _picks(
        self, length: int, size: Any, replace: bool, p: Any, device: Any, options: dict[str, bool]
    ) -> Any:
        shape = result_shape(size)
        if length <= 0 or self._stays_on_host(shape, device):
            return self._host.choice(length, size, replace, for_host(p), **options)
        if not replace and math.prod(shape) > length:
            raise ValueError("Cannot take a larger sample than population when replace is False")
        source = self._stream(device)
        if p is not None:
            p = array_of(p, None, source)
            _check_probabilities(p, length)
            return weighted_picks(Draws(source, shape), p, replace)
        if replace:
            return wrap(source.integers(length, size=shape))
        return _distinct_picks(source, length, math.prod(shape)).reshape(shape)

    def _choice(self, a: ArrayLike, size: Any, replace: bool, p: Any, axis: int, **options: bool) -> Any:
        a, device = _population(a), device_among([a, p])
        if not hasattr(a, "shape"):
            if not isinstance(a, int):
                raise ValueError(f"a must be a sequence or an integer, not {type(a).__name__}")
            return from_host(self._picks(a, size, replace, p, device, options), device)
        if self._is_legacy and a.ndim != 1:
            raise ValueError("a must be 1-dimensional")
        axis = axis_index(axis, a.ndim)
        return _taken(a, self._picks(a.shape[axis], size, replace, p, device, options), axis)

    def _permuted(self, x: ArrayLike, axis: int | None) -> Any:
        a = array_of(x)
        if axis is None:
            return self._permutation(a.reshape(-1), 0).reshape(a.shape)
        if self._stays_on_host(a.shape, a.device):
            order = self._host.permuted(numpy.indices(a.shape)[axis_index(axis, a.ndim)], axis=axis)
        else:
            order = np.argsort(wrap(self._stream(a.device).bits(a.shape, dtype="uint64")), axis)
        return np.take_along_axis(a, array_of(order, None, a), axis)


def _distinct_picks(source: Any, length: int, count: int) -> Any:
    """A sample without replacement. From a far larger population, it draws freely and drops repeats."""
    if length <= 4 * count:
        return wrap(source.permutation(length))[:count].copy()
    picks = wrap(source.integers(length, size=0))
    while len(picks) < count:
        picks = np.concatenate([picks, wrap(source.integers(length, size=2 * (count - len(picks))))])
        picks = picks[np.sort(np.unique(picks, return_index=True)[1])]
    return picks[:count].copy()
