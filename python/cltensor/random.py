"""Random arrays from Philox4x32-10. They fuse like any elementwise work. Not for cryptography."""

from __future__ import annotations

import operator
import os
import threading
import warnings
from collections.abc import Callable
from numbers import Integral
from typing import Any

from . import _dtypes
from ._array import Array, Shape
from ._calls import operation
from ._creation import asarray
from ._device import DeviceLike, as_device
from ._dtypes import DTypeLike
from ._graph import capture_on
from ._hints import refusal
from ._indexing import assign, take
from ._rewinding import note_state

__all__ = ["Generator", "default_rng"]

_bits = operation("clt_random_bits_at")
_uniform = operation("clt_random_uniform_at")
_normal = operation("clt_random_normal_at")
_integers = operation("clt_random_integers_at")
_permutation = operation("clt_random_permutation_at")

_REPEATS = (
    "every replay of this capture will repeat these random numbers; "
    "for new ones, make the generator before the capture, with default_rng(seed, replayable=True)"
)


class Generator:
    """A seed, and the number of the next draw. The nth call gives what the C call gives with draw n.

    Threads may share one. Its arrays are made on `device`, or on the default one. A `replayable` one keeps
    its draw on that device, where each replay of a capture advances it as the captured calls did.
    """

    def __init__(
        self, seed: int | None = None, *, device: DeviceLike = None, replayable: bool = False
    ) -> None:
        seed = int.from_bytes(os.urandom(8), "little") if seed is None else operator.index(seed)
        if not 0 <= seed < 2**64:
            raise ValueError(f"a seed is between 0 and 2**64 - 1, not {seed}")
        self._start(seed, 0, device, replayable)

    def _start(self, seed: int, draws: int, device: DeviceLike, replayable: bool = False) -> None:
        self.seed = seed
        self.device = as_device(device) if replayable else device
        self._next: int | Array = asarray(draws, _dtypes.uint64, device=self.device) if replayable else draws
        # A draw that is made in a capture is made anew by each replay.
        self._made_in = capture_on(as_device(self.device)) if replayable else None
        self._lock = threading.RLock()

    @property
    def draws(self) -> int:
        """The number of the next draw. Asking a replayable generator waits for its device."""
        return int(self._next)

    @draws.setter
    def draws(self, number: int) -> None:
        with self._lock:
            if isinstance(self._next, Array):
                assign(self._next, operator.index(number))
            else:
                self._next = operator.index(number)

    def __repr__(self) -> str:
        return f"<cltensor.random.Generator with seed {self.seed}, after {self.draws} draws>"

    def __getstate__(self) -> tuple[Any, ...]:
        return (self.seed, self.draws, self.device) + ((True,) if isinstance(self._next, Array) else ())

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._start(*state)

    def _draw(self, function: Callable[..., Array], *arguments: Any, device: DeviceLike = None) -> Array:
        device = as_device(device or self.device)
        capture = capture_on(device)
        if capture and (capture is self._made_in or not isinstance(self._next, Array)):
            warnings.warn(_REPEATS, RuntimeWarning, stacklevel=3)
        with self._lock:
            note_state(self, "_next")
            draw = asarray(self._next, device=device) if isinstance(self._next, Array) else self._next
            result = function(self.seed, draw, *arguments, device=device)
            self._next += 1
        return result

    def bits(self, size: Shape = (), *, dtype: DTypeLike = _dtypes.uint32) -> Array:
        """Random bits, as uint32 or uint64."""
        return self._draw(_bits, dtype, size)

    def random(self, size: Shape = (), dtype: DTypeLike = _dtypes.float32) -> Array:
        """Floats, uniform in [0, 1)."""
        return self._draw(_uniform, dtype, size, 0, 1)

    def uniform(
        self, low: float = 0.0, high: float = 1.0, size: Shape = (), *, dtype: DTypeLike = _dtypes.float32
    ) -> Array:
        """Floats, uniform in [low, high)."""
        return self._draw(_uniform, dtype, size, low, high)

    def standard_normal(self, size: Shape = (), dtype: DTypeLike = _dtypes.float32) -> Array:
        """Floats, normal with mean 0 and standard deviation 1."""
        return self._draw(_normal, dtype, size, 0, 1)

    def normal(
        self, loc: float = 0.0, scale: float = 1.0, size: Shape = (), *, dtype: DTypeLike = _dtypes.float32
    ) -> Array:
        """Floats, normal with mean `loc` and standard deviation `scale`."""
        return self._draw(_normal, dtype, size, loc, scale)

    def integers(
        self,
        low: int,
        high: int | None = None,
        size: Shape = (),
        dtype: DTypeLike = _dtypes.int64,
        endpoint: bool = False,
    ) -> Array:
        """Integers, uniform in [low, high), or in [0, low). With `endpoint` the range includes its end."""
        low, high = map(operator.index, (0, low) if high is None else (low, high))
        if high == 2**64 and not endpoint:
            high, endpoint = high - 1, True
        if not all(-(2**63) <= end < 2**64 for end in (low, high)):
            raise OverflowError(f"the range from {low} to {high} fits no integer type")
        return self._draw(_integers, dtype, size, low, high, endpoint)

    def permutation(self, x: int | Array, axis: int = 0) -> Array:
        """0 to x - 1 in random order, or a copy of an array, shuffled along an axis."""
        if isinstance(x, Integral):
            return self._draw(_permutation, x)
        x = x if isinstance(x, Array) else asarray(x, device=self.device)
        return take(x, self._draw(_permutation, x.shape[axis], device=x.device), axis)


def default_rng(seed: int | None = None, *, device: DeviceLike = None, replayable: bool = False) -> Generator:
    """A generator. Without a seed, it takes one from the operating system.

    If it is `replayable`, each replay of a capture that uses it draws new numbers: those that calling the
    function again would. Otherwise a replay repeats the captured ones, and the capture warns.
    """
    return Generator(seed, device=device, replayable=replayable)


globals()["__getattr__"] = refusal(__name__)
