"""Sharing queues, arrays and events with PyOpenCL."""

import concurrent.futures
import gc

import numpy as np
import pytest

import cltensor as xp

cl = pytest.importorskip("pyopencl")
arrays = pytest.importorskip("pyopencl.array")
tools = pytest.importorskip("pyopencl.tools")

SQUARE = """
kernel void square(global int *x, long offset, long stride)
{
    global int *at = x + offset + get_global_id(0) * stride;
    *at *= *at;
}
"""


def test_a_kernel_of_pyopencls_writes_to_a_view():
    x = xp.reshape(xp.arange(6, dtype=xp.int32), (3, 2))
    before = xp.copy(x)
    column = xp.opencl.export(x[::-1, 1])
    square = cl.Program(column.context, SQUARE).build().square
    offset, stride = np.int64(column.offset // 4), np.int64(column.strides[0] // 4)
    square(column.queue, column.shape, None, column.base_data, offset, stride)
    assert x.tolist() == [[0, 1], [2, 9], [4, 25]]
    assert before.tolist() == [[0, 1], [2, 3], [4, 5]]


@pytest.mark.parametrize("properties", [0, cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE])
def test_writes_land_in_an_array_on_pyopencls_own_context(properties):
    theirs = cl.CommandQueue(cl.Context([xp.opencl.queue().device]), properties=properties)
    device = xp.opencl.open_device(theirs)
    assert (xp.opencl.queue(device) == theirs) == (not properties)
    array = arrays.to_device(theirs, np.arange(6, dtype=np.int32))
    x = xp.opencl.wrap(array[4::-2], device=device)
    x[...] = -x
    array.add_event(xp.opencl.event(x))
    assert array.get().tolist() == [0, 1, -2, 3, -4, 5]
    with pytest.raises(ValueError, match="another cl_context"):
        xp.opencl.wrap(array)


def test_work_waits_for_the_events_of_a_wrapped_array():
    theirs = cl.CommandQueue(xp.opencl.queue().context)
    array, gate = arrays.to_device(theirs, np.zeros(3, np.int32)), cl.UserEvent(theirs.context)
    array.add_event(cl.enqueue_fill_buffer(theirs, array.data, np.int32(7), 0, 12, wait_for=[gate]))
    try:
        future = xp.read_async(xp.opencl.wrap(array, writable=False))
        with pytest.raises(concurrent.futures.TimeoutError):
            future.result(0.05)
    finally:
        gate.set_status(cl.command_execution_status.COMPLETE)
    assert future.result().tolist() == [7, 7, 7]


def test_a_pooled_buffer_stays_out_of_its_pool_while_an_operation_needs_it():
    queue = xp.opencl.queue()
    pool = tools.MemoryPool(tools.ImmediateAllocator(queue))
    y = -xp.opencl.wrap(arrays.to_device(queue, np.arange(3, dtype=np.int32), allocator=pool))
    gc.collect()
    assert pool.active_blocks == 1
    assert y.tolist() == [0, -1, -2]
    assert pool.active_blocks == 0


def test_empty_arrays_go_both_ways():
    assert xp.opencl.wrap(xp.opencl.export(xp.zeros((0, 2)))).shape == (0, 2)


def test_only_pyopencls_objects_are_taken():
    for call in xp.opencl.open_device, xp.opencl.wrap, lambda value: xp.opencl.wait_for([value]):
        with pytest.raises(TypeError, match="needs a PyOpenCL"):
            call(12345)
