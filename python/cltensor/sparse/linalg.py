"""Iterative solvers."""

from __future__ import annotations

import ctypes
import math
import operator
from collections.abc import Callable
from ctypes import c_bool, c_double, c_int64, c_void_p
from typing import Any, NamedTuple

from .._arguments import device_among
from .._array import Array
from .._calls import operation
from .._core import address_of, operator_callback
from .._device import Device
from ._arrays import Compressed, csr_array
from ._constructors import is_sparse
from ._namespaces import deliver, dense, is_in_numpy, promoted_by_numpy

__all__ = ["Report", "cg"]

_cg = operation("clt_cg")
_cg_operator = operation("clt_cg_operator")


class _Options(ctypes.Structure):
    _fields_ = (
        ("rtol", c_double),
        ("atol", c_double),
        ("max_iterations", c_int64),
        ("check_every", c_int64),
        ("x0", c_void_p),
        ("diagonal", c_void_p),
        ("precondition", c_void_p),
        ("precondition_user", c_void_p),
        ("reserved", c_int64 * 8),
    )


class _Report(ctypes.Structure):
    _fields_ = (
        ("converged", c_bool),
        ("broke_down", c_bool),
        ("iterations", c_int64),
        ("residual", c_double),
        ("reserved", c_int64 * 8),
    )


class Report(NamedTuple):
    """How a solver has ended. `residual` is the norm of the residual that its iteration updates."""

    converged: bool
    iterations: int
    residual: float
    broke_down: bool


def _as_function(given: Any, name: str, device: Device, in_numpy: bool) -> Callable[[Array], Array]:
    """What applies a matrix or a function of the caller's."""
    if is_sparse(given):
        given = given if isinstance(given, Compressed) else csr_array(given, device=device)
    elif not callable(given):
        if not hasattr(given, "__matmul__"):
            raise TypeError(f"{name} is a matrix or a function, not {type(given).__name__}")
        given = deliver(dense(given, device, in_numpy), in_numpy)
    function = given if callable(given) else given.__matmul__

    def apply(x: Array) -> Array:
        y = function(deliver(x, in_numpy))
        if y is None:
            raise TypeError(f"{name} returned None")
        return dense(y, device, in_numpy)

    return apply


def _count(value: int | None, name: str) -> int:
    if value is not None and operator.index(value) < 1:
        raise ValueError(f"{name} must be at least 1, not {value}")
    return min(operator.index(value or 0), 2**63 - 1)


def cg(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = "jacobi",
    diagonal: Any = None,
    check_every: int | None = None,
    full_output: bool = False,
) -> tuple[Any, Any]:
    """Solves A x = b by conjugate gradients, until |b - A x| <= max(rtol |b|, atol).

    A is Hermitian and definite: a sparse or dense matrix, or a function that applies it to an array like b,
    which may then have any shape. M approximates its inverse, and is of the same kinds, or None, or "jacobi":
    that divides by `diagonal`, which is by default a sparse A's own. A function must not write its argument.

    Gives x, and as in SciPy 0 if it has converged, or else the number of iterations, or -1 after a breakdown.
    With `full_output` the second is a Report. The device decides when to stop, and the host asks it only
    after `check_every` iterations: by default 8, or an eighth of those so far.
    """
    if is_sparse(A):
        A = A.tocsr() if isinstance(A, Compressed) else csr_array(A, device=device_among([b]))
    device = A.device if isinstance(A, csr_array) else device_among([b, A])
    in_numpy = is_in_numpy(b, A._in_numpy if isinstance(A, csr_array) else is_in_numpy(A))
    if isinstance(M, str) and M != "jacobi":
        raise ValueError(f'M is a matrix, a function, None or "jacobi", not {M!r}')

    b = A._dense(b, in_numpy) if isinstance(A, csr_array) else dense(b, device, in_numpy)
    if in_numpy and isinstance(A, csr_array):
        b = b.astype(promoted_by_numpy(A._values.dtype, b), copy=False)
    if in_numpy and b.dtype.kind not in "fc":
        b = b.astype("float64")
    if isinstance(A, csr_array):
        # As in SciPy, a column serves as a vector.
        b, x0 = (x[:, 0] if getattr(x, "shape", ())[1:] == (1,) else x for x in (b, x0))
    guess, divisors = (
        None if x is None else dense(x, device, in_numpy, b.dtype) for x in (x0, 1 if M is None else diagonal)
    )

    # To the library, two tolerances of 0 ask for its default.
    options = _Options(rtol, atol if rtol or atol else math.ulp(0), _count(maxiter, "maxiter"))
    options.check_every = _count(check_every, "check_every")
    options.x0, options.diagonal = (None if x is None else address_of(x) for x in (guess, divisors))
    report = _Report()
    failures: list[BaseException] = []
    if M is not None and not isinstance(M, str):
        preconditioner = _as_function(M, "M", device, in_numpy), device, failures
        options.precondition, options.precondition_user = operator_callback(), id(preconditioner)
    pointers = ctypes.addressof(options), ctypes.addressof(report)
    try:
        if isinstance(A, csr_array):
            x = _cg(A._handle, b, *pointers, device=device)
        else:
            user = _as_function(A, "A", device, in_numpy), device, failures
            x = _cg_operator(operator_callback(), id(user), b, *pointers, device=device)
    except ValueError:
        if not failures:
            raise
    if failures:
        raise failures.pop()

    x = deliver(x, in_numpy)
    if full_output:
        return x, Report(report.converged, report.iterations, report.residual, report.broke_down)
    return x, 0 if report.converged else -1 if report.broke_down else report.iterations
