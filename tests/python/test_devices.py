"""Devices, inspection, and control over evaluation."""

import copy
import pickle

import numpy as np
import pytest
from oracle import assert_same

import cltensor as xp


def test_every_selector_of_a_device_gives_the_same_object():
    info = xp.__array_namespace_info__()
    device = info.default_device()
    assert device in info.devices()
    for selector in None, device, device.index, device.name:
        assert xp.zeros(1, device=selector).device is device
    assert pickle.loads(pickle.dumps(device)) is copy.deepcopy(device) is device
    assert device.name in repr(device)
    assert device.properties["memory"] >= device.properties["largest_buffer"] > 0


def test_an_unknown_device_or_setting_is_named():
    with pytest.raises((RuntimeError, ValueError), match="abacus"):
        xp.zeros(1, device="abacus")
    with pytest.raises(ValueError, match="colour"):
        xp.open_device(colour="red")
    with pytest.raises(TypeError, match="float"):
        xp.zeros(1, device=1.5)


def test_the_types_on_offer_are_those_of_the_device():
    offered = xp.__array_namespace_info__().dtypes(kind=("real floating", "bool"))
    assert list(offered) == ["bool", "float32"] + ["float64"] * xp.default_device().supports(xp.float64)


def test_arrays_move_between_devices_only_when_asked():
    other = xp.open_device()
    x = xp.asarray([[1, 2], [3, 4]]).T
    moved = x.to_device(other)
    assert moved.device is other
    assert x.to_device(x.device) is x
    for result in xp.ones_like(moved), 1 - moved, moved[[0]], xp.stack([moved]), moved + np.ones(2, int):
        assert result.device is other
    with pytest.raises(ValueError, match="context"):
        x + moved
    with pytest.raises(ValueError, match="copy"):
        xp.asarray(x, device=other, copy=False)
    moved[0, 0] = 9
    assert (x.tolist(), moved.tolist()) == ([[1, 3], [2, 4]], [[9, 3], [2, 4]])


def test_the_default_device_can_be_changed_and_restored():
    first, other = xp.default_device(), xp.open_device(fusion=False)
    xp.set_default_device(other)
    try:
        assert xp.zeros(1).device is other
        assert other in xp.devices()
    finally:
        xp.set_default_device(None)
    assert xp.zeros(1).device is first


def test_a_chain_is_lazy_and_then_one_launch():
    device = xp.open_device()
    values = np.arange(12, dtype=np.float32).reshape(3, 4)
    x = xp.asarray(values, device=device)
    y = xp.sum((x - 1) * x, axis=1)
    assert (xp.residency(x), xp.residency(y)) == ({"host"}, set())
    assert "reduce" in xp.explain(y).lower()
    assert xp.counters(device)["launches"] == 0
    xp.eval(y)
    xp.wait()
    assert "device" in xp.residency(y)
    assert_same(y, ((values - 1) * values).sum(axis=1))
    assert xp.counters(device)["launches"] == 1


def test_prefetch_and_to_host_set_the_residency():
    x = xp.asarray(np.ones(10**5, np.float32))
    xp.prefetch(x)
    assert "device" in xp.residency(x)
    y = x + 1
    xp.to_host(y)
    assert "host" in xp.residency(y)


def test_precompiling_leaves_nothing_to_compile_and_computes_nothing():
    device = xp.open_device()
    x = xp.asarray([1.0, 2.0], device=device)
    results = xp.sum(x * x), -x
    xp.precompile(*results)
    before = xp.counters(device)
    assert before["launches"] == 0
    xp.eval(*results)
    after = xp.counters(device)
    assert after["compiles"] + after["disk_hits"] == before["compiles"] + before["disk_hits"] > 0
    assert after["generic_launches"] == 0
    assert float(results[0]) == 5


def test_default_float_makes_double_precision_the_default():
    device = xp.open_device(default_float="f64")
    defaults = xp.__array_namespace_info__().default_dtypes(device=device)
    assert (defaults["real floating"], defaults["complex floating"]) == (xp.float64, xp.complex128)
    assert xp.asarray([0.1, 2], device=device).tolist() == [0.1, 2]
    assert xp.asarray([[0.1j], [2]], device=device).tolist() == [[0.1j], [2]]
    assert xp.asarray([], device=device).dtype == xp.zeros(1, device=device).dtype == xp.float64
    assert (xp.asarray([1], device=device) / 3).tolist() == [1 / 3]
    assert (xp.ones(1, xp.float32, device=device) * 1j).dtype == xp.complex64
    assert xp.interp(1, xp.asarray([0, 3], device=device), [0, 1]).item() == pytest.approx(1 / 3, rel=1e-15)
    assert xp.asarray([0.1]).dtype == xp.float32


def test_a_view_in_another_type_writes_the_same_memory():
    z = xp.asarray([1 + 2j, 3 + 4j])
    xp.view_as_real(z)[..., 1] = 0
    xp.view(z, xp.uint32)[2] |= 1 << 31
    assert z.tolist() == [1, -3]
