"""LAPACK's scaled residuals, for each kind of matrix on each way to compute.

Each ratio is an error over epsilon, the size and the norms involved. LAPACK's own tests fail at 30.
"""

import functools
import os

import numpy as np
import pytest

import cltensor as ct
from cltensor import linalg

LIMIT = 10
KINDS = ["random", "graded", "deficient", "clustered", "tiny", "huge", "zeros"]
REGULAR = ["random", "graded", "clustered", "tiny", "huge"]
DTYPES = ["float32", "float64", "complex64", "complex128"]

# The kernels between the factorizations stay generic, since their programs would take minutes on a CPU.
WAYS = {
    "default": {},
    "lanes": {"schedule": "cpu", "lapack": "none", "compile": "never"},
    "groups": {"schedule": "gpu", "compile": "never"},
}

# Sides at the edges of teams, panels and blocks. Long ones are stacked only if the run is scaled up.
SMALL, LARGE = (1, 2, 3, 5, 16, 17), (65, 97)
HUGE = (257, 600) if int(os.environ.get("TEST_SCALE", 1)) > 1 else ()

# A CPU takes seconds to compile for each type, so each way has a real and a complex one unless scaled up.
CASES = [
    (way, dtype)
    for way in WAYS
    for dtype in DTYPES
    if HUGE or (dtype in ("float32", "complex128")) == (way == "groups")
]


@functools.cache
def device_for(way):
    return ct.open_device(**WAYS[way]) if WAYS[way] else ct.default_device()


