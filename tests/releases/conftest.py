"""What the tests of the releases share."""

import os
from pathlib import Path

import pytest

os.environ["CLTENSOR_TUNING_DIR"] = ""


@pytest.fixture
def build():
    """The build directory, which holds the library in use as .libs/libcltensor.so."""
    library = Path(os.environ.get("CLTENSOR_LIBRARY", "")).absolute()
    if library.parent.name != ".libs":
        pytest.skip("CLTENSOR_LIBRARY is not in a build directory")
    return library.parents[1]
