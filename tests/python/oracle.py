"""NumPy as the reference: comparisons, and a namespace that follows cltensor where they differ by design."""

import types

import numpy as np

import cltensor


def assert_same(actual, expected):
    """The same type, shape and values. NaN equals NaN."""
    assert isinstance(actual, cltensor.Array)
    np.testing.assert_array_equal(np.asarray(actual), np.asarray(expected), strict=True)


def assert_close(actual, expected, tolerance=1e-5):
    assert isinstance(actual, cltensor.Array)
    np.testing.assert_allclose(np.asarray(actual), np.asarray(expected), tolerance, tolerance, strict=True)


def _astype(x, dtype):
    """A float saturates on its way to an integer, and NaN gives 0."""
    if x.dtype.kind != "f" or np.dtype(dtype).kind not in "iu":
        return x.astype(dtype)
    limits, wide = np.iinfo(dtype), np.nan_to_num(x.astype(np.float64), nan=0)
    high, low = wide >= float(limits.max), wide <= float(limits.min)
    result = np.where(high | low, 0, wide).astype(dtype)
    result[high], result[low] = limits.max, limits.min
    return result


def _ignore(*arrays):
    pass


reference = types.SimpleNamespace(
    **{name: getattr(np, name) for name in cltensor.__all__ if name in vars(np)}
    | {
        "astype": _astype,
        "add_at": np.add.at,
        "argsort": lambda x, axis: np.argsort(x, axis, stable=True),
        "sliding_window_view": np.lib.stride_tricks.sliding_window_view,
    }
    | dict.fromkeys(("eval", "prefetch", "sync", "to_host"), _ignore)
)
