"""The binding's life in a process: loading, errors, memory, threads, signals, fork and exit."""

import gc
import itertools
import json
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from oracle import assert_same

import cltensor as xp


def test_a_wrong_library_path_is_named(run_python, tmp_path):
    result = run_python("import cltensor", CLTENSOR_LIBRARY=str(tmp_path / "missing.so"))
    assert "ImportError" in result.stderr
    assert "CLTENSOR_LIBRARY must be" in result.stderr
    assert "missing.so" in result.stderr


def test_another_library_is_refused(run_python):
    assert "has no clt_version" in run_python("import cltensor", CLTENSOR_LIBRARY="libm.so.6").stderr


def test_without_a_library_the_error_says_how_to_install_it(run_python):
    script = """
        import ctypes
        def refuse(name):
            raise OSError(f"{name}: no such file")
        ctypes.CDLL = refuse
        import cltensor
    """
    message = run_python(script, CLTENSOR_LIBRARY=None).stderr
    assert "make install" in message
    assert "libcltensor.so.0: no such file" in message


def test_the_package_needs_no_numpy(run_python):
    script = """
        import sys
        sys.modules["numpy"] = None
        import cltensor
        print(cltensor.asarray([[1, 2], [3, 4]]).T.tolist())
    """
    assert run_python(script).stdout == "[[1, 3], [2, 4]]\n"


FAILURES = [
    (ValueError, r"\(2, 3\) and \(4,\)", lambda x: x + xp.ones(4)),
    (TypeError, "float32|f32", lambda x: x & x),
    (IndexError, "5", lambda x: x[5]),
    (IndexError, "axis", lambda x: xp.sum(x, axis=2)),
    (IndexError, "7", lambda x: x[xp.asarray([7])].tolist()),
    (IndexError, "float32", lambda x: x[x]),
    (IndexError, "str", lambda x: x["a"]),
    (IndexError, "out of range", lambda x: x[2**70]),
    (OverflowError, "4294967296", lambda x: xp.nn.softmax(x, axis=2**32)),
    (OverflowError, "64-bit", lambda x: xp.zeros(2**64 + 1)),
    (OverflowError, "71 bits", lambda x: xp.arange(3) + 2**70),
    (OverflowError, "uint8", lambda x: xp.asarray([256], dtype=xp.uint8)),
    (ValueError, "33 axes", lambda x: xp.zeros([1] * 33)),
    (ValueError, "'wrap', not 'mirror'", lambda x: xp.pad(x, 1, "mirror")),
    (ValueError, "null character", lambda x: xp.einsum("ij\0->i", x)),
    (ValueError, "neither true nor false", bool),
    (TypeError, "float", lambda x: xp.zeros(2.0)),
    (TypeError, "NoneType", lambda x: xp.sin(None)),
    (TypeError, "unsupported operand", lambda x: x + "1"),
    (TypeError, "not an element type", lambda x: xp.zeros(2, dtype="float8")),
    (TypeError, "asarray", lambda x: xp.Array([1, 2])),
    (TypeError, "needs a cltensor array", lambda x: xp.add_at(np.zeros(3), 0, 1)),
    (TypeError, "needs a cltensor array", lambda x: xp.sync(np.from_dlpack(x))),
    (FileNotFoundError, "no-such", lambda x: xp.load("no-such-file.npy")),
]


@pytest.mark.parametrize(("kind", "message", "call"), FAILURES)
def test_an_error_is_the_usual_exception_and_spares_the_next_call(kind, message, call):
    x = xp.asarray([[1.0, 2, 3], [4, 5, 6]])
    with pytest.raises(kind, match=message):
        call(x)
    assert (x + 1).tolist() == [[2, 3, 4], [5, 6, 7]]


def test_running_out_of_device_memory_is_a_memory_error():
    device = xp.open_device(memory_limit="1M")
    with pytest.raises(MemoryError):
        xp.eval(xp.arange(2**20, device=device))
    assert xp.arange(3, device=device).tolist() == [0, 1, 2]


def test_a_dropped_array_frees_its_memory_at_once():
    device = xp.open_device()
    gc.disable()
    try:
        x = xp.arange(2**18, device=device)
        xp.eval(x)
        view = x[::2]
        del x
        assert xp.counters(device)["device_bytes"] >= 2**21
        del view
        xp.wait()
        assert xp.counters(device)["device_bytes"] < 2**16
    finally:
        gc.enable()


