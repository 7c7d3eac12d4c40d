"""Linear algebra: the standard's extension, and some of PyTorch's, NumPy's and SciPy's functions beside it.

Each takes a matrix or a stack of them along the last two axes. A matrix that a function cannot take raises
LinAlgError when a result is read. <cltensor/linalg.h> says which calls wait.
"""

from __future__ import annotations

import math
from typing import Literal, NamedTuple, TypeAlias

from . import _views
from ._array import Array
from ._calls import OPTIONAL, binary, choice, operation, several, unary
from ._device import LinAlgError
from ._dtypes import DTypeLike
from ._products import matmul, tensordot, vecdot
from ._statistics import vector_norm
from ._views import matrix_transpose

__all__ = [
    "LinAlgError", "cholesky", "cholesky_solve", "cond", "cross", "det", "diagonal", "eig", "eigh", "eigvals",
    "eigvalsh", "expm", "inv", "lstsq", "lu", "matmul", "matrix_norm", "matrix_power", "matrix_rank",
    "matrix_transpose", "outer", "pinv", "qr", "slogdet", "solve", "solve_triangular", "svd", "svdvals",
    "tensordot", "trace", "vecdot", "vector_norm",
]  # fmt: skip

Order: TypeAlias = float | Literal["fro", "nuc"]
Triangle: TypeAlias = Literal["L", "U"]

_order = choice("the order of a matrix norm", "fro", "nuc", 2, -2, 1, -1, math.inf, -math.inf)
_triangle = choice("UPLO", "L", "U")
_mode = choice("mode", "reduced", "complete", "r")

_solve_triangular = operation("clt_solve_triangular")
_cholesky_solve = operation("clt_cholesky_solve")
_lstsq = several("clt_lstsq")
_pinv = operation("clt_pinv", rtol=OPTIONAL)
_matrix_rank = operation("clt_matrix_rank", rtol=OPTIONAL)
_cholesky = operation("clt_cholesky")
_lu = several("clt_lu")
_qr = several("clt_qr")
_slogdet = several("clt_slogdet")
_eigh = several("clt_eigh", upper=_triangle)
_eigvalsh = operation("clt_eigvalsh", upper=_triangle)
_eig = several("clt_eig")
_svd = several("clt_svd")
_matrix_norm = operation("clt_matrix_norm", order=_order)
_cond = operation("clt_cond", order=_order)
_matrix_power = operation("clt_matrix_power")
_trace = operation("clt_trace")
_cross = operation("clt_cross")

solve = binary("solve", "The x with x1 @ x == x2. An x2 of one axis is one column for every matrix.")
inv = unary("inv", "The inverse.")
det = unary("det", "The determinant.")
eigvals = unary("eigvals", "The complex eigenvalues, in no order. Waits, and needs LAPACK.")
svdvals = unary("svdvals", "The singular values, in descending order.")
expm = unary("expm", "The matrix exponential. Waits.")
outer = binary("outer", "Each element of one vector times each of another.")


class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class LstsqResult(NamedTuple):
    solution: Array
    residuals: Array
    rank: Array
    singular_values: Array


class LUResult(NamedTuple):
    P: Array
    L: Array
    U: Array


class QRResult(NamedTuple):
    Q: Array
    R: Array


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


