"""What recording one operation costs in Python, with the release of its result. No kernel runs."""

import timeit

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
CALLS = 200

names = {"xp": cltensor, "x": cltensor.asarray([[1.0] * 64] * 64), "y": cltensor.asarray([[2.0] * 64] * 64)}
for statement in STATEMENTS:
    best = min(timeit.repeat(statement, globals=names, number=CALLS, repeat=300))
    print(f"{statement:26} {best / CALLS * 1e6:5.2f} µs")