def test_an_array_outlives_its_device_object():
    x = xp.arange(3, device=xp.open_device())
    gc.collect()
    assert x.tolist() == [0, 1, 2]


def test_a_loop_without_eval_runs_in_bounded_memory():
    device = xp.open_device()
    x = xp.zeros(1000, dtype=xp.int32, device=device)
    for _ in range(20_000):
        x = x + 1
    assert_same(x, np.full(1000, 20_000, np.int32))
    assert xp.counters(device)["device_peak"] < 2**21


def test_threads_share_arrays_and_keep_their_own_errors():
    shared = xp.asarray(np.arange(64, dtype=np.int32))
    rows = xp.zeros((8, 64), dtype=xp.int32)

    def work(row):
        for step in range(30):
            rows[row] += shared
            with pytest.raises(IndexError, match=str(100 + row)):
                shared[100 + row]
            assert int(rows[row, 1]) == step + 1

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert_same(rows, np.tile(30 * np.arange(64, dtype=np.int32), (8, 1)))


def test_short_lived_threads_reuse_one_scope():
    device = xp.open_device()
    x = xp.ones(3, device=device)
    for _ in range(50):
        thread = threading.Thread(target=xp.negative, args=(x,))
        thread.start()
        thread.join()
    assert device._idle_scopes == 1


def test_a_signal_handler_may_use_arrays_in_the_middle_of_a_call():
    x, seen = xp.asarray([1, 2, 3]), []
    previous = signal.signal(signal.SIGVTALRM, lambda *_: seen.append(x[1:].tolist()))
    signal.setitimer(signal.ITIMER_VIRTUAL, 1e-3, 1e-3)
    try:
        deadline = time.monotonic() + 60
        for step in itertools.takewhile(lambda _: len(seen) < 100, itertools.count()):
            assert (x[:, None] * step).shape == (3, 1)
            assert time.monotonic() < deadline
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    assert all(each == [2, 3] for each in seen)


def test_exit_is_clean_with_everything_still_alive(run_python):
    script = """
        import array, atexit, threading
        atexit.register(lambda: print((running[:2] + 0).tolist()))
        import cltensor as xp, numpy as np
        pending = xp.ones(5) * 2
        running = xp.arange(1 << 20) * 3
        xp.eval(running)
        cycle = [xp.ones(2)]
        cycle.append(cycle)
        exported, capsule = np.from_dlpack(xp.asarray([1, 2])), xp.asarray([1]).__dlpack__()
        imported, wrapped = xp.from_dlpack(np.ones(3, "f")), xp.asarray(array.array("i", [1]), copy=False)
        def record():
            while True:
                pending + 1
        threading.Thread(target=record, daemon=True).start()
    """
    result = run_python(script)
    assert (result.returncode, result.stdout, result.stderr) == (0, "[0, 3]\n", "")


def test_a_trace_is_complete_after_exit(run_python, tmp_path):
    script = "import cltensor as xp; x = xp.arange(3) + 1; print(x)"
    assert run_python(script, CLTENSOR_TRACE=str(tmp_path / "trace.json")).returncode == 0
    assert json.loads((tmp_path / "trace.json").read_text())


def test_a_child_of_fork_gets_an_error_and_the_parent_goes_on(run_python):
    script = """
        import os, sys, warnings
        import cltensor as xp, numpy as np
        warnings.simplefilter("ignore", DeprecationWarning)
        x = xp.arange(3) + 1
        exported = np.from_dlpack(x + 1)
        if os.fork() == 0:
            for call in (x.tolist, lambda: x + 1, lambda: xp.ones(1), xp.wait, xp.open_device):
                try:
                    call()
                except RuntimeError as error:
                    print("spawn" in str(error))
            del x, exported
            sys.exit()
        print(os.wait()[1], x.tolist())
    """
    result = run_python(script)
    assert (result.stdout, result.stderr) == ("True\n" * 5 + "0 [1, 2, 3]\n", "")


def test_a_fork_before_the_first_array_is_harmless(run_python):
    script = """
        import os, cltensor as xp
        xp.finfo(xp.float32)
        if os.fork():
            os.wait()
        print((xp.arange(3) + 1).tolist())
    """
    assert run_python(script).stdout == "[1, 2, 3]\n" * 2
