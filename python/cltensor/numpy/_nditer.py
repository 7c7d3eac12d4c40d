"""`nditer`: NumPy's iterator over copies on the host, whose changes go back to the device."""

from __future__ import annotations

from typing import Any

import numpy

import cltensor.numpy as np


def _copy_on_host(a: np.ndarray) -> Any:
    """The copy's strides have the order and signs of a's, which decide the order of iteration."""
    forwards = (*[slice(None, None, -1 if stride < 0 else 1) for stride in a.strides], ...)
    axes = sorted(range(a.ndim), key=lambda axis: -abs(a.strides[axis]))
    copy = numpy.array(a[forwards].transpose(axes), order="C").transpose(numpy.argsort(axes))[forwards]
    copy.flags.writeable = a.flags.writeable
    return copy


class nditer:
    """As NumPy's. What is written through it reaches a device array when it ends, is closed or is dropped."""

    __module__ = "cltensor.numpy"
    __slots__ = ("_copies", "_iterator")

    _copies: list[tuple[np.ndarray, Any, Any]]  # an operand, its copy, and the copy as last written back
    _iterator: Any

    def __init__(self, op: Any, *arguments: Any, **options: Any) -> None:
        self._copies = []
        operands = list(op) if isinstance(op, list | tuple) else [op]
        for at, a in enumerate(operands):
            if isinstance(a, np.ndarray):
                operands[at] = copy = _copy_on_host(a)
                self._copies.append((a, copy, copy.copy()))
        self._iterator = numpy.nditer(operands, *arguments, **options)

    def _write_back(self) -> None:
        """Writes only the elements that changed, since the loop may have assigned to the array itself."""
        for a, copy, before in self._copies:
            bits = f"V{copy.itemsize}"
            changed = copy.view(bits) != before.view(bits)
            if changed.any():
                np.copyto(a, copy, where=changed)
                before[...] = copy

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(f"an nditer has no attribute {name!r}")
        return getattr(self._iterator, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in nditer.__slots__:
            super().__setattr__(name, value)
        else:
            setattr(self._iterator, name, value)

    def __len__(self) -> int:
        return len(self._iterator)

    def __getitem__(self, key: Any) -> Any:
        return self._iterator[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        self._iterator[key] = value

    def __iter__(self) -> nditer:
        return self

    def __next__(self) -> Any:
        try:
            return next(self._iterator)
        except StopIteration:
            self._write_back()
            raise

    def iternext(self) -> bool:
        if self._iterator.iternext():
            return True
        self._write_back()
        return False

    def copy(self) -> nditer:
        twin = object.__new__(nditer)
        twin._copies, twin._iterator = self._copies, self._iterator.copy()
        return twin

    def close(self) -> None:
        self._iterator.close()
        self._write_back()

    def __enter__(self) -> nditer:
        self._iterator.__enter__()
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __del__(self) -> None:
        self._iterator = None  # Dropping it empties its buffers into the copies.
        self._write_back()
