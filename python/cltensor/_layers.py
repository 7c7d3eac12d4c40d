"""The layers that know of channels and spatial axes, for `cltensor.nn`."""

from __future__ import annotations

import ctypes
import functools
import operator
from collections.abc import Sequence
from typing import Any, Literal

from ._arguments import dims, existing, integers, is_many
from ._array import Array
from ._calls import OPTIONAL, choice, operation
from ._creation import asarray
from ._library import MAX_RANK

Sizes = int | Sequence[int]
Padding = int | Sequence[int | Sequence[int]]
Entries = tuple[int, ...]

_conv = operation("clt_conv", bias=OPTIONAL)
_conv_transpose = operation("clt_conv_transpose", bias=OPTIONAL)
_max_pool = operation("clt_max_pool")
_avg_pool = operation("clt_avg_pool")
_adaptive_avg_pool = operation("clt_adaptive_avg_pool")
_resize = operation("clt_resize")
_batch_norm = operation("clt_batch_norm", weight=OPTIONAL, bias=OPTIONAL)
_batch_norm_training = operation(
    "clt_batch_norm_training",
    running_mean=OPTIONAL,
    running_variance=OPTIONAL,
    weight=OPTIONAL,
    bias=OPTIONAL,
)
_group_norm = operation("clt_group_norm", weight=OPTIONAL, bias=OPTIONAL)

_resize_mode = choice("mode", "nearest", "nearest-exact", "linear", "cubic")
_MODE_SYNONYMS = {"bilinear": "linear", "trilinear": "linear", "bicubic": "cubic"}


class _Dims(ctypes.Structure):
    _fields_ = (("count", ctypes.c_int), ("at", ctypes.c_int64 * MAX_RANK))


_WINDOW_LISTS = [(name, _Dims) for name in ("stride", "dilation", "padding", "padding_after")]


class _ConvOptions(ctypes.Structure):
    _fields_ = (
        *_WINDOW_LISTS,
        ("output_padding", _Dims),
        ("groups", ctypes.c_int64),
        ("channels_last", ctypes.c_bool),
        ("reserved", ctypes.c_int64 * 8),
    )


class _PoolOptions(ctypes.Structure):
    _fields_ = (
        *_WINDOW_LISTS,
        *((name, ctypes.c_bool) for name in ("ceil_mode", "exclude_padding", "channels_last")),
        ("reserved", ctypes.c_int64 * 8),
    )


class _ResizeOptions(ctypes.Structure):
    _fields_ = (
        ("mode", ctypes.c_int),
        *((name, ctypes.c_bool) for name in ("align_corners", "antialias", "channels_last")),
        ("scale_factor", ctypes.c_double * 3),
        ("reserved", ctypes.c_int64 * 8),
    )


@functools.lru_cache(1024)
def _packed(kind: type[ctypes.Structure], *members: Entries | int) -> bytes:
    """Filling a struct takes longer than recording the layer, and a network has few different ones."""
    return bytes(kind(*((len(each), dims(each)) if isinstance(each, tuple) else each for each in members)))


def _shape(x: Any) -> Entries:
    shape: Entries = x.shape if hasattr(x, "shape") else asarray(x).shape
    return shape


def _margins(padding: Any, x: Array) -> tuple[Entries, Entries]:
    """The padding before and after each axis."""
    if isinstance(padding, str):
        raise ValueError(f"padding is a number, or a number or a pair for each axis, not {padding!r}")
    if not is_many(padding):
        return integers(padding), ()
    pairs = [integers(each) for each in padding]
    if [len(pair) for pair in pairs] == [1, 1] and len(_shape(x)) == 3:
        pairs = [pairs[0] + pairs[1]]
    if any(len(pair) not in (1, 2) for pair in pairs):
        raise ValueError(f"padding has a number or a pair for each axis, not {padding!r}")
    return tuple(pair[0] for pair in pairs), tuple(pair[-1] for pair in pairs)


