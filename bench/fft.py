"""Fourier transforms: complex, real and back, along one axis and several."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from measure import measure_all
from peers import Bench
from timing import Row
from workloads import Shape, Workload

import cltensor

ROW_LENGTHS = 4096, 1000, 1009


def transform(name: str, shape: Shape, rank: int, xp: Any, x: Any) -> Any:
    """Along the last `rank` axes. Only the inverse of a real transform has to be told a length."""
    if rank == 1:
        return getattr(xp.fft, name)(x, n=shape[-1] if name == "irfft" else None)
    return getattr(xp.fft, f"{name}n")(x)


@functools.lru_cache(1)
def spectrum(shape: Shape, rank: int) -> Any:
    """Of real noise. The libraries differ on numbers that are no such spectrum."""
    noise = cltensor.random.default_rng(0).standard_normal(shape)
    return np.array(cltensor.fft.rfftn(noise, axes=range(-rank, 0)))


def workload(name: str, what: str, shape: Shape, rank: int, dtype: str) -> Workload:
    given = (lambda _: spectrum(shape, rank)) if name == "irfft" else shape
    function = functools.partial(transform, name, shape, rank)
    return Workload(f"{name} of {what}", function, (given,), dtype, compiled=False, group="")


def transforms(bench: Bench) -> Iterator[Row]:
    power = 26 if bench.on_gpu else 22
    size, side, edge = 1 << power, 1 << power // 2, 1 << math.ceil(power / 3)
    shapes: dict[str, tuple[Shape, int]] = {
        f"rows of {length:,}": ((size // length, length), 1) for length in ROW_LENGTHS
    }
    shapes["one row"] = (size,), 1
    for shape in (side, side), (edge, edge, size // edge**2):
        shapes[" \N{MULTIPLICATION SIGN} ".join(f"{each:,}" for each in shape)] = shape, len(shape)
    chosen = [
        workload(name, what, shape, rank, dtype)
        for name, dtype in (("fft", "complex64"), ("rfft", "float32"), ("irfft", "float32"))
        for what, (shape, rank) in shapes.items()
    ]
    return measure_all(chosen, bench, size)
