#!/usr/bin/env python3
"""Prints kernels/polynomials.cl. Needs mpmath and two minutes; the build does not run it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mpmath as mp

mp.mp.dps = 60

Function = Callable[[Any], Any]
PRECISION = {"single": 24, "f64": 53}
GRID = 400


@dataclass
class Fit:
    name: str
    meaning: str
    function: Function
    weight: Function  # how much an error of the polynomial matters to its user's result
    kinds: dict[str, tuple[int, float, float]]  # the number of terms, and the interval


def of_root(function: Function) -> Function:
    return lambda z: function(mp.sqrt(z))


def log_series(z: Any) -> Any:
    return (2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 2) / z


def normal_tail(u: Any) -> Any:
    x = 6 / (1 - u) - 3
    return mp.ncdf(-x) * mp.exp(x * x / 2) * (x + 3)


FITS = [
    Fit(
        "exp",
        "exp(r) = 1 + r + r^2 p(r)",
        lambda r: (mp.expm1(r) - r) / r**2,
        lambda r: abs(r) + 0.01,
        {"single": (5, -0.3467, 0.3468), "f64": (11, -0.3467, 0.3468)},
    ),
    Fit(
        "log",
        "log((1 + s) / (1 - s)) = 2 s + s^3 p(s^2)",
        log_series,
        lambda z: z,
        {"single": (3, 0, 0.02944), "f64": (7, 0, 0.02944)},
    ),
    Fit(
        "fine_log",
        "log((1 + s) / (1 - s)) = 2 s + 2 s^3 / 3 + s^5 p(s^2)",
        lambda z: (log_series(z) - mp.mpf(2) / 3) / z,
        lambda z: z * z,
        {"single": (3, 0, 0.02944), "f64": (8, 0, 0.02944)},
    ),
    Fit(
        "sin",
        "sin(r) = r + r^3 p(r^2)",
        of_root(lambda r: (mp.sin(r) - r) / r**3),
        lambda z: z,
        {"single": (3, 0, 0.7), "f64": (6, 0, 0.62)},
    ),
    Fit(
        "cos",
        "cos(r) = 1 + r^2 p(r^2)",
        of_root(lambda r: (mp.cos(r) - 1) / r**2),
        lambda z: z,
        {"single": (4, 0, 0.7), "f64": (7, 0, 0.62)},
    ),
    Fit(
        "erf",
        "erf(x) = x + x p(x^2)",
        of_root(lambda x: mp.erf(x) / x - 1),
        lambda _: 1,
        {"single": (7, 0, 1), "f64": (12, 0, 1)},
    ),
    Fit(
        "erfc",
        "erfc(x) = exp(p(x - 1))",
        lambda t: mp.log(mp.erfc(t + 1)),
        lambda t: mp.erfc(t + 1),
        {"single": (7, 0, 3), "f64": (17, 0, 5)},
    ),
    Fit(
        "normal_tail",
        "erfc(x / sqrt(2)) / 2 = exp(-x^2 / 2) p((x - 3) / (x + 3)) / (x + 3)",
        normal_tail,
        lambda u: 1 / normal_tail(u),
        {"single": (9, -1, 0.67), "f64": (23, -1, 0.87)},
    ),
]


def minimax(points: list[Any], values: list[Any], weights: list[Any], powers: range) -> list[Any]:
    """Remez's exchange on a grid, one point at a time."""
    count = len(powers)
    # Dividing out the lowest power leaves an ordinary polynomial, whose error alternates.
    values = [v / x**powers.start for x, v in zip(points, values, strict=True)]
    weights = [w * abs(x) ** powers.start for x, w in zip(points, weights, strict=True)]
    nodes = [round((i + 0.5) * len(points) / (count + 1)) for i in range(count + 1)]
    while True:
        rows = [
            [points[n] ** k for k in range(count)] + [(-1) ** i / weights[n]] for i, n in enumerate(nodes)
        ]
        *terms, level = mp.lu_solve(mp.matrix(rows), [values[n] for n in nodes])
        errors = [
            (mp.polyval(terms[::-1], x) - v) * w for x, v, w in zip(points, values, weights, strict=True)
        ]
        worst = max(range(len(points)), key=lambda n: abs(errors[n]))
        if abs(errors[worst]) <= abs(level) * 1.001:
            return terms
        nodes = sorted([*nodes, worst])
        at = nodes.index(worst)
        alike = [i for i in (at - 1, at + 1) if 0 <= i < len(nodes) and errors[nodes[i]] * errors[worst] > 0]
        del nodes[alike[0] if alike else -1 if at == 0 else 0]


def coefficients(fit: Fit, kind: str) -> list[float]:
    """Rounds one coefficient at a time, and lets the higher ones make up for it."""
    count, low, high = fit.kinds[kind]
    points = [low + (high - low) * (1 - mp.cospi((i + 0.5) / GRID)) / 2 for i in range(GRID)]
    values = [fit.function(x) for x in points]
    weights = [mp.mpf(fit.weight(x)) for x in points]
    result = []
    for power in range(count):
        exact = minimax(points, values, weights, range(power, count))[0]
        with mp.workprec(PRECISION[kind]):
            result.append(float(+exact))
        values = [v - result[-1] * x**power for x, v in zip(points, values, strict=True)]
    return result


def literal(value: float, kind: str) -> str:
    digits, exponent = value.hex().split("p")
    return f"{digits.rstrip('0').rstrip('.')}p{exponent}{'f' if kind == 'single' else ''}"


def main() -> None:
    print("/* Minimax polynomials p, as build-aux/fit-polynomials.py prints them. */")
    for fit in FITS:
        for kind in fit.kinds:
            highest, *others = [literal(c, kind) for c in reversed(coefficients(fit, kind))]
            print(f"\n/// {fit.name}_polynomial: {kind}")
            print(f"/* {fit.meaning}, fitted on {list(fit.kinds[kind][1:])} */")
            print(f"INLINE T FN({fit.name}_polynomial)(T x)\n{{\n    T p = {highest};")
            for c in others:
                print(f"    p = fma(p, x, (T){c});")
            print("    return p;\n}")


if __name__ == "__main__":
    main()
