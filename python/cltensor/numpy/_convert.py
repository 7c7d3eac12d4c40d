"""From what callers pass to a cltensor.Array, and from a computed cltensor.Array to what they get back."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy

import cltensor
import cltensor.numpy as np
from cltensor import Array, Device

from ._bridge import Tensor, retype, unwrap
from ._dtypes import DEVICE_DTYPES, NoDeviceForm, device_dtype, dtype_of

ArrayLike: TypeAlias = Any
DTypeLike: TypeAlias = Any
Axes: TypeAlias = int | Sequence[int] | None

NO_VALUE: Any = numpy._NoValue  # NumPy's mark for an argument that was left out
PYTHON_NUMBERS = (bool, int, float, complex)
_PLAIN = (numpy.ndarray, numpy.memmap, Array)


def wrap(x: Array) -> np.ndarray:
    """The ndarray that shares x's storage, even at rank 0."""
    return retype(x, np.ndarray)


def view_of(a: ArrayLike, x: Array, *, writeable: bool = True) -> np.ndarray:
    """As `wrap`, for an x that is a view of the argument `a`. It has a base, and is read-only if `a` is."""
    view = retype(x, np.ndarray)
    if isinstance(a, np.ndarray):
        view._base = a if a._base is None else a._base
        writeable = writeable and a._writeable
    view._writeable = writeable
    return view


def finish(x: Array, out: Any = None, casting: str = "same_kind") -> Any:
    """What a function returns for its newly computed result: `out`, an ndarray, or at rank 0 a scalar."""
    if out is None:
        return retype(x, np.ndarray if x.ndim else np.scalar)
    if isinstance(out, tuple) and len(out) == 1:
        return finish(x, out[0], casting)
    check_target(out)
    if out.shape != x.shape:
        raise ValueError(f"the result has shape {x.shape}, but `out` has shape {out.shape}")
    check_cast(dtype_of(x), out.dtype if isinstance(out, numpy.ndarray) else dtype_of(as_array(out)), casting)
    store(out, x)
    return out


def check_target(out: object) -> None:
    if not isinstance(out, np.ndarray | Array | numpy.ndarray):
        raise TypeError(f"a result can be written only to an array, not to {type(out).__name__}")
    if isinstance(out, np.ndarray) and not out._writeable:
        raise ValueError("assignment destination is read-only")


def target_dtype(out: Any) -> Any:
    check_target(out)
    return dtype_of(out) if isinstance(out, Array) else out.dtype


def mask_of(where: ArrayLike, device: Device | None) -> Array | None:
    """The `where` argument; None if that selects everything."""
    if where is True or where is NO_VALUE:
        return None
    mask = as_array(where, None if hasattr(where, "dtype") else bool, device)
    if mask.dtype is not cltensor.bool:
        raise TypeError(f"`where` holds bools, not {mask.dtype}")
    return mask


def check_cast(source: numpy.dtype[Any], target: DTypeLike, casting: str) -> None:
    if not numpy.can_cast(source, target, casting):
        raise TypeError(f"cannot cast from {source} to {numpy.dtype(target)} under the rule {casting!r}")


def store(target: Any, x: Array) -> None:
    """target[...] = x, where the target may be an array of ours or of NumPy's."""
    if isinstance(target, numpy.ndarray):
        target[...] = numpy.asarray(x)
    else:
        place = as_array(target)
        place[...] = cast(x, dtype_of(place))


def cast(x: Array, dtype: DTypeLike) -> Array:
    """x in one of NumPy's types; x itself if it has that type."""
    if isinstance(dtype, numpy.dtype) and DEVICE_DTYPES.get(dtype) is x.dtype:
        return x
    ours = device_dtype(dtype, x.device)
    if ours is x.dtype:
        return x
    if x.dtype.kind == "c" and ours.kind not in "bc":
        message = "Casting complex values to real discards the imaginary part"
        warnings.warn(message, numpy.exceptions.ComplexWarning, stacklevel=2)
    return cltensor.astype(x, ours)


def is_on_device(obj: object) -> bool:
    return isinstance(obj, Tensor | Array)


