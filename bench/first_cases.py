"""The programs whose first run first_runs.py times. Running this file runs one of them on one library."""

from __future__ import annotations

import importlib
import json
import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from peers import Cltensor, Compiled, CuPy, Function, Peer

# What is timed, once a case has made its inputs. It gives arrays that the libraries must agree on.
Program = Callable[[], list[Any]]

LIBRARIES: dict[str, Callable[[], Peer]] = {
    Cltensor.name: Cltensor,
    Peer.name: Peer,
    CuPy.name: CuPy,
    Compiled.name: lambda: Compiled("cuda"),
}


def _bound(xp: Peer, function: Function) -> Function:
    """Under torch.compile it may fall into several graphs, and adapts to changing shapes as it sees fit."""
    call = xp.compile(function) if isinstance(xp, Compiled) else function
    return lambda *arrays: call(xp, *arrays)


def _uniform(xp: Peer, seed: int, *shape: int) -> Any:
    return xp.put(np.random.default_rng(seed).random(shape, np.float32))


def one_expression(xp: Peer) -> Program:
    a, b = _uniform(xp, 0, 1000), _uniform(xp, 1, 1000)
    return lambda: [xp.get(_bound(xp, lambda xp, a, b: xp.exp(-a * a) * b + 1)(a, b))]


def _fifteen(xp: Any, a: Any, b: Any, indices: Any) -> list[Any]:
    matrix, changed = xp.reshape(a, (25, 40)), xp.copied(b)
    changed[100:200] = a[:100] * 2
    return [
        a + 2 * b,
        xp.sin(a) * xp.exp(-b),
        xp.where(a > b, a, 0.5),
        indices % 7 + indices // 3,
        xp.sum(a * b),
        xp.max(matrix, axis=0),
        xp.argmin(matrix, axis=1),
        (a - xp.mean(a)) / xp.sqrt(xp.mean(a * a)),
        xp.cumsum(a),
        xp.sort(a),
        a[indices],
        a[b > 0.5],
        xp.concatenate([a[500:], b[:500]], 0),
        matrix @ matrix.T,
        changed,
    ]


def fifteen_statements(xp: Peer) -> Program:
    arrays = _uniform(xp, 0, 1000), _uniform(xp, 1, 1000), xp.put(np.random.default_rng(2).permutation(1000))
    return lambda: [xp.get(result) for result in _bound(xp, _fifteen)(*arrays)]


def derivative(xp: Peer) -> Program:
    differentiate = importlib.import_module("scipy.differentiate")
    x = _uniform(xp, 0, 4)
    return lambda: [xp.get(differentiate.derivative(xp.exp, x).df)]


def gaussian_mixture(xp: Peer) -> Program:
    importlib.import_module("sklearn").set_config(array_api_dispatch=True)
    model = importlib.import_module("sklearn.mixture").GaussianMixture(
        3, covariance_type="diag", init_params="random", random_state=0
    )
    random = np.random.default_rng(0)
    rows = xp.put(
        (random.normal(size=(3, 100, 4)) + random.normal(0, 4, (3, 1, 4))).reshape(300, 4).astype("f4")
    )
    return lambda: [xp.get(model.fit(rows).means_)]


def _kmeans_step(xp: Any, points: Any, centroids: Any, clusters: Any) -> tuple[Any, Any]:
    labels = xp.argmin(xp.sum((points[:, None] - centroids) ** 2, axis=2), axis=1)
    member = (labels[:, None] == clusters)[..., None]
    return labels, xp.sum(xp.where(member, points[:, None], 0), axis=0) / xp.sum(member, axis=0)


def kmeans(xp: Peer) -> Program:
    """The algorithm of examples/kmeans.c, on the file that first_runs.py has put in the working directory."""

    def program() -> list[Any]:
        points, clusters = xp.put(np.load("digits.npy").astype(np.float32)), xp.put(np.arange(10))
        step = _bound(xp, _kmeans_step)
        previous, (labels, centroids) = None, step(points, points[:10], clusters)
        while previous is None or bool(xp.any(labels != previous)):
            previous, (labels, centroids) = labels, step(points, centroids, clusters)
        return [xp.get(centroids)]

    return program


# The sizes of all-MiniLM-L6-v2.
WORDS, POSITIONS, WIDTH, HEADS, HIDDEN, LAYERS = 30522, 512, 384, 12, 1536, 6


