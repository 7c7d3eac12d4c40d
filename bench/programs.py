#!/usr/bin/env python3
"""Times whole programs, as plain loops with no `eval`, against PyTorch on a GPU or NumPy on a CPU."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from cases import Case, main

STEPS = 50


def copy(x: Any) -> Any:
    return x.clone() if hasattr(x, "clone") else x.copy()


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
    ez, hx, hy = copy(start), xp.zeros_like(start), xp.zeros_like(start)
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
    a = copy(matrix)
    for k in range(a.shape[0] - 1):
        factors = a[k + 1 :, k] / a[k, k]
        a[k + 1 :, k:] -= factors[:, None] * a[k, k:]
    return a


def cases(on_gpu: bool) -> Iterator[Case]:
    small, large = (2048, 4096) if on_gpu else (256, 512)
    yield Case(
        f"conjugate gradients, {small}²",
        lambda random: [random.standard_normal((small, small), np.float32)],
        conjugate_gradients,
        tolerance=1e-3,
    )
    yield Case(f"FDTD, {large}²", lambda random: [random.standard_normal((large, large), np.float32)], fdtd)
    yield Case(f"life, {large}²", lambda random: [random.integers(0, 2, (large, large), np.uint8)], life)
    yield Case(
        "Gaussian elimination, 300²",
        lambda random: [random.random((300, 300), np.float32) + 300 * np.eye(300, dtype=np.float32)],
        elimination,
    )


if __name__ == "__main__":
    sys.exit(main(__doc__, cases))
