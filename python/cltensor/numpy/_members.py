"""What arrays and scalars have in common: operators, NumPy's protocols, and the methods that only read."""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection, Mapping, Sequence
from types import ModuleType
from typing import Any, TypeAlias

import numpy

import cltensor
import cltensor.numpy as np

from ._bridge import Tensor, check_unwatched, unwrap
from ._convert import ArrayLike, is_foreign
from ._dispatch import DEVICE_FORMS, array_function, array_ufunc
from ._fallback import run_on_host

Operator: TypeAlias = Callable[[Any, Any], Any]


def _defers_to(other: object) -> bool:
    """Whether the other operand's own operator should run. Those of pandas and SciPy know more than ours."""
    if isinstance(other, Tensor | cltensor.Array | numpy.ndarray):
        return False
    return is_foreign(other) or getattr(other, "__array_priority__", 0) > 0


def _has_host_operators(other: object) -> bool:
    """Whether its operators are not the ufuncs, and need NumPy's own array as the other operand.

    For a numpy.matrix `*` is the matrix product. To a ufunc, a sparse matrix of SciPy's is one object.
    """
    if isinstance(other, numpy.ndarray):
        return is_foreign(other)
    return type(other).__module__.startswith("scipy.sparse._")


def _operate_on_host(name: str, on_host: Operator, *operands: object) -> Any:
    return run_on_host(name, on_host, operands, {}, "the other operand has its own rules")


def _operator(name: str, on_host: Operator) -> Operator:
    def method(self: Tensor, other: object, /) -> Any:
        if _has_host_operators(other):
            return _operate_on_host(name, on_host, self, other)
        return NotImplemented if _defers_to(other) else getattr(np, name)(self, other)

    return method


def _operators(name: str, on_host: Operator) -> tuple[Operator, Operator]:
    def reflected(self: Tensor, other: object, /) -> Any:
        if _has_host_operators(other):
            return _operate_on_host(name, on_host, other, self)
        return getattr(np, name)(other, self)

    return _operator(name, on_host), reflected


def _equality(name: str, on_host: Operator) -> Operator:
    compare = _operator(name, on_host)

    def method(self: Tensor, other: object, /) -> Any:
        if other is None or isinstance(other, str | bytes):
            return np.full(self.shape, name == "not_equal", device=self.device)[()]
        return compare(self, other)

    return method


def function_as_method(name: str) -> Callable[..., Any]:
    def method(self: Tensor, /, *arguments: Any, **options: Any) -> Any:
        return getattr(np, name)(self, *arguments, **options)

    method.__name__ = name
    method.__doc__ = f"The same as cltensor.numpy.{name}."
    return method