def _normalized(xp: Any, x: Any, gain: Any, bias: Any) -> Any:
    centred = x - xp.mean(x, axis=-1, keepdims=True)
    return centred / xp.sqrt(xp.mean(centred * centred, axis=-1, keepdims=True) + 1e-12) * gain + bias


def _encoder_layer(
    xp: Any, x: Any, mask: Any, weights: list[Any], biases: list[Any], norms: list[Any]
) -> Any:
    def dense(x: Any, number: int) -> Any:
        return x @ weights[number].T + biases[number]

    split = (x.shape[0], x.shape[1], HEADS, WIDTH // HEADS)
    q, k, v = (xp.permute(xp.reshape(dense(x, number), split), (0, 2, 1, 3)) for number in range(3))
    scores = q @ xp.permute(k, (0, 1, 3, 2)) * split[3] ** -0.5 + (mask[:, None, None] - 1) * 1e4
    shares = xp.exp(scores - xp.max(scores, axis=-1, keepdims=True))
    mixed = (shares / xp.sum(shares, axis=-1, keepdims=True)) @ v
    x = _normalized(xp, x + dense(xp.reshape(xp.permute(mixed, (0, 2, 1, 3)), x.shape), 3), *norms[:2])
    hidden = dense(x, 4)
    return _normalized(xp, x + dense(hidden * (1 + xp.erf(hidden * 0.5**0.5)) / 2, 5), *norms[2:])


def encoder(xp: Peer) -> Program:
    random = np.random.default_rng(0)

    def noise(*shape: int, mean: float = 0) -> Any:
        return xp.put(random.standard_normal(shape, np.float32) / 50 + mean)

    shapes = [(WIDTH, WIDTH)] * 4 + [(HIDDEN, WIDTH), (WIDTH, HIDDEN)]
    words, positions, layer = noise(WORDS, WIDTH), noise(POSITIONS, WIDTH), _bound(xp, _encoder_layer)
    layers = [
        (
            [noise(*shape) for shape in shapes],
            [noise(shape[0]) for shape in shapes],
            [noise(WIDTH, mean=mean) for mean in (1, 0, 1, 0)],
        )
        for _ in range(LAYERS)
    ]

    def embed(batch: int, length: int) -> Any:
        tokens = xp.put(random.integers(0, WORDS, (batch, length)))
        mask = xp.put((np.arange(length) < random.integers(1, length + 1, (batch, 1))).astype(np.float32))
        x = _normalized(xp, words[tokens] + positions[:length], *layers[0][2][:2])
        for parameters in layers:
            x = layer(x, mask, *parameters)
        return xp.get(xp.sum(x * mask[..., None], axis=1) / xp.sum(mask, axis=1, keepdims=True))

    embed(8, 32)
    return lambda: [embed(int(random.integers(1, 17)), int(random.integers(4, 129))) for _ in range(100)]


@dataclass
class Case:
    prepare: Callable[[Peer], Program]
    package: str = ""  # whose own code it runs, which torch.compile is not made for
    from_start: bool = False  # the time is that of the whole process


KMEANS = "k-means on the digits, from process start"

CASES = {
    "One expression on 1,000 elements": Case(one_expression),
    "Fifteen statements on 1,000 elements": Case(fifteen_statements),
    "SciPy's derivative on 4 elements": Case(derivative, "scipy"),
    "scikit-learn's GaussianMixture on 300 rows": Case(gaussian_mixture, "sklearn"),
    KMEANS: Case(kmeans, from_start=True),
    "MiniLM on 100 random shapes, after one batch": Case(encoder),
}


def _builds(xp: Peer) -> list[int]:
    if not isinstance(xp, Cltensor):
        return []
    counters = xp.counters()
    return [counters["compiles"], counters["compiles_awaited"]]


def main(case: str, library: str) -> None:
    os.environ["SCIPY_ARRAY_API"] = "1"
    xp = LIBRARIES[library]()
    program = CASES[case].prepare(xp)
    xp.wait()
    before, start = _builds(xp), time.perf_counter()
    results = program()
    seconds = time.perf_counter() - start
    builds = [now - then for now, then in zip(_builds(xp), before, strict=True)]
    digest = [float(np.abs(result).sum(dtype=np.float64)) for result in results]
    print(json.dumps({"seconds": seconds, "builds": builds, "digest": digest}))


if __name__ == "__main__":
    main(*sys.argv[1:])
