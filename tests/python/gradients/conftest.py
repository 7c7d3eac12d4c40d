"""The devices of these tests. Each case runs only a few times, so no compile would pay."""

import pytest

import cltensor as ct


@pytest.fixture(scope="session")
def generic():
    return ct.open_device(compile="never")


@pytest.fixture(autouse=True)
def _on_generic_kernels(generic):
    before = ct.default_device()
    ct.set_default_device(generic)
    yield
    ct.set_default_device(before)


@pytest.fixture(scope="session")
def without_lapack():
    """It logs, for the tests that listen."""
    device = ct.open_device(lapack="none", compile="never", log=1)
    ct.log_to(len, device=device)
    return device