def _same_margins(w: Array, stride: Sizes, dilation: Sizes) -> tuple[Entries, Entries]:
    if set(integers(stride)) - {1}:
        raise ValueError(f'padding="same" needs a stride of 1, not {stride}')
    kernel, steps = _shape(w)[2:], integers(dilation)
    # Lists that do not match are left for the library to refuse.
    totals = [(size - 1) * step for size, step in zip(kernel, steps * len(kernel), strict=False)]
    return tuple(total // 2 for total in totals), tuple(total - total // 2 for total in totals)


def _groups(groups: int) -> int:
    """To the library, 0 asks for its default."""
    if not 1 <= operator.index(groups) < 2**63:
        raise ValueError(f"groups is {groups}, not 1 or more and below 2**63")
    return int(groups)


def conv(
    x: Array,
    w: Array,
    /,
    bias: Array | None = None,
    *,
    stride: Sizes = 1,
    padding: Padding | Literal["same", "valid"] = 0,
    dilation: Sizes = 1,
    groups: int = 1,
    channels_last: bool = False,
) -> Array:
    """PyTorch's conv1d, conv2d or conv3d, as the rank of `x` says.

    `x` is (N, C, ...), or (N, ..., C) with `channels_last`. `w` is (O, C / groups, ...) in both layouts.
    `padding` is a number, a number or a pair (before, after) for each axis, "valid", or "same".
    """
    if isinstance(padding, str) and padding in ("same", "valid"):
        margins = _same_margins(w, stride, dilation) if padding == "same" else ((), ())
    else:
        margins = _margins(padding, x)
    lists = integers(stride), integers(dilation), *margins, ()
    return _conv(x, w, bias, _packed(_ConvOptions, *lists, _groups(groups), bool(channels_last)))


def conv_transpose(
    x: Array,
    w: Array,
    /,
    bias: Array | None = None,
    *,
    stride: Sizes = 1,
    padding: Padding = 0,
    output_padding: Sizes = 0,
    dilation: Sizes = 1,
    groups: int = 1,
    channels_last: bool = False,
) -> Array:
    """The transpose of `conv`, with `w` of shape (C, O / groups, ...).

    `padding` is cut from the result, and `output_padding` lengthens its end.
    """
    lists = integers(stride), integers(dilation), *_margins(padding, x), integers(output_padding)
    return _conv_transpose(x, w, bias, _packed(_ConvOptions, *lists, _groups(groups), bool(channels_last)))


def _pool_options(x: Array, stride: Sizes | None, padding: Padding, dilation: Sizes, *flags: bool) -> bytes:
    lists = () if stride is None else integers(stride), integers(dilation), *_margins(padding, x)
    return _packed(_PoolOptions, *lists, *map(bool, flags))


def max_pool(
    x: Array,
    /,
    size: Sizes,
    *,
    stride: Sizes | None = None,
    padding: Padding = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    channels_last: bool = False,
) -> Array:
    """The largest element of each window. The stride is `size` by default, and the padding never wins.

    `ceil_mode` keeps a last window that runs past the end, unless it starts after `x`.
    """
    return _max_pool(x, size, _pool_options(x, stride, padding, dilation, ceil_mode, False, channels_last))


def avg_pool(
    x: Array,
    /,
    size: Sizes,
    *,
    stride: Sizes | None = None,
    padding: Padding = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    channels_last: bool = False,
) -> Array:
    """The mean of each window, as `max_pool` finds them. With `count_include_pad`, padding counts as 0."""
    flags = ceil_mode, not count_include_pad, channels_last
    return _avg_pool(x, size, _pool_options(x, stride, padding, dilation, *flags))


def adaptive_avg_pool(x: Array, /, size: int | Sequence[int | None], *, channels_last: bool = False) -> Array:
    """The means of windows that give the spatial axes this size. None keeps an axis as it is."""
    sizes: Any = size
    if is_many(sizes) and any(each is None for each in sizes):
        own = _shape(x)[1:-1] if channels_last else _shape(x)[2:]
        if len(sizes) != len(own):
            raise ValueError(f"size has {len(sizes)} entries for {len(own)} spatial axes")
        sizes = [kept if given is None else given for given, kept in zip(sizes, own, strict=True)]
    return _adaptive_avg_pool(x, sizes, channels_last)


def resize(
    x: Array,
    /,
    size: Sizes | None = None,
    *,
    scale_factor: float | Sequence[float] | None = None,
    mode: str = "nearest",
    align_corners: bool = False,
    antialias: bool = False,
    channels_last: bool = False,
) -> Array:
    """PyTorch's interpolate: the spatial axes in a new `size`, or multiplied by `scale_factor`.

    `mode` is "nearest", "nearest-exact", "linear" or "cubic", for any rank. "bilinear", "trilinear" and
    "bicubic" mean the same as those. `antialias` widens the filter of a reduction, as Pillow does.
    """
    options = _ResizeOptions(
        _resize_mode(_MODE_SYNONYMS.get(mode, mode)), align_corners, antialias, channels_last
    )
    if scale_factor is not None:
        given: Any = scale_factor
        factors = tuple(map(float, given)) if is_many(given) else (float(given),) * 3
        if is_many(given) and len(factors) != len(_shape(x)) - 2:
            raise ValueError(f"scale_factor has {len(factors)} entries for an array of shape {_shape(x)}")
        options.scale_factor = factors[:3]
    return _resize(x, () if size is None else size, bytes(options))


def batch_norm(
    x: Array,
    /,
    running_mean: Array | None,
    running_var: Array | None,
    weight: Array | None = None,
    bias: Array | None = None,
    *,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
    channels_last: bool = False,
) -> Array:
    """(x - running_mean) / sqrt(running_var + eps) * weight + bias, with one of each for each channel.

    With `training` the batch's own statistics serve. The running ones may then be None, and otherwise move
    towards the batch's by `momentum`, in place.
    """
    if training:
        running = (None if each is None else existing(each) for each in (running_mean, running_var))
        return _batch_norm_training(x, *running, weight, bias, momentum, eps, channels_last)
    if running_mean is None or running_var is None:
        raise ValueError("batch_norm needs running_mean and running_var, unless it is training")
    return _batch_norm(x, running_mean, running_var, weight, bias, eps, channels_last)


def group_norm(
    x: Array,
    /,
    groups: int,
    weight: Array | None = None,
    bias: Array | None = None,
    *,
    eps: float = 1e-5,
    channels_last: bool = False,
) -> Array:
    """Normalizes each group of channels of each batch item. `weight` and `bias` are for each channel."""
    return _group_norm(x, groups, weight, bias, eps, channels_last)