class Bench:
    def __init__(self, way, dtype):
        self.device, self.dtype = device_for(way), np.dtype(dtype)
        self.info = np.finfo(dtype)
        self.random = np.random.default_rng(0)
        # Past one block of panels, and with more rows than one work-group takes.
        self.sides = SMALL + LARGE + (HUGE or ((270,) if way == "groups" and self.dtype.kind == "f" else ()))

    def normal(self, *shape):
        x = self.random.standard_normal(shape)
        return x + 1j * self.random.standard_normal(shape) if self.dtype.kind == "c" else x

    def values(self, kind, k):
        """Singular values, of which the largest is 1."""
        if kind == "graded":
            return np.geomspace(1, self.info.eps**0.5, k)
        if kind == "deficient":
            return np.where(np.arange(k) < (k + 1) // 2, 1 / np.arange(1, k + 1), 0)
        if kind == "clustered":
            return np.where(np.arange(k) % 2, 0.5, 1) - np.arange(k) // 4 * float(self.info.eps)
        return self.random.uniform(0.05, 1, k) * (kind != "zeros")

    def stack(self, m, n, kinds=KINDS, hermitian=False, definite=False):
        """One matrix of each kind, and the scale of each."""
        k, matrices = min(m, n), []
        scale = {"tiny": float(self.info.tiny / self.info.eps), "huge": float(self.info.max) / 8 / max(m, n)}
        for kind in kinds:
            left = np.linalg.qr(self.normal(m, k))[0]
            right = left if hermitian else np.linalg.qr(self.normal(n, k))[0]
            signs = self.random.choice([-1, 1], k) if hermitian and not definite else 1
            x = (left * self.values(kind, k) * signs) @ right.conj().T
            matrices.append(((x + x.conj().T) / 2 if hermitian else x) * scale.get(kind, 1))
        return np.array(matrices, self.dtype), np.array([scale.get(kind, 1) for kind in kinds])[:, None, None]

    def run(self, function, *operands, **options):
        found = function(*[ct.asarray(each, device=self.device) for each in operands], **options)
        return tuple(map(wide, found)) if isinstance(found, tuple) else wide(found)

    def check(self, error, size, scale=1):
        ratios = norm(error) / (size * float(self.info.eps) * np.maximum(scale, 1e-300))
        assert (ratios < LIMIT).all(), (error.shape, ratios)

    def check_orthonormal(self, q):
        self.check(adjoint(q) @ q - np.eye(q.shape[-1]), q.shape[-2])


def wide(x):
    x = np.asarray(x)
    return x.astype(np.promote_types(x.dtype, float))


def norm(x):
    return abs(x).sum(-2).max(-1)


def adjoint(x):
    return x.conj().swapaxes(-1, -2)


def shapes(bench):
    return [(n, n) for n in bench.sides] + [
        (1, 4),
        (4, 1),
        (7, 3),
        (3, 7),
        (700, 5),
        (5, 700),
        (130, 70),
        (70, 130),
    ]


@pytest.fixture(params=CASES, ids="-".join)
def bench(request):
    return Bench(*request.param)


def test_cholesky(bench):
    for n in bench.sides:
        a, scale = bench.stack(n, n, REGULAR, hermitian=True, definite=True)
        lower = bench.run(linalg.cholesky, np.where(np.tri(n), a, np.nan)) / scale**0.5
        bench.check(lower @ adjoint(lower) - a / scale, n, norm(a / scale))
        assert (np.triu(lower, 1) == 0).all() and (lower.diagonal(0, 1, 2).imag == 0).all()
        upper = bench.run(linalg.cholesky, np.where(np.tri(n).T, a, np.nan), upper=True) / scale**0.5
        assert (upper == adjoint(lower)).all()


def test_lu(bench):
    for m, n in shapes(bench):
        a, scale = bench.stack(m, n)
        p, lower, upper = bench.run(linalg.lu, a)
        bench.check(p @ lower @ (upper / scale) - a / scale, n, norm(a / scale))
        assert (p @ adjoint(p) == np.eye(m)).all() and (np.tril(upper, -1) == 0).all()
        assert (np.triu(lower) == np.eye(*lower.shape[1:])).all() and abs(lower).max() <= 2**0.5 + 1e-6


def test_solve_and_inv(bench):
    for n in bench.sides:
        a, scale = bench.stack(n, n, REGULAR)
        for sides in 1, 70:
            b = (bench.normal(len(a), n, sides) * scale / 64).astype(bench.dtype)
            x = bench.run(linalg.solve, a, b)
            bench.check(a / scale @ x - b / scale, n, norm(a / scale) * norm(x))
        x = bench.run(linalg.inv, a[:-1]) * scale[:-1]
        bench.check((a / scale)[:-1] @ x - np.eye(n), n, norm(a / scale)[:-1] * norm(x))


@pytest.mark.parametrize("upper", [False, True])
def test_triangular_and_cholesky_solves(bench, upper):
    for n in bench.sides:
        a, _ = bench.stack(n, n, REGULAR[:3], hermitian=True, definite=True)
        factor = np.linalg.cholesky(wide(a), upper=upper).astype(bench.dtype)
        kept = np.tri(n).T if upper else np.tri(n)
        b = bench.normal(3, n, 5).astype(bench.dtype)
        x = bench.run(linalg.solve_triangular, np.where(kept, factor, np.nan), b, upper=upper)
        bench.check(factor @ x - b, n, norm(factor) * norm(x))
        unit = np.where(np.eye(n), 1, factor)
        given = np.where(kept - np.eye(n), factor, np.nan)
        x = bench.run(linalg.solve_triangular, given, adjoint(b), upper=upper, left=False, unitriangular=True)
        bench.check(x @ unit - adjoint(b), n, norm(unit) * norm(x))
        x = bench.run(linalg.cholesky_solve, b, factor, upper=upper)
        bench.check(a @ x - b, n, norm(a) * norm(x))


def test_qr(bench):
    for m, n in shapes(bench):
        a, scale = bench.stack(m, n)
        for mode in ("reduced", "complete") if 300 > m > n else ("reduced",):
            q, r = bench.run(linalg.qr, a, mode=mode)
            assert q.shape[-1] == (m if mode == "complete" else min(m, n))
            bench.check(q @ (r / scale) - a / scale, m, norm(a / scale))
            bench.check_orthonormal(q)
            assert (np.tril(r, -1) == 0).all() and (r.diagonal(0, 1, 2).imag == 0).all()
        r, unit = bench.run(linalg.qr, a, mode="r")[1] / scale, a / scale
        bench.check(adjoint(r) @ r - adjoint(unit) @ unit, m, norm(unit) * norm(adjoint(unit)))


def test_qr_keeps_each_columns_own_precision(bench):
    for m, n in (9, 6), (150, 70):
        scales = np.geomspace(float(bench.info.tiny) ** 0.7, float(bench.info.max) ** 0.7, n)
        a = (bench.normal(1, m, n) * scales).astype(bench.dtype)
        q, r = bench.run(linalg.qr, a)
        bench.check(q @ (r / scales) - a / scales, m, norm(a / scales))
        bench.check_orthonormal(q)


def check_eigh(bench, a, scale):
    n = a.shape[-1]
    values, vectors = bench.run(linalg.eigh, np.where(np.tri(n), a, np.nan))
    bench.check(a / scale @ vectors - vectors * (values[:, None] / scale), n, norm(a / scale))
    bench.check_orthonormal(vectors)
    assert (values[:, 1:] >= values[:, :-1]).all()
    alone = bench.run(linalg.eigvalsh, np.where(np.tri(n).T, a, np.nan), UPLO="U")
    bench.check((alone - values)[:, None] / scale, n, norm(a / scale))


def test_eigh(bench):
    for n in bench.sides:
        check_eigh(bench, *bench.stack(n, n, hermitian=True))


def test_eigh_of_matrices_that_deflate(bench):
    for n in 21, 105:
        beside = np.eye(n, k=1) + np.eye(n, k=-1)
        wilkinson = np.diag(abs(np.arange(21.0) - 10)) + beside[:21, :21]
        glued = np.kron(np.eye(n // 21), wilkinson) + 1e-8 * beside
        graded = np.geomspace(1, 1e-18, n)
        special = [
            glued,
            2 * np.eye(n) - beside,
            np.ones((n, n)),
            np.eye(n),
            beside * np.outer(graded, graded),
        ]
        check_eigh(bench, np.array([*special, np.diag(np.arange(n) % 3 - 1)], bench.dtype), 1)


def test_svd(bench):
    for m, n in shapes(bench):
        a, scale = bench.stack(m, n)
        k = min(m, n)
        for full in (False, True) if m != n and max(m, n) < 300 else (False,):
            u, values, vh = bench.run(linalg.svd, a, full_matrices=full)
            assert (u.shape[-1], vh.shape[-2]) == ((m, n) if full else (k, k))
            bench.check(
                u[..., :k] * (values[:, None] / scale) @ vh[:, :k] - a / scale, max(m, n), norm(a / scale)
            )
            bench.check_orthonormal(u)
            bench.check_orthonormal(adjoint(vh))
            assert (values[:, 1:] <= values[:, :-1]).all() and not np.signbit(values).any()
        alone = bench.run(linalg.svdvals, a)[:, None] / scale
        bench.check(alone - np.linalg.svdvals(a / scale)[:, None], max(m, n), norm(a / scale))


def test_least_squares_and_the_pseudo_inverse(bench):
    for m, n in (1, 1), (6, 6), (9, 4), (4, 9), (300, 7), (90, 70), (70, 90):
        a, scale = bench.stack(m, n, ["random", "deficient", "tiny", "huge", "zeros"])
        b = (bench.normal(len(a), m, 3) * scale / 64).astype(bench.dtype)
        exact = np.linalg.pinv(a / scale, 1e-4)
        condition = norm(a / scale) * norm(exact)
        x, residuals, rank, values = bench.run(linalg.lstsq, a, b, rcond=1e-4)
        bench.check(x - exact @ (b / scale), max(m, n), condition * norm(exact) * norm(b / scale))
        assert (
            rank.tolist()
            == [k := min(m, n), (k + 1) // 2, k, k, 0]
            == bench.run(linalg.matrix_rank, a).tolist()
        )
        assert np.allclose(residuals[:2], (abs(a @ x - b)[:2] ** 2).sum(1), 1e-3, 1e-8)
        bench.check(
            values[:, None] / scale - np.linalg.svdvals(a / scale)[:, None], max(m, n), norm(a / scale)
        )
        kept = [0, 1, 2, 4]
        inverse = bench.run(linalg.pinv, a[kept], rtol=1e-4) * scale[kept]
        bench.check(inverse - exact[kept], max(m, n), (condition * norm(exact))[kept])


def test_determinants(bench):
    for n in bench.sides:
        a, scale = bench.stack(n, n, ["random", "clustered", "tiny", "huge"])
        sign, logarithm = bench.run(linalg.slogdet, a)
        expected = np.linalg.slogdet(a / scale)
        tolerance = 100 * n * bench.info.eps
        assert np.allclose(sign, expected.sign, 0, tolerance)
        assert np.allclose(
            logarithm, expected.logabsdet + n * np.log(scale.ravel()), 10 * bench.info.eps, tolerance
        )
        a = (2 * a[:2]).astype(bench.dtype)
        if n < 200:
            assert np.allclose(bench.run(linalg.det, a), np.linalg.det(wide(a)), tolerance, 0)


@pytest.mark.parametrize("dtype", DTYPES)
def test_eig(dtype):
    bench = Bench("default", dtype)
    for n in 1, 2, 5, 40:
        a, scale = bench.stack(n, n)
        values, vectors = bench.run(linalg.eig, a)
        bench.check(a / scale @ vectors - vectors * (values[:, None] / scale), n, norm(a / scale))
        bench.check(np.linalg.norm(vectors, axis=1, keepdims=True) - 1, n)
        alone = bench.run(linalg.eigvals, a[:1])
        assert abs(alone[0, :, None] - values[0]).min(0).max() < 1e3 * bench.info.eps
