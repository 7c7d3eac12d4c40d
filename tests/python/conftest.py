"""What the Python tests share.

The environment steers a run: CLTENSOR_DEVICE=gpu picks another device, TEST_SCALE=10 runs ten times as many
random programs, and TEST_SEED=7 runs other ones.
"""

import os
import subprocess
import sys
import textwrap

import pytest

# SciPy reads this when it is first imported.
os.environ["SCIPY_ARRAY_API"] = "1"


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
