"""Gathers, scatters, histograms, joins and rows of odd lengths."""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from measure import measure_all
from peers import Bench
from timing import Row
from workloads import Shape, Workload, softmax

ROW = 256
BINS = 256


def put(xp: Any, x: Any, indices: Any, values: Any) -> Any:
    x[indices] = values
    return x


def add_at(xp: Any, x: Any, indices: Any, values: Any) -> Any:
    xp.add_at(x, indices, values)
    return x


def indexing(what: str, places: int, count: int, row: Shape) -> Iterator[Workload]:
    """The indices are a permutation if there are as many as places, and otherwise random."""

    def table(random: Any) -> Any:
        return random.random((places, *row), np.float32)

    @functools.cache
    def numbers() -> Any:
        random = np.random.default_rng(0)
        return random.permutation(places) if count == places else random.integers(0, places, count)

    def indices(_: Any) -> Any:
        return numbers()

    def repeating_values(random: Any) -> Any:
        """Where indices repeat so do these, since PyTorch keeps any one of an index's values."""
        return table(random)[numbers()]

    yield Workload(f"gather of {what}", lambda xp, x, indices: x[indices], ((places, *row), indices))
    yield Workload(f"scatter of {what}", put, (table, indices, repeating_values))
    yield Workload(f"scatter-add of {what}", add_at, (table, indices, (count, *row)))


def counting(size: int) -> Iterator[Workload]:
    def edges(_: Any) -> Any:
        return np.linspace(0.5, 1.5, BINS + 1, dtype=np.float32)

    # The peers may round a sample that is next to an edge into either bin, and their sums are not pairwise.
    yield Workload(
        "histogram",
        lambda xp, x, edges: xp.even_histogram(x, edges, 0.5, 1.5),
        ((size,), edges),
        tolerance=1e-4,
    )
    yield Workload(
        "weighted histogram",
        lambda xp, x, weights, edges: xp.even_histogram(x, edges, 0.5, 1.5, weights),
        ((size,), (size,), edges),
        tolerance=1e-3,
    )
    yield Workload(
        "weighted bincount",
        lambda xp, x, weights: xp.bincount(x, weights),
        (lambda random: random.integers(0, BINS, size), (size,)),
        tolerance=1e-3,
    )
    yield Workload("selection by a mask", lambda xp, x: x[x > 1], ((size,),))


def moving(size: int) -> Iterator[Workload]:
    rows = size // 1024
    yield Workload("concat of six", lambda xp, *xs: xp.concatenate(xs, 1), ((rows // 6, 1024),) * 6)
    yield Workload("pad", lambda xp, x: xp.padded(x, 1), ((rows, 1024),))
    yield Workload("roll", lambda xp, x: xp.roll(x, (1, 1), (0, 1)), ((rows, 1024),))


def of_size(size: int) -> Iterator[Workload]:
    for unit, row in (("elements", ()), (f"rows of {ROW}", (ROW,))):
        count = size // math.prod(row)
        yield from indexing(f"permuted {unit}", count, count, row)
        yield from indexing(f"repeated {unit}", count // 16, count, row)
    yield from counting(size)
    yield from moving(size)
    for length in (4096, 4099, 10007):
        yield Workload(
            f"softmax of rows of {length}",
            softmax,
            ((size // length, length),),
            built_in={"PyTorch": lambda xp, x: x.softmax(-1)},
        )


def operations(bench: Bench) -> Iterator[Row]:
    for power in (24, 26) if bench.on_gpu else (19, 21):
        workloads = (
            dataclasses.replace(
                each, name=f"{each.name}, 2^{power}", compiled=False, group="Irregular operations"
            )
            for each in of_size(1 << power)
        )
        yield from measure_all(workloads, bench, 1 << power)
