"""Files and printing, against NumPy and the safetensors package."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import safetensors
import safetensors.numpy

import cltensor as xp

FORMATS = Path(os.environ.get("TEST_SHARED_DIR", Path(__file__).parents[3] / "shared")) / "formats"
TYPES = ["bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
TYPES += ["float16", "float32", "float64", "complex64", "complex128"]

pytestmark = pytest.mark.filterwarnings("ignore:Reading `.npy` or `.npz` file required")


def samples(pattern):
    return [pytest.param(path, id=str(path.relative_to(FORMATS))) for path in sorted(FORMATS.rglob(pattern))]


def assert_same(actual, expected):
    native = expected.astype(expected.dtype.newbyteorder("="))
    np.testing.assert_array_equal(np.asarray(actual), native, strict=True)


def assert_loads_as_in_numpy(ours, numpys):
    try:
        expected = numpys()
    except ValueError:
        expected = np.empty(0, object)  # NumPy refuses pickles too
    if expected.dtype.name in TYPES:
        assert_same(ours(), expected)
    else:
        kind = {"O": "object", "U": "str", "S": "bytes", "V": "structured"}[expected.dtype.kind]
        with pytest.raises(NotImplementedError, match=f"the type {kind}"):
            ours()


@pytest.mark.parametrize("path", samples("*.npy"))
def test_an_npy_sample_has_numpys_values(path):
    assert_loads_as_in_numpy(lambda: xp.load(path), lambda: np.load(path))


@pytest.mark.parametrize("path", samples("*.npz"))
def test_an_npz_sample_has_numpys_values(path):
    with xp.load(path) as ours, np.load(path) as numpys:
        assert list(ours) == list(numpys)
        for name in ours:
            assert_loads_as_in_numpy(lambda name=name: ours[name], lambda name=name: numpys[name])


def raw_tensors(path):
    if path.suffix != ".json":
        return dict(safetensors.deserialize(path.read_bytes()))
    shards = json.loads(path.read_text())["weight_map"]
    return {name: raw_tensors(path.parent / shard)[name] for name, shard in shards.items()}


def elements(x):
    """NumPy has no bfloat16, which is the upper half of a float32."""
    if x.dtype == xp.bfloat16:
        return (np.asarray(xp.astype(x, xp.float32)).view(np.uint32) >> 16).astype(np.uint16)
    return np.asarray(x)


@pytest.mark.parametrize("path", samples("*.safetensors*"))
def test_a_safetensors_sample_has_the_packages_bytes(path):
    expected = raw_tensors(path)
    with xp.load(path) as ours:
        assert set(ours) == set(expected)
        for name, raw in expected.items():
            assert ours.entries[name].shape == tuple(raw["shape"])
            if raw["dtype"].startswith("F8"):
                with pytest.raises(NotImplementedError, match=raw["dtype"]):
                    ours[name]
            else:
                assert elements(ours[name]).tobytes() == raw["data"]


def transposed_arrays(types):
    values = np.arange(24).reshape(2, 3, 4)
    expected = {name: values.astype(name).T for name in types}
    return expected, {name: xp.permute_dims(xp.asarray(x.T), (2, 1, 0)) for name, x in expected.items()}


@pytest.mark.parametrize("kind", ["npz", "npz_compressed"])
def test_numpy_reads_what_we_write(tmp_path, kind):
    expected, ours = transposed_arrays(TYPES)
    xp.save(tmp_path / "all.npz", ours, format=kind)
    with np.load(tmp_path / "all.npz") as archive:
        for name in TYPES:
            assert_same(archive[name], expected[name])
            xp.save(tmp_path / "one.npy", ours[name])
            assert_same(np.load(tmp_path / "one.npy"), expected[name])


def test_the_safetensors_package_reads_what_we_write(tmp_path):
    expected, ours = transposed_arrays(TYPES[:-1])
    xp.save(tmp_path / "m.safetensors", ours, metadata={"größe": "1"})
    xp.save(tmp_path / "m.safetensors.index.json", ours, shard_bytes=200)
    shards = json.loads((tmp_path / "m.safetensors.index.json").read_text())["weight_map"]
    with safetensors.safe_open(tmp_path / "m.safetensors", "numpy") as whole:
        assert whole.metadata() == {"größe": "1"}
        for name, values in expected.items():
            assert_same(whole.get_tensor(name), values)
            assert_same(safetensors.numpy.load_file(tmp_path / shards[name])[name], values)


def random_floats(rng, dtype, shape):
    info = np.finfo(dtype)
    spread = rng.choice([1, 4, 12, info.maxexp - 2])
    exponents = rng.integers(-spread, spread, shape) * rng.integers(2) + rng.integers(-spread, spread) * (
        spread < 8
    )
    values = np.ldexp(np.round(rng.uniform(-2, 2, shape), rng.choice([0, 1, 3, 17])), exponents)
    specials = rng.choice([np.nan, np.inf, -np.inf, -0.0, info.smallest_subnormal, 1e-4, 1e3], shape)
    return np.where(rng.random(shape) < rng.choice([0, 0.2]), specials, values).astype(dtype)


def random_array(rng, dtype):
    shape = tuple(rng.choice([1, 2, 3, 7, 12, 30], rng.integers(4)))
    if dtype.kind == "c":
        return random_floats(rng, np.finfo(dtype).dtype, (*shape, 2)).view(dtype)[..., 0]
    if dtype.kind == "f":
        return random_floats(rng, dtype, shape)
    return np.asarray(rng.integers(-(2**62), 2**62, shape) >> rng.integers(63)).astype(dtype)


@pytest.mark.parametrize("dtype", TYPES)
def test_random_arrays_print_as_in_numpy(dtype):
    rng = np.random.default_rng(int(os.environ.get("TEST_SEED", "0")))
    for _ in range(150 * int(os.environ.get("TEST_SCALE", "1"))):
        expected = random_array(rng, np.dtype(dtype))
        ours = xp.asarray(expected)
        assert str(ours) == str(expected)
        assert repr(ours).lower() == repr(expected).lower()


def test_a_mistaken_save_says_what_is_wrong_and_writes_nothing(tmp_path):
    x = xp.asarray([1, 2])
    with pytest.raises(TypeError, match="PathLike object, not Array"):
        xp.save(x, tmp_path / "x.npy")
    with pytest.raises(ValueError, match="give a mapping"):
        xp.save(tmp_path / "x.npz", x)
    with pytest.raises(ValueError, match="cannot write that format"):
        xp.save(tmp_path / "x.png", x)
    assert not list(tmp_path.iterdir())