class Members(Tensor):
    __slots__ = ()

    # This is above NumPy's matrices and masked arrays, and below pandas.
    __array_priority__ = 100

    __add__, __radd__ = _operators("add", operator.add)
    __sub__, __rsub__ = _operators("subtract", operator.sub)
    __mul__, __rmul__ = _operators("multiply", operator.mul)
    __truediv__, __rtruediv__ = _operators("divide", operator.truediv)
    __floordiv__, __rfloordiv__ = _operators("floor_divide", operator.floordiv)
    __mod__, __rmod__ = _operators("remainder", operator.mod)
    __divmod__, __rdivmod__ = _operators("divmod", divmod)
    __pow__, __rpow__ = _operators("power", operator.pow)
    __matmul__, __rmatmul__ = _operators("matmul", operator.matmul)
    __and__, __rand__ = _operators("bitwise_and", operator.and_)
    __or__, __ror__ = _operators("bitwise_or", operator.or_)
    __xor__, __rxor__ = _operators("bitwise_xor", operator.xor)
    __lshift__, __rlshift__ = _operators("left_shift", operator.lshift)
    __rshift__, __rrshift__ = _operators("right_shift", operator.rshift)
    __lt__ = _operator("less", operator.lt)
    __le__ = _operator("less_equal", operator.le)
    __gt__ = _operator("greater", operator.gt)
    __ge__ = _operator("greater_equal", operator.ge)
    __eq__ = _equality("equal", operator.eq)
    __ne__ = _equality("not_equal", operator.ne)
    __abs__ = function_as_method("absolute")
    __neg__ = function_as_method("negative")
    __pos__ = function_as_method("positive")
    __invert__ = function_as_method("invert")

    all = function_as_method("all")
    any = function_as_method("any")
    argmax = function_as_method("argmax")
    argmin = function_as_method("argmin")
    argpartition = function_as_method("argpartition")
    argsort = function_as_method("argsort")
    choose = function_as_method("choose")
    cumprod = function_as_method("cumprod")
    cumsum = function_as_method("cumsum")
    diagonal = function_as_method("diagonal")
    dot = function_as_method("dot")
    max = function_as_method("max")
    mean = function_as_method("mean")
    min = function_as_method("min")
    nonzero = function_as_method("nonzero")
    prod = function_as_method("prod")
    ravel = function_as_method("ravel")
    repeat = function_as_method("repeat")
    round = function_as_method("round")
    searchsorted = function_as_method("searchsorted")
    squeeze = function_as_method("squeeze")
    std = function_as_method("std")
    sum = function_as_method("sum")
    swapaxes = function_as_method("swapaxes")
    take = function_as_method("take")
    trace = function_as_method("trace")
    var = function_as_method("var")

    @property
    def itemsize(self) -> int:
        return unwrap(self).dtype.itemsize

    @property
    def nbytes(self) -> int:
        return unwrap(self).nbytes

    @property
    def strides(self) -> tuple[int, ...]:
        return unwrap(self).strides

    @property
    def T(self) -> Any:
        return np.transpose(self)

    def transpose(self, *axes: Any) -> Any:
        return np.transpose(self, axes[0] if len(axes) == 1 else axes or None)

    def reshape(self, *shape: Any, order: str = "C", copy: bool | None = None) -> Any:
        if not shape:
            raise TypeError("reshape needs a shape")
        return np.reshape(self, shape[0] if len(shape) == 1 else shape, order=order, copy=copy)

    def flatten(self, order: str = "C") -> Any:
        return np.ravel(self, order).copy()

    def clip(self, min: ArrayLike = None, max: ArrayLike = None, out: Any = None, **options: Any) -> Any:
        return np.clip(self, min, max, out, **options)

    def compress(self, condition: ArrayLike, axis: int | None = None, out: Any = None) -> Any:
        return np.compress(condition, self, axis, out)

    def conjugate(self, out: Any = None, /) -> Any:
        return self if self.dtype.kind != "c" and out is None else np.conjugate(self, out)

    conj = conjugate

    def item(self, *position: Any) -> Any:
        """One element as a Python number: the only one, or that at a flat or a full index."""
        if not position:
            return unwrap(self).item()
        index = position[0] if len(position) == 1 else position
        return (unwrap(self) if isinstance(index, tuple) else cltensor.ravel(unwrap(self)))[index].item()

    def tolist(self) -> Any:
        return unwrap(self).tolist()

    def tobytes(self, order: str = "C") -> bytes:
        return bytes(numpy.asarray(np.ravel(self, order)).tobytes())

    def tofile(self, fid: Any, /, sep: str = "", format: str = "%s") -> None:
        numpy.asarray(self).tofile(fid, sep, format)

    def _number(self) -> Any:
        if self.ndim:
            raise TypeError("only 0-dimensional arrays can be converted to Python scalars")
        return unwrap(self).item()

    def __bool__(self) -> bool:
        if self.size != 1:
            kind = "an array with more than one element" if self.size else "an empty array"
            raise ValueError(f"The truth value of {kind} is ambiguous. Use a.any() or a.all()")
        return bool(unwrap(self).item())

    def __int__(self) -> int:
        return int(self._number())

    def __float__(self) -> float:
        check_unwatched(self)
        return float(self._number())

    def __complex__(self) -> complex:
        check_unwatched(self)
        return complex(self._number())

    def __index__(self) -> int:
        if self.ndim or self.dtype.kind not in "iu":
            raise TypeError(f"{self.dtype} of shape {self.shape} cannot be interpreted as an integer")
        return operator.index(unwrap(self).item())

    def __trunc__(self) -> int:
        return int(self._number())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return unwrap(self).__array__(dtype, copy)

    def __array_ufunc__(self, ufunc: Any, method: str, /, *inputs: Any, **options: Any) -> Any:
        # NumPy's scalars come this way for every operator, as in `np.float64(2) * x`.
        if not options and method == "__call__" and (ours := DEVICE_FORMS.get(ufunc)) and ours._fast_path:
            result = ours._fast_path(*inputs)
            if result is not NotImplemented:
                return result
        return array_ufunc(ufunc, method, inputs, options)

    def __array_function__(
        self, function: Any, types: Collection[type], arguments: Sequence[Any], options: Mapping[str, Any]
    ) -> Any:
        return array_function(function, types, arguments, options)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        unwrap(self).__array_namespace__(api_version=api_version)
        return np
