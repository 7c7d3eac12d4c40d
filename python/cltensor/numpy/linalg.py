"""numpy.linalg for device arrays.

Programs catch LinAlgError at the call. So outside a capture, a function that can fail waits to find out.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy
from numpy.linalg import LinAlgError as LinAlgError

import cltensor
import cltensor.numpy as np
from cltensor import Array
from cltensor import linalg as core

from ._bridge import capture_on, unwrap
from ._convert import NO_VALUE, ArrayLike, Axes, DTypeLike, as_arrays, axis_tuple, cast, finish, wrap
from ._dispatch import export
from ._dtypes import SINGLE_PRECISION, NoDeviceForm, dtype_of
from ._operands import array_of, arrays_of, deliver

_RESULTS: Any = numpy.linalg._linalg  # where NumPy has its named tuples


def _operands(*objects: ArrayLike, square: bool = False) -> list[Array]:
    """In the type that NumPy gives its results. The first is a stack of matrices."""
    arrays = as_arrays(*objects)
    if arrays[0].ndim < 2:
        raise LinAlgError(f"{arrays[0].ndim}-dimensional array given. Array must be at least two-dimensional")
    if square and arrays[0].shape[-1] != arrays[0].shape[-2]:
        raise LinAlgError("Last 2 dimensions of the array must be square")
    dtypes = [dtype_of(x) if x.dtype.kind in "fc" else numpy.dtype(float) for x in arrays]
    if numpy.float16 in dtypes:
        raise TypeError("array type float16 is unsupported in linalg")
    common = functools.reduce(numpy.promote_types, dtypes)
    return [cast(x, common) for x in arrays]


def _checked(failure: str, *results: Array) -> list[Any]:
    """The results, once it is known that they are sound. They all depend on the same factorization."""
    first = results[0]
    if first.size and capture_on(first.device) is None:
        cltensor.eval(*results)
        try:
            first[(0,) * first.ndim].item()
        except core.LinAlgError as error:
            raise LinAlgError(f"{failure}: {str(error).partition(': ')[2]}") from None
    return [finish(x) for x in results]


def _widened(x: Array) -> Array:
    """NumPy computes in double precision, and its cutoffs for singular values count on that."""
    has_doubles = not SINGLE_PRECISION and x.device.supports(cltensor.float64)
    return cast(x, numpy.promote_types(dtype_of(x), float)) if has_doubles else x


def _mirrored(x: Array, hermitian: bool) -> Array:
    """What `hermitian` promises, from the lower triangle."""
    if not hermitian:
        return x
    below = cltensor.tril(x, k=-1)
    return below + cltensor.conj(below).mT + cltensor.triu(cltensor.tril(cltensor.real(x)))


def _triangle(name: str) -> Any:
    if name.upper() not in ("L", "U"):
        raise ValueError("UPLO argument must be 'L' or 'U'")
    return name.upper()


@export
def solve(a: ArrayLike, b: ArrayLike) -> Any:
    """The x with a @ x == b."""
    return _checked("Singular matrix", core.solve(*_operands(a, b, square=True)))[0]


@export
def inv(a: ArrayLike) -> Any:
    """The inverse."""
    return _checked("Singular matrix", core.inv(*_operands(a, square=True)))[0]


@export
def tensorsolve(a: ArrayLike, b: ArrayLike, axes: Sequence[int] | None = None) -> Any:
    """The x with tensordot(a, x, x.ndim) == b, once `axes` of a have been moved to the end."""
    a, b = arrays_of(a, b)
    if axes is not None:
        a = np.moveaxis(a, axes, range(-len(axes), 0))
    shape = a.shape[b.ndim :]
    if a.size != math.prod(shape) ** 2:
        raise LinAlgError(
            "Input arrays must satisfy the requirement prod(a.shape[b.ndim:]) == prod(a.shape[:b.ndim])"
        )
    return solve(a.reshape(math.prod(shape), math.prod(shape)), b.ravel()).reshape(shape)


@export
def tensorinv(a: ArrayLike, ind: int = 2) -> Any:
    """The inverse under tensordot over the first `ind` axes."""
    a = array_of(a)
    if ind <= 0:
        raise ValueError("Invalid ind argument.")
    return inv(a.reshape(math.prod(a.shape[ind:]), -1)).reshape(a.shape[ind:] + a.shape[:ind])


@export
def cholesky(a: ArrayLike, /, *, upper: bool = False) -> Any:
    """The triangular factor of a Hermitian positive definite matrix."""
    return _checked(
        "Matrix is not positive definite", core.cholesky(*_operands(a, square=True), upper=upper)
    )[0]


@export
def qr(a: ArrayLike, mode: str = "reduced") -> Any:
    """a as Q @ R, with orthonormal columns and an upper triangle."""
    if mode not in ("reduced", "complete", "r"):
        raise NoDeviceForm(f"the mode {mode!r} has no device form")
    q, r = core.qr(*_operands(a), mode=mode)  # type: ignore[arg-type]
    return wrap(r) if mode == "r" else _RESULTS.QRResult(wrap(q), wrap(r))


@export
def det(a: ArrayLike) -> Any:
    """The determinant."""
    return finish(core.det(*_operands(a, square=True)))


@export
def slogdet(a: ArrayLike) -> Any:
    """The determinant's sign, and the logarithm of its size."""
    return _RESULTS.SlogdetResult(*map(finish, core.slogdet(*_operands(a, square=True))))


