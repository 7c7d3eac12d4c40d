"""Reductions and scans with any function of two arrays, for the ufuncs that the library cannot reduce."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import cltensor
from cltensor import Array

Combine: TypeAlias = Callable[[Array, Array], Array]


def fold_as_tree(combine: Combine, x: Array) -> Array:
    """Reduces the first axis, which is not empty, by halves. The order of the operands must not matter."""
    while (length := x.shape[0]) > 1:
        half = length // 2
        pairs = combine(x[:half], x[half : 2 * half])
        x = cltensor.concat([pairs, x[-1:]]) if length % 2 else pairs
    return cltensor.copy(x[0])


def scan_by_doubling(combine: Combine, x: Array) -> Array:
    """The running results along the first axis, of an associative function."""
    x, reach = cltensor.copy(x), 1
    while reach < x.shape[0]:
        x = cltensor.concat([x[:reach], combine(x[:-reach], x[reach:])])
        cltensor.eval(x)  # The next step reads each element twice.
        reach *= 2
    return x


def scan_in_turn(combine: Combine, x: Array) -> Array:
    """The same for any function, with one step for each position."""
    results = list(x[:1])
    for row in x[1:]:
        results.append(combine(results[-1], row))
    return cltensor.stack(results) if results else cltensor.copy(x)


def _per_row(mask: Array, x: Array) -> Array:
    return mask.reshape(mask.shape + (1,) * (x.ndim - 1))


def extend_by_runs(
    combine: Combine, results: Array, x: Array, starts: Array, lengths: Array, *, associative: bool
) -> Array:
    """Combines each of `results` with a run of the rows of x. It waits to learn the longest length."""
    longest = int(cltensor.max(lengths)) if lengths.size else 0
    if not associative:
        for step in range(longest):
            rows = x[cltensor.minimum(starts + step, x.shape[0] - 1)]
            results = cltensor.where(_per_row(lengths > step, x), combine(results, rows), results)
        return results
    # Row i of `spans` combines `width` rows from i on. A run takes one span for each bit of its length.
    spans, width = x, 1
    while width <= longest:
        rows = spans[cltensor.minimum(starts, spans.shape[0] - 1)]
        results = cltensor.where(_per_row((lengths & width) != 0, x), combine(results, rows), results)
        starts = starts + (lengths & width)
        if 2 * width <= longest:
            spans = combine(spans[:-width], spans[width:])
        width *= 2
    return results
