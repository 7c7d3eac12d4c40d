"""Tapes and optimizers under a memory limit, where what they hold moves to the host and back."""

import numpy
import pytest

import cltensor as ct
from cltensor import optim


def normal(device, seed, *shape):
    return ct.asarray(numpy.random.default_rng(seed).standard_normal(shape, "float32") / 16, device=device)


def training(device):
    """Twelve layers of 256 KiB, with checkpoints and writes in place, and a clipped step."""
    weights = [normal(device, seed, 256, 256) for seed in range(12)]
    optimizer = optim.SGD(weights, lr=0.1, momentum=0.9, max_grad_norm=1)

    def layer(x, weight):
        y = ct.tanh(x @ weight)
        y[0] = x[1] * x[2]
        return y

    def loss(weights):
        x = normal(device, 12, 256, 256)
        for depth, weight in enumerate(weights):
            x = (ct.checkpoint(layer) if depth % 2 else layer)(x, weight)
        return ct.sum(x * x)

    gradients = ct.grad(loss)(weights)
    optimizer.step(gradients)
    return [*gradients, *weights]


@pytest.mark.parametrize(("schedule", "limit"), [("cpu", 3 << 20), ("gpu", 2 << 20)])
def test_training_under_a_limit_gives_the_same_results(schedule, limit):
    """A CPU's product takes 1 MiB of scratch memory besides."""
    roomy, tight = (ct.open_device(schedule=schedule, compile="never", memory_limit=n) for n in (0, limit))
    expected, found = training(roomy), training(tight)
    assert ct.counters(roomy)["download_bytes"] == 0
    assert ct.counters(tight)["download_bytes"] > 4 << 20
    assert ct.counters(tight)["device_peak"] <= limit
    for a, b in zip(found, expected, strict=True):
        numpy.testing.assert_array_equal(a, b)


@pytest.mark.parametrize("schedule", ["cpu", "gpu"])
def test_a_step_that_cannot_fit_changes_nothing(schedule):
    """The last parameter fits beside its gradient, but not beside its momentum too."""
    device = ct.open_device(schedule=schedule, compile="never", memory_limit="1M")
    parameters = [ct.asarray(numpy.ones(size, "float32"), device=device) for size in (100, 100_000)]
    optimizer = optim.SGD(parameters, lr=0.5, momentum=0.9)
    for _ in range(2):
        with pytest.raises(MemoryError, match="no room"):
            optimizer.step([ct.ones_like(each) for each in parameters])
        assert all((numpy.asarray(each) == 1).all() for each in parameters)
        assert not any(numpy.asarray(each).any() for each in optimizer.state_dict().values())
