"""`pad`, in all of its modes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy

import cltensor
import cltensor.numpy as np

from ._convert import ArrayLike, as_array, is_on_device, wrap
from ._dispatch import export
from ._dtypes import NoDeviceForm
from ._operands import array_of, on_host

# What lies beyond the end of the first axis of an array: given that array, a width and the mode's option.
Margin = Callable[[Any, int, Any], Any]

_STATISTICS = {"maximum": "max", "minimum": "min", "mean": "mean", "median": "median"}

# Each mode's only option, with its default.
_OPTIONS: dict[str, dict[str, Any]] = {
    "constant": {"constant_values": 0},
    "linear_ramp": {"end_values": 0},
    "reflect": {"reflect_type": "even"},
    "symmetric": {"reflect_type": "even"},
    "edge": {},
    "wrap": {},
    "empty": {},
    **{mode: {"stat_length": None} for mode in _STATISTICS},
}


def _pairs(values: Any, rank: int) -> Any:
    """One value, one pair, or either for each axis, as a pair for each axis."""
    values = on_host(values)
    is_one_pair = values.size <= 2 and values.shape != (2, 1)
    return numpy.broadcast_to(values.reshape(-1) if is_one_pair else values, (rank, 2))


def _widths(pad_width: Any, rank: int) -> list[list[int]]:
    if isinstance(pad_width, dict):
        listed = [[0, 0] for _ in range(rank)]
        for axis, width in pad_width.items():
            listed[axis] = _pairs(width, 1)[0]
        pad_width = listed
    pairs = _pairs(pad_width, rank)
    if pairs.dtype.kind != "i":
        raise TypeError("`pad_width` must be of integral type.")
    widths: list[list[int]] = pairs.tolist()
    if any(min(pair) < 0 for pair in widths):
        raise ValueError("`pad_width` cannot be negative")
    return widths


def _repeated(row: Any, a: Any, width: int) -> Any:
    return np.broadcast_to(array_of(row, None, a).astype(a.dtype, copy=False), (width, *a.shape[1:]))


def _constant(a: Any, width: int, value: Any) -> Any:
    return _repeated(value, a, width)


def _ramp(a: Any, width: int, end: Any) -> Any:
    return np.linspace(end, a[-1], width, endpoint=False, dtype=a.dtype)[::-1]


def _odd_reflection(a: Any, width: int, repeats_edge: bool) -> Any:
    whole, skipped = a, 0 if repeats_edge or len(a) == 1 else 1
    while (missing := len(a) + width - len(whole)) > 0:
        mirrored = 2 * whole[-1] - whole[::-1][skipped : skipped + missing]
        whole = np.concatenate([whole, mirrored.astype(a.dtype, copy=False)])
    return whole[len(a) :]


def _statistic(name: str) -> Margin:
    def margin(a: Any, width: int, length: Any) -> Any:
        length = len(a) if length is None else round(length)
        if length < 0 or (length == 0 and name in ("max", "min")):
            raise ValueError(f"a stat_length of {length} yields no value for padding")
        value = getattr(np, name)(a[max(len(a) - length, 0) :], axis=0, keepdims=True)
        return _repeated(
            np.rint(value) if a.dtype.kind in "iu" and value.dtype.kind == "f" else value, a, width
        )

    return margin


def _axis_by_axis(a: Any, widths: Sequence[Sequence[int]], margin: Margin, options: Any) -> Any:
    """The corners come from padding what the earlier axes have been given."""
    for axis, (before, after) in enumerate(widths):
        if before or after:
            rows = np.moveaxis(a, axis, 0)
            front, back = margin(rows[::-1], before, options[axis][0]), margin(rows, after, options[axis][1])
            a = np.concatenate([np.moveaxis(each, 0, axis) for each in (front[::-1], rows, back)], axis)
    return a


@export
def pad(array: ArrayLike, pad_width: Any, mode: Any = "constant", **kwargs: Any) -> Any:
    """Surrounds an array. `pad_width` is a number, a pair (before, after), or one pair for each axis."""
    if callable(mode):
        raise NoDeviceForm("its mode is a Python function")
    a = array_of(array)
    widths = _widths(pad_width, a.ndim)
    if mode not in _OPTIONS:
        raise ValueError(f"mode {mode!r} is not supported")
    if unknown := kwargs.keys() - _OPTIONS[mode].keys():
        raise ValueError(f"unsupported keyword arguments for mode {mode!r}: {unknown}")
    option = next(iter((_OPTIONS[mode] | kwargs).values()), 0)
    if not any(map(any, widths)):
        return a.copy()
    if a.size == 0 and mode not in ("constant", "empty"):
        if any(any(pair) and not length for pair, length in zip(widths, a.shape, strict=True)):
            raise ValueError("an empty axis can be extended only in the modes 'constant' and 'empty'")
        mode, option = "empty", 0

    if mode in ("constant", "empty"):
        if np.ndim(option):
            return _axis_by_axis(a, widths, _constant, _pairs(option, a.ndim))
        value = as_array(
            option if is_on_device(option) else on_host(option).astype(a.dtype), a.dtype, a.device
        )
        return wrap(cltensor.pad(as_array(a), widths, constant_values=value))
    if mode == "linear_ramp":
        return _axis_by_axis(a, widths, _ramp, _pairs(option, a.ndim))
    if mode in _STATISTICS:
        return _axis_by_axis(a, widths, _statistic(_STATISTICS[mode]), _pairs(option, a.ndim).tolist())
    if option == "odd":
        return _axis_by_axis(a, widths, _odd_reflection, _pairs(mode == "symmetric", a.ndim))
    return wrap(cltensor.pad(as_array(a), widths, mode))
