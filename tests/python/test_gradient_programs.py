"""Seeded random programs with aliased writes. NumPy runs the same text, and gives central differences."""

import os
import random

import numpy
import pytest

import cltensor.numpy as np

SCALE, FIRST_SEED = int(os.environ.get("TEST_SCALE", "1")), int(os.environ.get("TEST_SEED", "0"))
SIDE = 6
NAMES = ["a", "b", "c"]


class Writer:
    """Writes a program on three arrays of SIDE x SIDE. It is smooth, and its numbers stay moderate."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def span(self, length):
        step = self.random.choice([1, 1, 1, -1, *([2, -2] if 2 * length - 1 <= SIDE else [])])
        reach = (length - 1) * abs(step)
        start = self.random.randrange(SIDE - reach)
        if step > 0:
            return f"{start}:{start + reach + 1}:{step}"
        return f"{start + reach}:{start - 1 if start else ''}:{step}"

    def indices(self, length):
        return f"np.array({[self.random.randrange(-SIDE, SIDE) for _ in range(length)]})"

    def place(self, rows, columns):
        """Elements of that shape that can be written."""
        name, kind = self.random.choice(NAMES), self.random.randrange(6)
        if kind == 0:
            start = self.random.randrange(SIDE * SIDE - rows * columns + 1)
            return f"{name}.reshape(-1)[{start}:{start + rows * columns}].reshape({rows}, {columns})[...]"
        if kind == 1:
            return f"{name}[{self.indices(rows)}, {self.span(columns)}]"
        return f"{name}{'.T' if kind == 2 else ''}[{self.span(rows)}, {self.span(columns)}]"

    def expression(self, rows, columns, depth=2):
        def inner(shape=(rows, columns)):
            return self.expression(*shape, depth - 1)

        other, name = self.random.randint(1, SIDE), self.random.choice(NAMES)
        choices = [
            lambda: self.place(rows, columns),
            lambda: f"np.sin({inner()})",
            lambda: f"({inner()} * np.cos({inner((1, columns))}))",
            lambda: f"({inner()} - {inner((rows, 1))} / 2)",
            lambda: f"({inner()} / (2 + np.square({inner()})))",
            lambda: f"({inner()} * {name}[{other - 1}, {rows - 1}] / 2)",
            lambda: f"({inner((rows, other))} @ {inner((other, columns))} / {other})",
            lambda: f"({inner()} + {inner((other, columns))}.mean(axis=0))",
            lambda: f"np.tanh(np.cumsum({inner()}, axis={other % 2}))",
            lambda: f"np.roll({inner()}, {other}, axis={other % 2})",
            lambda: f"np.concatenate([{inner()}, {inner()}], axis=1)[:, ::2]",
            lambda: f"np.pad({inner()}, 1, {self.random.choice(['constant', 'edge', 'wrap'])!r})[2:, :-2]",
            lambda: f"windows({name}.reshape(-1), {columns})[{other} : {other + rows}]",
            lambda: f"({inner()} + {name}.diagonal()[:{columns}] / 2)",
            lambda: f"np.exp(1j * {inner()}).imag",
        ]
        return choices[self.random.randrange(len(choices)) if depth else 0]()

    def statement(self):
        rows, columns = (self.random.choice([1, 1, 2, 3, 5, SIDE]) for _ in range(2))
        name, kind, value = (
            self.random.choice(NAMES),
            self.random.randrange(9),
            self.expression(rows, columns),
        )
        if kind == 0:
            return f"np.add.at({name}, ({self.indices(rows)}, slice({columns})), {value})"
        if kind == 1:
            return f"{name}[MASK] = np.sin({self.expression(SIDE, SIDE, 1)})[MASK]"
        if kind == 2:
            return f"total = total + np.sum(np.sin({value}))"
        if kind == 3:
            column = f"{self.random.choice(NAMES)}[:, i]"
            return f"for i in range(1, {SIDE}): {name}[i] += np.sin({name}[i - 1] * {column}) / 2"
        operator = self.random.choice(["=", "=", "+=", "-=", "*="])
        # NumPy does not promise what a write through indices reads of its own target.
        value = f"np.cos({value})" if operator == "*=" else f"{value}.copy()"
        return f"{self.place(rows, columns)} {operator} {value}"

    def program(self):
        body = [
            "a, b, c, total = x.copy(), np.cos(x), np.zeros_like(x), 0",
            *(self.statement() for _ in range(8)),
        ]
        body.append("return total + np.sum(np.sin(a + WEIGHTS) + np.sin(b) * WEIGHTS + np.sin(c + 1))")
        return "def program(x):\n" + "".join(f"    {line}\n" for line in body)


def compiled(text, module):
    names = {"np": module, "windows": module.lib.stride_tricks.sliding_window_view}
    names["WEIGHTS"] = module.linspace(-1, 1, SIDE * SIDE).reshape(SIDE, SIDE)
    names["MASK"] = module.arange(SIDE * SIDE).reshape(SIDE, SIDE) % 5 < 2
    exec(text, names)
    return names["program"]


def differences(function, x, step=1e-6):
    moves = numpy.eye(x.size).reshape(-1, *x.shape) * step
    return numpy.reshape([function(x + move) - function(x - move) for move in moves], x.shape) / (2 * step)


def case(seed):
    text = Writer(seed).program()
    print(text)
    x, direction = numpy.random.default_rng(seed).uniform(-1, 1, (2, SIDE, SIDE))
    return compiled(text, np), compiled(text, numpy), x, direction


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + 40 * SCALE))
def test_the_gradient_agrees_with_central_differences(seed):
    ours, theirs, x, _ = case(seed)
    value, gradient = np.value_and_grad(ours)(x)
    assert float(value) == pytest.approx(theirs(x), rel=1e-9)
    expected = differences(theirs, x)
    numpy.testing.assert_allclose(gradient, expected, atol=1e-6 * max(1, abs(expected).max()))


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + 10 * SCALE))
def test_a_checkpoint_and_a_second_derivative_agree_with_them_too(seed):
    ours, _, x, direction = case(seed)
    gradient = np.grad(np.checkpoint(ours) if seed % 2 else ours)
    numpy.testing.assert_allclose(gradient(x), np.grad(ours)(x), atol=1e-10)
    along = np.grad(lambda at: np.sum(gradient(at) * direction))(x)
    expected = numpy.asarray(gradient(x + 1e-6 * direction) - gradient(x - 1e-6 * direction)) / 2e-6
    numpy.testing.assert_allclose(along, expected, atol=1e-6 * max(1, abs(expected).max()))
