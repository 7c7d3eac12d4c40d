"""The array: what it has beyond a scalar's members, which is mostly what writes to it or views it."""

from __future__ import annotations

import inspect
import pickle
from collections.abc import Iterator
from pathlib import Path
from types import GenericAlias
from typing import Any

import numpy

import cltensor
import cltensor.numpy as np

from ._bridge import Container, as_constant, rebind, retype, unwrap
from ._convert import ArrayLike, DTypeLike, cast, check_cast, view_of, wrap
from ._dtypes import NUMPY_DTYPES, device_dtype, is_numeric
from ._fallback import run_on_host
from ._flat import Flags, flatiter
from ._indexing import get_item, set_item
from ._layout import axes_in_order, has_order, is_row_major, laid_out
from ._members import Members, Operator, function_as_method
from ._reinterpret import part_of, reinterpreted, with_bytes_swapped


def _in_place(name: str) -> Operator:
    def method(self: ndarray, other: object, /) -> Any:
        return getattr(np, name)(self, other, out=self)

    return method


class ndarray(Members, Container):
    """NumPy's array, on an OpenCL device. `cltensor.asarray` gives a cltensor.Array of the same storage."""

    __slots__ = ()
    __module__ = "cltensor.numpy"
    __hash__ = None  # type: ignore[assignment]

    def __new__(
        cls,
        shape: Any,
        dtype: DTypeLike = None,
        buffer: Any = None,
        offset: int = 0,
        strides: Any = None,
        order: str | None = None,
    ) -> Any:
        if buffer is not None or strides is not None or not is_numeric(numpy.dtype(dtype)):
            arguments = (shape, dtype, buffer, offset, strides, order)
            return run_on_host("ndarray", numpy.ndarray, arguments, {}, "it takes host memory or host types")
        return retype(unwrap(np.empty(shape, dtype, order)), cls)

    def __class_getitem__(cls, parameters: Any) -> GenericAlias:
        return GenericAlias(cls, parameters)

    def _set_shape(self, shape: Any) -> None:
        np.reshape(self, shape)  # A shape of the wrong size is a ValueError.
        try:
            rebind(self, unwrap(np.reshape(self, shape, copy=False)))
        except ValueError:
            raise AttributeError(f"these strides allow no view of shape {shape}: use reshape") from None

    @property
    def base(self) -> Any:
        """The array that this is a view of, or None."""
        return self._base

    @property
    def mT(self) -> ndarray:
        return np.matrix_transpose(self)

    @property
    def real(self) -> ndarray:
        return view_of(self, part_of(unwrap(self), 0)) if self.dtype.kind == "c" else self

    @real.setter
    def real(self, value: ArrayLike) -> None:
        self.real[...] = value

    @property
    def imag(self) -> ndarray:
        if self.dtype.kind == "c":
            return view_of(self, part_of(unwrap(self), 1))
        return np.broadcast_to(np.zeros((), self.dtype, device=self.device), self.shape)

    @imag.setter
    def imag(self, value: ArrayLike) -> None:
        if self.dtype.kind != "c":
            raise TypeError("array does not have imaginary part to set")
        self.imag[...] = value

    @property
    def flags(self) -> Flags:
        return Flags(self)

    @property
    def flat(self) -> flatiter:
        return flatiter(self)

    @flat.setter
    def flat(self, value: ArrayLike) -> None:
        flatiter(self)[:] = value

    __iadd__ = _in_place("add")
    __isub__ = _in_place("subtract")
    __imul__ = _in_place("multiply")
    __itruediv__ = _in_place("divide")
    __ifloordiv__ = _in_place("floor_divide")
    __imod__ = _in_place("remainder")
    __ipow__ = _in_place("power")
    __imatmul__ = _in_place("matmul")
    __iand__ = _in_place("bitwise_and")
    __ior__ = _in_place("bitwise_or")
    __ixor__ = _in_place("bitwise_xor")
    __ilshift__ = _in_place("left_shift")
    __irshift__ = _in_place("right_shift")

    __getitem__ = get_item
    __setitem__ = set_item
    put = function_as_method("put")

    def __len__(self) -> int:
        if not self.ndim:
            raise TypeError("len() of unsized object")
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        if not self.ndim:
            raise TypeError("iteration over a 0-d array")
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, value: object) -> bool:
        return bool((self == value).any())

    def astype(
        self,
        dtype: DTypeLike,
        order: str = "K",
        casting: str = "unsafe",
        subok: bool = True,
        copy: bool = True,
    ) -> Any:
        if not isinstance(dtype, cltensor.DType) and not is_numeric(numpy.dtype(dtype)):
            reason = f"device arrays cannot hold {numpy.dtype(dtype)}"
            return run_on_host("astype", numpy.ndarray.astype, (self, dtype, order, casting), {}, reason)
        x, ours = unwrap(self), device_dtype(dtype, self.device)
        if ours is x.dtype:
            return self.copy(order) if copy or not has_order(x, order) else self
        if casting == "same_value":
            arguments = (self, NUMPY_DTYPES[ours], order, casting)
            return run_on_host("astype", numpy.ndarray.astype, arguments, {}, "it checks every value")
        check_cast(self.dtype, NUMPY_DTYPES[ours], casting)
        return wrap(laid_out(x, axes_in_order(x, order), lambda each: cast(each, ours)))

    def copy(self, order: str = "C") -> ndarray:
        x = unwrap(self)
        return wrap(laid_out(x, axes_in_order(x, order, "C")))

    def view(self, dtype: DTypeLike = None, type: Any = None) -> Any:
        """Another array over the same storage, whose bytes it may read as another type."""
        if inspect.isclass(dtype) and issubclass(dtype, ndarray | numpy.ndarray):
            dtype, type = None, dtype
        x = unwrap(self) if dtype is None else reinterpreted(unwrap(self), dtype)
        if type is None or type is ndarray:
            return view_of(self, x)
        if issubclass(type, ndarray):
            return retype(x, type)
        return numpy.asarray(x).view(type)

    def byteswap(self, inplace: bool = False) -> ndarray:
        swapped = wrap(with_bytes_swapped(unwrap(self)))
        if inplace:
            self[...] = swapped
        return self if inplace else swapped

    def setflags(self, write: bool | None = None, align: Any = None, uic: Any = None) -> None:
        if write is not None:
            self.flags.writeable = write

    def fill(self, value: ArrayLike) -> None:
        if np.ndim(value):
            raise ValueError("fill takes one number")
        self[...] = value

    def sort(
        self,
        axis: int = -1,
        kind: Any = None,
        order: Any = None,
        *,
        stable: Any = None,
        descending: Any = None,
    ) -> None:
        self[...] = np.sort(self, axis.__index__(), kind, order, stable=stable, descending=descending)

    def partition(
        self, kth: Any, axis: int = -1, kind: str = "introselect", order: Any = None, descending: Any = None
    ) -> None:
        self[...] = np.partition(self, kth, axis.__index__(), kind, order, descending)

    def resize(self, *shape: Any, refcheck: bool = True) -> None:
        """Changes the size in place, with zeros for new elements. Other views keep the old storage."""
        if not shape or shape[0] is None:
            return
        x = unwrap(self)
        if not self.flags.forc:
            raise ValueError("resize only works on single-segment arrays")
        order = "C" if is_row_major(x) else "F"
        resized = np.zeros(shape[0] if len(shape) == 1 else shape, self.dtype, order, device=self.device)
        if resized.size == self.size:
            resized = self.reshape(resized.shape, order=order)
        elif self.base is not None:
            raise ValueError("cannot resize this array: it does not own its data")
        else:
            kept = min(self.size, resized.size)
            resized.ravel(order)[:kept] = self.ravel(order)[:kept]
        rebind(self, unwrap(resized))

    def to_device(self, device: Any, /, *, stream: None = None) -> ndarray:
        return wrap(unwrap(self).to_device(device, stream=stream))

    def to_numpy(self) -> Any:
        """A copy on the host. Matplotlib looks for this name, and then works on the copy."""
        return numpy.asarray(as_constant(self))

    def dumps(self) -> bytes:
        return pickle.dumps(self)

    def dump(self, file: Any) -> None:
        if hasattr(file, "write"):
            file.write(self.dumps())
        else:
            Path(file).write_bytes(self.dumps())

    def __repr__(self) -> str:
        return repr(self.to_numpy())

    def __str__(self) -> str:
        return str(self.to_numpy())

    def __format__(self, specification: str) -> str:
        return format(self.to_numpy(), specification)

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asarray, (self.to_numpy(),)

    def __copy__(self) -> ndarray:
        return self.copy("K")

    def __deepcopy__(self, memo: object) -> ndarray:
        return self.copy("K")

    def __dlpack__(self, /, **options: Any) -> object:
        return unwrap(self).__dlpack__(**options)

    def __dlpack_device__(self, /) -> tuple[int, int]:
        return unwrap(self).__dlpack_device__()
