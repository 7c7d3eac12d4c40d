"""Calling a ufunc. NumPy chooses the loop's types, and the library computes in exactly those."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy

import cltensor
import cltensor.numpy as np
from cltensor import Array, Device

from . import _ufunc_methods
from ._bridge import Tensor, unwrap
from ._convert import (
    ArrayLike,
    Axes,
    DTypeLike,
    as_array,
    cast,
    device_among,
    finish,
    is_number,
    mask_of,
    store,
    target_dtype,
)
from ._dispatch import DEVICE_FORMS
from ._dtypes import NoDeviceForm, dtype_of
from ._fallback import run_on_host
from ._layout import is_row_major, laid_out, order_letter


@functools.lru_cache(maxsize=4096)
def resolve_loop(original: Any, types: tuple[Any, ...], signature: Any, casting: str) -> tuple[Any, ...]:
    """The types of the loop that NumPy would run. Python's int, float and complex stand for weak operands."""
    options = {} if signature is None else {"signature": signature}
    return tuple(original.resolve_dtypes(types, casting=casting, **options))


def _operand(value: ArrayLike, device: Device | None) -> Any:
    """An Array, or a number that is still on the host."""
    if isinstance(value, Tensor):
        return unwrap(value)
    if type(value) is numpy.ndarray and value.ndim == 0:
        value = value[()]
    return value if is_number(value) else as_array(value, None, device)


def _type_of(operand: Any) -> Any:
    if isinstance(operand, Array):
        return dtype_of(operand)
    return type(operand) if type(operand) in (int, float, complex) else numpy.asarray(operand).dtype


