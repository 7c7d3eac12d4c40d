"""What recording one operation costs in Python, with the release of its result. No kernel runs."""

from __future__ import annotations

import timeit
from collections.abc import Iterator

from peers import Bench
from timing import US, Row

import cltensor

STATEMENTS = [
    "x + y",
    "x * 2.5",
    "xp.exp(x)",
    "xp.where(x, x, y)",
    "xp.sum(x, axis=1)",
    "xp.reshape(x, (16, 256))",
    "x.T",
    "x[3]",
    "x[1:, None]",
    "x @ y",
]
CALLS, ROUNDS = 200, 300


def statements(bench: Bench) -> Iterator[Row]:
    x, y = (cltensor.asarray([[value] * 64] * 64) for value in (1.0, 2.0))
    for statement in filter(bench.wants, STATEMENTS):
        times = timeit.repeat(
            statement, globals={"xp": cltensor, "x": x, "y": y}, number=CALLS, repeat=ROUNDS
        )
        yield Row(f"`{statement}`", {US: min(times) / CALLS})
