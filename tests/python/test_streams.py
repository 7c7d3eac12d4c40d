"""Streams, reads in the background, pinned memory, the log, and memory pressure."""

import asyncio
import gc
import threading

import numpy as np
import pytest

import cltensor as xp


def test_a_read_gives_the_array_as_it_was():
    x = xp.reshape(xp.arange(6, dtype=xp.int32), (2, 3))
    future = xp.read_async(x.T)
    x[0] = -1
    assert not future.cancel()
    assert future.result().dtype == np.int32
    assert future.result().tolist() == [[0, 3], [1, 4], [2, 5]]
    assert xp.read_async(xp.zeros((0, 2))).result().shape == (0, 2)


def test_a_read_fills_any_fitting_buffer():
    x, out = xp.asarray([1, 2], dtype=xp.int16), bytearray(4)
    assert xp.read_async(x, out).result() is out
    out += b"!"  # no longer held in place
    assert out == b"\1\0\2\0!"
    for unfit, error in [
        (bytes(4), ValueError),
        (np.ones(3, np.int16), ValueError),
        (np.ones(4, np.int16)[::2], ValueError),
        (np.ones(1, np.float32), TypeError),
    ]:
        with pytest.raises(error, match="`out`"):
            xp.read_async(x, unfit)


def test_a_bad_index_is_the_futures_exception():
    future = xp.read_async(xp.take(xp.arange(4), xp.arange(3, 5)))
    with pytest.raises(IndexError, match="index 4 is out of range"):
        future.result()


def test_a_read_can_be_awaited_and_its_callback_can_compute():
    async def read():
        return await asyncio.wrap_future(xp.read_async(xp.arange(3)))

    assert asyncio.run(read()).tolist() == [0, 1, 2]
    seen = []
    xp.read_async(xp.arange(3)).add_done_callback(lambda _: seen.append(xp.arange(2).tolist()))
    xp.wait()
    assert seen == [[0, 1]]


def test_the_interpreter_ends_after_its_reads(run_python):
    done = run_python("""
        import cltensor as xp
        for stream in xp, xp.Stream():
            stream.read_async(xp.arange(1 << 22)).add_done_callback(lambda read: print(read.result()[-1]))
    """)
    assert (done.returncode, done.stdout, done.stderr) == (0, "4194303\n" * 2, "")


def test_a_stream_uploads_pinned_memory_that_another_computes_on():
    device = xp.open_device()
    stream, memory = xp.Stream(device), xp.empty_pinned((2, 3), dtype="int32", device=device)
    out = xp.empty_pinned((2, 3), dtype="int32", device=device)
    x = xp.asarray(memory, copy=False, device=device)
    for step in range(3):
        xp.sync(x)
        memory[...] = step
        stream.prefetch(x)
        assert "device" in xp.residency(x)
        y = x + x
        xp.eval(y)
        assert (stream.read_async(y, out).result() == 2 * step).all()
    stream.wait()
    with pytest.raises(ValueError, match="another context"):
        stream.eval(xp.arange(3))
    row = out[1]
    del device, stream, memory, out, x, y
    gc.collect()
    assert row.tolist() == [4, 4, 4]


def test_the_log_reaches_a_function_that_may_use_the_library(capfd):
    device, texts, threads = xp.open_device(log=1), [], threading.active_count()
    xp.log_to(lambda text: texts.append((text, xp.counters(device)["launches"])), device)
    xp.eval(xp.arange(3, device=device))
    xp.log_to(None, device)
    assert texts[-1][0].startswith("launch ")
    assert texts[-1][1] == 1
    assert threading.active_count() == threads
    assert capfd.readouterr().err == ""
    xp.eval(xp.arange(3, device=device))
    assert "launch " in capfd.readouterr().err


def test_a_file_larger_than_the_limit_can_be_computed_on(tmp_path):
    xp.save(tmp_path / "parts.safetensors", {str(i): xp.asarray(np.full(1 << 21, i, "i4")) for i in range(9)})
    device = xp.open_device(memory_limit="32M")
    with xp.load(tmp_path / "parts.safetensors", device=device) as file:
        parts = list(file.values())
    assert int(xp.sum(sum(parts))) == 36 << 21
    assert xp.counters(device)["device_peak"] <= 32 << 20


def test_the_read_callbacks_of_two_streams_may_both_wait(run_python):
    done = run_python("""
        import threading
        import cltensor as xp

        begun, ended = threading.Barrier(2), threading.Semaphore(0)

        def wait_for_all(threads):
            threads.append(threading.current_thread())
            if threading.current_thread() is not threading.main_thread():
                begun.wait()
                xp.wait()
                for stream in streams:
                    stream.wait()
                ended.release()

        def start(stream):
            # A callback that is added after its read has ended runs at once, on this thread.
            threads = [threading.main_thread()]
            while threading.main_thread() in threads:
                threads.clear()
                future = stream.read_async(xp.arange(1 << 20))
                future.add_done_callback(lambda _: wait_for_all(threads))

        streams = [xp.Stream(), xp.Stream()]
        for stream in streams:
            start(stream)
        print(ended.acquire(timeout=60) and ended.acquire(timeout=60))
    """)
    assert done.stdout == "True\n", done.stderr
