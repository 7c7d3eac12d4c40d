"""The path that `portable=1` leaves, against the usual one on the same GPU."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from peers import Bench
from tables import TIMES
from timing import US, Row, Side, in_turns

import cltensor as ct
from cltensor import nn

USUAL = "usual"

# Of the result, relative to its norm. The two paths may add in different orders.
TOLERANCE = 1e-5

# At most this many elements of a result are compared, spread over all of it.
SAMPLE = 1 << 18


@dataclass
class Case:
    title: str
    function: Callable[..., ct.Array]
    shapes: list[tuple[int, ...]]

    @property
    def name(self) -> str:
        return f"{self.title}, " + f" {TIMES} ".join(f"{size:,}" for size in self.shapes[0])


def _conv(x: ct.Array, w: ct.Array) -> ct.Array:
    return nn.conv(x, w, padding=1)


LONG, SQUARE, KEYS = (1 << 28,), (16384, 16384), (1 << 26,)

CASES = [
    Case("add", lambda a, b: a + b, [LONG, LONG]),
    Case("gelu", nn.gelu, [LONG]),
    Case("a + b.T", lambda a, b: a + b.T, [SQUARE, SQUARE]),
    Case("sum", ct.sum, [LONG]),
    Case("sum by rows", lambda x: ct.sum(x, axis=1), [SQUARE]),
    Case("sum by rows", lambda x: ct.sum(x, axis=1), [(1 << 20, 256)]),
    Case("sum by columns", lambda x: ct.sum(x, axis=0), [SQUARE]),
    Case("argmax by rows", lambda x: ct.argmax(x, axis=1), [(65536, 4096)]),
    Case("softmax", nn.softmax, [(65536, 4096)]),
    Case("softmax", nn.softmax, [(1 << 21, 128)]),
    Case("softmax", nn.softmax, [(8192, 32768)]),
    Case("layer norm", nn.layer_norm, [(1 << 18, 768)]),
    Case("cumulative sum", ct.cumulative_sum, [LONG]),
    Case("cumulative sum by rows", lambda x: ct.cumulative_sum(x, axis=1), [SQUARE]),
    Case("cumulative sum by rows", lambda x: ct.cumulative_sum(x, axis=1), [(1 << 18, 1024)]),
    Case("sort", ct.sort, [KEYS]),
    Case("argsort", ct.argsort, [KEYS]),
    Case("sort by rows", ct.sort, [(65536, 1024)]),
    Case("product", ct.matmul, [(4096, 4096)] * 2),
    Case("product", ct.matmul, [(1000, 1000)] * 2),
    Case("convolution", _conv, [(64, 64, 56, 56), (64, 64, 3, 3)]),
    Case("convolution", _conv, [(64, 256, 14, 14), (256, 256, 3, 3)]),
    Case("causal attention", functools.partial(nn.attention, causal=True), [(4, 16, 4096, 64)] * 3),
]


def _side(case: Case, device: ct.Device) -> tuple[Side, np.ndarray]:
    """Also gives a sample of the result. The inputs' bits do not depend on the path."""
    generator = ct.random.default_rng(1, device=device)
    inputs = [generator.random(shape) for shape in case.shapes]
    ct.eval(*inputs)
    result = case.function(*inputs)
    ct.eval(result)
    sample = np.array(ct.reshape(result, (-1,))[:: result.size // SAMPLE | 1], np.float64)
    return Side(lambda: ct.eval(case.function(*inputs)), lambda: ct.wait(device)), sample


def against_usual(bench: Bench) -> Iterator[Row]:
    if not bench.on_gpu:
        return
    portable, usual = ct.open_device(portable=1), ct.open_device(portable=0)
    for case in CASES:
        if bench.wants(case.name):
            (side, ours), (usual_side, theirs) = _side(case, portable), _side(case, usual)
            agree = np.linalg.norm(ours - theirs) <= TOLERANCE * np.linalg.norm(theirs)
            seconds = in_turns({US: side, USUAL: usual_side}, on_gpu=True)
            yield Row(case.name, seconds, wrong=[] if agree else [USUAL])
