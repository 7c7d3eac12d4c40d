"""Attention and rotary embeddings, for `cltensor.nn`."""

from __future__ import annotations

import ctypes
import math
import operator
from ctypes import c_bool, c_double, c_int64, c_void_p
from typing import Any, Literal, overload

from ._arguments import constant, device_among
from ._array import Array
from ._calls import operation, several
from ._core import Tensor, address_of
from ._creation import asarray

_attention = operation("clt_attention")
_attention_with_logsumexp = several("clt_attention_with_logsumexp")
_rotary_embedding = operation("clt_rotary_embedding")
_rotary_angles = operation("clt_rotary_angles")


class _Options(ctypes.Structure):
    _fields_ = (
        ("mask", c_void_p),
        ("key_length", c_void_p),
        ("scale", c_double),
        ("causal", c_bool),
        ("window", c_int64),
        ("reserved", c_int64 * 8),
    )


@overload
def attention(
    q: Array,
    k: Array,
    v: Array,
    /,
    *,
    mask: Array | None = None,
    scale: float | None = None,
    causal: bool = False,
    window: int | None = None,
    key_length: Array | int | None = None,
    return_logsumexp: Literal[False] = False,
) -> Array: ...


@overload
def attention(
    q: Array,
    k: Array,
    v: Array,
    /,
    *,
    mask: Array | None = None,
    scale: float | None = None,
    causal: bool = False,
    window: int | None = None,
    key_length: Array | int | None = None,
    return_logsumexp: Literal[True],
) -> tuple[Array, Array]: ...


def attention(
    q: Array,
    k: Array,
    v: Array,
    /,
    *,
    mask: Array | None = None,
    scale: float | None = None,
    causal: bool = False,
    window: int | None = None,
    key_length: Array | int | None = None,
    return_logsumexp: bool = False,
) -> Any:
    """softmax(scale * q @ k.mT + mask) @ v, with the scores never stored.

    q is (..., H, Lq, D), k is (..., G, Lk, D) and v is (..., G, Lk, Dv), where G divides H. `scale` is by
    default 1 / sqrt(D). A bool mask keeps where it is true, and a float one is added. `key_length`, one
    number or one for each batch item, hides the keys from there on. With `causal`, the last query stands at
    the last key that is left, and no query sees a key after its own place. With `window`, it sees only that
    key and the window - 1 before it. A query that sees no key gives zeros.

    With `return_logsumexp`, log(sum(exp(scores))) of each query is a second result.
    """
    if window is not None and operator.index(window) < 1:
        raise ValueError(f"window must be at least 1, not {window}")
    device = device_among([q, k, v, mask, key_length])
    arrays = [
        x if x is None or isinstance(x, Tensor) else asarray(x, device=device) for x in (mask, key_length)
    ]
    options = _Options(*(None if x is None else address_of(x) for x in arrays))
    # To the library, a scale of 0 asks for its default.
    options.scale = 0 if scale is None else float(constant(scale)) or math.ulp(0)
    options.causal = bool(causal)
    options.window = min(operator.index(window or 0), 2**63 - 1)
    if return_logsumexp:
        return _attention_with_logsumexp(q, k, v, ctypes.addressof(options), 1, device=device)
    return _attention(q, k, v, ctypes.addressof(options), device=device)


def rotary_embedding(x: Array, /, cos: Array, sin: Array, *, interleaved: bool = False) -> Array:
    """Turns pair i of the features on the last axis by the angle that has cos[..., i] and sin[..., i].

    With n angles, pair i is the features i and n + i, or if `interleaved` 2 i and 2 i + 1. Any others stay.
    """
    return _rotary_embedding(x, cos, sin, interleaved)


def rotary_angles(positions: Array, /, size: int, *, base: float = 10000.0) -> Array:
    """positions[..., None] / base ** (arange(0, size, 2) / size): the usual angles for `size` features."""
    return _rotary_angles(positions, size, base)
