"""Where a random array is made. All state is in one of NumPy's generators, on the host.

A small array is drawn from that generator, so it has the numbers that NumPy gives for the seed, and costs no
kernel. A large one takes only 64 bits from it, as the key of a Philox stream on the device.
"""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from typing import Any

import numpy

import cltensor
import cltensor.numpy as np

from ._bridge import capture_on, note_state
from ._convert import ArrayLike, DTypeLike, device_among, finish, is_number, is_on_device, upload, wrap
from ._creation import shape_tuple
from ._distributions import FORMULAS, Draws
from ._dtypes import is_numeric
from ._operands import arrays_of, deliver, on_host


def _most_on_host() -> float:
    limits = {"auto": 16384, "numpy": math.inf, "device": 0}
    choice = os.environ.get("CLTENSOR_NUMPY_RANDOM") or "auto"
    if choice not in limits:
        raise ValueError(f"CLTENSOR_NUMPY_RANDOM is auto, numpy or device, not {choice!r}")
    return limits[choice]


# The most elements that NumPy draws in one call.
MOST_ON_HOST = _most_on_host()

# The first parameter of these is a place, which may be any.
_WITH_LOCATION = frozenset({"gumbel", "laplace", "logistic", "lognormal", "normal", "vonmises"})

# NumPy checks parameters for us, in draws that leave the caller's generator alone.
_CHECKERS = {False: numpy.random.default_rng(0), True: numpy.random.RandomState(0)}


def for_host(value: Any) -> Any:
    return value if value is None or is_number(value) else on_host(value)


def from_host(value: Any, device: Any = None) -> Any:
    """A single number stays on the host, as does an array of strings or objects."""
    is_array = type(value) is numpy.ndarray and is_numeric(value.dtype)
    return wrap(upload(value, device)) if is_array else value


def result_shape(size: Any, *shapes: Sequence[int]) -> tuple[int, ...]:
    """`size`, to which the shapes of the parameters must broadcast; or else their common shape."""
    if size is None:
        return numpy.broadcast_shapes(*shapes) if any(shapes) else ()
    shape = shape_tuple(size)
    if any(shapes) and numpy.broadcast_shapes(shape, *shapes) != shape:
        raise ValueError(f"parameters of shapes {shapes} do not broadcast to the size {shape}")
    return shape


def extremes(value: Any) -> Any:
    """The least and the largest element, on the host. Checking those checks all."""
    if is_on_device(value):
        return on_host(np.stack([np.min(value), np.max(value)]))
    return numpy.array([numpy.min(value), numpy.max(value)])


class Source:
    """The base of RandomState and Generator."""

    _is_legacy: bool

    @property
    def _host(self) -> Any:
        note_state(self, "_numpys")
        return self._numpys

    @_host.setter
    def _host(self, generator: Any) -> None:
        self._numpys = generator

    def _stays_on_host(self, shape: Sequence[int], device: Any = None) -> bool:
        count = math.prod(shape)
        if not shape or count == 0 or math.inf == MOST_ON_HOST:
            return True
        # A draw on the device warns that each replay of a capture repeats it.
        return count <= MOST_ON_HOST and not capture_on(device or cltensor.default_device())

    def _stream(self, device: Any) -> cltensor.random.Generator:
        key = int.from_bytes(self._host.bytes(8), "little")
        return cltensor.random.Generator(key, device=device or cltensor.default_device())

    def _draws(self, shape: tuple[int, ...], device: Any, dtype: DTypeLike = float) -> Draws:
        return Draws(self._stream(device), shape, dtype)

    @property
    def _checker(self) -> Any:
        return _CHECKERS[self._is_legacy]

    def _check(self, name: str, parameters: Sequence[Any], options: dict[str, Any]) -> None:
        """Raises what NumPy would. It waits for a parameter that is on the device and has bounds."""
        if name == "triangular":
            left, mode, right = arrays_of(*parameters)
            if ((left > mode) | (mode > right) | (left == right)).any():
                raise ValueError("a triangular distribution needs left <= mode <= right, and left < right")
            return
        if name == "uniform":
            parameters = [0, np.subtract(parameters[1], parameters[0], dtype=float)]
        ends = [
            [0] if at == 0 and name in _WITH_LOCATION else extremes(each)
            for at, each in enumerate(parameters)
        ]
        getattr(self._checker, name)(*numpy.meshgrid(*ends, sparse=True), **options)

    def _draw(self, name: str, size: Any, *parameters: ArrayLike, out: Any = None, **options: Any) -> Any:
        """A call of one of NumPy's distributions, by its name."""
        if out is not None:
            if size is not None and shape_tuple(size) != out.shape:
                raise ValueError("size must match out.shape when used together")
            if out.dtype != numpy.dtype(options["dtype"]):
                raise TypeError(f"`out` has type {out.dtype}, but dtype is {numpy.dtype(options['dtype'])}")
            return deliver(self._draw(name, out.shape, *parameters, **options), out)
        if size is None and all(map(is_number, parameters)):
            return getattr(self._host, name)(*parameters, **options)
        shape, device = result_shape(size, *map(np.shape, parameters)), device_among(parameters)
        if self._stays_on_host(shape, device):
            return from_host(
                getattr(self._host, name)(*map(for_host, parameters), size=size, **options), device
            )
        self._check(name, parameters, options)
        d = self._draws(shape, device, options.get("dtype", float))
        floats = [float(each) if is_number(each) else d.floats(each) for each in parameters]
        return FORMULAS[name](d, *floats)

    def _integers(self, name: str, low: Any, high: Any, size: Any, dtype: DTypeLike, **options: bool) -> Any:
        bounds = (0, low) if high is None else (low, high)
        shape, device = result_shape(size, *map(np.shape, bounds)), device_among(bounds)
        if self._stays_on_host(shape, device):
            return from_host(
                getattr(self._host, name)(for_host(low), for_host(high), size, dtype, **options), device
            )
        check, endpoint = getattr(self._checker, name), options.get("endpoint", False)
        if all(map(is_number, bounds)):
            check(*bounds, None, dtype, **options)
            first, end = map(int, bounds)
            return finish(self._stream(device).integers(first, end, shape, numpy.dtype(dtype).name, endpoint))
        low, high = arrays_of(*bounds)
        check(extremes(low)[0], extremes(high)[1], None, dtype, **options)
        if (low > high if endpoint else low >= high).any():
            raise ValueError("low > high" if endpoint else "low >= high")
        # Unsigned arithmetic wraps to the right distance, whatever the signs are.
        low, high = (each.astype(numpy.int64) if each.dtype.kind == "f" else each for each in (low, high))
        low, last = low.astype(numpy.uint64), high.astype(numpy.uint64) - int(not endpoint)
        return (
            low + Draws(self._stream(device), shape, numpy.float32).sampled("integer", last - low)
        ).astype(dtype)
