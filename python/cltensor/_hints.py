"""What to use in place of the names of NumPy that the array API standard changed or dropped."""

from __future__ import annotations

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
    "concatenate": "concat",
    "cumprod": "cumulative_prod",
    "cumsum": "cumulative_sum",
    "dot": "matmul",
    "hstack": "concat",
    "identity": "eye",
    "ndarray": "Array",
    "percentile": "quantile",
    "power": "pow",
    "savez": "save",
    "savez_compressed": "save",
    "transpose": "permute_dims",
    "unique": "unique_values",
    "vstack": "concat",
}


def refuse_name(name: str) -> NoReturn:
    hint = f"; use {_INSTEAD[name]}" if name in _INSTEAD else ""
    raise AttributeError(f"module 'cltensor' has no attribute {name!r}{hint}")
