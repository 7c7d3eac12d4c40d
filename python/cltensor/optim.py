"""Optimizers and clipping, with PyTorch's results.

Parameters and gradients are arrays, or nested tuples, lists and dicts of them. An iterator, or a dict's
`values()`, counts as a list.
"""

from __future__ import annotations

import ctypes
import math
import threading
from collections.abc import Callable, Iterator, Mapping, ValuesView
from ctypes import c_bool, c_double, c_int64, c_void_p
from numbers import Real
from typing import Any

from ._arguments import device_among, existing
from ._array import Array
from ._calls import command, operation, query
from ._core import Handle
from ._creation import asarray
from ._hints import refusal
from ._indexing import assign
from ._trees import leaves, leaves_like, outline

__all__ = ["SGD", "AdamW", "Optimizer", "clip_grad_norm_", "get_total_norm"]

_sgd = query("clt_sgd", released_by="clt_optimizer_release")
_adamw = query("clt_adamw", released_by="clt_optimizer_release")
_step = command("clt_optimizer_step")
_state = operation("clt_optimizer_state")
_state_count = query("clt_optimizer_state_count")
_state_name = query("clt_optimizer_state_name")
_total_norm = operation("clt_total_norm")
_clip_grad_norm = operation("clt_clip_grad_norm")

# CLT_ZERO: to the library, 0 asks for an option's default.
_ZERO = 1e-300

_SHARED_OPTIONS = (("weight_decay", c_double), ("weight_decays", c_void_p), ("max_grad_norm", c_double))


class _SGDOptions(ctypes.Structure):
    _fields_ = (
        ("momentum", c_double),
        ("dampening", c_double),
        *_SHARED_OPTIONS,
        ("nesterov", c_bool),
        ("reserved", c_int64 * 8),
    )


class _AdamWOptions(ctypes.Structure):
    _fields_ = (("betas", c_double * 2), ("eps", c_double), *_SHARED_OPTIONS, ("reserved", c_int64 * 8))


def _as_tree(given: Any) -> Any:
    return list(given) if isinstance(given, Iterator | ValuesView) else given


def _arrays(tree: Any) -> list[Array]:
    return [existing(leaf) for leaf in leaves(_as_tree(tree))]


class Optimizer:
    """The base of SGD and AdamW. `lr` is a number or an array of rank 0, and may be set between steps.

    A capture fixes a number. For a rate that changes in a replay, give an array and assign to it.
    """

    lr: float | Array

    def _start(
        self,
        make: Callable[..., Handle],
        params: Any,
        options: ctypes.Structure,
        lr: float | Array,
        weight_decay: Any,
        max_grad_norm: float | None,
    ) -> None:
        params = _as_tree(params)
        arrays, self._structure = _arrays(params), outline(params)
        if not arrays:
            raise ValueError("the optimizer got no parameters")
        if isinstance(lr, Real) and not 0 <= float(lr) < math.inf:
            raise ValueError(f"the learning rate {lr} is negative or not finite")
        if max_grad_norm is not None and not max_grad_norm > 0:
            raise ValueError(f"max_grad_norm is {max_grad_norm}, not positive")
        is_one = not isinstance(weight_decay, tuple | list | dict)
        decays = [weight_decay] * len(arrays) if is_one else leaves_like(self._structure, weight_decay)
        each = (c_double * len(arrays))(*decays)
        options.weight_decays = ctypes.addressof(each)
        options.max_grad_norm = 0 if max_grad_norm in (None, math.inf) else max_grad_norm
        self.lr = lr
        self._device = device_among(arrays)
        self._handle = make(len(arrays), arrays, ctypes.addressof(options), device=self._device)
        self._lock = threading.Lock()

    def step(self, grads: Any) -> None:
        """Starts to update the parameters in place, from gradients that are nested alike. Does not wait.

        If a gradient carries an error, such as that of a bad label, all parameters and all of the state
        stay as they are. This raises nothing then: a read of the loss does.
        """
        gradients = leaves_like(self._structure, _as_tree(grads))
        if any(gradient is None for gradient in gradients):
            raise TypeError("a gradient is None; give the optimizer only the parameters that it is to train")
        with self._lock:
            _step(self._handle, len(gradients), gradients, self.lr, device=self._device)

    def state_dict(self) -> dict[str, Array]:
        """The optimizer's own arrays: "step", and for the parameter at place 7 the likes of "7.exp_avg"."""
        return {
            _state_name(self._handle, index).decode(): _state(self._handle, index, device=self._device)
            for index in range(_state_count(self._handle))
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Assigns what `state_dict` gave, for parameters like these, to this optimizer's arrays."""
        own = self.state_dict()
        if odd := own.keys() ^ state.keys():
            raise ValueError(f"only one of the two states has {min(odd)!r}")
        given = {name: asarray(state[name], device=self._device) for name in own}
        for name, x in own.items():
            if given[name].shape != x.shape:
                raise ValueError(f"{name!r} has shape {given[name].shape}, not {x.shape}")
        for name, x in own.items():
            assign(x, given[name])


class SGD(Optimizer):
    """Gradient descent, which may have momentum. Parameters of a half type get float32 masters.

    `weight_decay` is one number, or numbers that are nested as the parameters are. With `max_grad_norm`, a
    step acts as if the gradients had been through `clip_grad_norm_`, and leaves them as they are.
    """

    def __init__(
        self,
        params: Any,
        lr: float | Array = 1e-3,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: Any = 0,
        nesterov: bool = False,
        *,
        max_grad_norm: float | None = None,
    ) -> None:
        options = _SGDOptions(momentum, dampening, nesterov=bool(nesterov))
        self._start(_sgd, params, options, lr, weight_decay, max_grad_norm)


class AdamW(Optimizer):
    """Adam with decoupled weight decay. Parameters of a half type get float32 masters and moments.

    `weight_decay` and `max_grad_norm` are as for SGD.
    """

    def __init__(
        self,
        params: Any,
        lr: float | Array = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: Any = 1e-2,
        *,
        max_grad_norm: float | None = None,
    ) -> None:
        first, second = betas
        options = _AdamWOptions((first or _ZERO, second or _ZERO), eps or _ZERO)
        self._start(_adamw, params, options, lr, weight_decay, max_grad_norm)


def get_total_norm(tensors: Any, norm_type: float = 2.0) -> Array:
    """The vector norm of all their elements."""
    arrays = _arrays(tensors)
    return _total_norm(len(arrays), arrays, norm_type)


def clip_grad_norm_(grads: Any, max_norm: float, norm_type: float = 2.0) -> Array:
    """Scales the gradients in place so that their total norm is at most `max_norm`. Returns what it was."""
    arrays = _arrays(grads)
    return _clip_grad_norm(len(arrays), arrays, max_norm, norm_type)


globals()["__getattr__"] = refusal(__name__)
