"""Random programs give NumPy's results, whatever is fused and whenever it is computed."""

import os

import hypothesis
import pytest
from hypothesis import strategies
from programs import Program

import cltensor

MODES = {
    "default": {},
    "host": {"small_work": "host"},
    "cpu": {"schedule": "cpu"},
    "gpu": {"schedule": "gpu"},
    "cpu-unfused": {"schedule": "cpu", "fusion": False},
    "gpu-unfused": {"schedule": "gpu", "fusion": False},
}


@pytest.mark.parametrize("mode", MODES)
def test_random_programs_match_numpy(mode):
    device = cltensor.open_device(**MODES[mode])

    # Each mode gets programs of its own.
    @hypothesis.seed(f"{mode} {os.environ.get('TEST_SEED', 0)}")
    @hypothesis.settings(
        max_examples=7 * int(os.environ.get("TEST_SCALE", "1")),
        deadline=None,
        database=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(strategies.randoms(use_true_random=False), strategies.integers(8, 20))
    def run(random, steps):
        Program(random, device).run(steps)

    run()
