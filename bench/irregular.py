#!/usr/bin/env python3
"""Times gathers, scatters, histograms and joins against PyTorch on a GPU or NumPy on a CPU."""

from __future__ import annotations

import functools
import math
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from cases import Case, main

ROW = 256
BINS = 256


def floats(random: np.random.Generator, *shape: int) -> Any:
    return random.standard_normal(shape, np.float32)


def indexed(random: np.random.Generator, places: int, count: int, row: tuple[int, ...] = ()) -> list[Any]:
    """A table, indices into it, and a value for each index."""
    indices = random.permutation(places) if count == places else random.integers(0, places, count)
    return [floats(random, places, *row), indices, floats(random, count, *row)]


def put(xp: Any, x: Any, indices: Any, values: Any) -> Any:
    x[indices] = values
    return x


def add_at(xp: Any, x: Any, indices: Any, values: Any) -> Any:
    (np.add.at if xp is np else xp.add_at)(x, indices, values)
    return x


def index_add(xp: Any, x: Any, indices: Any, values: Any) -> Any:
    return x.index_add_(0, indices, values)


def softmax(xp: Any, x: Any) -> Any:
    e = xp.exp(x - xp.max(x, axis=-1, keepdims=True))
    return e / xp.sum(e, axis=-1, keepdims=True)


def indexing(size: int) -> Iterator[Case]:
    """`size` elements go through a permutation, and through random indices into a sixteenth as many."""
    for unit, row in (("elements", ()), (f"rows of {ROW}", (ROW,))):
        count = size // math.prod(row)
        for order, places in (("permuted", count), ("repeated", count // 16)):
            inputs = functools.partial(indexed, places=places, count=count, row=row)
            yield Case(f"gather of {order} {unit}", inputs, lambda xp, x, indices, values: x[indices])
            # Where indices repeat, PyTorch keeps any one of the values.
            yield Case(
                f"scatter of {order} {unit}", inputs, put, tolerance=0 if places == count else math.inf
            )
            yield Case(f"scatter-add of {order} {unit}", inputs, add_at, torch=index_add)


def counting(size: int) -> Iterator[Case]:
    def samples(random: np.random.Generator) -> list[Any]:
        return [floats(random, size), np.linspace(-4, 4, BINS + 1, dtype=np.float32), floats(random, size)]

    # The peers round a sample that is next to an edge into either bin.
    yield Case(
        "histogram",
        samples,
        lambda xp, x, edges, weights: xp.histogram(x, edges)[0],
        numpy=lambda xp, x, edges, weights: xp.histogram(x, BINS, (-4, 4))[0],
        torch=lambda xp, x, edges, weights: xp.histc(x, BINS, -4, 4),
        tolerance=1e-4,
    )
    yield Case(
        "weighted histogram",
        samples,
        lambda xp, x, edges, weights: xp.histogram(x, edges, weights=weights)[0],
        numpy=lambda xp, x, edges, weights: xp.histogram(x, BINS, (-4, 4), weights=weights)[0],
        torch=lambda xp, x, edges, weights: xp.bincount(xp.bucketize(x, edges, right=True), weights)[1:-1],
        tolerance=1e-3,
    )
    yield Case(
        "weighted bincount",
        lambda random: [random.integers(0, BINS, size), floats(random, size)],
        lambda xp, x, weights: xp.bincount(x, weights),
        tolerance=1e-3,
    )
    yield Case("selection by a mask", lambda random: [floats(random, size)], lambda xp, x: x[x > 0])


def moving(size: int) -> Iterator[Case]:
    def matrices(random: np.random.Generator, count: int = 1) -> list[Any]:
        return [floats(random, size // 1024 // count, 1024) for _ in range(count)]

    yield Case("concat of six", functools.partial(matrices, count=6), lambda xp, *xs: xp.concat(xs, axis=1))
    yield Case(
        "pad", matrices, lambda xp, x: xp.pad(x, 1), torch=lambda xp, x: xp.nn.functional.pad(x, (1, 1, 1, 1))
    )
    yield Case("roll", matrices, lambda xp, x: xp.roll(x, (1, 1), (0, 1)))


def softmaxes(size: int) -> Iterator[Case]:
    def rows(random: np.random.Generator, length: int) -> list[Any]:
        return [floats(random, size // length, length)]

    for length in (4096, 4099, 10007):
        inputs = functools.partial(rows, length=length)
        yield Case(f"softmax of rows of {length}", inputs, softmax, torch=lambda xp, x: x.softmax(-1))


def cases(on_gpu: bool) -> Iterator[Case]:
    for power in (24, 26) if on_gpu else (19, 21):
        for group in (indexing, counting, moving, softmaxes):
            for case in group(1 << power):
                yield Case(**vars(case) | {"name": f"{case.name}, 2^{power}"})


if __name__ == "__main__":
    sys.exit(main(__doc__, cases))
