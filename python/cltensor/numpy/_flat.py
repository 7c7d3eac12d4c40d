"""An array's `flat` and `flags`."""

from __future__ import annotations

from typing import Any

import numpy

import cltensor
import cltensor.numpy as np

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
        return self.base.ravel()[key].copy()

    def __setitem__(self, key: Any, value: ArrayLike) -> None:
        """As in NumPy, too few values are repeated."""
        flat = self.base.ravel()
        if np.ndim(value):
            values = np.asarray(value, flat.dtype)
            if not values.size:
                return
            value = np.resize(values, np.shape(flat[key]))
        flat[key] = value
        if not self.base.flags.c_contiguous:
            self.base[...] = flat.reshape(self.base.shape)

    def copy(self) -> Any:
        return self.base.flatten()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.base.ravel().__array__(dtype, copy)


class Flags:
    """How an array lies in memory. These can only be read."""

    __slots__ = ("_array",)

    aligned = True
    writebackifcopy = False

    def __init__(self, x: cltensor.Array) -> None:
        self._array = x

    @property
    def c_contiguous(self) -> bool:
        return is_row_major(self._array)

    contiguous = c_contiguous

    @property
    def f_contiguous(self) -> bool:
        return is_column_major(self._array)

    @property
    def forc(self) -> bool:
        return self.c_contiguous or self.f_contiguous

    @property
    def fnc(self) -> bool:
        return self.f_contiguous and not self.c_contiguous

    @property
    def writeable(self) -> bool:
        """False for a broadcast view."""
        x = self._array
        return not x.size or all(stride or n == 1 for n, stride in zip(x.shape, x.strides, strict=True))

    def __getitem__(self, key: str) -> bool:
        short = {"C": "c_contiguous", "F": "f_contiguous", "W": "writeable", "A": "aligned"}
        name = short.get(key, key.lower())
        if name.startswith("_") or not hasattr(self, name):
            raise KeyError(f"Unknown flag {key!r}")
        return bool(getattr(self, name))

    def __repr__(self) -> str:
        return "".join(f"  {key} : {self[key]}\n" for key in ("C_CONTIGUOUS", "F_CONTIGUOUS", "WRITEABLE"))
