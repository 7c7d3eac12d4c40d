"""Random arrays from Philox4x32-10. They fuse like any elementwise work. Not for cryptography."""

from __future__ import annotations

import operator
import os
import threading
from collections.abc import Callable
from numbers import Integral
from typing import Any

from . import _dtypes
from ._arguments import DIMS, DOUBLE, DTYPE, INT64, UINT64
from ._array import Array, Shape
from ._calls import operation
from ._creation import asarray
from ._device import DeviceLike
from ._dtypes import DTypeLike
from ._indexing import take

__all__ = ["Generator", "default_rng"]

_bits = operation("clt_random_bits", UINT64, UINT64, DTYPE, DIMS)
_uniform = operation("clt_random_uniform", UINT64, UINT64, DTYPE, DIMS, DOUBLE, DOUBLE)
_normal = operation("clt_random_normal", UINT64, UINT64, DTYPE, DIMS, DOUBLE, DOUBLE)
_integers = operation("clt_random_integers", UINT64, UINT64, DTYPE, DIMS, INT64, INT64)
_permutation = operation("clt_random_permutation", UINT64, UINT64, INT64)


class Generator:
    """A seed, and the number of the next draw. The nth call gives what the C call gives with draw n.

    Threads may share one. Its arrays are made on `device`, or on the default one.
    """

    def __init__(self, seed: int | None = None, *, device: DeviceLike = None) -> None:
        self.seed = int.from_bytes(os.urandom(8), "little") if seed is None else operator.index(seed)
        if not 0 <= self.seed < 2**64:
            raise ValueError(f"a seed is between 0 and 2**64 - 1, not {seed}")
        self.draws = 0
        self.device = device
        self._lock = threading.RLock()

    def __repr__(self) -> str:
        return f"<cltensor.random.Generator with seed {self.seed}, after {self.draws} draws>"

    def __getstate__(self) -> tuple[int, int, DeviceLike]:
        return self.seed, self.draws, self.device

    def __setstate__(self, state: tuple[int, int, DeviceLike]) -> None:
        self.seed, self.draws, self.device = state
        self._lock = threading.RLock()

    def _draw(self, function: Callable[..., Array], *arguments: Any, device: DeviceLike = None) -> Array:
        with self._lock:
            result = function(self.seed, self.draws, *arguments, device=device or self.device)
            self.draws += 1
        return result

    def bits(self, size: Shape = (), *, dtype: DTypeLike = _dtypes.uint32) -> Array:
        """Random bits, as uint32 or uint64."""
        return self._draw(_bits, dtype, size)

    def random(self, size: Shape = (), dtype: DTypeLike = _dtypes.float32) -> Array:
        """Floats, uniform in [0, 1)."""
        return self.uniform(size=size, dtype=dtype)

    def uniform(
        self, low: float = 0.0, high: float = 1.0, size: Shape = (), *, dtype: DTypeLike = _dtypes.float32
    ) -> Array:
        """Floats, uniform in [low, high)."""
        return self._draw(_uniform, dtype, size, low, high)

    def standard_normal(self, size: Shape = (), dtype: DTypeLike = _dtypes.float32) -> Array:
        """Floats, normal with mean 0 and standard deviation 1."""
        return self.normal(size=size, dtype=dtype)

    def normal(
        self, loc: float = 0.0, scale: float = 1.0, size: Shape = (), *, dtype: DTypeLike = _dtypes.float32
    ) -> Array:
        """Floats, normal with mean `loc` and standard deviation `scale`."""
        return self._draw(_normal, dtype, size, loc, scale)

    def integers(
        self, low: int, high: int | None = None, size: Shape = (), dtype: DTypeLike = _dtypes.int64
    ) -> Array:
        """Integers, uniform in [low, high), or in [0, low)."""
        return self._draw(_integers, dtype, size, *((0, low) if high is None else (low, high)))

    def permutation(self, x: int | Array, axis: int = 0) -> Array:
        """0 to x - 1 in random order, or a copy of an array, shuffled along an axis."""
        if isinstance(x, Integral):
            return self._draw(_permutation, x)
        x = x if isinstance(x, Array) else asarray(x, device=self.device)
        return take(x, self._draw(_permutation, x.shape[axis], device=x.device), axis)


def default_rng(seed: int | None = None, *, device: DeviceLike = None) -> Generator:
    """A generator. Without a seed, it takes one from the operating system."""
    return Generator(seed, device=device)
