"""`warm` and the tool's command, on a device that poses as idle, so that nothing is really compiled."""

import os
import pty
import subprocess
from pathlib import Path

import pytest

import cltensor

BUILD = Path(os.environ.get("CLTENSOR_LIBRARY", "")).parent.parent


@pytest.fixture
def idle(tmp_path):
    shim = BUILD / "tests/shim/.libs/preload.so"
    if not shim.exists():
        pytest.skip("`make check` has not built the shim")
    caches = {"CLTENSOR_CACHE_DIR": str(tmp_path / "cache"), "CLTENSOR_SHIPPED_CACHE": ""}
    return {"LD_PRELOAD": str(shim), "TEST_POSE": "idle", **caches}


def test_it_reports_each_step_and_an_interrupt_keeps_what_is_done(run_python, idle):
    script = """
        import os, signal, cltensor

        def interrupt(done, total):
            if done == 2:
                os.kill(os.getpid(), signal.SIGINT)

        try:
            cltensor.warm(progress=interrupt)
        except KeyboardInterrupt:
            print("interrupted after", cltensor.counters()["compiles"])
        device, steps = cltensor.open_device(), []
        cltensor.warm(device, progress=lambda *step: steps.append(step))
        assert steps == [(done, len(steps) - 1) for done in range(len(steps))]
        print("loaded", cltensor.counters(device)["disk_hits"])
    """
    done = run_python(script, **idle)
    assert (done.stdout, done.stderr) == ("interrupted after 2\nloaded 2\n", "")


def test_it_names_a_missing_cache_and_a_bad_callback():
    with pytest.raises(OSError, match="there is no disk cache to fill"):
        cltensor.warm(cltensor.open_device(cache_dir=""))
    with pytest.raises(TypeError, match="progress is a function or None, not int"):
        cltensor.warm(progress=1)


def tool(*arguments, stderr=subprocess.PIPE, **variables):
    command = [BUILD / "tools/cltensor", "warm", *arguments]
    return subprocess.run(
        command, env=os.environ | variables, stdout=subprocess.PIPE, stderr=stderr, text=True, check=False
    )


def test_the_tool_draws_a_bar_only_on_a_terminal_and_compiles_only_once(idle):
    first = tool(**idle)
    assert (first.returncode, first.stderr) == (0, "")
    assert first.stdout.endswith("were compiled, and 0 were in the cache.\n")

    reader, terminal = pty.openpty()
    with open(reader, "rb", buffering=0) as screen, open(terminal, "wb") as stderr:
        second = tool(stderr=stderr, **idle)
        drawn = screen.read(1 << 16)
    assert "is warm: 0 programs were compiled" in second.stdout
    assert drawn.startswith(b"\r[" + b"." * 40 + b"]   0%\r[")


def test_the_tool_fails_with_no_such_device_no_cache_or_no_binaries(idle):
    for done, cause in [
        (tool("no such device", **idle), "no such device"),
        (tool(**idle | {"CLTENSOR_CACHE_DIR": ""}), "there is no disk cache to fill"),
        (tool(**idle | {"TEST_POSE": "poor"}), "the driver gives no binaries"),
    ]:
        assert (done.returncode, done.stdout) == (1, "")
        assert cause in done.stderr
