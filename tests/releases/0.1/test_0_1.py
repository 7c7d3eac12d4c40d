"""What 0.1 promised beyond its headers and signatures: seeded draws, Python's results, and the tool."""

import os
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest

import cltensor as xp

STORED = Path(__file__).parent / "stored"
SEED = 2**63 + 5

# One generator's calls in turn, with the CRC-32 of the elements that 0.1 gave.
DRAWS = [
    (lambda rng: rng.bits(1000), 0x9D9921A8),
    (lambda rng: rng.bits(1000, dtype=xp.uint64), 0xFB4E8CC2),
    (lambda rng: rng.random((10, 100)), 0xD2521B6B),
    (lambda rng: rng.random(1000, xp.float16), 0x5336AC8D),
    (lambda rng: rng.uniform(-0.1, 7, 1000, dtype=xp.bfloat16), 0xF694B806),
    (lambda rng: rng.uniform(-0.1, 7, 1000), 0x17E27B41),
    (lambda rng: rng.integers(10, size=1000), 0x3CD44726),
    (lambda rng: rng.integers(0, 2, 1000, xp.bool), 0x9DA507D4),
    (lambda rng: rng.integers(-128, 128, 1000, xp.int8), 0xF3626222),
    (lambda rng: rng.integers(0, 2**32, 1000, xp.uint32), 0xB0B371EC),
    (lambda rng: rng.integers(-(2**63), 2**63 - 1, 1000), 0xA2F8A0A7),
    (lambda rng: rng.integers(3, 2**63 - 1, 1000, xp.uint64), 0xFA8FCAA6),
    (lambda rng: rng.permutation(1000), 0xC354F452),
    (lambda rng: rng.permutation(np.arange(1000)), 0xD284676F),
]


def checksum_of(x):
    return zlib.crc32(np.array(x.tolist(), "float32" if x.dtype == xp.bfloat16 else x.dtype.name).tobytes())


def test_a_seed_gives_the_same_draws():
    rng = xp.random.default_rng(SEED)
    draws = [draw(rng) for draw, _ in DRAWS]
    xp.eval(*draws)
    assert [checksum_of(x) for x in draws] == [checksum for _, checksum in DRAWS]
    assert rng.standard_normal(3).tolist() == pytest.approx([-0.1709117, 1.472853, -0.6950908], rel=1e-5)
    assert rng.normal(10, 2, 3).tolist() == pytest.approx([8.903768, 7.380809, 10.28597], rel=1e-5)
    assert (rng.seed, rng.draws, rng.device) == (SEED, len(DRAWS) + 2, None)


def test_a_seed_gives_the_same_draws_in_float64():
    if not xp.default_device().supports(xp.float64):
        pytest.skip("the device has no fp64")
    rng = xp.random.Generator(SEED)
    rng.draws = 2**40
    assert checksum_of(rng.uniform(-0.1, 7, 1000, dtype=xp.float64)) == 0x7438386F
    assert rng.standard_normal(2, xp.float64).tolist() == pytest.approx(
        [0.625234259241808, 0.507781232027743], rel=1e-13
    )


def test_dictionaries_keep_their_keys():
    counters = "uploads downloads upload_bytes download_bytes launches compiles disk_hits device_bytes"
    assert set(xp.counters()) >= {*counters.split(), "device_peak", "pool_bytes", "written_bytes"}
    texts = "name kind vendor platform driver opencl"
    numbers = (
        "index compute_units memory largest_buffer local_memory largest_group shares_memory exact_division"
    )
    assert set(xp.default_device().properties) >= {*texts.split(), *numbers.split(), "subnormals"}


def test_open_device_takes_each_setting(tmp_path):
    sizes = {"cache_size": "1M", "memory_limit": 2**30}
    choices = {"fusion": False, "schedule": "cpu", "matmul": "reduction", "tf32": True, "log": 0}
    index = xp.default_device().index
    device = xp.open_device(index, cache_dir=str(tmp_path), trace=str(tmp_path / "trace"), **sizes, **choices)
    assert device.index == index


def test_methods_pass_their_options_on():
    x = xp.asarray([[1, 2]], dtype="int8")
    for name in "all", "any", "argmax", "argmin", "max", "mean", "min", "prod", "sum":
        assert getattr(x, name)(1, keepdims=True).shape == (1, 1)
    assert x.sum(dtype=xp.int16).dtype == x.prod(dtype=xp.int16).dtype == xp.int16


def test_python_numbers_keep_their_types():
    names = [xp.asarray([number]).dtype.name for number in (True, 1, 1.0, 1j)]
    assert names == ["bool", "int64", "float32", "complex64"]


@pytest.mark.parametrize(
    ("call", "exception"),
    [
        (lambda: xp.ones(2) + xp.ones(3), ValueError),
        (lambda: ~xp.ones(2), TypeError),
        (lambda: xp.ones(2)[2], IndexError),
        (lambda: xp.load(STORED / "absent.npy"), FileNotFoundError),
        (lambda: xp.load(STORED / "plain.npz")["absent"], KeyError),
        (lambda: xp.load(Path(__file__)), OSError),
        (lambda: xp.define_kernel("nonsense", "k"), xp.CompileError),
    ],
)
def test_mistakes_raise_the_same_exceptions(call, exception):
    with pytest.raises(exception):
        call()


@pytest.fixture
def tool(build, tmp_path):
    """Runs the tool with its cache in tmp_path, checks its status, and returns its output."""

    def run(*arguments, status=0, **variables):
        environment = os.environ | {"CLTENSOR_CACHE_DIR": str(tmp_path)} | variables
        environment = {name: value for name, value in environment.items() if value is not None}
        command = [build / "tools/cltensor", *arguments]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
        assert done.returncode == status, done.stderr
        return done.stdout

    return run


def test_the_tool_keeps_its_flags_and_statuses(tool):
    assert tool("--version") == f"cltensor {xp.__version__}\n"
    assert tool("-h") == tool("--help") != ""
    tool("no-such-command", status=2)
    tool("show", STORED / "absent.npy", status=1)
    assert xp.default_device().name in tool("devices", CLTENSOR_CACHE_DIR="")
    assert "GB/s" in tool("bench", "8", CLTENSOR_CACHE_DIR="")


def test_the_tool_shows_files(tool):
    assert tool("show", STORED / "matrix.npy").endswith("[[ -3.  -2.  -1.]\n [  0.  61. 124.]]\n")
    assert tool("show", STORED / "plain.npz", "scalar").split() == ["scalar", "float32", "()", "-2.5"]
    lines = [" ".join(line.split()) for line in tool("show", STORED / "whole.safetensors").splitlines()]
    assert {"# format: pt", "bfloat16 bfloat16 (2, 3)"} <= set(lines)


def test_the_tool_finds_counts_and_clears_a_cache(tool, tmp_path):
    unset = {"CLTENSOR_CACHE_DIR": None, "HOME": "/home/me"}
    assert tool("cache", "path", **unset, XDG_CACHE_HOME=None) == "/home/me/.cache/cltensor\n"
    assert tool("cache", "path", **unset, XDG_CACHE_HOME="/elsewhere") == "/elsewhere/cltensor\n"

    entry = tmp_path / f"{'0123456789abcdef' * 2}.clt"
    entry.write_bytes(bytes(2048))
    assert tool("cache", "size", CLTENSOR_CACHE_SIZE="1M") == "1 files, 2.0 KiB of 1.0 MiB\n"
    assert tool("cache").startswith(f"{tmp_path}\n")
    assert entry.name in tool("cache", "list")
    tool("cache", "clear")
    assert not entry.exists()