@export
def eigh(a: ArrayLike, UPLO: str = "L") -> Any:
    """The ascending eigenvalues of a Hermitian matrix, and its vectors as columns."""
    results = core.eigh(_operands(a, square=True)[0], _triangle(UPLO))
    return _RESULTS.EighResult(*_checked("Eigenvalues did not converge", *results))


@export
def eigvalsh(a: ArrayLike, UPLO: str = "L") -> Any:
    """The ascending eigenvalues of a Hermitian matrix."""
    values = core.eigvalsh(_operands(a, square=True)[0], _triangle(UPLO))
    return _checked("Eigenvalues did not converge", values)[0]


@functools.cache
def _keeps_real_spectra_real() -> bool:
    """Later versions of NumPy always give complex numbers."""
    return bool(numpy.linalg.eigvals(numpy.eye(1)).dtype.kind == "f")


def _spectrum(a: ArrayLike, with_vectors: bool) -> list[Any]:
    (x,) = _operands(a, square=True)
    try:
        found = core.eig(x) if with_vectors else [core.eigvals(x)]
    except NotImplementedError as error:
        raise NoDeviceForm(str(error).partition(": ")[2]) from None
    results = _checked("Eigenvalues did not converge", *found)
    if x.dtype.kind == "f" and _keeps_real_spectra_real() and not results[0].imag.any():
        return [each.real.copy() for each in results]
    return results


@export
def eig(a: ArrayLike) -> Any:
    """The eigenvalues, in no order, and the vectors as columns."""
    return _RESULTS.EigResult(*_spectrum(a, True))


@export
def eigvals(a: ArrayLike) -> Any:
    """The eigenvalues, in no order."""
    return _spectrum(a, False)[0]


@export
def svd(a: ArrayLike, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False) -> Any:
    """a as U @ diag(S) @ Vh, with descending S; or S alone."""
    x = _mirrored(_operands(a, square=hermitian)[0], hermitian)
    if not compute_uv:
        return _checked("SVD did not converge", core.svdvals(x))[0]
    return _RESULTS.SVDResult(*_checked("SVD did not converge", *core.svd(x, full_matrices=full_matrices)))


@export
def svdvals(x: ArrayLike, /) -> Any:
    """The singular values, in descending order."""
    return svd(x, compute_uv=False)


@export
def pinv(
    a: ArrayLike, rcond: ArrayLike = None, hermitian: bool = False, *, rtol: ArrayLike = NO_VALUE
) -> Any:
    """The pseudo-inverse, without the singular values up to `rcond` or `rtol` times the largest."""
    if rcond is not None and rtol is not NO_VALUE:
        raise ValueError("`rtol` and `rcond` can't be both set.")
    (x,) = _operands(a, square=hermitian)
    wide = _widened(x)
    if rcond is None and rtol is NO_VALUE:
        rcond = 1e-15 if cltensor.finfo(wide.dtype).bits == 64 else None
    elif rcond is None:
        rcond = max(x.shape[-2:]) * cltensor.finfo(x.dtype).eps if rtol is None else rtol
    tolerance = None if rcond is None else unwrap(array_of(rcond, cltensor.finfo(wide.dtype).dtype.name, x))
    inverse = core.pinv(_mirrored(wide, hermitian), rtol=tolerance)
    return _checked("SVD did not converge", cast(inverse, dtype_of(x)))[0]


