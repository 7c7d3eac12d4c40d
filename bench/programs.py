#!/usr/bin/env python3
"""Whole programs, as plain loops with no `eval`. Running this file is running `compare.py programs`.

`xp.step` hands the body of a loop to torch.compile, and for every other side does nothing.
"""

from __future__ import annotations

import dataclasses
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from measure import measure_all
from peers import Bench, Compiled, CompiledSteps, Function
from timing import Row
from workloads import Workload

STEPS = 50
TINY = "Loops of tiny steps"


def _apply(xp: Any, u: Any) -> Any:
    return 4.01 * u - xp.roll(u, 1, 0) - xp.roll(u, -1, 0) - xp.roll(u, 1, 1) - xp.roll(u, -1, 1)


def _descend(xp: Any, x: Any, r: Any, p: Any, previous: Any) -> tuple[Any, ...]:
    q = _apply(xp, p)
    alpha = previous / xp.sum(p * q)
    x = x + alpha * p
    r = r - alpha * q
    squared = xp.sum(r * r)
    return x, r, r + squared / previous * p, squared


def conjugate_gradients(xp: Any, b: Any) -> Any:
    """Solves a screened Poisson equation on a torus, and reads the residual in each step."""
    x, r, p, squared, descend = xp.zeros_like(b), b, xp.copied(b), xp.sum(b * b), xp.step(_descend)
    for _ in range(STEPS):
        x, r, p, squared = descend(x, r, p, squared)
        if float(squared) < 1e-12:
            break
    return x


def _leapfrog(_xp: Any, ez: Any, hx: Any, hy: Any) -> None:
    hx[:, :-1] -= 0.5 * (ez[:, 1:] - ez[:, :-1])
    hy[:-1] += 0.5 * (ez[1:] - ez[:-1])
    ez[1:-1, 1:-1] += 0.5 * (hy[1:-1, 1:-1] - hy[:-2, 1:-1] - hx[1:-1, 1:-1] + hx[1:-1, :-2])


def fdtd(xp: Any, start: Any) -> Any:
    """Yee's scheme for a transverse magnetic wave in a metal box."""
    ez, hx, hy, leapfrog = xp.copied(start), xp.zeros_like(start), xp.zeros_like(start), xp.step(_leapfrog)
    for _ in range(STEPS):
        leapfrog(ez, hx, hy)
    return ez


def _generation(xp: Any, board: Any) -> Any:
    shifts = [(i, j) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j]
    neighbours = sum(xp.roll(board, shift, (0, 1)) for shift in shifts)
    alive = (neighbours == 3) | ((board == 1) & (neighbours == 2))
    return xp.asarray(alive, dtype=xp.uint8)


def life(xp: Any, board: Any) -> Any:
    """Conway's game on a torus."""
    generation = xp.step(_generation)
    for _ in range(STEPS):
        board = generation(board)
    return board


def _eliminate(_xp: Any, a: Any, k: int) -> None:
    factors = a[k + 1 :, k] / a[k, k]
    a[k + 1 :, k:] -= factors[:, None] * a[k, k:]


def elimination(xp: Any, matrix: Any) -> Any:
    """Makes a diagonally dominant matrix upper triangular."""
    a, eliminate = xp.copied(matrix), xp.step(_eliminate)
    for k in range(a.shape[0] - 1):
        eliminate(a, k)
    return a


def _result(_xp: Any, rows: Any, i: int) -> Any:
    return rows[i] * rows[i] + i


def stacked(xp: Any, rows: Any) -> Any:
    """Collects a small result for each row in a list."""
    result = xp.step(_result)
    return xp.stack([result(rows, i) for i in range(rows.shape[0])])


def whole(bench: Bench) -> Iterator[Row]:
    def program(
        name: str, function: Function, side: int, make: Function, tolerance: float = 1e-5, group: str = ""
    ) -> Workload:
        inputs = (lambda random: make(random, (side, side)),)
        return Workload(
            f"{name}, {side}²", function, inputs, tolerance=tolerance, group=group or f"{name}, {side}²"
        )

    def noise(random: Any, shape: tuple[int, int]) -> Any:
        return random.standard_normal(shape, np.float32)

    def dominant(random: Any, shape: tuple[int, int]) -> Any:
        return random.random(shape, np.float32) + shape[0] * np.eye(shape[0], dtype=np.float32)

    small, large = (2048, 4096) if bench.on_gpu else (256, 512)
    programs = [
        program("conjugate gradients", conjugate_gradients, small, noise, tolerance=1e-3),
        program("FDTD", fdtd, large, noise),
        program("life", life, large, lambda random, shape: random.integers(0, 2, shape, np.uint8)),
        program("Gaussian elimination", elimination, 300, dominant, group=TINY),
        Workload(
            "a stack of 1,000 results of 100",
            stacked,
            (lambda random: noise(random, (1000, 100)),),
            group=TINY,
        ),
    ]
    peers = [CompiledSteps(peer.device) if isinstance(peer, Compiled) else peer for peer in bench.peers]
    return measure_all(programs, dataclasses.replace(bench, peers=peers), 0)


if __name__ == "__main__":
    import compare

    sys.argv.insert(1, "programs")
    sys.exit(compare.main())
