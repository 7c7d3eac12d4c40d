"""Elementwise functions and whole kernels in OpenCL C."""

import copy
import pickle
import struct

import numpy as np
import pytest

import cltensor as ct

SOURCE = """
kernel void turn(global float *out, global const float *x, global int *calls, local float *room,
                   int by, float2 line)
{
    room[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = line.x * room[(get_local_id(0) + by) & 3] + line.y;
    atomic_inc(calls);
}
"""


def test_a_function_broadcasts_fuses_and_outlives_its_object():
    softplus = ct.define_function("T softplus(T x, T beta)", "log1p(exp(beta * x)) / beta")
    x, beta = np.linspace(-2, 2, 12, dtype="f4").reshape(3, 4), np.float32([1, 2, 3, 4])
    y = copy.copy(softplus)(ct.asarray(x) + 1, beta).sum(axis=1)
    del softplus
    assert ct.explain(y).count("kernel") == 1
    np.testing.assert_allclose(y, (np.log1p(np.exp(beta * (x + 1))) / beta).sum(axis=1), rtol=1e-5)


@pytest.mark.parametrize("line", [struct.pack("2f", 2, 1), np.float32([2, 1])])
def test_a_kernel_takes_arrays_numbers_bytes_and_local_memory_in_program_order(line):
    turn = pickle.loads(pickle.dumps(ct.define_kernel(SOURCE, "turn")))
    data = np.arange(8, dtype="f4").reshape(2, 4)
    x, calls = ct.asarray(data, copy=True), ct.asarray(100, dtype=ct.int32)
    before = x[0] + 0
    written = ct.arg_out(x), x, ct.arg_inout(calls)
    turn(*written, ct.arg_local(16), np.int64(-1), line, global_size=8, local_size=(4,))
    np.testing.assert_array_equal(x, 2 * np.roll(data, 1, axis=1) + 1)
    assert (before.tolist(), int(calls)) == ([0, 1, 2, 3], 108)


def test_a_bad_argument_raises_what_python_would():
    turn = ct.define_kernel(SOURCE, "turn")
    x, calls = ct.zeros(4), ct.zeros(1, dtype=ct.int32)
    first = ct.arg_out(x), x, ct.arg_inout(calls), ct.arg_local(16)
    for rest, error, part in [
        ((1,), ValueError, "takes 6 arguments, not 5"),
        ((1.5, bytes(8)), TypeError, "must be an integer"),
        ((2**31, bytes(8)), ValueError, "cannot hold 2147483648"),
        ((2**64, bytes(8)), OverflowError, "not between"),
        ((1, bytes(4)), ValueError, "takes 8 bytes, not 4"),
        ((1, "text"), TypeError, "not str"),
    ]:
        with pytest.raises(error, match=part):
            turn(*first, *rest, global_size=4)
    with pytest.raises(TypeError, match="needs a cltensor array"):
        ct.arg_out(np.zeros(4))


def test_a_compile_error_names_the_line():
    with pytest.raises(ct.CompileError, match=r"source:3:\d+.*missing"):
        ct.define_kernel("kernel void f(global int *x)\n{\n    *x = missing;\n}", "f")
    with pytest.raises(ct.CompileError, match=r"twice:1:5.*'y'"):
        ct.define_function("int twice(int x)", "2 * y")