@export
def lstsq(a: ArrayLike, b: ArrayLike, rcond: float | None = None) -> tuple[Any, Any, Any, Any]:
    """The shortest x that minimises |a @ x - b|, those distances squared, the rank and the spectrum."""
    x, y = _operands(a, b)
    if x.ndim != 2 or y.ndim not in (1, 2):
        raise LinAlgError(f"{max(x.ndim, y.ndim)}-dimensional array given. Array must be two-dimensional")
    if len(x) != len(y):
        raise LinAlgError("Incompatible dimensions")
    wide = _widened(x)
    if rcond is not None and not 0 < rcond < 1:  # as LAPACK takes it
        rcond = cltensor.finfo(wide.dtype).eps / 2
    fit = core.lstsq(wide, _widened(y), rcond)
    real = cltensor.finfo(x.dtype).dtype.name
    failure = "SVD did not converge in Linear Least Squares"
    rank, solution, values = _checked(
        failure, fit.rank, cast(fit.solution, dtype_of(x)), cast(fit.singular_values, real)
    )
    residuals = wrap(cast(fit.residuals, real)).reshape(-1)
    return (
        solution,
        residuals if len(x) > int(rank) == x.shape[1] else residuals[:0],
        numpy.int32(int(rank)),
        values,
    )


@export
def matrix_rank(
    A: ArrayLike, tol: ArrayLike = None, hermitian: bool = False, *, rtol: ArrayLike = None
) -> Any:
    """How many singular values are above `tol`, or above `rtol` times the largest."""
    if tol is not None and rtol is not None:
        raise ValueError("`tol` and `rtol` can't be both set.")
    a = array_of(A)
    if a.ndim < 2:
        return int(a.any())
    values = svd(a, compute_uv=False, hermitian=hermitian)
    if tol is None:
        rtol = max(a.shape[-2:]) * numpy.finfo(values.dtype).eps if rtol is None else rtol
        tol = values.max(axis=-1, initial=0) * array_of(rtol, None, a)
    return np.count_nonzero(values > array_of(tol, None, a)[..., None], axis=-1)


@export
def cond(x: ArrayLike, p: Any = None) -> Any:
    """The condition number under a norm of matrices, by default that of order 2."""
    (a,) = _operands(x, square=p not in (None, 2, -2))
    if a.shape[-1] * a.shape[-2] == 0:
        raise LinAlgError("cond is not defined on empty arrays")
    return _checked("SVD did not converge", core.cond(a, p))[0]


@export
def matrix_power(a: ArrayLike, n: int) -> Any:
    """The product of n copies of a, or of its inverse if n is negative."""
    a = array_of(a)
    _operands(a.astype(numpy.float32), square=True)
    try:
        n = operator.index(n)
    except TypeError as error:
        raise TypeError("exponent must be an integer") from error
    return wrap(core.matrix_power(unwrap(inv(a) if n < 0 else a), abs(n)))


@export
def norm(x: ArrayLike, ord: Any = None, axis: Axes = None, keepdims: bool = False) -> Any:
    """A norm of vectors or of matrices, as `axis` has one entry or two."""
    a = array_of(x)
    a = a if a.dtype.kind in "fc" else a.astype(float)
    axes = axis_tuple(axis, a.ndim)
    is_euclidean = ord is None or (ord in ("fro", "f") and len(axes) == 2)
    if len(axes) not in (1, 2) and not (axis is None and ord is None):
        raise ValueError("Improper number of dimensions to norm.")
    if is_euclidean or len(axes) == 1:
        if isinstance(ord, str) and not is_euclidean:
            raise ValueError(f"Invalid norm order '{ord}' for vectors")
        return vector_norm(a, axis=axes, keepdims=keepdims, ord=2 if is_euclidean else ord)
    if ord not in ("nuc", 1, -1, 2, -2, math.inf, -math.inf):
        raise ValueError("Invalid norm order for matrices.")
    found = core.matrix_norm(unwrap(np.moveaxis(a, axes, (-2, -1))), ord=ord)
    result = _checked("SVD did not converge", found)[0] if ord in ("nuc", 2, -2) else finish(found)
    return np.expand_dims(result, axes) if keepdims else result


