"""Solvers and factorizations, of large matrices and of stacks of small ones, against the plain peer."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from peers import Bench, Cltensor, Peer
from timing import US, Row, Side, in_turns

import cltensor

CHECKED_MATRICES = 64


@dataclass
class Task:
    call: Callable[[Any, Any, Any], Any]  # from a library's `linalg`, the matrices and the right sides
    rebuild: Callable[..., Any]  # the matrices, from those and the results; or the right sides, for a solve
    hermitian: bool = False


TASKS = {
    "Cholesky": Task(lambda la, a, b: (la.cholesky(a),), lambda a, x: x @ x.mT, hermitian=True),
    "solve": Task(lambda la, a, b: (la.solve(a, b),), lambda a, x: a @ x),
    "inverse": Task(lambda la, a, b: (la.inv(a),), lambda a, x: a @ x @ a),
    "QR": Task(lambda la, a, b: tuple(la.qr(a)), lambda a, q, r: q @ r),
    "eigh": Task(
        lambda la, a, b: tuple(la.eigh(a)), lambda a, w, v: v * w[..., None, :] @ v.mT, hermitian=True
    ),
    "SVD": Task(
        lambda la, a, b: tuple(la.svd(a, full_matrices=False)), lambda a, u, s, v: u * s[..., None, :] @ v
    ),
}

STACKED = ("solve", "Cholesky", "QR", "eigh", "SVD")
GPU_CASES = [
    (("solve", "Cholesky"), (1 << 20, 3, 3)),
    (STACKED, (16384, 16, 16)),
    (STACKED, (1024, 64, 64)),
    (("Cholesky", "solve", "inverse", "QR"), (4096, 4096)),
    (("QR", "SVD"), (1 << 20, 64)),
    (("eigh", "SVD"), (2048, 2048)),
]
CPU_CASES = [
    (STACKED, (1 << 16, 3, 3)),
    (STACKED, (8192, 8, 8)),
    (STACKED, (2048, 16, 16)),
    (("Cholesky", "solve", "inverse", "QR"), (2048, 2048)),
    (("QR", "SVD"), (1 << 16, 64)),
    (("eigh", "SVD"), (1024, 1024)),
]


def operands(task: Task, shape: tuple[int, ...], dtype: str) -> tuple[Any, Any]:
    """Normal elements, which need pivoting. A Hermitian matrix has enough on its diagonal to be definite."""
    random, n = np.random.default_rng(0), shape[-1]
    a = random.standard_normal(shape, np.float32).astype(dtype)
    if task.hermitian:
        a = a + a.mT + (4 * n**0.5 + 12) * np.eye(n, dtype=dtype)
    return a, random.standard_normal((*shape[:-1], 1)).astype(dtype)


def is_right(name: str, side: Peer, a: Any, b: Any, results: tuple[Any, ...]) -> bool:
    """By the backward error, since factors differ in their signs and solutions by the condition."""
    count = CHECKED_MATRICES if a.ndim > 2 else None
    a, b, found = a[:count], b[:count], [side.get(each[:count]) for each in results]
    error = TASKS[name].rebuild(a, *found) - (b if name == "solve" else a)
    scale = abs(a).max() * (max(1, abs(found[0]).max()) * a.shape[-1] if name in ("solve", "inverse") else 1)
    # A peer need only meet LAPACK's own bound: PyTorch's large SVD on a GPU stops short of ours.
    roundings = 1000 if isinstance(side, Cltensor) else max(1000, 30 * a.shape[-1])
    return bool(abs(error).max() <= roundings * np.finfo(a.dtype).eps * scale)


def compare(name: str, title: str, a: Any, b: Any, peers: dict[str, Peer], on_gpu: bool) -> Row:
    def started(peer: Peer, x: Any, y: Any) -> Any:
        results = TASKS[name].call(peer.linalg, x, y)
        if isinstance(peer, Cltensor):
            cltensor.eval(*results)
        return results

    def side(peer: Peer) -> Side:
        x, y = peer.put(a), peer.put(b)
        if not is_right(name, peer, a, b, started(peer, x, y)):
            wrong.append(peer.name)
        return Side(lambda: started(peer, x, y), peer.wait)

    wrong: list[str] = []
    return Row(title, in_turns({key: side(peer) for key, peer in peers.items()}, on_gpu), wrong=wrong)


def cases(on_gpu: bool) -> Iterator[tuple[str, str, tuple[int, ...], str]]:
    for names, shape in GPU_CASES if on_gpu else CPU_CASES:
        size = (
            f"{shape[-1]}²"
            if shape[-1] == shape[-2]
            else f"{shape[-2]:,} \N{MULTIPLICATION SIGN} {shape[-1]}"
        )
        for name in names:
            for dtype in "float32", "float64":
                count = f"{shape[0]:,} of " * (len(shape) > 2)
                yield name, f"{name}, {count}{size}, f{dtype[5:]}", shape, dtype


def factorizations(bench: Bench) -> Iterator[Row]:
    peers = {US: Cltensor(), bench.peers[0].name: bench.peers[0]}
    for name, title, shape, dtype in cases(bench.on_gpu):
        if bench.wants(title):
            yield compare(name, title, *operands(TASKS[name], shape, dtype), peers, bench.on_gpu)
