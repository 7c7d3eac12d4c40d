"""What the Python tests share.

The environment steers a run: CLTENSOR_DEVICE=gpu picks another device, TEST_SCALE=10 runs ten times as many
random programs, and TEST_SEED=7 runs other ones.
"""

import os
import signal
import subprocess
import sys
import textwrap

import numpy
import pytest

import cltensor

# SciPy reads this when it is first imported.
os.environ["SCIPY_ARRAY_API"] = "1"

# The tests count launches and programs, which a developer's own tuning could change.
os.environ["CLTENSOR_TUNING_DIR"] = os.environ.get("TEST_TUNING_DIR", "")

# A shell starts background jobs with SIGINT ignored, and there the tests of Ctrl-C would wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)

# NumPy has changed what these compare with. Python 3.10 can install no release after 2.2.
NEED_NUMPY_2_4 = {
    "test_conversions_to_python[bool-range]",
    "test_each_name_has_a_case_or_a_reason[numpy]",
    "test_functions_take_every_keyword_of_the_installed_numpy[]",
    "test_operators_in_both_directions_and_in_place[pow]",
    "test_quantiles[nanquantile]",
    "test_quantiles[quantile]",
    "test_random_arrays_print_as_in_numpy[float16]",
    "test_reductions[count_nonzero]",
    "test_sliding_sums[convolve]",
    "test_sliding_sums[correlate]",
}


def pytest_runtest_setup(item):
    if item.name in NEED_NUMPY_2_4 and numpy.lib.NumpyVersion(numpy.__version__) < "2.4.0":
        pytest.skip("NumPy before 2.4 behaves otherwise")


@pytest.fixture
def run_python():
    """Runs a script in a new interpreter, with further environment variables; None removes one."""

    def run(script, **variables):
        environment = {name: value for name, value in (os.environ | variables).items() if value is not None}
        command = [sys.executable, "-X", "dev", "-c", textwrap.dedent(script)]
        return subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=300, check=False
        )

    return run


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """Skips a test at the point where it needs a type that the device lacks."""
    try:
        return (yield)
    except NotImplementedError as error:
        if "the device has no fp64" not in str(error) or cltensor.default_device().supports(cltensor.float64):
            raise
        pytest.skip(str(error))