@export
def matrix_norm(x: ArrayLike, /, *, keepdims: bool = False, ord: Any = "fro") -> Any:
    """A norm of each matrix."""
    return norm(x, ord, (-2, -1), keepdims)


@export
def vector_norm(x: ArrayLike, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2) -> Any:
    """sum(|x| ** ord) ** (1 / ord) over some axes or all."""
    a = array_of(x)
    y = unwrap(a if a.dtype.kind in "fc" else a.astype(float))
    axes = axis_tuple(axis, y.ndim)
    if ord == math.inf and y.size == 0:
        ord = 1
    return finish(core.vector_norm(y, axis=axes, keepdims=keepdims, ord=2 if ord is None else ord))


def _chain(matrices: Sequence[Any]) -> Any:
    """The product, in the order that takes the fewest multiplications."""
    sides = [matrices[0].shape[0], *[each.shape[1] for each in matrices]]
    best: dict[tuple[int, int], tuple[int, int]] = {(i, i + 1): (0, 0) for i in range(len(matrices))}
    for length in range(2, len(sides)):
        for i, j in zip(range(len(sides)), range(length, len(sides)), strict=False):
            best[i, j] = min(
                (best[i, k][0] + best[k, j][0] + sides[i] * sides[k] * sides[j], k) for k in range(i + 1, j)
            )

    def product(i: int, j: int) -> Any:
        return matrices[i] if j == i + 1 else product(i, best[i, j][1]) @ product(best[i, j][1], j)

    return product(0, len(matrices))


@export
def multi_dot(arrays: Sequence[ArrayLike], *, out: Any = None) -> Any:
    """The product of matrices in the cheapest order. The first and the last may be vectors."""
    if len(arrays) < 2:
        raise ValueError("Expecting at least two arrays.")
    first, *middle, last = arrays_of(*arrays)
    if not middle:
        return np.dot(first, last, out=out)
    matrices = [first[None] if first.ndim == 1 else first, *middle, last[:, None] if last.ndim == 1 else last]
    for each in matrices:
        if each.ndim != 2:
            raise LinAlgError(f"{each.ndim}-dimensional array given. Array must be two-dimensional")
    return deliver(_chain(matrices).reshape(first.shape[:-1] + last.shape[1:]), out)


@export
def outer(x1: ArrayLike, x2: ArrayLike, /) -> Any:
    """Each element of one vector times each of another."""
    a, b = arrays_of(x1, x2)
    if a.ndim != 1 or b.ndim != 1:
        raise ValueError(f"Input arrays must be one-dimensional, but they have {a.ndim} and {b.ndim} axes")
    return np.outer(a, b)


@export
def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Any:
    """The cross products along an axis of length 3."""
    a, b = arrays_of(x1, x2)
    if a.shape[axis] != 3 or b.shape[axis] != 3:
        raise ValueError(
            f"Both input arrays must be 3-dimensional vectors, not {a.shape[axis]} and {b.shape[axis]}"
        )
    return np.cross(a, b, axis=axis)


@export
def diagonal(x: ArrayLike, /, *, offset: int = 0) -> Any:
    """A view of a diagonal of each matrix."""
    return np.diagonal(x, offset, -2, -1)


@export
def trace(x: ArrayLike, /, *, offset: int = 0, dtype: DTypeLike = None) -> Any:
    """The sum of a diagonal of each matrix."""
    return np.trace(x, offset, -2, -1, dtype)


@export
def matmul(x1: ArrayLike, x2: ArrayLike, /) -> Any:
    """x1 @ x2."""
    return np.matmul(x1, x2)


@export
def tensordot(x1: ArrayLike, x2: ArrayLike, /, *, axes: Any = 2) -> Any:
    """As `np.tensordot`."""
    return np.tensordot(x1, x2, axes)


@export
def vecdot(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Any:
    """The sum of conj(x1) * x2 along an axis."""
    return np.vecdot(x1, x2, axis=axis)


@export
def matrix_transpose(x: ArrayLike, /) -> Any:
    """A view with the last two axes swapped."""
    return np.matrix_transpose(x)


__all__ = list(numpy.linalg.__all__)
