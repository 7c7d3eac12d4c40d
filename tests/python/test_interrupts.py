"""Ctrl-C and the GIL. A user event that no one completes stands for a device that is busy for ever."""

import _thread
import signal
import sys
import threading
from contextlib import contextmanager

import numpy as np
import pytest

import cltensor as xp

pyopencl = pytest.importorskip("pyopencl")

SIZE = 1 << 18


@contextmanager
def busy(device):
    gate = pyopencl.UserEvent(xp.opencl.queue(device).context)
    xp.opencl.wait_for([gate], device)
    try:
        yield
    finally:
        gate.set_status(pyopencl.command_execution_status.COMPLETE)


def run_ahead(x):
    while True:
        xp.eval(x + 1)


WAITS = {
    "wait": lambda x: xp.wait(x.device),
    "tolist": lambda x: (x + 1).tolist(),
    "asarray": lambda x: np.asarray(x + 1),
    "float": lambda x: float(x.max()),
    "mask": lambda x: x[x > 5],
    "sync": lambda x: xp.sync(x + 1),
    "read_async": lambda x: (xp.read_async(x + 1), xp.wait(x.device)),
    "run_ahead": run_ahead,
}


@pytest.mark.parametrize("name", WAITS)
def test_ctrl_c_ends_a_wait_and_loses_nothing(name):
    x = xp.arange(SIZE, dtype=xp.int32)
    xp.eval(x)
    if name != "run_ahead":
        WAITS[name](x)  # This compiles the kernels.
    with busy(x.device), pytest.raises(KeyboardInterrupt):
        # The timer's thread can run only if the wait has released the GIL.
        threading.Timer(0.2, _thread.interrupt_main).start()
        WAITS[name](x)
    np.testing.assert_array_equal(x + 1, np.arange(SIZE) + 1)


def test_a_handler_that_raises_nothing_may_use_arrays_and_the_wait_goes_on():
    x, other, seen = xp.arange(SIZE, dtype=xp.int32), xp.asarray([1, 2]), []
    xp.eval(x)
    gate = busy(x.device)

    def handler(*_):
        seen.append(other.tolist())
        gate.__exit__(None, None, None)

    previous = signal.signal(signal.SIGUSR1, handler)
    try:
        gate.__enter__()
        threading.Timer(0.2, _thread.interrupt_main, [signal.SIGUSR1]).start()
        np.testing.assert_array_equal(x + 1, np.arange(SIZE) + 1)
    finally:
        signal.signal(signal.SIGUSR1, previous)
    assert seen == [[1, 2]]


def test_ctrl_c_is_never_lost_while_objects_come_and_go(monkeypatch):
    swallowed = []
    monkeypatch.setattr(sys, "unraisablehook", swallowed.append)
    x, host = xp.asarray([1.0, 2.0]), np.ones(4, "f")

    def churn():
        while not swallowed:
            (x + x)[1:].shape  # noqa: B018
            (
                xp.asarray(host, copy=False),
                x.__dlpack__(),
                xp.from_dlpack(host),
                xp.Stream(),
                xp.capture(lambda: None),
            )
        pytest.fail(f"{swallowed[0].object} swallowed {swallowed[0].exc_value!r}")

    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        for turn in range(150):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_VIRTUAL, 1e-3 + turn * 1e-5)
                churn()
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    assert (x + x).tolist() == [2, 4]


def test_an_exception_survives_the_release_of_shared_memory():
    with pytest.raises(ZeroDivisionError):
        # The array is dropped, and the library calls back, while the exception is on its way.
        _ = [xp.asarray(np.ones(4, "f"), copy=False), 1 / 0]


def test_a_program_that_ctrl_c_ends_does_not_wait_for_the_device(run_python):
    script = f"""
        import pyopencl, signal, threading, cltensor as xp
        gate = pyopencl.UserEvent(xp.opencl.queue().context)
        xp.opencl.wait_for([gate])
        x = xp.arange({SIZE})
        xp.eval(x)
        threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
        xp.wait()
    """
    assert run_python(script).returncode == -signal.SIGINT


def test_a_read_ends_while_another_thread_keeps_writing():
    x, done = xp.zeros(SIZE, xp.int32), threading.Event()

    def write():
        while not done.is_set():
            x[1:] += 1

    writer = threading.Thread(target=write)
    writer.start()
    try:
        for _ in range(20):
            elements = np.asarray(x)
            assert elements[1] == elements[-1]
    finally:
        done.set()
        writer.join()
