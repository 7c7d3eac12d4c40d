"""The layers of neural networks. No activation or normalization overflows on the way, and all fuse."""

from __future__ import annotations

import warnings

from ._array import Array, Axes
from ._attention import attention, rotary_angles, rotary_embedding
from ._calls import OPTIONAL, binary, operation, unary
from ._hints import refusal
from ._layers import (
    adaptive_avg_pool,
    avg_pool,
    batch_norm,
    conv,
    conv_transpose,
    group_norm,
    max_pool,
    resize,
)
from ._training import cross_entropy, dropout

__all__ = [
    "adaptive_avg_pool",
    "attention",
    "avg_pool",
    "batch_norm",
    "conv",
    "conv_transpose",
    "cross_entropy",
    "dropout",
    "elu",
    "gelu",
    "gelu_sigmoid",
    "gelu_tanh",
    "group_norm",
    "layer_norm",
    "leaky_relu",
    "linear",
    "log_softmax",
    "max_pool",
    "prelu",
    "relu",
    "resize",
    "rms_norm",
    "rotary_angles",
    "rotary_embedding",
    "selu",
    "sigmoid",
    "silu",
    "softmax",
    "softplus",
]

relu = unary("relu", "max(x, 0).")
prelu = binary("prelu", "x1 where it is positive, else x2 * x1.")
selu = unary("selu", "1.0507 * elu(x, 1.6733).")
sigmoid = unary("sigmoid", "1 / (1 + exp(-x)).")
silu = unary("silu", "x * sigmoid(x).")
softplus = unary("softplus", "log(1 + exp(x)).")
gelu = unary("gelu", "x * (1 + erf(x / sqrt(2))) / 2.")
gelu_tanh = unary("gelu_tanh", "x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x**3))) / 2.")
gelu_sigmoid = unary("gelu_sigmoid", "x * sigmoid(1.702 * x).")

_leaky_relu = operation("clt_leaky_relu")
_elu = operation("clt_elu")
_linear = operation("clt_linear", bias=OPTIONAL)
_scaled_linear = operation("clt_scaled_linear", bias=OPTIONAL)
_softmax = operation("clt_softmax")
_log_softmax = operation("clt_log_softmax")
_layer_norm = operation("clt_layer_norm", axes=OPTIONAL, weight=OPTIONAL, bias=OPTIONAL)
_rms_norm = operation("clt_rms_norm", axes=OPTIONAL, weight=OPTIONAL)


def linear(x: Array, w: Array, /, bias: Array | None = None, *, scales: Array | None = None) -> Array:
    """x @ w.T + bias. `scales` has a factor for each row of w, or for each of its equal blocks."""
    return _linear(x, w, bias) if scales is None else _scaled_linear(x, w, scales, bias)


def leaky_relu(x: Array, /, negative_slope: float = 0.01) -> Array:
    """x where it is positive, else negative_slope * x."""
    return _leaky_relu(x, negative_slope)


def elu(x: Array, /, alpha: float = 1.0) -> Array:
    """x where it is positive, else alpha * (exp(x) - 1)."""
    return _elu(x, alpha)


def softmax(x: Array, /, axis: int = -1) -> Array:
    """exp(x) / sum(exp(x)) along an axis."""
    return _softmax(x, axis)


def log_softmax(x: Array, /, axis: int = -1) -> Array:
    """The logarithm of `softmax`."""
    return _log_softmax(x, axis)


def _warn_of_shape(x: Array, weight: object) -> None:
    """PyTorch has the normalized shape where we have the weight, and a shape would pass for one."""
    if not isinstance(weight, tuple | list) or {type(size) for size in weight} != {int}:
        return
    if tuple(weight) == getattr(x, "shape", ())[-len(weight) :]:
        message = f"{weight} is taken as the weight, not as a shape; `axis` says what to normalize"
        warnings.warn(message, RuntimeWarning, stacklevel=3)


def layer_norm(
    x: Array, /, weight: Array | None = None, bias: Array | None = None, *, axis: Axes = -1, eps: float = 1e-5
) -> Array:
    """(x - mean(x)) / sqrt(var(x) + eps) * weight + bias, with the statistics taken over `axis`."""
    _warn_of_shape(x, weight)
    return _layer_norm(x, axis, weight, bias, eps)


def rms_norm(x: Array, /, weight: Array | None = None, *, axis: Axes = -1, eps: float = 1e-5) -> Array:
    """x / sqrt(mean(x * x) + eps) * weight, with the mean taken over `axis`."""
    _warn_of_shape(x, weight)
    return _rms_norm(x, axis, weight, eps)


globals()["__getattr__"] = refusal(__name__)
