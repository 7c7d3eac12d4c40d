"""What to use in place of the names of NumPy, PyTorch and JAX that this package lacks."""

from __future__ import annotations

from collections.abc import Callable
from typing import NoReturn

_INSTEAD = {
    "absolute": "abs",
    "arccos": "acos",
    "arccosh": "acosh",
    "arcsin": "asin",
    "arcsinh": "asinh",
    "arctan": "atan",
    "arctan2": "atan2",
    "arctanh": "atanh",
    "array": "asarray",
    "cat": "concat",
    "concatenate": "concat",
    "cumprod": "cumulative_prod",
    "cumsum": "cumulative_sum",
    "dot": "matmul",
    "hstack": "concat",
    "identity": "eye",
    "jacfwd": "jacobian",
    "jacrev": "jacobian",
    "jit": "capture, though work is fused without it",
    "ndarray": "Array",
    "no_grad": "stop_gradient",
    "percentile": "quantile",
    "power": "pow",
    "savez": "save",
    "savez_compressed": "save",
    "tensor": "asarray",
    "transpose": "permute_dims",
    "unique": "unique_values",
    "vstack": "concat",
}

_LAYERS = {
    **{
        f"{name}{rank}d": name
        for name in ("conv", "conv_transpose", "max_pool", "avg_pool", "adaptive_avg_pool")
        for rank in "123"
    },
    "Linear": "linear, with the parameters in a dict",
    "Module": "a function, with the parameters in a dict",
    "binary_cross_entropy_with_logits": "mean(softplus(logits) - targets * logits)",
    "embedding": "table[indices]",
    "interpolate": "resize",
    "mse_loss": "mean((x - targets) ** 2)",
    "one_hot": "labels[..., None] == arange(classes)",
    "scaled_dot_product_attention": "attention",
    "tanh": "cltensor.tanh",
}

_DRAWS = {
    **{name: f"default_rng(seed).{name}" for name in ("normal", "permutation", "random", "uniform")},
    "rand": "default_rng(seed).random",
    "randint": "default_rng(seed).integers",
    "randn": "default_rng(seed).standard_normal",
    "seed": "default_rng(seed)",
}

_BY_MODULE = {
    "cltensor": _INSTEAD,
    "cltensor.nn": _LAYERS,
    "cltensor.optim": {"Adam": "AdamW, with weight_decay=0"},
    "cltensor.random": _DRAWS,
}


def refusal(module: str) -> Callable[[str], NoReturn]:
    """A `__getattr__`. Set it by `globals()`, so that type checkers still refuse unknown names."""
    instead = _BY_MODULE[module]

    def refuse(name: str) -> NoReturn:
        hint = f"; use {instead[name]}" if name in instead else ""
        raise AttributeError(f"module {module!r} has no attribute {name!r}{hint}")

    return refuse