def solve_triangular(
    a: Array, b: Array, /, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> Array:
    """As `solve`, but reads only one triangle of a. Unless `left`, it is x @ a that equals b."""
    if left:
        return _solve_triangular(a, b, upper, unitriangular)
    x = _solve_triangular(a.mT, b.mT if b.ndim > 1 else b, not upper, unitriangular)
    return x.mT if b.ndim > 1 else x


def cholesky_solve(b: Array, factor: Array, /, upper: bool = False) -> Array:
    """As `solve`, for the matrix of which `factor` is what `cholesky` gave."""
    return _cholesky_solve(b, factor, upper)


def lstsq(a: Array, b: Array, /, rcond: float | None = None) -> LstsqResult:
    """The shortest x that minimises |a @ x - b|, with that distance squared for each column of b.

    Singular values up to `rcond` times the largest count as 0. It defaults to epsilon times the longer side.
    """
    return LstsqResult(*_lstsq(a, b, -1 if rcond is None else rcond, 1, 1, 1))


def pinv(x: Array, /, *, rtol: float | Array | None = None) -> Array:
    """The pseudo-inverse. `rtol` acts as `rcond` does in `lstsq`."""
    return _pinv(x, rtol)


def matrix_rank(x: Array, /, *, rtol: float | Array | None = None) -> Array:
    """How many singular values are above `rtol` times the largest. It defaults as in `lstsq`."""
    return _matrix_rank(x, rtol)


def cholesky(x: Array, /, *, upper: bool = False) -> Array:
    """The triangular factor of a Hermitian positive definite matrix. Reads only that triangle."""
    return _cholesky(x, upper)


def lu(x: Array, /) -> LUResult:
    """x as P @ L @ U: a permutation, a lower triangle with ones on its diagonal, and an upper triangle."""
    return LUResult(*_lu(x, 1, 1, 1))


def qr(x: Array, /, *, mode: Literal["reduced", "complete", "r"] = "reduced") -> QRResult:
    """x as Q @ R, with orthonormal columns and an upper triangle. In the mode "r", Q has no columns."""
    if _mode(mode) < _mode("r"):
        return QRResult(*_qr(x, mode == "complete", 1, 1))
    (r,) = _qr(x, False, 0, 1)
    return QRResult(_views.reshape(r[..., :0], (*x.shape[:-1], 0)), r)


def slogdet(x: Array, /) -> SlogdetResult:
    """The determinant's sign, and the logarithm of its size."""
    return SlogdetResult(*_slogdet(x, 1, 1))


def eigh(x: Array, /, UPLO: Triangle = "L") -> EigResult:
    """The ascending eigenvalues of a Hermitian matrix, and its vectors as columns. Reads one triangle."""
    return EigResult(*_eigh(x, UPLO, 1, 1))


def eigvalsh(x: Array, /, UPLO: Triangle = "L") -> Array:
    """The values of `eigh`."""
    return _eigvalsh(x, UPLO)


def eig(x: Array, /) -> EigResult:
    """The complex eigenvalues, in no order, and the vectors as columns. Waits, and needs LAPACK."""
    return EigResult(*_eig(x, 1, 1))


def svd(x: Array, /, *, full_matrices: bool = True) -> SVDResult:
    """x as U @ diag(S) @ Vh, with descending S. With `full_matrices`, U and Vh are square."""
    return SVDResult(*_svd(x, full_matrices, 1, 1, 1))


def matrix_norm(x: Array, /, *, keepdims: bool = False, ord: Order | None = "fro") -> Array:
    """A norm of each matrix: "fro", "nuc", 1, 2, inf or the opposite of one of those numbers."""
    return _matrix_norm(x, "fro" if ord is None else ord, keepdims)


def cond(x: Array, /, p: Order | None = None) -> Array:
    """The condition number under an order of `matrix_norm`, by default 2. It is infinite if x is singular."""
    return _cond(x, 2 if p is None else p)


def matrix_power(x: Array, n: int, /) -> Array:
    """The product of n copies of x, or of its inverse if n is negative."""
    return _matrix_power(x, n)


def diagonal(x: Array, /, *, offset: int = 0) -> Array:
    """A view of a diagonal of each matrix."""
    return _views.diagonal(x, offset, -2, -1)


def trace(x: Array, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Array:
    """The sum of a diagonal of each matrix."""
    return _trace(x, offset, dtype)


def cross(x1: Array, x2: Array, /, *, axis: int = -1) -> Array:
    """The cross products along an axis of length 3."""
    return _cross(x1, x2, axis)
