"""`cltensor check` and `cltensor tune` on a CPU, whose compiler the shim gives faults."""

import os
import re
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("CLTENSOR_LIBRARY", "")).parent.parent
GPU_SUMS = "sums[row][i] = 0;"  # only in kernels/matmul/gpu.cl


@pytest.fixture
def tool(tmp_path):
    shim = BUILD / "tests/shim/.libs/preload.so"
    if not shim.exists():
        pytest.skip("`make check` has not built the shim")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("CLTENSOR_")}
    environment |= {"CLTENSOR_DEVICE": "cpu", "CLTENSOR_CACHE_DIR": str(tmp_path / "cache")}
    environment |= {"CLTENSOR_TUNING_DIR": str(tmp_path / "new" / "tunings")}

    def run(*arguments, fault=None, **variables):
        variables |= {"LD_PRELOAD": str(shim), "TEST_FAULT": fault} if fault else {}
        command = [BUILD / "tools/cltensor", *arguments]
        return subprocess.run(
            command, cwd=tmp_path, env=environment | variables, capture_output=True, text=True, check=False
        )

    return run


def test_a_sound_device_passes_and_what_it_lacks_is_skipped(tool):
    done = tool("check", "random", "binaries", "matmul-wgmma", "fft-vkfft", CLTENSOR_FFT="generic")
    assert (done.returncode, done.stderr) == (0, "")
    assert re.search(r"^CLTENSOR_FFT=generic\n(.|\n)*^   driver    \w", done.stdout, re.M)
    assert re.search(r"^random +passed +[\d.]+ s\nbinaries +passed +[\d.]+ s\nmatmul", done.stdout, re.M)
    assert "tensor cores" in done.stdout and "CLTENSOR_FFT=generic rules it out" in done.stdout
    assert "2 passed, 2 skipped and 0 failed" in done.stdout


@pytest.mark.parametrize(
    ("fault", "ending", "detail"),
    [
        (f"wrong:{GPU_SUMS}:{GPU_SUMS.replace('0', '1')}", "WRONG", "but the host has"),
        (f"refuse:{GPU_SUMS}", "ERROR", "compile"),
        (f"crash:{GPU_SUMS}", "CRASH", "signal 11"),
    ],
)
def test_a_fault_is_reported_with_the_setting_that_avoids_it(tool, fault, ending, detail):
    done = tool("check", "matmul-gpu", "random", fault=fault)
    assert done.returncode == 1
    assert re.search(rf"^matmul-gpu +{ending} .*\n    in a ragged product, float32: ", done.stdout, re.M)
    assert detail in done.stdout
    assert "\n    avoided by CLTENSOR_MATMUL=cpu\n" in done.stdout
    assert "1 passed, 0 skipped and 1 failed" in done.stdout


def test_a_hang_is_stopped_and_the_settings_that_do_not_help_are_listed(tool):
    done = tool("check", "--limit", "0.5", "random", fault="hang:kernel")
    assert done.returncode == 1
    assert re.search(r"^random +HANG .*\n    in .*: stopped after 0.5 s\n", done.stdout, re.M)
    assert re.search(r"^    not avoided by .*CLTENSOR_FUSION=0 .*CLTENSOR_SCHEDULE=gpu$", done.stdout, re.M)


def test_the_manual_lists_every_family_and_parameter():
    root = Path(__file__).parents[2]
    names = re.findall(r'^    \{"([\w-]+)"', (root / "tools/check/families.c").read_text(), re.M)
    names += re.findall(r'\] = \{"(\w+\.\w+)"', (root / "lib/base/tuning.c").read_text())
    assert len(names) > 40
    for page in ("tools/cltensor.1", "docs/tuning.md"):
        assert set(names) <= set(re.findall(r"[\w-]+(?:\.\w+)?", (root / page).read_text()))


def test_mistakes_are_refused_before_any_work(tool, tmp_path):
    (tmp_path / "file").touch()
    for done, status, cause in [
        (tool("check", "map"), 2, 'no family "map"'),
        (tool("check", "--limit"), 2, "--limit takes"),
        (tool("check", CLTENSOR_DEVICE="no such device"), 1, "does not open"),
        (tool("tune", "group"), 2, 'no parameter "group"'),
        (tool("tune", "gpu.group"), 2, "none of those parameters applies"),
        (tool("tune", CLTENSOR_TUNING_DIR=""), 1, "tuning is off"),
        (tool("tune", CLTENSOR_TUNING_DIR=str(tmp_path / "file" / "below")), 1, "cannot write"),
    ]:
        assert done.returncode == status
        assert cause in done.stderr


def test_tuning_drops_what_is_wrong_crashes_or_is_slow_and_saves_a_file_that_holds(tool, tmp_path):
    done = tool("tune", "cpu.tile", fault="wrong:turn < 16; turn:turn < 15; turn")
    assert done.returncode == 0, done.stdout + done.stderr
    assert '16: WRONG in "transposed copy"' in done.stdout
    (file,) = (tmp_path / "new" / "tunings").iterdir()
    assert str(file) in done.stdout and "cpu.tile = 16" not in file.read_text()

    # On a CPU, the GPU's back end is many times slower. What is not named keeps its value.
    file.write_text(file.read_text().replace("\nend\n", "\ncpu.strip = 16\nf32.matmul = gpu\nend\n"))
    done = tool("tune", "f32.matmul", fault="crash:Xgemm")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "clblast: CRASH" in done.stdout and "-> auto" in done.stdout
    assert "cpu.strip = 16" in file.read_text() and "f32.matmul" not in file.read_text()
    assert list(file.parent.iterdir()) == [file]

    assert f"cltensor: tuned by {file}\n" in tool("devices", CLTENSOR_LOG="1").stderr
    assert str(file) not in tool("devices", CLTENSOR_LOG="1", CLTENSOR_TUNING_DIR="").stderr
    file.write_text(file.read_text().replace("version = 1", "version = 0"))
    done = tool("devices", CLTENSOR_LOG="1")
    assert done.returncode == 0
    assert f'cltensor: ignoring {file}: its version is not "1"\n' in done.stderr
