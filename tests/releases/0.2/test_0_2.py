"""What 0.2 promised beyond its headers and signatures: draws, stored objects, variables and commands."""

import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy
import pytest

import cltensor as xp
import cltensor.numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
import freeze

STORED = Path(__file__).parent / "stored"
DRAWS = json.loads((STORED / "draws.json").read_text())
MATRIX = [[-3, -2, -1], [0, 61, 124]]


def unpickled(key):
    return pickle.loads(pickle.loads((STORED / "objects.pickle").read_bytes())[key])


@pytest.mark.parametrize("name", DRAWS)
def test_a_seed_gives_the_same_draws_on_the_device(name):
    if not xp.default_device().supports(xp.float64):
        pytest.skip("the device has no fp64")
    assert freeze.numpy_draw(name) == pytest.approx(DRAWS[name], rel=1e-12)


def test_small_draws_are_numpys_own():
    ours, theirs = (each.random.default_rng(7).integers(1000, size=16384) for each in (np, numpy))
    assert ours.tolist() == theirs.tolist()


def test_pickled_generators_go_on():
    assert unpickled("replayable").bits(4).tolist() == xp.random.default_rng(freeze.SEED).bits(4).tolist()
    new, old = unpickled("numpy generators")
    assert (type(new), type(old)) == (np.random.Generator, np.random.RandomState)
    assert new.bytes(8) == numpy.random.default_rng(freeze.SEED).bytes(8)
    assert old.bytes(8) == numpy.random.RandomState(5).bytes(8)


def test_pickles_of_numpy_programs_load():
    matrix, transposed, element = unpickled("numpy arrays")
    assert (type(matrix), matrix.dtype, element.dtype) == (np.ndarray, np.float32, np.float32)
    assert (matrix.tolist(), transposed.T.tolist(), element) == (MATRIX, MATRIX, 61)
    assert unpickled("ufunc") is np.add


def test_pickled_sparse_matrices_and_factors_load():
    assert [(a.format, a.toarray().tolist()) for a in unpickled("sparse")] == [
        ("csr", MATRIX),
        ("csc", MATRIX),
    ]
    eigh, lu, qr, slogdet, svd = unpickled("factors")
    parts = eigh.eigenvalues, lu.P @ lu.L @ lu.U, qr.Q @ qr.R, slogdet.sign, svd.U * svd.S @ svd.Vh
    assert [x.item() for x in parts] == [1] * 5
    assert (abs(eigh.eigenvectors.item()), slogdet.logabsdet.item()) == (1, 0)


def test_an_optimizer_takes_its_saved_state():
    optimizer = xp.optim.AdamW([xp.zeros((2, 3))])
    with xp.load(STORED / "adamw.safetensors") as file:
        optimizer.load_state_dict(file)
    state = {name: x.tolist() for name, x in optimizer.state_dict().items()}
    assert state == {"step": 1, "0.exp_avg": MATRIX, "0.exp_avg_sq": numpy.square(MATRIX).tolist()}


def test_new_counters_settings_and_exceptions():
    assert set(xp.counters()) >= {"compiles_awaited", "generic_launches"}
    device = xp.open_device(compile="never", small_work="device", fft="generic", portable=True, lapack="none")
    with pytest.raises(xp.linalg.LinAlgError):
        xp.linalg.inv(xp.zeros((2, 2), device=device)).tolist()
    assert issubclass(np.HostFallbackWarning, Warning)


def test_the_variables_of_numpy_programs():
    program = "import cltensor.numpy as np\n"
    program += "print(np.ones(1).dtype, np.random.default_rng(7).integers(999, size=20000)[-1])"
    variables = os.environ | {"CLTENSOR_NUMPY_FLOAT": "f32", "CLTENSOR_NUMPY_RANDOM": "numpy"}
    printed = subprocess.check_output([sys.executable, "-c", program], env=variables, text=True)
    assert printed.split() == ["float32", str(numpy.random.default_rng(7).integers(999, size=20000)[-1])]


def test_the_tool_keeps_its_new_commands(build):
    def run(*arguments):
        return subprocess.run(
            [build / "tools/cltensor", *arguments], capture_output=True, text=True, timeout=600
        )

    assert {"check", "tune", "warm"} <= set(run("--help").stdout.split())
    assert run("check", "--limit", "300", "random").returncode == 0
    assert run("check", "no-such-family").returncode == run("tune", "no.such.parameter").returncode == 2
