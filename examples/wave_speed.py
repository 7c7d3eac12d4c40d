#!/usr/bin/env python3
"""Recovers the speed of waves in two layers of ground, from what a row of sensors on top has recorded.

The simulation is ordinary NumPy, with slices and `+=`. Its gradient tells how to change the speeds.
"""

from __future__ import annotations

from typing import Any

import cltensor.numpy as np

SIZE = 96  # cells along each side
TRUE_SPEEDS = [0.45, 0.6]  # in cells per step
FIRST_GUESS = [0.5, 0.5]
LONGEST_MOVE = 0.03  # of a speed, in one iteration
STEPS_PER_CHECKPOINT = 24


def advance(height: Any, velocity: Any, stiffness: Any) -> Any:
    """Changes the first two in place, and returns what the sensors record meanwhile."""
    record = np.zeros((STEPS_PER_CHECKPOINT, height.shape[1]), np.float32)
    for step in range(STEPS_PER_CHECKPOINT):
        around = height[:-2, 1:-1] + height[2:, 1:-1] + height[1:-1, :-2] + height[1:-1, 2:]
        velocity[1:-1, 1:-1] += stiffness * (around - 4 * height[1:-1, 1:-1])
        height += velocity
        record[step] = height[4]
    return record


def simulate(speeds: Any) -> Any:
    """A bump in the lower layer spreads, crosses into the upper one, and reaches the sensors."""
    place = np.linspace(0, 1, SIZE, dtype=np.float32)
    height = np.exp(-((place[:, None] - 0.7) ** 2 + (place - 0.5) ** 2) / 0.01)
    velocity = np.zeros_like(height)
    stiffness = np.where(place[1:-1, None] < 0.4, speeds[0], speeds[1]) ** 2
    # Only the state at each checkpoint is kept. The steps between run again in the backward pass.
    stretches = range(2 * SIZE // STEPS_PER_CHECKPOINT)
    return np.concatenate([np.checkpoint(advance)(height, velocity, stiffness) for _ in stretches])


def main() -> None:
    measured = simulate(np.array(TRUE_SPEEDS, np.float32))

    def misfit(speeds: Any) -> Any:
        return np.sum((simulate(speeds) - measured) ** 2) / np.sum(measured**2)

    # The BFGS method, which learns the inverse of the curvature from the gradients.
    speeds, inverse = np.array(FIRST_GUESS, np.float32), 0.002 * np.eye(2, dtype=np.float32)
    value, gradient = np.value_and_grad(misfit)(speeds)
    for iteration in range(30):
        print(f"{iteration:2}: misfit {value:.2e} at speeds {speeds[0]:.4f} and {speeds[1]:.4f}")
        if value < 1e-8:
            break
        move = -inverse @ gradient
        move *= np.minimum(1, LONGEST_MOVE / abs(move).max())
        speeds += move
        value, next_gradient = np.value_and_grad(misfit)(speeds)
        change, gradient = next_gradient - gradient, next_gradient
        if move @ change > 0:
            turn = np.eye(2, dtype=np.float32) - np.outer(move, change) / (move @ change)
            inverse = turn @ inverse @ turn.T + np.outer(move, move) / (move @ change)
        else:
            inverse *= 4
    print(f"the true speeds are {TRUE_SPEEDS[0]:.4f} and {TRUE_SPEEDS[1]:.4f}")


if __name__ == "__main__":
    main()
