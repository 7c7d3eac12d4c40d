"""Cross-entropy and dropout, for `cltensor.nn`."""

from __future__ import annotations

import ctypes
import operator
from ctypes import c_bool, c_double, c_int, c_int64, c_void_p
from typing import Literal

from . import _dtypes
from ._arguments import constant, device_among
from ._array import Array
from ._calls import choice, operation
from ._core import Tensor, address_of
from ._creation import asarray, full
from ._device import DeviceLike
from .random import Generator

_cross_entropy = operation("clt_cross_entropy")
_dropout = operation("clt_dropout_at")
_reduction = choice("reduction", "mean", "sum", "none")


class _Options(ctypes.Structure):
    _fields_ = (
        ("weight", c_void_p),
        ("ignore_index", c_void_p),
        ("label_smoothing", c_double),
        ("reduction", c_int),
        ("channels_last", c_bool),
        ("reserved", c_int64 * 8),
    )


def cross_entropy(
    logits: Array,
    labels: Array,
    /,
    weight: Array | None = None,
    *,
    ignore_index: int = -100,
    reduction: Literal["mean", "sum", "none"] = "mean",
    label_smoothing: float = 0.0,
    channels_last: bool = False,
) -> Array:
    """-log(softmax(logits)[label]), with the probabilities never stored. Half types give float32.

    `logits` are (C,) or (N, C, ...), or (..., C) with `channels_last`, and `labels` are integers in that
    shape without C. `weight` has a factor for each class. A label that is `ignore_index` counts for nothing.
    Any other outside 0 to C - 1 makes a read of the loss or of a gradient raise IndexError.
    """
    device = device_among([logits, labels, weight])
    if weight is not None and not isinstance(weight, Tensor):
        weight = asarray(weight, device=device)
    ignored = full((), operator.index(ignore_index), dtype=_dtypes.int64, device=device)
    options = _Options(
        None if weight is None else address_of(weight),
        address_of(ignored),
        constant(label_smoothing),
        _reduction(reduction),
        bool(channels_last),
    )
    return _cross_entropy(logits, labels, ctypes.addressof(options), device=device)


def dropout(x: Array, /, p: float = 0.5, training: bool = True, *, generator: Generator) -> Array:
    """Each element is 0 with probability p, and otherwise divided by 1 - p. The gradient stores no mask.

    It takes one draw of a `cltensor.random.Generator`, which in a capture should be replayable. If it is not
    `training`, or p is 0, it takes none and returns x.
    """
    if not 0 <= p <= 1:
        raise ValueError(f"the probability {p} is not 0 to 1")
    if not isinstance(generator, Generator):
        raise TypeError(
            f"the generator comes from cltensor.random.default_rng, and is no {type(generator).__name__}"
        )
    if not training or p == 0:
        return x

    def drop(seed: int, draw: Array | int, device: DeviceLike) -> Array:
        return _dropout(x, p, seed, draw, device=device)

    return generator._draw(drop, device=x._device if isinstance(x, Tensor) else None)
