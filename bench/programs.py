#!/usr/bin/env python3
"""Whole programs, as plain loops with no `eval`. Running this file is running `compare.py programs`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from measure import measure_all
from peers import Bench, Function
from timing import Row
from workloads import Workload

STEPS = 50
GROUP = "Whole programs"


def conjugate_gradients(xp: Any, b: Any) -> Any:
    """Solves a screened Poisson equation on a torus, and reads the residual in each step."""

    def apply(u: Any) -> Any:
        return 4.01 * u - xp.roll(u, 1, 0) - xp.roll(u, -1, 0) - xp.roll(u, 1, 1) - xp.roll(u, -1, 1)

    x, r, p = xp.zeros_like(b), b, b
    squared = xp.sum(r * r)
    for _ in range(STEPS):
        q = apply(p)
        alpha = squared / xp.sum(p * q)
        x = x + alpha * p
        r = r - alpha * q
        previous, squared = squared, xp.sum(r * r)
        if float(squared) < 1e-12:
            break
        p = r + squared / previous * p
    return x


def fdtd(xp: Any, start: Any) -> Any:
    """Yee's scheme for a transverse magnetic wave in a metal box."""
    ez, hx, hy = xp.copied(start), xp.zeros_like(start), xp.zeros_like(start)
    for _ in range(STEPS):
        hx[:, :-1] -= 0.5 * (ez[:, 1:] - ez[:, :-1])
        hy[:-1] += 0.5 * (ez[1:] - ez[:-1])
        ez[1:-1, 1:-1] += 0.5 * (hy[1:-1, 1:-1] - hy[:-2, 1:-1] - hx[1:-1, 1:-1] + hx[1:-1, :-2])
    return ez


def life(xp: Any, board: Any) -> Any:
    """Conway's game on a torus."""
    shifts = [(i, j) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j]
    for _ in range(STEPS):
        neighbours = sum(xp.roll(board, shift, (0, 1)) for shift in shifts)
        alive = (neighbours == 3) | ((board == 1) & (neighbours == 2))
        board = xp.asarray(alive, dtype=xp.uint8)
    return board


def elimination(xp: Any, matrix: Any) -> Any:
    """Makes a diagonally dominant matrix upper triangular."""
    a = xp.copied(matrix)
    for k in range(a.shape[0] - 1):
        factors = a[k + 1 :, k] / a[k, k]
        a[k + 1 :, k:] -= factors[:, None] * a[k, k:]
    return a


def stacked(xp: Any, rows: Any) -> Any:
    """Collects a small result for each row in a list."""
    return xp.stack([rows[i] * rows[i] + i for i in range(rows.shape[0])])


def whole(bench: Bench) -> Iterator[Row]:
    def program(
        name: str, function: Function, side: int, make: Function, tolerance: float = 1e-5
    ) -> Workload:
        return Workload(
            f"{name}, {side}²",
            function,
            (lambda random: make(random, (side, side)),),
            tolerance=tolerance,
            compiled=False,
            group=GROUP,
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
        program("Gaussian elimination", elimination, 300, dominant),
        Workload(
            "a stack of 1,000 results of 100",
            stacked,
            (lambda random: noise(random, (1000, 100)),),
            compiled=False,
            group=GROUP,
        ),
    ]
    return measure_all(programs, bench, 0)


if __name__ == "__main__":
    import compare

    sys.argv.insert(1, "programs")
    sys.exit(compare.main())
