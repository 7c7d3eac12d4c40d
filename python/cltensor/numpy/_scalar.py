"""Elements and full reductions: numbers that never change, and that the device may still have to compute."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, final

import numpy

import cltensor.numpy as np

from ._bridge import is_watched, unwrap
from ._convert import finish
from ._members import Members, Operator


def _through_array(name: str) -> Callable[..., Any]:
    def method(self: scalar, /, *arguments: Any, **options: Any) -> Any:
        return getattr(np.asarray(self), name)(*arguments, **options)[()]

    return method


def _repeating(multiply: Operator) -> Operator:
    def method(self: scalar, other: Any, /) -> Any:
        # As with NumPy's integers, `[0] * n` repeats the list.
        if isinstance(other, list | tuple | str | bytes) and self.dtype.kind in "iu":
            return other * int(self)
        return multiply(self, other)

    return method


@final
class scalar(Members):
    """A number on the device. Arithmetic on it is lazy; `float`, `if` and printing wait for its value.

    It passes `isinstance` as the NumPy scalar of its type does, and pickles as that.
    """

    __slots__ = ()
    __module__ = "cltensor.numpy"

    base = None

    def __new__(cls, *arguments: object, **options: object) -> scalar:
        raise TypeError("a scalar comes from indexing or reducing an array")

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return self.dtype.type

    def _on_host(self) -> Any:
        return self.dtype.type(unwrap(self).item())

    @property
    def real(self) -> Any:
        return np.asarray(self).real[()]

    @property
    def imag(self) -> Any:
        return np.asarray(self).imag[()]

    astype = _through_array("astype")
    byteswap = _through_array("byteswap")
    view = _through_array("view")

    __mul__ = _repeating(Members.__mul__)
    __rmul__ = _repeating(Members.__rmul__)

    def copy(self, order: str = "C") -> scalar:
        return self

    def to_device(self, device: Any, /, *, stream: None = None) -> Any:
        return finish(unwrap(self).to_device(device, stream=stream))

    def __getitem__(self, key: Any) -> Any:
        return np.asarray(self)[key]

    # With `__getitem__` alone, Python would take a scalar for an empty sequence.
    def __iter__(self) -> Any:
        raise TypeError(f"'numpy.{self.dtype}' object is not iterable")

    def __getattr__(self, name: str) -> Any:
        """The members that only some of NumPy's scalars have, such as `is_integer` and `bit_count`."""
        if name.startswith("_") or not hasattr(self.dtype.type, name):
            raise AttributeError(f"a scalar of type {self.dtype} has no attribute {name!r}")
        return getattr(self._on_host(), name)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        if is_watched(self):
            return unwrap(self).__array__(dtype, copy)
        return numpy.array(self._on_host(), dtype, copy=copy)

    def __hash__(self) -> int:
        return hash(self._on_host())

    def __round__(self, digits: int | None = None) -> Any:
        return round(self._on_host()) if digits is None else np.round(self, digits)

    def __repr__(self) -> str:
        return repr(self._on_host())

    def __str__(self) -> str:
        return str(self._on_host())

    def __format__(self, specification: str) -> str:
        return format(self._on_host(), specification)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return self.dtype.type, (self.item(),)

    def __copy__(self) -> scalar:
        return self

    def __deepcopy__(self, memo: object) -> scalar:
        return self
