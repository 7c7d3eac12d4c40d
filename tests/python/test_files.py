"""Files and printing, against NumPy and the safetensors package."""

import io
import itertools
import json
import os
import pickle
import string
import subprocess
import sys
import warnings
import zipfile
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
    with pytest.raises(TypeError, match="the file first"):
        xp.save(x, tmp_path / "x.npy")
    with pytest.raises(ValueError, match="give a mapping"):
        xp.save(tmp_path / "x.npz", x)
    with pytest.raises(ValueError, match="cannot write that format"):
        xp.save(tmp_path / "x.png", x)
    assert not list(tmp_path.iterdir())


def npy_bytes(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def write_zip(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


def test_a_descr_means_what_it_does_to_numpy(tmp_path):
    codes = [
        letter + size
        for letter in string.ascii_letters + "?"
        for size in ["", "1", "2", "4", "8", "08", "16"]
    ]
    seen = set()
    for order, spelling in itertools.product(["", *"<>=|"], [*codes, *np.sctypeDict]):
        descr = order + spelling
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                dtype = np.dtype(descr)
        except TypeError:
            dtype = np.dtype(object)
        expected = np.arange(3).astype(dtype if dtype.name in TYPES else "u1")
        path = tmp_path / "x.npy"
        with path.open("wb") as file:
            np.lib.format.write_array_header_1_0(
                file, {"descr": descr, "fortran_order": False, "shape": (3,)}
            )
            file.write(expected.tobytes())
        os.utime(path, (0, 0))  # opening a brand-new file waits for the clock
        if dtype.name in TYPES:
            assert_same(xp.load(path), np.load(path))
            seen.add(dtype.name)
        else:
            with pytest.raises(NotImplementedError, match="the type"):
                xp.load(path)
    assert seen == set(TYPES)


@pytest.fixture
def large(tmp_path):
    path = tmp_path / "large.npy"
    np.save(path, np.arange(17 << 20, dtype=np.int32))
    return path


def is_mapped(path):
    return str(path) in Path("/proc/self/maps").read_text()


def test_numpy_may_save_over_the_file_that_an_array_came_from(large):
    script = "import sys, numpy, cltensor; numpy.save(sys.argv[1], cltensor.load(sys.argv[1]) * 2)"
    subprocess.run([sys.executable, "-c", script, large], check=True)
    assert np.array_equal(np.load(large), np.arange(17 << 20) * 2)


@pytest.mark.parametrize(
    ("mmap", "memory_mib", "mapped"),
    [(None, 272, False), (None, 271, True), (True, 272, True), (False, 1, False)],
)
def test_a_file_is_mapped_on_request_or_past_a_quarter_of_the_memory(
    large, monkeypatch, mmap, memory_mib, mapped
):
    monkeypatch.setattr(xp._files, "_host_memory", lambda: memory_mib << 20)
    x = xp.load(large, mmap=mmap)
    assert is_mapped(large) == mapped
    assert int(x[-1]) == (17 << 20) - 1


def test_a_containers_limit_bounds_the_hosts_memory(tmp_path, monkeypatch):
    (tmp_path / "none").write_text("max\n")
    (tmp_path / "some").write_text("1048576\n")
    monkeypatch.setattr(xp._files, "_MEMORY_LIMITS", [tmp_path / name for name in ("absent", "none", "some")])
    assert xp._files._host_memory.__wrapped__() == 1 << 20


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_an_open_archive_that_numpy_rewrites_gives_an_error(tmp_path, save):
    save(tmp_path / "x.npz", a=np.arange(5))
    with xp.load(tmp_path / "x.npz") as file:
        save(tmp_path / "x.npz", a=np.arange(5) + 1)
        with pytest.raises(OSError, match="has changed since it was opened"):
            file["a"]


def test_metadata_may_hold_nuls(tmp_path):
    metadata = {"comment": "\0a\0\0é\0", "plain": "\\u0000"}
    safetensors.numpy.save_file({"x": np.ones(1)}, tmp_path / "theirs", metadata)
    with xp.load(tmp_path / "theirs") as file:
        assert file.metadata == metadata
        xp.save(tmp_path / "ours.safetensors", file, metadata=file.metadata)
    with safetensors.safe_open(tmp_path / "ours.safetensors", "numpy") as file:
        assert file.metadata() == metadata


@pytest.mark.parametrize(
    ("name", "metadata", "cause"),
    [
        ("x", {"step": 5}, "the value of the metadata 'step' must be text, not int"),
        ("x", {"step": None}, "must be text, not NoneType"),
        ("x", {1: "a"}, "the metadata key 1 must be text"),
        ("x", "note", "metadata must be a mapping"),
        (0, None, "the name 0 must be text"),
    ],
)
def test_what_is_not_text_is_said_to_be_so(tmp_path, name, metadata, cause):
    with pytest.raises(TypeError, match=cause):
        xp.save(tmp_path / "x.safetensors", {name: xp.asarray([1])}, metadata=metadata)


def test_an_archivers_own_entries_are_left_out(tmp_path):
    apple_double = b"\0\5\x16\7\0\2\0\0Mac OS X        "
    members = {
        "d/": b"",
        "d/a.npy": npy_bytes(np.arange(3)),
        "d/.DS_Store": b"\0\0\0\1Bud1",
        "__MACOSX/": b"",
    }
    members |= {"__MACOSX/d/._a.npy": apple_double, "__MACOSX/._d": apple_double, "d/._a.npy": apple_double}
    with xp.load(write_zip(tmp_path / "x.zip", members)) as file:
        assert list(file) == ["d/a"]
        assert_same(file["d/a"], np.arange(3))


def test_an_array_may_be_named_like_an_archivers_entry(tmp_path):
    names = ["__MACOSX/a", "._b", ".DS_Store", "c/", "archive/data.pkl"]
    np.savez(tmp_path / "x.npz", **dict.fromkeys(names, np.arange(3)))
    assert list(xp.load(tmp_path / "x.npz")) == names


def test_a_pytorch_checkpoint_is_called_one(tmp_path):
    members = {"model/data.pkl": pickle.dumps({}, 2), "model/data/0": bytes(8), "model/version": b"3\n"}
    paths = [write_zip(tmp_path / "model.bin", members), tmp_path / "pytorch_model.bin.index.json"]
    paths[1].write_text(json.dumps({"weight_map": {"w": "model.bin"}}))
    for protocol in range(2, 6):
        paths.append(tmp_path / f"legacy{protocol}.pt")
        paths[-1].write_bytes(pickle.dumps(0x1950A86A20F9469CFC6C, protocol) + pickle.dumps(1001, protocol))
        (tmp_path / "other").write_bytes(pickle.dumps({"weights": [1.0]}, protocol))
        with pytest.raises(OSError, match="is a Python pickle"):
            xp.load(tmp_path / "other")
    for path in paths:
        with pytest.raises(OSError, match="is a PyTorch checkpoint"):
            xp.load(path)


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ("transformer.h.0.wieght", "; did you mean 'transformer.h.0.weight'?"),
        ("bias", "; did you mean 'transformer.h.0.bias'?"),
        ("WTE", "; did you mean 'wte'?"),
        ("optimizer", ""),
        (7, ""),
    ],
)
def test_a_mistyped_name_gets_the_nearest_one(tmp_path, typed, hint):
    np.savez(
        tmp_path / "x.npz", **dict.fromkeys(["transformer.h.0.weight", "transformer.h.0.bias", "wte"], 1)
    )
    with xp.load(tmp_path / "x.npz") as file, pytest.raises(KeyError) as caught:
        file[typed]
    assert caught.value.args == (typed,)
    assert str(caught.value) == repr(typed) + hint
    assert file.get(typed) is None
