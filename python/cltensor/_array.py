"""The array object. Its operators and methods hand over to the functions of the namespace.

The extension takes the common cases of the special methods before these see them, as _dialect.py describes.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeAlias, final

import cltensor

from ._calls import query
from ._core import Container
from ._device import DeviceLike
from ._dialect import register
from ._dtypes import DType, DTypeLike
from ._ufuncs import ArrayUfunc

Scalar: TypeAlias = bool | int | float | complex
Operand: TypeAlias = "Array | Scalar"
Shape: TypeAlias = int | Sequence[int]
Axes: TypeAlias = int | Sequence[int] | None

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")

_strides_of = query("clt_strides_of")

_KIND_LEVELS = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}


def _is_operand(other: object) -> bool:
    return isinstance(other, (Array, float, int, complex, list, tuple)) or hasattr(other, "__array__")


def _operator(name: str) -> Callable[[Array, Operand], Array]:
    def method(self: Array, other: Operand, /) -> Any:
        return getattr(cltensor, name)(self, other) if _is_operand(other) else NotImplemented

    return method


def _operators(name: str) -> tuple[Callable[[Array, Operand], Array], ...]:
    """The plain, reflected and in-place forms."""

    def reflected(self: Array, other: Operand, /) -> Any:
        return getattr(cltensor, name)(other, self) if _is_operand(other) else NotImplemented

    def in_place(self: Array, other: Operand, /) -> Any:
        if not _is_operand(other):
            return NotImplemented
        result = getattr(cltensor, name)(self, other)
        if _KIND_LEVELS[result.dtype.kind] > _KIND_LEVELS[self.dtype.kind]:
            raise TypeError(f"{name} gives {result.dtype}, which cannot be written in place to {self.dtype}")
        if result.shape != self.shape:
            raise ValueError(f"{name} gives shape {result.shape}, which cannot replace shape {self.shape}")
        cltensor._indexing.assign(self, result)
        return self

    return _operator(name), reflected, in_place


def _reduction(name: str) -> Callable[..., Array]:
    def method(self: Array, /, axis: Axes = None, *, out: None = None, **options: Any) -> Any:
        # NumPy's functions call these methods, and pass None for what their caller left out.
        if out is not None:
            raise TypeError(f"{name} takes no `out`")
        given = {option: value for option, value in options.items() if value is not None}
        return getattr(cltensor, name)(self, axis=axis, **given)

    method.__doc__ = f"The same as cltensor.{name}."
    return method


@final
class Array(Container):
    """An array on an OpenCL device. Make one with `asarray`, `zeros` or the like."""

    __slots__ = ("__weakref__",)

    # These make other libraries' operators defer to the reflected ones below.
    __array_priority__ = 1000
    __array_ufunc__ = ArrayUfunc()

    def __new__(cls, *arguments: object, **options: object) -> Array:
        raise TypeError("make an array with cltensor.asarray, cltensor.zeros or the like")

    if TYPE_CHECKING:

        @property
        def dtype(self) -> DType: ...

    @property
    def strides(self) -> tuple[int, ...]:
        """In bytes, as NumPy's are."""
        return tuple(stride * self.dtype.itemsize for stride in _strides_of(self))

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def T(self) -> Array:
        """A view with the axes in reverse order."""
        return cltensor.permute_dims(self, None)

    @property
    def mT(self) -> Array:
        """A view with the last two axes exchanged."""
        return cltensor.matrix_transpose(self)

    __add__, __radd__, __iadd__ = _operators("add")
    __sub__, __rsub__, __isub__ = _operators("subtract")
    __mul__, __rmul__, __imul__ = _operators("multiply")
    __truediv__, __rtruediv__, __itruediv__ = _operators("divide")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators("floor_divide")
    __mod__, __rmod__, __imod__ = _operators("remainder")
    __pow__, __rpow__, __ipow__ = _operators("pow")
    __matmul__, __rmatmul__, __imatmul__ = _operators("matmul")
    __and__, __rand__, __iand__ = _operators("bitwise_and")
    __or__, __ror__, __ior__ = _operators("bitwise_or")
    __xor__, __rxor__, __ixor__ = _operators("bitwise_xor")
    __lshift__, __rlshift__, __ilshift__ = _operators("bitwise_left_shift")
    __rshift__, __rrshift__, __irshift__ = _operators("bitwise_right_shift")
    __lt__ = _operator("less")
    __le__ = _operator("less_equal")
    __gt__ = _operator("greater")
    __ge__ = _operator("greater_equal")
    __eq__ = _operator("equal")  # type: ignore[assignment]
    __ne__ = _operator("not_equal")  # type: ignore[assignment]
    __hash__ = None  # type: ignore[assignment]

    def __abs__(self, /) -> Array:
        return cltensor.abs(self)

    def __invert__(self, /) -> Array:
        return cltensor.bitwise_invert(self)

    def __neg__(self, /) -> Array:
        return cltensor.negative(self)

    def __pos__(self, /) -> Array:
        return cltensor.positive(self)

    def __getitem__(self, key: cltensor._indexing.Key, /) -> Array:
        return cltensor._indexing.index(self, key)

    def __setitem__(self, key: cltensor._indexing.Key, value: Operand, /) -> None:
        cltensor._indexing.index_put(self, key, value)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array of rank 0 has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        return (self[position] for position in range(len(self)))

    def __contains__(self, value: Operand) -> bool:
        return _is_operand(value) and bool(cltensor.any(self == value))

    def item(self) -> Any:
        """The one element, as a Python number."""
        if self.size != 1:
            raise ValueError(f"an array of shape {self.shape} is not one number")
        return self._item()

    def tolist(self) -> Any:
        """The elements as Python numbers, in nested lists."""
        return cltensor._host.nested(cltensor._host.elements(self), self.shape)

    def __bool__(self, /) -> bool:
        if self.size != 1:
            raise ValueError(f"an array of shape {self.shape} is neither true nor false: use any or all")
        return bool(self.item())

    def __int__(self, /) -> int:
        return int(self.item())

    def __float__(self, /) -> float:
        cltensor._gradients.check_unwatched(self)
        return float(self.item())

    def __complex__(self, /) -> complex:
        cltensor._gradients.check_unwatched(self)
        return complex(self.item())

    def __round__(self, digits: int | None = None, /) -> Any:
        return round(self.item(), digits)

    def __index__(self, /) -> int:
        if self.shape or self.dtype.kind not in "iu":
            raise TypeError(f"an array of type {self.dtype} and shape {self.shape} is not an integer")
        return operator.index(self.item())

    def __repr__(self) -> str:
        return cltensor._printing.representation(self)

    def __str__(self) -> str:
        return cltensor._printing.text(self)

    def __format__(self, specification: str) -> str:
        if specification and not self.shape:
            return format(self.item(), specification)
        return super().__format__(specification)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in API_VERSIONS:
            raise ValueError(f"the array API versions are {', '.join(API_VERSIONS)}, not {api_version!r}")
        return cltensor

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return cltensor._host.to_numpy(self, dtype, copy)

    def __dlpack__(
        self,
        /,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        return cltensor._dlpack.export(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self, /) -> tuple[int, int]:
        return cltensor._dlpack.HOST

    def __reduce__(self) -> tuple[Any, ...]:
        return cltensor._host.from_bytes, (cltensor._host.read(self), self.dtype, self.shape)

    def __copy__(self) -> Array:
        return cltensor.copy(self)

    def __deepcopy__(self, memo: object) -> Array:
        return cltensor.copy(self)

    def to_device(self, device: DeviceLike, /, *, stream: None = None) -> Array:
        """A copy on another device, or the array itself if it is there already."""
        if stream is not None:
            raise ValueError("to_device takes no stream")
        return cltensor.asarray(self, device=device)

    def copy(self) -> Array:
        return cltensor.copy(self)

    def astype(self, dtype: DTypeLike, *, copy: bool = True) -> Array:
        return cltensor.astype(self, dtype, copy=copy)

    def reshape(self, *shape: Any) -> Array:
        return cltensor.reshape(self, shape[0] if len(shape) == 1 else shape)

    all = _reduction("all")
    any = _reduction("any")
    argmax = _reduction("argmax")
    argmin = _reduction("argmin")
    max = _reduction("max")
    mean = _reduction("mean")
    min = _reduction("min")
    prod = _reduction("prod")
    sum = _reduction("sum")


register(Array)
