"""The package's classes: who may make them, and that a release's pickles load in every later one."""

import pickle

import pytest

import cltensor as ct

PICKLES_OF_0_1 = {
    "array": b"\x80\x04\x8c\x0ecltensor._host\x8c\nfrom_bytes\x93\x8c\x08builtins\x8c\tbytearray\x93C\x08"
    b"\x01\x00\x02\x00\x03\x00\x04\x00\x85R\x8c\x10cltensor._dtypes\x8c\x08as_dtype\x93\x8c\x05int16\x85R"
    b"K\x02K\x02\x86\x87R.",
    "device": b"\x80\x04\x8c\x10cltensor._device\x8c\tas_device\x93K\x00\x85R.",
    "function": b"\x80\x04\x8c\x10cltensor._custom\x8c\x0fdefine_function\x93\x8c\x0cT twice(T x)"
    b"\x8c\x05x + x\x86R.",
    "kernel": b"\x80\x04\x8c\x10cltensor._custom\x8c\rdefine_kernel\x93"
    b"\x8c*kernel void one(global int *x) { *x = 1; }\x8c\x03one\x86R.",
    "generator": b"\x80\x04\x8c\x0fcltensor.random\x8c\tGenerator\x93)\x81K\x05K\x01N\x87b.",
}


def test_the_pickles_of_release_0_1_load():
    loaded = {name: pickle.loads(data) for name, data in PICKLES_OF_0_1.items()}
    assert (loaded["array"].dtype, loaded["array"].tolist()) == (ct.int16, [[1, 2], [3, 4]])
    assert loaded["device"] is ct.devices()[0]
    assert repr(loaded["function"]) == "<cltensor.Function T twice(T x)>"
    assert repr(loaded["kernel"]) == "<cltensor.Kernel one>"
    assert (loaded["generator"].seed, loaded["generator"].draws) == (5, 1)


@pytest.mark.parametrize(
    ("cls", "maker"),
    [
        (ct.Array, "asarray"),
        (ct.Device, "open_device"),
        (ct.DType, "float32"),
        (ct.Function, "define_function"),
        (ct.Graph, "capture"),
        (ct.Kernel, "define_kernel"),
    ],
)
def test_calling_a_class_that_holds_a_handle_names_the_right_call(cls, maker):
    with pytest.raises(TypeError, match=f"cltensor.{maker}"):
        cls("T f(T x)", "x")