def is_number(obj: object) -> bool:
    """Whether it is a single number on the host: one of Python's, or a scalar of NumPy's."""
    return not isinstance(obj, Tensor) and isinstance(obj, int | float | complex | numpy.number | numpy.bool_)


def is_foreign(obj: object) -> bool:
    """Whether it gives NumPy's functions a meaning of its own, as masked arrays and pandas' objects do."""
    return hasattr(type(obj), "__array_ufunc__") and type(obj) not in _PLAIN and not isinstance(obj, Tensor)


def holds_device_arrays(items: Sequence[Any]) -> bool:
    kinds = set(map(type, items))
    if any(issubclass(kind, Tensor | Array) for kind in kinds):
        return True
    nested = any(issubclass(kind, list | tuple) for kind in kinds)
    return nested and any(holds_device_arrays(item) for item in items if isinstance(item, list | tuple))


def device_among(objects: Iterable[object]) -> Device | None:
    return next((each.device for each in objects if isinstance(each, Tensor | Array)), None)


def upload(host: Any, device: Device | None = None) -> Array:
    """A copy of a NumPy array. One in column-major order keeps that order."""
    dtype = device_dtype(host.dtype, device)
    if host.ndim == 0:
        return cltensor.full((), host.item(), dtype, device=device)
    if host.flags.f_contiguous and not host.flags.c_contiguous:
        return upload(host.T, device).T
    return cltensor.asarray(numpy.ascontiguousarray(host, dtype.name), device=device)


def _stacked(items: Sequence[Any], dtype: DTypeLike, device: Device | None) -> Array:
    device = device or device_among(items)
    pieces = [as_array(item, dtype, device) for item in items]
    if len({piece.shape for piece in pieces}) > 1:
        raise ValueError("setting an array element with a sequence: the items have different shapes")
    if len(dtypes := set(map(dtype_of, pieces))) > 1:
        common = numpy.result_type(*dtypes)
        pieces = [cast(piece, common) for piece in pieces]
    return cltensor.stack(pieces)


def as_array(obj: ArrayLike, dtype: DTypeLike = None, device: Device | None = None) -> Array:
    """NumPy's `asarray`, as a cltensor.Array. `device` says only where data from the host goes."""
    if isinstance(obj, Tensor):
        # A scalar never changes, so nothing may get a view of its storage.
        x = unwrap(obj) if isinstance(obj, np.ndarray) else cltensor.copy(unwrap(obj))
    elif isinstance(obj, Array):
        x = cltensor.astype(obj, cltensor.float32) if obj.dtype is cltensor.bfloat16 else obj
    elif isinstance(obj, list | tuple) and holds_device_arrays(obj):
        return _stacked(obj, dtype, device)
    elif is_foreign(obj):
        raise NoDeviceForm(f"a {type(obj).__name__} has its own rules")
    else:
        return upload(numpy.asarray(obj, dtype), device)
    return x if dtype is None else cast(x, dtype)


def as_arrays(*objects: ArrayLike) -> list[Array]:
    """Each in its own type, with those from the host on the device of the others."""
    device = device_among(objects)
    return [as_array(each, None, device) for each in objects]


def promoted(*objects: ArrayLike, device: Device | None = None) -> list[Array]:
    """All in their common type. As in a ufunc, Python's numbers adapt to the arrays beside them."""
    device = device or device_among(objects)
    given = [each if type(each) in PYTHON_NUMBERS else as_array(each, None, device) for each in objects]
    common = numpy.result_type(*[dtype_of(each) if isinstance(each, Array) else each for each in given])
    return [as_array(each, common, device) for each in given]


def axis_index(axis: Any, rank: int) -> int:
    """An axis as a number from 0, or NumPy's AxisError."""
    return int(numpy.lib.array_utils.normalize_axis_index(axis, rank))


def axis_tuple(axis: Axes, rank: int) -> tuple[int, ...]:
    """The same for one axis, several, or None for all."""
    if axis is None:
        return tuple(range(rank))
    if type(axis) is int:
        return (axis_index(axis, rank),)
    return tuple(numpy.lib.array_utils.normalize_axis_tuple(axis, rank))
