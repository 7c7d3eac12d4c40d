"""`r_` and `c_`, which join what stands between their brackets."""

from __future__ import annotations

from typing import Any

import numpy

import cltensor.numpy as np

from ._convert import promoted, wrap
from ._dispatch import publish
from ._dtypes import NoDeviceForm
from ._fallback import run_on_host


def _range_of(key: slice) -> Any:
    """An imaginary step is a number of points, which include the end."""
    start, step = (default if end is None else end for end, default in ((key.start, 0), (key.step, 1)))
    if isinstance(step, complex | numpy.complexfloating):
        return np.linspace(start, key.stop, int(abs(step)))
    return np.arange(start, key.stop, step)


def _with_rank(a: Any, rank: int, place: int) -> Any:
    """Adds axes of length 1. The array's own then start at `place`, or end there if it is negative."""
    missing = max(rank - a.ndim, 0)
    before = min(max(place + missing + 1 if place < 0 else place, 0), missing)
    return a.reshape((1,) * before + a.shape + (1,) * (missing - before))


class Concatenator:
    """Joins arrays, numbers and slices. A first item "axis,rank,place" overrides those three defaults."""

    def __init__(self, name: str, axis: int, rank: int, place: int) -> None:
        self._name = name
        self._defaults = [axis, rank, place]

    def _joined(self, items: tuple[Any, ...]) -> Any:
        given: list[int] = []
        if items and isinstance(items[0], str):
            if items[0] in ("r", "c"):
                raise NoDeviceForm("it gives a numpy.matrix")
            given, items = [int(word) for word in items[0].split(",")], items[1:]
        axis, rank, place = (given + self._defaults[len(given) :])[:3]
        if any(isinstance(item, str) for item in items):
            raise ValueError("special directives must be the first entry")
        if not items:
            raise ValueError("need at least one array to concatenate")
        pieces = promoted(*[_range_of(item) if isinstance(item, slice) else item for item in items])
        return np.concatenate([_with_rank(wrap(piece), rank, place) for piece in pieces], axis)

    def __getitem__(self, key: Any) -> Any:
        try:
            return self._joined(key if isinstance(key, tuple) else (key,))
        except NoDeviceForm as error:
            reason = str(error)
        return run_on_host(self._name, getattr(numpy, self._name).__getitem__, (key,), {}, reason)


r_ = publish(__name__, "r_", Concatenator("r_", 0, 1, -1))
c_ = publish(__name__, "c_", Concatenator("c_", -1, 2, 0))
