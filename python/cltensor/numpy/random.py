"""numpy.random for device arrays.

A call for up to 16,384 elements gives the very numbers that NumPy gives for the same seed and calls. A larger
array is drawn on the device, from the same distribution. Its numbers, and all later ones of that generator,
are not NumPy's, but the seed decides them too. CLTENSOR_NUMPY_RANDOM=numpy draws everything in NumPy, and
CLTENSOR_NUMPY_RANDOM=device every array on the device.
"""

from __future__ import annotations

from typing import Any

import numpy

from ._convert import ArrayLike, DTypeLike, is_on_device
from ._dtypes import NoDeviceForm
from ._operands import deliver, on_host
from ._random_methods import Distributions
from ._random_picks import Picks
from ._random_source import result_shape

__all__ = list(numpy.random.__all__)

# Ours derive from these, so that SciPy and scikit-learn accept them. No method of theirs is used.
_NumpyGenerator: Any = numpy.random.Generator
_NumpyRandomState: Any = numpy.random.RandomState


def _seed_on_host(seed: Any) -> Any:
    return on_host(seed)[()] if is_on_device(seed) else seed


class Generator(Distributions, Picks, _NumpyGenerator):  # type: ignore[misc]
    """Random arrays from one of NumPy's bit generators. `default_rng` makes one."""

    _is_legacy = False

    def __init__(self, bit_generator: Any) -> None:
        _NumpyGenerator.__init__(self, bit_generator)
        self._host = numpy.random.Generator(bit_generator)

    def __reduce__(self) -> tuple[Any, ...]:
        return Generator, (self.bit_generator,)

    def random(self, size: Any = None, dtype: DTypeLike = numpy.float64, out: Any = None) -> Any:
        """Floats that are uniform in [0, 1)."""
        return self._draw("random", size, dtype=dtype, out=out)

    def standard_normal(self, size: Any = None, dtype: DTypeLike = numpy.float64, out: Any = None) -> Any:
        """The normal distribution with mean 0 and deviation 1."""
        return self._draw("standard_normal", size, dtype=dtype, out=out)

    def standard_exponential(
        self, size: Any = None, dtype: DTypeLike = numpy.float64, method: str = "zig", out: Any = None
    ) -> Any:
        """The exponential distribution with mean 1."""
        return self._draw("standard_exponential", size, dtype=dtype, method=method, out=out)

    def standard_gamma(
        self, shape: ArrayLike, size: Any = None, dtype: DTypeLike = numpy.float64, out: Any = None
    ) -> Any:
        """The gamma distribution with scale 1."""
        return self._draw("standard_gamma", size, shape, dtype=dtype, out=out)

    def integers(
        self,
        low: ArrayLike,
        high: ArrayLike = None,
        size: Any = None,
        dtype: DTypeLike = numpy.int64,
        endpoint: bool = False,
    ) -> Any:
        """Integers that are uniform in [low, high), or in [0, low). `endpoint` includes the end."""
        return self._integers("integers", low, high, size, dtype, endpoint=endpoint)

    def multivariate_hypergeometric(
        self, colors: ArrayLike, nsample: int, size: Any = None, method: str = "marginals"
    ) -> Any:
        """How many items of each colour a sample without replacement has."""
        shape = (*result_shape(size), len(colors))
        return self._draw_in_numpy(
            "multivariate_hypergeometric", shape, colors, nsample, size=size, method=method
        )

    def choice(
        self,
        a: ArrayLike,
        size: Any = None,
        replace: bool = True,
        p: ArrayLike = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Any:
        """A sample along an axis of an array, or of 0 to a - 1. It has no item whose probability `p` is 0."""
        return self._choice(a, size, replace, p, axis, shuffle=shuffle)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Puts the slices along an axis, or the items of a list, in random order."""
        self._shuffle(x, axis=axis)

    def permutation(self, x: ArrayLike, axis: int = 0) -> Any:
        """A shuffled copy of an array, or of 0 to x - 1."""
        return self._permutation(x, axis)

    def permuted(self, x: ArrayLike, *, axis: int | None = None, out: Any = None) -> Any:
        """A copy in which each vector along an axis is shuffled by itself."""
        try:
            result = self._permuted(x, axis)
        except NoDeviceForm:
            return self._host.permuted(x, axis=axis, out=out)
        return result if out is None else deliver(result, out, "safe")


class RandomState(Distributions, Picks, _NumpyRandomState):  # type: ignore[misc]
    """NumPy's older generator, which the functions of this module use too."""

    _is_legacy = True

    def __init__(self, seed: Any = None) -> None:
        self._start(numpy.random.RandomState(_seed_on_host(seed)))

    def _start(self, host: Any) -> RandomState:
        _NumpyRandomState.__init__(self, host._bit_generator)
        self._host = host
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _random_state_around, (self._host,)

    def seed(self, seed: Any = None) -> None:
        """Starts anew. Without a seed, it takes one from the operating system."""
        self._host.seed(_seed_on_host(seed))

    def get_state(self, legacy: bool = True) -> Any:
        """The whole state, on the host."""
        return self._host.get_state(legacy)

    def set_state(self, state: Any) -> None:
        """Goes back to what `get_state` gave."""
        self._host.set_state(state)

    def random(self, size: Any = None) -> Any:
        """Floats that are uniform in [0, 1)."""
        return self._draw("random", size)

    random_sample = random

    def rand(self, *args: int) -> Any:
        """`random`, with the lengths as arguments."""
        return self._draw("random", args or None)

    def standard_normal(self, size: Any = None) -> Any:
        """The normal distribution with mean 0 and deviation 1."""
        return self._draw("standard_normal", size)

    def randn(self, *args: int) -> Any:
        """`standard_normal`, with the lengths as arguments."""
        return self._draw("standard_normal", args or None)

    def standard_exponential(self, size: Any = None) -> Any:
        """The exponential distribution with mean 1."""
        return self._draw("standard_exponential", size)

    def standard_gamma(self, shape: ArrayLike, size: Any = None) -> Any:
        """The gamma distribution with scale 1."""
        return self._draw("standard_gamma", size, shape)

    def randint(
        self, low: ArrayLike, high: ArrayLike = None, size: Any = None, dtype: DTypeLike = int
    ) -> Any:
        """Integers that are uniform in [low, high), or in [0, low)."""
        return self._integers("randint", low, high, size, dtype)

    def random_integers(self, low: int, high: int | None = None, size: Any = None) -> Any:
        """Integers that are uniform in [low, high], or in [1, low]."""
        return self.randint(1, int(low) + 1, size) if high is None else self.randint(low, int(high) + 1, size)

    def tomaxint(self, size: Any = None) -> Any:
        """Integers that are uniform over those of int64 that are not negative."""
        if self._stays_on_host(result_shape(size)):
            return self._draw_in_numpy("tomaxint", (), size=size)
        return self.randint(2**63, size=size)

    def choice(self, a: ArrayLike, size: Any = None, replace: bool = True, p: ArrayLike = None) -> Any:
        """A sample of a vector, or of 0 to a - 1. It has no item whose probability `p` is 0."""
        return self._choice(a, size, replace, p, 0)

    def shuffle(self, x: Any) -> None:
        """Puts the rows of an array, or the items of a list, in random order."""
        self._shuffle(x)

    def permutation(self, x: ArrayLike) -> Any:
        """A shuffled copy of an array, or of 0 to x - 1."""
        return self._permutation(x, 0)


# Saved pickles name this function and its module.
def _random_state_around(host: Any) -> RandomState:
    return RandomState.__new__(RandomState)._start(host)


def default_rng(seed: Any = None) -> Generator:
    """A Generator, from a seed or from any of NumPy's random objects."""
    if isinstance(seed, Generator):
        return seed
    return Generator(numpy.random.default_rng(_seed_on_host(seed)).bit_generator)


# This is NumPy's own global state, so `seed` also reaches the libraries that draw from that.
_global = _random_state_around(numpy.random.mtrand._rand)
ranf = sample = _global.random


def __getattr__(name: str) -> Any:
    """The methods of the global RandomState, and NumPy's bit generators and SeedSequence."""
    if name.startswith("_"):
        raise AttributeError(f"module 'cltensor.numpy.random' has no attribute {name!r}")
    value = globals()[name] = getattr(_global if hasattr(_global, name) else numpy.random, name)
    return value
