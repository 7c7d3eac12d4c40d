"""Sparse products and conjugate gradients. SciPy stands for NumPy, and every side has 32-bit indices."""

from __future__ import annotations

import functools
import importlib
import math
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from peers import Bench, Cltensor, Compiled, CuPy, Peer, PyTorch
from timing import US, Row, Side, in_turns

ENTRIES_PER_ROW = 16
LONGEST_ROW = 1_000_000
BREADTH = 32
CG_ITERATIONS = 200


def _scipy() -> Any:
    return importlib.import_module("scipy.sparse")


def stencil(rows: int) -> Any:
    """The five-point Laplacian of a square grid."""
    side, sparse = math.isqrt(rows), _scipy()
    line = sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    return sparse.csr_array(sparse.kronsum(line, line, format="csr"))


def _with_lengths(lengths: Any, random: Any) -> Any:
    """A square matrix. A row's columns ascend, with one at random in each of as many equal strips."""
    size = len(lengths)
    indptr = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    strips = np.repeat((size // np.maximum(lengths, 1)).astype(np.int32), lengths)
    places = np.arange(indptr[-1], dtype=np.int32) - np.repeat(indptr[:-1], lengths)
    indices = places * strips + random.integers(0, size, indptr[-1], np.int32) % strips
    return _scipy().csr_array((random.random(indptr[-1], np.float32), indices, indptr), shape=(size, size))


def scattered(rows: int) -> Any:
    """The lengths of the rows follow Poisson's distribution."""
    random = np.random.default_rng(0)
    return _with_lengths(random.poisson(ENTRIES_PER_ROW, rows), random)


def power_law(rows: int) -> Any:
    """A graph whose degrees fall off as k^-2.25, with a quarter of its rows empty and one of a million."""
    random = np.random.default_rng(0)
    lengths = np.minimum(4 * random.pareto(1.25, rows), LONGEST_ROW // 2).astype(np.int64)
    lengths[rows // 3] = LONGEST_ROW
    return _with_lengths(lengths, random)


MATRICES = {"stencil": stencil, "random": scattered, "power law": power_law}

# Each with the shape of its dense operand, for a matrix of that many rows.
PRODUCTS: dict[str, tuple[Callable[[Any, Any], Any], Callable[[int], tuple[int, ...]]]] = {
    "A @ x": (lambda a, x: a @ x, lambda rows: (rows,)),
    f"A @ X of {BREADTH} columns": (lambda a, x: a @ x, lambda rows: (rows, BREADTH)),
}


def _name_of(peer: Peer) -> str:
    return "SciPy" if type(peer) is Peer else peer.name


def _put(peer: Peer, a: Any) -> Any:
    if isinstance(peer, Cltensor):
        return peer.sparse.csr_array(a)
    if isinstance(peer, CuPy):
        return importlib.import_module("cupyx.scipy.sparse").csr_matrix(a)
    if not isinstance(peer, PyTorch):
        return a
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it calls its CSR tensors a beta
        return peer.sparse_csr_tensor(*map(peer.put, (a.indptr, a.indices, a.data)), a.shape)


def _compare(name: str, sides: dict[Peer, Callable[[], Any]], tolerance: float, on_gpu: bool) -> Row:
    """The first side is ours. Every so many rows of the results are compared."""
    results = {}
    for peer, call in sides.items():
        y = call()
        results[_name_of(peer)] = peer.get(peer.contiguous(y[:: y.shape[0] // 2**16 | 1]))
    ours = results.pop(US).astype(np.float64)
    wrong = [
        side
        for side, y in results.items()
        if not np.linalg.norm(ours - y) <= tolerance * np.linalg.norm(ours)
    ]
    seconds = in_turns({_name_of(peer): Side(call, peer.wait) for peer, call in sides.items()}, on_gpu)
    return Row(name, seconds, wrong=wrong)


def _peers(bench: Bench) -> list[Peer]:
    return [Cltensor(), *(peer for peer in bench.peers if not isinstance(peer, Compiled))]


def products(bench: Bench) -> Iterator[Row]:
    rows, peers = 1 << (22 if bench.on_gpu else 20), _peers(bench)
    random = np.random.default_rng(1)
    for kind, make in MATRICES.items():
        matrix = functools.cache(functools.partial(make, rows))
        for dtype in np.float32, np.float64:
            for product, (function, shape) in PRODUCTS.items():
                name = f"{product}, {kind}, f{np.finfo(dtype).bits}"
                if not bench.wants(name):
                    continue
                a, x = matrix().astype(dtype, copy=False), random.random(shape(rows), dtype)
                sides: dict[Peer, Callable[[], Any]] = {
                    peer: functools.partial(
                        peer.prepare(lambda xp, a, x, function=function: function(a, x)),
                        _put(peer, a),
                        peer.put(x),
                    )
                    for peer in peers
                }
                # The peers may add up the longest row one term after another.
                yield _compare(name, sides, 1e-3 if dtype is np.float32 else 1e-10, bench.on_gpu)


def _solver(peer: Peer, a: Any, b: Any) -> Callable[[], Any]:
    """With Jacobi's preconditioner, and too few iterations to converge, so that every side makes all."""
    matrix, b = _put(peer, a), peer.put(b)
    if isinstance(peer, Cltensor):
        return lambda: peer.started(peer.sparse.linalg.cg(matrix, b, maxiter=CG_ITERATIONS)[0])
    package = "cupyx.scipy.sparse.linalg" if isinstance(peer, CuPy) else "scipy.sparse.linalg"
    linalg, weights = importlib.import_module(package), peer.put(1 / a.diagonal())
    jacobi = linalg.LinearOperator(a.shape, lambda r: weights * r, dtype=a.dtype)
    return lambda: linalg.cg(matrix, b, M=jacobi, maxiter=CG_ITERATIONS)[0]


def solvers(bench: Bench) -> Iterator[Row]:
    """PyTorch has no such solver."""
    peers = [peer for peer in _peers(bench) if not isinstance(peer, PyTorch)]
    for side in (256, 2048) if bench.on_gpu else (256, 1024):
        name = f"{CG_ITERATIONS} iterations on a grid of {side}², f64"
        if bench.wants(name) and len(peers) > 1:
            a, b = stencil(side * side), np.random.default_rng(0).random(side * side)
            row = _compare(name, {peer: _solver(peer, a, b) for peer in peers}, 1e-8, bench.on_gpu)
            row.group = "Sparse conjugate gradients"
            yield row
