"""`reduce`, `accumulate`, `reduceat`, `outer` and `at`, for every ufunc."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy

import cltensor
import cltensor.numpy as np
from cltensor import Array

from ._convert import (
    NO_VALUE,
    ArrayLike,
    Axes,
    DTypeLike,
    as_array,
    as_arrays,
    axis_index,
    axis_tuple,
    cast,
    check_target,
    finish,
    mask_of,
    target_dtype,
    wrap,
)
from ._dtypes import NoDeviceForm, dtype_of
from ._folds import Combine, extend_by_runs, fold_as_tree, scan_by_doubling, scan_in_turn
from ._indexing import subscripts

if TYPE_CHECKING:
    from ._ufunc import ufunc

_EXTREMA = ("maximum", "minimum", "fmax", "fmin")


def _parity(x: Array, axes: Axes, *, keepdims: bool) -> Array:
    return (cltensor.count_nonzero(x, axes, keepdims=keepdims) & 1) == 1


# The library's own reductions, by the kind of type that they serve.
_OF_BOOLS: dict[str, Callable[..., Array]] = (
    dict.fromkeys(("add", "maximum", "fmax", "logical_or", "bitwise_or"), cltensor.any)
    | dict.fromkeys(("multiply", "minimum", "fmin", "logical_and", "bitwise_and"), cltensor.all)
    | dict.fromkeys(("logical_xor", "bitwise_xor"), _parity)
)
_OF_COMPLEX: dict[str, Callable[..., Array]] = {"add": cltensor.sum, "multiply": cltensor.prod}
_OF_REALS = _OF_COMPLEX | {
    "maximum": cltensor.max,
    "minimum": cltensor.min,
    "fmax": cltensor.nanmax,
    "fmin": cltensor.nanmin,
}
_SCANS = {"add": cltensor.cumulative_sum, "multiply": cltensor.cumulative_prod}


def _is_reorderable(function: ufunc) -> bool:
    """Whether it is associative and commutative, but for rounding."""
    return function.identity is not None or function.__name__ in _EXTREMA


def _combiner(function: ufunc, dtype: Any) -> Combine:
    return lambda a, b: cast(as_array(function(a, b)), dtype)


@functools.lru_cache(maxsize=1024)
def _accumulator(original: Any, method: str, given: Any, dtype: Any, out_dtype: Any) -> Any:
    if original.signature is not None:
        raise RuntimeError(f"{method} is not defined on a ufunc with a signature")
    if (original.nin, original.nout) != (2, 1):
        raise ValueError(f"{method} is only supported for binary functions with one result")
    types, signature = (out_dtype, given, None), (dtype, None, None)
    return original.resolve_dtypes(types, signature=signature, casting="unsafe", reduction=True)[0]


def _elements(function: ufunc, method: str, array: ArrayLike, dtype: DTypeLike, out: Any) -> Array:
    """The array in the type in which NumPy would accumulate it."""
    x = as_array(array)
    target = out[0] if isinstance(out, tuple) else out
    wanted = None if dtype is None else numpy.dtype(dtype)
    out_dtype = None if target is None or target is Ellipsis else target_dtype(target)
    return cast(x, _accumulator(function._original, method, dtype_of(x), wanted, out_dtype))


def _identity(function: ufunc, like: Array) -> Array:
    return as_array(numpy.asarray(function.identity).astype(dtype_of(like)), None, like.device)


def _reduced_axes_first(x: Array, axes: tuple[int, ...]) -> Array:
    """The reduced axes become one."""
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    shape = [math.prod(x.shape[axis] for axis in axes), *[x.shape[axis] for axis in kept]]
    return cltensor.permute_dims(x, [*axes, *kept]).reshape(shape)


def _fold_in_turn(combine: Combine, rows: Array, start: Array | None, masks: Array | None) -> Array:
    result = cltensor.copy(rows[0] if start is None else cltensor.broadcast_to(start, rows.shape[1:]))
    for at in range(start is None, rows.shape[0]):
        following = combine(result, rows[at])
        result = following if masks is None else cltensor.where(masks[at], following, result)
    return result


def reduce(
    function: ufunc,
    array: ArrayLike,
    axis: Axes = 0,
    dtype: DTypeLike = None,
    out: Any = None,
    keepdims: bool = False,
    initial: ArrayLike = NO_VALUE,
    where: ArrayLike = True,
) -> Any:
    x, name = _elements(function, "reduce", array, dtype, out), function.__name__
    axes = () if x.ndim == 0 and axis in (0, -1) else axis_tuple(axis, x.ndim)
    keepdims, mask = keepdims is not NO_VALUE and bool(keepdims), mask_of(where, x.device)
    start = None if initial is NO_VALUE or initial is None else as_array(initial, dtype_of(x), x.device)
    is_empty, reorderable = any(x.shape[each] == 0 for each in axes), _is_reorderable(function)
    if start is not None and start.ndim:
        raise ValueError("`initial` is one number")
    if len(axes) > 1 and not reorderable:
        raise ValueError(
            f"reduction operation '{name}' is not reorderable, so at most one axis may be specified"
        )
    if start is None and (function.identity is None or initial is None):
        if mask is not None:
            raise ValueError(f"reduction operation '{name}' has no identity, so `where` needs `initial`")
        if is_empty:
            raise ValueError(f"zero-size array to reduction operation {name} which has no identity")
    if mask is not None:
        mask = cltensor.broadcast_to(mask, x.shape)
        if reorderable:
            # An extremum has no identity, but is not changed by seeing its initial value again.
            x = cltensor.where(
                mask, x, start if start is not None and name in _EXTREMA else _identity(function, x)
            )

    native = {"b": _OF_BOOLS, "c": _OF_COMPLEX}.get(x.dtype.kind, _OF_REALS).get(name)
    combine = _combiner(function, dtype_of(x))
    if native and not (is_empty and name in _EXTREMA):
        result = cast(native(x, axes, keepdims=keepdims), dtype_of(x))
        result = result if start is None else combine(start, result)
    else:
        rows = _reduced_axes_first(x, axes)
        if start is None and function.identity is not None:
            start = _identity(function, x)
        if reorderable and not is_empty:
            rows, mask = fold_as_tree(combine, rows)[None], None
        result = _fold_in_turn(
            combine, rows, start, None if mask is None else _reduced_axes_first(mask, axes)
        )
        result = cltensor.expand_dims(result, axes) if keepdims else result
    return wrap(result) if out is Ellipsis else finish(result, out, "unsafe")


def _one_axis(x: Array, axis: Axes, method: str) -> int:
    if x.ndim == 0:
        raise TypeError(f"cannot {method} on a scalar")
    axes = axis_tuple(axis, x.ndim)
    if len(axes) != 1:
        raise ValueError(f"{method} does not allow multiple axes")
    return axis_index(axes[0], x.ndim)


def accumulate(function: ufunc, array: ArrayLike, axis: int, dtype: DTypeLike, out: Any) -> Any:
    x = _elements(function, "accumulate", array, dtype, out)
    axis = _one_axis(x, axis, "accumulate")
    if native := _SCANS.get(function.__name__):
        return finish(cast(native(x, axis=axis), dtype_of(x)), out, "unsafe")
    scan = scan_by_doubling if _is_reorderable(function) else scan_in_turn
    rows = scan(_combiner(function, dtype_of(x)), cltensor.moveaxis(x, axis, 0))
    return finish(cltensor.copy(cltensor.moveaxis(rows, 0, axis)), out, "unsafe")


def reduceat(
    function: ufunc, array: ArrayLike, indices: ArrayLike, axis: int, dtype: DTypeLike, out: Any
) -> Any:
    x = _elements(function, "reduceat", array, dtype, out)
    axis = _one_axis(x, axis, "reduceat")
    rows, starts = cltensor.moveaxis(x, axis, 0), as_array(indices, numpy.intp, x.device)
    if starts.ndim != 1:
        raise ValueError("the indices of reduceat are a vector")
    if cltensor.any((starts < 0) | (starts >= len(rows))):
        raise IndexError(f"an index is out of bounds in {function.__name__}.reduceat [0, {len(rows)})")
    # Where the indices do not ascend, the result is the one row at the index.
    further = cltensor.maximum(cltensor.diff(starts, append=len(rows)) - 1, 0)
    combine, associative = _combiner(function, dtype_of(x)), _is_reorderable(function)
    results = extend_by_runs(combine, rows[starts], rows, starts + 1, further, associative=associative)
    return finish(cltensor.copy(cltensor.moveaxis(results, 0, axis)), out, "unsafe")


def outer(function: ufunc, a: ArrayLike, b: ArrayLike, **options: Any) -> Any:
    if function.signature is not None:
        raise TypeError("outer is not defined on a ufunc with a signature")
    if function.nin != 2:
        raise ValueError("outer product only supported for binary functions")
    first, second = as_arrays(a, b)
    return function(first[(..., *[None] * second.ndim)], second, **options)


def at(function: ufunc, a: Any, indices: Any, *b: ArrayLike) -> None:
    if function.signature is not None:
        raise TypeError("at is not defined on a ufunc with a signature")
    if function.nout != 1 or len(b) != function.nin - 1:
        raise ValueError(f"{function.__name__}.at needs one result, and {function.nin - 1} further operands")
    if isinstance(a, numpy.ndarray):
        raise NoDeviceForm("its target is on the host")
    check_target(a)
    x = as_array(a)
    key, operands = subscripts(indices, x.device), [as_array(each, None, x.device) for each in b]
    loop = function.resolve_dtypes((dtype_of(x), *map(dtype_of, operands), None))
    # Terms may be joined before they meet the target only if no step would convert its result.
    keeps_type = all(dtype == dtype_of(x) for dtype in loop)
    if keeps_type and function.__name__ in ("add", "subtract") and x.dtype.kind != "b":
        terms = cast(operands[0], loop[1])
        cltensor.add_at(x, key, terms if function.__name__ == "add" else -terms)
        return

    named = cltensor.arange(x.size, device=x.device).reshape(x.shape)[key]
    values = cltensor.broadcast_to(operands[0], named.shape) if operands else named
    places, counts = cltensor.unique_counts(named)
    grouped = cltensor.ravel(values)[cltensor.argsort(named, axis=None)]
    elements, starts = cltensor.take(x, places), cltensor.cumulative_sum(counts) - counts

    def combine(element: Array, value: Array) -> Array:
        return cast(as_array(function(element, value) if operands else function(element)), dtype_of(x))

    associative = keeps_type and _is_reorderable(function)
    grouped = cast(grouped, loop[1]) if associative else grouped
    results = extend_by_runs(combine, elements, grouped, starts, counts, associative=associative)
    np.put(wrap(x), places, results)