class ufunc:
    """An elementwise function with the arguments and methods of NumPy's."""

    __module__ = "cltensor.numpy"

    def __init__(self, name: str, compute: Callable[..., Any], *, takes_numbers: bool = False) -> None:
        """`compute` gets Arrays of the loop's types. With `takes_numbers`, all but one may be numbers."""
        self._original = original = getattr(numpy, name)
        self._compute = compute
        self._takes_numbers = takes_numbers
        self.__name__: str = original.__name__
        self.__doc__ = original.__doc__
        self.nin: int = original.nin
        self.nout: int = original.nout
        self.identity = original.identity
        self._fast_path: Callable[..., Any] | None = None
        DEVICE_FORMS[original] = self

    def __getattr__(self, name: str) -> Any:
        """NumPy's descriptions, such as `types` and `resolve_dtypes`."""
        if name.startswith("_"):
            raise AttributeError(f"a ufunc has no attribute {name!r}")
        return getattr(self._original, name)

    def __repr__(self) -> str:
        return f"<ufunc {self.__name__!r}>"

    def __reduce__(self) -> str:
        return self.__name__

    def _dispatch(self, method: str, function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        try:
            return function(self, *arguments, **options)
        except NoDeviceForm as error:
            reason = str(error)
        name = f"{self.__name__}.{method}".removesuffix(".__call__")
        return run_on_host(name, getattr(self._original, method), arguments, options, reason)

    def __call__(self, *arguments: ArrayLike, **options: Any) -> Any:
        if self._fast_path and len(arguments) == self.nin:
            if not options and (result := self._fast_path(*arguments)) is not NotImplemented:
                return result
            if len(options) == 1 and type(out := options.get("out")) is np.ndarray:
                result = self._fast_path(*arguments)
                if type(result) is np.ndarray and (result.shape, result.dtype) == (out.shape, out.dtype):
                    out[...] = result
                    return out
        return self._dispatch("__call__", type(self)._call, *arguments, **options)

    def _targets(self, arguments: Sequence[Any], out: Any) -> tuple[Any, ...]:
        """One array or None for each result."""
        if not self.nin <= len(arguments) <= self.nin + self.nout:
            counts = f"from {self.nin} to {self.nin + self.nout} positional arguments"
            raise TypeError(f"{self.__name__}() takes {counts} but {len(arguments)} were given")
        if out is None or out is Ellipsis:
            return (*arguments[self.nin :], *[None] * (self.nin + self.nout - len(arguments)))
        if len(arguments) > self.nin:
            raise TypeError("cannot specify 'out' as both a positional and keyword argument")
        targets = out if isinstance(out, tuple) else (out,)
        if len(targets) != self.nout:
            raise ValueError(f"`out` needs one entry for each of the {self.nout} results of {self.__name__}")
        return targets

    def _loop(
        self, operands: Sequence[Any], targets: Sequence[Any], dtype: DTypeLike, signature: Any, casting: str
    ) -> tuple[Any, ...]:
        if dtype is not None:
            if signature is not None:
                raise TypeError("cannot specify both 'signature' and 'dtype'")
            signature = (None,) * self.nin + (numpy.dtype(dtype),) * self.nout
        types = (*map(_type_of, operands), *[None if out is None else target_dtype(out) for out in targets])
        return resolve_loop(self._original, types, signature, casting)

    def _apply(self, operands: Sequence[Any], loop: Sequence[Any], device: Device | None) -> Any:
        converted: list[Any] = []
        for operand, dtype in zip(operands, loop, strict=False):
            if isinstance(operand, Array):
                converted.append(cast(operand, dtype))
            elif self._takes_numbers and any(isinstance(each, Array) for each in operands):
                converted.append(numpy.asarray(operand, dtype).item())
            else:
                converted.append(as_array(operand, dtype, device))
        return self._compute(*converted)

    def _write(self, result: Array, out: Any, mask: Array | None) -> Any:
        """Gives a result to its caller, where the mask holds. `out` may have more axes."""
        if out is None:
            return finish(
                result if mask is None else cltensor.where(mask, result, cltensor.zeros_like(result))
            )
        shapes = (result.shape, out.shape) if mask is None else (result.shape, out.shape, mask.shape)
        if (mask is not None or result.shape != out.shape) and numpy.broadcast_shapes(*shapes) != out.shape:
            raise ValueError(
                f"operands of shape {result.shape} do not broadcast to `out`, of shape {out.shape}"
            )
        if mask is not None:
            result = cltensor.where(mask, cast(result, target_dtype(out)), as_array(out, None, result.device))
        store(out, result)
        return out

    def _call(
        self,
        *arguments: ArrayLike,
        out: Any = None,
        where: ArrayLike = True,
        casting: str = "same_kind",
        order: str | None = "K",
        dtype: DTypeLike = None,
        subok: bool = True,
        signature: Any = None,
    ) -> Any:
        targets = self._targets(arguments, out)
        device = device_among((*arguments, *targets, where))
        inputs = arguments[: self.nin]
        if device is None and where is True and out is None and all(map(is_number, arguments)):
            # No element is on the device, and so `np.sqrt(2)` needs neither a kernel nor a wait.
            options = {"dtype": dtype} if signature is None else {"signature": signature}
            return self._original(*inputs, casting=casting, **options)
        operands = [_operand(each, device) for each in inputs]
        loop = self._loop(operands, targets, dtype, signature, casting)
        computed = self._apply(operands, loop, device)
        mask, results = mask_of(where, device), []
        for at, result in enumerate(computed if self.nout > 1 else (computed,)):
            result = cast(result, loop[self.nin + at])
            if targets[at] is None and _is_column_major(order, operands):
                result = laid_out(result, range(result.ndim)[::-1])
            written = self._write(result, targets[at], mask)
            results.append(written[...] if out is Ellipsis else written)
        return tuple(results) if self.nout > 1 else results[0]

    def reduce(self, array: ArrayLike, axis: Axes = 0, *arguments: Any, **options: Any) -> Any:
        """Combines the elements along axes: reduce(array, axis, dtype, out, keepdims, initial, where)."""
        return self._dispatch("reduce", _ufunc_methods.reduce, array, axis, *arguments, **options)

    def accumulate(self, array: ArrayLike, axis: int = 0, dtype: DTypeLike = None, out: Any = None) -> Any:
        """The running results along an axis."""
        return self._dispatch("accumulate", _ufunc_methods.accumulate, array, axis, dtype, out)

    def reduceat(
        self, array: ArrayLike, indices: ArrayLike, axis: int = 0, dtype: DTypeLike = None, out: Any = None
    ) -> Any:
        """Reduces the slices of an axis that start at `indices`."""
        return self._dispatch("reduceat", _ufunc_methods.reduceat, array, indices, axis, dtype, out)

    def outer(self, a: ArrayLike, b: ArrayLike, /, **options: Any) -> Any:
        """The function of every element of `a` with every element of `b`."""
        return self._dispatch("outer", _ufunc_methods.outer, a, b, **options)

    def at(self, a: Any, indices: Any, /, *b: ArrayLike) -> None:
        """Applies the function in place to a[indices], once for each time that an element is named."""
        self._dispatch("at", _ufunc_methods.at, a, indices, *b)


def _is_column_major(order: str | None, operands: Sequence[Any]) -> bool:
    """Whether a new result is to be so. Under "K" the layout is ours to choose, and row-major is fastest."""
    letter = order_letter(order, "K")
    if letter != "A":
        return letter == "F"
    arrays = [each for each in operands if isinstance(each, Array)]
    return all(is_row_major(x.T) for x in arrays) and not all(map(is_row_major, arrays))
