"""Devices without fp64, and single precision by choice."""

import os
from pathlib import Path

import pytest

PROGRAM = """
    import numpy, cltensor.numpy as np
    a = np.linspace(0, 1, 5) + np.arange(5) / 2 + np.zeros(5, dtype=float) + numpy.ones(5)
    results = a, a.mean(), np.arange(3).std(), np.sqrt(np.arange(3)), a * 1j, np.array([0.1]), a.astype(float)
    a += np.float64(0.5)
    print(*[each.dtype for each in results], a.tolist())
"""


@pytest.fixture
def without_fp64():
    """The variables that make the device pose as a poor one."""
    shim = Path(os.environ.get("CLTENSOR_LIBRARY", "")).parent.parent / "tests/shim/.libs/preload.so"
    if not shim.exists():
        pytest.skip("`make check` has not built the shim")
    return {"LD_PRELOAD": str(shim), "TEST_POSE": "poor"}


@pytest.mark.parametrize(
    "call", ["np.zeros(2)", "np.array([0.5])", "np.arange(2) / 2", "np.arange(2).mean()"]
)
def test_the_error_names_the_way_to_single_precision(run_python, without_fp64, call):
    done = run_python(f"import cltensor.numpy as np; {call}", CLTENSOR_NUMPY_FLOAT=None, **without_fp64)
    assert "NotImplementedError: the device has no fp64" in done.stderr
    assert "CLTENSOR_NUMPY_FLOAT=f32" in done.stderr


def test_single_precision_replaces_double_everywhere(run_python, without_fp64):
    done = run_python(PROGRAM, CLTENSOR_NUMPY_FLOAT="f32", **without_fp64)
    types = "float32 float32 float32 float32 complex64 float32 float32"
    assert (done.stdout, done.stderr) == (f"{types} [1.5, 2.25, 3.0, 3.75, 4.5]\n", "")


def test_single_precision_programs_need_no_setting(run_python, without_fp64):
    script = """
        import cltensor.numpy as np
        a = np.arange(4, dtype=np.float32)
        print((a * 0.5).mean(), np.array([0.5], "float32"), np.linspace(0, 1, 3, dtype="float32"), a.var())
    """
    done = run_python(script, CLTENSOR_NUMPY_FLOAT=None, **without_fp64)
    assert (done.stdout, done.stderr) == ("0.75 [0.5] [0.  0.5 1. ] 1.25\n", "")


def test_a_wrong_setting_is_refused(run_python):
    assert (
        "is f32 or f64, not 'half'" in run_python("import cltensor.numpy", CLTENSOR_NUMPY_FLOAT="half").stderr
    )
