"""An array's `flat` and `flags`."""

from __future__ import annotations

from typing import Any

import numpy

import cltensor.numpy as np

from ._bridge import unwrap
from ._convert import ArrayLike
from ._layout import is_column_major, is_row_major


class flatiter:
    """The elements of an array in row-major order, to iterate over, read or write."""

    __module__ = "cltensor.numpy"

    def __init__(self, base: np.ndarray) -> None:
        self.base = base
        self.index = 0

    @property
    def coords(self) -> tuple[int, ...]:
        return tuple(map(int, numpy.unravel_index(self.index, self.base.shape)))

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> flatiter:
        return self

    def __next__(self) -> Any:
        if self.index >= self.base.size:
            raise StopIteration
        element = self.base[self.coords]
        self.index += 1
        return element

    def __getitem__(self, key: Any) -> Any:
        return self.base.reshape(-1)[key].copy()

    def __setitem__(self, key: Any, value: ArrayLike) -> None:
        """As in NumPy, too few values are repeated."""
        flat = self.base.reshape(-1)
        if np.ndim(value):
            values = np.asarray(value, flat.dtype, device=flat.device)
            if not values.size:
                return
            named = flat[key]
            if values.size != named.size:
                values = values.take(np.arange(named.size, device=flat.device), mode="wrap")
            value = values.reshape(named.shape)
        flat[key] = value
        if flat.base is None:  # The strides allowed no view.
            self.base[...] = flat.reshape(self.base.shape)

    def copy(self) -> Any:
        return self.base.flatten()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.base.ravel().__array__(dtype, copy)


class Flags:
    """How an array lies in memory. Only `writeable` can be set."""

    __slots__ = ("_array",)

    aligned = True
    writebackifcopy = False

    def __init__(self, a: np.ndarray) -> None:
        self._array = a

    @property
    def c_contiguous(self) -> bool:
        return is_row_major(unwrap(self._array))

    contiguous = c_contiguous

    @property
    def f_contiguous(self) -> bool:
        return is_column_major(unwrap(self._array))

    @property
    def forc(self) -> bool:
        return self.c_contiguous or self.f_contiguous

    @property
    def fnc(self) -> bool:
        return self.f_contiguous and not self.c_contiguous

    @property
    def writeable(self) -> bool:
        return self._array._writeable

    @writeable.setter
    def writeable(self, value: bool) -> None:
        if value and self._array.base is not None and not self._array.base._writeable:
            raise ValueError("cannot set WRITEABLE flag to True of this array")
        self._array._writeable = bool(value)

    @property
    def owndata(self) -> bool:
        return self._array.base is None

    def _name(self, key: str) -> str:
        short = {"C": "c_contiguous", "F": "f_contiguous", "W": "writeable", "A": "aligned", "O": "owndata"}
        name = short.get(key, key.lower())
        if name.startswith("_") or not hasattr(self, name):
            raise KeyError(f"Unknown flag {key!r}")
        return name

    def __getitem__(self, key: str) -> bool:
        return bool(getattr(self, self._name(key)))

    def __setitem__(self, key: str, value: bool) -> None:
        setattr(self, self._name(key), value)

    def __repr__(self) -> str:
        keys = ("C_CONTIGUOUS", "F_CONTIGUOUS", "OWNDATA", "WRITEABLE", "ALIGNED", "WRITEBACKIFCOPY")
        return "".join(f"  {key} : {self[key]}\n" for key in keys)
